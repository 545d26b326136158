package lint_test

import (
	"slices"
	"strings"
	"testing"

	"ratescope/internal/gateway"
	"ratescope/internal/gateway/config"
	"ratescope/internal/open"
)

// found lists the shared traps of a text as "code" or, where it matters, "code/severity".
func found(t *testing.T, text string) (codes []string) {
	t.Helper()
	reviewed, err := open.Review([]config.File{{Text: text}}, gateway.ImportOptions{})
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	for _, trap := range reviewed.Traps {
		if trap.Line == 0 || trap.Fix.Text == "" {
			t.Errorf("%+v has no line or no fix", trap)
		}
		if name, isShared := strings.CutPrefix(trap.Code, "lint."); isShared {
			codes = append(codes, name, name+"/"+string(trap.Severity))
		}
	}
	return codes
}

// check takes texts with the traps that they must get, or with a ! must not.
func check(t *testing.T, wanted [][2]string) {
	t.Helper()
	for _, pair := range wanted {
		got := found(t, pair[1])
		for word := range strings.FieldsSeq(pair[0]) {
			if code, unwanted := strings.CutPrefix(word, "!"); slices.Contains(got, code) == unwanted {
				t.Errorf("want %s, got %v from\n%s", word, got, pair[1])
			}
		}
	}
}

func scenarioWith(server string, limits ...string) string {
	text := "version: 1\nservers:\n  - name: api\n    " + server + "\n    limits:\n"
	for _, limit := range limits {
		text += "      - { algorithm: fixed_window, limit: 5, period: 1m, " + limit + " }\n"
	}
	return text
}

func TestTrapsOfAScenario(t *testing.T) {
	check(t, [][2]string{
		{"!forged_key !empty_key !shared_key !other_spelling !each_ipv6_address !each_replica", scenarioWith("", "routes: [POST /login]")},
		{"forged_key/error", scenarioWith("caller: { proxies: [0.0.0.0/0] }", "by: ['header:X-Forwarded-For']")},
		{"forged_key/warning", scenarioWith("caller: { proxies: [0.0.0.0/0], hops: 1 }", "scope: ip")},
		{"!forged_key each_ipv6_address", scenarioWith("caller: { proxies: [10.0.0.0/8] }", "scope: ip")},
		{"forged_key", scenarioWith("", "by: ['header:User-Agent']")},
		{"forged_exemption", scenarioWith("", "scope: ip, when: { not: { header: { name: User-Agent, contains: Googlebot } } }")},
		{"!forged_exemption", scenarioWith("", "scope: ip, when: { header: { name: User-Agent, contains: bot } }")},
		{"!forged_exemption", scenarioWith("", "scope: ip, exempt: [10.0.0.0/8]")},
		{"empty_key", scenarioWith("", "by: ['header:X-Team'], when_missing: skip")},
		{"!empty_key", scenarioWith("", "by: ['header:X-Team'], when_missing: skip", "scope: ip")},
		{"!empty_key", scenarioWith("require_key: true", "by: [key], when_missing: skip")},
		{"shared_key", scenarioWith("", "by: ['cookie:sid'], when_missing: share")},
		{"!shared_key !empty_key", scenarioWith("", "by: ['cookie:sid']")},
		{"!each_ipv6_address", scenarioWith("", "scope: ip", "scope: network")},
		{"!each_ipv6_address", scenarioWith("", "by: ['address|network:32,64']")},
		{"each_replica", scenarioWith("replicas: 3", "scope: key")},
		{"!each_replica", scenarioWith("replicas: 3", "central: true")},
		{"other_spelling/error", scenarioWith("", "when: { value: { name: uri, is: /login } }")},
		{"other_spelling/hint", scenarioWith("", "when: { path: { is: /login } }")},
		{"health_check", scenarioWith("", "scope: key", "routes: [/healthz]")},
		{"!health_check", scenarioWith("", "except_routes: [/healthz]")},
		{"!health_check", scenarioWith("", "routes: [/healthz]")},
		{"!forged_key !each_replica", scenarioWith("replicas: 3", "by: ['header:User-Agent'], dry_run: true")},
	})
}

func site(key, lines string) string {
	return "limit_req_zone " + key + " zone=a:1m rate=2r/s;\nserver {\n" + lines + "\n}"
}

func frontend(lines string) string {
	return "frontend web\nbind :80\nstick-table type ip size 1m expire 1m store http_req_rate(10s)\n" + lines +
		"\nhttp-request deny deny_status 429 if { sc_http_req_rate(0) gt 20 }\ndefault_backend app\nbackend app\nserver one 10.0.0.1:80"
}

func TestTrapsThatGatewaysShare(t *testing.T) {
	const limit, pass, address = "limit_req zone=a burst=4 nodelay; ", "proxy_pass http://app; ", "$binary_remote_addr"
	check(t, [][2]string{
		{"forged_key/error", site("$http_x_forwarded_for", limit)},
		{"forged_key/error", site(address, limit+"set_real_ip_from 0.0.0.0/0; real_ip_header X-Forwarded-For; real_ip_recursive on;")},
		{"forged_key/warning", site("$http_cf_connecting_ip", limit)},
		{"!forged_key", site(address, limit+"set_real_ip_from 10.0.0.0/8; real_ip_header X-Forwarded-For; real_ip_recursive on;")},
		{"!empty_key", site("$http_x_api_key", limit)},
		{"health_check static_files", site(address, limit+"location /healthz { "+pass+"} location /static/ { root /srv; }")},
		{"!health_check !static_files", site(address, "location / { "+limit+"} location /healthz { "+pass+"} location /static/ { root /srv; }")},
		{"!health_check", site(address, limit+"location /healthz { return 200; }")},
		{"other_spelling", site(address, "location /api/ { "+limit+pass+"} location / { "+pass+"}")},
		{"!other_spelling", site(address, "location /api/ { "+limit+pass+"}")},
		{"!forged_exemption", site(address, "if ($http_user_agent ~ scraper) { return 403; } location / { "+limit+pass+"}")},
		{"each_ipv6_address", site(address, "listen [::]:80; "+limit)},
		{"!each_ipv6_address", site(address, "listen 80; "+limit)},
		{"other_spelling/warning !each_ipv6_address", frontend("http-request track-sc0 src if { path_beg /api/ }")},
		{"!other_spelling", frontend("http-request deny unless { path_beg /api/ }\nhttp-request track-sc0 src if { path_beg /api/ }")},
		{"other_host_spelling", frontend("http-request track-sc0 src if { hdr(host) -i api.test }")},
		{"forged_key/error", frontend("http-request track-sc0 req.hdr_ip(x-forwarded-for,1)")},
		{"health_check", frontend("acl probe path /health\nhttp-request track-sc0 src\nuse_backend app if probe")},
		{"each_replica", "kind: ConfigMap\ndata:\n  a.conf: |\n    limit_req_zone $host zone=a:1m rate=2r/s;\n    " + limit +
			"\n---\nkind: Deployment\nspec:\n  replicas: 3\n  template: { spec: { containers: [{ image: 'nginx:1.27' }] } }\n"},
	})
}
