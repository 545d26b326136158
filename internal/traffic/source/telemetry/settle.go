package telemetry

import (
	"slices"
	"strconv"
	"time"
)

// settle decides what takes the whole file to know.
func settle(calls []*call) []*call {
	settleDurations(calls)
	calls = withoutRepeatedLines(withoutRepeatedSpans(calls))
	settleJobs(calls)
	return calls
}

// settleDurations finds the unit of durations that name none: Go's slog writes nanoseconds, Node.js milliseconds, and
// Python and zap seconds. Where it could be either of two, the durations are not used.
func settleDurations(calls []*call) {
	byService := map[string][]float64{}
	for _, c := range calls {
		if c.took > 0 {
			byService[c.Service] = append(byService[c.Service], c.took)
		}
	}
	units := map[string]time.Duration{}
	for service, all := range byService {
		slices.Sort(all)
		whole := !slices.ContainsFunc(all, func(took float64) bool { return took != float64(int64(took)) })
		switch median := all[len(all)/2]; {
		case median >= 200_000:
			units[service] = time.Nanosecond
		case whole || median >= 30:
			units[service] = time.Millisecond
		case median < 1:
			units[service] = time.Second
		}
	}
	for _, c := range calls {
		if unit := units[c.Service]; unit != 0 && c.took > 0 {
			c.lasted(c.took * float64(unit))
		}
	}
}

// withoutRepeatedSpans keeps one span for each request. An exporter may send a batch twice, and where one HTTP library
// calls another, as requests does urllib3, only the inner spans are what went to the server.
func withoutRepeatedSpans(calls []*call) []*call {
	covered := map[string]bool{}
	for _, c := range calls {
		covered[c.parent] = true
	}
	return slices.DeleteFunc(calls, func(c *call) bool {
		repeated := c.span != "" && covered[c.span]
		covered[c.span] = true
		return repeated
	})
}

// withoutRepeatedLines drops a second mention of a response, such as "retrying" after "request completed", or a log's line
// beside a span. It is the one without a duration.
func withoutRepeatedLines(calls []*call) []*call {
	const near = int64(50 * time.Millisecond)
	nameOf := func(c *call, shift int64) string {
		return c.Method + c.URL + " " + strconv.Itoa(c.Status) + " " + strconv.FormatInt(c.End/near+shift, 10)
	}
	timed := map[string]bool{}
	for _, c := range calls {
		if !c.StartUnknown && !c.Broken {
			timed[nameOf(c, 0)] = true
		}
	}
	return slices.DeleteFunc(calls, func(c *call) bool {
		return c.StartUnknown && (timed[nameOf(c, -1)] || timed[nameOf(c, 0)] || timed[nameOf(c, 1)])
	})
}

// settleJobs lets a trace or a job's id stand in for the body that is missing, by which posts to one URL differ.
// It does so only for a service that is seen to retry under one id, since some start a new trace for every try.
func settleJobs(calls []*call) {
	failed, retriesInJob := map[string]bool{}, map[string]bool{}
	for _, c := range calls {
		if job := c.Service + " " + c.job + " " + c.URL; c.job != "" {
			retriesInJob[c.Service] = retriesInJob[c.Service] || failed[job]
			failed[job] = c.Status >= 400
		}
	}
	for _, c := range calls {
		if retriesInJob[c.Service] && c.Method != "GET" {
			c.Job = c.job
		}
	}
}
