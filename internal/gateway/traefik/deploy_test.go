package traefik

import (
	"testing"

	"ratescope/internal/gateway/gatewaytest"
)

func TestRecordedDeploymentsAreDecidedAsTraefikDid(t *testing.T) {
	for _, c := range gatewaytest.Cases(t, "traefik") {
		d, err := Deploy(c.Input())
		if err != nil {
			t.Fatalf("%s: %v", c.ID, err)
		}
		if unknown, err := gatewaytest.Compare(d.Server, c.Requests); err != nil || unknown > 0 {
			t.Errorf("%s: %d unknown, %v", c.ID, unknown, err)
		}
	}
}
