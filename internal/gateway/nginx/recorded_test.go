package nginx

import (
	"encoding/json"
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
			text, _ := json.Marshal(d.Server)
			t.Log(string(text), trapsOf(d))
			if unknown, err := gatewaytest.Compare(d.Server, c.Requests); err != nil || unknown > 0 {
				t.Errorf("%d unknown, %v", unknown, err)
			}
		})
	}
}
