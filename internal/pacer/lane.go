package pacer

import (
	"math"
	"slices"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
)

// These bound what a lane remembers, whatever its paths and responses say.
const maxSections, maxRoutes, maxBudgets = 32, 1000, 32

type laneKey struct {
	origin, model string
	key           int64
}

// lane has the requests that share an origin, a key and a model.
type lane struct {
	laneKey
	number  int64
	budgets []*budget
	stated  []*stated
	probe   probe
	clock   clock
	// routes has the budgets that each route's responses described.
	routes   map[string][]*budget
	sections []*section
	// young are the latest tries, oldest first, among which youngCount may still be refused.
	young                       []*try
	youngCount, waiting, flying int
	// refusalTime is how long a try stays young, which is longer where even the quickest refusal is slow.
	refusalTime, quickestRefusal float64
	// unplaced are the tries that left before their section had had an answer.
	unplaced []*try
	// slots is the most that may be in flight, or 0 for any number. slotsFixed says that it was stated, and is not to be probed.
	slots       float64
	slotsFixed  bool
	pausedUntil float64
	// stuckSince and refusedAt are the times of the first and the latest of a run of refusals, and pauses counts that run.
	stuckSince, refusedAt float64
	pauses                int
	// held is why the first request waits, and wakeAt when to look again.
	held   hold
	wakeAt float64
	listed bool
}

// section is a queue for the paths that start alike, so that a spent budget for /search does not hold up /repos.
type section struct {
	name string
	// retries go before the others. Both may hold tickets that no longer wait.
	retries, queue []*Ticket
	// budgets are those of its latest response, and stand in for a route that has had none.
	budgets []*budget
	heard   bool
	lastTry *try
}

func newLane(key laneKey, number int64, limits []scenario.Rate) *lane {
	l := &lane{laneKey: key, number: number, refusalTime: refusalTime, quickestRefusal: math.Inf(1), routes: map[string][]*budget{}}
	for _, rate := range limits {
		l.stated = append(l.stated, newStated(rate, len(limits) > 1))
	}
	return l
}

func (l *lane) section(name string) *section {
	if i := slices.IndexFunc(l.sections, func(s *section) bool { return s.name == name }); i >= 0 {
		return l.sections[i]
	}
	if len(l.sections) < maxSections {
		l.sections = append(l.sections, &section{name: name})
	}
	return l.sections[len(l.sections)-1]
}

func (s *section) push(t *Ticket, first bool) {
	if first {
		s.retries = append(s.retries, t)
	} else {
		s.queue = append(s.queue, t)
	}
}

// head is nil if nothing waits.
func (s *section) head() *Ticket {
	for _, list := range [...]*[]*Ticket{&s.retries, &s.queue} {
		for ; len(*list) > 0; (*list)[0], *list = nil, (*list)[1:] {
			if t := (*list)[0]; t.waits {
				return t
			}
		}
	}
	return nil
}

// take removes a ticket from near the front of the queue.
func (s *section) take(t *Ticket) *Ticket {
	s.head().passed++
	for _, list := range [...]*[]*Ticket{&s.retries, &s.queue} {
		if i := slices.Index((*list)[:min(len(*list), lookAhead)], t); i >= 0 {
			copy((*list)[1:], (*list)[:i])
			(*list)[0], *list = nil, (*list)[1:]
		}
	}
	return t
}

func (l *lane) budgetsOf(t *Ticket) []*budget {
	if budgets, known := l.routes[t.route]; known {
		return budgets
	}
	return t.section.budgets
}

// hold is what keeps a request back. With neither budget nor limit, it is the lane's pause or its probe.
type hold struct {
	until  float64
	budget *budget
	limit  *stated
}

func (h *hold) extend(other hold) {
	if other.until > h.until {
		*h = other
	}
}

func (h *hold) reason(l *lane) message.Message {
	switch {
	case h.budget != nil:
		return message.New("pace.reason.budget", "name", h.budget.title())
	case h.limit != nil:
		return message.New("pace.reason.limit", "limit", h.limit.title())
	case h.until <= l.pausedUntil:
		return message.New("pace.reason.refused")
	}
	return message.New("pace.reason.probing")
}

// next takes a ticket that may go now, or one that must be refused, with what holds it. Without either it sets wakeAt.
func (l *lane) next(now, longest float64) (*Ticket, hold) {
	l.age(now)
	var heads []*Ticket
	for _, s := range l.sections {
		if t := l.choose(s, now); t != nil {
			heads = append(heads, t)
		}
	}
	sorting.Sort(heads, func(a, b *Ticket) int { return int(a.number - b.number) })
	l.wakeAt = math.Inf(1)
	// A budget is kept for the first request that waits for it, or smaller ones would pass that for ever.
	var claimed []hold
	for i, t := range heads {
		h := l.holdOn(t, now, longest)
		standstill := h.until - now
		if l.pauses > 0 && h.until > now {
			standstill = h.until - l.stuckSince
		}
		// An answer that is still to come may show that there is room.
		if standstill > longest && (l.flying == 0 || h.budget == nil || h.until <= h.budget.pausedUntil) {
			return t.section.take(t), h
		}
		if slices.ContainsFunc(claimed, func(c hold) bool { return c.limit != nil || slices.Contains(l.budgetsOf(t), c.budget) }) {
			continue
		}
		if h.extend(hold{until: l.roomAt(t.section, now, longest)}); h.until <= now {
			return t.section.take(t), h
		}
		if claimed, l.wakeAt = append(claimed, h), min(l.wakeAt, h.until); i == 0 {
			l.held = h
		}
	}
	return nil, hold{}
}

// holdOn is when the limits let a ticket go.
func (l *lane) holdOn(t *Ticket, now, longest float64) hold {
	h, budgets := hold{until: max(now, l.pausedUntil)}, l.budgetsOf(t)
	for _, b := range budgets {
		h.extend(hold{until: b.readyAt(now, t.size, l.waiting+l.flying, longest), budget: b})
	}
	for _, s := range l.stated {
		h.extend(hold{until: s.readyAt(now, s.cost(t.size, budgets)), limit: s})
	}
	return h
}

// roomAt is when the lane's care about hidden limits lets another request go.
func (l *lane) roomAt(s *section, now, longest float64) float64 {
	at := max(now, l.probe.lastSent+min(l.probe.gap(now), longest))
	switch {
	case l.slots > 0 && l.flying >= int(l.slots):
		return math.Inf(1)
	case l.youngCount >= l.probe.atOnce(len(l.budgets)+len(l.stated) > 0), l.youngCount > 0 && l.pauses > 0:
		return max(at, l.young[0].sentAt+l.refusalTime)
	case !s.heard && s.lastTry != nil && s.lastTry.young:
		return max(at, s.lastTry.sentAt+l.refusalTime)
	}
	return at
}

// age takes the tries that have gone unanswered for long enough as admitted.
func (l *lane) age(now float64) {
	for len(l.young) > 0 && (!l.young[0].young || l.young[0].sentAt+l.refusalTime <= now) {
		if t := l.young[0]; t.young {
			t.young = false
			l.youngCount--
			l.admitted(t)
		}
		l.young = l.young[1:]
	}
}

func (l *lane) send(t *Ticket, sent *try) {
	sent.budgets = l.budgetsOf(t)
	for _, b := range sent.budgets {
		b.send(sent)
	}
	for _, s := range l.stated {
		s.send(sent.sentAt, s.cost(t.size, sent.budgets))
	}
	if l.unplaced = slices.DeleteFunc(l.unplaced, func(t *try) bool { return t.ended }); !t.section.heard {
		l.unplaced = append(l.unplaced, sent)
	}
	l.probe.send(sent.sentAt)
	t.flying, t.section.lastTry, l.young = sent, sent, append(l.young, sent)
	l.flying++
	l.youngCount++
}

// land ends a ticket's try.
func (l *lane) land(t *Ticket) *try {
	sent := t.flying
	if sent.young {
		l.youngCount--
	}
	for _, b := range sent.budgets {
		b.believed = nil
	}
	t.flying, sent.young, sent.ended, l.wakeAt = nil, false, true, 0
	l.flying--
	return sent
}
