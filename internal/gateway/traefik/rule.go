package traefik

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
)

var ruleToken = regexp.MustCompile("`[^`]*`|\"(?:[^\"\\\\]|\\\\.)*\"|\\w+|&&|\\|\\||\\S")

// ruleParser reads a router's rule, in the syntax of version 3 or of version 2.
type ruleParser struct {
	config.Place
	entry  *entry
	tokens []string
	depth  int
	failed bool
	// hosts are those that the rule names.
	hosts []string
}

// parseRule reports false for a rule that Traefik would reject.
func parseRule(rule *tree, entry *entry) (when *logic.Cond, hosts []string, valid bool) {
	p := ruleParser{Place: rule.Place, entry: entry, tokens: ruleToken.FindAllString(rule.value, -1)}
	when = p.either()
	return when, p.hosts, !p.failed && len(p.tokens) == 0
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

func (p *ruleParser) list(operator string, part func() *logic.Cond) (parts []*logic.Cond) {
	for more := true; more && !p.failed; more = p.takes(operator) {
		parts = append(parts, part())
	}
	return parts
}

func (p *ruleParser) either() *logic.Cond {
	return logic.Or(p.list("||", func() *logic.Cond { return logic.And(p.list("&&", p.single)...) })...)
}

func (p *ruleParser) single() (when *logic.Cond) {
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > maxDepth:
		p.failed = true
		return logic.False
	case p.takes("!"):
		return logic.Not(p.single())
	case p.takes("("):
		when = p.either()
	default:
		when = p.call()
	}
	p.failed = p.failed || !p.takes(")")
	return when
}

func (p *ruleParser) call() *logic.Cond {
	name := strings.ToLower(p.next())
	p.failed = p.failed || !p.takes("(")
	var args []string
	for more := true; more && !p.failed; more = p.takes(",") {
		text, err := strconv.Unquote(p.next())
		args, p.failed = append(args, text), p.failed || err != nil
	}
	if p.failed {
		return logic.False
	}
	if placeholder, unset := config.Unset(strings.Join(args, " ")); unset {
		return logic.Unknown(draft.Say(p.Place, "traefik.unset", "name", placeholder), "").Asking(name + strings.Join(args, " "))
	}
	switch {
	case strings.HasPrefix(name, "header") && len(args) == 2:
		return p.header(name, args[0], args[1])
	case strings.HasPrefix(name, "query") && !strings.Contains(args[0], "="):
		return p.named(name, "query:"+args[0], strings.Join(args[1:], ""))
	}
	ways := make([]*logic.Cond, len(args))
	for i, arg := range args {
		ways[i] = p.matcher(name, arg)
	}
	if name == "query" {
		return logic.And(ways...)
	}
	return logic.Or(ways...)
}

// matcher is one with a single argument. Version 2 takes several, and has variables in braces in place of regular expressions.
func (p *ruleParser) matcher(name, arg string) *logic.Cond {
	hasVariable := variable.MatchString(arg)
	switch {
	case (name == "host" || name == "hostheader") && strings.HasPrefix(arg, "*"):
		return p.pattern("host", "^[^.]+"+regexp.QuoteMeta(strings.ToLower(arg[1:]))+map[bool]string{true: "$"}[arg != "*"])
	case name == "host" || name == "hostheader":
		host := strings.ToLower(strings.TrimSuffix(arg, "."))
		p.hosts = append(p.hosts, host)
		return logic.Test("host", match.Test{Is: []string{host}})
	case name == "hostregexp" && hasVariable:
		return p.hostPattern(fromVariables(strings.ToLower(arg), "[^.]+") + "$")
	case name == "hostregexp":
		return p.hostPattern(arg)
	case name == "pathregexp":
		return p.pattern(routingPath, arg)
	case (name == "path" || name == "pathprefix") && !strings.HasPrefix(arg, "/"):
	case name == "path" && hasVariable:
		return p.pattern(routingPath, fromVariables(arg, "[^/]+")+"$")
	case name == "pathprefix" && hasVariable:
		return p.pattern(routingPath, fromVariables(arg, "[^/]+"))
	case name == "path":
		return logic.Test(routingPath, match.Test{Is: []string{arg}})
	case name == "pathprefix":
		return logic.Or(logic.Of(arg == "/"), logic.Test(routingPath, match.Test{Prefix: []string{arg}}))
	case name == "method":
		return logic.Test("method", match.Test{Is: []string{strings.ToUpper(arg)}})
	case name == "clientip" && isRange(arg):
		return logic.Test("peer", match.Test{Range: []string{arg}})
	case name == "query":
		key, value, _ := strings.Cut(arg, "=")
		if variable.MatchString(value) {
			return p.named("queryregexp", "query:"+key, fromVariables(value, ".*")+"$")
		}
		return p.named(name, "query:"+key, value)
	}
	p.failed = true
	return logic.False
}

const routingPath = "routing_path"

func isRange(text string) bool {
	_, valid := match.ParseRange(text)
	return valid
}

var (
	variable  = regexp.MustCompile(`(?:^|[^pP\\]|[^\\][pP])\{[A-Za-z_][\w-]*[:}]`)
	variables = regexp.MustCompile(`\{[\w-]+(?::((?:[^{}]|\{[^{}]*\})*))?\}|[^{]+`)
	fixedEnd  = regexp.MustCompile(`[a-z)]\$$`)
)

// fromVariables turns such as /users/{id:[0-9]+} into the start of a regular expression.
func fromVariables(written, usual string) string {
	pattern := "^"
	for _, piece := range variables.FindAllStringSubmatch(written, -1) {
		switch {
		case piece[0][0] != '{':
			pattern += regexp.QuoteMeta(piece[0])
		case piece[1] == "":
			pattern += usual
		default:
			pattern += "(?:" + piece[1] + ")"
		}
	}
	return pattern
}

// FinalDot matches a Host header whose name ends with a dot.
const FinalDot = `\.(:\d*)?$`

// hostPattern allows for the final dot of a host, which Host ignores and HostRegexp does not.
func (p *ruleParser) hostPattern(pattern string) *logic.Cond {
	hasDot := logic.Test("raw_host", match.Test{Pattern: []string{FinalDot}})
	if pattern == `\.$` {
		return hasDot
	}
	if !fixedEnd.MatchString(pattern) || strings.Contains(pattern, ".+)$") || strings.Contains(pattern, ".*)$") {
		return p.pattern("host", pattern)
	}
	return logic.Without(p.pattern("host", pattern), hasDot)
}

func (p *ruleParser) pattern(ref, pattern string) *logic.Cond {
	return logic.Test(ref, p.patternTest(pattern))
}

// patternTest writes a pattern that is only a fixed start, or a whole text, as that.
func (p *ruleParser) patternTest(pattern string) match.Test {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		p.failed = true
		return match.Test{}
	}
	var ops []syntax.Op
	for _, part := range parsed.Sub {
		if ops = append(ops, part.Op); part.Flags&syntax.FoldCase != 0 || parsed.Op != syntax.OpConcat {
			return match.Test{Pattern: []string{pattern}}
		}
	}
	switch {
	case slices.Equal(ops, []syntax.Op{syntax.OpBeginText, syntax.OpLiteral}):
		return match.Test{Prefix: []string{string(parsed.Sub[1].Rune)}}
	case slices.Equal(ops, []syntax.Op{syntax.OpBeginText, syntax.OpLiteral, syntax.OpEndText}):
		return match.Test{Is: []string{string(parsed.Sub[1].Rune)}}
	}
	return match.Test{Pattern: []string{pattern}}
}

// named tests each header or argument with a name.
func (p *ruleParser) named(matcher, ref, wanted string) *logic.Cond {
	t := match.Test{Is: []string{wanted}}
	if strings.HasSuffix(matcher, "regexp") && wanted != "" {
		t = p.patternTest(wanted)
	}
	t.Repeated, p.failed = true, p.failed || strings.ContainsAny(ref, "|{} ") || strings.HasSuffix(ref, ":")
	return logic.Test(ref, t)
}

func (p *ruleParser) header(matcher, name, wanted string) *logic.Cond {
	switch folded := strings.ToLower(name); {
	case folded == "host":
		// Go keeps Host apart from the other headers.
		return logic.False
	case folded == "x-forwarded-for":
		return logic.And(p.entry.trusts, p.named(matcher, "header:"+name, wanted))
	case isRewritten(name):
		return logic.Unknown(draft.Say(p.Place, "traefik.own_header", "header", name), matcher+wanted)
	}
	return p.named(matcher, "header:"+name, wanted)
}

// isRewritten reports whether Traefik itself fills in a header.
func isRewritten(header string) bool {
	own := []string{"x-real-ip", "x-forwarded-proto", "x-forwarded-host", "x-forwarded-port", "x-forwarded-server", "x-forwarded-prefix"}
	return slices.Contains(own, strings.ToLower(header))
}
