package policy

import "ratescope/internal/model/limiter"

// maxOperations is how many idempotency keys an account's record remembers.
const maxOperations = 256

// Record is the state under one name: a budget, a key's payments or an account's operations.
// It is plain data. The zero Record is a name never seen.
type Record struct {
	limiter.State
	// Worst is the counter if every request whose limits are unknown has spent from it. State is the counter if none has.
	Worst *limiter.State `json:"worst,omitempty"`
	// Paid counts the requests that a key has sent past the free limits.
	Paid       int64       `json:"paid,omitempty"`
	Operations []Operation `json:"operations,omitempty"`
}

// Operation identifies a request by its Idempotency-Key and its parameters. A zero Key means none.
type Operation struct {
	Key        int64 `json:"key"`
	Parameters int64 `json:"parameters"`
}

// Store finds the record with a name, creating it if need be. The policy changes records in place.
type Store interface {
	Record(name string) *Record
}

// Records is a Store in memory.
type Records map[string]*Record

// Record never returns nil.
func (r Records) Record(name string) *Record {
	if r[name] == nil {
		r[name] = new(Record)
	}
	return r[name]
}

func (r *Record) operation(key int64) (Operation, bool) {
	for i := len(r.Operations) - 1; i >= 0; i-- {
		if r.Operations[i].Key == key {
			return r.Operations[i], true
		}
	}
	return Operation{}, false
}

func (r *Record) remember(operation Operation) {
	r.Operations = append(r.Operations[max(len(r.Operations)+1-maxOperations, 0):], operation)
}

func (r *Record) forget(key int64) {
	for i := len(r.Operations) - 1; i >= 0; i-- {
		if r.Operations[i].Key == key {
			r.Operations = append(r.Operations[:i], r.Operations[i+1:]...)
			return
		}
	}
}
