package tune

import (
	"cmp"
	"encoding/binary"
	"runtime/debug"
	"sort"
	"strings"

	"ratescope/internal/sorting"
)

// groupings is how many runs of blocks are grouped side by side. Each needs a count for every caller.
const groupings = 4

// manyTexts is as many callers and routes as take some tens of megabytes to number.
const manyTexts = 200_000

// renumbering takes a shard's numbers to the log's.
type renumbering struct{ sources, routes, agents []uint32 }

func (l *Log) mergeTables(shards []*Shard) []renumbering {
	renumberings := make([]renumbering, len(shards))
	for _, shard := range shards {
		// Reading is over, and these may be the largest things in memory.
		shard.sources.numbers, shard.routes.numbers, shard.visitor = hashIndex{}, hashIndex{}, nil
	}
	l.parallel(2, func(job int) {
		if job == 0 {
			l.mergeSources(shards, renumberings)
		} else {
			l.mergeRoutes(shards, renumberings)
		}
	})
	var agents numbering
	level := agentLevel(shards)
	for i, shard := range shards {
		renumberings[i].agents = agents.addAll(len(shard.agentTexts), func(own int) string { return blurred(shard.agentTexts[own], level) })
	}
	l.agents = agents.texts()
	l.groups, l.proxies = make([]string, len(l.routes)), map[string]int{}
	for i, route := range l.routes {
		l.routes[i], l.groups[i], _ = strings.Cut(route, "\x00")
	}
	for _, shard := range shards {
		for address, requests := range shard.proxies {
			l.proxies[address] += *requests
		}
	}
	return renumberings
}

func (l *Log) mergeSources(shards []*Shard, renumberings []renumbering) {
	var sources numbering
	for i, shard := range shards {
		sources.numbers.reserve(shard.sources.count() * 3 / 2)
		renumberings[i].sources = sources.addAll(shard.sources.count(), func(own int) string { return normalSource(shard.sources.text(own)) })
		shard.sources = numbering{}
	}
	l.sources = sources.texts()
}

func (l *Log) mergeRoutes(shards []*Shard, renumberings []renumbering) {
	var by shortening
	for _, shard := range shards {
		by = max(by, shard.shortening)
	}
	by = by.enoughFor(shards...)
	var routes numbering
	for i, shard := range shards {
		routes.numbers.reserve(shard.routes.count())
		renumberings[i].routes = routes.addAll(shard.routes.count(), func(own int) string { return shard.shortRoute(own, by) })
		for own, number := range renumberings[i].routes {
			if int(number) == len(l.selected) {
				l.selected = append(l.selected, shard.selected[own])
			}
		}
		shard.routes = numbering{}
	}
	l.routes = routes.texts()
}

// identities lists the callers, and gives each source's place among them.
func (l *Log) identities() (texts []string, identityOf []uint32) {
	identityOf = make([]uint32, len(l.sources))
	if l.selection.By == "ip" && l.keys == 0 {
		for source := range identityOf {
			identityOf[source] = uint32(source)
		}
		return l.sources, identityOf
	}
	var identities numbering
	for source := range identityOf {
		identityOf[source] = identities.add(l.identity(source))
	}
	return identities.texts(), identityOf
}

// groupByCaller lays the requests out caller by caller, the busiest first.
func (l *Log) groupByCaller(blocks []placed, renumberings []renumbering) {
	identities, identityOf := l.identities()
	blocksOf := func(part int) []placed { return blocks[part*len(blocks)/groupings : (part+1)*len(blocks)/groupings] }
	var next [groupings][]uint32
	l.parallel(groupings, func(part int) {
		next[part] = make([]uint32, len(identities))
		for _, block := range blocksOf(part) {
			n := renumberings[block.shard]
			for i := range block.requests {
				r := &block.requests[i]
				r.source, r.route, r.agent = n.sources[r.source], n.routes[r.route], uint16(n.agents[r.agent])
			}
			for i := range block.requests {
				next[part][identityOf[block.requests[i].source]]++
			}
		}
	})
	// Each count becomes the place in Log.requests where those requests begin.
	order, start := busiestFirst(identities, next[:]...), uint32(0)
	for _, ranked := range order {
		for _, part := range next {
			part[ranked.identity], start = start, start+part[ranked.identity]
		}
	}
	l.makeRoom()
	l.requests = make([]request, l.total)
	l.parallel(groupings, func(part int) {
		for _, block := range blocksOf(part) {
			for _, r := range block.requests {
				place := &next[part][identityOf[r.source]]
				l.requests[*place] = r
				*place++
			}
			block.requests = nil
		}
	})
	l.makeRoom()
	places := l.makeCallers(identities, order)
	for source, identity := range identityOf {
		identityOf[source] = places[identity]
	}
	l.callerOf = identityOf
}

// makeRoom gives back what the last step let go, before a large allocation that would not fit in its gaps.
func (l *Log) makeRoom() {
	if len(l.sources)+len(l.routes) > manyTexts {
		debug.FreeOSMemory()
	}
}

// makeCallers gives each identity's place among them. They share out Log.requests, if there are any, in that order.
func (l *Log) makeCallers(identities []string, order []rank) []uint32 {
	l.callers = make([]caller, len(identities))
	places, start := make([]uint32, len(identities)), 0
	for index, ranked := range order {
		places[ranked.identity] = uint32(index)
		c := caller{identity: identities[ranked.identity], index: index, start: start, sent: int(ranked.sent)}
		if l.requests != nil {
			c.requests = l.requests[start:][:c.sent]
		}
		l.callers[index], start = c, start+c.sent
	}
	return places
}

// rank is what orders an identity among the others. It holds the start of its text, so that sorting seldom reads the rest.
type rank struct {
	sent, identity uint32
	head, next     uint64
}

// busiestFirst puts identities that sent equally many in the order of their texts.
func busiestFirst(identities []string, counts ...[]uint32) []rank {
	order := make([]rank, len(identities))
	for identity, text := range identities {
		var start [16]byte
		copy(start[:], text)
		order[identity] = rank{identity: uint32(identity), head: binary.BigEndian.Uint64(start[:]), next: binary.BigEndian.Uint64(start[8:])}
		for _, part := range counts {
			order[identity].sent += part[identity]
		}
	}
	sort.Sort(&ranking{order, identities})
	return order
}

// ranking sorts faster than package sorting does, and without the download that slices would cost.
type ranking struct {
	order      []rank
	identities []string
}

func (r *ranking) Len() int      { return len(r.order) }
func (r *ranking) Swap(i, j int) { r.order[i], r.order[j] = r.order[j], r.order[i] }

func (r *ranking) Less(i, j int) bool {
	a, b := &r.order[i], &r.order[j]
	switch {
	case a.sent != b.sent:
		return a.sent > b.sent
	case a.head != b.head:
		return a.head < b.head
	case a.next != b.next:
		return a.next < b.next
	}
	return r.identities[a.identity] < r.identities[b.identity]
}

// sortByTime is quick on a log's usual disorder, in which a few lines are a little late. Equal times keep their order.
func sortByTime[Request any](requests []Request, at func(*Request) int64) {
	moves := 0
	for i := 1; i < len(requests); i++ {
		for j := i; j > 0 && at(&requests[j]) < at(&requests[j-1]); j-- {
			requests[j], requests[j-1] = requests[j-1], requests[j]
			moves++
		}
		if moves > 8*len(requests) {
			sorting.Stable(requests, func(a, b Request) int { return cmp.Compare(at(&a), at(&b)) })
			return
		}
	}
}
