package verify

import (
	"cmp"
	"slices"

	"ratescope/internal/message"
)

// addWave sends requests at once as part of a round, and marks those that were refused.
func (s *session) addWave(r *round, count int) (refused int, why *message.Message) {
	wave, why := s.send(r.from.request, count, r.from.atOnce)
	for _, name := range r.from.counters {
		s.uses[name] = use{s.uses[name].requests + len(wave), s.Now()}
	}
	if why != nil {
		return 0, why
	}
	// A gateway may refuse with any error, such as 403. One that comes among successes is taken for a refusal.
	served := slices.ContainsFunc(append(r.replies(), wave...), func(r reply) bool { return r.status() < 400 })
	served = served || s.serves[r.from]
	s.serves[r.from] = served
	for i := range wave {
		status := wave[i].status()
		isStated := status >= 400 && status != 500 && slices.Contains(s.expected, status)
		wave[i].refused = wave[i].saysLimit() || status == 503 || isStated || served && status >= 400 && status < 500
		if wave[i].facts.Cached {
			return 0, new(message.New("verify.why.cached"))
		}
	}
	if first := &wave[0]; !first.refused && first.status() == 401 {
		return 0, new(message.New("verify.why.rejected"))
	}
	slices.SortStableFunc(wave, func(a, b reply) int { return cmp.Compare(a.Sent, b.Sent) })
	for rule := range r.from.counters {
		if s.policy.Rules[rule].Holds() {
			decideOnArrival(wave)
		}
	}
	r.waves = append(r.waves, wave)
	return countRefused(wave), nil
}

// decideOnArrival is for a limit with a queue, which answers long after it has decided. The refusals show when it did.
func decideOnArrival(wave []reply) {
	var decided int64
	for _, r := range wave {
		if r.refused {
			decided = max(decided, 2*r.Received-r.Sent)
		}
	}
	for i := range wave {
		if decided > wave[i].Sent {
			wave[i].Received = min(wave[i].Received, decided)
		}
	}
}

// notServed says why a round without a refusal proves nothing: a limit inside an application need not cover a path that it lacks.
func (r *round) notServed() *message.Message {
	replies := r.replies()
	if slices.ContainsFunc(replies, func(r reply) bool { return r.refused || r.status() < 300 || r.status() == 304 }) {
		return nil
	}
	return new(message.New("verify.why.not_served", "status", replies[0].status()))
}

// isDown reports whether all that came was a 503 that neither the policy nor the response explains.
func (s *session) isDown(r *round) bool {
	return !slices.Contains(s.expected, 503) && !slices.ContainsFunc(r.replies(), func(r reply) bool { return r.status() != 503 || r.saysLimit() })
}

func (r *round) observed() message.Message {
	start, end := r.span()
	return message.New("verify.saw.admitted", "admitted", r.admitted(), "sent", r.sent(), "time", seconds(end-start))
}

func seconds(nanoseconds int64) float64 { return float64(nanoseconds/millisecond) / 1000 }

// testUnlimited sends more than the policy's other limits would admit at once, since one of those may cover the route by mistake.
func (s *session) testUnlimited(t *target) []Check {
	const fewest, most = 120, 300
	count := fewest
	for i := range s.policy.Rules {
		if rule := &s.policy.Rules[i]; rule.Facts.Timed() && rule.Limiter.Capacity() < most {
			count = max(count, int(rule.Limiter.Capacity()*3/2))
		}
	}
	from := s.freshSender(t)
	others, missed := s.otherRoutes(t, from.request)
	checks := []Check{s.expectNoRefusal(from, count, message.New("table.not_limited"))}
	for _, other := range others {
		checks = append(checks, s.expectNoRefusal(other.sender, count, message.New("verify.expect.unlimited", "route", other.title)))
	}
	return append(checks, missed...)
}

func (s *session) expectNoRefusal(from *sender, count int, expected message.Message) Check {
	check := Check{Kind: "unlimited", Expected: expected}
	for attempt, pause := range []int64{0, 3 * second, 12 * second} {
		r, refused := round{from: from}, 0
		why := s.sleepUntil(s.Now() + pause)
		for why == nil && refused == 0 && r.sent() < count {
			refused, why = s.addWave(&r, min(1+20*r.sent(), mostAtOnce, count-r.sent()))
			if why == nil {
				why = r.notServed()
			}
		}
		switch {
		case why != nil:
			return check.skipped(*why)
		case refused == 0 && attempt > 0:
			return check.skipped(message.New("verify.why.refused_once"))
		case refused == 0:
			check.Status, check.Observed = Passed, r.observed()
			return check
		case attempt > 0 && !s.isDown(&r):
			return check.ends(Failed, "verify.saw.limited", "saw", r.observed(), "status", refusalsIn([]round{r})[0].status())
		}
	}
	s.stopped = new(message.New("verify.why.server_error", "status", 503))
	return check.skipped(*s.stopped)
}

func refusalsIn(rounds []round) (refusals []reply) {
	for _, r := range rounds {
		refusals = append(refusals, slices.DeleteFunc(r.replies(), func(r reply) bool { return !r.refused })...)
	}
	return refusals
}
