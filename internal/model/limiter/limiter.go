// Package limiter holds the rate-limiting algorithms, in integer arithmetic.
//
// Times are nanoseconds since the Unix epoch and are always arguments. A Limiter holds only its
// parameters; what it remembers about one key is a State, which is plain data. Calls on one State
// must not go back in time.
package limiter

import (
	"maps"
	"math"
	"slices"
)

// Never is the wait of a claim that no amount of waiting admits, such as a cost above capacity.
const Never = math.MaxInt64

// State is what a limiter remembers about one key. The zero State is a key never seen.
type State struct {
	// Until is when a bucket is full again, or when the current window ends.
	Until int64 `json:"until,omitempty"`
	// Count is a window's or log's spending, or the fraction of a nanosecond that a bucket adds to Until.
	Count int64 `json:"count,omitempty"`
	// Previous is the spending of the window before this one.
	Previous int64   `json:"previous,omitempty"`
	Entries  []Entry `json:"entries,omitempty"`
	// Refunds has what was given back from each of a log's latest entries. It is empty until one in the middle is.
	Refunds Sums `json:"refunds,omitempty"`
	// Lapses is when all of this is thrown away, and Since when that last happened. Locked refuses everything until then.
	Lapses int64 `json:"lapses,omitempty"`
	Since  int64 `json:"since,omitempty"`
	Locked bool  `json:"locked,omitempty"`

	lastSeen map[int64]int64
}

// Clone makes a state that goes its own way.
func (s State) Clone() *State {
	s.Entries, s.Refunds, s.lastSeen = slices.Clone(s.Entries), slices.Clone(s.Refunds), maps.Clone(s.lastSeen)
	return &s
}

// Entry is one logged request, lease or address slot.
type Entry struct {
	At    int64 `json:"at"`
	Value int64 `json:"value"`
}

// Claim is what one request asks of a limiter.
type Claim struct {
	Cost int64
	// Address tells callers apart for address slots.
	Address int64
	// Held is how long an earlier queue holds the request before it reaches this limiter.
	Held int64
}

// Level describes a budget at one instant.
type Level struct {
	// Remaining is how many claims of cost 1 would be admitted now.
	Remaining int64
	// Full is when Remaining is back at capacity if nothing more is spent.
	Full int64
	// WindowEnd is when the current window ends, or 0 where there is none.
	WindowEnd int64
}

// Limiter is one algorithm with its parameters.
type Limiter interface {
	// Wait is how long until the claim would be admitted: 0 for now, or Never. It changes nothing.
	Wait(s *State, now int64, claim Claim) int64
	// Spend records the claim, even past the limit, as limits that count refusals do.
	Spend(s *State, now int64, claim Claim)
	// Refund gives back all or part of the Spend made at spentAt, if it still counts.
	Refund(s *State, spentAt int64, claim Claim)
	// Level changes nothing.
	Level(s *State, now int64) Level
	// Capacity is the most that can be admitted at once.
	Capacity() int64
	// EvenGap is a spacing at which claims of this cost are never refused. The cost must be within Capacity.
	EvenGap(cost int64) int64
}

// Watcher is a Limiter that must be told of refusals, though they spend nothing.
type Watcher interface {
	Refuse(s *State, now int64, claim Claim)
}
