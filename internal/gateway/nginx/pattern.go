package nginx

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

// pattern is a regular expression that Go can run. start is what every text that matches starts with.
type pattern struct {
	source, start string
	ignoreCase    bool
	compiled      *regexp.Regexp
}

// expression is one of nginx's regular expressions, as far as Go can follow it.
type expression struct {
	// Every text that matches passes needs, and none passes unless. If exact is set, no other text does so.
	needs, unless *comparison
	exact         bool
	// captures is nil where they cannot be worked out. names has an entry for each group, from 0.
	captures *pattern
	names    []string
}

var (
	groupName = regexp.MustCompile(`\(\?P?[<'](\w+)[>']`)
	// aheadOfPlainText is a start of plain text before a negative lookahead.
	aheadOfPlainText = regexp.MustCompile(`^\^(?:[\w/-]|\\[./-])*\(\?!`)
	lookaround       = regexp.MustCompile(`^\(\?<?[=!]`)
)

func (t *translation) expression(source string, ignoreCase bool) *expression {
	key := expressionKey{source, ignoreCase}
	if t.expressions[key] == nil {
		t.expressions[key] = newExpression(source, ignoreCase)
	}
	return t.expressions[key]
}

type expressionKey struct {
	source     string
	ignoreCase bool
}

func newExpression(source string, ignoreCase bool) *expression {
	e := &expression{needs: startsWith(""), names: []string{""}}
	for _, name := range groupName.FindAllStringSubmatch(source, -1) {
		e.names = append(e.names, name[1])
	}
	if _, unset := config.Unset(source); unset {
		return e
	}
	source = groupName.ReplaceAllString(source, "(?P<$1>")
	if start := aheadOfPlainText.FindString(source); start != "" {
		open := len(start) - len("(?!")
		end := groupEnd(source, open)
		unless, plainUnless := compile(source[:open]+"(?:"+source[len(start):end], ignoreCase)
		rest, plainRest := compile(source[:open]+source[end:], ignoreCase)
		if unless != nil && rest != nil && !repeats(source[end:]) && groupEnd("("+source[end:]+")", 0, '|') == len(source[end:])+2 {
			e.needs, e.unless, e.exact = plainRest, plainUnless, true
			if unless.compiled.NumSubexp() == 0 {
				e.captures, e.names = rest, rest.compiled.SubexpNames()
			}
			return e
		}
	}
	if p, plain := compile(source, ignoreCase); p != nil {
		return &expression{needs: plain, exact: true, captures: p, names: p.compiled.SubexpNames()}
	}
	if p, plain := compile(loosened(source), ignoreCase); p != nil {
		e.needs = plain
	}
	return e
}

func repeats(rest string) bool { return rest != "" && strings.Contains("*+?{", rest[:1]) }

// groupEnd is the offset after the bracket that closes a group, or that of a stop that comes first at the group's own level.
func groupEnd(source string, open int, stops ...byte) int {
	depth, inClass := 0, false
	for i := open; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth == 0 {
				return i + 1
			}
		case depth == 1 && slices.Contains(stops, c):
			return i
		}
	}
	return len(source)
}

// loosened leaves out what Go lacks, so that the result matches all that the original does, and perhaps more.
func loosened(source string) string {
	var loose strings.Builder
	for i := 0; i < len(source); i++ {
		switch rest := source[i:]; {
		case lookaround.MatchString(rest):
			loose.WriteString("(?:)")
			i = groupEnd(source, i) - 1
		case strings.HasPrefix(rest, "(?>"):
			loose.WriteString("(?:")
			i += 2
		case len(rest) > 1 && rest[0] == '\\' && rest[1] >= '1' && rest[1] <= '9':
			loose.WriteString("(?s:.*)")
			i++
		case len(rest) > 1 && rest[0] == '\\':
			loose.WriteString(rest[:2])
			i++
		case len(rest) > 1 && rest[1] == '+' && strings.Contains("*+?", rest[:1]):
			loose.WriteByte(rest[0])
			i++
		default:
			loose.WriteByte(rest[0])
		}
	}
	return loose.String()
}

// compile also gives the plainest comparison that does the same: a list of texts, prefixes or suffixes if there is one.
func compile(source string, ignoreCase bool) (*pattern, *comparison) {
	tree, err := syntax.Parse(source, syntax.Perl)
	compiled, again := regexp.Compile(map[bool]string{true: "(?i)"}[ignoreCase] + source)
	if err != nil || again != nil {
		return nil, nil
	}
	p := &pattern{source: source, ignoreCase: ignoreCase, compiled: compiled}
	texts, finite := spellings(tree)
	if tree.Op == syntax.OpConcat && tree.Sub[0].Op == syntax.OpBeginText && tree.Sub[1].Op == syntax.OpLiteral {
		p.start = string(tree.Sub[1].Rune)
	}
	plain := &comparison{ignoreCase: ignoreCase}
	for _, text := range texts {
		text, starts := strings.CutPrefix(plain.fold(text), startMark)
		text, ends := strings.CutSuffix(text, endMark)
		if rest, open := strings.CutPrefix(text, anyMark); open {
			text, starts = rest, false
		}
		if rest, open := strings.CutSuffix(text, anyMark); open {
			text, ends = rest, false
		}
		list := map[[2]bool]*[]string{{true, true}: &plain.is, {true, false}: &plain.prefix, {false, true}: &plain.suffix, {}: &plain.contains}
		*list[[2]bool{starts, ends}] = append(*list[[2]bool{starts, ends}], text)
		finite = finite && !strings.ContainsAny(text, startMark+endMark+anyMark)
	}
	if !finite {
		return p, &comparison{patterns: []*pattern{p}, ignoreCase: ignoreCase}
	}
	return p, plain.tidied()
}

// In a spelling, these stand for ^, $ and .*
const startMark, endMark, anyMark = "\x01", "\x02", "\x03"

const mostSpellings = 24

// spellings lists all that an expression can match, if that is few.
func spellings(tree *syntax.Regexp) (texts []string, finite bool) {
	switch tree.Op {
	case syntax.OpLiteral:
		return []string{string(tree.Rune)}, tree.Flags&syntax.FoldCase == 0
	case syntax.OpEmptyMatch, syntax.OpBeginText, syntax.OpEndText:
		return []string{map[syntax.Op]string{syntax.OpBeginText: startMark, syntax.OpEndText: endMark}[tree.Op]}, true
	case syntax.OpStar:
		return []string{anyMark}, tree.Sub[0].Op == syntax.OpAnyCharNotNL
	case syntax.OpCharClass:
		for pair := range slices.Chunk(tree.Rune, 2) {
			for r := pair[0]; r <= pair[1] && len(texts) < 5; r++ {
				texts = append(texts, string(r))
			}
		}
		return texts, len(texts) < 5
	case syntax.OpQuest, syntax.OpConcat:
		texts = []string{""}
	case syntax.OpCapture, syntax.OpAlternate:
	default:
		return nil, false
	}
	for _, sub := range tree.Sub {
		more, finite := spellings(sub)
		if tree.Op != syntax.OpConcat {
			texts = append(texts, more...)
		} else {
			texts = everyPair(texts, more)
		}
		if !finite || len(texts) > mostSpellings {
			return nil, false
		}
	}
	return texts, true
}

func everyPair(starts, ends []string) (texts []string) {
	for _, start := range starts {
		for _, end := range ends {
			texts = append(texts, start+end)
		}
	}
	return texts
}

// matches is the condition that a value matches an expression that is written at a place.
func (t *translation) matches(v *value, e *expression, place config.Place, source string) *cond {
	c := v.passes(e.needs)
	if e.unless != nil {
		c = allOf(c, not(v.passes(e.unless)))
	}
	if !e.exact {
		c = allOf(c, untold(t.patternDoubt(place, source), v.id))
	}
	return c
}

func (t *translation) patternDoubt(place config.Place, source string) *doubt {
	if d := t.unsetDoubt(place, source); d != nil {
		return d
	}
	return t.doubt(place, "nginx.pattern_unknown")
}
