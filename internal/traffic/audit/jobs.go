package audit

import (
	"ratescope/internal/response/diagnosis"
	"ratescope/internal/traffic"
)

const (
	// together is how close the starts of requests are that one piece of code sends at once.
	together = 30 * traffic.Millisecond
	// patience is the least that a capture must go on past a wait for a missing retry to mean anything.
	patience = 10 * traffic.Second
)

// askedAfresh finds the repeats that came long after any wait, in one batch with new work: the next load of a page.
func askedAfresh(requests []*traffic.Request) map[*traffic.Request]bool {
	afresh := map[*traffic.Request]bool{}
	for from, to := 0, 0; from < len(requests); from = to {
		for to < len(requests) && requests[to].Start-requests[from].Start <= together {
			to++
		}
		if !isNewWork(requests[from:to]) {
			continue
		}
		for _, r := range requests[from:to] {
			if isOverdue(r) {
				afresh[r] = true
			}
		}
	}
	return afresh
}

func isOverdue(r *traffic.Request) bool {
	return r.Previous != nil && !r.IsSureRetry() && r.Delay()-statedWait(r.Previous) > 2*traffic.Second
}

// isNewWork reports whether a batch holds first tries, or a crowd of repeats whose waits no backoff would have grown to.
func isNewWork(batch []*traffic.Request) bool {
	firstTries, leaps := 0, 0
	for _, r := range batch {
		switch {
		case r.Previous == nil:
			firstTries++
		case isOverdue(r) && r.Retries > 1 && r.Delay() > 5*r.Previous.Delay():
			leaps++
		}
	}
	return firstTries >= 2 || leaps >= crowd && leaps == len(batch)-firstTries
}

// statedWait is 0 where the response gave no time.
func statedWait(r *traffic.Request) int64 {
	if _, told := r.Due(); !told {
		return 0
	}
	return traffic.Nanoseconds(r.Facts.After)
}

// neverRepeated reports whether a refusal was not sent again, though a retry after such a backoff would be in the capture.
func (e *evidence) neverRepeated(r *traffic.Request, backoff int64) bool {
	if r.Repeated || r.Asset || r.Facts.Action == diagnosis.Fix {
		return false
	}
	wait := traffic.Nanoseconds(r.Facts.After)
	return e.ended || e.requests[len(e.requests)-1].Start >= r.Answered+wait+max(patience, wait/2, backoff)
}

func abandonedRefusals(e *evidence) (abandoned []*traffic.Request, params []any) {
	for _, r := range e.refusals {
		if r.Previous == nil && e.neverRepeated(r, 0) {
			abandoned = append(abandoned, r)
		}
	}
	if len(abandoned) == 0 {
		return nil, nil
	}
	return abandoned, []any{"endpoint", abandoned[0].Endpoint}
}

// exhaustedRetries returns the last try of each job that was retried and still lost.
func exhaustedRetries(e *evidence) (lost []*traffic.Request, params []any) {
	for _, r := range e.retries {
		if r.Outcome != traffic.Refused || r.Facts.Action == diagnosis.Fix {
			continue
		}
		doubling := traffic.Second << min(e.triesBefore[r], 6)
		if r.Next != nil && !e.isRetry(r.Next) || e.neverRepeated(r, max(doubling, 3*r.Delay())) {
			lost = append(lost, r)
		}
	}
	if len(lost) == 0 {
		return nil, nil
	}
	first, tries := lost[0], e.triesBefore[lost[0]]+1
	for e.isRetry(first) {
		first = first.Previous
	}
	spent := traffic.Seconds(lost[0].Answered - first.Start)
	return lost, []any{"jobs", e.jobsOfHosts(lost), "endpoint", first.Endpoint, "tries", tries, "time", spent}
}

// jobsOfHosts counts the jobs sent to the hosts of some requests.
func (e *evidence) jobsOfHosts(some []*traffic.Request) (jobs int) {
	hosts := map[uint64]bool{}
	for _, r := range some {
		hosts[r.HostHash] = true
	}
	for _, r := range e.requests {
		if hosts[r.HostHash] && !r.Asset && !r.Preflight && !e.isRetry(r) {
			jobs++
		}
	}
	return jobs
}
