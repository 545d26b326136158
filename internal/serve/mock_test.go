package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ratescope/internal/mock"
	"ratescope/internal/model/scenario"
)

type running struct {
	*testing.T
	address string
	// stop returns what Serve did.
	stop func() error
}

func start(t *testing.T, server string, patience time.Duration) running {
	written, _, err := scenario.Parse([]byte(`{"version":1,"duration":"1m","servers":[` + server + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	api, err := mock.New(written, "", mock.Local)
	if err != nil {
		t.Fatal(err)
	}
	return listen(t, Mock{API: api, Bounds: mock.Local}.Handler(), patience)
}

func listen(t *testing.T, handler http.Handler, patience time.Duration) running {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- Serve(ctx, listener, handler, patience) }()
	return running{t, listener.Addr().String(), func() error {
		cancel()
		return <-served
	}}
}

// get gives status 0 for a request that failed.
func (r running) get(ctx context.Context, client *http.Client, path string) (status int, body string) {
	request, _ := http.NewRequestWithContext(ctx, "GET", "http://"+r.address+path, nil)
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (r running) awaitInFlight(count int) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), time.Minute)
	defer cancel()
	for ctx.Err() == nil {
		if _, usage := r.get(ctx, http.DefaultClient, "/usage"); strings.Contains(usage, fmt.Sprintf(`"used": %d`+"\n", count)) {
			return
		}
		time.Sleep(time.Millisecond)
	}
	r.Fatalf("never had %d in flight", count)
}

// exchange sends raw bytes, and returns all that comes back before the server closes the connection.
func (r running) exchange(text string) string {
	connection, err := net.Dial("tcp", r.address)
	if err != nil {
		r.Fatal(err)
	}
	defer connection.Close()
	connection.SetDeadline(time.Now().Add(time.Minute))
	io.WriteString(connection, text)
	answer, err := io.ReadAll(connection)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		r.Fatalf("%.40q: the connection was left open", text)
	}
	return string(answer)
}

const oneSlowSlot = `{"latency":"1h","limits":[{"algorithm":"concurrency","limit":1}]}`

func Test64ConnectionsGetExactly100Admissions(t *testing.T) {
	for _, algorithm := range []string{"token_bucket", "fixed_window", "sliding_window", "sliding_log"} {
		server := start(t, `{"latency_max":"3ms","limits":[{"algorithm":"`+algorithm+`","limit":100,"period":"365d",
			"anchor":"first_request"},{"algorithm":"concurrency","limit":64}]}`, Patience)
		var counts [600]atomic.Int64
		var connections sync.WaitGroup
		for range 64 {
			connections.Go(func() {
				client := &http.Client{Transport: &http.Transport{}}
				defer client.CloseIdleConnections()
				for range 5 {
					status, _ := server.get(t.Context(), client, "/")
					counts[status].Add(1)
				}
			})
		}
		connections.Wait()
		if admitted, refused := counts[200].Load(), counts[429].Load(); admitted != 100 || refused != 220 {
			t.Errorf("%s: %d admitted and %d refused", algorithm, admitted, refused)
		}
	}
}

func TestAnAbortedRequestFreesItsSlot(t *testing.T) {
	server := start(t, oneSlowSlot, Patience)
	ctx, abort := context.WithCancel(t.Context())
	go server.get(ctx, http.DefaultClient, "/")
	server.awaitInFlight(1)
	if status, body := server.get(t.Context(), http.DefaultClient, "/"); status != 429 {
		t.Errorf("a second request got %d %s", status, body)
	}
	abort()
	server.awaitInFlight(0)
}

func TestStoppingAnswersTheRequestsInFlight(t *testing.T) {
	server, answered := start(t, oneSlowSlot, Patience), make(chan int)
	go func() {
		status, _ := server.get(t.Context(), http.DefaultClient, "/")
		answered <- status
	}()
	server.awaitInFlight(1)
	if err, status := server.stop(), <-answered; err != nil || status != 200 {
		t.Errorf("stopped with %v, and answered %d", err, status)
	}
}

func TestSlowClientsAreCutOff(t *testing.T) {
	server := start(t, `{"limits":[]}`, 50*time.Millisecond)
	for _, unfinished := range []string{"", "GET / HTTP/1.1\r\nHost:", "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nab"} {
		if answer := server.exchange(unfinished); strings.Contains(answer, "200 OK") {
			t.Errorf("%q was served", unfinished)
		}
	}
}

func TestLatencyMayOutlastThePatienceForClients(t *testing.T) {
	server := start(t, `{"latency":"2s","limits":[{"algorithm":"gcra","limit":5,"period":"1s"}]}`, 1500*time.Millisecond)
	if answer := server.exchange("GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n"); !strings.Contains(answer, "X-RateLimit-Remaining: 4") {
		t.Errorf("got %q", answer)
	}
}

func TestBodiesPastTheBoundAreRefused(t *testing.T) {
	server, size := start(t, `{"limits":[]}`, Patience), mock.Local.BodyBytes+1
	for _, framing := range []string{
		"Content-Length: 99999999999\r\n\r\n",
		fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", size, strings.Repeat("x", size)),
	} {
		if answer := server.exchange("POST / HTTP/1.1\r\nHost: a\r\n" + framing); !strings.Contains(answer, "limit of 1,048,576 bytes") {
			t.Errorf("%.30q: got %q", framing, answer)
		}
	}
}
