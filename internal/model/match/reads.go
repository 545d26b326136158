package match

import (
	"slices"
	"strings"
)

// Reads is what some goals look at in a request. With it, a reader of logs takes only the fields that are needed, and
// classifies each caller once for all the paths that the goals treat alike.
type Reads struct {
	// Parts has all that are read. Tested has those that some condition compares, and Counted those that name a counter.
	Parts, Tested, Counted []Part
	// UsesKey is set if the caller's key matters. UsesTarget is set if the path is read together with its query.
	UsesKey, UsesTarget bool

	// routeChecks and routeValues are the largest that depend on the method, host and path alone.
	routeChecks []*Check
	routeValues []*Expression
	parts       map[any][]Part
	seen        map[any]bool
}

// ReadsOf takes goals of one program.
func ReadsOf(goals []Goal) *Reads {
	r := &Reads{parts: map[any][]Part{}, seen: map[any]bool{}}
	for _, goal := range goals {
		r.Parts = joinParts(r.Parts, r.ofCheck(goal.Check))
		r.splitCheck(goal.Check)
		for _, value := range append(slices.Clip(goal.Counters), goal.Also) {
			if value != nil {
				r.Parts = joinParts(r.Parts, r.ofValue(value))
				r.splitValue(value)
			}
		}
		for _, value := range goal.Counters {
			r.Counted = joinParts(r.Counted, r.ofValue(value))
		}
		_, r.UsesKey = r.parts[goal.Program.Key]
	}
	return r
}

// AppendRoute adds all that the goals make of the request's method, host and path: the answers of their conditions, and
// the texts that they go on to use. Two requests that agree in both, and in their other parts, are treated alike.
func (r *Reads) AppendRoute(e *Evaluation, answers, texts []byte) ([]byte, []byte) {
	for _, check := range r.routeChecks {
		answer, _ := e.Holds(check)
		answers = append(answers, byte(answer))
	}
	for _, value := range r.routeValues {
		text, gap := e.Text(value)
		if texts = append(append(texts, text...), 0); gap != nil {
			texts = append(texts, 1)
		}
	}
	return answers, texts
}

// IsOfRoute reports whether a part says where a request goes, and not who sends it.
func (p Part) IsOfRoute() bool { return p == MethodPart || p == HostPart || p == PathPart }

func joinParts(parts, more []Part) []Part {
	for _, part := range more {
		if part != "" && !slices.Contains(parts, part) {
			parts = append(slices.Clip(parts), part)
		}
	}
	return parts
}

func (r *Reads) ofCheck(c *Check) (parts []Part) {
	if known, found := r.parts[c]; found || c == nil {
		return known
	}
	if c.kind == testing {
		parts = r.ofValue(c.value)
		r.Tested = joinParts(r.Tested, parts)
	}
	for _, inner := range c.parts {
		parts = joinParts(parts, r.ofCheck(inner))
	}
	r.parts[c] = parts
	return parts
}

func (r *Reads) ofValue(x *Expression) []Part {
	if known, found := r.parts[x]; found {
		return known
	}
	parts := joinParts(nil, []Part{x.part, x.second})
	r.UsesTarget = r.UsesTarget || x.read != nil && strings.HasPrefix(x.Name, "uri")
	for _, input := range x.inputs {
		parts = joinParts(parts, r.ofValue(input))
	}
	for _, b := range x.cases {
		parts = joinParts(joinParts(parts, r.ofCheck(b.when)), r.ofValue(b.then))
	}
	r.parts[x] = parts
	return parts
}

// isRouteOnly also marks a check or a value as seen, and is false for the second sight of it.
func (r *Reads) isRouteOnly(item any) (only, goOn bool) {
	parts := r.parts[item]
	if r.seen[item] || !slices.ContainsFunc(parts, Part.IsOfRoute) {
		return false, false
	}
	r.seen[item] = true
	only = !slices.ContainsFunc(parts, func(part Part) bool { return !part.IsOfRoute() })
	return only, !only
}

func (r *Reads) splitCheck(c *Check) {
	switch only, goOn := r.isRouteOnly(c); {
	case only:
		r.routeChecks = append(r.routeChecks, c)
	case goOn && c.kind == testing:
		r.splitValue(c.value)
	case goOn:
		for _, inner := range c.parts {
			r.splitCheck(inner)
		}
	}
}

func (r *Reads) splitValue(x *Expression) {
	switch only, goOn := r.isRouteOnly(x); {
	case only:
		r.routeValues = append(r.routeValues, x)
	case goOn:
		for _, input := range x.inputs {
			r.splitValue(input)
		}
		for _, b := range x.cases {
			r.splitCheck(b.when)
			r.splitValue(b.then)
		}
	}
}

// Part is the text of a header, a cookie or an argument, or "".
func (r *Request) Part(part Part) string {
	kind, name := part.Split()
	return sources[kind].read(r, name)
}
