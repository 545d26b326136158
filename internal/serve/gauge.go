package serve

import (
	"slices"

	"ratescope/internal/mock"
	"ratescope/internal/model/scenario"
)

// MostPercent is how much of a limit a client has to pass to have used most of it.
const MostPercent = 70

// Gauge tells whether a client that is never refused used most of a limit. It puts each request to a second API with
// lower limits, so the answer holds for any algorithm, unit and route, and needs no headers. Its handler locks it.
type Gauge struct {
	api   *mock.API
	state mock.State
	// flights has this API's flight for each of the served API's.
	flights map[int64]int64
	passed  bool
}

// NewGauge takes what mock.New took for the API that is served.
func NewGauge(served scenario.Scenario, server string, bounds mock.Bounds) (*Gauge, error) {
	s := served.Resolved()
	s.Servers = slices.Clone(s.Servers)
	for i := range s.Servers {
		s.Servers[i].Limits = slices.Clone(s.Servers[i].Limits)
		for j := range s.Servers[i].Limits {
			lower(&s.Servers[i].Limits[j])
		}
	}
	api, err := mock.New(s, server, bounds)
	return &Gauge{api: api, flights: map[int64]int64{}}, err
}

// lower lengthens the period where a lower count would be too coarse. A bucket also loses half of its burst, which an
// even pace never draws on.
func lower(limit *scenario.Limit) {
	isBucket, fewer := limit.Burst > 0, limit.Limit*MostPercent/100
	if (isBucket || fewer == 0) && limit.Period > 0 && !limit.Algorithm.Facts().Calendar {
		limit.Period += limit.Period / MostPercent * (100 - MostPercent)
		limit.Burst -= limit.Burst / 2
	} else {
		limit.Limit = max(fewer, 1)
	}
}

// weigh follows a request that the served API answered. It reports whether the client has used most of a limit by now.
func (g *Gauge) weigh(r mock.Request, wall int64, served *mock.Reply) bool {
	if g == nil || g.passed {
		return g != nil
	}
	reply := g.api.Handle(&g.state, &r, wall)
	if served.Flight != 0 {
		g.flights[served.Flight] = reply.Flight
	}
	g.passed = reply.Refused
	return g.passed
}

func (g *Gauge) finish(servedFlight int64, aborted bool) {
	if g != nil {
		g.api.Finish(&g.state, g.flights[servedFlight], aborted)
		delete(g.flights, servedFlight)
	}
}
