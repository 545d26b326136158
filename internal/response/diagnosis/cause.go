package diagnosis

import (
	"slices"
	"strings"

	"ratescope/internal/response/reader"
)

// findCause asks in order: did the request fail, is it something that only looks like a limit, and if not, which limit.
func (j *judgement) findCause() {
	switch {
	case !j.failed():
		j.conclude(None, Nothing, j.successGround())
	case j.findLookalike():
	case j.clues.Open.LastingBan != "" && !j.hasWait():
		j.remedy = "lasting_ban"
		j.conclude(Auth, Fix, ground{code: "says", certainty: Inferred, quote: j.clues.Open.LastingBan})
	case j.isLimited():
		j.findLimit()
		j.findLastingLimit()
	case j.findOpenError():
	default:
		j.findError()
	}
	if j.blamed != nil {
		j.blamed.Refused = true
	}
	if j.response.StatusGuessed && j.Cause.IsLimit() && j.limitSignal() == nil && j.blamed == nil && !j.hasWait() {
		j.conclude(Rate, Backoff, j.statusGround("unmarked_status", Guess))
	} else if signal := j.limitSignal(); j.response.StatusGuessed && signal != nil && signal.Classified && !signal.Firm {
		j.why.certainty = Guess
	}
}

func (j *judgement) successGround() ground {
	switch admitted := j.clues.Find(reader.Admitted); {
	case admitted != nil:
		return signalGround(admitted)
	case j.Status == 0:
		return ground{code: "no_refusal", certainty: Guess}
	case j.clues.Doubt == "body":
		return ground{code: "odd_text", certainty: Guess, quote: j.clues.Verdict.Unread, number: float64(j.Status)}
	case j.clues.Doubt != "":
		return ground{code: "odd_code", certainty: Guess, source: j.clues.Doubt, number: float64(j.Status)}
	}
	return j.statusGround("success", Stated)
}

func (j *judgement) conclude(cause Cause, action Action, why ground) bool {
	j.Cause, j.Action, j.why = cause, action, why
	return true
}

func (j *judgement) statusGround(code string, certainty Certainty) ground {
	return ground{code: code, certainty: certainty, number: float64(j.Status)}
}

func signalGround(s *reader.Signal) ground {
	if s.Documented {
		return ground{code: "documented_code", certainty: Inferred, source: s.Source, quote: s.Quote}
	}
	if s.Classified {
		return ground{code: "classified", certainty: Inferred, source: s.Source, quote: s.Quote}
	}
	if s.Loose {
		return ground{code: "says", certainty: Inferred, source: s.Source, quote: s.Quote}
	}
	return ground{code: "says", certainty: Stated, source: s.Source, quote: s.Quote}
}

func (j *judgement) failed() bool {
	if j.clues.Failure != "" {
		return true
	}
	if j.Status > 0 || j.clues.MailRefusal {
		return j.Status >= 400 || j.Status == 0
	}
	for _, signal := range j.clues.Signals {
		if signal.Sign != reader.NamesPeriod && signal.Sign != reader.Admitted {
			return true
		}
	}
	return j.hasWait() || j.spent(reader.OverTime) != nil || j.spent(reader.InFlight) != nil || j.spent(reader.Subnet) != nil
}

// lookalike is a failure that often comes as a 429, though no wait for a limit will cure it.
type lookalike struct {
	sign   reader.Sign
	cause  Cause
	action Action
}

var lookalikes = []lookalike{
	{reader.Challenge, Other, Fix},
	{reader.Locked, Other, Backoff},
	{reader.Outdated, Other, Fix},
	{reader.AccountFull, Other, Fix},
	{reader.StorageFull, Other, Fix},
	{reader.NoCredit, Billing, Fix},
}

func (j *judgement) findLookalike() bool {
	provider := j.clues.Provider
	if provider.Status == j.Status && provider.StatusSign == reader.AccountFull {
		j.remedy = string(reader.AccountFull)
		return j.conclude(Other, Fix, j.statusGround("documented_status", Inferred))
	}
	// A log may name several, as a captcha solver's does when its balance is empty. The whole text then decides.
	favoured := j.clues.Verdict.Sign()
	hasFavoured := j.clues.Find(favoured) != nil && slices.ContainsFunc(lookalikes, func(row lookalike) bool { return row.sign == favoured })
	for _, row := range lookalikes {
		signal := j.clues.Find(row.sign)
		if signal == nil || hasFavoured && row.sign != favoured && !signal.IsCode && signal.Source == "" {
			continue
		}
		if row.action == Fix && j.endsByItself(signal) || j.headersOutweigh(signal) {
			continue
		}
		j.remedy = string(row.sign)
		return j.conclude(row.cause, row.action, signalGround(signal))
	}
	// A 429, or a client's word for one, says less than a message that is plainly about rights.
	if signal := j.clues.Find(reader.Unauthorised); signal != nil && j.clues.Verdict.DeniesRights && j.isLimited() && !j.namesItsLimit() &&
		!j.hasWait() && j.spent(reader.OverTime) == nil {
		why := signalGround(signal)
		why.certainty = Inferred
		return j.conclude(Auth, Fix, why)
	}
	// Some APIs mention billing on every refusal, so the mention counts only alone.
	signal := j.clues.Find(reader.MentionsBilling)
	if signal != nil && !j.hasWait() && j.clues.Period() == nil && j.clues.Find(reader.NoAllowance) == nil {
		if limited := j.clues.Find(reader.Limited); limited == nil || limited.Quote == signal.Quote {
			j.remedy = string(reader.NoCredit)
			return j.conclude(Billing, Fix, ground{code: "says", certainty: Inferred, source: signal.Source, quote: signal.Quote})
		}
	}
	return false
}

// headersOutweigh is true when only the classifier reads a message as something else than the limit that the numbers show.
func (j *judgement) headersOutweigh(signal *reader.Signal) bool {
	return signal.Classified && !(signal.Firm && signal.Sign == reader.NoCredit) && j.Status != 402 && (j.hasWait() || j.Status == 429 && j.spent(reader.OverTime) != nil)
}

// endsByItself is true of a cap on spending that names its end, and of a challenge that stands in for a timed limit.
func (j *judgement) endsByItself(signal *reader.Signal) bool {
	if signal.Sign == reader.AccountFull || signal.Sign == reader.StorageFull {
		return j.hasWait()
	}
	if signal.Sign == reader.Challenge {
		return !signal.IsCode && (j.hasWait() || j.clues.Find(reader.Limited) != nil)
	}
	hint, _ := j.bestHint()
	renews := signal.Period > 0 && signal.Period <= reader.Day || signal.Sign == reader.NoCredit && signal.OffersWait()
	for _, other := range j.clues.Signals {
		// A code may speak of billing where its message counts the requests of a period.
		isAllowance := other.Sign == reader.QuotaSpent || other.Sign == reader.Limited
		renews = renews || isAllowance && signal.IsCode && other.Period > 0 || other.Sign == reader.QuotaSpent && other.Documented
	}
	return renews || hint != nil && (hint.In > reader.Hour || !hint.At.IsZero())
}

var limitSigns = []reader.Sign{
	reader.Limited, reader.Code429, reader.QuotaSpent, reader.Banned, reader.TooManyOpen, reader.TooManyIPs, reader.SharedSubnet,
	reader.NoAllowance,
}

func (j *judgement) limitSignal() *reader.Signal { return j.clues.Find(limitSigns...) }

func (j *judgement) isLimited() bool {
	if j.Status == 402 && !j.hasWait() && j.clues.Period() == nil && j.clues.Find(reader.QuotaSpent) == nil {
		// Limit headers ride on every response, and some APIs call every refusal a rate limit.
		return false
	}
	if j.Status == 429 || j.Status == 420 || j.Status == 509 || j.Status > 0 && j.Status == j.clues.Provider.Status ||
		j.limitSignal() != nil || j.clues.Find(reader.NoCredit) != nil {
		return true
	}
	if slices.ContainsFunc(j.Limits, func(b reader.Allowance) bool {
		return b.Window.Known && b.Limit.Value > 0 && b.Cost.Value > b.Limit.Value
	}) {
		return true
	}
	if j.clues.Find(reader.Unauthorised, reader.Overloaded, reader.TooLarge) != nil {
		return false
	}
	if j.metUnnamedLimit() {
		return true
	}
	// Limit headers ride on every response, so the request that took the last unit may have failed for its own reasons.
	isSpent := j.spent(reader.OverTime) != nil || j.spent(reader.InFlight) != nil || j.spent(reader.Subnet) != nil
	switch j.Status {
	case 0:
		return isSpent || j.hasWait() && j.clues.Verdict.Sign() != reader.Transient && j.clues.Verdict.Sign() != reader.Overloaded
	case 403, 418, 430:
		return isSpent || j.hasWait()
	case 401:
		// Login forms refuse a throttled attempt with the status of a wrong password, and say when to come back.
		return j.hasWait() && j.hint(reader.Sentence) != nil
	case 402:
		return isSpent && j.hasWait()
	case 503:
		return isSpent
	case 400:
		return isSpent && j.hasWait() || j.clues.Find(reader.UsedUp) != nil
	}
	return j.Status < 400 && isSpent && j.clues.Find(reader.Unavailable) != nil
}

// metUnnamedLimit takes "limit reached" for a limit on requests, unless the status or another word offers a better reading.
func (j *judgement) metUnnamedLimit() bool {
	met := j.clues.Find(reader.MetLimit)
	return met != nil && (j.hasWait() || j.clues.Period() != nil || j.Status < 400 || (!met.Loose || met.Classified && j.Status > 422) && j.Status != 402)
}

// findError names a failure that is no limit.
func (j *judgement) findError() {
	status, stated := j.Status, j.statusGround("status", Stated)
	// APIs send their limits under nearly any status, so a message that was not understood may be one.
	unread := stated
	if j.clues.HasMessage && status != 404 && status != 405 {
		unread = j.statusGround("unread_message", Inferred)
	}
	retryable := j.clues.Find(reader.Transient)
	signal := j.clues.Find(reader.Overloaded, reader.Unavailable)
	// Under a client error it takes a standard term, and under most of them the classifier's agreement too.
	isPlain := signal != nil && !signal.Loose && (status == 403 || status != 404 && j.clues.Verdict.Sign() == reader.Overloaded)
	// "Authentication timed out" names the step that failed, not the cause.
	isPassing := retryable != nil && status == 0 && j.clues.Verdict.Sign() == reader.Transient
	if signal != nil && (status < 400 || status >= 500 || signal.IsCode || isPlain) {
		j.blamed = j.spent(reader.OverTime)
		j.conclude(Overload, Backoff, signalGround(signal))
	} else if signal := j.clues.Find(reader.Unauthorised); signal != nil && (status < 404 || status > 451 && status < 500 || j.clues.MailRefusal) && status != 402 && !isPassing {
		j.conclude(Auth, Fix, signalGround(signal))
	} else if signal := j.clues.Find(reader.TooLarge); signal != nil {
		j.remedy = string(reader.TooLarge)
		j.conclude(Other, Fix, signalGround(signal))
	} else {
		switch {
		case status == 401 || status == 407:
			j.conclude(Auth, Fix, unread)
		case status == 403:
			j.conclude(Auth, Fix, j.statusGround("plain_403", Inferred))
		case status == 402:
			j.conclude(Billing, Fix, unread)
		case status == 529 || status == 503 && j.hasWait():
			j.conclude(Overload, Backoff, stated)
		case status == 503:
			j.conclude(Overload, Backoff, j.statusGround("plain_503", Guess))
		case j.clues.MailRefusal && (retryable == nil || !strings.Contains(retryable.Quote, "later")):
			j.conclude(Other, Fix, ground{code: "mail_refusal", certainty: Inferred})
		case status >= 500 && status != 501 && status != 505 && status != 507, status == 408, status == 423, status == 425, j.hasWait():
			j.conclude(Other, Backoff, unread)
		case retryable != nil && (status < 400 && j.clues.Open.BadRequest == "" || retryable.IsCode):
			j.conclude(Other, Backoff, signalGround(retryable))
		case j.clues.Partial:
			j.conclude(None, Nothing, ground{code: "partial", certainty: Inferred, source: j.clues.Failure})
		case status < 400:
			j.conclude(Other, Fix, ground{code: "error_in_body", certainty: Guess, source: j.clues.Failure})
		default:
			j.conclude(Other, Fix, unread)
		}
	}
}
