package plan

import (
	"cmp"
	"math"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim"
	"ratescope/internal/sorting"
)

// naiveJobs bounds the batch that is sent all at once for comparison.
const naiveJobs = 50_000

// Plan is what `ratescope plan --json` prints.
type Plan struct {
	// Binding is the unit of the limit that sets the pace, and FloorS the total cost over that limit's rate.
	Binding string  `json:"binding"`
	FloorS  float64 `json:"floor_s"`
	// FinishS, Refused and Lost are those of the first of Trials. Lost includes the jobs that are TooLarge ever to fit.
	FinishS float64 `json:"finish_s"`
	// InFlight is for all Workers together.
	InFlight int64 `json:"in_flight"`
	Refused  int64 `json:"refused"`
	Lost     int64 `json:"lost"`
	Jobs     int64 `json:"jobs"`
	TooLarge int64 `json:"too_large"`
	Workers  int64 `json:"workers"`
	// Budgets are what each worker keeps to.
	Budgets []Budget `json:"budgets"`
	// Trials have the plan under each algorithm, the worst first, as do the servers of Scenario.
	Trials []Trial `json:"trials"`
	// Naive is what sending everything at once and retrying does, in NaiveScenario.
	Naive Trial `json:"naive"`
	// Answer leads, Steps say how to send, Help says what would end it sooner, and Notes have the rest.
	Answer        message.Message   `json:"answer"`
	Steps         []message.Message `json:"steps"`
	Checks        []message.Message `json:"checks"`
	Help          []message.Message `json:"help"`
	Notes         []message.Message `json:"notes"`
	Command       Command           `json:"command"`
	Code          Code              `json:"code"`
	Scenario      scenario.Scenario `json:"scenario"`
	NaiveScenario scenario.Scenario `json:"naive_scenario"`
}

// Planner is a plan in the making.
type Planner struct {
	batch  *batch
	demand demand
	// costs are the batch's, as the scenario lists them.
	costs    []scenario.Cost
	strategy scenario.Strategy
	run      *sim.Run
	trials   []Trial
	// algorithms are those that it is checked under, and owners has the worker of each of the listed costs.
	algorithms []scenario.Algorithm
	owners     []uint8
	adviser    *adviser
}

// Make plans a batch in one go.
func Make(request Request) (Plan, error) {
	p, err := Start(request)
	for done := false; err == nil && !done; {
		done, err = p.Step(sim.MaxAttempts)
	}
	if err != nil {
		return Plan{}, err
	}
	return p.Plan(), nil
}

// Start finds a strategy on the first of the jobs. Step then checks it on all of them.
func Start(request Request) (*Planner, error) {
	b, err := request.read()
	if err != nil {
		return nil, err
	}
	p, err := b.start(algorithms)
	if err == nil && len(p.owners) > 0 && int64(len(p.owners)) < b.jobs {
		b.notes = append(b.notes, message.New("plan.thinned", "kept", len(p.owners)))
	}
	return p, err
}

func (b *batch) start(algorithms []scenario.Algorithm) (*Planner, error) {
	p := &Planner{batch: b, demand: b.demand(), algorithms: algorithms}
	if d := &p.demand; d.jobs == 0 {
		return nil, fault("limits", "plan.nothing_fits", "cost", d.tooSmall.Amount(d.firstCost), "limit", terms(d.tooSmall))
	}
	if p.demand.needs[0].delay() > longest.Seconds() {
		return nil, tooLong()
	}
	p.costs = b.thin()
	p.owners = p.deal()
	p.search()
	return p, nil
}

func tooLong() error { return fault("jobs", "plan.too_long", "most", longest) }

// Progress runs from 0 to 1.
func (p *Planner) Progress() float64 {
	done := float64(len(p.trials))
	if p.run != nil {
		done += min(float64(p.run.Attempts())/float64(p.batch.jobs), 1)
	}
	if p.adviser != nil {
		done += p.adviser.progress()
	}
	return done / float64(len(p.algorithms)+1)
}

// Step simulates about effort attempts, and reports whether the Plan is ready.
func (p *Planner) Step(effort int64) (done bool, err error) {
	if p.adviser != nil {
		return p.adviser.step(effort), nil
	}
	if done, err = p.check(effort); done {
		p.adviser = p.newAdviser()
	}
	return false, err
}

// check runs all the jobs under each algorithm in turn. Once it is done, the trials have the worst first.
func (p *Planner) check(effort int64) (done bool, err error) {
	algorithm := p.algorithms[len(p.trials)]
	if p.run == nil {
		if p.run, err = start(p.scenarioFor(p.batch.jobs, p.strategy, algorithm)); err != nil {
			return false, err
		}
	}
	if done, err := p.run.Advance(p.run.End, effort); !done {
		return false, err
	}
	trial := trialOf(algorithm, p.run)
	p.run, p.trials = nil, append(p.trials, trial)
	if trial.unfinished > 0 {
		return false, tooLong()
	}
	if !trial.holds() && slowDown(&p.strategy) {
		p.trials = nil
	}
	sorting.Stable(p.trials, func(a, b Trial) int {
		return cmp.Or(cmp.Compare(b.Lost, a.Lost), cmp.Compare(b.Refused, a.Refused), cmp.Compare(b.FinishS, a.FinishS))
	})
	return len(p.trials) == len(p.algorithms), nil
}

// Plan is ready once Step has said so.
func (p *Planner) Plan() Plan {
	var worstFirst []scenario.Algorithm
	var latest float64
	for _, trial := range p.trials {
		worstFirst, latest = append(worstFirst, trial.Algorithm), max(latest, trial.FinishS)
	}
	worst, binding := p.trials[0], p.demand.needs[0]
	plan := Plan{
		Binding: cmp.Or(binding.Unit, "requests"), FloorS: math.Round(binding.seconds*1000) / 1000,
		FinishS: worst.FinishS, InFlight: p.strategy.MaxInFlight * p.batch.workers, Refused: worst.Refused, Lost: worst.Lost,
		Jobs: p.batch.jobs, TooLarge: p.demand.tooLarge, Workers: p.batch.workers, Budgets: p.budgets(), Trials: p.trials,
		Scenario: p.scenarioFor(p.batch.jobs, p.strategy, worstFirst...),
	}
	plan.Scenario.Name, plan.Scenario.Duration = message.New("plan.scenario").Text, durationFor(latest)

	naive := scenario.Strategy{Kind: scenario.RetryAfter, MaxAttempts: sdkTries, Jitter: "upward"}
	jobs := min(p.batch.jobs, naiveJobs)
	plan.Naive, plan.NaiveScenario = p.try(jobs, naive, worst.Algorithm), p.scenarioFor(jobs, naive, worst.Algorithm)
	plan.NaiveScenario.Name, plan.NaiveScenario.Duration = message.New("plan.naive_scenario").Text, durationFor(plan.Naive.FinishS)

	p.describe(&plan)
	plan.Code = p.code(&plan)
	return plan
}
