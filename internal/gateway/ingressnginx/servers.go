package ingressnginx

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/sorting"
)

// anyHost names the server that takes the hosts which no other has.
const anyHost = "_"

// server is one host, with the paths that all Ingresses give it.
type server struct {
	config.Place
	host    string
	aliases []string
	// ingresses are those that name it, the oldest first.
	ingresses []*ingress
	locations []*location
	unknown   []config.Note
}

// location is a path of an Ingress. The server that takes any host may have one without an Ingress.
type location struct {
	config.Place
	*ingress
	path    string
	isExact bool
	// isFallback is set on the / that a host gets where no Ingress gives it one.
	isFallback bool
	doubts     []config.Note
	// rivals are the other Ingresses that ask for it.
	rivals []*ingress
}

// isPattern reports whether a location turns all the paths of its host into patterns.
func (l *location) isPattern() bool {
	if l.ingress == nil {
		return false
	}
	target := l.text("rewrite-target")
	return isTrue(l.text("use-regex")) || target != "" && target != l.path
}

func (s *server) firstPattern() *location {
	if at := slices.IndexFunc(s.locations, (*location).isPattern); at >= 0 {
		return s.locations[at]
	}
	return nil
}

func (s *server) mayLimit() bool {
	return slices.ContainsFunc(s.ingresses, func(in *ingress) bool { return in.mayLimit() || in.controller.limitsAll() })
}

func (s *server) mayDeny() bool { return slices.ContainsFunc(s.ingresses, (*ingress).mayDeny) }

// mayBeEither reports whether it matters which of two Ingresses is older, and the files do not say.
func mayBeEither(a, b *ingress) bool {
	return a != b && a.Created.IsZero() && b.Created.IsZero() && (a.mayLimit() || b.mayLimit())
}

func (r *reader) buildServers() {
	byHost := map[string]*server{anyHost: {host: anyHost, locations: []*location{{path: "/", isFallback: true}}}}
	r.servers = []*server{byHost[anyHost]}
	for _, in := range r.ingresses {
		if in.rules == nil && in.DefaultBackend().Service != "" {
			r.addLocation(byHost[anyHost].join(in), &location{Place: in.Place, ingress: in, path: "/"})
		} else if in.rules == nil && in.counts != nil {
			r.Trap(config.Error, in.counts[0].Place, "ingress-nginx.no_rules", nil)
		}
		for _, rule := range in.rules {
			host := cmp.Or(rule.Host, anyHost)
			if byHost[host] == nil {
				byHost[host] = &server{Place: rule.Place, host: host, locations: []*location{{Place: rule.Place, ingress: in, path: "/", isFallback: true}}}
				r.servers = append(r.servers, byHost[host])
			}
			s := byHost[host].join(in)
			for _, path := range rule.Paths {
				// The controller reads ImplementationSpecific as Prefix.
				if path.Service != "" {
					r.addLocation(s, &location{Place: path.Place, ingress: in, path: path.Path, isExact: path.Type == "Exact"})
				}
			}
		}
	}
	for _, s := range r.servers {
		s.aliases = slices.DeleteFunc(s.aliases, func(alias string) bool { return byHost[alias] != nil })
		sorting.Stable(s.locations, func(a, b *location) int { return cmp.Or(len(b.path)-len(a.path), cmp.Compare(b.path, a.path)) })
		for _, l := range s.locations {
			if l.isFallback {
				l.rivals = s.ingresses
			}
		}
		if s.mayLimit() {
			r.checkServer(s)
		}
	}
}

func (s *server) join(in *ingress) *server {
	if !slices.Contains(s.ingresses, in) {
		s.ingresses = append(s.ingresses, in)
	}
	if len(s.aliases) == 0 {
		s.aliases = items(in.text("server-alias"))
	}
	return s
}

// addLocation gives a path to the first Ingress that asks for it.
func (r *reader) addLocation(s *server, l *location) {
	at := slices.IndexFunc(s.locations, func(other *location) bool { return other.path == l.path && other.isExact == l.isExact })
	if at < 0 {
		s.locations = append(s.locations, l)
		return
	}
	first := s.locations[at]
	first.rivals = append(first.rivals, l.ingress)
	switch {
	case first.isFallback:
		s.locations[at] = l
	case first.ingress == l.ingress, !first.mayLimit() && !l.mayLimit(), areApart(first.ingress, l.ingress):
	default:
		r.Trap(config.Error, l.Place, "ingress-nginx.path_taken", nil, "other", first.Name)
		if mayBeEither(first.ingress, l.ingress) {
			first.doubts = append(first.doubts, draft.Say(l.Place, "ingress-nginx.either_ingress", "name", l.Name, "other", first.Name))
		}
	}
}

// areApart reports whether two Ingresses are for different controllers.
func areApart(a, b *ingress) bool { return a.class != b.class && a.class != "" && b.class != "" }

// checkServer finds what follows from several Ingresses sharing a host.
func (r *reader) checkServer(s *server) {
	oldest := s.ingresses[0]
	for _, in := range s.ingresses {
		if areApart(oldest, in) {
			s.unknown = append(s.unknown, draft.Say(in.Place, "ingress-nginx.two_classes", "class", in.class, "other", oldest.class))
		}
	}
	if passthrough := oldest.annotation("ssl-passthrough"); isTrue(passthrough.Text()) {
		r.Trap(config.Error, passthrough.Place, "ingress-nginx.passthrough", nil)
		s.unknown = append(s.unknown, draft.Say(passthrough.Place, "ingress-nginx.passthrough_unknown"))
	}
	pattern := s.firstPattern()
	for _, l := range s.locations {
		switch {
		case l.ingress == nil:
		case l.isFallback:
			r.checkFallback(s, l)
		case pattern != nil && !l.isPattern() && l.path != "/":
			r.Trap(config.Warning, l.Place, "ingress-nginx.all_patterns", nil, "other", pattern.Name)
		case pattern == nil && l.mayLimit() && strings.ContainsAny(l.path, "*([|"):
			r.Trap(config.Error, l.Place, "ingress-nginx.not_a_pattern", nil)
		}
	}
}

// checkFallback is for the paths that no Ingress names, which get the annotations of the host's oldest one.
func (r *reader) checkFallback(s *server, l *location) {
	if at := slices.IndexFunc(s.ingresses, func(other *ingress) bool { return mayBeEither(l.ingress, other) }); at >= 0 {
		l.doubts = append(l.doubts, draft.Say(l.Place, "ingress-nginx.either_fallback", "host", s.host))
	} else if l.counts != nil {
		r.Explanation.Add(l.Place, "ingress-nginx.fallback")
	}
}

// serversThatMatter leaves out the hosts that neither limit nor deny, unless they keep requests from a server that does.
// It gives nil if nothing is limited.
func (r *reader) serversThatMatter() []*server {
	if slices.ContainsFunc(r.controllers, (*controller).limitsAll) {
		return r.servers
	} else if !slices.ContainsFunc(r.servers, (*server).mayLimit) {
		return nil
	}
	matters := func(s *server) bool { return s.mayLimit() || s.mayDeny() }
	takesOthers := func(s *server) bool {
		return matters(s) && (s.host == anyHost || strings.HasPrefix(s.host, "*") || s.aliases != nil)
	}
	if slices.ContainsFunc(r.servers, takesOthers) || slices.ContainsFunc(r.controllers, (*controller).blocks) {
		return r.servers
	}
	return slices.DeleteFunc(slices.Clone(r.servers), func(s *server) bool { return s.host != anyHost && !matters(s) })
}
