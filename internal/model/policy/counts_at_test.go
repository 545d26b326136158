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
		p, records := policy.New(&s.Resolved().Servers[0]), policy.Records{}
		var v policy.Verdict
		for _, path := range []string{"/a", "/a", "/b"} {
			class, caller := p.Classify(&match.Request{Method: "GET", Path: path, Peer: "192.0.2.1"})
			binding := p.Bind(records, caller)
			binding.Check(1, &policy.Request{Class: class}, &v)
			binding.Commit(&v)
		}
		if v.Outcome != want {
			t.Errorf("with %q the last request's outcome is %v", countsAt, v.Outcome)
		}
	}
}
