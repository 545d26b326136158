package reader

import (
	"strconv"
	"time"
)

// Number is a value that a response may leave out. In JSON it is a plain number, or absent.
type Number struct {
	Value float64
	Known bool
}

// Known wraps a value that the response states.
func Known(value float64) Number { return Number{value, true} }

// Is reports whether the number is known and equals value.
func (n Number) Is(value float64) bool { return n.Known && n.Value == value }

// Or returns the number, or fallback if it is unknown.
func (n Number) Or(fallback Number) Number {
	if n.Known {
		return n
	}
	return fallback
}

func (n Number) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, n.Value, 'f', -1, 64), nil
}

func (n *Number) UnmarshalJSON(data []byte) (err error) {
	n.Value, err = strconv.ParseFloat(string(data), 64)
	n.Known = err == nil
	return err
}

// Kind is what a budget holds.
type Kind string

const (
	// OverTime is spent by requests and comes back with time: a window, a bucket or a quota.
	OverTime Kind = "time"
	// InFlight counts open requests.
	InFlight Kind = "concurrency"
	// Addresses counts the IP addresses that use one key.
	Addresses Kind = "ip_slots"
	// Subnet is shared with the caller's neighbours.
	Subnet Kind = "network"
)

// ResetMeaning is what has happened by a budget's reset. Only a provider's documentation can say.
type ResetMeaning string

const (
	ResetFull      ResetMeaning = "full"
	ResetWindowEnd ResetMeaning = "window_end"
	ResetSome      ResetMeaning = "some"
)

// Allowance is one budget as a response states it. Times are seconds.
type Allowance struct {
	// Name tells a host's budgets apart, and stays the same from one response to the next.
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Unit is what is counted when that is not requests: "tokens", "points", "bytes".
	Unit      string `json:"unit,omitempty"`
	Limit     Number `json:"limit,omitzero"`
	Remaining Number `json:"remaining,omitzero"`
	Used      Number `json:"used,omitzero"`
	// Cost is what this request took, or would have taken.
	Cost   Number `json:"cost,omitzero"`
	Window Number `json:"window_s,omitzero"`
	// ResetIn counts from the response's Date, or else from its arrival. It is never negative.
	ResetIn Number `json:"reset_in_s,omitzero"`
	// ResetAt is set only when the reset was sent as a moment, and is on the server's clock.
	ResetAt time.Time `json:"reset_at,omitzero"`
	// Resolution is the step in which the reset is written: 1 for whole seconds, 0.001 for milliseconds.
	Resolution float64      `json:"reset_resolution_s,omitempty"`
	ResetMeans ResetMeaning `json:"reset_means,omitempty"`
	// Refused marks the budget that refused this request.
	Refused bool `json:"refused,omitempty"`
	// Advisory budgets are announced but not enforced.
	Advisory bool `json:"advisory,omitempty"`
	// WindowDocumented says that Window comes from the provider's documentation, not from the response.
	WindowDocumented bool `json:"window_documented,omitempty"`
	// RefillRate is how much comes back each second.
	RefillRate Number `json:"refill_per_s,omitzero"`

	// Reset is the reset as it was written, under the name ResetSource.
	Reset       Time   `json:"-"`
	ResetSource string `json:"-"`
	// CalledQuota says that the budget's headers call it a quota.
	CalledQuota bool `json:"-"`

	// family, position and object tell which headers, list item and body object belong to this budget.
	family           string
	position, object int
	// partition is the draft's pk. It tells apart quotas of one name, and is never shown because it may name a user.
	partition string
	// sources has a bit for each of Clues.Fields that spoke of this budget.
	sources                    uint64
	anchored, money, overdrawn bool
	// ownName says that the response gave the name, so that it needs no window to tell it apart.
	ownName bool
}

// Spent reports whether the budget has too little left for this request.
func (b *Allowance) Spent() bool {
	return b.Remaining.Known && !b.Advisory && (b.Remaining.Value < 1 || b.Remaining.Value < b.Cost.Value)
}

// InHeaders reports whether a header states any of the budget's numbers.
func (b *Allowance) InHeaders() bool { return b.sources != 0 }
