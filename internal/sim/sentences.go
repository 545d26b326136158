package sim

import (
	"math"
	"time"

	"ratescope/internal/message"
)

func (r *Run) sentences(result *Result) []message.Message {
	if result.Summary.Jobs == 0 {
		return []message.Message{message.New("run.no_traffic")}
	}
	if unknown := result.Summary.Unknown; unknown > 0 {
		// Any total or peak would be a guess.
		sentences := []message.Message{message.New("run.unknown", "count", unknown)}
		if result.Summary.Refused > 0 {
			sentences = append(sentences, refusalSentence(result))
		}
		return sentences
	}
	sentences := []message.Message{outcomeSentence(&result.Summary), refusalSentence(result)}
	if gap := r.members[0].EvenGap(); gap > 0 && len(r.scenario.Clients) == 1 {
		sentences[0] = message.New("run.paced", "gap", time.Duration(gap), "outcome", sentences[0])
	}
	if delay := result.Summary.DelayMs; delay != nil {
		sentences = append(sentences, message.New("run.held", "held", result.Summary.Held, "median", delay.P50/1000, "most", delay.Max/1000))
	}
	for _, limit := range result.Limits {
		if limit.WouldRefuse > 0 {
			sentences = append(sentences, message.New("run.would_refuse", "limit", limit.Title, "count", limit.WouldRefuse))
		}
	}
	sentences = append(sentences, r.replicaSentences()...)
	if stall := result.Summary.LongestStallMs; result.Summary.Refused > 0 && stall >= 1000 {
		sentences = append(sentences, message.New("run.stall", "stall", stall/1000))
	}
	if result.Summary.Errors > 0 {
		sentences = append(sentences, message.New("run.errors", "errors", result.Summary.Errors))
	}
	if peak := result.Peak; peak != nil && len(result.Limits) == 1 {
		// Where limiters are compared, the peak is what sets them apart, so it leads.
		if sentence := r.peakSentence(peak, result.Burst); len(r.scenario.Servers) > 1 {
			sentences = append([]message.Message{sentence}, sentences...)
		} else {
			sentences = append(sentences, sentence)
		}
	}
	if money := result.Money; money != nil && (money.NeededPerMonth > 0 || money.Spent > 0) {
		sentences = append(sentences, r.moneySentences(money)...)
	}
	return sentences
}

func outcomeSentence(s *Summary) message.Message {
	switch {
	case s.Pending > 0:
		return message.New("run.pending", "done", s.Succeeded, "jobs", s.Jobs, "lost", s.Lost, "pending", s.Pending)
	case s.Lost > 0:
		return message.New("run.lost", "done", s.Succeeded, "jobs", s.Jobs, "lost", s.Lost)
	}
	return message.New("run.all_done", "jobs", s.Jobs, "time", *s.FinishedMs/1000)
}

func refusalSentence(result *Result) message.Message {
	summary := &result.Summary
	if summary.Refused == 0 {
		return message.New("run.none_refused")
	}
	binding := result.Limits[0]
	for _, limit := range result.Limits {
		if limit.Refused > binding.Refused {
			binding = limit
		}
	}
	code := "run.refused_mostly_by"
	if len(result.Limits) == 1 {
		code = "run.refused"
	} else if binding.Refused == summary.Refused {
		code = "run.refused_all_by"
	}
	return message.New(code, "refused", summary.Refused, "attempts", summary.Attempts, "most", binding.Refused, "limit", binding.Title)
}

// peakSentence says why a limiter let more than its limit through, where the algorithm is the reason.
func (r *Run) peakSentence(peak, burst *Peak) message.Message {
	code, rule := "run.peak", r.primary
	switch over := peak.Admitted > rule.Limit.Limit && !rule.Free && rule.Counts != "successes"; {
	case r.delays.total > 0:
		code = "run.peak_queue"
	case over && rule.ForgetAfter > 0 && peak.Admitted > rule.Limit.Limit+rule.Burst:
		code = "run.peak_forgotten"
	case rule.Facts.Bucket && peak.Admitted <= rule.Burst:
		// A full bucket holds that much, so no refill was needed.
	case over && rule.Facts.Overshoot != "" && r.Policy.Copies(rule) == 1 && rule.Lockout == 0:
		code = rule.Facts.Overshoot
	}
	sentence := message.New(code,
		"peak", rule.Amount(peak.Admitted), "period", peak.SpanMs/1000, "burst", rule.Amount(burst.Admitted), "instant", burst.SpanMs/1000)
	if len(r.meters) > 1 {
		return message.New("run.peak_busiest", "peak", sentence)
	}
	return sentence
}

// replicaSentences state the effective limit of each limit that the replicas count apart.
func (r *Run) replicaSentences() (sentences []message.Message) {
	server := r.Policy.Server
	for i := range r.Policy.Rules {
		rule := &r.Policy.Rules[i]
		if server.Replicas <= 1 || rule.Central || rule.Counter != i {
			continue
		}
		copies, code := r.Policy.Copies(rule), "run.replicas"
		if copies == 1 {
			code = "run.replicas_sticky"
		} else if server.Balancing == "sticky" {
			code = "run.replicas_sticky_shared"
		}
		together := *rule.Limit
		together.Limit, together.Burst, together.Queue = copies*together.Limit, copies*together.Burst, copies*together.Queue
		sentences = append(sentences, message.New(code, "replicas", server.Replicas, "limit", rule.Terms(), "effective", together.Terms()))
	}
	return sentences
}

func (r *Run) moneySentences(money *Money) []message.Message {
	var sentences []message.Message
	if money.PaidRequests > 0 || money.Spent > 0 {
		sentences = append(sentences, message.New("run.paid", "requests", money.PaidRequests, "currency", money.Currency, "spent", money.Spent))
	}
	if money.BreakEven == 0 {
		return sentences
	}
	code := "run.credit_is_cheaper"
	if money.FlatIsCheaper {
		code = "run.flat_is_cheaper"
	}
	return append(sentences, message.New(code, "currency", money.Currency, "break_even", money.BreakEven,
		"monthly", math.Round(money.NeededPerMonth*100)/100, "flat", r.Policy.Server.FlatPricePerMonth))
}

// sentence says whether the traffic would earn a higher limit, and the first test that it fails.
func (q *QuotaIncrease) sentence() message.Message {
	code := "run.increase_passes"
	switch {
	case !q.Smooth:
		code = "run.increase_spiky"
	case !q.UsesHalf:
		code = "run.increase_low_use"
	case !q.ReachesLimit:
		code = "run.increase_below_limit"
	}
	return message.New(code, "near", q.MinutesNearLimit, "use", q.AverageUse, "busiest", q.BusiestSecond)
}
