package logic

import (
	"slices"
	"strings"

	"ratescope/internal/model/match"
)

// facts are conditions that are known to hold, or known not to. Leaving one out only makes a result longer.
type facts []fact

type fact struct {
	*Cond
	holds bool
}

const mostFacts = 24

func (f *facts) add(c *Cond, holds bool) {
	switch {
	case len(*f) == mostFacts || c.size == 0:
	case c.kind == negation:
		f.add(c.parts[0], !holds)
	case len(c.parts) < mostFacts/2 && (c.kind == allOf && holds || c.kind == anyOf && !holds):
		*f = append(*f, fact{c, holds})
		for _, part := range c.parts {
			f.add(part, holds)
		}
	default:
		*f = append(*f, fact{c, holds})
	}
}

// Given is what is left of c for requests for which another condition holds.
func (c *Cond) Given(known *Cond) *Cond {
	var f facts
	f.add(known, true)
	return f.simplify(c)
}

func (f facts) simplify(c *Cond) *Cond {
	for _, known := range f {
		related := c.kind == test && known.kind == test && c.Ref == known.Ref
		if c.kind == test && known.kind == test && !related && c.part != "" && c.part == known.part {
			if known.holds && c.isSent() && !known.accepts("") || !known.holds && known.isSent() && !c.accepts("") {
				return Of(known.holds)
			}
		}
		switch {
		case known.id == c.id:
			return Of(known.holds)
		case related && known.holds && known.implies(c):
			return True
		case related && known.holds && known.excludes(c), related && !known.holds && c.implies(known.Cond):
			return False
		}
	}
	if c.kind > negation {
		return c
	}
	var parts []*Cond
	for i, part := range c.parts {
		simpler := f.simplify(part)
		if simpler != part && parts == nil {
			parts = slices.Clone(c.parts)
		}
		if parts != nil {
			parts[i] = simpler
		}
	}
	switch {
	case parts == nil:
		return c
	case c.kind == negation:
		return Not(parts[0])
	}
	return join(c.kind, parts)
}

// mostEffort bounds the parts that one search looks at.
const mostEffort = 4000

// Possible is false only if no request meets the condition.
func Possible(c *Cond) bool {
	effort := 0
	return search(c, &effort)
}

// Certain reports whether a search found a way to meet the condition, and did not just give up.
func Certain(c *Cond) bool {
	effort := 0
	return search(c, &effort) && effort <= mostEffort
}

// Overlap is false only if no request meets both.
func Overlap(a, b *Cond) bool { return Possible(And(a, b)) }

func search(c *Cond, effort *int) bool {
	if *effort += c.size; c.size == 0 || *effort > mostEffort {
		return c != False
	}
	first := c
	for first.kind <= negation {
		first = first.parts[0]
	}
	return search(facts{{first, true}}.simplify(c), effort) || search(facts{{first, false}}.simplify(c), effort)
}

func (c *Cond) accepts(text string) bool {
	if c.passes == nil {
		c.passes = c.Test.Passes()
	}
	return c.passes(text)
}

func (c *Cond) isSent() bool { return c.Test.Present != nil && c.Test.Repeated }

func (c *Cond) isSingle() bool { return !c.Test.Repeated && !c.Test.AnyItem }

// spellsLike reports whether trying c's own texts on another test covers every spelling that c takes.
func (c *Cond) spellsLike(other *Cond) bool { return !c.Test.IgnoreCase || other.Test.IgnoreCase }

// mostCompared keeps two long lists from being compared item by item.
const mostCompared = 10_000

func length(t *match.Test) int {
	return len(t.Is) + len(t.Prefix) + len(t.Suffix) + len(t.Contains) + len(t.Pattern) + len(t.Range)
}

func every(texts []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !holds(text) })
}

// implies reports whether all that passes c is sure to pass another test of the same value.
func (c *Cond) implies(other *Cond) bool {
	a, b := &c.Test, &other.Test
	switch {
	case a.Repeated && !b.Repeated:
		return false
	case b.Present != nil:
		return !c.accepts("")
	case a.Present != nil, a.AnyItem != b.AnyItem, !c.spellsLike(other), a.Contains != nil, a.Pattern != nil, length(a)*length(b) > mostCompared:
		return false
	}
	hasEnd := func(ends []string, has func(text, end string) bool) func(string) bool {
		return func(text string) bool {
			return slices.ContainsFunc(ends, func(end string) bool { return has(text, end) })
		}
	}
	return every(a.Is, other.accepts) && every(a.Prefix, hasEnd(b.Prefix, strings.HasPrefix)) &&
		every(a.Suffix, hasEnd(b.Suffix, strings.HasSuffix)) && every(a.Range, hasEnd(b.Range, isWithin))
}

func isWithin(inner, outer string) bool {
	small, _ := match.ParseRange(inner)
	large, _ := match.ParseRange(outer)
	return large.Overlaps(small) && large.Bits() <= small.Bits()
}

// excludes reports whether nothing passes both c and another test of the same value.
func (c *Cond) excludes(other *Cond) bool {
	a, b := &c.Test, &other.Test
	if !c.isSingle() || !other.isSingle() || a.Present != nil || b.Present != nil {
		return false
	}
	switch {
	case len(a.Is) == length(a) && c.spellsLike(other):
		return !slices.ContainsFunc(a.Is, other.accepts)
	case len(b.Is) == length(b) && other.spellsLike(c):
		return !slices.ContainsFunc(b.Is, c.accepts)
	case length(a)*length(b) > mostCompared:
		return false
	case len(a.Range) == length(a) && len(b.Range) == length(b):
		return every(a.Range, func(x string) bool {
			return every(b.Range, func(y string) bool { return !isWithin(x, y) && !isWithin(y, x) })
		})
	}
	return c.pinned().apart(other.pinned())
}
