package traffic

import "slices"

// RelinkEnded corrects the retries among identical requests, given all that a client sent before it ended. Timing
// alone takes a fast loop for a poller, but a whole run can show that the client cannot have waited.
func RelinkEnded(requests []*Request) {
	for _, same := range Partition(requests, (*Request).alike) {
		// A success may have been the retry of any refusal before it. The refusals after the last one are lost jobs.
		end := len(same)
		for end > 0 && same[end-1].failed() {
			end--
		}
		if end > 0 && !slices.ContainsFunc(same, isEarly) && (!couldHaveWaited(same, same[end-1]) || pausesOnlyWhenRefused(same)) {
			linkAtNextChance(same, end)
		}
		for _, r := range same[end:] {
			r.Repeated = r.Next != nil
		}
	}
}

// linkAtNextChance links the first so many requests afresh, and drops all other links.
func linkAtNextChance(same []*Request, count int) {
	for _, r := range same {
		r.Previous, r.Next, r.Retries, r.Repeated = nil, nil, 0, false
	}
	var waiting []awaited
	for _, r := range same[:count] {
		if failure := take(&waiting, func(w awaited) bool { return answeredBefore(w.failure, r) }); failure != nil {
			failure.Next, failure.Repeated = r, true
			r.Previous, r.Retries = failure, failure.Retries+1
		}
		if r.failed() {
			waiting = await(waiting, r)
		}
	}
}

func toldToWait(r *Request) bool {
	_, told := r.Due()
	return told && r.Outcome == Refused
}

func isEarly(r *Request) bool {
	return r.Previous != nil && toldToWait(r.Previous) && r.Sent < dueOrAnswered(r.Previous)
}

// couldHaveWaited reports whether each wait stated before the last success is followed by a request of its own, however late.
func couldHaveWaited(same []*Request, lastSuccess *Request) bool {
	var dues []int64
	for _, r := range same {
		if toldToWait(r) && answeredBefore(r, lastSuccess) {
			dues = append(dues, dueOrAnswered(r))
		}
	}
	SortTimes(dues)
	for i, r := range same[len(same)-len(dues):] {
		if r.Sent < dues[i] {
			return false
		}
	}
	return true
}

// pausesOnlyWhenRefused recognises a single loop that sleeps before it retries, so each refusal's retry is the next request.
func pausesOnlyWhenRefused(same []*Request) bool {
	var afterSuccess, afterRefusal []int64
	for i, r := range same[1:] {
		switch before := same[i]; {
		case !answeredBefore(before, r):
			return false
		case toldToWait(before):
			afterRefusal = append(afterRefusal, r.Start-before.End)
		default:
			afterSuccess = append(afterSuccess, r.Start-before.End)
		}
	}
	if len(afterRefusal) < 2 || len(afterSuccess) == 0 {
		return false
	}
	SortTimes(afterSuccess)
	return slices.Min(afterRefusal) > max(50*Millisecond, 3*afterSuccess[len(afterSuccess)/2])
}
