package client

import (
	"time"

	"ratescope/internal/model/limiter"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

// Ledger is a client's own count against each documented limit. The code that a batch plan writes does the same.
//
// For each limit it keeps to an even pace, and never spends more than its share in any stretch of one period.
// That is within a bucket, a fixed window and a sliding log alike.
type Ledger struct {
	accounts    []account
	catchUp     int64
	pausedUntil int64
}

// A window is watched for a little longer than it lasts, since requests do not all take equally long to arrive.
const marginDivisor, longestMargin = 100, time.Minute

// Allowance is one caller's part of a limit: at most Amount in any Window.
type Allowance struct {
	Amount int64
	Window time.Duration
	// PerUnit is the even pace in nanoseconds. It is 0 for a quota, which is best spent at the pace of the other limits.
	PerUnit float64
}

// AllowanceOf takes the share of the limit's rate that the callers mean to use.
func AllowanceOf(limit *scenario.Limit, sharers int64, use float64) Allowance {
	period := limit.Period.Length()
	a := Allowance{Amount: max(limit.Limit/sharers, 1)}
	if limit.IsRate() {
		a.PerUnit = float64(period) * float64(sharers) / float64(limit.Limit) / use
	}
	if sharers > limit.Limit {
		period = time.Duration(min(float64(period)*float64(sharers)/float64(limit.Limit), 1<<60))
	}
	a.Window = period + min(period/marginDivisor, longestMargin)
	return a
}

type account struct {
	// budget is a place in the binding's.
	budget int
	log    limiter.Limiter
	spent  limiter.State
	// earned is when the even pace had paid for all that was sent. A request waits for its own cost, and not for the
	// one before it, which keeps a sliding window's estimate much closer to the truth.
	perUnit float64
	earned  int64
}

// SpentOf is how much of a budget is gone at the start. Only a quota remembers for long enough.
func SpentOf(budget *policy.Budget, spent []scenario.Spending) int64 {
	if !budget.Rule.Facts.Timed() || budget.Rule.IsRate() {
		return 0
	}
	return min(scenario.SpentIn(spent, budget.Rule.Unit), budget.Limiter.Capacity())
}

// KeepBudgets opens the ledger of a strategy that has one. sharers counts the callers on each of the budgets.
func (c *Client) KeepBudgets(start int64, budgets []policy.Budget, sharers []int64, spent []scenario.Spending) {
	if !c.facts.Budgets {
		return
	}
	c.Ledger, c.evenGap = &Ledger{catchUp: c.catchUp}, c.interval
	for i, budget := range budgets {
		switch facts := budget.Rule.Facts; {
		case facts.Leases:
			c.maxFlying = min(c.maxFlying, max(budget.Limiter.Capacity()/sharers[i], 1))
		case facts.Timed():
			allowance := AllowanceOf(budget.Rule.Limit, sharers[i], c.use)
			a := account{budget: i, log: limiter.NewLog(allowance.Amount, int64(allowance.Window)), perUnit: allowance.PerUnit}
			if facts.Calendar && sharers[i] <= budget.Limiter.Capacity() {
				// The hour of the reset is documented.
				a.log = limiter.NewWindow(allowance.Amount, func(now int64) int64 { return budget.Limiter.Level(new(limiter.State), now).WindowEnd })
			}
			if gone := SpentOf(&budget, spent); gone > 0 {
				a.log.Spend(&a.spent, start, a.claim((gone+sharers[i]-1)/sharers[i]))
			}
			c.Ledger.accounts = append(c.Ledger.accounts, a)
		}
	}
}

// claim lets a job that is larger than the caller's share go once nothing else is counted.
func (a *account) claim(cost int64) limiter.Claim {
	return limiter.Claim{Cost: min(cost, a.log.Capacity())}
}

func (a *account) timeFor(cost int64) int64 { return int64(min(float64(cost)*a.perUnit, 1<<60)) }

// ReadyAt is when the request that the budgets are aimed at may go, or limiter.Never if a limit is too small for it.
func (l *Ledger) ReadyAt(now int64, budgets []policy.Budget) int64 {
	at := max(now, l.pausedUntil)
	for i := range l.accounts {
		a := &l.accounts[i]
		budget := &budgets[a.budget]
		if budget.Claim.Cost > budget.Limiter.Capacity() {
			return limiter.Never
		}
		at = max(at, a.earned+a.timeFor(budget.Claim.Cost), now+a.log.Wait(&a.spent, now, a.claim(budget.Claim.Cost)))
	}
	return at
}

// Spend counts a request that leaves now.
func (l *Ledger) Spend(now int64, budgets []policy.Budget) {
	for i := range l.accounts {
		a := &l.accounts[i]
		cost := budgets[a.budget].Claim.Cost
		if a.earned == 0 {
			a.earned = now
		} else {
			a.earned = max(a.earned+a.timeFor(cost), now-l.catchUp, l.pausedUntil)
		}
		a.log.Spend(&a.spent, now, a.claim(cost))
	}
}

// Settle takes back what the server did not keep: all of a refused request, or the unused part of an estimate.
// It reports whether there was any.
func (l *Ledger) Settle(v *policy.Verdict, request *policy.Request, budgets []policy.Budget) (returned bool) {
	for i := range l.accounts {
		a := &l.accounts[i]
		budget := &budgets[a.budget]
		unused := budget.Rule.Unused(request)
		if v.Outcome == policy.Refused {
			unused = budget.Claim.Cost
		}
		if unused > 0 {
			cost := budget.Claim.Cost
			a.earned -= a.timeFor(unused)
			a.log.Refund(&a.spent, v.At, limiter.Claim{Cost: a.claim(cost).Cost - a.claim(cost-unused).Cost})
			returned = true
		}
	}
	return returned
}

func (l *Ledger) pause(until int64) {
	if l != nil {
		l.pausedUntil = max(l.pausedUntil, until)
	}
}
