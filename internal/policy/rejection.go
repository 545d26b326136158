package policy

// Rejection is how the caller's requests end when no limit refuses them: Admitted, or what is wrong with them.
func (b *Binding) Rejection() Outcome { return b.rejection }
