package nginx

import (
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/model/match"
)

// value is what a variable or an argument holds, in terms of the request. It never changes.
type value struct {
	kind valueKind
	// text is a literal's text, or a source's reference in the policy.
	text string
	// name is the variable that it was first read from, which a named value of the policy is called after.
	name string
	// parts are the pieces of a joined value, the results of a choice, or what a capture is taken from.
	parts  []*value
	choice *choice
	// pattern and group are a capture's, behind is an address's, and doubt is that of a value that is not known.
	pattern *pattern
	group   int
	behind  *match.Caller
	doubt   *doubt
	// filled is set where it is never empty. fixed is for one that is not known, but is the same for all requests.
	filled, fixed bool
	// plans are the names that it sorts callers into, by what it holds for them.
	plans map[string]string
	id    identity
	// tests keeps what has been asked of a choice, which many locations ask again.
	tests map[identity]*cond
}

type valueKind uint8

const (
	isLiteral valueKind = iota
	isSource
	isAddress
	isJoined
	isChosen
	isCapture
	isUnknown
)

var (
	empty         = literal("")
	requestPath   = filledSource("path")
	requestHost   = filledSource("host")
	requestMethod = filledSource("method")
	requestQuery  = source("query_string")
	peer          = addressBehind(match.Caller{})
)

func literal(text string) *value {
	return &value{kind: isLiteral, text: text, filled: text != "", id: identity(isLiteral).with(text)}
}

func source(reference string) *value {
	return &value{kind: isSource, text: reference, id: identity(isSource).with(strings.ToLower(reference))}
}

func filledSource(reference string) *value {
	v := source(reference)
	v.filled = true
	return v
}

func addressBehind(proxies match.Caller) *value {
	id := identity(isAddress).with(proxies.Proxies...).with(proxies.ForwardedHeader).and(identity(proxies.Hops))
	return &value{kind: isAddress, name: "remote_addr", behind: &proxies, filled: true, id: id}
}

func unknownValue(name string, d *doubt) *value {
	return &value{kind: isUnknown, name: name, doubt: d, id: identity(isUnknown).with(name).and(identity(d.order))}
}

// captured is a group of a pattern's match, or empty.
func captured(name string, from *value, p *pattern, group int) *value {
	if from.kind == isLiteral {
		if groups := p.compiled.FindStringSubmatch(from.text); groups != nil {
			return literal(groups[group])
		}
		return empty
	}
	id := from.id.with(p.compiled.String()).and(identity(group))
	return &value{kind: isCapture, name: name, parts: []*value{from}, pattern: p, group: group, id: id}
}

// mostPieces bounds a joined value, which a chain of variables could otherwise double at each link.
const mostPieces = 64

func join(given ...*value) *value {
	v := &value{kind: isJoined, id: identity(isJoined)}
	for _, piece := range given {
		pieces := piece.pieces()
		if len(v.parts)+len(pieces) > mostPieces {
			pieces = []*value{piece}
		}
		for _, part := range pieces {
			if last := len(v.parts) - 1; last >= 0 && part.kind == isLiteral && v.parts[last].kind == isLiteral && len(part.text) < 1<<12 {
				v.parts[last] = literal(v.parts[last].text + part.text)
			} else if part.id != empty.id {
				v.parts = append(v.parts, part)
			}
		}
	}
	for _, part := range v.parts {
		v.id, v.filled = v.id.and(part.id), v.filled || part.filled
	}
	switch len(v.parts) {
	case 0:
		return empty
	case 1:
		return v.parts[0]
	}
	return v
}

func (v *value) pieces() []*value {
	if v.kind == isJoined {
		return v.parts
	}
	return []*value{v}
}

// ends are the plain text that a value is known to start and end with.
func (v *value) ends() (start, end string) {
	pieces := v.pieces()
	if first := pieces[0]; first.kind == isLiteral {
		start = first.text
	} else if first == requestPath || first.kind == isSource && first.text == "uri" {
		start = "/"
	}
	if last := pieces[len(pieces)-1]; last.kind == isLiteral {
		end = last.text
	}
	return start, end
}

// giving is the value that has a result for each arm.
func (ch *choice) giving(results []*value) *value {
	if !slices.ContainsFunc(results, func(result *value) bool { return result.id != results[0].id }) {
		return results[0]
	}
	v := &value{kind: isChosen, name: ch.name, choice: ch, parts: results, filled: true, id: identity(isChosen), tests: map[identity]*cond{}}
	for i, result := range results {
		v.id, v.filled = v.id.and(ch.conds[i].id).and(result.id), v.filled && result.filled
	}
	return v
}

// cases puts a chosen value together.
type cases struct {
	choice
	results []*value
}

func casesOf(name string) *cases { return &cases{choice: choice{name: name}} }

func (all *cases) on(c *cond, result *value) *cases {
	if c != never && !all.closed() {
		all.conds, all.results = append(all.conds, c), append(all.results, result)
	}
	return all
}

func (all *cases) otherwise(result *value) *value {
	return all.on(always, result).giving(all.results)
}

func (v *value) present() *cond { return not(v.passes(equals(""))) }

// mostInline is the longest condition that stands in for a test of a named value.
const mostInline = 64

// passes is the condition that the value passes a comparison, in terms of the request itself where that is short.
func (v *value) passes(against *comparison) *cond {
	start, end := v.ends()
	switch {
	case v.kind == isLiteral:
		return holds(against.passes(v.text))
	case v.filled && against.isEmptiness():
		return never
	case against.passesAll(start, end):
		return always
	case v.kind == isUnknown:
		return untold(v.doubt, v.id.and(against.id()))
	case v.kind == isJoined && against.isEmptiness():
		each := make([]*cond, len(v.parts))
		for i, part := range v.parts {
			each[i] = part.passes(against)
		}
		return allOf(each...)
	case v.kind == isJoined && v.spellings() <= mostSpellings:
		return v.piecesPass(against)
	case v.kind == isJoined && v.parts[0] == requestMethod && methodsOf(against, join(v.parts[1:]...)) != nil:
		return anyOf(methodsOf(against, join(v.parts[1:]...))...)
	case v.kind == isChosen:
		id := against.id()
		if v.tests[id] == nil {
			v.tests[id] = v.choicePasses(against)
		}
		return v.tests[id]
	case start+end != "":
		against = against.between(start, end)
	}
	return tested(v, against)
}

func (v *value) choicePasses(against *comparison) *cond {
	c := tested(v, against)
	if len(v.parts) <= mostInline {
		then := map[int]*cond{}
		for i, result := range v.parts {
			then[i] = result.passes(against)
		}
		if plain := v.choice.when(then, false); plain.size <= mostInline || plain.size <= c.size {
			c = plain
		}
	}
	if v.plans == nil || c == always || c == never {
		return c
	}
	var names []string
	for _, result := range v.parts {
		if against.passes(result.text) {
			names = append(names, v.plans[result.text])
		}
	}
	return onPlans(distinct(names), c)
}

var requestPlan = filledSource("plan")

func onPlans(names []string, means *cond) *cond {
	c := tested(requestPlan, equals(names...))
	if c != never {
		c.means = means
	}
	return c
}

// walk visits a value and all that it is made from or tests, each once.
func (v *value) walk(seen map[identity]bool, visit func(*value)) {
	if seen[v.id] {
		return
	}
	seen[v.id] = true
	visit(v)
	for i, part := range v.parts {
		if v.choice != nil {
			v.choice.conds[i].walk(seen, visit)
		}
		part.walk(seen, visit)
	}
}

func (c *cond) walk(seen map[identity]bool, visit func(*value)) {
	if seen[c.id] {
		return
	}
	seen[c.id] = true
	if c.means != nil {
		c.means.walk(seen, visit)
	} else if c.subject != nil {
		c.subject.walk(seen, visit)
	}
	for _, part := range c.parts {
		part.walk(seen, visit)
	}
}

// capturesOf are the values of $1 and so on, and of any named groups, once an expression has matched.
func (t *translation) capturesOf(from *value, e *expression, d func() *doubt) []*value {
	groups := make([]*value, max(len(e.names), 10))
	for i := range groups {
		name := "capture_" + strconv.Itoa(i)
		if i < len(e.names) && e.names[i] != "" {
			name = strings.ToLower(e.names[i])
		}
		switch {
		case e.captures == nil:
			groups[i] = unknownValue(name, d())
		case i > 0 && i < len(e.names):
			groups[i] = captured(name, from, e.captures, i)
		default:
			groups[i] = empty
		}
	}
	return groups
}
