package gateways

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ratescope/internal/export/plain"
)

func nginxHas(p *plain.Plan, v *plain.Value) bool {
	switch {
	case v.Kind == plain.Behind:
		return v.Caller.Hops <= 1 && (p.Behind == nil || p.Behind == v)
	case v.Is("header"):
		return plain.IsToken(v.Text) && !strings.Contains(v.Text, "_")
	case v.Is("all_headers"):
		return strings.EqualFold(v.Text, "X-Forwarded-For")
	case v.Is("any_case_cookie", "any_case_query"):
		return plain.IsToken(v.Text) && !strings.Contains(v.Text, "-")
	}
	return v.Kind == plain.Source && nginxSources[v.Word] != ""
}

var nginxSources = map[string]string{
	"method": "request_method", "host": "host", "raw_host": "http_host", "path": "uri", "uri": "request_uri", "query_string": "args",
	"peer": "remote_addr", "header": "http_", "all_headers": "http_", "any_case_cookie": "cookie_", "any_case_query": "arg_",
}

// nginxMaps writes the map and geo blocks that work out values and conditions. Each variable is written as ${name}.
type nginxMaps struct {
	plan        *plain.Plan
	prefix      string
	text        plain.Text
	names       plain.Names
	values      map[*plain.Value]string
	flags       map[*plain.Cond]string
	hasPatterns bool
	// listed counts the entries of the longest map.
	listed int
}

func newNginxMaps(p *plain.Plan, prefix string) *nginxMaps {
	return &nginxMaps{plan: p, prefix: prefix, names: plain.Names{"keys": 1}, values: map[*plain.Value]string{}, flags: map[*plain.Cond]string{}}
}

func (m *nginxMaps) maps() string {
	if m.listed > 200 {
		return fmt.Sprintf("map_hash_max_size %d;\nmap_hash_bucket_size 256;\n", 8*m.listed) + m.text.String()
	}
	return m.text.String()
}

var needlessBraces = regexp.MustCompile(`\$\{(\w+)\}(\W|$)`)

// quoted is one argument.
func quoted(text string) string {
	// Twice, since two variables in a row share the dollar between them.
	text = needlessBraces.ReplaceAllString(needlessBraces.ReplaceAllString(text, "$$$1$2"), "$$$1$2")
	if plain.IsWord(strings.ReplaceAll(text, "$", "")) {
		return text
	}
	return `"` + text + `"`
}

func tilde(pattern plain.Pattern) string {
	if pattern.IgnoreCase {
		return "~*"
	}
	return "~"
}

// mapped writes a map, and gives its variable. Each entry has a key that is ready to write, and a result.
func (m *nginxMaps) mapped(name, from, otherwise string, entries ...[2]string) string {
	return m.table("map", name, from, otherwise, entries)
}

func (m *nginxMaps) table(directive, name, from, otherwise string, entries [][2]string) string {
	name = m.prefix + m.names.Free(name)
	m.text.Line("%s %s $%s {", directive, quoted(from), name)
	seen := map[string]bool{}
	for _, entry := range entries {
		id := entry[0]
		if strings.HasPrefix(id, `"~`) {
			m.hasPatterns = true
		} else {
			id = strings.ToLower(id)
		}
		if !seen[id] {
			seen[id] = true
			m.text.Line("    %s %s;", entry[0], quoted(entry[1]))
		}
	}
	m.text.Line("    default %s;\n}", quoted(otherwise))
	m.listed = max(m.listed, len(entries))
	return "${" + name + "}"
}

func (m *nginxMaps) value(v *plain.Value) string { return m.named(v, "text") }

// named gives a value as text with variables. The name is for a map that has none of its own.
func (m *nginxMaps) named(v *plain.Value, name string) (text string) {
	if known, isKnown := m.values[v]; isKnown {
		return known
	}
	switch name = cmp.Or(v.Name, name); v.Kind {
	case plain.Literal:
		text = v.Text
	case plain.Behind:
		text = "${remote_addr}"
	case plain.Source:
		if text = "${" + nginxSources[v.Word] + strings.ReplaceAll(strings.ToLower(v.Text), "-", "_") + "}"; v.Is("peer") && m.plan.Behind != nil {
			text = "${realip_remote_addr}"
		}
	case plain.Join:
		for _, part := range v.Parts {
			text += m.value(part)
		}
	case plain.Group:
		text = m.first(name, []*plain.Cond{m.plan.Matches(v)}, []*plain.Value{v, plain.Empty})
	case plain.First:
		text = m.first(name, v.Conds, v.Parts)
	}
	m.values[v] = text
	return text
}

// deepest keeps a chain of maps well under the 100 variables that nginx reads within one another.
const deepest = 24

// first writes one map for each run of cases that test the same value. Each falls back on the next.
func (m *nginxMaps) first(name string, conds []*plain.Cond, parts []*plain.Value) string {
	if len(conds) == 0 {
		return m.value(parts[0])
	}
	head := conds[0]
	if head.Op == plain.Not && len(conds) == 1 {
		return m.first(name, head.Parts, []*plain.Value{parts[1], parts[0]})
	}
	isOnSame := func(c *plain.Cond) bool { return c.Op == plain.Passes && c.Test.Range == nil && c.Of == head.Of }
	run := slices.IndexFunc(conds, func(c *plain.Cond) bool { return !isOnSame(c) })
	if half := len(conds) / 2; run >= 0 && len(conds) > deepest {
		early := m.first(name, conds[:half], append(slices.Clone(parts[:half]), plain.Empty))
		return m.choose(name, m.plan.Any(conds[:half]...), early, m.first(name, conds[half:], parts[half:]))
	} else if run == 0 {
		return m.choose(name, head, m.value(parts[0]), m.first(name+"_else", conds[1:], parts[1:]))
	} else if run < 0 {
		run = len(conds)
	}
	if run == 1 && head.Test.Present != nil {
		return m.mapped(name, m.value(head.Of), m.value(parts[0]), [2]string{`""`, m.first(name+"_else", conds[1:], parts[1:])})
	}
	var entries [][2]string
	hadPattern := false
	for i, c := range conds[:run] {
		result := m.captured(parts[i], c)
		for _, key := range m.keysOf(c, hadPattern) {
			entries, hadPattern = append(entries, [2]string{key, result}), hadPattern || key[1] == '~'
		}
	}
	return m.mapped(name, m.value(head.Of), m.first(name+"_else", conds[run:], parts[run:]), entries...)
}

// captured writes the groups of an entry's own pattern as $1 and so on.
func (m *nginxMaps) captured(v *plain.Value, matched *plain.Cond) (text string) {
	parts := []*plain.Value{v}
	if v.Kind == plain.Join {
		parts = v.Parts
	}
	// Reading another map could overwrite the captures, so those that come after one get a map of their own.
	isSafe := true
	for _, part := range parts {
		if part.Kind == plain.Group && m.plan.Matches(part) == matched && part.Numbers[0] <= 9 && (isSafe || len(parts) == 1) {
			text += fmt.Sprint("$", part.Numbers[0])
		} else {
			text, isSafe = text+m.value(part), isSafe && part.Kind <= plain.Source
		}
	}
	return text
}

const (
	// longestPlain is the longest text that fits nginx's usual hash bucket.
	longestPlain = 44
	// mostPatterns is how many texts are matched one by one, to keep their letter case. A longer list is looked up.
	mostPatterns = 500
)

// keysOf gives a test's keys. nginx tries plain texts first and ignores their case, so others are written as patterns.
func (m *nginxMaps) keysOf(c *plain.Cond, afterPattern bool) (keys []string) {
	t, isLong := c.Test, len(c.Test.Is) > mostPatterns
	t.Is = slices.DeleteFunc(slices.Clone(t.Is), func(text string) bool {
		hasCase := !t.IgnoreCase && strings.ToLower(text) != strings.ToUpper(text) && !c.Of.Is("method")
		if afterPattern || !plain.IsWord(text) || !isLong && (hasCase || len(text) > longestPlain) || len(text) > 200 {
			return false
		} else if hasCase {
			m.plan.Say("export.nginx_long_list", "most", mostPatterns)
		}
		if slices.Contains([]string{"default", "hostnames", "include", "volatile"}, text) {
			text = `\` + text
		}
		keys = append(keys, `"`+text+`"`)
		return true
	})
	for _, pattern := range plain.Patterns(t) {
		keys = append(keys, `"`+tilde(pattern)+pattern.Source+`"`)
	}
	return keys
}

// choose gives one of two texts by a condition.
func (m *nginxMaps) choose(name string, c *plain.Cond, then, otherwise string) string {
	switch {
	case c.Op == plain.Not:
		return m.choose(name, c.Parts[0], otherwise, then)
	case c.Op == plain.Passes && c.Test.Range != nil:
		return m.mapped(name, m.flag(c), otherwise, [2]string{"1", then})
	case c.Op == plain.Passes && c.Test.Present != nil:
		return m.mapped(name, m.value(c.Of), then, [2]string{`""`, otherwise})
	case c.Op == plain.Passes:
		var entries [][2]string
		for _, key := range m.keysOf(c, false) {
			entries = append(entries, [2]string{key, then})
		}
		return m.mapped(name, m.value(c.Of), otherwise, entries...)
	}
	// The flags of the parts are joined. Only one row of digits makes an All hold, or an Any fail.
	if c.Op == plain.Any {
		then, otherwise = otherwise, then
	}
	var flags, digits string
	for _, part := range c.Parts {
		digit := "0"
		if (part.Op == plain.Not) == (c.Op == plain.Any) {
			digit = "1"
		}
		if part.Op == plain.Not {
			part = part.Parts[0]
		}
		flags, digits = flags+m.flag(part), digits+digit
	}
	if len(digits) > longestPlain {
		digits = `"~^` + digits + `$"`
	}
	return m.mapped(name, flags, otherwise, [2]string{digits, then})
}

// flag is a variable that is 1 where a condition holds, and otherwise 0.
func (m *nginxMaps) flag(c *plain.Cond) string {
	if m.flags[c] != "" {
		return m.flags[c]
	}
	if c.Test.Range == nil {
		m.flags[c] = m.choose(flagName(c), c, "1", "0")
		return m.flags[c]
	}
	var entries [][2]string
	for _, addresses := range c.Test.Range {
		entries = append(entries, [2]string{addresses, "1"})
	}
	from := m.value(c.Of)
	if c.Of.Kind == plain.Join {
		from = m.mapped("address", from, from)
	}
	m.flags[c] = m.table("geo", flagName(c), from, "0", entries)
	return m.flags[c]
}

// flagName says in a word or two what a condition tests.
func flagName(c *plain.Cond) string {
	if c.Op != plain.Passes {
		return "case"
	}
	what := cmp.Or(c.Of.Name, c.Of.Word, "text")
	if c.Of.Kind == plain.Source {
		what = cmp.Or(c.Of.Text, what)
	}
	switch t := c.Test; {
	case t.Present != nil:
		return "has_" + what
	case t.Range != nil:
		return what + "_listed"
	case c.Of.IsChoiceOfTexts() || c.Of.Is("method", "path", "raw_path", "tidy"):
		return what + "_" + slices.Concat(t.Is, t.Prefix, t.Suffix, t.Contains, t.Pattern)[0]
	}
	// The text may be a key.
	return what + "_fits"
}

// counter is the key of a limit's zone. It is never empty, since nginx does not count an empty key.
func (m *nginxMaps) counter(limit *plain.Limit) *plain.Value {
	p := m.plan
	var parts []*plain.Value
	for i, part := range limit.Counter {
		if i > 0 {
			parts = append(parts, p.Literal("|"))
		}
		parts = append(parts, m.bounded(part, len(limit.Counter) == 1))
	}
	if parts == nil {
		return p.Literal("everyone")
	}
	return p.Join(parts...)
}

// bounded keeps only the ends of a long value. A full zone can make room for a key of up to 48 bytes by dropping any
// other such key, so it never refuses a new caller. The "k" keeps a key apart from an address that looks the same.
func (m *nginxMaps) bounded(part plain.Part, isAlone bool) *plain.Value {
	p, v := m.plan, part.Value
	if v.IsAddress() || v.Name == "network" || v.Is("method") || v.IsChoiceOfTexts() && v.IsFilled() {
		return v
	}
	// From version 1.23 nginx joins a repeated header with commas, which would make each second header a new key.
	character, start, end := ".", 15, 32
	if v == p.Key {
		character = "[^,]"
	} else if !isAlone {
		start, end = 64, 64
	}
	p.Say("export.nginx_long_keys")
	long, mark := fmt.Sprintf("^(%[1]s{%[2]d})%[1]s+(%[1]s{%[3]d})", character, start, end), p.Literal("k")
	head, tail, whole := p.Group(v, long, false, 1), p.Group(v, long, false, 2), p.Group(v, "^("+character+"+)", false, 1)
	key := p.First([]*plain.Cond{p.Matches(head), p.Matches(whole)}, p.Join(mark, head, tail), p.Join(mark, whole), cmp.Or(part.Otherwise, mark))
	key.Name = "caller"
	return key
}
