package limiter

// Bucket is a token bucket that starts full and refills continuously at limit per period.
//
// It stores no tokens, only the time at which the bucket is full again. That is GCRA, which
// makes the same decisions, so this one type serves both names.
type Bucket struct {
	limit, period, capacity int64
	// A debt past toFill is held, and one past toRefuse is refused. They differ only where there is a queue.
	perToken, toFill, toRefuse span
	// thousandths is set for a bucket that counts as nginx does. Its State.Previous is the time of the last Spend.
	thousandths bool
}

// span is whole nanoseconds plus part/limit of one, which keeps any rate exact.
type span struct{ whole, part int64 }

// NewBucket refills limit tokens per period and holds burst. burst*period/limit must fit in 62 bits.
func NewBucket(limit, period, burst int64) *Bucket {
	b := &Bucket{limit: limit, period: period, capacity: burst}
	b.perToken, b.toFill = b.refillTime(1), b.refillTime(burst)
	b.toRefuse = b.toFill
	return b
}

func (b *Bucket) refillTime(tokens int64) span {
	whole, part := mulAddDiv(b.period, tokens, 0, b.limit)
	return span{whole, part}
}

// debt is how long the bucket needs to be full.
func debt(s *State, now int64) span {
	if s.Until < now {
		return span{}
	}
	return span{s.Until - now, s.Count}
}

func (b *Bucket) debtAfter(s *State, now, cost int64) span {
	d, price := debt(s, now), b.perToken
	if cost != 1 {
		price = b.refillTime(cost)
	}
	d.whole += price.whole
	d.part += price.part
	if d.part >= b.limit {
		d.whole, d.part = d.whole+1, d.part-b.limit
	}
	return d
}

// past is how far a debt goes beyond a bound, rounded up to a nanosecond.
func (d span) past(bound span) int64 {
	over := d.whole - bound.whole
	if d.part > bound.part {
		over++
	}
	return max(over, 0)
}

func (b *Bucket) Wait(s *State, now int64, claim Claim) int64 {
	if claim.Cost > b.capacity {
		return Never
	}
	return b.debtAfter(s, now, claim.Cost).past(b.toRefuse)
}

func (b *Bucket) Spend(s *State, now int64, claim Claim) {
	d := b.debtAfter(s, now, min(claim.Cost, b.capacity))
	if d.past(b.toRefuse) > 0 {
		d = b.toRefuse
	}
	if b.thousandths {
		if s.Until > now && d != b.toRefuse {
			d.whole += b.roundedAway(now - s.Previous)
		}
		s.Previous = now
	}
	s.Until, s.Count = now+d.whole, d.part
}

func (b *Bucket) Refund(s *State, _ int64, claim Claim) {
	price := b.refillTime(min(claim.Cost, b.capacity))
	s.Until -= price.whole
	s.Count -= price.part
	if s.Count < 0 {
		s.Until, s.Count = s.Until-1, s.Count+b.limit
	}
}

// left is the tokens that a debt leaves, and a further fraction of one over the period.
func (b *Bucket) left(d span) (tokens, fraction int64) {
	if d.past(b.toRefuse) > 0 {
		return 0, 0
	}
	room := span{b.toRefuse.whole - d.whole, b.toRefuse.part - d.part}
	if room.part < 0 {
		room = span{room.whole - 1, room.part + b.limit}
	}
	return mulAddDiv(room.whole, b.limit, room.part, b.period)
}

func (b *Bucket) Level(s *State, now int64) Level {
	d := debt(s, now)
	tokens, _ := b.left(d)
	return Level{Remaining: tokens, Full: now + d.whole + min(d.part, 1)}
}

// Tokens is the level with its fraction, for drawing. No decision depends on it.
func (b *Bucket) Tokens(s *State, now int64) float64 {
	tokens, fraction := b.left(debt(s, now))
	if fraction == 0 || tokens == b.capacity {
		return float64(tokens)
	}
	return float64(tokens+1) - float64(b.period-fraction)/float64(b.period)
}

func (b *Bucket) Capacity() int64 { return b.capacity }

func (b *Bucket) EvenGap(cost int64) int64 { return b.refillTime(cost).past(span{}) }
