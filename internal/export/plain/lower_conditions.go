package plain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
)

// covers holds for the requests that a limit applies to, whoever their caller is counted as.
func (l *lowering) covers(limit *scenario.Limit) *Cond {
	parts := []*Cond{l.routes(limit.Routes, Always), l.Not(l.routes(limit.ExceptRoutes, Never)), l.condition(limit.When)}
	if len(limit.Plans) > 0 {
		onPlan := l.test(l.reference("plan"), match.Test{Is: limit.Plans, IgnoreCase: true})
		if parts = append(parts, onPlan); onPlan == Never && l.lacks == nil {
			l.lacking("export.plan_unreached", strings.Join(limit.Plans, ", "))
		}
	}
	return l.All(append(parts, l.Not(l.callers(limit.Exempt)))...)
}

func (l *lowering) condition(c *match.Condition) *Cond {
	if c == nil {
		return Always
	} else if c.Unknown != "" {
		// The plan lists what is unknown.
		return Never
	}
	parts := []*Cond{l.field("host", c.Host), l.routes(c.Routes, Always)}
	for i, t := range [...]*match.Test{c.Path, c.Method, c.Plan, c.Key, c.Address, c.Header, c.Cookie, c.Query, c.Value} {
		parts = append(parts, l.field([...]string{"path", "method", "plan", "key", "address", "header", "cookie", "query", "value"}[i], t))
	}
	for i := range c.All {
		parts = append(parts, l.condition(&c.All[i]))
	}
	if len(c.Any) > 0 {
		var choices []*Cond
		for i := range c.Any {
			choices = append(choices, l.condition(&c.Any[i]))
		}
		parts = append(parts, l.Any(choices...))
	}
	if c.Not != nil {
		parts = append(parts, l.Not(l.condition(c.Not)))
	}
	return l.All(parts...)
}

// field is the test in one of a condition's fields, read as match reads it.
func (l *lowering) field(word string, written *match.Test) *Cond {
	if written == nil {
		return Always
	}
	t, reference := written.AsMeantFor(word), word
	switch word {
	case "value":
		reference = t.Name
	case "header", "cookie", "query":
		reference += ":" + t.Name
	}
	// Many targets can ignore letter case but not change it.
	texts := strings.Join(slices.Concat(t.Is, t.Prefix, t.Suffix, t.Contains, t.Pattern), "")
	if bare, isLower := strings.CutSuffix(reference, "|lower"); isLower && texts == strings.ToLower(texts) && !t.Repeated {
		reference, t.IgnoreCase = bare, true
	}
	start, _, _ := strings.Cut(reference, ":")
	of := l.reference(reference)
	t.Name, t.Repeated = "", t.Repeated && slices.Contains([]string{"header", "cookie", "query", "loose_query"}, start) && !of.Is("raw_host")
	if t.Repeated && !(l.can.Repeated && of.Kind == Source) {
		t.Repeated = false
		l.lacking("export.first_header", match.ShortName(reference))
	}
	return l.test(of, t)
}

// routes holds on any of them, and is none if there are none.
func (l *lowering) routes(written []string, none *Cond) *Cond {
	if len(written) == 0 {
		return none
	}
	var order []string
	patterns := map[string][]string{}
	for _, text := range written {
		route := match.ParseRoute(text)
		methods := strings.Join(route.Methods, " ")
		if patterns[methods] == nil {
			order = append(order, methods)
		}
		patterns[methods] = append(patterns[methods], routePattern(route))
	}
	var choices []*Cond
	for _, methods := range order {
		onPath, byMethod := Always, Always
		if !slices.Contains(patterns[methods], "") {
			onPath = l.test(l.reference("path"), match.Test{Pattern: patterns[methods], IgnoreCase: true})
		}
		if methods != "" {
			byMethod = l.test(l.reference("method"), match.Test{Is: strings.Fields(methods), IgnoreCase: true})
		}
		choices = append(choices, l.All(byMethod, onPath))
	}
	return l.Any(choices...)
}

var wildcards = strings.NewReplacer("\x00\\*", "[^/]+", `\*`, "[^/]*")

// routePattern is for a decoded and tidied path. It is empty for the route that has every path.
func routePattern(route match.Route) string {
	if route.Segments == nil {
		return ""
	}
	pattern := "^"
	for _, segment := range route.Segments {
		if segment == "**" {
			pattern += "(?:/.*)?"
		} else {
			pattern += "/" + wildcards.Replace(regexp.QuoteMeta(segment))
		}
	}
	if route.Exact {
		return pattern + "$"
	}
	return pattern + "(?:/|$)"
}

// callers holds for the addresses, ranges and keys of an exempt list.
func (l *lowering) callers(entries []string) *Cond {
	var addresses, keys match.Test
	hasKeys := false
	for _, entry := range entries {
		start, endsInStar := strings.CutSuffix(entry, "*")
		switch _, isRange := match.ParseRange(entry); {
		case isRange:
			addresses.Range = append(addresses.Range, entry)
			continue
		case endsInStar && start != "" && !strings.Contains(start, "*"):
			keys.Prefix = append(keys.Prefix, start)
		case strings.Trim(entry, "*") == "":
			keys.Present = new(true)
		case strings.Contains(entry, "*"):
			keys.Pattern = append(keys.Pattern, "^"+strings.ReplaceAll(regexp.QuoteMeta(entry), `\*`, ".*")+"$")
		default:
			keys.Is = append(keys.Is, entry)
		}
		hasKeys = hasKeys || entry != ""
	}
	choices := []*Cond{Never}
	if addresses.Range != nil {
		choices = append(choices, l.test(l.reference("address"), addresses))
	}
	if hasKeys {
		choices = append(choices, l.test(l.reference("key"), keys))
	}
	return l.Any(choices...)
}

func (l *lowering) present(v *Value) *Cond { return l.test(v, match.Test{Present: new(true)}) }

// test splits any test into those that a Cond may have.
func (l *lowering) test(of *Value, t match.Test) *Cond {
	if slices.ContainsFunc(t.Is, match.IsHidden) {
		t.Is = slices.DeleteFunc(slices.Clone(t.Is), match.IsHidden)
		l.lacking("export.hidden_keys", "")
	}
	switch passes := t.Passes(); {
	case of.Kind == Literal && passes(of.said):
		return Always
	case of.Kind == Literal:
		return Never
	case of.Kind == First && l.can.NoVariables:
		return l.testEachCase(of, t)
	case of.IsChoiceOfTexts():
		return l.testChoice(of, passes)
	case t.Repeated && t.Present != nil:
		sent, wanted := l.Passes(of, match.Test{Present: new(true), Repeated: true}), *t.Present
		if t.Present = nil; !wanted {
			sent = l.Not(sent)
		}
		return l.Any(sent, l.test(of, t))
	case t.Present != nil && *t.Present && passes(""):
		return Always
	case t.Present != nil && *t.Present:
		return l.Present(of)
	case !t.Repeated && passes(""):
		return l.Any(l.Not(l.Present(of)), l.testText(of, t))
	}
	return l.testText(of, t)
}

func (l *lowering) testText(of *Value, t match.Test) *Cond {
	choices := []*Cond{Never}
	if t.AnyItem = t.AnyItem && !of.Is("raw_host"); t.AnyItem && !(l.can.AnyItem && t.Repeated) {
		if t.Pattern != nil || t.Range != nil {
			l.lacking("export.no_step", cmp.Or(of.Text, of.Word)+"|item")
		}
		t = itemsAsPatterns(t)
	}
	if t.Range != nil {
		choices = append(choices, l.Passes(of, match.Test{Range: ranges(t.Range), AnyItem: t.AnyItem, Repeated: t.Repeated}))
	}
	if !t.Repeated {
		t.Is = slices.DeleteFunc(slices.Clone(t.Is), func(text string) bool { return text == "" })
	}
	t.Range, t.Present = nil, nil
	t.Pattern = slices.DeleteFunc(slices.Clone(t.Pattern), func(pattern string) bool {
		foreign := l.can.PlainPatterns && goOnly.MatchString(strings.TrimPrefix(pattern, "(?i)"))
		if foreign {
			l.lacking("export.no_pattern", pattern)
		}
		return foreign
	})
	if len(t.Is)+len(t.Prefix)+len(t.Suffix)+len(t.Contains)+len(t.Pattern) > 0 {
		choices = append(choices, l.Passes(of, t))
	}
	return l.Any(choices...)
}

// goOnly finds what JavaScript's patterns lack.
var goOnly = regexp.MustCompile(`\(\?[^:P<]|\\[pPAzQC]|\\x\{|\[:`)

func itemsAsPatterns(t match.Test) match.Test {
	const start, end = `(?:^|,)\s*`, `\s*(?:,|$)`
	t.Pattern = slices.Clone(t.Pattern)
	for i, texts := range [][]string{t.Is, t.Prefix, t.Suffix} {
		for _, text := range texts {
			t.Pattern = append(t.Pattern, []string{start, start, ""}[i]+regexp.QuoteMeta(text)+[]string{end, "", end}[i])
		}
	}
	t.Is, t.Prefix, t.Suffix, t.AnyItem = nil, nil, nil, false
	return t
}

// testChoice names the texts that pass.
func (l *lowering) testChoice(of *Value, passes func(string) bool) *Cond {
	var passing, failing []string
	folded, differInCase := map[string]string{}, false
	for _, part := range of.Parts {
		earlier, seen := folded[strings.ToLower(part.Text)]
		folded[strings.ToLower(part.Text)], differInCase = part.Text, differInCase || seen && earlier != part.Text
		if passes(part.said) {
			passing = append(passing, part.Text)
		} else {
			failing = append(failing, part.Text)
		}
	}
	oneOf := func(texts []string) *Cond {
		if slices.Sort(texts); texts == nil {
			return Never
		}
		return l.Passes(of, match.Test{Is: slices.Compact(texts), IgnoreCase: !differInCase})
	}
	if failing == nil || slices.Contains(passing, "") {
		return l.Not(oneOf(failing))
	}
	return oneOf(passing)
}

// testEachCase puts the test inside the value's cases, for a target that has no variables.
func (l *lowering) testEachCase(of *Value, t match.Test) *Cond {
	rest := l.test(of.Parts[len(of.Conds)], t)
	for i, c := range slices.Backward(of.Conds) {
		switch then := l.test(of.Parts[i], t); {
		case then == rest:
		case then == Always:
			rest = l.Any(c, rest)
		default:
			rest = l.Any(l.All(c, then), l.All(l.Not(c), rest))
		}
	}
	return rest
}

// Test holds where a value passes any test, for a writer that builds its own.
func (p *Plan) Test(of *Value, t match.Test) *Cond { return (&lowering{Plan: p}).test(of, t) }
