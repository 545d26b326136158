package tune

import (
	"cmp"
	"container/heap"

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
	// packed is the run's data, of which so many bytes have been read. buffer holds it if it came from the spill.
	packed, buffer []byte
	read           int
}

// next gives nil at the end. The request is valid until the next call.
func (c *cursor) next() *played {
	if c.started {
		if top := c.open[0]; top.read == len(top.packed) {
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
	o := &openRun{run: r, packed: r.data, played: played{request{at: r.first}, make([]int64, c.tape.units)}}
	if r.data == nil {
		if last := len(c.spare) - 1; last >= 0 {
			o.buffer, c.spare = c.spare[last], c.spare[:last]
		}
		o.buffer = append(o.buffer[:0], make([]byte, r.length)...)
		if _, err := c.tape.spill.ReadAt(o.buffer, r.offset); err != nil {
			c.err = message.New("tune.no_spill", "detail", err.Error())
			return
		}
		o.packed = o.buffer
	}
	o.advance()
	heap.Push(&c.open, o)
}

func (o *openRun) advance() {
	data, at := o.packed, o.read
	// Most numbers take one byte.
	next := func() uint64 {
		if at++; data[at-1] < 0x80 {
			return uint64(data[at-1])
		}
		number := uint64(data[at-1] & 0x7f)
		for shift := 7; data[at-1] >= 0x80; shift += 7 {
			number |= uint64(data[at]&0x7f) << shift
			at++
		}
		return number
	}
	o.at += int64(next())
	o.source, o.route, o.agent = uint32(next()), o.numbers.routes[next()], uint16(o.numbers.agents[next()])
	o.status, o.durationMs = uint16(next())^usualStatus, uint32(next())
	for i := range o.sizes {
		o.sizes[i] = int64(next())
	}
	o.read = at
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

// measureTape finds what each caller sustains, and the habits of those that may be monitors. A second cursor follows the
// first, so that no request need be remembered.
func (l *Log) measureTape() error {
	l.chooseWidth()
	l.probes = make([]*probe, l.countBusierThan(leastProbes-1))
	sustained, countChore := l.newWindow(l.sustainedWidth), l.choreCounter()
	err := l.each(false, func(r *played) {
		index := l.sorter.visits[r.source].caller
		c, isFirst := &l.callers[index], sustained.add(r.at, index)
		if countChore(c, &r.request); int(index) >= len(l.probes) {
			return
		}
		if isFirst && l.mayBeProbe(&r.request) {
			l.probes[index] = new(probe)
		}
		if l.probes[index] != nil {
			c.burst = max(c.burst, l.probes[index].addTaped(&r.request))
		}
	})
	for i, count := range sustained.counts {
		l.callers[i].sustained = int(count.most)
	}
	return cmp.Or(err, sustained.behind.err)
}

// window counts each caller's requests in the stretch that ends with the latest, and keeps the most that there have been.
type window struct {
	visits []visit
	width  int64
	counts []windowCount
	behind cursor
	oldest *played
}

type windowCount struct{ now, most uint32 }

func (l *Log) newWindow(width int64) *window {
	w := &window{visits: l.sorter.visits, width: width, behind: cursor{tape: l.tape}}
	w.counts = make([]windowCount, len(l.callers))
	w.oldest = w.behind.next()
	return w
}

func (w *window) add(at int64, caller uint32) (isFirst bool) {
	for ; w.oldest != nil && at-w.oldest.at >= w.width; w.oldest = w.behind.next() {
		w.counts[w.visits[w.oldest.source].caller].now--
	}
	count := &w.counts[caller]
	isFirst = count.most == 0
	count.now++
	count.most = max(count.most, count.now)
	return isFirst
}
