package haproxy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
)

// predefined are the ACLs that need no line.
var predefined = map[string]string{
	"TRUE": "always_true", "FALSE": "always_false", "HTTP": "always_true", "WAIT_END": "always_true", "REQ_CONTENT": "always_true",
	"LOCALHOST": "src 127.0.0.1/8 ::1", "HTTP_URL_SLASH": "always_true", "HTTP_URL_ABS": "always_false", "HTTP_URL_STAR": "always_false",
	"METH_GET": "method GET HEAD", "METH_HEAD": "method HEAD", "METH_POST": "method POST", "METH_PUT": "method PUT",
	"METH_DELETE": "method DELETE", "METH_OPTIONS": "method OPTIONS", "METH_CONNECT": "method CONNECT", "METH_TRACE": "method TRACE",
	"HTTP_1.0": "always_false", "HTTP_1.1": "req.ver 1.1", "HTTP_2.0": "req.ver 2.0", "HTTP_3.0": "req.ver 3.0",
	"HTTP_CONTENT": "req.hdr_val(content-length) gt 0", "RDP_COOKIE": "always_false",
}

// operand is an ACL as a condition uses it. It holds if any of its lines does.
type operand struct {
	name    string
	lines   []line
	negated bool
}

// condition works out a rule's if or unless.
func (p *passage) condition(r *rule) *logic.Cond {
	if r.condition.words == nil {
		return guarded(r.line, logic.True)
	}
	var choices []*logic.Cond
	for _, operands := range p.parseCondition(r.condition.from(1)) {
		// Tests of the request come first, since they narrow down which counters and variables the rest can mean.
		all := logic.True
		for _, late := range []bool{false, true} {
			for _, o := range operands {
				if slices.ContainsFunc(o.lines, dependsOnRules) == late {
					all = logic.And(all, p.holds(o, logic.And(p.entry, all)))
				}
			}
		}
		choices = append(choices, all)
	}
	p.at = r.Place
	if r.condition.word(0) == "unless" {
		return guarded(r.line, logic.Not(logic.Or(choices...)))
	}
	return guarded(r.line, logic.Or(choices...))
}

func dependsOnRules(l line) bool { return mayLimit(l.word(0)) || strings.HasPrefix(l.word(0), "var(") }

// guarded allows for a line under .if, which HAProxy may not have read.
func guarded(l line, when *logic.Cond) *logic.Cond {
	if l.guard.Line == 0 {
		return when
	}
	return logic.And(when, logic.Unknown(draft.Say(l.guard, "haproxy.conditional_block"), ""))
}

// parseCondition gives the choices between its ORs, each with operands that must all hold.
func (p *passage) parseCondition(l line) [][]operand {
	choices, negated := [][]operand{nil}, false
	for i := 0; i < len(l.words); i++ {
		word := strings.TrimLeft(l.words[i], "!")
		negated = negated != ((len(l.words[i])-len(word))%2 == 1)
		o := operand{name: word, lines: p.proxy.acls[word], negated: negated}
		_, unset := config.Unset(word)
		switch end := slices.Index(l.words[i:], "}"); {
		case word == "":
			continue
		case word == "||" || strings.EqualFold(word, "or"):
			choices, negated = append(choices, nil), false
			continue
		case word == "{" && end > 1:
			o.name, o.lines = "", []line{l.part(i+1, i+end)}
			i += end
		case strings.ContainsAny(word, "{}"):
			p.fail(l.Place, "haproxy.bad_braces")
		case o.lines == nil && (predefined[word] != "" || unset):
			words := strings.Fields(cmp.Or(predefined[word], word))
			o.lines = []line{{Place: l.Place, words: words}}
		case o.lines == nil:
			p.fail(l.Place, "haproxy.unknown_acl", "name", word)
		}
		choices[len(choices)-1], negated = append(choices[len(choices)-1], o), false
	}
	if slices.ContainsFunc(choices, func(operands []operand) bool { return operands == nil }) {
		p.fail(l.Place, "haproxy.bad_condition")
	}
	return choices
}

func (p *passage) holds(o operand, within *logic.Cond) *logic.Cond {
	var ways []*logic.Cond
	for _, l := range o.lines {
		if p.at = l.Place; p.affords(1, l.Place) {
			ways = append(ways, guarded(l, p.test(l, within)))
		}
	}
	holds := logic.Or(ways...).Labelled(o.name)
	if o.negated {
		return logic.Not(holds)
	}
	return holds
}

// shorthand matches an ACL keyword that is a fetch with a way of comparing, such as path_beg.
var shorthand = regexp.MustCompile(`^(path|base|url|hdr|cook|urlp|ssl_fc_sni)_(beg|end|sub|reg|dir|dom|len)$`)

// test is one line of an ACL: an expression, flags and patterns.
func (p *passage) test(l line, within *logic.Cond) *logic.Cond {
	calls, c := parseCalls(l.word(0)), comparison{}
	if parts := shorthand.FindStringSubmatch(calls[0].name); parts != nil {
		calls[0].name, c.method = parts[1], parts[2]
	}
	i := 1
	for ; strings.HasPrefix(l.word(i), "-") && strings.Trim(l.word(i), "-0123456789") != "" || l.word(i) == "--"; i++ {
		switch l.word(i) {
		case "-i":
			c.ignoreCase = true
		case "-m":
			i++
			c.method = l.word(i)
		case "-u":
			i++
		case "-f":
			i++
			entries, missing := p.list(l.word(i))
			if c.patterns = append(c.patterns, entries...); missing != nil {
				c.missing = missing
			}
		}
		if l.word(i) == "--" {
			i++
			break
		}
	}
	c.patterns = append(c.patterns, l.words[min(i, len(l.words)):]...)
	s := p.evaluateCalls(calls, within)
	if name, unset := config.Unset(l.word(0)); unset && !strings.Contains(l.word(0), "map") {
		s = sample{p.opaque("haproxy.unset", "name", name)}
	}
	var ways []*logic.Cond
	for _, v := range s {
		passes := logic.And(v.holds(), p.compare(v, c))
		if v.several != nil && v.each == "" && v.kind != tally {
			// HAProxy converts and tries each occurrence, and only the last has been followed.
			doubt := logic.Unknown(draft.Say(p.at, "haproxy.several"), fmt.Sprint(p.Next()))
			passes = logic.Or(logic.Without(passes, v.several), logic.And(v.several, doubt))
		}
		ways = append(ways, passes)
	}
	return logic.Or(ways...)
}
