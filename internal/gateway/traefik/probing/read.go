// Package probing reads Traefik's rateLimit and inFlightReq middlewares.
package probing

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/sorting"
)

var signs = []string{
	"traefik.http.", "[http.middlewares", "[http.routers", "apiversion: traefik.", `"apiversion": "traefik.`, `"middlewares":`,
}

// Recognise looks for Traefik's labels, tables and keys.
func Recognise(text string) bool {
	return config.Mentions(text, func(line string) bool {
		key, value, isKey := strings.Cut(line, ":")
		// RateLimit is a header too, but then has a value.
		value, _, _ = strings.Cut(value, "#")
		opens := strings.TrimSpace(value) == "" || strings.HasPrefix(strings.TrimSpace(value), "{")
		return isKey && opens && slices.Contains([]string{"ratelimit", "inflightreq", "middlewares", "routers"}, key) ||
			slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(line, sign) })
	})
}

type file struct {
	config.Reading
	objects
	limiters map[*tree]*limiter
	used     map[*limiter]bool
}

// Read takes the file provider's YAML or TOML, Docker labels, or Kubernetes objects.
func Read(text string, _ config.Open) (*config.Reading, error) {
	documents, err := parse(text)
	if err != nil {
		return nil, err
	}
	f := &file{objects: objects{byName: map[string]*tree{}}, limiters: map[*tree]*limiter{}, used: map[*limiter]bool{}}
	for _, document := range documents {
		f.take(grow(document))
	}
	for _, m := range f.middlewares {
		if m.at("plugin").exists() {
			f.Unmodelled.Add(m.at("plugin").Place, "traefik.plugin")
		}
		if !isLimiter(m) {
			continue
		}
		if f.limiters[m], err = parseLimiter(m); err != nil {
			return nil, err
		}
	}
	hosts, routersOf := f.byHost()
	for _, host := range hosts {
		if err := f.survey(host, routersOf[host], routersOf[""]); err != nil {
			return nil, err
		}
	}
	f.addUnused()
	return &f.Reading, nil
}

// byHost files each router under the hosts that it names, or under "".
func (f *file) byHost() (hosts []string, routersOf map[string][]*router) {
	routersOf = map[string][]*router{}
	for _, r := range f.routers {
		r.matcher = parseRule(r.rule, r.Place)
		var named []string
		for _, leaf := range r.matcher.leaves() {
			named = append(named, leaf.hosts...)
		}
		if named == nil {
			named = []string{""}
		}
		for _, host := range named {
			if routersOf[host] == nil {
				hosts = append(hosts, host)
			}
			routersOf[host] = append(routersOf[host], r)
		}
	}
	return hosts, routersOf
}

// addUnused makes a site of each limiter that no router here names. Routers are often in another file.
func (f *file) addUnused() {
	for _, m := range f.middlewares {
		l := f.limiters[m]
		if l == nil || f.used[l] {
			continue
		}
		s := &config.Site{Place: l.use.Place, Name: m.name, Spare: true, Idle: l.off, Remarks: l.Remarks}
		if !l.off {
			s.Uses = []config.Use{l.use}
			s.Traps.Add(l.use.Place, "traefik.unused", "name", m.name)
		}
		f.Sites = append(f.Sites, s)
	}
}

// site is the routers of one host while they are read.
type site struct {
	config.Site
	routers []*router
	chains  map[*router][]*limiter
	// firstRouter is where each limiter was first met.
	firstRouter map[*limiter]*router
}

func (f *file) survey(host string, own, anyHost []*router) error {
	s := &site{routers: own, chains: map[*router][]*limiter{}, firstRouter: map[*limiter]*router{}}
	s.Place, s.Name = own[0].Place, host
	if host != "" {
		s.routers = slices.Concat(own, anyHost)
	}
	var distinctions config.Distinctions
	for _, r := range s.routers {
		for _, leaf := range r.matcher.leaves() {
			distinctions.Routes = append(distinctions.Routes, leaf.routes...)
			distinctions.Ranges = append(distinctions.Ranges, leaf.ranges...)
		}
		s.chains[r] = f.limitersOf(r, &s.Remarks)
	}
	// Among equals, such as one rule on two entry points, the router with limits is the one of interest.
	sorting.Stable(s.routers, func(a, b *router) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), len(s.chains[b])-len(s.chains[a]))
	})
	f.Sites = append(f.Sites, &s.Site)
	return s.Survey(distinctions, s.meets)
}

func (f *file) limitersOf(r *router, remarks *config.Remarks) (chain []*limiter) {
	for _, reference := range f.chain(r) {
		m := f.byName[reference.name]
		if m == nil {
			remarks.Unmodelled.Add(reference.Place, "traefik.elsewhere", "name", reference.name)
		} else if l := f.limiters[m]; l != nil {
			f.used[l] = true
			chain = append(chain, l)
		}
	}
	return chain
}

func (s *site) meets(probe config.Probe) []config.Use {
	for _, r := range s.routers {
		switch verdict := r.matcher.on(s.Name, probe); {
		case verdict == yes:
			return s.uses(r)
		case verdict == maybe && s.chains[r] != nil:
			s.Unmodelled.Add(r.Place, "traefik.rule_assumed")
			return s.uses(r)
		case verdict == maybe:
			s.Unmodelled.Add(r.Place, "traefik.rule_skipped")
		}
	}
	return nil
}

func (s *site) uses(r *router) (uses []config.Use) {
	for _, l := range s.chains[r] {
		s.Traps.Merge(&l.Traps)
		s.Unmodelled.Merge(&l.Unmodelled)
		if l.off {
			s.Idle = true
			continue
		}
		if slices.ContainsFunc(uses, func(earlier config.Use) bool { return earlier.Limit.Period != 0 }) {
			s.Unmodelled.Add(r.Place, "traefik.in_turn")
		}
		use := l.use
		use.Limit.Budget = use.Limit.Name + " " + r.name
		uses = append(uses, use)
		if s.firstRouter[l] = cmp.Or(s.firstRouter[l], r); s.firstRouter[l] != r {
			s.Traps.Add(use.Place, "traefik.per_router", "name", use.Limit.Name)
		}
	}
	return uses
}
