package diagnosis

import (
	"cmp"
	"strings"

	"ratescope/internal/response/reader"
)

const (
	// longestRate is an hour, and a minute for skew and margins. A limit over a longer time is a quota.
	longestRate = reader.Hour + 60
	// Many APIs call a per-minute limit a quota. Up to this wait, the word is not believed.
	shortWait = 300
)

// spent returns the spent budget of a kind that will take longest to come back.
func (j *judgement) spent(kind reader.Kind) (slowest *reader.Allowance) {
	for i := range j.Limits {
		if b := &j.Limits[i]; b.Kind == kind && b.Spent() && (slowest == nil || isSlower(b, slowest)) {
			slowest = b
		}
	}
	return slowest
}

func isSlower(b, other *reader.Allowance) bool {
	switch {
	case b.Limit.Is(0) != other.Limit.Is(0):
		// Beside a real limit, a limit of 0 more often means "none" than "nothing allowed".
		return other.Limit.Is(0)
	case b.ResetIn.Known && other.ResetIn.Known && b.ResetIn != other.ResetIn:
		return b.ResetIn.Value > other.ResetIn.Value
	}
	return b.Window.Or(b.ResetIn).Value > other.Window.Or(other.ResetIn).Value
}

func budgetGround(code string, b *reader.Allowance) ground {
	return ground{code: code, certainty: Stated, budget: b.Name, number: b.Window.Value}
}

// findLimit says which limit refused.
func (j *judgement) findLimit() {
	j.Action = Backoff
	if !j.findUnpassable() && !j.findUntimedLimit() {
		j.findTimedLimit()
	}
	if j.Status == 0 && j.limitSignal() == nil && (j.blamed == nil || !j.hasWait()) {
		j.why.certainty = Guess
		if j.Cause == Rate && j.blamed != nil {
			j.why.code, j.why.budget = "no_status", j.blamed.Name
		}
	} else if j.Status != 429 && j.limitSignal() == nil {
		j.why.certainty = weaker(j.why.certainty, Inferred)
	}
}

// findUnpassable recognises a request that its limit will never admit.
func (j *judgement) findUnpassable() bool {
	why, found := ground{}, false
	if signal := j.clues.Find(reader.TooLarge, reader.NoAllowance); signal != nil && !j.headersOutweigh(signal) {
		why, found, j.remedy = signalGround(signal), true, string(signal.Sign)
	}
	zeroMeans := j.clues.Provider.ZeroLimit
	for i := range j.Limits {
		switch b := &j.Limits[i]; {
		case b.Advisory:
		case b.Limit.Is(0) && zeroMeans == reader.TooManyOpen:
			return j.conclude(Concurrency, Backoff, ground{code: "zero_is_concurrency", certainty: Inferred})
		case b.Limit.Is(0) && (zeroMeans == reader.NoAllowance || len(j.Limits) == 1):
			why, found, j.remedy, j.blamed = budgetGround("zero_limit", b), true, string(reader.NoAllowance), b
			why.certainty = Inferred
		case b.Limit.Value > 0 && b.Cost.Value > b.Limit.Value:
			why, found, j.remedy, j.blamed = budgetGround("cost_above_limit", b), true, string(reader.TooLarge), b
		}
	}
	if period := j.clues.Period(); j.remedy == string(reader.NoAllowance) || found && period != nil && period.Period > longestRate {
		return j.conclude(Quota, Fix, why)
	}
	if found && len(j.Limits) == 0 && j.Status != 429 && j.clues.Period() == nil {
		// gRPC sends a message that is too large under the code for a rate limit.
		return j.conclude(Other, Fix, why)
	}
	return found && j.conclude(Rate, Fix, why)
}

var untimedSigns = []struct {
	sign  reader.Sign
	cause Cause
}{
	{reader.TooManyIPs, IPSlots}, {reader.SharedSubnet, Network}, {reader.TooManyOpen, Concurrency}, {reader.Overloaded, Overload},
}

// findUntimedLimit looks for the causes that are not the caller's own use over time.
func (j *judgement) findUntimedLimit() bool {
	timed := j.spent(reader.OverTime)
	for _, row := range untimedSigns {
		// "Too many requests, the server is busy" beside a spent budget is still that budget.
		if signal := j.clues.Find(row.sign); signal != nil && (timed == nil || signal.IsCode || row.cause != Overload) &&
			!j.namesOtherLimit(signal) && (timed == nil || !signal.Classified) {
			if j.blamed = j.spent(reader.Kind(row.cause)); row.cause == Overload {
				j.blamed = timed
			}
			return j.conclude(row.cause, Backoff, signalGround(signal))
		}
	}
	ownIsSpent := timed != nil && (!timed.Used.Known || timed.Used.Value >= timed.Limit.Value)
	if subnet := j.spent(reader.Subnet); subnet != nil && !ownIsSpent {
		j.blamed = subnet
		return j.conclude(Network, Backoff, ground{code: "network_spent", certainty: Inferred})
	}
	if timed != nil {
		return false
	}
	j.blamed = cmp.Or(j.spent(reader.InFlight), j.violated(reader.InFlight))
	if j.blamed != nil {
		return j.conclude(Concurrency, Backoff, budgetGround("budget_spent", j.blamed))
	}
	if j.blamed = j.spent(reader.Addresses); j.blamed != nil {
		return j.conclude(IPSlots, Backoff, ground{code: "slots_taken", certainty: Inferred})
	}
	return j.findUnexplained()
}

// namesOtherLimit is true when a sentence lists concurrency as only one of the things that may have been exceeded, and when a
// code says "overloaded" of what the message calls the caller's own quota.
func (j *judgement) namesOtherLimit(signal *reader.Signal) bool {
	if quota := j.clues.Find(reader.QuotaSpent); signal.Sign == reader.Overloaded && quota != nil && !quota.Loose && !signal.Documented {
		return j.clues.Verdict.Sign() == reader.QuotaSpent
	}
	return !signal.IsCode && signal.Sign == reader.TooManyOpen && signal.Period > 0 && j.spent(reader.InFlight) == nil
}

// findUnexplained applies a provider's rule for a refusal with every budget in hand and no reason given.
func (j *judgement) findUnexplained() bool {
	signal := j.limitSignal()
	if len(j.Limits) == 0 && j.clues.Provider.Unexplained == reader.TooManyOpen || signal != nil && signal.Documented ||
		j.clues.Period() != nil {
		return false
	}
	switch why := (ground{code: "unexplained", certainty: Guess}); {
	case j.clues.Provider.Unexplained == reader.Overloaded:
		return j.conclude(Overload, Backoff, why)
	case j.clues.Provider.Unexplained == reader.TooManyOpen && !j.hasWait():
		return j.conclude(Concurrency, Backoff, why)
	}
	return false
}

// findTimedLimit tells a rate from a quota by the best sign of the limit's period.
func (j *judgement) findTimedLimit() {
	named := j.clues.Period()
	j.blamed = j.blame(named)
	wait := 0.0
	if hint, _ := j.bestHint(); hint != nil {
		wait = hint.In
	} else if j.blamed != nil {
		wait = j.blamed.ResetIn.Value
	}
	limited, quota := j.clues.Find(reader.Limited), j.clues.Find(reader.QuotaSpent, reader.NoCredit)
	calledQuota := quota != nil && (wait > shortWait || wait == 0 && (quota.IsCode || limited == nil || !limited.IsCode))
	switch banned, met := j.clues.Find(reader.Banned), j.clues.Find(reader.MetLimit); {
	case banned != nil:
		j.remedy = string(reader.Banned)
		j.conclude(Rate, Backoff, signalGround(banned))
	case j.Status == j.clues.Provider.Status && j.clues.Provider.StatusSign == reader.QuotaSpent:
		j.conclude(Quota, Backoff, j.statusGround("documented_status", Inferred))
	case j.Status > 0 && j.Status == j.clues.Provider.Status:
		j.remedy = string(reader.Banned)
		j.conclude(Rate, Backoff, j.statusGround("documented_status", Inferred))
	case j.blamed != nil && j.blamed.Window.Known:
		j.concludeByPeriod(j.blamed.Window.Value, budgetGround("window_spent", j.blamed))
		if j.blamed.WindowDocumented && (named == nil || named.Period != j.period) {
			j.why.code, j.why.certainty = "documented_window_spent", Inferred
		}
	case named != nil:
		j.concludeByPeriod(named.Period, signalGround(named))
	case calledQuota:
		j.conclude(Quota, Backoff, ground{code: "called_quota", certainty: Inferred, source: quota.Source, quote: quota.Quote})
	case j.blamed != nil && j.blamed.CalledQuota && (wait > shortWait || wait == 0):
		j.conclude(Quota, Backoff, ground{code: "budget_spent", certainty: Inferred, budget: j.blamed.Name})
	case wait > longestRate:
		j.conclude(Quota, Backoff, ground{code: "long_wait", certainty: Inferred, number: wait})
	case j.blamed != nil:
		j.conclude(Rate, Backoff, budgetGround("budget_spent", j.blamed))
	case limited != nil:
		j.conclude(Rate, Backoff, signalGround(limited))
	case quota != nil:
		j.conclude(Rate, Backoff, ground{code: "short_quota", certainty: Inferred, number: wait})
	case j.Status == 429 && wait > 0:
		j.conclude(Rate, Backoff, j.statusGround("timed_429", Stated))
	case j.Status == 429 || j.clues.Find(reader.Code429) != nil:
		j.conclude(Rate, Backoff, ground{code: "plain_429", certainty: Inferred})
	case met != nil:
		j.conclude(Rate, Backoff, ground{code: "unnamed_limit", certainty: Guess, source: met.Source, quote: met.Quote})
	default:
		j.conclude(Rate, Backoff, ground{code: "looks_limited", certainty: Guess})
	}
}

func (j *judgement) concludeByPeriod(period float64, why ground) {
	if j.period = period; period > longestRate {
		j.conclude(Quota, Backoff, why)
	} else {
		j.conclude(Rate, Backoff, why)
	}
}

// blame picks the budget that refused. A spent budget is passed over if the response names a longer limit.
func (j *judgement) blame(named *reader.Signal) *reader.Allowance {
	spent := j.spent(reader.OverTime)
	if spent != nil && named != nil && named.IsCode && named.Period > longestRate && spent.Window.Known &&
		spent.Window.Value <= longestRate {
		spent = nil
	}
	if hint := j.hint(reader.RetryAfter); spent != nil && hint != nil && hint.In > longestRate &&
		spent.Window.Or(spent.ResetIn).Known && spent.Window.Or(spent.ResetIn).Value <= longestRate {
		spent = nil
	}
	if spent != nil {
		return spent
	}
	if violated := j.violated(reader.OverTime); violated != nil {
		return violated
	}
	if len(j.Limits) == 1 && !j.Limits[0].Remaining.Known && j.Limits[0].ResetIn.Known && !j.Limits[0].Advisory && named == nil {
		return &j.Limits[0]
	}
	return nil
}

// violated returns the budget of a kind that the body names as the one that refused.
func (j *judgement) violated(kind reader.Kind) *reader.Allowance {
	for i := range j.Limits {
		for _, signal := range j.clues.Signals {
			if b := &j.Limits[i]; signal.Sign == reader.NamesPolicy && b.Kind == kind && strings.EqualFold(signal.Quote, b.Name) {
				return b
			}
		}
	}
	return nil
}
