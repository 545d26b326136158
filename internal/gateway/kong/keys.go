package kong

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
	"ratescope/internal/sorting"
)

// plan is consumers whose own plugins are alike. The first stands for them all.
type plan struct {
	name      string
	consumers []*consumer
	// listed holds for the requests with one of their keys.
	listed *logic.Cond
}

func keysOf(consumers []*consumer) (keys []string) {
	for _, c := range consumers {
		keys = append(keys, c.keys...)
	}
	return keys
}

// findPlans takes the consumers by name, so that their order in the files changes no plan's name or place.
func (r *reader) findPlans() {
	sorting.Stable(r.consumers, func(a, b *consumer) int { return strings.Compare(a.name, b.name) })
	own := map[*consumer]string{}
	for _, p := range r.plugins {
		if p.to.consumer != nil && p.settings != nil {
			own[p.to.consumer] += fmt.Sprintf("%p %p %v ", p.to.route, p.to.service, *p.settings)
		} else if p.to.consumer != nil && p.unread != nil {
			own[p.to.consumer] += fmt.Sprintf("%p %p %s ", p.to.route, p.to.service, p.to.name)
		}
	}
	ordinary := &plan{name: "consumer"}
	alike := map[string]*plan{"": ordinary}
	for _, c := range r.consumers {
		if alike[own[c]] == nil {
			alike[own[c]] = &plan{name: c.name}
			r.plans = append(r.plans, alike[own[c]])
		}
		alike[own[c]].consumers = append(alike[own[c]].consumers, c)
	}
	for _, p := range r.plans {
		if len(p.consumers) > 1 {
			p.name += " +" + strconv.Itoa(len(p.consumers)-1)
		}
	}
	r.plans = append(r.plans, ordinary)
}

// mayHaveOtherKeys reports whether a key that the files do not list may be valid.
func (r *reader) mayHaveOtherKeys() bool {
	return keysOf(r.consumers) == nil || slices.ContainsFunc(r.consumers, func(c *consumer) bool { return c.hasOtherKeys })
}

// keyPlaces are where key-auth looks, in order.
func keyPlaces(p *plugin) (refs []string) {
	names := p.config.At("key_names").Texts()
	if names == nil {
		names = []string{"apikey"}
	}
	for _, name := range names {
		for _, part := range []string{"header", "query"} {
			if p.config.At("key_in_"+part).Text() != "false" {
				refs = append(refs, part+":"+name)
			}
		}
	}
	return refs
}

// mostPlans leaves room for those of callers without a listed key.
const mostPlans = 60

// findKey tells the policy where a caller's key is, and which plan and consumer each key has.
func (r *reader) findKey(groups []*group) {
	var kinds []string
	routes := map[string]*logic.Cond{}
	for _, g := range groups {
		if p := r.running(keyAuth, g.route, nil); p != nil {
			kind := strings.Join(keyPlaces(p), "\n")
			if routes[kind] == nil {
				kinds = append(kinds, kind)
			}
			routes[kind] = logic.Or(cmp.Or(routes[kind], logic.False), g.wins)
		}
	}
	if kinds == nil {
		return
	}
	// The first kind needs no condition, since a key is of no account on a route without key-auth.
	var cases []logic.Case
	for i, kind := range slices.Backward(kinds) {
		here := map[bool]*logic.Cond{true: logic.True, false: routes[kind]}[i == 0]
		for ref := range strings.Lines(kind) {
			cases = append(cases, logic.Case{When: logic.And(here, logic.Present(strings.TrimSpace(ref))), Text: "{" + strings.TrimSpace(ref) + "}"})
		}
		if i > 0 {
			cases = append(cases, logic.Case{When: here})
		}
	}
	if cases == nil {
		cases = []logic.Case{{When: logic.True}}
	}
	r.Server.Caller.Key.Value = r.Use(r.Define("api_key", match.Value{}, cases...))
	r.writePlans()
	r.consumerOfKey = "key"
	if slices.ContainsFunc(r.consumers, func(c *consumer) bool { return len(c.keys) > 1 }) {
		owners := match.Value{From: "key", Table: map[string]string{}}
		for _, c := range r.consumers {
			for _, key := range c.keys {
				owners.Table[key] = c.name
			}
		}
		if r.mayHaveOtherKeys() {
			owners.Otherwise = "{key}"
		}
		r.consumerOfKey = r.Define("consumer", owners)
	}
}

func (r *reader) writePlans() {
	taken := map[string]bool{}
	add := func(name string, when *logic.Cond) *logic.Cond {
		if when == logic.False || len(r.plans) > mostPlans {
			return when
		}
		for taken[strings.ToLower(name)] {
			name += "'"
		}
		taken[strings.ToLower(name)], r.Server.Plans = true, append(r.Server.Plans, match.Plan{Name: name, When: r.Write(when)})
		return logic.Test("plan", match.Test{Is: []string{name}})
	}
	var listed []*logic.Cond
	for _, p := range r.plans {
		p.listed = add(p.name, logic.Test("key", match.Test{Is: keysOf(p.consumers)}))
		listed = append(listed, p.listed)
	}
	if r.unlisted = logic.False; r.mayHaveOtherKeys() {
		r.unlisted = logic.Without(add("any key", logic.Present("key")), listed...)
	}
	r.keyless = logic.Without(add("no valid key", logic.True), append(listed, r.unlisted)...)
}
