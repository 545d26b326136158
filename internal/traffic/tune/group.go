package tune

import (
	"cmp"
	"strings"

	"ratescope/internal/sorting"
)

// groupings is how many runs of blocks are grouped side by side. Each needs a count for every caller.
const groupings = 4

// renumbering takes a shard's numbers to the log's.
type renumbering struct{ sources, routes, agents []uint32 }

func (l *Log) mergeTables(shards []*Shard) map[*Shard]renumbering {
	renumberings := map[*Shard]renumbering{}
	var routes, agents numbering
	most := 0
	for _, shard := range shards {
		most = max(most, len(shard.sources.texts))
		// Reading is over, and these may be the largest things in memory.
		shard.sources.numbers, shard.routes.numbers = nil, nil
	}
	sources := numbering{make(map[string]uint32, most), make([]string, 0, most)}
	for _, shard := range shards {
		n := renumbering{sources: make([]uint32, 0, len(shard.sources.texts))}
		for _, text := range shard.sources.texts {
			n.sources = append(n.sources, sources.add(normalSource(text)))
		}
		for i, text := range shard.routes.texts {
			n.routes = append(n.routes, routes.add(text))
			if len(l.selected) < len(routes.texts) {
				l.selected = append(l.selected, shard.selected[i])
			}
		}
		for _, text := range shard.agentTexts {
			if _, known := agents.numbers[text]; !known && len(agents.texts) >= maxAgents {
				text = ""
			}
			n.agents = append(n.agents, agents.add(text))
		}
		renumberings[shard] = n
	}
	l.sources, l.routes, l.agents = sources.texts, routes.texts, agents.texts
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
	return identities.texts, identityOf
}

// groupByCaller lays the requests out caller by caller, the busiest first.
func (l *Log) groupByCaller(blocks []placed, renumberings map[*Shard]renumbering) {
	identities, identityOf := l.identities()
	blocksOf := func(part int) []placed { return blocks[part*len(blocks)/groupings : (part+1)*len(blocks)/groupings] }
	var next [groupings][]uint32
	l.parallel(groupings, func(part int) {
		next[part] = make([]uint32, len(identities))
		for _, block := range blocksOf(part) {
			sources := renumberings[block.shard].sources
			for i := range block.requests {
				next[part][identityOf[sources[block.requests[i].source]]]++
			}
		}
	})
	places := l.layOut(identities, next)
	l.parallel(groupings, func(part int) {
		for _, block := range blocksOf(part) {
			n := renumberings[block.shard]
			for _, r := range block.requests {
				r.source, r.route, r.agent = n.sources[r.source], n.routes[r.route], uint16(n.agents[r.agent])
				place := &next[part][identityOf[r.source]]
				l.requests[*place] = r
				*place++
			}
			block.requests = nil
		}
	})
	for source, identity := range identityOf {
		identityOf[source] = places[identity]
	}
	l.callerOf = identityOf
}

// layOut makes the callers, and gives each identity's place among them.
// It turns each count of an identity's requests into the place in Log.requests where they begin.
func (l *Log) layOut(identities []string, counts [groupings][]uint32) []uint32 {
	order, totals, total := make([]int, len(identities)), make([]int, len(identities)), 0
	for identity := range identities {
		order[identity] = identity
		for _, part := range counts {
			totals[identity] += int(part[identity])
		}
		total += totals[identity]
	}
	sorting.Sort(order, func(a, b int) int {
		if totals[a] != totals[b] {
			return totals[b] - totals[a]
		}
		return strings.Compare(identities[a], identities[b])
	})
	if l.callers = make([]caller, len(identities)); l.tape == nil {
		l.requests = make([]request, total)
	}
	places, start := make([]uint32, len(identities)), 0
	for index, identity := range order {
		places[identity] = uint32(index)
		l.callers[index] = caller{identity: identities[identity], index: index, start: start, sent: totals[identity]}
		if l.tape == nil {
			l.callers[index].requests = l.requests[start:][:totals[identity]]
		}
		for _, part := range counts {
			part[identity], start = uint32(start), start+int(part[identity])
		}
	}
	return places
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
