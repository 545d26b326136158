package har

import (
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/traffic/record"
)

// The flat encoding is UTF-8 fields, each ended by a zero byte. An entry is its scalars in the order
// below, then three lists that each end with an empty field: request headers and response headers
// (name, value), and frames (URL, function, line). Bodies are decoded already.
func (e *Entry) scalars() [26]*string {
	return [...]*string{
		&e.Started, &e.Time, &e.Blocked, &e.DNS, &e.Connect, &e.SSL, &e.Send, &e.Wait, &e.Receive,
		&e.Method, &e.URL, &e.RequestBody, &e.Status, &e.Error, &e.HeadersSize, &e.TransferSize,
		&e.Body, &e.FromCache, &e.FetchType, &e.ResourceType, &e.ServerAddr,
		&e.ViaWorker, &e.WorkerSource, &e.Simulated, &e.Usage, &e.Issued,
	}
}

type wire struct {
	rest     string
	cutShort bool
}

func (w *wire) next() string {
	end := strings.IndexByte(w.rest, 0)
	if end < 0 {
		w.cutShort = true
		return ""
	}
	field := w.rest[:end]
	w.rest = w.rest[end+1:]
	return field
}

func (w *wire) headers(headers []record.Header) []record.Header {
	for name := w.next(); name != ""; name = w.next() {
		headers = append(headers, record.Header{name, w.next()})
	}
	return headers
}

// ReadFlat visits each entry of the flat encoding.
func ReadFlat(text string, visit func(*record.Exchange)) error {
	var e Entry
	var x record.Exchange
	scalars := e.scalars()
	for w := (wire{rest: text}); w.rest != ""; {
		for _, field := range scalars {
			*field = w.next()
		}
		e.RequestHeaders = w.headers(e.RequestHeaders[:0])
		e.ResponseHeaders = w.headers(e.ResponseHeaders[:0])
		e.Frames = e.Frames[:0]
		for url := w.next(); url != ""; url = w.next() {
			e.Frames = append(e.Frames, record.Frame{URL: url, Function: w.next(), Line: w.next()})
		}
		if w.cutShort {
			return message.New("core.bad_request", "detail", "the last entry is incomplete")
		}
		e.fill(&x)
		visit(&x)
	}
	return nil
}
