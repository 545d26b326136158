// Package traffic keeps a log of requests that holds no credentials, and works out how they relate:
// which preflight blocked which request, which key each carried, and which were retries.
package traffic

import (
	"strconv"
	"strings"
	"time"

	"ratescope/internal/response"
	"ratescope/internal/response/diagnosis"
	"ratescope/internal/traffic/record"
)

// Durations in the log's unit, nanoseconds.
const (
	Millisecond = int64(time.Millisecond)
	Second      = int64(time.Second)
	Minute      = int64(time.Minute)
)

// Seconds converts from the log's unit.
func Seconds(nanoseconds int64) float64 { return float64(nanoseconds) / 1e9 }

// Milliseconds converts from the log's unit, and keeps microseconds.
func Milliseconds(nanoseconds int64) float64 { return float64(nanoseconds/1000) / 1000 }

// Nanoseconds converts seconds that a server stated, which may be absurd, to the log's unit.
func Nanoseconds(seconds float64) int64 {
	const decade = 10 * 365 * 86400
	return int64(max(0, min(seconds, decade)) * 1e9)
}

// Ending is how a request ended.
type Ending string

const (
	OK Ending = "ok"
	// Refused is turned away by a limit, whatever the status.
	Refused Ending = "refused"
	// Blocked was never sent, because its preflight was refused.
	Blocked Ending = "blocked"
	// Error is any other 4xx or 5xx.
	Error Ending = "error"
	// Failed got no response.
	Failed Ending = "failed"
	// Cached came from the browser's cache. It spent nothing, and its stale headers are ignored.
	Cached Ending = "cached"
)

// Request is one entry with its secrets masked or hashed. Hashes are salted for each log, and never leave it.
type Request struct {
	// ID counts entries from 1, in the order added.
	ID int
	record.Timeline
	*Target
	// Initiator is the script that made the request, or else the service or the address that it came from.
	Initiator   string
	FromService bool
	// Origin is the calling page's, and HasCookies says that it sent some: both decide what CORS hides.
	Origin     string
	HasCookies bool
	Preflight  bool
	// Asset marks a page, script, image or the like, which an API's limit seldom covers.
	Asset bool
	// Simulated marks a response that a limiter of ours made up.
	Simulated bool
	// LimitRun is as in the record.
	LimitRun int32
	// WholeSeconds says that the gaps between requests are known only to a second or two.
	WholeSeconds bool
	// startUnknown says that Start is only the moment of the answer.
	startUnknown bool
	// mayBeRelayed is true of an answer from no known server, and saysRelayed of one from a service worker.
	mayBeRelayed, saysRelayed bool
	byAddress                 bool
	// Expected marks a request that a test meant to have refused.
	Expected bool
	// Unkeyed says that the request is known to have had no idempotency key.
	Unkeyed bool

	Outcome Ending
	*Answer
	NetworkError string

	// Identity is equal for requests with the same method, URL and body, from one service.
	Identity uint64
	// Secrets covers every credential sent, cookies included. Idempotency is 0 without such a key.
	Secrets, Idempotency uint64
	credential, session  uint64
	weight, maskedFor    int

	Tokens Tokens

	Links
}

// Tokens are the most that a request asked a language model for, and what its response says it used. 0 is not stated.
type Tokens struct{ Asked, Used int64 }

// Answer is what is kept of a response. Requests that got the very same one share it.
type Answer struct {
	Facts diagnosis.Facts
	// LimitNames holds a hash of the name of each of Facts.Limits, as masking can make two names alike.
	LimitNames []uint64
	Headers    []response.Header
	Body       string

	answerMaskedFor int
}

// Links are a request's relations to others. Log.Requests works them out afresh when the log has changed.
type Links struct {
	// Key numbers the credentials used on a host from 1. It is 0 without one.
	Key int
	// Session numbers the session cookies used on a host in the same way.
	Session int
	// Pair joins a refused preflight and the request that it blocked.
	Pair *Request
	// Previous is the try that this request repeats, and Next the one that repeats it.
	Previous, Next *Request
	// Retries counts the tries before this one.
	Retries int
	// Repeated is true if the same request was made again after the answer, as a retry or not.
	Repeated bool
	// Unlinked is true of a failure whose retry, if any, cannot be told from other jobs.
	Unlinked bool
	// byKey says that an Idempotency-Key made these links.
	byKey bool
}

// Reached reports whether the server is known to have seen the request.
func (r *Request) Reached() bool {
	return r.Outcome == OK || r.Outcome == Refused || r.Outcome == Error
}

// FromAddress reports whether the caller is known only by its address, which Initiator then holds.
func (r *Request) FromAddress() bool { return r.byAddress }

// Caller is equal for requests to one host with one key.
func (r *Request) Caller() uint64 { return Mix(r.HostHash, uint64(r.Key)) }

// Bound is equal for requests that one refusal's wait applies to: a caller's, under one run of a simulated limit or none.
func (r *Request) Bound() uint64 { return Mix(r.Caller(), uint64(r.LimitRun)) }

// Delay is how long the client waited before this retry.
func (r *Request) Delay() int64 { return r.Start - r.Previous.Answered }

// Response is what is kept of the response.
func (r *Request) Response() response.Response {
	return response.Response{
		Status: r.Facts.Status, Headers: r.Headers, Body: r.Body, Received: time.Unix(0, r.Answered).UTC(),
		Method: r.Method, URL: r.URL, Origin: r.Origin, Credentialed: r.HasCookies,
	}
}

// Header returns the value of a kept response header, or "".
func (r *Request) Header(name string) string {
	for _, header := range r.Headers {
		if len(header[0]) == len(name) && strings.EqualFold(header[0], name) {
			return header[1]
		}
	}
	return ""
}

// Due is the earliest moment at which a retry obeys the response. It reports false if no time was given.
func (r *Request) Due() (int64, bool) {
	if r.Facts.Action != diagnosis.Wait || r.Facts.Certainty == diagnosis.Guess && !r.Facts.RetryAfter.Known {
		return 0, false
	}
	// Timers are coarse, and Playwright dates a request when it hears of it. A moment is measured
	// against Date, which is up to a second behind.
	wait := Nanoseconds(r.Facts.After)
	slack := 50*Millisecond + min(wait/10, 200*Millisecond)
	if _, err := strconv.ParseFloat(r.Header("retry-after"), 64); err != nil && r.Facts.AfterResolution >= 1 {
		slack += Second
	}
	return r.Answered + wait - slack, true
}

// Mix combines hashes and small numbers into a map key.
func Mix(a, b uint64) uint64 {
	a = (a ^ a>>31) * 0x9e3779b97f4a7c15
	return (a^a>>29)*0xbf58476d1ce4e5b9 + b
}
