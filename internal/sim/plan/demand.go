package plan

import (
	"cmp"

	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
)

// demand is what the jobs that can be sent ask of each limit.
type demand struct {
	// needs are in order of the time that they take, longest first.
	needs []need
	jobs  int64
	// latency is the seconds that all responses take together, and longest those of the slowest.
	latency, longest float64
	// tooLarge counts the jobs that no wait lets through. The first of them is beyond the limit tooSmall.
	tooLarge, firstTooLarge, firstCost int64
	tooSmall                           *scenario.Limit
}

// need is one limit's part of the demand. seconds is the total at the limit's rate, and least and most
// are the smallest job and the largest.
type need struct {
	*scenario.Limit
	total, seconds float64
	least, most    int64
	// spent is what is gone of a quota at the start.
	spent int64
	// place is the limit's in the server's list.
	place int
}

// slows is false for a quota that has room for the whole batch.
func (n *need) slows() bool {
	return n.Period == 0 || n.IsRate() || n.total > float64(n.Limit.Limit-n.spent)
}

func (b *batch) demand() demand {
	resolved := scenario.Scenario{Servers: []scenario.Server{b.server}}.Resolved()
	p := policy.New(&resolved.Servers[0])
	d := demand{needs: make([]need, len(p.Rules))}
	request, charges := policy.Request{Sizes: make([]policy.Size, len(p.Units))}, make([]int64, len(p.Rules))
	rows, alike := int64(1), b.jobs
	var places []int
	for _, cost := range b.costs {
		places = append(places, p.Unit(cost.Unit))
		if cost.Amounts != nil {
			rows, alike = b.jobs, 1
		}
	}
	for row := range rows {
		for i := range b.costs {
			request.Sizes[places[i]] = sizeOf(&b.costs[i], row)
		}
		if !d.admits(p, &request, charges, row, alike) {
			continue
		}
		latency := float64(int64(p.Server.Latency)+p.SizeLatency(&request)) / 1e9
		d.jobs, d.latency, d.longest = d.jobs+alike, d.latency+float64(latency*float64(alike)), max(d.longest, latency)
		for i, charge := range charges {
			d.needs[i].most = max(d.needs[i].most, charge)
			d.needs[i].least = min(cmp.Or(d.needs[i].least, charge), charge)
			d.needs[i].total += float64(float64(charge-p.Rules[i].Unused(&request)) * float64(alike))
		}
	}
	for i := range d.needs {
		n := &d.needs[i]
		n.Limit, n.place = p.Rules[i].Limit, i
		n.seconds = n.total * n.Period.Length().Seconds() / float64(n.Limit.Limit)
		if isQuota(n.Limit) {
			n.spent = min(scenario.SpentIn(b.spent, n.Unit), n.Limit.Limit)
			n.seconds = (n.total + float64(n.spent)) * n.Period.Length().Seconds() / float64(n.Limit.Limit)
		}
		if n.Period == 0 {
			n.seconds = d.latency / float64(n.Limit.Limit)
		}
	}
	sorting.Stable(d.needs, func(a, b need) int { return cmp.Compare(b.delay(), a.delay()) })
	return d
}

// delay is the time that the limit makes the batch take.
func (n *need) delay() float64 {
	if n.slows() {
		return n.seconds
	}
	return 0
}

func sizeOf(cost *scenario.Cost, row int64) policy.Size {
	size := policy.Size{Used: cost.Amount, Estimate: cost.Estimate}
	if cost.Amounts != nil {
		size.Used = int64(cost.Amounts[row])
	}
	return size
}

// admits fills in a request's charges, and counts it if one is beyond its limit.
func (d *demand) admits(p *policy.Policy, request *policy.Request, charges []int64, row, alike int64) bool {
	for i := range p.Rules {
		rule := &p.Rules[i]
		if charges[i] = rule.Charge(request); charges[i] <= rule.Limit.Limit {
			continue
		}
		if d.tooLarge == 0 {
			d.firstTooLarge, d.firstCost, d.tooSmall = row+1, charges[i], rule.Limit
		}
		d.tooLarge += alike
		return false
	}
	return true
}
