package tune

import (
	"math"
	"slices"

	"ratescope/internal/traffic/source/accesslog"
)

const maxPathLength = 200

// fewTexts is as many sources and routes as a processor's cache holds the tables of.
const fewTexts = 20_000

// request is one line of a log, in 24 bytes with no pointer. The numbers index the tables of a Shard, and later of a Log.
type request struct {
	at            int64
	source, route uint32
	durationMs    uint32
	status, agent uint16
}

// Shard reads chunks, one at a time, and numbers the texts that it meets.
type Shard struct {
	// number is its place among the collector's.
	number    uint32
	selection Selection
	// A source is an address and a key, with a NUL between them. A route is a method and a path, with a space,
	// and where there are groups a NUL and its group.
	sources, routes, agents numbering
	// selected is by route. agentTexts is by agent.
	selected    []bool
	agentTexts  []string
	text, short []byte
	// shortening and agentLevel say how much new routes and agents lose. agentsAtLevel counts those since it last rose.
	agentLevel, agentsAtLevel int
	shortening                shortening
	// requests are those of the chunk in hand. Once the tables outgrow the processor's cache, waits is set: their routes, and
	// their sources unless there are policies, are then numbered at the chunk's end.
	requests                      []taped
	waits                         bool
	waitingRoutes, waitingSources waitingTexts

	// visitor classifies the requests, where there are policies. records says that they go onto a tape.
	visitor                *visitor
	records, groupsByField bool
	sizes                  []int64
	// sent counts the requests for a tape by visit, and proxies the forwarded ones by the address that connected.
	sent    []uint32
	proxies map[string]*int
}

// Block is the requests of one chunk.
type Block struct {
	shard       uint32
	requests    []request
	tally       accesslog.Tally
	description accesslog.Description
	size        int
	// sources is how many the shard had met by the end of the chunk.
	sources int
	// count is that of the selected requests. For a tape they are packed in run, from first to last.
	count       int
	run         []byte
	first, last int64
	counts
}

// counts are of the selected requests.
type counts struct {
	wholeSeconds, wholeMinutes, keys, refusals, timed int
	// proxied counts those whose X-Forwarded-For does not name the address that connected.
	proxied int
}

func (c *counts) add(other counts) {
	*c = counts{
		c.wholeSeconds + other.wholeSeconds, c.wholeMinutes + other.wholeMinutes, c.keys + other.keys, c.refusals + other.refusals,
		c.timed + other.timed, c.proxied + other.proxied,
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Read keeps nothing that refers to the chunk's memory.
func (s *Shard) Read(chunk accesslog.Chunk) *Block {
	block := &Block{shard: s.number, description: chunk.Description(), size: chunk.Size()}
	s.requests, s.sizes = s.requests[:0], s.sizes[:0]
	s.waits = s.sources.count()+s.routes.count() > fewTexts
	block.tally = chunk.Each(func(e *accesslog.Entry) { s.add(e, block) })
	for i, number := range s.waitingRoutes.number(&s.routes, func(text []byte) uint32 { return s.route(text, true) }) {
		s.requests[i].route = number
	}
	for i, number := range s.waitingSources.number(&s.sources, s.sources.addBytes) {
		s.requests[i].source = number
	}
	if block.sources = s.sources.count(); s.records {
		s.pack(block)
	} else {
		block.requests = make([]request, len(s.requests))
		for i := range s.requests {
			block.requests[i] = s.requests[i].request
		}
	}
	return block
}

func (s *Shard) add(e *accesslog.Entry, block *Block) {
	var seen sighting
	var group []byte
	if s.visitor != nil && !s.records {
		if seen = s.visitor.sight(e); s.selection.Group == "plan" {
			group = []byte(s.visitor.plans.text(int(seen.plan)))
		}
	}
	if s.groupsByField {
		group, _ = e.Wanted(0)
	}
	s.text = appendRoute(s.text[:0], e)
	length := len(s.text)
	if len(group) > 0 {
		s.text = append(append(s.text, 0), group[:min(len(group), maxPathLength)]...)
	}
	if !s.selection.selectsAll() && !s.selects(s.text, length) {
		return
	}
	var route uint32
	sizes := len(s.sizes)
	if s.waits {
		s.waitingRoutes.add(s.text)
	} else {
		route = s.route(s.text, true)
	}
	if s.records {
		seen, s.sizes = s.visitor.sight(e), s.visitor.appendSizes(s.sizes, e)
	} else if s.visitor == nil {
		seen = sighting{number: s.source(e), keyed: len(e.Key) > 0}
	}
	s.requests = append(s.requests, taped{sizes: sizes, request: request{
		at: e.At, source: seen.number, route: route, agent: s.agent(e),
		durationMs: uint32(min(e.Duration/1e6, math.MaxUint32)), status: uint16(e.Status),
	}})
	block.count++
	block.wholeSeconds += oneIf(e.WholeSecond)
	block.wholeMinutes += oneIf(e.At%minute == 0)
	block.timed += oneIf(e.Recorded().Duration)
	block.keys += oneIf(seen.keyed)
	block.refusals += oneIf(e.Status == 429)
	block.proxied += oneIf(s.noteProxy(e))
}

// source is 0 for one that waits to be numbered.
func (s *Shard) source(e *accesslog.Entry) uint32 {
	text := e.Address
	if len(e.Key) > 0 {
		s.text = appendSource(s.text[:0], e.Address, e.Key)
		text = s.text
	}
	if s.waits {
		s.waitingSources.add(text)
		return 0
	}
	return s.sources.addBytes(text)
}

func appendSource(text, address, key []byte) []byte {
	if text = append(text, address...); len(key) == 0 {
		return text
	}
	return append(append(text, 0), shortened(key)...)
}

// shortened bounds a key by keeping its two ends: a signed token differs from every other at its end.
func shortened(key []byte) []byte {
	const half = 128
	if len(key) <= 2*half {
		return key
	}
	return slices.Concat(key[:half], key[len(key)-half:])
}

func appendRoute(text []byte, e *accesslog.Entry) []byte {
	if len(e.Path) > 0 {
		text = append(text, e.Method[:min(len(e.Method), 16)]...)
	}
	return appendFolded(append(text, ' '), e.Path[:min(len(e.Path), maxPathLength)])
}

// selects reports whether the requests of a route are read. Its method and path take the first so many bytes.
func (s *Shard) selects(route []byte, length int) bool {
	number, known := s.routes.find(route)
	if !known {
		number = s.route(route, s.selection.selects(string(route[:length])))
	}
	return s.selected[number]
}

func (s *Shard) route(text []byte, selected bool) uint32 {
	if number, known := s.routes.find(text); known {
		return number
	}
	if s.shortening > 0 {
		s.short = s.shortening.append(s.short[:0], text, selected)
		if number, known := s.routes.find(s.short); known {
			return number
		}
		text = s.short
	}
	s.selected = append(s.selected, selected)
	number := s.routes.add(string(text))
	if number > 0 && number%maxRoutes == 0 {
		s.shortening = s.shortening.enoughFor(s)
	}
	return number
}
