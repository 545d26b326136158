package tune

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ratescope/internal/model/scenario"
	"ratescope/internal/traffic/tune/sample"
)

// plannedLog has three plans, three abusers and a health check.
func plannedLog() string {
	var text []byte
	for _, r := range sample.Requests(1, 150, 2) {
		text = r.AppendKeyedLine(text)
	}
	for second := 0; second < 7200; second += 2 {
		text = fmt.Appendf(text, `{"time":"%s","remote_addr":"10.0.0.9","request":"GET /healthz HTTP/1.1","status":200}`+"\n",
			instant(sample.Start.UnixNano()+int64(second)*1e9).Format("2006-01-02T15:04:05Z"))
	}
	return string(text)
}

func advised(t *testing.T, l *Log, r *Report) (scenario.Server, string) {
	t.Helper()
	policy, err := l.Advised(r)
	whole, _ := json.Marshal(l.Scenario(policy))
	if _, warnings, fault := scenario.Parse(whole); err != nil || fault != nil || warnings != nil {
		t.Fatal(err, fault, warnings)
	}
	text, _ := json.Marshal(policy.Servers[0])
	return policy.Servers[0], string(text)
}

func TestTheGroupsAdviceCanBePublishedAndHoldsWhenItIsPlayed(t *testing.T) {
	log := plannedLog()
	plans, _, _ := scenario.Parse([]byte(sample.Policy(1, 1)))
	for name, c := range map[string]struct {
		selection Selection
		purpose   Purpose
		groups    int
	}{
		"by the log's plans":    {Selection{By: "http_x_api_key", Group: "plan"}, Purpose{}, 3},
		"by address":            {Selection{Group: "plan"}, Purpose{}, 3},
		"by the policy's plans": {Selection{Group: "plan"}, Purpose{Plans: &plans.Servers[0]}, 3},
		"by route":              {Selection{By: "http_x_api_key", Group: "route"}, Purpose{}, 7},
	} {
		l, err := readFor(c.purpose, c.selection, log)
		if err != nil {
			t.Fatal(err)
		}
		report, promised := searched(t, l, Question{}), 0
		for _, g := range report.Groups {
			if g.Name == "POST /v1/login" && len(g.Candidates) == 0 {
				// Only an abuser calls it.
				continue
			}
			top := g.Candidates[0]
			promised += top.Refused
			if limit := top.Limits[0]; top.Others.Refused > 0 || limit.Burst == 0 || limit.Burst > 10*limit.Limit || g.Usage.Minute.Max < g.Usage.Minute.P90 {
				t.Errorf("%s, %s: %s", name, g.Name, top.Title.Text)
			}
		}
		if len(report.Groups) != c.groups || len(report.Monitors) != 1 || len(report.Abusers) != 3 {
			t.Errorf("%s: %d groups, monitors %v, abusers %v", name, len(report.Groups), report.Monitors, report.Abusers)
		}
		_, server := advised(t, l, report)
		played := taping(t, Selection{}, server, log)
		if played.Refused != promised || played.Unknown*8 > l.total || slices.ContainsFunc(played.Hit, func(h Hit) bool { return h.Caller == "10.0.0.9" }) {
			t.Errorf("%s: promised %d, and %s gives %v", name, promised, server, played.Summary)
		}
	}
}

func TestPublishedAdviceHasRoom(t *testing.T) {
	var text strings.Builder
	for second := range 600 {
		text.WriteString(lines(2, "192.0.2.1", second, "/a") + lines(1, "192.0.2.2", second, "/a"))
	}
	l := mustRead(t, Selection{}, text.String())
	if report := searched(t, l, Question{}); report.Candidates[0].Terms.Text != "150 per 1 min, burst 5" || report.Usage.Minute != (Spread{60, 120, 120, 120}) {
		t.Error(report.Answer, report.Usage)
	}
}

func TestAFloodOnTheHealthRouteIsNoMonitor(t *testing.T) {
	text := lines(5, "192.0.2.3", 0, "/")
	for second := range 100 {
		text += lines(50, "192.0.2.1", second, "/healthz") + lines(1, "192.0.2.2", second, "/healthz") + lines(1, "192.0.2.4", second, "/orders/7/status")
	}
	if monitors := searched(t, mustRead(t, Selection{}, text), Question{}).Monitors; len(monitors) != 1 || monitors[0].Caller != "192.0.2.2" {
		t.Error(monitors)
	}
}

func TestALogOfProxiesGetsNoLimitUntilAHopIsGiven(t *testing.T) {
	text := jsonLines(30, `"http_x_forwarded_for": "198.51.100.1", "http_x_client_key": "k"`)
	l := mustRead(t, Selection{}, text)
	if report := searched(t, l, Question{}); report.Candidates != nil || report.Answer[0].Code != "tune.answer.proxies" {
		t.Error(report.Answer)
	} else if _, err := l.Advised(report); err == nil {
		t.Error("it has a scenario")
	}
	l = mustRead(t, Selection{Hop: 1, By: "X-Client-Key"}, text)
	if server, text := advised(t, l, searched(t, l, Question{})); server.Caller.Hops != 1 || server.Caller.Key.Header != "X-Client-Key" ||
		fmt.Sprint(server.Caller.Proxies) != "[192.0.2.1]" {
		t.Error(text)
	}
}
