package policy

import "ratescope/internal/model/match"

// Reads is what the policy looks at in a request.
func (p *Policy) Reads() *match.Reads {
	address := match.Goal{Program: p.Matching.Program, Also: p.Matching.Address}
	return match.ReadsOf(append(p.goals(), address))
}

// ExpectUnknown must come before Bind where requests may lack a part, as those of a log do.
func (p *Policy) ExpectUnknown() { p.mayDoubt = true }
