package pacer

// maxCrowding keeps a pacer that has been crowded out from waiting for ever.
const maxCrowding = 50

// crowd is what a budget knows of the other callers on its key, such as pacers in other processes.
//
// What they spend shows only afterwards, so bursts would collide. While a shared budget is scarce, each pacer therefore
// sends evenly, at its own share of the rate that would just use the budget up.
type crowd struct {
	// own and all are what the pacer and everyone spent lately.
	own, all float64
	// mine is the pacer's own spending, and before what had been spent when it began to watch, at since.
	mine, before ledger
	since        float64
	// seenAt is when others last showed, and scarceAt when little was last left. Both are 0 for never.
	seenAt, scarceAt float64
}

// weigh takes a new measure of what the pacer and everyone spent. The older ones fade as more is spent.
func (c *crowd) weigh(own, all, spent, job float64) {
	fading := 3 * job / (times(3, job) + spent)
	c.own, c.all = times(c.own, fading)+own, max(times(c.all, fading)+all, 0)
}

// watchCrowd takes requests whose costs were predicted, and by how much more the budget fell.
func (b *budget) watchCrowd(sent []*try, s *sighting, predicted, surprise float64) {
	own, job := 0.0, b.costs.usual()
	for _, t := range sent {
		own += b.costs.own(t.size)
	}
	if b.shape == bucket {
		b.crowd.weigh(own, predicted+surprise, max(own, predicted+surprise), job)
	}
	if s.overtook == 0 && min(surprise, predicted+surprise-own) > 0.75*job || b.crowd.crowding() > 1.6 {
		b.crowd.seenAt = s.sentAt
	}
}

// noteOwn compares what is used with the pacer's own part of it.
func (b *budget) noteOwn(sent []*try, s *sighting, used float64) {
	c, spent := &b.crowd, 0.0
	if b.limit-used < 30*b.costs.of(s.size) {
		c.scarceAt = s.sentAt + 1e-9
	}
	if s.refused && b.limit-used < b.costs.of(s.size) && b.last != nil {
		c.seenAt = s.sentAt
	}
	if b.shape == bucket || b.last == nil {
		return
	}
	if c.mine = c.mine.since(s.sentAt); b.shape == window && !sameReset(s, b.last) {
		c.mine, sent = nil, sent[max(len(sent)-int(used/b.costs.usual())-1, 0):]
	}
	for _, t := range sent {
		c.mine, spent = b.spend(c.mine, t.sentAt, b.costs.own(t.size), b.margin), spent+b.costs.own(t.size)
	}
	if c.since == 0 {
		c.since, c.before = s.sentAt, b.spend(nil, b.last.sentAt, b.last.used, b.margin)
	}
	// A sighting always comes just after a request of the pacer's, and others are on average halfway to their next.
	half := 0.0
	if !s.refused {
		half = b.costs.own(s.size) / 2
	}
	c.weigh(max(c.mine.usedAt(s.sentAt)-half, 0), max(used-c.before.usedAt(s.sentAt)-half, 0), spent*c.crowding(), b.costs.usual())
}

// crowding is how much everyone spends for each unit of the pacer's. It errs low, so that a small share can grow.
func (c *crowd) crowding() float64 {
	if c.all <= c.own || c.own == 0 {
		return max(c.all, 1) / max(c.own, c.all, 1)
	}
	return 1 + times(0.9, min(c.all/c.own, maxCrowding)-1)
}

func (b *budget) isContended(now float64) bool {
	return b.crowd.seenAt > max(now-times(8, b.period()), 0) && b.crowd.scarceAt > max(now-min(times(2, b.period()), 150), 0) && b.last.hasReset
}

// turnAt is when the pacer's share has paid for a request of this cost by its formula. The more is left, the faster it pays.
// The factors were chosen by simulating three pacers on one key, as the tests do.
func (b *budget) turnAt(cost float64) float64 {
	job, left := b.costs.usual(), b.limit-b.last.used
	owed, rate := cost*b.crowd.crowding(), b.limit/b.period()
	if !b.confirmed {
		owed = min(owed, 4*cost)
	}
	switch b.shape {
	case bucket:
		// This keeps the bucket part full, which costs nothing and leaves room for error.
		rate = b.slowest * (0.3 + 0.7*left/min(b.limit/2, 20*job))
	case log:
		rate *= max(0.76+(left-job/2)/b.limit/2, 0.3)
	case counter:
		rate *= max(0.76+2*(left-job)/b.limit, 0.3)
	case window:
		if end := b.end() + b.margin; b.lastSent < end {
			paid := max(left-job/10, 0) * (end - b.lastSent) / (end - min(b.last.sentAt, b.lastSent))
			if paid > owed {
				return b.lastSent + (end-b.lastSent)*owed/paid
			}
			// A window may start only with its first request, so that one comes early.
			return end + min((owed-paid)/rate, b.period())/8
		}
	}
	return b.lastSent + min(owed/rate, b.period())
}
