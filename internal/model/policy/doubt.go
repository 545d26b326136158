package policy

import (
	"cmp"
	"slices"

	"ratescope/internal/model/limiter"
)

// A request whose limits are unknown may have spent from a counter that later requests need. Such a counter is kept
// twice: as if none of those requests had spent from it, and as if all had. Where the two disagree, so does the truth.

// mayBeSpent reports whether requests with unknown limits may have taken the room that the first few budgets seem to have.
func (b *Binding) mayBeSpent(count int, now int64) bool {
	for i := range b.Budgets[:count] {
		budget := &b.Budgets[i]
		if budget.record.Worst != nil && !budget.hasRoom(budget.record.Worst, now) {
			return true
		}
		if i < len(b.Strays) && b.Strays[i].record.Worst != nil {
			// All those whose counter is not known may have had this one.
			strayed := budget.Limiter.Capacity() - budget.Limiter.Level(b.Strays[i].record.Worst, now).Remaining
			if budget.Limiter.Level(cmp.Or(budget.record.Worst, budget.State), now).Remaining-strayed < budget.Claim.Cost {
				return true
			}
		}
	}
	return false
}

func (b *Binding) spendInDoubt(v *Verdict) {
	for i := range b.Doubtful {
		// Of the limits that share a counter the request meets one, which at worst is the roomiest.
		budget := &b.Doubtful[i]
		isRoomier := func(other Budget) bool {
			return other.record == budget.record &&
				cmp.Or(cmp.Compare(other.Limiter.Capacity(), budget.Limiter.Capacity()), budget.Index-other.Index) > 0
		}
		if !slices.ContainsFunc(b.Doubtful, isRoomier) {
			budget.doubt()
			budget.spendWorst(v.At, true)
		}
	}
	if v.Outcome == CannotTell {
		// The counter that is in doubt may have refused the request, and then the others have spent nothing.
		for i := range b.Budgets {
			b.Budgets[i].doubt()
		}
	}
	for i := range b.Budgets {
		b.Budgets[i].spendWorst(v.At, v.Outcome != Refused || b.Budgets[i].Rule.countsAt < b.Budgets[v.Budget].Rule.stage)
	}
}

// doubt starts keeping the counter twice.
func (b *Budget) doubt() {
	if b.record.Worst == nil && b.Rule.Facts.Timed() {
		b.record.Worst = b.State.Clone()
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
