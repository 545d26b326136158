package plan

import (
	"slices"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
)

// worthwhile is the share of the time that a change must save to be advised.
const worthwhile = 0.05

// adviser finds what would end a batch sooner. It plans and simulates the batch again with each change, and advises only
// those that did save time, with the time that they took.
type adviser struct {
	finish  float64
	changes []change
	// trying is the plan for the first of the changes.
	trying *Planner
	tried  int
	advice []message.Message
	// raised says that a higher limit has been advised, after which no other is tried.
	raised bool
}

// change is the batch with something altered, and the sentence that proposes it.
type change struct {
	batch  batch
	raises bool
	say    func(planned *Planner, finish float64) message.Message
}

func (p *Planner) newAdviser() *adviser {
	a := &adviser{finish: p.trials[0].FinishS}
	needs := p.demand.needs
	if !needs[0].slows() {
		return a
	}
	a.changes = append(p.lowerMaxTokens(), p.raiseBinding())
	if len(needs) > 1 && needs[1].slows() {
		a.changes = append(a.changes, p.raiseTogether())
	}
	return a
}

func (a *adviser) progress() float64 {
	return float64(a.tried) / float64(max(a.tried+len(a.changes), 1))
}

// step simulates about effort attempts, and reports whether every change has been tried.
func (a *adviser) step(effort int64) (done bool) {
	if len(a.changes) == 0 || a.raised {
		return true
	}
	var err error
	next := &a.changes[0]
	if a.trying == nil {
		// A sliding window is the first to refuse, so it gives the time of the worst algorithm.
		a.trying, err = next.batch.start([]scenario.Algorithm{scenario.SlidingWindow})
	} else if done, err = a.trying.check(effort); done && a.trying.trials[0].FinishS < (1-worthwhile)*a.finish {
		a.advice, a.raised = append(a.advice, next.say(a.trying, a.trying.trials[0].FinishS)), next.raises
	}
	if done || err != nil {
		a.trying, a.changes, a.tried = nil, a.changes[1:], a.tried+1
	}
	return false
}

func (a *adviser) sentences() []message.Message {
	if len(a.advice) == 0 {
		return []message.Message{message.New("plan.help_nothing")}
	}
	return a.advice
}

// lowerMaxTokens proposes the least that cuts no reply short.
func (p *Planner) lowerMaxTokens() []change {
	b := *p.batch
	b.costs = slices.Clone(b.costs)
	output := b.output()
	if output == nil {
		return nil
	}
	largest := float64(output.Amount)
	for _, size := range output.Amounts {
		largest = max(largest, size)
	}
	from, to := output.Estimate, int64(max(roundUp(largest), 1))
	if to >= from {
		return nil
	}
	output.Estimate = to
	return []change{{batch: b, say: func(_ *Planner, finish float64) message.Message {
		return message.New("plan.help_max_tokens", "from", from, "to", to, "finish", finish)
	}}}
}

// higher is twice a rate, or enough of a quota for each worker's whole share.
func (p *Planner) higher(n *need) int64 {
	if n.Period == 0 || n.IsRate() {
		return 2 * n.Limit.Limit
	}
	spare := float64((p.batch.workers - 1) * n.most)
	if output := p.batch.output(); output != nil && countsOutput(n.Limit) {
		spare += float64(output.Estimate * p.batch.workers)
	}
	return int64(roundUp(n.total + float64(n.spent) + spare))
}

func (p *Planner) withOwnLimits() batch {
	b := *p.batch
	b.server.Limits = slices.Clone(b.server.Limits)
	return b
}

// raiseBinding proposes a higher value for the limit that sets the pace: where another is near, one that lets that take over.
func (p *Planner) raiseBinding() change {
	needs, b := p.demand.needs, p.withOwnLimits()
	binding := &needs[0]
	raised := &b.server.Limits[binding.place]
	raised.Limit = p.higher(binding)
	if len(needs) > 1 && needs[1].delay() >= binding.seconds/10 && (binding.Period == 0 || binding.IsRate()) {
		raised.Limit = int64(roundUp(float64(binding.Limit.Limit) * binding.seconds / needs[1].delay()))
	}
	return change{b, true, func(planned *Planner, finish float64) message.Message {
		if other := &planned.demand.needs[0]; other.place != binding.place && other.slows() {
			return message.New("plan.help_raise", "limit", terms(raised), "finish", finish, "other", terms(other.Limit))
		}
		return message.New("plan.help_double", "limit", terms(raised), "finish", finish)
	}}
}

// raiseTogether proposes higher values for all the limits that would hold the batch back.
func (p *Planner) raiseTogether() change {
	b := p.withOwnLimits()
	var named message.Message
	for i, n := range p.demand.needs {
		if i > 1 && n.delay() < p.demand.needs[0].delay()/2 {
			break
		}
		raised := &b.server.Limits[n.place]
		if raised.Limit = p.higher(&n); i == 0 {
			named = terms(raised)
		} else {
			named = message.New("plan.and", "first", named, "second", terms(raised))
		}
	}
	return change{b, true, func(_ *Planner, finish float64) message.Message {
		return message.New("plan.help_both", "limit", named, "finish", finish)
	}}
}
