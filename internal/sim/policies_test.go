package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"ratescope/internal/sim"
)

func trace(settings, atMs string) string {
	return fmt.Sprintf(`{%s 'traffic': {'pattern': 'trace', 'at_ms': [%s]}}`, settings, atMs)
}

func TestPolicyRules(t *testing.T) {
	const twoAMinute = `'algorithm': 'fixed_window', 'limit': 2, 'period': '1m'`
	const (
		oneAMinute = `'algorithm': 'fixed_window', 'limit': 1, 'period': '1m'`
		zone       = `'algorithm': 'token_bucket', 'limit': 1, 'period': '1m', 'budget': 'zone'`
		tokens     = `'algorithm': 'fixed_window', 'limit': 100, 'period': '1m', 'unit': 'tokens'`
		estimated  = `'costs': [{'unit': 'tokens', 'amount': 10, 'estimate': 80}],`
	)
	const freeTier = `'price_per_request': 0.5, 'limits': [{` + twoAMinute + `, 'free': true}, {` + twoAMinute + `, 'free': true, 'scope': 'network'}]`
	for _, c := range []struct{ name, top, server, clients, want string }{
		{"a 25-hour day", `'start': '2026-11-01T07:00:00Z', 'duration': '26h'`,
			`'limits': [{'algorithm': 'calendar', 'limit': 1, 'period': 'day', 'zone': 'America/Los_Angeles'}]`,
			trace("", "0, 86400000, 89999999, 90000000"), "200 429 429 200"},
		{"a month's end", `'start': '2026-02-28T23:59:59Z', 'duration': '32d'`,
			`'limits': [{'algorithm': 'calendar', 'limit': 1, 'period': 'month'}]`,
			trace("", "0, 999, 1000, 2678400999, 2678401000"), "200 429 200 429 200"},
		{"an offset", "", `'limits': [{'algorithm': 'fixed_window', 'limit': 1, 'period': '10s', 'offset': '3s'}]`,
			trace("", "0, 2999, 3000"), "200 429 200"},
		{"route costs", "", `'costs': [{'route': '/big', 'cost': 2}], 'limits': [{` + twoAMinute + `}]`,
			trace(`'route': '/big/x',`, "0, 1") + "," + trace("", "2, 3"), "200 429 200 200"},
		{"an unweighted limit", "", `'limits': [{` + twoAMinute + `, 'unweighted': true}]`, trace(`'cost': 9,`, "0, 1, 2"), "200 200 429"},
		{"counted refusals keep a log shut", "", `'limits': [{'algorithm': 'sliding_log', 'limit': 1, 'period': '1s', 'counts': 'all'}]`,
			trace("", "0, 900, 1800, 2800"), "200 429 429 200"},
		{"routes", "", `'limits': [{` + twoAMinute + `, 'routes': ['/a'], 'except_routes': ['/a/free']}]`,
			trace(`'route': '/a/free',`, "0, 0, 0") + "," + trace(`'route': '/a/x',`, "1, 1, 1"), "200 200 200 200 200 429"},
		{"an address limit meets bad keys too", "", `'limits': [{` + twoAMinute + `, 'scope': 'ip', 'before_auth': true}]`,
			trace(`'key_state': 'invalid',`, "0, 1, 2"), "401 401 429"},
		{"a fleet in one network", "", `'limits': [{` + twoAMinute + `, 'scope': 'network'}, {'algorithm': 'ip_slots', 'limit': 9}]`,
			trace(`'count': 3, 'ip': '192.0.2.0/24',`, "0"), "200 200 429"},
		{"one budget for everyone", "", `'limits': [{` + twoAMinute + `, 'scope': 'global'}]`, trace(`'count': 3,`, "0"), "200 200 429"},
		{"a key's own concurrency", "", `'latency': '1s', 'limits': [{'algorithm': 'concurrency', 'limit': 5}]`,
			trace(`'max_concurrent_requests': 1,`, "0, 0, 1000"), "200 429 200"},
		{"a lease that expires", "", `'latency': '1m', 'limits': [{'algorithm': 'concurrency', 'limit': 1, 'expiry': '2s'}]`,
			trace("", "0, 1999, 2000"), "200 429 200"},
		{"body and page caps", "", `'max_body_bytes': 10, 'max_page_size': 50, 'limits': []`,
			trace(`'body_bytes': 11,`, "0") + "," + trace(`'page_size': 51,`, "0") + "," + trace(`'page_size': 50,`, "0"), "413 400 200"},
		{"credit runs out", "", freeTier, trace(`'credit': 1,`, "0, 1, 2, 3, 4"), "200 200 200 200 429"},
		{"a flat plan does not", "", freeTier, trace(`'flat_plan': true,`, "0, 1, 2, 3, 4"), "200 200 200 200 200"},
		{"credit does not help against neighbours", "", freeTier,
			trace(`'ip': '192.0.2.1',`, "0, 1") + "," + trace(`'ip': '192.0.2.2', 'credit': 9,`, "2"), "200 200 429"},
		{"an exact route", "", `'limits': [{` + oneAMinute + `, 'routes': ['=/a']}]`,
			trace(`'route': '/a/b',`, "0, 0") + "," + trace(`'route': '/a',`, "1, 1"), "200 200 200 429"},
		{"a wildcard route", "", `'limits': [{` + oneAMinute + `, 'routes': ['/users/*/posts']}]`,
			trace(`'route': '/users/7/likes',`, "0, 0") + "," + trace(`'route': '/users/7/posts/2',`, "1, 1"), "200 200 200 429"},
		{"exempt callers", "", `'limits': [{` + oneAMinute + `, 'exempt': ['10.0.0.0/8', 'ops']}]`,
			trace(`'ip': '10.1.2.3',`, "0, 0") + "," + trace(`'key': 'ops',`, "1, 1") + "," + trace("", "2, 2"), "200 200 200 200 200 429"},
		{"one budget with two bursts", "", `'limits': [{` + zone + `, 'burst': 1, 'routes': ['/a']}, {` + zone + `, 'burst': 3}]`,
			trace(`'key': 'k', 'route': '/a',`, "0, 1") + "," + trace(`'key': 'k',`, "2, 3, 4"), "200 429 200 200 429"},
		{"replicas in turn", "", `'replicas': 3, 'limits': [{` + oneAMinute + `}]`, trace("", "0, 1, 2, 3"), "200 200 200 429"},
		{"sticky replicas", "", `'replicas': 3, 'balancing': 'sticky', 'limits': [{` + oneAMinute + `}]`, trace("", "0, 1"), "200 429"},
		{"a central counter", "", `'replicas': 3, 'limits': [{` + oneAMinute + `, 'central': true}]`, trace("", "0, 1"), "200 429"},
		{"a lockout", "", `'limits': [{'algorithm': 'fixed_window', 'limit': 1, 'period': '1s', 'lockout': '5s'}]`,
			trace("", "0, 500, 2000, 5499, 5500"), "200 429 429 429 200"},
		{"a refill in steps", "", `'limits': [{'algorithm': 'token_bucket', 'limit': 2, 'period': '10s', 'refill_step': '10s'}]`,
			trace("", "0, 0, 9999, 10000, 10000, 10000"), "200 200 429 200 200 429"},
		{"a forgotten bucket", "", `'limits': [{` + zone + `, 'forget_after': '3s'}]`, trace("", "0, 1000, 9000"), "200 429 200"},
		{"a limit on tokens", "", `'limits': [{` + tokens + `}]`,
			trace(`'costs': [{'unit': 'Tokens', 'sizes': 'listed', 'amounts': [60, 50, 40]}],`, "0, 1, 2"), "200 429 200"},
		{"an estimate that is kept", "", `'latency': '1s', 'limits': [{` + tokens + `, 'estimates': 'kept'}]`,
			trace(estimated, "0, 1, 1000"), "200 429 429"},
		{"an estimate that is returned", "", `'latency': '1s', 'limits': [{` + tokens + `, 'estimates': 'returned'}]`,
			trace(estimated, "0, 1, 1000"), "200 429 200"},
		{"a custom refusal", "", `'dialect': 'custom', 'custom': {'refusal_status': 503}, 'limits': [{` + twoAMinute + `}]`,
			trace("", "0, 1, 2"), "200 200 503"},
	} {
		if c.top == "" {
			c.top = `'duration': '1m'`
		}
		expect(t, c.name, statuses(run(t, c.top, c.server, c.clients)), c.want)
	}
}

func TestAQueueHoldsWhatIsPastTheBurstAndRefusesWhatIsPastTheQueue(t *testing.T) {
	result := run(t, `'duration': '1m'`, `'limits': [{'algorithm': 'token_bucket', 'limit': 10, 'period': '1s', 'burst': 2, 'queue': 3}]`,
		trace("", "0, 0, 0, 0, 0, 0"))
	var delays []float64
	for _, attempt := range result.Attempts {
		delays = append(delays, attempt.DelayMs)
	}
	expect(t, "statuses", statuses(result), "200 200 200 200 200 429")
	expect(t, "delays", delays, []float64{0, 0, 100, 200, 300, 0})
	expect(t, "the summary", []any{result.Summary.Held, result.Summary.DelayMs.Max, result.Summary.FinishedMs}, []any{3, 300, 300})
}

func TestReplicasStateTheirEffectiveLimit(t *testing.T) {
	for _, balancing := range []string{"round_robin", "random"} {
		result := run(t, `'duration': '1m'`,
			`'replicas': 3, 'balancing': '`+balancing+`', 'limits': [{'algorithm': 'fixed_window', 'limit': 80, 'period': '1m'}]`,
			`{'traffic': {'pattern': 'steady', 'rate_per_s': 10}}`)
		expect(t, balancing, []int64{result.Summary.Succeeded, result.Limits[0].EffectiveLimit}, []int64{240, 240})
	}
}

func TestLatencyGrowsWithAJobsSize(t *testing.T) {
	result := run(t, `'duration': '1m'`, `'latency': '100ms', 'latency_unit': 'tokens', 'latency_per_unit': '2ms', 'limits': []`,
		trace(`'costs': [{'unit': 'tokens', 'sizes': 'listed', 'amounts': [50, 500]}],`, "0, 0"))
	expect(t, "latencies", []float64{result.Summary.LatencyMs.P50, result.Summary.LatencyMs.Max}, []float64{200, 1100})
}

func TestACostAboveCapacityIsNeverAdmittedOrPromisedAWait(t *testing.T) {
	for _, algorithm := range strings.Fields("token_bucket fixed_window sliding_window sliding_log") {
		result := run(t, `'duration': '1h'`, `'limits': [{'algorithm': '`+algorithm+`', 'limit': 5, 'period': '1s', 'counts': 'all'}]`,
			trace(`'cost': 6, 'strategy': {'kind': 'retry_after'},`, "0"))
		expect(t, algorithm, []any{statuses(result), header(result.Attempts[0], "Retry-After"), result.Summary.Lost}, []any{"429 429 429", "", 1})
	}
}

func TestNoTrafficAtAll(t *testing.T) {
	for _, clients := range []string{"", trace("", ""), trace("", "60000"), `{'traffic': {'pattern': 'poisson', 'rate_per_s': 0}}`} {
		result := run(t, `'duration': '1m'`, `'limits': [{'algorithm': 'gcra', 'limit': 5, 'period': '1m'}]`, clients)
		expect(t, clients, []any{result.Summary.Jobs, result.Summary.LongestStallMs, result.Attempts, result.Sentences[0].Code}, []any{0, 0, []int{}, "run.no_traffic"})
	}
}

func TestStrategiesWaitAsDocumented(t *testing.T) {
	const shut = `'limits': [{'algorithm': 'fixed_window', 'limit': 1, 'period': '1m'}]`
	for _, c := range []struct {
		strategy, dialect string
		want              []float64
	}{
		{`'kind': 'none'`, "x-ratelimit", []float64{0, 0}},
		{`'kind': 'tight_loop'`, "x-ratelimit", []float64{0, 0, 10, 20}},
		{`'kind': 'fixed_delay', 'delay': '5s'`, "x-ratelimit", []float64{0, 0, 5000, 10000}},
		{`'kind': 'backoff', 'max_attempts': 5, 'max_delay': '5s'`, "x-ratelimit", []float64{0, 0, 1000, 3000, 7000, 12000}},
		{`'kind': 'retry_after'`, "x-ratelimit", []float64{0, 0, 60000}},
		{`'kind': 'retry_after'`, "none", []float64{0, 0, 1000, 3000}},
		{`'kind': 'retry_after', 'max_wait': '30s'`, "x-ratelimit", []float64{0, 0}},
		{`'kind': 'reset'`, "ietf", []float64{0, 0, 60000}},
		{`'kind': 'paced'`, "none", []float64{0, 60000}},
		{`'kind': 'adaptive'`, "x-ratelimit", []float64{0, 60000}},
		{`'kind': 'adaptive'`, "none", []float64{0, 0, 1000, 3000}},
		{`'kind': 'queue', 'delay': '90s'`, "none", []float64{0, 0, 90000}},
	} {
		result := run(t, `'duration': '5m'`, `'dialect': '`+c.dialect+`', `+shut, trace(`'strategy': {`+c.strategy+`},`, "0, 0"))
		expect(t, c.strategy+" on "+c.dialect, times(result), c.want)
	}
}

func TestJitterStaysInItsRange(t *testing.T) {
	for strategy, want := range map[string][2]float64{
		`'backoff', 'jitter': 'full'`: {1, 1000}, `'backoff', 'jitter': 'equal'`: {500, 1000},
		`'backoff', 'jitter': 'decorrelated'`: {1000, 3000}, `'retry_after', 'jitter': 'full'`: {60000, 75000},
	} {
		result := run(t, `'duration': '5m'`, `'limits': [{'algorithm': 'fixed_window', 'limit': 1, 'period': '1m'}]`,
			`{'traffic': {'pattern': 'batch', 'size': 500}, 'strategy': {'max_attempts': 2, 'kind': `+strategy+`}}`)
		retries, slack := times(result)[500:], (want[1]-want[0])/20
		if first, last := retries[0], retries[len(retries)-1]; first < want[0] || first > want[0]+slack || last > want[1] || last < want[1]-slack {
			t.Errorf("%s: waits from %v to %v, want %v", strategy, first, last, want)
		}
	}
}

func TestRecoveryByErrorCode(t *testing.T) {
	const byCode = `'route': '/v1/data', 'strategy': {'kind': 'by_code', 'reset_zone': 'Asia/Shanghai'},`
	daily := run(t, `'duration': '1d'`, `'dialect': 'tiered-api', 'limits': [{'algorithm': 'calendar', 'limit': 1, 'period': 'day', 'zone': 'Asia/Shanghai'}]`,
		trace(byCode, "0, 1000, 2000"))
	expect(t, "a spent day", times(daily)[:3], []float64{0, 1000, 16 * 3600 * 1000})

	crowded := run(t, `'duration': '1m'`, `'dialect': 'tiered-api', 'latency': '3s', 'limits': [{'algorithm': 'concurrency', 'limit': 2}]`,
		trace(byCode, "0, 0, 0, 0, 0, 0"))
	expect(t, "too many in flight", []any{crowded.Summary.Refused, crowded.Summary.Succeeded}, []int{1, 6})

	slots := runPreset(t, "daily-quota-api", 1, "2d", trace(`'count': 4, 'key': 'k',`+byCode, "0"))
	expect(t, "full address slots", statuses(slots), "200 200 200 429")
}

func TestResults(t *testing.T) {
	result := run(t, `'duration': '1m'`, `'latency': '100ms', 'limits': [{'algorithm': 'fixed_window', 'limit': 2, 'period': '10s', 'scope': 'global'}]`,
		trace(`'strategy': {'kind': 'retry_after'},`, "9000, 9500, 9600")+","+trace("", "9700"))
	expect(t, "latency", result.Summary.LatencyMs, sim.Percentiles{P50: 100, P95: 1100, P99: 1100, Max: 1100})
	expect(t, "wasted, stall, finish, fairness", []any{result.Summary.Wasted, result.Summary.LongestStallMs, result.Summary.FinishedMs, result.Summary.Fairness}, []any{2, 1100, 10700, 0.5})
	expect(t, "peak", result.Peak, sim.Peak{Admitted: 3, SpanMs: 10000, FirstMs: 9000, LastMs: 10600})
	expect(t, "burst", result.Burst, sim.Peak{Admitted: 2, SpanMs: 1000, FirstMs: 9000, LastMs: 9500})
}

func TestMoneyAndWhereTheFlatPlanIsCheaper(t *testing.T) {
	for perDay, flatIsCheaper := range map[int]bool{19000: false, 19500: true} {
		result := runPreset(t, "daily-quota-api", 1, "1d", fmt.Sprintf(`{'credit': 10, 'traffic': {'pattern': 'batch', 'size': %d, 'spread': '20h'}}`, perDay))
		paid := float64(perDay - 2500)
		expect(t, "money", result.Money, sim.Money{
			Currency: "€", Spent: paid / 1e4, PaidRequests: int64(paid), BreakEven: 500_000, FlatIsCheaper: flatIsCheaper,
			NeededPerMonth: paid * 30 / 1e4,
		})
	}
	expect(t, "a flat plan's 3 days", runPreset(t, "daily-quota-api", 1, "3d", trace(`'flat_plan': true,`, "0")).Money.Spent, 5)
}

func TestTheThreeTestsForAQuotaIncrease(t *testing.T) {
	for traffic, want := range map[string][4]bool{
		`'steady', 'rate_per_s': 4.8`:          {true, true, true, true},
		`'steady', 'rate_per_s': 3`:            {false, true, true, false},
		`'steady', 'rate_per_s': 2`:            {false, false, true, false},
		`'bursts', 'size': 300, 'every': '1m'`: {true, true, false, false},
	} {
		q := runPreset(t, "minute-and-day-api", 1, "5m", `{'traffic': {'pattern': `+traffic+`}}`).QuotaIncrease
		expect(t, traffic, [4]bool{q.ReachesLimit, q.UsesHalf, q.Smooth, q.Passes}, want)
	}
}

func TestRunsPastALimitEndWithTheLimitNamed(t *testing.T) {
	const shut = `'servers': [{'limits': [{'algorithm': 'calendar', 'limit': 1, 'period': 'month'}]}]`
	for _, c := range []struct {
		client string
		list   bool
		want   string
	}{
		{`'traffic': {'pattern': 'steady', 'rate_per_s': 1e7}`, false, "the limit is 20,000,000"},
		{`'traffic': {'pattern': 'batch', 'size': 100}, 'strategy': {'kind': 'tight_loop', 'max_attempts': 1000000}`, false, "limit of 50,000,000 attempts"},
		{`'traffic': {'pattern': 'batch', 'size': 1100000}, 'strategy': {'kind': 'retry_after'}`, false, "limit of 1,000,000 jobs under way"},
		{`'traffic': {'pattern': 'batch', 'size': 500001}`, true, "limit of 500,000 attempts"},
	} {
		_, err := sim.Simulate(parse(t, `{'version': 1, 'duration': '3650d', `+shut+`, 'clients': [{`+c.client+`}]}`), c.list)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.client, err, c.want)
		}
	}
}

func TestEndlessBackoffLateInTheCalendarDoesNotOverflow(t *testing.T) {
	for _, jitter := range strings.Fields("none full decorrelated upward") {
		result := run(t, `'start': '2200-12-31', 'duration': '3650d'`, `'limits': [{'algorithm': 'gcra', 'limit': 1, 'period': '3650d'}]`,
			trace(`'cost': 2, 'strategy': {'kind': 'backoff', 'max_attempts': 1000000, 'max_delay': '3650d', 'jitter': '`+jitter+`'},`, "0"))
		if count := result.Summary.Attempts; result.Summary.Pending != 1 || count < 20 || count > 500 {
			t.Errorf("%s: %+v", jitter, result.Summary)
		}
	}
}

func TestAMonthOfCreditIsForAllJobsPastTheFreeQuota(t *testing.T) {
	for _, client := range []string{`'credit': 1`, `'credit': 1000`, `'credit': 1, 'strategy': {'kind': 'queue'}`, `'credit': 0`} {
		result := runPreset(t, "daily-quota-api", 1, "1d", `{`+client+`, 'traffic': {'pattern': 'steady', 'rate_per_s': 0.5}}`)
		// 43,200 jobs a day, less the 2,500 that are free, at 0.0001 each.
		expect(t, client, result.Money.NeededPerMonth, 122.1)
		if last := result.Sentences[len(result.Sentences)-1].Text; !strings.Contains(last, "€122.10 a month") {
			t.Errorf("%s: %s", client, last)
		}
	}
}

func TestOnlyTheJobsWithinTheRunCountAgainstTheJobLimit(t *testing.T) {
	result := run(t, `'duration': '1h'`, `'limits': []`,
		`{'count': 100, 'traffic': {'pattern': 'bursts', 'size': 300000, 'every': '30d', 'spread': '30d'}}`)
	expect(t, "jobs", result.Summary.Jobs, 41700)
}

func TestABudgetedClientPacesOnEachUnitAndSendsNoJobThatCannotFit(t *testing.T) {
	result := run(t, `'duration': '1h'`, `'limits': [{'algorithm': 'sliding_log', 'limit': 60, 'period': '1m'},
		{'algorithm': 'sliding_log', 'limit': 600, 'period': '1m', 'unit': 'tokens'}]`,
		trace(`'costs': [{'unit': 'tokens', 'sizes': 'listed', 'amounts': [1, 50, 601, 1, 590]}], 'strategy': {'kind': 'budgeted', 'use': 1},`,
			"0, 0, 0, 0, 0"))
	// The second waits for its 50 tokens, and the last for its 590 and until those 50 have left the window.
	expect(t, "times", times(result), []float64{0, 5000, 6000, 65600})
	expect(t, "lost and refused", []int64{result.Summary.Lost, result.Summary.Refused}, []int64{1, 0})
}
