package conform_test

import (
	"encoding/json"
	"strings"
	"testing"

	"ratescope/internal/change/verify"
	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/random"
	"ratescope/internal/model/scenario"
	"ratescope/internal/traffic"
	"ratescope/internal/traffic/inspect"
	"ratescope/internal/traffic/record"
)

func policyOf(t *testing.T, server string) *policy.Policy {
	s, _, err := scenario.Parse([]byte("version: 1\nservers:\n  - { dialect: none, " + server + " }"))
	if err != nil {
		t.Fatal(err)
	}
	return policy.New(&s.Resolved().Servers[0])
}

// fill adds bursts from two keys, as a server with a policy answered them.
func fill(capture *inspect.Capture, server *policy.Policy, seed int64) {
	wire := verify.Simulate(server, 1_800_000_000*traffic.Second)
	wire.Latency, wire.Random = 200*traffic.Millisecond, random.New(seed)
	for range 30 {
		r := match.Request{Method: "GET", Path: "/items"}.WithKey(match.KeyPlace{}, []string{"pro_s3cret", "free_s3cret"}[wire.Random.UpTo(1)])
		wire.SleepUntil(wire.Now() + wire.Random.UpTo(2*traffic.Second))
		for _, a := range wire.Send(r, 1+int(wire.Random.UpTo(14)), 15) {
			capture.Add(&record.Exchange{
				Timeline: record.Between(a.Sent, a.Received), Method: "GET", URL: "https://api.test/items", RequestHeaders: r.Headers,
				Status: a.Response.Status, ResponseHeaders: a.Response.Headers, Body: a.Response.Body,
			})
		}
	}
}

func TestAPolicyExplainsItsOwnTrafficAndNotAnothers(t *testing.T) {
	for seed, terms := range []string{
		"token_bucket", "gcra, burst: 2, queue: 5", "token_bucket, refill_step: 1s", "fixed_window", "fixed_window, anchor: first_request",
		"fixed_window, lockout: 8s", "sliding_log", "sliding_window", "sliding_window, counts: all, anchor: first_request",
	} {
		for limit, want := range map[string]string{"9": "conform.summary", "1": "conform.summary.differs", "90": "conform.summary.doubts"} {
			written := "limits: [{ period: 4s, algorithm: " + terms + ", limit: "
			capture := inspect.NewFile()
			capture.UsePolicy(policyOf(t, written+limit+" }]"), "")
			fill(capture, policyOf(t, written+"9 }]"), int64(seed))
			// A queue of the same length may be full at any rate.
			if got := capture.Outline().Policy; got.Summary.Code != want && (limit != "90" || seed != 1) {
				t.Errorf("%s, %s: %s %+v", terms, limit, got.Summary.Text, got.Findings)
			}
		}
	}
}

func TestPlansAreToldBeforeKeysAreDroppedAndNeverGuessedAfter(t *testing.T) {
	p := policyOf(t, "plans: [{ name: pro, when: { key: { prefix: pro_ } } }, { name: free }], limits: [{ plans: [free], algorithm: gcra, limit: 5, period: 4s }]")
	early, late := inspect.NewFile(), inspect.NewFile()
	early.UsePolicy(p, "")
	fill(early, p, 1)
	fill(late, p, 1)
	late.UsePolicy(p, "")
	written, _ := json.Marshal([]any{early.Report(), early.Rows(early.List(inspect.Filter{All: true}))})
	if text := string(written); strings.Contains(text, "s3cret") || !strings.Contains(text, `"plan":"pro"`) || len(early.Report().Policy.Findings) > 0 {
		t.Error(text)
	}
	if got := late.Report().Policy; got.Checked > 0 || got.Unknown != late.Kept {
		t.Errorf("%+v", got)
	}
}
