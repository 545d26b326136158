// Package plan works out how to send a batch of jobs through an API's limits, and checks the answer by simulation.
package plan

import (
	"errors"
	"slices"
	"strings"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
)

// Limits on a request.
const (
	MaxJobs     = 10_000_000
	MaxCSVBytes = 100_000_000
	maxLimits   = 8
	maxWorkers  = 64
	maxInFlight = 100_000
)

const assumedLatency = scenario.Duration(time.Second)

// Request is a batch as people describe it. An error about it names the field in its parameter "input".
type Request struct {
	// Jobs is how many there are. CSV is a table with a row for each, or JSONL with a line for each, instead.
	Jobs string `json:"jobs,omitempty"`
	CSV  string `json:"csv,omitempty"`
	// Limits are written like "500/min" or "200000tokens/min".
	Limits []string `json:"limits"`
	// Costs are written like "tokens=1500" or "tokens=prompt+reply", where the names are the table's columns.
	Costs []string `json:"costs,omitempty"`
	// Latency is how long a response takes, and LatencyPerToken what each token of output adds.
	Latency         string `json:"latency,omitempty"`
	LatencyPerToken string `json:"latency_per_token,omitempty"`
	// MaxTokens is what each request reserves for its output. Returned says that the unused part comes back.
	MaxTokens string `json:"max_tokens,omitempty"`
	Returned  bool   `json:"returned,omitempty"`
	// Workers is how many separate processes share the key.
	Workers string `json:"workers,omitempty"`
	// MaxInFlight is the API's limit on requests at once.
	MaxInFlight string `json:"max_in_flight,omitempty"`
	// Spent is what is gone of the quotas, written like "4000" or "2M tokens".
	Spent []string `json:"spent,omitempty"`
	// Resets is when the daily quotas start again, written like "00:00 UTC" or "5h". It counts from Now.
	Resets string `json:"resets,omitempty"`
	Now    int64  `json:"now_ms,omitempty"`
}

// about marks an error with the field of the Request that caused it.
func about(input string, err error) error {
	var m message.Message
	if !errors.As(err, &m) {
		return err
	}
	if m.Params == nil {
		m.Params = map[string]any{}
	}
	m.Params["input"] = input
	return m
}

func fault(input, code string, pairs ...any) error { return about(input, message.New(code, pairs...)) }

// shown cuts a user's text to what an error can quote.
func shown(text string) string {
	if letters := []rune(strings.TrimSpace(text)); len(letters) > 60 {
		return string(letters[:60]) + "…"
	}
	return strings.TrimSpace(text)
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// count is 0 for a field that was left empty.
func count(input, text string, most int64) (int64, error) {
	n, rest, ok := scenario.CutCount(text)
	if !isBlank(text) && (!ok || rest != "" || n < 1 || n > most) {
		return 0, fault(input, "plan.bad_count", "field", message.New("plan.field."+input), "got", shown(text), "most", most)
	}
	return n, nil
}

func duration(input, text string, most time.Duration) (scenario.Duration, error) {
	length, ok := scenario.ParseDuration(text)
	if !isBlank(text) && (!ok || length < 0 || time.Duration(length) > most) {
		return 0, fault(input, "plan.bad_duration", "field", message.New("plan.field."+input), "got", shown(text), "most", most)
	}
	return length, nil
}

// batch is a request that has been read.
type batch struct {
	jobs, workers int64
	// server has sliding logs, which stand for any algorithm. costs are fixed, or list every job.
	server scenario.Server
	costs  []scenario.Cost
	notes  []message.Message
	// upstream is the API, if the file of jobs shows it.
	upstream string
	spent    []scenario.Spending
	// untilReset is the time from now to the daily quotas' reset, or 0 if that is not known.
	now        time.Time
	untilReset time.Duration
}

func (r *Request) read() (*batch, error) {
	b := &batch{server: scenario.Server{Dialect: "ietf"}}
	maxTokens, err := r.readNumbers(b)
	if err != nil {
		return nil, err
	}
	if err := r.readLimits(b); err != nil {
		return nil, err
	}
	if err := r.readQuotas(b); err != nil {
		return nil, err
	}
	sums, err := readCosts(r.Costs)
	if err != nil {
		return nil, about("costs", err)
	}
	if maxTokens > 0 || b.server.LatencyPerUnit > 0 {
		if sums, err = splitOffOutput(sums); err != nil {
			return nil, about("costs", err)
		}
	}
	if sums, err = b.matchUnits(sums, r.CSV != ""); err != nil {
		return nil, about("costs", err)
	}
	if err := b.measure(sums, r.CSV); err != nil {
		return nil, err
	}
	b.workers = min(b.workers, b.jobs)
	b.reserve(maxTokens, r.Returned)
	return b, nil
}

func (r *Request) readNumbers(b *batch) (maxTokens int64, err error) {
	var errs [5]error
	b.jobs, errs[0] = count("jobs", r.Jobs, MaxJobs)
	b.workers, errs[1] = count("workers", r.Workers, maxWorkers)
	maxTokens, errs[2] = count("max_tokens", r.MaxTokens, 1e9)
	b.server.Latency, errs[3] = duration("latency", r.Latency, 24*time.Hour)
	b.server.LatencyPerUnit, errs[4] = duration("latency_per_token", r.LatencyPerToken, time.Minute)
	if first := slices.IndexFunc(errs[:], func(err error) bool { return err != nil }); first >= 0 {
		return 0, errs[first]
	}
	if (b.jobs == 0) == (r.CSV == "") {
		return 0, fault("jobs", "plan.no_jobs")
	}
	if b.server.LatencyPerUnit > 0 {
		b.server.LatencyUnit = outputUnit
	} else if isBlank(r.Latency) {
		b.server.Latency = assumedLatency
		b.notes = append(b.notes, message.New("plan.assumed_latency", "latency", time.Duration(assumedLatency)))
	}
	b.workers = max(b.workers, 1)
	return maxTokens, nil
}

func (r *Request) readLimits(b *batch) error {
	for _, text := range slices.DeleteFunc(slices.Clone(r.Limits), isBlank) {
		rate, err := scenario.ParseRate(text)
		if err != nil {
			return about("limits", err)
		}
		b.server.Limits = append(b.server.Limits, rate.Limit(scenario.SlidingLog))
	}
	if n := len(b.server.Limits); n == 0 || n > maxLimits {
		return fault("limits", "plan.limit_count", "most", maxLimits)
	}
	slots, err := count("max_in_flight", r.MaxInFlight, maxInFlight)
	if slots > 0 {
		b.server.Limits = append(b.server.Limits, scenario.Limit{Algorithm: scenario.Concurrency, Limit: slots})
	}
	if slots > 0 && slots < b.workers {
		return fault("workers", "plan.too_many_workers", "workers", b.workers, "slots", slots)
	}
	return err
}
