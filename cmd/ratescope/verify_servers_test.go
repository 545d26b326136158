package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"ratescope/internal/gateway/gatewaytest"
	"ratescope/internal/mock"
	"ratescope/internal/model/scenario"
	"ratescope/internal/serve"
)

// realLimit is one route of a real server: so many at once, which come back in so many seconds.
type realLimit struct {
	Path               string
	Burst, Seconds     int
	ByAddress, IsEarly bool
}

// realServer starts with some limits. terms is how a policy says the way in which it counts.
type realServer struct {
	name, dialect, terms string
	start                func(t *testing.T, limits []realLimit) (url string)
}

var realServers = []realServer{
	{"nginx", "none", "algorithm: gcra", startNginx},
	{"haproxy", "none", "algorithm: sliding_window, anchor: first_request, counts: all, rounding: floor", startHAProxy},
	{"express", "x-ratelimit", "algorithm: fixed_window, anchor: first_request", startExpress},
	{"mock", "x-ratelimit", "algorithm: sliding_log", startRealMock},
}

func (s realServer) policy(burst int, seconds float64, more string) string {
	return fmt.Sprintf("version: 1\nservers:\n  - dialect: %s\n    limits: [{ %s, limit: %d, period: %dms %s }]\n", s.dialect, s.terms, burst, int(seconds*1000), more)
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func startGateway(t *testing.T, name, config string) string {
	g, err := gatewaytest.Start(name, map[string]string{"main.conf": config}, "main.conf")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(g.Stop)
	return "http://" + g.Address
}

func startNginx(t *testing.T, limits []realLimit) string {
	var zones, locations string
	for i, l := range limits {
		zones += fmt.Sprintf("limit_req_zone %s zone=z%d:64k rate=%dr/m;\n", either(l.ByAddress, "$binary_remote_addr", "$http_x_api_key"), i, l.Burst*60/l.Seconds)
		locations += fmt.Sprintf("location = %s { limit_req zone=z%d burst=%d nodelay; %s try_files /main.conf =404; }\n",
			l.Path, i, l.Burst-1, either(l.IsEarly, "add_header Retry-After 1 always;", ""))
	}
	return startGateway(t, "nginx", "error_log stderr emerg;\nevents { worker_connections 4000; }\nhttp {\n"+zones+
		"limit_req_status 429;\nserver { listen 8080; root .;\n"+locations+"location / { return 200; } } }\n")
}

func startHAProxy(t *testing.T, limits []realLimit) string {
	var rules, tables string
	for i, l := range limits {
		tables += fmt.Sprintf("backend t%d\n  stick-table type string len 80 size 1k expire 1m store http_req_rate(%ds)\n", i, l.Seconds)
		rules += fmt.Sprintf("  http-request track-sc0 %s table t%d if { path %s }\n", either(l.ByAddress, "src", "req.hdr(x-api-key)"), i, l.Path)
		rules += fmt.Sprintf("  http-request return status 429 %s if { path %s } { sc_http_req_rate(0) gt %d }\n",
			either(l.IsEarly, "content-type text/plain string no hdr Retry-After 1", ""), l.Path, l.Burst)
	}
	return startGateway(t, "haproxy", "defaults\n  mode http\n  timeout client 1s\n  timeout server 30s\n  timeout connect 30s\n"+
		"frontend api\n  bind :8080\n  timeout client 30s\n  timeout http-keep-alive 200ms\n"+rules+"  http-request return status 200\n"+tables)
}

const expressApp = `
import express from 'express';
import { rateLimit } from 'express-rate-limit';
const app = express();
for (const l of JSON.parse(process.argv[1])) {
  const options = { limit: l.Burst, windowMs: l.Seconds * 1000, validate: false };
  if (!l.ByAddress) options.keyGenerator = (request) => request.get('x-api-key') ?? '';
  if (l.IsEarly) options.handler = (_, response) => response.set('Retry-After', '1').sendStatus(429);
  app.get(l.Path, rateLimit(options));
}
const server = app.use((_, response) => response.end()).listen(0, '127.0.0.1', () => console.log(server.address().port));
`

func startExpress(t *testing.T, limits []realLimit) string {
	listed, _ := json.Marshal(limits)
	node := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", expressApp, string(listed))
	output, _ := node.StdoutPipe()
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Wait() })
	port, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatal("express did not start: ", err)
	}
	return "http://127.0.0.1:" + strings.TrimSpace(port)
}

func startRealMock(t *testing.T, limits []realLimit) string {
	text := "version: 1\nservers:\n  - limits:\n"
	for _, l := range limits {
		text += fmt.Sprintf("    - { routes: [%s], algorithm: sliding_log, limit: %d, period: %ds, scope: %s %s }\n",
			l.Path, l.Burst, l.Seconds, either(l.ByAddress, "ip", "key"), either(l.IsEarly, ", refusal: { retry_after_fixed: 1s }", ""))
	}
	s, _, err := scenario.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	api, err := mock.New(s, "", mock.Local)
	if err != nil {
		t.Fatal(err)
	}
	gauge, err := serve.NewGauge(s, "", mock.Local)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(serve.Mock{API: api, Bounds: mock.Local, Gauge: gauge}.Handler())
	t.Cleanup(server.Close)
	return server.URL
}
