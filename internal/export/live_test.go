package export

import (
	"fmt"
	"strings"
	"testing"

	"ratescope/internal/export/editor"
	"ratescope/internal/gateway/gatewaytest"
	"ratescope/internal/model/scenario"
)

func mustStart(t *testing.T, target, text string) *gatewaytest.Gateway {
	t.Helper()
	g, err := gatewaytest.Start(target, map[string]string{"main": text}, "main")
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	t.Cleanup(g.Stop)
	return g
}

func TestAnExportWithoutDifferencesRefusesWhatTheOriginalGatewayDid(t *testing.T) {
	faithful := 0
	for _, c := range gatewaytest.Cases(t, "") {
		own := strings.ToLower(strings.Fields(c.Gateway)[0])
		d, err := readers[own](c.Input())
		if err != nil {
			t.Fatal(err)
		}
		d.Server.Name = "nginx"
		for _, target := range enforcers[:2] {
			exported, err := Export(target, scenario.Scenario{Version: 1, Servers: []scenario.Server{d.Server}}, Options{})
			if err != nil || len(exported.Differences) > 0 {
				if target == own && !editor.PolicyOf(d.Server).Matching.HasUnknown && len(d.Server.Unknown) == 0 {
					t.Errorf("%s to its own gateway: %v %+v", c.ID, err, exported)
				} else if err == nil {
					t.Log(c.ID, target, exported.Differences[0].Says.Text, exported.Differences[0].Example)
				}
				continue
			}
			answered, err := mustStart(t, target, exported.Text).Answer(c.Requests)
			for i, got := range answered {
				// Behind a proxy, nginx's log does not say which request it refused.
				got.Refused = got.Refused || got.Status == 429
				if want := c.Requests[i]; got.Refused != want.Refused || want.Refused && target == own && got.Status != want.Status {
					t.Errorf("%s to %s: got %+v, want %+v from:\n%s", c.ID, target, got, want, exported.Text)
					break
				}
			}
			if faithful++; err != nil {
				t.Fatal(err)
			}
		}
	}
	if faithful < 30 {
		t.Errorf("only %d exports have no difference", faithful)
	}
}

func TestLongKeysCannotFillAZoneOfNginx(t *testing.T) {
	text := mustExport(t, "nginx", withLimits(t, `{"algorithm": "token_bucket", "limit": 1, "period": "1m", "burst": 1}`, "")).Text
	// The smallest zone holds about 250 keys.
	g := mustStart(t, "nginx", strings.ReplaceAll(text, ":10m", ":32k"))
	for i := range 600 {
		key := fmt.Sprint(strings.Repeat("x", []int{1200, 40, 0}[i/200]), i)
		r := gatewaytest.Request{IP: "127.0.0.2", Method: "GET", Host: "a", Path: "/", Headers: [][2]string{{"Authorization", "Bearer " + key}}}
		if response, err := g.Send(r); err != nil || response.Status != 200 {
			t.Fatalf("the first request of caller %d: %v %v", i, response.Status, err)
		}
	}
}

func TestARefusalOfNginxKeepsTheServersHeaders(t *testing.T) {
	text := mustExport(t, "nginx", withLimits(t, `{"algorithm": "token_bucket", "limit": 2, "period": "1m", "burst": 1}`, "")).Text
	g := mustStart(t, "nginx", strings.Replace(text, "listen 8080;", "listen 8080; add_header Strict-Transport-Security max-age=60 always;", 1))
	for _, wait := range []string{"", "31"} {
		response, err := g.Send(gatewaytest.Request{IP: "127.0.0.2", Method: "GET", Host: "a", Path: "/"})
		if err != nil || response.Header.Get("Strict-Transport-Security") == "" || response.Header.Get("Retry-After") != wait {
			t.Errorf("%+v %v", response, err)
		}
	}
}
