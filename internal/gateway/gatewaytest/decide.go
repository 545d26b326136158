package gatewaytest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

// Decider answers requests by a policy, and keeps its counters.
type Decider struct {
	Policy *policy.Policy
	// Warnings are those that reading the policy as a file gave.
	Warnings []string
	records  policy.Records
}

// Decision is a policy's answer. Status is set for a refusal, and Delay for a request that is held.
type Decision struct {
	Refused, Unknown bool
	Status           int
	Delay            time.Duration
	Class            *policy.Class
	// End frees the request's slots. Decide has called it already.
	End func()
}

// NewDecider passes the server through a scenario file, so that it fails on whatever a user could not save and open.
func NewDecider(server scenario.Server) (*Decider, error) {
	if server.Limits == nil {
		server.Limits = []scenario.Limit{}
	}
	text, err := json.Marshal(scenario.Scenario{Version: scenario.Version, Servers: []scenario.Server{server}})
	if err != nil {
		return nil, err
	}
	s, warnings, err := scenario.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%w in %s", err, text[:min(len(text), 4000)])
	}
	d := &Decider{Policy: policy.New(&s.Resolved().Servers[0]), records: policy.Records{}}
	for _, warning := range warnings {
		d.Warnings = append(d.Warnings, warning.Text)
	}
	return d, nil
}

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// Decide takes a request that is answered at once, at a time since the start.
func (d *Decider) Decide(r Request, at time.Duration) Decision {
	decision := d.Begin(r, at)
	decision.End()
	return decision
}

// Begin takes a request that stays in flight until its decision's End.
func (d *Decider) Begin(r Request, at time.Duration) Decision {
	class, caller := d.Policy.Classify(r.AsMatched())
	binding, request := d.Policy.Bind(d.records, caller), &policy.Request{Class: class}
	var v policy.Verdict
	binding.Check(start.Add(at).UnixNano(), request, &v)
	binding.Commit(&v)
	decision := Decision{
		Refused: v.Outcome == policy.Refused, Unknown: v.Outcome == policy.CannotTell, Delay: time.Duration(v.Delay), Class: class,
		End: func() { binding.Settle(request, &v) },
	}
	if decision.Refused {
		decision.Status = int(cmp.Or(binding.Budgets[v.Budget].Rule.Answer.Status, d.Policy.Server.Custom.RefusalStatus, 429))
	}
	return decision
}

// Compare decides answered requests a millisecond apart. It counts those that are unknown, and fails at the first that
// is decided otherwise than it was answered.
func Compare(server scenario.Server, requests []Request) (unknown int, err error) {
	d, err := NewDecider(server)
	if err != nil {
		return 0, err
	}
	for i, r := range requests {
		switch got := d.Decide(r, time.Duration(i)*time.Millisecond); {
		case got.Unknown:
			unknown++
		case got.Refused != r.Refused || got.Refused && got.Status != r.Status:
			return unknown, fmt.Errorf("request %d, %+v: the policy has refused=%v, status %d", i, r, got.Refused, got.Status)
		case !got.Refused && got.Class.Denied != 0 && got.Class.Denied != r.Status:
			return unknown, fmt.Errorf("request %d, %+v: the policy denies it with %d", i, r, got.Class.Denied)
		}
	}
	return unknown, nil
}

// MustParse reads a scenario, or ends the test.
func MustParse(t testing.TB, text string) scenario.Scenario {
	t.Helper()
	s, _, err := scenario.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return s
}
