package serve_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"ratescope/internal/pacer"
	"ratescope/internal/serve"
)

func paceBefore(t testing.TB, app http.HandlerFunc) (*serve.Pace, string) {
	server := httptest.NewServer(app)
	upstream, _ := serve.NewUpstream(server.URL, serve.Guard{})
	pace := serve.NewPace(upstream, pacer.Settings{})
	front := httptest.NewServer(pace)
	t.Cleanup(server.Close)
	t.Cleanup(front.Close)
	return pace, front.URL
}

func postThrough(t testing.TB, address string, headers ...string) (*http.Response, string) {
	request, _ := http.NewRequest("POST", address, strings.NewReader("job"))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	body, _ := io.ReadAll(answer.Body)
	return answer, string(body)
}

func TestPaceSendsARefusedRequestAgainWholeAndStreamsTheAnswer(t *testing.T) {
	var requests atomic.Int32
	read := make(chan struct{})
	_, address := paceBefore(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if requests.Add(1) < 3 {
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(429)
			return
		}
		fmt.Fprintf(w, "%s\n", body)
		w.(http.Flusher).Flush()
		<-read
	})
	answer, err := http.Post(address, "text/plain", strings.NewReader("job"))
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	line, _ := bufio.NewReader(answer.Body).ReadString('\n')
	if close(read); line != "job\n" || requests.Load() != 3 {
		t.Errorf("%q after %d requests", line, requests.Load())
	}
}

func TestPacePassesOnAnAnswersTypeOrItsLack(t *testing.T) {
	_, address := paceBefore(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Content-Type"] = r.Header["Accept"]
		io.WriteString(w, "<html>")
	})
	if answer, _ := postThrough(t, address); answer.Header["Content-Type"] != nil {
		t.Errorf("with no type: %v", answer.Header)
	}
	if answer, _ := postThrough(t, address, "Accept", "text/csv"); answer.Header.Get("Content-Type") != "text/csv" {
		t.Errorf("with a type: %v", answer.Header)
	}
}

func TestPaceNeverRepeatsARequestWhoseAnswerWasLost(t *testing.T) {
	var requests atomic.Int32
	_, address := paceBefore(t, func(http.ResponseWriter, *http.Request) {
		if requests.Add(1) > 1 {
			panic(http.ErrAbortHandler)
		}
	})
	postThrough(t, address)
	if answer, body := postThrough(t, address); answer.StatusCode != 502 || requests.Load() != 2 {
		t.Errorf("%d %s after %d requests", answer.StatusCode, body, requests.Load())
	}
}

func TestPaceGivesASpentDayBackAndShowsNoKey(t *testing.T) {
	var requests atomic.Int32
	_, address := paceBefore(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "50000")
		http.Error(w, "Daily limit reached", http.StatusTooManyRequests)
	})
	for _, want := range []string{"Daily limit reached", "The pacer did not send"} {
		answer, body := postThrough(t, address, "Authorization", "Bearer hunter2")
		if answer.StatusCode != 429 || len(answer.Header.Get("Retry-After")) != 5 || !strings.Contains(body, want) || requests.Load() != 1 {
			t.Errorf("%d %v %s", answer.StatusCode, answer.Header, body)
		}
	}
	if _, status := postThrough(t, address+serve.PaceStatusPath); !strings.Contains(status, `"returned":2`) || strings.Contains(status, "hunter") {
		t.Error(status)
	}
}

func TestACallerThatLeavesPaceLeavesItsQueue(t *testing.T) {
	pace, address := paceBefore(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "100")
		w.WriteHeader(429)
	})
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	request, _ := http.NewRequestWithContext(ctx, "POST", address, strings.NewReader("job"))
	go http.DefaultClient.Do(request)
	for _, waiting := range []int{1, 0} {
		for status := pace.Status(); status.Refused == 0 || status.Lanes[0].Waiting != waiting; status = pace.Status() {
			runtime.Gosched()
		}
		leave()
	}
	if sent := pace.Status().Sent; sent != 1 {
		t.Errorf("%d requests were sent", sent)
	}
}

func TestPaceIsClosedToOtherSitesPages(t *testing.T) {
	_, address := paceBefore(t, func(http.ResponseWriter, *http.Request) { t.Error("the request was passed on") })
	for _, path := range []string{"/v1/chat", serve.PaceStatusPath} {
		if answer, _ := postThrough(t, address+path, "Origin", "https://pages.example"); answer.StatusCode != 403 {
			t.Errorf("%s answers %d", path, answer.StatusCode)
		}
	}
}

func BenchmarkPace(b *testing.B) {
	left := 1 << 30
	_, address := paceBefore(b, func(w http.ResponseWriter, _ *http.Request) {
		left--
		w.Header().Set("X-RateLimit-Limit", fmt.Sprint(1<<30))
		w.Header().Set("X-RateLimit-Remaining", fmt.Sprint(left))
		w.Header().Set("X-RateLimit-Reset", "4000000000")
	})
	for b.Loop() {
		postThrough(b, address)
	}
}
