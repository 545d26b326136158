package pacer

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"ratescope/internal/response"
	"ratescope/internal/response/reader"
	"ratescope/internal/sorting"
)

// clock relates the server's clock to the pacer's. Date has only whole seconds, but each response narrows the bounds.
type clock struct {
	// The server's clock is ahead by at least least, and at most most.
	least, most float64
	known       bool
}

func (c *clock) see(date, sentAt, arrivedAt float64) {
	least, most := date-arrivedAt, date+1-sentAt
	if !c.known || least > c.most || most < c.least {
		*c = clock{least, most, true}
	}
	c.least, c.most = max(c.least, least), min(c.most, most)
}

// ahead trusts the two clocks to agree for as long as they may. Otherwise it errs towards waiting longer.
func (c *clock) ahead() float64 {
	if c.least <= 0 && c.most >= 0 {
		return 0
	}
	return c.least
}

// arrival is a response to one try, with its times made the pacer's.
type arrival struct {
	*try
	at      float64
	start   time.Time
	refused bool
}

// learn updates the lane's budgets from those that a response states. It returns the one that had too little left, if any.
func (l *lane) learn(t *Ticket, a arrival, stated []reader.Allowance) (short *budget) {
	var budgets []*budget
	splitsTokens := slices.ContainsFunc(stated, func(s reader.Allowance) bool { return strings.Contains(s.Name, "input") })
	for i := range stated {
		s := &stated[i]
		if s.Kind == reader.InFlight && s.Limit.Value >= 1 && !s.Advisory {
			l.slots, l.slotsFixed = s.Limit.Value, true
		}
		// Beside input and output, Anthropic's "tokens" is only their sum.
		if s.Kind != reader.OverTime || s.Advisory || !s.Remaining.Known || s.Limit.Is(0) || splitsTokens && s.Name == "tokens" {
			continue
		}
		// Counts that only a refusal's message gives could never be followed.
		if a.refused && !s.ResetIn.Known && !slices.ContainsFunc(a.budgets, func(b *budget) bool { return b.name == s.Name }) {
			continue
		}
		b := l.budgetFor(s)
		if !slices.Contains(a.budgets, b) {
			l.adopt(b, a)
		}
		if a.refused && (s.Refused || s.Remaining.Value < b.costs.of(a.size)+b.rounding()) &&
			(short == nil || s.Refused || s.ResetIn.Value > short.last.untilFull()) {
			short = b
		}
		seen := l.sightingOf(s, b, a)
		for _, limit := range l.stated {
			if limit.shared {
				limit.notice(b, seen)
			}
		}
		b.see(seen)
		budgets = append(budgets, b)
	}
	if t.section.heard = true; len(budgets) > 0 {
		if len(l.routes) >= maxRoutes {
			clear(l.routes)
		}
		l.routes[t.route], t.section.budgets = budgets, budgets
	}
	for _, b := range a.budgets {
		if len(budgets) > 0 && !slices.Contains(budgets, b) {
			b.forget(a.try)
		}
	}
	return short
}

// budgetFor tells budgets apart by their size as well as their name, since an API may give each route its own.
func (l *lane) budgetFor(s *reader.Allowance) *budget {
	i := slices.IndexFunc(l.budgets, func(b *budget) bool { return b.name == s.Name && (!s.Limit.Known || b.limit == s.Limit.Value) })
	if i < 0 {
		if len(l.budgets) == maxBudgets {
			l.budgets = l.budgets[1:]
		}
		b := &budget{name: s.Name, unit: s.Unit, limit: s.Limit.Value}
		if strings.Contains(s.Name, "token") && s.Unit == "tokens" {
			b.unit = s.Name
		}
		b.costs, b.exact = newCosts(b.unit), b.limit < 1000
		b.confirmed = s.ResetMeans == reader.ResetWindowEnd
		i, l.budgets = len(l.budgets), append(l.budgets, b)
	}
	b := l.budgets[i]
	if !s.Limit.Known {
		b.limit = max(b.limit, s.Remaining.Value+1)
	}
	b.exact = b.exact || math.Mod(s.Remaining.Value, 1000) != 0 && s.Remaining.Value != b.limit
	if !s.WindowDocumented {
		b.stated = s.Window.Value
	}
	return b
}

// adopt counts, against a budget that their route was not known to have, an answered try and those that left after it.
func (l *lane) adopt(b *budget, a arrival) {
	for _, t := range l.unplaced {
		if t.number > a.number && !t.ended && !slices.Contains(t.budgets, b) {
			t.budgets, b.pending = append(slices.Clip(t.budgets), b), append(b.pending, t)
		}
	}
	if !a.refused && (b.last == nil || b.last.place < a.number) {
		b.pending = append(b.pending, a.try)
	}
	sorting.Sort(b.pending, func(a, b *try) int { return cmp.Compare(a.number, b.number) })
}

// sightingOf takes it that the server wrote its counts when the request arrived, however long it then worked on it.
func (l *lane) sightingOf(s *reader.Allowance, b *budget, a arrival) *sighting {
	seen := &sighting{
		try: a.try, place: a.number, used: max(b.limit-s.Remaining.Value, 0), refused: a.refused, hasReset: s.ResetIn.Known,
		fullAt: a.sentAt + s.ResetIn.Value, step: s.Resolution, blur: min(a.took, mostBlur),
	}
	if b.answersQuickly() {
		seen.blur = min(a.took, max(b.period()/4, mostBlur))
	}
	switch {
	case !s.ResetAt.IsZero():
		seen.moment = float64(s.ResetAt.UnixMilli()) / 1000
		seen.fullAt = max(s.ResetAt.Sub(a.start).Seconds()-l.clock.ahead(), a.sentAt)
	case s.Reset.Form == reader.Duration && s.ResetIn.Value < 60:
		// A duration leaves out a fraction that is zero.
		seen.step = min(seen.step, 0.001)
	case !seen.hasReset && s.Window.Known:
		seen.hasReset, seen.fullAt = true, a.sentAt+s.Window.Value
	}
	return seen
}

// adoptDocumented adds a provider's documented limits once a response shows who it is.
func (l *lane) adoptDocumented(r *response.Response) {
	for _, row := range documented {
		if _, sent := r.Header(row.header); sent && !slices.ContainsFunc(l.stated, func(s *stated) bool { return s.shared }) {
			limit := newStated(row.limit, false)
			limit.shared, limit.perUnit = true, 0
			limit.send(l.probe.lastSent, float64(l.flying+1))
			l.stated, l.slots, l.slotsFixed = append(l.stated, limit), float64(row.atOnce), true
		}
	}
}
