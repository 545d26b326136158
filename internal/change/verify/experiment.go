package verify

import (
	"fmt"
	"math"
	"slices"

	"ratescope/internal/message"
)

// experiment tests one limit of one cell. The cell's other limits admit fewer at once, or more.
type experiment struct {
	*session
	target          *target
	limit           counted
	tighter, looser []counted
}

const mostTrials = 4

func (e *experiment) whole() Check { return Check{Kind: "limit", Expected: e.limit.Title()} }

// run makes trials until one fits the policy, or two show the same fault.
func (e *experiment) run() []Check {
	if why := e.obstacle(); why != nil {
		return []Check{e.whole().skipped(*why)}
	}
	var faulty *trial
	var why *message.Message
	faults := map[string]bool{}
	for number := range mostTrials {
		failures := e.failures
		t := e.newTrial(number)
		t.run()
		switch {
		case t.fault == nil && t.why == nil && !t.wantsRepeat:
			return t.finish()
		case t.fault == nil:
			if why = t.why; why != nil && (e.failures == failures || e.stopped != nil) {
				return e.giveUp(faulty, *why)
			}
		case faulty != nil && faulty.fault.Kind == "sharing" && !faulty.tooMany && t.isFresh && !t.tooMany:
			// One more new key found its counter spent.
			return faulty.failed()
		case !t.tooMany && t.mayBeSpent():
			if why = new(message.New("verify.why.spent", "saw", t.rounds[0].observed())); number == 0 {
				continue
			} else if e.isDown(&t.rounds[0]) {
				why = new(message.New("verify.why.server_error", "status", 503))
				e.stopped = why
			}
			return e.giveUp(faulty, *why)
		case !t.tooMany && t.fault.Kind == "refill" && t.hasStalled(t.rounds):
			why = new(message.New("verify.why.stalled"))
		case faults[t.faultName()]:
			return t.failed()
		default:
			faults[t.faultName()], faulty = true, t
		}
	}
	if why == nil {
		why = new(message.New("verify.why.unsteady"))
	}
	return e.giveUp(faulty, *why)
}

func (t *trial) faultName() string { return fmt.Sprint(t.fault.Kind, t.tooMany) }

// giveUp reports a fault that was seen only once as not tested, unless a second look could add nothing.
func (e *experiment) giveUp(faulty *trial, why message.Message) []Check {
	if faulty == nil {
		return []Check{e.whole().skipped(why)}
	}
	// No spent budget explains too many, and so short a round is most unlikely to lie across the end of a window.
	if start, end := faulty.rounds[0].span(); faulty.tooMany && faulty.fault.Kind == "burst" && end-start < e.limit.fill/200 {
		return faulty.failed()
	}
	return []Check{e.whole().skipped(message.New("verify.why.once", "saw", faulty.fault.Observed, "why", why))}
}

// obstacle says why a limit is left alone.
func (e *experiment) obstacle() *message.Message {
	limit := e.limit
	size, pause := e.pace()
	lasts := float64(limit.burst/max(size, 1)+1) * float64(pause)
	switch {
	case !limit.IsRate():
		return new(message.New("verify.why.quota"))
	case limit.Unit != "" || limit.burst == 0:
		return new(message.New("verify.why.unit"))
	case e.policy.Copies(limit.Rule) > 1 && e.policy.Server.Balancing == "random":
		return new(message.New("verify.why.random"))
	case size == 0 || lasts > float64(min(limit.fill/2, (e.shareEnds-e.Now())/2)):
		return new(message.New("verify.why.behind", "limit", e.tighter[0].Title()))
	case 2*limit.burst > e.bounds.Requests-e.sent:
		return e.outOfRequests()
	}
	return nil
}

// pace is the largest wave that the tighter limits let through, and the pause after which they do so again.
func (e *experiment) pace() (size int, pause int64) {
	size = 1 << 30
	for _, other := range e.tighter {
		size, pause = min(size, other.burst), max(pause, other.rest())
	}
	return size, pause
}

// newTrial waits for the counters to be full, where there is time. A repeat waits even under a new key, in case the
// server counts by something else.
func (e *experiment) newTrial(number int) *trial {
	t := &trial{experiment: e, number: number, from: e.freshSender(e.target), began: e.Now()}
	e.overslept = 0
	counter := t.from.counters[e.limit.index]
	t.isFresh = counter != e.senderOf(e.target.request).counters[e.limit.index]
	t.isFull = t.isFresh
	if used := e.uses[counter]; number > 0 {
		rested := e.Now() + e.limit.rest()
		t.isFull = (t.isFresh && rested > e.Now()+(e.deadline-e.Now())/3) || e.sleepUntil(rested) == nil || t.isFresh
		if !t.isFull {
			t.why = e.outOfTime()
		}
	} else if used.requests > 0 {
		t.why = e.sleepUntil(used.last + e.limit.rest())
	}
	for _, other := range slices.Concat(e.tighter, e.looser) {
		used := e.uses[t.from.counters[other.index]]
		rested := used.last + other.rest()
		if t.why == nil && used.requests > 0 && used.requests+6*e.limit.burst > other.burst && rested > e.Now() {
			mayWait := number > 0 || other.rest() <= e.limit.rest()
			t.isCrowded = !mayWait || e.sleepUntil(rested) != nil || t.isCrowded
		}
	}
	return t
}

// hasStalled reports whether some answer or some pause took much longer than it should. A server that is short of
// processor time can lose time from its own clock, as HAProxy does, and then refills late through no fault of its policy.
func (t *trial) hasStalled(rounds []round) bool {
	quickest, slowest := int64(math.MaxInt64), int64(0)
	for _, r := range rounds {
		for _, reply := range r.replies() {
			if reply.refused || !t.limit.Holds() {
				quickest, slowest = min(quickest, reply.Received-reply.Sent), max(slowest, reply.Received-reply.Sent)
			}
		}
	}
	return max(slowest-quickest, t.overslept) > max(t.limit.fill/12, 200*millisecond)
}

// mayBeSpent reports whether earlier traffic, on this limit or on a slower one, could explain too few admissions.
func (t *trial) mayBeSpent() bool {
	first := &t.rounds[0]
	if t.isCrowded || t.fault.Kind == "burst" && !t.isFull || first.admitted() == 0 {
		return true
	}
	return !t.isFresh && slices.ContainsFunc(t.looser, func(other counted) bool {
		regained := 1 + float64(other.burst)*float64(t.Now()-t.began)/float64(other.fill)
		return t.fault.Kind == "burst" && other.fill > t.limit.fill && float64(first.admitted()) <= regained
	})
}
