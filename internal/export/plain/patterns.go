package plain

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"ratescope/internal/model/match"
)

// Pattern is a regular expression with no quote, space or control character, which every target reads alike.
type Pattern struct {
	Source     string
	IgnoreCase bool
}

// Patterns has one for each text and pattern of a test.
func Patterns(t match.Test) (all []Pattern) {
	if t.Present != nil {
		return []Pattern{{Source: "."}}
	}
	for i, texts := range [][]string{t.Is, t.Prefix, t.Suffix, t.Contains} {
		for _, text := range texts {
			all = append(all, NewPattern([]string{"^", "^", "", ""}[i]+regexp.QuoteMeta(text)+[]string{"$", "", "$", ""}[i], t.IgnoreCase))
		}
	}
	for _, pattern := range t.Pattern {
		all = append(all, NewPattern(pattern, t.IgnoreCase))
	}
	return all
}

// NewPattern takes Go's syntax.
func NewPattern(written string, ignoreCase bool) Pattern {
	written, flagged := strings.CutPrefix(written, "(?i)")
	var source strings.Builder
	escaped := false
	for _, c := range written {
		switch {
		case c == '\\' && !escaped:
			escaped = true
			continue
		case c <= ' ' || c == unicode.MaxASCII || strings.ContainsRune("\"'`#;", c) || escaped && strings.ContainsRune(`\{}`, c):
			fmt.Fprintf(&source, `\x%02x`, c)
		case c > unicode.MaxASCII && !unicode.IsPrint(c):
			source.WriteString(".{1,4}")
		case escaped:
			source.WriteString(`\` + string(c))
		default:
			source.WriteRune(c)
		}
		escaped = false
	}
	return Pattern{strings.ReplaceAll(source.String(), "(?P<", "(?<"), ignoreCase || flagged}
}

// Flagged is the pattern with its flag inside, as Go and PCRE take it.
func (p Pattern) Flagged() string {
	if p.IgnoreCase {
		return "(?i)" + p.Source
	}
	return p.Source
}

// IsWord reports whether a text needs no quotes or escapes in any configuration.
func IsWord(text string) bool {
	return text != "" && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789-_./:@+=") == ""
}
