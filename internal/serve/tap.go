package serve

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"ratescope/internal/traffic/record"
)

// tap watches one response on its way out, and takes the notes of the handlers behind it.
type tap struct {
	http.ResponseWriter
	request *bodyTap
	status  int
	headers []record.Header
	// body is the start of the response, and ending at least its last endingLength bytes.
	body, ending []byte
	answered     time.Time

	// unrecorded marks a request that was for the mock itself.
	unrecorded bool
	// usedMost is the Gauge's word that the client has used most of a limit.
	usedMost bool
	// failure says why the mock, and not the API, ended the request.
	failure string
	// skipped is how far the mock's clock has been moved on, and resets how often it forgot its callers.
	skipped, resets int64
}

// endingLength holds the usage, and what a vendor puts after it.
const endingLength = 2048

type tapKey struct{}

// tapOf gives a tap that nobody reads where there is no recorder.
func tapOf(r *http.Request) *tap {
	if t, found := r.Context().Value(tapKey{}).(*tap); found {
		return t
	}
	return new(tap)
}

func (t *tap) attach(r *http.Request) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), tapKey{}, t))
}

func (t *tap) Unwrap() http.ResponseWriter { return t.ResponseWriter }

func (t *tap) WriteHeader(status int) {
	if t.status == 0 && status >= 200 {
		t.status, t.answered = status, time.Now()
		t.headers = listed(t.Header())
	}
	t.ResponseWriter.WriteHeader(status)
}

func (t *tap) Write(data []byte) (int, error) {
	if t.status == 0 {
		t.WriteHeader(http.StatusOK)
	}
	t.body = appendUpTo(t.body, data, record.MaxBodyLength+1)
	t.ending = append(t.ending[max(len(t.ending)-endingLength, 0):], data[max(len(data)-endingLength, 0):]...)
	return t.ResponseWriter.Write(data)
}

// Hijack is how a WebSocket that the upstream accepted is answered.
func (t *tap) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	t.status, t.answered = http.StatusSwitchingProtocols, time.Now()
	return http.NewResponseController(t.ResponseWriter).Hijack()
}

// text is the start of the body, decoded.
func (t *tap) text() string {
	if t.Header().Get("Content-Encoding") == "" {
		return string(t.body)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(t.body))
	if err != nil {
		return ""
	}
	// A long body is cut short, and what comes before the cut is all that is wanted.
	text, _ := io.ReadAll(io.LimitReader(unzipped, record.MaxBodyLength+1))
	return string(text)
}

func listed(headers http.Header) []record.Header {
	list := make([]record.Header, 0, len(headers))
	for name, values := range headers {
		for _, value := range values {
			list = append(list, record.Header{name, value})
		}
	}
	slices.SortStableFunc(list, func(a, b record.Header) int { return strings.Compare(a[0], b[0]) })
	return list
}

func appendUpTo(kept, data []byte, most int) []byte {
	return append(kept, data[:min(len(data), most-len(kept))]...)
}

// bodyTap keeps the start of a request's body as it is read. The proxy reads it from another goroutine.
type bodyTap struct {
	body  io.Reader
	most  int
	mutex sync.Mutex
	kept  []byte
}

func (b *bodyTap) Read(data []byte) (int, error) {
	n, err := b.body.Read(data)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.kept = appendUpTo(b.kept, data[:n], b.most)
	return n, err
}

// Close leaves the body to the server, so that it can still be read when the proxy has given up on it.
func (b *bodyTap) Close() error { return nil }

func (b *bodyTap) text() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return string(b.kept)
}

// drain reads a body that nobody needs, because the record tells a retry from another job by its body.
func drain(r *http.Request) {
	if body := tapOf(r).request; body != nil {
		io.CopyN(io.Discard, body, int64(body.most))
	}
}
