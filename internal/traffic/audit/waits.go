package audit

import "ratescope/internal/traffic"

// wait is a time that a server told a caller to stay away, and the new jobs that it refused meanwhile.
type wait struct {
	refusal *traffic.Request
	until   int64
	calls   []*traffic.Request
}

// ignoredWaits finds new work that goes on during stated waits. Each worker of a pool has to be refused once to
// learn of a wait, so a job that then waits is spared, unless such jobs keep coming all through a long one.
func ignoredWaits(e *evidence) (ignoring []*traffic.Request, params []any) {
	const habit = 3
	polled := polledRequests(e.requests)
	for _, refusals := range traffic.Partition(e.refusals, (*traffic.Request).Bound) {
		var heedless []*traffic.Request
		var left int64
		for _, w := range waitsAmong(refusals) {
			flooded := w.isFlooded()
			for _, r := range w.calls {
				if !flooded && !polled[r.Identity] && !e.neverRepeated(r, 0) {
					continue
				}
				if heedless == nil {
					left = w.refusal.Answered + statedWait(w.refusal) - r.Start
				}
				heedless = append(heedless, r)
			}
		}
		if occasions(heedless) < habit {
			continue
		}
		if params == nil {
			params = []any{"host", heedless[0].Host, "endpoint", heedless[0].Endpoint, "left", traffic.Seconds(left)}
		}
		ignoring = append(ignoring, heedless...)
	}
	return ignoring, params
}

// waitsAmong takes one caller's refusals. Spent quotas have a finding of their own, and a page cannot read a preflight.
func waitsAmong(refusals []*traffic.Request) (waits []*wait) {
	var current *wait
	for _, r := range refusals {
		due, told := r.Due()
		switch {
		case isLongTerm(r) || r.Preflight || r.Asset:
		case current != nil && r.Sent < current.until:
			if r.Previous == nil && !r.Unlinked && r.Start > current.refusal.Answered {
				current.calls = append(current.calls, r)
			}
		case told:
			current = &wait{refusal: r, until: due}
			waits = append(waits, current)
		}
	}
	return waits
}

func (w *wait) isFlooded() bool {
	const long, many = 5 * traffic.Second, 8
	length := w.until - w.refusal.Answered
	return length > long && occasions(w.calls) >= many && w.until-w.calls[len(w.calls)-1].Start < length/2
}

// occasions counts requests, taking those of one burst as one.
func occasions(requests []*traffic.Request) (count int) {
	var last int64
	for _, r := range requests {
		if count == 0 || r.Start-last >= tightDelay {
			count++
			last = r.Start
		}
	}
	return count
}

// polledRequests holds the identity of each request that was refused, and is made at a steady rhythm whatever the answers.
func polledRequests(requests []*traffic.Request) map[uint64]bool {
	refused := map[uint64]bool{}
	for _, r := range requests {
		if r.Outcome == traffic.Refused {
			refused[r.Identity] = true
		}
	}
	repeats := traffic.Partition(requests, func(r *traffic.Request) uint64 {
		if !refused[r.Identity] {
			return 0
		}
		return traffic.Mix(r.Identity, r.Caller())
	})
	polled := map[uint64]bool{}
	for _, same := range repeats {
		if hasRhythm(same) {
			polled[same[0].Identity] = true
		}
	}
	return polled
}

func hasRhythm(same []*traffic.Request) bool {
	const fewest = 5
	if len(same) < fewest {
		return false
	}
	var gaps []int64
	newJobs := 0
	for i, r := range same[1:] {
		if r.Previous == nil {
			newJobs++
		}
		gaps = append(gaps, r.Start-same[i].Start)
	}
	traffic.SortTimes(gaps)
	median, steady := gaps[len(gaps)/2], 0
	for _, gap := range gaps {
		if near(gap, median, median/3) {
			steady++
		}
	}
	return newJobs*2 >= len(gaps) && median > together && steady*5 >= len(gaps)*4
}
