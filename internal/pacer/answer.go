package pacer

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/response"
	"ratescope/internal/response/diagnosis"
	"ratescope/internal/response/reader"
)

const (
	// MaxBody is how much of a body Answer reads.
	MaxBody = reader.MaxBody
	// A request may be refused maxTries times with no budget to explain it. After firstTries
	// it goes to the back, in case it is the only one that fails.
	maxTries, firstTries = 20, 4
	longestPause         = 30.0
)

// Verdict is what becomes of a response.
type Verdict struct {
	// NeedsBody asks for Answer to be called again, with the start of the body.
	NeedsBody bool `json:"needs_body,omitempty"`
	// Retry says to drop the response. Due will give the ticket again.
	Retry bool `json:"retry,omitempty"`
	// Headers are to be set on a refusal that goes back to the caller.
	Headers []response.Header `json:"headers,omitempty"`
}

// noRetry keeps the vendors' SDKs from trying again what the pacer has given up on.
var noRetry = response.Header{"X-Should-Retry", "false"}

// Answer takes the response to a ticket that Due gave. hasBody says whether the host has read the body, which is asked for
// only where it may hold a refusal, so that streams pass untouched.
func (p *Pacer) Answer(now int64, t *Ticket, r *response.Response, hasBody bool) Verdict {
	if t.flying == nil {
		return Verdict{}
	}
	if !hasBody && r.Status >= 400 {
		return Verdict{NeedsBody: true}
	}
	l, at := t.lane, p.seconds(now)
	r.Received, r.URL = time.Unix(0, now), l.origin+t.path
	facts := diagnosis.Assess(*r)
	if !hasBody && mayHideRefusal(r, &facts) {
		return Verdict{NeedsBody: true}
	}
	wasYoung := t.flying.young
	a := arrival{try: l.land(t), at: at, start: time.Unix(0, p.start), refused: isRefusal(r, &facts)}
	a.took = at - a.sentAt
	if !facts.Date.IsZero() && !facts.Cached {
		l.clock.see(facts.Date.Sub(a.start).Seconds(), a.sentAt, at)
	}
	if a.refused {
		for _, b := range a.budgets {
			b.forget(a.try)
		}
	}
	if facts.Cached {
		facts.Limits = nil
	}
	short := l.learn(t, a, facts.Limits)
	l.adoptDocumented(r)
	if a.refused || facts.Permanent {
		return p.refused(t, a, r, &facts, short)
	}
	if wasYoung {
		l.admitted(a.try)
	}
	return Verdict{}
}

// mayHideRefusal is true of JSON that comes with a spent budget: GraphQL APIs refuse with a status of 200.
func mayHideRefusal(r *response.Response, facts *diagnosis.Facts) bool {
	kind, _ := r.Header("Content-Type")
	kind, _, _ = strings.Cut(kind, ";")
	return r.Status == 200 && (strings.HasSuffix(kind, "/json") || strings.HasSuffix(kind, "+json")) &&
		slices.ContainsFunc(facts.Limits, func(b reader.Allowance) bool { return b.Spent() })
}

// isRefusal is true only where the request was surely not served, so that sending it again is safe.
func isRefusal(r *response.Response, facts *diagnosis.Facts) bool {
	switch status := r.Status; {
	case status == 429:
		return true
	case status == 503 || status == 529:
		// A gateway also answers 503 when the server behind it broke off, perhaps with the work done.
		words := strings.ToLower(r.Body)
		return facts.Cause.IsLimit() || !strings.Contains(words, "reset reason") && !strings.Contains(words, "backend") &&
			!strings.Contains(words, "timeout") && !strings.Contains(words, "timed out")
	case status >= 500:
		return false
	case status >= 400:
		return facts.Cause.IsLimit() && facts.Certainty != diagnosis.Guess
	}
	var body struct{ Data, Errors any }
	return facts.Cause.IsLimit() && json.Unmarshal([]byte(r.Body), &body) == nil && body.Data == nil && body.Errors != nil
}

func (l *lane) admitted(t *try) {
	l.probe.admit(t)
	if t.sentAt >= l.stuckSince {
		l.pauses = 0
	}
	if l.slots > 0 && !l.slotsFixed {
		// One more is tried for every fifty or so that pass.
		l.slots += 0.02
	}
}

// refused pauses the budget that refused, or the whole lane if none did, and says whether to send the request again.
func (p *Pacer) refused(t *Ticket, a arrival, r *response.Response, facts *diagnosis.Facts, short *budget) Verdict {
	l := t.lane
	p.Tally.Refused++
	l.quickestRefusal = min(l.quickestRefusal, a.took)
	l.refusalTime = min(max(refusalTime, 1.5*l.quickestRefusal), 2)
	if advice, _ := r.Header("X-Should-Retry"); facts.Action == diagnosis.Fix || advice == "false" {
		p.Tally.Returned++
		return Verdict{Headers: []response.Header{noRetry}}
	}
	// Requests that left before the last refusal came back tell nothing new.
	isNew := l.pauses == 0 || a.sentAt >= l.refusedAt
	if l.pauses == 0 {
		l.stuckSince = a.at
	}
	if isNew {
		l.pauses, l.refusedAt = l.pauses+1, a.at
	}
	isOverload := facts.Cause == diagnosis.Overload && facts.Certainty != diagnosis.Guess
	switch {
	case facts.Cause == diagnosis.Concurrency && l.flying > 0:
		l.slots, l.slotsFixed = float64(l.flying), false
	case short == nil && isNew && !isOverload && facts.Cause != diagnosis.Other:
		l.probe.refuse(a.at, facts.After)
	}
	wait := facts.After
	if short != nil && short.last.hasReset && facts.RetryAfter.Value == 0 && facts.Cause.IsLimit() && short.last.moment != 0 {
		// Measured from Date, the wait is up to a second too long.
		wait = min(wait, max(short.last.fullAt-a.at, 0)+short.margin)
	}
	if wait == 0 {
		// The tries come closer again near the bound, since another caller may have taken each chance so far.
		left := l.stuckSince + p.settings.MaxWait.Seconds() - a.at
		wait = min(math.Ldexp(l.probe.firstPause(), l.pauses-1), longestPause, max(left/4, 1))
	}
	if until := a.at + wait; short != nil {
		short.pausedUntil = max(short.pausedUntil, until)
	} else {
		l.pausedUntil = max(l.pausedUntil, until)
	}
	if short == nil {
		t.tries++
	}
	if t.once || t.tries >= maxTries || a.at+wait-l.stuckSince > p.settings.MaxWait.Seconds() {
		p.Tally.Returned++
		var verdict Verdict
		if !t.once {
			verdict.Headers = append(verdict.Headers, noRetry)
		}
		if !facts.RetryAfter.Known && facts.After > 0 {
			verdict.Headers = append(verdict.Headers, retryAfter(facts.After))
		}
		return verdict
	}
	p.enqueue(t, t.tries < firstTries)
	return Verdict{Retry: true}
}

func retryAfter(wait float64) response.Header {
	return response.Header{"Retry-After", strconv.FormatFloat(math.Ceil(wait), 'f', 0, 64)}
}

// Refusal is the pacer's own answer to a request that it did not send, in the shape that the vendors' SDKs read.
func Refusal(why message.Message, wait float64) *response.Response {
	body, _ := json.Marshal(map[string]any{
		"message": why.Text, "error": map[string]string{"type": "pacer_error", "code": why.Code, "message": why.Text},
	})
	answer := &response.Response{Status: 429, Body: string(body), Headers: []response.Header{{"Content-Type", "application/json"}}}
	if wait > 0 {
		answer.Headers = append(answer.Headers, noRetry, retryAfter(wait))
	}
	return answer
}
