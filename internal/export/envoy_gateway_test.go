package export

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ratescope/internal/export/plain"
	"ratescope/internal/gateway"
	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/gatewaytest"
	"ratescope/internal/model/scenario"
)

const (
	edgeGateway = "---\napiVersion: gateway.networking.k8s.io/v1\nkind: Gateway\nmetadata: {name: edge, namespace: a}\n" +
		"spec: {listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]}\n"
	withService    = "rateLimit: {backend: {type: Redis}}"
	withoutService = "provider: {type: Kubernetes}"
)

func httpRoute(name, namespace, hosts, matches string) string {
	return fmt.Sprintf("---\napiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: %s, namespace: %s}\n"+
		"spec: {parentRefs: [{name: edge, namespace: a}], hostnames: [%s], rules: [{matches: [%s], backendRefs: [{name: app, port: 80}]}]}\n", name, namespace, hosts, matches)
}

func policyOn(kind, target, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: gateway.envoyproxy.io/v1alpha1\nkind: %s\nmetadata: {name: own-%s, namespace: a}\n"+
		"spec: {targetRefs: [{group: gateway.networking.k8s.io, kind: %s, name: %s}], %s}\n", kind, name, target, name, spec)
}

func controller(release, settings string) string {
	return "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: envoy-gateway-config, labels: {app.kubernetes.io/version: " + release + "}}\n" +
		"data:\n  envoy-gateway.yaml: |\n    apiVersion: gateway.envoyproxy.io/v1alpha1\n    kind: EnvoyGateway\n    " + settings + "\n"
}

// moved is an export, and what its objects do once they are applied after the user's own.
type moved struct {
	*Exported
	applied *config.Deployment
	all     string
}

func move(t *testing.T, s scenario.Scenario, own, rules string) (m moved, err error) {
	t.Helper()
	if m.Exported, err = Export("envoy-gateway", s, Options{PolicyFiles: []config.File{{Text: own}}, Rules: rules}); err != nil {
		return m, err
	} else if err := checkSchemas(m.Text); err != nil {
		t.Fatalf("%v in\n%s", err, m.Text)
	}
	m.all = own + "---\n" + m.Text
	if _, m.applied, err = gateway.Deploy([]config.File{{Text: m.all}}, gateway.ImportOptions{}); err != nil {
		t.Fatalf("%v in\n%s", err, m.all)
	}
	return m, nil
}

func (m moved) codes() (codes []string) {
	for _, difference := range m.Differences {
		codes = append(codes, strings.TrimPrefix(difference.Says.Code, "export."))
	}
	return codes
}

func (d dice) oneOf(of ...string) string { return of[d.IntN(len(of))] }

func (d dice) drawPolicy() string {
	text := "version: 1\nduration: 1s\nclients: [{traffic: {pattern: steady, rate_per_s: 1}}]\nservers:\n- caller: {key: " +
		d.oneOf("{header: X-Key}", "{header: X-Key}", "{query: key}") + d.oneOf("", ", proxies: [10.0.0.0/8]") + "}\n" +
		"  plans: [{name: pro, when: {key: {prefix: pro_}}}, {name: free}]\n  limits:\n"
	for range d.upTo(2) {
		text += fmt.Sprintf("  - {period: 1m, limit: %d, %s, %s%s%s}\n", d.upTo(3),
			d.oneOf("algorithm: token_bucket", "algorithm: fixed_window", "algorithm: gcra, burst: 4"),
			d.oneOf("scope: ip", "scope: ip", "scope: key", "scope: global", "scope: network", "by: [header:X-Team], when_missing: skip"),
			d.oneOf("", "", ", routes: [/a]", ", routes: [POST /a/b, /c]", ", except_routes: [=/a]", ", routes: ['/a/{id}/c']", ", plans: [free]"),
			d.oneOf("", "", "", ", exempt: [192.0.2.0/25]", ", exempt: [192.0.2.1, 198.51.100.0/24]", ", exempt: [pro_1]", ", when: {host: one.test}",
				", when: {path: {prefix: /a}, not: {method: [GET, PUT]}}", ", when: {not: {cookie: {name: s, is: x}}}", ", when: {host: {suffix: .test}}"))
	}
	return text
}

func (d dice) drawCluster() string {
	text := d.oneOf("", controller("v1.9.1", withService), controller("v1.10.0", withService), controller("v1.10.0", withoutService))
	if d.IntN(4) == 0 {
		return text
	}
	text += edgeGateway + httpRoute("site", "a", d.oneOf("", "one.test", "one.test, two.test"), "")
	for i := range d.IntN(3) {
		matches := d.oneOf("{path: {value: /a}}", "{path: {type: Exact, value: /a}}, {path: {value: /c}}", "{path: {value: /a/b}, method: POST}")
		text += httpRoute(fmt.Sprint("part", i), d.oneOf("a", "a", "b"), d.oneOf("", "one.test", "'*.test'"), matches)
	}
	return text + d.oneOf("", "", "", policyOn("BackendTrafficPolicy", "HTTPRoute", "site", "timeout: {http: {requestTimeout: 5s}}"),
		policyOn("BackendTrafficPolicy", "Gateway", "edge", "timeout: {http: {requestTimeout: 5s}}"),
		policyOn("ClientTrafficPolicy", "Gateway", "edge", "clientIPDetection: {xForwardedFor: {numTrustedHops: 1}}"))
}

func (d dice) drawRequest() gatewaytest.Request {
	r := gatewaytest.Request{
		Method: d.oneOf("GET", "POST"), Host: d.oneOf("one.test", "ONE.test:80", "two.test", "other.example"),
		Path: d.oneOf("/", "/a", "/A", "/ab", "/a/b", "//a/./b/", "/a/1/c", "/c", "/%63/d") + d.oneOf("", "", "?x=/a/1/c", "?key=k", "?key=pro_1"),
		IP:   d.oneOf("192.0.2.1", "192.0.2.200", "192.0.2.201", "198.51.100.1", "2001:db8::1", "2001:db8::2", "10.0.0.1"),
	}
	for _, header := range [][2]string{
		{"X-Key", d.oneOf("k", "pro_1", "pro_2")}, {"X-Team", d.oneOf("x", "y")}, {"Cookie", d.oneOf("s=x", "t=1; s=x", "s=xy")},
		{"X-Forwarded-For", d.oneOf("192.0.2.1", "192.0.2.200, 10.0.0.2")},
	} {
		if d.IntN(2) == 0 {
			r.Headers = append(r.Headers, header)
		}
	}
	return r
}

func mustDecider(t *testing.T, server scenario.Server) *gatewaytest.Decider {
	t.Helper()
	decider, err := gatewaytest.NewDecider(server)
	if err != nil {
		t.Fatal(err)
	}
	return decider
}

// Some differences change which requests meet a limit. Others need time, a crowd or another cluster to show, and so
// excuse nothing where a few callers send all at once. The rest change only who shares a counter.
var (
	changesCover   = []string{"eg_long_list", "eg_too_many", "eg_cannot_test", "eg_other_proxies"}
	showsOnlyLater = []string{"eg_forgets", "eg_needs_service", "eg_two_rules", "eg_no_route"}
)

func TestAnEnvoyGatewayExportListsEveryLoss(t *testing.T) {
	d, compared := dice{rand.New(rand.NewPCG(30, 1))}, 0
	for range 100 {
		policy, own := d.drawPolicy(), d.drawCluster()
		s := gatewaytest.MustParse(t, policy)
		m, err := move(t, s, own, "")
		if err != nil && strings.Contains(err.Error(), "has no limit") {
			continue
		} else if err != nil || slices.Contains(m.codes(), "eg_read_back") {
			t.Fatalf("%v %v for\n%s\n%s", err, cmp.Or(m.Exported, &Exported{}).Differences, policy, m.all)
		}
		for _, trap := range m.applied.Traps {
			if trap.Severity == config.Error && !slices.Contains(m.codes(), "eg_needs_service") {
				t.Fatalf("%s in\n%s", trap.Says.Text, m.all)
			}
		}
		coversAlike := !slices.ContainsFunc(m.codes(), func(code string) bool { return slices.Contains(changesCover, code) })
		decidesAlike := !slices.ContainsFunc(m.Differences, func(one plain.Difference) bool {
			// With one limit, a refusal can spend only from that limit's other rule.
			isOwnRule := one.Says.Code == "export.spends" && len(s.Servers[0].Limits) == 1
			return !isOwnRule && !slices.Contains(showsOnlyLater, strings.TrimPrefix(one.Says.Code, "export."))
		})
		before, after, refused := mustDecider(t, s.Servers[0]), mustDecider(t, m.applied.Server), false
		for i := 0; i < 300 && coversAlike && len(m.applied.Server.Denied) == 0; i++ {
			r := d.drawRequest()
			if !m.applied.Serves(r.AsMatched()) {
				continue
			}
			was, is := before.Decide(r, 0), after.Decide(r, 0)
			if refused = refused || was.Refused; is.Unknown || (len(was.Class.Limits) == 0) != (len(is.Class.Limits) == 0) || decidesAlike && was.Refused != is.Refused {
				t.Fatalf("request %d, %+v: was %+v and is %+v, with the differences %v, for\n%s\n%s", i, r, was, is, m.codes(), policy, m.all)
			}
		}
		if decidesAlike && refused {
			compared++
		}
	}
	if compared < 15 {
		t.Errorf("only %d exports were held to each decision", compared)
	}
}

func TestWhatEnvoyGatewayLacksIsSaid(t *testing.T) {
	const perAddress = `"algorithm": "token_bucket", "limit": 5, "period": "1s", "scope": "ip"`
	site, parts := edgeGateway+httpRoute("site", "a", "", ""), httpRoute("part", "a", "", "{path: {value: /a}}")
	recent, ready := controller("v1.10.0", withoutService), controller("v1.10.0", withService)
	keys := `"` + strings.Repeat("k", 30) + `0"`
	for i := range 100 {
		keys += fmt.Sprintf(`, "%s%d"`, strings.Repeat("k", 30), i+1)
	}
	for _, c := range []struct{ limit, own, rules, has, codes string }{
		{perAddress, site + recent, "", "local:", ""},
		{perAddress, site + ready, "", "local:", ""},
		{perAddress, site, "", "local:", "eg_forgets"},
		{perAddress, site, "global", "shared: true", "eg_needs_service"},
		{perAddress, site + parts + recent, "", "local:", "eg_each_match"},
		{perAddress, site + parts + ready, "", "global:", ""},
		{perAddress, site + httpRoute("part", "b", "", "{path: {value: /a}}") + ready, "", "namespace: b", "eg_each_policy"},
		{perAddress + `, "burst": 26`, site + recent, "", "requests: 300, unit: Minute", "eg_two_rules spends"},
		{perAddress + `, "central": true`, site + recent, "", "local:", "eg_each_replica"},
		{perAddress + `, "exempt": ["192.0.2.0/24"]`, site + recent, "", "value: 192.0.2.0/24, invert: true", ""},
		{perAddress + `, "exempt": ["192.0.2.1", "10.0.0.0/8"]`, site + ready, "", "global:", ""},
		{perAddress + `, "exempt": ["192.0.2.1", "10.0.0.0/8"]`, site + recent, "", "0.0.0.0/0", "eg_long_list"},
		{perAddress + `, "when": {"not": {"header": {"name": "X-Key", "is": [` + keys + `]}}}`, site + recent, "", "k100", ""},
		{perAddress, site + recent + policyOn("BackendTrafficPolicy", "HTTPRoute", "site", "retry: {numRetries: 2}"), "", "numRetries: 2", ""},
		{perAddress, site + ready + policyOn("BackendTrafficPolicy", "Gateway", "edge", "rateLimit: {local: {rules: [{limit: {requests: 1, unit: Hour}}]}}"), "", "global:", "eg_parent"},
	} {
		m, err := move(t, withLimits(t, "{"+c.limit+"}", ""), c.own, c.rules)
		if err != nil || strings.Join(m.codes(), " ") != c.codes || !strings.Contains(m.Text, c.has) {
			t.Errorf("want %q and %q, got %v, %v in\n%s", c.codes, c.has, err, m.codes(), m.all)
		}
	}
}

// A limit on ingress-nginx must survive the move: the same requests are refused, whoever sends them and from behind whichever proxy.
func TestIngressNginxsCasesSurviveTheMove(t *testing.T) {
	for _, c := range gatewaytest.Cases(t, "ingress-nginx") {
		for _, own := range []string{"", controller("v1.9.1", withService)} {
			m, err := move(t, mustImport(t, c.Files[c.Main]).Scenario, own, "")
			if err != nil {
				t.Fatal(c.ID, err)
			}
			after := mustDecider(t, m.applied.Server)
			for i, r := range c.Requests {
				if got := after.Decide(r, 0); got.Unknown || got.Refused != r.Refused {
					t.Fatalf("%s, request %d, %+v: got %+v in\n%s", c.ID, i, r, got, m.all)
				}
			}
		}
	}
}

func TestRoutesThatCannotBeUsedAreAnError(t *testing.T) {
	s := withLimits(t, `{"algorithm": "gcra", "limit": 5, "period": "1s"}`, "")
	for text, want := range map[string]string{edgeGateway: "no HTTPRoute", "a: b": "no HTTPRoute", edgeGateway + "more: [\n": "cannot be read"} {
		if _, err := Export("envoy-gateway", s, Options{Routes: []config.File{{Text: text}}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}
