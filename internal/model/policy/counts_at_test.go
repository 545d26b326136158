package policy_test

import (
	"testing"

	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

func TestALimitCanCountBeforeTheStageAtWhichItDecides(t *testing.T) {
	for countsAt, want := range map[string]policy.Outcome{"": policy.Admitted, `"counts_at": 1,`: policy.Refused} {
		s, _, err := scenario.Parse([]byte(`{"version": 1, "servers": [{"spending": "in_order", "limits": [
			{"algorithm": "fixed_window", "limit": 1, "period": "1m", "stage": 1, "routes": ["/a"]},
			{"algorithm": "fixed_window", "limit": 2, "period": "1m", "stage": 2, ` + countsAt + ` "counts": "all"}]}]}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := lastOutcome(&s, "/a", "/a", "/b"); got != want {
			t.Errorf("with %q the last request's outcome is %v", countsAt, got)
		}
	}
}

func TestARefusalCannotBeToldWhereAnEarlierLimitMayHaveComeFirst(t *testing.T) {
	s, _, err := scenario.Parse([]byte(`{"version": 1, "servers": [{"spending": "in_order",
		"unknown": [{"when": {"routes": ["/script"]}, "reason": "Lua"}], "limits": [
		{"algorithm": "fixed_window", "limit": 2, "period": "1m", "refusal": {"status": 503}},
		{"algorithm": "fixed_window", "limit": 1, "period": "1m", "routes": ["/a"]}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	if got := lastOutcome(&s, "/a", "/script", "/a"); got != policy.CannotTell {
		t.Errorf("the outcome is %v", got)
	}
}

func lastOutcome(s *scenario.Scenario, paths ...string) policy.Outcome {
	p, records := policy.New(&s.Resolved().Servers[0]), policy.Records{}
	var v policy.Verdict
	for _, path := range paths {
		class, caller := p.Classify(&match.Request{Method: "GET", Path: path, Peer: "192.0.2.1"})
		binding := p.Bind(records, caller)
		binding.Check(1, &policy.Request{Class: class}, &v)
		binding.Commit(&v)
	}
	return v.Outcome
}
