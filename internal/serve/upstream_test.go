package serve

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"ratescope/internal/mock"
	"ratescope/internal/model/scenario"
	"ratescope/internal/traffic"
	"ratescope/internal/traffic/record"
)

const twoAnHour = `{"latency":"1h","error_share":1,"limits":[{"algorithm":"sliding_log","limit":2,"period":"1h"}]}`

// counted is a local server that counts its requests.
type counted struct {
	*httptest.Server
	requests atomic.Int64
}

func startCounted(t *testing.T, answer http.HandlerFunc) *counted {
	c := new(counted)
	c.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.requests.Add(1)
		answer(w, r)
	}))
	t.Cleanup(c.Close)
	return c
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("X-RateLimit-Limit", "999")
	fmt.Fprintf(w, "%s %s [%s%s] %d", r.Method, r.RequestURI, r.Header.Get("Authorization"), r.Header.Get("X-Mock-Cost"), len(body))
}

// startProxy serves as the command does. Either the server or the upstream may be empty.
func startProxy(t *testing.T, server, address string, guard Guard) (running, *Record) {
	var upstream *Upstream
	var err error
	if address != "" {
		if upstream, err = NewUpstream(address, guard); err != nil {
			t.Fatal(err)
		}
	}
	var handler http.Handler = upstream
	if server != "" {
		written, _, err := scenario.Parse([]byte(`{"version":1,"duration":"1m","servers":[` + server + `]}`))
		if err != nil {
			t.Fatal(err)
		}
		api, _ := mock.New(written, "", mock.Local)
		handler = Mock{API: api, Bounds: mock.Local, Upstream: upstream}.Handler()
	}
	rec := NewRecord(traffic.Capacity{Rows: 20, Bytes: 1 << 20}, func(int, *record.Exchange) {})
	return listen(t, Recording(rec, guard, mock.Local.BodyBytes, handler), Patience), rec
}

// want sends "METHOD TARGET" with headers, and a Host unless they have one. The answer must hold every part.
func (r running) want(line string, headers []string, body string, parts ...string) string {
	r.Helper()
	head := strings.Join(append(headers, "Connection: close", fmt.Sprint("Content-Length: ", len(body))), "\r\n")
	if !strings.HasPrefix(head, "Host:") {
		head = "Host: " + r.address + "\r\n" + head
	}
	answer := r.exchange(line + " HTTP/1.1\r\n" + head + "\r\n\r\n" + body)
	for _, part := range parts {
		if !strings.Contains(answer, part) {
			r.Errorf("%s %v: no %q in %q", line, headers, part, answer)
		}
	}
	return answer
}

func TestTheUpstreamGetsOnlyAdmittedRequestsAndItsAnswersGetTheLimitsHeaders(t *testing.T) {
	app := startCounted(t, echo)
	proxy, _ := startProxy(t, twoAnHour, app.URL+"/base/", Guard{})
	headers := []string{"Authorization: token k", "X-Mock-Cost: 1"}
	answer := proxy.want("PUT /a%2Fb//c?q=1;2", headers, "body", "200 OK", "X-RateLimit-Remaining: 1", "PUT /base/a%2Fb//c?q=1;2 [token k] 4")
	if strings.Contains(answer, "999") {
		t.Errorf("two limits are stated: %s", answer)
	}
	proxy.want("POST /large", headers, strings.Repeat("x", 3<<20), "] 3145728")
	proxy.want("GET /", headers, "", "429 Too Many", "Retry-After: ")
	proxy.want("GET /usage", headers, "", `"used": 2`)
	if seen := app.requests.Load(); seen != 2 {
		t.Errorf("the upstream saw %d requests", seen)
	}
}

func TestTheUpstreamsOwnRefusalKeepsItsHeaders(t *testing.T) {
	app := startCounted(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	proxy, _ := startProxy(t, twoAnHour, app.URL, Guard{})
	if answer := proxy.want("GET /", nil, "", "429 Too Many", "Remaining: 0"); strings.Contains(answer, "Remaining: 1") {
		t.Errorf("got %s", answer)
	}
}

func TestAStreamPassesAsItComesAndHoldsItsSlotToTheEnd(t *testing.T) {
	end := make(chan struct{})
	app := startCounted(t, func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, "data: first\n")
		w.(http.Flusher).Flush()
		<-end
	})
	proxy, _ := startProxy(t, `{"limits":[{"algorithm":"concurrency","limit":1}]}`, app.URL, Guard{})
	response, err := http.Get("http://" + proxy.address)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if line, _ := bufio.NewReader(response.Body).ReadString('\n'); line != "data: first\n" {
		t.Errorf("got %q", line)
	}
	proxy.want("GET /", nil, "", "429 Too Many")
	close(end)
	proxy.awaitInFlight(0)
}

func TestAnEstimateComesBackByTheUsageThatTheUpstreamStates(t *testing.T) {
	app := startCounted(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stated" {
			io.WriteString(w, `{"output_tokens":1}`+strings.Repeat(" ", 100_000)+`{"usage":{"output_tokens": 70}}`)
		}
	})
	const tokens = `{"limits":[{"algorithm":"sliding_log","limit":9000,"period":"1h","unit":"output_tokens","estimates":"returned"}]}`
	proxy, _ := startProxy(t, tokens, app.URL, Guard{})
	proxy.want("POST /stated", nil, `{"prompt":"hello","max_tokens":1000}`, "Remaining-Output-Tokens: 8000")
	proxy.awaitInFlight(70)
	proxy.want("POST /silent", nil, `{"prompt":"hello","max_tokens":1000}`, "200 OK")
	proxy.awaitInFlight(1070)
}

func TestAnyPathOrHeaderStillGoesToTheOneUpstream(t *testing.T) {
	other := startCounted(t, echo)
	host := strings.TrimPrefix(other.URL, "http://")
	for _, server := range []string{"", `{"limits":[]}`} {
		app := startCounted(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other.URL, http.StatusFound) })
		proxy, _ := startProxy(t, server, app.URL, Guard{})
		targets := []string{other.URL + "/a", "//" + host + "/a", "/@" + host, "/" + other.URL, "/../a"}
		for _, target := range targets {
			proxy.want("GET "+target, []string{"Host: " + host, "X-Forwarded-Host: " + host, "Forwarded: host=" + host}, "", "302 Found")
		}
		proxy.want("CONNECT "+host, nil, "", "403 Forbidden", "mock.not_a_proxy")
		if seen := app.requests.Load(); seen != int64(len(targets)) || other.requests.Load() != 0 {
			t.Errorf("the upstream saw %d requests, and the other server %d", seen, other.requests.Load())
		}
	}
}

func TestTheRecordAndTheUpstreamAreClosedToForeignPagesAndNames(t *testing.T) {
	app := startCounted(t, echo)
	for _, server := range []string{"", `{"limits":[]}`} {
		proxy, _ := startProxy(t, server, app.URL, Guard{Hosts: []string{"mine.test"}, Origins: []string{"https://mine.test"}})
		for header, part := range map[string]string{
			"Host: other.test": "mock.unknown_host", "Host: localhost.other.test:80": "mock.unknown_host",
			"Origin: https://other.test": "mock.foreign_page", "Origin: null": "mock.foreign_page",
			"Origin: http://127.0.0.1.other.test": "mock.foreign_page", "Sec-Fetch-Site: cross-site": "mock.foreign_page",
			"Host: MINE.test:8430": "200 OK", "Host: localhost": "200 OK", "Origin: https://mine.test": "200 OK",
			"Origin: http://localhost:5173": "200 OK", "Origin: http://[::1]:3000": "200 OK",
		} {
			before := app.requests.Load()
			proxy.want("GET /_mock/har", []string{header}, "", part)
			proxy.want("GET /a", []string{header}, "", part)
			if passed := app.requests.Load() > before; passed != (part == "200 OK") {
				t.Errorf("%s: passed on is %v", header, passed)
			}
		}
	}
}

func TestTheMocksOwnAnswersStayOpenToAnyPage(t *testing.T) {
	proxy, _ := startProxy(t, `{"limits":[]}`, "", Guard{})
	foreign := []string{"Host: other.test", "Origin: https://other.test"}
	for _, line := range []string{"GET /a", "GET /usage", "GET /capabilities", "POST /_mock/reset"} {
		proxy.want(line, foreign, "", "200 OK", "Access-Control-Allow-Origin: https://other.test")
	}
	proxy.want("GET /_mock/har", foreign, "", "403 Forbidden")
}

func TestAnUpstreamThatFailsGivesA502ThatTheRecordMarks(t *testing.T) {
	app := startCounted(t, func(w http.ResponseWriter, _ *http.Request) {
		connection, _, _ := w.(http.Hijacker).Hijack()
		connection.(*net.TCPConn).Close()
	})
	proxy, rec := startProxy(t, twoAnHour, app.URL, Guard{})
	proxy.want("GET /", nil, "", "502 Bad Gateway", "mock.upstream_failed", strings.TrimPrefix(app.URL, "http://"))
	if exchanges, _ := rec.Exchanges(); len(exchanges) != 1 || exchanges[0].Error == "" {
		t.Errorf("recorded %+v", exchanges)
	}
}

func TestTheRecordKeepsTheLatestRequestsAndNoneOfTheMocksOwn(t *testing.T) {
	proxy, rec := startProxy(t, `{"limits":[]}`, "", Guard{})
	for i := range 25 {
		proxy.want(fmt.Sprint("GET /job/", i), nil, "")
		proxy.want("GET /_mock/clock", nil, "")
		proxy.want("OPTIONS /", []string{"Access-Control-Request-Method: GET"}, "")
	}
	if exchanges, dropped := rec.Exchanges(); len(exchanges) != 20 || dropped.Requests != 5 || !strings.HasSuffix(exchanges[0].URL, "/job/5") {
		t.Errorf("%d kept and %d dropped", len(exchanges), dropped.Requests)
	}
	proxy.want("GET /_mock/har", nil, "", "leaves out the first 5 requests")
}
