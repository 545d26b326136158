// Package reader turns the headers and body of a response into budgets, times and signals.
package reader

import (
	"strconv"
	"strings"
	"time"

	"ratescope/internal/capture"
)

// Reading is what a response says about limits.
type Reading struct {
	Budgets    []Budget
	RetryAfter Number
}

// IsLimitHeader reports whether a header speaks of a limit or of when to retry.
func IsLimitHeader(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "-", "")
	return strings.Contains(name, "ratelimit") || strings.Contains(name, "retryafter") || strings.Contains(name, "quota")
}

// KeepsHeader reports whether Read looks at a header, so that a caller can drop all others. None holds a credential.
func KeepsHeader(name string) bool {
	return IsLimitHeader(name) || strings.EqualFold(name, "date") || strings.EqualFold(name, "age")
}

// Read finds the x-ratelimit trio and Retry-After.
func Read(r *capture.Response) Reading {
	number := func(name string) Number {
		text, _ := r.Header(name)
		value, err := strconv.ParseUint(text, 10, 63)
		return Number{float64(value), err == nil}
	}
	reading := Reading{RetryAfter: number("retry-after")}
	b := Budget{Name: "default", Kind: OverTime, Limit: number("x-ratelimit-limit"), Remaining: number("x-ratelimit-remaining")}
	if reset := number("x-ratelimit-reset"); reset.Known {
		b.ResetIn, b.Resolution = reset, 1
		if reset.Value >= 1e9 {
			b.ResetAt = time.Unix(int64(reset.Value), 0).UTC()
			b.ResetIn = Known(max(0, b.ResetAt.Sub(r.Received).Seconds()))
		}
	}
	if b.Limit.Known || b.Remaining.Known {
		reading.Budgets = append(reading.Budgets, b)
	}
	return reading
}
