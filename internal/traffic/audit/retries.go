package audit

import (
	"ratescope/internal/message"
	"ratescope/internal/response/diagnosis"
	"ratescope/internal/traffic"
)

const (
	// tightDelay is a wait too short to be meant as one.
	tightDelay = 100 * traffic.Millisecond
	// tightRun is how many such retries in a row make a loop.
	tightRun = 3
)

func earlyRetries(e *evidence) (early []*traffic.Request, params []any) {
	for _, r := range e.retries {
		refusal := r.Previous
		due, told := refusal.Due()
		switch {
		case !told || r.Sent >= due:
		case refusal.Preflight:
			// A page never sees a preflight's headers.
		case isLongTerm(refusal) && r.Delay() >= traffic.Second:
			// That is polling a spent quota.
		case r.Outcome == traffic.OK && !refusal.Facts.RetryAfter.Known:
			// The wait was worked out from a reset, and the client knew better.
		default:
			if early = append(early, r); params == nil {
				params = []any{"endpoint", r.Endpoint, "waited", traffic.Seconds(max(0, r.Delay())), "told", refusal.Facts.After}
			}
		}
	}
	return early, params
}

func isTight(r *traffic.Request) bool {
	if r == nil || r.Previous == nil || r.Delay() >= tightDelay || isMocksOwn(r.Previous) {
		return false
	}
	due, told := r.Previous.Due()
	return !told || r.Sent < due
}

// isMocksOwn reports whether a response says nothing of the API, like the 502 for an upstream that is down.
func isMocksOwn(r *traffic.Request) bool { return r.NetworkError != "" && r.Facts.Status >= 500 }

func tightLoops(e *evidence) (looping []*traffic.Request, params []any) {
	longest := 0
	for _, first := range e.retries {
		if !isTight(first) || isTight(first.Previous) {
			continue
		}
		var run []*traffic.Request
		for r := first; isTight(r); r = r.Next {
			run = append(run, r)
		}
		if len(run) < tightRun {
			continue
		}
		if looping = append(looping, run...); len(run) > longest {
			longest = len(run)
			params = []any{"endpoint", first.Endpoint, "tries", longest + 1,
				"time", traffic.Seconds(run[longest-1].Start - first.Previous.Start)}
		}
	}
	return looping, params
}

// authRetries spares a retry with other credentials, and one that worked: some exports leave credentials out.
func authRetries(e *evidence) (futile []*traffic.Request, params []any) {
	for _, r := range e.retries {
		rejected := r.Previous
		status := rejected.Facts.Status
		isAuth := rejected.Outcome == traffic.Error && (status == 401 || status == 403) && rejected.Facts.Action == diagnosis.Fix
		if isAuth && r.Facts.Status == status && r.Secrets == rejected.Secrets && r.Delay() <= 30*traffic.Second {
			if futile = append(futile, r); params == nil {
				params = []any{"endpoint", r.Endpoint, "status", status}
			}
		}
	}
	return futile, params
}

func changedIdempotencyKeys(e *evidence) (changed []*traffic.Request, params []any) {
	for _, r := range e.retries {
		if before := r.Previous.Idempotency; before != 0 && r.Idempotency != before {
			if changed = append(changed, r); params == nil {
				params = []any{"endpoint", r.Endpoint}
			}
		}
	}
	return changed, params
}

// unsafeRetries finds a POST sent again after a server's error. A refusal is spared, as it says that nothing was done.
func unsafeRetries(e *evidence) (unsafe []*traffic.Request, params []any) {
	for _, r := range e.retries {
		failure := r.Previous
		if r.Method == "POST" && failure.Unkeyed && failure.Outcome == traffic.Error && failure.Facts.Status >= 500 && !isMocksOwn(failure) {
			if unsafe = append(unsafe, r); params == nil {
				params = []any{"endpoint", r.Endpoint, "status", failure.Facts.Status}
			}
		}
	}
	return unsafe, params
}

// hopelessRetries finds retries of a refusal that no wait lifts. One that worked is spared: someone may have paid.
func hopelessRetries(e *evidence) (futile []*traffic.Request, params []any) {
	for _, r := range e.retries {
		if r.Previous.Facts.Permanent && r.Facts.Permanent && r.Secrets == r.Previous.Secrets {
			futile = append(futile, r)
		}
	}
	if len(futile) == 0 {
		return nil, nil
	}
	reason := message.New("audit.retry_cannot_help.request")
	if futile[0].Facts.Cause == diagnosis.Billing {
		reason = message.New("audit.retry_cannot_help.billing")
	}
	return futile, []any{"endpoint", futile[0].Endpoint, "reason", reason}
}
