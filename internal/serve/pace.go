package serve

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/pacer"
	"ratescope/internal/response"
)

// PaceStatusPath gives the budgets and the queue as JSON.
const PaceStatusPath = "/_pace/status"

// A body is held so that it can be sent again. A larger one than maxHeldBody streams through, and is sent once.
const maxHeldBody, maxHeldBodies = 32 << 20, 1 << 30

// Pace passes requests on to an upstream when a pacer lets them go.
type Pace struct {
	upstream *Upstream
	queue    *paceQueue
	// held is the size of the bodies in memory.
	held atomic.Int64
}

// NewPace applies the upstream's guard to every request.
func NewPace(upstream *Upstream, settings pacer.Settings) *Pace {
	return &Pace{upstream: upstream, queue: newPaceQueue(settings)}
}

// PaceStatus is how a Pace stands.
type PaceStatus struct {
	pacer.Tally
	Lanes []pacer.Lane `json:"lanes"`
}

// Status is safe to call while requests are served.
func (p *Pace) Status() PaceStatus { return p.queue.status() }

func (p *Pace) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !p.upstream.admits(w, r) {
		return
	}
	if r.URL.Path == PaceStatusPath {
		w.Header().Set("Content-Type", "application/json")
		json.NewEncoder(w).Encode(p.Status())
		return
	}
	body, isWhole, err := holdBody(r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer p.held.Add(-int64(len(body)))
	if p.held.Add(int64(len(body))) > maxHeldBodies {
		sendRefusal(w, r, pacer.Refusal(message.New("pace.bodies_full", "most", maxHeldBodies>>20), 0))
		return
	}
	// A wait, like a stream, takes as long as it takes.
	controller := http.NewResponseController(w)
	controller.SetReadDeadline(time.Time{})
	controller.SetWriteDeadline(time.Time{})

	address := *p.upstream.target
	address.Path, address.RawQuery = address.Path+r.URL.Path, r.URL.RawQuery
	request := pacer.Describe(&address, listed(r.Header), body)
	request.Once = !isWhole
	turn := p.queue.join(request)
	defer turn.leave()
	// The first wait is the long one, and is done here, before the proxy's own memory is needed.
	if refusal, err := turn.wait(r.Context()); err != nil {
		panic(http.ErrAbortHandler)
	} else if refusal != nil {
		sendRefusal(w, r, refusal)
		return
	}
	p.pass(w, r, &pacedTransport{p.upstream.transport, turn, body, isWhole})
}

// holdBody reads a body, or leaves in the request all of one that is too large.
func holdBody(r *http.Request) (body []byte, isWhole bool, err error) {
	switch {
	case r.ContentLength > maxHeldBody:
		return nil, false, nil
	case r.ContentLength >= 0 && r.ContentLength <= 1<<20:
		body = make([]byte, r.ContentLength)
		_, err = io.ReadFull(r.Body, body)
		return body, true, err
	}
	if body, err = io.ReadAll(io.LimitReader(r.Body, maxHeldBody+1)); len(body) > maxHeldBody {
		r.Body = prefixed(body, r.Body)
	}
	return body, len(body) <= maxHeldBody, err
}

// prefixed puts back what was read from the start of a body.
func prefixed(start []byte, rest io.ReadCloser) io.ReadCloser {
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), rest), rest}
}

func (p *Pace) pass(w http.ResponseWriter, r *http.Request, transport http.RoundTripper) {
	u := p.upstream
	proxy := httputil.ReverseProxy{
		Transport: transport, BufferPool: &u.buffers, ErrorLog: log.New(io.Discard, "", 0), FlushInterval: time.Millisecond,
		Rewrite: func(request *httputil.ProxyRequest) {
			u.rewrite(request)
			// The upstream may be a mock.
			for name, values := range r.Header {
				if strings.HasPrefix(name, "X-Mock-") {
					request.Out.Header[name] = values
				}
			}
		},
		ModifyResponse: func(answer *http.Response) error {
			u.pointLinksHere(answer.Header, r)
			// An answer without a type must not be given a guessed one.
			w.Header()["Content-Type"] = nil
			// With no length, the proxy would write the head, each chunk and the end apart, and wake the caller for each.
			answer.ContentLength = max(answer.ContentLength, 0)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			var own ownRefusal
			switch {
			case errors.As(err, &own):
				sendRefusal(w, r, own.Response)
			case errors.Is(err, context.Canceled) && r.Context().Err() != nil:
				panic(http.ErrAbortHandler)
			default:
				failure := pacer.Refusal(message.New("pace.upstream_failed", "upstream", u.target.Host, "cause", err.Error()), 0)
				failure.Status = http.StatusBadGateway
				sendRefusal(w, r, failure)
			}
		},
	}
	proxy.ServeHTTP(w, r)
}

func sendRefusal(w http.ResponseWriter, r *http.Request, refusal *response.Response) {
	allowOrigin(w, r)
	for _, header := range refusal.Headers {
		w.Header().Set(header[0], header[1])
	}
	w.WriteHeader(refusal.Status)
	io.WriteString(w, refusal.Body)
}

// ownRefusal is the pacer's answer to a request whose retry would wait too long.
type ownRefusal struct{ *response.Response }

func (r ownRefusal) Error() string { return r.Body }

// pacedTransport sends one request whose turn has come, and again for as long as the pacer says.
type pacedTransport struct {
	next    http.RoundTripper
	turn    *paceTurn
	body    []byte
	isWhole bool
}

func (t *pacedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	for {
		sent := *r
		if t.isWhole && r.Body != nil {
			sent.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(t.body)), nil }
			sent.Body, _ = sent.GetBody()
		}
		answer, err := t.next.RoundTrip(&sent)
		if err != nil {
			return nil, err
		}
		seen := response.Response{Status: answer.StatusCode, Headers: listed(answer.Header)}
		verdict := t.turn.answer(&seen, false)
		if verdict.NeedsBody {
			seen.Body = peek(answer)
			verdict = t.turn.answer(&seen, true)
		}
		if !verdict.Retry {
			for _, header := range verdict.Headers {
				answer.Header.Set(header[0], header[1])
			}
			return answer, nil
		}
		answer.Body.Close()
		if refusal, err := t.turn.wait(r.Context()); err != nil {
			return nil, err
		} else if refusal != nil {
			return nil, ownRefusal{refusal}
		}
	}
}

// peek gives the start of a body as text, and leaves the body whole. A body that breaks off is the caller's to find.
func peek(answer *http.Response) string {
	start, _ := io.ReadAll(io.LimitReader(answer.Body, pacer.MaxBody))
	answer.Body = prefixed(start, answer.Body)
	if answer.Header.Get("Content-Encoding") == "gzip" {
		if unpacked, err := gzip.NewReader(bytes.NewReader(start)); err == nil {
			start, _ = io.ReadAll(io.LimitReader(unpacked, pacer.MaxBody))
		}
	}
	return string(start)
}
