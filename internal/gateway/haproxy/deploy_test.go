package haproxy

import (
	"testing"

	"ratescope/internal/gateway/gatewaytest"
)

func TestRecordedDeploymentsAreDecidedAsHAProxyDid(t *testing.T) {
	for _, c := range gatewaytest.Cases(t, "haproxy") {
		d, err := Deploy(c.Input())
		if err != nil {
			t.Fatalf("%s: %v", c.ID, err)
		}
		unknown, err := gatewaytest.Compare(d.Server, c.Requests)
		if err != nil || unknown > 0 && c.ID != "haproxy-bans" {
			t.Errorf("%s: %d unknown, %v", c.ID, unknown, err)
		}
	}
}
