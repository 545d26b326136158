package tune

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim/showcase"
)

// maxTrace is how many of a caller's requests a scenario holds, so that it still fits in a link.
const maxTrace = 1500

// Scenario holds a policy and traffic that shows what it does, ready to be exported, simulated or mocked.
func (l *Log) Scenario(policy Policy) scenario.Scenario {
	s := scenario.Scenario{
		Version: scenario.Version, Name: message.New("tune.scenario.chosen").Text, Duration: scenario.Duration(time.Minute),
		Servers: l.serversOf(policy), Notes: slices.Concat(l.callerNotes(), policy.notes),
	}
	showcase.Fill(&s)
	return s
}

// Advised has a server for each of a search's candidates, in order, or one server with a limit for each group.
func (l *Log) Advised(r *Report) (policy Policy, err error) {
	if r.Groups != nil {
		server, notes := l.groupServer(r.Groups)
		return Policy{Servers: []scenario.Server{server}, notes: notes}, nil
	} else if r.Candidates == nil {
		return policy, r.Answer[0]
	}
	for _, candidate := range r.Candidates {
		server := scenario.Server{Name: candidate.Terms.Text, Caller: l.caller(), Limits: candidate.Limits}
		if l.sorter != nil {
			server.Values = l.sorter.sides[0].Server.Values
		}
		policy.Servers = append(policy.Servers, server.WithKeysHidden())
	}
	return policy, nil
}

// CallerScenario plays one caller's requests against a policy. Of many, it takes those around the first that a
// rate refuses, or else the first.
func (l *Log) CallerScenario(name string, policy Policy) (scenario.Scenario, error) {
	found, err := l.find(name)
	if l.tape != nil {
		err = message.New("tune.read_again")
	}
	if err != nil {
		return scenario.Scenario{}, err
	}
	c, servers := found[0], l.serversOf(policy)
	firstRefused := 0
	if policy.rate.limit > 0 {
		eachRefusal(policy.rate.limiter(), c.requests, false, func(index int) { firstRefused = cmp.Or(firstRefused, index) })
	}
	from := max(min(firstRefused-maxTrace/2, len(c.requests)-maxTrace), 0)
	shown := c.requests[from:min(from+maxTrace, len(c.requests))]

	start := shown[0].at - shown[0].at%second
	client := scenario.Client{Name: l.name(c), Traffic: scenario.Traffic{Pattern: "trace"}}
	for _, r := range shown {
		client.Traffic.AtMs = append(client.Traffic.AtMs, float64((r.at-start)/1e6))
	}
	if address, err := netip.ParseAddr(c.identity); err == nil {
		client.IP = address.String()
	}
	s := scenario.Scenario{
		Version: scenario.Version, Name: message.New("tune.scenario.name", "caller", client.Name).Text, Servers: servers,
		Start: scenario.Instant{Time: instant(start)}, Duration: scenario.Duration((shown[len(shown)-1].at-start)/second*second + second),
	}
	if len(shown) < len(c.requests) {
		s.Notes = append(s.Notes, message.New("tune.scenario.part", "shown", len(shown), "requests", len(c.requests)).Text)
	}
	if policy.Servers != nil || len(l.selection.Routes) > 0 {
		var all *details
		for i := range shown {
			all = all.with(&shown[i])
		}
		routes, _ := l.habits(c, all)
		client.Route = cmp.Or(pathOf(routes[0].Route), "/")
		s.Notes = append(s.Notes, message.New("tune.scenario.route").Text)
	}
	s.Clients = []scenario.Client{client}
	return s, nil
}
