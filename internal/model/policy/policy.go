// Package policy decides requests against a server's whole stack of limits.
//
// Classify finds which limits a request meets, and who its caller is. Bind ties that caller to its counters.
// Each of its requests then goes through three steps: Check decides and changes
// nothing, Commit spends, and Settle, once the response is known, returns what should not have been kept.
package policy

import (
	"math"
	"slices"

	"ratescope/internal/model/limiter"
	"ratescope/internal/model/scenario"
)

// Cause is the kind of reason for which a request failed.
type Cause uint8

// The causes that a policy can produce.
const (
	None Cause = iota
	Rate
	Quota
	Concurrency
	IPSlots
	Network
	Auth
	Other
	// Untold is for a request whose limits are not known.
	Untold
)

func (c Cause) String() string {
	return [...]string{"none", "rate", "quota", "concurrency", "ip_slots", "network", "auth", "other", "unknown"}[c]
}

// Policy is a server's rules. It holds no state.
type Policy struct {
	Server *scenario.Server
	Rules  []Rule
	// Matching decides which rules a request meets.
	Matching *scenario.Matching
	// Units are those that the rules and the latency depend on, in the order of a request's Sizes.
	Units []string
	// latencyUnit is a place in Units, or -1.
	latencyUnit int
	// price is in billionths of the currency, so that balances stay exact.
	price int64
	// mayDoubt is set where the policy leaves some requests unknown.
	inOrder, mayDoubt bool
}

// Rule is one limit, ready to decide.
type Rule struct {
	*scenario.Limit
	Facts   *scenario.AlgorithmFacts
	Limiter limiter.Limiter
	Cause   Cause
	// Counter is the index of the first rule that has the same counter: its own, unless it shares a budget.
	Counter int
	// OpensCredit says that once this limit is spent, the key pays to go on.
	OpensCredit bool

	// Answer is its own refusal, over that of its cause.
	Answer scenario.Refusal

	// stage is the index of the first rule that decides together with it, and countsAt that of the stage at which it counts.
	stage, countsAt int
	// units are places in Policy.Units.
	units   []int
	queue   *limiter.Bucket
	watcher limiter.Watcher
	// behindQueue marks a concurrency limit that meets a request only once it is no longer held.
	behindQueue bool
	// The limit's words, decoded once, because every request tests them.
	lease, countsRefusals, onlySuccesses, estimates, returns bool
}

// New takes a server of a resolved scenario.
func New(server *scenario.Server) *Policy {
	p := &Policy{Server: server, latencyUnit: -1, price: billionths(server.PricePerRequest)}
	p.Matching, p.inOrder = server.Compile(""), server.Spending == "in_order"
	p.mayDoubt = len(server.Unknown) > 0 || p.Matching.HasUnknown
	for i := range server.Limits {
		p.Rules = append(p.Rules, p.newRule(i))
	}
	p.placeSlotsBehindQueues()
	if server.LatencyPerUnit > 0 {
		p.latencyUnit = p.addUnit(server.LatencyUnit)
	}
	return p
}

func (p *Policy) newRule(index int) Rule {
	limit := &p.Server.Limits[index]
	facts := limit.Algorithm.Facts()
	rule := Rule{
		Limit: limit, Facts: facts, Limiter: limit.NewLimiter(), Cause: causeOf(limit, facts), Counter: index,
		OpensCredit:    limit.Free && (limit.Scope == "key" || limit.Scope == "account"),
		lease:          facts.Leases,
		countsRefusals: limit.Counts == "all",
		onlySuccesses:  limit.Counts == "successes",
		estimates:      limit.Estimates == "kept" || limit.Estimates == "returned",
		returns:        limit.Estimates == "returned",
	}
	rule.Answer = limit.Refusal.Over(p.Server.Refusals.For(rule.Cause.String()))
	if p.inOrder {
		if rule.stage = index; index > 0 && limit.Stage != 0 && limit.Stage == p.Rules[index-1].Stage {
			rule.stage = p.Rules[index-1].stage
		}
		if rule.countsAt = rule.stage; limit.CountsAt != 0 {
			isThere := func(other scenario.Limit) bool { return other.Stage >= limit.CountsAt }
			if rule.countsAt = slices.IndexFunc(p.Server.Limits, isThere); rule.countsAt < 0 {
				rule.countsAt = len(p.Server.Limits)
			}
		}
	}
	rule.watcher, _ = rule.Limiter.(limiter.Watcher)
	if limit.Holds() {
		rule.queue = limiter.BucketOf(rule.Limiter)
	}
	if limit.Budget != "" {
		rule.Counter = slices.IndexFunc(p.Server.Limits, func(other scenario.Limit) bool { return other.Budget == limit.Budget })
	}
	for _, unit := range limit.Units() {
		rule.units = append(rule.units, p.addUnit(unit))
	}
	return rule
}

// placeSlotsBehindQueues finds the concurrency limits that come after a queue, where limits are spent in order.
func (p *Policy) placeSlotsBehindQueues() {
	queue := slices.IndexFunc(p.Rules, func(rule Rule) bool { return rule.queue != nil })
	for _, late := range p.Rules {
		if queue < 0 || !late.lease || late.stage <= p.Rules[queue].stage {
			continue
		}
		for i := range p.Rules {
			if rule := &p.Rules[i]; rule.Counter == late.Counter {
				latency := int64(p.Server.Latency+p.Server.LatencyMax) / 2
				rule.Limiter, rule.behindQueue = limiter.NewStays(rule.Limit.Limit, int64(rule.Expiry), latency), true
			}
		}
	}
}

// Unit is the place of a unit in a request's Sizes, or -1 if nothing depends on it.
func (p *Policy) Unit(name string) int {
	return slices.IndexFunc(p.Units, func(unit string) bool { return scenario.SameUnit(unit, name) })
}

func (p *Policy) addUnit(name string) int {
	if p.Unit(name) < 0 {
		p.Units = append(p.Units, name)
	}
	return p.Unit(name)
}

// Copies is how many separate counters of a rule one caller can reach.
func (p *Policy) Copies(rule *Rule) int64 {
	if rule.Central || p.Server.Balancing == "sticky" && rule.Scope == "ip" {
		return 1
	}
	return max(p.Server.Replicas, 1)
}

func billionths(amount float64) int64 { return int64(math.Round(amount * 1e9)) }

func causeOf(limit *scenario.Limit, facts *scenario.AlgorithmFacts) Cause {
	switch {
	case facts.Leases:
		return Concurrency
	case facts.Addresses:
		return IPSlots
	case limit.Scope == "network":
		return Network
	case limit.IsRate():
		return Rate
	}
	return Quota
}
