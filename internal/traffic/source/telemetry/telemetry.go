// Package telemetry reads what a client in production leaves of its requests: OpenTelemetry's spans, JSON application logs,
// and the lines of Python's httpx and urllib3. It is a source of records. One file may mix them all.
package telemetry

import (
	"bytes"
	"regexp"
	"sync"

	"ratescope/internal/message"
	"ratescope/internal/traffic/record"
)

// call is one request that the client sent.
type call struct {
	record.Exchange
	// place counts the file's lines and spans from 0.
	place int
	// span and parent are ids, and job is whatever the file has that may tie the tries of one job together.
	span, parent, job string
	// took is a logged duration that names no unit. Which it has is settled for the whole file.
	took float64
}

// Reader takes a file in pieces. It visits nothing until the end, since a later span may show an earlier one to be a duplicate.
type Reader struct {
	cutter
	calls []*call
	// places counts the lines and spans so far.
	places int
	// untimed counts those of the requests that had no time.
	requests, untimed int
	// headers are those that a debug line has announced for the next response.
	headers announced
}

// Feed takes the next piece.
func (r *Reader) Feed(piece []byte, last bool) error { return r.cut(piece, last, r) }

// HasRequests reports whether any line or span so far was a request.
func (r *Reader) HasRequests() bool { return r.requests > 0 }

// End follows the last piece. It visits one exchange for each line or span, in the file's order, and marks those that are no request.
func (r *Reader) End(visit func(*record.Exchange)) error {
	calls := settle(r.calls)
	switch usable := countUsable(calls); {
	case usable == 0 && r.untimed > 0:
		return message.New("telemetry.no_time", "count", r.untimed)
	case usable == 0 && len(calls) > 0:
		return message.New("telemetry.damaged")
	case usable == 0:
		return message.New("telemetry.no_requests", "count", r.places)
	}
	for place := range r.places {
		if len(calls) > 0 && calls[0].place == place {
			visit(&calls[0].Exchange)
			calls[0], calls = nil, calls[1:]
		} else {
			visit(&record.Exchange{Unrelated: true})
		}
	}
	return nil
}

func countUsable(calls []*call) (usable int) {
	for _, c := range calls {
		if !c.Broken {
			usable++
		}
	}
	return usable
}

// note counts a line or a span, and keeps its request if it has one.
func (r *Reader) note(c *call) {
	if c != nil {
		if c.URL != "" && c.End == 0 {
			r.untimed++
		}
		if c.URL != "" {
			r.requests++
		}
		c.place, c.Sparse, c.Broken = r.places, true, c.Broken || c.End == 0
		// Whatever its path looks like, it is no part of a page.
		c.ResourceType = "fetch"
		r.calls = append(r.calls, c)
	}
	r.places++
}

func (r *Reader) damaged() { r.note(&call{Exchange: record.Exchange{Broken: true}}) }

// pattern compiles on first use, which spares every start of the core.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

var (
	// spanFields find spans in a line that is longer than a file's head. A HAR file would have their quotes escaped.
	spanFields = pattern(`[{,]\s*"(resource_?[sS]pans|resource_?[lL]ogs|scopeSpans|instrumentationLibrarySpans|SpanContext)"\s*:|"kind"\s*:\s*"SpanKind\.`)
	// levelled finds the lines of an application's log, in JSON or as Python writes them.
	levelled = pattern(`(?m)^\{.*"(level|levelname|severity|log\.level)"\s*:|^.{0,80}\b(DEBUG|INFO|WARNING)\b`)
)

// Looks reports whether the start of a file shows spans, or at least so many requests that a client sent.
func Looks(head []byte, requests int) bool {
	if spanFields().Match(head) {
		return true
	}
	var r Reader
	_ = r.Feed(head, true)
	return r.requests >= requests
}

// MayFollow reports whether a file starts as an application's log, whose first request may lie further on.
// Ask only once no other format has claimed it.
func MayFollow(head []byte) bool {
	count := len(levelled().FindAllIndex(head, -1))
	return count >= 3 && count*4 >= bytes.Count(head, []byte("\n")) && bytes.IndexByte(head, 0) < 0
}
