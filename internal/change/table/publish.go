package table

import (
	"fmt"
	"slices"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

// Withheld is what a published table leaves out, for its writer to know.
type Withheld struct {
	// ExemptPlans get past limits, or are chosen by address. Routes look private, and are cut short.
	ExemptPlans, Routes []string
	// Texts are all the paths and hosts that were left out. They may hold secrets.
	Texts []string
	// Exceptions is set if some turn on an address, a listed key or a header.
	Exceptions bool
	// Limits is set if a caller may meet a limit that the caller's cell does not show.
	Limits bool
	// Unused are entries of the policy's docs.private that name nothing.
	Unused []string
}

// publisher holds the work on one table.
type publisher struct {
	policy *policy.Policy
	docs   scenario.Docs
	used   map[string]bool
	// isClosed is set if no plain caller is let in to meet a limit.
	isClosed bool
	Withheld
}

// Published is the table for an API's customers. It has no exception, no exempt or private plan, and no route that is
// private or looks it. Requests that meet only limits which it leaves out are Unpublished, and never NotLimited.
func (t *Table) Published(p *policy.Policy) (*Table, Withheld) {
	b := publisher{policy: p, used: map[string]bool{}}
	if p.Server.Docs != nil {
		b.docs = *p.Server.Docs
	}
	public := &Table{Complete: t.Complete, Rows: make([]Row, len(t.Rows))}
	b.Limits = !t.Complete
	b.isClosed = !slices.ContainsFunc(t.Rows, func(row Row) bool {
		return slices.ContainsFunc(row.Cells, func(cell Cell) bool { with, _ := cell.byKey(); return with.Kind == Limited })
	})
	for i, column := range t.Columns {
		if !b.hidesPlan(t, i) {
			b.addColumn(public, t, i, column)
		}
	}
	b.addRoutes(public, t)
	for _, entry := range b.docs.Private {
		isLimit := slices.ContainsFunc(p.Rules, func(rule policy.Rule) bool { return IsListed(rule.Name, []string{entry}) })
		if !b.used[entry] && !isLimit {
			b.Unused = append(b.Unused, entry)
		}
	}
	return public, b.Withheld
}

// IsInternal reports whether a plan looks like a list of the API's own callers, unless docs.public has it. It takes the limits
// that the plan meets, and those that anyone with a key does. Such a plan is chosen by address, or it gets past some of those
// limits and has neither one of its own nor a budget for its key.
func IsInternal(p *policy.Policy, name string, own, strangers map[int]bool) bool {
	if p.Server.Docs != nil && IsListed(name, p.Server.Docs.Public) {
		return false
	} else if slices.ContainsFunc(p.Server.Plans, func(plan match.Plan) bool { return plan.Name == name && plan.When != nil && plan.When.Address != nil }) {
		return true
	}
	for rule := range own {
		if scope := p.Rules[rule].Scope; !strangers[rule] || scope == "key" || scope == "account" {
			return false
		}
	}
	return len(own) < len(strangers)
}

// StrangersPlan is that of a caller whose key, if there is one, is on no list and has no plan's prefix.
func StrangersPlan(p *policy.Policy, hasKey bool) string {
	request := match.Request{Method: "GET", Host: "api.example.com", Path: "/", Peer: match.UsualAddress}
	if hasKey {
		request = request.WithKey(p.Server.Caller.Key, "0example0")
	}
	class, _ := p.Classify(&request)
	return class.Plan
}

func (b *publisher) hidesPlan(t *Table, column int) bool {
	plan, keyed := t.Columns[column].Plan, StrangersPlan(b.policy, true)
	if b.isPrivate(func(entry string) bool { return IsListed(plan, []string{entry}) }) {
		return true
	}
	if plan == "" || plan == keyed || plan == StrangersPlan(b.policy, false) || IsListed(plan, b.docs.Public) {
		return false
	}
	own, strangers := map[int]bool{}, map[int]bool{}
	for _, row := range t.Rows {
		for i, cell := range row.Cells {
			for _, rule := range cell.Limits {
				if i == column {
					own[rule] = true
				} else if t.Columns[i].Plan == keyed {
					strangers[rule] = true
				}
			}
		}
	}
	hides := len(own) == 0 || IsInternal(b.policy, plan, own, strangers)
	if hides {
		b.ExemptPlans = append(b.ExemptPlans, plan)
	}
	return hides
}

// addColumn adds a second one for the plan's callers without a key, if they meet a limit of their own.
func (b *publisher) addColumn(public, whole *Table, index int, column Column) {
	var keyed, keyless []Outcome
	splits := false
	for _, row := range whole.Rows {
		with, without := row.Cells[index].byKey()
		if b.isClosed && with.Kind == Denied && len(with.Limits) > 0 {
			with = row.Cells[index].fromListedAddress(with)
			without = with
		}
		splits = splits || without.Kind == Limited && !isWithin(without.Limits, with.Limits)
		if without.Kind != Denied && isWithin(without.Limits, with.Limits) {
			// That leaving the key out gets past a limit is nothing to publish.
			without = with
		}
		keyed, keyless = append(keyed, with), append(keyless, without)
	}
	add := func(column Column, outcomes []Outcome) {
		public.Columns = append(public.Columns, column)
		for i, outcome := range outcomes {
			cell := b.cell(outcome, &whole.Rows[i].Cells[index], keyless[i].Limits, whole.Complete)
			public.Rows[i].Cells = append(public.Rows[i].Cells, cell)
		}
	}
	if !splits {
		add(column, keyed)
		return
	}
	add(Column{Plan: column.Plan, Title: column.Title, Key: "with"}, keyed)
	add(Column{Plan: column.Plan, Title: column.Title, Key: "without"}, keyless)
}

// byKey gives what a cell's plain caller meets with a key, and without one.
func (cell *Cell) byKey() (with, without Outcome) {
	with, without = cell.Outcome, cell.Outcome
	for _, exception := range cell.Exceptions {
		if turnsOnKey(exception.When, "table.without") {
			without = exception.Outcome
		} else if turnsOnKey(exception.When, "table.with_any") {
			with = exception.Outcome
		} else if with.Kind == Denied && exception.Kind == Limited && turnsOnKey(exception.When, "table.with_listed") {
			// Where only listed keys are let in, their holders are the customers.
			with = exception.Outcome
		}
	}
	return with, without
}

// fromListedAddress gives what a denied caller meets once its address is let in. Where an API takes nobody else, those are its customers.
func (cell *Cell) fromListedAddress(denied Outcome) Outcome {
	for _, exception := range cell.Exceptions {
		if exception.Kind == Limited && exception.Example.Peer != denied.Example.Peer && slices.Equal(exception.Limits, denied.Limits) {
			return exception.Outcome
		}
	}
	return denied
}

// turnsOnKey reports whether one of an exception's alternatives is just that phrase about the key.
func turnsOnKey(when message.Message, code string) bool {
	part := func(name string) message.Message {
		said, _ := when.Params[name].(message.Message)
		return said
	}
	if when.Code == "table.or" {
		return turnsOnKey(part("first"), code) || turnsOnKey(part("second"), code)
	}
	header, _ := part("subject").Params["name"].(string)
	return when.Code == code && (part("subject").Code == "table.subject.key" || IsListed(header, []string{"X-API-Key", "Authorization"}))
}

func isWithin(some, all []int) bool {
	return !slices.ContainsFunc(some, func(rule int) bool { return !slices.Contains(all, rule) })
}

// cell takes the private limits out of an outcome of a whole cell. besides are limits that another column shows.
func (b *publisher) cell(o Outcome, whole *Cell, besides []int, isComplete bool) Cell {
	if o.Kind == Unknown {
		return Cell{Outcome: Outcome{Kind: Unknown, Limits: []int{}, Says: []message.Message{message.New("table.unpublished")}}}
	}
	shown := Outcome{Kind: o.Kind, Limits: []int{}, Example: o.Example}
	for i, says := range o.Says {
		if i >= len(o.Limits) {
			shown.Says = append(shown.Says, says)
		} else if o.Kind == Limited && !IsListed(b.policy.Rules[o.Limits[i]].Name, b.docs.Private) {
			shown.Limits, shown.Says = append(shown.Limits, o.Limits[i]), append(shown.Says, says)
		}
	}
	hasMore := o.Kind == Limited && len(shown.Limits) < len(o.Limits)
	for _, exception := range whole.Exceptions {
		b.Exceptions = b.Exceptions || !turnsOnKey(exception.When, "table.without")
		hasMore = hasMore || exception.Kind == Unknown || !isWithin(exception.Limits, slices.Concat(o.Limits, whole.Limits, besides))
	}
	b.Limits = b.Limits || hasMore
	if (hasMore || !isComplete) && len(shown.Limits) == 0 && o.Kind != Denied {
		return unpublished()
	}
	return Cell{Outcome: shown}
}

func unpublished() Cell {
	return Cell{Outcome: Outcome{Kind: Unpublished, Limits: []int{}, Says: []message.Message{message.New("table.unpublished")}}}
}

// addRoutes gives each row its public routes.
func (b *publisher) addRoutes(public, whole *Table) {
	var hidden []Route
	for i, row := range whole.Rows {
		shown := &public.Rows[i]
		s := signs{isDenied: shown.allAre(Denied), isEntrance: b.hasPrivateName(whole, i)}
		for _, route := range row.Routes {
			// A route that only lifts limits is a way past them.
			s.lifts = shown.allAre(NotLimited) && slices.ContainsFunc(whole.Rows, func(other Row) bool {
				return !other.allAre(NotLimited) && other.mayEnclose(route)
			})
			kept, isWhole := b.route(route, s)
			if kept != nil {
				shown.Routes = append(shown.Routes, *kept)
			}
			if !isWhole && !shown.allAre(NotLimited) {
				hidden = append(hidden, route)
			}
		}
	}
	for i := range public.Rows {
		// Such a path is made from two others, of which one may be private.
		public.Rows[i].Routes = slices.DeleteFunc(public.Rows[i].Routes, func(route Route) bool {
			leaks := isKind(route.Path, match.Incidental) && slices.ContainsFunc(b.Texts, func(text string) bool {
				return strings.Contains(strings.ToLower(strings.Join(route.Path.Texts, " ")), strings.ToLower(strings.Trim(text, "^$/")))
			})
			if leaks && !public.Rows[i].allAre(NotLimited) {
				hidden = append(hidden, route)
			}
			return leaks
		})
	}
	b.Limits = b.Limits || hidden != nil
	public.Rows = joinedRows(public.Rows, hidden)
	retitle(public.Rows, b.Texts == nil)
}

// retitle words the routes as they now stand. isWhole says that none was left out.
func retitle(rows []Row, isWhole bool) {
	namesHost := slices.ContainsFunc(rows, func(row Row) bool {
		return slices.ContainsFunc(row.Routes, func(route Route) bool { return route.Host != nil && route.Host.Texts != nil })
	})
	for _, row := range rows {
		for i := range row.Routes {
			route := &row.Routes[i]
			if !namesHost {
				route.Host = nil
			}
			route.Title = new(words).route(*route, isWhole && len(rows) == 1 && len(row.Routes) == 1 && route.IsRest())
		}
	}
}

// joinedRows joins those that now look alike. hidden are the limited routes that were left out of them.
func joinedRows(all []Row, hidden []Route) (rows []Row) {
	for _, row := range slices.Backward(all) {
		for i, cell := range row.Cells {
			if cell.Kind == NotLimited && slices.ContainsFunc(hidden, row.mayEnclose) {
				row.Cells[i] = unpublished()
			}
		}
		if same := slices.IndexFunc(rows, func(other Row) bool { return other.looks() == row.looks() }); same >= 0 {
			rows[same].Routes = append(row.Routes, rows[same].Routes...)
		} else if row.Routes != nil {
			rows = append(rows, row)
		}
	}
	if len(rows) > 0 && slices.ContainsFunc(rows[0].Routes, Route.IsRest) {
		// Such a route was only there for an exception.
		rows[0].Routes = slices.DeleteFunc(rows[0].Routes, func(route Route) bool {
			return !route.IsRest() && !slices.ContainsFunc(rows[1:], func(other Row) bool { return other.mayEnclose(route) })
		})
	}
	slices.Reverse(rows)
	return rows
}

func (row *Row) allAre(kind Kind) bool {
	return !slices.ContainsFunc(row.Cells, func(cell Cell) bool { return cell.Kind != kind && cell.Kind != Nobody })
}

func (row *Row) looks() (id string) {
	for _, cell := range row.Cells {
		id += fmt.Sprint(cell.Kind, cell.Limits, cell.Says[len(cell.Says)-1].Text, "|")
	}
	return id
}
