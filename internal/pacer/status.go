package pacer

import (
	"cmp"
	"math"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
)

// Lane is one origin, key and model as it stands now.
type Lane struct {
	Origin string `json:"origin"`
	Model  string `json:"model,omitempty"`
	// Key tells keys apart: they are numbered from 1 as they first came, and 0 is none.
	Key      int `json:"key"`
	Waiting  int `json:"waiting"`
	InFlight int `json:"in_flight"`
	// Budgets are those that the responses describe, and then the stated limits.
	Budgets []Budget `json:"budgets"`
	// WaitS is how long the first waiting request must still wait, and Reason why.
	WaitS  float64          `json:"wait_s,omitempty"`
	Reason *message.Message `json:"reason,omitempty"`
	// Summary says all of it in a line.
	Summary message.Message `json:"summary"`
}

// Budget is what the pacer believes to be left of one allowance.
type Budget struct {
	Name      string  `json:"name"`
	Limit     float64 `json:"limit"`
	Remaining float64 `json:"remaining"`
}

func (b *budget) title() string {
	if b.name == "default" {
		return cmp.Or(b.unit, "requests")
	}
	return b.name[:min(len(b.name), 60)]
}

func (s *stated) title() message.Message {
	limit := s.Limit(scenario.SlidingLog)
	if s.Unit == "" {
		return message.New("pace.limit_requests", "count", s.Count, "period", limit.Period.Length())
	}
	return message.New("pace.limit", "count", s.Count, "unit", strings.ReplaceAll(s.Unit, "_", " "), "period", limit.Period.Length())
}

// Status lists the lanes in the order in which they began.
func (p *Pacer) Status(now int64) []Lane {
	var lanes []*lane
	for _, l := range p.lanes {
		lanes = append(lanes, l)
	}
	sorting.Sort(lanes, func(a, b *lane) int { return cmp.Compare(a.number, b.number) })
	at, keys, shown := p.seconds(now), map[int64]int{0: 0}, []Lane{}
	left := func(limit float64, l ledger) float64 { return math.Round(max(limit-l.usedAt(at), 0)) }
	for _, l := range lanes {
		if _, known := keys[l.key]; !known {
			keys[l.key] = len(keys)
		}
		status := Lane{Origin: l.origin, Model: l.model, Key: keys[l.key], Waiting: l.waiting, InFlight: l.flying, Budgets: []Budget{}}
		for _, b := range l.budgets {
			status.Budgets = append(status.Budgets, Budget{b.title(), b.limit, left(b.limit, b.belief())})
		}
		for _, s := range l.stated {
			name := message.New("pace.stated", "limit", s.title()).Text
			status.Budgets = append(status.Budgets, Budget{name, float64(s.Count), left(float64(s.Count), s.spent)})
		}
		if l.waiting > 0 && l.held.until > at && !math.IsInf(l.held.until, 1) {
			status.WaitS, status.Reason = math.Ceil((l.held.until-at)*10)/10, new(l.held.reason(l))
		}
		status.Summary = status.summary()
		shown = append(shown, status)
	}
	return shown
}

func (l *Lane) summary() message.Message {
	_, name, _ := strings.Cut(l.Origin, "://")
	var who any = strings.TrimSpace(name + " " + l.Model)
	if l.Key > 1 {
		who = message.New("pace.lane.key", "lane", who, "key", l.Key)
	}
	line := message.New("pace.lane", "lane", who, "waiting", l.Waiting, "flying", l.InFlight)
	for _, b := range l.Budgets {
		line = message.New("pace.lane.budget", "line", line, "name", b.Name, "remaining", b.Remaining, "limit", b.Limit)
	}
	if l.Reason != nil && l.WaitS >= 1 {
		line = message.New("pace.lane.next", "line", line, "wait", l.WaitS, "reason", *l.Reason)
	}
	return line
}

// Waiting counts the requests in all queues.
func (p *Pacer) Waiting() int { return p.waiting }
