package nginx

import (
	"fmt"
	"strings"
	"testing"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/gatewaytest"
)

const (
	aZone   = "limit_req_zone $binary_remote_addr zone=a:1m rate=2r/s;\n"
	useZone = "limit_req zone=a burst=4 nodelay;\n"
)

func deployText(text string) (*config.Deployment, error) {
	return Deploy(config.Input{Files: []config.File{{Text: text}}})
}

func mustDeploy(t testing.TB, text string) *config.Deployment {
	t.Helper()
	d, err := deployText(text)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return d
}

func mustDecider(t testing.TB, d *config.Deployment) *gatewaytest.Decider {
	t.Helper()
	decider, err := gatewaytest.NewDecider(d.Server)
	if err != nil {
		t.Fatal(err)
	}
	return decider
}

// request takes "[METHOD ][host]/path[ Header:value]...".
func request(written string) gatewaytest.Request {
	r, words := gatewaytest.Request{IP: "127.0.0.2", Method: "GET", Host: "a.test"}, strings.Fields(written)
	if !strings.Contains(words[0], "/") {
		r.Method, words = words[0], words[1:]
	}
	host, path, _ := strings.Cut(words[0], "/")
	if r.Path = "/" + path; host != "" {
		r.Host = host
	}
	for _, header := range words[1:] {
		name, value, _ := strings.Cut(header, ":")
		r.Headers = append(r.Headers, [2]string{name, value})
	}
	return r
}

// trapsOf lists a deployment's traps as "code@line".
func trapsOf(d *config.Deployment) (all []string) {
	for _, trap := range d.Traps {
		all = append(all, fmt.Sprint(strings.TrimPrefix(trap.Says.Code, "nginx."), "@", trap.Line))
	}
	return all
}
