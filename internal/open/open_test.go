package open

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"ratescope/internal/gateway"
	"ratescope/internal/message"
)

func TestOpenTellsScenariosFromConfigurations(t *testing.T) {
	shop, err := os.ReadFile("../gateway/testdata/shop.nginx.conf")
	if err != nil {
		t.Fatal(err)
	}
	imported, err := gateway.Import(string(shop), gateway.ImportOptions{})
	if err != nil {
		t.Fatal(err)
	}
	imported.Scenario.Notes = append(imported.Scenario.Notes, "http { limit_req zone=a; } traefik.http.routers")
	written, _ := json.MarshalIndent(imported.Scenario, "", " ")
	if opened, err := Text(written, gateway.ImportOptions{}); err != nil || opened.Imported != nil || len(opened.Warnings) > 0 {
		t.Errorf("a scenario: %+v, %v", opened, err)
	}
	if opened, err := Text(shop, gateway.ImportOptions{}); err != nil || opened.Imported == nil {
		t.Errorf("a configuration: %+v, %v", opened.Warnings, err)
	}
	for text, want := range map[string]string{
		"": "scenario.empty", "{": "scenario.syntax", "HTTP/1.1 429\nRateLimit: limit=5": "gateway.neither",
	} {
		if _, err := Text([]byte(text), gateway.ImportOptions{}); err == nil || !strings.HasPrefix(err.(message.Message).Code, want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
