package tune

import (
	"container/heap"
	"slices"
	"strconv"

	"ratescope/internal/model/dialect"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

// player sends a tape's requests to one policy, and holds its counters.
type player struct {
	*sorter
	// side is the place of the policy with which the requests were classified.
	side    int
	policy  *policy.Policy
	records policy.Records
	// bound has the bindings of recent visits, each in the slot that its number chooses.
	bound []boundVisit
	// unitPlaces has, for each of the policy's units, its place among the tape's.
	unitPlaces []int
	// settles says that the end of a request matters. statuses has those with which its rules refuse.
	settles  bool
	statuses []uint16

	now, serial int64
	inFlight    flights
	request     policy.Request
	verdict     policy.Verdict
}

type boundVisit struct {
	visit   uint32
	binding *policy.Binding
	class   *policy.Class
}

const maxBound = 1 << 15

func (l *Log) newPlayer(side int, server scenario.Server) *player {
	server = resolved(server)
	server.RequireKey = l.sorter.sides[side].Server.RequireKey
	p := &player{sorter: l.sorter, side: side, policy: policy.New(&server), records: policy.Records{}, bound: make([]boundVisit, maxBound)}
	if l.sorter.hasUnknown {
		p.policy.ExpectUnknown()
	}
	answers := dialect.New(&server)
	for i := range p.policy.Rules {
		rule := &p.policy.Rules[i]
		p.settles = p.settles || rule.Facts.Leases || rule.Counts == "successes"
		p.statuses = append(p.statuses, uint16(answers.RefusalStatusOf(rule)))
	}
	for _, unit := range p.policy.Units {
		p.unitPlaces = append(p.unitPlaces, slices.IndexFunc(l.sorter.units, func(w wanted) bool { return scenario.SameUnit(w.name, unit) }))
	}
	return p
}

// decide leaves the request's class in p.request, and what became of it in p.verdict.
func (p *player) decide(r *played) {
	// A spread second may run past a finer time from another file.
	p.now = max(p.now, r.at)
	for len(p.inFlight) > 0 && p.inFlight[0].ends <= p.now {
		ended := heap.Pop(&p.inFlight).(*flight)
		ended.binding.Settle(&ended.request, &ended.verdict)
	}
	slot := &p.bound[r.source%maxBound]
	if slot.binding == nil || slot.visit != r.source {
		*slot = p.bind(r.source)
	}
	p.request.Class, p.request.Serial, p.request.Sizes = slot.class, p.serial, p.request.Sizes[:0]
	p.serial++
	for _, place := range p.unitPlaces {
		if p.request.Sizes = append(p.request.Sizes, policy.Size{}); place >= 0 {
			p.request.Sizes[len(p.request.Sizes)-1].Used = r.sizes[place]
		}
	}
	slot.binding.Check(p.now, &p.request, &p.verdict)
	slot.binding.Commit(&p.verdict)
	if p.settles && p.verdict.Outcome == policy.Admitted {
		duration := int64(r.durationMs) * 1e6
		if !p.hasDurations {
			duration = int64(p.policy.Server.Latency)
		}
		f := &flight{p.now + p.verdict.Delay + duration, slot.binding, p.request, p.verdict}
		f.request.Sizes, f.verdict.Outcome = slices.Clone(f.request.Sizes), outcomeOf(r.status)
		heap.Push(&p.inFlight, f)
	}
}

func (p *player) bind(number uint32) boundVisit {
	v := &p.viewsOf(number)[p.side]
	var caller policy.Caller
	if caller.At(v.address); v.key != 0 {
		caller.Key = strconv.FormatInt(v.key, 36)
	}
	return boundVisit{number, p.policy.Bind(p.records, caller), p.classes[v.class]}
}

func (p *player) refused() bool { return p.verdict.Outcome == policy.Refused }
func (p *player) unknown() bool { return p.verdict.Outcome == policy.CannotTell }

// wasRefused reports whether the log shows the latest request as refused: with 429, or as one of its limits refuses.
func (p *player) wasRefused(status uint16) bool {
	return status == 429 ||
		status >= 400 && slices.ContainsFunc(p.request.Class.Limits, func(met policy.Met) bool { return p.statuses[met.Rule] == status })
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
