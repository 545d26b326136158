package gateway

import (
	"os"
	"testing"

	"ratescope/internal/gateway/config"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim"
)

const (
	zone       = "limit_req_zone $binary_remote_addr zone=a:1m rate=2r/s;\n"
	useZone    = "limit_req zone=a burst=4 nodelay;\n"
	stickTable = "stick-table type ip size 1m expire 1m store http_req_rate(10s)\n"
	track      = "http-request track-sc0 src\n"
	deny       = "http-request deny deny_status 429 if { sc_http_req_rate(0) gt 20 }\n"
)

var samples = []string{
	"shop.nginx.conf", "shop.haproxy.cfg", "shop.traefik.yml", "shop.traefik.toml", "shop.compose.yml", "shop.kubernetes.yml",
}

func sample(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func mustImport(t testing.TB, text string) *Imported {
	t.Helper()
	imported, err := Import(text, ImportOptions{})
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return imported
}

func attemptsOf(t testing.TB, s scenario.Scenario) []sim.Record {
	t.Helper()
	report, err := sim.Simulate(s, true)
	if err != nil {
		t.Fatal(err)
	}
	return report.Runs[0].Attempts
}

func file(name, text string) config.File { return config.File{Name: name, Text: text} }
