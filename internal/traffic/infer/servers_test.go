package infer_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"ratescope/internal/model/scenario"
	"ratescope/internal/sim"
	"ratescope/internal/traffic/record"
)

// trial is a server and an ordinary client, which the simulator plays against each other.
type trial struct {
	*rand.Rand
	server scenario.Server
	client scenario.Client
	// size is the limit that the server's kind starts from, and rate how many requests a second it admits in all.
	size   int64
	period time.Duration
	rate   float64
	start  time.Time
}

func seconds(n float64) scenario.Duration {
	return scenario.Duration(time.Duration(n*1000) * time.Millisecond)
}

func pick[T any](t *trial, values ...T) T { return values[t.IntN(len(values))] }

func (t *trial) between(least, most float64) float64 { return least + t.Float64()*(most-least) }

func newTrial(seed int, setUp func(*trial)) *trial {
	t := &trial{Rand: rand.New(rand.NewPCG(uint64(seed), 2))}
	t.start = time.Date(2026, 1, 1, 12, 0, t.IntN(60), t.IntN(1000)*1e6, time.UTC)
	t.period = pick[time.Duration](t, 5, 10, 10, 15, 20, 30) * time.Second
	t.size = int64(t.period.Seconds() * pick(t, 1, 1.2, 2, 2, 3))
	t.rate = float64(t.size) / t.period.Seconds()
	t.server = scenario.Server{Dialect: "none", Latency: seconds(0.005), LatencyMax: seconds(t.between(0.01, 0.08))}
	setUp(t)
	t.chooseClient()
	return t
}

// chooseClient is a pool of workers, a poller or a page that loads again and again, each a little too fast.
func (t *trial) chooseClient() {
	rate := t.rate * t.between(1.2, 1.8)
	t.client.Strategy = pick(t,
		scenario.Strategy{Kind: scenario.Backoff, Jitter: "equal", Delay: seconds(t.between(0.5, 1.5)), MaxAttempts: 4},
		scenario.Strategy{Kind: scenario.RetryAfter, Jitter: "upward", MaxAttempts: 4})
	switch t.IntN(5) {
	case 0, 1:
		t.client.Traffic, t.client.Strategy.MaxInFlight = scenario.Traffic{Pattern: "poisson", RatePerS: &rate}, pick[int64](t, 3, 4, 6)
		if first := t.server.Limits[0]; first.Queue > 0 || first.Period == 0 {
			t.client.Strategy.MaxInFlight = 0
		}
	case 2:
		t.client.Traffic, t.client.Strategy = scenario.Traffic{Pattern: "steady", RatePerS: &rate}, scenario.Strategy{}
	default:
		calls := int(t.between(14, 28))
		t.client.Traffic.Pattern = "trace"
		for at := 0.0; at < t.length().Seconds(); at += float64(calls) / rate * t.between(0.5, 2) {
			for i := range calls {
				t.client.Traffic.AtMs = append(t.client.Traffic.AtMs, float64(int(at*1000)+i))
			}
		}
	}
}

func (t *trial) length() time.Duration { return max(100*time.Second, 4*t.period+10*time.Second) }

func (t *trial) limit(algorithm scenario.Algorithm) *scenario.Limit {
	t.server.Limits = append(t.server.Limits, scenario.Limit{Algorithm: algorithm, Limit: t.size, Period: scenario.Period(t.period)})
	return &t.server.Limits[len(t.server.Limits)-1]
}

func (t *trial) bucket() *scenario.Limit {
	limit := t.limit(scenario.TokenBucket)
	t.rate = pick[float64](t, 1, 2, 3, 5)
	limit.Limit, limit.Period, limit.Burst = int64(t.rate), scenario.Period(time.Second), pick[int64](t, 6, 10, 11, 13, 16)
	return limit
}

func (t *trial) window() *scenario.Limit {
	limit := t.limit(scenario.FixedWindow)
	limit.Anchor = pick(t, "first_request", "first_request", "clock")
	return limit
}

func (t *trial) withHeaders() { t.server.Dialect = pick(t, "x-ratelimit", "x-ratelimit", "ietf") }

func (t *trial) withReplicas(balancing string) {
	t.withHeaders()
	t.size, t.server.Replicas, t.server.Balancing = max(8, t.size/2), pick[int64](t, 2, 3, 4), balancing
	t.rate = float64(t.size*t.server.Replicas) / t.period.Seconds()
}

func (t *trial) withTokens(algorithm scenario.Algorithm) {
	t.withHeaders()
	limit := t.limit(algorithm)
	limit.Unit, limit.Limit, t.server.Dialect = "tokens", t.size*1000, "openai"
	t.client.Costs = []scenario.Cost{{Unit: "tokens", Sizes: "uniform", Amount: 300, Max: 1700}}
	t.server.LatencyMax = seconds(1.5)
	t.limit(scenario.TokenBucket).Limit = t.size * 4
}

// serverKinds are the limiters measured.
var serverKinds = []struct {
	name  string
	setUp func(*trial)
}{
	{"bucket, statuses", func(t *trial) { t.bucket() }},
	{"bucket, headers", func(t *trial) { t.bucket(); t.withHeaders() }},
	{"fixed window, statuses", func(t *trial) { t.window() }},
	{"fixed window, headers", func(t *trial) { t.window(); t.withHeaders() }},
	{"sliding counter, statuses", func(t *trial) { t.limit(scenario.SlidingWindow).Rounding = "floor" }},
	{"sliding log, statuses", func(t *trial) { t.limit(scenario.SlidingLog) }},
	{"queue", func(t *trial) {
		limit := t.bucket()
		limit.Queue, limit.Burst = limit.Burst-1, pick[int64](t, 1, 1, 5)
	}},
	{"bucket that forgets", func(t *trial) {
		limit := t.bucket()
		limit.ForgetAfter, limit.MaxHold = seconds(2), seconds(0.5/t.rate)
	}},
	{"stepped refill, headers", func(t *trial) { t.stepped(); t.withHeaders() }},
	{"stepped refill, statuses", func(t *trial) { t.stepped() }},
	{"counter that counts refusals", func(t *trial) {
		limit := t.limit(scenario.SlidingWindow)
		limit.Counts, limit.Anchor, limit.Rounding, t.rate = "all", "first_request", "floor", t.rate*0.8
	}},
	{"log that counts refusals", func(t *trial) { t.limit(scenario.SlidingLog).Counts, t.rate = "all", t.rate*0.8 }},
	{"lockout, headers", func(t *trial) { t.lockout(); t.withHeaders() }},
	{"lockout, statuses", func(t *trial) { t.lockout() }},
	{"replicas in turn", func(t *trial) { t.withReplicas("round_robin"); t.window() }},
	{"replicas at random", func(t *trial) { t.withReplicas("random"); t.window() }},
	{"bucket of tokens", func(t *trial) { t.withTokens(scenario.TokenBucket) }},
	{"window of tokens", func(t *trial) { t.withTokens(scenario.FixedWindow) }},
	{"requests in flight", func(t *trial) {
		t.size = pick[int64](t, 2, 3, 5, 8)
		t.limit(scenario.Concurrency).Period = 0
		t.server.Latency, t.server.LatencyMax, t.rate = seconds(1.5), seconds(1.5), float64(t.size)/1.5
	}},
}

func (t *trial) stepped() {
	limit, step := t.bucket(), pick[float64](t, 2, 3, 5)
	t.rate = pick[float64](t, 1, 2)
	limit.Limit, limit.RefillStep, limit.Offset = int64(t.rate), seconds(step), seconds(t.between(0, step))
	limit.Burst = int64(t.rate*step) * pick[int64](t, 2, 3, 4)
}

func (t *trial) lockout() {
	t.period = pick[time.Duration](t, 5, 10, 15) * time.Second
	t.size = int64(t.rate * t.period.Seconds())
	limit := t.window()
	limit.Anchor, limit.Lockout = "first_request", seconds(t.period.Seconds()*pick[float64](t, 1, 2, 2))
}

func (t *trial) scenario(client scenario.Client, length time.Duration) scenario.Scenario {
	return scenario.Scenario{
		Version: 1, Start: scenario.Instant{Time: t.start}, Duration: scenario.Duration(length),
		Servers: []scenario.Server{t.server}, Clients: []scenario.Client{client},
	}
}

// capture is what a client would record, with a round trip of 20 to 120 ms and its clock up to a minute off.
func (t *trial) capture(visit func(*record.Exchange)) error {
	report, err := sim.Simulate(t.scenario(t.client, t.length()), true)
	if err != nil {
		return err
	}
	oneWay, origin := t.between(10, 40), t.start.UnixNano()+pick[int64](t, 0, 0, -47e9, 31e9)
	instant := func(ms float64) int64 { return origin + int64(ms*1e6) }
	for _, a := range report.Runs[0].Attempts {
		work := 0.0
		if a.Status == 200 {
			work = a.DelayMs + t.between(float64(t.server.Latency), float64(t.server.LatencyMax))/1e6
		}
		date := t.start.Add(time.Duration((a.AtMs + work) * 1e6)).Format(http.TimeFormat)
		e := record.Exchange{
			Timeline: record.Between(instant(a.AtMs-oneWay*t.between(1, 1.5)), instant(a.AtMs+work+oneWay*t.between(1, 1.5))),
			Method:   "GET", URL: fmt.Sprint("https://api.example.test/items/", a.Job), Status: a.Status, Body: a.Body,
			ResponseHeaders: append(a.Headers, record.Header{"Date", date}),
		}
		if size := a.Sizes["tokens"]; size > 0 {
			e.Costs = []record.Cost{{Unit: record.Tokens, Estimate: size}}
		}
		visit(&e)
	}
	return nil
}
