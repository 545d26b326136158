package pacer

// refusalTime is how long a refusal is taken to need, until one needs longer. A request that has had no answer for longer was admitted.
const refusalTime = 0.25

// probe keeps a lane within the limits that no response describes.
//
// Before any refusal, it bounds the requests that might still be refused. After one, it sets a rate: a little under what
// got through between the last two recoveries, which is the limit's own rate whether that is a bucket or a window.
type probe struct {
	// admitted counts requests since the start, and passed those since the last recovery, over busy seconds.
	admitted, passed, busy float64
	// rate is in requests a second, or 0 while there is none. It was set at setAt, after a stretch of so many requests.
	rate, setAt, stretch float64
	// recovery is how long the last run of refusals lasted, and reached the rate at which it began.
	recovery, reached float64
	lastSent          float64
	// refusals counts those in a row, of which the first came at refusedAt.
	refusals  int
	refusedAt float64
	// searching says that the rate rests on too few requests to be near the limit.
	searching bool
	// told says that the last refusal named a long wait. Waiting as told wastes none of such a window, so no rate is set.
	told bool
}

// atOnce is how many requests may be too young to count as admitted. It grows so that one refusal of them all stays a small share.
func (p *probe) atOnce(described bool) int {
	switch {
	case p.admitted == 0, p.refusals > 0:
		return 1
	case p.told:
		return int(1 + max(p.stretch, p.passed)/50)
	case described:
		return int(2 + min(p.admitted/4, 4) + p.admitted/10)
	}
	return int(2 + min(p.admitted/4, 4) + p.admitted/40)
}

// gap is the least time between requests. It stays near the rate that was found for a while, and then shrinks ever faster.
func (p *probe) gap(now float64) float64 {
	if p.rate == 0 || p.refusals > 0 {
		return 0
	}
	progress := p.passed / max(p.stretch, 65)
	rise := 0.93 + times(progress*progress, progress)
	if p.searching {
		rise = 0.8 + times(p.passed, p.passed)/12
	}
	// Time raises it too, so that failures that are no limit cannot bring it to a halt.
	idle := (now - p.setAt) / max(60, 10*p.recovery)
	return 1 / (p.rate * (rise + times(idle, idle)))
}

func (p *probe) send(now float64) {
	if p.admitted > 0 && p.refusals == 0 {
		// Time in which the caller had nothing to send says nothing of the limit.
		p.busy += min(now-p.lastSent, max(2*p.gap(now), 1))
	}
	p.lastSent = now
}

func (p *probe) admit(t *try) {
	if p.refusals > 0 && t.sentAt >= p.refusedAt {
		p.recovery = t.sentAt - p.refusedAt
		measured := max(p.passed, 1) / max(p.busy+p.recovery, 1e-3)
		p.searching = p.passed < 4 && (p.rate == 0 || measured < p.rate/4)
		if p.rate > 0 {
			// The rate rose during the stretch, so the limit is above its mean. One unlucky stretch must not stall the lane.
			measured = max(measured+min(max(p.reached-measured, 0), measured)/4, min(p.rate/4, 1))
		}
		p.rate, p.setAt, p.stretch = measured, t.sentAt, p.passed
		if p.told {
			p.rate = 0
		}
		p.passed, p.busy, p.refusals = 0, 0, 0
	}
	p.admitted++
	p.passed++
}

// refuse notes a refusal that no known budget explains, and the wait that it names, if any.
func (p *probe) refuse(now, wait float64) {
	if p.refusals == 0 {
		p.told = wait >= 10
		p.refusedAt, p.reached = now, 1/max(p.gap(now), 1e-6)
	}
	p.refusals++
}

// firstPause is the wait after a refusal that names none. It doubles with each one in a row.
func (p *probe) firstPause() float64 {
	if p.rate == 0 {
		return 0.25
	}
	return max(1/p.rate, p.recovery/4, 0.01)
}
