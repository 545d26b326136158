package nginx

import (
	"slices"

	"ratescope/internal/gateway/config"
)

// identity is a hash of what a condition or a value means, so that equal ones are found without comparing trees.
type identity uint64

func (id identity) and(other identity) identity {
	id = (id ^ other + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	return (id ^ id>>29) * 0x94d049bb133111eb
}

func (id identity) with(texts ...string) identity {
	for _, text := range texts {
		for i := range len(text) {
			id = (id ^ identity(text[i])) * 1099511628211
		}
		id = id.and(identity(len(text)))
	}
	return id
}

// doubt is a line that leaves something unknown. It is reported only if the policy ends up depending on it.
type doubt struct {
	config.Note
	order int
}

// cond is a condition on a request, kept in its simplest form as it is put together. It never changes.
type cond struct {
	kind  condKind
	parts []*cond
	// A test has a subject and a comparison. A test of the plan also has what it means for the request.
	subject *value
	against *comparison
	means   *cond
	doubt   *doubt
	id      identity
	// size counts the entries that writing it out takes.
	size int
}

type condKind uint8

const (
	isAll condKind = iota
	isAny
	isNot
	isTest
	isUntold
)

var always, never = &cond{kind: isAll, id: 1}, &cond{kind: isAny, id: 2}

func holds(yes bool) *cond {
	if yes {
		return always
	}
	return never
}

func tested(subject *value, against *comparison) *cond {
	if against.size() == 0 {
		return never
	}
	return &cond{kind: isTest, subject: subject, against: against, id: subject.id.and(against.id()), size: against.size()}
}

// untold cannot be told. about tells it from other questions that the same doubt leaves open.
func untold(d *doubt, about identity) *cond {
	return &cond{kind: isUntold, doubt: d, id: about.and(identity(d.order)).and(3), size: 1}
}

func not(c *cond) *cond {
	switch {
	case c == always || c == never:
		return holds(c == never)
	case c.kind == isNot:
		return c.parts[0]
	}
	return &cond{kind: isNot, parts: []*cond{c}, id: c.id.and(4), size: c.size}
}

func allOf(parts ...*cond) *cond { return combine(isAll, parts) }

func anyOf(parts ...*cond) *cond { return combine(isAny, parts) }

// conjuncts are the conditions that must all hold for this one to.
func (c *cond) conjuncts() []*cond {
	if c.kind == isAll {
		return c.parts
	}
	return []*cond{c}
}

func combine(kind condKind, given []*cond) *cond {
	neutral, decisive := holds(kind == isAll), holds(kind == isAny)
	if slices.Contains(given, decisive) {
		return decisive
	}
	given = slices.DeleteFunc(slices.Clone(given), func(c *cond) bool { return c == neutral })
	if len(given) == 1 {
		return given[0]
	}
	var parts []*cond
	seen := map[identity]bool{}
	for _, c := range given {
		for _, part := range c.spread(kind) {
			if seen[not(part).id] {
				return decisive
			} else if !seen[part.id] {
				seen[part.id], parts = true, append(parts, part)
			}
		}
	}
	if parts = joinTests(kind, parts); kind == isAll {
		parts = withoutImplied(parts)
	}
	switch len(parts) {
	case 0:
		return neutral
	case 1:
		return parts[0]
	}
	c := &cond{kind: kind, parts: parts, id: identity(kind)}
	for _, part := range parts {
		c.id, c.size = c.id.and(part.id), min(c.size+part.size, 1<<30)
	}
	return c
}

// spread gives the parts that a condition adds to a list of a kind.
func (c *cond) spread(kind condKind) (parts []*cond) {
	switch {
	case c.kind == kind:
		return c.parts
	case kind == isAll && c.kind == isNot && c.parts[0].kind == isAny:
		for _, part := range c.parts[0].parts {
			parts = append(parts, not(part).spread(kind)...)
		}
		return parts
	}
	return []*cond{c}
}

// joinTests makes one test of the alternatives for one value, and one of the things that it must not be.
func joinTests(kind condKind, parts []*cond) (joined []*cond) {
	type open struct {
		at      int
		subject *value
		against *comparison
	}
	var opened []*open
	bySubject := map[identity][]*open{}
	for _, part := range parts {
		test := part
		if kind == isAll {
			test = not(part)
		}
		// A test for presence reads better alone.
		if test.kind != isTest || test.means != nil || kind == isAll && test.against.isEmptiness() {
			joined = append(joined, part)
		} else if !slices.ContainsFunc(bySubject[test.subject.id], func(o *open) bool { return o.against.absorb(test.against) }) {
			o := &open{len(joined), test.subject, test.against.clone()}
			opened, bySubject[test.subject.id], joined = append(opened, o), append(bySubject[test.subject.id], o), append(joined, part)
		}
	}
	for _, o := range opened {
		if o.against.size() == joined[o.at].size {
			continue
		}
		if joined[o.at] = tested(o.subject, o.against.tidied()); kind == isAll {
			joined[o.at] = not(joined[o.at])
		}
	}
	return joined
}

// withoutImplied drops each part that another test of the same value settles, and gives never alone if two contradict.
func withoutImplied(parts []*cond) []*cond {
	for i := 0; i < len(parts) && len(parts) < 32; i++ {
		known := parts[i]
		for j := 0; j < len(parts) && known.kind == isTest; j++ {
			other, wanted := parts[j], parts[j].kind != isNot
			if !wanted {
				other = other.parts[0]
			}
			if parts[j] == known || other.kind != isTest || other.subject.id != known.subject.id || other.size*known.size > 4096 {
				continue
			}
			if covered := other.against.covers(known.against); covered || other.against.excludes(known.against) {
				if covered != wanted {
					return []*cond{never}
				}
				return withoutImplied(slices.Delete(parts, j, j+1))
			}
		}
	}
	return parts
}

// without is what is left of a condition for a request in which a value is empty.
func (c *cond) without(missing *value) *cond {
	switch {
	case c.means != nil:
		return c.means.without(missing)
	case c.kind == isTest && c.subject.id == missing.id:
		return holds(c.against.passes(""))
	case c.kind == isNot:
		return not(c.parts[0].without(missing))
	case c.parts == nil || c.size > mostInline:
		return c
	}
	parts := make([]*cond, len(c.parts))
	for i, part := range c.parts {
		parts[i] = part.without(missing)
	}
	return combine(c.kind, parts)
}
