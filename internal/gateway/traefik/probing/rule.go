package probing

import (
	"regexp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/route"
)

// matcher is a router's rule, or a part of one.
type matcher struct {
	// operator is !, && or ||, and joins the parts. Without one, the matcher tests one of the rest.
	operator string
	parts    []*matcher
	hosts    []string
	routes   []route.Route
	ranges   []config.Range
	// unknown is set for what a scenario's requests do not have, such as a method.
	unknown bool
}

var ruleToken = regexp.MustCompile("`[^`]*`|\"[^\"]*\"|\\w+|&&|\\|\\||\\S")

type ruleParser struct {
	config.Place
	tokens []string
	depth  int
	failed bool
}

// parseRule gives an unknown matcher for a rule that it cannot read.
func parseRule(rule string, place config.Place) *matcher {
	p := ruleParser{Place: place, tokens: ruleToken.FindAllString(rule, -1)}
	if p.tokens == nil {
		return &matcher{routes: []route.Route{route.All}}
	}
	if m := p.joined("||"); !p.failed && len(p.tokens) == 0 {
		return m
	}
	return &matcher{unknown: true}
}

func (p *ruleParser) takes(token string) bool {
	if len(p.tokens) == 0 || p.tokens[0] != token {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *ruleParser) next() string {
	if len(p.tokens) == 0 {
		p.failed = true
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *ruleParser) joined(operator string) *matcher {
	m := &matcher{operator: operator}
	for more := true; more && !p.failed; more = p.takes(operator) {
		if operator == "||" {
			m.parts = append(m.parts, p.joined("&&"))
		} else {
			m.parts = append(m.parts, p.single())
		}
	}
	return m
}

func (p *ruleParser) single() (m *matcher) {
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > maxDepth:
		p.failed = true
		return nil
	case p.takes("!"):
		return &matcher{operator: "!", parts: []*matcher{p.single()}}
	case p.takes("("):
		m = p.joined("||")
	default:
		m = p.call()
	}
	p.failed = p.failed || !p.takes(")")
	return m
}

func (p *ruleParser) call() *matcher {
	m := &matcher{}
	name := strings.ToLower(p.next())
	p.failed = p.failed || !p.takes("(")
	for more := true; more && !p.failed; more = p.takes(",") {
		if !m.add(name, strings.Trim(p.next(), "`\""), p.Place) {
			m.unknown = true
		}
	}
	return m
}

func (m *matcher) add(name, value string, place config.Place) bool {
	switch name {
	case "host", "hostheader":
		m.hosts = append(m.hosts, strings.ToLower(value))
		return true
	case "clientip":
		r, ok := config.ParseRange(value, place)
		if ok {
			m.ranges = append(m.ranges, r)
		}
		return ok
	case "pathregexp":
		routes, ok := route.FromRegexp(value)
		m.routes = append(m.routes, routes...)
		return ok
	case "path", "pathprefix":
		r, ok := route.Literal(value, map[string]route.Tail{"path": route.Exact, "pathprefix": route.Prefix}[name])
		// Braces are version 2's regular expressions.
		if ok = ok && !strings.Contains(value, "{"); ok {
			m.routes = append(m.routes, r)
		}
		return ok
	}
	return false
}

// verdict is ordered so that && is the least of its parts, and || the greatest.
type verdict int

const (
	no verdict = iota - 1
	maybe
	yes
)

func (m *matcher) on(host string, probe config.Probe) verdict {
	switch m.operator {
	case "!":
		return -m.parts[0].on(host, probe)
	case "&&":
		result := yes
		for _, part := range m.parts {
			result = min(result, part.on(host, probe))
		}
		return result
	case "||":
		result := no
		for _, part := range m.parts {
			result = max(result, part.on(host, probe))
		}
		return result
	}
	if config.AnyContains(m.ranges, probe.Address) || slices.Contains(m.hosts, host) || route.AnyMatches(m.routes, probe.Path) {
		return yes
	}
	if m.unknown {
		return maybe
	}
	return no
}

// leaves lists the matchers that test something.
func (m *matcher) leaves() []*matcher {
	if m.operator == "" {
		return []*matcher{m}
	}
	var all []*matcher
	for _, part := range m.parts {
		all = append(all, part.leaves()...)
	}
	return all
}
