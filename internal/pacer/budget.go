package pacer

import (
	"math"
	"slices"

	"ratescope/internal/model/prompt"
)

const (
	// Requests that leave within together of each other may reach the server in any order.
	together = 0.02
	// A steady stream of such requests is taken stock of after longestGroup.
	longestGroup = 0.1
	// patience is how long a request is counted for while it is not known how its budget refills.
	patience = 60.0
	// If every response takes longer than mostBlur, the rest of that time is spent at the server.
	mostBlur = 0.1
)

// budget is one allowance that the responses describe. It keeps what the server last said, and adds the requests sent since.
type budget struct {
	name, unit string
	limit      float64
	// exact says that an amount was seen that is not rounded to a thousand, as Anthropic's tokens are.
	exact bool
	refill
	costs costs
	crowd crowd
	share share
	// last is the sighting that settled is built from. group is the highest of a group that is still being answered.
	last, group *sighting
	// highest is the sighting with the most used in the current window.
	highest   *sighting
	settled   ledger
	settledAs shape
	// pending are the requests that no settled sighting covers. believed adds them to settled, and is nil when out of date.
	pending  []*try
	believed ledger
	// margin allows for a request that travels faster than the one that told the time.
	margin float64
	// quickest is the least time that a response has taken.
	quickest    float64
	pausedUntil float64
	lastSent    float64
}

func (b *budget) rounding() float64 {
	if b.exact || b.unit == "" {
		return 0
	}
	return 500
}

// answersQuickly says that a slow answer may be a request that arrived late. Where all answers are slow, the time was
// spent at the server, after the request was counted.
func (b *budget) answersQuickly() bool { return b.last != nil && b.quickest < mostBlur }

// count adds a request to a ledger.
func (b *budget) count(l ledger, t *try) ledger {
	cost := b.costs.of(t.size)
	if b.costs.isNew() && !t.ended {
		// Other callers may be starting up too.
		cost *= 3
	}
	if !b.confirmed && !t.ended {
		return l.with(part{cost, t.sentAt + patience, t.sentAt + patience}, 1)
	}
	return b.spendOn(l, t, cost)
}

// spendOn adds a request's cost to a ledger. In a log, a request that was held up on its way comes back that much later.
func (b *budget) spendOn(l ledger, t *try, cost float64) ledger {
	margin := b.margin
	if b.shape == log && b.answersQuickly() {
		margin = max(margin, min(t.took-b.quickest, b.period()/30, mostBlur))
	}
	return b.spend(l, t.sentAt, cost, margin)
}

func (b *budget) belief() ledger {
	if b.believed == nil {
		b.believed = append(ledger{}, b.settled...)
		group := b.group
		for i, t := range b.pending {
			b.believed = b.count(b.believed, t)
			if group != nil && (i+1 == len(b.pending) || b.pending[i+1].sentAt > group.sentAt+together) {
				if surplus := group.used - b.rounding() - b.believed.usedAt(t.sentAt); surplus > 0 {
					b.believed = b.spend(b.believed, t.sentAt, surplus, b.margin)
				}
				group = nil
			}
		}
	}
	return b.believed
}

func (b *budget) send(t *try) {
	b.believed, b.lastSent = b.count(b.belief(), t), t.sentAt
	// Responses that never describe the budget must not pile up.
	for len(b.pending) > 0 && b.pending[0].ended && b.group == nil && len(b.pending) > 16 {
		b.settled, b.pending = b.count(b.settled.since(b.pending[0].sentAt), b.pending[0]), b.pending[1:]
	}
	b.pending = append(b.pending, t)
}

// forget takes back a request that was refused.
func (b *budget) forget(t *try) {
	b.pending, b.believed = slices.DeleteFunc(b.pending, func(other *try) bool { return other == t }), nil
}

// see takes what a response says. Of a group that left together, the one that shows most used was the last to arrive.
func (b *budget) see(s *sighting) {
	b.believed = nil
	b.judge(s, b.rounding()+1)
	if b.highest == nil || s.used >= b.highest.used || !sameReset(s, b.highest) {
		b.highest = s
	}
	g := b.group
	switch {
	case b.last != nil && s.place < b.last.place:
		return
	case g != nil && math.Abs(g.sentAt-s.sentAt) <= together:
		newest := max(g.place, s.place)
		if g.used > s.used && (!s.hasReset || g.fullAt > s.fullAt-s.step-s.blur-g.blur) {
			s = g
		}
		s.place = newest
	case g != nil && g.place > s.place:
		return
	}
	b.group = s
	covered, near, late, awaited := 0, 0.0, 0.0, false
	for _, t := range b.pending {
		if t.sentAt > s.sentAt+together {
			break
		}
		if t.number <= s.place {
			covered++
		}
		if t.sentAt >= s.sentAt-together {
			near, awaited = near+b.costs.of(t.size), awaited || !t.ended
		} else if !t.ended && b.answersQuickly() {
			// It may still be on its way, so the sighting cannot show that it cost nothing.
			late += b.costs.of(t.size)
		}
	}
	switch {
	case !awaited && (b.last == nil || s.sentAt > b.last.sentAt+together || b.last.overtook == 0):
		s.overtook = late
		b.settle(s, covered)
	case b.last == nil, !awaited, covered > 0 && b.pending[0].sentAt < s.sentAt-longestGroup:
		if s.overtook = near + late; b.last != nil && s.sentAt <= b.last.sentAt+together {
			s.overtook += b.last.overtook
		}
		b.settle(s, covered)
	}
}

// settle rebuilds the ledger on a sighting that covers the first of the pending requests, and learns from the difference.
func (b *budget) settle(s *sighting, covered int) {
	sent, at, before := b.pending[:covered], s.sentAt, b.last
	b.setMargin(s)
	expected, predicted := slices.Clone(b.settled), 0.0
	for _, t := range sent {
		cost := b.costs.of(t.size)
		expected, predicted = b.spendOn(expected, t, cost), predicted+cost
	}
	// What the sighting may have lost to rounding, to the order of arrival or to a sharp edge is no surprise.
	guess := expected.usedAt(at)
	least, most := s.used-b.rounding(), s.used+b.rounding()+s.overtook
	switch b.shape {
	case log:
		most += guess - expected.usedAt(at+times(2, b.margin)+s.step+b.period()/200)
	case counter:
		// A counter drains by fractions, which its count rounds up.
		least, most = least-1, most+guess-expected.usedAt(at+times(2, b.margin))
	}
	used := min(max(guess, least), most)
	stands, reshaped := before != nil && sameReset(s, before), b.shape != b.settledAs
	// A request near a window's edge may have been counted on either side of it.
	astray := b.shape == window && (stands != (b.settled.usedAt(at) > 0) || !stands && !b.confirmed)
	b.follow(s, before, stands)
	if before != nil && covered > 0 && !reshaped && !astray && s.hasReset {
		b.costs.learn(sent, predicted+used-guess)
		b.watchCrowd(sent, s, predicted, used-guess)
	}
	if before == nil {
		b.costs.tally(sent, s.used)
	}
	b.costs.choose(b.isCrowded(at))
	switch {
	case !s.hasReset:
		b.slowest = b.costs.of(s.size)
		fallthrough
	case b.shape == bucket:
		b.settled = b.spend(nil, at, used, b.margin)
	case b.shape == window:
		b.settled = b.spend(nil, min(at, b.end()), used, b.margin)
	case reshaped && b.shape == log && before != nil:
		earlier := b.spend(nil, before.sentAt, min(before.used, used), b.margin).since(at)
		b.settled = b.spend(earlier, at, used-earlier.usedAt(at), b.margin)
	case reshaped && b.shape == counter:
		// The window before this one is draining, and little can have been spent since it ended.
		b.settled = b.spend(ledger{{max(used-predicted, 0), at, b.endsAt - b.period() + b.margin}}, at, min(predicted, used), b.margin)
	case used > guess:
		b.settled = b.spend(expected.since(at), at, used-guess, b.margin)
	default:
		b.settled = expected.since(at)
		b.settled.forgive(at, guess-used)
	}
	if b.watchScarcity(s, used-guess); b.shape != bucket {
		b.noteOwn(sent, s)
		b.reviseShare(s)
	}
	b.last, b.group, b.settledAs, b.pending = s, nil, b.shape, slices.Delete(b.pending, 0, covered)
}

// setMargin goes by how much the responses' times vary. A first response, or a slow one, cannot show that.
func (b *budget) setMargin(s *sighting) {
	if b.last == nil || s.blur < b.quickest {
		b.quickest = s.blur
	}
	varies := s.blur - b.quickest
	if b.last == nil || s.blur >= mostBlur {
		varies = s.blur
	}
	b.margin = min(max(varies+0.004, b.margin*0.9), 0.025)
}

// readyAt is when a request may go. queued is how many wait or are in flight, and longest the most that any may be made to wait.
func (b *budget) readyAt(now float64, size prompt.Size, queued int, longest float64) float64 {
	l, now := b.belief(), max(now, b.pausedUntil)
	fitsAt := func(need float64) float64 { return l.fallsTo(b.limit-need, now) }
	cost, spread := b.costs.of(size), b.costs.spread()
	var at float64
	switch {
	case b.isContended(now) && b.shape == bucket:
		at = max(fitsAt(b.costs.least(size)+b.costs.usual()/3+b.rounding()), b.turnAt(b.costs.own(size)))
	case b.isContended(now):
		at = max(b.shareAt(now, b.costs.own(size), queued), now)
	case b.shape == bucket:
		// A reserve costs a bucket nothing once it is empty, since the refill is then all that there is to spend.
		at = fitsAt(cost + min(max(times(3, spread), times(4, b.costs.usual()))+b.rounding(), b.limit/4))
	case b.shape == counter:
		// Lagging behind a counter costs nothing, as long as the lag is made up by the end of its window.
		at = l.fallsTo(b.limit-cost-b.reserve(), b.last.sentAt)
		at = max(at+min(b.period()/50, (b.counterEnd(at)-at)/4, at-b.last.sentAt), now)
	default:
		at = max(fitsAt(cost+b.reserve()), b.testAt(now, cost, queued), b.scoutedAt(now))
	}
	if at-now > longest {
		// Care is no reason to turn a request away.
		return fitsAt(b.costs.least(size))
	}
	return at
}

// testAt holds the end of a first window's budget back until late in the window. What the server then says shows how the
// budget refills, at no risk of a refusal. Requests that all fit are not held up for that, unless the window is short.
func (b *budget) testAt(now, cost float64, queued int) float64 {
	left := b.limit - b.belief().usedAt(now)
	if b.shape != window || now >= b.end() || left >= min(2*cost, b.limit) || float64(queued)*cost <= left && b.period() > 5 {
		return now
	}
	// A reset that is rounded up to a second matters only to a short window.
	mayEndEarly := b.last.moment != 0 && b.last.step >= 1 && b.wholeSeconds > 0 && b.wholeSeconds < 20
	if mayEndEarly && !b.anchored && !b.triedEarly && b.earlyEnd()+b.margin+b.last.blur < b.endsAt {
		return b.earlyEnd() + b.margin
	}
	if !b.confirmed {
		return b.end() - times(0.3, b.period())
	}
	return now
}

// scoutedAt holds the rest back while the first request after a spent window finds out whether it has really ended.
func (b *budget) scoutedAt(now float64) float64 {
	if b.shape == window && b.last.used > b.limit/2 && b.lastSent >= b.end() && b.group == nil {
		if i := slices.IndexFunc(b.pending, func(t *try) bool { return t.sentAt >= b.end() }); i >= 0 && !b.pending[i].ended {
			return b.pending[i].sentAt + refusalTime
		}
	}
	return now
}

// reserve is what a lone pacer leaves unspent, for the error in its estimates.
func (b *budget) reserve() float64 {
	if !b.costs.countsTokens {
		return b.costs.spread() / 2
	}
	return b.costs.spread()/2 + b.costs.usual()/25
}
