package infer

import (
	"math"

	"ratescope/internal/message"
)

func (c *Candidate) phrase() message.Message {
	gap := c.PeriodS / float64(c.Limit)
	var limit any = c.Limit
	if c.LimitFrom < c.LimitTo {
		limit = message.New("infer.range", "least", c.LimitFrom, "most", c.LimitTo)
	}
	var phrase message.Message
	switch {
	case c.Queues:
		phrase = message.New("infer.queue", "unheld", c.Unheld, "places", c.Limit-c.Unheld, "gap", gap)
	case c.RefillStepS > 0:
		phrase = message.New("infer.stepped_bucket", "limit", limit, "refill", c.refill(), "step", c.RefillStepS)
	case c.Algorithm == TokenBucket && c.RatePerS > 20:
		phrase = message.New("infer.fast_bucket", "limit", limit, "rate", Rate(c.RatePerS))
	case c.Algorithm == TokenBucket:
		phrase = message.New("infer.token_bucket", "limit", limit, "gap", gap)
	default:
		phrase = message.New("infer."+c.Algorithm, "limit", limit, "period", c.PeriodS)
	}
	switch {
	case c.CountsRefusals:
		return message.New("infer.with_refusals", "model", phrase)
	case c.LockoutS > 0:
		return message.New("infer.with_lockout", "model", phrase, "time", c.LockoutS)
	case c.ForgetAfterS > 0:
		return message.New("infer.with_forgetting", "model", phrase, "time", c.ForgetAfterS)
	}
	return phrase
}

func (f *Fit) phrase() message.Message {
	return message.New("infer.matched", "matched", f.Matched, "total", f.Total)
}

// significant is the power of ten that gives a rate three digits, as none here is known better.
func significant(n float64) float64 {
	scale := 1.0
	for n > 0 && n*scale < 100 && scale < 1e12 {
		scale *= 10
	}
	return scale
}

// Round keeps three significant digits.
func Round(n float64) float64 { return math.Round(n*significant(n)) / significant(n) }

// RoundDown is Round for a pace that must not be exceeded.
func RoundDown(n float64) float64 { return math.Floor(n*significant(n)+1e-4) / significant(n) }

// Rate writes a pace by the second, the minute or the hour, whichever reads best.
func Rate(perSecond float64) message.Message { return rate(perSecond, Round) }

// SafeRate is Rate for a pace that must not be exceeded.
func SafeRate(perSecond float64) message.Message { return rate(perSecond, RoundDown) }

func rate(perSecond float64, round func(float64) float64) message.Message {
	switch {
	case perSecond >= 1-1e-6:
		return message.New("budget.rate.second", "count", round(perSecond))
	case perSecond*60 >= 1-1e-6:
		return message.New("budget.rate.minute", "count", round(perSecond*60))
	}
	return message.New("budget.rate.hour", "count", round(perSecond*3600))
}
