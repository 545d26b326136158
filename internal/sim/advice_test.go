package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"ratescope/internal/sim"
)

// overSeeds checks one piece of an API's advice on 20 seeds. The check returns what it saw, and whether the advice held.
func overSeeds(t *testing.T, check func(seed int) (held bool, saw []any)) {
	t.Helper()
	for seed := 1; seed <= 20; seed++ {
		if held, saw := check(seed); !held {
			t.Errorf("seed %d: %+v", seed, saw)
		}
	}
}

func TestRetryAfterStallsLessThanWaitingForABucketsReset(t *testing.T) {
	overSeeds(t, func(seed int) (bool, []any) {
		stall := func(kind string) float64 {
			return runPreset(t, "bucket-api", seed, "3m", `{'route': '/api/v1/operator/x', 'traffic': {'pattern': 'poisson', 'rate_per_s': 2},
				'strategy': {'kind': '`+kind+`', 'max_in_flight': 1}}`).Summary.LongestStallMs
		}
		obeying, waiting := stall("retry_after"), stall("reset")
		return obeying < 1200 && waiting > 9000, []any{obeying, waiting}
	})
}

func TestPacingAvoidsThe429sThatSpikesGet(t *testing.T) {
	overSeeds(t, func(seed int) (bool, []any) {
		const spikes = `{'traffic': {'pattern': 'bursts', 'size': 500, 'every': '2m', 'spread': '1s', 'stagger': true, 'until': '8m'}, 'strategy': {%s}}`
		spiky := runPreset(t, "minute-and-day-api", seed, "10m", fmt.Sprintf(spikes, "")).Summary
		paced := runPreset(t, "minute-and-day-api", seed, "10m", fmt.Sprintf(spikes, `'interval': '200ms'`)).Summary
		return spiky.Refused > 0 && paced.Refused == 0 && paced.Succeeded == spiky.Jobs, []any{spiky, paced}
	})
}

func TestFullJitterWastesFewerCallsAgainstAConcurrencyLimit(t *testing.T) {
	overSeeds(t, func(seed int) (bool, []any) {
		fleet := func(jitter string) sim.Summary {
			return run(t, fmt.Sprintf(`'seed': %d, 'duration': '1d'`, seed),
				`'dialect': 'tiered-api', 'latency': '100ms', 'latency_max': '300ms', 'limits': [{'algorithm': 'concurrency', 'limit': 5, 'scope': 'account'}]`,
				`{'count': 60, 'account': 'a', 'traffic': {'pattern': 'batch', 'size': 1}, 'strategy': {'kind': 'backoff', 'max_attempts': 15, 'jitter': '`+jitter+`'}}`).Summary
		}
		plain, jittered := fleet("none"), fleet("full")
		return jittered.Wasted < plain.Wasted && plain.Succeeded == 60 && jittered.Succeeded == 60, []any{plain, jittered}
	})
}

// The usual advice fails here: full jitter halves the waits, so five tries are over before the window is.
func TestFiveJitteredTriesCanLoseMoreAgainstAFixedWindow(t *testing.T) {
	overSeeds(t, func(seed int) (bool, []any) {
		lost := func(jitter string) int64 {
			return runPreset(t, "minute-and-day-api", seed, "3m", `{'traffic': {'pattern': 'batch', 'size': 400, 'from': '48s'},
				'strategy': {'kind': 'backoff', 'max_attempts': 5, 'jitter': '`+jitter+`'}}`).Summary.Lost
		}
		plain, jittered := lost("none"), lost("full")
		return plain == 0 && jittered > 50, []any{plain, jittered}
	})
}

func TestQueueingLosesNothingAcrossADailyResetAndLoopingGainsNothing(t *testing.T) {
	overSeeds(t, func(seed int) (bool, []any) {
		with := func(strategy string) sim.Summary {
			return runPreset(t, "daily-quota-api", seed, "30h", `{'traffic': {'pattern': 'poisson', 'rate_per_s': 0.045, 'until': '18h'}, 'strategy': {`+strategy+`}}`).Summary
		}
		queue, drop, loop := with(`'kind': 'queue'`), with(``), with(`'kind': 'tight_loop', 'max_attempts': 10`)
		return queue.Succeeded == queue.Jobs && drop.Lost > 0 && loop.Succeeded == drop.Succeeded && loop.Refused == 10*drop.Refused, []any{queue, drop, loop}
	})
}

func TestSerialCallsCureConcurrencyRefusalsButNotTheDailyOne(t *testing.T) {
	overSeeds(t, func(seed int) (bool, []any) {
		const batch = `{'route': '/v1/data', 'traffic': {'pattern': 'batch', 'size': 25}, 'strategy': {%s}}`
		parallel := runPreset(t, "tiered-api", seed, "5m", fmt.Sprintf(batch, ""))
		serial := runPreset(t, "tiered-api", seed, "5m", fmt.Sprintf(batch, `'max_in_flight': 1`))
		return refusedBy(parallel, "concurrency") > 0 && refusedBy(serial, "concurrency") == 0 && refusedBy(serial, "quota") > 0,
			[]any{parallel.Limits, serial.Limits}
	})
}

func TestErrors304sAndReplaysLeaveTheDailyCountAlone(t *testing.T) {
	seen := map[string]bool{}
	overSeeds(t, func(seed int) (bool, []any) {
		result := runPreset(t, "tiered-api", seed, "5m", `{'route': '/v1/data', 'repeat_share': 0.3, 'conflict_share': 0.1,
			'traffic': {'pattern': 'steady', 'rate_per_s': 0.2}, 'strategy': {'max_in_flight': 1}}`)
		fresh := 0
		for _, attempt := range result.Attempts {
			kind := fmt.Sprint(attempt.Status, header(attempt, "Idempotent-Replayed"))
			if seen[kind] = true; kind == "200" {
				fresh++
			}
			if attempt.Status == 200 && !strings.Contains(attempt.Body, fmt.Sprintf(`"used":%d}`, fresh)) || attempt.Cause == "quota" && fresh != 10 {
				return false, []any{fresh, attempt}
			}
		}
		return fresh == 10, []any{fresh}
	})
	expect(t, "the answers seen", seen, map[string]bool{"200": true, "200true": true, "304": true, "409": true, "429": true, "500": true})
}

func TestABadKeyNeverSees429AndIsNeverRetried(t *testing.T) {
	overSeeds(t, func(seed int) (bool, []any) {
		const client = `{'key_state': '%s', 'route': '/api/v1/operator', 'traffic': {'pattern': 'poisson', 'rate_per_s': 20}, 'strategy': {'kind': 'tight_loop'}}`
		result := runPreset(t, "bucket-api", seed, "10s", fmt.Sprintf(client+","+client+","+client, "invalid", "missing", "forbidden"))
		others := strings.NewReplacer("401", "", "403", "", " ", "").Replace(statuses(result))
		return others == "" && result.Summary.Attempts == result.Summary.Jobs && result.Summary.Jobs > 400, []any{result.Summary}
	})
}
