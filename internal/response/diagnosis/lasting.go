package diagnosis

import (
	"slices"

	"ratescope/internal/response/reader"
)

// findLastingLimit takes back the advice to retry a limit unless something shows that time lifts it. "Quota" and "limit" are
// said as often of disks, seats and sizes as of requests.
func (j *judgement) findLastingLimit() {
	named := j.clues.Find(reader.QuotaSpent, reader.MetLimit, reader.Limited, reader.TooManyOpen)
	if j.Action != Backoff || j.Cause != Rate && j.Cause != Quota && j.Cause != Concurrency || named == nil || j.showsTime() {
		return
	}
	verdict := &j.clues.Verdict
	why := ground{code: "says", certainty: Guess, source: named.Source, quote: named.Quote}
	isQuota, renews, open := named.Sign == reader.QuotaSpent, verdict.Renews || named.Renews(), &j.clues.Open
	// "Limit reached" with no subject is most often said of requests, and so is "quota exceeded" under a 403 or gRPC's code.
	isUsual := open.BareLimit || open.BareQuota && (j.Status == 403 || open.Exhausted)
	switch {
	case open.Duplicate != "" && named.Loose:
		j.conclude(Other, Fix, ground{code: "says", certainty: Guess, quote: open.Duplicate})
	case verdict.LeansLasting && !isUsual && (!isQuota || !renews || verdict.Lasting != reader.TooLarge):
		likeliest := rivals[slices.IndexFunc(rivals, func(row rival) bool { return row.sign == verdict.Lasting })]
		if j.remedy = "or." + string(likeliest.cause); likeliest.sign == reader.AccountFull {
			j.remedy = "quota_of_things"
		}
		j.conclude(likeliest.cause, Fix, why)
	case open.BadRequest != "" && open.WrongRequest == named.Quote:
		j.conclude(Other, Fix, why)
	case isQuota && j.clues.Creating:
		j.remedy = "quota_of_things"
		j.conclude(Other, Fix, why)
	case j.Cause == Concurrency || renews && !open.BareQuota || named.Sign == reader.Limited && !named.Loose:
	case !isUsual && (verdict.MayLast || open.BareQuota):
		// A retry that cannot succeed costs more than a look at the message.
		j.Alternative, j.readFirst, j.remedy = Other, true, "or.other"
		if named.Sign != reader.Limited {
			j.Cause = Quota
		}
		j.conclude(j.Cause, Fix, why)
	default:
		j.Alternative, j.readFirst, j.remedy, j.why.certainty = Other, true, "or.other", Guess
	}
}

// showsTime reports whether a status, a number, a provider's code or a standard term for a rate shows that a limit is over time.
func (j *judgement) showsTime() bool {
	hint, _ := j.bestHint()
	if slices.Contains([]int{420, 429, 503, 509}, j.Status) || j.Status > 0 && j.Status == j.clues.Provider.Status || hint != nil ||
		j.clues.Period() != nil || slices.ContainsFunc(j.Limits, func(b reader.Allowance) bool {
		return b.InHeaders() && b.Spent() || !b.InHeaders() && (b.Window.Known || b.ResetIn.Known)
	}) {
		return true
	}
	return slices.ContainsFunc(j.clues.Signals, func(s reader.Signal) bool {
		return s.Documented || s.Sign == reader.Code429 || s.Sign == reader.Banned || s.Sign == reader.Transient && s.IsCode || s.NamesRate()
	})
}
