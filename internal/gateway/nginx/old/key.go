package old

import (
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

var variableScopes = map[string]string{
	"remote_addr": "ip", "realip_remote_addr": "ip", "proxy_protocol_addr": "ip", "proxy_add_x_forwarded_for": "ip",
	"network":     "network",
	"server_name": "global", "host": "global", "hostname": "global", "server_addr": "global", "server_port": "global", "scheme": "global",
	"remote_user": "key", "ssl_client_s_dn": "key", "ssl_client_fingerprint": "key", "ssl_client_serial": "key",
}

// sentByCaller are the prefixes of the variables whose value the caller chooses.
var sentByCaller = []string{"http_", "arg_", "cookie_"}

// narrowestLast ranks scopes for a key that has several parts.
var narrowestLast = []string{"global", "network", "ip", "account", "key"}

// scopeOf says who shares a zone's budget, given the value of its key.
func (s *site) scopeOf(z *zone, value string) string {
	scope := "global"
	for _, name := range variablesIn(value) {
		part := s.partScope(z, name)
		if part != "global" && scope != "global" && part != scope {
			s.Unmodelled.Add(z.Place, "gateway.mixed_key")
		}
		if slices.Index(narrowestLast, part) > slices.Index(narrowestLast, scope) {
			scope = part
		}
	}
	return scope
}

func (s *site) partScope(z *zone, name string) string {
	if name == "remote_addr" && !s.knowsRealAddress {
		s.Traps.AddOnce(z.Place, "nginx.proxy_address")
	}
	if scope, known := variableScopes[name]; known {
		return scope
	}
	if slices.Contains(pathValues, mark+name+mark) {
		s.Unmodelled.Add(z.Place, "gateway.path_key")
		return "global"
	}
	for _, prefix := range sentByCaller {
		field, found := strings.CutPrefix(name, prefix)
		scope, known := config.HeaderScope(field)
		if !found || !known {
			continue
		}
		if scope == "ip" {
			s.Traps.Add(z.Place, "gateway.forged_address", "header", "$"+name)
		} else if scope != "global" && strings.Contains(strings.ToLower(z.key), name) {
			s.Traps.Add(z.Place, "nginx.empty_key", "variable", "$"+name)
		}
		return scope
	}
	s.Unmodelled.Add(z.Place, "gateway.unknown_key", "key", "$"+name)
	return "key"
}
