package probing

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/gateway/config"
	"ratescope/internal/sorting"
)

// proxy is a frontend, a backend, or a listen section, which is both.
type proxy struct {
	config.Place
	file       *file
	kind, name string
	acls       map[string][]*test
	// rules are in the order in which HAProxy runs them.
	rules []*rule
	// retryAfter is what http-after-response gives every refusal, and errorFiles the statuses answered from a file.
	retryAfter                   string
	errorFiles                   []string
	hasServers, knowsRealAddress bool
	remarks                      config.Remarks
}

// phase orders the kinds of rule, whatever their order in the file.
type phase int

const (
	connection phase = iota
	session
	content
	request
	switching
	fallback
)

var tcpPhases = map[string]phase{"connection": connection, "session": session, "content": content}

type rule struct {
	line
	phase     phase
	action    string
	condition condition
	// The rest is for track-sc.
	slot, table string
	key         []call
	viaVariable bool
}

// refusals are the actions that turn a request away, with their default status. Those with 0 send no response.
var refusals = map[string]int64{"deny": 403, "tarpit": 500, "return": 200, "reject": 0, "silent-drop": 0}

func (f *file) newProxy(s *section, defaults *section) (*proxy, error) {
	p := &proxy{Place: s.Place, file: f, kind: s.kind, name: s.name, acls: map[string][]*test{}}
	for _, l := range slices.Concat(defaults.lines, s.lines) {
		if err := p.take(l); err != nil {
			return nil, err
		}
	}
	sorting.Stable(p.rules, func(a, b *rule) int { return int(a.phase - b.phase) })
	return p, nil
}

func (p *proxy) take(l line) error {
	if slices.ContainsFunc(l.words, func(word string) bool { return word == "accept-proxy" || word == "expect-proxy" || word == "set-src" }) {
		p.knowsRealAddress = true
	}
	switch l.keyword(0) {
	case "acl":
		t, err := p.parseTest(line{l.Place, l.words[min(2, len(l.words)):]})
		p.acls[l.word(1)] = append(p.acls[l.word(1)], t)
		return err
	case "http-request":
		return p.addRule(l, request, 1)
	case "tcp-request":
		if phase, isRule := tcpPhases[l.keyword(1)]; isRule {
			return p.addRule(l, phase, 2)
		}
	case "use_backend":
		return p.addRule(l, switching, 0)
	case "default_backend":
		return p.addRule(l, fallback, 0)
	case "http-after-response":
		p.retryAfter = cmp.Or(l.after("Retry-After"), p.retryAfter)
	case "errorfile":
		p.errorFiles = append(p.errorFiles, l.word(1))
	case "rate-limit":
		p.remarks.Unmodelled.Add(l.Place, "haproxy.counter", "counter", "rate-limit sessions")
	case "server", "server-template", "default-server":
		p.hasServers = true
		if l.after("maxconn") != "" {
			p.remarks.Unmodelled.AddOnce(l.Place, "gateway.backend_connections")
		}
	}
	return nil
}

// addRule takes the place of the action among the line's words.
func (p *proxy) addRule(l line, phase phase, action int) (err error) {
	r := &rule{line: line{l.Place, l.words[min(action, len(l.words)):]}, phase: phase}
	r.action = r.keyword(0)
	opensCondition := func(word string) bool { return strings.EqualFold(word, "if") || strings.EqualFold(word, "unless") }
	if start := slices.IndexFunc(r.words, opensCondition); start >= 0 {
		if r.condition, err = p.parseCondition(line{l.Place, r.words[start:]}); err != nil {
			return err
		}
		r.words = r.words[:start]
	} else if slices.Contains(r.words, "{") {
		return l.Fault("haproxy.bad_condition")
	}
	if slot, tracks := strings.CutPrefix(r.action, "track-sc"); tracks {
		r.action, r.slot, r.table = "track-sc", slot, cmp.Or(r.after("table"), p.name)
		r.key, r.viaVariable = p.file.expression(r.word(1))
		if p.file.tables[r.table] == nil {
			return l.Fault("haproxy.no_table", "table", r.table)
		}
	}
	if strings.HasPrefix(r.action, "lua.") || strings.HasPrefix(r.word(1), "lua.") {
		p.remarks.Unmodelled.Add(l.Place, "gateway.script", "language", "Lua")
	}
	if r.action == "set-bandwidth-limit" {
		p.remarks.Unmodelled.Add(l.Place, "gateway.bandwidth")
	}
	p.rules = append(p.rules, r)
	return nil
}

func (r *rule) refuses() bool {
	_, refuses := refusals[r.action]
	return refuses
}

func (r *rule) status() int64 {
	status, err := strconv.ParseInt(cmp.Or(r.after("deny_status"), r.after("status")), 10, 64)
	if err != nil || status < 200 || status > 599 {
		return refusals[r.action]
	}
	return status
}

// answer works out what a caller gets from a refusing rule.
func (s *site) answer(r *rule, p *proxy) config.Answer {
	answer := config.Answer{Status: r.status()}
	switch {
	case answer.Status == 0:
		s.Unmodelled.Add(r.Place, "gateway.closes", "action", r.action)
		return config.Answer{Status: 429}
	case r.action == "tarpit":
		s.Unmodelled.Add(r.Place, "haproxy.tarpit")
	}
	if answer.Status != 429 {
		s.Traps.Add(r.Place, "haproxy.status", "status", answer.Status)
	}
	wait := cmp.Or(r.after("Retry-After"), p.retryAfter, s.frontend.retryAfter)
	seconds, _ := strconv.ParseUint(wait, 10, 24)
	answer.RetryAfter, answer.Fixed = wait != "", time.Duration(seconds)*time.Second
	switch {
	case answer.RetryAfter:
	case r.after("errorfile") != "" || slices.Contains(p.errorFiles, strconv.FormatInt(answer.Status, 10)):
		s.Unmodelled.AddOnce(r.Place, "haproxy.error_file")
	default:
		s.Traps.AddOnce(r.Place, "haproxy.no_retry_after")
	}
	return answer
}
