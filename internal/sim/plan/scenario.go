package plan

import (
	"math"
	"slices"
	"time"

	"ratescope/internal/model/random"
	"ratescope/internal/model/scenario"
)

const (
	// maxListed keeps a plan's scenario within the size of a scenario file.
	maxListed = 240_000
	// maxLogged is the largest limit on requests that a scenario's sliding log takes.
	maxLogged = 1_000_000
	longest   = 3650 * 24 * time.Hour
	// tries is for the plan, and sdkTries what the usual SDKs make.
	tries, sdkTries = 8, 3
)

// algorithms are those that a provider may be using.
var algorithms = []scenario.Algorithm{scenario.TokenBucket, scenario.FixedWindow, scenario.SlidingWindow, scenario.SlidingLog}

// fewJobs is the room below which a limit is not planned for an estimated sliding window. The estimate can run a whole job
// ahead, so keeping clear of it would halve the pace under 1/s or 2/s.
const fewJobs = 25

func (n *need) holdsFewJobs() bool { return n.IsRate() && n.Limit.Limit < fewJobs*n.least }

// serverWith counts in a true sliding window, where the algorithm only estimates one, the limits that hold few jobs.
// It does so for quotas too, as no provider estimates a day.
func (p *Planner) serverWith(algorithm scenario.Algorithm) scenario.Server {
	server := p.batch.server
	server.Limits = slices.Clone(server.Limits)
	server.Name = (&scenario.Server{Limits: []scenario.Limit{{Algorithm: algorithm}}}).Title().Text
	for _, n := range p.demand.needs {
		limit := &server.Limits[n.place]
		if limit.Period == 0 {
			continue
		}
		if limit.IsRate() && !n.holdsFewJobs() || !algorithm.Facts().Weighs {
			limit.Algorithm = algorithm
		}
		if p.batch.resets(limit) {
			limit.Algorithm = scenario.Calendar
		}
		if limit.Algorithm == scenario.SlidingLog && limit.Unit == "" && limit.Limit > maxLogged {
			limit.Algorithm = scenario.FixedWindow
		}
	}
	return server
}

// thin keeps one size, picked at random, from each stretch of a long list.
func (b *batch) thin() []scenario.Cost {
	costs := slices.Clone(b.costs)
	kept := maxListed / int64(max(len(costs), 1))
	if b.jobs <= kept || !slices.ContainsFunc(costs, func(cost scenario.Cost) bool { return cost.Amounts != nil }) {
		return costs
	}
	for i := range costs {
		all, draws := costs[i].Amounts, random.New(1)
		if all == nil {
			continue
		}
		costs[i].Amounts = make([]float64, kept)
		for stretch := range kept {
			from, to := stretch*b.jobs/kept, (stretch+1)*b.jobs/kept
			costs[i].Amounts[stretch] = all[from+draws.UpTo(to-from-1)]
		}
	}
	return costs
}

func (p *Planner) scenarioFor(jobs int64, strategy scenario.Strategy, algorithms ...scenario.Algorithm) scenario.Scenario {
	s := scenario.Scenario{Version: scenario.Version, Start: p.batch.startTime(), Duration: scenario.Duration(longest)}
	s.Clients = p.workersFor(jobs, strategy)
	for _, algorithm := range algorithms {
		s.Servers = append(s.Servers, p.serverWith(algorithm))
	}
	return s
}

// roundUp keeps two significant digits.
func roundUp(n float64) float64 {
	step := 1.0
	for n > 100*step {
		step *= 10
	}
	return math.Ceil(n/step-1e-9) * step
}

// durationFor leaves a little room after the last job.
func durationFor(finish float64) scenario.Duration {
	return scenario.Duration(min(roundUp(finish*1.02+0.5), longest.Seconds())) * scenario.Duration(time.Second)
}
