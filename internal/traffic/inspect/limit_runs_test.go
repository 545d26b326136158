package inspect

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// The panel writes _simulated as the number of its limit's run, or as true for a single refusal on demand.
func TestAWaitEndsWithTheSimulatedLimitThatStatedIt(t *testing.T) {
	entry := func(second, status int, simulated string) string {
		return fmt.Sprintf(`{"_simulated": %s, "startedDateTime": "2026-03-02T10:00:0%dZ", "time": 20,
			"request": {"method": "GET", "url": "https://api.example.test/a"},
			"response": {"status": %d, "headers": [{"name": "Retry-After", "value": "60"}]}}`, simulated, second, status)
	}
	for _, c := range []struct {
		name, refusal, repeat string
		early                 bool
	}{
		{"still on", "1", "1", true},
		{"turned off", "1", "false", false},
		{"refilled", "1", "2", false},
		{"refused on demand", "true", "false", true},
		{"the server's own refusal", "false", "1", true},
	} {
		capture, err := ReadHAR([]byte(`{"log": {"entries": [` + strings.Join([]string{entry(0, 429, c.refusal), entry(2, 200, c.repeat)}, ",") + `]}}`))
		if err != nil {
			t.Fatal(err)
		}
		capture.Report()
		if found := capture.Rows([]int{2})[0].Findings; slices.Contains(found, "retry-too-early") != c.early {
			t.Errorf("%s: the findings are %v", c.name, found)
		}
	}
}
