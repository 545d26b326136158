// Package traefik reads and writes Traefik's rateLimit and inFlightReq middlewares.
//
// The reader turns every format into settings, and those into routers and middlewares. It then works out which requests
// each router wins, and takes them through its middlewares.
package traefik

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
	"ratescope/internal/sorting"
)

var signs = []string{
	"traefik.http.", "[http.middlewares", "[http.routers", "apiversion: traefik.", `"apiversion": "traefik.`, `"middlewares":`,
	".frontend.ratelimit", ".ratelimit.rateset", "traefik.ingress.kubernetes.io/", "[entrypoints", "--entrypoints.",
}

// Recognise looks for Traefik's labels, tables and keys.
func Recognise(text string) bool {
	return config.Mentions(text, func(line string) bool {
		key, value, isKey := strings.Cut(line, ":")
		// RateLimit is a header too, but then has a value.
		value, _, _ = strings.Cut(value, "#")
		opens := strings.TrimSpace(value) == "" || strings.HasPrefix(strings.TrimSpace(value), "{")
		return isKey && opens && slices.Contains([]string{"ratelimit", "inflightreq", "middlewares", "routers", "entrypoints"}, key) ||
			slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(line, sign) })
	})
}

type reader struct {
	draft.Draft
	objects
	entries map[string]*entry
	// ways are the routers as they have been placed, and hosts those of their hosts that have a site.
	ways  []*way
	hosts map[string]bool
	// branches counts the ways of each name.
	branches  map[string]int
	saidProxy bool
	fault     error
}

// way is a router behind one door.
type way struct {
	*router
	door door
	// matches holds where its rule does, and wins where no other router comes first.
	matches, wins *logic.Cond
	hosts         []string
	priority      int64
	chain         []link
	branch        string
	// rivals are the ways that come first for some of its requests.
	rivals []*way
}

// Deploy translates the file provider's YAML or TOML, Docker labels, Kubernetes objects and the static configuration.
func Deploy(input config.Input) (*config.Deployment, error) {
	r := &reader{entries: map[string]*entry{}, hosts: map[string]bool{}, branches: map[string]int{}}
	r.byName, r.services = map[string][]*middleware{}, map[string]*tree{}
	for _, file := range input.Files {
		documents, err := parse(file)
		if err != nil {
			return nil, err
		}
		for _, d := range documents {
			r.take(grow(d.settings), d.provider)
		}
	}
	for _, m := range r.middlewares {
		if isLimiter(m.tree) {
			m.limiter = r.readLimiter(m)
		}
	}
	if len(r.versionOne) > 0 && !slices.ContainsFunc(r.middlewares, func(m *middleware) bool { return m.limiter != nil }) {
		return nil, r.versionOne[0].Fault("traefik.version_one")
	}
	if r.routers == nil {
		r.applyAlone()
	} else {
		r.routeAll()
	}
	if r.fault != nil {
		return nil, r.fault
	}
	r.findTraps()
	r.OwnTraps = config.KeyTraps
	d, err := r.Finish()
	if err == nil && len(d.Server.Limits)+len(d.Server.Unknown)+len(d.Traps) == 0 {
		return nil, config.Place{}.Fault("traefik.no_limit")
	}
	return d, err
}

// fail keeps the first fault. Reading goes on, and its result is thrown away.
func (r *reader) fail(place config.Place, code string, pairs ...any) {
	if r.fault == nil {
		r.fault = place.Fault(code, pairs...)
	}
}

// routeAll tells doors apart, though a policy knows no listening port. A door with a port of its own takes the requests
// whose Host has that port, then the main door takes what its routers match, and then the others.
func (r *reader) routeAll() {
	doors := r.doors()
	var taken logic.Index
	var later []door
	for i, d := range doors {
		if _, err := strconv.Atoi(d.port); i == 0 || err != nil || d.port == "80" || d.port == doors[0].port {
			later = append(later, d)
			continue
		}
		r.Explanation.Add(d.Place, "traefik.by_port", "name", d.title, "port", d.port)
		onPort := logic.Test("raw_host", match.Test{Suffix: []string{":" + d.port}})
		r.routeBehind(d, taken.Free(onPort), &logic.Index{})
		taken.Add(onPort)
	}
	rest := taken.Free(logic.True)
	var matched logic.Index
	for _, d := range later {
		r.routeBehind(d, rest, &matched)
	}
	if len(doors) > 0 && doors[0].title != "" && len(r.entries) > 1+map[bool]int{true: 1}[r.entries[""] != nil] {
		r.Explanation.Add(doors[0].Place, "traefik.main_entry", "name", doors[0].title)
	}
}

// routeBehind gives each router the requests that no router of a higher priority matches.
func (r *reader) routeBehind(d door, arrives *logic.Cond, matched *logic.Index) {
	var ways []*way
	for _, router := range r.routers {
		if r.isBehind(router, d) {
			ways = append(ways, r.newWay(router, d))
		}
	}
	sorting.Stable(ways, func(a, b *way) int { return cmp.Compare(b.priority, a.priority) })
	first := len(matched.Conds)
	for i, way := range ways {
		if slices.ContainsFunc(way.chain, link.matters) {
			way.wins = logic.And(arrives, matched.Free(way.matches))
			r.follow(way)
		} else if slices.ContainsFunc(way.chain, link.listsAddresses) {
			r.followToAllowLists(way, logic.And(arrives, matched.Free(way.matches)))
		}
		for _, place := range matched.Near(way.matches) {
			if place >= first && len(way.rivals) < mostRivals {
				way.rivals = append(way.rivals, ways[place-first])
			}
			if place >= first && ways[place-first].priority == way.priority {
				r.tie(ways[place-first], way, logic.And(arrives, ways[place-first].matches), ways[:i], matched, first)
			}
		}
		matched.Add(way.matches)
	}
	r.ways = append(r.ways, ways...)
}

// mostRivals bounds the routers that are tried as the cause of another's loss.
const mostRivals = 16

// tie is for two routers of one priority, of which Traefik may take either.
func (r *reader) tie(a, b *way, arrives *logic.Cond, earlier []*way, matched *logic.Index, first int) {
	both := logic.And(arrives, b.matches)
	if a.wins == nil && b.wins == nil || !logic.Possible(both) {
		return
	}
	for _, place := range matched.Near(both) {
		if place < first || earlier[place-first].priority > b.priority {
			both = logic.Without(both, matched.Conds[place])
		}
	}
	r.CannotTell(both, draft.Say(b.Place, "traefik.either_router", "name", b.name, "other", a.name))
	if logic.Certain(both) && !both.HasUnknown() {
		r.Trap(config.Warning, b.Place, "traefik.same_priority", nil, "name", b.name, "other", a.name, "priority", b.priority)
	}
}

func (r *reader) newWay(router *router, d door) *way {
	way := &way{router: router, door: d, chain: r.chainOf(router, d.entry)}
	var valid bool
	way.matches, way.hosts, valid = parseRule(router.rule, d.entry)
	priority := router.options.at("priority")
	way.priority, _ = strconv.ParseInt(priority.value, 10, 64)
	way.priority = cmp.Or(way.priority, int64(len(router.rule.value)))
	placeholder, unset := config.Unset(router.rule.value)
	switch {
	case router.rule.value == "" && len(r.routers) == 1:
		way.matches = logic.True
		r.Explanation.Add(router.Place, "traefik.only_router", "name", router.name)
	case router.rule.value == "":
		way.matches = logic.Unknown(draft.Say(router.Place, "traefik.no_rule", "name", router.name), "")
	case !valid && unset:
		way.matches = logic.Unknown(draft.Say(router.Place, "traefik.unset", "name", placeholder), "")
	case !valid:
		way.matches = logic.Unknown(draft.Say(router.Place, "traefik.disabled", "name", router.name), "")
		r.Trap(config.Error, router.Place, "traefik.bad_rule", nil, "name", router.name)
	case router.options.at("parentrefs").exists():
		way.matches = logic.And(way.matches, logic.Unknown(draft.Say(router.Place, "traefik.nested", "name", router.name), ""))
	}
	if placeholder, unset := config.Unset(priority.value + router.options.at("entrypoints").value); unset && len(r.routers) > 1 {
		r.CannotTell(way.matches, draft.Say(router.Place, "traefik.unset", "name", placeholder))
	}
	way.matches = way.matches.Labelled(router.name)
	return way
}

// applyAlone is for middlewares that are given without any router. The first takes every request but those for the others' names.
func (r *reader) applyAlone() {
	d := door{r.entryNamed(""), true}
	if len(r.entryPoints) > 0 {
		d.entry = r.entryNamed(r.entryPoints[0].name)
	}
	for _, e := range r.entryPoints {
		if other := (door{r.entryNamed(e.name), true}); other.rank() < d.rank() {
			d = other
		}
	}
	var ways []*way
	for _, m := range r.middlewares {
		chain := r.links([]reference{{Place: m.Place, name: m.name}}, []*middleware{m})
		if slices.ContainsFunc(chain, func(l link) bool { return l.middleware != nil && l.limiter != nil }) {
			ways = append(ways, &way{router: &router{Place: m.Place, name: m.title, options: m.tree}, door: d, chain: chain})
		}
	}
	if chain := r.chainOf(&router{options: &tree{}}, d.entry); slices.ContainsFunc(chain, link.matters) {
		r.follow(&way{router: &router{Place: d.Place, name: d.title, options: &tree{}}, door: d, chain: chain, wins: logic.True})
		return
	}
	ways = slices.DeleteFunc(ways, func(way *way) bool {
		return slices.ContainsFunc(r.middlewares, func(m *middleware) bool { return m.tree == way.options && m.inChain })
	})
	var others logic.Index
	for i, way := range ways[min(1, len(ways)):] {
		way.hosts = []string{way.name}
		way.wins = others.First(logic.Test("host", match.Test{Is: way.hosts}))
		r.Explanation.Add(ways[i+1].Place, "traefik.by_name", "name", way.name)
	}
	for i, way := range ways {
		if i == 0 {
			way.wins = others.Free(logic.True)
			r.Explanation.Add(way.Place, "traefik.no_router", "name", way.name)
		}
		r.follow(way)
	}
}
