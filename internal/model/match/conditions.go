package match

import (
	"slices"
	"strings"
)

// All holds when each of the checks does.
func All(checks ...*Check) *Check {
	checks = slices.DeleteFunc(checks, func(c *Check) bool { return c == nil })
	switch len(checks) {
	case 0:
		return nil
	case 1:
		return checks[0]
	}
	return &Check{kind: allOf, parts: checks}
}

// Any holds when one of the checks does, and so never if there are none.
func Any(checks ...*Check) *Check {
	if len(checks) == 1 {
		return checks[0]
	}
	return &Check{kind: anyOf, parts: checks}
}

// Not holds when the check does not.
func Not(check *Check) *Check { return &Check{kind: negation, parts: []*Check{check}} }

// Present holds when a value is not empty.
func Present(value *Expression) *Check {
	return value.present
}

// Condition compiles a condition, which may be nil.
func (p *Program) Condition(c *Condition, field string) *Check {
	if c == nil {
		return nil
	}
	checks := []*Check{p.shortTest("host", c.Host, field), p.AnyRoute(c.Routes, field+".routes")}
	for i, t := range [...]*Test{c.Path, c.Method, c.Plan, c.Key, c.Address, c.Header, c.Cookie, c.Query, c.Value} {
		checks = append(checks, p.shortTest([...]string{"path", "method", "plan", "key", "address", "header", "cookie", "query", "value"}[i], t, field))
	}
	for i := range c.All {
		checks = append(checks, p.Condition(&c.All[i], item(field+".all", i)))
	}
	if len(c.Any) > 0 {
		var alternatives []*Check
		for i := range c.Any {
			alternatives = append(alternatives, p.Condition(&c.Any[i], item(field+".any", i)))
		}
		checks = append(checks, Any(alternatives...))
	}
	if c.Not != nil {
		checks = append(checks, Not(p.Condition(c.Not, field+".not")))
	}
	if c.Unknown != "" {
		checks, p.HasUnknown = append(checks, &Check{kind: untold, gap: &Gap{Reason: c.Unknown}}), true
	}
	return All(checks...)
}

// shortTest compiles the test in one of a condition's fields, and reads it as a person means it for that value.
func (p *Program) shortTest(word string, written *Test, field string) *Check {
	if written == nil {
		return nil
	}
	t, reference := *written, word
	field += "." + word
	if takesName := word == "value" || sources[word].named; takesName != (t.Name != "") {
		code := "match.needless_name"
		if takesName {
			code = "match.needs_name"
		}
		p.fail(code, field)
		return nil
	} else if word == "value" {
		reference = t.Name
	} else if takesName {
		reference += ":" + t.Name
	}
	if t.Repeated {
		needsFull()
	}
	if start, _, _ := strings.Cut(reference, ":"); sources[everyPrefix+start].named && t.Repeated {
		reference = everyPrefix + reference
	} else {
		t.Repeated = false
	}
	if len(t.Is)+len(t.Prefix)+len(t.Suffix)+len(t.Contains)+len(t.Pattern)+len(t.Range) == 0 && t.Present == nil {
		p.warn("match.empty_test", field)
	}
	t = t.AsMeantFor(word)
	p.warnOfLostCauses(word, &t, field)
	return p.test(p.Value(reference, field), t, field)
}

// AsMeantFor spells out what a test means in one of a condition's fields: an address is a range, and *.a.test a suffix.
func (t Test) AsMeantFor(word string) Test {
	switch word {
	case "address":
		t.Range, t.Is = slices.Concat(t.Range, t.Is), nil
	case "method", "plan":
		t.IgnoreCase = true
	case "host":
		names := t.Is
		t.Is, t.Suffix, t.IgnoreCase = nil, slices.Clone(t.Suffix), true
		for _, name := range names {
			if strings.HasPrefix(name, "*.") {
				t.Suffix = append(t.Suffix, name[1:])
			} else {
				t.Is = append(t.Is, name)
			}
		}
	}
	return t
}

func (p *Program) test(value *Expression, t Test, field string) *Check {
	c := &comparison{Test: t, is: make(map[string]bool, len(t.Is))}
	for _, text := range t.Is {
		c.is[c.fold(text)], c.hasHidden = true, c.hasHidden || IsHidden(text)
	}
	for _, text := range t.Prefix {
		c.prefixes.add(c.fold(text))
	}
	for _, text := range t.Suffix {
		c.suffixes.add(c.fold(text))
	}
	for _, text := range t.Contains {
		c.contains = append(c.contains, c.fold(text))
	}
	for _, text := range t.Pattern {
		if pattern := p.pattern(text, t.IgnoreCase, field+".pattern"); pattern != nil {
			c.patterns = append(c.patterns, pattern)
		}
	}
	for _, text := range t.Range {
		if prefix, valid := ParseRange(text); valid {
			c.ranges.add(prefix)
		} else {
			p.fail("match.bad_range", field, "got", text)
		}
	}
	if len(t.Is)+len(t.Prefix)+len(t.Suffix)+len(t.Range) > 1 {
		p.Listed += len(t.Is) + len(t.Prefix) + len(t.Suffix) + len(t.Range)
	}
	isPlain := t.Present == nil && !t.AnyItem && !t.Repeated && !c.hasHidden
	c.isSingle = isPlain && len(t.Is) == 1 && len(t.Prefix)+len(t.Suffix)+len(t.Contains)+len(t.Pattern)+len(t.Range) == 0
	return &Check{kind: testing, value: value, compare: c}
}

// AnyRoute holds for a request on one of the routes. It is nil if there are none.
func (p *Program) AnyRoute(routes []string, field string) *Check {
	if len(routes) == 0 {
		return nil
	}
	var checks []*Check
	for i, written := range routes {
		route := ParseRoute(written)
		p.warnOfRoute(written, &route, item(field, i))
		if p.routes[written] == nil {
			p.routes[written] = p.route(route, field)
			p.Routes++
		}
		checks = append(checks, p.routes[written])
	}
	return Any(checks...)
}

func (p *Program) route(route Route, field string) *Check {
	onPath := &Check{kind: testing, value: p.Value("path|lower", field), compare: &comparison{routes: []Route{route}}}
	if route.Segments == nil {
		// Every path is below the root, even one that a log did not record.
		onPath = &Check{kind: allOf}
	}
	if route.Methods == nil {
		return onPath
	}
	return All(onPath, p.test(p.Value("method", field), Test{Is: route.Methods, IgnoreCase: true}, field))
}

// AnyCaller holds for a caller with one of these addresses, ranges or keys. In a key, "*" stands for any characters.
func (p *Program) AnyCaller(entries []string, field string) *Check {
	var addresses, keys Test
	var wildcards []string
	for i, entry := range entries {
		prefix, endsInStar := strings.CutSuffix(entry, "*")
		switch _, isRange := ParseRange(entry); {
		case isRange:
			addresses.Range = append(addresses.Range, entry)
		case endsInStar && prefix != "" && !strings.Contains(prefix, "*"):
			keys.Prefix = append(keys.Prefix, prefix)
		case strings.Contains(entry, "*"):
			wildcards = append(wildcards, entry)
		case entry != "":
			keys.Is = append(keys.Is, entry)
		}
		p.warnOfCaller(entry, item(field, i))
	}
	var checks []*Check
	if addresses.Range != nil {
		checks = append(checks, p.test(p.Address, addresses, field))
	}
	if keys.Is != nil || keys.Prefix != nil || wildcards != nil {
		check := p.test(p.Key, keys, field)
		check.compare.wildcards = wildcards
		checks = append(checks, check)
	}
	return Any(checks...)
}

// AnyPlan holds for a caller on one of the plans. It is nil if there are none.
func (p *Program) AnyPlan(names []string, field string) *Check {
	if len(names) == 0 {
		return nil
	}
	t := Test{Is: names, IgnoreCase: true}
	p.warnOfLostCauses("plan", &t, field)
	return p.test(p.Plan, t, field)
}

func (p *Program) pattern(written string, ignoreCase bool, field string) *pattern {
	flags := ""
	if ignoreCase {
		flags = "(?i)"
	}
	pattern, err := compilePattern(flags + written)
	if err != nil {
		p.fail("match.bad_pattern", field, "detail", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return pattern
}
