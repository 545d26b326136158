package old

import (
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

const maxDepth = 32

// directive is a statement, with its block if it has one.
type directive struct {
	config.Place
	name     string
	args     []string
	hasBlock bool
	block    []*directive
}

// keyword is the name in lower case. The name itself is kept, since in a map it is a value.
func (d *directive) keyword() string { return strings.ToLower(d.name) }

func (d *directive) arg(i int) string {
	if i < 0 || i >= len(d.args) {
		return ""
	}
	return d.args[i]
}

// scanner reads one file.
type scanner struct {
	config.Place
	rest string
	// include returns the directives that stand in for an include.
	include func(d *directive, depth int) ([]*directive, error)
}

func (s *scanner) skip(count int) {
	count = min(count, len(s.rest))
	s.Line += strings.Count(s.rest[:count], "\n")
	s.rest = s.rest[count:]
}

// skipPast moves behind the next mark, or to the end.
func (s *scanner) skipPast(mark string) {
	before, _, _ := strings.Cut(s.rest, mark)
	s.skip(len(before) + len(mark))
}

func (s *scanner) skipBlanks() {
	for {
		s.skip(len(s.rest) - len(strings.TrimLeft(s.rest, " \t\n")))
		switch {
		case strings.HasPrefix(s.rest, "#"):
			s.skipPast("\n")
		// Examples leave lines out with dots.
		case strings.HasPrefix(s.rest, "... "), strings.HasPrefix(s.rest, "… "):
			s.skipPast(" ")
		default:
			return
		}
	}
}

// directives reads up to the brace that closes parent, or without one to the end of the file.
func (s *scanner) directives(parent *directive, depth int) ([]*directive, error) {
	if depth > maxDepth {
		return nil, s.Fault("gateway.too_deep", "levels", maxDepth)
	}
	var list []*directive
	for {
		s.skipBlanks()
		switch {
		case s.rest == "" && parent != nil:
			return nil, parent.Fault("nginx.unclosed_block")
		case s.rest == "":
			return list, nil
		case s.rest[0] == '}' && parent != nil:
			s.skip(1)
			return list, nil
		case strings.ContainsAny(s.rest[:1], "{};"):
			return nil, s.Fault("nginx.unexpected", "mark", s.rest[:1])
		}
		d, err := s.directive(depth)
		if err != nil {
			return nil, err
		}
		read := []*directive{d}
		if d.keyword() == "include" {
			if read, err = s.include(d, depth+1); err != nil {
				return nil, err
			}
		}
		list = append(list, read...)
	}
}

func (s *scanner) directive(depth int) (d *directive, err error) {
	d = &directive{Place: s.Place}
	if d.name, err = s.word(); err != nil {
		return nil, err
	}
	for {
		line := s.Line
		s.skipBlanks()
		switch {
		case s.rest == "" || s.rest[0] == '}' || startsStatement(s.rest, s.Line > line):
			return nil, config.Place{File: s.File, Line: line}.Fault("nginx.no_semicolon")
		case s.rest[0] == ';':
			s.skip(1)
			return d, nil
		case s.rest[0] == '{':
			s.skip(1)
			d.hasBlock = true
			if strings.HasSuffix(d.keyword(), "_by_lua_block") {
				return d, s.skipLua(d)
			}
			d.block, err = s.directives(d, depth+1)
			return d, err
		}
		word, err := s.word()
		if err != nil {
			return nil, err
		}
		d.args = append(d.args, word)
	}
}

// startsStatement spots what a missing semicolon must not swallow.
func startsStatement(text string, startsLine bool) bool {
	starts := []string{"limit_req zone=", "limit_req_zone $"}
	if startsLine {
		starts = []string{"limit_req", "limit_conn", "location ", "server {", "http {", "proxy_pass "}
	}
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) })
}

var escapes = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`)

func (s *scanner) word() (string, error) {
	if s.rest[0] == '"' || s.rest[0] == '\'' {
		place := s.Place
		if word, closed := s.quoted(); closed {
			return escapes.Replace(word), nil
		}
		return "", place.Fault("gateway.unclosed_quote")
	}
	end := 0
	for end < len(s.rest) && !strings.ContainsAny(s.rest[end:end+1], " \t\n;{") {
		if s.rest[end] == '\\' || strings.HasPrefix(s.rest[end:], "${") {
			end++
		}
		end++
	}
	word := s.rest[:min(end, len(s.rest))]
	s.skip(end)
	if strings.Contains(word, `\`) {
		word = escapes.Replace(word)
	}
	return word, nil
}

func (s *scanner) quoted() (word string, closed bool) {
	for end := 1; end < len(s.rest); end++ {
		switch s.rest[end] {
		case '\\':
			end++
		case s.rest[0]:
			word = s.rest[1:end]
			s.skip(end + 1)
			return word, true
		}
	}
	return "", false
}

// skipLua finds the end of a block of Lua, whose strings and comments may hold braces.
func (s *scanner) skipLua(d *directive) error {
	for open := 1; open > 0; {
		switch {
		case s.rest == "":
			return d.Fault("nginx.unclosed_block")
		case strings.HasPrefix(s.rest, "[[") || strings.HasPrefix(s.rest, "--[["):
			s.skipPast("]]")
		case strings.HasPrefix(s.rest, "[=[") || strings.HasPrefix(s.rest, "--[=["):
			s.skipPast("]=]")
		case strings.HasPrefix(s.rest, "--"):
			s.skipPast("\n")
		case s.rest[0] == '"' || s.rest[0] == '\'':
			if _, closed := s.quoted(); !closed {
				return s.Fault("gateway.unclosed_quote")
			}
		default:
			open += strings.Count(s.rest[:1], "{") - strings.Count(s.rest[:1], "}")
			s.skip(1)
		}
	}
	return nil
}
