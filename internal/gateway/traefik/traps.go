package traefik

import (
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/scenario"
)

// limiterTraps are raised once a request is known to come to the middleware.
func (p *passage) limiterTraps(m *middleware) {
	options, limit := m.limiter.options, m.limiter.limit
	if limit.Algorithm == scenario.TokenBucket {
		spacing, memory := limit.Period.Length().Seconds()/float64(limit.Limit), scenario.Period(limit.ForgetAfter).Length()
		if !options.at("burst").exists() {
			p.Trap(config.Warning, options.Place, "traefik.no_burst", nil, "spacing", spacing)
		}
		if refill := spacing * float64(limit.Burst); refill > memory.Seconds() {
			p.Trap(config.Warning, options.Place, "traefik.forgets", nil, "idle", memory, "burst", limit.Burst, "refill", refill,
				"most", max(int64(memory.Seconds()/spacing), 1))
		}
	}
	if p.guard != nil {
		p.Explanation.AddOnce(p.guard.Place, "traefik.assumes_credentials")
		if !p.guard.at("forwardauth").exists() && !p.limited {
			p.Trap(config.Warning, p.way.Place, "traefik.after_auth", nil, "name", m.title, "guard", p.guard.title)
		}
	}
	p.limited = true
	p.sourceTraps(options, limit.Algorithm)
}

func (p *passage) sourceTraps(options *tree, algorithm scenario.Algorithm) {
	source := options.at("sourcecriterion")
	strategy, header := source.at("ipstrategy"), source.at("requestheadername")
	depth, _ := strconv.Atoi(strategy.at("depth").value)
	excluded := strategy.at("excludedips")
	switch isForwarded := depth > 0 || excluded.exists() || strings.EqualFold(header.value, "X-Forwarded-For"); {
	case isForwarded && p.door.trusts == logic.False:
		p.Trap(config.Error, source.Place, "traefik.untrusted", nil, "name", p.door.title)
	case header.value != "":
		sent := logic.Sent("header:" + header.value)
		if p.headers[strings.ToLower(header.value)] == "" && !isRewritten(header.value) && logic.Certain(logic.Without(p.alive, sent)) &&
			!(p.guard != nil && strings.EqualFold(header.value, "Authorization")) {
			p.Trap(config.Warning, header.Place, "traefik.empty_key", nil, "header", header.value)
		}
	case source.at("requesthost").isTrue():
	case algorithm == scenario.Concurrency && !strategy.exists():
		p.Trap(config.Warning, options.Place, "traefik.in_flight_by_host", nil)
	case depth > 0:
		p.Trap(config.Hint, strategy.Place, "traefik.depth", nil)
		if excluded.exists() {
			p.Trap(config.Warning, excluded.Place, "traefik.excluded_ignored", nil)
		}
	case excluded.exists():
		p.Trap(config.Warning, excluded.Place, "traefik.excluded", nil)
		if subnet := strategy.at("ipv6subnet"); subnet.exists() {
			p.Trap(config.Warning, subnet.Place, "traefik.subnet_ignored", nil)
		}
	case !p.door.at("proxyprotocol").exists() && !p.saidProxy:
		p.saidProxy = true
		severity := config.Hint
		if p.door.exists() && p.door.trusts != logic.False {
			// The entry point trusts a proxy, so there is one.
			severity = config.Warning
		}
		p.Trap(severity, options.Place, "traefik.proxy_address", nil)
	}
}

func (r *reader) findTraps() {
	for _, old := range r.versionOne {
		r.Trap(config.Error, old.Place, "traefik.version_one", nil)
	}
	reached := map[*router]bool{}
	for _, way := range r.ways {
		reached[way.router] = reached[way.router] || way.wins == nil || logic.Possible(way.wins)
	}
	for _, way := range r.ways {
		if slices.ContainsFunc(way.chain, func(l link) bool { return l.middleware != nil && l.limiter != nil }) {
			r.shadowTrap(way, reached[way.router])
		}
	}
	for _, m := range r.middlewares {
		if m.limiter == nil || r.routers == nil {
			continue
		}
		counting := slices.DeleteFunc(slices.Clone(m.users), func(user *router) bool { return !reached[user] })
		if m.users == nil {
			r.Trap(config.Warning, m.limiter.options.Place, "traefik.unused", nil, "name", m.title)
		} else if slices.ContainsFunc(counting, func(user *router) bool { return user != counting[0] }) {
			r.Trap(config.Hint, m.limiter.options.Place, "traefik.per_router", nil, "name", m.title)
		}
	}
}

// shadowTrap names a router that takes a limited one's requests: all of them, or some only because its rule is longer.
func (r *reader) shadowTrap(way *way, reached bool) {
	if way.matches.HasUnknown() {
		return
	}
	for _, rival := range way.rivals {
		if rival.priority == way.priority || rival.matches.HasUnknown() || !logic.Certain(logic.And(rival.matches, way.matches)) {
			continue
		}
		pairs := []any{"name", way.name, "other", rival.name, "priority", way.priority, "higher", rival.priority, "enough", rival.priority + 1}
		var edits []config.Edit
		if written := way.options.at("priority"); written.value != "" && !strings.Contains(way.name, written.value) {
			edits = draft.Replace(written.Place, written.value, strconv.FormatInt(rival.priority+1, 10))
		}
		if !reached {
			r.Trap(config.Error, way.Place, "traefik.shadowed", edits, pairs...)
			return
		}
		if !rival.options.at("priority").exists() && isAboutRoute(way.matches) && !isAboutRoute(rival.matches) {
			r.Trap(config.Warning, way.Place, "traefik.outranked", edits, pairs...)
			return
		}
	}
	if !reached && way.rivals == nil {
		r.Explanation.Add(way.Place, "traefik.other_entry", "name", way.name)
	}
}

// isAboutRoute reports whether a rule tests anything but the host.
func isAboutRoute(rule *logic.Cond) (is bool) {
	rule.Tests(func(test *logic.Cond) { is = is || !strings.HasSuffix(test.Ref, "host") })
	return is
}
