package pacer_test

import (
	"fmt"
	"strings"
	"testing"

	"ratescope/internal/pacer"
)

var algorithms = map[string]string{
	"window from the first request": `"algorithm":"fixed_window","anchor":"first_request"`,
	"window on the clock":           `"algorithm":"fixed_window"`,
	"bucket":                        `"algorithm":"token_bucket"`,
	"sliding log":                   `"algorithm":"sliding_log"`,
	"sliding window":                `"algorithm":"sliding_window"`,
}

// requestsAndTokens allows 20 requests and 6,000 tokens in 2 s.
func requestsAndTokens(dialect, algorithm string) string {
	return fmt.Sprintf(`{"dialect":%q,"latency":"20ms","limits":[{"limit":20,"period":"2s",%s},`+
		`{"limit":6000,"period":"2s","unit":"tokens","estimates":"kept",%[2]s}]}`, dialect, algorithms[algorithm])
}

func requestsOnly(dialect, limit string) string {
	return fmt.Sprintf(`{"dialect":%q,"latency":"20ms","limits":[{%s}]}`, dialect, limit)
}

// expect runs a world with several seeds. floor is in seconds, or 0 for that of 3,000 tokens a second.
func (w world) expect(t *testing.T, name string, mostRefused, floor, mostOverFloor float64) {
	t.Helper()
	var refused, overFloor float64
	for w.seed = range 4 {
		o, floor := w.run(t), floor
		if floor == 0 {
			floor = float64(o.tokens) / 3000
		}
		if o.served != w.jobs || float64(o.refused) > mostRefused*float64(w.jobs) || o.seconds > mostOverFloor*floor {
			t.Errorf("%s, seed %d: %+v, with a floor of %.1f s", name, w.seed, o, floor)
		}
		refused, overFloor = refused+float64(o.refused)/4, overFloor+o.seconds/floor/4
	}
	t.Logf("%s: %.1f refused, %.2f times the floor", name, refused, overFloor)
}

func TestOnePacerEndsNearTheFloorWhateverTheAlgorithm(t *testing.T) {
	for name := range algorithms {
		world{server: requestsAndTokens("openai", name), processes: 1, workers: 48, jobs: 300}.expect(t, name, 0.01, 0, 1.1)
	}
}

func TestPacersInThreeProcessesShareAKey(t *testing.T) {
	for name := range algorithms {
		// A sliding limit leaves no moment at which all three know how it stands, so they keep a wider margin.
		overFloor := 1.11
		if strings.HasPrefix(name, "sliding") {
			overFloor = 1.35
		}
		world{server: requestsAndTokens("openai", name), processes: 3, workers: 16, jobs: 300}.expect(t, name, 0.04, 0, overFloor)
	}
}

func TestItLearnsWhatItsEstimateOfTokensLacks(t *testing.T) {
	for _, scale := range []float64{0.6, 1.5} {
		w := world{server: requestsAndTokens("openai", "bucket"), processes: 1, workers: 48, jobs: 300, scale: scale}
		w.expect(t, fmt.Sprint(scale), 0.01, 30*max(scale*1.35, 1), 1.1)
	}
}

func TestItReadsRoundedCountsAndResets(t *testing.T) {
	world{server: requestsAndTokens("anthropic", "bucket"), processes: 1, workers: 48, jobs: 300}.expect(t, "anthropic", 0.03, 0, 1.1)
	for _, dialect := range []string{"x-ratelimit", "ietf", "github"} {
		for _, name := range []string{"window from the first request", "window on the clock", "bucket"} {
			w := world{server: requestsOnly(dialect, `"limit":20,"period":"2s",`+algorithms[name]), processes: 1, workers: 48, jobs: 300}
			w.expect(t, dialect+", "+name, 0.03, 30, 1.1)
		}
	}
}

func TestAServersClockMayBeOff(t *testing.T) {
	for _, skew := range []int64{-3600 * second, -400 * ms, 400 * ms, 90 * second} {
		server := requestsOnly("x-ratelimit", `"limit":100,"period":"1m",`+algorithms["window on the clock"])
		world{server: server, processes: 1, workers: 8, jobs: 500, skew: skew}.expect(t, fmt.Sprint(skew), 0.01, 300, 1)
	}
}

func TestItKeepsToGitHubsUnstatedLimits(t *testing.T) {
	window := algorithms["window from the first request"]
	server := `{"dialect":"github","latency":"20ms","limits":[{"limit":5000,"period":"1h",` + window + `},` +
		`{"limit":900,"period":"1m",` + window + `},{"algorithm":"concurrency","limit":100}]}`
	for processes := 1; processes <= 3; processes += 2 {
		w := world{server: server, processes: processes, workers: 200, jobs: 2000, path: "/repos/a/b/issues"}
		w.expect(t, fmt.Sprint(processes), 0.03, 133, 1.1)
	}
}

func TestWithNoHeadersItFindsTheRate(t *testing.T) {
	for limit, floor := range map[string]float64{
		`"algorithm":"token_bucket","limit":10,"period":"1s","burst":1`:   30,
		`"algorithm":"token_bucket","limit":10,"period":"1s","burst":20`:  30,
		`"algorithm":"token_bucket","limit":1,"period":"1s","burst":5`:    300,
		`"algorithm":"fixed_window","limit":100,"period":"1m"`:            180,
		`"algorithm":"token_bucket","limit":200,"period":"1s","burst":10`: 3,
	} {
		world{server: requestsOnly("none", limit), processes: 1, workers: 48, jobs: 300}.expect(t, limit, 0.1, floor, 1.5)
	}
}

func TestAStatedLimitHoldsFromTheFirstRequest(t *testing.T) {
	limits, err := pacer.ParseLimits([]string{"20/2s", "6000tokens/2s"})
	if err != nil {
		t.Fatal(err)
	}
	for name := range algorithms {
		w := world{server: requestsAndTokens("none", name), processes: 1, workers: 48, jobs: 300, settings: pacer.Settings{Limits: limits}}
		w.expect(t, name, 0.01, 0, 1.35)
	}
}

func TestItFindsALimitOnRequestsAtOnce(t *testing.T) {
	server := `{"dialect":"openai","latency":"1s","limits":[{"algorithm":"concurrency","limit":5}]}`
	world{server: server, processes: 1, workers: 48, jobs: 300}.expect(t, "5 at once", 0.05, 60, 1.25)
}
