package kong

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
)

// counterKey is what Kong names a counter by. It has the plugin's route and service, but not its consumer.
type counterKey struct {
	route     *route
	service   *service
	by, fixed string
	period    scenario.Period
	policy    string
	// A policy cannot share a counter between limits that differ in these.
	countsRefusals, isQuiet bool
}

// follow gives each kind of caller on some routes the plugin that runs for it.
func (r *reader) follow(g *group) {
	for _, c := range r.callersOf(g) {
		if !logic.Possible(c.when) {
			continue
		}
		for _, other := range c.mayBe {
			if !r.runsOwnPlugin(g.route, other) {
				continue
			}
			instead, isIt := c, logic.Unknown(draft.Say(other.Place, "kong.which_consumer"), other.name)
			instead.consumer, instead.when, c.when = other, logic.And(c.when, isIt), logic.Without(c.when, isIt)
			r.apply(g, instead)
		}
		r.apply(g, c)
	}
}

func (r *reader) runsOwnPlugin(rt *route, c *consumer) bool {
	return slices.ContainsFunc(r.names, func(name string) bool {
		p := r.running(name, rt, c)
		return p != nil && p.to.consumer != nil && p.mayLimit()
	})
}

func (r *reader) apply(g *group, c caller) {
	for _, name := range r.names {
		found := r.candidates(name, g.route, c.consumer)
		for _, p := range found {
			p.isUsed = true
		}
		if found == nil {
			continue
		} else if p := found[0]; p.unread != nil {
			r.CannotTell(c.when, *p.unread)
		} else if p.settings != nil {
			r.limit(p, g.route, c)
			r.checkLimit(p, found[1:], c)
		}
	}
}

// limit counts by what limit_by names, and by the address where that is missing.
func (r *reader) limit(p *plugin, rt *route, c caller) {
	as, has := identity{}, logic.True
	switch s := p.settings; s.limitBy {
	case "consumer":
		as = c.asConsumer
	case "credential":
		as = c.asCredential
	case "header":
		as, has = identity{by: "header:" + s.headerName}, logic.Present("header:"+s.headerName)
	case "path":
		as, has = identity{fixed: s.path}, logic.Test(pathRef, match.Test{Is: []string{s.path}})
	case "service":
		if rt.service != nil {
			as.fixed = "service " + cmp.Or(rt.service.name, rt.name)
		}
	}
	if as == (identity{}) {
		has = logic.False
	} else if as.doubt != nil {
		c.when = logic.And(c.when, logic.Unknown(*as.doubt, ""))
		as.by = r.Define(p.settings.limitBy, match.Value{Unknown: as.doubt.Sentence().Text})
	}
	r.count(p, as, logic.And(c.when, has))
	if byAddress := logic.Without(c.when, has); logic.Possible(byAddress) {
		r.count(p, identity{by: "address"}, byAddress)
		r.checkAddress(p)
	}
}

func (r *reader) count(p *plugin, as identity, when *logic.Cond) {
	s := p.settings
	for i, most := range s.counts {
		if most == 0 || when == logic.False {
			continue
		}
		key := counterKey{p.to.route, p.to.service, as.by, as.fixed, periods[i], s.policy, s.countsRefusals, s.isQuiet}
		if r.counters[key] == nil {
			r.counters[key] = newCounter(p, i)
			r.Counters = append(r.Counters, r.counters[key])
		}
		counter, step := r.counters[key], draft.Step{Place: p.config.At(periodNames[i]).Place, When: when}
		feed := &draft.Feed{Step: step, By: strings.Fields(as.by)}
		counter.Feeds, counter.Checks = append(counter.Feeds, feed), append(counter.Checks, &draft.Check{Step: step, Feed: feed, Most: most, Refusal: s.refusal()})
	}
}

func newCounter(p *plugin, period int) *draft.Counter {
	name := "global"
	if p.to.route != nil {
		name = p.to.route.name
	} else if p.to.service != nil {
		name = p.to.service.name
	} else if p.to.consumer != nil {
		name = "consumer"
	}
	limit := scenario.Limit{
		Name: cmp.Or(p.title, name, limiter) + " " + periodNames[period], Algorithm: scenario.FixedWindow, Period: periods[period],
		Central: p.settings.policy != "local", Quiet: p.settings.isQuiet,
	}
	if limit.Period.CalendarWord() != "" {
		limit.Algorithm = scenario.Calendar
	}
	if p.settings.countsRefusals {
		limit.Counts = "all"
	}
	return &draft.Counter{Limit: limit}
}

// orderCounters has all of a plugin's windows decide together, and count only afterwards.
func (r *reader) orderCounters() {
	for _, counter := range r.Counters {
		for _, check := range counter.Checks {
			check.Order, check.Feed.Order = 1, 2
		}
	}
}
