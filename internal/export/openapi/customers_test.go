package openapi_test

import (
	"os"
	"strings"
	"testing"

	"ratescope/internal/change/diff"
	"ratescope/internal/export/openapi"
	"ratescope/internal/model/scenario"
)

const weather = `openapi: 3.0.3
servers: [{url: "https://api.example.com/v2"}]
paths:
  /status: {get: {responses: {"200": {description: OK}}}}
  /forecast: {get: {responses: {"200": {description: OK}}}}
`

func withDocs(server scenario.Server, docs *scenario.Docs) scenario.Server {
	server.Docs = docs
	return server
}

func TestADocumentNamesNoKongConsumerAndStillMatchesTheGateway(t *testing.T) {
	file, err := os.ReadFile("../testdata/consumers.kong.yaml")
	if err != nil {
		t.Fatal(err)
	}
	kong := strings.Replace(string(file), "config: { second: 50", "instance_name: initech-deal, config: { second: 50", 1)
	for want, names := range map[string]map[string]string{
		"Plan 2: 50 per 1 s": nil,
		"Gold: 50 per 1 s":   {"Acme-corp +1": "Pro", "initech-bank": "Gold", "consumer": "Free"},
		"Paid: 50 per 1 s":   {"acme-corp +1": "Paid", "initech-bank": "Paid"},
	} {
		server := serverOf(t, kong)
		server.Docs = &scenario.Docs{Text: []scenario.DocsText{{Names: names}}}
		patched, err := openapi.Patch(weather, server, "")
		if err != nil {
			t.Fatal(err)
		}
		for word, wanted := range map[string]bool{want: true, "header: apikey": true, "acme": false, "initech": false, "key-of": false, "weather day": false} {
			if strings.Contains(patched.Text, word) != wanted {
				t.Errorf("%s should be there: %v\n%s", word, wanted, patched.Text)
			}
		}
		newCustomer := kong + "  - { username: newcomer, keyauth_credentials: [{ key: fresh }] }\n"
		head, consumers, _ := strings.Cut(kong, "consumers:\n")
		others, last, _ := strings.Cut(consumers, "  - username: initech-bank")
		reordered := head + "consumers:\n  - username: initech-bank" + last + others
		if again, err := openapi.Patch(patched.Text, withDocs(serverOf(t, reordered), server.Docs), ""); err != nil || again.Edits != nil {
			t.Error("the consumers' order changes the document", err)
		}
		if report := diff.NewReport(resolved(t, kong), resolved(t, reordered)); !report.Same {
			t.Error(report.Markdown())
		}
		renamed := strings.Replace(kong, "initech-bank", "aaa-bank", 1)
		for other, same := range map[string]bool{kong: true, reordered: true, renamed: true, newCustomer: true, strings.Replace(kong, "second: 50", "second: 40", 1): false} {
			if report := diff.NewReport(resolved(t, patched.Text), resolved(t, other)); report.Same != same {
				t.Error(want, report.Markdown())
			}
		}
	}
}

func TestAnOperationWithOnlyAPrivateLimitDoesNotReadAsUnlimited(t *testing.T) {
	const written = `version: 1
servers:
  - docs: { private: [hush] }
    limits: [{ name: hush, algorithm: gcra, limit: 77, period: 1s, routes: [/v2/forecast] }]`
	text := patch(t, weather, written).Text
	status, forecast, _ := strings.Cut(text, "/forecast:")
	if strings.Contains(status, "x-ratescope-limits") || !strings.Contains(forecast, `["no published limit"]`) || strings.Contains(text, "77") {
		t.Error(text)
	}
	if forecast, _, _ = strings.Cut(forecast, "\n"); strings.Contains(status, "429") || !strings.Contains(forecast, `"429"`) {
		t.Error(text)
	}
	if report := diff.NewReport(resolved(t, text), resolved(t, written)); !report.Same {
		t.Error(report.Markdown())
	}
}

func TestAPrivateLimitsOwnStatusIsDescribedBesideThePublicOne(t *testing.T) {
	text := patch(t, weather, `version: 1
servers:
  - docs: { private: [hush] }
    limits:
      - { algorithm: gcra, limit: 5, period: 1s }
      - { name: hush, algorithm: gcra, limit: 77, period: 1s, routes: [/v2/forecast], refusal: { status: 503, body: hush } }`).Text
	status, forecast, _ := strings.Cut(text, "/forecast:")
	if strings.Contains(status, "503") || !strings.Contains(forecast, "RateLimited503") || strings.Contains(text, "hush") {
		t.Error(text)
	}
}

func TestListedKeysLimitsAreStatedThoughTheFirstOperationIsOpen(t *testing.T) {
	for open, limited := range map[string]int{"": 1, "limit_req zone=ip;": 2} {
		patched := patch(t, weather, `events {}
http {
  map $http_x_api_key $client { default ""; hush-1 hush-shop; hush-2 hush-bank; }
  limit_req_zone $client zone=c:1m rate=10r/s;
  limit_req_zone $binary_remote_addr zone=ip:1m rate=1r/s;
  server {
    location /v2/ { if ($client = "") { return 401; } limit_req zone=c; proxy_pass http://app; }
    location /v2/status { `+open+` proxy_pass http://app; }
  }
}`)
		if patched.Limited != limited || patched.Missing != nil || strings.Contains(patched.Text, "hush") {
			t.Errorf("%d limited, %v\n%s", patched.Limited, patched.Missing, patched.Text)
		}
	}
}
