package kube

import (
	"slices"
	"strings"
	"unicode"
)

// This file finds where objects and their fields lie in a text, without parsing it. Most of a cluster's dump is of no
// use here, and skipping it is far faster than parsing it.

// span is a stretch of a text, in bytes.
type span struct{ start, end int }

// part is a field of a map or an item of a list. Leaving its span out leaves the rest well formed.
type part struct {
	span
	key   string
	value span
}

// scanner cuts a text into parts. It takes YAML in blocks, and YAML in brackets, of which JSON is a kind.
type scanner string

// documents are the stretches between lines of three hyphens.
func (s scanner) documents() (all []span) {
	start := len(s) - len(strings.TrimPrefix(string(s), "\uFEFF"))
	for at := start; at < len(s); at = s.nextLine(at, len(s)) {
		if s[at] == '-' && strings.HasPrefix(string(s[at:]), "---") && (at+3 == len(s) || isSpace(s[at+3])) {
			all, start = append(all, s.values(span{start, at})...), at+3
		}
	}
	return append(all, s.values(span{start, len(s)})...)
}

// values tells apart JSON objects that follow one another, as jq prints them.
func (s scanner) values(document span) (all []span) {
	for at := s.skipBlank(document.start, document.end); s.opensBracket(at, document.end); at = s.skipBlank(document.start, document.end) {
		end := s.closing(at, document.end)
		all, document.start = append(all, span{at, end}), end
	}
	if s.skipBlank(document.start, document.end) < document.end {
		all = append(all, document)
	}
	return all
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// nextLine passes over empty lines too, which are all that is left of most of a dump.
func (s scanner) nextLine(at, end int) int {
	for at < end && s[at] != '\n' {
		at++
	}
	for at < end && s[at] == '\n' {
		at++
	}
	return at
}

// skipBlank passes over spaces and comments.
func (s scanner) skipBlank(at, end int) int {
	for at < end && (isSpace(s[at]) || s[at] == '#') {
		if s[at] == '#' {
			at = s.nextLine(at, end)
		} else {
			at++
		}
	}
	return at
}

// isTag reports whether a template's tag starts here.
func (s scanner) isTag(at int) bool {
	return s[at] == '{' && at+1 < len(s) && (s[at+1] == '{' || s[at+1] == '%')
}

func (s scanner) opensBracket(at, end int) bool {
	return at < end && (s[at] == '{' || s[at] == '[') && !s.isTag(at)
}

// parts are the fields of a map, or the items of a list, which have no key.
func (s scanner) parts(of span) []part {
	at := s.skipBlank(of.start, of.end)
	for at < of.end && (s.isTag(at) || s[at] == '`') {
		at = s.skipBlank(s.nextLine(at, of.end), of.end)
	}
	if at == of.end {
		return nil
	} else if s.opensBracket(at, of.end) {
		return s.inBrackets(at, of.end)
	}
	return s.inBlock(at, of.end)
}

func (s scanner) column(at int) int {
	return len(strings.TrimPrefix(string(s[strings.LastIndexByte(string(s[:at]), '\n')+1:at]), "\uFEFF"))
}

func (s scanner) isItem(at int) bool { return s[at] == '-' && (at+1 == len(s) || isSpace(s[at+1])) }

// inBlock starts a part at each line that is indented as the first is. A map's list may stand at the map's own margin.
func (s scanner) inBlock(first, end int) (all []part) {
	margin, isList := s.column(first), s.isItem(first)
	add := func(at int) {
		if all != nil {
			last := &all[len(all)-1]
			last.end, last.value.end = at-margin, at-margin
		}
		p := part{span: span{at, end}, value: span{at + 1, end}}
		if !isList {
			p.key, p.value.start = s.keyAt(at, s.nextLine(at, end))
		}
		all = append(all, p)
	}
	add(first)
	for line := s.nextLine(first, end); line+margin < end; line = s.nextLine(line, end) {
		at := line + margin
		if !isSpace(s[at]) && s[at] != '#' && !s.isTag(at) && s.isItem(at) == isList && strings.TrimLeft(string(s[line:at]), " ") == "" {
			add(at)
		}
	}
	return all
}

// keyAt reads a key, and gives the place after its colon.
func (s scanner) keyAt(at, end int) (key string, after int) {
	length := strings.IndexByte(string(s[at:end]), ':')
	if length < 0 {
		return "?", end
	}
	return strings.Trim(string(s[at:at+length]), `"' `), at + length + 1
}

func (s scanner) inBrackets(open, end int) (all []part) {
	for at := s.skipBlank(open+1, end); at < end && s[at] != '}' && s[at] != ']'; at = s.skipBlank(at, end) {
		stop := s.until(at, end, 0)
		p := part{span: span{at, stop}, value: span{at, stop}}
		if s[open] == '{' {
			p.key, p.value.start = s.keyAt(at, stop)
		}
		if stop < end && s[stop] == ',' {
			p.end++
		}
		all, at = append(all, p), p.end
	}
	return all
}

// closing gives the place after the bracket that closes this one.
func (s scanner) closing(open, end int) int { return min(s.until(open+1, end, 1)+1, end) }

// until finds the bracket that closes those around a place, or at depth 0 a comma before that.
func (s scanner) until(at, end, depth int) int {
	for floor := depth; at < end; at++ {
		switch c := s[at]; c {
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < floor {
				return at
			}
		case ',':
			if depth == 0 {
				return at
			}
		case '#':
			if isSpace(s[at-1]) {
				at = s.nextLine(at, end) - 1
			}
		case '"', '\'':
			if c == '\'' && !strings.ContainsRune(" \n[{,:", rune(s[at-1])) {
				break
			}
			for at++; at < end && s[at] != c; at++ {
				if s[at] == '\\' && c == '"' {
					at++
				}
			}
		}
	}
	return end
}

// word is a value that is one word.
func (s scanner) word(value span) string {
	at := s.skipBlank(value.start, value.end)
	word, _, _ := strings.Cut(string(s[at:s.nextLine(at, value.end)]), " #")
	return strings.Trim(word, "\"' \t\r\n")
}

// piece is an object as it lies in a text, or a document that is no object and so has no kind.
type piece struct {
	part
	kind   string
	fields []part
	// isMiscased is set where the word kind, or the first letter of its value, is in the wrong case.
	isMiscased bool
}

// maxNesting bounds Lists within Lists.
const maxNesting = 4

func (s scanner) pieces() (all []piece) {
	for _, document := range s.documents() {
		for _, whole := range s.unjoined(document) {
			all = append(all, s.piecesOf(part{span: whole, value: whole}, "", 0)...)
		}
	}
	return all
}

// unjoined tells apart objects with no hyphens between them, as cat prints them: each starts with the same key.
func (s scanner) unjoined(document span) (all []span) {
	first := ""
	for _, field := range s.parts(document) {
		if field.key == first && first != "" && !s.opensBracket(document.start, document.end) {
			all, document.start = append(all, span{document.start, field.start}), field.start
		} else if first == "" && (field.key == "apiVersion" || field.key == "kind") {
			first = field.key
		}
	}
	return append(all, document)
}

// piecesOf takes a List apart. Its items may leave their kind to it, as those of an IngressList do.
func (s scanner) piecesOf(whole part, kind string, depth int) (all []piece) {
	if at := s.skipBlank(whole.value.start, whole.value.end); s.opensBracket(at, whole.value.end) {
		whole.value = span{at, s.closing(at, whole.value.end)}
	}
	fields := s.parts(whole.value)
	var items []part
	isMiscased, hasVersion := false, slices.ContainsFunc(fields, func(field part) bool { return strings.EqualFold(field.key, "apiVersion") })
	for _, field := range fields {
		switch field.key {
		case "kind", "Kind", "KIND":
			if word := s.word(field.value); word != "" && field.key == "kind" && word[0] >= 'A' && word[0] <= 'Z' {
				kind = word
			} else if word != "" && hasVersion && unicode.IsLetter(rune(word[0])) {
				kind, isMiscased = strings.ToUpper(word[:1])+word[1:], true
			}
		case "items":
			items = s.parts(field.value)
		case "":
			items = fields
		}
	}
	ofItems, isList := strings.CutSuffix(kind, "List")
	if depth < maxNesting && (isList || kind == "") {
		hasObject := isList
		for _, item := range items {
			for _, found := range s.piecesOf(item, ofItems, depth+1) {
				all, hasObject = append(all, found), hasObject || found.kind != ""
			}
		}
		if hasObject {
			return all
		}
	}
	return []piece{{whole, kind, fields, isMiscased}}
}
