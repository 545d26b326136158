package haproxy

import (
	"fmt"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
)

// sample is all that an expression may come to. At most one term holds for a request, and with none the sample is missing.
type sample []term

type termKind int

const (
	constant termKind = iota
	// text is taken from the request.
	text
	// count is a counter's value, and tally how often a header that is there occurs.
	count
	tally
	opaque
)

type term struct {
	kind termKind
	// when chooses the term. found is whether the request then has it; where not, its reference is empty.
	when, found *logic.Cond
	// text is a constant, or a reference to a value.
	text string

	isAddress, isNumber, isBinary bool
	// each is set for what an ACL tries at every occurrence, and hasItems where commas separate those. several holds for
	// requests with more than one. isOneLine is set for a header that a rule has written.
	each                string
	hasItems, isOneLine bool
	several             *logic.Cond
	// hash names what made a fingerprint of these parts.
	hash  string
	parts []string
	// A count is sign times its reading, plus offset.
	reading      *reading
	sign, offset int64
	// doubt says why it cannot be worked out.
	doubt config.Note
}

func constantOf(written string) term {
	return term{kind: constant, when: logic.True, found: logic.True, text: written}
}

func numberOf(n int64) term {
	v := constantOf(fmt.Sprint(n))
	v.isNumber = true
	return v
}

func textOf(ref string) term { return term{kind: text, when: logic.True, found: logic.True, text: ref} }

func (v term) holds() *logic.Cond { return logic.And(v.when, v.found) }

// only narrows the requests for which a term is chosen.
func (v term) only(when *logic.Cond) term {
	v.when = logic.And(v.when, when)
	return v
}

// becomes is the term that a converter makes of this one.
func (v term) becomes(next term) term {
	next.when, next.several = logic.And(v.holds(), next.when), v.several
	return next
}

// unknown is a question about a term that cannot be worked out.
func (v term) unknown(question string) *logic.Cond { return logic.Unknown(v.doubt, v.text+question) }

func (s sample) holds() *logic.Cond {
	ways := make([]*logic.Cond, len(s))
	for i, v := range s {
		ways[i] = v.holds()
	}
	return logic.Or(ways...)
}

func (s sample) possible() sample {
	return slices.DeleteFunc(s, func(v term) bool { return v.holds() == logic.False })
}

// opaque is a term of the current line that cannot be worked out.
func (p *passage) opaque(code string, pairs ...any) term {
	return term{kind: opaque, when: logic.True, found: logic.True, doubt: draft.Say(p.at, code, pairs...), text: fmt.Sprint(p.Next())}
}

func (p *passage) unknown(code string, pairs ...any) *logic.Cond {
	return p.opaque(code, pairs...).unknown("")
}

// evaluate works out an expression. It may leave out what no request within a condition comes to.
func (p *passage) evaluate(expression string, within *logic.Cond) sample {
	if name, unset := config.Unset(expression); unset && !strings.Contains(expression, "map") {
		return sample{p.opaque("haproxy.unset", "name", name)}
	}
	return p.evaluateCalls(parseCalls(expression), within)
}

func (p *passage) evaluateCalls(calls []call, within *logic.Cond) sample {
	s := p.fetch(calls[0], within)
	for i := 1; i < len(calls); i++ {
		if step, length := idiom(calls[i:]); length > 0 {
			s, i = p.afterIdiom(s, step), i+length-1
			continue
		}
		var next sample
		for _, v := range s.possible() {
			next = append(next, p.convert(v, calls[i], within)...)
		}
		if s = next; !p.affords(len(s), p.at) {
			return nil
		}
	}
	return s.possible()
}

// reference names a term's text, for the requests for which it is chosen.
func (p *passage) reference(v term) string {
	switch {
	case v.kind == constant:
		return p.Define("text", match.Value{Text: match.Literal(v.text)})
	case v.kind == text:
		return v.text
	}
	return p.Define("unknown", match.Value{}, logic.Case{When: v.unknown("text"), Text: "{peer}{uri}"})
}

// inBraces is a sample as part of a value's text. One that is missing adds nothing.
func (p *passage) inBraces(s sample) string {
	var cases []logic.Case
	for _, v := range s {
		written := match.Literal(v.text)
		if v.kind != constant {
			written = "{" + p.reference(v) + "}"
		}
		if v.when == logic.True {
			return written
		}
		cases = append(cases, logic.Case{When: v.when.Frozen(), Text: written})
	}
	if cases == nil {
		return ""
	}
	return "{" + p.Define("part", match.Value{}, cases...) + "}"
}

// joined is the term for text with references in braces.
func (p *passage) joined(written string) term {
	if !strings.Contains(strings.ReplaceAll(written, "{{", ""), "{") {
		return constantOf(strings.ReplaceAll(written, "{{", "{"))
	}
	return textOf(p.Define("joined", match.Value{Text: written}))
}

// logVariables are the short names of a log format that stand for a fetch.
var logVariables = map[string]string{"ci": "src", "HM": "method", "HP": "path", "HPO": "path", "HU": "url", "f": "fe_name"}

// format works out text in which %[...] is an expression. The result is never missing.
func (p *passage) format(written string, within *logic.Cond) sample {
	if name, unset := config.Unset(written); unset && !strings.Contains(written, "map") {
		return sample{p.opaque("haproxy.unset", "name", name)}
	}
	var whole strings.Builder
	for rest := written; rest != ""; {
		before, after, found := strings.Cut(rest, "%")
		if whole.WriteString(match.Literal(before)); !found {
			break
		}
		expression, remainder, closed := strings.Cut(strings.TrimPrefix(after, "["), "]")
		if !strings.HasPrefix(after, "[") || !closed {
			remainder = strings.TrimLeft(after, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
			if expression = logVariables[strings.TrimSuffix(after, remainder)]; expression == "" {
				return sample{p.opaque("haproxy.unknown_format")}
			}
		}
		s := p.evaluate(expression, within).once()
		if rest == written && before == "" && remainder == "" {
			for i := range s {
				s[i].isAddress = false
			}
			return append(s, constantOf("").only(logic.Not(s.holds()))).possible()
		}
		whole.WriteString(p.inBraces(s))
		rest = remainder
	}
	return sample{p.joined(whole.String())}
}

// once is a sample as a variable keeps it: a single occurrence.
func (s sample) once() sample {
	s = slices.Clone(s)
	for i := range s {
		s[i].each, s[i].several, s[i].isOneLine = "", nil, false
	}
	return s
}

// cell is something that rules can change: a variable, a header, the path or the source address.
type cell struct {
	// before is the frontend's cell, where this is a backend's.
	before *cell
	owner  *passage
	index  logic.Index
	values []sample
}

// set gives a cell a sample for some requests. With none, those requests no longer have the thing.
func (p *passage) set(name string, when *logic.Cond, s sample) {
	if p.cells[name] == nil || p.cells[name].owner != p {
		p.cells[name] = &cell{before: p.cells[name], owner: p}
	}
	if c := p.cells[name]; when != logic.False {
		c.index.Add(when)
		c.values = append(c.values, s.once())
	}
}

// read gives what the last rule that set a cell left there, and otherwise the original.
func (p *passage) read(name string, within *logic.Cond, original sample) (s sample) {
	var later logic.Index
	for c := p.cells[name]; c != nil; c = c.before {
		for _, place := range slices.Backward(c.index.Near(within)) {
			when := later.First(c.index.Conds[place])
			for _, v := range c.values[place] {
				s = append(s, v.only(when))
			}
		}
	}
	if later.Conds == nil {
		return original
	}
	rest := later.Free(logic.True)
	for _, v := range original {
		s = append(s, v.only(rest))
	}
	if !p.affords(len(s), p.at) {
		return nil
	}
	return s.possible()
}
