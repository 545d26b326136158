package pacer_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"ratescope/internal/model/dialect"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/prompt"
	"ratescope/internal/model/random"
	"ratescope/internal/model/scenario"
	"ratescope/internal/pacer"
	"ratescope/internal/response"
)

const ms, second = int64(time.Millisecond), int64(time.Second)

// world runs pacers against the simulator's policy engine, over a network that delays and reorders, on a clock of its own.
type world struct {
	// server is one server of a scenario, as JSON.
	server string
	// Each process has a pacer of its own, and workers that each send one job at a time.
	processes, workers, jobs int
	settings                 pacer.Settings
	path                     string
	seed                     int64
	// skew is how far the server's clock is ahead, and scale what it counts for each token of the estimate.
	skew  int64
	scale float64
	// lag is the mean of a further delay on each trip, as on a busy machine.
	lag int64
	// stalls is the share of trips that are held up for as much as half a second.
	stalls float64
	// Each process starts stagger after the one before. strangers is how many requests a second a caller with no pacer sends.
	stagger   int64
	strangers float64
}

type outcome struct {
	served, lost, refused int
	// seconds is when the last job ended, and floor the soonest that any client could have ended it.
	seconds, floor float64
}

// floor is how long a limit needs to admit an amount, when it is full at the start.
func floor(limit *scenario.Limit, amount, start int64) float64 {
	period, count := int64(limit.Period), int64(limit.Limit)
	if limit.Algorithm == scenario.Concurrency || amount <= count && limit.Algorithm != scenario.TokenBucket {
		return 0
	}
	windows, firstEnds := (amount-1)/count, period
	if limit.Anchor != "first_request" && limit.Algorithm != scenario.SlidingLog {
		firstEnds -= start % period
	}
	switch limit.Algorithm {
	case scenario.TokenBucket:
		return float64((amount-cmp.Or(int64(limit.Burst), count))*period/count) / 1e9
	case scenario.SlidingWindow:
		return float64(firstEnds+(amount-count)*period/count) / 1e9
	}
	return float64(firstEnds+(windows-1)*period) / 1e9
}

type event struct {
	at  int64
	run func()
}

func (w world) run(t testing.TB) (o outcome) {
	written, _, err := scenario.Parse([]byte(`{"version":1,"duration":"1h","servers":[` + w.server + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	server := &written.Resolved().Servers[0]
	rules, speaks := policy.New(server), dialect.New(server)
	binding, draws := rules.Bind(policy.Records{}, policy.Caller{Key: "key", Account: "account", Address: "address"}), random.New(w.seed)
	start := int64(1_780_000_000)*second + draws.UpTo(2*second)
	now, events, path := start, []event{}, cmp.Or(w.path, "/v1/chat/completions")
	tokens, sizes := int64(0), random.New(w.seed+1000)
	after := func(delay int64, run func()) {
		at, _ := slices.BinarySearchFunc(events, now+delay+1, func(e event, at int64) int { return cmp.Compare(e.at, at) })
		events = slices.Insert(events, at, event{now + delay, run})
	}
	trip := func(most int64) int64 {
		took := ms + draws.UpTo(most) + int64(draws.Exponential()*float64(w.lag))
		if w.stalls > 0 && draws.Float() < w.stalls {
			took += draws.UpTo(500 * ms)
		}
		return took
	}
	decide := func(input int64) (policy.Request, policy.Verdict) {
		request, verdict := policy.Request{Class: rules.ClassOfRoute(path), Sizes: make([]policy.Size, len(rules.Units))}, policy.Verdict{}
		for unit, size := range map[string]policy.Size{
			"tokens": {Used: input + 6, Estimate: 100}, "input_tokens": {Used: input}, "output_tokens": {Used: 6, Estimate: 100},
		} {
			if place := rules.Unit(unit); place >= 0 {
				request.Sizes[place] = size
			}
		}
		binding.Check(now+w.skew, &request, &verdict)
		binding.Commit(&verdict)
		return request, verdict
	}
	var intrude func()
	intrude = func() {
		if request, verdict := decide(400); verdict.Outcome.Succeeded() {
			binding.Settle(&request, &verdict)
			tokens += 406
		}
		if o.served+o.lost < w.jobs {
			after(int64(draws.Exponential()/w.strangers*1e9), intrude)
		}
	}
	if w.strangers > 0 {
		after(0, intrude)
	}
	for process := range w.processes {
		p, left, wakeAt := pacer.New(now, w.settings), (w.jobs+process)/w.processes, int64(0)
		var pump, begin func()
		begin = func() {
			if left--; left >= 0 {
				size := prompt.Size{Input: 50 + sizes.UpTo(700), MaxOutput: 100}
				p.Add(pacer.Request{Origin: "https://api.test", Path: path, Size: size}, size)
			}
			pump()
		}
		arrive := func(ticket *pacer.Ticket) {
			size := ticket.Owner.(prompt.Size)
			input := int64(float64(size.Input) * cmp.Or(w.scale, 1))
			request, verdict := decide(input)
			latency := rules.Serve(&request, &verdict, draws.Uint64(), draws.Uint64())
			answer := speaks.Render(binding, &verdict)
			after(latency+trip(2*ms), func() {
				binding.Settle(&request, &verdict)
				answer.Headers = append(answer.Headers, response.Header{"Date", time.Unix(0, now+w.skew).UTC().Format(httpDate)})
				if verdict.Outcome == policy.Refused {
					o.refused++
				}
				switch retries := p.Answer(now, ticket, &answer, true).Retry; {
				case retries:
					pump()
					return
				case verdict.Outcome.Succeeded():
					o.served, tokens = o.served+1, tokens+max(input+6, 100)
				default:
					o.lost++
				}
				o.seconds = float64(now-start) / 1e9
				begin()
			})
		}
		pump = func() {
			tickets, at := p.Due(now)
			for _, ticket := range tickets {
				if ticket.Refusal != nil {
					o.lost++
					after(0, begin)
				} else {
					after(trip(4*ms), func() { arrive(ticket) })
				}
			}
			if at != 0 && (wakeAt <= now || at < wakeAt) {
				wakeAt = at
				after(at-now+draws.UpTo(2*ms), pump)
			}
		}
		delay := draws.UpTo(100*ms) + int64(process)*w.stagger
		for range w.workers {
			after(delay, begin)
		}
	}
	for len(events) > 0 {
		next := events[0]
		now, events = next.at, events[1:]
		next.run()
	}
	for i := range server.Limits {
		limit, amount := &server.Limits[i], int64(w.jobs)
		if limit.Unit == "tokens" {
			amount = tokens
		}
		o.floor = max(o.floor, floor(limit, amount, start+w.skew))
	}
	return o
}

const httpDate = "Mon, 02 Jan 2006 15:04:05 GMT"
