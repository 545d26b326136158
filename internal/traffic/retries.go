package traffic

import (
	"sort"

	"ratescope/internal/response/diagnosis"
)

// A capture does not mark retries. A retry is taken to be the same request, made after a failure's
// answer, at a moment that the client's habits do not explain: a poller would have sent it anyway.

const (
	// retryHorizon is how long after it was due a repeat can still be a retry.
	retryHorizon = 2 * Minute
	// maxWaiting bounds the search among identical requests that await a retry.
	maxWaiting = 256
	// slowClient is how late the retries of a client on a loaded machine may be.
	slowClient = 10 * Second
)

// failed reports whether a client might try the request again.
func (r *Request) failed() bool {
	status := r.Facts.Status
	mayPass := status >= 500 || status == 408 || status == 401 || status == 403 || r.Facts.Cause == diagnosis.Billing
	return r.Outcome == Refused && !r.Expected || r.Outcome == Failed || r.Outcome == Error && mayPass
}

func linkRetries(requests []*Request) {
	linkByKey(requests)
	troubled := map[uint64]bool{}
	for _, r := range requests {
		if r.failed() {
			troubled[r.Identity] = true
		}
	}
	if len(troubled) == 0 {
		return
	}
	alike := Partition(requests, func(r *Request) uint64 {
		// A blocked request's preflight stands for it, as it must in Firefox, which lists only that.
		if !troubled[r.Identity] || r.Outcome == Blocked {
			return 0
		}
		return r.alike()
	})
	for _, same := range alike {
		for _, r := range same {
			r.Repeated = same[len(same)-1].Start > r.Start && same[len(same)-1].Start >= r.Answered-Millisecond
		}
		if isUntellable(same) {
			for _, r := range same {
				r.Unlinked = r.failed()
			}
		} else if len(same) > 1 {
			link(same)
		}
	}
}

// isUntellable is true of many jobs that look alike, in a log that has only the times of their answers. Requests that
// were in flight together would there look like retries at once.
func isUntellable(same []*Request) bool {
	successes := 0
	for _, r := range same {
		if r.startUnknown && !r.failed() {
			successes++
		}
	}
	return successes > 1
}

type pair struct{ failure, retry *Request }

// link weighs two accounts of identical requests: that each failure was retried by the next request
// that is out of habit, or that each was retried when it was told to be while new jobs arrived between.
// The one that explains more failures stands, and a tie goes to the client.
func link(same []*Request) {
	usual := habitOf(same)
	pairs := linkToNext(same, usual)
	obedient, punctual := linkWhenDue(same, Second)
	if slow, _ := linkWhenDue(same, slowClient); len(slow) > len(obedient) && len(slow) == parallelFailures(same) {
		// A busy client's burst straggles in after its first refusals, and its retries come late.
		obedient = slow
	}
	if len(obedient) >= len(pairs) && len(obedient) > 0 {
		pairs = obedient
		// In busy traffic some request always follows the due time, and only punctuality shows intent.
		if len(usual.afterSuccess) >= manyRepeats && punctual*10 < len(obedient)*7 {
			pairs = nil
		}
	}
	for _, p := range pairs {
		if run := p.failure.LimitRun; run != 0 && run != p.retry.LimitRun {
			// The simulated limit was turned off or refilled in between, so the repeat is a fresh start.
			continue
		}
		p.failure.Next, p.retry.Previous, p.retry.Retries = p.retry, p.failure, p.failure.Retries+1
	}
}

// answeredBefore allows for start times being cut to milliseconds.
func answeredBefore(failure, r *Request) bool {
	return failure.Answered < r.Start+Millisecond && failure.Start < r.Start
}

func dueOrAnswered(r *Request) int64 {
	if due, told := r.Due(); told {
		return max(due, r.Answered)
	}
	return r.Answered
}

type awaited struct {
	failure *Request
	due     int64
}

// take removes and returns the fitting failure that was due first, or nil.
func take(waiting *[]awaited, fits func(awaited) bool) *Request {
	best := -1
	for i, w := range *waiting {
		if (best < 0 || w.due < (*waiting)[best].due) && fits(w) {
			best = i
		}
	}
	if best < 0 {
		return nil
	}
	failure := (*waiting)[best].failure
	*waiting = append((*waiting)[:best], (*waiting)[best+1:]...)
	return failure
}

func await(waiting []awaited, failure *Request) []awaited {
	if len(waiting) == maxWaiting {
		waiting = waiting[1:]
	}
	return append(waiting, awaited{failure, dueOrAnswered(failure)})
}

func linkToNext(same []*Request, usual habit) (pairs []pair) {
	var waiting []awaited
	lastJob := same[0]
	for i, r := range same {
		var failure *Request
		if i > 0 {
			habitual := usual.explains(r, same[i-1], lastJob)
			failure = take(&waiting, func(w awaited) bool {
				isMeant := !habitual || usual.hasty && atOnce(w.failure, r)
				return isMeant && answeredBefore(w.failure, r) && r.Start < w.due+retryHorizon
			})
		}
		if failure != nil {
			pairs = append(pairs, pair{failure, r})
		} else {
			lastJob = r
		}
		if r.failed() {
			waiting = await(waiting, r)
		}
	}
	return pairs
}

// atOnce reports whether a request follows an answer as fast as code that does not wait at all.
func atOnce(failure, r *Request) bool {
	idle := r.Start - failure.Answered
	return idle < 8*Millisecond || idle < min(30*Millisecond, failure.Answered-failure.Start)
}

// parallelFailures counts the failures, if any two of them were in flight together.
func parallelFailures(same []*Request) int {
	failures, overlap := 0, false
	var last *Request
	for _, r := range same {
		if r.failed() {
			failures++
			overlap = overlap || last != nil && !answeredBefore(last, r)
			last = r
		}
	}
	if !overlap {
		return 0
	}
	return failures
}

func linkWhenDue(same []*Request, lateness int64) (pairs []pair, punctual int) {
	var waiting []awaited
	for _, r := range same {
		failure := take(&waiting, func(w awaited) bool {
			grace := max(lateness, (w.due-w.failure.Answered)/2) + 100*Millisecond
			return r.Start >= w.due && r.Start <= w.due+grace && answeredBefore(w.failure, r)
		})
		if failure != nil {
			pairs = append(pairs, pair{failure, r})
			if r.Start-failure.Answered-Nanoseconds(failure.Facts.After) < 50*Millisecond {
				punctual++
			}
		}
		if _, told := r.Due(); told && r.failed() {
			waiting = await(waiting, r)
		}
	}
	return pairs, punctual
}

// manyRepeats is how often a request must be repeated after success for that to be a habit at any pace.
const manyRepeats = 8

// habit holds, sorted, the gaps at which a client repeated a request that had been answered.
type habit struct {
	// These run from start to start, as setInterval keeps them.
	afterSuccess, afterFailure []int64
	// pauses run from a success's end to the next start, as a loop that sleeps keeps them.
	pauses []int64
	// regular is true when most gaps or pauses after a success are alike.
	regular bool
	// hasty is true when most failures are followed at once, which chance would not explain.
	hasty bool
}

func habitOf(same []*Request) (h habit) {
	for i, r := range same[1:] {
		switch before := same[i]; {
		case !answeredBefore(before, r):
		case before.failed():
			h.afterFailure = append(h.afterFailure, r.Start-before.Start)
		default:
			h.afterSuccess = append(h.afterSuccess, r.Start-before.Start)
			h.pauses = append(h.pauses, r.Start-before.End)
		}
	}
	h.hasty = isHasty(same)
	SortTimes(h.afterFailure)
	for _, gaps := range [][]int64{h.afterSuccess, h.pauses} {
		SortTimes(gaps)
		h.regular = h.regular || len(gaps) > 0 && countNear(gaps, gaps[len(gaps)/2])*10 >= len(gaps)*7
	}
	return h
}

func isHasty(same []*Request) bool {
	failures, followed := 0, 0
	for _, failure := range same {
		if !failure.failed() {
			continue
		}
		next := sort.Search(len(same), func(i int) bool { return answeredBefore(failure, same[i]) })
		if failures++; next < len(same) && atOnce(failure, same[next]) {
			followed++
		}
	}
	return followed*3 >= failures*2
}

// explains reports whether the client would have sent r whatever the answers before it.
func (h habit) explains(r, before, lastJob *Request) bool {
	gap := r.Start - before.Start
	usual := max(countNear(h.afterSuccess, gap), countNear(h.pauses, r.Start-before.End))
	if h.regular {
		return max(usual, countNear(h.afterSuccess, r.Start-lastJob.Start))*4 >= len(h.afterSuccess)
	}
	if len(h.afterSuccess) < manyRepeats {
		return usual > 0
	}
	// Among irregular repeats, only a gap that is peculiar to failures is a retry's.
	peculiar := countNear(h.afterFailure, gap)
	return peculiar < 3 || peculiar*len(h.afterSuccess) < 8*(usual+1)*len(h.afterFailure)
}

// countNear counts the sorted gaps that are within a fifth of one.
func countNear(gaps []int64, gap int64) int {
	margin := gap/5 + 2*Millisecond
	from := sort.Search(len(gaps), func(i int) bool { return gaps[i] >= gap-margin })
	return sort.Search(len(gaps)-from, func(i int) bool { return gaps[from+i] > gap+margin })
}

// SortTimes sorts times or durations in place.
func SortTimes(times []int64) {
	sort.Slice(times, func(i, j int) bool { return times[i] < times[j] })
}
