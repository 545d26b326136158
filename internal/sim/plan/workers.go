package plan

import (
	"slices"
	"strconv"

	"ratescope/internal/model/scenario"
)

// deal gives each listed job to the worker that has least so far of what the job needs, as shareOf does in the clients.
// Dealing in turn would give one worker all the large jobs of a file that alternates. It is nil where all jobs are alike.
func (p *Planner) deal() (owners []uint8) {
	for _, cost := range p.costs {
		owners = make([]uint8, max(len(owners), len(cost.Amounts)))
	}
	if len(owners) == 0 {
		return nil
	}
	if p.batch.workers == 1 {
		return owners
	}
	var parts [][]float64
	for _, n := range p.demand.needs {
		if n.Period > 0 {
			parts = append(parts, p.partsOf(n.Limit, len(owners)))
		}
	}
	loads, burdens := make([]float64, int(p.batch.workers)*len(parts)), make([]float64, p.batch.workers)
	for row := range owners {
		clear(burdens)
		for at, load := range loads {
			burdens[at/len(parts)] += float64(parts[at%len(parts)][row] * load)
		}
		chosen := slices.Index(burdens, slices.Min(burdens))
		for i := range parts {
			loads[chosen*len(parts)+i] += parts[i][row]
		}
		owners[row] = uint8(chosen)
	}
	return owners
}

// partsOf gives each job's part of all that the jobs declare to a limit. A job that is too large to send counts for next to nothing.
func (p *Planner) partsOf(limit *scenario.Limit, rows int) []float64 {
	parts, total := make([]float64, rows), 0.0
	for i := range p.costs {
		if !slices.ContainsFunc(limit.Units(), func(unit string) bool { return scenario.SameUnit(unit, p.costs[i].Unit) }) {
			continue
		}
		for row := range parts {
			size := sizeOf(&p.costs[i], int64(row))
			parts[row] += float64(max(size.Used, size.Estimate))
		}
	}
	for row, size := range parts {
		if size == 0 || size > float64(limit.Limit) {
			parts[row] = 1
		}
		total += parts[row]
	}
	for row := range parts {
		parts[row] /= total
	}
	return parts
}

// workersFor gives the workers their shares of the first jobs.
func (p *Planner) workersFor(jobs int64, strategy scenario.Strategy) []scenario.Client {
	workers, listed := p.batch.workers, int64(len(p.owners))
	clients := make([]scenario.Client, workers)
	for worker := range workers {
		client := &clients[worker]
		*client = scenario.Client{
			Name: "batch", Key: "key", Spent: p.batch.spent, Costs: slices.Clone(p.costs), Strategy: strategy,
			Traffic: scenario.Traffic{Pattern: "batch", Size: new((jobs - worker + workers - 1) / workers)},
		}
		if workers > 1 {
			client.Name = "worker " + strconv.FormatInt(worker+1, 10)
		}
		for i := range client.Costs {
			client.Costs[i].Amounts = nil
		}
		if listed > 0 {
			*client.Traffic.Size = 0
		}
	}
	for row := range min(jobs, listed) {
		client := &clients[p.owners[row]]
		// A list that was thinned is gone through more than once.
		*client.Traffic.Size += (jobs - row + listed - 1) / listed
		for i, cost := range p.costs {
			if cost.Amounts != nil {
				client.Costs[i].Amounts = append(client.Costs[i].Amounts, cost.Amounts[row])
			}
		}
	}
	return clients
}
