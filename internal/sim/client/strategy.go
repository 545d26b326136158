// Package client models how a caller paces its requests, waits after a failure and gives up.
// It sees a response only as a dialect.View.
package client

import (
	"cmp"
	"math"
	"time"

	"ratescope/internal/model/limiter"
	"ratescope/internal/model/scenario"
)

// Strategy is a kind's facts with a scenario's settings. A fleet shares it.
type Strategy struct {
	facts scenario.StrategyFacts
	// readsHints says that it looks at a refusal for more than its status.
	readsHints bool
	// MaxJobs caps the jobs under way, waiting ones included.
	MaxJobs                            int64
	maxAttempts                        int64
	interval, first, maxDelay, maxWait int64
	jitter                             jitter
	use                                float64
	catchUp                            int64
	midnight                           limiter.Schedule
}

// NewStrategy takes a strategy of a resolved scenario.
func NewStrategy(settings *scenario.Strategy) *Strategy {
	kind := settings.Kind.Facts()
	s := &Strategy{
		facts:       *kind,
		readsHints:  kind.ReadsRetryAfter || kind.ReadsReset || kind.ReadsErrorCodes,
		MaxJobs:     cmp.Or(settings.MaxInFlight, math.MaxInt64),
		maxAttempts: max(settings.MaxAttempts, 1),
		interval:    int64(settings.Interval),
		first:       cmp.Or(int64(settings.Delay), int64(kind.Delay), int64(time.Second)),
		maxWait:     cmp.Or(int64(settings.MaxWait), math.MaxInt64),
		jitter:      jitters[settings.Jitter],
		use:         settings.Use,
		catchUp:     int64(settings.CatchUp),
	}
	if kind.Ships {
		// The pacer does its own spacing and retrying.
		s.maxAttempts, s.interval = 1, 0
	}
	s.maxDelay = cmp.Or(int64(settings.MaxDelay), max(s.first, int64(24*time.Hour)))
	if zone, found := scenario.Zone(settings.ResetZone); found {
		s.midnight = limiter.Daily(zone)
	}
	return s
}

// ReadsResponses reports whether the strategy needs more of a View than its Outcome.
func (s *Strategy) ReadsResponses(succeeded bool) bool {
	return s.facts.Adapts || !succeeded && s.readsHints
}
