package policy_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ratescope/internal/model/dialect"
	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

const onePerMinute = "algorithm: fixed_window, limit: 1, period: 1m"

func mustScenario(t testing.TB, server string) scenario.Scenario {
	t.Helper()
	s, warnings, err := scenario.Parse([]byte("version: 1\nservers:\n  - " + strings.TrimSpace(server)))
	if err != nil || warnings != nil {
		t.Fatal(err, warnings)
	}
	return s
}

func mustPolicy(t testing.TB, server string) *policy.Policy {
	t.Helper()
	return policy.New(&mustScenario(t, server).Resolved().Servers[0])
}

// request reads "POST /a?b=1, Name: value, peer: 10.0.0.1". A semicolon in a value stands for a comma.
func request(written string) match.Request {
	parts := strings.Split(written, ", ")
	method, target, _ := strings.Cut(parts[0], " ")
	r := match.Request{Method: method, Host: "api.test", Peer: "192.0.2.1"}.With(match.PathPart, target)
	for _, header := range parts[1:] {
		if name, value, _ := strings.Cut(strings.ReplaceAll(header, ";", ","), ": "); name == "peer" {
			r.Peer = value
		} else {
			r = r.With(match.HeaderPart(name), value)
		}
	}
	return r
}

// play sends each request at one instant. A step is "STATUS REQUEST", with a star after a status that a dry run would refuse.
func play(t *testing.T, p *policy.Policy, steps ...string) {
	t.Helper()
	records, answers := policy.Records{}, dialect.New(p.Server)
	for i, step := range steps {
		want, written, _ := strings.Cut(step, " ")
		class, caller := p.Classify(new(request(written)))
		binding, verdict := p.Bind(records, caller), new(policy.Verdict)
		binding.Check(int64(time.Hour), &policy.Request{Class: class}, verdict)
		binding.Commit(verdict)
		got := fmt.Sprint(answers.Render(binding, verdict).Status) + strings.Repeat("*", min(int(verdict.WouldRefuse), 1))
		if got != want {
			t.Errorf("step %d, %s: got %s", i+1, step, got)
		}
	}
}

func TestARouteCoversEachSpellingAndOnlyItsMethod(t *testing.T) {
	play(t, mustPolicy(t, `limits: [{ `+onePerMinute+`, routes: [POST /login, "/v1/users/{id}/export"] }]`),
		"200 POST /login", "429 POST /Login", "429 POST //login", "429 POST /%6cogin", "429 POST /a/../login/", "200 GET /login",
		"200 POST /loginx", "429 GET /v1/users/7/export", "200 GET /v1/users/export", "200 GET /v1/users/7")
}

func TestPlansAndExemptKeys(t *testing.T) {
	play(t, mustPolicy(t, `
    caller: { key: { query: key } }
    plans: [{ name: pro, when: { any: [{ key: { prefix: pro_ } }, { header: { name: X-Plan, is: pro } }] } }, { name: free }]
    limits: [{ `+onePerMinute+`, plans: free, exempt: [ops_*] }]`),
		"200 GET /?key=a", "429 GET /?key=a", "200 GET /?key=b", "200 GET /?key=a, X-Plan: pro",
		"200 GET /?key=pro_1", "200 GET /?key=pro_1", "200 GET /?key=ops_1", "200 GET /?key=ops_1")
}

func TestOnlyATrustedProxyNamesTheCaller(t *testing.T) {
	const limit = "\n    limits: [{ " + onePerMinute + ", scope: ip }]"
	play(t, mustPolicy(t, `caller: { proxies: [10.0.0.0/8] }`+limit),
		"200 GET /, peer: 10.0.0.1, X-Forwarded-For: 1.1.1.1", "429 GET /, peer: 10.0.0.2, X-Forwarded-For: 9.9.9.9; 1.1.1.1; 10.0.0.7",
		"429 GET /, peer: 1.1.1.1, X-Forwarded-For: 2.2.2.2", "200 GET /, peer: 10.0.0.1, X-Forwarded-For: 2.2.2.2")
	play(t, mustPolicy(t, `caller: { proxies: [10.0.0.0/8], hops: 1 }`+limit),
		"200 GET /, peer: 10.0.0.1, X-Forwarded-For: 1.1.1.1; 10.0.0.7", "429 GET /, peer: 10.0.0.1, X-Forwarded-For: 2.2.2.2; 10.0.0.7")
}

func TestALimitCountsBySeveralValues(t *testing.T) {
	steps := []string{"200 GET /a, X-Id: 1", "429 GET /a, X-Id: 1, peer: 192.0.2.9", "200 GET /b, X-Id: 1", "200 GET /a"}
	for missing, more := range map[string][]string{
		"address": {"429 GET /a", "200 GET /a, peer: 192.0.2.9"}, "skip": {"200 GET /a"}, "share": {"429 GET /a, peer: 192.0.2.9"},
	} {
		play(t, mustPolicy(t, `limits: [{ `+onePerMinute+`, by: [header:X-Id, path], when_missing: `+missing+` }]`), append(steps, more...)...)
	}
}

func TestLimitsAreSpentTogetherOrInOrder(t *testing.T) {
	const limits = `
    limits:
      - { algorithm: fixed_window, limit: 3, period: 1m, refusal: { status: 503 } }
      - { ` + onePerMinute + `, routes: [/b] }`
	play(t, mustPolicy(t, limits), "200 GET /b", "429 GET /b", "429 GET /b", "200 GET /a", "200 GET /a", "503 GET /a")
	play(t, mustPolicy(t, "spending: in_order"+limits), "200 GET /b", "429 GET /b", "429 GET /b", "503 GET /a", "503 GET /b")
}

func TestADryRunRefusesNothingAndStillSpends(t *testing.T) {
	play(t, mustPolicy(t, `
    limits:
      - { `+onePerMinute+`, budget: zone, routes: [/trial], dry_run: true }
      - { `+onePerMinute+`, budget: zone }`), "200 GET /trial", "200* GET /trial", "429 GET /login")
}

func TestUnknownCoversOnlyTheRequestsThatItMust(t *testing.T) {
	play(t, mustPolicy(t, `
    values: [{ name: scripted, unknown: Lua sets it. }]
    limits:
      - { algorithm: fixed_window, limit: 2, period: 1m, except_routes: [/free] }
      - { `+onePerMinute+`, when: { routes: [/lua], value: { name: scripted, is: 1 } } }`),
		"200 GET /a", "501 GET /lua", "501 GET /a", "429 GET /a", "200 GET /free", "200 GET /a, peer: 192.0.2.9")
}

func TestAnUnknownRequestMayHaveSpentAnyCounterOrByTheRoomiestLimit(t *testing.T) {
	play(t, mustPolicy(t, `
    values: [{ name: who, first: [{ when: { routes: [/lua] }, text: "{scripted}" }], otherwise: "{address}" }, { name: scripted, unknown: Lua. }]
    limits: [{ algorithm: fixed_window, limit: 2, period: 1m, by: [who] }]`), "501 GET /lua", "200 GET /a", "501 GET /a", "429 GET /a")
	play(t, mustPolicy(t, `
    limits:
      - { `+onePerMinute+`, budget: zone, when: { routes: [/lua], unknown: Lua. } }
      - { algorithm: fixed_window, limit: 3, period: 1m, budget: zone }`), "501 GET /lua", "501 GET /lua", "200 GET /a", "501 GET /a")
}

func TestWhatALogLacksIsUnknownOnlyWhereItMatters(t *testing.T) {
	p := mustPolicy(t, `limits: [{ `+onePerMinute+`, scope: ip, routes: [POST /login] }]`)
	for path, want := range map[string]string{"/login": "&{method }", "/home": "<nil>"} {
		class, _ := p.Classify(&match.Request{Path: path, Peer: "192.0.2.1", Lacks: func(part match.Part) bool { return part == match.MethodPart }})
		if got := fmt.Sprint(class.Unknown); got != want {
			t.Errorf("%s: %s", path, got)
		}
	}
}

func TestALimitOrACauseHasItsOwnAnswer(t *testing.T) {
	p := mustPolicy(t, `
    refusals: { rate: { status: 403, body: 'wait ${retry_after} s', headers: { X-Why: rate } } }
    limits: [{ `+onePerMinute+`, refusal: { headers: { X-Cap: '${limit}' }, retry_after: none } }]`)
	binding, verdict := p.Bind(policy.Records{}, policy.Caller{}), new(policy.Verdict)
	for range 2 {
		binding.Check(int64(time.Hour), &policy.Request{Class: p.ClassOfRoute("/")}, verdict)
		binding.Commit(verdict)
	}
	got := dialect.New(p.Server).Render(binding, verdict)
	if headers := fmt.Sprint(got.Headers); got.Status != 403 || got.Body != "wait 60 s" || !strings.HasSuffix(headers, "[X-Cap 1] [X-Why rate]]") ||
		strings.Contains(headers, "Retry-After") {
		t.Errorf("%+v", got)
	}
}

func TestHiddenKeysDecideAlike(t *testing.T) {
	s := mustScenario(t, `
    values: [{ name: tier, from: key, table: { sk-hunter2: gold } }]
    limits: [{ `+onePerMinute+`, scope: global, exempt: [sk-hunter3], when: { not: { value: { name: tier, is: gold } } } }]`)
	hidden := s.WithKeysHidden()
	if text := fmt.Sprint(hidden.Servers[0].Values, hidden.Servers[0].Limits[0].Exempt); strings.Contains(text, "hunter") {
		t.Error(text)
	}
	for _, each := range []scenario.Scenario{s, hidden} {
		play(t, policy.New(&each.Resolved().Servers[0]),
			"200 GET /", "200 GET /, X-API-Key: sk-hunter2", "200 GET /, X-API-Key: sk-hunter3", "429 GET /, X-API-Key: sk-hunter4")
	}
}

func BenchmarkClassify(b *testing.B) {
	for _, count := range []int{100, 1000, 10_000, 100_000} {
		keys := make([]string, count)
		for i := range keys {
			keys[i] = fmt.Sprint("key-", i)
			if i%2 == 0 {
				keys[i] = fmt.Sprintf("10.%d.%d.%d/32", i>>16, i>>8&255, i&255)
			}
		}
		classifier := mustPolicy(b, `limits: [{ `+onePerMinute+`, exempt: [`+strings.Join(keys, ", ")+`] }]`).NewClassifier()
		r := request("GET /a, X-API-Key: unlisted")
		b.Run(fmt.Sprint(count, " listed"), func(b *testing.B) {
			for b.Loop() {
				classifier.Classify(&r)
			}
		})
	}
}
