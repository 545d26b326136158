package traefik

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
	"ratescope/internal/sorting"
)

// entry is an entry point. Its settings are empty where the static configuration was not given.
type entry struct {
	*tree
	title, port string
	// trusts holds for the peers whose forwarded headers are kept.
	trusts *logic.Cond
}

func (r *reader) entryNamed(name string) *entry {
	name = strings.ToLower(name)
	if r.entries[name] != nil {
		return r.entries[name]
	}
	e := &entry{tree: &tree{}, title: name, trusts: logic.True}
	r.entries[name] = e
	place := slices.IndexFunc(r.entryPoints, func(t *tree) bool { return t.name == name })
	if place < 0 {
		return e
	}
	e.tree = r.entryPoints[place]
	address, _, _ := strings.Cut(e.at("address").value, "/")
	e.port = address[strings.LastIndexByte(address, ':')+1:]
	if insecure := e.at("forwardedheaders", "insecure"); !insecure.isTrue() {
		e.trusts = within("peer", e.at("forwardedheaders", "trustedips"))
		if placeholder, unset := config.Unset(insecure.value); unset {
			e.trusts = logic.Unknown(draft.Say(insecure.Place, "traefik.unset", "name", placeholder), "")
		}
	}
	return e
}

// within holds where an address is in one of a setting's ranges.
func within(ref string, list *tree) *logic.Cond {
	var t match.Test
	doubt := logic.False
	for _, item := range list.items() {
		if placeholder, unset := config.Unset(item.value); unset {
			doubt = logic.Unknown(draft.Say(item.Place, "traefik.unset", "name", placeholder), ref)
		} else if isRange(item.value) {
			t.Range = append(t.Range, item.value)
		} else {
			doubt = logic.Unknown(draft.Say(item.Place, "traefik.bad_range"), ref)
		}
	}
	return logic.Or(logic.Test(ref, t), doubt)
}

func (e *entry) hasTLS() bool {
	return e.at("http", "tls").exists() && e.at("http", "tls").value != "false"
}

// isSecure also goes by the usual names, since the static configuration is often not given.
func (e *entry) isSecure() bool {
	return e.hasTLS() || e.port == "443" || slices.Contains([]string{"websecure", "web-secure", "https"}, e.title)
}

func (r *router) hasTLS() bool {
	return r.options.at("tls").exists() && r.options.at("tls").value != "false"
}

// entriesOf lists where a router listens. One that names no entry point is on the default ones, or on all.
func (r *reader) entriesOf(router *router) (entries []*entry) {
	names := router.options.at("entrypoints").texts()
	if names == nil {
		isDefault := func(t *tree) bool { return t.at("asdefault").isTrue() }
		for _, t := range r.entryPoints {
			if isDefault(t) || !slices.ContainsFunc(r.entryPoints, isDefault) && t.name != "traefik" {
				names = append(names, t.name)
			}
		}
	}
	for _, name := range names {
		entries = append(entries, r.entryNamed(name))
	}
	return entries
}

// door is a way in: an entry point, with or without TLS. Routers compete only behind the same one.
type door struct {
	*entry
	isTLS bool
}

// doorsOf is empty for a router that is on whichever entry points there are.
func (r *reader) doorsOf(router *router) (doors []door) {
	for _, e := range r.entriesOf(router) {
		doors = append(doors, door{e, router.hasTLS() || e.hasTLS() || !e.exists() && e.isSecure()})
	}
	return doors
}

// rank is lowest for the door that an API's callers most likely use.
func (d door) rank() int {
	redirects := d.at("http", "redirections").exists()
	return slices.Index([]bool{d.isTLS && d.isSecure(), d.isTLS && !redirects, !redirects, true}, true)
}

// doors lists those behind which some router may limit, the main one first.
func (r *reader) doors() (doors []door) {
	var anywhere []door
	for _, router := range r.routers {
		own := r.doorsOf(router)
		if own == nil && r.mayLimit(router, r.entryNamed("")) {
			anywhere = append(anywhere, door{r.entryNamed(""), router.hasTLS()})
		}
		for _, d := range own {
			if !slices.Contains(doors, d) && r.mayLimit(router, d.entry) && (d.isTLS || !d.at("http", "redirections").exists()) {
				doors = append(doors, d)
			}
		}
	}
	for _, d := range anywhere {
		if !slices.ContainsFunc(doors, func(other door) bool { return other.isTLS == d.isTLS }) {
			doors = append(doors, d)
		}
	}
	sorting.Stable(doors, func(a, b door) int { return cmp.Compare(a.rank(), b.rank()) })
	return doors
}

// isBehind takes a router without TLS to serve a secure entry point whose settings were not given, since those often add TLS.
func (r *reader) isBehind(router *router, d door) bool {
	own := r.doorsOf(router)
	if own == nil {
		return router.hasTLS() == d.isTLS || d.isTLS && d.title != "" && d.isSecure()
	}
	return slices.ContainsFunc(own, func(other door) bool { return other == d || d.title == "" && other.isTLS == d.isTLS })
}
