package inspect

import (
	"ratescope/internal/model/policy"
	"ratescope/internal/traffic/conform"
	"ratescope/internal/traffic/record"
)

// UsePolicy compares the capture with a policy, or with none. Without a host, the one that is most likely the API's is checked.
// Call it before adding requests where possible: of earlier ones, the keys and headers are gone.
func (c *Capture) UsePolicy(p *policy.Policy, host string) {
	c.checker, c.report = nil, nil
	if p != nil {
		c.checker = conform.New(p, host)
	}
}

// Add lets the policy see an entry before its credentials are dropped.
func (c *Capture) Add(e *record.Exchange) {
	if c.Log.Add(e); c.checker != nil && !e.Broken && !e.Unrelated {
		c.checker.Note(c.LastID, e)
	}
}
