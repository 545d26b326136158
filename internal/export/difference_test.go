package export

import (
	"os"
	"strconv"
	"testing"

	"ratescope/internal/figure"
	"ratescope/internal/gateway/gatewaytest"
	"ratescope/internal/presets"
)

// The export dialog stands beside the figure, so both must count the same requests.
func TestAnExportIsComparedOnTheFiguresTraffic(t *testing.T) {
	firstScreen, err := os.ReadFile("../../playground/pages/home/first-screen.json")
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{
		"the first screen": string(firstScreen),
		"made-up traffic": `{"version": 1, "duration": "1m", "servers": [
			{"limits": [{"algorithm": "token_bucket", "limit": 5, "period": "1s"}]},
			{"limits": [{"algorithm": "fixed_window", "limit": 30, "period": "10s"}]}]}`,
		"a bucket that is exported as a window": `{"version": 1, "duration": "1m",
			"servers": [{"limits": [{"algorithm": "token_bucket", "limit": 5, "period": "7s"}]}],
			"clients": [{"key": "a", "traffic": {"pattern": "boundary", "size": 10}}, {"key": "a", "traffic": {"pattern": "steady", "rate_per_s": 1}}]}`,
	}
	for _, name := range []string{"bucket-vs-window", "five-limiters", "nginx-burst"} {
		text, _ := presets.Text(name)
		texts[name] = string(text)
	}
	for name, text := range texts {
		drawn, err := figure.Draw(gatewaytest.MustParse(t, text), figure.View{Width: 600})
		if err != nil {
			t.Fatal(err)
		}
		for i, panel := range drawn.Panels {
			for _, target := range enforcers {
				exported, err := Export(target, gatewaytest.MustParse(t, text), Options{Server: strconv.Itoa(i + 1)})
				if err != nil {
					t.Fatal(err)
				}
				got, want := exported.Difference.Scenario, panel.Result.Summary
				if got.Refused != want.Refused || got.Admitted != want.Attempts-want.Refused {
					t.Errorf("%s, server %d, to %s: admits %d and refuses %d, but the figure refuses %d of %d",
						name, i+1, target, got.Admitted, got.Refused, want.Refused, want.Attempts)
				}
			}
		}
	}
}
