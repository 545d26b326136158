//go:build !small

package match

import (
	"maps"
	"slices"
)

// Bounds on the search for examples. Past them, each goal gets examples of its own.
const (
	maxExamples     = 30_000
	maxGoalExamples = 300
	maxTrials       = 80_000_000
)

// Examples makes a request for each distinct case of the goals, which may be of several programs, and with edges also
// near misses. The plainest request comes first. complete is false if there were too many cases to combine them all.
//
// It settles one part of a request at a time. It asks which tests still wait for that part, tries the texts that they
// name, and goes on with one text for each set of answers.
func Examples(goals []Goal, edges bool) (examples []Example, complete bool) {
	x := &explorer{
		edges: edges, room: maxExamples, evaluations: map[*Program]*Evaluation{}, settled: map[Part]bool{},
		thinned: map[*comparison][]sample{}, edgesMade: map[[2]string]bool{}, complete: true,
	}
	for _, goal := range goals {
		if x.evaluations[goal.Program] == nil {
			x.evaluations[goal.Program] = goal.Program.NewEvaluation()
		}
	}
	start := Example{Request: usualRequest}
	x.thinLongLists(goals, start.Request)
	if x.explore(goals, start); x.room > 0 && x.trials < maxTrials {
		return x.examples, x.complete
	}
	x.examples, x.trials, x.edgesMade = nil, 0, map[[2]string]bool{}
	values := slices.DeleteFunc(slices.Clone(goals), func(goal Goal) bool { return goal.Also == nil })
	for _, goal := range goals {
		x.room = maxGoalExamples
		x.explore(append([]Goal{goal}, values...), start)
	}
	return x.examples, false
}

type explorer struct {
	edges       bool
	evaluations map[*Program]*Evaluation
	// settled has the parts that the request under way has been given.
	settled map[Part]bool
	// thinned has the few samples that stand for a long list.
	thinned   map[*comparison][]sample
	edgesMade map[[2]string]bool

	examples     []Example
	room, trials int
	complete     bool
}

// look starts every evaluation on a request, of which only the settled parts count.
func (x *explorer) look(r Request) {
	r.Lacks = func(part Part) bool { return !x.settled[part] }
	for e := range maps.Values(x.evaluations) {
		e.Start(&r)
	}
}

// open finds the goals that are not yet decided for a request, and their tests.
func (x *explorer) open(goals []Goal, r Request) (undecided []Goal, o *opening) {
	x.look(r)
	x.trials += len(goals)
	o, counted := newOpening(), map[*Expression]bool{}
	for _, goal := range goals {
		e := x.evaluations[goal.Program]
		if answer, _ := e.Holds(goal.Check); answer == No {
			continue
		}
		undecided = append(undecided, goal)
		o.addCheck(e, goal.Check)
		if goal.Also != nil {
			o.addValue(e, goal.Also)
		}
		for _, value := range goal.Counters {
			if !counted[value] {
				counted[value], o.needed = true, append(o.needed, o.addValue(e, value)...)
				o.addCheck(e, Present(value))
			}
		}
	}
	return undecided, o
}

func (x *explorer) explore(goals []Goal, so Example) {
	if x.room <= 0 || x.trials >= maxTrials {
		return
	}
	goals, o := x.open(goals, so.Request)
	part := o.nextPart()
	if part == "" {
		x.examples = append(x.examples, so)
		x.room--
		return
	}
	x.settled[part] = true
	defer delete(x.settled, part)
	choices := x.choices(part, o, so.Request)
	firsts := make([]int, len(choices))
	for i, choice := range choices {
		firsts[i] = len(x.examples)
		x.explore(goals, Example{Request: so.Request.With(part, choice.text), Facts: append(slices.Clip(so.Facts), choice.fact)})
	}
	for i, choice := range choices {
		for _, text := range choice.edges {
			if made := [2]string{string(part), text}; firsts[i] < len(x.examples) && !x.edgesMade[made] {
				x.edgesMade[made] = true
				beside := x.examples[firsts[i]]
				x.examples = append(x.examples, Example{Request: beside.Request.With(part, text), Facts: beside.Facts, IsEdge: true})
			}
		}
	}
}
