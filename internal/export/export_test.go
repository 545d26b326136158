package export

import (
	"encoding/json"
	"fmt"
	goformat "go/format"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"ratescope/internal/export/plain"
	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/gatewaytest"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
	"ratescope/internal/presets"
)

var enforcers = []string{"nginx", "haproxy", "traefik", "express", "go", "envoy-gateway"}

func withLimits(t *testing.T, limits, clients string) scenario.Scenario {
	return gatewaytest.MustParse(t, `{"version": 1, "duration": "1m", "servers": [{"limits": [`+limits+`]}], "clients": [`+clients+`]}`)
}

func mustExport(t *testing.T, target string, s scenario.Scenario) *Exported {
	t.Helper()
	exported, err := Export(target, s, Options{})
	if err != nil {
		written, _ := json.Marshal(s.Servers)
		t.Fatalf("%s: %v for %s", target, err, written)
	}
	return exported
}

type dice struct{ *rand.Rand }

func (d dice) upTo(most int64) int64 { return 1 + d.Int64N(most) }

func (d dice) some(of ...string) (chosen []string) {
	for range d.IntN(3) {
		chosen = append(chosen, of[d.IntN(len(of))])
	}
	return chosen
}

var (
	drawnRoutes = []string{"/a", "/a/b", "=/a", "=/a/b", "/a*", "/c", "/a/*/c", "/*/b", "/a b", "=/c/x.y", "=/**/*.json"}
	drawnPaths  = []string{"/", "/a", "/a/b", "/a/b/c", "/a/x/c", "/ab", "/c", "/c/b", "/a b/c", "/c/x.y", "/c/xzy", "/a/d.json", "/d.json"}
)

// drawLimit gives a limit that the target can express in full.
func (d dice) drawLimit(target string) scenario.Limit {
	limit := scenario.Limit{Algorithm: scenario.TokenBucket, Limit: d.upTo(4), Period: scenario.Period(time.Second)}
	limit.Scope = []string{"ip", "key", "global", "network"}[d.IntN(4)]
	limit.Routes, limit.ExceptRoutes = d.some(drawnRoutes...), d.some(drawnRoutes...)
	limit.Exempt = d.some("10.0.1.0/24", "10.0.1.1", "10.0.2.2")
	switch {
	case target == "haproxy" && d.IntN(5) == 0:
		limit.Algorithm, limit.Period = scenario.Concurrency, 0
	case target == "nginx":
		limit.Burst, limit.Queue = d.upTo(5), d.Int64N(3)
	case target == "haproxy":
		limit.Algorithm, limit.Anchor, limit.Rounding = scenario.SlidingWindow, "first_request", "floor"
		limit.Limit, limit.Period = 1+d.upTo(8), scenario.Period(d.upTo(4000))*scenario.Period(time.Millisecond)
		limit.Counts = []string{"admitted", "all"}[d.IntN(2)]
	default:
		// Each of Traefik's routers counts apart, so only one route and one kind of caller can be exact.
		limit.Scope, limit.Routes = "ip", nil
		limit.ExceptRoutes = slices.DeleteFunc(limit.ExceptRoutes, func(route string) bool { return strings.Contains(route, "*") })
		limit.Burst, limit.MaxHold, limit.ForgetAfter = d.upTo(9), scenario.Duration(500*time.Millisecond/time.Duration(limit.Limit)), 2e9
	}
	return limit
}

func (d dice) drawScenario(target string) scenario.Scenario {
	server := scenario.Server{Latency: scenario.Duration(700 * time.Millisecond), Limits: []scenario.Limit{d.drawLimit(target)}}
	for target != "traefik" && len(server.Limits) < 3 && d.IntN(3) > 0 {
		server.Limits = append(server.Limits, d.drawLimit(target))
	}
	// The usual places of a key have many more cases, which take long to compare.
	if d.IntN(6) > 0 {
		server.Caller.Key.Header = "X-API-Key"
	}
	s := scenario.Scenario{Version: 1, Seed: new(d.upTo(1000)), Duration: scenario.Duration(10 * time.Second)}
	s.Servers = []scenario.Server{server}
	for _, path := range slices.Concat(drawnPaths, drawnPaths) {
		s.Clients = append(s.Clients, scenario.Client{
			Route: path, IP: fmt.Sprintf("10.0.%d.%d", d.upTo(2), d.upTo(2)), Key: fmt.Sprint(d.upTo(3)), Account: fmt.Sprint(d.upTo(2)),
			Traffic: scenario.Traffic{Pattern: "poisson", RatePerS: new(1.5)},
		})
	}
	return s
}

func TestAnExportOfWhatATargetCanExpressReadsBackAsTheSame(t *testing.T) {
	for _, target := range enforcers[:3] {
		d, refusing := dice{rand.New(rand.NewPCG(14, 1))}, 0
		for range 12 {
			s := d.drawScenario(target)
			exported, err := Export(target, s, Options{})
			if err != nil && strings.Contains(err.Error(), "has no limit") || err == nil && len(exported.Differences) > 0 && target == "traefik" {
				continue
			} else if err != nil || len(exported.Differences) > 0 || !exported.Difference.Same {
				t.Fatalf("%s: %v %+v", target, err, exported)
			} else if exported.Difference.Exported.Refused > 0 {
				refusing++
			}
		}
		if refusing < 6 {
			t.Errorf("%s: only %d scenarios refuse anything, and say that the export is the same", target, refusing)
		}
	}
}

func TestAnExportHasNoTrapThatItDoesNotList(t *testing.T) {
	s := gatewaytest.MustParse(t, `
version: 1
servers:
  - caller: { key: { header: X-API-Key }, proxies: [10.0.0.0/8] }
    limits:
      - { algorithm: token_bucket, limit: 10, period: 1s, except_routes: [/health] }
      - { routes: [POST /login], scope: ip, algorithm: token_bucket, limit: 5, period: 1m, exempt: [192.0.2.0/24] }
`)
	listedAs := map[string]string{
		"traefik.excluded": "export.traefik_proxies", "traefik.forgets": "export.traefik_forgets", "envoy-gateway.forgets": "export.eg_forgets",
	}
	for _, target := range []string{"nginx", "haproxy", "traefik", "envoy-gateway"} {
		exported := mustExport(t, target, s)
		said, _ := json.Marshal([]any{exported.Differences, exported.Notes})
		for _, trap := range mustImport(t, exported.Text).Traps {
			if code, isKnown := listedAs[trap.Code]; trap.Severity != config.Hint && (!isKnown || !strings.Contains(string(said), code)) {
				t.Errorf("%s: %s", target, trap.Says.Text)
			}
		}
	}
}

func TestEveryPresetExportsOrSaysWhyNot(t *testing.T) {
	for _, name := range presets.Names {
		text, _ := presets.Text(name)
		for _, target := range enforcers {
			exported, err := Export(target, gatewaytest.MustParse(t, string(text)), Options{})
			if err != nil && !strings.Contains(err.Error(), "left out") || err == nil && exported.Difference == nil {
				t.Errorf("%s to %s: %v", name, target, err)
			}
		}
	}
}

func TestTheNearestLimitIsComparedBySimulation(t *testing.T) {
	s := withLimits(t, `{"algorithm": "fixed_window", "limit": 10, "period": "10s", "scope": "ip"}`,
		`{"traffic": {"pattern": "boundary", "size": 10, "spread": "400ms"}}`)
	exported := mustExport(t, "nginx", s)
	want := "On this scenario's traffic, nginx admits 10 and refuses 10, where the scenario admits 20 and refuses 0."
	if got := exported.Difference.Says.Text; got != want || exported.Notes[0].Code != "export.as_bucket" {
		t.Errorf("%s %v", got, exported.Notes)
	}
}

func TestWhatATargetLacksIsSaid(t *testing.T) {
	const bucket = `{"algorithm": "token_bucket", "limit": 5, "period": "1s"`
	for _, c := range []struct{ target, limits, code string }{
		{"nginx", `{"algorithm": "calendar", "limit": 100, "period": "day"}`, "export.other_terms"},
		{"nginx", `{"algorithm": "gcra", "limit": 100, "period": "1h"}`, "export.other_terms"},
		{"nginx", bucket + `}, ` + bucket + `, "unit": "tokens"}`, "export.no_units"},
		{"haproxy", strings.Repeat(bucket+`}, `, 3) + bucket + `, "name": "fourth"}`, "export.haproxy_slots"},
		{"traefik", bucket + `, "burst": 50}`, "export.traefik_forgets"},
		{"traefik", bucket + `}, ` + bucket + `, "routes": ["/b"]}`, "export.traefik_per_router"},
		{"express", bucket + `, "queue": 5}`, "export.no_queue"},
		{"haproxy", `{"algorithm": "sliding_window", "limit": 100, "period": "1h", "forget_after": "1m"}`, "export.never_forgets"},
		{"go", bucket + `, "lockout": "1m"}`, "export.no_lockout"},
	} {
		notes, _ := json.Marshal(mustExport(t, c.target, withLimits(t, c.limits, "")))
		if !strings.Contains(string(notes), c.code) {
			t.Errorf("%s: no %s in %s", c.target, c.code, notes)
		}
	}
}

func TestAClientThatObeysAnExportsRetryAfterIsAdmitted(t *testing.T) {
	for _, target := range enforcers[:3] {
		for _, terms := range []string{
			`"limit": 1, "period": "3s"`, `"limit": 7, "period": "1m"`, `"limit": 5, "period": "1s", "counts": "all"`,
		} {
			s := withLimits(t, `{"algorithm": "token_bucket", `+terms+`}`,
				`{"traffic": {"pattern": "batch", "size": 40}, "strategy": {"kind": "retry_after", "max_in_flight": 1, "max_attempts": 2}}`)
			s.Duration = scenario.Duration(time.Hour)
			if got := mustExport(t, target, s).Difference.Exported; got.Lost > 0 || got.Admitted != 40 {
				t.Errorf("%s, %s: %+v", target, terms, got)
			}
		}
	}
}

func TestNamesAndRoutesStayTextInAnExport(t *testing.T) {
	const hostile = "zz\n}; deny all; '\"`${a}{{b}}*/ \\ #\u2028\r"
	limit := scenario.Limit{
		Name: hostile, Budget: hostile, Algorithm: scenario.TokenBucket, Limit: 5, Period: scenario.Period(time.Second),
		Routes: []string{"/" + hostile + "z"}, ExceptRoutes: []string{"=/" + hostile + "z/a"}, Exempt: []string{hostile, "fe80::1%" + hostile},
	}
	s := withLimits(t, "", "")
	s.Name, s.Servers[0].Name, s.Servers[0].Limits = hostile, hostile, []scenario.Limit{limit}
	if text := mustExport(t, "envoy-gateway", s).Text; checkSchemas(text) != nil || strings.ContainsAny(text, "\r\u2028") || strings.Contains(text, "{{") {
		t.Errorf("envoy-gateway: %v\n%s", checkSchemas(text), text)
	}
	for _, target := range enforcers[:5] {
		text := mustExport(t, target, s).Text
		for _, part := range []string{"zz\n", "; deny", "'\"", "${a", "{{b", "*/ ", " \\ ", "\u2028", "\r"} {
			if strings.Contains(text, part) {
				t.Errorf("%s has %q:\n%s", target, part, text)
			}
		}
		if formatted, err := goformat.Source([]byte(text)); target == "go" && string(formatted) != text {
			t.Errorf("gofmt: %v\n%s", err, text)
		}
	}
	if _, err := Export("nginx", s, Options{KeyHeader: "a;b"}); err == nil {
		t.Error("a header's name may have a semicolon")
	}
}

func TestEachDifferenceHasARequestThatShowsIt(t *testing.T) {
	const bucket = `"limits": [{"algorithm": "token_bucket", "limit": 5, "period": "1s"`
	for _, c := range []struct{ targets, server, code, example string }{
		{"nginx haproxy traefik express go", `"unknown": [{"when": {"routes": ["/lua"]}, "reason": "A script."}], ` + bucket + `, "scope": "ip"}]`, "export.unknown", "/lua"},
		{"nginx haproxy express go", bucket + `, "exempt": ["` + match.Hidden("secret") + `"]}]`, "export.hidden_keys", match.Hidden("secret")},
		{"nginx haproxy traefik express", `"costs": [{"route": "/search", "cost": 3}], ` + bucket + `, "scope": "ip"}]`, "export.no_costs", "/search"},
		{"nginx", `"caller": {"proxies": ["10.0.0.0/8"], "hops": 2}, ` + bucket + `, "scope": "ip"}]`, "export.no_proxies", "GET"},
		{"traefik", `"caller": {"key": {"header": "Authorization"}}, ` + bucket + `}]`, "export.traefik_token", "bearer  "},
		{"traefik", `"caller": {"proxies": ["10.0.0.0/8"]}, ` + bucket + `, "scope": "ip"}]`, "export.traefik_ipv6", "2001:db8::"},
	} {
		for target := range strings.FieldsSeq(c.targets) {
			differences := mustExport(t, target, gatewaytest.MustParse(t, `{"version": 1, "servers": [{`+c.server+`}]}`)).Differences
			if !slices.ContainsFunc(differences, func(d plain.Difference) bool { return d.Says.Code == c.code && strings.Contains(d.Example, c.example) }) {
				t.Errorf("%s: no %s with %s in %+v", target, c.code, c.example, differences)
			}
		}
	}
}
