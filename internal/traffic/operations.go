package traffic

import (
	"encoding/json"
	"strings"
)

// linkByKey links the tries that carry one Idempotency-Key. That is the client's own word that they are one operation,
// so it holds whatever their bodies and times say.
func linkByKey(requests []*Request) {
	for _, tries := range Partition(requests, operationOf) {
		for i, r := range tries[1:] {
			if failure := tries[i]; failure.failed() && answeredBefore(failure, r) {
				failure.Next, failure.Repeated, r.Previous, r.Retries = r, true, failure, failure.Retries+1
				failure.byKey, r.byKey = true, true
			}
		}
	}
}

func operationOf(r *Request) uint64 {
	if r.Idempotency == 0 || r.Outcome == Blocked {
		return 0
	}
	return Mix(Mix(r.Idempotency, r.Route), Mix(r.address, uint64(r.Key)))
}

// alike is equal for requests that only timing can tell apart. It is 0 for those that a key has linked.
func (r *Request) alike() uint64 {
	if r.byKey {
		return 0
	}
	return Mix(Mix(r.Identity, uint64(r.Key)), uint64(r.Session))
}

// IsSureRetry reports whether the client itself marked the request as a retry.
func (r *Request) IsSureRetry() bool { return r.byKey && r.Previous != nil }

func isIdempotencyHeader(lowerCase string) bool {
	return strings.Contains(lowerCase, "idempotency") && !strings.Contains(lowerCase, "replay") ||
		lowerCase == "paypal-request-id" || lowerCase == "repeatability-request-id"
}

// mayHoldIdempotencyKey is for the APIs that take the key in the body.
func mayHoldIdempotencyKey(body string) bool { return strings.Contains(body, "dempotency") }

// withoutCallIDs drops the id of a JSON-RPC call, or of each in a batch, which clients count up on every try.
func withoutCallIDs(body string) string {
	if !strings.Contains(body, `"jsonrpc"`) {
		return body
	}
	batch := strings.TrimSpace(body)
	if batch[0] == '{' {
		batch = "[" + batch + "]"
	}
	var calls []map[string]json.RawMessage
	if json.Unmarshal([]byte(batch), &calls) != nil {
		return body
	}
	for _, call := range calls {
		if call["jsonrpc"] != nil {
			delete(call, "id")
		}
	}
	plain, _ := json.Marshal(calls)
	return string(plain)
}
