package draft

import (
	"slices"

	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
)

// This file finds the order that matters. A request that one check refuses is not counted by any later feed, so such a
// feed is in a later stage. Steps that no request meets together have no order.

type event struct {
	*Step
	// check is nil for a feed.
	check *Check
}

// meets reports whether a request may come to both steps.
func (s *Step) meets(other *Step) bool {
	return (s.Branch == other.Branch || s.Branch == "" || other.Branch == "") && logic.Overlap(s.When, other.When)
}

// steps is a list that finds those which a request may meet beside another.
type steps struct {
	all logic.Index
	// shared has those without a branch, at the places that byBranch lists under "".
	shared   logic.Index
	byBranch map[string][]int
}

func (s *steps) add(step *Step) {
	if s.byBranch == nil {
		s.byBranch = map[string][]int{}
	}
	s.byBranch[step.Branch] = append(s.byBranch[step.Branch], len(s.all.Conds))
	if s.all.Add(step.When); step.Branch == "" {
		s.shared.Add(step.When)
	}
}

func (s *steps) near(step *Step) []int {
	if step.Branch == "" {
		return s.all.Near(step.When)
	}
	places := s.shared.Near(step.When)
	for i, place := range places {
		places[i] = s.byBranch[""][place]
	}
	return append(places, s.byBranch[step.Branch]...)
}

func (d *Draft) orderSteps() {
	var events []event
	for _, counter := range d.Counters {
		for _, feed := range counter.Feeds {
			events = append(events, event{&feed.Step, nil})
		}
		for _, check := range counter.Checks {
			events = append(events, event{&check.Step, check})
		}
	}
	sorting.Stable(events, func(a, b event) int { return a.Order - b.Order })
	var earlier steps
	for _, e := range events {
		near := earlier.near(e.Step)
		e.stage = 1
		for _, place := range slices.Backward(near) {
			other := events[place]
			least := other.stage
			if e.check == nil && other.check != nil {
				least++
			}
			if least > e.stage && e.meets(other.Step) {
				e.stage = least
			}
		}
		for _, place := range slices.Backward(near) {
			if other := events[place].check; e.check != nil && other != nil && other.stage == e.stage {
				e.check.rankAfter(other)
			}
		}
		earlier.add(e.Step)
	}
}

func (c *Check) rankAfter(other *Check) {
	least := other.rank
	if c.Refusal.Status != other.Refusal.Status || c.Refusal.RetryAfterFixed != other.Refusal.RetryAfterFixed {
		least++
	}
	if least > c.rank && c.meets(&other.Step) {
		c.rank = least
	}
}

// shortenStages writes no more of the order than the policy needs.
func shortenStages(server *scenario.Server, limits []*limit) {
	if slices.ContainsFunc(limits, func(l *limit) bool { return l.Stage != 1 || l.rank != 0 || l.CountsAt != 0 }) {
		server.Spending = "in_order"
	}
	if server.Spending == "" || !needsStages(limits) {
		for i := range server.Limits {
			server.Limits[i].Stage = 0
		}
	}
}

// needsStages is false where no request meets two limits of one stage, so that their order in the list says it all.
func needsStages(limits []*limit) bool {
	var earlier steps
	for _, l := range limits {
		if l.CountsAt != 0 {
			return true
		}
		for _, place := range earlier.near(l.step()) {
			if other := limits[place]; other.Stage == l.Stage && other.budget != l.budget && l.step().meets(other.step()) {
				return true
			}
		}
		earlier.add(l.step())
	}
	return false
}
