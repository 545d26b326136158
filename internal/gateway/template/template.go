// Package template fills in the placeholders of a configuration that is still a template, and keeps its line numbers.
//
// It knows what the usual languages share: envsubst and Compose, Jinja, Go's and Helm's, ERB and Mustache. It runs none
// of them. A placeholder without a value becomes one word, from config.MarkUnset, and a condition without one is guessed.
package template

import (
	"strings"

	"ratescope/internal/gateway/config"
)

// Source says where a placeholder's value came from.
type Source string

// Guessed is for a condition or a loop without a value, and Unset for any other placeholder.
const (
	Given   Source = "given"
	Default Source = "default"
	Guessed Source = "guessed"
	Unset   Source = "unset"
)

// Use is one place where a placeholder stands.
type Use struct {
	config.Place
	Name   string
	Source Source
	// Value is the default. Question names what was guessed, since one name may be compared with several texts.
	Value, Question string
}

// Filler fills the files of one configuration.
type Filler struct {
	// Set has the values that were given, and Defaults those that a file beside the template has.
	Set, Defaults map[string]string
	// IsOwn tells a gateway's own variables from placeholders that start with a dollar sign.
	IsOwn func(name string) bool
	// Guess decides a condition that has no value. Doubts reports whether a name's default is to be passed over.
	Guess  func(question string) bool
	Doubts func(name string) bool
	// Uses grows with each file that is filled.
	Uses []Use

	// bound has the template's own variables. A loop's, where the list has no value, stand for the list's name.
	bound, standsFor map[string]string
	file             string
}

// maxDepth bounds nested conditions and loops. Deeper ones are read as plain text would be.
const maxDepth = 64

// Fill gives the text that the gateway would get.
func (f *Filler) Fill(file config.File) string {
	pieces := split(file.Text)
	if len(pieces) == 1 {
		return file.Text
	}
	f.file, f.bound, f.standsFor = file.Name, map[string]string{}, map[string]string{}
	var text strings.Builder
	f.write(&text, pieces, 0)
	return text.String()
}

func (f *Filler) write(text *strings.Builder, pieces []piece, depth int) {
	for i := 0; i < len(pieces) && text.Len() <= config.MaxBytes; i++ {
		switch p := pieces[i]; {
		case p.kind == plain:
			text.WriteString(p.text)
		case p.kind == value:
			text.WriteString(f.valueOf(p))
			keepLines(text, pieces[i:i+1])
		case (p.kind == condition || p.kind == loop) && depth < maxDepth:
			arms := armsOf(pieces[i:])
			f.writeBlock(text, arms, depth+1)
			for i--; len(arms) > 0; arms = arms[1:] {
				i += len(arms[0])
			}
		default:
			if p.kind == assignment {
				f.bound[p.variable] = p.expression
			}
			keepLines(text, pieces[i:i+1])
		}
	}
}

// armsOf cuts a block at each of its own alternatives. Each arm starts with its tag, and the block's end is left out.
func armsOf(pieces []piece) (arms [][]piece) {
	start, depth := 0, 0
	for i, p := range pieces {
		switch {
		case p.kind == condition || p.kind == loop:
			depth++
		case p.kind == alternative && depth == 1:
			arms, start = append(arms, pieces[start:i]), i
		case p.kind == end:
			if depth--; depth == 0 {
				return append(arms, pieces[start:i])
			}
		}
	}
	return append(arms, pieces[start:])
}

func (f *Filler) writeBlock(text *strings.Builder, arms [][]piece, depth int) {
	taken := false
	for _, arm := range arms {
		tag := arm[0]
		if taken || !f.enters(tag) {
			keepLines(text, arm)
			continue
		}
		keepLines(text, arm[:1])
		if taken = true; tag.kind == loop {
			f.writeLoop(text, arm, depth)
		} else {
			f.write(text, arm[1:], depth)
		}
	}
}

// ListMark ends the question of whether a loop's list has any items.
const ListMark = "[]"

func (f *Filler) enters(tag piece) bool {
	if tag.kind == loop {
		return f.test(tag.expression, ListMark, tag.line, func(list string) bool { return list != "" })
	}
	return f.holds(tag.expression, tag.line)
}

// writeLoop repeats its body for each item of a list that commas separate, or once where the list has no value.
func (f *Filler) writeLoop(text *strings.Builder, arm []piece, depth int) {
	variable, name := arm[0].variable, f.nameOf(arm[0].expression)
	defer delete(f.bound, variable)
	defer delete(f.standsFor, variable)
	list, isGiven := f.lookUp(name)
	if !isGiven {
		f.standsFor[variable] = name + ".item"
		f.write(text, arm[1:], depth)
		return
	}
	for i, item := range strings.Split(list, ",") {
		var body strings.Builder
		f.bound[variable] = strings.TrimSpace(item)
		f.write(&body, arm[1:], depth)
		// Where statements end in a mark, later rounds fit on one line, so that the lines after them keep their numbers.
		if round := strings.TrimSpace(body.String()); i > 0 && strings.Trim(round, ";}") != round && !strings.Contains(round, "#") {
			text.WriteString(strings.ReplaceAll(round, "\n", " ") + " ")
		} else if text.Len() <= config.MaxBytes {
			text.WriteString(body.String())
		}
	}
}

func keepLines(text *strings.Builder, pieces []piece) {
	for _, p := range pieces {
		text.WriteString(strings.Repeat("\n", strings.Count(p.text, "\n")))
	}
}

func (f *Filler) use(line int, use Use) {
	use.Place = config.Place{File: f.file, Line: line}
	f.Uses = append(f.Uses, use)
}

func (f *Filler) valueOf(p piece) string {
	if p.isShell && f.IsOwn(p.expression) {
		return p.text
	}
	e := expression{name: p.expression, fallback: p.fallback}
	if !p.isShell {
		e = parseExpression(p.expression)
	}
	text := f.textOf(e, p.line)
	if e.isQuoted {
		return `"` + text + `"`
	}
	return text
}

func (f *Filler) textOf(e expression, line int) string {
	if own, isOwn := f.bound[e.name]; isOwn {
		return own
	} else if e.name == "" && e.fallback != nil {
		return *e.fallback
	}
	name := f.nameOf(e.name)
	if given, isGiven := f.lookUp(name); isGiven {
		f.use(line, Use{Name: name, Source: Given})
		return given
	}
	if beside, found := f.Defaults[name]; found {
		e.fallback = &beside
	}
	if e.fallback != nil && !f.Doubts(name) {
		f.use(line, Use{Name: name, Source: Default, Value: *e.fallback})
		return *e.fallback
	}
	f.use(line, Use{Name: name, Source: Unset})
	return config.MarkUnset(Word(name))
}

// nameOf is what a person would call an expression: limits.rate for node['limits']['rate'].
func (f *Filler) nameOf(expression string) string {
	name := plainName(expression)
	start, rest, hasMore := strings.Cut(name, ".")
	if list := f.standsFor[start]; list != "" && hasMore {
		return strings.TrimSuffix(list, "item") + rest
	} else if list != "" {
		return strings.TrimSuffix(list, ".item")
	}
	return name
}

// lookUp also finds Values.api.rate under api.rate and rate, the longest first.
func (f *Filler) lookUp(name string) (text string, found bool) {
	for more := len(f.Set) > 0; more; _, name, more = strings.Cut(name, ".") {
		if text, found = f.Set[name]; found {
			return text, true
		} else if text, found = f.Set[Word(name)]; found {
			return text, true
		}
	}
	return "", false
}

// Word is a name as it stands in a mark, where a dot could mean something to the gateway.
func Word(name string) string { return strings.ReplaceAll(name, ".", "_") }
