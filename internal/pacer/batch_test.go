package pacer_test

import (
	"cmp"
	"flag"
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

var seeds = flag.Int64("seeds", 4, "how many seeds each batch is run with")

// expect runs a world with several seeds. No run may lose a job. The means of the share refused and of the time over the floor
// must keep to their bounds. floor is in seconds, or 0 for the soonest that any client could end.
func (w world) expect(t *testing.T, name string, mostRefused, floor, mostOverFloor float64) {
	t.Helper()
	var refused, overFloor, worstRefused, worstOverFloor float64
	for w.seed = range *seeds {
		o := w.run(t)
		if o.served != w.jobs {
			t.Errorf("%s, seed %d: %+v", name, w.seed, o)
		}
		share, over := float64(o.refused)/float64(w.jobs), o.seconds/cmp.Or(floor, o.floor)
		refused, overFloor = refused+share/float64(*seeds), overFloor+over/float64(*seeds)
		worstRefused, worstOverFloor = max(worstRefused, share), max(worstOverFloor, over)
	}
	t.Logf("%s: %.1f%% refused (worst %.1f%%), %.2f times the floor (worst %.2f)", name, 100*refused, 100*worstRefused, overFloor, worstOverFloor)
	if refused > mostRefused || overFloor > mostOverFloor {
		t.Errorf("%s: the bounds are %.0f%% and %.2f", name, 100*mostRefused, mostOverFloor)
	}
}

func TestOnePacerEndsNearTheFloorWhateverTheAlgorithm(t *testing.T) {
	for name := range algorithms {
		w := world{server: requestsAndTokens("openai", name), processes: 1, workers: 48, jobs: 300}
		w.expect(t, name, 0.01, 0, 1.06)
		w.lag = 5 * ms
		w.expect(t, name+", on a busy machine", 0.02, 0, 1.08)
	}
}

func TestPacersInSeveralProcessesShareAKey(t *testing.T) {
	for name := range algorithms {
		w := world{server: requestsAndTokens("openai", name), workers: 16, jobs: 300}
		for w.processes = 2; w.processes <= 3; w.processes++ {
			w.expect(t, fmt.Sprint(w.processes, " on a ", name), 0.02, 0, 1.13)
		}
		// Each of five has room for under three requests a period.
		w.processes = 5
		w.expect(t, "5 on a "+name, 0.1, 0, 1.17)
		w.processes, w.stagger = 3, 5*second
		w.expect(t, "3 that start 5 s apart on a "+name, 0.05, 0, 1.17)
	}
}

func TestALonePacerDoesNotTakeItsOwnLateRequestsForAnotherCallers(t *testing.T) {
	world{server: requestsAndTokens("openai", "sliding log"), processes: 1, workers: 48, jobs: 300, lag: 10 * ms}.expect(t, "log", 0.04, 0, 1.1)
}

func TestAStalledRequestIsNotTakenForAResetThatMoved(t *testing.T) {
	for _, name := range []string{"window from the first request", "window on the clock", "sliding window"} {
		world{server: requestsAndTokens("openai", name), processes: 3, workers: 16, jobs: 300, stalls: 0.1}.expect(t, name, 0.035, 41, 1.2)
	}
}

// The benchmark's batch takes 41 s at the limit's rate.
func TestThreePacersMeetTheBenchmarksTargetOnABusyMachine(t *testing.T) {
	for name := range algorithms {
		world{server: requestsAndTokens("openai", name), processes: 3, workers: 16, jobs: 300, lag: 5 * ms}.expect(t, name, 0.02, 41, 1.1)
	}
}

func TestItMakesRoomForACallerWithNoPacer(t *testing.T) {
	for name := range algorithms {
		world{server: requestsAndTokens("openai", name), processes: 1, workers: 16, jobs: 300, strangers: 1}.expect(t, name, 0.06, 0, 1.2)
	}
}

func TestPacersUseUpAWindowThatWouldLapse(t *testing.T) {
	for _, latency := range []string{"20ms", "600ms"} {
		server := requestsOnly("github", `"limit":30,"period":"1m",`+algorithms["window from the first request"])
		world{server: strings.Replace(server, "20ms", latency, 1), processes: 3, workers: 16, jobs: 45}.expect(t, latency, 0.03, 0, 1.1)
	}
}

func TestNoPacerIsCrowdedOutOfALimitOfAMinute(t *testing.T) {
	for name, algorithm := range algorithms {
		server := requestsOnly("x-ratelimit", `"limit":60,"period":"1m",`+algorithm)
		world{server: server, processes: 5, workers: 16, jobs: 600}.expect(t, name, 0.1, 0, 1.25)
	}
}

func TestItLearnsWhatItsEstimateOfTokensLacks(t *testing.T) {
	for _, scale := range []float64{0.6, 1.5} {
		w := world{server: requestsAndTokens("openai", "bucket"), processes: 1, workers: 48, jobs: 300, scale: scale}
		w.expect(t, fmt.Sprint(scale), 0.01, 0, 1.1)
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

func TestPacersWithNoHeadersLoseNothing(t *testing.T) {
	// With no burst they can only take turns, and much of the time passes between turns.
	for burst, overFloor := range map[int]float64{1: 10, 11: 2.5} {
		server := requestsOnly("none", fmt.Sprint(`"algorithm":"token_bucket","limit":10,"period":"1s","burst":`, burst))
		for _, jobs := range []int{300, 1500} {
			world{server: server, processes: 3, workers: 16, jobs: jobs}.expect(t, fmt.Sprint(jobs, " jobs, burst ", burst), 0.1, 0, overFloor)
		}
	}
}

func TestAStatedLimitHoldsFromTheFirstRequest(t *testing.T) {
	limits, err := pacer.ParseLimits([]string{"20/2s", "6000tokens/2s"})
	if err != nil {
		t.Fatal(err)
	}
	for name := range algorithms {
		w := world{server: requestsAndTokens("none", name), processes: 1, workers: 48, jobs: 300, settings: pacer.Settings{Limits: limits}}
		w.expect(t, name, 0.01, 0, 1.45)
	}
}

func TestItFindsALimitOnRequestsAtOnce(t *testing.T) {
	server := `{"dialect":"openai","latency":"1s","limits":[{"algorithm":"concurrency","limit":5}]}`
	world{server: server, processes: 1, workers: 48, jobs: 300}.expect(t, "5 at once", 0.05, 60, 1.25)
}
