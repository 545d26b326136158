package policy

import "ratescope/internal/model/limiter"

// A request whose limits are unknown may have spent from a counter that later requests need. Such a counter is kept
// twice: as if none of those requests had spent from it, and as if all had. Where the two disagree, so does the truth.

// mayBeSpent reports whether requests with unknown limits may have taken the room that the budgets seem to have.
func mayBeSpent(budgets []Budget, now int64) bool {
	for i := range budgets {
		if budget := &budgets[i]; budget.record.Worst != nil && budget.Limiter.Wait(budget.record.Worst, now, budget.Claim) > 0 {
			return true
		}
	}
	return false
}

func (b *Binding) spendInDoubt(v *Verdict) {
	for i := range b.Doubtful {
		budget := &b.Doubtful[i]
		if budget.record.Worst == nil && budget.Rule.Facts.Timed() {
			budget.record.Worst = budget.State.Clone()
		}
		budget.spendWorst(v.At, true)
	}
	if v.Outcome == CannotTell {
		// The counter that is in doubt may have refused the request, and then the others have spent nothing.
		for i := range b.Budgets {
			if budget := &b.Budgets[i]; budget.record.Worst == nil && budget.Rule.Facts.Timed() {
				budget.record.Worst = budget.State.Clone()
			}
		}
	}
	for i := range b.Budgets {
		b.Budgets[i].spendWorst(v.At, v.Outcome != Refused || b.Budgets[i].Rule.countsAt < b.Budgets[v.Budget].Rule.stage)
	}
}

func (b *Budget) spendWorst(now int64, passed bool) {
	if worst := b.record.Worst; worst != nil && (b.Rule.countsRefusals || passed && b.hasRoom(worst, now)) {
		b.Limiter.Spend(worst, now, b.Claim)
	}
}

func (b *Budget) hasRoom(state *limiter.State, now int64) bool {
	return b.Limiter.Wait(state, now, b.Claim) == 0
}
