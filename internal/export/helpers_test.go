package export

import (
	"testing"

	"ratescope/internal/gateway"
	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/haproxy"
	"ratescope/internal/gateway/nginx"
	"ratescope/internal/gateway/traefik"
)

func mustImport(t testing.TB, text string) *gateway.Imported {
	t.Helper()
	imported, err := gateway.Import(text, gateway.ImportOptions{})
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return imported
}

var readers = map[string]func(config.Input) (*config.Deployment, error){"nginx": nginx.Deploy, "haproxy": haproxy.Deploy, "traefik": traefik.Deploy}
