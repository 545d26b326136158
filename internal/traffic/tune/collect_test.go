package tune

import (
	"encoding/json"
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/traffic/tune/sample"
)

func hasCode(messages []message.Message, code string) bool {
	return slices.ContainsFunc(messages, func(m message.Message) bool { return m.Code == code })
}

func TestTheOrderOfLinesAndFilesDoesNotMatter(t *testing.T) {
	requests := sample.Requests(3, 60, 2)
	figures := func(files ...string) (all []any) {
		for _, c := range searched(t, mustRead(t, Selection{}, files...), Question{}).Candidates {
			all = append(all, c.Title, c.Abusers, c.Others, *c.Peak)
		}
		return all
	}
	want := fmt.Sprint(figures(textOf(requests)))
	rand.New(rand.NewSource(1)).Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
	if got := fmt.Sprint(figures(textOf(requests[5000:]), "", textOf(requests[:5000]))); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestCallers(t *testing.T) {
	var text strings.Builder
	for _, row := range [][3]string{
		{"10.0.0.1", "203.0.113.9, 192.0.2.1", "Bearer sk_live_0123456789abcdefA"}, {"10.0.0.1", "192.0.2.1:443", "sk_live_0123456789abcdefA"},
		{"::ffff:10.0.0.1", "192.0.2.2", "sk_live_0123456789abcdefB"}, {"10.0.0.2", "2001:DB8:0::1", ""}, {"10.0.0.2", "[2001:db8::1]:80", ""},
	} {
		fmt.Fprintf(&text, `{"time": "2026-03-02T00:00:00Z", "remote_addr": %q, "x_forwarded_for": %q, "authorization": %q, "path": "/", "status": 429}`+"\n",
			row[0], row[1], row[2])
	}
	for want, selection := range map[string]Selection{
		"[10.0.0.1 10.0.0.2]":               {},
		"[10.0.0.0/24]":                     {By: "Network"},
		"[192.0.2.1 2001:db8::1 192.0.2.2]": {By: "X-Forwarded-For"},
		"[192.0.2.0/24 2001:db8::/48]":      {By: "network", Hop: 1},
		"[sk_l…defA 10.0.0.2 sk_l…defB]":    {By: "authorization"},
	} {
		l := mustRead(t, selection, text.String())
		var names []string
		for _, point := range l.Picture().Points {
			names = append(names, point.Caller)
		}
		report, _ := l.Try(Question{}, []Policy{policyOf(t, "1/min")})
		shown, _ := json.Marshal(report)
		if fmt.Sprint(names) != want || strings.Contains(string(shown), "0123456789") || report.Tried[0].Refused != 5-len(names) {
			t.Errorf("%+v: callers %v in %s", selection, names, shown)
		}
		proxied := selection.Hop == 0 && selection.By == "" || selection.By == "Network"
		if hasCode(report.Warnings, "tune.warn.proxy_forwarded") != proxied || !hasCode(report.Warnings, "tune.warn.refusals") {
			t.Errorf("%+v: warnings %v", selection, report.Warnings)
		}
		byAddress := taping(t, selection, `{"limits": [{"algorithm": "fixed_window", "limit": 1, "period": "1m", "scope": "ip"}]}`, text.String())
		if hasCode(byAddress.Summary, "tune.warn.proxy_forwarded") != (selection.By == "authorization") {
			t.Errorf("%+v: a limit by address says %v", selection, byAddress.Summary)
		}
	}
}

func TestALimitDoesNotCoverTheRoutesThatWereLeftOut(t *testing.T) {
	text := lines(3, "192.0.2.1", 0, "/api/a") + lines(50, "192.0.2.1", 0, "/api/logo.PNG?v=1") + lines(50, "192.0.2.1", 0, "/api/health") +
		lines(50, "192.0.2.1", 0, "/home")
	report := searched(t, mustRead(t, Selection{Routes: []string{"/api"}, ExceptRoutes: []string{"/api/health"}, NoAssets: true}, text), Question{})
	server, _ := json.Marshal(scenario.Server{Limits: report.Candidates[0].Limits})
	if whole := taping(t, Selection{}, string(server), text); report.Requests != 3 || report.LeftOut != 150 || whole.Refused != 0 {
		t.Errorf("%d requests, %d left out; %s refuses %d of them all", report.Requests, report.LeftOut, server, whole.Refused)
	}
}

func TestSkippedLinesAreCountedAndTheFirstIsShown(t *testing.T) {
	good := lines(20_000, "192.0.2.1", 0, "/")
	report := searched(t, mustRead(t, Selection{}, good, good+"worker exited ?key=hunter2\n"+good+"again\n"), Question{})
	if want := (SkippedLine{"1.log", 20_001, "worker exited ?…"}); report.Skipped != 2 || *report.FirstSkipped != want {
		t.Errorf("%d skipped, first %+v", report.Skipped, report.FirstSkipped)
	}
}

func TestAnUnusableLogIsRefusedWithTheCause(t *testing.T) {
	line := lines(1, "192.0.2.1", 0, "/")
	for _, c := range []struct {
		selection  Selection
		text, want string
	}{
		{Selection{}, "", "is empty"},
		{Selection{}, `{"ip": "192.0.2.1", "path": "/", "status": 200}`, "0.log: These JSON lines have no time"},
		{Selection{By: "api_key"}, line, "No request has a field or query parameter named api_key. The fields are: remote_addr"},
		{Selection{Hop: 1}, line, "no X-Forwarded-For"},
		{Selection{Hop: -1}, line, "The hop must be"},
		{Selection{Routes: []string{"/api"}}, line, "leaves out all"},
	} {
		if _, err := read(c.selection, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestALogPastALimitIsRefusedWhileItIsRead(t *testing.T) {
	for want, block := range map[string]*Block{
		"30,000,000 requests": {count: 100_000},
		"2,000,000 callers":   {sources: MaxCallers + 1},
		"without a request":   {size: 1 << 20},
	} {
		c, _ := NewCollector(Selection{}, Purpose{})
		var err error
		for chunk := 0; err == nil && chunk <= 300; chunk++ {
			err = c.Add(Place{Chunk: chunk}, block)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}
