package probing

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ratescope/internal/gateway/config"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
)

// uses turns the thresholds that a request came to into limits.
func (p *passage) uses() (uses []config.Use) {
	// Of several thresholds on one counter, the lowest decides.
	sorting.Stable(p.checks, func(a, b check) int { return cmp.Compare(a.most, b.most) })
	for _, c := range p.checks {
		use, ok := p.use(c)
		if !ok || hasBudget(uses, use) {
			continue
		}
		uses = append(uses, use)
		if !hasBudget(p.checked, use) {
			p.checked = append(p.checked, use)
		}
	}
	sorting.Stable(uses, func(a, b config.Use) int { return a.Line - b.Line })
	if p.probe.Address.IsValid() {
		return uses
	}
	for _, use := range p.checked {
		for _, track := range p.tracks {
			if strings.HasPrefix(use.Limit.Budget, track.table+" ") && !hasBudget(uses, use) {
				uses = append(uses, p.onlyCounted(use, track)...)
			}
		}
	}
	return uses
}

func hasBudget(uses []config.Use, use config.Use) bool {
	return slices.ContainsFunc(uses, func(other config.Use) bool { return other.Limit.Budget == use.Limit.Budget })
}

// onlyCounted is for a request that feeds a counter which is only checked elsewhere.
func (p *passage) onlyCounted(use config.Use, track *rule) []config.Use {
	p.Traps.Add(track.Place, "haproxy.counts_more")
	if use.Limit.Algorithm == scenario.Concurrency {
		p.Unmodelled.Add(track.Place, "haproxy.counts_more_unmodelled")
		return nil
	}
	use.Place, use.Limit.Limit = track.Place, config.Uncapped
	return []config.Use{use}
}

func (p *passage) use(c check) (config.Use, bool) {
	index := slices.IndexFunc(p.tracks, func(track *rule) bool { return track.slot == c.slot || c.slot == "" && track.table == c.table })
	if index < 0 || c.slot != "" && index >= c.tracked {
		return config.Use{}, false
	}
	track := p.tracks[index]
	t := p.file.tables[track.table]
	period, stored := t.periods[c.counter]
	if !stored {
		return config.Use{}, false
	}
	p.fired[c.rule] = true
	limit := scenario.Limit{Name: t.name, Budget: track.table + " " + c.counter, Algorithm: counters[c.counter], Limit: c.most}
	isRequests, isTracked := strings.HasPrefix(c.counter, "http_"), index < c.tracked
	// Requests are counted only once they have been parsed, which is after the tcp-request rules.
	if !isTracked || isRequests && c.rule.phase < request {
		limit.Limit++
	}
	if limit.Algorithm == scenario.FixedWindow {
		period = t.expire
	}
	isSlots := limit.Algorithm == scenario.Concurrency
	if limit.Limit < 1 || c.table != "" && c.table != track.table || isSlots && limit.Limit > maxInFlight || !isSlots && period == 0 {
		p.Unmodelled.Add(c.rule.Place, "haproxy.counter", "counter", c.counter)
		return config.Use{}, false
	}
	if c.rule.phase < content || !isRequests && track.phase < content {
		p.Unmodelled.Add(c.rule.Place, "haproxy.connections")
	}
	limit.Scope = p.scopeOf(track)
	if !isSlots {
		p.window(&limit, c, t, period, isTracked && (!isRequests || c.rule.phase >= request))
	}
	if isTracked && slices.ContainsFunc(p.checks, func(earlier check) bool { return earlier.tracked <= index }) {
		p.Unmodelled.Add(track.Place, "haproxy.in_turn")
	}
	return config.Use{Place: c.rule.Place, Limit: limit, Answer: c.answer}, true
}

const maxInFlight = 1_000_000

func (p *passage) window(limit *scenario.Limit, c check, t *table, period time.Duration, countsRefusals bool) {
	limit.Period, limit.Anchor = scenario.Period(period), "first_request"
	if countsRefusals {
		limit.Counts = "all"
		p.Traps.Add(c.rule.Place, "haproxy.refusals_count")
	}
	if c.flags && t.expire > 0 {
		limit.Lockout = scenario.Duration(t.expire)
		p.Unmodelled.Add(c.rule.Place, "haproxy.flag", "expire", t.expire)
	}
	if limit.Algorithm == scenario.FixedWindow {
		p.Unmodelled.Add(c.rule.Place, "haproxy.count", "expire", t.expire)
		return
	}
	limit.Rounding = "floor"
	if limit.Limit == 1 && !countsRefusals {
		p.Unmodelled.Add(c.rule.Place, "haproxy.lone_request")
	}
	if t.expire > 0 && t.expire < 2*period {
		limit.ForgetAfter = scenario.Duration(t.expire)
	}
	if t.expire > 0 && t.expire < period {
		p.Traps.Add(t.Place, "haproxy.expires_early", "expire", t.expire, "period", period)
	}
}
