package tune

import (
	"math"
	"sort"
	"time"

	"ratescope/internal/message"
)

const (
	second = int64(time.Second)
	minute = int64(time.Minute)
	hour   = int64(time.Hour)
	// burstWidth is the stretch over which a caller's burst is counted.
	burstWidth = 10 * second
)

// Log is the requests of one or more files, by caller and then by time.
type Log struct {
	selection Selection
	parallel  Parallel

	// A log has either its requests or a tape of them. total counts them.
	requests []request
	tape     *tape
	total    int
	// sorter has the policies with which it was read, if any.
	sorter *sorter
	// callers has the busiest first. bounds cuts it into batches.
	callers []caller
	bounds  []int
	// These are as a Shard writes them.
	sources, routes, agents []string
	// groups follows routes.
	groups []string
	// proxies counts the forwarded requests by the address that connected.
	proxies map[string]int
	// callerOf follows sources, and selected follows routes.
	callerOf []uint32
	selected []bool
	// exceptRoutes adds the kinds of asset that were left out to the selection's.
	exceptRoutes []string

	files        []File
	firstSkipped *SkippedLine
	leftOut      int
	counts
	first, last int64
	// sustainedWidth is the stretch over which a caller's sustained rate is counted.
	sustainedWidth int64

	// These are worked out when first needed.
	names []string
	// monitors has the reason for each caller that is one. spared are those that the latest question leaves out.
	monitors map[int]message.Message
	spared   []*caller
	// suspects are taken for abusers besides the log's own outliers.
	suspects []Abuser
	// probes follows the callers that sent leastProbes or more, for a tape. It has nil for those that cannot be monitors.
	probes []*probe
	load   *load
	// drawn has the caller of each point, once there is a Picture.
	drawn []int
}

// SkippedLine is a line that is not a request, without its secrets.
type SkippedLine struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

type caller struct {
	// identity is an address, a network, or a NUL and a key.
	identity string
	// index is its place in Log.callers, and start that of its requests in Log.requests.
	index, start int
	requests     []request
	sent         int
	// These are the most requests in any stretch of burstWidth and of Log.sustainedWidth. A tape gives burst only with a probe.
	burst, sustained int
	// chores counts its requests that a server sends to itself, and choreAgent is the agent of the last.
	chores     int32
	choreAgent uint16
}

// countBusierThan is how many callers sent more than so many requests. They are the first in Log.callers.
func (l *Log) countBusierThan(requests int64) int {
	return sort.Search(len(l.callers), func(i int) bool { return int64(l.callers[i].sent) <= requests })
}

// eachCaller visits the first so many callers.
func (l *Log) eachCaller(count int, do func(*caller)) {
	if l.bounds == nil {
		l.bounds = batches(len(l.callers), func(index int) int { return len(l.callers[index].requests) + 10 })
	}
	l.parallel(len(l.bounds)-1, func(batch int) {
		for index := l.bounds[batch]; index < min(l.bounds[batch+1], count); index++ {
			do(&l.callers[index])
		}
	})
}

func (l *Log) measure() {
	l.first, l.last = math.MaxInt64, 0
	for i := range l.callers {
		requests := l.callers[i].requests
		l.first, l.last = min(l.first, requests[0].at), max(l.last, requests[len(requests)-1].at)
	}
	l.chooseWidth()
	l.eachCaller(len(l.callers), func(c *caller) {
		c.burst, c.sustained = busiest(c.requests, burstWidth), busiest(c.requests, l.sustainedWidth)
	})
}

func (l *Log) chooseWidth() {
	l.sustainedWidth = minute
	for _, width := range []int64{10 * minute, hour} {
		if width <= l.span()/4 {
			l.sustainedWidth = width
		}
	}
}

// keyName says where the callers' keys come from. It is empty where every caller is an address or a network.
func (l *Log) keyName() string {
	if l.selection.field() == "" && l.keys > 0 {
		return l.sorter.keyName
	}
	return l.selection.field()
}

// span includes the second of the last request.
func (l *Log) span() int64 { return l.last - l.first + second }

// busiest is the most requests in any half-open stretch of a width.
func busiest(requests []request, width int64) int {
	// The stretch never shrinks: it grows with a request that fits, and slides past one that does not.
	from := 0
	for i := range requests {
		if requests[i].at-requests[from].at >= width {
			from++
		}
	}
	return len(requests) - from
}
