// Package showcase makes up traffic for a scenario that has only limits, so that its figure shows what they do.
package showcase

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/model/match"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
)

const (
	// maxJobs bounds the traffic for one limit. A limit that takes more to reach is left unmet.
	maxJobs = 400_000
	// maxTurns bounds the limits that get a turn, and maxFullTurns those that get sustained traffic after their burst.
	maxTurns, maxFullTurns = 12, 3
	// latency is given to a server that limits requests in flight and states none.
	latency = scenario.Duration(500 * time.Millisecond)
)

// Fill gives a scenario without clients some that meet each limit in turn, the quickest first, and sets its duration.
func Fill(s *scenario.Scenario) {
	if len(s.Clients) == 0 {
		FillFrom(s, nil)
	}
}

// FillFrom is Fill for a scenario with one server, whose examples the caller has already. Without any, it makes them.
func FillFrom(s *scenario.Scenario, examples []match.Example) {
	fill(s, func(resolved *scenario.Scenario) []turn { return turnsOf(resolved, examples) })
}

// FillFor replaces a scenario's clients by one caller, who sends a request to its first server until each of the chosen
// limits refuses. Without any chosen, those are all the limits that the request meets.
func FillFor(s *scenario.Scenario, request match.Request, chosen ...int) {
	s.Clients = nil
	var caller scenario.Client
	fill(s, func(resolved *scenario.Scenario) (turns []turn) {
		p := policy.New(&resolved.Servers[0])
		class, _ := p.Classify(&request)
		caller = ClientLike(p, request)
		for _, met := range class.Limits {
			t, reachable := planTurn(p, met.Rule, caller)
			if reachable && (t.callers == 1 || t.rule.Facts.Addresses) && class.Unknown == nil && (chosen == nil || slices.Contains(chosen, met.Rule)) {
				turns = append(turns, t)
			}
		}
		return turns
	})
	if s.Clients == nil && chosen != nil {
		// Another limit always refuses first, so that is the one to show.
		FillFor(s, request)
	} else if s.Clients == nil {
		caller.Name, caller.Traffic = "steady", scenario.Traffic{Pattern: "steady", RatePerS: new(20.0)}
		s.Clients, s.Duration = []scenario.Client{caller}, scenario.Duration(5*time.Second)
	}
}

func fill(s *scenario.Scenario, plan func(resolved *scenario.Scenario) []turn) {
	s.Servers = slices.Clone(s.Servers)
	for i := range s.Servers {
		server := &s.Servers[i]
		if server.Latency+server.LatencyMax == 0 && slices.ContainsFunc(server.Limits, countsInFlight) {
			server.Latency = latency
		}
	}
	resolved := s.Resolved()
	turns := plan(&resolved)
	sorting.Stable(turns, func(a, b turn) int { return cmp.Compare(a.span, b.span) })
	turns = turns[:min(len(turns), maxTurns)]
	var at time.Duration
	for i := range turns {
		clients, end := turns[i].play(resolved.Start.UnixNano(), at, len(turns) <= maxFullTurns)
		for _, client := range clients {
			turns[i].identify(&client, i+1)
			s.Clients = append(s.Clients, client)
		}
		at = end
	}
	if len(turns) > 0 {
		s.Duration = scenario.Duration(min(at, 3650*24*time.Hour))
	}
}

func countsInFlight(limit scenario.Limit) bool { return limit.Algorithm.Facts().Leases }

// turnsOf gives one turn to limits that differ only in their algorithm, since all servers get the same traffic.
func turnsOf(s *scenario.Scenario, examples []match.Example) (turns []turn) {
	for i := range s.Servers {
		p, earlier := policy.New(&s.Servers[i]), len(turns)
		for index, request := range requestsTo(p, examples) {
			if request == nil {
				continue
			}
			t, reachable := planTurn(p, index, ClientLike(p, *request))
			if reachable && !slices.ContainsFunc(turns[:earlier], t.isServedBy) {
				turns = append(turns, t)
			}
		}
	}
	return turns
}

// identify makes a turn's callers share what its limit is for, and nothing with the other turns.
func (t *turn) identify(client *scenario.Client, number int) {
	label := strconv.Itoa(number)
	network := "2001:db8:" + label + "::"
	name, traffic := client.Name, client.Traffic
	*client = t.caller
	route, _, _ := strings.Cut(client.Route, "?")
	client.Name, client.Traffic = strings.Join(strings.Fields(client.Plan+" "+name+" "+route), " "), traffic
	if t.callers > 1 {
		client.Count = t.callers
	}
	scope := t.rule.Scope
	if (scope == "key" || t.callers == 1) && client.Headers == nil && client.KeyState == "" && route == client.Route {
		client.Key = "key " + label
	}
	if scope == "account" || client.Key != "" && t.usesScope("account") {
		client.Account = "account " + label
	}
	switch {
	case client.IP != "":
	case scope == "ip", t.callers == 1 && (t.usesScope("ip") || t.usesScope("values") || t.usesScope("network") || t.policy.Server.Balancing == "sticky"):
		client.IP = network + "1"
	case scope == "network":
		client.IP = network + "/64"
	}
}

func (t *turn) usesScope(scope string) bool {
	return slices.ContainsFunc(t.policy.Rules, func(rule policy.Rule) bool { return rule.Scope == scope })
}
