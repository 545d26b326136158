package serve

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"ratescope/internal/mock"
	"ratescope/internal/model/scenario"
	"ratescope/internal/traffic"
	"ratescope/internal/traffic/record"
)

// BenchmarkUpstream is for profiles. tests/bench/upstream.bench.ts has the comparison with nginx.
func BenchmarkUpstream(b *testing.B) {
	body := strings.Repeat("x", 1000)
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, body) }))
	defer app.Close()
	s, _ := mock.WithRates(scenario.Scenario{Servers: make([]scenario.Server, 1)}, []string{"1000000/s"})
	api, _ := mock.New(s, "", mock.Local)
	upstream, _ := NewUpstream(app.URL, Guard{})
	rec := NewRecord(traffic.Live, func(int, *record.Exchange) {})
	handler := Recording(rec, Guard{}, mock.Local.BodyBytes, Mock{API: api, Bounds: mock.Local, Upstream: upstream}.Handler())
	for i := 0; b.Loop(); i++ {
		request := httptest.NewRequest("GET", "http://localhost/items/"+strconv.Itoa(i), nil)
		request.Header.Set("Authorization", "Bearer made-up")
		handler.ServeHTTP(httptest.NewRecorder(), request)
	}
}
