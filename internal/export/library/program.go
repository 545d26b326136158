// Package library writes a plan as code for express-rate-limit and for Go's x/time/rate.
//
// Both files have the same helpers, so one program of expressions serves both languages.
package library

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"ratescope/internal/export/plain"
)

// language has the formats in which the two differ.
type language struct {
	// list takes quoted texts. branch and last are the statements of a function.
	list, constant, function, branch, last string
	pattern                                func(plain.Pattern) string
}

// helpers names the function for each source and step.
var helpers = map[string]string{
	"method": "method", "host": "host", "raw_host": "rawHost", "path": "path", "raw_path": "rawPath", "uri": "uri", "query_string": "queryString",
	"peer": "peer", "header": "header", "last_header": "lastHeader", "all_headers": "allHeaders",
	"lower": "lower", "upper": "upper", "decode": "decode", "tidy": "tidy", "ip": "ip", "network": "network",
}

func hasHelper(_ *plain.Plan, v *plain.Value) bool {
	return v.Kind >= plain.Behind || helpers[v.Word] != ""
}

// program collects the declarations that expressions of a request r need.
type program struct {
	language
	plain.Text
	names   plain.Names
	values  map[*plain.Value]string
	tests   map[*plain.Cond]string
	regexps map[plain.Pattern]string
}

func newProgram(l language) *program {
	return &program{language: l, names: plain.Names{}, values: map[*plain.Value]string{}, tests: map[*plain.Cond]string{}, regexps: map[plain.Pattern]string{}}
}

// quote is a string that JavaScript and Go read alike. Braces are escaped for the sake of template engines.
func quote(text string) string {
	written, _ := json.Marshal(text)
	return strings.NewReplacer("'", `\u0027`, "`", `\u0060`, "{{", `{\u007b`, "${", `$\u007b`, "*/", `*\u002f`, " ", `\u0020`, ";", `\u003b`).Replace(string(written))
}

func (p *program) quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return fmt.Sprintf(p.list, strings.Join(quoted, ", "))
}

// name is a free one such as planOf. A number keeps its underscore, so that a_2 and a2 stay two names.
func (p *program) name(wanted, ending string) (name string) {
	for i, word := range strings.Split(p.names.Free(wanted), "_") {
		if word[0] <= '9' {
			name += "_"
		} else if i > 0 {
			word = strings.ToUpper(word[:1]) + word[1:]
		}
		name += word
	}
	return name + ending
}

func (p *program) declare(wanted, ending, format string, args ...any) string {
	name := p.name(wanted, ending)
	p.Line(p.constant, name, fmt.Sprintf(format, args...))
	return name
}

func (p *program) regexp(pattern plain.Pattern) string {
	if p.regexps[pattern] == "" {
		p.regexps[pattern] = p.declare("text", "Pattern", "%s", p.pattern(pattern))
	}
	return p.regexps[pattern]
}

func (p *program) value(v *plain.Value) string {
	if p.values[v] == "" {
		p.values[v] = p.newValue(v)
	}
	return p.values[v]
}

func (p *program) newValue(v *plain.Value) string {
	switch v.Kind {
	case plain.Literal:
		return quote(v.Text)
	case plain.Source:
		if v.Text != "" {
			return fmt.Sprintf("%s(r, %s)", helpers[v.Word], quote(v.Text))
		}
		return helpers[v.Word] + "(r)"
	case plain.Step:
		arguments := p.value(v.From)
		for _, number := range v.Numbers {
			arguments += fmt.Sprint(", ", number)
		}
		return helpers[v.Word] + "(" + arguments + ")"
	case plain.Group:
		return fmt.Sprintf("group(%s, %s, %d)", p.value(v.From), p.regexp(plain.NewPattern(v.Text, v.IgnoreCase)), v.Numbers[0])
	case plain.Join:
		var parts []string
		for _, part := range v.Parts {
			parts = append(parts, p.value(part))
		}
		return "join(" + strings.Join(parts, ", ") + ")"
	case plain.Behind:
		proxies := p.declare("proxy", "Test", "within(%s)", p.quoteAll(v.Caller.Proxies))
		return fmt.Sprintf("behind(r, %s, %s, %d)", proxies, quote(v.Caller.ForwardedHeader), v.Caller.Hops)
	case plain.LastOutside:
		return fmt.Sprintf("lastOutside(%s, %s)", p.value(v.From), p.declare("proxy", "Test", "within(%s)", p.quoteAll(v.Caller.Proxies)))
	}
	var body string
	for i, c := range v.Conds {
		body += fmt.Sprintf(p.branch, p.condition(c), p.value(v.Parts[i]))
	}
	body += fmt.Sprintf(p.last, p.value(v.Parts[len(v.Conds)]))
	name := p.name(cmp.Or(v.Name, "text"), "Of")
	p.Line(p.function, name, body)
	return name + "(r)"
}

func (p *program) condition(c *plain.Cond) string {
	var parts []string
	for _, part := range c.Parts {
		text := p.condition(part)
		if part.Op <= plain.Any {
			text = "(" + text + ")"
		}
		parts = append(parts, text)
	}
	switch {
	case c == plain.Always:
		return "true"
	case c.Op == plain.All:
		return strings.Join(parts, " && ")
	case c.Op == plain.Any:
		return strings.Join(parts, " || ")
	case c.Op == plain.Not:
		return "!" + parts[0]
	case c.Test.Present != nil:
		return "present(" + p.value(c.Of) + ")"
	}
	if p.tests[c] == "" {
		p.tests[c] = p.test(c)
	}
	return p.tests[c] + "(" + p.value(c.Of) + ")"
}

func (p *program) test(c *plain.Cond) string {
	t, name := c.Test, cmp.Or(c.Of.Name, c.Of.Word, "text")
	if t.Range != nil {
		return p.declare(name, "Test", "within(%s)", p.quoteAll(t.Range))
	}
	listed := slices.Clone(t.Is)
	for i := range listed {
		if t.IgnoreCase {
			listed[i] = strings.ToLower(listed[i])
		}
	}
	arguments := fmt.Sprintf("%s, %t", p.quoteAll(listed), t.IgnoreCase)
	t.Is = nil
	for _, pattern := range plain.Patterns(t) {
		arguments += ", " + p.pattern(pattern)
	}
	return p.declare(name, "Test", "oneOf(%s)", arguments)
}

// counter is text that names a request's counter. The "k" keeps a key apart from an address that looks the same.
func (p *program) counter(plan *plain.Plan, limit *plain.Limit) string {
	var parts []*plain.Value
	for i, part := range limit.Counter {
		v := part.Value
		if part.Otherwise != nil {
			v = plan.If(plan.Present(v), plan.Join(plan.Literal("k"), v), part.Otherwise)
			v.Name = "caller"
		}
		if i > 0 {
			parts = append(parts, plan.Literal("|"))
		}
		parts = append(parts, v)
	}
	return p.value(plan.Join(parts...))
}

// stages gives each limit the place of the first that decides together with it. A refusal gives back what those took.
func stages(plan *plain.Plan) []int {
	all := make([]int, len(plan.Limits))
	for i, limit := range plan.Limits {
		if i > 0 && (!plan.InOrder || limit.Stage != 0 && limit.Stage == plan.Limits[i-1].Stage) {
			all[i] = all[i-1]
		} else {
			all[i] = i
		}
	}
	return all
}
