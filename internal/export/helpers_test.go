package export

import (
	"testing"

	"ratescope/internal/gateway"
	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/haproxy"
	"ratescope/internal/gateway/nginx"
	"ratescope/internal/gateway/traefik"
	"ratescope/internal/model/scenario"
)

func mustImport(t testing.TB, text string) *gateway.Imported {
	t.Helper()
	imported, err := gateway.Import(text, gateway.ImportOptions{})
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return imported
}

func mustParse(t testing.TB, text string) scenario.Scenario {
	t.Helper()
	s, _, err := scenario.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return s
}

var readers = map[string]func(config.Input) (*config.Deployment, error){"nginx": nginx.Deploy, "haproxy": haproxy.Deploy, "traefik": traefik.Deploy}
