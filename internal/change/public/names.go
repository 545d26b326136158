package public

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/change/table"
	"ratescope/internal/message"
	"ratescope/internal/message/locale"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
)

// NamesCustomers reports whether a server was read from Kong's consumers. Kong has no plans, so each is named after a
// consumer, and a limit may be too. It does not go by the server's name, which a writer may change.
func NamesCustomers(server *scenario.Server) bool {
	return server.Dialect == "kong" && server.Caller.Key.Value != ""
}

// Numbered gives "Plan 1" and so on for each plan that is named after a customer, by its name in lower case.
// It leaves out those that the writer has named or made public.
func Numbered(server *scenario.Server, own map[string]string, translator message.Translator) map[string]string {
	numbered := map[string]string{}
	for i, plan := range server.Plans {
		listsKeys := plan.When != nil && plan.When.Key != nil && plan.When.Key.Is != nil
		isPublic := server.Docs != nil && table.IsListed(plan.Name, server.Docs.Public)
		if name := strings.ToLower(plan.Name); NamesCustomers(server) && listsKeys && name != "consumer" && !isPublic && own[name] == "" {
			numbered[name] = translator.Say(message.New("table.plan")) + " " + strconv.Itoa(i+1)
		}
	}
	return numbered
}

// NumberedNote tells the writer which number stands for which plan.
func NumberedNote(numbered map[string]string) message.Message {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(numbered)) {
		pairs = append(pairs, name+" ("+numbered[name]+")")
	}
	return message.New("docs.numbered_plans", "names", strings.Join(pairs, ", "))
}

// ownNames are the writer's in one language, or else in English, by the policy's names in lower case.
func ownNames(docs *scenario.Docs, tag string) map[string]string {
	names := map[string]string{}
	if docs == nil {
		return names
	}
	for _, wanted := range [...]string{message.English.Tag, tag} {
		for _, text := range docs.Text {
			if translator, err := locale.Load(text.Lang); err == nil && translator.Tag == wanted {
				for _, name := range slices.Sorted(maps.Keys(text.Names)) {
					names[strings.ToLower(name)] = text.Names[name]
				}
			}
		}
	}
	return names
}

// publishNames takes customers' names out of the public server. A plan that is only named may be one customer's in any
// policy, so the writer's name for it replaces the policy's.
func (c *cutter) publishNames(translator message.Translator) {
	c.Names = ownNames(c.written.Docs, translator.Tag)
	c.Numbered = Numbered(&c.written, c.Names, translator)
	for _, hidden := range c.HiddenPlans {
		delete(c.Numbered, strings.ToLower(hidden))
	}
	maps.Copy(c.Names, c.Numbered)
	for _, outcome := range c.Outcomes {
		for i, met := range outcome.Limits {
			outcome.Limits[i].Plans = c.titles(met.Plans)
		}
		copy(outcome.WithheldPlans, c.titles(outcome.WithheldPlans))
	}
	var taken []string
	for _, plan := range c.Server.Plans {
		taken = append(taken, plan.Name)
	}
	renamed := map[string]string{}
	for _, plan := range c.Server.Plans {
		own := c.Names[strings.ToLower(plan.Name)]
		if own == "" || !IsOnlyNamed(plan) || strings.EqualFold(own, plan.Name) {
			continue
		}
		name := own
		for n := 2; table.IsListed(name, taken); n++ {
			name = own + " " + strconv.Itoa(n)
		}
		renamed[plan.Name], taken = name, append(taken, name)
	}
	for _, name := range renamed {
		delete(c.Names, strings.ToLower(name))
	}
	renamePlans(&c.Server, renamed)
	if !NamesCustomers(&c.written) {
		return
	}
	var budgets []string
	for i := range c.Server.Limits {
		limit := &c.Server.Limits[i]
		limit.Name = c.Names[strings.ToLower(limit.Name)]
		if limit.Name != "" {
			c.Names[strings.ToLower(limit.Name)] = limit.Name
		}
		if limit.Budget != "" {
			budgets = append(budgets, limit.Budget)
			limit.Budget = "budget " + strconv.Itoa(slices.Index(budgets, limit.Budget)+1)
		}
	}
}

// takeNames gives a public server's plans the names that a document has for them. A gateway's file lacks the writer's
// names, and the number of a customer's plan means nothing. Such plans are paired by their limits, and then in their order.
func takeNames(server *scenario.Server, document scenario.Server, operations []Operation, numbered map[string]string) {
	numbers := slices.Collect(maps.Values(numbered))
	unpaired := func(one, other []match.Plan) (names []string) {
		for _, plan := range one {
			isInBoth := slices.ContainsFunc(other, func(known match.Plan) bool { return known.Name == plan.Name })
			if IsOnlyNamed(plan) && (!isInBoth || slices.Contains(numbers, plan.Name)) {
				names = append(names, plan.Name)
			}
		}
		return names
	}
	own, theirs, renamed := unpaired(server.Plans, document.Plans), unpaired(document.Plans, server.Plans), map[string]string{}
	ownLimits, theirLimits := limitsByPlan(*server, own, operations), limitsByPlan(document, theirs, operations)
	for _, mustBeAlike := range [...]bool{true, false} {
		own = slices.DeleteFunc(own, func(name string) bool {
			at := slices.IndexFunc(theirs, func(other string) bool { return !mustBeAlike || theirLimits[other] == ownLimits[name] })
			if at >= 0 {
				renamed[name] = theirs[at]
				theirs = slices.Delete(theirs, at, at+1)
			}
			return at >= 0
		})
	}
	// A plan that the document lacks may have the number that another has just taken.
	for _, name := range own {
		if slices.Contains(slices.Collect(maps.Values(renamed)), name) {
			renamed[name] = name + "'"
		}
	}
	renamePlans(server, renamed)
}

// limitsByPlan has a text for each of some plans, which is equal for those that meet the same limits on each operation.
func limitsByPlan(server scenario.Server, plans []string, operations []Operation) map[string]string {
	p, texts := policyOf(server), map[string]string{}
	classifier := p.NewClassifier()
	for _, plan := range plans {
		var all [][]string
		for _, o := range operations {
			r := match.Request{Method: o.Method, Host: o.Host, Path: o.Path, Peer: match.UsualAddress, Plan: plan}.WithKey(server.Caller.Key, strangersKey)
			var terms []string
			for _, met := range classifier.Classify(&r).Limits {
				terms = append(terms, p.Rules[met.Rule].ScopedTerms().Text)
			}
			slices.Sort(terms)
			all = append(all, terms)
		}
		texts[plan] = asText(all)
	}
	return texts
}

// renamePlans changes a public server, and nothing that it shares with the whole one.
func renamePlans(server *scenario.Server, renamed map[string]string) {
	names := func(old []string) []string {
		fresh := slices.Clone(old)
		for i, name := range old {
			if own, found := renamed[name]; found {
				fresh[i] = own
			}
		}
		return fresh
	}
	var within func(*match.Condition) *match.Condition
	within = func(old *match.Condition) *match.Condition {
		if old == nil {
			return nil
		}
		fresh := *old
		if old.Plan != nil {
			fresh.Plan = new(*old.Plan)
			fresh.Plan.Is = names(old.Plan.Is)
		}
		fresh.Not, fresh.All, fresh.Any = within(old.Not), slices.Clone(old.All), slices.Clone(old.Any)
		for _, list := range [...][]match.Condition{fresh.All, fresh.Any} {
			for i := range list {
				list[i] = *within(&list[i])
			}
		}
		return &fresh
	}
	for i, plan := range server.Plans {
		server.Plans[i].Name = names([]string{plan.Name})[0]
	}
	for i := range server.Limits {
		limit := &server.Limits[i]
		limit.Plans, limit.When = names(limit.Plans), within(limit.When)
	}
	for i, denial := range server.Denied {
		server.Denied[i].When = within(denial.When)
	}
	for i, unknown := range server.Unknown {
		server.Unknown[i].When = within(unknown.When)
	}
}

// titles are what readers call some of the whole policy's plans.
func (c *cutter) titles(plans []string) (titles []string) {
	for _, plan := range plans {
		if own := c.Names[strings.ToLower(plan)]; own != "" {
			plan = own
		}
		titles = append(titles, plan)
	}
	return titles
}
