package limiter

// WithQueue makes a leaky bucket: past its burst it holds requests until their tokens have come, instead of refusing
// them. It holds at most places of them, and none for longer than longest. Either bound may be 0, for none.
func (b Bucket) WithQueue(places, longest int64) *Bucket {
	b.toRefuse = span{b.toFill.whole + longest, b.toFill.part}
	if byPlaces := b.refillTime(b.capacity + places); places > 0 && (longest == 0 || byPlaces.whole < b.toRefuse.whole) {
		b.toRefuse = byPlaces
	}
	b.capacity, _ = mulAddDiv(b.toRefuse.whole, b.limit, b.toRefuse.part, b.period)
	return &b
}

// Hold is how long the claim last spent must wait in the queue.
func (b *Bucket) Hold(s *State, now int64) int64 { return debt(s, now).past(b.toFill) }

// WouldHold is what Hold would be once a claim is spent.
func (b *Bucket) WouldHold(s *State, now int64, claim Claim) int64 {
	return b.debtAfter(s, now, min(claim.Cost, b.capacity)).past(b.toFill)
}
