package plain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"ratescope/internal/model/dialect"
	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

// Plan is a server's limits as near as a target can enforce them. A writer that departs from it changes it to match.
type Plan struct {
	Builder
	// Server is the one that was asked for.
	Server *scenario.Server
	Limits []*Limit
	Costs  []Cost
	// Cases say which limits meet on one request. Survey renews them.
	Cases []Case
	// Key is the caller's, and Behind the first address behind proxies, where a limit needs them.
	Key, Behind *Value
	// InOrder is set where a request that a limit refuses has spent from those at earlier stages.
	InOrder bool
	// Dialect is that of the file's answers, where it is more than a status and Retry-After.
	Dialect string

	can    *Abilities
	wanted *policy.Policy
	remarks
}

// Limit is one limit to write. Its embedded fields say only how it counts and refuses.
type Limit struct {
	scenario.Limit
	Covers *Cond
	// Counter has the values that name a request's counter. Without any, all requests share one.
	Counter []Part
	// ID names its counter, in lower-case letters, digits and underscores. Limits that share a budget share it.
	ID string
	// First is the earliest limit with this ID.
	First *Limit
	// Label names the scenario's limit in sentences, and Comment in one harmless line.
	Label, Comment string
	// Rule is its place among the server's limits.
	Rule int
}

// Part is a value that names a counter. Where it is empty, Otherwise stands in for it unless that is nil.
type Part struct{ Value, Otherwise *Value }

// Cost is what the requests on a route spend.
type Cost struct {
	When  *Cond
	Spend int64
}

// New takes a server of a resolved scenario. With joinIPv6, the addresses of one /64 network are one caller.
func New(server *scenario.Server, can *Abilities, joinIPv6 bool) *Plan {
	p := &Plan{Builder: Builder{map[string]*Value{}, map[string]*Cond{}}, Server: server, can: can, wanted: policy.New(server)}
	p.InOrder = can.Spending == InTurn || can.Spending == EitherWay && server.Spending == "in_order"
	l := &lowering{Plan: p, own: map[string]*match.Value{}, known: map[string]lowered{}}
	for i := range server.Values {
		l.own[server.Values[i].Name] = &server.Values[i]
	}
	address := "address"
	if joinIPv6 {
		address += "|network:32,64"
	}
	for i := range server.Limits {
		l.addLimit(i, address)
	}
	l.addCosts()
	p.shareBudgets()
	p.remarkOnServer(joinIPv6)
	return p
}

func (l *lowering) addLimit(index int, address string) {
	wanted := &l.Server.Limits[index]
	limit := &Limit{Rule: index, Label: labelOf(wanted), Comment: Comment(wanted.Title().Text)}
	if !l.fit(limit, wanted) {
		return
	}
	limit.Refusal.Status = int64(dialect.New(l.Server).RefusalStatusOf(&l.wanted.Rules[index]))
	l.lacks = nil
	limit.Covers = l.covers(wanted)
	l.count(limit, wanted, address)
	for _, one := range l.lacks {
		l.loseLack(limit, one)
	}
	if limit.Covers != Never {
		l.Limits = append(l.Limits, limit)
	}
}

func labelOf(limit *scenario.Limit) string { return cmp.Or(limit.Name, limit.Title().Text) }

// count works out whose counter a request spends.
func (l *lowering) count(limit *Limit, wanted *scenario.Limit, address string) {
	by, missing := wanted.By, wanted.WhenMissing
	switch wanted.Scope {
	case "ip":
		by = []string{address}
	case "network":
		by = []string{"address|network:24,48"}
	case "key", "account":
		by, missing = []string{"key"}, "address"
	}
	for _, reference := range by {
		part := Part{Value: l.reference(reference)}
		switch {
		case part.Value == Empty:
			part.Value = l.reference(address)
		case part.Value.Kind == Literal:
			continue
		case part.Value.IsFilled() || strings.HasPrefix(reference, "address"):
		case missing == "skip":
			limit.Covers = l.All(limit.Covers, l.present(part.Value))
		case missing == "address":
			part.Otherwise = l.reference(address)
		}
		limit.Counter = append(limit.Counter, part)
	}
	if wanted.Scope == "account" {
		l.lacking("export.no_accounts", "")
	}
}

func (l *lowering) addCosts() {
	for _, cost := range l.Server.Costs {
		if l.can.Costs {
			l.Costs = append(l.Costs, Cost{l.routes([]string{cost.Route}, Never), cost.Cost})
		}
	}
}

// shareBudgets gives each counter its ID, and makes one limit of those on a budget that count alike.
func (p *Plan) shareBudgets() {
	firsts, taken := map[string]*Limit{}, Names{}
	for _, limit := range p.Limits {
		budget := p.Server.Limits[limit.Rule].Budget
		if limit.First = firsts[budget]; limit.First == nil || budget == "" {
			limit.First, limit.ID, firsts[budget] = limit, taken.Free(cmp.Or(budget, p.shortName(limit))), limit
		} else {
			limit.ID = limit.First.ID
			p.fitToBudget(limit)
		}
		p.checkTerms(limit)
	}
	p.leaveToEarlier()
	var kept []*Limit
	for _, limit := range p.Limits {
		if at := slices.IndexFunc(kept, limit.countsLike); at >= 0 {
			kept[at].Covers = p.Any(kept[at].Covers, limit.Covers)
		} else {
			kept = append(kept, limit)
		}
	}
	p.Limits = kept
	p.Survey()
}

func (p *Plan) shortName(limit *Limit) string {
	wanted := &p.Server.Limits[limit.Rule]
	return cmp.Or(wanted.Name, strings.Join(slices.Concat(wanted.Plans, wanted.Routes[:min(len(wanted.Routes), 1)]), " "), wanted.Scope)
}

func (limit *Limit) countsLike(other *Limit) bool {
	return limit.ID == other.ID && slices.Equal(limit.Counter, other.Counter) && fmt.Sprint(limit.Limit) == fmt.Sprint(other.Limit)
}

// leaveToEarlier takes from a limit the requests that an earlier one on its budget covers too.
func (p *Plan) leaveToEarlier() {
	if !slices.ContainsFunc(p.Limits, func(limit *Limit) bool { return limit.First != limit && !limit.countsLike(limit.First) }) {
		return
	}
	covered := map[*Limit]*Cond{}
	for _, limit := range p.Limits {
		covered[limit] = limit.Covers
	}
	for _, c := range p.survey(false) {
		for i, limit := range c.Limits {
			for _, earlier := range c.Limits[:i] {
				if earlier.ID == limit.ID && !limit.countsLike(earlier) {
					limit.Covers = p.All(limit.Covers, p.Not(covered[earlier]))
				}
			}
		}
	}
}

// Counters lists the first limit of each ID.
func (p *Plan) Counters() (counters []*Limit) {
	seen := map[string]bool{}
	for _, limit := range p.Limits {
		if !seen[limit.ID] {
			seen[limit.ID], counters = true, append(counters, limit)
		}
	}
	return counters
}

// Drop leaves out a limit, and the notes about it.
func (p *Plan) Drop(limit *Limit) {
	p.Limits = slices.DeleteFunc(p.Limits, func(other *Limit) bool { return other == limit })
	p.forgetNotes(limit)
}

// Spacing is the time in which one request's worth of a limit comes back.
func (limit *Limit) Spacing() time.Duration {
	return limit.Period.Length() / time.Duration(limit.Limit.Limit)
}

// Names hands out names of lower-case letters, digits and underscores, each once.
type Names map[string]int

const longestName = 24

var apostrophes = strings.NewReplacer("'", "", "’", "")

// Free is a name as near to the wanted one as is still free.
func (taken Names) Free(wanted string) string {
	words := strings.FieldsFunc(strings.ToLower(apostrophes.Replace(wanted)), func(c rune) bool { return (c < 'a' || c > 'z') && (c < '0' || c > '9') })
	base := strings.Join(words, "_")
	if base == "" || base[0] < 'a' {
		base = "limit" + base
	}
	base = strings.TrimSuffix(base[:min(len(base), longestName)], "_")
	name := base
	for taken[name] > 0 {
		taken[base]++
		name = fmt.Sprint(base, "_", taken[base])
	}
	taken[name] = 1
	return name
}

// Comment keeps of a name only what means nothing to any target, even to a template engine that reads comments.
func Comment(text string) string {
	words := strings.FieldsFunc(apostrophes.Replace(text), func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune(",.()/_-", c)
	})
	kept := []rune(strings.Join(words, " "))
	return string(kept[:min(len(kept), 100)])
}

// Text is a file being written.
type Text struct{ strings.Builder }

// Line adds a formatted line.
func (t *Text) Line(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

// Copy marks the lines that write adds as those to copy into a configuration of one's own.
func (t *Text) Copy(indent, where string, write func()) {
	t.Line("%s# >>> Copy into %s", indent, where)
	write()
	t.Line("%s# <<<", indent)
}
