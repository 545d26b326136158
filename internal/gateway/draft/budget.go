package draft

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
)

// limit is one of the policy's, before its condition is written.
type limit struct {
	scenario.Limit
	place config.Place
	// whole holds for its requests, and when is what is left of that beside its plans.
	whole, when *logic.Cond
	order, rank int
	branch      string
	budget      *budget
}

func (l *limit) step() *Step { return &Step{When: l.whole, Branch: l.branch} }

// likeness is the same for limits that differ only in their name and their requests.
func (l *limit) likeness() string {
	bare := l.Limit
	bare.Name = ""
	text, _ := json.Marshal(bare)
	return fmt.Sprint(string(text), l.rank)
}

// budget is limits that share a counter. No request meets two of them.
type budget struct {
	name   string
	limits []*limit
	index  logic.Index
}

func (b *budget) keyedAlike() bool {
	return !slices.ContainsFunc(b.limits, func(l *limit) bool { return !slices.Equal(l.By, b.limits[0].By) })
}

func (c *Counter) limitOf(feed *Feed, at *Step) *limit {
	l := &limit{Limit: c.Limit, place: at.Place, order: at.Order, branch: at.Branch}
	l.By, l.Stage = feed.By, int64(at.stage)
	countsAt := feed.stage - 1
	if feed.Order <= at.Order {
		countsAt, l.Counts = feed.stage, "all"
	}
	if l.Algorithm == scenario.Concurrency {
		l.Counts = ""
	} else if countsAt != at.stage {
		l.CountsAt = int64(countsAt)
	}
	return l
}

// joinAlike makes one limit of those that are alike.
func joinAlike(limits []*limit) (joined []*limit) {
	first, whens := map[string]*limit{}, map[*limit][]*logic.Cond{}
	for _, l := range limits {
		likeness := l.likeness()
		if first[likeness] == nil {
			first[likeness], joined = l, append(joined, l)
		} else if first[likeness].branch != l.branch {
			first[likeness].branch = ""
		}
		whens[first[likeness]] = append(whens[first[likeness]], l.whole)
	}
	for _, l := range joined {
		l.whole = logic.Or(whens[l]...)
	}
	return joined
}

// budgets gives one budget, unless a request meets checks that answer differently. Each of those gets a copy of the counter.
func (c *Counter) budgets() (budgets []*budget) {
	var limits []*limit
	for _, check := range c.Checks {
		l := c.limitOf(check.Feed, &check.Step)
		l.Limit.Limit, l.Refusal, l.Lockout, l.rank, l.whole = check.Most, check.Refusal, check.Lockout, check.rank, check.When
		limits = append(limits, l)
	}
	limits = joinAlike(limits)
	sorting.Stable(limits, func(a, b *limit) int { return cmp.Compare(a.Limit.Limit, b.Limit.Limit) })
	for _, l := range limits {
		place := slices.IndexFunc(budgets, func(b *budget) bool { return b.takes(l) })
		if place < 0 {
			place, budgets = len(budgets), append(budgets, &budget{name: c.Limit.Name})
		}
		budgets[place].add(l)
	}
	for _, b := range budgets {
		if c.Limit.Algorithm != scenario.Concurrency {
			b.limits = append(b.limits, c.onlyCounted(b)...)
		}
	}
	return budgets
}

// onlyCounted gives limits that never refuse, for the requests that spend a budget without being checked against it.
func (c *Counter) onlyCounted(b *budget) (limits []*limit) {
	// The count of a caller who is never checked, such as an exempt address, is of no use.
	by, mayBeChecked := c.Feeds[0].By, logic.True
	if !slices.ContainsFunc(c.Feeds, func(feed *Feed) bool { return !slices.Equal(feed.By, by) }) {
		mayBeChecked = logic.Or(b.index.Conds...).About(by)
	}
	for _, feed := range c.Feeds {
		l := c.limitOf(feed, &feed.Step)
		if l.Limit.Limit, l.whole = config.Uncapped, logic.And(b.index.Free(feed.When), mayBeChecked); logic.Possible(l.whole) {
			limits = append(limits, l)
		}
	}
	return joinAlike(limits)
}

// takes reports whether any lower limit that a request meets beside l would refuse it in the same way.
func (b *budget) takes(l *limit) bool {
	return !slices.ContainsFunc(b.index.Near(l.whole), func(place int) bool {
		other := b.limits[place]
		return (other.Stage != l.Stage || other.rank != l.rank) && l.step().meets(other.step())
	})
}

func (b *budget) add(l *limit) {
	if rest := b.index.Free(l.whole); logic.Possible(rest) {
		b.index.Add(l.whole)
		l.whole, b.limits = rest, append(b.limits, l)
	}
}

// mostApart is how many budgets keep their own names. Past it, those that are alike are merged.
const mostApart = 60

// mergeAlike makes one budget of those that are alike and that no request meets together, counted by a value that names the one.
func (d *Draft) mergeAlike(budgets []*budget) (merged []*budget) {
	if len(budgets) <= mostApart {
		return budgets
	}
	type pool struct {
		members []*budget
		steps   []*Step
		index   steps
	}
	var all []*pool
	pools := map[string][]*pool{}
	for _, b := range budgets {
		likeness, step := "", b.limits[0].step()
		for _, l := range b.limits {
			if likeness, step.When = likeness+l.likeness(), logic.Or(step.When, l.whole); l.branch != step.Branch {
				step.Branch = ""
			}
		}
		place := slices.IndexFunc(pools[likeness], func(p *pool) bool {
			return !slices.ContainsFunc(p.index.near(step), func(i int) bool { return step.meets(p.steps[i]) })
		})
		if place < 0 {
			all = append(all, &pool{})
			place, pools[likeness] = len(pools[likeness]), append(pools[likeness], all[len(all)-1])
		}
		p := pools[likeness][place]
		p.members, p.steps = append(p.members, b), append(p.steps, step)
		p.index.add(step)
	}
	for _, p := range all {
		merged = append(merged, d.merge(p.members, p.steps))
	}
	return merged
}

func (d *Draft) merge(members []*budget, steps []*Step) *budget {
	whole := members[0]
	if len(members) == 1 {
		return whole
	}
	cases, names := make([]logic.Case, len(members)), unique{}
	for i, b := range members {
		cases[i] = logic.Case{When: steps[i].When, Text: match.Literal(names.name(cmp.Or(steps[i].Branch, b.name)))}
	}
	counter := d.Define("route", match.Value{}, cases...)
	sameName := !slices.ContainsFunc(members, func(b *budget) bool { return b.name != whole.name })
	for i, l := range whole.limits {
		whens := make([]*logic.Cond, len(members))
		for j, b := range members {
			whens[j] = b.limits[i].whole
		}
		l.whole, l.By, l.branch = logic.Or(whens...), append([]string{counter}, l.By...), ""
		if !sameName {
			l.Name = fmt.Sprint(l.Name, " +", len(members)-1)
		}
	}
	return whole
}

// unique numbers a name that is given again.
type unique map[string]int

func (u unique) name(wanted string) string {
	folded := strings.ToLower(wanted)
	if u[folded]++; u[folded] > 1 {
		return u.name(fmt.Sprint(wanted, " ", u[folded]))
	}
	return wanted
}

// limitsOf lists the limits in the order in which they decide.
func limitsOf(budgets []*budget) (limits []*limit) {
	names := unique{}
	for _, b := range budgets {
		name := names.name(b.name)
		for _, l := range b.limits {
			if l.budget, l.when = b, l.whole; len(b.limits) > 1 {
				l.Budget = name
			}
			limits = append(limits, l)
		}
	}
	sorting.Stable(limits, func(a, b *limit) int { return cmp.Or(cmp.Compare(a.Stage, b.Stage), a.rank-b.rank, a.order-b.order) })
	return limits
}
