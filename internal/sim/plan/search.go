package plan

import (
	"math"
	"slices"
	"time"

	"ratescope/internal/model/scenario"
	"ratescope/internal/sim"
)

const (
	// trialJobs is how many of the jobs each setting is tried on.
	trialJobs = 10_000
	// tolerated is the share of jobs that may be refused, and sent again, under the least friendly algorithm.
	tolerated = 0.009
	// unpacedInFlight is for a batch that no limit slows.
	unpacedInFlight = 8
)

// uses are the shares of each limit's rate to try. Even the first leaves room for a network's delays.
var uses = []float64{0.99, 0.98, 0.97, 0.96, 0.95, 0.94, 0.92, 0.9, 0.87, 0.84, 0.8, 0.75, 0.7, 0.6, 0.5, 0.4, 0.25}

// Trial is how a batch went under one algorithm.
type Trial struct {
	Algorithm scenario.Algorithm `json:"algorithm"`
	Jobs      int64              `json:"jobs"`
	FinishS   float64            `json:"finish_s"`
	Requests  int64              `json:"requests"`
	Refused   int64              `json:"refused"`
	Lost      int64              `json:"lost"`

	// unsent counts the lost jobs that were too large to send, and unfinished those that outlast the longest run.
	unsent, unfinished int64
}

func (t *Trial) holds() bool {
	return float64(t.Refused) <= tolerated*float64(t.Jobs) && t.Lost == t.unsent
}

func start(s scenario.Scenario) (*sim.Run, error) {
	s = s.Resolved()
	return sim.New(&s, 0)
}

func trialOf(algorithm scenario.Algorithm, run *sim.Run) Trial {
	summary := run.Result().Summary
	t := Trial{
		Algorithm: algorithm, Jobs: summary.Jobs, FinishS: longest.Seconds(), Requests: summary.Attempts, Refused: summary.Refused,
		Lost: summary.Lost, unsent: summary.Unsent, unfinished: summary.Pending,
	}
	if summary.FinishedMs != nil {
		t.FinishS = math.Ceil(*summary.FinishedMs) / 1000
	}
	return t
}

// try is for runs too short to meet any of the simulator's limits.
func (p *Planner) try(jobs int64, strategy scenario.Strategy, algorithm scenario.Algorithm) Trial {
	run, _ := start(p.scenarioFor(jobs, strategy, algorithm))
	run.Advance(run.End, sim.MaxAttempts)
	return trialOf(algorithm, run)
}

// tryEstimated has every rate counted by an estimated sliding window, even those that the plan takes for true ones.
func (p *Planner) tryEstimated() Trial {
	s := p.scenarioFor(min(p.batch.jobs, trialJobs), p.strategy, scenario.SlidingWindow)
	for i := range s.Servers[0].Limits {
		if limit := &s.Servers[0].Limits[i]; limit.IsRate() {
			limit.Algorithm = scenario.SlidingWindow
		}
	}
	run, _ := start(s)
	run.Advance(run.End, sim.MaxAttempts)
	return trialOf(scenario.SlidingWindow, run)
}

// search settles the strategy's pace, and then its requests in flight.
func (p *Planner) search() {
	jobs := min(p.batch.jobs, trialJobs)
	p.strategy = scenario.Strategy{Kind: scenario.Budgeted, MaxAttempts: tries, Jitter: "upward", Use: uses[0]}
	period := p.shortestRate()
	if period == 0 {
		p.strategy.MaxInFlight = p.mostInFlight()
		if p.demand.needs[0].Period > 0 {
			p.strategy.MaxInFlight = min(p.strategy.MaxInFlight, unpacedInFlight)
		}
		return
	}
	// Timers fire late, so a real client always needs to catch up a little. Where two limits bind in turn, it needs more.
	steady, eager := p.strategy, p.strategy
	steady.CatchUp = scenario.Duration(max(period/60, 20*time.Millisecond).Truncate(time.Millisecond))
	eager.CatchUp = max(scenario.Duration((period / 4).Truncate(time.Millisecond)), steady.CatchUp)
	best, sooner := p.slowUntilItHolds(jobs, &steady), p.slowUntilItHolds(jobs, &eager)
	if p.strategy = steady; sooner < 0.99*best {
		p.strategy, best = eager, sooner
	}
	busy := p.demand.latency / float64(p.demand.jobs) * float64(jobs) / max(best, 1e-3) / float64(p.batch.workers)
	for slots := int64(min(busy, maxInFlight)) + 1; slots < p.mostInFlight(); slots += max(slots/8, 1) {
		if p.strategy.MaxInFlight = slots; p.try(jobs, p.strategy, scenario.SlidingLog).FinishS <= 1.002*best {
			// Real responses vary in speed more than the plan's do.
			p.strategy.MaxInFlight = min(slots+max(slots/10, 1), p.mostInFlight())
			return
		}
	}
	p.strategy.MaxInFlight = p.mostInFlight()
}

// slowUntilItHolds returns the seconds that the jobs then take. A window that is only estimated is the first to refuse.
func (p *Planner) slowUntilItHolds(jobs int64, strategy *scenario.Strategy) float64 {
	trial := p.try(jobs, *strategy, scenario.SlidingWindow)
	for !trial.holds() && slowDown(strategy) {
		trial = p.try(jobs, *strategy, scenario.SlidingWindow)
	}
	// One step more is worth it if that is the end of all refusals.
	if slower := *strategy; trial.Refused > 0 && slower.Use == uses[0] && slowDown(&slower) {
		if p.try(jobs, slower, scenario.SlidingWindow).Refused == 0 {
			*strategy = slower
		}
	}
	return p.try(jobs, *strategy, scenario.SlidingLog).FinishS
}

// slowDown reports whether there was a lower use left to try.
func slowDown(strategy *scenario.Strategy) bool {
	next := slices.Index(uses, strategy.Use) + 1
	if next < len(uses) {
		strategy.Use = uses[next]
	}
	return next < len(uses)
}

func (p *Planner) shortestRate() (shortest time.Duration) {
	for _, limit := range p.batch.server.Limits {
		if period := limit.Period.Length(); limit.IsRate() && (shortest == 0 || period < shortest) {
			shortest = period
		}
	}
	return shortest
}

// mostInFlight is for one worker.
func (p *Planner) mostInFlight() int64 {
	most := min(p.batch.jobs+p.batch.workers-1, maxInFlight)
	for _, limit := range p.batch.server.Limits {
		if limit.Period == 0 {
			most = min(most, limit.Limit)
		}
	}
	return most / p.batch.workers
}
