// Package editor changes a user's own configuration, line by line, so that it enforces a policy.
//
// An editor need not be sure of an edit. It offers several, and each is read back with the gateway's own reader. Only one
// that changes exactly what was meant is kept.
package editor

import (
	"maps"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

// Files has each file's lines, with their ends. An edit empties a line or lengthens it, so that the others keep their numbers.
type Files map[string][]string

// Split takes files as they are on disk.
func Split(files ...config.File) Files {
	f := Files{}
	for _, file := range files {
		f[file.Name] = slices.Collect(strings.Lines(file.Text))
	}
	return f
}

// Text is a whole file.
func (f Files) Text(name string) string { return strings.Join(f[name], "") }

// Names are in order.
func (f Files) Names() []string { return slices.Sorted(maps.Keys(f)) }

func (f Files) all() (text string) {
	for _, name := range f.Names() {
		text += f.Text(name)
	}
	return text
}

func (f Files) line(at config.Place) string {
	if at.Line < 1 || at.Line > len(f[at.File]) {
		return ""
	}
	return f[at.File][at.Line-1]
}

// with is a copy that has other text for one line. Text that is only white space takes the line away.
func (f Files) with(at config.Place, text string) Files {
	if at.Line < 1 || at.Line > len(f[at.File]) {
		return f
	} else if strings.TrimSpace(text) == "" {
		text = ""
	}
	changed := maps.Clone(f)
	changed[at.File] = slices.Clone(f[at.File])
	changed[at.File][at.Line-1] = text
	return changed
}

// after is a copy with lines added behind one, indented as given and ended as that file's are.
func (f Files) after(at config.Place, indent, lines string) Files {
	text, end := f.line(at), lineEnd(strings.Join(f[at.File][:min(len(f[at.File]), 2)], ""))
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += end
	}
	return f.with(at, text+indented(lines, indent, end))
}

func lineEnd(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func indented(lines, indent, end string) (text string) {
	for line := range strings.Lines(lines) {
		text += strings.TrimRight(indent+line, " \t\n") + end
	}
	return text
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// code is a line without its comment.
func code(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "#") {
		return ""
	}
	before, _, _ := strings.Cut(line, " #")
	return before
}

// find lists the lines whose code passes a test.
func (f Files) find(passes func(code string) bool) (places []config.Place) {
	for _, name := range f.Names() {
		for i, line := range f[name] {
			if strings.TrimSpace(code(line)) != "" && passes(code(line)) {
				places = append(places, config.Place{File: name, Line: i + 1})
			}
		}
	}
	return places
}

// below lists the lines after one, up to the last with code before the first that ends its section.
func (f Files) below(at config.Place, ends func(code string) bool) (places []config.Place) {
	for at.Line++; at.Line <= len(f[at.File]); at.Line++ {
		if line := code(f.line(at)); strings.TrimSpace(line) == "" {
			continue
		} else if ends(line) {
			break
		}
		places = append(places, at)
	}
	return places
}

func (f Files) without(places ...config.Place) Files {
	for _, at := range places {
		f = f.with(at, "")
	}
	return f
}

// Apply carries out a trap's edits. It reports false if a line is not as they expect, as a template's may not be.
func (f Files) Apply(edits []config.Edit) (Files, bool) {
	for _, e := range edits {
		switch line := f.line(e.Place); {
		case line == "" || !strings.Contains(line, e.Old):
			return f, false
		case e.Old == "":
			indent := indentOf(line)
			if strings.HasSuffix(strings.TrimSpace(code(line)), "{") {
				indent += "    "
			}
			f = f.after(e.Place, indent, strings.TrimSpace(e.New))
		default:
			f = f.with(e.Place, strings.Replace(line, e.Old, e.New, 1))
		}
	}
	return f, true
}

// renumbered has one line in each place again, for edits that need no earlier numbers.
func (f Files) renumbered() Files {
	var files []config.File
	for name := range f {
		files = append(files, config.File{Name: name, Text: f.Text(name)})
	}
	return Split(files...)
}
