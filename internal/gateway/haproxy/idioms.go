package haproxy

import (
	"slices"
	"strings"
)

// No converter gives a path as a backend reads it. These chains do, so an export writes them and the reader knows them.
const (
	// Decoding undoes escapes. It first escapes a stray percent sign, at which url_dec would fail.
	Decoding = `regsub("%(?![0-9a-f]{2})",%25,gi),url_dec`
	// Tidying joins doubled slashes and resolves dot segments, with up to four steps back.
	Tidying  = `regsub("/([.]?(/|$))+",/,g)` + stepBack + stepBack + stepBack + stepBack
	stepBack = `,regsub("(^|/[^/]+)/[.][.](/|$)",/)`
)

var idioms = map[string][]call{"|decode": parseCalls(Decoding), "|tidy": parseCalls(Tidying)}

// idiom finds one at the start of some converters. It gives the step that does the same, and how many converters it has.
func idiom(converters []call) (step string, length int) {
	same := func(a, b call) bool { return a.name == b.name && slices.Equal(a.args, b.args) }
	for step, chain := range idioms {
		if len(converters) >= len(chain) && slices.EqualFunc(converters[:len(chain)], chain, same) {
			return step, len(chain)
		}
	}
	return "", 0
}

func (p *passage) afterIdiom(s sample, step string) sample {
	s = slices.Clone(s)
	for i, v := range s {
		if v.kind <= text {
			s[i].kind, s[i].text, s[i].each = text, strings.Replace(p.reference(v)+step, "raw_path|decode|tidy", "path", 1), ""
		}
	}
	return s
}
