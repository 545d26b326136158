package tune

import (
	"math"
	"strconv"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
)

// roundNumbers are the limits and bursts that are offered: 1 to 9, and fifteen in each power of ten up to a million.
var roundNumbers = func() []int64 {
	numbers := []int64{1, 2, 3, 4, 5, 6, 7, 8, 9}
	for scale := int64(1); scale < 100_000; scale *= 10 {
		for _, leading := range []int64{10, 12, 15, 18, 20, 25, 30, 35, 40, 45, 50, 60, 70, 80, 90} {
			numbers = append(numbers, leading*scale)
		}
	}
	return append(numbers, 1_000_000)
}()

// shape is a plain limit: a token bucket if it has a burst, and else a fixed window on the clock.
type shape struct{ limit, period, burst int64 }

// bucketRates rise from 1 a minute. They are whole numbers a minute or a second, which is what nginx can be told.
var bucketRates = func() []shape {
	var rates []shape
	for _, count := range roundNumbers {
		if count < 600 {
			rates = append(rates, shape{limit: count, period: minute})
		}
	}
	for _, count := range roundNumbers {
		if count >= 9 && count <= 100_000 {
			rates = append(rates, shape{limit: count, period: second})
		}
	}
	return rates
}()

var windowPeriods = []int64{second, 10 * second, minute, 10 * minute, hour}

func (s shape) capacity() int64 {
	if s.burst > 0 {
		return s.burst
	}
	return s.limit
}

// passes is the most that a caller can get through in a half-open stretch of a width.
func (s shape) passes(width int64) float64 {
	if s.burst > 0 {
		return float64(s.burst) + math.Floor(float64(width-1)/float64(s.period)*float64(s.limit))
	}
	return float64(s.limit) * (math.Ceil(float64(width)/float64(s.period)) + 1)
}

// looseness orders limits by what they let one caller send in ten minutes.
func (s shape) looseness() float64 { return s.passes(10 * minute) }

func (s shape) asLimit(scope string) scenario.Limit {
	limit := scenario.Limit{Algorithm: scenario.FixedWindow, Limit: s.limit, Period: scenario.Period(s.period), Burst: s.burst, Scope: scope}
	if s.burst > 0 {
		limit.Algorithm = scenario.TokenBucket
	}
	return limit
}

// ParseShare reads a percentage such as "0.1%". A bare number could be a percentage or a fraction, unless it is 0.
func ParseShare(text string) (float64, error) {
	digits, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(strings.Replace(digits, ",", ".", 1)), 64)
	if err != nil || !isPercent && percent != 0 || !(percent >= 0 && percent < 100) {
		return 0, message.New("tune.bad_share", "text", text)
	}
	return percent / 100, nil
}
