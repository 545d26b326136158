// Package config is what the readers and writers of gateways' files share.
package config

import (
	"cmp"
	"strconv"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/sorting"
)

// Place is a line of a file. File is empty for the text that was given, and Line is 0 where no one line is meant.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Note is a sentence about a place.
type Note struct {
	Place
	// MoreLines are later lines of the same file of which it says the same.
	MoreLines []int           `json:"more_lines,omitempty"`
	Says      message.Message `json:"says"`
}

// maxLinesNamed keeps a sentence short enough for a scenario's notes.
const maxLinesNamed = 50

// Sentence puts the place in front.
func (n Note) Sentence() message.Message {
	if n.Line == 0 {
		return n.Says
	}
	lines := []string{strconv.Itoa(n.Line)}
	for _, line := range n.MoreLines {
		lines = append(lines, strconv.Itoa(line))
	}
	if len(lines) > maxLinesNamed {
		lines = append(lines[:maxLinesNamed], "…")
	}
	code := "gateway.at_line"
	if n.File != "" {
		code = "gateway.at_file_line"
	}
	if n.MoreLines != nil {
		code += "s"
	}
	return message.New(code, "file", n.File, "line", strings.Join(lines, ", "), "says", n.Says)
}

// Collate puts notes in the order of their lines, keeping each file's together, and joins those that say the same.
func Collate(notes []Note) []Note {
	sorting.Stable(notes, func(a, b Note) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	collated, known := []Note{}, map[[2]string]int{}
	for _, note := range notes {
		key := [2]string{note.File, note.Says.Text}
		if at, said := known[key]; !said {
			known[key] = len(collated)
			collated = append(collated, note)
		} else if first := &collated[at]; first.lastLine() != note.Line {
			first.MoreLines = append(first.MoreLines, note.Line)
		}
	}
	return collated
}

func (n *Note) lastLine() int {
	if n.MoreLines == nil {
		return n.Line
	}
	return n.MoreLines[len(n.MoreLines)-1]
}

// Fault is an error at this place.
func (p Place) Fault(code string, pairs ...any) error {
	return Note{Place: p, Says: message.New(code, pairs...)}.Sentence()
}

// PlaceOf takes a Fault apart again. Any other message has no place.
func PlaceOf(fault message.Message) (place Place, says message.Message) {
	says, _ = fault.Params["says"].(message.Message)
	line, _ := fault.Params["line"].(string)
	place.File, _ = fault.Params["file"].(string)
	place.Line, _ = strconv.Atoi(line)
	return place, says
}

// Notes keeps each sentence once for each place, since a reader passes a line once for every kind of request.
type Notes struct {
	List []Note
	said map[noteKey]bool
}

type noteKey struct {
	Place
	code string
}

// Add takes a message's code and parameters.
func (n *Notes) Add(place Place, code string, pairs ...any) {
	n.add(noteKey{place, code}, place, pairs)
}

// AddOnce is for what needs saying only at the first place where it holds.
func (n *Notes) AddOnce(place Place, code string, pairs ...any) {
	n.add(noteKey{code: code}, place, pairs)
}

func (n *Notes) add(key noteKey, place Place, pairs []any) {
	if !n.said[key] {
		n.keep(key, Note{Place: place, Says: message.New(key.code, pairs...)})
	}
}

func (n *Notes) keep(key noteKey, note Note) {
	if n.said == nil {
		n.said = map[noteKey]bool{}
	}
	n.said[key] = true
	n.List = append(n.List, note)
}

// Merge adds what others say.
func (n *Notes) Merge(others *Notes) {
	for _, note := range others.List {
		if key := (noteKey{note.Place, note.Says.Code}); !n.said[key] {
			n.keep(key, note)
		}
	}
}
