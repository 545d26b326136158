package verify

import (
	"slices"
	"time"

	"ratescope/internal/model/dialect"
	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/random"
)

// Simulated is a Wire to a server that keeps to a policy, on a clock of its own. A run against it tells how long a real one takes.
type Simulated struct {
	// Clock is the present. Latency is the most that a request takes there and back, beyond a millisecond.
	Clock, Latency int64
	Random         random.Stream
	// Peer is the address that the server sees.
	Peer string

	policy  *policy.Policy
	dialect *dialect.Dialect
	records policy.Records
	serial  int64
}

// Simulate starts a server with all its counters full.
func Simulate(p *policy.Policy, now int64) *Simulated {
	return &Simulated{Clock: now, policy: p, dialect: dialect.New(p.Server), records: policy.Records{}}
}

func (s *Simulated) Now() int64 { return s.Clock }

func (s *Simulated) SleepUntil(moment int64) { s.Clock = max(s.Clock, moment) }

func (s *Simulated) Send(r match.Request, count, atOnce int) (answers []Answer) {
	if s.Peer != "" {
		r.Peer = s.Peer
	}
	class, caller := s.policy.Classify(&r)
	binding := s.policy.Bind(s.records, caller)
	for len(answers) < count {
		sent, arrivals := s.Clock, make([]int64, min(atOnce, count-len(answers)))
		for i := range arrivals {
			arrivals[i] = sent + s.Random.UpTo(s.Latency/2)
		}
		slices.Sort(arrivals)
		for _, at := range arrivals {
			request, verdict := policy.Request{Class: class, Serial: s.serial}, policy.Verdict{}
			s.serial++
			binding.Check(at, &request, &verdict)
			binding.Commit(&verdict)
			answer := Answer{Sent: sent, Response: s.dialect.Render(binding, &verdict)}
			binding.Settle(&request, &verdict)
			answer.Received = at + verdict.Delay + millisecond + s.Random.UpTo(s.Latency/2)
			answer.Response.Received = time.Unix(0, answer.Received)
			answers, s.Clock = append(answers, answer), max(s.Clock, answer.Received)
		}
	}
	return answers
}
