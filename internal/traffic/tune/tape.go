package tune

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"

	"ratescope/internal/message"
	"ratescope/internal/sorting"
)

// Spill is a place outside of memory, such as a temporary file. Only numbers are written to it.
type Spill interface {
	io.Writer
	io.ReaderAt
}

// Bounds on the bytes of a tape that stay in memory: where it can spill, and where it cannot.
const (
	spillAfter  = 48 << 20
	maxInMemory = 1 << 30
)

// tape holds classified requests in about a dozen bytes each. Each chunk of the log is a run in time order, and a cursor
// merges the runs. So files and lines may come in any order, and a log that is nearly in order has few runs open at once.
type tape struct {
	runs          []run
	newSpill      func() (Spill, error)
	spill         Spill
	held, spilled int64
	// units is how many sizes each request has.
	units int
}

type run struct {
	first, last int64
	chunk       int
	shard       uint32
	numbers     renumbering
	// data is nil for a run that lies in the spill.
	data           []byte
	offset, length int64
}

// taped is a request, and its place in Shard.sizes. For a tape, its source is the number of a visit.
type taped struct {
	request
	sizes int
}

// pack sorts the chunk's requests and writes them as the block's run.
func (s *Shard) pack(block *Block) {
	if len(s.requests) == 0 {
		return
	}
	sortByTime(s.requests, func(r *taped) int64 { return r.at })
	block.first, block.last = s.requests[0].at, s.requests[len(s.requests)-1].at
	data, before, units := s.text[:0], block.first, len(s.visitor.units)
	for i := range s.requests {
		r := &s.requests[i]
		for len(s.sent) <= int(r.source) {
			s.sent = append(s.sent, 0)
		}
		s.sent[r.source]++
		for _, number := range [...]uint64{
			uint64(r.at - before), uint64(r.source), uint64(r.route), uint64(r.agent), uint64(r.status ^ usualStatus), uint64(r.durationMs),
		} {
			data = binary.AppendUvarint(data, number)
		}
		for _, size := range s.sizes[r.sizes:][:units] {
			data = binary.AppendUvarint(data, uint64(size))
		}
		before = r.at
	}
	block.run, s.text = append([]byte(nil), data...), data
}

// usualStatus is packed as 0, which takes one byte.
const usualStatus = 200

func (t *tape) add(place Place, block *Block) (err error) {
	r := run{first: block.first, last: block.last, chunk: place.Chunk, shard: block.shard, data: block.run, length: int64(len(block.run))}
	switch block.run = nil; {
	case r.length == 0:
		return nil
	case t.newSpill == nil && t.held > maxInMemory:
		return message.New("tune.tape_full")
	case t.newSpill == nil || t.held < spillAfter:
		t.held += r.length
	default:
		if t.spill == nil {
			t.spill, err = t.newSpill()
		}
		if err == nil {
			_, err = t.spill.Write(r.data)
		}
		r.data, r.offset, t.spilled = nil, t.spilled, t.spilled+r.length
	}
	if t.runs = append(t.runs, r); err != nil {
		return message.New("tune.no_spill", "detail", err.Error())
	}
	return nil
}

// adoptTape makes the callers of a log that holds no requests.
func (l *Log) adoptTape(shards []*Shard, renumberings []renumbering) {
	identities, identityOf := l.identities()
	counts := make([]uint32, len(identities))
	visits := l.sorter.visits
	for i, v := range visits {
		visits[i].caller = identityOf[renumberings[v.shard].sources[v.caller]]
	}
	for _, shard := range shards {
		for visit, sent := range shard.sent {
			counts[visits[visit].caller] += sent
		}
	}
	places := l.makeCallers(identities, busiestFirst(identities, counts))
	for i, v := range visits {
		visits[i].caller = places[v.caller]
	}
	l.sorter.hasDurations = l.timed > 0
	l.sorter.visitNumbers, l.tape.units, l.first = hashIndex{}, len(l.sorter.units), math.MaxInt64
	for i := range l.tape.runs {
		r := &l.tape.runs[i]
		l.first, l.last, r.numbers = min(l.first, r.first), max(l.last, r.last), renumberings[r.shard]
	}
	sorting.Sort(l.tape.runs, func(a, b run) int { return cmp.Or(cmp.Compare(a.first, b.first), a.chunk-b.chunk) })
}
