package sim

import (
	"math"

	"ratescope/internal/message"
	"ratescope/internal/sim/arrival"
)

// maxMemberRows is how many clients are reported one by one. Past it, a fleet is one row.
const maxMemberRows = 40

// tally counts jobs and requests. Always Jobs = Succeeded + Lost + Pending + Unknown.
type tally struct {
	Jobs      int64 `json:"jobs"`
	Succeeded int64 `json:"succeeded"`
	Lost      int64 `json:"lost"`
	Pending   int64 `json:"pending"`
	// Unknown jobs sent a request whose limits are not known. Nothing is claimed of them.
	Unknown int64 `json:"unknown,omitempty"`
	// Cached jobs succeeded without a request.
	Cached   int64 `json:"cached"`
	Attempts int64 `json:"attempts"`
	Refused  int64 `json:"refused"`
	// Unsent jobs were lost without a request, because their client knew them to be too large.
	Unsent int64 `json:"unsent,omitempty"`
	// Held requests waited in the server's queue before they were served.
	Held int64 `json:"held,omitempty"`
	// Errors are the failures that no limit caused, and Wasted is those plus the refusals.
	Errors         int64   `json:"errors"`
	Wasted         int64   `json:"wasted"`
	LongestStallMs float64 `json:"longest_stall_ms"`

	// unfunded counts the jobs that a free limit stopped, and that credit would have paid for.
	paid, unfunded, longestStall int64
}

func (t *tally) add(other *tally) {
	t.Jobs += other.Jobs
	t.Succeeded += other.Succeeded
	t.Lost += other.Lost
	t.Unknown += other.Unknown
	t.Cached += other.Cached
	t.Attempts += other.Attempts
	t.Refused += other.Refused
	t.Unsent += other.Unsent
	t.Held += other.Held
	t.Errors += other.Errors
	t.Pending, t.Wasted = t.Jobs-t.Succeeded-t.Lost-t.Unknown, t.Refused+t.Errors
	t.LongestStallMs = max(t.LongestStallMs, milliseconds(other.longestStall))
}

// Summary is a run in numbers.
type Summary struct {
	tally
	// LatencyMs runs from a job's arrival to its success.
	LatencyMs Percentiles `json:"latency_ms"`
	// DelayMs is how long the held requests waited.
	DelayMs *Percentiles `json:"delay_ms,omitempty"`
	// FinishedMs is when the last job ended, or nil while any is pending.
	FinishedMs *float64 `json:"finished_ms"`
	// Fairness is Jain's index of the share of its jobs that each client got done: 1 when equal.
	Fairness float64 `json:"fairness"`
}

// Percentiles are by nearest rank.
type Percentiles struct {
	P50 float64 `json:"p50"`
	P95 float64 `json:"p95"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// ClientResult is one client's outcome, or a large fleet's.
type ClientResult struct {
	Name string `json:"name"`
	tally
}

// LimitResult counts the refusals that one limit caused.
type LimitResult struct {
	Title   message.Message `json:"title"`
	Cause   string          `json:"cause"`
	Refused int64           `json:"refused"`
	// WouldRefuse counts the requests that a dry run would have refused.
	WouldRefuse int64 `json:"would_refuse,omitempty"`
	// EffectiveLimit is what all replicas admit together, where that is more than the limit.
	EffectiveLimit int64 `json:"effective_limit,omitempty"`
}

// Peak is the most requests admitted on one budget in any span of a given length.
type Peak struct {
	Admitted int64   `json:"admitted"`
	SpanMs   float64 `json:"span_ms"`
	FirstMs  float64 `json:"first_ms"`
	LastMs   float64 `json:"last_ms"`
	// Unit is what Admitted counts, where that is not requests.
	Unit string `json:"unit,omitempty"`
}

// Result is what one server did with the scenario's jobs.
type Result struct {
	Server  string         `json:"server"`
	Summary Summary        `json:"summary"`
	Limits  []LimitResult  `json:"limits"`
	Clients []ClientResult `json:"clients"`
	// Peak spans the first rate limit's period, and Burst a second or a tenth of that period.
	Peak          *Peak          `json:"peak,omitempty"`
	Burst         *Peak          `json:"burst,omitempty"`
	Money         *Money         `json:"money,omitempty"`
	QuotaIncrease *QuotaIncrease `json:"quota_increase,omitempty"`
	Paces         []ClientPace   `json:"paces,omitempty"`
	// Sentences say the above in words, the headline first.
	Sentences []message.Message `json:"sentences"`
	Advice    []message.Message `json:"advice"`
	Attempts  []Record          `json:"attempts,omitzero"`
}

// Result closes a run that has advanced to its End.
func (r *Run) Result() Result {
	result := Result{Server: r.Policy.Server.Name, Limits: []LimitResult{}, Clients: []ClientResult{}}
	for _, m := range r.members {
		r.closeMember(m)
		result.Summary.add(&m.tally)
		if len(r.members) <= maxMemberRows {
			result.Clients = append(result.Clients, ClientResult{Name: m.name()})
		} else if m.place == 0 {
			result.Clients = append(result.Clients, ClientResult{Name: m.fleet.Name})
		}
		result.Clients[len(result.Clients)-1].add(&m.tally)
	}
	result.Summary.LatencyMs = r.latencies.percentiles()
	if result.Summary.Held > 0 {
		result.Summary.DelayMs = new(r.delays.percentiles())
	}
	result.Summary.Fairness = r.fairness()
	if result.Summary.Pending == 0 {
		result.Summary.FinishedMs = new(milliseconds(r.lastDone - r.Start))
	}
	for i := range r.Policy.Rules {
		rule := &r.Policy.Rules[i]
		limit := LimitResult{Title: rule.Title(), Cause: rule.Cause.String(), Refused: r.refusedBy[i]}
		if rule.DryRun {
			limit.Refused, limit.WouldRefuse = 0, limit.Refused
		}
		if copies := r.Policy.Copies(rule); copies > 1 {
			limit.EffectiveLimit = copies * rule.Limit.Limit
		}
		result.Limits = append(result.Limits, limit)
	}
	for _, meter := range r.meters {
		meter.release(r.End - 1)
	}
	result.Peak = r.highest(func(m *meter) *rollingPeak { return &m.period })
	result.Burst = r.highest(func(m *meter) *rollingPeak { return &m.instant })
	result.Money, result.QuotaIncrease = r.money(), r.quotaIncrease()
	result.Sentences = r.sentences(&result)
	if result.Advice = []message.Message{}; result.Summary.Unknown == 0 {
		r.advise(&result)
	}
	return result
}

// closeMember counts the stall that the end cut short, and the jobs that were never started.
func (r *Run) closeMember(m *member) {
	if m.underWay == 0 && m.nextArrival > m.lastEnd {
		m.stalledSince = min(m.nextArrival, r.End)
	}
	m.longestStall = max(m.longestStall, r.End-m.stalledSince)
	for m.nextArrival != arrival.End {
		r.fetchJob(m)
	}
}

func (r *Run) fairness() float64 {
	var sum, squares, clients float64
	for _, m := range r.members {
		if m.Jobs > 0 {
			share := float64(m.Succeeded) / float64(m.Jobs)
			sum, squares, clients = sum+share, squares+float64(share*share), clients+1
		}
	}
	if sum == 0 {
		return 1
	}
	return math.Round(sum*sum/(clients*squares)*1000) / 1000
}

func (r *Run) highest(of func(*meter) *rollingPeak) (highest *Peak) {
	for _, m := range r.members {
		if m.meter == nil {
			continue
		}
		if p := of(m.meter); p.most > 0 && (highest == nil || p.most > highest.Admitted) {
			highest = &Peak{p.most, milliseconds(p.span), milliseconds(p.first - r.Start), milliseconds(p.last - r.Start), r.primary.Unit}
		}
	}
	return highest
}
