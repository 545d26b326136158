package tune

import (
	"cmp"
	"container/heap"
	"encoding/binary"

	"ratescope/internal/message"
)

// cursor gives a tape's requests in time order, and those of one instant in the log's order.
type cursor struct {
	tape *tape
	// opened counts the runs that have been begun, and open has those that are not finished, the earliest on top.
	opened int
	open   openRuns
	spare  [][]byte
	// started says that the top run's request has been given out.
	started bool
	err     error
}

// played is a request as a cursor gives it. Its source is the number of a visit.
type played struct {
	request
	sizes []int64
}

type openRun struct {
	*run
	played
	buffer, rest []byte
}

// next gives nil at the end. The request is valid until the next call.
func (c *cursor) next() *played {
	if c.started {
		if top := c.open[0]; len(top.rest) == 0 {
			if heap.Pop(&c.open); top.buffer != nil {
				c.spare = append(c.spare, top.buffer)
			}
		} else if top.advance(); len(c.open) > 1 {
			heap.Fix(&c.open, 0)
		}
	}
	for runs := c.tape.runs; c.err == nil && c.opened < len(runs) && (len(c.open) == 0 || runs[c.opened].first <= c.open[0].at); c.opened++ {
		c.begin(&runs[c.opened])
	}
	if c.started = len(c.open) > 0 && c.err == nil; !c.started {
		return nil
	}
	return &c.open[0].played
}

func (c *cursor) begin(r *run) {
	o := &openRun{run: r, rest: r.data, played: played{request{at: r.first}, make([]int64, c.tape.units)}}
	if r.data == nil {
		if last := len(c.spare) - 1; last >= 0 {
			o.buffer, c.spare = c.spare[last], c.spare[:last]
		}
		o.buffer = append(o.buffer[:0], make([]byte, r.length)...)
		if _, err := c.tape.spill.ReadAt(o.buffer, r.offset); err != nil {
			c.err = message.New("tune.no_spill", "detail", err.Error())
			return
		}
		o.rest = o.buffer
	}
	o.advance()
	heap.Push(&c.open, o)
}

func (o *openRun) advance() {
	o.at += int64(o.number())
	o.source, o.route, o.agent = uint32(o.number()), o.numbers.routes[o.number()], uint16(o.numbers.agents[o.number()])
	o.status, o.durationMs = uint16(o.number())^usualStatus, uint32(o.number())
	for i := range o.sizes {
		o.sizes[i] = int64(o.number())
	}
}

func (o *openRun) number() uint64 {
	number, length := binary.Uvarint(o.rest)
	o.rest = o.rest[length:]
	return number
}

type openRuns []*openRun

func (r openRuns) Len() int { return len(r) }
func (r openRuns) Less(i, j int) bool {
	return r[i].at < r[j].at || r[i].at == r[j].at && r[i].chunk < r[j].chunk
}
func (r openRuns) Swap(i, j int)  { r[i], r[j] = r[j], r[i] }
func (r *openRuns) Push(item any) { *r = append(*r, item.(*openRun)) }

func (r *openRuns) Pop() any {
	last := (*r)[len(*r)-1]
	*r = (*r)[:len(*r)-1]
	return last
}

// each plays the whole tape. It can spread each caller's requests of a whole second evenly over that second.
func (l *Log) each(spread bool, play func(*played)) error {
	c := cursor{tape: l.tape}
	var batch []played
	var seen, sent []int32
	if spread {
		seen, sent = make([]int32, len(l.callers)), make([]int32, len(l.callers))
	}
	flush := func() {
		// Each caller's first request keeps its time, so only the others need sorting.
		var later []played
		for i := range batch {
			r := &batch[i]
			caller := l.sorter.visits[r.source].caller
			if r.at += int64(seen[caller]) * second / int64(sent[caller]); seen[caller] == 0 {
				play(r)
			} else {
				later = append(later, *r)
			}
			if seen[caller]++; seen[caller] == sent[caller] {
				seen[caller], sent[caller] = 0, 0
			}
		}
		sortByTime(later, func(r *played) int64 { return r.at })
		for i := range later {
			play(&later[i])
		}
		batch = batch[:0]
	}
	for r := c.next(); r != nil; r = c.next() {
		if len(batch) > 0 && r.at != batch[0].at {
			flush()
		}
		if !spread || r.at%second != 0 {
			play(r)
			continue
		}
		batch = append(batch, played{r.request, append([]int64(nil), r.sizes...)})
		sent[l.sorter.visits[r.source].caller]++
	}
	flush()
	return c.err
}

// measureTape finds each caller's burst, what it sustains, and its habits. A cursor follows the first at each width, so
// that no request need be remembered.
func (l *Log) measureTape() error {
	l.chooseWidth()
	l.probes = make([]probe, len(l.callers))
	sustained, burst := l.newWindow(l.sustainedWidth), l.newWindow(burstWidth)
	err := l.each(false, func(r *played) {
		c := &l.callers[l.sorter.visits[r.source].caller]
		c.sustained, c.burst = max(c.sustained, sustained.add(r.at, c.index)), max(c.burst, burst.add(r.at, c.index))
		l.probes[c.index].add(&r.request)
	})
	return cmp.Or(err, sustained.behind.err, burst.behind.err)
}

// window counts each caller's requests in the stretch that ends with the latest.
type window struct {
	visits []visit
	width  int64
	counts []int
	behind cursor
	oldest *played
}

func (l *Log) newWindow(width int64) *window {
	w := &window{visits: l.sorter.visits, width: width, counts: make([]int, len(l.callers)), behind: cursor{tape: l.tape}}
	w.oldest = w.behind.next()
	return w
}

func (w *window) add(at int64, caller int) int {
	for ; w.oldest != nil && at-w.oldest.at >= w.width; w.oldest = w.behind.next() {
		w.counts[w.visits[w.oldest.source].caller]--
	}
	w.counts[caller]++
	return w.counts[caller]
}
