package haproxy

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/sorting"
)

// proxy is a frontend, a backend, or a listen section, which is both.
type proxy struct {
	config.Place
	kind, name string
	defaults   *section
	// acls has each ACL's lines, from their expression on.
	acls map[string][]line
	// rules are in the order in which HAProxy runs them.
	rules []*rule
	ports []string
	// retryAfter is what http-after-response gives every refusal, and errorFiles the statuses answered from a file.
	retryAfter string
	errorFiles []string
	// servers are their addresses, and binds the proxy's own.
	servers, binds []string

	hasTLS, hasIPv6, takesProxyProtocol, isTCP, mayLimit bool
}

// phase orders the kinds of rule, whatever their order in the file.
type phase int

const (
	connection phase = iota
	session
	content
	monitoring
	request
	redirecting
	switching
	fallback
)

var tcpPhases = map[string]phase{"connection": connection, "session": session, "content": content}

// rule is an action with its arguments.
type rule struct {
	line
	phase  phase
	action string
	// condition starts with if or unless, and has no words where the rule always applies.
	condition line
	inherited bool
}

// maxDefaults bounds the lines that every proxy reads again.
const maxDefaults = 200

func (r *reader) readSections(sections []*section) {
	latest, named := &section{}, map[string]*section{}
	for _, s := range sections {
		r.define(s)
		switch s.kind {
		case "defaults":
			if latest, named[s.name] = s, s; len(s.lines) > maxDefaults {
				r.fail(s.Place, "haproxy.long_defaults", "most", maxDefaults)
				return
			}
		case "frontend", "backend", "listen":
			p := &proxy{Place: s.Place, kind: s.kind, name: s.name, defaults: latest, acls: map[string][]line{}}
			if s.from != "" {
				p.defaults = cmp.Or(named[s.from], &section{})
			}
			r.addProxy(p, s.lines)
		}
	}
}

// define collects tables and variables, which may be used before they are defined.
func (r *reader) define(s *section) {
	for _, l := range s.lines {
		switch keyword := l.keyword(0); {
		case keyword == "stick-table":
			r.tables[s.name] = r.readTable(l, s.name)
		case keyword == "table" && s.kind == "peers":
			r.tables[s.name+"/"+l.word(1)] = r.readTable(l.from(1), l.word(1))
			r.tables[s.name+"/"+l.word(1)].hasPeers = true
		case keyword == "set-var" && s.kind == "global":
			r.globals = append(r.globals, l)
		case strings.HasPrefix(keyword, "lua-load"), keyword == "filter" && l.keyword(1) == "spoe":
			r.scripts = true
		}
	}
}

func (r *reader) addProxy(p *proxy, lines []line) {
	for _, l := range p.defaults.lines {
		r.take(p, l)
	}
	for _, inherited := range p.rules {
		inherited.inherited = true
	}
	for _, l := range lines {
		r.take(p, l)
	}
	sorting.Stable(p.rules, func(a, b *rule) int { return int(a.phase - b.phase) })
	if p.kind != "backend" {
		r.frontends = append(r.frontends, p)
	}
	if p.kind != "frontend" {
		r.backends, r.byName[p.name] = append(r.backends, p), p
	}
}

func mayLimit(word string) bool {
	return strings.HasPrefix(word, "track-sc") || strings.HasPrefix(word, "lua.") || strings.Contains(word, "_") && counterIn.MatchString(word)
}

var counterIn = regexp.MustCompile(`\b(sc\d*|src|table)_(http|conn|sess|bytes|kbytes|gp|get|inc)|\b[fb]e_(sess|req)_rate`)

func (r *reader) take(p *proxy, l line) {
	p.mayLimit = p.mayLimit || l.keyword(0) != "log-format" && slices.ContainsFunc(l.words, mayLimit)
	switch keyword := l.keyword(0); keyword {
	case "acl":
		p.acls[l.word(1)] = append(p.acls[l.word(1)], l.from(2))
	case "http-request":
		r.addRule(p, l.from(1), request)
	case "tcp-request":
		if phase, isRule := tcpPhases[l.keyword(1)]; isRule {
			r.addRule(p, l.from(2), phase)
		}
	case "monitor-uri":
		r.addRule(p, l, monitoring)
	case "redirect":
		r.addRule(p, l, redirecting)
	case "use_backend":
		r.addRule(p, l, switching)
	case "default_backend":
		p.rules = slices.DeleteFunc(p.rules, func(earlier *rule) bool { return earlier.phase == fallback && l.guard.Line == 0 })
		r.addRule(p, l, fallback)
	case "rate-limit":
		p.mayLimit = true
		r.addRule(p, l, connection)
	case "bind":
		p.bind(l)
	case "mode":
		p.isTCP = l.keyword(1) == "tcp"
	case "http-after-response":
		p.retryAfter = cmp.Or(l.after("Retry-After"), p.retryAfter)
	case "errorfile":
		p.errorFiles = append(p.errorFiles, l.word(1))
	case "server", "server-template":
		if p.servers = append(p.servers, l.word(2)); l.after("maxconn") != "" {
			r.Explanation.AddOnce(l.Place, "haproxy.server_queue")
		}
	default:
		if _, unset := config.Unset(keyword); unset {
			r.addRule(p, l.part(0, 1), request)
		}
	}
}

func (p *proxy) bind(l line) {
	p.hasTLS = p.hasTLS || l.find("ssl") >= 0
	p.takesProxyProtocol = p.takesProxyProtocol || l.find("accept-proxy") >= 0
	for address := range strings.SplitSeq(l.word(1), ",") {
		p.hasIPv6 = p.hasIPv6 || strings.Count(address, ":") > 1 || strings.HasPrefix(address, "ipv6@")
		p.binds = append(p.binds, localName(address))
		port := address[strings.LastIndexByte(address, ':')+1:]
		if _, err := strconv.ParseUint(port, 10, 16); err == nil {
			p.ports = append(p.ports, port)
		}
	}
}

// localName is the same for a bind and for a server that stands for it on this machine.
func localName(address string) string {
	for _, start := range []string{"unix@", "ipv4@", "127.0.0.1", "localhost", "0.0.0.0", "*"} {
		address = strings.TrimPrefix(address, start)
	}
	return address
}

// addRule takes a line from its action on.
func (r *reader) addRule(p *proxy, l line, phase phase) {
	added := &rule{line: l, phase: phase, action: parseCalls(l.word(0))[0].name}
	if start := slices.IndexFunc(l.words, func(word string) bool { return word == "if" || word == "unless" }); start >= 0 {
		added.line, added.condition = l.part(0, start), l.from(start)
	} else if slices.Contains(l.words, "{") {
		r.fail(l.Place, "haproxy.bad_condition")
	}
	p.takesProxyProtocol = p.takesProxyProtocol || added.action == "expect-proxy"
	p.rules = append(p.rules, added)
}

// refusals are the actions that turn a request away, with their default status. Those with 0 send no response.
var refusals = map[string]int64{"deny": 403, "tarpit": 500, "return": 200, "reject": 0, "silent-drop": 0, "redirect": 302, "auth": 401}

func (r *rule) refuses() bool {
	_, refuses := refusals[r.action]
	return refuses
}

func (r *rule) status() int64 {
	status, err := strconv.ParseInt(cmp.Or(r.after("deny_status"), r.after("status"), r.after("code")), 10, 64)
	if err != nil || status < 200 || status > 599 {
		return refusals[r.action]
	}
	return status
}

// refusal is the rule with which a backend turns away all that it is sent, or nil if it serves requests.
func (p *proxy) refusal() *rule {
	for _, r := range p.rules {
		if r.refuses() && r.condition.words == nil {
			return r
		} else if r.action == "use-service" || r.action == "allow" {
			return nil
		}
	}
	if p.servers != nil {
		return nil
	}
	return &rule{line: line{Place: p.Place, words: []string{"return", "status", "503"}}, action: "return"}
}
