package limiter

// thousandSeconds is the period over which a rate of whole thousandths a second is a whole number of tokens.
const thousandSeconds = 1_000_000_000_000

// InThousandths makes a bucket that counts as nginx does. Its rate is the nearest in whole thousandths of a token a
// second, and each spending loses what has come back beyond whole thousandths. Call it before WithQueue.
func (b *Bucket) InThousandths() *Bucket {
	if b.period < b.limit {
		return b
	}
	rate, _ := mulAddDiv(b.limit, thousandSeconds, b.period/2, b.period)
	if rate == 0 || b.capacity > 1<<20*rate {
		return b
	}
	rounded := NewBucket(rate, thousandSeconds, b.capacity)
	rounded.thousandths = true
	return rounded
}

// roundedAway is the end of a time in which less than a thousandth of a token has come back.
func (b *Bucket) roundedAway(elapsed int64) int64 {
	_, rest := mulAddDiv(max(elapsed, 0)%(b.period/1000), b.limit, 0, b.period/1000)
	return rest / b.limit
}
