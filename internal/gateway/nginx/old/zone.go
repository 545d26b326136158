package old

import (
	"math"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/gateway/config"
	"ratescope/internal/model/scenario"
)

// zone is a limit_req_zone, or a limit_conn_zone, which has no rate.
type zone struct {
	config.Place
	name, key string
	rate      rate
	used      bool
}

// rate is so many requests a second or a minute.
type rate struct {
	count int64
	per   time.Duration
}

const maxNumber = 1_000_000_000

func (r rate) String() string {
	if r.per == time.Minute {
		return strconv.FormatInt(r.count, 10) + "r/m"
	}
	return strconv.FormatInt(r.count, 10) + "r/s"
}

// perSecond is the rate that nginx applies, since it keeps whole thousandths of a request a second.
func (r rate) perSecond() float64 { return float64(r.count*1000/int64(r.per.Seconds())) / 1000 }

// period is how long the count really takes to come back.
func (r rate) period() time.Duration {
	return time.Duration(math.Round(float64(r.count)/r.perSecond()*1000)) * time.Millisecond
}

func parseRate(text string) (rate, bool) {
	number, perMinute := strings.CutSuffix(strings.ToLower(text), "r/m")
	count, ok := parseNumber(strings.TrimSuffix(number, "r/s"), 1)
	if perMinute {
		return rate{count, time.Minute}, ok
	}
	return rate{count, time.Second}, ok
}

func parseNumber(text string, least int64) (int64, bool) {
	number, err := strconv.ParseInt(text, 10, 64)
	return number, err == nil && number >= least && number <= maxNumber
}

func parseZone(d *directive) (*zone, error) {
	z := &zone{Place: d.Place}
	hasRate := d.keyword() == "limit_req_zone"
	if hasRate {
		z.rate = rate{1, time.Second}
	}
	for _, arg := range d.args {
		name, value, _ := strings.Cut(arg, "=")
		ok := true
		switch name = strings.ToLower(name); {
		case name == "zone":
			z.name, _, _ = strings.Cut(value, ":")
		case name == "rate" && hasRate:
			if z.rate, ok = parseRate(value); !ok {
				return nil, d.Fault("nginx.bad_rate", "value", value)
			}
		case z.key == "" || strings.HasPrefix(arg, "$"):
			z.key += arg
		case name != "sync":
			return nil, d.Fault("nginx.bad_parameter", "directive", d.keyword(), "value", arg)
		}
	}
	if z.name == "" || z.key == "" {
		return nil, d.Fault("nginx.incomplete", "directive", d.keyword())
	}
	return z, nil
}

// rule is a limit_req or a limit_conn.
type rule struct {
	config.Place
	zone *zone
	// burst is limit_conn's number too.
	burst, delay int64
}

func parseRequestRule(d *directive, zones map[string]*zone) (*rule, error) {
	r := &rule{Place: d.Place}
	var zoneName string
	for _, arg := range d.args {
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
			return nil, d.Fault("nginx.bad_parameter", "directive", d.keyword(), "value", arg)
		}
	}
	r.delay = min(r.delay, r.burst)
	return r, r.findZone(d, zoneName, zones)
}

func parseConnectionRule(d *directive, zones map[string]*zone) (*rule, error) {
	most, ok := parseNumber(d.arg(1), 1)
	if !ok || len(d.args) != 2 || most > math.MaxUint16 {
		return nil, d.Fault("nginx.bad_connections")
	}
	r := &rule{Place: d.Place, burst: most}
	return r, r.findZone(d, d.arg(0), zones)
}

func (r *rule) findZone(d *directive, name string, zones map[string]*zone) error {
	if name == "" {
		return d.Fault("nginx.no_zone_named")
	}
	r.zone = zones[name]
	if r.zone == nil || r.isRate() != (d.keyword() == "limit_req") {
		return d.Fault("nginx.unknown_zone", "zone", name, "directive", d.keyword()+"_zone")
	}
	r.zone.used = true
	return nil
}

func (r *rule) isRate() bool { return r.zone.rate.count > 0 }

// limit takes the value of the zone's key, since each value has a counter of its own.
func (r *rule) limit(key string, scope string) scenario.Limit {
	limit := scenario.Limit{Name: r.zone.name, Budget: r.zone.name + " " + key, Scope: scope, Algorithm: scenario.Concurrency, Limit: r.burst}
	if r.isRate() {
		limit.Algorithm = scenario.TokenBucket
		limit.Limit, limit.Period = r.zone.rate.count, scenario.Period(r.zone.rate.period())
		limit.Burst, limit.Queue = r.delay+1, r.burst-r.delay
	}
	return limit
}
