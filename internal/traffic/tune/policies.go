package tune

import (
	"slices"
	"strings"
	"unicode"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
)

// longestRefill is a scenario's bound too.
const longestRefill = 3650 * 24 * hour

// Policy is something to try: the servers of a scenario, or a rate for each of the log's callers.
type Policy struct {
	Servers []scenario.Server
	// Warnings say what of its file has no effect here.
	Warnings []message.Message
	rate     shape
	// notes go into its scenario.
	notes []string
}

// LooksLikeRate tells text that was meant for a rate from a file's name.
func LooksLikeRate(text string) bool {
	text = strings.TrimSpace(text)
	dot := strings.LastIndexByte(text, '.')
	hasExtension := dot >= 0 && strings.IndexFunc(text[dot+1:], unicode.IsLetter) == 0
	return text != "" && text[0]-'0' <= 9 && !strings.Contains(text, "\n") && !hasExtension
}

// ParseRate reads "100/min", a fixed window on the clock, or "100/min burst 20", a token bucket.
func ParseRate(text string) (Policy, error) {
	rateText, burstText, isBucket := strings.Cut(strings.ToLower(text), "burst")
	rate, err := scenario.ParseRate(strings.TrimRight(rateText, ", "))
	if err != nil {
		return Policy{}, err
	}
	if rate.Unit != "" {
		return Policy{}, message.New("tune.rate_unit", "unit", rate.Unit)
	}
	s := shape{limit: rate.Count, period: int64(rate.Period)}
	if isBucket {
		burst, rest, isCount := scenario.CutCount(strings.TrimLeft(burstText, "=: "))
		refill := float64(burst) / float64(s.limit) * float64(s.period)
		if !isCount || rest != "" || burst < 1 || burst > 1e12 || refill > float64(longestRefill) {
			return Policy{}, message.New("tune.bad_burst")
		}
		s.burst = burst
	}
	return Policy{rate: s}, nil
}

// serversOf lists the servers of all the policies. A rate is a limit for each caller, on whatever is read.
func (s Selection) serversOf(policies []Policy) (servers []scenario.Server) {
	for _, p := range policies {
		if servers = append(servers, p.Servers...); p.rate.limit > 0 {
			servers = append(servers, scenario.Server{Limits: []scenario.Limit{p.rate.asLimit(s.scope())}})
		}
	}
	return servers
}

func (l *Log) serversOf(p Policy) []scenario.Server {
	if p.rate.limit > 0 {
		return []scenario.Server{{Caller: l.caller(), Limits: l.limitsOf(p.rate)}}
	}
	return p.Servers
}

// limitsOf applies a shape to the log's callers, to no route that was left out, and to no monitor that it would refuse.
func (l *Log) limitsOf(s shape) []scenario.Limit {
	limit := s.asLimit(l.selection.scope())
	if hasKey := func(c caller) bool { return strings.HasPrefix(c.identity, "\x00") }; l.tape == nil && l.keyName() != "" {
		limit.Scope = map[bool]string{true: "key", false: "ip"}[slices.ContainsFunc(l.callers, hasKey)]
	}
	limit.Routes, limit.ExceptRoutes, limit.Exempt = l.selection.Routes, l.exceptRoutes, l.exemptions(s)
	return []scenario.Limit{limit}
}

func resolved(server scenario.Server) scenario.Server {
	return scenario.Scenario{Servers: []scenario.Server{server}}.Resolved().Servers[0]
}
