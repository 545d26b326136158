package tune

import (
	"net/netip"
	"strings"

	"ratescope/internal/message"
)

// This file finds the requests that a server sends to itself. They are set aside as a monitor's are.

// chore is a kind of such request: part of its user agent in lower case, and parts of its paths. The agent alone proves
// little, since other people's WordPress sites can be made to flood one.
type chore struct {
	agent string
	paths []string
}

var chores = []chore{
	{"internal dummy connection", []string{""}},
	{"wordpress/", []string{"/wp-cron.php", "/admin-ajax.php", "/wp-site-health/"}},
	{"drupal", []string{"/cron"}},
}

// choreCounter gives a function that notes a caller's request if it is a chore.
func (l *Log) choreCounter() func(*caller, *request) {
	paths := make([][]string, len(l.agents))
	for i, agent := range l.agents {
		agent = strings.ToLower(agent)
		for _, kind := range chores {
			if strings.Contains(agent, kind.agent) {
				paths[i] = kind.paths
			}
		}
	}
	return func(c *caller, r *request) {
		for _, path := range paths[r.agent] {
			if strings.Contains(l.routes[r.route], path) {
				c.chores, c.choreAgent = c.chores+1, r.agent
				return
			}
		}
	}
}

// keepsHouse is true if nine in ten of a caller's requests are chores, and it sustains at most one a second.
func (l *Log) keepsHouse(c *caller) bool {
	return int(c.chores)*10 >= c.sent*9 && int64(c.sustained)*second <= l.sustainedWidth
}

func isLoopback(c *caller) bool {
	text, _, _ := strings.Cut(c.identity, "/")
	address, _ := netip.ParseAddr(text)
	return address.IsLoopback()
}

// findOwn adds the callers that are the server itself to the monitors.
func (l *Log) findOwn() {
	busy, count, local := l.callers[:l.countBusierThan(leastProbes-1)], l.choreCounter(), 0
	for i := range busy {
		c := &busy[i]
		for at := range c.requests {
			count(c, &c.requests[at])
		}
		local += c.sent * oneIf(isLoopback(c))
	}
	for i := range busy {
		// Where loopback sends nearly everything, it is a proxy or a test, and there is no one else to judge.
		if c := &busy[i]; l.keepsHouse(c) {
			l.monitors[i] = message.New("tune.monitor.chores", "agent", shownAgent(l.agents[c.choreAgent]))
		} else if isLoopback(c) && local*10 < l.total*9 {
			l.monitors[i] = message.New("tune.monitor.loopback")
		}
	}
}
