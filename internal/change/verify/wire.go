package verify

import (
	"slices"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/model/match"
	"ratescope/internal/response"
	"ratescope/internal/response/diagnosis"
)

const (
	millisecond = int64(time.Millisecond)
	second      = int64(time.Second)
)

// Wire is a server and a clock. The command's is real, and Simulated stands in for it. Times are Unix nanoseconds.
type Wire interface {
	Now() int64
	SleepUntil(moment int64)
	// Send makes count copies of a request, with at most atOnce in flight, and waits for them all.
	Send(r match.Request, count, atOnce int) []Answer
}

// Answer is a response, and the two moments between which the server decided.
type Answer struct {
	Sent, Received int64
	Response       response.Response
	// Failure says why no response came. It must hold no key.
	Failure string
}

// Bounds are the most that a run may use.
type Bounds struct {
	Requests int
	Time     time.Duration
}

const (
	mostAtOnce = 64
	// mostFailures is how many server errors and lost requests end a run.
	mostFailures = 3
)

// line is a Wire that keeps within bounds, and falls silent once the server fails.
type line struct {
	Wire
	bounds          Bounds
	start, deadline int64
	sent, failures  int
	// overslept is the most by which a pause has run over.
	overslept int64
	// stopped says why nothing more is sent.
	stopped *message.Message
	// expected has the error statuses that are no failure of the server.
	expected []int
}

func newLine(wire Wire, bounds Bounds) *line {
	now := wire.Now()
	return &line{Wire: wire, bounds: bounds, start: now, deadline: now + int64(bounds.Time)}
}

// reply is an answer that has been read.
type reply struct {
	Answer
	facts   diagnosis.Facts
	refused bool
}

func (r *reply) status() int { return r.Response.Status }

// saysLimit is false of a bare 503 or 403, which may be a limit's or not.
func (r *reply) saysLimit() bool { return r.status() == 429 || r.facts.Cause.IsLimit() }

// send gives the reason where the replies are missing or cannot be used.
func (l *line) send(r match.Request, count, atOnce int) (replies []reply, why *message.Message) {
	switch {
	case l.stopped != nil:
		return nil, new(message.New("verify.why.stopped"))
	case l.sent+count > l.bounds.Requests:
		return nil, l.outOfRequests()
	case l.Now() >= l.deadline:
		return nil, l.outOfTime()
	}
	answers := l.Send(r, count, atOnce)
	if l.sent += len(answers); len(answers) < count {
		why = l.outOfTime()
	}
	for _, answer := range answers {
		read := reply{Answer: answer, facts: diagnosis.Assess(answer.Response)}
		replies = append(replies, read)
		switch status := read.status(); {
		case answer.Failure != "":
			why = new(message.New("verify.why.no_answer", "reason", answer.Failure))
		case status >= 500 && status != 503 && !read.saysLimit() && !slices.Contains(l.expected, status):
			why = new(message.New("verify.why.server_error", "status", status))
		default:
			continue
		}
		if l.failures++; l.failures >= mostFailures || l.sent == 1 {
			l.stopped = why
		}
	}
	return replies, why
}

// sleepUntil does not wait for a moment past the deadline.
func (l *line) sleepUntil(moment int64) *message.Message {
	if moment >= l.deadline {
		return l.outOfTime()
	}
	if l.stopped == nil && moment > l.Now() {
		l.SleepUntil(moment)
		l.overslept = max(l.overslept, l.Now()-moment)
	}
	return nil
}

func (l *line) outOfTime() *message.Message {
	return new(message.New("verify.why.time", "most", l.bounds.Time))
}

func (l *line) outOfRequests() *message.Message {
	return new(message.New("verify.why.requests", "most", l.bounds.Requests))
}

func countRefused(replies []reply) (count int) {
	for i := range replies {
		if replies[i].refused {
			count++
		}
	}
	return count
}
