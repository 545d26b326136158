package verify

import (
	"slices"

	"ratescope/internal/message"
	"ratescope/internal/model/dialect"
	"ratescope/internal/model/policy"
	"ratescope/internal/response/reader"
)

func (t *trial) ownRounds() []round {
	return slices.DeleteFunc(slices.Clone(t.rounds), func(r round) bool { return r.from != t.from })
}

func (t *trial) testStatus() Check {
	wanted := t.dialect.RefusalStatusOf(t.limit.Rule)
	check := Check{Kind: "status", Expected: message.New("verify.expect.status", "status", wanted)}
	refusals := refusalsIn(t.ownRounds())
	if len(refusals) == 0 {
		return check.skipped(message.New("verify.why.no_refusal"))
	}
	status := refusals[0].status()
	isOthers := slices.ContainsFunc(slices.Concat(t.tighter, t.looser), func(c counted) bool { return t.dialect.RefusalStatusOf(c.Rule) == status })
	switch {
	case slices.ContainsFunc(refusals, func(r reply) bool { return r.status() != status }), status != wanted && isOthers:
		return check.skipped(message.New("verify.why.statuses"))
	case status != wanted:
		return check.ends(Failed, "verify.saw.status", "status", status, "count", len(refusals))
	}
	return check.ends(Passed, "verify.saw.status", "status", status, "count", len(refusals))
}

// promised is what the policy says that a refusal tells its caller.
func (t *trial) promised() dialect.View {
	binding, verdict := t.policy.Bind(policy.Records{}, t.from.caller), policy.Verdict{}
	for serial := range int64(t.limit.burst + 1) {
		binding.Check(t.began, &policy.Request{Class: t.from.class, Serial: serial}, &verdict)
		binding.Commit(&verdict)
	}
	return t.dialect.View(binding, &verdict)
}

// absent is for a header that never came. The usual dialect is also what a policy has that names none, so it promises nothing.
func (t *trial) absent(check Check, isPromised bool) []Check {
	switch {
	case !isPromised:
		return nil
	case t.policy.Server.Dialect == "x-ratelimit" && (check.Kind == "headers" || t.limit.Answer.RetryAfter == "" && t.limit.Answer.RetryAfterFixed == 0):
		return []Check{check.skipped(message.New("verify.saw.absent"))}
	}
	return []Check{check.ends(Failed, "verify.saw.absent")}
}

// statedBudgets are those that count requests over time.
func statedBudgets(r *reply) []reader.Allowance {
	return slices.DeleteFunc(slices.Clone(r.facts.Limits), func(a reader.Allowance) bool {
		return a.Unit != "" || a.Kind == reader.InFlight || a.Kind == reader.Addresses
	})
}

// testHeaders compares the stated limit with the policy's, and what was said to remain with what then got through.
func (t *trial) testHeaders() []Check {
	check := Check{Kind: "headers", Expected: message.New("verify.expect.headers")}
	var stated []float64
	var judged, wrong int
	var lie message.Message
	for _, r := range t.ownRounds() {
		// left has, for each admitted request, what its tightest budget was said to have left.
		var left []float64
		for _, reply := range r.replies() {
			least := -1.0
			for _, budget := range statedBudgets(&reply) {
				if budget.Limit.Known && !slices.Contains(stated, budget.Limit.Value) {
					stated = append(stated, budget.Limit.Value)
				}
				if budget.Remaining.Known && (least < 0 || budget.Remaining.Value < least) {
					least = budget.Remaining.Value
				}
			}
			if least >= 0 && !reply.refused {
				left = append(left, least/float64(t.limit.Charge(&policy.Request{Class: t.from.class})))
			}
		}
		if len(left) == 0 || r.admitted() == r.sent() {
			continue
		}
		if judged++; slices.Min(left) >= 2 {
			wrong, lie = wrong+1, message.New("verify.saw.remaining", "left", slices.Min(left))
		} else if most := slices.Max(left); most < float64(r.admitted()/t.copies())/2-2 && most < float64(t.limit.burst/t.copies())/2 {
			wrong, lie = wrong+1, message.New("verify.saw.remaining_low", "left", most, "admitted", r.admitted())
		}
	}
	isStated := func(c counted) bool {
		return slices.Contains(stated, float64(c.Limit.Limit)) || slices.Contains(stated, float64(c.Limiter.Capacity()))
	}
	switch view := t.promised(); {
	case stated == nil && judged == 0:
		return t.absent(check, view.Limit != dialect.Unstated || view.Remaining != dialect.Unstated)
	case stated != nil && !isStated(t.limit) && slices.ContainsFunc(t.looser, isStated):
		return []Check{check.skipped(message.New("verify.why.other_headers"))}
	case stated != nil && !isStated(t.limit):
		return []Check{check.ends(Failed, "verify.saw.limit_header", "stated", stated[0])}
	case wrong > 1 && wrong == judged:
		return []Check{check.ends(Failed, "verify.saw.twice", "saw", lie)}
	case wrong > 0:
		return []Check{check.skipped(lie)}
	}
	return []Check{check.ends(Passed, "verify.saw.headers")}
}

func (t *trial) copies() int { return int(t.policy.Copies(t.limit.Rule)) }

// testRetryAfter waits exactly as long as the last refusal says.
func (t *trial) testRetryAfter() []Check {
	check := Check{Kind: "retry_after", Expected: message.New("verify.expect.retry")}
	rounds := t.ownRounds()
	last := rounds[len(rounds)-1]
	if len(refusalsIn(rounds)) == 0 {
		return nil
	}
	sample, promised := refusalsIn(rounds)[0].facts.RetryAfter, t.promised().RetryAfter
	isFixed := t.limit.Answer.RetryAfterFixed > 0 || t.dialect.RetryAfterFixed > 0 && t.limit.Answer.RetryAfter == ""
	switch {
	case !sample.Known:
		return t.absent(check, promised > 0)
	case isFixed:
		// The policy itself says that the wait is not the true one.
		status := map[bool]Status{true: Passed, false: Failed}[sample.Value == seconds(promised)]
		check.Expected = message.New("verify.expect.fixed_wait", "wait", seconds(promised))
		return []Check{check.ends(status, "verify.saw.fixed_wait", "wait", sample.Value)}
	}
	// A wait that is too short still works near the end of a window, so one success is not enough.
	var early, honoured int
	for range 8 {
		due, wait := dueAfter(&last)
		why := t.outOfTime()
		if due <= t.shareEnds || early > 0 {
			why = t.sleepUntil(due)
		}
		retry := round{from: t.from}
		if why == nil {
			_, why = t.addWave(&retry, 1)
		}
		if why != nil {
			return []Check{check.skipped(*why)}
		}
		if sent, _ := retry.span(); wait > 0 && retry.admitted() == 0 {
			early++
		} else if wait > 0 && sent-due < max(int64(wait*1e9)/4, 250*millisecond) {
			honoured++
		}
		if early > 0 && t.hasStalled([]round{last, retry}) {
			return []Check{check.skipped(message.New("verify.why.stalled"))}
		} else if early == 2 {
			return []Check{check.ends(Failed, "verify.saw.early", "wait", wait)}
		} else if early == 0 && honoured == 2 {
			return []Check{check.ends(Passed, "verify.saw.retried", "wait", wait)}
		}
		if last = retry; retry.admitted() > 0 {
			if last, why = t.drain(2, t.limit.burst/2); why != nil {
				return []Check{check.skipped(*why)}
			}
		}
	}
	return []Check{check.skipped(message.New("verify.why.unsteady"))}
}

// dueAfter is when every refusal of a round allows a retry, and the wait in seconds that the last of them gave.
func dueAfter(r *round) (due int64, wait float64) {
	for _, refusal := range refusalsIn([]round{*r}) {
		stated := min(refusal.facts.RetryAfter.Value, 1e9)
		if at := refusal.Received + int64(stated*1e9) + 3*slack; at > due {
			due, wait = at, stated
		}
	}
	return due, wait
}
