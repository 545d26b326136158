package pacer

import (
	"math"
	"slices"
)

// The factors in this file were fitted together, by a random search over simulated batches like those of batch_test.go.
const (
	// firstPart is the part of a budget with which each pacer starts, so that they start alike.
	firstPart = 0.3
	// A share of a window is spent evenly over busyPart of it, so that each pacer can see how fast the others spend.
	busyPart = 0.6
	// A window's sightings tell of the others only if they weigh leastWeight. Late ones weigh more.
	leastWeight = 0.1
	// Room is taken to be unclaimed if two sightings show it, lookAgain of a period apart.
	lookAgain = 0.085
)

// spareJobs is how many usual requests the shares together leave unspent. It is larger where more is claimed than shows.
var spareJobs = [shapes]float64{window: 0.2, log: 0.2, counter: 0.45}

// share is the pacer's part of a window, a log or a counter that others spend from too.
//
// The pacer keeps to it as if it were the whole limit. Once a period it scales the share by how full the budget got. Every
// pacer does the same, so the shares come to add up to the limit though none of them knows how many there are.
type share struct {
	amount float64
	// spent is the pacer's own spending, of which the oldest was at since.
	spent ledger
	since float64
	// The period in which the others first showed lasts until firstEnd. It is 0 while the budget is not contended.
	firstEnd float64
	// startedAt is when the share was first set, or 0 before that.
	startedAt, scaledAt, refusedAt float64
	// peak is the most that the others have held since scaledAt. In a window, trend over weight is what they are heading for.
	peak, trend, weight float64
	// Since roomySince, unless that is 0, there has been much room beside the share. The others then held roomyHeld.
	roomySince, roomyHeld float64
}

// noteOwn adds requests that a sighting covers to the pacer's own spending.
func (b *budget) noteOwn(sent []*try, s *sighting) {
	sh, held := &b.share, 0.0
	for _, p := range sh.spent {
		held += p.amount
	}
	switch {
	case b.shape == window && b.last != nil && !sameReset(s, b.last):
		sh.spent, sent = nil, sent[max(len(sent)-int(s.used/b.costs.usual())-1, 0):]
	case b.shape == window:
		sh.spent = b.spend(nil, min(s.sentAt, b.end()), held, b.margin)
	case b.shape == b.settledAs:
		sh.spent = sh.spent.since(s.sentAt)
	case b.shape == counter:
		if b.isCrowded(s.sentAt) {
			// A pacer that got little of the last window must still wait for its part of that to drain.
			held = max(held, b.limit*firstPart)
		}
		sh.spent = ledger{{held, b.endsAt - times(2, b.period()), b.endsAt - b.period()}}
	default:
		sh.spent = b.spend(nil, sh.since, held, b.margin)
	}
	if b.last == nil || len(sh.spent) == 0 {
		sh.since = s.sentAt
	}
	for _, t := range sent {
		sh.spent = b.spendOn(sh.spent, t, b.costs.own(t.size))
	}
}

// reviseShare learns from what a sighting shows of the others' spending.
func (b *budget) reviseShare(s *sighting) {
	sh, job, period, now := &b.share, b.costs.usual(), b.period(), s.sentAt
	if b.last == nil || !b.isContended(now) {
		if sh.startedAt > 0 && !b.isCrowded(now) {
			b.costs.restart()
		}
		*sh = share{spent: sh.spent, since: sh.since}
		return
	}
	own := sh.spent.usedAt(now)
	others := max(s.used-own, 0)
	if sh.startedAt == 0 {
		if sh.firstEnd == 0 || b.shape != b.settledAs {
			sh.firstEnd = [shapes]float64{window: b.end(), log: sh.since + times(0.92, period), counter: now}[b.shape]
		}
		if sh.peak = max(sh.peak, others); now < sh.firstEnd {
			// The others are taken to be on their way to their next requests.
			callers := min(b.crowd.crowding(), 4)
			sh.amount = own + (b.limit-s.used-times(callers-1, 0.65*job))/callers
			return
		}
		sh.amount, sh.startedAt, sh.scaledAt, sh.peak = b.firstShare(), now, now, 0
	}
	if others > job {
		b.crowd.seenAt = now
	}
	// A refused try at a window's leftovers does not show that the shares are too large.
	isLeftover := b.shape == window && now >= b.leftoversFrom()
	if s.refused && !isLeftover && b.limit-s.used < times(2, b.costs.own(s.size)) {
		cut := max(min(0.55*job, sh.amount/8), 0.95*(others+sh.amount-b.limit))
		sh.amount, sh.refusedAt = max(sh.amount-cut, job/2), now
	}
	if b.shape != window {
		sh.peak = max(sh.peak, others)
		if b.takeRoom(now, others); now > sh.scaledAt+times(0.8, period) {
			b.scaleShare(now, sh.peak)
		}
		return
	}
	if !sameReset(s, b.last) {
		if sh.weight >= leastWeight {
			b.scaleShare(now, max(sh.peak, sh.trend/sh.weight))
		}
		sh.peak, sh.trend, sh.weight = 0, 0, 0
	}
	if isLeftover {
		return
	}
	progress := min(max((now-b.end()+period)/period/busyPart, 1e-3), 1)
	sh.peak, sh.trend, sh.weight = max(sh.peak, others), sh.trend+times(others, progress), sh.weight+times(progress, progress)
	b.takeRoom(now, (others+times(0.3, job))/progress)
}

// firstShare is larger where the others have spent next to nothing.
func (b *budget) firstShare() float64 {
	return max(b.limit*firstPart, b.limit-times(10, b.share.peak))
}

// scaleShare takes the pacer's part of the room that the others left, or gives up its part of the excess.
func (b *budget) scaleShare(now, others float64) {
	sh, job, spare := &b.share, b.costs.usual(), spareJobs[b.shape]
	if !b.costs.countsTokens {
		// A share is spent in whole requests, which leaves half of one over.
		spare -= 0.5
	}
	part, room := sh.amount/(sh.amount+others), b.limit-others-sh.amount-times(spare, min(others, job))
	// Up to one request's worth may be an error of measurement, and is acted on slowly.
	doubtful := min(max(room, -job), job)
	sh.amount += times(room-doubtful, part)
	if doubtful < 0 {
		sh.amount += times(0.45*doubtful, part)
	} else if now > sh.refusedAt+times(3, b.period()) {
		// The root lets small shares gain on large ones.
		sh.amount += times(0.18*doubtful, math.Sqrt(part))
	}
	sh.amount, sh.peak, sh.scaledAt = min(max(sh.amount, job/2), b.limit), 0, now
}

// takeRoom grows the share within a period where much room stays unclaimed, as when another caller has finished.
func (b *budget) takeRoom(now, others float64) {
	sh, job := &b.share, b.costs.usual()
	isRoomy := func() bool { return b.limit-others-sh.amount > times(2.7+spareJobs[b.shape], job)+b.limit/11 }
	switch {
	case !isRoomy() || now < sh.startedAt+times(0.75, b.period()):
		sh.roomySince = 0
	case sh.roomySince == 0:
		sh.roomySince, sh.roomyHeld = now, others
	case now >= sh.roomySince+times(lookAgain, b.period()):
		room := b.limit - max(others, sh.roomyHeld) - sh.amount - times(0.7, job)
		sh.amount += room * sh.amount / (sh.amount + others)
		sh.scaledAt, sh.peak, sh.trend, sh.weight, sh.roomySince = now, others, others*leastWeight, leastWeight, 0
		if isRoomy() {
			sh.roomySince, sh.roomyHeld = now, others
		}
	}
}

// shareNow is the pacer's own spending, and the most that it may come to.
func (b *budget) shareNow(now float64) (spent ledger, most float64) {
	if most = b.share.amount; b.share.startedAt == 0 && now >= b.share.firstEnd {
		most = b.firstShare()
	}
	return b.withPending(b.share.spent), most
}

// withPending adds the requests that no sighting covers, each at its own cost.
func (b *budget) withPending(l ledger) ledger {
	l = slices.Clone(l)
	for _, t := range b.pending {
		l = b.spendOn(l, t, b.costs.own(t.size))
	}
	return l
}

// shareAt is when the share has room for a request. queued is how many wait or are in flight.
func (b *budget) shareAt(now, cost float64, queued int) float64 {
	sh, period := &b.share, b.period()
	spent, most := b.shareNow(now)
	at := spent.fallsTo(most-cost, now)
	switch own := spent.usedAt(at); {
	case now < sh.firstEnd:
		gap := times(0.4*period, min(cost*b.crowd.crowding()/b.limit, 1))
		at = min(max(at, b.lastSent+gap), sh.firstEnd+b.margin)
	case b.shape != window || times(float64(queued), b.costs.usual())+own <= most:
	case own > 0:
		at = max(at, spent.emptyAt()-period+times(period*busyPart, own+cost/2)/most)
	case sh.startedAt > 0 && sh.weight < leastWeight:
		// The last window's requests all went too early to see the others'.
		at = max(at, b.end()+times(0.75*busyPart, period))
	}
	if b.shape == window && now < b.end() {
		at = min(at, b.leftoverAt(now, cost))
	}
	// Only a request brings news: of whether room stays unclaimed, and of how a new budget refills.
	if sh.roomySince > 0 {
		at = min(at, b.lastSent+times(1.01*lookAgain, period))
	}
	if !b.confirmed && now < b.end() {
		at = min(at, b.lastSent+times(0.6, period))
	}
	// A log's share comes back in bursts. The end of a burst waits for the answers to its start, which show what is really left.
	if n := len(b.pending) - 1; b.shape == log && n >= 0 && !b.pending[n].ended && most-spent.usedAt(now)-cost < times(1.4, b.costs.usual()) {
		at = max(at, b.pending[n].sentAt+min(refusalTime, period/20))
	}
	return max(at, min(b.withPending(b.settled).fallsTo(b.limit-cost, now), b.staleAt()))
}

// staleAt is when the last sighting no longer says what the others hold. Until then it binds beside the share.
func (b *budget) staleAt() float64 {
	switch {
	case b.confirmed && b.shape == window:
		return math.Inf(1)
	case b.confirmed && b.share.startedAt == 0:
		// Callers that start together have only just spent what they hold.
		return b.last.sentAt + b.period()
	}
	return b.last.sentAt + times(0.2, b.period())
}

// leftoversFrom is when the shares of the current window have been spent, so that the rest would lapse.
func (b *budget) leftoversFrom() float64 { return b.end() - times(0.25, b.period()) }

// leftoverAt is when a request may go beyond the share, into the rest of a window. Such requests go one at a time, and
// leave room for the other pacers' first ones, which are sent on older news.
func (b *budget) leftoverAt(now, cost float64) float64 {
	sh, from := &b.share, b.leftoversFrom()
	used := b.last.used
	if b.last.sentAt < from && sh.weight >= leastWeight {
		used = max(used, sh.spent.usedAt(now)+sh.trend/sh.weight)
	}
	if len(b.pending) > 0 || b.limit-used-cost < times(2.5, b.costs.usual()) {
		return math.Inf(1)
	}
	return from
}
