package traefik

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
)

// link is one middleware on a router's way. It has none where that is not among the files, or only under another provider.
type link struct {
	*middleware
	use       reference
	elsewhere *middleware
}

// matters reports whether it limits, or may.
func (l link) matters() bool {
	return l.middleware == nil || l.limiter != nil || l.at("plugin").exists()
}

func (l link) listsAddresses() bool {
	return l.middleware != nil && (l.at("ipallowlist").exists() || l.at("ipwhitelist").exists())
}

func (r *reader) mayLimit(router *router, e *entry) bool {
	return slices.ContainsFunc(r.chainOf(router, e), link.matters)
}

// chainOf lists the middlewares that a router's requests pass: its entry point's, its own, and then its service's.
func (r *reader) chainOf(router *router, e *entry) []link {
	uses := slices.Concat(origin{}.references(e.at("http", "middlewares")), router.references(router.options.at("middlewares")))
	chain := r.links(uses, nil)
	name, _, _ := strings.Cut(strings.ToLower(router.options.at("service").value), "@")
	if service := r.services[name]; service != nil {
		if shared := r.links(router.references(service.at("middlewares")), nil); slices.ContainsFunc(shared, link.matters) {
			chain = append(chain, link{use: reference{Place: service.at("middlewares").Place}})
		}
	}
	return chain
}

const mostLinks = 200

// links puts the members of each chain in its place. known has the middlewares of the first uses, where they need no looking up.
func (r *reader) links(uses []reference, known []*middleware) (chain []link) {
	for steps := 0; len(uses) > 0 && r.fault == nil; steps++ {
		l := link{use: uses[0]}
		if l.middleware, l.elsewhere = r.find(l.use); steps < len(known) {
			l.middleware = known[steps]
		}
		switch uses = uses[1:]; {
		case steps == mostLinks:
			r.fail(l.use.Place, "traefik.long_chain", "most", mostLinks)
		case l.use.provider == "internal":
		case l.middleware != nil && l.at("chain").exists():
			members := l.references(l.at("chain", "middlewares"))
			for _, member := range members {
				if m, _ := r.find(member); m != nil {
					m.inChain = true
				}
			}
			uses = append(members, uses...)
		default:
			chain = append(chain, l)
		}
	}
	return chain
}

// passage is a route's requests on their way through its middlewares.
type passage struct {
	*reader
	*way
	// alive holds for those that no middleware has answered, and headers has the values that some have set.
	alive   *logic.Cond
	headers map[string]string
	// guard is the last middleware that checked credentials.
	guard *middleware
	// limited is set once some middleware has counted them.
	limited bool
}

func (r *reader) follow(way *way) {
	p := &passage{reader: r, way: way, alive: way.wins, headers: map[string]string{}}
	for _, l := range way.chain {
		if l.middleware != nil && l.limiter != nil {
			l.users = append(l.users, way.router)
		}
		if l.elsewhere != nil && l.elsewhere.limiter != nil {
			l.elsewhere.users = append(l.elsewhere.users, way.router)
		}
	}
	if !logic.Possible(way.wins) {
		return
	}
	r.addSite(way)
	for _, l := range way.chain {
		p.pass(l)
	}
}

// followToAllowLists is for a router without a limit, of which only the callers that it turns away matter.
func (r *reader) followToAllowLists(way *way, wins *logic.Cond) {
	p := &passage{reader: r, way: way, alive: wins, headers: map[string]string{}}
	for _, l := range way.chain {
		if l.middleware != nil {
			p.pass(l)
		}
	}
}

func (r *reader) addSite(way *way) {
	for _, host := range way.hosts {
		if !r.hosts[host] {
			r.hosts[host] = true
			r.Site(host, host, logic.Test("host", match.Test{Is: []string{host}}))
		}
	}
}

func (p *passage) pass(l link) {
	placeholder, unset := config.Unset(l.use.written)
	switch {
	case l.middleware == nil && unset:
		p.CannotTell(p.alive, draft.Say(l.use.Place, "traefik.unset", "name", placeholder))
	case l.middleware == nil && l.use.written == "":
		p.CannotTell(p.alive, draft.Say(l.use.Place, "traefik.on_service"))
	case l.middleware == nil:
		p.missing(l)
	case l.limiter != nil:
		p.limit(l)
	case l.at("plugin").exists():
		p.CannotTell(p.alive, draft.Say(l.at("plugin").Place, "traefik.plugin"))
	case l.listsAddresses():
		options := cmp.Or(l.byName["ipallowlist"], l.byName["ipwhitelist"])
		p.allowOnly(within(p.address(options.at("ipstrategy")), options.at("sourcerange")), options.at("rejectstatuscode").value)
	case l.at("redirectscheme").exists():
		if l.at("redirectscheme", "scheme").value == "https" && !p.door.isTLS {
			forwarded := logic.Test("header:X-Forwarded-Proto", match.Test{Is: []string{"https"}})
			p.alive = logic.And(p.alive, p.door.trusts, forwarded)
		}
	case l.at("redirectregex").exists():
		p.redirect(l.at("redirectregex", "regex"))
	case l.at("headers").exists():
		p.setHeaders(l.at("headers"))
	default:
		p.authenticate(l.middleware)
	}
}

// allowOnly turns the other requests away, as far as it is certain which those are.
func (p *passage) allowOnly(allowed *logic.Cond, rejectStatus string) {
	status, _ := strconv.ParseInt(cmp.Or(rejectStatus, "403"), 10, 64)
	if denied := logic.Without(p.alive, allowed); draft.IsDenial(status) {
		p.DenySurely(denied, status)
	}
	p.alive = logic.And(p.alive, allowed)
}

func (p *passage) missing(l link) {
	if other := l.elsewhere; other != nil && other.namespace == "" && !strings.Contains(l.use.written, "@") {
		meant := l.use.written + "@" + other.provider
		p.Trap(config.Error, l.use.Place, "traefik.other_provider", p.rename(l.use, meant), "name", l.use.written, "meant", meant)
	}
	p.CannotTell(p.alive, draft.Say(l.use.Place, "traefik.elsewhere", "name", l.use.written))
}

// rename gives no edit where the name is also part of what comes before it on its line.
func (p *passage) rename(use reference, meant string) []config.Edit {
	if strings.Contains("traefik.http.routers."+p.name+".middlewares", strings.ToLower(use.written)) {
		return nil
	}
	for _, l := range p.chain {
		if l.use.Place == use.Place && l.use != use && strings.Contains(l.use.written, use.written) {
			return nil
		}
	}
	return draft.Replace(use.Place, use.written, meant)
}

func (p *passage) redirect(pattern *tree) {
	redirected := logic.Unknown(draft.Say(pattern.Place, "traefik.redirect"), "")
	if placeholder, unset := config.Unset(pattern.value); unset {
		redirected = logic.Unknown(draft.Say(pattern.Place, "traefik.unset", "name", placeholder), "")
	} else if _, err := regexp.Compile(pattern.value); err == nil {
		scheme := map[bool]string{true: "https", false: "http"}[p.door.isTLS]
		url := p.Define("url", match.Value{Text: scheme + "://{raw_host}{uri}"})
		redirected = logic.Test(url, match.Test{Pattern: []string{pattern.value}})
	}
	p.alive = logic.Without(p.alive, redirected)
}

func (p *passage) setHeaders(options *tree) {
	for _, header := range options.at("customrequestheaders").children {
		// Only that it is the same for all matters, and its text may be a credential.
		p.headers[header.name] = p.Define("fixed", match.Value{Text: "fixed"})
	}
	if slices.ContainsFunc(options.children, func(option *tree) bool {
		return strings.HasPrefix(option.name, "accesscontrol") || option.name == "addvaryheader"
	}) {
		// The middleware answers a preflight request itself.
		isOptions := logic.Test("method", match.Test{Is: []string{"OPTIONS"}})
		p.alive = logic.Without(p.alive, logic.And(isOptions, logic.Present("header:Origin"), logic.Present("header:Access-Control-Request-Method")))
	}
}

func (p *passage) authenticate(m *middleware) {
	options := cmp.Or(m.byName["basicauth"], m.byName["digestauth"], m.byName["forwardauth"])
	if options == nil {
		return
	}
	p.guard = m
	for _, header := range append(options.at("authresponseheaders").items(), options.at("headerfield").items()...) {
		doubt := logic.Unknown(draft.Say(header.Place, "traefik.from_auth", "header", header.value), "")
		p.headers[strings.ToLower(header.value)] = p.Define("user", match.Value{}, logic.Case{When: doubt, Text: "known"})
	}
	if options.at("removeheader").isTrue() {
		p.headers["authorization"] = p.Define("fixed", match.Value{Text: "fixed"})
	}
}
