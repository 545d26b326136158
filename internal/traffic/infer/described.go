package infer

import (
	"math"
	"slices"
)

// Limit, Remaining and Reset can describe a limiter between them. That needs no request's cost, so it serves budgets of tokens.

// statedRefill is the time per token at which the budget would be full again at each Reset, given each Remaining.
type statedRefill struct {
	// perToken is in nanoseconds, and is at most slowest.
	perToken, slowest float64
	// proven is true when the budget was seen at levels so different that only a bucket would state such times.
	proven bool
	fit    Fit
}

func readRefill(observations []*Observation, stated statements) (refill statedRefill, found bool) {
	grain := float64(remainingGrain(observations))
	var least, most, depths []float64
	for _, o := range observations {
		wait, told := stated.untilReset(o)
		missing := float64(stated.limit - o.left())
		if !told || o.left() == unstated || missing <= 0 {
			continue
		}
		// Remaining is rounded down, or to the nearest where it is coarse.
		least = append(least, float64(wait.from)/(missing+math.Floor(grain/2)))
		most, depths = append(most, float64(wait.to)/max(missing-grain, 0)), append(depths, missing)
	}
	if len(depths) < 3 {
		return refill, false
	}
	last, stray := len(depths)-1, len(depths)/25
	from, to := slices.Max(least), slices.Min(most)
	if from > to {
		from, to = ranked(least, last-stray), ranked(most, stray)
	}
	if !(from > 0 && from <= to) {
		return refill, false
	}
	refill.perToken, refill.slowest = roundRefill(from, min(to, from*1.1), stated), min(to, from*1.1)
	for i := range depths {
		if refill.fit.Total++; least[i] <= refill.perToken && refill.perToken <= most[i] {
			refill.fit.Matched++
		}
	}
	slices.Sort(depths)
	refill.proven = len(depths) >= fewestRequests && to <= from*1.1 && depths[last-stray] >= 2*depths[stray]
	return refill, to <= from*1.1 || depths[last] == depths[0] && slices.Min(least) >= from*0.9
}

// ranked is the value that a sorted copy has at a place.
func ranked(values []float64, place int) float64 {
	values = slices.Clone(values)
	slices.Sort(values)
	return values[place]
}

// roundRefill prefers a bucket that fills in a usual time.
func roundRefill(from, to float64, stated statements) float64 {
	limit := float64(stated.limit)
	for _, unit := range [...]float64{86400e9, 3600e9, 60e9, 10e9, 1e9} {
		if fill := math.Ceil(from*limit/unit-1e-9) * unit; fill <= to*limit {
			return fill / limit
		}
	}
	return (from + to) / 2
}

// remainingGrain is 1000 where Remaining is written in whole thousands, and so on.
func remainingGrain(observations []*Observation) int64 {
	grain := int64(1000)
	for _, o := range observations {
		for o.left() > 0 && o.left()%grain != 0 {
			grain /= 10
		}
	}
	return grain
}

// untilReset is how long after the decision the response puts its reset.
func (s *statements) untilReset(o *Observation) (wait interval, told bool) {
	unit := min(max(o.ResetResolution, millisecond), longest)
	if o.ResetAt <= 0 || o.ResetAt >= latest {
		return interval{o.ResetIn - unit, o.ResetIn + unit}, o.ResetIn > 0 && o.ResetIn < longest
	}
	p := probe{interval: o.decided()}
	s.addInstants(&p, o)
	return interval{p.reset.from - p.to, p.reset.to - p.from}, true
}

func (refill statedRefill) describe(limit int64) Candidate {
	seconds := refill.perToken * float64(limit) / 1e9
	return Candidate{Algorithm: TokenBucket, Limit: limit, RatePerS: micro(float64(limit) / seconds),
		PeriodS: micro(seconds), Fit: &refill.fit}
}

// statedWindow is the responses that state one reset.
type statedWindow struct {
	end, opened interval
	last        int64
	// highest and lowest are of Remaining, and largest is its largest fall.
	highest, lowest, largest int64
}

// readWindows finds a fixed window: Reset stands still while Remaining falls, and the whole budget is back once it has passed.
func readWindows(observations []*Observation, stated statements) (c Candidate, found bool) {
	var windows []statedWindow
	fit, latestAnswer := Fit{}, int64(0)
	for _, o := range observations {
		p := probe{interval: o.decided()}
		if stated.addInstants(&p, o); p.reset.to == 0 || o.left() == unstated {
			continue
		}
		n := len(windows) - 1
		if n < 0 || p.reset.from > windows[n].end.to {
			windows, n = append(windows, statedWindow{end: p.reset, opened: p.interval, highest: o.left(), lowest: o.left()}), n+1
		}
		w := &windows[n]
		if fit.Total++; p.reset.overlaps(w.end) && (o.left() <= w.lowest || o.Sent <= latestAnswer) {
			fit.Matched++
			w.end, w.largest = w.end.within(p.reset), max(w.largest, w.lowest-o.left())
			w.highest, w.lowest = max(w.highest, o.left()), min(w.lowest, o.left())
		}
		if latestAnswer = max(latestAnswer, o.Received); !o.Refused {
			w.last = o.Sent
		}
	}
	if len(windows) <= fewestRecoveries || fit.Total < fewestRequests || fit.Total-fit.Matched > fit.Total/40 {
		return c, false
	}
	period, anchor := layOut(windows)
	if period == 0 || !refillWhole(windows, period, stated.limit) {
		return c, false
	}
	c = Candidate{Algorithm: FixedWindow, Limit: stated.limit, PeriodS: inSeconds(period), Anchor: anchor, Fit: &fit}
	if c.RatePerS = micro(float64(c.Limit) / c.PeriodS); anchor == "clock" {
		c.OffsetS = inSeconds(roundTo(windows[0].end.middle()%period, millisecond) % period)
	}
	return c, true
}

// layOut finds the period of windows that each open with a request, or else lie on a grid. The first may have opened earlier.
func layOut(windows []statedWindow) (period int64, anchor string) {
	length, step := interval{second, longest}, int64(longest)
	for i, w := range windows[1:] {
		length = length.within(interval{w.end.from - w.opened.to, w.end.to - w.opened.from})
		step = min(step, w.end.middle()-windows[i].end.middle())
	}
	if length.from <= length.to {
		period, _ = roundest(length)
		return period, "first_request"
	}
	period = roundTo(step, second)
	for _, w := range windows {
		first := windows[0].end
		shift := roundTo(w.end.middle()-first.middle(), max(period, 1))
		if !w.end.overlaps(interval{first.from + shift, first.to + shift}) || w.end.from > w.opened.to+period {
			return 0, ""
		}
	}
	return period, "clock"
}

// refillWhole is true when every window starts full, and some start so soon after spending that a sliding one would not.
func refillWhole(windows []statedWindow, period, limit int64) bool {
	var largest int64
	for _, w := range windows {
		largest = max(largest, w.largest)
	}
	telling := 0
	for i, w := range windows[1:] {
		if limit-w.highest > 2*largest {
			return false
		}
		if before := windows[i]; limit-before.lowest > 4*largest && w.opened.to-before.last < period*4/5 {
			telling++
		}
	}
	return telling >= fewestRecoveries
}
