package infer

import "slices"

const (
	mostReplicas = 16
	// countedRoom is the most responses that are dealt to counters.
	countedRoom = 2000
)

// counter follows one of several counters that answer for a budget.
type counter struct {
	observations []*Observation
	left         int64
	// reset is its latest stated one, and turn the place of its latest request.
	reset interval
	turn  int
}

// inCountedOrder puts requests that overlap into the order in which a countdown would have seen them.
func inCountedOrder(observations []*Observation) []*Observation {
	const reach = 64
	ordered := slices.Clone(observations)
	rank := func(o *Observation) int64 {
		if o.Refused {
			return -1
		}
		return o.left()
	}
	for i, o := range observations {
		k := i
		for ; k > max(0, i-reach) && ordered[k-1].decided().to >= o.Sent && rank(ordered[k-1]) < rank(o); k-- {
			// Across a reset, the lower count is the earlier.
			if ordered[k-1].ResetAt != 0 && o.ResetAt-ordered[k-1].ResetAt > 2*second && rank(o)-rank(ordered[k-1]) > 1 {
				break
			}
			ordered[k] = ordered[k-1]
		}
		ordered[k] = o
	}
	return ordered
}

// dealByCountdown gives each response to a counter whose Remaining it continues. breaks counts those that continue none.
func dealByCountdown(ordered []*Observation, stated statements, count int) (counters []counter, breaks int) {
	counters = make([]counter, count)
	for i, o := range ordered {
		p := probe{interval: o.decided()}
		stated.addInstants(&p, o)
		best, bestFit := 0, -1
		for k := range counters {
			if fit := counters[k].fit(o, &p, stated); fit > bestFit || fit == bestFit && counters[k].turn < counters[best].turn {
				best, bestFit = k, fit
			}
		}
		if bestFit == 0 {
			breaks++
		}
		c := &counters[best]
		// A refusal could be any spent counter's, so it must not lead one astray.
		if !o.Refused || c.turn == 0 {
			c.left, c.reset = o.left(), p.reset
		}
		c.observations, c.turn = append(c.observations, o), i+1
	}
	return counters, breaks
}

// fit is 0 for a response that the counter cannot have given, and higher the better it follows from the last.
func (c *counter) fit(o *Observation, p *probe, stated statements) int {
	continues := c.turn > 0 && (o.left() == c.left-1 || o.Refused && c.left == 0)
	opens := !o.Refused && o.left() >= stated.mostLeft
	switch {
	case continues && c.reset.to != 0 && c.reset.middle() == p.reset.middle():
		return 3
	case continues && c.reset.overlaps(p.reset), opens && c.turn > 0 && c.reset.to != 0 && c.reset.from <= p.to:
		return 2
	case c.turn == 0, opens && c.reset.to == 0:
		return 1
	}
	return 0
}

// dealInTurn is a load balancer's round robin. breaks counts the falls in Remaining that one request does not explain.
func dealInTurn(observations []*Observation, count int) (counters []counter, breaks int) {
	counters = make([]counter, count)
	for i, o := range observations {
		c := &counters[i%count]
		if c.turn > 0 && o.left() < c.left-1 {
			breaks++
		}
		c.observations, c.left, c.turn = append(c.observations, o), o.left(), i+1
	}
	return counters, breaks
}

// findCounters returns the fewest separate countdowns that explain Remaining, or nil if one does or none do.
func findCounters(observations []*Observation, stated statements) []counter {
	stating := slices.DeleteFunc(slices.Clone(observations[:min(countedRoom, len(observations))]), func(o *Observation) bool {
		return o.left() == unstated || o.refusedElsewhere()
	})
	ordered := inCountedOrder(stating)
	_, alone := dealByCountdown(ordered, stated, 1)
	open := windowsOpenAtOnce(stating, stated)
	for count := 2; count <= mostReplicas && alone >= 6 && open != 1; count++ {
		counters, breaks := dealByCountdown(ordered, stated, count)
		if breaks <= len(ordered)/50 && breaks*8 <= alone && allCountDown(counters) {
			// Spare counters can mop up the responses that were dealt wrongly.
			if open > 0 && open < count {
				counters, _ = dealByCountdown(ordered, stated, open)
			}
			return counters
		}
	}
	return nil
}

// windowsOpenAtOnce counts the most countdowns that had begun and had surely not reached their Reset.
// It is 0 where Reset is not stated, or is too near to tell.
func windowsOpenAtOnce(observations []*Observation, stated statements) (most int) {
	var ends []int64
	for _, o := range observations {
		if o.Refused || o.left() < stated.mostLeft {
			continue
		}
		p := probe{interval: o.decided()}
		if stated.addInstants(&p, o); p.reset.from > p.to+second {
			ends = append(slices.DeleteFunc(ends, func(end int64) bool { return end <= p.to }), p.reset.from)
			most = max(most, len(ends))
		}
	}
	return most
}

// allCountDown is false where a counter only mops up a few odd responses.
func allCountDown(counters []counter) bool {
	fewest, most := len(counters[0].observations), 0
	for _, c := range counters {
		fewest, most = min(fewest, len(c.observations)), max(most, len(c.observations))
	}
	return fewest >= 5 && fewest*3 >= most
}

// takeTurns is true when no counter gets far ahead of another.
func takeTurns(observations []*Observation, counters []counter) bool {
	owner, served := map[*Observation]int{}, make([]int, len(counters))
	for k, c := range counters {
		for _, o := range c.observations {
			owner[o] = k
		}
	}
	uneven := 0
	for _, o := range observations {
		if k, dealt := owner[o]; dealt {
			if served[k]++; slices.Max(served)-slices.Min(served) > 2 {
				uneven++
			}
		}
	}
	return uneven*4 < len(owner) && evenBetweenLulls(observations, owner, len(counters))
}

// evenBetweenLulls looks at the stretches between moments when nothing was in flight. A burst that spends every
// counter looks even however it was dealt, so only the stretches without a refusal are evidence.
func evenBetweenLulls(observations []*Observation, owner map[*Observation]int, count int) bool {
	const fewest = 4
	var stretches, telling, uneven, size int
	var answered int64
	served, refused := make([]int, count), false
	sorted := slices.Clone(observations)
	slices.SortStableFunc(sorted, bySending)
	for _, o := range sorted {
		if size >= count && o.Sent > answered {
			if stretches++; !refused {
				if telling++; slices.Max(served)-slices.Min(served) > 1 {
					uneven++
				}
			}
			clear(served)
			size, refused = 0, false
		}
		if k, dealt := owner[o]; dealt {
			served[k], size, refused = served[k]+1, size+1, refused || o.Refused
		}
		answered = max(answered, o.Received)
	}
	return stretches < fewest || telling >= fewest && uneven*6 <= telling
}

// repeatsRemaining is true when admissions that overlap often state the same Remaining, which one counter does not do.
func repeatsRemaining(observations []*Observation) bool {
	const reach = 64
	var admitted, repeats int
	for i, o := range observations[:min(countedRoom, len(observations))] {
		if o.Refused || o.left() == unstated {
			continue
		}
		admitted++
		if slices.ContainsFunc(observations[max(0, i-reach):i], func(other *Observation) bool {
			return !other.Refused && other.left() == o.left() && other.decided().to >= o.Sent
		}) {
			repeats++
		}
	}
	return repeats >= fewestRequests && repeats*4 >= admitted
}

// identifyReplicas explains Remaining by several counters of one limiter. It reports false if they do not explain it.
func (r *report) identifyReplicas(observations []*Observation) (Model, bool) {
	if counters := findCounters(observations, r.stated); counters != nil {
		one := r.identifyCounters(counters)
		inTurn := takeTurns(inCountedOrder(observations[:min(len(observations), countedRoom)]), counters)
		return r.replicated(one, len(counters), inTurn), true
	}
	// A budget that refills all the time has no countdown to follow, but its replicas may be taking turns.
	const mostInTurn, room = 6, 600
	observations = observations[:min(room, len(observations))]
	for count := 2; count <= mostInTurn && len(observations) >= 2*fewestRequests*count; count++ {
		if counters, breaks := dealInTurn(observations, count); breaks == 0 && countsDownApart(counters) {
			if one := r.identifyCounters(counters); one.Algorithm != Undecidable {
				return r.replicated(one, count, true), true
			}
		}
	}
	return Model{}, false
}

// countsDownApart is true when Remaining often falls by just one from a counter's request to its next, with others' between.
func countsDownApart(counters []counter) bool {
	own, steps := counters[0].observations, 0
	for i := 1; i < len(own); i++ {
		if own[i].left() == own[i-1].left()-1 {
			steps++
		}
	}
	return steps*8 >= len(own)
}

// identifyCounters returns a finding on which the first few counters do not disagree.
func (r *report) identifyCounters(counters []counter) (agreed Model) {
	for k, c := range counters[:min(3, len(counters))] {
		slices.SortStableFunc(c.observations, bySending)
		m := r.about(c.observations).identifyOne(c.observations)
		switch {
		case k == 0 || agreed.Algorithm == Undecidable && m.Algorithm != Undecidable:
			agreed = m
		case m.Algorithm != Undecidable && (m.Algorithm != agreed.Algorithm || m.Limit != agreed.Limit):
			return Model{Candidate: Candidate{Algorithm: Undecidable}}
		}
	}
	return agreed
}

// Disorder measures how badly one counter explains what some responses say is left. falls counts the times that Remaining
// fell further than they and the other requests can explain, and breaks the times that it did anything but count down by one.
func Disorder(observations, others []Observation) (falls, breaks int) {
	sorted := inOrder(observations)
	stated := readStatements(sorted)
	if !stated.counted {
		return 0, 0
	}
	ordered := inCountedOrder(sorted)
	for i, o := range ordered[1:] {
		if before := ordered[i]; !o.Refused && o.left() != before.left()-1 {
			breaks++
		}
	}
	return findUnseen(newTimeline(sorted, stated), sorted, inOrder(others)).falls, breaks
}
