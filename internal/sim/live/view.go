package live

import (
	"ratescope/internal/model/dialect"
	"ratescope/internal/model/policy"
	"ratescope/internal/response/diagnosis"
	"ratescope/internal/response/reader"
)

// ViewOf gives a strategy a real response in the form in which it sees a simulated one.
func ViewOf(facts *diagnosis.Facts) dialect.View {
	view := dialect.View{Outcome: outcomeOf(facts), Limit: dialect.Unstated, Remaining: dialect.Unstated, Reset: dialect.Unstated}
	if view.Outcome == policy.Refused {
		view.Cause, view.RetryAfter = causeOf(facts), int64(facts.RetryAfter.Value*1e9)
	}
	if budget := tightest(facts.Limits); budget != nil {
		view.Limit, view.Remaining = scaled(budget.Limit, 1), scaled(budget.Remaining, 1)
		view.Reset, view.ResetIsDelay = scaled(budget.ResetIn, 1e9), true
		if !budget.ResetAt.IsZero() {
			view.Reset, view.ResetIsDelay = budget.ResetAt.UnixNano(), false
		}
	}
	return view
}

func scaled(n reader.Number, factor float64) int64 {
	if !n.Known {
		return dialect.Unstated
	}
	return int64(n.Value * factor)
}

// outcomeOf tells apart only what a strategy does: done, refused, worth another try, or not.
func outcomeOf(facts *diagnosis.Facts) policy.Outcome {
	switch {
	case facts.Cause == diagnosis.None:
		return policy.Admitted
	case facts.Cause.IsLimit(), facts.Cause == diagnosis.Overload:
		// nginx refuses with a plain 503.
		return policy.Refused
	case facts.Status >= 500:
		return policy.ServerError
	}
	return policy.Forbidden
}

// causeOf is None for the rest: a strategy takes a refusal with neither cause nor time for too many at once.
func causeOf(facts *diagnosis.Facts) policy.Cause {
	switch {
	case facts.Cause == diagnosis.Quota:
		return policy.Quota
	case facts.Cause == diagnosis.Network:
		return policy.Network
	case facts.Cause == diagnosis.IPSlots:
		return policy.IPSlots
	case facts.Cause == diagnosis.Rate && facts.Certainty != diagnosis.Guess:
		return policy.Rate
	}
	return policy.None
}

// tightest passes over budgets without a reset, such as a body's daily usage: no strategy can time itself by them.
func tightest(budgets []reader.Allowance) (chosen *reader.Allowance) {
	for i := range budgets {
		budget := &budgets[i]
		usable := budget.Kind == reader.OverTime && budget.Remaining.Known && budget.ResetIn.Known
		if usable && (chosen == nil || budget.Remaining.Value < chosen.Remaining.Value) {
			chosen = budget
		}
	}
	return chosen
}
