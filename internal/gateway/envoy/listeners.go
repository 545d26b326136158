package envoy

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

// listener is one connection manager: a list of filters and a table of routes, on one port of one proxy.
type listener struct {
	config.Place
	proxy, port string
	isTLS       bool
	// serverNames are those for which a TLS connection gets this listener. It takes any where there are none.
	serverNames []string
	manager     *setting
	filters     []*setting
	table       *setting
	// doubt is set where none of its requests can be told.
	doubt *config.Note
	// cluster is the proxy's own, which it may send as a descriptor.
	cluster            string
	isIstio, isSidecar bool
	// reach says which requests of a mesh come to one of Istio's.
	reach *config.Note
	// address is the reference to the caller's address, once a limit has needed it.
	address string
}

func (l *listener) title() string { return strings.TrimSuffix(l.proxy+":"+l.port, ":") }

// limitWords has a text for each filter, bucket and list of actions, with its line. Listeners with the same words have the same limits.
func (l *listener) limitWords() (words []string) {
	if l.doubt != nil {
		return []string{l.doubt.Sentence().Text}
	}
	made(l.Place, "filters", l.filters, "table", l.table).walk("", func(name string, s *setting) bool {
		if name != "token_bucket" && name != "actions" && (name != "filters" || kindOf(s) == otherFilter) {
			return true
		}
		word := fmt.Sprint(s.Place)
		s.walk(name, func(name string, part *setting) bool {
			word += " " + name + " " + part.value
			return true
		})
		words = append(words, word)
		return false
	})
	slices.Sort(words)
	return slices.Compact(words)
}

// readListeners finds listeners wherever they stand: in a bootstrap file, in files for xDS, in a dump or in a pasted part.
func (r *reader) readListeners() {
	var tables, loose []*setting
	for _, document := range r.documents {
		if document.at("domain") != nil && document.at(typeField) == nil {
			continue
		}
		file := path.Base(cmp.Or(document.File, "envoy"))
		own := listener{proxy: strings.ToLower(strings.TrimSuffix(file, path.Ext(file))), cluster: document.text("node", "cluster")}
		document.walk("", func(name string, s *setting) bool {
			switch {
			case name == "warming_state", name == "draining_state", name == "error_state", name == "clusters":
			case name == "bootstrap" && s.at("static_resources") != nil && document.at("configs") != nil:
				// A dump lists these listeners again.
				r.readRuntime("", s.at("layered_runtime"))
			case name == "layered_runtime":
				r.readRuntime("", s)
			case s.at("filter_chains") != nil || s.at("default_filter_chain") != nil:
				r.addChains(own, s)
			case s.at("http_filters") != nil || s.at("route_config", "virtual_hosts") != nil && s.at(typeField) == nil && document.at("configs") == nil:
				r.addManager(own, s)
			case s.at("virtual_hosts") != nil:
				tables = append(tables, s)
			case s.at("name") != nil && kindOf(s) != otherFilter:
				loose = append(loose, s)
			case s.at(perFilter) != nil || s.at("rate_limits") != nil:
				r.doubtAll(say(s.Place, "out_of_context"))
			default:
				return true
			}
			return false
		})
	}
	if r.listeners == nil && (loose != nil || tables != nil) {
		r.addManager(listener{proxy: "envoy"}, made(cmp.Or(slices.Concat(loose, tables)...).Place, "http_filters", loose, "route_config", cmp.Or(tables...)))
	}
	for _, l := range r.listeners {
		r.findRoutes(l, tables)
	}
}

// readRuntime keeps the values of static layers under their dotted names. A later layer wins.
func (r *reader) readRuntime(name string, s *setting) {
	for _, layer := range s.items("layers") {
		r.readRuntime("", layer.at("static_layer"))
	}
	if s.text() != "" || s.at("numerator") != nil {
		r.runtime[name] = s
	} else if s.at("layers") == nil {
		for _, part := range s.names() {
			r.readRuntime(strings.TrimPrefix(name+"."+part, "."), s.at(part))
		}
	}
}

func (r *reader) addChains(own listener, s *setting) {
	if own.port = s.text("address", "socket_address", "port_value"); strings.Trim(own.port, "0123456789") != "" {
		own.port = ""
	}
	for _, chain := range append(slices.Clone(s.items("filter_chains")), s.at("default_filter_chain")) {
		l, filters := own, slices.Concat(s.items("listener_filters"), chain.items("filters"))
		l.isTLS, l.serverNames = chain.at("transport_socket") != nil, chain.texts("filter_chain_match", "server_names")
		for _, filter := range filters {
			if manager := configOf(filter); manager.at("http_filters") != nil || strings.Contains(filter.text("name"), "http_connection_manager") {
				r.addManager(l, manager)
			} else if kindOf(filter) != otherFilter {
				l.Place, l.doubt = filter.Place, say(filter.Place, "limits_connections")
				if filter == filters[len(filters)-1] || !strings.Contains(filters[len(filters)-1].text("name"), "http_connection_manager") {
					r.addManager(l, nil)
					break
				}
			}
		}
	}
}

func (r *reader) addManager(l listener, manager *setting) {
	l.Place, l.manager, l.filters, l.table = cmp.Or(manager.place(), l.Place), manager, manager.items("http_filters"), manager.at("route_config")
	r.listeners = append(r.listeners, &l)
}

// findRoutes completes a listener whose routes or filters are elsewhere.
func (r *reader) findRoutes(l *listener, tables []*setting) {
	elsewhere := cmp.Or(l.manager.at("rds"), l.manager.at("scoped_routes"), l.table.at("vhds"))
	if at := slices.IndexFunc(tables, func(t *setting) bool { return t.text("name") == elsewhere.text("route_config_name") }); at >= 0 && l.table == nil {
		l.table = tables[at]
	} else if elsewhere != nil && l.limitWords() != nil {
		l.doubt = say(elsewhere.Place, "routes_elsewhere")
	} else if l.table == nil {
		if l.table = made(l.Place, "virtual_hosts", []*setting{anyHost(l.Place, "", "*")}); l.doubt == nil && l.limitWords() != nil {
			r.explain(l.Place, "no_routes")
		}
	}
	if l.filters == nil && l.limitWords() != nil {
		l.doubt = cmp.Or(l.doubt, say(l.Place, "out_of_context"))
	}
}

// anyHost is a virtual host with one route for all its requests.
func anyHost(place config.Place, name, domain string) *setting {
	route := made(place, "match", made(place, "prefix", "/"), "route", made(place))
	return made(place, "name", name, "domains", []*setting{{Place: place, value: domain}}, "routes", []*setting{route})
}
