package old

import (
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/route"
)

// block is the http block, a server or a location, with all that it inherits.
type block struct {
	config.Place
	parent *block
	// requests and connections are the rules in force. A block that has any of a kind inherits none of it.
	requests, connections []*rule
	ownsRules             bool
	// settings holds the directives that are inherited in the same way, by name.
	settings map[string][]*directive
	// returns is the block's own return, and detours its lines that may end or move a request before the limits run.
	returns   *directive
	detours   []*directive
	locations []*location
}

var inherited = []string{
	"limit_req_status", "limit_conn_status", "limit_req_dry_run", "limit_conn_dry_run",
	"error_page", "add_header", "more_set_headers", "set_real_ip_from",
}

type location struct {
	*block
	modifier, pattern string
	// routes is nil where a scenario cannot say which paths match.
	routes []route.Route
	// assumed is set where every path is taken to match instead.
	assumed bool
}

func (l *location) isRegexp() bool { return strings.HasPrefix(l.modifier, "~") }

func (l *location) isNamed() bool { return strings.HasPrefix(l.pattern, "@") }

func (b *block) rules() []*rule { return slices.Concat(b.requests, b.connections) }

// setting finds the innermost block's directives of a name.
func (b *block) setting(name string) []*directive {
	for ; b != nil; b = b.parent {
		if own := b.settings[name]; own != nil {
			return own
		}
	}
	return nil
}

// word is the argument of a setting that has only one.
func (b *block) word(name string) string {
	if lines := b.setting(name); lines != nil {
		return strings.ToLower(lines[0].arg(0))
	}
	return ""
}

func newBlock(place config.Place, directives []*directive, parent *block, zones map[string]*zone) (*block, error) {
	b := &block{Place: place, parent: parent, settings: map[string][]*directive{}}
	for _, d := range directives {
		if err := b.take(d, zones); err != nil {
			return nil, err
		}
	}
	b.ownsRules = b.requests != nil || b.connections != nil
	if parent != nil && b.requests == nil {
		b.requests = parent.requests
	}
	if parent != nil && b.connections == nil {
		b.connections = parent.connections
	}
	for _, d := range directives {
		if d.keyword() != "location" {
			continue
		}
		inner, err := newBlock(d.Place, d.block, b, zones)
		if err != nil {
			return nil, err
		}
		b.locations = append(b.locations, newLocation(d, inner))
	}
	return b, nil
}

func (b *block) take(d *directive, zones map[string]*zone) (err error) {
	switch name := d.keyword(); {
	case name == "limit_req":
		b.requests, err = addRule(b.requests, d, zones, parseRequestRule)
	case name == "limit_conn":
		b.connections, err = addRule(b.connections, d, zones, parseConnectionRule)
	case name == "return" && b.returns == nil:
		b.returns = d
	case name == "if" && slices.ContainsFunc(d.block, isRule):
		return d.Fault("nginx.limit_in_if")
	case name == "if" && slices.ContainsFunc(d.block, leaves), leaves(d):
		b.detours = append(b.detours, d)
	case name == "limit_req_status" || name == "limit_conn_status":
		if status, _ := parseNumber(d.arg(0), 0); status < 400 || status > 599 {
			return d.Fault("nginx.bad_status", "directive", name)
		}
		b.settings[name] = []*directive{d}
	case slices.Contains(inherited, name):
		b.settings[name] = append(b.settings[name], d)
	}
	return err
}

type ruleParser func(*directive, map[string]*zone) (*rule, error)

func addRule(rules []*rule, d *directive, zones map[string]*zone, parse ruleParser) ([]*rule, error) {
	r, err := parse(d, zones)
	switch {
	case err != nil:
		return nil, err
	case len(rules) == config.MaxLimits:
		return nil, d.Fault("gateway.too_many_limits", "most", config.MaxLimits)
	case slices.ContainsFunc(rules, func(other *rule) bool { return other.zone == r.zone }):
		return nil, d.Fault("nginx.zone_twice", "zone", r.zone.name)
	}
	return append(rules, r), nil
}

func isRule(d *directive) bool { return d.keyword() == "limit_req" || d.keyword() == "limit_conn" }

func holdsRule(d *directive) bool { return isRule(d) || slices.ContainsFunc(d.block, holdsRule) }

func leaves(d *directive) bool {
	return d.keyword() == "return" || d.keyword() == "rewrite" && d.arg(2) != "break"
}

func newLocation(d *directive, inner *block) *location {
	l := &location{block: inner, pattern: strings.Join(d.args, "")}
	for _, modifier := range []string{"=", "^~", "~*", "~"} {
		if pattern, found := strings.CutPrefix(l.pattern, modifier); found {
			l.modifier, l.pattern = modifier, pattern
			break
		}
	}
	tail := route.Prefix
	if l.modifier == "=" {
		tail = route.Exact
	}
	if l.isRegexp() {
		l.routes, _ = route.FromRegexp(l.pattern)
	} else if r, ok := route.Literal(l.pattern, tail); ok {
		l.routes = []route.Route{r}
	}
	return l
}

// find follows nginx: an exact match wins, then the first regular expression unless the longest prefix forbids it
// with ^~, and then that prefix. It reports whether the answer is final, or still open to outer expressions.
func (b *block) find(path string) (found *block, final bool) {
	var longest, expression *location
	for _, l := range b.locations {
		switch {
		case !route.AnyMatches(l.routes, path):
		case l.modifier == "=":
			return l.block, true
		case l.isRegexp() && expression == nil:
			expression = l
		case !l.isRegexp() && (longest == nil || len(l.pattern) > len(longest.pattern)):
			longest = l
		}
	}
	found = b
	if longest != nil {
		if found, final = longest.find(path); final || longest.modifier == "^~" {
			return found, final
		}
	}
	if expression != nil {
		found, _ = expression.find(path)
	}
	return found, expression != nil
}

// assumeLocation sends every path to the first location that has limits but no routes, such as one for .php files.
func (b *block) assumeLocation() (found bool) {
	for _, l := range b.allLocations() {
		if l.ownsRules && l.routes == nil && (l.isRegexp() || l.isNamed()) {
			l.modifier, l.routes, l.assumed = "~", []route.Route{route.All}, true
			return true
		}
	}
	return false
}

// allLocations lists the nested ones too.
func (b *block) allLocations() (all []*location) {
	for _, l := range b.locations {
		all = append(all, l)
		all = append(all, l.allLocations()...)
	}
	return all
}
