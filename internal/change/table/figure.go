package table

import (
	"slices"
	"strings"

	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim/showcase"
)

// Scenario shows what a cell's caller meets. It has only the cell's limits, without their conditions, and traffic that
// runs into the chosen one, on a time axis that suits it. server is as written, and chosen a place in its limits.
func (o *Outcome) Scenario(server scenario.Server, chosen int) scenario.Scenario {
	all := server.Limits
	server.Limits, server.Unknown, server.Values, server.Plans, server.Caller = []scenario.Limit{}, nil, nil, nil, match.Caller{}
	for _, index := range o.Limits {
		limit := all[index]
		limit.Routes, limit.ExceptRoutes, limit.When, limit.Plans, limit.Exempt = nil, nil, nil, nil, nil
		if limit.By != nil {
			limit.WhenMissing = "share"
		}
		for _, reference := range limit.By {
			// One caller has one counter, so a named value need keep only its name.
			name, _, _ := strings.Cut(reference, "|")
			stub := match.Value{Name: strings.TrimSpace(name), From: "address"}
			isKnown := slices.ContainsFunc(server.Values, func(value match.Value) bool { return value.Name == stub.Name })
			if !isKnown && !match.IsBuiltIn(stub.Name) && !strings.Contains(name, ":") {
				server.Values = append(server.Values, stub)
			}
		}
		server.Limits = append(server.Limits, limit)
	}
	s := scenario.Scenario{Version: scenario.Version, Servers: []scenario.Server{server}}
	showcase.FillFor(&s, o.Example, slices.Index(o.Limits, chosen))
	return s
}
