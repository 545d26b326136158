package plan

import (
	"slices"
	"strings"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
)

const day = 24 * time.Hour

func isQuota(limit *scenario.Limit) bool { return limit.Period > 0 && !limit.IsRate() }

// readQuotas takes what is already spent of the quotas, and when the daily ones reset.
func (r *Request) readQuotas(b *batch) error {
	for _, text := range slices.DeleteFunc(slices.Clone(r.Spent), isBlank) {
		// An amount is written as a limit's is.
		amount, err := scenario.ParseRate(text + "/day")
		count, _, isCount := scenario.CutCount(text)
		switch {
		case isCount && count == 0:
			continue
		case err != nil:
			return fault("spent", "plan.bad_spent", "got", shown(text))
		case !slices.ContainsFunc(b.server.Limits, func(l scenario.Limit) bool { return isQuota(&l) && scenario.SameUnit(l.Unit, amount.Unit) }):
			return fault("spent", "plan.spent_without_quota", "got", shown(text))
		case scenario.SpentIn(b.spent, amount.Unit) > 0:
			return fault("spent", "plan.spent_twice", "got", shown(text))
		}
		b.spent = append(b.spent, scenario.Spending{Unit: amount.Unit, Amount: amount.Count})
	}
	if isBlank(r.Resets) {
		return nil
	}
	if !slices.ContainsFunc(b.server.Limits, func(l scenario.Limit) bool { return l.Period.Length() == day }) {
		return fault("resets", "plan.resets_without_quota")
	}
	var isTime bool
	if b.now = time.UnixMilli(r.Now).Truncate(time.Second); r.Now == 0 {
		return fault("resets", "plan.no_clock")
	}
	if b.untilReset, isTime = untilReset(r.Resets, b.now); !isTime {
		return fault("resets", "plan.bad_reset", "got", shown(r.Resets))
	}
	return nil
}

// untilReset reads "5h", "in 5h", or an hour with its zone, such as "00:00 UTC", "8am Europe/Paris" or "midnight Pacific".
func untilReset(text string, now time.Time) (time.Duration, bool) {
	text = strings.Join(strings.Fields(text), " ")
	if length, isDuration := scenario.ParseDuration(strings.TrimPrefix(strings.ToLower(text), "in ")); isDuration {
		return time.Duration(length), length > 0 && time.Duration(length) <= day
	}
	cut := max(strings.LastIndex(text, " "), 0)
	name := strings.TrimSpace(text[cut:])
	if slices.Contains([]string{"pacific", "pt"}, strings.ToLower(name)) {
		name = "America/Los_Angeles"
	}
	zone, isZone := scenario.Zone(name)
	hour := strings.NewReplacer(" ", "", "midnight", "0:00", "noon", "12:00").Replace(strings.ToLower(text[:cut]))
	for _, layout := range []string{"15:04", "3pm", "3:04pm"} {
		if clock, err := time.Parse(layout, hour); err == nil && isZone {
			year, month, date := now.In(zone).Date()
			next := time.Date(year, month, date, clock.Hour(), clock.Minute(), 0, 0, zone)
			if !next.After(now) {
				next = next.AddDate(0, 0, 1)
			}
			return min(next.Sub(now), day), true
		}
	}
	return 0, false
}

// resets reports whether a limit starts again at a known hour.
func (b *batch) resets(limit *scenario.Limit) bool {
	return b.untilReset > 0 && limit.Period.Length() == day
}

// startTime puts the first reset at a simulated midnight. It is zero where no reset is known.
func (b *batch) startTime() scenario.Instant {
	if b.untilReset == 0 {
		return scenario.Instant{}
	}
	return scenario.Instant{Time: time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC).Add(-b.untilReset)}
}

// quotaNote says how the batch stands to a quota.
func (p *Planner) quotaNote(quota *need) message.Message {
	limit := quota.Limit.Limit
	// Each worker's part is rounded down, which can push the last jobs into one more period.
	usable := float64(min(max(limit/p.batch.workers, 1)*p.batch.workers, limit))
	periods := int64((quota.total + float64(quota.spent) + usable - 1) / usable)
	code := "plan.quota_fits"
	switch {
	case p.batch.resets(quota.Limit) && quota.slows():
		code = "plan.quota_spans_reset"
	case quota.slows():
		code = "plan.quota_spans"
	case quota.spent > 0:
		code = "plan.quota_fits_rest"
	}
	return message.New(code, "limit", terms(quota.Limit), "share", quota.total/float64(limit), "periods", float64(periods),
		"left", amountOf(quota.Limit, limit-quota.spent), "reset", p.batch.untilReset)
}
