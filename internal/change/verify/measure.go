package verify

import (
	"slices"

	"ratescope/internal/message"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
	"ratescope/internal/traffic/infer"
	"ratescope/internal/traffic/inspect"
	"ratescope/internal/traffic/record"
)

// Measurement is what some traffic showed of a server's limit.
type Measurement struct {
	// Scenario is nil where the limit could not be settled.
	Scenario *scenario.Scenario `json:"scenario,omitempty"`
	// Messages start with the finding, or with what is not settled.
	Messages []message.Message `json:"messages"`
	Requests int               `json:"requests"`
	Seconds  float64           `json:"seconds"`
	// Stopped is set where the server began to fail.
	Stopped *message.Message `json:"stopped,omitempty"`
}

// survey is one run of Measure. Once why is set, it sends nothing more.
type survey struct {
	*line
	request match.Request
	capture *inspect.Capture
	replies []reply
	why     *message.Message
}

// Measure sends one request over and over, in a pattern on which the algorithms part ways, and infers the limit.
func Measure(r match.Request, wire Wire, bounds Bounds) *Measurement {
	s := &survey{line: newLine(wire, bounds), request: r, capture: inspect.NewFile()}
	burst := s.drain(1)
	period := s.firstRefills(&burst)

	// Half a burst, and the rest some time later, come back together in a window, apart in a log, and bit by bit in a bucket.
	for _, share := range []float64{0.45, 0.7, 0.3} {
		if s.why != nil {
			break
		}
		s.pause(min(period*21/10, max(period*11/10, (s.deadline-s.Now())-period*5/2)))
		s.wave((burst + 1) / 2)
		s.pause(int64(share * float64(period)))
		s.drain(max(2, burst/4))
		for end := s.Now() + period*5/4; s.why == nil && s.Now() < end; {
			s.pause(period / 22)
			s.drain(1)
		}
		if model := s.model(); isSettled(&model) {
			break
		}
	}
	return s.conclude()
}

func (s *survey) pause(length int64) {
	if s.why == nil {
		s.why = s.sleepUntil(s.Now() + length)
	}
}

// wave sends requests at once, and counts those that were admitted.
func (s *survey) wave(count int) (admitted int) {
	if s.why != nil || count == 0 {
		return 0
	}
	var wave []reply
	wave, s.why = s.send(s.request, count, mostAtOnce)
	for _, r := range wave {
		served := len(s.replies) > 0 && s.replies[0].status() < 400
		if r.refused = r.saysLimit() || r.status() == 503 || served && r.status() >= 400; r.Failure != "" {
			continue
		} else if r.facts.Cached {
			s.why = new(message.New("verify.why.cached"))
		} else if !r.refused && r.status() >= 300 && r.status() < 500 && r.status() != 304 && r.status() != 404 {
			s.why = new(message.New("measure.not_served", "status", r.status()))
		}
		if s.replies = append(s.replies, r); !r.refused {
			admitted++
		}
		exchange := record.Exchange{
			Timeline: record.Between(r.Sent, r.Received), Method: "GET", URL: "/", Status: r.status(),
			ResponseHeaders: r.Response.Headers, Body: r.Response.Body,
		}
		if r.refused && !r.saysLimit() {
			// A bare 503 or 403 is a limit's only because of when it came, which the reader cannot know.
			exchange.Status = 429
		}
		s.capture.Add(&exchange)
	}
	return admitted
}

// drain sends growing waves until one is refused in part.
func (s *survey) drain(first int) (admitted int) {
	for size := first; s.why == nil; size = max(first, min(admitted/2+1, max(12, admitted/5))) {
		got := s.wave(size)
		if admitted += got; got < size {
			break
		}
	}
	return admitted
}

// firstRefills takes whatever comes back, ever less often, until it knows roughly how long a whole burst takes to return.
func (s *survey) firstRefills(burst *int) (period int64) {
	emptied, recoveries, since := s.Now(), 0, 0
	var firstBack int64
	for s.why == nil {
		s.pause(max(120*millisecond, (s.Now()-emptied)/12))
		got := s.drain(1)
		if got == 0 {
			if len(s.replies) == countRefused(s.replies) && s.Now()-emptied > 15*second && !s.replies[0].saysLimit() {
				s.why = new(message.New("verify.why.server_error", "status", s.replies[0].status()))
				s.stopped = s.why
			}
			continue
		}
		// The budget may have been partly spent at the start.
		*burst = max(*burst, got)
		if recoveries++; recoveries == 1 {
			firstBack = s.Now()
		} else if since += got; since >= *burst*4/5 {
			return max((s.Now()-firstBack)*int64(*burst)/int64(since), 200*millisecond)
		}
	}
	return 0
}

func (s *survey) model() infer.Model {
	if budgets := s.capture.Report().Budgets; len(budgets) > 0 {
		return budgets[0].Model
	}
	return infer.Model{Candidate: infer.Candidate{Algorithm: infer.Undecidable}}
}

// isSettled asks more than inference does: next to nothing is unexplained, and the limit is known to a tenth.
func isSettled(m *infer.Model) bool {
	return m.Algorithm != infer.Undecidable && m.Other == nil && !m.Shared && m.Fit != nil &&
		m.Fit.Matched*50 >= m.Fit.Total*49 && (m.LimitTo-m.LimitFrom)*10 <= m.Limit
}

func (s *survey) conclude() *Measurement {
	m := &Measurement{Requests: s.sent, Seconds: seconds(s.Now() - s.start), Stopped: s.stopped}
	model := s.model()
	if !isSettled(&model) || s.stopped != nil || countRefused(s.replies) == 0 {
		m.Messages = []message.Message{message.New("measure.unsettled", "requests", s.sent, "refused", countRefused(s.replies), "time", m.Seconds)}
		if s.why != nil {
			m.Messages = append(m.Messages, message.New("measure.ended", "why", *s.why))
		}
		if model.Algorithm == infer.Undecidable {
			m.Messages = append(m.Messages, model.Messages[:min(len(model.Messages), 2)]...)
		} else {
			m.Messages = append(m.Messages, message.New("measure.nearest", "finding", model.Messages[0]))
		}
		return m
	}
	server := scenario.Server{Dialect: "none"}
	if replay, err := s.capture.Replay(s.capture.Report().Budgets[0].ID); err == nil {
		server.Dialect, server.Custom = replay.Scenario.Servers[0].Dialect, replay.Scenario.Servers[0].Custom
	}
	limit := model.AsLimit()
	if first := s.replies[slices.IndexFunc(s.replies, func(r reply) bool { return r.refused })]; first.status() != 429 {
		limit.Refusal.Status = int64(first.status())
	}
	if model.Replicas > 1 {
		if server.Replicas = int64(model.Replicas); !model.InTurn {
			server.Balancing = "random"
		}
	}
	server.Limits = []scenario.Limit{limit}
	m.Messages = append(slices.Clone(model.Messages), message.New("measure.scope", "requests", s.sent, "time", m.Seconds))
	m.Scenario = &scenario.Scenario{Version: scenario.Version, Servers: []scenario.Server{server}}
	for _, said := range m.Messages {
		m.Scenario.Notes = append(m.Scenario.Notes, said.Text)
	}
	return m
}
