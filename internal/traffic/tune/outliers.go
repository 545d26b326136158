package tune

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/sorting"
)

// role is what is wanted for a caller.
type role uint8

const (
	// ordinary callers share the refusals that are allowed.
	ordinary role = iota
	abuser
	// A kept caller must never be refused.
	kept
	// A monitor is left out of a search.
	monitor
)

// Abuser is a caller that the limit should stop.
type Abuser struct {
	Caller   string          `json:"caller"`
	Requests int             `json:"requests"`
	Why      message.Message `json:"why"`
}

// An outlier is judged by what it sustains and never by its bursts, since a scheduled job has those too.
const (
	// leastOutlier is the fewest requests that can stand out, and leastOverMedian by how much.
	leastOutlier    = 100
	leastOverMedian = 10
	// The few are 1 caller in 40. They stand out by a gap below them, or by how far they are above the first of the rest.
	fewCallers, fewGap, fewLead = 40, 2.5, 5
	// The many, such as a botnet, are up to 1 caller in 10, and need a wider gap.
	manyCallers, manyGap = 10, 10
)

// judge gives each caller its role. Unless abusers are named, the outliers are proposed.
func (l *Log) judge(q *Question) ([]role, []Abuser, error) {
	roles := make([]role, len(l.callers))
	reasons := map[int]message.Message{}
	for index := range l.findMonitors() {
		roles[index] = monitor
	}
	if len(q.Stop) == 0 || q.WithOutliers {
		l.propose(reasons, roles, "tune.why.total", func(c *caller) int { return c.sent })
		l.propose(reasons, roles, "tune.why.sustained", func(c *caller) int { return c.sustained })
	}
	for _, suspect := range l.suspects {
		if at := slices.Index(l.names, suspect.Caller); at >= 0 {
			reasons[at] = suspect.Why
		}
	}
	for _, name := range q.Stop {
		found, err := l.find(name)
		if err != nil && !q.SkipAbsent {
			return nil, nil, err
		}
		for _, c := range found {
			reasons[c.index] = message.New("tune.why.named")
		}
	}
	for _, name := range q.Keep {
		found, err := l.find(name)
		if err != nil && !q.SkipAbsent {
			return nil, nil, err
		}
		for _, c := range found {
			roles[c.index] = kept
		}
	}
	abusers := []Abuser{}
	for _, i := range sorting.Sorted(maps.Keys(reasons), cmp.Compare) {
		if roles[i] != kept {
			roles[i] = abuser
			abusers = append(abusers, Abuser{Caller: l.name(&l.callers[i]), Requests: l.callers[i].sent, Why: reasons[i]})
		}
	}
	return roles, abusers, nil
}

func (l *Log) propose(reasons map[int]message.Message, roles []role, code string, measure func(*caller) int) {
	values := make([]int, 0, len(l.callers))
	for i := range l.callers {
		if roles[i] != monitor {
			values = append(values, measure(&l.callers[i]))
		}
	}
	if len(values) == 0 {
		return
	}
	slices.Sort(values)
	slices.Reverse(values)
	count := outlierCount(values)
	if count == 0 {
		return
	}
	next, median := values[count], values[len(values)/2]
	for i := range l.callers {
		if value := measure(&l.callers[i]); value > next && roles[i] != monitor {
			reasons[i] = message.New(code, "requests", value, "width", time.Duration(l.sustainedWidth), "median", median, "next", next)
		}
	}
}

// outlierCount is how many of the values, which are in falling order, stand out from the rest.
func outlierCount(values []int) int {
	least := max(leastOutlier, leastOverMedian*values[len(values)/2])
	few := min(max(3, len(values)/fewCallers), len(values)/2)
	count := 0
	for rank := 0; rank < few && values[rank] >= least; rank++ {
		if share(values[rank], values[rank+1]) >= fewGap || share(values[rank], values[few]) >= fewLead {
			count = rank + 1
		}
	}
	for rank := few; count == 0 && rank < len(values)/manyCallers && values[rank] >= least; rank++ {
		if share(values[rank], values[rank+1]) >= manyGap {
			count = rank + 1
		}
	}
	return count
}
