package haproxy

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/scenario"
)

func (r *reader) findTraps() {
	for _, p := range slices.Concat(r.frontends, r.backends) {
		for _, rule := range p.rules {
			if works, tried := r.tries[rule]; tried && !works && strings.HasPrefix(rule.action, "track-sc") {
				r.Trap(config.Error, rule.Place, "haproxy.slot_taken", nil, "slot", strings.TrimPrefix(rule.action, "track-sc"))
			} else if tried && !works {
				r.Trap(config.Error, rule.Place, "haproxy.never_fires", nil, "counter", counterOfRule(rule, p))
			}
		}
	}
	for _, limit := range r.unfed {
		r.Trap(config.Error, limit.Place, "haproxy.never_fires", nil, "counter", limit.counter)
	}
	for _, c := range r.counters {
		r.counterTraps(c)
	}
	if r.counters == nil {
		return
	}
	for _, rule := range r.wrongStatus {
		r.statusTrap(rule)
	}
	if rule := r.withoutWait; rule != nil {
		r.Trap(config.Hint, rule.Place, "haproxy.no_retry_after", nil)
	}
	r.addressTrap()
}

// counterOfRule names the first counter that a rule's condition reads.
func counterOfRule(r *rule, p *proxy) string {
	words := slices.Clone(r.condition.words)
	for _, word := range r.condition.words {
		for _, l := range p.acls[strings.TrimLeft(word, "!")] {
			words = append(words, l.word(0))
		}
	}
	for _, c := range parseCalls(strings.Join(slices.DeleteFunc(words, func(word string) bool { return !mayLimit(word) }), ",")) {
		if mayLimit(c.name) {
			_, counter, _ := strings.Cut(c.name, "_")
			return counter
		}
	}
	return ""
}

// statusTrap leaves alone a second, higher threshold beside one that answers 429, since that is meant as a block.
func (r *reader) statusTrap(rule *rule) {
	isOwn := func(check *draft.Check) bool { return check.Place == rule.Place }
	if !slices.ContainsFunc(r.counters, func(c *counter) bool {
		return slices.ContainsFunc(c.Checks, isOwn) && !slices.ContainsFunc(c.Checks, func(check *draft.Check) bool { return check.Refusal.Status == 429 })
	}) {
		return
	}
	edits := draft.Replace(rule.Place, "deny", "deny deny_status 429")
	if written := cmp.Or(rule.after("deny_status"), rule.after("status")); written != "" {
		edits = draft.Replace(rule.Place, "status "+written, "status 429")
	}
	r.Trap(config.Warning, rule.Place, "haproxy.status", edits, "status", rule.status())
}

func (r *reader) counterTraps(c *counter) {
	t, period := c.table, c.table.periods[c.stored]
	if t.expire > 0 && t.expire < period {
		edits := draft.Replace(t.Place, "expire "+t.after("expire"), "expire "+TimeText(min(2*period, maxPeriod)))
		r.Trap(config.Warning, t.Place, "haproxy.expires_early", edits, "expire", t.expire, "period", period)
	}
	checked := map[*draft.Feed][]*logic.Cond{}
	for _, check := range c.Checks {
		checked[check.Feed] = append(checked[check.Feed], check.When)
		switch isCount := strings.HasSuffix(c.stored, "_cnt"); {
		case isCount && t.expire == 0:
			r.Trap(config.Warning, t.Place, "haproxy.never_expires", nil, "counter", c.stored)
		case check.Feed.Order > check.Order || check.Lockout > 0 || c.Limit.Algorithm == scenario.Concurrency:
		case isCount:
			r.Trap(config.Warning, check.Place, "haproxy.count_never_ends", nil, "expire", t.expire)
		case !slices.ContainsFunc(t.tracks, func(t *track) bool { return t.until != nil }):
			r.Trap(config.Hint, check.Place, "haproxy.refusals_count", nil)
		}
	}
	for _, track := range t.tracks {
		if feed := c.feeds[track]; checked[feed] != nil {
			r.keyTraps(track)
			r.countsMore(track, logic.Without(feed.When, checked[feed]...), checked[feed][0])
		}
	}
}

// countsMore looks for a caller's requests to other routes that spend the budget of a checked one.
func (r *reader) countsMore(t *track, unchecked, checked *logic.Cond) {
	isRoute := func(ref string) bool {
		return slices.ContainsFunc([]string{"raw_path", "uri", "method", "raw_host", "page"}, func(start string) bool { return strings.HasPrefix(ref, start) })
	}
	if slices.ContainsFunc(t.by, isRoute) {
		return
	}
	// The caller is held to be the same, so tests of anything but the route must come out as they do where it is checked.
	byRoute := false
	checked.Tests(func(test *logic.Cond) {
		if isRoute(test.Ref) {
			byRoute = true
		} else if logic.Overlap(checked, test) {
			checked, unchecked = logic.And(checked, test), logic.And(unchecked, test)
		} else {
			unchecked = logic.Without(unchecked, test)
		}
	})
	if byRoute && logic.Certain(r.ended.Free(unchecked)) {
		r.Trap(config.Warning, t.rule.Place, "haproxy.counts_more", nil)
	}
}

func (r *reader) keyTraps(t *track) {
	kind, name := logic.PartOf(t.from.text)
	table := t.table
	if kind != "" && !draft.NamesAddress(name) && logic.Certain(r.checked.Free(r.ended.Free(t.keyless))) {
		r.Trap(config.Warning, t.rule.Place, "haproxy.empty_key", nil, "header", name)
	}
	switch isCut := table.keyType == "string" && t.hash == "" && kind != ""; {
	case isCut && (table.length < 31 || strings.EqualFold(name, "Authorization") && table.length < 128):
		r.Trap(config.Warning, table.Place, "haproxy.key_cut", nil, "length", table.length, "header", name)
	case table.keyType == "ip" && t.from.isAddress && (t.frontend.hasIPv6 || !strings.HasPrefix(t.from.text, "peer")):
		r.Trap(config.Error, table.Place, "haproxy.ipv4_only", draft.Replace(table.Place, "type ip", "type ipv6"))
	case table.keyType == "ipv6" && kind == "header" && !t.from.isAddress:
		r.Trap(config.Error, t.rule.Place, "haproxy.ipv6_only", nil, "header", name)
	}
}

// addressTrap is raised once, since it is the same for every rule.
func (r *reader) addressTrap() {
	for _, c := range r.counters {
		for _, t := range c.table.tracks {
			restores := slices.ContainsFunc(t.frontend.rules, func(rule *rule) bool { return rule.action == "set-src" })
			if c.feeds[t] != nil && slices.Contains(t.by, "peer") && !t.frontend.takesProxyProtocol && !restores {
				r.Trap(config.Hint, t.rule.Place, "haproxy.proxy_address", nil)
				return
			}
		}
	}
}
