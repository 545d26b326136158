package verify

import (
	"cmp"
	"math"
	"slices"

	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

// round is the requests that one sender made until it was refused. Each wave of them was sent at once.
type round struct {
	from  *sender
	waves [][]reply
}

func (r *round) replies() []reply { return slices.Concat(r.waves...) }

func (r *round) sent() int { return len(r.replies()) }

func (r *round) admitted() int { return r.sent() - countRefused(r.replies()) }

func (r *round) span() (start, end int64) {
	start = math.MaxInt64
	for _, reply := range r.replies() {
		start, end = min(start, reply.Sent), max(end, reply.Received)
	}
	return start, end
}

// theory is one account of a server. With alone set, the last round has counters of its own.
type theory struct {
	policy *policy.Policy
	alone  bool
}

// changed is the theory that one limit is otherwise.
func changed(p *policy.Policy, index int, change func(*scenario.Limit)) theory {
	server := *p.Server
	server.Limits = slices.Clone(server.Limits)
	change(&server.Limits[index])
	return theory{policy: policy.New(&server)}
}

// fits reports whether a theory explains all the rounds, wherever the server's clock puts its windows.
func (t theory) fits(rounds []round) bool {
	return slices.ContainsFunc(t.shifts(rounds), func(shift int64) bool { return t.replay(rounds, shift) == nil })
}

// shifts move the grid of each window evenly through its period, and onto the edges and the middle of each wave.
func (t theory) shifts(rounds []round) []int64 {
	const steps = 40
	shifts := []int64{0}
	for _, met := range rounds[0].from.class.Limits {
		rule := &t.policy.Rules[met.Rule]
		period := int64(rule.RefillStep)
		if rule.Facts.Windows && (rule.Anchor != "first_request" || rule.Facts.Weighs) {
			period = int64(rule.Period)
		}
		if period <= 0 {
			continue
		}
		for step := range int64(steps) {
			shifts = append(shifts, period/steps*step)
		}
		for _, r := range rounds {
			for _, wave := range r.waves {
				start, end := (&round{waves: [][]reply{wave}}).span()
				for _, edge := range []int64{start - 2*slack, (start + end) / 2, end + 2*slack} {
					shifts = append(shifts, period-(edge-int64(rule.Offset))%period)
				}
			}
		}
	}
	return shifts
}

// misfit is the first round that a theory cannot explain, and what it allows there.
type misfit struct{ round, least, most int }

// slack allows for servers that read their clock once for several requests.
const slack = 10 * millisecond

// timing is a guess at when, between its sending and its answer, each request of a round was decided.
type timing int

const (
	earliest timing = iota
	latest
	// bunched gets the fewest through, and stretched the most.
	bunched
	stretched
	timings
)

// replay follows a few possible states of the server from round to round, keeping those nearest to what was seen.
func (t theory) replay(rounds []round, shift int64) *misfit {
	type outcome struct {
		world
		admitted int
	}
	worlds := []world{{records: policy.Records{}}}
	for i := range rounds {
		r, seen := &rounds[i], rounds[i].admitted()
		if t.alone && i == len(rounds)-1 {
			worlds = []world{{records: policy.Records{}}}
		}
		least, most := math.MaxInt, 0
		var next []world
		for guess := range timings {
			var outcomes []outcome
			for _, w := range worlds {
				w = w.clone()
				admitted := w.play(t.policy, r, guess, shift)
				outcomes, least, most = append(outcomes, outcome{w, admitted}), min(least, admitted), max(most, admitted)
			}
			slices.SortStableFunc(outcomes, func(a, b outcome) int {
				return cmp.Compare(max(a.admitted-seen, seen-a.admitted), max(b.admitted-seen, seen-b.admitted))
			})
			for _, kept := range outcomes[:min(len(outcomes), 2)] {
				next = append(next, kept.world)
			}
		}
		// Libraries round a sliding window's estimate in different ways.
		margin := most / 25
		if i > 0 && slices.ContainsFunc(r.from.class.Limits, func(met policy.Met) bool { return t.policy.Rules[met.Rule].Facts.Weighs }) {
			margin++
		}
		if seen < least-margin || seen > most+margin {
			return &misfit{i, least, most}
		}
		worlds = next
	}
	return nil
}

// world is one possible state of the server.
type world struct {
	records     policy.Records
	now, serial int64
}

func (w world) clone() world {
	records := policy.Records{}
	for name, record := range w.records {
		records[name] = &policy.Record{State: *record.State.Clone()}
	}
	w.records = records
	return w
}

func (w *world) play(p *policy.Policy, r *round, guess timing, shift int64) (admitted int) {
	binding := p.Bind(w.records, r.from.caller)
	// decide leaves a request that would be refused undecided, if it may wait.
	decide := func(at int64, mayWait bool) bool {
		request, verdict := policy.Request{Class: r.from.class, Serial: w.serial}, policy.Verdict{}
		w.now = max(w.now, at+shift)
		if binding.Check(w.now, &request, &verdict); verdict.Outcome == policy.Refused && mayWait {
			return false
		}
		binding.Commit(&verdict)
		if w.serial++; verdict.Outcome != policy.Refused {
			admitted++
		}
		return true
	}
	var lastSent int64
	for _, reply := range r.waves[len(r.waves)-1] {
		lastSent = max(lastSent, reply.Sent-slack)
	}
	for _, wave := range r.waves {
		var moments []int64
		for i := range wave {
			from, to := wave[i].Sent-slack, wave[i].Received+slack
			if guess != stretched || !decide(from, true) {
				moments = append(moments, [...]int64{earliest: from, latest: to, bunched: min(lastSent, to), stretched: to}[guess])
			}
		}
		slices.Sort(moments)
		for _, at := range moments {
			decide(at, false)
		}
	}
	return admitted
}
