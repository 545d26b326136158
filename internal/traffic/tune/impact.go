package tune

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"ratescope/internal/change/table"
	"ratescope/internal/message"
	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
)

// Impact is what a change of policy does to a log's requests, at their arrival times and with no retries.
type Impact struct {
	Effect
	Callers int `json:"callers"`
	// CallersNewlyHit counts those with a request newly refused, and CallersFirstHit those of them that had no refusal before.
	CallersNewlyHit int `json:"callers_newly_hit"`
	CallersFirstHit int `json:"callers_first_hit"`
	// Summary says the figures in sentences, the answer first.
	Summary  []message.Message `json:"summary"`
	Unknowns []Unknown         `json:"unknowns,omitempty"`
	// Logged sets the old policy's replay beside the gateway's own refusals, where the log holds any.
	Logged *Logged `json:"logged,omitempty"`
	// Plans has a row for each plan, and Rows one for each plan and route. Both have the worst first.
	Plans []Row `json:"plans"`
	Rows  []Row `json:"rows"`
	// Hit has the callers that are newly hit, worst first.
	Hit []NewlyHit `json:"hit"`
	// Hours has the 24 hours of the day in UTC, with all days added up.
	Hours []Hour `json:"hours"`
	// Fields are the log's own.
	Fields   []string          `json:"fields"`
	HowRead  []message.Message `json:"reading"`
	Warnings []message.Message `json:"warnings"`
}

// Effect counts some requests under both policies.
type Effect struct {
	Requests int `json:"requests"`
	// Unknown counts those whose fate under either policy cannot be told. They are in none of the counts below.
	Unknown       int `json:"unknown"`
	RefusedBefore int `json:"refused_before"`
	RefusedAfter  int `json:"refused_after"`
	// NewlyRefused is by how much each caller's refusals on each route grow, added up. A refusal that only moves from one
	// of a caller's requests to the next is not new.
	NewlyRefused int `json:"newly_refused"`
	// WouldRefuse counts the admitted requests that a dry run of the new policy would have refused.
	WouldRefuse   int `json:"would_refuse,omitempty"`
	DelayedBefore int `json:"delayed_before,omitempty"`
	DelayedAfter  int `json:"delayed_after,omitempty"`
}

func (e *Effect) add(other Effect) {
	*e = Effect{
		e.Requests + other.Requests, e.Unknown + other.Unknown, e.RefusedBefore + other.RefusedBefore, e.RefusedAfter + other.RefusedAfter,
		e.NewlyRefused + other.NewlyRefused, e.WouldRefuse + other.WouldRefuse, e.DelayedBefore + other.DelayedBefore,
		e.DelayedAfter + other.DelayedAfter,
	}
}

// Of is some of the requests whose fate is known, as a Count.
func (e *Effect) Of(refused int) Count { return Count{e.Requests - e.Unknown, refused} }

func worse(a, b *Effect) int {
	return cmp.Or(b.NewlyRefused-a.NewlyRefused, b.RefusedAfter-a.RefusedAfter, b.RefusedBefore-a.RefusedBefore, b.Requests-a.Requests)
}

// Row is a plan, on one of the policies' routes or on all.
type Row struct {
	Plan  string `json:"plan"`
	Route string `json:"route,omitempty"`
	Effect
	// ShareBefore and ShareAfter are the refused part of the requests whose fate is known.
	ShareBefore     float64 `json:"share_before"`
	ShareAfter      float64 `json:"share_after"`
	CallersNewlyHit int     `json:"callers_newly_hit"`
}

// NewlyHit is a caller that gets refusals which it did not get before.
type NewlyHit struct {
	Caller string `json:"caller"`
	Plan   string `json:"plan"`
	Effect
	// The rest describes the requests that only the new policy refuses. Routes has the commonest three.
	Routes []Route   `json:"routes"`
	Agent  string    `json:"agent,omitempty"`
	First  time.Time `json:"first"`
	Last   time.Time `json:"last"`
}

// Hour is one hour of the day.
type Hour struct {
	Requests      int `json:"requests"`
	RefusedBefore int `json:"refused_before"`
	RefusedAfter  int `json:"refused_after"`
}

// comparison is a tape as both policies decide it.
type comparison struct {
	// byVisit follows the visits, and byCaller the callers.
	byVisit  []Effect
	byCaller []*details
	hours    [24]Hour
	unknowns unknownCounts
	logged   Logged
}

// Impact plays two servers, as Try does. It lists at most top callers, or all of them if top is negative.
func (l *Log) Impact(before, after scenario.Server, top int) (*Impact, error) {
	servers := []scenario.Server{before, after}
	if err := l.checkServers(servers); err != nil {
		return nil, err
	}
	var c *comparison
	var spread *int
	var errs [2]error
	l.parallel(2, func(job int) {
		if job == 0 {
			c, errs[0] = l.compare(before, after)
		} else {
			spread, errs[1] = l.playSpread(1, after)
		}
	})
	report := l.report(nil)
	impact := &Impact{
		Callers: len(l.callers), Hours: c.hours[:], Unknowns: l.explain(c.unknowns), Logged: c.logged.ifAny(),
		Fields: append([]string{}, l.fields()...), HowRead: report.HowRead, Warnings: report.Warnings,
	}
	l.addUp(impact, c, cmp.Or(top, DefaultTop))
	impact.Summary = impact.sentences(l.span())
	if spread != nil && *spread != impact.RefusedAfter && impact.Unknown == 0 {
		impact.Summary = append(impact.Summary, message.New("diff.impact.spread", "refused", *spread))
	}
	for _, caveat := range slices.Concat(l.caveats(0), l.caveats(1)) {
		if !slices.ContainsFunc(impact.Warnings, func(m message.Message) bool { return m.Text == caveat.Text }) {
			impact.Warnings = append(impact.Warnings, caveat)
		}
	}
	return impact, errors.Join(errs[:]...)
}

func (l *Log) compare(before, after scenario.Server) (*comparison, error) {
	c := &comparison{byVisit: make([]Effect, len(l.sorter.visits)), byCaller: make([]*details, len(l.callers)), unknowns: unknownCounts{}}
	old, next := l.newPlayer(0, before), l.newPlayer(1, after)
	return c, l.each(false, func(r *played) {
		old.decide(r)
		next.decide(r)
		own, at := &c.byVisit[r.source], &c.hours[r.at/hour%24]
		own.Requests++
		at.Requests++
		if old.unknown() || next.unknown() {
			own.Unknown++
			c.unknowns[cmp.Or(old.request.Class.Unknown, next.request.Class.Unknown)]++
			return
		}
		c.logged.add(old.wasRefused(r.status), old.refused())
		own.RefusedBefore += oneIf(old.refused())
		at.RefusedBefore += oneIf(old.refused())
		own.RefusedAfter += oneIf(next.refused())
		at.RefusedAfter += oneIf(next.refused())
		own.WouldRefuse += oneIf(next.verdict.WouldRefuse > 0)
		own.DelayedBefore += oneIf(old.verdict.Delay > 0)
		own.DelayedAfter += oneIf(next.verdict.Delay > 0)
		if next.refused() && !old.refused() {
			caller := l.sorter.visits[r.source].caller
			c.byCaller[caller] = c.byCaller[caller].with(&r.request)
		}
	})
}

// addUp sums the visits by caller, by plan, and by plan and route.
func (l *Log) addUp(impact *Impact, c *comparison, top int) {
	type cell struct {
		plan, route string
		caller      uint32
	}
	cells, routes := map[cell]*Effect{}, l.routeTitles()
	for i, v := range l.sorter.visits {
		at := cell{l.planTitle(l.sorter.viewsOf(uint32(i))), routes[v.route], v.caller}
		if cells[at] == nil {
			cells[at] = new(Effect)
		}
		cells[at].add(c.byVisit[i])
	}
	rows, hit, hitOn := map[[2]string]*Row{}, make([]NewlyHit, len(l.callers)), map[cell]bool{}
	for at, effect := range cells {
		effect.NewlyRefused = max(effect.RefusedAfter-effect.RefusedBefore, 0)
		impact.add(*effect)
		own := &hit[at.caller]
		// Of the plans on which a caller is hit, the first by name stands for it.
		if own.add(*effect); effect.NewlyRefused > 0 && (own.Plan == "" || at.plan < own.Plan) {
			own.Plan = at.plan
		}
		for _, route := range []string{at.route, ""} {
			name, counted := [2]string{at.plan, route}, cell{at.plan, route, at.caller}
			if rows[name] == nil {
				rows[name] = &Row{Plan: at.plan, Route: route}
			}
			if rows[name].add(*effect); effect.NewlyRefused > 0 && !hitOn[counted] {
				hitOn[counted] = true
				rows[name].CallersNewlyHit++
			}
		}
	}
	for _, row := range rows {
		known := row.Requests - row.Unknown
		if row.ShareBefore, row.ShareAfter = share(row.RefusedBefore, known), share(row.RefusedAfter, known); row.Route == "" {
			impact.Plans = append(impact.Plans, *row)
		} else {
			impact.Rows = append(impact.Rows, *row)
		}
	}
	for _, list := range [][]Row{impact.Plans, impact.Rows} {
		sorting.Sort(list, func(a, b Row) int {
			return cmp.Or(worse(&a.Effect, &b.Effect), strings.Compare(a.Plan+a.Route, b.Plan+b.Route))
		})
	}
	l.listHit(impact, hit, c, top)
}

func (l *Log) listHit(impact *Impact, all []NewlyHit, c *comparison, top int) {
	var order []int
	for i := range all {
		if all[i].NewlyRefused > 0 {
			order = append(order, i)
			impact.CallersFirstHit += oneIf(all[i].RefusedBefore == 0)
		}
	}
	sorting.Stable(order, func(a, b int) int { return worse(&all[a].Effect, &all[b].Effect) })
	if impact.CallersNewlyHit, impact.Hit = len(order), []NewlyHit{}; top >= 0 {
		order = order[:min(len(order), top)]
	}
	for _, i := range order {
		hit, d := all[i], c.byCaller[i]
		hit.Caller, hit.First, hit.Last = l.name(&l.callers[i]), instant(d.first), instant(d.last)
		hit.Routes, hit.Agent = l.habits(&l.callers[i], d)
		impact.Hit = append(impact.Hit, hit)
	}
}

func (l *Log) planTitle(views []view) string {
	before, after := l.sorter.classes[views[0].class], l.sorter.classes[views[1].class]
	switch {
	case l.sorter.plan < 0:
		return everyone()
	case before.Plan+after.Plan == "" && cmp.Or(before.Unknown, after.Unknown) != nil:
		return unknownTitle()
	}
	return table.PlanTitle(before.Plan, after.Plan)
}

func everyone() string     { return message.New("table.everyone").Text }
func unknownTitle() string { return message.New("diff.impact.not_known").Text }

// routeTitles names each set of answers about a route, by the examples that get the same.
func (l *Log) routeTitles() []string {
	s := l.sorter
	policies := []*policy.Policy{s.sides[0].Policy, s.sides[1].Policy}
	examples, _ := policy.Examples(false, policies...)
	v, marked := s.newVisitor(nil), make([]table.Marked, len(examples))
	for i, example := range examples {
		answers, _ := v.routeAnswers(&example.Request, nil, nil)
		number, seen := s.routes.find(answers)
		if marked[i].Example = example; seen || !s.readsRoute {
			marked[i].Marks = []int{int(number)}
		}
	}
	regions, titles := table.Locate(marked, policies...), make([]string, max(s.routes.count(), 1))
	for number := range titles {
		switch {
		case regions[number] != nil && regions[number][0].Routes.Code == "diff.every_route_but":
			titles[number] = message.New("diff.impact.other_routes").Text
		case regions[number] != nil:
			titles[number] = regions[number][0].Routes.Text
		case pathOf(s.samples[number]) == "":
			titles[number] = message.New("diff.impact.no_path").Text
		case strings.ContainsRune(s.routes.text(number), rune(match.CannotTell)):
			titles[number] = unknownTitle()
		default:
			titles[number] = message.New("diff.impact.such_as", "route", l.shownRoute(&caller{}, withoutIDs(s.samples[number]))).Text
		}
	}
	return titles
}

func (i *Impact) sentences(span int64) (sentences []message.Message) {
	known := i.Requests - i.Unknown
	say := func(code string, pairs ...any) {
		sentences = append(sentences, message.New("diff.impact."+code, pairs...))
	}
	switch {
	case known == 0:
		say("all_unknown")
	case i.NewlyRefused == 0 && i.Unknown > 0:
		say("none_known", "requests", known)
	case i.NewlyRefused == 0:
		say("none", "requests", known)
	default:
		say("newly", "count", i.Of(i.NewlyRefused).phrase(), "hit", i.CallersNewlyHit, "callers", i.Callers, "first", i.CallersFirstHit)
	}
	if i.RefusedBefore+i.RefusedAfter > 0 {
		say("totals", "before", i.RefusedBefore, "share_before", percent(i.RefusedBefore, known),
			"after", i.RefusedAfter, "share_after", percent(i.RefusedAfter, known))
	}
	sentences = append(sentences, unknownSentences(i.Unknowns, known)...)
	worst := slices.MaxFunc(i.Hours, func(a, b Hour) int { return a.RefusedAfter - a.RefusedBefore - b.RefusedAfter + b.RefusedBefore })
	if at, more := slices.Index(i.Hours, worst), worst.RefusedAfter-worst.RefusedBefore; i.NewlyRefused > 0 && more > 0 && span > hour {
		clock := func(hours int) string { return instant(int64(hours) * hour).Format("15:04") }
		say("worst_hour", "from", clock(at), "to", clock(at+1), "more", more)
	}
	if i.WouldRefuse > 0 {
		say("dry_run", "count", i.Of(i.WouldRefuse).phrase())
	}
	if i.DelayedBefore != i.DelayedAfter {
		say("delayed", "before", i.DelayedBefore, "after", i.DelayedAfter)
	}
	if i.Logged != nil {
		sentences = append(sentences, i.Logged.sentence("diff.impact.logged"))
	}
	return sentences
}

// Gate fails if the newly refused requests may be over a percentage of all. Unknown ones may be among them.
func (i *Impact) Gate(most string) error {
	allowed, err := ParseShare(most)
	switch limit := allowed * (1 + 1e-12) * float64(i.Requests); {
	case err != nil:
		return err
	case float64(i.NewlyRefused) > limit:
		return message.New("diff.gate.past", "count", Count{i.Requests, i.NewlyRefused}.phrase(), "allowed", percentOf(allowed))
	case float64(i.NewlyRefused+i.Unknown) > limit:
		return message.New("diff.gate.unknown", "count", Count{i.Requests, i.Unknown}.phrase(), "allowed", percentOf(allowed))
	}
	return nil
}
