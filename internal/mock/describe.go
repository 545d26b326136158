package mock

import (
	"ratescope/internal/message"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

// Example is the scenario's first client, which shows how the API is meant to be called.
func (a *API) Example() scenario.Client {
	if len(a.scenario.Clients) > 0 {
		return a.scenario.Clients[0]
	}
	return scenario.Client{Route: "/"}
}

func (a *API) capabilities() Reply { return success(a.Policy.Server.WithKeysHidden()) }

// usage lists the caller's budgets on every route, and spends nothing.
func (a *API) usage(s *State, r *Request) Reply {
	class, caller, err := a.classify(r)
	if err != nil {
		return Failure(400, err)
	}
	visit, now := newVisit(a.Policy, s, caller), s.Clock.Now
	visit.everywhere(r, class.Plan)
	if outcome := visit.Rejection(); outcome == policy.Unauthorized || outcome == policy.Forbidden {
		return Failure(a.dialect.Status(outcome), message.New("mock.usage_needs_key"))
	}
	limits := []object{}
	for i := range visit.Budgets {
		budget := &visit.Budgets[i]
		level, capacity := budget.Level(now), budget.Limiter.Capacity()
		usage := object{
			"name": budget.Rule.Title().Text, "scope": budget.Rule.Scope, "full_at": timestamp(level.Full),
			"limit": capacity, "used": capacity - level.Remaining, "remaining": level.Remaining,
		}
		if budget.Rule.Unit != "" {
			usage["unit"] = budget.Rule.Unit
		}
		limits = append(limits, usage)
	}
	return success(object{"now": timestamp(now), "limits": limits, "credit": visit.Balance()})
}
