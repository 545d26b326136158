package policy

import (
	"cmp"

	"ratescope/internal/model/random"
)

// Request is what one request asks for. It is plain data, and holds nothing in the caller's own words.
type Request struct {
	Class *Class `json:"class"`
	// Cost is 0 to use the class's.
	Cost int64 `json:"cost,omitempty"`
	// Sizes follow Policy.Units. A limit on units that the request has none of counts its cost instead.
	Sizes     []Size    `json:"sizes,omitempty"`
	BodyBytes int64     `json:"body_bytes,omitempty"`
	PageSize  int64     `json:"page_size,omitempty"`
	Operation Operation `json:"operation,omitzero"`
	// Serial counts the requests that the server had before this one. It picks the replica.
	Serial int64 `json:"serial,omitempty"`
}

// Size is a request's size in one unit. Used may be corrected between Commit and Settle, within the Estimate.
type Size struct {
	Used int64 `json:"used"`
	// Estimate is what the request declared beforehand, or 0.
	Estimate int64 `json:"estimate,omitempty"`
}

// Charge is what a request takes from the rule when it is admitted.
func (rule *Rule) Charge(r *Request) int64 { return rule.measure(r, rule.estimates) }

// Unused is the part of its Charge that a served request gets back.
func (rule *Rule) Unused(r *Request) int64 {
	if !rule.returns {
		return 0
	}
	return rule.Charge(r) - rule.measure(r, false)
}

func (rule *Rule) measure(r *Request, estimated bool) int64 {
	if rule.Period == 0 || rule.Unweighted {
		return 1
	}
	var sum int64
	for _, unit := range rule.units {
		if unit < len(r.Sizes) && estimated {
			sum += max(r.Sizes[unit].Used, r.Sizes[unit].Estimate)
		} else if unit < len(r.Sizes) {
			sum += r.Sizes[unit].Used
		}
	}
	if sum = cmp.Or(sum, r.Cost); sum == 0 && r.Class != nil {
		return r.Class.Cost
	}
	return max(sum, 1)
}

func (p *Policy) oversized(r *Request) Outcome {
	switch server := p.Server; {
	case server.MaxBodyBytes > 0 && r.BodyBytes > server.MaxBodyBytes:
		return BodyTooLarge
	case server.MaxPageSize > 0 && r.PageSize > server.MaxPageSize:
		return PageTooLarge
	}
	return Admitted
}

// replica is the copy of the server that a request reaches. A hash stands in for chance, so that every host agrees.
func (p *Policy) replica(address, serial int64) int {
	turn := uint64(serial)
	switch p.Server.Balancing {
	case "random":
		turn = uint64(random.New(serial))
	case "sticky":
		turn = uint64(random.New(address))
	}
	return int(turn % uint64(p.Server.Replicas))
}
