package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ratescope/internal/mock"
	"ratescope/internal/serve"
	"ratescope/internal/traffic"
	"ratescope/internal/traffic/record"
)

// faultsOf sends lines such as "GET /a" to a mock, as a client that then ends.
func faultsOf(t *testing.T, options mockOptions, lines ...string) []string {
	t.Helper()
	return faultsAgainst(t, "", options, lines...)
}

func faultsAgainst(t *testing.T, source string, options mockOptions, lines ...string) (codes []string) {
	t.Helper()
	cmd := newMock()
	if options.upstream != "" {
		cmd.Flags().Set("upstream", options.upstream)
	}
	options.bounds = mock.Local
	served, err := options.read(cmd, source)
	if err != nil {
		t.Fatal(err)
	}
	rec := serve.NewRecord(traffic.Live, func(int, *record.Exchange) {})
	handler := options.handler(served, rec, 0)
	for _, line := range lines {
		method, target, _ := strings.Cut(line, " ")
		request := httptest.NewRequest(method, "http://localhost"+target, nil)
		request.Header.Set("Authorization", "Bearer made-up")
		if strings.HasSuffix(target, "?expected") {
			request.Header.Set("X-Mock-Expect", "refusal")
		}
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

func TestARefusalThatATestExpectsIsNoFaultAndExcusesNoOther(t *testing.T) {
	hourly := mockOptions{rates: []string{"1/h"}}
	if faults := faultsOf(t, hourly, "GET /a", "GET /b?expected", "GET /b?expected"); faults != nil {
		t.Errorf("got %v", faults)
	}
	if faults := faultsOf(t, hourly, "GET /a", "GET /b?expected", "GET /c"); fmt.Sprint(faults) != "[refusal-not-retried]" {
		t.Errorf("got %v", faults)
	}
}

// evenly sends so many jobs on a frozen clock, with a gap after each.
func evenly(jobs int, gap string) []string {
	lines := []string{"POST /_mock/reset?at=2030-01-01"}
	for job := range jobs {
		lines = append(lines, fmt.Sprint("GET /jobs/", job), "POST /_mock/advance?by="+gap)
	}
	return lines
}

func TestAClientThatIsNeverRefusedPassesIfItUsedMostOfTheLimit(t *testing.T) {
	for _, limit := range []string{
		`"algorithm":"fixed_window","limit":10,"period":"1s"`, `"algorithm":"sliding_log","limit":10,"period":"1s"`,
		`"algorithm":"token_bucket","limit":10,"period":"1s"`, `"algorithm":"token_bucket","limit":10,"period":"1s","burst":1`,
		`"algorithm":"fixed_window","limit":1,"period":"100ms"`,
	} {
		file := filepath.Join(t.TempDir(), "limits.json")
		os.WriteFile(file, []byte(`{"version":1,"duration":"1m","servers":[{"latency":"0s","limits":[{`+limit+`}]}]}`), 0o600)
		for gap, want := range map[string]string{"110ms": "[]", "200ms": "[nothing-refused]"} {
			if got := fmt.Sprint(faultsAgainst(t, file, mockOptions{}, evenly(40, gap)...)); got != want {
				t.Errorf("%s at a gap of %s: got %s, want %s", limit, gap, got, want)
			}
		}
	}
}

func TestARealAPIsHeadersShowThatMostOfItsLimitWasUsed(t *testing.T) {
	for _, c := range []struct {
		left, jobs int
		want       string
	}{{10, 9, "[]"}, {10, 3, "[nothing-refused]"}, {3, 3, "[nothing-refused]"}} {
		left := c.left
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			left--
			w.Header().Set("X-RateLimit-Limit", "10")
			w.Header().Set("X-RateLimit-Remaining", fmt.Sprint(left))
		}))
		if got := fmt.Sprint(faultsOf(t, mockOptions{upstream: api.URL}, evenly(c.jobs, "1s")...)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
		api.Close()
	}
}
