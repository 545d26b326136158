package logic

import "slices"

// Clause is one way in which a condition holds: When does, all of Holding do, and none of Failing.
type Clause struct {
	When             *Cond
	Holding, Failing []*Cond
}

const mostClauses = 4096

// Clauses parts what depends on counters from what does not. It reports false if there are too many ways.
func (c *Cond) Clauses() ([]Clause, bool) { return c.clauses(true) }

func (c *Cond) clauses(holds bool) (all []Clause, complete bool) {
	switch {
	case !c.stateful && holds:
		return []Clause{{When: c}}, true
	case !c.stateful:
		return []Clause{{When: Not(c)}}, true
	case c.kind == negation:
		return c.parts[0].clauses(!holds)
	case c.kind == unknown && holds:
		return []Clause{{When: True, Holding: []*Cond{c}}}, true
	case c.kind == unknown:
		return []Clause{{When: True, Failing: []*Cond{c}}}, true
	}
	needsAll := (c.kind == allOf) == holds
	if needsAll {
		all = []Clause{{When: True}}
	}
	for _, part := range c.parts {
		more, complete := part.clauses(holds)
		if !complete || needsAll && len(all)*len(more) > mostClauses {
			return nil, false
		} else if needsAll {
			all = combinations(all, more)
		} else {
			all = append(all, more...)
		}
	}
	return all, true
}

func combinations(these, those []Clause) (all []Clause) {
	for _, a := range these {
		for _, b := range those {
			both := Clause{And(a.When, b.When), united(a.Holding, b.Holding), united(a.Failing, b.Failing)}
			clashes := func(state *Cond) bool { return slices.ContainsFunc(both.Failing, state.Same) }
			if both.When != False && !slices.ContainsFunc(both.Holding, clashes) {
				all = append(all, both)
			}
		}
	}
	return all
}

func united(these, those []*Cond) []*Cond {
	isAmongThese := func(c *Cond) bool { return slices.ContainsFunc(these, c.Same) }
	return slices.Concat(these, slices.DeleteFunc(slices.Clone(those), isAmongThese))
}
