package nginx

import (
	"testing"

	"ratescope/internal/gateway/gatewaytest"
)

func TestEveryRecordedDeploymentIsDecidedAsNginxDid(t *testing.T) {
	for _, c := range gatewaytest.Cases(t, "nginx") {
		t.Run(c.ID, func(t *testing.T) {
			d, err := Deploy(c.Input())
			if err != nil {
				t.Fatal(err)
			}
			if unknown, err := gatewaytest.Compare(d.Server, c.Requests); err != nil || unknown > 0 {
				t.Errorf("%d unknown, %v", unknown, err)
			}
		})
	}
}
