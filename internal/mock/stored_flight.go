package mock

import (
	"cmp"

	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
)

// A sandbox of version 1 may hold flights without a class. These types keep what such a flight has in its place.

type flightCaller struct {
	policy.Caller
	// Label is a key that some limit exempts. Route and Cost are those of a flight that has no request.
	Label, Route string `json:",omitempty"`
	Cost         int64  `json:",omitempty"`
}

type flightRequest struct {
	policy.Request
	Route struct {
		// Rules has a bit for each limit on the route.
		Rules uint64 `json:"rules"`
		Cost  int64  `json:"cost"`
	} `json:"route,omitzero"`
}

// request is what the flight asked for, with its class.
func (flight *Flight) request(p *policy.Policy) *policy.Request {
	request, caller := &flight.Request, &flight.Caller
	switch {
	case caller.Route != "":
		request.Class, request.Cost = p.ClassOfRoute(caller.Route), caller.Cost
	case request.Class == nil:
		classifier := p.NewClassifier()
		classifier.Start(&match.Request{Key: cmp.Or(caller.Label, caller.Key), Peer: caller.Address})
		request.Class = &policy.Class{Cost: request.Route.Cost}
		for i, limit := range p.Matching.Limits {
			if exempt, _ := classifier.Holds(limit.Exempts); request.Route.Rules>>i&1 == 1 && exempt == match.No {
				request.Class.Limits = append(request.Class.Limits, policy.Met{Rule: i})
			}
		}
	}
	return &request.Request
}
