package sim_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func readCases[Case any](t *testing.T, name string) (cases []Case) {
	text, err := os.ReadFile("../../tests/data/cases/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		var c Case
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func TestDecisionsMatchRealLimiters(t *testing.T) {
	for _, c := range readCases[struct {
		ID, Allowed string
		Limit       json.RawMessage
		AtMs        json.RawMessage `json:"at_ms"`
	}](t, "vectors.jsonl") {
		result := run(t, `'start': '1970-01-01', 'duration': '1d'`, fmt.Sprintf(`'limits': [%s]`, c.Limit),
			fmt.Sprintf(`{'traffic': {'pattern': 'trace', 'at_ms': %s}}`, c.AtMs))
		expect(t, c.ID, strings.NewReplacer("200", "1", "429", "0", " ", "").Replace(statuses(result)), c.Allowed)
	}
}

func TestPolicyCases(t *testing.T) {
	for _, c := range readCases[struct {
		ID       string
		Scenario json.RawMessage
		Expect   struct {
			Summary map[string]any
			Causes  []string
			Headers map[int]map[string]string
		}
	}](t, "policies.jsonl") {
		result := runScenario(t, parse(t, string(c.Scenario)))
		var summary map[string]any
		text, _ := json.Marshal(result.Summary)
		json.Unmarshal(text, &summary)
		for name, want := range c.Expect.Summary {
			expect(t, c.ID+": "+name, summary[name], want)
		}
		if c.Expect.Causes != nil {
			var causes []string
			for _, attempt := range result.Attempts {
				causes = append(causes, attempt.Cause)
			}
			expect(t, c.ID+": causes", causes, c.Expect.Causes)
		}
		for index, headers := range c.Expect.Headers {
			for name, want := range headers {
				expect(t, c.ID+": "+name, header(result.Attempts[index], name), want)
			}
		}
	}
}

func drawLimit(t *rapid.T) string {
	return fmt.Sprintf(`{'algorithm': '%s', 'limit': %d, 'period': '%dms', 'burst': %d, 'anchor': '%s', 'rounding': '%s', 'counts': '%s'}`,
		rapid.SampledFrom([]string{"token_bucket", "gcra", "fixed_window", "sliding_window", "sliding_log"}).Draw(t, "algorithm"),
		rapid.IntRange(1, 8).Draw(t, "limit"), rapid.IntRange(500, 20_000).Draw(t, "period"), rapid.IntRange(1, 8).Draw(t, "burst"),
		rapid.SampledFrom([]string{"clock", "first_request"}).Draw(t, "anchor"),
		rapid.SampledFrom([]string{"exact", "nearest", "floor"}).Draw(t, "rounding"),
		rapid.SampledFrom([]string{"admitted", "all"}).Draw(t, "counts"))
}

func TestOneOutstandingJobIsAdmittedAfterExactlyRetryAfter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := strings.Join(rapid.SliceOfN(rapid.Custom(drawLimit), 1, 3).Draw(t, "limits"), ",")
		result := run(t, fmt.Sprintf(`'duration': '2m', 'seed': %d`, rapid.Uint16().Draw(t, "seed")), `'limits': [`+limits+`]`,
			`{'traffic': {'pattern': 'poisson', 'rate_per_s': 4}, 'strategy': {'kind': 'retry_after', 'max_in_flight': 1}}`)
		for i, attempt := range result.Attempts[:len(result.Attempts)-1] {
			wait, _ := strconv.ParseFloat(header(attempt, "Retry-After"), 64)
			next := result.Attempts[i+1]
			if late := next.AtMs - attempt.AtMs - 1000*wait; attempt.Status == 429 && (next.Status != 200 || late*late > 1e-12) {
				t.Fatalf("%+v was followed by %+v", attempt, next)
			}
		}
	})
}

func TestEveryJobIsAccountedForAndTrafficIgnoresTheStrategy(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom(strings.Fields("tight_loop fixed_delay retry_after reset backoff paced adaptive queue by_code")).Draw(t, "kind")
		jitter := rapid.SampledFrom(strings.Fields("none full equal decorrelated upward")).Draw(t, "jitter")
		inFlight := rapid.IntRange(1, 6).Draw(t, "in flight")
		server := `'latency': '10ms', 'latency_max': '2s', 'error_share': 0.1, 'limits': [` + drawLimit(t) + `, {'algorithm': 'concurrency', 'limit': 3}]`
		fleet := `{'count': 3, 'key': 'k', 'cache_hit_rate': 0.2, 'traffic': {'pattern': 'poisson', 'rate_per_s': 1}, 'strategy': {%s}}`
		plain := run(t, `'duration': '1m'`, server, fmt.Sprintf(fleet, "")).Summary
		result := run(t, `'duration': '1m'`, server, fmt.Sprintf(fleet, fmt.Sprintf(`'kind': '%s', 'jitter': '%s', 'max_in_flight': %d`, kind, jitter, inFlight)))
		if got := result.Summary; got.Jobs != plain.Jobs || got.Cached != plain.Cached || got.Pending < 0 || got.Attempts != int64(len(result.Attempts)) {
			t.Fatalf("%+v beside %+v", got, plain)
		}
		for i, attempt := range result.Attempts {
			if attempt.Try > 3 || i > 0 && attempt.AtMs < result.Attempts[i-1].AtMs {
				t.Fatalf("attempt %d is %+v", i, attempt)
			}
		}
	})
}
