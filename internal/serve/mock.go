package serve

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"ratescope/internal/mock"
	"ratescope/internal/response"
)

// MockPath is where the presets are mounted beside the site.
const MockPath = "/mock/"

// mockHandler carries requests to the engine, one at a time, and waits out their latency.
type mockHandler struct {
	mutex   sync.Mutex
	maxBody int
	// options are empty in the playground.
	options Mock
	handle  func(r mock.Request, wall int64, notes *tap) mock.Reply
	finish  func(r mock.Request, flight int64, aborted bool, notes *tap)
}

// Mock is one API, to be served on every path.
type Mock struct {
	API    *mock.API
	Bounds mock.Bounds
	// Upstream, if any, answers the requests that are admitted.
	Upstream *Upstream
	// RefusalTime is the least that a request takes which the API does not serve.
	RefusalTime time.Duration
	// Gauge, if any, follows the requests.
	Gauge *Gauge
}

// Handler starts the API afresh.
func (m Mock) Handler() http.Handler {
	state := new(mock.State)
	return &mockHandler{
		maxBody: m.Bounds.BodyBytes, options: m,
		handle: func(r mock.Request, wall int64, notes *tap) mock.Reply {
			reply := m.API.Handle(state, &r, wall)
			notes.skipped, notes.resets = state.Clock.Skipped, state.Resets
			notes.usedMost = m.Gauge.weigh(r, wall, &reply)
			return reply
		},
		finish: func(r mock.Request, flight int64, aborted bool, notes *tap) {
			if r.Forwards && !aborted {
				m.API.CorrectUsage(state, flight, string(notes.ending))
			}
			m.API.Finish(state, flight, aborted)
			m.Gauge.finish(flight, aborted)
		},
	}
}

// PlaygroundHandler serves the presets under MockPath, as one sandbox that never expires, and the site elsewhere.
func PlaygroundHandler(site http.Handler, bounds mock.Bounds) http.Handler {
	mounts, box := mock.NewMounts(bounds), &mock.Sandbox{Path: MockPath}
	mocks := http.StripPrefix(strings.TrimSuffix(MockPath, "/"), &mockHandler{
		maxBody: bounds.BodyBytes,
		handle:  func(r mock.Request, wall int64, _ *tap) mock.Reply { return mounts.Handle(box, r, wall) },
		finish:  func(r mock.Request, flight int64, aborted bool, _ *tap) { mounts.Finish(box, r, flight, aborted) },
	})
	// Not a ServeMux, which would answer a doubled slash in a mocked path with a redirect.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path+"/", MockPath) {
			mocks.ServeHTTP(w, r)
		} else {
			site.ServeHTTP(w, r)
		}
	})
}

func (h *mockHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := h.describe(r)
	if request.Forwards && !request.IsForMock() && !h.options.Upstream.admits(w, r) {
		return
	}
	notes := tapOf(r)
	body, err := h.readBody(r, &request)
	if err != nil {
		notes.unrecorded = true
		http.Error(w, "The request's body did not arrive whole and in time.", http.StatusBadRequest)
		return
	}
	var reply mock.Reply
	h.locked(func() { reply = h.handle(request, time.Now().UnixNano(), notes) })
	notes.unrecorded, notes.failure = reply.Incidental, reply.Failure
	delay := time.Duration((reply.DelayMs - reply.StreamMs) * float64(time.Millisecond))
	if (reply.Refused || reply.Status >= 400) && !reply.Incidental {
		delay = max(delay, h.options.RefusalTime)
	}
	failed := delay > 0 && !wait(r.Context(), delay)
	land := func() {
		if reply.Flight != 0 {
			h.locked(func() { h.finish(request, reply.Flight, failed, notes) })
		}
	}
	if reply.Forward {
		// The proxy panics to abort a response, and the slot must still be freed.
		defer land()
		forwarded := *r
		forwarded.Body = body
		if reply.Flight != 0 && h.options.API.ReadsBody(&request) {
			// The usage has to be legible.
			forwarded.Header = r.Header.Clone()
			forwarded.Header.Del("Accept-Encoding")
		}
		failed = true
		status := h.options.Upstream.pass(w, &forwarded, reply.Headers)
		failed = status == 0 || status >= 400
		return
	}
	if reply.StreamMs > 0 && !failed {
		http.NewResponseController(w).SetWriteDeadline(time.Now().Add(Patience))
		stream(r.Context(), w, reply, func(aborted bool) {
			failed = aborted
			land()
		})
		return
	}
	land()
	if request.BodyBytes > int64(h.maxBody) {
		w.Header().Set("Connection", "close")
	} else {
		drain(r)
	}
	if delay > 0 {
		http.NewResponseController(w).SetWriteDeadline(time.Now().Add(Patience))
	}
	send(w, reply)
}

func send(w http.ResponseWriter, reply mock.Reply) {
	addHeaders(w.Header(), reply.Headers)
	w.WriteHeader(reply.Status)
	io.WriteString(w, reply.Body)
}

func addHeaders(to http.Header, headers []response.Header) {
	for _, header := range headers {
		// Header.Add would respell X-RateLimit-Limit.
		to[header[0]] = append(to[header[0]], header[1])
	}
}

// fail sends one of the mock's own errors.
func fail(w http.ResponseWriter, status int, cause error) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	send(w, mock.Failure(status, cause))
}

func (h *mockHandler) locked(step func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	step()
}

func (h *mockHandler) describe(r *http.Request) mock.Request {
	request := mock.Request{
		Method: r.Method, Host: r.Host, Path: r.URL.EscapedPath(), Query: r.URL.RawQuery, BodyBytes: r.ContentLength,
		Forwards: h.options.Upstream != nil,
	}
	request.Address, _, _ = net.SplitHostPort(r.RemoteAddr)
	for name, values := range r.Header {
		for _, value := range values {
			request.Headers = append(request.Headers, response.Header{name, value})
		}
	}
	return request
}

// readBody reads at most a byte past the bound, and nothing of a body that only the upstream needs. It returns the whole body.
func (h *mockHandler) readBody(r *http.Request, request *mock.Request) (io.ReadCloser, error) {
	if request.Forwards && !h.options.API.ReadsBody(request) || !request.Forwards && r.ContentLength > int64(h.maxBody) {
		return r.Body, nil
	}
	start, err := io.ReadAll(io.LimitReader(r.Body, int64(h.maxBody)+1))
	request.Body = string(start)
	request.BodyBytes = max(r.ContentLength, int64(len(start)))
	return io.NopCloser(io.MultiReader(bytes.NewReader(start), r.Body)), err
}

// wait reports whether the time passed before the caller left or the server began to stop.
func wait(ctx context.Context, delay time.Duration) bool {
	select {
	case <-time.After(delay):
		return true
	case <-ctx.Done():
		return false
	}
}
