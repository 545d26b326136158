package nginx

import (
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/model/match"
)

// noteSurroundings adds what the traps of all gateways need and a policy does not say: which routes exist, and who can call.
func (t *translation) noteSurroundings(d *config.Deployment) {
	byHost := map[string]*site{}
	var limited []*site
	d.OnlyIPv4 = true
	for _, s := range t.sites {
		host := s.exampleHost()
		if s.has[requests] || s.has[connections] {
			d.OnlyIPv4 = d.OnlyIPv4 && s.listensOnlyOnIPv4()
			byHost[host], limited = s, append(limited, s)
			s.each(func(b *block) {
				for _, l := range b.locations {
					d.Routes = append(d.Routes, config.RouteOf{Host: host, Path: l.pattern})
				}
			})
		}
	}
	d.Serves = func(r *match.Request) bool {
		s := byHost[r.Host]
		if len(limited) == 1 {
			s = limited[0]
		}
		return s == nil || t.mayPassOn(s, r)
	}
}

func (s *site) listensOnlyOnIPv4() bool {
	listens := slices.DeleteFunc(slices.Clone(s.directive.block), func(d *directive) bool { return d.keyword() != "listen" })
	return len(listens) > 0 && !slices.ContainsFunc(listens, func(d *directive) bool {
		return strings.Contains(d.arg(0), "[") || slices.Contains(d.args, "proxy_protocol")
	})
}

// mayPassOn is false for a request that nginx can only answer itself, or may turn away for one of its headers.
// A few pasted lines, which name no backend, may pass on any path.
func (t *translation) mayPassOn(s *site, r *match.Request) bool {
	hasBackend, b := false, s.block
	s.each(func(inner *block) { hasBackend = hasBackend || inner.handler != nil })
	if l := t.locationFor(s.block, r.Path); l != nil {
		b = l.block
	}
	script := slices.Concat(s.script, b.script)
	isAnswer := func(d *directive) bool { return d.keyword() == "return" }
	mayAnswer := func(d *directive) bool { return slices.ContainsFunc(d.block, isAnswer) }
	if slices.ContainsFunc(script, isAnswer) || r.Headers != nil && slices.ContainsFunc(script, mayAnswer) {
		return false
	}
	isRewrite := func(d *directive) bool { return d.keyword() == "rewrite" }
	isTidy := !strings.Contains(r.Path, "%") && !strings.Contains(r.Path, "//")
	return !hasBackend || !isTidy || b.handler != nil || b.tryFiles != nil || slices.ContainsFunc(script, isRewrite)
}
