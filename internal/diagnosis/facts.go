// Package diagnosis decides why a request was refused and what to do about it, and says how it knows.
package diagnosis

import "ratescope/internal/reader"

// Cause is why a request failed.
type Cause string

const (
	None        Cause = "none"
	Rate        Cause = "rate"
	Quota       Cause = "quota"
	Concurrency Cause = "concurrency"
	IPSlots     Cause = "ip_slots"
	Network     Cause = "network"
	Billing     Cause = "billing"
	Overload    Cause = "overload"
	Auth        Cause = "auth"
	Other       Cause = "other"
)

// IsLimit reports whether the caller ran into an allowance, as opposed to an outage or a faulty request.
func (c Cause) IsLimit() bool {
	return c == Rate || c == Quota || c == Concurrency || c == IPSlots || c == Network
}

// Action is what the caller should do with the request.
type Action string

const (
	Nothing Action = "none"
	Wait    Action = "wait"
	Backoff Action = "backoff"
	Fix     Action = "fix"
)

// Certainty is how an answer is known.
type Certainty string

const (
	Stated   Certainty = "stated"
	Inferred Certainty = "inferred"
	Guess    Certainty = "guess"
)

// Facts are the answers without their sentences. Times are seconds from the response's arrival.
type Facts struct {
	Status int    `json:"status,omitempty"`
	Cause  Cause  `json:"cause"`
	Action Action `json:"action"`
	// After is above zero when Action is Wait, and zero otherwise.
	After float64 `json:"after_s,omitempty"`
	// AfterResolution is the step in which the server wrote the time behind After.
	AfterResolution float64 `json:"after_resolution_s,omitempty"`
	// Certainty is the weaker of the evidence for the cause and for the time.
	Certainty Certainty       `json:"certainty"`
	Limits    []reader.Budget `json:"limits"`
	// FullIn is when the budget that refused, or else the tightest one, resets.
	FullIn reader.Number `json:"full_in_s,omitzero"`
	// Cached says that Limits describe an earlier moment, because a cache replayed the response.
	Cached bool `json:"cached,omitempty"`
	// Findings holds the code of each finding.
	Findings []string `json:"-"`
}
