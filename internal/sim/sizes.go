package sim

import (
	"math"
	"slices"

	"ratescope/internal/model/policy"
	"ratescope/internal/model/random"
	"ratescope/internal/model/scenario"
)

// sizes deals a member's jobs their sizes.
type sizes struct {
	costs []scenario.Cost
	// places has each cost's place in the policy's units, or -1.
	places []int
	units  int
	draws  random.Stream
	// A fleet's members take turns through a list.
	turn, stride int64
}

// newSizes is nil where all of the member's jobs are the same size.
func newSizes(p *policy.Policy, m *member, draws random.Stream) *sizes {
	s := &sizes{costs: m.fleet.Costs, units: len(p.Units), draws: draws, turn: int64(m.place), stride: m.fleet.Count}
	varies := false
	for _, cost := range s.costs {
		s.places = append(s.places, p.Unit(cost.Unit))
		varies = varies || cost.Sizes != "fixed" && p.Unit(cost.Unit) >= 0
	}
	if !varies {
		return nil
	}
	return s
}

// next draws for every cost, counted or not, so that all servers get the same jobs.
func (s *sizes) next(reused []policy.Size) []policy.Size {
	if len(reused) != s.units {
		reused = make([]policy.Size, s.units)
	}
	clear(reused)
	for i := range s.costs {
		if used := s.draw(&s.costs[i]); s.places[i] >= 0 {
			reused[s.places[i]] = policy.Size{Used: used, Estimate: s.costs[i].Estimate}
		}
	}
	s.turn += s.stride
	return reused
}

func (s *sizes) draw(cost *scenario.Cost) int64 {
	switch cost.Sizes {
	case "uniform":
		return cost.Amount + s.draws.UpTo(cost.Max-cost.Amount)
	case "exponential":
		return min(int64(s.draws.Exponential()*float64(cost.Amount))+1, cost.Max)
	case "listed":
		return int64(math.Ceil(cost.Amounts[s.turn%int64(len(cost.Amounts))]))
	}
	return cost.Amount
}

// LargestRequest is a resolved client's request, as large as it can be in each unit.
func LargestRequest(p *policy.Policy, client *scenario.Client) policy.Request {
	class, _ := p.NewClassifier().Member(client, 0, "\x00", client.FirstAddress())
	request := policy.Request{Class: class, Cost: client.Cost, BodyBytes: client.BodyBytes, PageSize: client.PageSize}
	if len(client.Costs) > 0 {
		request.Sizes = make([]policy.Size, len(p.Units))
	}
	for _, cost := range client.Costs {
		used := max(cost.Amount, cost.Max)
		if len(cost.Amounts) > 0 {
			used = int64(math.Ceil(slices.Max(cost.Amounts)))
		}
		if place := p.Unit(cost.Unit); place >= 0 {
			request.Sizes[place] = policy.Size{Used: used, Estimate: cost.Estimate}
		}
	}
	return request
}
