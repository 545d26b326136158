package policy

// tryDryRuns counts a request in the limits that refuse nothing, just as they would count it if they did refuse.
func (b *Binding) tryDryRuns(v *Verdict) {
	for i := range b.DryRuns {
		if budget := &b.DryRuns[i]; v.WouldRefuse == 0 && v.Outcome != Refused && !budget.hasRoom(budget.State, v.At) {
			v.WouldRefuse = uint16(budget.Index + 1)
		}
	}
	passed := v.WouldRefuse == 0 && v.Outcome != Refused
	for i := range b.DryRuns {
		budget := &b.DryRuns[i]
		if rule := budget.Rule; !passed && rule.watcher != nil {
			rule.watcher.Refuse(budget.State, v.At, budget.Claim)
		}
		if passed && !budget.Rule.skips(v) || budget.Rule.countsRefusals {
			budget.Limiter.Spend(budget.State, v.At, budget.Claim)
		}
	}
}
