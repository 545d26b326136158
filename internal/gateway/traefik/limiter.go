package traefik

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
)

var optionNames = map[string][]string{
	"ratelimit":       {"average", "period", "burst", "sourcecriterion", "redis"},
	"inflightreq":     {"amount", "sourcecriterion"},
	"sourcecriterion": {"ipstrategy", "requestheadername", "requesthost"},
	"ipstrategy":      {"depth", "excludedips", "ipv6subnet"},
}

// limiter is what a rateLimit or inFlightReq middleware sets. Its limit is 0 where it has no number.
type limiter struct {
	options *tree
	limit   scenario.Limit
	// unset is a setting with a placeholder in it.
	unset *tree
}

const (
	maxNumber = 1_000_000_000
	maxPeriod = 366 * 24 * time.Hour
)

func (r *reader) readLimiter(m *middleware) *limiter {
	l := &limiter{options: cmp.Or(m.byName["ratelimit"], m.byName["inflightreq"]), limit: scenario.Limit{Name: m.title}}
	if r.checkOptions(l, l.options); l.unset != nil {
		return l
	}
	limit := &l.limit
	if l.options.name == "inflightreq" {
		limit.Algorithm, limit.Limit = scenario.Concurrency, r.number(l.options.at("amount"), 1_000_000)
		return l
	}
	length := r.period(l.options.at("period"))
	limit.Algorithm, limit.Period, limit.Central = scenario.TokenBucket, scenario.Period(length), l.options.at("redis").exists()
	limit.Limit, limit.Burst = r.number(l.options.at("average"), maxNumber), max(r.number(l.options.at("burst"), maxNumber), 1)
	if limit.Limit > 0 {
		hold, memory := habits(limit.Limit, length)
		limit.ForgetAfter = scenario.Duration(memory)
		if hold >= time.Millisecond {
			limit.MaxHold = scenario.Duration(hold)
		}
	}
	return l
}

func (r *reader) checkOptions(l *limiter, options *tree) {
	if _, unset := config.Unset(options.value); unset {
		l.unset = options
	}
	for _, option := range options.children {
		if known := optionNames[options.name]; known != nil && !slices.Contains(known, option.name) {
			r.fail(option.Place, "traefik.unknown_option", "name", option.name)
		} else if option.name != "redis" {
			r.checkOptions(l, option)
		}
	}
}

func (r *reader) number(option *tree, most int64) int64 {
	value, err := strconv.ParseInt(cmp.Or(option.value, "0"), 10, 64)
	if err != nil || value < 0 || value > most || option.children != nil {
		r.fail(option.Place, "traefik.bad_number", "name", option.name, "most", most)
		return 0
	}
	return value
}

func (r *reader) period(option *tree) time.Duration {
	text := cmp.Or(option.value, "1")
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	length, err := time.ParseDuration(text)
	if err != nil || length < 0 || length > 0 && length < time.Millisecond || length > maxPeriod {
		r.fail(option.Place, "traefik.bad_period")
		return time.Second
	}
	return cmp.Or(length, time.Second)
}

// habits are what Traefik derives from the rate: how long it holds a request that nearly fits, and remembers an idle caller.
func habits(average int64, period time.Duration) (hold, memory time.Duration) {
	perSecond := float64(average*int64(time.Second)) / float64(period)
	if perSecond < 1 {
		return 500 * time.Millisecond, time.Duration(1+int64(1/perSecond)) * time.Second
	}
	return time.Second / (2 * time.Duration(perSecond)), 2 * time.Second
}

// limit gives the way a counter of its own, as Traefik builds each middleware anew for each router.
func (p *passage) limit(l link) {
	options, limit := l.limiter.options, l.limiter.limit
	source := options.at("sourcecriterion")
	given := slices.DeleteFunc([]bool{source.at("ipstrategy").exists(), source.at("requestheadername").value != "", source.at("requesthost").isTrue()},
		func(isGiven bool) bool { return !isGiven })
	switch {
	case l.limiter.unset != nil:
		placeholder, _ := config.Unset(l.limiter.unset.value)
		p.fail(l.limiter.unset.Place, "traefik.needs_value", "name", placeholder)
	case len(given) > 1:
		p.Trap(config.Error, source.Place, "traefik.two_sources", nil)
		p.CannotTell(p.wins, draft.Say(source.Place, "traefik.disabled", "name", p.name))
	case limit.Limit == 0 && limit.Algorithm == scenario.Concurrency:
		p.Trap(config.Error, options.Place, "traefik.no_amount", nil)
		p.CannotTell(p.alive, draft.Say(options.Place, "traefik.always_refused"))
	case limit.Limit == 0:
		p.Trap(config.Error, options.Place, "traefik.no_average", nil)
	case logic.Possible(p.alive):
		step := draft.Step{Place: options.Place, When: p.alive, Order: p.Next(), Branch: p.branch()}
		check := &draft.Check{Step: step, Most: limit.Limit, Refusal: scenario.Refusal{Status: 429}}
		if limit.Algorithm == scenario.TokenBucket {
			check.Refusal.RetryAfter = "exact"
		}
		step.Order = p.Next()
		check.Feed = &draft.Feed{Step: step, By: []string{p.key(source, limit.Algorithm)}}
		p.Counters = append(p.Counters, &draft.Counter{Limit: limit, Feeds: []*draft.Feed{check.Feed}, Checks: []*draft.Check{check}})
		p.limiterTraps(l.middleware)
	}
}

// branch is the same for no two ways.
func (p *passage) branch() string {
	if p.way.branch == "" {
		p.branches[p.name]++
		p.way.branch = strings.TrimSuffix(p.name+" "+strconv.Itoa(p.branches[p.name]), " 1")
	}
	return p.way.branch
}

// key names whose counter a request spends.
func (p *passage) key(source *tree, algorithm scenario.Algorithm) string {
	header, strategy := source.at("requestheadername"), source.at("ipstrategy")
	switch {
	case header.value != "":
		return p.header(header.value, header.Place)
	case source.at("requesthost").isTrue() || algorithm == scenario.Concurrency && !strategy.exists():
		return "raw_host"
	}
	return p.address(strategy)
}

// header is a header's first value as the middlewares see it.
func (p *passage) header(name string, place config.Place) string {
	sent := "header:" + name
	switch folded := strings.ToLower(name); {
	case p.headers[folded] != "":
		return p.headers[folded]
	case folded == "host" || strings.ContainsAny(name, "|{} "):
		return p.Define("fixed", match.Value{Text: "fixed"})
	case folded == "x-forwarded-for":
		return p.ifTrusted("all_headers:X-Forwarded-For", "", place)
	case folded == "x-real-ip":
		return p.ifTrusted(sent, "peer", place)
	case folded == "x-forwarded-host":
		return p.ifTrusted(sent, "raw_host", place)
	case isRewritten(name):
		return p.Define("own", match.Value{}, logic.Case{When: logic.Unknown(draft.Say(place, "traefik.own_header", "header", name), ""), Text: "known"})
	}
	return sent
}

// ifTrusted is a forwarded header, which Traefik drops unless the entry point trusts the peer, and may then fill in itself.
func (p *passage) ifTrusted(sent, otherwise string, place config.Place) string {
	trusts := p.door.trusts
	if !p.door.exists() {
		p.Explanation.AddOnce(place, "traefik.assumes_trust")
	}
	switch {
	case trusts == logic.False && otherwise == "":
		return p.Define("fixed", match.Value{Text: "fixed"})
	case trusts == logic.False:
		return otherwise
	case otherwise != "":
		return p.Define("forwarded", match.Value{Otherwise: "{" + otherwise + "}"}, logic.Case{When: logic.And(trusts, logic.Present(sent)), Text: "{" + sent + "}"})
	case trusts == logic.True:
		return sent
	}
	return p.Define("forwarded", match.Value{}, logic.Case{When: trusts, Text: "{" + sent + "}"})
}

// address follows an ipStrategy. depth comes before excludedIPs, beside which ipv6Subnet does nothing.
func (p *passage) address(strategy *tree) string {
	if placeholder, unset := config.Unset(strategy.at("depth").value + strategy.at("excludedips").value); unset {
		p.fail(strategy.Place, "traefik.needs_value", "name", placeholder)
	}
	address, excluded := "peer", strategy.at("excludedips")
	if depth := p.number(strategy.at("depth"), 100); depth > 0 {
		address = p.header("X-Forwarded-For", strategy.Place) + "|item:-" + strconv.FormatInt(depth, 10)
	} else if ranges := excluded.texts(); ranges != nil {
		if slices.ContainsFunc(ranges, func(text string) bool { return !isRange(text) }) {
			p.fail(excluded.Place, "traefik.bad_range")
		}
		return p.Define("caller", match.Value{From: p.header("X-Forwarded-For", strategy.Place), LastOutside: ranges})
	}
	if !strategy.at("ipv6subnet").exists() {
		return address
	}
	network := address + "|network:32," + strconv.FormatInt(p.number(strategy.at("ipv6subnet"), 128), 10)
	if address == "peer" {
		return network
	}
	isIPv6 := logic.Test(address, match.Test{Pattern: []string{`^[^[]*:.*:`}})
	return p.Define("caller", match.Value{Otherwise: "{" + address + "}"}, logic.Case{When: isIPv6, Text: "{" + network + "}"})
}
