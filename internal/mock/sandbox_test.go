package mock

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ratescope/internal/model/scenario"
	"ratescope/tests/replay"
)

func TestMain(m *testing.M) {
	flag.Set("rapid.seed", "1")
	m.Run()
}

// storedHost keeps nothing but text between requests, as the Worker does.
type storedHost struct {
	rapid.TB
	mounts *Mounts
	stored Stored
}

var hostedMounts = NewMounts(Hosted)

func newStoredHost(t rapid.TB) *storedHost {
	return &storedHost{t, hostedMounts, NewStored("/mock/", noon+second)}
}

func (h *storedHost) want(status int, r Request) (reply Reply) {
	h.Helper()
	if reply, h.stored = h.mounts.HandleStored(h.stored, r, noon); reply.Status != status {
		h.Fatalf("%s %s %v: got %d %s, want %d", r.Method, r.Path, r.Headers, reply.Status, reply.Body, status)
	}
	return reply
}

func upload(query, text string) Request {
	r := request("PUT /custom/_mock/scenario?" + query)
	r.Body, r.BodyBytes = text, int64(len(text))
	return r
}

func (h *storedHost) replay(plan replay.Plan) {
	h.want(200, request("POST /"+plan.Mount+"/_mock/reset?at="+plan.Start))
	for i, step := range plan.Steps {
		r, wanted := request("GET /"+plan.Mount+step.Target), step.Response
		r.Headers = step.Headers
		reply := h.want(wanted.Status, r)
		sameBody := reply.Body == wanted.Body || plan.OwnReplies && reply.Status == 200
		if !slices.Equal(reply.Headers[:len(wanted.Headers)], wanted.Headers) || !sameBody {
			h.Fatalf("%s, request %d: got %v, want %v", plan.Mount, i, reply, wanted)
		}
	}
}

func TestAStoredSandboxAnswersEveryPresetAsTheSimulatorDoes(t *testing.T) {
	plans, err := replay.Presets()
	if err != nil || len(plans) != len(hostedMounts.Names()) {
		t.Fatal(len(plans), err)
	}
	for _, plan := range plans {
		newStoredHost(t).replay(plan)
	}
}

func drawLimit(t *rapid.T) string {
	algorithm := rapid.SampledFrom([]string{
		`"token_bucket"`, `"fixed_window"`, `"fixed_window","anchor":"first_request"`, `"sliding_window"`, `"sliding_log"`,
		`"sliding_window","anchor":"first_request","rounding":"floor"`, `"concurrency"`, `"ip_slots","expiry":"2s"`,
	}).Draw(t, "algorithm")
	pick := func(words ...string) string { return rapid.SampledFrom(words).Draw(t, "word") }
	return fmt.Sprintf(`{"algorithm":%s,"limit":%d,"period":"3s","scope":%q,"counts":%q,%q:[%q]}`,
		algorithm, rapid.IntRange(1, 5).Draw(t, "limit"), pick("key", "account", "ip", "network", "global"),
		pick("admitted", "successes", "all"), pick("routes", "except_routes"), pick("/a/*", "/a/b", "/c"))
}

// The mock forgets counters that have expired, and the simulator never does. No answer may show it.
func TestAnyPolicyAnswersAsTheSimulatorDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := rapid.SliceOfN(rapid.Custom(drawLimit), 1, 3).Draw(t, "limits")
		text := fmt.Sprintf(`{"version":1,"seed":%d,"duration":"30s","servers":[{"dialect":"ietf","latency_max":%q,
			"error_share":0.2,"idempotency":true,"costs":[{"route":"/a/b/c","cost":2}],"limits":[%s]}],"clients":[
			{"key":"k","count":2,"route":"/a/b/c/d","repeat_share":0.3,"conflict_share":0.1,"traffic":{"pattern":"poisson","rate_per_s":0.3}},
			{"account":"x","ip":"192.0.2.0/30","count":2,"route":"/a/z","max_concurrent_requests":1,
			 "traffic":{"pattern":"bursts","size":3,"every":"11s"},"strategy":{"kind":"retry_after"}}]}`,
			rapid.IntRange(0, 1000).Draw(t, "seed"), rapid.SampledFrom([]string{"0s", "4s"}).Draw(t, "latency"), strings.Join(limits, ","))
		replayCustom(t, text)
	})
}

func drawGatewayLimit(t *rapid.T) string {
	pick := func(words ...string) string { return rapid.SampledFrom(words).Draw(t, "word") }
	counting := pick(`"token_bucket"`, `"token_bucket","burst":2,"queue":3`, `"gcra","max_hold":"2s"`, `"token_bucket","refill_step":"2s"`,
		`"token_bucket","refill_step":"1500ms","offset":"300ms"`, `"token_bucket","burst":9,"forget_after":"2s"`,
		`"fixed_window"`, `"fixed_window","anchor":"first_request","forget_after":"1s"`, `"sliding_window","forget_after":"2s"`,
		`"sliding_log"`)
	size := pick(`"limit":1`, `"limit":4`, `"limit":12,"unit":"tokens","estimates":"returned"`, `"limit":12,"unit":"tokens","estimates":"kept"`,
		`"limit":15,"unit":"all","adds":["tokens","points"],"estimates":"returned"`)
	common := fmt.Sprintf(`"algorithm":%s,%s,"period":"3s","scope":%q,"counts":%q%s%s`, counting, size, pick("key", "ip", "global"),
		pick("admitted", "successes", "all"), pick("", `,"lockout":"4s"`), pick("", `,"central":true`))
	if rapid.Bool().Draw(t, "shared") {
		return fmt.Sprintf(`{%s,"budget":"BUDGET","routes":["=/a/z"]},{%[1]s,"budget":"BUDGET","routes":["/a/**/d"]}`, common)
	}
	return "{" + common + pick("", `,"routes":["/a/*/c"]`, `,"exempt":["k"]`, `,"exempt":["192.0.2.0/31"]`) + "}"
}

func TestQueuesReplicasLockoutsAndUnitsAnswerAsTheSimulatorDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(words ...string) string { return rapid.SampledFrom(words).Draw(t, "word") }
		limits := rapid.SliceOfN(rapid.Custom(drawGatewayLimit), 1, 2).Draw(t, "limits")
		limits[0] = strings.ReplaceAll(limits[0], "BUDGET", "first")
		const costs = `"costs":[{"unit":"tokens","sizes":"uniform","amount":1,"max":4,"estimate":5},{"unit":"points","amount":1}]`
		text := fmt.Sprintf(`{"version":1,"seed":%d,"duration":"30s","servers":[{"dialect":%q,"latency_max":%q,"error_share":0.1,
			"latency_unit":"tokens","latency_per_unit":%q,"replicas":%s,"balancing":%q,"limits":[%s]}],"clients":[
			{"key":"k","count":2,"ip":"198.51.100.0/24","route":"/a/b/c/d",%s,"traffic":{"pattern":"poisson","rate_per_s":0.4}},
			{"ip":"192.0.2.0/30","count":2,"route":"/a/z",%[8]s,"traffic":{"pattern":"bursts","size":4,"every":"11s"},
			 "strategy":{"kind":"retry_after"}}]}`,
			rapid.IntRange(0, 1000).Draw(t, "seed"), pick("x-ratelimit", "ietf", "openai", "anthropic", "github"), pick("0s", "3s"),
			pick("0s", "200ms"), pick("1", "3"), pick("round_robin", "random", "sticky"), strings.Join(limits, ","), costs)
		replayCustom(t, text)
	})
}

func replayCustom(t *rapid.T, text string) {
	written, _, err := scenario.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := replay.New(written, 0)
	if err != nil {
		t.Fatal(err)
	}
	h := newStoredHost(t)
	h.want(200, upload("", text))
	plan.Mount = customName
	h.replay(plan)
}

func TestAQueueHoldsRequestsForTheirTurnAcrossStoredState(t *testing.T) {
	h := newStoredHost(t)
	h.want(200, upload("", scenarioOf(`{"latency":"5ms","limits":[{"algorithm":"token_bucket","limit":1,"period":"1s","queue":2}]}`)))
	for _, wanted := range []float64{5, 1005, 2005} {
		if delay := h.want(200, request("GET /custom")).DelayMs; delay != wanted {
			t.Errorf("held for %v ms, want %v", delay, wanted)
		}
	}
	h.want(429, request("GET /custom"))
}

func TestALateRefundDoesNotReachABucketThatHasStartedAfresh(t *testing.T) {
	h := serve(t, `{"latency":"5s","limits":[{"algorithm":"token_bucket","limit":1,"period":"1h","counts":"successes","forget_after":"2s"}]}`)
	slow := h.want(200, "GET /")
	h.wall += 3 * second
	h.state.Clock.tick(h.wall)
	h.state.sweep()
	h.want(200, "GET /")
	h.Finish(&h.state, slow.Flight, true)
	h.want(429, "GET /")
}

func TestABadUploadLeavesTheLastOneServing(t *testing.T) {
	h := newStoredHost(t)
	h.want(404, request("GET /custom/"))
	h.want(200, upload("server=2", "\uFEFF"+scenarioOf(`{"limits":[]},`+onePerHour)))
	h.want(200, request("GET /custom"))
	h.want(400, upload("", "{"))
	h.want(400, upload("server=2", scenarioOf(onePerHour)))
	h.want(413, upload("", scenarioOf(onePerHour)+strings.Repeat(" ", maxScenarioBytes)))
	h.want(429, request("GET /custom"))

	other := newStoredHost(t)
	other.want(200, upload("", scenarioOf(`{"limits":[]}`)))
	h.want(429, request("GET /custom"))
	other.want(200, request("GET /custom"))
}

func TestAFullSandboxRefusesUntilItIsReset(t *testing.T) {
	h := newStoredHost(t)
	h.want(200, upload("", scenarioOf(`{"limits":[{"algorithm":"sliding_log","limit":1000000,"period":"1d"}]}`)))
	box, _ := h.stored.open(noon)
	for i := range int64(maxStoredBytes / 40) {
		h.mounts.Handle(box, request("GET /custom"), noon+i)
	}
	h.stored = box.store()
	h.want(503, request("GET /custom"))
	h.want(200, request("POST /custom/_mock/reset"))
	h.want(200, request("GET /custom"))
}

func TestASandboxThatIsGoneSaysSoEvenToOtherOrigins(t *testing.T) {
	for _, stored := range []Stored{"", NewStored("/mock/", noon), `{"version":2,"states":[]}`} {
		h := &storedHost{t, hostedMounts, stored}
		h.want(204, request("OPTIONS /bulk-job", "Origin: https://app.test"))
		if reply := h.want(410, request("GET /bulk-job")); reply.header("Access-Control-Allow-Origin") != "*" || h.stored != stored {
			t.Errorf("%q: got %v, and %q was stored", stored, reply, h.stored)
		}
	}
}

// The file is what a deployed Worker may hold, so it must never be regenerated.
func TestASandboxStoredInFormat1StillOpens(t *testing.T) {
	text, err := os.ReadFile("testdata/sandbox-1.json")
	if err != nil {
		t.Fatal(err)
	}
	h := &storedHost{t, hostedMounts, Stored(text)}
	h.want(429, request("GET /custom", "X-API-Key: k"))
	h.want(200, request("POST /custom/_mock/advance?by=1s"))
	h.want(409, request("GET /custom/other", "X-API-Key: k", "Idempotency-Key: a"))
	h.want(429, request("GET /custom", "X-API-Key: k"))
	h.want(200, request("GET /custom", "X-API-Key: another"))
}

// Format 1 also has flights that keep their limits as bits. Ending one must free its slot.
func TestAStoredFlightWithABitForEachLimitStillEnds(t *testing.T) {
	frozen, _ := os.ReadFile("testdata/sandbox-1.json")
	text := strings.NewReplacer(`"Route":"/",`, "", `"verdict":`, `"request":{"route":{"rules":3,"cost":1}},"verdict":`).Replace(string(frozen))
	h := &storedHost{t, hostedMounts, Stored(text)}
	h.want(429, request("GET /custom", "X-API-Key: k"))
	h.want(200, request("POST /custom/_mock/advance?by=1s"))
	h.want(200, request("GET /custom", "X-API-Key: k"))
}
