package serve

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"ratescope/internal/mock"
	"ratescope/internal/model/scenario"
)

// liveAnswer can be read while its handler is still writing.
type liveAnswer struct {
	header         http.Header
	status, events atomic.Int64
}

func (a *liveAnswer) Header() http.Header    { return a.header }
func (a *liveAnswer) WriteHeader(status int) { a.status.Store(int64(status)) }
func (a *liveAnswer) Flush()                 {}

func (a *liveAnswer) Write(data []byte) (int, error) {
	a.events.Add(int64(strings.Count(string(data), "data: ")))
	return len(data), nil
}

func TestAVendorsStreamComesOverTimeAndHoldsItsSlot(t *testing.T) {
	s, _, err := scenario.Parse([]byte(`{"version":1,"duration":"1m","servers":[
		{"dialect":"openai","latency":"100ms","limits":[{"algorithm":"concurrency","limit":1}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	api, _ := mock.New(s, "", mock.Local)
	synctest.Test(t, func(t *testing.T) {
		handler := Mock{API: api, Bounds: mock.Local}.Handler()
		start := func(ctx context.Context) *liveAnswer {
			answer := &liveAnswer{header: http.Header{}}
			request := httptest.NewRequestWithContext(ctx, "POST", "/v1/chat/completions", strings.NewReader(`{"stream":true}`))
			go func() {
				defer func() {
					if fault := recover(); fault != nil && fault != http.ErrAbortHandler {
						t.Error(fault)
					}
				}()
				handler.ServeHTTP(answer, request)
			}()
			return answer
		}
		after := func(ms time.Duration, answer *liveAnswer, status, events int64) {
			t.Helper()
			time.Sleep(ms * time.Millisecond)
			synctest.Wait()
			if got := answer.events.Load(); answer.status.Load() != status || got != events {
				t.Errorf("got %d with %d events, want %d with %d", answer.status.Load(), got, status, events)
			}
		}
		first := start(t.Context())
		after(110, first, 200, 1)
		after(50, first, 200, 3)
		after(110, start(t.Context()), 429, 0)
		after(10, first, 200, 8)

		leaving, leave := context.WithCancel(t.Context())
		after(110, start(leaving), 200, 1)
		leave()
		synctest.Wait()
		after(300, start(t.Context()), 200, 8)
	})
}
