package pacer

import (
	"math"
	"slices"
)

// A request that goes out of turn is one of the next lookAhead, and the first in a queue lets at most mostPassing go before it.
const lookAhead, mostPassing = 24, 8

// choose gives the request to send next: the first in its queue, unless another wastes less of a budget whose unused part would lapse.
func (l *lane) choose(s *section, now float64) *Ticket {
	first := s.head()
	if first == nil || l.waiting < 2 || first.passed >= mostPassing {
		return first
	}
	for _, b := range l.budgetsOf(first) {
		if !b.costs.countsTokens || b.shape == bucket {
			continue
		}
		cost := b.costs.of
		if b.isContended(now) {
			cost = b.costs.own
		}
		var tickets []*Ticket
		var costs []float64
		for _, t := range slices.Concat(s.retries[:min(len(s.retries), lookAhead)], s.queue[:min(len(s.queue), lookAhead)]) {
			if t.waits && t.route == first.route {
				tickets, costs = append(tickets, t), append(costs, cost(t.size))
			}
		}
		if best := bestFit(costs, b.opening(now, slices.Min(costs)), b.costs.usual()/10); best > 0 {
			return tickets[best]
		}
	}
	return first
}

// opening is how much may be spent at the next chance to spend at least smallest.
func (b *budget) opening(now, smallest float64) float64 {
	spent, most := b.belief(), b.limit-b.reserve()
	if b.isContended(now) {
		spent, most = b.shareNow(now)
	}
	at := spent.fallsTo(most-smallest, now)
	switch b.shape {
	case log:
		// What comes back at nearly the same time is one opening.
		at += b.period() / 64
	case counter:
		// Room in a counter lapses only when its window ends.
		at = b.counterEnd(at+b.margin) - b.margin
	}
	return most - spent.usedAt(at)
}

// bestFit picks the cost that leaves least of the room, alone or with one other. Leaving up to slack is as good as leaving
// nothing, and of equals it picks the largest, since small ones fit more openings. While the room is ample, it picks the first.
func bestFit(costs []float64, room, slack float64) (best int) {
	largest, least := slices.Max(costs), math.Inf(1)
	if room-costs[0] >= largest {
		return 0
	}
	for i, cost := range costs {
		left := room - cost
		if left < 0 {
			continue
		}
		waste := left
		for j, other := range costs {
			if j != i && other <= left {
				waste = min(waste, left-other)
			}
		}
		if waste <= slack || left >= largest {
			waste = 0
		}
		if waste < least || waste == least && cost > costs[best] {
			best, least = i, waste
		}
	}
	return best
}
