package table

import (
	"slices"

	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim/showcase"
)

// Scenario shows what a cell's caller meets. It has only the cell's limits, without their conditions, and traffic that
// runs into the chosen one, on a time axis that suits it. server is as written, and chosen a place in its limits.
func (o *Outcome) Scenario(server scenario.Server, chosen int) scenario.Scenario {
	all := server.Limits
	server.Limits, server.Unknown = []scenario.Limit{}, nil
	for _, index := range o.Limits {
		limit := all[index]
		limit.Routes, limit.ExceptRoutes, limit.When, limit.Plans, limit.Exempt = nil, nil, nil, nil, nil
		if limit.By != nil {
			limit.WhenMissing = "share"
		}
		server.Limits = append(server.Limits, limit)
	}
	if !slices.ContainsFunc(server.Limits, func(limit scenario.Limit) bool { return limit.By != nil }) {
		server.Values, server.Plans, server.Caller = nil, nil, match.Caller{}
	}
	s := scenario.Scenario{Version: scenario.Version, Servers: []scenario.Server{server}}
	showcase.FillFor(&s, o.Example, slices.Index(o.Limits, chosen))
	return s.WithKeysHidden()
}
