package envoy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/kube"
	"ratescope/internal/sorting"
)

// This file makes Envoy's virtual hosts and routes of Istio's Gateways and VirtualServices, under the names that Istio gives them.

type virtualService struct {
	*kube.Object
	spec *setting
}

// server is one port of a workload. Each has its own copy of a filter, and so its own buckets.
type server struct {
	// port is "" where the files do not say.
	port  string
	isTLS bool
	// hosts has those that each Gateway opens on this port. It is nil where no Gateway is among the files.
	hosts map[*kube.Object][]string
}

func (m *mesh) readVirtualServices() {
	for _, o := range m.istioObjects("VirtualService") {
		m.services = append(m.services, &virtualService{o, settingOf(o.Spec)})
	}
}

// serversOf takes the ports from a workload's Gateways, or else from its patches.
func (m *mesh) serversOf(w *workload, patches []*patch) (servers []*server) {
	add := func(port string) *server {
		at := slices.IndexFunc(servers, func(s *server) bool { return s.port == port || s.hosts == nil && s.hasPort(port) })
		if at < 0 {
			at, servers = len(servers), append(servers, &server{port: port})
		}
		return servers[at]
	}
	for _, o := range m.gateways {
		for _, written := range settingOf(o.Spec).items("servers") {
			protocol := strings.ToUpper(written.text("port", "protocol"))
			servesHTTP := (strings.HasPrefix(protocol, "HTTP") || strings.HasPrefix(protocol, "GRPC")) && !strings.Contains(written.text("tls", "mode"), "PASSTHROUGH")
			if w.context != atGateway || !w.mayHave(selectorOf(o)) || !servesHTTP || written.isTrue("tls", "https_redirect") && protocol != "HTTPS" {
				continue
			}
			s := add(written.text("port", "number"))
			if s.isTLS = protocol == "HTTPS"; s.hosts == nil {
				s.hosts = map[*kube.Object][]string{}
			}
			s.hosts[o] = append(s.hosts[o], written.texts("hosts")...)
		}
	}
	if servers != nil {
		return servers
	}
	for _, p := range patches {
		if _, port := splitHostName(p.host.text("name")); port != "" && p.isOfLimit {
			add(port)
		}
	}
	for _, p := range patches {
		if p.isOfLimit && p.port != "" && (servers == nil || w.context != inbound || listensApart(patches)) {
			add(p.port)
		}
	}
	if servers == nil {
		add("")
	}
	return servers
}

// listensApart reports whether the limits among some patches are for the listeners of several ports.
func listensApart(patches []*patch) bool {
	ports := map[string]bool{}
	for _, p := range patches {
		if p.isOfLimit && p.port != "" && p.match.at("listener") != nil {
			ports[p.port] = true
		}
	}
	return len(ports) > 1
}

// hasPort also takes the port of the gateway's container, which is 8080 for 80 and 8443 for 443 in a usual installation.
func (s *server) hasPort(port string) bool {
	return port == "" || s.port == "" || port == s.port || map[string]string{"80": "8080", "443": "8443"}[s.port] == port
}

// splitHostName takes apart a virtual host's name: example.com:443 or inbound|http|9080.
func splitHostName(name string) (domain, port string) {
	if port, isInbound := strings.CutPrefix(name, "inbound|http|"); isInbound {
		return "*", port
	}
	domain, port, _ = strings.Cut(name, ":")
	return domain, port
}

func (m *mesh) hostsOf(w *workload, s *server, patches []*patch, place config.Place) (hosts []*setting) {
	if w.context == inbound {
		host := anyHost(place, "inbound|http|"+s.port, "*")
		return []*setting{host.withItems("routes", []*setting{host.items("routes")[0].merged(made(place, "name", "default"))})}
	} else if w.context == atGateway {
		hosts = m.routedHosts(s)
	}
	standIn := func(place config.Place, domain string) {
		if !slices.ContainsFunc(hosts, func(host *setting) bool { return slices.Contains(host.texts("domains"), domain) }) {
			hosts = append(hosts, anyHost(place, domain+":"+s.port, domain).merged(made(place, standInField, "true")))
			m.explain(place, "no_virtual_service")
		}
	}
	if hosts == nil {
		standIn(place, "*")
	}
	for _, p := range patches {
		if domain, port := splitHostName(p.host.text("name")); p.isOfLimit && port != "" && s.hasPort(port) && s.opens(domain) {
			standIn(p.Place, domain)
		}
	}
	return hosts
}

func (s *server) opens(domain string) bool {
	return s.hosts == nil || slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(s.hosts))...), func(open string) bool {
		return narrower(open[strings.Index(open, "/")+1:], domain) == domain
	})
}

// standInField marks a virtual host whose VirtualService is not among the files. destinationsField has a route's backends.
const standInField, destinationsField = "@stand_in", "@destinations"

// routedHosts joins the hosts that have the same VirtualServices into one virtual host, as Istio does.
func (m *mesh) routedHosts(s *server) (hosts []*setting) {
	services := map[string][]*virtualService{}
	for _, v := range m.services {
		for _, domain := range v.domainsOn(s) {
			services[domain] = append(services[domain], v)
		}
	}
	domains := slices.Sorted(maps.Keys(services))
	sorting.Stable(domains, func(a, b string) int { return cmp.Or(strings.Count(a, "*")-strings.Count(b, "*"), len(b)-len(a)) })
	joined := map[string]int{}
	for _, domain := range domains {
		place, names := services[domain][0].Place, ""
		var routes, catchAlls []*setting
		for _, v := range services[domain] {
			names += v.ID() + " "
			for _, route := range v.routesOn(s) {
				if m := route.at("match"); m.text("prefix") == "/" && m.items("headers") == nil && m.items("query_parameters") == nil {
					catchAlls = append(catchAlls, route)
					break
				}
				routes = append(routes, route)
			}
		}
		if _, isKnown := joined[names]; !isKnown {
			joined[names], hosts = len(hosts), append(hosts, made(place, "name", domain+":"+s.port, "routes", append(routes, catchAlls...)))
		}
		hosts[joined[names]] = hosts[joined[names]].merged(made(place, "domains", []*setting{{Place: place, value: domain}}))
	}
	return hosts
}

// domainsOn are those of its hosts that a server opens to it.
func (v *virtualService) domainsOn(s *server) (domains []string) {
	var opened []string
	if s.hosts == nil && slices.ContainsFunc(v.spec.texts("gateways"), func(name string) bool { return name != "mesh" }) {
		opened = []string{"*"}
	}
	for gateway, hosts := range s.hosts {
		for _, host := range hosts {
			namespace, _, isScoped := strings.Cut(host, "/")
			isOpen := !isScoped || namespace == "*" || !v.HasNamespace || namespace == v.Namespace || namespace == "." && gateway.Namespace == v.Namespace
			if isOpen && v.names(v.spec.texts("gateways"), gateway) {
				opened = append(opened, host[strings.Index(host, "/")+1:])
			}
		}
	}
	for _, own := range v.spec.texts("hosts") {
		for _, open := range opened {
			if domain := strings.ToLower(narrower(open, own)); domain != "" && !slices.Contains(domains, domain) {
				domains = append(domains, domain)
			}
		}
	}
	return domains
}

// names reports whether a list has a Gateway, as name, namespace/name or name.namespace.svc.cluster.local.
func (v *virtualService) names(list []string, gateway *kube.Object) bool {
	return slices.ContainsFunc(list, func(written string) bool {
		namespace, name, isScoped := strings.Cut(written, "/")
		if labels := strings.Split(written, "."); !isScoped && len(labels) > 1 && written != gateway.Name {
			namespace, name = labels[1], labels[0]
		} else if !isScoped {
			namespace, name = namespaceOf(v.Object), written
		}
		return name == gateway.Name && (namespace == "" || !gateway.HasNamespace || namespace == gateway.Namespace || namespace == "." && v.Namespace == gateway.Namespace)
	})
}

// narrower gives the one of two hosts that lies within the other, or "".
func narrower(a, b string) string {
	for range 2 {
		if suffix, isWild := strings.CutPrefix(a, "*"); a == b || isWild && strings.HasSuffix(b, suffix) {
			return b
		}
		a, b = b, a
	}
	return ""
}

// routesOn has a route for each match of each rule.
func (v *virtualService) routesOn(s *server) (routes []*setting) {
	for _, rule := range v.spec.items("http") {
		matches := rule.items("match")
		if matches == nil {
			matches = []*setting{made(rule.Place)}
		}
		for _, m := range matches {
			isHere := m.at("gateways") == nil || s.hosts == nil && !slices.Equal(m.texts("gateways"), []string{"mesh"})
			for gateway := range s.hosts {
				isHere = isHere || v.names(m.texts("gateways"), gateway)
			}
			if !isHere || !s.hasPort(m.text("port")) {
				continue
			}
			route := made(m.Place, "name", rule.text("name"), "match", matchOf(m, rule, s), "redirect", rule.at("redirect"),
				"direct_response", rule.at("direct_response"), destinationsField, rule.at("route"))
			if m.text("name") != "" {
				route = route.merged(made(m.Place, "name", rule.text("name")+"."+m.text("name")))
			}
			if rule.at("route") != nil || rule.at("delegate") != nil {
				route = route.with("route", made(rule.Place, "cors", rule.at("cors_policy")))
			}
			routes = append(routes, route)
		}
	}
	return routes
}

// matchOf leaves in place what it does not translate, so that those requests are unknown.
func matchOf(m, rule *setting, s *server) *setting {
	uri := m.at("uri")
	translated := made(m.Place, "path", uri.at("exact"), "prefix", uri.at("prefix"), "source_labels", m.at("source_labels"), "delegate", rule.at("delegate"))
	if uri.at("regex") != nil {
		translated = translated.with("safe_regex", uri)
	} else if len(uri.names()) == 0 {
		translated = translated.merged(made(m.Place, "prefix", "/"))
	}
	if m.isTrue("ignore_uri_case") {
		translated = translated.merged(made(m.Place, "case_sensitive", "false"))
	}
	if s.port == "" {
		translated = translated.with("port", m.at("port"))
	}
	headers := matchersOf(made(m.Place, ":method", m.at("method"), ":authority", m.at("authority"), ":scheme", m.at("scheme")).merged(m.at("headers")))
	for _, matcher := range matchersOf(m.at("without_headers")) {
		matcher = matcher.merged(made(m.Place, "invert_match", "true"))
		if matcher.at("string_match") != nil {
			matcher = matcher.merged(made(m.Place, "treat_missing_header_as_empty", "true"))
		}
		headers = append(headers, matcher)
	}
	return translated.withItems("headers", headers).withItems("query_parameters", matchersOf(m.at("query_params")))
}

func matchersOf(tests *setting) (matchers []*setting) {
	for _, name := range tests.names() {
		test := tests.at(name)
		matcher := made(test.Place, "name", name)
		if test.at("regex") != nil && test.text("regex") != "*" {
			matcher = matcher.with("string_match", made(test.Place, "safe_regex", test))
		} else if test.at("exact") != nil || test.at("prefix") != nil {
			matcher = matcher.with("string_match", test)
		}
		matchers = append(matchers, matcher)
	}
	return matchers
}
