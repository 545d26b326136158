package nginx

import (
	"math"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

// kind tells limit_req from limit_conn, which are inherited, counted and answered apart.
type kind uint8

const (
	requests kind = iota
	connections
)

var kinds = [...]kind{requests, connections}

func (k kind) directive() string { return [...]string{"limit_req", "limit_conn"}[k] }

// zone is a limit_req_zone, or a limit_conn_zone, which has no rate.
type zone struct {
	*directive
	kind            kind
	name, key, size string
	rate            rate
	used            bool
}

// needsValue is the error for an argument that holds a placeholder where a number must be.
func needsValue(d *directive, argument string) error {
	if name, unset := config.Unset(argument); unset {
		return d.Fault("nginx.unset", "name", name)
	}
	return nil
}

func parseZone(d *directive) (*zone, error) {
	z := &zone{directive: d, kind: connections}
	if d.keyword() == "limit_req_zone" {
		z.kind = requests
		z.rate, _ = parseRate("1r/s")
	}
	for _, arg := range d.args {
		name, value, _ := strings.Cut(arg, "=")
		ok := true
		switch name = strings.ToLower(name); {
		case name == "zone":
			z.name, z.size, _ = strings.Cut(value, ":")
		case name == "rate" && z.kind == requests:
			if z.rate, ok = parseRate(value); !ok {
				return nil, firstError(needsValue(d, value), d.Fault("nginx.bad_rate", "value", value))
			}
		case z.key == "" || strings.HasPrefix(arg, "$"):
			z.key += arg
		case name != "sync":
			return nil, firstError(needsValue(d, arg), d.Fault("nginx.bad_parameter", "directive", d.keyword(), "value", arg))
		}
	}
	if z.name == "" || z.key == "" {
		return nil, firstError(needsValue(d, z.key), d.Fault("nginx.incomplete", "directive", d.keyword()))
	}
	return z, nil
}

func firstError(likely, otherwise error) error {
	if likely != nil {
		return likely
	}
	return otherwise
}

// rule is a limit_req or a limit_conn.
type rule struct {
	*directive
	zone *zone
	// burst is limit_conn's number too.
	burst, delay int64
	// order is its place among all the rules of a configuration.
	order int
	// reached is set once some request gets to it, and counted once one of those can have a key.
	reached, counted bool
	// hidden is set where try_files leads to it only after another limit has counted the request.
	hidden bool
}

func (t *translation) parseRule(d *directive, k kind) (r *rule, err error) {
	r = &rule{directive: d, order: len(t.rules)}
	zoneName, parse := "", r.parseRequests
	if k == connections {
		parse = r.parseConnections
	}
	if zoneName, err = parse(); err != nil {
		return nil, err
	}
	if r.zone = t.zones[zoneName]; r.zone == nil || r.zone.kind != k {
		return nil, firstError(needsValue(d, zoneName), d.Fault("nginx.unknown_zone", "zone", zoneName, "directive", d.keyword()+"_zone"))
	}
	r.zone.used, t.rules = true, append(t.rules, r)
	return r, nil
}

func (r *rule) parseRequests() (zoneName string, err error) {
	for _, arg := range r.args {
		name, value, _ := strings.Cut(arg, "=")
		ok := true
		switch strings.ToLower(name) {
		case "zone":
			zoneName = value
		case "burst":
			r.burst, ok = parseNumber(value, 0)
		case "delay":
			r.delay, ok = parseNumber(value, 0)
		case "nodelay":
			r.delay, ok = maxNumber, value == ""
		default:
			ok = false
		}
		if !ok {
			return "", firstError(needsValue(r.directive, arg), r.Fault("nginx.bad_parameter", "directive", r.keyword(), "value", arg))
		}
	}
	if r.delay = min(r.delay, r.burst); zoneName == "" {
		return "", r.Fault("nginx.no_zone_named")
	}
	return zoneName, nil
}

func (r *rule) parseConnections() (zoneName string, err error) {
	var ok bool
	if r.burst, ok = parseNumber(r.arg(1), 1); !ok || len(r.args) != 2 || r.burst > math.MaxUint16 {
		return "", firstError(needsValue(r.directive, r.arg(len(r.args)-1)), r.Fault("nginx.bad_connections"))
	}
	return r.arg(0), nil
}

func isRule(d *directive) bool { return d.keyword() == "limit_req" || d.keyword() == "limit_conn" }

func holdsRule(d *directive) bool { return isRule(d) || slices.ContainsFunc(d.block, holdsRule) }
