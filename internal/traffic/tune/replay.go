package tune

import (
	"cmp"
	"container/heap"
	"reflect"
	"slices"

	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/random"
	"ratescope/internal/model/scenario"
)

// replay sends a log's requests to one server's policy.
type replay struct {
	log    *Log
	server scenario.Server
	policy *policy.Policy
	// routes follows Log.routes.
	routes []*policy.Class
	// plain is set where the whole policy is one ordinary bucket or window for each caller.
	plain *shape
	// shared says that callers affect each other, and settles that the end of a request matters.
	shared, settles bool
}

// outcome is what became of the requests. refused follows Log.requests, and callers follows Log.callers.
type outcome struct {
	refused []bool
	callers []tally
}

type tally struct {
	refused, delayed int
	longestDelay     int64
}

func (o *outcome) refusedOf(c *caller) []bool { return o.refused[c.start : c.start+len(c.requests)] }

func (o *outcome) refusals() int {
	total := 0
	for _, caller := range o.callers {
		total += caller.refused
	}
	return total
}

func resolved(server scenario.Server) scenario.Server {
	return scenario.Scenario{Servers: []scenario.Server{server}}.Resolved().Servers[0]
}

func (l *Log) newReplay(server scenario.Server) *replay {
	r := &replay{log: l, server: resolved(server)}
	// A log that is read by address does not show who had a key.
	r.server.RequireKey = r.server.RequireKey && l.selection.field() != ""
	r.policy = policy.New(&r.server)
	r.shared = r.server.Replicas > 1 && r.server.Balancing != "sticky"
	for _, rule := range r.policy.Rules {
		r.shared = r.shared || !l.selection.separates(rule.Scope)
		r.settles = r.settles || rule.Facts.Leases || rule.Counts == "successes"
	}
	r.routes = make([]*policy.Class, len(l.routes))
	classifier := r.policy.NewClassifier()
	for i, route := range l.routes {
		r.routes[i] = classifier.Classify(&match.Request{Method: methodOf(route), Path: pathOf(route)})
	}
	r.plain = r.plainShape()
	return r
}

func (r *replay) plainShape() *shape {
	if len(r.server.Limits) != 1 || r.server.Replicas > 1 || r.server.RequireKey {
		return nil
	}
	limit := r.server.Limits[0]
	isUneven := func(class *policy.Class) bool { return len(class.Limits) != 1 || class.Cost != 1 }
	if !r.log.selection.isCaller(limit.Scope) || limit.Period <= 0 || r.log.anyRoute(r.routes, isUneven) {
		return nil
	}
	s := shape{limit.Limit, int64(limit.Period), limit.Burst}
	bare := s.asLimit(limit.Scope)
	bare.Name, bare.Routes, bare.ExceptRoutes = limit.Name, limit.Routes, limit.ExceptRoutes
	if !reflect.DeepEqual(resolved(scenario.Server{Limits: []scenario.Limit{bare}}).Limits[0], limit) {
		return nil
	}
	return &s
}

// ignoresFractions reports whether every time within a second gets the same decisions.
func (r *replay) ignoresFractions() bool {
	return r.plain != nil && r.plain.burst == 0 && r.plain.period%second == 0
}

// play can spread the requests of each whole second evenly over it.
func (r *replay) play(spread bool) *outcome {
	l := r.log
	played := &outcome{refused: make([]bool, len(l.requests)), callers: make([]tally, len(l.callers))}
	if r.shared {
		order := l.timeOrder()
		r.newRun(played).sendAll(len(order), func(turn int) int { return int(order[turn]) }, spread)
		return played
	}
	l.eachCaller(func(c *caller) {
		if r.plain == nil || need(c.requests, *r.plain) > r.plain.capacity() {
			r.newRun(played).sendAll(len(c.requests), func(turn int) int { return c.start + turn }, spread)
		}
	})
	return played
}

// timeOrder lists the places in Log.requests by time. Callers take turns within an instant, so that none is always first.
func (l *Log) timeOrder() []uint32 {
	if l.order != nil {
		return l.order
	}
	type turn struct {
		at          int64
		rank, place uint32
	}
	turns := make([]turn, len(l.requests))
	l.eachCaller(func(c *caller) {
		for from, to := 0, 0; from < len(c.requests); from = to {
			at := c.requests[from].at
			for to < len(c.requests) && c.requests[to].at == at {
				to++
			}
			draw := random.New(at, int64(c.index))
			phase := draw.Uint64() >> 32
			for i := from; i < to; i++ {
				turns[c.start+i] = turn{at, uint32((uint64(i-from)<<32 + phase) / uint64(to-from)), uint32(c.start + i)}
			}
		}
	})
	slices.SortFunc(turns, func(a, b turn) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Compare(a.rank, b.rank)
	})
	l.order = make([]uint32, len(turns))
	for i := range turns {
		l.order[i] = turns[i].place
	}
	return l.order
}

// run is the counters that some requests share.
type run struct {
	*replay
	played   *outcome
	records  policy.Records
	bindings map[uint32]*policy.Binding
	// binding is that of source.
	source  uint32
	binding *policy.Binding

	now, serial int64
	// shutUntil saves asking a plain policy about requests that it is sure to refuse.
	shutUntil int64
	inFlight  flights
}

func (r *replay) newRun(played *outcome) *run {
	return &run{replay: r, played: played, records: policy.Records{}, bindings: map[uint32]*policy.Binding{}}
}

// sendAll takes requests in time order, by their places in Log.requests.
func (r *run) sendAll(count int, placeOf func(turn int) int, spread bool) {
	requests := r.log.requests
	for from, to := 0, 0; from < count; from = to {
		at := requests[placeOf(from)].at
		to++
		for spread && at%second == 0 && to < count && requests[placeOf(to)].at == at {
			to++
		}
		r.send(placeOf(from), at)
		for turn := from + 1; turn < to; turn++ {
			r.send(placeOf(turn), at+int64(turn-from)*second/int64(to-from))
		}
	}
}

func (r *run) send(place int, at int64) {
	// A spread second may run past a finer time from another file.
	r.now = max(r.now, at)
	for len(r.inFlight) > 0 && r.inFlight[0].ends <= r.now {
		ended := heap.Pop(&r.inFlight).(*flight)
		ended.binding.Settle(&ended.request, &ended.verdict)
	}
	logged := &r.log.requests[place]
	counts := &r.played.callers[r.log.callerOf[logged.source]]
	if r.now < r.shutUntil {
		r.played.refused[place] = true
		counts.refused++
		return
	}
	binding := r.bind(logged.source)
	request := policy.Request{Class: r.classOf(logged), Serial: r.serial}
	r.serial++
	var verdict policy.Verdict
	binding.Check(r.now, &request, &verdict)
	binding.Commit(&verdict)
	switch {
	case verdict.Outcome == policy.Refused:
		r.played.refused[place] = true
		counts.refused++
		if r.plain != nil {
			r.shutUntil = r.now + verdict.Wait
		}
	case verdict.Delay > 0:
		counts.delayed++
		counts.longestDelay = max(counts.longestDelay, verdict.Delay)
	}
	if r.settles && verdict.Outcome == policy.Admitted {
		verdict.Outcome = outcomeOf(logged.status)
		heap.Push(&r.inFlight, &flight{r.now + verdict.Delay + r.duration(logged), binding, request, verdict})
	}
}

// classOf looks at the caller only where some are exempt.
func (r *run) classOf(logged *request) *policy.Class {
	if !slices.ContainsFunc(r.server.Limits, func(limit scenario.Limit) bool { return limit.Exempt != nil }) {
		return r.routes[logged.route]
	}
	who := r.log.who(int(logged.source))
	route := r.log.routes[logged.route]
	class, _ := r.policy.Classify(&match.Request{Method: methodOf(route), Path: pathOf(route), Peer: who.Address, Key: who.Key})
	return class
}

func (r *run) bind(source uint32) *policy.Binding {
	if r.binding == nil || source != r.source {
		r.source, r.binding = source, r.bindings[source]
	}
	if r.binding == nil {
		r.binding = r.policy.Bind(r.records, r.log.who(int(source)))
		r.bindings[source] = r.binding
	}
	return r.binding
}

func (r *run) duration(logged *request) int64 {
	if r.log.hasDurations {
		return int64(logged.durationMs) * 1e6
	}
	return int64(r.server.Latency)
}

// outcomeOf is what a limit that counts only successes makes of a logged status. A 429 was an earlier limit's doing.
func outcomeOf(status uint16) policy.Outcome {
	switch {
	case status == 304:
		return policy.NotModified
	case status >= 400 && status != 429:
		return policy.ServerError
	}
	return policy.Admitted
}

type flight struct {
	ends    int64
	binding *policy.Binding
	request policy.Request
	verdict policy.Verdict
}

// flights is a heap, with the first to end on top.
type flights []*flight

func (f flights) Len() int           { return len(f) }
func (f flights) Less(i, j int) bool { return f[i].ends < f[j].ends }
func (f flights) Swap(i, j int)      { f[i], f[j] = f[j], f[i] }
func (f *flights) Push(item any)     { *f = append(*f, item.(*flight)) }

func (f *flights) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}
