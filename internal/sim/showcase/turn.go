package showcase

import (
	"math"
	"reflect"
	"slices"
	"time"

	"ratescope/internal/model/limiter"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim"
)

// turn is traffic that one limit refuses and the others let through, as far as that is possible.
type turn struct {
	policy *policy.Policy
	rule   *policy.Rule
	// caller is a client that meets the rule, without its traffic.
	caller  scenario.Client
	request policy.Request
	// The callers together send jobs, gap apart. The limit sustains one every ownGap, and is whole again after span.
	callers, jobs     int64
	gap, ownGap, span time.Duration
}

func planTurn(p *policy.Policy, index int, caller scenario.Client) (t turn, reachable bool) {
	t = turn{policy: p, rule: &p.Rules[index], caller: caller}
	t.caller.Costs = costsFor(p, t.rule)
	t.request = sim.LargestRequest(p, &t.caller)
	t.ownGap = t.gapOf(t.rule)
	t.span = max(t.ownGap*time.Duration(min(t.roomIn(t.rule), maxJobs)), 100*time.Millisecond)
	if t.rule.Facts.Addresses {
		t.callers, t.jobs, t.gap, t.span = t.rule.Limit.Limit+2, t.rule.Limit.Limit+2, time.Second, time.Second
		t.gap = max(t.gap, t.leastGap())
		return t, t.callers <= 500 && t.rule.Scope != "ip"
	}
	for t.callers = 1; t.callers <= 512; t.callers *= 2 {
		if t.outrunsOnlyItsRule() {
			return t, true
		}
		if t.rule.Scope == "values" || caller.IP != "" || caller.Headers != nil {
			// More callers of this kind would only share its counters.
			break
		}
	}
	return t, false
}

func (t *turn) outrunsOnlyItsRule() bool {
	room := float64(t.roomIn(t.rule))
	t.jobs, t.gap = int64(room*1.5)+2, 0
	// A slower burst needs more jobs, and those may meet a further limit.
	for range len(t.request.Class.Limits) + 1 {
		if t.gap = t.leastGap(); t.gap >= t.ownGap {
			return false
		}
		if t.rule.Facts.Bucket {
			t.jobs = int64(min(room*1.5/(1-float64(t.gap)/float64(t.ownGap)), 2*maxJobs)) + 2
		}
	}
	if !t.rule.IsRate() && t.rule.Facts.Timed() {
		// A quota is spent over a stretch of its period, and not in a blink.
		t.gap = max(t.gap, min(t.ownGap/2, time.Second))
		t.jobs = max(t.jobs*5/6, t.roomIn(t.rule)+2)
	}
	return t.jobs <= maxJobs
}

// leastGap is the spacing that keeps the turn's jobs clear of the other limits on its route.
func (t *turn) leastGap() (gap time.Duration) {
	for _, met := range t.request.Class.Limits {
		other := &t.policy.Rules[met.Rule]
		if other == t.rule || other.DryRun || other.Facts.Addresses {
			continue
		}
		budgets := t.callers
		if t.sharesBudgetOf(other) {
			budgets = 1
		}
		// A limit that refuses only later than the turn's own does not hide it.
		if room := t.roomIn(other) * budgets; room < t.jobs && (room <= t.roomIn(t.rule) || t.gapOf(other)/time.Duration(budgets) < t.ownGap) {
			gap = max(gap, t.gapOf(other)/time.Duration(budgets))
		}
	}
	return gap
}

func (t *turn) sharesBudgetOf(other *policy.Rule) bool {
	wider := map[string]string{"key": "account", "ip": "network"}
	return other.Scope == t.rule.Scope || other.Scope == wider[t.rule.Scope] || other.Scope == "global"
}

// roomIn is how many of the turn's requests a rule takes at once.
func (t *turn) roomIn(rule *policy.Rule) int64 {
	return t.policy.Copies(rule) * rule.Limiter.Level(new(limiter.State), 0).Remaining / rule.Charge(&t.request)
}

func (t *turn) gapOf(rule *policy.Rule) time.Duration {
	copies := t.policy.Copies(rule)
	switch cost := rule.Charge(&t.request); {
	case rule.Facts.Addresses:
		return 0
	case rule.Facts.Leases:
		return time.Duration(int64(t.policy.Server.LatencyMax)/(copies*rule.Limit.Limit) + 1)
	default:
		return time.Duration(rule.Limiter.EvenGap(min(cost, rule.Limiter.Capacity())) / copies)
	}
}

func (t *turn) isServedBy(other turn) bool {
	same := reflect.DeepEqual(t.caller, other.caller) && t.rule.Scope == other.rule.Scope && t.rule.Unit == other.rule.Unit
	return same && t.rule.Limit.Limit == other.rule.Limit.Limit && t.rule.Period == other.rule.Period && other.jobs > t.roomIn(t.rule)
}

// play lays the turn out after at: a burst, a rest and, if asked for, sustained traffic at twice the rate.
func (t *turn) play(start int64, at time.Duration, sustained bool) (clients []scenario.Client, end time.Duration) {
	each := (t.jobs + t.callers - 1) / t.callers
	spread := tidy(t.gap * time.Duration(each*t.callers))
	pause := tidy(min(t.span, max(spread, time.Minute)) / 10)
	from := at + pause
	if facts := t.rule.Facts; (facts.Windows || facts.Calendar) && t.rule.Anchor != "first_request" {
		if boundary := time.Duration(t.rule.Schedule()(start+int64(from)) - start); from+spread >= boundary {
			from = boundary
		}
	}
	burst := scenario.Traffic{Pattern: "batch", Size: &each, Spread: scenario.Duration(spread), From: scenario.Duration(from)}
	clients, end = []scenario.Client{{Name: "burst", Traffic: burst}}, from+spread
	if !t.rule.IsRate() {
		return clients, end + pause + tidy(time.Duration(t.policy.Server.LatencyMax))
	}
	end += tidy(t.span + time.Duration(t.rule.Lockout))
	gap := max(t.ownGap/2, t.gap, 1)
	length := tidy(max(3*t.span, 8*t.ownGap))
	if !sustained || length/gap > maxJobs {
		return clients, end
	}
	rate := float64(time.Second) / float64(gap) / float64(t.callers)
	steady := scenario.Traffic{
		Pattern: "steady", RatePerS: new(math.Round(rate*1e4) / 1e4), Stagger: t.callers > 1,
		From: scenario.Duration(end), Until: scenario.Duration(end + length),
	}
	if t.rule.Holds() || t.rule.Scope == "global" {
		length += tidy(t.span)
	}
	return append(clients, scenario.Client{Name: "steady", Traffic: steady}), end + length + pause
}

// tidy rounds a length up to two digits of milliseconds, so that the scenario reads well.
func tidy(length time.Duration) time.Duration {
	step := time.Millisecond
	for length > 100*step {
		step *= 10
	}
	return (length + step - 1) / step * step
}

// costsFor sizes jobs so that about twenty fill the smallest limit on the rule's unit.
func costsFor(p *policy.Policy, rule *policy.Rule) []scenario.Cost {
	if rule.Unit == "" {
		return nil
	}
	unit, capacity := rule.Units()[0], rule.Limiter.Capacity()
	isUnit := func(name string) bool { return scenario.SameUnit(name, unit) }
	for _, other := range p.Rules {
		if slices.ContainsFunc(other.Units(), isUnit) {
			capacity = min(capacity, other.Limiter.Capacity())
		}
	}
	return []scenario.Cost{{Unit: unit, Amount: max(capacity/20, 1)}}
}
