package plan

import (
	"math"
	"slices"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim"
)

// terms names a limit with its unit, which a plan does not leave out even for requests.
func terms(limit *scenario.Limit) message.Message {
	if limit.Period == 0 {
		return message.New("plan.limit_in_flight", "limit", limit.Limit)
	}
	return per(amountOf(limit, limit.Limit), limit)
}

func per(amount any, limit *scenario.Limit) message.Message {
	if name := scenario.PeriodWord(limit.Period.Length()); name != "" {
		return message.New("plan.per."+name, "amount", amount)
	}
	return message.New("limit.window", "limit", amount, "period", limit.Period.Length())
}

func amountOf(limit *scenario.Limit, count int64) any {
	if limit.Unit == "" {
		return message.New("plan.requests", "count", count)
	}
	return limit.Amount(count)
}

func (p *Planner) describe(plan *Plan) {
	binding := &p.demand.needs[0]
	code := "plan.answer"
	switch {
	case !binding.slows():
		code = "plan.answer_unhindered"
	case isQuota(binding.Limit) && len(p.demand.needs) > 1 && plan.FinishS < 2*p.demand.needs[1].delay():
		code = "plan.answer_plain"
	case isQuota(binding.Limit):
		code = "plan.answer_quota"
	}
	plan.Answer = message.New(code, "jobs", p.demand.jobs, "finish", plan.FinishS, "floor", plan.FloorS, "limit", terms(binding.Limit))
	plan.Command = p.command()
	plan.Steps, plan.Checks, plan.Help = p.steps(plan), p.checks(plan), p.adviser.sentences()
	plan.Notes = append(p.warnings(plan), p.batch.notes...)
}

func (p *Planner) steps(plan *Plan) (steps []message.Message) {
	if plan.Workers > 1 && p.owners != nil {
		steps = append(steps, message.New("plan.workers_by_size", "workers", plan.Workers))
	} else if plan.Workers > 1 {
		steps = append(steps, message.New("plan.workers", "workers", plan.Workers))
	}
	varies := p.returnsEstimates() || slices.ContainsFunc(p.costs, func(cost scenario.Cost) bool { return cost.Amounts != nil })
	var gap float64
	for _, budget := range plan.Budgets {
		if budget.PerS == 0 {
			continue
		}
		gap = max(gap, budget.meanCost/budget.PerS)
		if whole := budget.Amount / int64(budget.meanCost); !varies && whole > 0 {
			gap = max(gap, budget.WindowMs/1000/float64(whole)) // A window holds only whole jobs.
		}
	}
	if shown := time.Duration(sim.ShownGap(int64(gap * 1e9))); gap > 0 && varies {
		steps = append(steps, message.New("plan.pace_by_size", "gap", shown))
	} else if gap > 0 {
		steps = append(steps, message.New("plan.pace", "gap", shown))
	}
	for _, budget := range plan.Budgets {
		amount, window := amountOf(budget.limit, budget.Amount), budget.WindowMs/1000
		if budget.ResetsAt > 0 {
			steps = append(steps, message.New("plan.budget_reset", "first", amountOf(budget.limit, budget.Amount-budget.Spent), "amount", amount))
		} else if budget.Spent > 0 {
			steps = append(steps, message.New("plan.budget_spent", "amount", amount, "window", window, "spent", amountOf(budget.limit, budget.Spent)))
		} else if budget.PerS == 0 {
			steps = append(steps, message.New("plan.budget_quota", "amount", amount, "window", window))
		} else if varies {
			pace := amountOf(budget.limit, max(int64(math.Round(budget.PerS*budget.limit.Period.Length().Seconds())), 1))
			steps = append(steps, message.New("plan.budget", "pace", per(pace, budget.limit), "amount", amount, "window", window))
		}
	}
	return append(steps, message.New("plan.in_flight", "requests", p.strategy.MaxInFlight))
}

func (p *Planner) returnsEstimates() bool {
	return slices.ContainsFunc(p.batch.server.Limits, func(limit scenario.Limit) bool { return limit.Estimates == "returned" })
}

func (p *Planner) checks(plan *Plan) []message.Message {
	worst, naive := plan.Trials[0], plan.Naive
	code := "plan.holds"
	switch {
	case worst.Lost > worst.unsent:
		code = "plan.loses"
	case worst.Refused > 0:
		code = "plan.holds_with_retries"
	}
	check := message.New(code, "refused", worst.Refused, "requests", worst.Requests,
		"lost", worst.Lost-worst.unsent, "algorithm", message.New("algorithm."+string(worst.Algorithm)))
	code = "plan.naive"
	switch {
	case naive.Jobs < plan.Jobs:
		code = "plan.naive_part"
	case naive.Refused == 0:
		code = "plan.naive_works"
	case naive.Lost == 0:
		code = "plan.naive_wasteful"
	}
	return []message.Message{check, message.New(code,
		"jobs", naive.Jobs, "lost", naive.Lost, "refused", naive.Refused, "tries", sdkTries, "finish", naive.FinishS)}
}

func (p *Planner) warnings(plan *Plan) []message.Message {
	d, warnings := &p.demand, []message.Message{}
	if d.tooLarge > 0 {
		warnings = append(warnings, message.New("plan.too_large", "jobs", d.tooLarge, "first", d.firstTooLarge,
			"cost", d.tooSmall.Amount(d.firstCost), "limit", terms(d.tooSmall)))
	}
	for i := range d.needs {
		if isQuota(d.needs[i].Limit) {
			warnings = append(warnings, p.quotaNote(&d.needs[i]))
		}
	}
	if binding := &d.needs[0]; binding.IsRate() && plan.FinishS-d.longest > (1+worthwhile)*plan.FloorS {
		warnings = append(warnings, message.New("plan.above_floor", "over", plan.FinishS/plan.FloorS-1))
	}
	if i := slices.IndexFunc(d.needs, func(n need) bool { return n.holdsFewJobs() }); i >= 0 {
		if trial := p.tryEstimated(); trial.Refused > 0 {
			warnings = append(warnings, message.New("plan.estimated_window", "limit", terms(d.needs[i].Limit),
				"jobs", trial.Jobs, "finish", trial.FinishS, "refused", trial.Refused, "lost", trial.Lost-trial.unsent))
		}
	}
	return warnings
}
