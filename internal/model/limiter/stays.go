package limiter

import "slices"

// Stays limits the requests in flight behind a queue, where a request takes its slot only once it is no longer held.
// Without a queue in front, use Log.
//
// A held request is decided when it arrives, so those ahead of it are expected to end after the server's latency.
// An entry's At is when its request takes the slot, and its Value when it arrived.
type Stays struct{ limit, expiry, latency int64 }

// NewStays frees the slot of a request whose response never came after expiry.
func NewStays(limit, expiry, latency int64) *Stays { return &Stays{limit, expiry, latency} }

// inFlight takes a time that is now, or later.
func (l *Stays) inFlight(s *State, now, at int64) []Entry {
	entries := after(s.Entries, now-l.expiry)
	if at > now {
		entries = after(entries, at-l.latency)
	}
	return entries[:len(entries)-len(after(entries, at))]
}

func (l *Stays) Wait(s *State, now int64, claim Claim) int64 {
	start := now + claim.Held
	if taken := l.inFlight(s, now, start); int64(len(taken)) >= l.limit {
		return taken[int64(len(taken))-l.limit].At + l.expiry - start
	}
	// It must also leave room for the held requests that have been admitted, and start while it runs.
	for _, next := range after(s.Entries, start) {
		if next.At >= start+l.latency {
			break
		} else if int64(len(l.inFlight(s, now, next.At))) >= l.limit {
			return next.At + l.expiry - start
		}
	}
	return 0
}

func (l *Stays) Spend(s *State, now int64, claim Claim) {
	s.Entries = after(s.Entries, now-l.expiry)
	start := now + claim.Held
	s.Entries = slices.Insert(s.Entries, len(s.Entries)-len(after(s.Entries, start)), Entry{At: start, Value: now})
}

func (l *Stays) Refund(s *State, spentAt int64, _ Claim) {
	if i := slices.IndexFunc(s.Entries, func(e Entry) bool { return e.Value == spentAt }); i >= 0 {
		s.Entries = slices.Delete(s.Entries, i, i+1)
	}
}

func (l *Stays) Level(s *State, now int64) Level {
	level := Level{Remaining: max(l.limit-int64(len(l.inFlight(s, now, now))), 0), Full: now}
	if last := len(s.Entries) - 1; last >= 0 {
		level.Full = max(s.Entries[last].At+l.expiry, now)
	}
	return level
}

func (l *Stays) Capacity() int64 { return l.limit }

func (l *Stays) EvenGap(cost int64) int64 { return evenly(l.expiry, l.limit, cost) }
