package envoy

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/kube"
)

// patch is one of an EnvoyFilter's configPatches.
type patch struct {
	config.Place
	owner *kube.Object
	// context is "" for any.
	target, operation, context, port string
	match, host, value               *setting
	isOfLimit, isApplied             bool
}

const routerName = "envoy.filters.http.router"

func newPatch(owner *kube.Object, s *setting) *patch {
	m := s.at("match")
	p := &patch{
		Place: s.Place, owner: owner, target: s.text("apply_to"), operation: s.text("patch", "operation"), context: strings.TrimPrefix(m.text("context"), "ANY"),
		port:  cmp.Or(m.text("listener", "port_number"), m.text("route_configuration", "port_number"), m.text("listener", "filter_chain", "destination_port")),
		match: m, host: m.at("route_configuration", "vhost"), value: s.at("patch", "value"),
	}
	p.isOfLimit = p.target != "CLUSTER" && p.target != "BOOTSTRAP" && p.value.mentionsLimit()
	return p
}

func priorityOf(o *kube.Object) int {
	priority, _ := strconv.Atoi(o.Spec.At("priority").Text())
	return priority
}

// targets are what a patch can apply to and be followed, in Istio's order.
var targets = []string{"NETWORK_FILTER", "HTTP_FILTER", "ROUTE_CONFIGURATION", "VIRTUAL_HOST", "HTTP_ROUTE"}

func (m *mesh) applyPatches(l *listener, s *server, patches []*patch) {
	hasOnePort := l.isSidecar && !listensApart(patches)
	for _, target := range append(targets, "") {
		for _, p := range patches {
			isKnown := slices.Contains(targets, p.target)
			// A sidecar's listener has the container's port, which the name of its virtual host need not have.
			isOnPort := s.hasPort(p.port) || hasOnePort && p.match.at("listener") != nil
			if isOnPort && (isKnown && p.target == target || !isKnown && target == "") {
				m.applyPatch(l, s, p)
			}
		}
	}
}

func (m *mesh) applyPatch(l *listener, s *server, p *patch) {
	unread := cmp.Or(p.match.at("proxy"), p.match.at("waypoint"), p.match.at("listener", "name"), p.match.at("route_configuration", "gateway"), p.match.at("route_configuration", "port_name"))
	if chain := p.match.at("listener", "filter_chain"); chain.strange("filter destination_port") != "" {
		unread = chain
	} else if name := p.match.at("route_configuration", "name"); name != nil && !(strings.HasPrefix(name.value, "http.") && s.hasPort(name.value[len("http."):])) {
		unread = name
	}
	if unread != nil && p.isOfLimit {
		p.isApplied, l.doubt = true, say(unread.Place, "unread_patch")
		return
	}
	switch {
	case p.target == "NETWORK_FILTER" && p.operation == "MERGE" && !p.isOfLimit:
		l.manager = l.manager.merged(configOf(p.value).without("http_filters"))
	case p.target == "HTTP_FILTER":
		m.patchFilters(l, p)
	case p.target == "ROUTE_CONFIGURATION" && p.operation == "MERGE":
		l.table, p.isApplied = l.table.merged(p.value), true
	case p.target == "VIRTUAL_HOST":
		l.table = l.table.withItems("virtual_hosts", p.applyTo(m.markJoined(l, p), func(host *setting) bool { return p.isForHost(host, s) }))
	case p.target == "HTTP_ROUTE":
		hosts := m.markJoined(l, p)
		for i, host := range hosts {
			if p.isForHost(host, s) {
				hosts[i] = host.withItems("routes", p.applyTo(p.withNamedRoute(host), p.isForRoute))
			}
		}
		l.table = l.table.withItems("virtual_hosts", hosts)
	case p.isOfLimit && strings.Contains(p.target, "_FILTER"):
		p.isApplied, l.doubt = true, say(p.Place, "limits_connections")
	case p.isOfLimit:
		p.isApplied, l.doubt = true, say(p.Place, "unread_patch")
	}
}

// oldNames are those that only old releases of Istio know.
var oldNames = map[string]string{"envoy.router": routerName, "envoy.cors": "envoy.filters.http.cors", "envoy.http_connection_manager": managerName}

const managerName = "envoy.filters.network.http_connection_manager"

func (m *mesh) patchFilters(l *listener, p *patch) {
	current := func(name *setting) string {
		if newer := oldNames[name.text()]; newer != "" && p.isOfLimit {
			m.Trap(config.Warning, name.Place, family+"old_name", []config.Edit{{Place: name.Place, Old: name.value, New: newer}}, "name", newer)
		}
		return cmp.Or(oldNames[name.text()], name.text())
	}
	outer := p.match.at("listener", "filter_chain", "filter")
	if cmp.Or(current(outer.at("name")), managerName) != managerName {
		return
	}
	name := current(outer.at("sub_filter", "name"))
	l.filters = p.applyTo(l.filters, func(filter *setting) bool {
		return filter.text("name") == name || name == "" && strings.HasPrefix(p.operation, "INSERT") && (p.operation != "INSERT_AFTER" || isRouter(filter))
	})
	if !p.isApplied && p.isOfLimit {
		p.isApplied, l.doubt = true, say(p.Place, "unread_patch")
	}
}

// applyTo carries the operation out on a list of filters, virtual hosts or routes.
func (p *patch) applyTo(list []*setting, matches func(*setting) bool) []*setting {
	at, own := slices.IndexFunc(list, matches), p.value.copied()
	if p.operation == "ADD" {
		at = len(list)
	} else if at < 0 {
		return list
	}
	list, p.isApplied = slices.Clone(list), true
	switch p.operation {
	case "ADD", "INSERT_BEFORE":
		return slices.Insert(list, at, own)
	case "INSERT_FIRST":
		return slices.Insert(list, 0, own)
	case "INSERT_AFTER":
		return slices.Insert(list, at+1, own)
	case "REMOVE":
		return slices.DeleteFunc(list, matches)
	}
	for i, item := range list {
		if matches(item) && p.operation == "REPLACE" {
			list[i] = own.copied()
		} else if matches(item) {
			list[i] = item.merged(own)
		}
	}
	return list
}

func (p *patch) isForHost(host *setting, s *server) bool {
	wanted, domain := p.host.text("name"), p.host.text("domain_name")
	if domain != "" && !slices.Contains(host.texts("domains"), domain) {
		return false
	}
	wantedDomain, port := splitHostName(wanted)
	own, _ := splitHostName(host.text("name"))
	return wanted == "" || port != "" && s.hasPort(port) && wantedDomain == own && strings.HasPrefix(wanted, "inbound|") == strings.HasPrefix(host.text("name"), "inbound|")
}

// markJoined marks a virtual host that a patch names by another of its hosts than the first. Whether it applies depends
// on a setting of Istio's.
func (m *mesh) markJoined(l *listener, p *patch) []*setting {
	hosts := slices.Clone(l.table.items("virtual_hosts"))
	domain, _ := splitHostName(p.host.text("name"))
	for i, host := range hosts {
		if domains := host.texts("domains"); p.isOfLimit && slices.Index(domains, domain) > 0 {
			m.trap(config.Error, p.host.at("name").Place, "joined_hosts", "name", host.text("name"))
			hosts[i], p.isApplied = host.merged(made(p.Place, doubtField, "joined_host")), true
		}
	}
	return hosts
}

// withNamedRoute gives a host's routes. If those are not known, one that the patch names may have any request.
func (p *patch) withNamedRoute(host *setting) []*setting {
	name, routes := p.host.at("route", "name"), host.items("routes")
	if name.text() == "" || host.at(standInField) == nil || !p.isOfLimit || slices.ContainsFunc(routes, p.isForRoute) {
		return routes
	}
	return append([]*setting{made(name.Place, "name", name, "match", made(name.Place, doubtField, "route_elsewhere"), "route", made(name.Place))}, routes...)
}

func (p *patch) isForRoute(route *setting) bool {
	action := cmp.Or(strings.ToLower(p.host.text("route", "action")), "any")
	return cmp.Or(p.host.text("route", "name"), route.text("name")) == route.text("name") && (action == "any" || route.at(action) != nil)
}
