package nginx

import (
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/sorting"
)

// site is a server block.
type site struct {
	*block
	names   []siteName
	sockets []socket
	// title is its name in the policy, which no other site has.
	title string
	// has says which kinds of rule it holds or inherits. scripted is set where something in it may be unknown.
	has      [2]bool
	scripted bool
	// denies is set where a line of it turns some requests away.
	denies bool
}

type siteName struct {
	config.Place
	text string
}

// socket is a listen line. address is empty for all of a machine's addresses.
type socket struct {
	address, port     string
	secure, isDefault bool
}

func (t *translation) newSite(d *directive, http *block) (*site, error) {
	b, err := t.newBlock(d, http)
	if err != nil {
		return nil, err
	}
	s := &site{block: b}
	for _, line := range d.block {
		switch line.keyword() {
		case "server_name":
			for _, name := range line.args {
				s.names = append(s.names, siteName{line.Place, name})
			}
		case "listen":
			s.sockets = append(s.sockets, newSocket(line))
		}
	}
	if s.sockets == nil {
		s.sockets = []socket{{port: "80"}}
	}
	b.each(func(inner *block) {
		s.has = [2]bool{s.has[requests] || inner.rules[requests] != nil, s.has[connections] || inner.rules[connections] != nil}
		s.scripted = s.scripted || inner.gaps != nil || t.scriptDoubts(inner) != nil
	})
	s.denies = isDenial(d) || slices.ContainsFunc(http.setting("allow"), isDenial)
	return s, nil
}

func newSocket(d *directive) socket {
	s := socket{port: d.arg(0), secure: slices.Contains(d.args, "ssl") || slices.Contains(d.args, "quic")}
	s.isDefault = slices.Contains(d.args, "default_server") || slices.Contains(d.args, "default")
	if colon := strings.LastIndexByte(s.port, ':'); colon > strings.LastIndexByte(s.port, ']') {
		s.address, s.port = s.port[:colon], s.port[colon+1:]
	} else if strings.ContainsAny(s.port, ".[") || s.port == "localhost" {
		s.address, s.port = s.port, "80"
	}
	if slices.Contains([]string{"*", "0.0.0.0", "[::]"}, s.address) {
		s.address = ""
	}
	s.secure = s.secure || s.port == "443"
	return s
}

func (s socket) isLocal() bool {
	return strings.HasPrefix(s.address, "127.") || slices.Contains([]string{"localhost", "[::1]", "unix"}, s.address)
}

func (s *site) isSecure() bool {
	return slices.ContainsFunc(s.sockets, func(on socket) bool { return on.secure })
}

// primaryName is what $server_name holds.
func (s *site) primaryName() string {
	if s.names == nil {
		return ""
	}
	return strings.TrimPrefix(strings.ToLower(s.names[0].text), ".")
}

// listening is $scheme, $https or $server_port. A request does not say them, so a site with HTTPS is taken to be called by it.
func (s *state) listening(name string) string {
	sockets := s.site.sockets
	on := sockets[max(slices.IndexFunc(sockets, func(on socket) bool { return on.secure }), 0)]
	if slices.ContainsFunc(sockets, func(other socket) bool { return other.port != on.port }) {
		s.explanation.AddOnce(s.site.Place, "nginx.port_assumed", "port", shown(on.port))
	}
	if on.secure {
		return map[string]string{"scheme": "https", "https": "on", "server_port": on.port}[name]
	}
	return map[string]string{"scheme": "http", "server_port": on.port}[name]
}

// onlyRedirects spots the server that sends callers on to HTTPS.
func (s *site) onlyRedirects() bool {
	leaves := func(b *block) bool {
		return slices.ContainsFunc(b.script, func(d *directive) bool {
			return d.keyword() == "return" || d.keyword() == "rewrite" && strings.HasPrefix(d.arg(1), "https://")
		})
	}
	return !s.isSecure() && !slices.ContainsFunc(s.directive.block, holdsRule) &&
		(leaves(s.block) || slices.ContainsFunc(s.locations, func(l *location) bool { return l.pattern == "/" && l.isPrefix() && leaves(l.block) }))
}

// hostArm is a name, or the lack of one, with the sites that have it on different sockets.
type hostArm struct {
	siteName
	sites []*site
	// rank orders the forms of a name: exact, *.example.com, www.*, a placeholder, an expression, and then none.
	rank int
}

// hostArms lists the names in the order in which nginx tries them. The last arm has the default servers.
func (t *translation) hostArms() []*hostArm {
	var arms []*hostArm
	byName, taken := map[string]*hostArm{}, map[[3]string]*site{}
	// claim gives a name to the first site that asks for it on a socket.
	claim := func(s *site, on socket, name string) bool {
		key := [3]string{on.address, on.port, name}
		first := taken[key] == nil
		if first {
			taken[key] = s
		}
		return first
	}
	add := func(s *site, name siteName, text string, rank int) {
		if byName[text] == nil {
			byName[text] = &hostArm{siteName: siteName{name.Place, text}, rank: rank}
			arms = append(arms, byName[text])
		}
		if arm := byName[text]; !slices.Contains(arm.sites, s) {
			arm.sites = append(arm.sites, s)
		}
	}
	for _, s := range t.sites {
		for _, name := range s.names {
			text, won := strings.ToLower(name.text), false
			_, unset := config.Unset(name.text)
			for _, on := range s.sockets {
				switch {
				case unset && !claim(s, on, name.text):
					continue
				case unset:
					add(s, name, name.text, 3)
				case strings.HasPrefix(text, "~"):
					if !claim(s, on, name.text) {
						continue
					}
					add(s, name, name.text, 4)
				case text == "" || text == "_" || strings.ContainsAny(text, "$/:"):
				case text[0] == '.' && claim(s, on, text[1:]) && claim(s, on, "*"+text):
					add(s, name, text[1:], 0)
					add(s, name, "*"+text, 1)
				case text[0] == '.' || !claim(s, on, text):
					continue
				default:
					add(s, name, text, slices.Index([]bool{!strings.Contains(text, "*"), text[0] == '*', true}, true))
				}
				won = true
			}
			isOwn := func(on socket) bool { return taken[[3]string{on.address, on.port, strings.TrimPrefix(text, ".")}] == s }
			if !won && !slices.ContainsFunc(s.sockets, isOwn) && (s.has[requests] || s.has[connections]) {
				t.trap(name.Place, config.Warning, "nginx.name_taken", "name", text)
			}
		}
	}
	sorting.Stable(arms, func(a, b *hostArm) int {
		if a.rank == b.rank && (a.rank == 1 || a.rank == 2) {
			return len(b.text) - len(a.text)
		}
		return a.rank - b.rank
	})
	return append(arms, &hostArm{sites: t.defaultSites(), rank: 5})
}

// defaultSites take the hosts that no server names. Sockets that only the machine itself can reach count only if all are such.
func (t *translation) defaultSites() (sites []*site) {
	var sockets []socket
	chosen, marked := map[socket]*site{}, map[socket]bool{}
	for _, s := range t.sites {
		for _, on := range s.sockets {
			key := socket{address: on.address, port: on.port}
			if chosen[key] == nil {
				sockets = append(sockets, key)
			}
			if chosen[key] == nil || on.isDefault && !marked[key] {
				chosen[key], marked[key] = s, on.isDefault
			}
		}
	}
	public := slices.ContainsFunc(sockets, func(on socket) bool { return !on.isLocal() })
	for _, on := range sockets {
		if s := chosen[on]; !public || !on.isLocal() || slices.ContainsFunc(s.directive.block, holdsRule) {
			sites = append(sites, s)
		}
	}
	return distinct(sites)
}

func (t *translation) hostFits(arm *hostArm) *cond {
	switch arm.rank {
	case 0:
		return requestHost.passes(equals(arm.text))
	case 1:
		return requestHost.passes(endsWith(arm.text[1:]))
	case 2:
		return requestHost.passes(startsWith(strings.TrimSuffix(arm.text, "*")))
	case 3:
		return untold(t.unsetDoubt(arm.Place, arm.text), identity(0).with(arm.text))
	case 4:
		return t.matches(requestHost, t.hostExpression(arm.text), arm.Place, arm.text)
	}
	return always
}

// hostExpression ignores case only if it has a capital letter, as in nginx.
func (t *translation) hostExpression(name string) *expression {
	return t.expression(name[1:], name != strings.ToLower(name))
}

// routing is how a request finds its site: by its host, and then among the sites that have that name on different ports.
type routing struct {
	hosts choice
	ports []*portChoice
}

type portChoice struct {
	choice
	sites []*site
}

func (t *translation) route() *routing {
	r := &routing{hosts: choice{name: "site"}}
	// The exact names of the same sites share an arm.
	exact, names := map[string]int{}, map[int][]*cond{}
	for _, arm := range t.hostArms() {
		ports := t.choosePort(arm.sites)
		var label string
		for _, s := range ports.sites {
			label = strings.TrimPrefix(label+", "+s.title, ", ")
		}
		at, shared := exact[label]
		if !shared || arm.rank > 0 {
			at = len(r.ports)
			exact[label], r.ports, r.hosts.labels = at, append(r.ports, ports), append(r.hosts.labels, label)
		}
		names[at] = append(names[at], t.hostFits(arm))
	}
	for i := range r.ports {
		r.hosts.conds = append(r.hosts.conds, anyOf(names[i]...))
	}
	return r
}

// choosePort goes by the Host header, which names any port but the usual ones.
func (t *translation) choosePort(sites []*site) *portChoice {
	ports := &portChoice{choice: choice{name: "port"}}
	narrow := func(sites []*site, keep func(*site) bool) []*site {
		if kept := slices.DeleteFunc(slices.Clone(sites), func(s *site) bool { return !keep(s) }); len(kept) > 0 {
			return kept
		}
		return sites
	}
	if slices.ContainsFunc(sites, (*site).isSecure) {
		sites = narrow(sites, func(s *site) bool { return !s.onlyRedirects() })
	}
	isUsual := func(on socket) bool { return (on.port == "80" || on.port == "443") && !on.isLocal() }
	likely := narrow(sites, func(s *site) bool { return slices.ContainsFunc(s.sockets, isUsual) })
	if !slices.ContainsFunc(likely[0].sockets, isUsual) {
		likely = narrow(likely, func(s *site) bool { return slices.ContainsFunc(s.directive.block, holdsRule) })
	}
	for _, s := range sites {
		var named []*cond
		for _, on := range s.sockets {
			if on.port != "80" && on.port != "443" && len(sites) > 1 && (len(likely) > 1 || s != likely[0]) {
				named = append(named, sentAsIs["http_host"].passes(endsWith(":"+on.port)))
			}
		}
		if named != nil {
			t.explanation.AddOnce(s.Place, "nginx.port_in_host")
			ports.conds, ports.sites = append(ports.conds, anyOf(named...)), append(ports.sites, s)
		}
	}
	for _, s := range likely[:len(likely)-1] {
		ports.conds, ports.sites = append(ports.conds, untold(t.doubt(s.Place, "nginx.port_unknown"), 0)), append(ports.sites, s)
	}
	ports.conds, ports.sites = append(ports.conds, always), append(ports.sites, likely[len(likely)-1])
	return ports
}

// giving is the value that has a text for each site.
func (r *routing) giving(name string, text func(*site) string) *value {
	results := make([]*value, len(r.ports))
	for i, ports := range r.ports {
		texts := make([]*value, len(ports.sites))
		for j, s := range ports.sites {
			texts[j] = literal(text(s))
		}
		results[i] = ports.giving(texts)
	}
	named := r.hosts
	named.name = name
	return named.giving(results)
}

// decide gives the outcomes of the whole deployment from those of each site.
func (r *routing) decide(of map[*site]outcomes) outcomes {
	each := make([]outcomes, len(r.ports))
	for i, ports := range r.ports {
		some := make([]outcomes, len(ports.sites))
		for j, s := range ports.sites {
			some[j] = of[s]
		}
		each[i] = ports.decide(some)
	}
	return r.hosts.decide(each)
}
