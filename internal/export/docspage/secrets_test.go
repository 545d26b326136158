package docspage_test

import (
	"fmt"
	"strings"
	"testing"

	"ratescope/internal/export/docspage"
	"ratescope/internal/gateway"
	"ratescope/internal/open"
)

// published is all that the page, its image, its live figure and the OpenAPI file say of a server with this route.
func published(route string) (text, notes string) {
	s := parse(fmt.Sprintf(`{"version":1,"duration":"1m","clients":[{"route":%[1]q,"traffic":{"pattern":"steady","rate_per_s":1}}],"servers":[{"limits":[
		{"name":%[1]q,"algorithm":"fixed_window","limit":5,"period":"1m","routes":[%[1]q]},
		{"algorithm":"fixed_window","limit":9,"period":"1m","except_routes":[%[1]q]}]}]}`, route))
	page := markdown(s, "en")
	described := must(must(docspage.New(s, docspage.Options{})).OpenAPI())
	return page.Text + page.Image + shared(page.Text) + described.Text, fmt.Sprint(page.Notes)
}

func TestATokenInARouteIsNotPublished(t *testing.T) {
	for route, token := range map[string]string{
		"/hooks/%s": "9f8a7b6c5d4e3f2a", "/download/%s/": "3f2b8c1e-7a4d-4e9b-b6c2-91d05e7f3a28", "/admin-%s": "x7Kp2mQ9",
		"/bot123456:%s/send": "AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw", "/cron/%s.php": "qzjxkwvbnmpfhtgd", "/in/%s": "sk_live_4eC39HqLyj",
	} {
		text, notes := published(fmt.Sprintf(route, token))
		if strings.Contains(text, token) || !strings.Contains(text, "REDACTED") || !strings.Contains(notes, "credential") {
			t.Errorf("%s is published, or nothing says that it is masked: %s", token, notes)
		}
	}
}

func TestASecretThatReadsLikeAWordIsNotPublished(t *testing.T) {
	for route, word := range map[string]string{
		"/hooks/%s": "marmalade", "/api/v1/webhook/%s/run": "bluehorse", "/admin-%s": "opensesame", "/cron/%s.php": "tulip",
		"/%s": "correcthorsebatterystaple", "/in/%s": "purple-monkey-dish-washer", "/deploy/%s": "sunshine2024", "/internal/%s": "reindex",
	} {
		text, notes := published(fmt.Sprintf(route, word))
		if strings.Contains(text+notes, word) || !strings.Contains(notes, "docs.public") || !strings.Contains(text, "further limits") {
			t.Errorf("%s is published, or nothing says that it is left out: %s", word, notes)
		}
	}
}

func TestOrdinaryRoutesArePublishedWhole(t *testing.T) {
	for _, route := range []string{
		"/apis/batch/v1alpha1/cronjobs", "/oauth2callback", "/services/customer-notifications-v2", "/2024-10-01/reports", "/wp-login.php",
		"/api/getAccountBalanceHistory", "/token/introspection", "/auth/v2beta10", "/xmlrpc.php", "/ec2instances/x509certs", "/auth/oauth2callback",
		"/v1/webhooks", "/v1/webhooks/{id}/test", "/admin/login", "/webhooks/stripe", "/v2/recommendations", "/it/fatture/bozze",
	} {
		if text, _ := published(route); !strings.Contains(text, "`"+route+"`") {
			t.Errorf("%s is not published", route)
		}
	}
}

func pageOfGateway(config string) (text, notes string) {
	return everything(must(open.Text([]byte(config), gateway.ImportOptions{})).Scenario.Resolved(), "en")
}

func TestALimitsNameCanShowThatItsRouteIsSecret(t *testing.T) {
	for zone, isSecret := range map[string]bool{"deploy_hook": true, "adminPanel": true, "flowers": false, "fair_share": false} {
		text, notes := pageOfGateway(fmt.Sprintf(`limit_req_zone $binary_remote_addr zone=%[1]s:1m rate=1r/s;
limit_req_zone $binary_remote_addr zone=api:1m rate=9r/s;
location /v1/ { limit_req zone=api; proxy_pass http://app; }
location /tulip { limit_req zone=%[1]s; proxy_pass http://app; }`, zone))
		if isSecret {
			expect(t, text+notes, []string{"/tu…", "will be public: /v1/."}, "tulip")
		} else {
			expect(t, notes, []string{"will be public", "/tulip"})
		}
	}
}

func TestAnAllowListHidesItsHostUnlessTheApiHasNoOther(t *testing.T) {
	const closed = `limit_req_zone $binary_remote_addr zone=a:1m rate=7r/s;
server { listen 80 default_server; return 404; }
server { server_name partners.example.com; location / { allow 10.1.0.0/16; deny all; limit_req zone=a; proxy_pass http://app; } }
`
	text, _ := pageOfGateway(closed)
	expect(t, text, []string{"7 requests per second"}, "10.1.0")
	text, notes := pageOfGateway(closed + "server { server_name api.example.com; location / { limit_req zone=a; proxy_pass http://app; } }")
	expect(t, text, []string{"7 requests per second"}, "10.1.0", "partners")
	expect(t, notes, []string{"a limit: partners.example.com", "will be public: api.example.com"})
}
