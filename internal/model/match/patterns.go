//go:build !small

package match

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"
)

type pattern = regexp.Regexp

func compilePattern(written string) (*pattern, error) { return regexp.Compile(written) }

// maxMatchingTexts bounds the texts that one pattern gives.
const maxMatchingTexts = 24

// matchingTexts makes short texts that a pattern matches, one for each of its alternatives.
// Where wanted is not empty, it stands for the capture with that number.
func matchingTexts(compiled *pattern, group int, wanted string) []string {
	if group == 0 && wanted != "" {
		return []string{wanted}
	}
	tree, _ := syntax.Parse(compiled.String(), syntax.Perl)
	return textsOf(tree, group, wanted)
}

func textsOf(re *syntax.Regexp, group int, wanted string) (texts []string) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return []string{strings.ToLower(string(re.Rune))}
		}
		return []string{string(re.Rune)}
	case syntax.OpCharClass:
		return membersOf(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return []string{"x"}
	case syntax.OpCapture, syntax.OpPlus:
		if re.Op == syntax.OpCapture && re.Cap == group && wanted != "" {
			return []string{wanted}
		}
		return textsOf(re.Sub[0], group, wanted)
	case syntax.OpStar, syntax.OpQuest:
		return append(textsOf(re.Sub[0], group, wanted), "")
	case syntax.OpRepeat:
		for _, text := range textsOf(re.Sub[0], group, wanted) {
			texts = append(texts, strings.Repeat(text, re.Min))
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			texts = append(texts, textsOf(sub, group, wanted)...)
		}
	case syntax.OpConcat:
		texts = []string{""}
		for _, sub := range re.Sub {
			texts = extended(texts, textsOf(sub, group, wanted))
		}
	default:
		return []string{""}
	}
	return texts[:min(len(texts), maxMatchingTexts)]
}

// extended gives each start the first of the endings, and the first start each of the others.
func extended(starts, endings []string) (texts []string) {
	if len(starts) == 0 || len(endings) == 0 {
		return nil
	}
	for _, start := range starts {
		texts = append(texts, start+endings[0])
	}
	for _, ending := range endings[1:] {
		texts = append(texts, starts[0]+ending)
	}
	return texts
}

// membersOf picks from a class, given as pairs of ends: all of a small one, and a plain character of a large one.
func membersOf(ends []rune) (members []string) {
	for _, plain := range "a1A-._/" {
		for i := 0; i < len(ends); i += 2 {
			if ends[i] <= plain && plain <= ends[i+1] && ends[i+1]-ends[i] > 4 {
				return []string{string(plain)}
			}
		}
	}
	for i := 0; i < len(ends) && len(members) < 4; i += 2 {
		for r := ends[i]; r <= min(ends[i+1], ends[i]+3); r++ {
			if unicode.IsPrint(r) {
				members = append(members, string(r))
			}
		}
	}
	return members
}
