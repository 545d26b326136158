package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"ratescope/internal/mock"
	"ratescope/internal/serve"
	"ratescope/internal/traffic"
	"ratescope/internal/traffic/record"
)

// faultsOf sends lines such as "GET /a" to a mock, as a client that then ends.
func faultsOf(t *testing.T, options mockOptions, lines ...string) (codes []string) {
	t.Helper()
	cmd := newMock()
	if options.upstream != "" {
		cmd.Flags().Set("upstream", options.upstream)
	}
	options.bounds = mock.Local
	served, err := options.read(cmd, "")
	if err != nil {
		t.Fatal(err)
	}
	rec := serve.NewRecord(traffic.Live, func(int, *record.Exchange) {})
	handler := options.handler(served, rec, 0)
	for _, line := range lines {
		method, target, _ := strings.Cut(line, " ")
		request := httptest.NewRequest(method, "http://localhost"+target, nil)
		request.Header.Set("Authorization", "Bearer made-up")
		handler.ServeHTTP(httptest.NewRecorder(), request)
	}
	for _, fault := range judge(rec, true, testFaults).faults {
		codes = append(codes, fault.Code)
	}
	return codes
}

func TestATestMayMoveTheClockInsteadOfWaiting(t *testing.T) {
	hourly := mockOptions{rates: []string{"1/h"}}
	for _, start := range []string{"GET /_mock/clock", "POST /_mock/reset?at=2020-01-01", "POST /_mock/reset?at=2100-01-01"} {
		if faults := faultsOf(t, hourly, start, "GET /a", "GET /b", "POST /_mock/advance?by=1h", "GET /b"); faults != nil {
			t.Errorf("after %s, a whole wait got %v", start, faults)
		}
		if faults := faultsOf(t, hourly, start, "GET /a", "GET /b", "POST /_mock/advance?by=500ms", "GET /b"); faults[0] != "retry-too-early" {
			t.Errorf("after %s, a short wait got %v", start, faults)
		}
	}
}

func TestARequestAfterAResetIsNoRetry(t *testing.T) {
	faults := faultsOf(t, mockOptions{rates: []string{"1/h"}}, "GET /a", "GET /b.png", "POST /_mock/reset", "GET /b.png")
	if len(faults) != 1 || faults[0] != "refusal-not-retried" {
		t.Errorf("got %v", faults)
	}
}

func TestAnUpstreamsFailureIsNotTheClientsFault(t *testing.T) {
	broken := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer broken.Close()
	faults := faultsOf(t, mockOptions{upstream: broken.URL}, "GET /a", "GET /a", "GET /a", "GET /a", "GET /a", "GET /a")
	if len(faults) != 1 || faults[0] != "nothing-refused" {
		t.Errorf("got %v", faults)
	}
}
