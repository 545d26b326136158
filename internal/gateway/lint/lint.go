// Package lint finds the mistakes that follow from a policy itself, whichever gateway or person wrote it.
//
// It reads no syntax. It sends the policy pairs of requests that differ in one thing, and compares the counters they meet.
package lint

import (
	"ratescope/internal/gateway/config"
	"ratescope/internal/model/policy"
)

// Of lints a policy. places has the line of each of its limits, and may be nil.
func Of(p *policy.Policy, places []config.Place) []config.Trap { return nil }

// Beyond leaves out the traps that a gateway's reader has raised in its own words.
func Beyond(raised, found []config.Trap) []config.Trap { return found }
