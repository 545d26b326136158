package infer

// A long capture is searched on a sketch of it. The finalists must then explain the whole.

// verify replays a contest that was held on a sketch against the whole capture.
func (r *replayer) verify(c contest, sketch *timeline, stated statements) contest {
	onSketch := c.verdict
	for f, found := range c.found {
		if found.searched() {
			c.found[f].candidate = r.score(found.candidate)
		}
	}
	if c.judge(r.timeline); c.best.misses > 0 && onSketch != nothingFits {
		c.found[c.best.family].candidate = r.polish(c.best, stated)
	}
	for f, found := range c.found {
		c.found[f].floor = found.misses
	}
	c.judge(r.timeline)
	// Predicting far more than it was fitted to is evidence enough, and so is a lead too wide to come
	// from a coarse sketch of the whole. Short of that, the sketch's doubts stand.
	foresaw := r.recoveries() >= 4*sketch.recoveries()+20
	farAhead := sketch.span() > r.span()*9/10 && c.best.misses == 0 && c.runnerUp.misses > len(r.probes)/10
	if !foresaw && !farAhead {
		c.verdict = min(c.verdict, onSketch)
	}
	return c
}

// polish tunes what a sketch left loose: an offset, a rounding rule, an anchor, or a period that is not round.
func (r *replayer) polish(best candidate, stated statements) candidate {
	around, period := best, best.period.from
	around.onClock = false
	var nearby []candidate
	switch best.family {
	case countingLog, countingCounter, lockedWindow:
		return best
	case steppedBucket:
		around.spread = period / 32
	case bucket, forgetfulBucket, slidingLog:
		around.period = interval{period - period/32, min(period+period/32, r.everyPeriod().to)}
	case slidingCounter:
		around.spread, around.rounding = period/32, anyRounding
	default:
		around.family, around.spread = gridWindow, period/32
		nearby = r.sets(firstRequestWindow, best.period, []int64{period})
	}
	finer := newReplayer(r.sketch(max(polishRoom, 30*int(min(best.limit(), 1e6))), polishRoom), r.assumptions)
	polished := r.score(finer.simplify(finer.search(append(nearby, around), polishWork).candidate, stated))
	if r.work += finer.work; polished.misses < best.misses {
		return polished
	}
	return best
}
