package edit

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ratescope/internal/model/scenario"
	"ratescope/internal/sim"
)

func attributes(text string) map[string]string {
	all := map[string]string{}
	for pair := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(pair, "=")
		all[name] = value
	}
	return all
}

func TestPlainTrafficMeetsEveryLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		algorithm := rapid.SampledFrom(strings.Fields("token_bucket gcra fixed_window sliding_window sliding_log calendar")).Draw(t, "algorithm")
		period := rapid.SampledFrom(strings.Fields("50ms 1s 7s 1m 15m 1h day 30d")).Draw(t, "period")
		if algorithm == "calendar" {
			period = rapid.SampledFrom([]string{"day", "month"}).Draw(t, "calendar period")
		}
		made, err := Plain(attributes(fmt.Sprintf("algorithm=%s;limit=%d;period=%s", algorithm, rapid.IntRange(1, 500).Draw(t, "limit"), period)))
		if err != nil {
			t.Fatal(err)
		}
		written, _ := json.Marshal(made)
		read, warnings, err := scenario.Parse(written)
		if err != nil || len(warnings) > 0 {
			t.Fatal(err, warnings)
		}
		report, err := sim.Simulate(read, false)
		if err != nil {
			t.Fatal(err)
		}
		if summary := report.Runs[0].Summary; summary.Succeeded == 0 || summary.Jobs < 2*made.Servers[0].Limits[0].Limit {
			t.Fatalf("%+v", summary)
		}
	})
}

func TestPlainGivesABurstOnlyToBuckets(t *testing.T) {
	s, err := Plain(attributes("limit= 60;period=Minute;burst=5;compare=Fixed window, gcra,"))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, server := range s.Servers {
		got = append(got, fmt.Sprint(server.Limits[0].Algorithm, " ", server.Limits[0].Limit, server.Limits[0].Burst))
	}
	if want := "token_bucket 60 5, fixed_window 60 0, gcra 60 5"; strings.Join(got, ", ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestPlainErrorsNameTheAttribute(t *testing.T) {
	for given, want := range map[string]string{
		"period=1s":                         "limit is required",
		"limit=5":                           "period is required",
		"limit=1,5;period=1s":               `limit is "1,5"`,
		"limit=5;period=month":              "period is a month",
		"limit=5;period=2y":                 "period may be at most",
		"limit=5;period=1s;burst=0":         `burst is "0"`,
		"limit=5;period=1s;algorithm=leaky": `algorithm is "leaky"`,
		"limit=5;period=1s;compare=leaky":   `compare is "leaky"`,
		"limit=5;algorithm=concurrency":     "concurrency is not a rate",
		"limit=100001;period=1s":            "limit and burst may be at most 100,000",
		"limit=5;period=1s;algorithm=,":     "algorithm and compare must",
		"limit=5;period=1s;compare=" + strings.Repeat("gcra,", 8): "algorithm and compare must",
	} {
		if _, err := Plain(attributes(given)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", given, err, want)
		}
	}
}

func TestABurstThatNoLimiterUsesIsAWarning(t *testing.T) {
	for algorithms, want := range map[string]int{"algorithm=fixed window": 1, "algorithm=fixed window;compare=gcra": 0} {
		given := attributes("limit=5;period=1s;burst=2;" + algorithms)
		if s, err := Plain(given); err != nil || len(PlainWarnings(given, s)) != want {
			t.Errorf("%s: %v, and not %d warnings", algorithms, err, want)
		}
	}
}
