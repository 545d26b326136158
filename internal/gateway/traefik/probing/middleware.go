package probing

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"ratescope/internal/gateway/config"
	"ratescope/internal/model/scenario"
)

var optionNames = map[string][]string{
	"ratelimit":   {"average", "period", "burst", "sourcecriterion", "redis"},
	"inflightreq": {"amount", "sourcecriterion"},
}

// limiter is a middleware that limits, with what there is to say wherever it is used.
type limiter struct {
	use config.Use
	// off is set where it lets everything through.
	off bool
	config.Remarks
}

func parseLimiter(m *tree) (*limiter, error) {
	options, read := m.at("ratelimit"), (*limiter).readRate
	if !options.exists() {
		options, read = m.at("inflightreq"), (*limiter).readInFlight
	}
	for _, option := range options.children {
		if !slices.Contains(optionNames[options.name], option.name) {
			return nil, option.Fault("traefik.unknown_option", "name", option.name)
		}
	}
	l := &limiter{use: config.Use{Place: options.Place, Limit: scenario.Limit{Name: m.name}, Answer: config.Answer{Status: 429}}}
	return l, read(l, options)
}

func number(option *tree, most int64) (int64, error) {
	value, err := strconv.ParseInt(cmp.Or(option.value, "0"), 10, 64)
	if err != nil || value < 0 || value > most || option.children != nil {
		return 0, option.Fault("traefik.bad_number", "name", option.name, "most", most)
	}
	return value, nil
}

func period(option *tree) (time.Duration, error) {
	text := cmp.Or(option.value, "1")
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	length, err := time.ParseDuration(text)
	if err != nil || length < 0 || length > 0 && length < time.Millisecond || length > maxPeriod {
		return 0, option.Fault("traefik.bad_period")
	}
	return cmp.Or(length, time.Second), nil
}

const (
	maxNumber = 1_000_000_000
	maxPeriod = 366 * 24 * time.Hour
)

func (l *limiter) readRate(options *tree) error {
	average, badAverage := number(options.at("average"), maxNumber)
	burst, badBurst := number(options.at("burst"), maxNumber)
	length, badPeriod := period(options.at("period"))
	if err := cmp.Or(badAverage, badBurst, badPeriod); err != nil {
		return err
	}
	if l.off = average == 0; l.off {
		l.Traps.Add(options.Place, "traefik.no_average")
		return nil
	}
	limit := &l.use.Limit
	limit.Algorithm, limit.Limit, limit.Period, limit.Burst = scenario.TokenBucket, average, scenario.Period(length), max(burst, 1)
	limit.Central = options.at("redis").exists()
	hold, memory := Habits(average, length)
	limit.MaxHold, limit.ForgetAfter = scenario.Duration(hold), scenario.Duration(memory)
	limit.Scope = l.scope(options, "ip")
	l.use.Answer.RetryAfter = true
	spacing := length.Seconds() / float64(average)
	if limit.Burst == 1 {
		l.Traps.Add(options.Place, "traefik.no_burst", "spacing", spacing)
	}
	if refill := spacing * float64(limit.Burst); refill > memory.Seconds() {
		l.Traps.Add(options.Place, "traefik.forgets", "idle", memory, "burst", limit.Burst, "refill", refill)
	}
	return nil
}

// Habits are what Traefik derives from the rate: how long it holds a request that nearly fits, and remembers an idle caller.
func Habits(average int64, period time.Duration) (hold, memory time.Duration) {
	perSecond := float64(average*int64(time.Second)) / float64(period)
	if perSecond < 1 {
		return 500 * time.Millisecond, time.Duration(1+int64(1/perSecond)) * time.Second
	}
	return time.Second / (2 * time.Duration(perSecond)), 2 * time.Second
}

func (l *limiter) readInFlight(options *tree) error {
	amount, err := number(options.at("amount"), 1_000_000)
	if l.off = amount == 0; l.off {
		l.Unmodelled.Add(options.Place, "traefik.no_amount")
		return err
	}
	l.use.Limit.Algorithm, l.use.Limit.Limit = scenario.Concurrency, amount
	l.use.Limit.Scope = l.scope(options, "global")
	if !options.at("sourcecriterion").exists() {
		l.Traps.Add(options.Place, "traefik.in_flight_by_host")
	}
	return nil
}

func (l *limiter) scope(options *tree, usual string) string {
	source := options.at("sourcecriterion")
	strategy, header := source.at("ipstrategy"), source.at("requestheadername")
	switch {
	case header.value != "":
		scope, known := config.HeaderScope(header.value)
		if !known {
			l.Unmodelled.Add(header.Place, "gateway.unknown_key", "key", header.value)
		} else if scope == "ip" {
			l.Traps.Add(header.Place, "gateway.forged_address", "header", header.value)
		} else if scope != "global" {
			l.Traps.Add(header.Place, "traefik.empty_key", "header", header.value)
		}
		return scope
	case source.at("requesthost").value == "true", !strategy.exists() && usual == "global":
		return "global"
	case cmp.Or(strategy.at("depth").value, "0") != "0":
		l.Traps.Add(strategy.Place, "traefik.depth")
	case strategy.at("excludedips").exists():
		l.Traps.Add(strategy.at("excludedips").Place, "traefik.excluded")
	default:
		l.Traps.Add(options.Place, "traefik.proxy_address")
	}
	return "ip"
}
