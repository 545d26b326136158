package sim

import (
	"time"

	"ratescope/internal/model/policy"
)

// primaryRule is the first rate limit, which peaks are measured against.
func primaryRule(p *policy.Policy) *policy.Rule {
	for i := range p.Rules {
		if p.Rules[i].IsRate() && !p.Rules[i].DryRun {
			return &p.Rules[i]
		}
	}
	return nil
}

// meter measures the traffic on one budget of the primary limit, over all replicas.
type meter struct {
	period, instant rollingPeak
	// minutes is nil unless the limit is per minute.
	minutes *minuteUse
	// held has the requests in a queue, which count when they leave it. An event's order is its weight.
	held queue
}

func (r *Run) meterFor(binding *policy.Binding) *meter {
	for _, budget := range binding.Budgets {
		if r.primary == nil || budget.Rule.Counter != r.primary.Counter {
			continue
		}
		name := binding.Name(&budget)
		if r.meters[name] == nil {
			period := r.primary.Period.Length()
			m := &meter{period: rollingPeak{span: int64(period)}, instant: rollingPeak{span: int64(min(time.Second, period/10))}}
			if period == time.Minute {
				m.minutes = &minuteUse{limit: r.primary.Limit.Limit}
			}
			r.meters[name] = m
		}
		return r.meters[name]
	}
	return nil
}

func (m *meter) add(now, weight int64) {
	m.period.add(now, weight)
	m.instant.add(now, weight)
}

func (m *meter) release(until int64) {
	for len(m.held) > 0 && m.held[0].at <= until {
		e := m.held.pop()
		m.add(e.at, int64(e.order))
	}
}

// exactEntries is how many distinct times a rolling peak keeps apart. Past it, times closer than
// that fraction of the span are merged.
const exactEntries = 1 << 16

// rollingPeak finds the half-open span that holds the most events.
type rollingPeak struct {
	span int64
	// entries[oldest:] are the events within the last span.
	entries     []timedCount
	oldest      int
	count, most int64
	first, last int64
}

type timedCount struct{ at, count int64 }

func (p *rollingPeak) add(now, weight int64) {
	for p.oldest < len(p.entries) && p.entries[p.oldest].at <= now-p.span {
		p.count -= p.entries[p.oldest].count
		p.oldest++
	}
	live, newest := len(p.entries)-p.oldest, len(p.entries)-1
	if live > 0 && (p.entries[newest].at == now || live >= exactEntries && now-p.entries[newest].at < p.span/exactEntries) {
		p.entries[newest].count += weight
	} else {
		if len(p.entries) == cap(p.entries) && p.oldest > live {
			p.entries, p.oldest = p.entries[:copy(p.entries, p.entries[p.oldest:])], 0
		}
		p.entries = append(p.entries, timedCount{now, weight})
	}
	p.count += weight
	if p.count > p.most {
		p.most, p.first, p.last = p.count, p.entries[p.oldest].at, now
	}
}

// minuteUse counts what a review for more quota looks at.
type minuteUse struct {
	limit, admitted          int64
	minute, inMinute         int64
	second, inSecond         int64
	nearLimit, busiestSecond int64
}

func (u *minuteUse) add(elapsed, weight int64, admitted bool) {
	if second := elapsed / int64(time.Second); second != u.second {
		u.second, u.inSecond = second, 0
	}
	u.inSecond++
	u.busiestSecond = max(u.busiestSecond, u.inSecond)
	if !admitted {
		return
	}
	if minute := u.second / 60; minute != u.minute {
		u.minute, u.inMinute = minute, 0
	}
	if near := (9*u.limit + 9) / 10; u.inMinute < near && u.inMinute+weight >= near {
		u.nearLimit++
	}
	u.admitted += weight
	u.inMinute += weight
}

func (r *Run) count(m *member, verdict *policy.Verdict) {
	r.attempts++
	m.Attempts++
	served := verdict.Outcome.Served()
	switch {
	case verdict.Outcome == policy.Refused:
		m.Refused++
		budget := &m.binding.Budgets[verdict.Budget]
		r.refusedBy[budget.Index]++
		m.outOfCredit = budget.Rule.OpensCredit
	case verdict.Outcome == policy.CannotTell:
		m.Unknown++
	case !verdict.Outcome.Succeeded():
		m.Errors++
	}
	if verdict.WouldRefuse > 0 {
		r.refusedBy[verdict.WouldRefuse-1]++
	}
	if served && verdict.Paid {
		m.paid++
	}
	if verdict.Delay > 0 {
		m.Held++
		r.delays.add(verdict.Delay)
	}
	if m.meter != nil {
		r.measure(m, verdict.Delay, served)
	}
}

func (r *Run) measure(m *member, delay int64, served bool) {
	meter, weight := m.meter, int64(1)
	if r.weighs {
		weight = r.primary.Charge(&m.request)
	}
	if len(meter.held) > 0 {
		meter.release(r.now)
	}
	if served && delay > 0 {
		meter.held.push(event{r.now + delay, uint64(weight)})
	} else if served {
		meter.add(r.now, weight)
	}
	if meter.minutes != nil {
		meter.minutes.add(r.now-r.Start, weight, served)
	}
}

func (r *Run) succeed(m *member, arrived, now int64) {
	m.Succeeded++
	r.latencies.add(now - arrived)
	r.lastDone = max(r.lastDone, now)
}
