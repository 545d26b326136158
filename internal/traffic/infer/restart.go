package infer

import "ratescope/internal/model/limiter"

// shortestPause is the least idle time after which any limiter starts afresh.
const shortestPause = 900 * millisecond

// pause is a time in which no request was under way.
type pause struct{ last, next interval }

func (p pause) idle() interval { return interval{p.next.from - p.last.to, p.next.to - p.last.from} }

func findPauses(probes []probe) (pauses []pause) {
	var last interval
	for i := range probes {
		p := &probes[i]
		if i > 0 && p.from > last.to && p.to-last.from >= shortestPause {
			pauses = append(pauses, pause{last, p.interval})
		}
		last = interval{p.from, max(last.to, p.to)}
	}
	return pauses
}

// longestPauses keeps no more than room of them, in order.
func longestPauses(pauses []pause, room int) []pause {
	for least := shortestPause; len(pauses) > room; least += least / 2 {
		var longer []pause
		for _, p := range pauses {
			if p.idle().from >= least {
				longer = append(longer, p)
			}
		}
		pauses = longer
	}
	return pauses
}

// restart is a moment at which a limiter drops all that it has counted.
type restart struct {
	at int64
	// windowEnd is the end of the window that starts here, for a limiter whose grid does.
	windowEnd int64
	// doubtful restarts happen only on the lenient side of a replay.
	doubtful bool
}

// forgetsAfter is how long Traefik remembers a bucket, counted from the start of the second of its last request.
func forgetsAfter(perToken int64) int64 { return max(2, 1+perToken/second) * second }

// leansOnDoubt is true of a forgetful bucket that could be excused by nearly any pause, and is tested by few.
func (c *candidate) leansOnDoubt(t *timeline) bool {
	if c.family != forgetfulBucket {
		return false
	}
	var sure, doubtful int
	for _, p := range t.pauses {
		if idle, after := p.idle(), forgetsAfter(c.period.from); idle.from >= after {
			sure++
		} else if idle.to > after-second {
			doubtful++
		}
	}
	return doubtful > 4*sure
}

// allowForForgetting adds the smaller buckets that fit as well as the winner, by being full again after the early pauses.
func (c *contest) allowForForgetting(t *timeline) {
	if c.best.family != bucket || t.counted {
		return
	}
	r, rival := newReplayer(t, c.assumptions), c.best
	rival.family = forgetfulBucket
	if !c.best.hasUsualPeriod() {
		// A larger bucket that fills a little more slowly admits the same in all.
		for _, period := range commonRefills {
			if rival.period = exactly(period); period < c.best.period.from && period > c.best.period.from/100*97 {
				if usual := r.score(rival); usual.misses <= c.best.misses && usual.limits.from < c.best.limits.from {
					c.verdict, c.sibling = parametersTie, &usual
					return
				}
			}
		}
	}
	rival.period = c.best.period
	if rival = r.score(rival); rival.misses <= c.best.misses && rival.limits.from < c.best.limits.from {
		c.best.limits.from = rival.limits.from
		c.tieIfLimitIsLoose()
	}
}

// findRestarts lists a candidate's restarts, and widens the replay's spread by how unsure the grids that they start are.
func (r *replayer) findRestarts(c *candidate) {
	r.restarts = r.restarts[:0]
	switch c.family {
	case forgetfulBucket:
		for _, p := range r.pauses {
			if idle := p.idle(); idle.to > forgetsAfter(c.period.from)-second {
				r.restarts = append(r.restarts, restart{at: p.next.from, doubtful: idle.from < forgetsAfter(c.period.to)})
			}
		}
		r.work += len(r.pauses) / 4
	case countingCounter:
		r.findGrids(c)
		r.work += len(r.pauses) / 4
	case lockedWindow:
		for _, at := range r.lock.reopenings {
			r.restarts = append(r.restarts, restart{at: at})
		}
	}
}

// findGrids starts a grid with the first request, and with each that finds both windows over or the caller forgotten.
func (r *replayer) findGrids(c *candidate) {
	period, anchor := c.period.from, int64(0)
	startAt := func(first interval) {
		anchor = first.middle()
		r.spread = max(r.spread, first.to-anchor)
		r.restarts = append(r.restarts, restart{at: first.from, windowEnd: anchor + period})
	}
	startAt(r.opening)
	for _, p := range r.pauses {
		idle := p.idle().middle()
		if idle < period {
			continue
		}
		intoWindow := max(p.last.middle()-anchor, 0) % period
		if c.forgets || intoWindow+idle >= 2*period {
			startAt(p.next)
		}
	}
}

// restartBy applies the restarts up to a time.
func (r *replayer) restartBy(s *side, at int64) {
	for ; s.restarted < len(r.restarts) && r.restarts[s.restarted].at <= at; s.restarted++ {
		if next := r.restarts[s.restarted]; s == &r.early || !next.doubtful {
			s.state = limiter.State{Until: next.windowEnd}
		}
	}
}
