package policy

import (
	"cmp"

	"ratescope/internal/model/match"
	"ratescope/internal/model/scenario"
)

// Caller is who sends a request.
type Caller struct {
	// Key is empty for an anonymous caller, whose address then stands in for it.
	Key, Account, Address, Network string
	Terms                          Terms
}

// Terms are what the server knows about a key.
type Terms struct {
	// State is a scenario's key_state; empty means valid.
	State         string
	Credit        float64
	FlatPlan      bool
	MaxConcurrent int64
}

// TermsOf gives the terms that a client states for its key.
func TermsOf(client *scenario.Client) Terms {
	return Terms{State: client.KeyState, Credit: client.Credit, FlatPlan: client.FlatPlan, MaxConcurrent: client.MaxConcurrent}
}

// TermsByKey merges what the clients that share a key say about it.
func TermsByKey(clients []scenario.Client) map[string]Terms {
	byKey := map[string]Terms{}
	for i := range clients {
		if client := &clients[i]; client.Key != "" && client.KeyState != "missing" {
			terms, known := TermsOf(client), byKey[client.Key]
			terms.Credit, terms.FlatPlan = max(terms.Credit, known.Credit), terms.FlatPlan || known.FlatPlan
			terms.MaxConcurrent = cmp.Or(known.MaxConcurrent, terms.MaxConcurrent)
			if known.State != "" && terms.State == "valid" {
				terms.State = known.State
			}
			byKey[client.Key] = terms
		}
	}
	return byKey
}

// At sets the caller's address, and its network: the /24 or /48 around it.
func (c *Caller) At(address string) { c.Address, c.Network = address, match.Network(address, 24, 48) }

func (c *Caller) scopeName(scope string) string {
	switch {
	case scope == "global":
		return ""
	case scope == "network":
		return c.Network
	case scope == "account" && c.Account != "":
		return "account " + c.Account
	case scope != "ip" && c.Key != "":
		return "key " + c.Key
	}
	return c.Address
}
