package policy

// SpendsWhenRefusedBy reports whether a request that another limit refuses still takes from this one.
func (rule *Rule) SpendsWhenRefusedBy(refuser *Rule) bool {
	switch {
	case rule.lease || rule.countsAt > refuser.stage:
		return false
	case rule.countsAt < refuser.stage:
		return !rule.onlySuccesses
	}
	return rule.countsRefusals
}
