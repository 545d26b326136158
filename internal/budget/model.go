package budget

import (
	"sort"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/diagnosis"
	"ratescope/internal/infer"
	"ratescope/internal/message"
	"ratescope/internal/traffic"
)

// Identify finds the limiter behind a budget.
func (g *Group) Identify() infer.Model {
	if g.countsRequests() {
		return infer.Identify(g.observations())
	}
	model := infer.Model{Candidate: infer.Candidate{Algorithm: infer.Undecidable, Limit: whole(g.Stated.Limit.Value)}}
	model.Messages = []message.Message{message.New("budget.model.not_requests", "unit", g.unit())}
	return model
}

func (g *Group) observations() []infer.Observation {
	observations := make([]infer.Observation, 0, len(g.Draws))
	var dates dateReader
	for _, d := range g.Draws {
		cause := d.Facts.Cause
		byOther := d.Outcome == traffic.Refused && (!d.Refused || cause == diagnosis.Concurrency || cause == diagnosis.IPSlots || cause == diagnosis.Billing)
		// An error without the usual headers was answered before the limiter, as a bad key always is.
		turnedAway := d.Outcome == traffic.Error && d.Level == nil && (g.Stated != nil || cause == diagnosis.Auth)
		if !byOther && !turnedAway {
			observations = append(observations, observe(d, &dates))
		}
	}
	last := g.Draws[len(g.Draws)-1].Start
	for _, r := range g.unstating {
		if r.Start < last {
			observations = append(observations, infer.Observation{Sent: r.Sent, Received: r.Answered})
		}
	}
	sort.SliceStable(observations, func(i, j int) bool { return observations[i].Sent < observations[j].Sent })
	return observations
}

func observe(d Draw, dates *dateReader) infer.Observation {
	o := infer.Observation{Sent: d.Sent, Received: d.Answered, Refused: d.Refused, Date: dates.read(d.Header("date"))}
	if retryAfter := d.Header("retry-after"); d.Refused && retryAfter != "" {
		if seconds, err := strconv.ParseFloat(retryAfter, 64); err == nil && seconds > 0 {
			o.RetryAfter = traffic.Nanoseconds(seconds)
		} else if at := new(dateReader).read(retryAfter); at != 0 && o.Date != 0 {
			o.RetryAfter = max(0, at-o.Date)
		}
	}
	level := d.Level
	if level == nil {
		return o
	}
	o.Limit, o.Remaining, o.HasRemaining = whole(level.Limit.Value), whole(level.Remaining.Value), level.Remaining.Known
	o.Window, o.ResetResolution = traffic.Nanoseconds(level.Window.Value), traffic.Nanoseconds(level.Resolution)
	if level.ResetAt.IsZero() {
		o.ResetIn = traffic.Nanoseconds(level.ResetIn.Value)
	} else if level.ResetAt.Year() < 2200 {
		o.ResetAt = level.ResetAt.UnixNano()
	}
	return o
}

// whole keeps absurd numbers in range, where a conversion would differ between processors.
func whole(n float64) int64 { return int64(max(0, min(n, 1e15))) }

// dateReader remembers the last HTTP date, which neighbouring responses share.
type dateReader struct {
	text string
	at   int64
}

func (r *dateReader) read(text string) int64 {
	if text != r.text {
		r.text, r.at = text, 0
		at, err := time.Parse("Mon, 2 Jan 2006 15:04:05", strings.TrimSuffix(strings.TrimSuffix(text, " GMT"), " UTC"))
		if err == nil && at.Year() >= 1970 && at.Year() < 2200 {
			r.at = at.UnixNano()
		}
	}
	return r.at
}
