package nginx

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/model/match"
)

const mostPlans = 64

// choosePlanTable marks the map or geo block whose results the most zones' keys depend on, if those are plain words.
func (t *translation) choosePlanTable() {
	var found []*table
	dependents := map[*table]int{}
	for _, z := range t.zoneList {
		seen := map[*table]bool{}
		var visit func(text string, isTested bool)
		visit = func(text string, isTested bool) {
			for _, used := range variableUse.FindAllString(text, -1) {
				m := t.tables[strings.ToLower(strings.Trim(used, "${}"))]
				if m == nil || seen[m] {
					continue
				}
				if seen[m] = true; isTested && m.givesWords() {
					found, dependents[m] = append(found, m), dependents[m]+1
				}
				visit(m.from, true)
				visit("$"+strings.Join(m.uses, " $"), false)
			}
		}
		if z.used {
			visit(z.key, false)
		}
	}
	// A switch that only exempts callers from one zone reads better as a condition.
	found = slices.DeleteFunc(distinct(found), func(m *table) bool {
		return m.isAboutRoutes(t, 0) || m.isSwitch() && (dependents[m] < 2 || m.keyword() == "geo" && len(m.entries) < 2)
	})
	if len(found) > 0 {
		slices.MaxFunc(found, func(a, b *table) int { return cmp.Compare(dependents[a], dependents[b]) }).sortsCallers = true
	}
}

func (m *table) results() (results []string) {
	for _, e := range append(slices.Clone(m.entries), m.otherwise) {
		results = append(results, e.result)
	}
	return distinct(results)
}

func (m *table) givesWords() bool {
	results := m.results()
	return len(results) > 1 && len(results) <= mostPlans && !slices.ContainsFunc(results, func(result string) bool {
		return strings.ContainsAny(result, "$*,") || shown(result) != result || len(result) > 40
	})
}

func isFlag(result string) bool {
	return strings.Trim(result, "0123456789") == "" || slices.Contains([]string{"yes", "no", "on", "off", "true", "false"}, strings.ToLower(result))
}

func (m *table) isSwitch() bool {
	return !slices.ContainsFunc(m.results(), func(result string) bool { return !isFlag(result) })
}

// isAboutRoutes reports whether a table looks at what is asked for, and not only at who asks.
func (m *table) isAboutRoutes(t *translation, depth int) bool {
	return depth > 4 || slices.ContainsFunc(variableUse.FindAllString(m.from, -1), func(used string) bool {
		name := strings.ToLower(strings.Trim(used, "${}"))
		if inner := t.tables[name]; inner != nil {
			return inner.isAboutRoutes(t, depth+1)
		}
		kind, _, _ := strings.Cut(name, "_")
		return name == "http_host" || !slices.Contains([]string{"http", "cookie", "arg", "remote", "realip"}, kind)
	})
}

// adoptPlans makes a table's results the policy's plans.
func (t *translation) adoptPlans(v *value) {
	if v.kind != isChosen || slices.ContainsFunc(v.parts, func(result *value) bool { return result.kind != isLiteral }) {
		return
	}
	t.plan, v.plans = v, map[string]string{}
	taken := map[string]bool{}
	for _, result := range v.parts {
		name := strings.TrimSpace(result.text)
		if _, named := v.plans[result.text]; named {
			continue
		} else if name == "" {
			name = "other"
		} else if isFlag(name) {
			name = v.name + " " + name
		}
		for taken[strings.ToLower(name)] {
			name += "'"
		}
		v.plans[result.text], taken[strings.ToLower(name)] = name, true
	}
}

// planNames are in the table's order, with that of its default last.
func (t *translation) planNames() (names []string) {
	last := t.plan.plans[t.plan.parts[len(t.plan.parts)-1].text]
	for _, result := range t.plan.parts {
		if name := t.plan.plans[result.text]; name != last {
			names = append(names, name)
		}
	}
	return append(distinct(names), last)
}

func (b *builder) plans() (plans []match.Plan) {
	names, then := b.planNames(), map[int]*cond{}
	for _, name := range names[:len(names)-1] {
		for i, result := range b.plan.parts {
			if then[i] != nil {
				then[i] = ignored
			} else if b.plan.plans[result.text] == name {
				then[i] = always
			}
		}
		plans = append(plans, match.Plan{Name: name, When: b.condition(b.plan.choice.when(then, false))})
	}
	return append(plans, match.Plan{Name: names[len(names)-1]})
}
