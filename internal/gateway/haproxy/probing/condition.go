package probing

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

// truth is what can be said of a condition, given a request's path and address alone.
type truth struct {
	kind       kind
	thresholds []threshold
	// guessed is set where something unknown was taken to leave the thresholds in charge.
	guessed bool
	// flags is set where the condition marks the caller as it is tested.
	flags bool
	// counter names a count that it depends on and that a scenario does not keep.
	counter string
}

type kind int

const (
	never kind = iota
	always
	// over holds when any of the thresholds is passed, and under when none is.
	over
	under
	unknown
)

func not(t truth) truth {
	t.kind = [...]kind{never: always, always: never, over: under, under: over, unknown: unknown}[t.kind]
	return t
}

func and(a, b truth) truth {
	if a.kind > b.kind {
		a, b = b, a
	}
	both := truth{kind: a.kind, thresholds: a.thresholds, guessed: a.guessed || b.guessed, flags: a.flags || b.flags}
	both.counter = cmp.Or(a.counter, b.counter)
	switch {
	case a.kind == never:
		return truth{}
	case a.kind == always:
		both.kind, both.thresholds = b.kind, b.thresholds
	case b.kind == unknown:
		both.guessed = both.guessed || b.counter == ""
	case a.kind == under && b.kind == under:
		both.thresholds = slices.Concat(a.thresholds, b.thresholds[:min(len(b.thresholds), maxTerms)])
	default:
		return truth{kind: unknown, counter: a.thresholds[0].counter}
	}
	return both
}

func or(a, b truth) truth { return not(and(not(a), not(b))) }

// maxTerms is the most words that a line of HAProxy may have.
const maxTerms = 64

// term is an ACL, by name or written out in braces.
type term struct {
	negated bool
	tests   []*test
}

// condition holds when all the terms of any one choice do. Without choices it always holds.
type condition struct {
	unless  bool
	choices [][]term
}

// parseCondition reads from if or unless to the end of the line.
func (p *proxy) parseCondition(l line) (condition, error) {
	c := condition{unless: l.keyword(0) == "unless", choices: [][]term{nil}}
	if len(l.words) < 2 || len(l.words) > maxTerms {
		return c, l.Fault("haproxy.bad_condition")
	}
	negated := false
	for i := 1; i < len(l.words); i++ {
		name := strings.TrimLeft(l.words[i], "!")
		negated = negated != ((len(l.words[i])-len(name))%2 == 1)
		var tests []*test
		switch {
		case name == "":
			continue
		case name == "||" || strings.EqualFold(name, "or"):
			c.choices = append(c.choices, nil)
			continue
		case name == "{" && slices.Contains(l.words[i:], "}"):
			end := i + slices.Index(l.words[i:], "}")
			t, err := p.parseTest(line{l.Place, l.words[i+1 : end]})
			if err != nil {
				return c, err
			}
			tests, i = []*test{t}, end
		case strings.ContainsAny(name, "{}"):
			return c, l.Fault("haproxy.bad_braces")
		default:
			if tests = p.named(name); tests == nil {
				return c, l.Fault("haproxy.unknown_acl", "name", name)
			}
		}
		last := len(c.choices) - 1
		c.choices[last] = append(c.choices[last], term{negated, tests})
		negated = false
	}
	return c, nil
}

func (p *proxy) named(name string) []*test {
	switch {
	case p.acls[name] != nil:
		return p.acls[name]
	case predefined[name] != nil:
		return predefined[name]
	case name == strings.ToUpper(name):
		// The other ACLs that HAProxy defines, such as METH_POST.
		return []*test{{truth: truth{kind: unknown}}}
	}
	return nil
}

func (c *condition) on(probe config.Probe) truth {
	if c.choices == nil {
		return truth{kind: always}
	}
	var result truth
	for _, terms := range c.choices {
		all := truth{kind: always}
		for _, term := range terms {
			all = and(all, term.on(probe))
		}
		result = or(result, all)
	}
	if c.unless {
		return not(result)
	}
	return result
}

func (t term) on(probe config.Probe) truth {
	result := t.tests[0].on(probe)
	for _, test := range t.tests[1:] {
		result = or(result, test.on(probe))
	}
	if t.negated {
		return not(result)
	}
	return result
}

func (c *condition) tests() (all []*test) {
	for _, term := range slices.Concat(c.choices...) {
		all = append(all, term.tests...)
	}
	return all
}

// thresholds lists those that the condition mentions, whatever the request.
func (c *condition) thresholds() (all []threshold) {
	for _, t := range c.tests() {
		all = append(all, t.truth.thresholds...)
	}
	return all
}
