package haproxy

import (
	"fmt"
	"testing"
	"time"

	"ratescope/internal/gateway/gatewaytest"
)

const start = "defaults\n mode http\n timeout connect 1m\n timeout client 1m\n timeout server 1m\nfrontend web\n bind :8080\n"

const backend = " default_backend app\nbackend app\n server one 127.0.0.1:3000\n"

// oddHeaders are lists and addresses that programs read in different ways, each as the lines of one header.
var oddHeaders = [][]string{
	{"192.0.2.1"}, {"192.0.2.1:80"}, {"192.0.2.1:x"}, {"192.0.2.1 x"}, {"0192.0.2.01"}, {"192.0.2.256"}, {"192.0.2.1.5"},
	{"2001:db8::1"}, {"[2001:db8::1]"}, {"[2001:db8::1]:80"}, {"2001:db8::1%eth0"},
	{`"a,b"`}, {`"c,b"`}, {`b"`}, {`"a\",b",c`}, {`c`}, {`x"a,b"y, c`}, {`"a, 192.0.2.1`}, {`"a`, "192.0.2.1"}, {`"a,b", 192.0.2.1`}, {`a\,c`},
	{"c, 192.0.2.1x, c"}, {"192.0.2.1x", "c"},
}

func TestOddHeadersAreReadAsHAProxyDoes(t *testing.T) {
	const track, copied = "http-request track-sc0 ", "http-request set-header B %[req.fhdr(A)]\n "
	for _, c := range []struct{ keys, rules string }{
		{"string", track + "req.hdr(A)"},
		{"string", track + "req.hdr(A,1)"},
		{"string", track + "req.hdr(A,2)"},
		{"ip", track + "req.hdr(A)"},
		{"ipv6", track + "req.hdr(A)"},
		{"ipv6", track + "req.hdr_ip(A,-1)"},
		{"ipv6", track + "req.hdr(A),ipmask(24,64)"},
		{"ipv6", "http-request set-src req.hdr_ip(A,-1) if { src 127.0.0.0/8 }\n " + track + "src"},
		{"ipv6", "http-request set-src req.hdr(A)\n " + track + "src"},
		{"ipv6", track + "src if { req.hdr_cnt(A) gt 1 }"},
		{"ipv6", track + `src if { req.hdr(A) -m beg b 192 }`},
		{"ipv6", track + "src if { req.hdr_ip(A) 192.0.2.0/24 2001:db8::/32 }"},
		{"ipv6", track + "src if { req.hdr(A,-1) -m ip 192.0.2.0/24 2001:db8::/32 }"},
		{"ipv6", track + "src if { req.hdr(A) -m ip 192.0.2.0/24 2001:db8::/32 }"},
		{"ipv6", track + "src if { req.fhdr(A) -m ip 192.0.2.0/24 2001:db8::/32 }"},
		{"string", copied + track + "req.hdr(B) if { req.fhdr(A) -m found }"},
		{"string", copied + track + "req.hdr(B,1) if { req.fhdr(A) -m found }"},
		{"string", copied + track + "req.hdr(B,2)"},
		{"string", "http-request set-header B %[req.hdr(A)]\n " + track + "req.hdr(B)"},
		{"string", "http-request set-header B %[req.hdr(A)]\n " + track + "req.hdr(B,2)"},
		{"ipv6", copied + track + "src if { req.hdr(B) -m beg b x 192 }"},
		{"ipv6", copied + track + "src if { req.hdr(B) -m ip 192.0.2.0/24 }"},
		{"ipv6", copied + track + "src if { req.hdr_cnt(B) gt 1 }"},
		{"ipv6", "http-request set-header B a,b\n " + track + "src if { req.hdr(B) -m str a }"},
	} {
		text := fmt.Sprintf("%s stick-table type %s size 1k expire 3h store http_req_rate(1h)\n %s\n http-request deny deny_status 429 if { sc_http_req_rate(0) gt 1 }\n%s", start, c.keys, c.rules, backend)
		var requests []gatewaytest.Request
		for i := range 2 * len(oddHeaders) {
			r := gatewaytest.Request{IP: fmt.Sprint("127.1.0.", 1+i/2), Method: "GET", Host: "a.test", Path: "/"}
			for _, line := range oddHeaders[i/2] {
				r.Headers = append(r.Headers, [2]string{"A", line})
			}
			requests = append(requests, r)
		}
		agreeWithHAProxy(t, text, requests)
	}
}

func agreeWithHAProxy(t *testing.T, text string, requests []gatewaytest.Request) *gatewaytest.Decider {
	t.Helper()
	g, err := gatewaytest.Start("haproxy", map[string]string{"haproxy.cfg": text}, "haproxy.cfg")
	if err != nil {
		t.Fatal(err)
	}
	defer g.Stop()
	if requests, err = g.Answer(requests); err != nil {
		t.Fatal(err)
	}
	d, err := gatewaytest.Reader(Deploy).Pasted(text)
	if err != nil {
		t.Fatal(err)
	}
	for i := range requests {
		requests[i].Refused = requests[i].Status == 429
	}
	if unknown, err := gatewaytest.Compare(d.Server, requests); unknown > 0 || err != nil {
		t.Errorf("%d unknown, %v in\n%s", unknown, err, text)
	}
	decider, _ := gatewaytest.NewDecider(d.Server)
	return decider
}

func TestRulesThatRefuseAtAnyRateAreDenials(t *testing.T) {
	wanted := map[string]int{"/admin": 403, "/old": 410, "/missing": 0, "/ok": 0, "/": 0}
	var requests []gatewaytest.Request
	for path := range wanted {
		requests = append(requests, gatewaytest.Request{IP: "127.1.0.1", Method: "GET", Host: "a.test", Path: path})
	}
	decider := agreeWithHAProxy(t, start+` stick-table type ip size 1k expire 3h store http_req_rate(1h)
 http-request deny if { path /admin } !{ src 10.0.0.0/8 }
 http-request return status 410 if { path /old }
 http-request return status 404 if { path /missing }
 http-request return status 200 if { path /ok }
 http-request track-sc0 src
 http-request deny deny_status 429 if { sc_http_req_rate(0) gt 9 }
`+backend, requests)
	for _, r := range requests {
		if got := decider.Decide(r, 0).Class.Denied; got != wanted[r.Path] {
			t.Errorf("%s is denied with %d", r.Path, got)
		}
	}
}

// The answers were recorded on HAProxy 2.6.12.
func TestARefusalThatIsNotTrackedLetsItsEntryExpire(t *testing.T) {
	d, err := gatewaytest.Reader(Deploy).Pasted(start + ` stick-table type ip size 1k expire 2s store http_req_rate(1m)
 http-request deny deny_status 429 if { src,table_http_req_rate(web) ge 2 }
 http-request track-sc0 src
` + backend)
	if err != nil {
		t.Fatal(err)
	}
	decider, _ := gatewaytest.NewDecider(d.Server)
	for i, status := range []int{200, 200, 429, 429, 200, 200, 429, 429, 200} {
		got := decider.Decide(gatewaytest.Request{IP: "127.1.0.1", Method: "GET", Path: "/"}, time.Duration(i)*800*time.Millisecond)
		if max(got.Status, 200) != status {
			t.Errorf("request %d: %+v", i, got)
		}
	}
}
