package probing

import (
	"cmp"
	"slices"

	"ratescope/internal/gateway/config"
)

// site is a frontend with its backends while it is read.
type site struct {
	config.Site
	file     *file
	frontend *proxy
	// backend, if set, takes every request.
	backend          *proxy
	knowsRealAddress bool
	// fired holds the rules that can refuse some request, and checked the first use of each counter.
	fired   map[*rule]bool
	checked []config.Use
}

func (f *file) survey(frontend, backend *proxy) error {
	s := &site{file: f, frontend: frontend, backend: backend, knowsRealAddress: frontend.knowsRealAddress, fired: map[*rule]bool{}}
	named := cmp.Or(backend, frontend)
	s.Place, s.Name = named.Place, named.name
	proxies := s.proxies()
	var distinctions config.Distinctions
	for _, p := range proxies {
		s.Unmodelled.Merge(&p.remarks.Unmodelled)
		for _, r := range p.rules {
			s.distinguish(r, &distinctions)
		}
	}
	// The second time round, requests that only feed a counter are known to matter.
	for range 2 {
		s.Uses = nil
		if err := s.Survey(distinctions, s.meets); err != nil {
			return err
		}
	}
	for _, p := range proxies {
		if p == frontend || f.reached[p] {
			s.noteIdleRules(p)
		}
	}
	f.Sites = append(f.Sites, &s.Site)
	return nil
}

func (s *site) proxies() []*proxy {
	if s.backend != nil {
		return []*proxy{s.frontend, s.backend}
	}
	proxies := []*proxy{s.frontend}
	for _, r := range s.frontend.rules {
		if backend := s.file.byName[r.word(1)]; r.phase >= switching && backend != nil && !slices.Contains(proxies, backend) {
			proxies = append(proxies, backend)
		}
	}
	return proxies
}

func (s *site) distinguish(r *rule, d *config.Distinctions) {
	limits := r.action == "track-sc" || r.action == "allow" || r.action == "accept" || r.condition.thresholds() != nil
	if !limits && r.phase < switching && r.action != "return" && r.action != "redirect" {
		return
	}
	for _, t := range r.condition.tests() {
		d.Routes = append(d.Routes, t.routes...)
		d.Ranges = append(d.Ranges, t.ranges...)
		if t.unread != "" && limits {
			s.Unmodelled.Add(t.Place, t.unread)
		}
	}
}

func (s *site) noteIdleRules(p *proxy) {
	for _, r := range p.rules {
		if thresholds := r.condition.thresholds(); thresholds != nil && r.refuses() && !s.fired[r] {
			s.Traps.Add(r.Place, "haproxy.never_fires", "counter", thresholds[0].counter)
			s.Idle = true
		}
	}
}

// passage is one request on its way through the rules.
type passage struct {
	*site
	probe config.Probe
	// tracks are the rules that have taken a slot so far, and checks the thresholds that it has come to.
	tracks []*rule
	checks []check
	// skips are the lines that may let it pass all later rules, for a reason that is not known.
	skips []config.Place
}

// check is a threshold past which a rule refuses.
type check struct {
	threshold
	rule   *rule
	answer config.Answer
	flags  bool
	// tracked is how many slots had been taken before it.
	tracked int
}

func (s *site) meets(probe config.Probe) []config.Use {
	p := &passage{site: s, probe: probe}
	backend, answered := p.run(s.frontend)
	if backend = cmp.Or(s.backend, backend); backend != nil && backend != s.frontend && !answered {
		s.file.reached[backend] = true
		p.run(backend)
	}
	return p.uses()
}

// run takes the request through a proxy's rules, to the backend that they choose or to an answer of their own.
func (p *passage) run(proxy *proxy) (backend *proxy, answered bool) {
	accepted := phase(-1)
	p.skips = nil
	for _, r := range proxy.rules {
		if r.phase == accepted {
			continue
		}
		holds := r.condition.on(p.probe)
		switch {
		case holds.kind == never:
		case r.action == "track-sc":
			p.track(r, holds)
		case r.phase >= switching && holds.kind == always:
			return p.file.byName[r.word(1)], false
		case (r.action == "allow" || r.action == "accept") && holds.kind == always:
			accepted = r.phase
		case (r.action == "redirect" || r.action == "return" && r.status() < 400) && holds.kind == always:
			return nil, true
		case r.action == "allow" || r.action == "accept":
			p.skips = append(p.skips, r.Place)
		default:
			p.check(r, proxy, holds)
		}
	}
	return nil, false
}

func (p *passage) track(r *rule, holds truth) {
	if slices.ContainsFunc(p.tracks, func(earlier *rule) bool { return earlier.slot == r.slot }) {
		p.Traps.Add(r.Place, "haproxy.slot_taken", "slot", r.slot)
		return
	}
	if holds.kind == under {
		p.Unmodelled.Add(r.Place, "haproxy.counts_until_full")
	} else if holds.kind != always && holds.counter == "" {
		p.Unmodelled.Add(r.Place, "haproxy.condition")
	}
	p.tracks = append(p.tracks, r)
}

func (p *passage) check(r *rule, proxy *proxy, holds truth) {
	refusal := r
	if backend := p.file.byName[r.word(1)]; r.phase == switching && backend != nil && holds.kind == over {
		refusal, proxy = backend.refusal(r), backend
	}
	limits := refusal != nil && refusal.refuses()
	if holds.counter != "" && (limits || r.phase == switching) {
		p.fired[r] = true
		p.Unmodelled.Add(r.Place, "haproxy.counter", "counter", holds.counter)
	}
	if holds.kind != over && holds.kind != under {
		return
	}
	if !limits || holds.kind == under {
		p.fired[r] = true
		p.Unmodelled.Add(r.Place, "haproxy.other_action")
		return
	}
	if holds.guessed {
		p.Unmodelled.Add(r.Place, "haproxy.condition")
	}
	for _, place := range p.skips {
		p.Unmodelled.Add(place, "haproxy.skip")
	}
	for _, t := range holds.thresholds {
		p.checks = append(p.checks, check{t, r, p.answer(refusal, proxy), holds.flags, len(p.tracks)})
	}
}

// refusal is how a backend turns away all that a rule sends it, or nil if it serves them.
func (p *proxy) refusal(sender *rule) *rule {
	for _, r := range p.rules {
		if r.refuses() && r.condition.choices == nil {
			return r
		}
	}
	if p.hasServers {
		return nil
	}
	return &rule{line: line{sender.Place, []string{"deny", "status", "503"}}, action: "deny"}
}
