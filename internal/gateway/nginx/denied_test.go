package nginx

import (
	"strings"
	"testing"

	"ratescope/internal/gateway/gatewaytest"
)

func TestDeniedRequestsAreThoseThatRealNginxTurnsAway(t *testing.T) {
	c := gatewaytest.Case{Main: "nginx.conf", Files: map[string]string{"nginx.conf": `events {}
http {
  limit_req_zone $binary_remote_addr zone=all:1m rate=1r/s;
  server {
    listen 8080; server_name a.test;
    if ($http_user_agent = bad) { return 403; }
    location / { limit_req zone=all burst=99 nodelay; proxy_pass http://127.0.0.1:3000; }
    location /office { limit_req zone=all burst=99 nodelay; allow 127.2.0.0/16; deny all; proxy_pass http://127.0.0.1:3000; }
    location /read { limit_except GET { deny all; } proxy_pass http://127.0.0.1:3000; }
    location /old { return 410; }
    location /missing { return 404; }
    location /worded { deny all; error_page 403 =451 @page; }
    location /excused { deny all; error_page 403 =200 @page; }
    location /later { limit_req zone=all burst=99 nodelay; try_files /nowhere @closed; }
    location /inner { limit_req zone=all burst=99 nodelay; try_files /nowhere /office; }
    location /lost { limit_req zone=all burst=99 nodelay; try_files /nowhere =404; error_page 404 = /old; }
    location /none { limit_req zone=all burst=99 nodelay; try_files /nowhere =403; }
    location /either { satisfy any; allow 127.2.0.0/16; deny all; proxy_pass http://127.0.0.1:3000; }
    location @closed { return 403; }
    location @page { return 200 text; }
  }
  server { listen 8080; server_name b.test; return 444; }
  server { listen 8080; server_name c.test; location / { limit_except GET { deny all; } proxy_pass http://127.0.0.1:3000; } }
}`}}
	for _, ip := range []string{"127.1.0.1", "127.2.0.1"} {
		for _, line := range []string{"GET /", "GET /office", "GET /read", "POST /read", "GET /old", "GET /missing", "GET /worded", "GET /excused",
			"GET /later", "GET /inner", "GET /lost", "GET /none", "GET /either"} {
			method, path, _ := strings.Cut(line, " ")
			c.Requests = append(c.Requests, gatewaytest.Request{IP: ip, Method: method, Host: "a.test", Path: path})
		}
	}
	c.Requests = append(c.Requests, gatewaytest.Request{IP: "127.1.0.1", Method: "GET", Host: "b.test", Path: "/"},
		gatewaytest.Request{IP: "127.1.0.1", Method: "PUT", Host: "c.test", Path: "/"},
		gatewaytest.Request{IP: "127.1.0.1", Method: "GET", Host: "a.test", Path: "/", Headers: [][2]string{{"User-Agent", "bad"}}})
	d, err := Deploy(c.Input())
	if err != nil {
		t.Fatal(err)
	}
	decider, err := gatewaytest.NewDecider(d.Server)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range answered(t, c) {
		wanted := r.Status
		if wanted == 200 || wanted == 404 {
			wanted = 0
		}
		if got := decider.Decide(r, 0); got.Unknown || got.Class.Denied != wanted {
			t.Errorf("%+v: %+v", r, got.Class)
		}
	}
}

func TestADenialBringsInNoPasswordAndMakesNothingUnknown(t *testing.T) {
	const limited = "limit_req_zone $http_x_api_key zone=a:1m rate=1r/s;\nlocation /a { limit_req zone=a; }\n"
	gatewaytest.Reader(Deploy).Expect(t, map[string]string{
		limited + "location /b { if ($http_x_ours != hunter2) { return 403; } }":                               `denials_left_out !hunter2"`,
		limited + "map $arg_p $ok { hunter2 1; }\nlocation /b { if ($ok != 1) { return 403; } }":               `denials_left_out !hunter2"`,
		limited + "location /b { if ($geoip_country_code = XX) { return 403; } }\nlocation /c { return 403; }": `denials_left_out !"unknown" "denied"`,
		limited + `location /b { if ($http_x_ours = "") { return 401; } }`:                                     `!denials_left_out "status":401`,
	})
}

func TestARateByTheMinuteIsSaidAsItWasWritten(t *testing.T) {
	d, err := gatewaytest.Reader(Deploy).Pasted("limit_req_zone $binary_remote_addr zone=a:1m rate=2r/m;\nlimit_req zone=a;")
	if err != nil {
		t.Fatal(err)
	}
	if terms := d.Server.Limits[0].Terms().Text; terms != "2 per 1 min, burst 1" {
		t.Error(terms)
	}
}
