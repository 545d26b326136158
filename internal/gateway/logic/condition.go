// Package logic is the algebra with which a gateway's reader works out which requests reach a rule.
//
// A Cond simplifies as it is built, so that what a Writer makes of it is short enough to read.
package logic

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/model/match"
)

// Cond is a condition on a request. It never changes once it is built.
type Cond struct {
	kind  kind
	parts []*Cond
	// A test compares the value that Ref names. Label is what the configuration calls it, if anything.
	Ref   string
	Test  match.Test
	Label string
	// doubt says why an unknown cannot be told, and State is a reader's own account of one that depends on a counter.
	doubt config.Note
	State any

	// id is the same for conditions that are built alike, and size counts their parts.
	id       uint64
	size     int
	stateful bool
	// part is the header, cookie or argument that a test reads.
	part string
	// These are worked out when they are first needed.
	passes func(string) bool
	pins   pins
}

type kind uint8

const (
	allOf kind = iota
	anyOf
	negation
	test
	unknown
	// sealed hides its one part from simplification, and is written once as a named value.
	sealed
)

// True and False are the only conditions that are constant.
var (
	True  = &Cond{kind: allOf, id: 1, pins: pins{}}
	False = &Cond{kind: anyOf, id: 2, pins: pins{}}
)

var seed = maphash.MakeSeed()

// Of turns an answer that is already known into a condition.
func Of(holds bool) *Cond {
	if holds {
		return True
	}
	return False
}

// Test holds when the value that a reference names passes a test.
func Test(ref string, t match.Test) *Cond {
	if len(t.Is)+len(t.Prefix)+len(t.Suffix)+len(t.Contains)+len(t.Pattern)+len(t.Range) == 0 && t.Present == nil {
		return False
	}
	lists := [][]string{t.Is, t.Prefix, t.Suffix, t.Contains, t.Pattern, t.Range}
	written := fmt.Sprintf("%s %q %t %t %t %t", ref, lists, t.Present != nil, t.IgnoreCase, t.AnyItem, t.Repeated)
	kind, name := PartOf(ref)
	return &Cond{kind: test, Ref: ref, Test: t, id: maphash.String(seed, written), size: 1, part: kind + name}
}

// PartOf names the header, cookie or argument that a reference reads, if any.
func PartOf(ref string) (kind, name string) {
	start, _, _ := strings.Cut(ref, "|")
	word, name, _ := strings.Cut(start, ":")
	for _, kind := range []string{"header", "cookie", "query"} {
		if strings.Contains(word, kind) && name != "" {
			return kind, name
		}
	}
	return "", ""
}

// Present holds when a value is not empty.
func Present(ref string) *Cond { return Test(ref, match.Test{Present: new(true)}) }

// Sent holds when a request has a header, cookie or argument, even an empty one.
func Sent(ref string) *Cond { return Test(ref, match.Test{Present: new(true), Repeated: true}) }

// Unknown cannot be told. Two of them are the same question if their place and their question are.
func Unknown(doubt config.Note, question string) *Cond {
	return &Cond{kind: unknown, doubt: doubt, id: maphash.String(seed, fmt.Sprint(doubt.Place, question)), size: 1}
}

// Asking is an unknown that is the same question wherever it is asked.
func (c *Cond) Asking(question string) *Cond {
	return &Cond{kind: unknown, doubt: c.doubt, id: maphash.String(seed, question), size: 1}
}

// HasUnknown reports whether any part cannot be told.
func (c *Cond) HasUnknown() bool {
	return c.kind >= unknown || slices.ContainsFunc(c.parts, (*Cond).HasUnknown)
}

// Stateful depends on a counter. It is unknown unless its reader takes it out again, with Clauses.
func Stateful(state any, doubt config.Note, question string) *Cond {
	return &Cond{kind: unknown, doubt: doubt, State: state, stateful: true, id: maphash.String(seed, question), size: 1}
}

// IsStateful reports whether any part depends on a counter.
func (c *Cond) IsStateful() bool { return c.stateful }

// Frozen gives up on whatever depends on a counter, which is then simply unknown.
func (c *Cond) Frozen() *Cond {
	switch {
	case !c.stateful:
		return c
	case c.kind == unknown:
		return Unknown(c.doubt, fmt.Sprint(c.id))
	}
	parts := make([]*Cond, len(c.parts))
	for i, part := range c.parts {
		parts[i] = part.Frozen()
	}
	return compound(c.kind, parts...)
}

// About is what c demands of some values alone. It holds wherever c does.
func (c *Cond) About(refs []string) *Cond { return c.about(refs, true) }

func (c *Cond) about(refs []string, holds bool) *Cond {
	switch {
	case c.kind == negation:
		return Not(c.parts[0].about(refs, !holds))
	case c.kind == test && slices.Contains(refs, c.Ref):
		return c
	case c.kind > negation:
		return Of(holds)
	}
	parts := make([]*Cond, len(c.parts))
	for i, part := range c.parts {
		parts[i] = part.about(refs, holds)
	}
	return join(c.kind, parts)
}

// Same reports whether two conditions are built alike.
func (c *Cond) Same(other *Cond) bool { return c.id == other.id }

// Labelled gives a name to each test that has none.
func (c *Cond) Labelled(label string) *Cond {
	if c.size > mostLabelled || c.size == 0 {
		return c
	}
	named := *c
	if named.parts = slices.Clone(c.parts); c.Label == "" {
		named.Label = label
	}
	for i, part := range c.parts {
		named.parts[i] = part.Labelled(label)
	}
	return &named
}

const (
	mostLabelled = 32
	// mostOpen is the size past which a part is sealed, so that rules which build on each other cost no more than their number.
	mostOpen = 5000
)

func compound(k kind, parts ...*Cond) *Cond {
	c := &Cond{kind: k, parts: parts, size: 1}
	// The sum makes the order of the parts of no account.
	var sum uint64
	for _, part := range parts {
		sum, c.size, c.stateful = sum+part.id, c.size+part.size, c.stateful || part.stateful
	}
	c.id = maphash.Comparable(seed, [2]uint64{uint64(k), sum})
	if k == sealed {
		c.size, c.stateful = 1, false
	} else if c.size > mostOpen && !c.stateful {
		return compound(sealed, c)
	}
	return c
}

// Not holds when c does not.
func Not(c *Cond) *Cond {
	switch {
	case c == True || c == False:
		return Of(c == False)
	case c.kind == negation:
		return c.parts[0]
	}
	return compound(negation, c)
}

// And holds when all of the parts do. It simplifies each part by the others.
func And(parts ...*Cond) *Cond {
	c := join(allOf, parts)
	if c.kind != allOf || len(c.parts) > mostFacts {
		return c
	}
	parts = slices.Clone(c.parts)
	for i := range parts {
		var others facts
		for j, other := range parts {
			if j != i {
				others.add(other, true)
			}
		}
		if parts[i] = others.simplify(parts[i]); parts[i] == False {
			return False
		}
	}
	return join(allOf, parts)
}

// Or holds when any of the parts does.
func Or(parts ...*Cond) *Cond { return join(anyOf, parts) }

// Without holds when c does and none of the others.
func Without(c *Cond, others ...*Cond) *Cond { return And(c, Not(Or(others...))) }

// join flattens, and drops what is constant or repeated.
func join(k kind, parts []*Cond) *Cond {
	neutral, decisive := Of(k == allOf), Of(k != allOf)
	var kept []*Cond
	seen := map[uint64]bool{}
	for _, part := range parts {
		inner := []*Cond{part}
		if part.kind == k {
			inner = part.parts
		}
		for _, one := range inner {
			bare, holds := one.literal()
			earlier, isSeen := seen[bare.id]
			if one == decisive || isSeen && earlier != holds {
				return decisive
			} else if !isSeen {
				seen[bare.id], kept = holds, append(kept, one)
			}
		}
	}
	switch len(kept) {
	case 0:
		return neutral
	case 1:
		return kept[0]
	}
	return compound(k, kept...)
}

// literal takes off a negation.
func (c *Cond) literal() (bare *Cond, holds bool) {
	if c.kind == negation {
		return c.parts[0], false
	}
	return c, true
}

// Tests calls visit with each test in the condition.
func (c *Cond) Tests(visit func(*Cond)) {
	if c.kind == test {
		visit(c)
	}
	if c.kind != sealed {
		for _, part := range c.parts {
			part.Tests(visit)
		}
	}
}
