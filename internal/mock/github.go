package mock

import (
	"math"
	"strings"

	"ratescope/internal/model/dialect"
)

var gitHub = vendor{
	routes: []vendorRoute{
		{"GET", "/rate_limit", gitHubLimits},
		{"POST", "/graphql", func(*call) Reply { return answer(object{"data": object{}}) }},
	},
	otherwise: gitHubResource,
}

// gitHubResource has the right shape for most of the REST API: an empty list for a plural, and else one small object.
func gitHubResource(c *call) Reply {
	segments := strings.Split(strings.Trim(strings.TrimPrefix(c.Path, "/api/v3"), "/"), "/")
	isRepository := segments[0] == "repos" && len(segments) <= 3
	isAccount := (segments[0] == "users" || segments[0] == "orgs") && len(segments) == 2
	owner := object{"id": 1, "login": "mock", "type": "User"}
	reply := answer(object{"id": c.number, "number": c.number})
	switch {
	case c.Method == "DELETE":
		reply.Status = 204
	case c.Method == "POST":
		reply.Status = 201
	case segments[0] == "search":
		return answer(object{"total_count": 0, "incomplete_results": false, "items": []object{}})
	case isRepository:
		return answer(object{"id": 1, "name": "mock", "full_name": "mock/mock", "owner": owner, "default_branch": "main"})
	case isAccount, len(segments) == 1 && segments[0] == "user":
		return answer(owner)
	case c.reads() && strings.HasSuffix(segments[len(segments)-1], "s"):
		return answer([]object{})
	}
	return reply
}

// gitHubLimits lists the first limit of each resource. It looks through a visit of its own, which keeps nothing.
func gitHubLimits(c *call) Reply {
	state, rules := c.visit.state, c.visit.Policy
	looking := newVisit(rules, state, c.visit.caller)
	looking.everywhere(c.Request, "")
	resources := object{}
	for _, budget := range looking.Budgets {
		if name := dialect.GitHubResource(budget.Rule); resources[name] == nil && budget.Rule.Period != 0 {
			level, limit := budget.Level(state.Clock.Now), budget.Limiter.Capacity()
			reset := int64(math.Ceil(milliseconds(level.Full) / 1000))
			resources[name] = object{"limit": limit, "remaining": level.Remaining, "used": limit - level.Remaining, "reset": reset}
		}
	}
	return answer(object{"resources": resources, "rate": resources["core"]})
}
