package tune

import (
	"slices"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
)

// This file writes what a log shows about its callers as a policy: where their keys are, their proxies and their plans.

// caller says how a server can know the callers as the log was read.
func (l *Log) caller() (caller match.Caller) {
	if l.sorter != nil && l.tape == nil {
		caller = l.sorter.sides[0].Server.Caller
		if place, known := placeOf(string(l.sorter.keyPart)); known {
			caller.Key = place
		}
	}
	if place, known := l.keyPlace(); known {
		caller.Key = place
	}
	if l.selection.Hop > 0 {
		caller.Hops, caller.Proxies = int64(l.selection.Hop), l.trustedProxies()
	}
	return caller
}

// keyPlace is where a request carries the field that names the callers, if the field's name tells.
func (l *Log) keyPlace() (match.KeyPlace, bool) {
	at := slices.IndexFunc(l.files, func(f File) bool { return f.Key != "" })
	if field := l.selection.field(); at < 0 || field == "" {
		// Only a query's argument is found without being a field.
		return match.KeyPlace{Query: field}, field != ""
	}
	return placeOf(l.files[at].Key)
}

// placeOf reads the names that logs give to a header, a cookie or an argument.
func placeOf(field string) (match.KeyPlace, bool) {
	lower := strings.ToLower(field)
	for _, start := range []string{"cookie_", "cookie:", "arg_", "query:"} {
		if strings.HasPrefix(lower, start) && start[0] == 'c' {
			return match.KeyPlace{Cookie: field[len(start):]}, true
		} else if strings.HasPrefix(lower, start) {
			return match.KeyPlace{Query: field[len(start):]}, true
		}
	}
	name, isHeader := lower, strings.HasPrefix(lower, "x_") || strings.HasPrefix(lower, "x-") || lower == "authorization"
	if _, after, nested := strings.Cut(lower, "headers."); nested {
		name, isHeader = after, true
	}
	for _, start := range []string{"http_", "header:", "cs("} {
		if after, found := strings.CutPrefix(lower, start); found {
			name, isHeader = strings.TrimSuffix(after, ")"), true
		}
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' })
	for i, word := range words {
		words[i] = strings.Replace(strings.ToUpper(word[:1])+word[1:], "Api", "API", 1)
	}
	return match.KeyPlace{Header: strings.Join(words, "-")}, isHeader
}

// maxListedProxies is how many proxies are listed one by one. More are listed by their networks.
const maxListedProxies = 16

// trustedProxies are the addresses that forwarded requests. Anyone can send the header, so if private addresses forwarded
// nearly all, only those are trusted, and otherwise only those with a fair part.
func (l *Log) trustedProxies() (proxies []string) {
	senders, private := l.proxySenders(), 0
	for _, s := range senders {
		private += s.requests * oneIf(isPrivate(s.address))
	}
	senders = slices.DeleteFunc(senders, func(s sender) bool {
		_, isAddress := match.ParseAddress(s.address)
		return !isAddress || !isPrivate(s.address) && (private*10 >= l.proxied*9 || s.requests*len(l.proxies)*20 < l.proxied)
	})
	for _, s := range senders {
		if proxies = append(proxies, normalSource(s.address)); len(senders) > maxListedProxies {
			proxies[len(proxies)-1] = match.Network(s.address, 24, 48)
		}
	}
	if slices.Sort(proxies); proxies == nil {
		// The log does not give the address that connected.
		return []string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"}
	}
	return slices.Compact(proxies)
}

// callerNotes say what a scenario from this log could not learn from it.
func (l *Log) callerNotes() (notes []string) {
	if _, known := l.keyPlace(); !known && l.selection.field() != "" && l.sorter == nil {
		notes = append(notes, message.New("tune.scenario.key", "field", l.selection.By).Text)
	}
	if l.selection.Hop > 0 {
		notes = append(notes, message.New("tune.scenario.proxies").Text)
	}
	return notes
}

// groupServer has each group's recommendation as a limit of one server.
func (l *Log) groupServer(groups []Group) (server scenario.Server, notes []string) {
	server = scenario.Server{Name: message.New("tune.scenario.groups", "group", l.selection.Group).Text, Caller: l.caller()}
	server.Limits = []scenario.Limit{}
	for _, g := range groups {
		if len(g.Candidates) == 0 {
			notes = append(notes, g.Name+": "+g.Answer[0].Text)
			continue
		}
		limit := g.Candidates[0].Limits[0]
		if limit.Name = g.Name; l.selection.Group != "route" {
			limit.Plans = []string{g.Name}
		}
		if l.takesPlans() && g.value == "" {
			limit.Plans, limit.When = nil, &match.Condition{Plan: &match.Test{Present: new(false)}}
		}
		server.Limits = append(server.Limits, limit)
	}
	if l.sorter != nil {
		server.Values = l.sorter.sides[0].Server.Values
	}
	if l.takesPlans() {
		server.Plans = l.sorter.sides[0].Server.Plans
	} else if l.selection.Group != "route" {
		notes = append(notes, l.writePlans(&server, groups)...)
	}
	return server.WithKeysHidden(), notes
}

func (l *Log) takesPlans() bool { return l.sorter != nil && l.selection.Group == "plan" }

// writePlans finds a condition for each group: the field itself if a request carries it, and else what its keys have in common.
func (l *Log) writePlans(server *scenario.Server, groups []Group) (notes []string) {
	field := l.selection.groupField()
	if at := slices.IndexFunc(l.files, func(f File) bool { return len(f.Wanted) > 0 && f.Wanted[0] != "" }); at >= 0 {
		field = l.files[at].Wanted[0]
	}
	place, isPart := placeOf(field)
	reference := place.Reference()
	if strings.TrimPrefix(strings.ToLower(field), "http_") == "host" {
		reference, isPart = "raw_host", true
	}
	keyless, keys := 0, 0
	for _, g := range groups {
		keyless, keys = keyless+oneIf(g.hasKeyless), keys+len(g.keys)
	}
	var listed, untold []string
	for i, g := range groups {
		when := &match.Condition{}
		switch prefix := prefixOf(groups, i); {
		case isPart && g.value == "":
			when.Value = &match.Test{Name: reference, Present: new(false)}
		case isPart:
			when.Value = &match.Test{Name: reference, Is: []string{g.value}, IgnoreCase: true}
		case g.hasKeyless && keyless > 1 || l.keyName() == "" || keys > scenario.MaxListed/2 && prefix == "" && g.keys != nil:
			when.Unknown, untold = message.New("tune.scenario.untold_plan", "field", field).Text, append(untold, g.Name)
		case prefix != "":
			when.Key = &match.Test{Prefix: []string{prefix}}
		case g.keys != nil:
			when.Key, listed = &match.Test{Is: g.keys}, append(listed, g.Name)
		default:
			when.Key = &match.Test{}
		}
		if when.Key != nil && g.hasKeyless {
			when.Key.Present = new(false)
		}
		server.Plans = append(server.Plans, match.Plan{Name: g.Name, When: when})
	}
	sorting.Stable(server.Plans, func(a, b match.Plan) int { return len(a.When.Unknown) - len(b.When.Unknown) })
	if untold != nil {
		return []string{message.New("tune.scenario.untold_plans", "plans", strings.Join(untold, ", ")).Text}
	}
	if listed != nil {
		notes = append(notes, message.New("tune.scenario.listed_plans", "plans", strings.Join(listed, ", ")).Text)
	}
	// A caller who fits no plan must not go unlimited, so it gets the one with the lowest rate.
	if lowest := lowestPlan(server.Limits); lowest != "" {
		at := slices.IndexFunc(server.Plans, func(plan match.Plan) bool { return plan.Name == lowest })
		server.Plans = append(slices.Delete(server.Plans, at, at+1), match.Plan{Name: lowest})
		notes = append(notes, message.New("tune.scenario.default_plan", "plan", lowest).Text)
	}
	return notes
}

// lowestPlan prefers a plan that counts by address, since a caller can make up any number of keys.
func lowestPlan(limits []scenario.Limit) string {
	if len(limits) == 0 {
		return ""
	}
	return slices.MinFunc(limits, func(a, b scenario.Limit) int {
		if a.Scope != b.Scope {
			return oneIf(a.Scope == "key") - oneIf(b.Scope == "key")
		}
		return oneIf(float64(a.Limit)/float64(a.Period) > float64(b.Limit)/float64(b.Period))*2 - 1
	}).Name
}

// maxPrefix bounds the start of a key that is written out.
const maxPrefix = 20

// prefixOf is a start such as pro_ that all of a group's keys have, and no other group's. It has no digit, and so no secret.
func prefixOf(groups []Group, index int) string {
	keys := groups[index].keys
	for end := 0; keys != nil && end < min(len(keys[0])-1, maxPrefix) && keys[0][end]-'0' > 9; end++ {
		prefix := keys[0][:end+1]
		has := func(key string) bool { return strings.HasPrefix(key, prefix) }
		if slices.ContainsFunc(keys, func(key string) bool { return !has(key) }) {
			break
		}
		isShared := false
		for other, g := range groups {
			isShared = isShared || other != index && slices.ContainsFunc(g.keys, has)
		}
		if !isShared && strings.ContainsAny(prefix[end:], "_-.:") {
			return prefix
		}
	}
	return ""
}
