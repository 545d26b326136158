package old

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/route"
)

// site is one server block while it is read.
type site struct {
	config.Site
	server           *block
	resolver         resolver
	knowsRealAddress bool
	// counted holds the rules that some request meets, and passed those that some request passes for its empty key.
	counted, passed map[*rule]bool
}

func (f *file) survey(server *block, special bool) (*site, error) {
	s := &site{server: server, knowsRealAddress: server.setting("set_real_ip_from") != nil}
	s.counted, s.passed = map[*rule]bool{}, map[*rule]bool{}
	s.Place = server.Place
	locations := server.allLocations()
	met := config.Distinctions{Routes: tellingRoutes(locations)}
	s.resolver = resolver{tables: f.tables, special: special, values: map[string]string{}, met: &met, remarks: &s.Remarks}
	rules := server.rules()
	for _, l := range locations {
		if l.ownsRules {
			rules = append(rules, l.rules()...)
		}
	}
	if rules == nil {
		return s, nil
	}
	for _, r := range rules {
		s.resolver.expand(r.zone.key)
	}
	s.resolver.met = nil
	varies := slices.ContainsFunc(locations, func(l *location) bool { return l.ownsRules })
	for _, l := range locations {
		s.noteLocation(l, varies)
	}
	err := s.Survey(met, s.meets)
	for _, r := range rules {
		if s.passed[r] && !s.counted[r] {
			s.Unmodelled.Add(r.Place, "nginx.never_counted", "zone", r.zone.name)
		}
	}
	return s, err
}

// tellingRoutes leaves out the plain locations that only do as the server does, of which a site may have thousands.
func tellingRoutes(locations []*location) (routes []route.Route) {
	differs := func(l *location) bool {
		overrides := l.isRegexp() || l.modifier == "^~"
		return l.ownsRules || overrides || l.rules() != nil && (l.returns != nil || l.detours != nil || len(l.settings) > 0)
	}
	for _, l := range locations {
		if differs(l) {
			routes = append(routes, l.routes...)
		}
	}
	differing := routes[:min(len(routes), route.MaxCells)]
	for _, l := range locations {
		if !differs(l) && l.routes != nil && route.AnyMatches(differing, l.routes[0].Sample()) {
			routes = append(routes, l.routes...)
		}
	}
	return routes
}

// noteLocation is about locations that are not plain paths. They matter only where the limits vary between locations.
func (s *site) noteLocation(l *location, varies bool) {
	switch {
	case l.assumed && l.isNamed():
		s.Unmodelled.Add(l.Place, "nginx.named_assumed")
	case l.assumed:
		s.Unmodelled.Add(l.Place, "nginx.regexp_assumed")
	case l.routes != nil && l.isRegexp() && varies:
		var routes []string
		for _, r := range l.routes {
			routes = append(routes, r.String())
		}
		s.Explanation.Add(l.Place, "gateway.regexp_read", "routes", strings.Join(routes, ", "))
		if l.modifier == "~*" {
			s.Unmodelled.AddOnce(l.Place, "gateway.any_case")
		}
	case l.routes != nil:
	case l.isNamed() && l.ownsRules:
		s.Unmodelled.Add(l.Place, "nginx.named_location")
	case l.isRegexp() && l.ownsRules:
		s.Unmodelled.Add(l.Place, "nginx.regexp_limit")
	case l.isRegexp() && (varies || l.returns != nil):
		s.Unmodelled.Add(l.Place, "nginx.regexp_location")
	case l.ownsRules:
		s.Traps.Add(l.Place, "nginx.never_matches", "pattern", l.pattern)
		s.Idle = true
	}
}

func (s *site) meets(probe config.Probe) (uses []config.Use) {
	b, _ := s.server.find(probe.Path)
	rules := b.rules()
	if rules == nil {
		return nil
	}
	for _, level := range []*block{s.server, b} {
		if level.returns != nil {
			s.Traps.Add(level.returns.Place, "nginx.return_first")
			s.Idle, s.Spare = true, level == s.server
			return nil
		}
		for _, d := range level.detours {
			s.Unmodelled.Add(d.Place, "nginx.detour")
		}
	}
	s.noteReplacements(b)
	s.resolver.probe = probe
	clear(s.resolver.values)
	for _, r := range rules {
		if use, applies := s.use(r, b); applies {
			uses = append(uses, use)
		}
	}
	s.noteHeldConnections(uses)
	return uses
}

// noteHeldConnections is needed because limit_conn meets a request as it leaves a queue, and a scenario's limit as it arrives.
func (s *site) noteHeldConnections(uses []config.Use) {
	holds := slices.ContainsFunc(uses, func(use config.Use) bool { return use.Limit.Holds() })
	for _, use := range uses {
		if holds && use.Limit.Algorithm.Facts().Leases {
			s.Unmodelled.Add(use.Place, "nginx.held_connections")
		}
	}
}

func (s *site) use(r *rule, b *block) (config.Use, bool) {
	dryRun := "limit_conn_dry_run"
	if r.isRate() {
		dryRun = "limit_req_dry_run"
	}
	if b.word(dryRun) == "on" {
		s.Traps.Add(b.setting(dryRun)[0].Place, "nginx.dry_run", "directive", dryRun)
		s.Idle = true
		return config.Use{}, false
	}
	key := s.resolver.expand(r.zone.key)
	if key == "" {
		s.passed[r] = true
		return config.Use{}, false
	}
	if !s.counted[r] {
		s.counted[r] = true
		s.explain(r)
	}
	return config.Use{Place: r.Place, Limit: r.limit(key, s.scopeOf(r.zone, key)), Answer: s.answer(r, b)}, true
}

func (s *site) explain(r *rule) {
	if !r.isRate() {
		return
	}
	rate := r.zone.rate
	spacing := rate.period() / time.Duration(rate.count)
	if rate.period() != rate.per {
		s.Explanation.Add(r.zone.Place, "nginx.rate_rounded", "rate", rate.String(), "real", rate.perSecond(), "spacing", spacing)
	}
	if r.burst == 0 {
		s.Traps.Add(r.Place, "nginx.no_burst", "rate", rate.String(), "spacing", spacing)
		return
	}
	s.Explanation.AddOnce(r.Place, "nginx.burst_plus_one", "burst", strconv.FormatInt(r.burst, 10), "admitted", r.burst+1)
	if r.delay == 0 {
		s.Traps.Add(r.Place, "nginx.holds", "longest", spacing.Seconds()*float64(r.burst))
	}
}

// noteReplacements finds the outer rules that a block's own ones push out.
func (s *site) noteReplacements(b *block) {
	for ; b.parent != nil; b = b.parent {
		if !b.ownsRules {
			continue
		}
		s.noteReplaced(b.requests, b.parent.requests, "limit_req")
		s.noteReplaced(b.connections, b.parent.connections, "limit_conn")
	}
}

func (s *site) noteReplaced(own, outer []*rule, directive string) {
	var lost []string
	for _, r := range outer {
		if !slices.ContainsFunc(own, func(kept *rule) bool { return kept.zone == r.zone }) {
			lost = append(lost, r.zone.name)
		}
	}
	if lost != nil {
		s.Traps.Add(own[0].Place, "nginx.replaces", "directive", directive, "zones", strings.Join(lost, ", "))
	}
}
