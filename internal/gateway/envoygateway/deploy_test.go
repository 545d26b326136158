package envoygateway

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ratescope/internal/gateway/gatewaytest"
)

var read = gatewaytest.Reader(Deploy)

func TestRecordedCases(t *testing.T) { read.Recorded(t, "envoy-gateway") }

func object(kind, name, spec string) string {
	group := OwnGroup + "/v1alpha1"
	if slices.Contains([]string{"Gateway", "GatewayClass", "HTTPRoute", "GRPCRoute"}, kind) {
		group = GatewayGroup + "/v1"
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", group, kind, name, spec)
}

const backend = "backendRefs: [{name: app, port: 80}]"

var (
	gateway = object("Gateway", "edge", "listeners: [{name: http, protocol: HTTP, port: 80}]")
	site    = gateway + route("site", "", "")
)

func route(name, hosts, matches string) string {
	return object("HTTPRoute", name, fmt.Sprintf("parentRefs: [{name: edge}], hostnames: [%s], rules: [{matches: [%s], %s}]", hosts, matches, backend))
}

func onRoute(name, spec string) string {
	return object(backendPolicy, name, "targetRefs: [{kind: HTTPRoute, name: "+name+"}], "+spec)
}

func onGateway(kind, spec string) string {
	return object(kind, "wide", "targetRefs: [{kind: Gateway, name: edge}], "+spec)
}

func rules(kind string, rules ...string) string {
	return "rateLimit: {" + kind + ": {rules: [{" + strings.Join(rules, "}, {") + "}]}}"
}

func settings(version, more string) string {
	return "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: envoy-gateway-config, labels: {app.kubernetes.io/version: " + version + "}}\n" +
		"data:\n  envoy-gateway.yaml: |\n    apiVersion: gateway.envoyproxy.io/v1alpha1\n    kind: EnvoyGateway\n    " + more + "\n"
}

const (
	one     = "limit: {requests: 1, unit: Minute}"
	two     = "limit: {requests: 2, unit: Minute}"
	redis   = "rateLimit: {backend: {type: Redis}}"
	eachIP  = "clientSelectors: [{sourceCIDR: {type: Distinct, value: 0.0.0.0/0}}], "
	eachKey = "clientSelectors: [{headers: [{name: X-Key, type: Distinct}]}], "
)

func selecting(selector string) string { return "clientSelectors: [{" + selector + "}], " + one }

func TestTraps(t *testing.T) {
	local := func(list ...string) string { return site + onRoute("site", rules("local", list...)) }
	global := func(list ...string) string { return site + onRoute("site", rules("global", list...)) }
	wide := site + onGateway(backendPolicy, rules("local", one))
	read.Expect(t, map[string]string{
		local(one):                        `assumes_release !each_match !forgets !unused "token_bucket"`,
		local(eachIP + one):               `forgets no_ipv6 proxy_address "max_callers":20`,
		local(eachKey+one, two):           "only_the_rest",
		local(one, two):                   `two_without_selectors "status":500`,
		local(one + ", shared: true"):     "local_ignores_shared",
		local(one + ", burst: 5"):         "unknown_field not_applied",
		local(one + ", shadowMode: true"): `local_ignores_shadow !"dry_run"`,
		local(one + ", cost: {request: {from: Number, number: 2}}"):                  `local_ignores_cost "limit":1`,
		local("limit: {requests: 1, unit: minute}"):                                  "unknown_word not_applied",
		local("limit: {requests: 0.5, unit: Second}"):                                "bad_limit not_applied",
		local("limit: {requests: __unset_N_tesnu__, unit: Second}"):                  "error",
		local(one, eachKey+"limit: {requests: 1, unit: Second}"):                     `shorter_unit "status":500`,
		local(selecting("methods: [{value: GET}, {value: PUT}]")):                    "local_methods routes_rejected",
		local(selecting("path: {value: /a}}, {path: {value: /b}")):                   `overwritten "/b" !"/a"`,
		local(selecting("path: {type: Exact, value: /a}")):                           "exact_path",
		local(selecting("sourceCIDR: {value: 0.0.0.0/0}")):                           `whole_network "scope":"global"`,
		local(selecting("sourceCIDR: {value: 192.0.2.1}")):                           `bad_range "status":500`,
		local(selecting("headers: [{name: X-Key}]")):                                 `bad_test "status":500`,
		local(eachIP+one) + settings("v1.9.2", ""):                                   `release !forgets "max_callers":10000 !"retry_after"`,
		local(one) + settings("v1.10.0", ""):                                         `"retry_after":"exact"`,
		global(one):                                                                  `needs_service "central":true "counts":"all"`,
		global(one) + settings("v1.9.1", ""):                                         `no_service "status":500`,
		global(one) + settings("v1.9.1", redis):                                      "fails_open !needs_service",
		global(one, two+", shared: true"):                                            "later_stage",
		global(eachIP+one, eachIP+two):                                               "same_range one_counter",
		global(eachIP+one+", shared: true", eachIP+two+", shared: true"):             "!same_range",
		global(eachIP+one, selecting(`sourceCIDR: {type: Distinct, value: "::/0"}`)): `!no_ipv6 !"range"`,
		global(two + ", cost: {request: {from: Number, number: 2}}"):                 `fixed_cost "limit":1`,
		global(two + ", cost: {response: {from: Metadata}}"):                         "varying_cost",
		global("limit: {requests: 0, unit: Hour}"):                                   `"denied" "status":429`,

		wide + onRoute("site", "timeout: {}"):                                                       `hides_limit !"token_bucket"`,
		wide + onRoute("site", "timeout: {}, mergeType: StrategicMerge"):                            `!hides_limit "token_bucket"`,
		wide + onRoute("site", rules("local", two)):                                                 "replaces_limit",
		wide + onRoute("site", "mergeType: StrategicMerge, "+rules("local", eachKey+two)):           `merge_drops_rest !"limit":1,`,
		wide + route("other", "", "{path: {value: /a}}"):                                            "each_match",
		wide + strings.Replace(onGateway(backendPolicy, rules("local", two)), "wide", "younger", 1): `conflict !"limit":2`,
		wide + object("EnvoyPatchPolicy", "patch", "jsonPatches: [{path: /rate_limits}]"):           "patched",
		wide + route("other", "", "{path: {type: RegularExpression, value: '/(?!a)'}}"):             "rule_dropped",
		site + onRoute("site", "rateLimit: {type: Local, global: {rules: []}}"):                     "type_without_rules",
		site + onRoute("typo", rules("local", one)):                                                 "no_target by_name",
		onRoute("site", rules("local", one)):                                                        `no_route !no_target "token_bucket"`,
		onGateway(backendPolicy, rules("local", one)) + route("site", "", ""):                       `!no_route "token_bucket"`,
		gateway + route("site, namespace: a", "", "") + strings.Replace(onRoute("site", rules("local", one)), "{name: site}", "{name: site, namespace: b}", 1): "other_namespace !unused",
		site + object(backendPolicy, "p", "targetRefs: [{kind: HTTPRoute, name: site, sectionName: none}], "+rules("local", one)):                              "unused",
		local(eachKey+one) + onGateway(securityPolicy, "jwt: {providers: [{claimToHeaders: [{claim: sub, header: x-key}]}]}"):                                  "header_changed",
		local(eachKey+one) + onGateway(securityPolicy, "apiKeyAuth: {extractFrom: [{headers: [X-Key]}]}"):                                                      "!header_changed assumes_credentials",
		site + onRoute("site", "timeout: {}"): "error",
	})
}

func TestHostsDoNotFallBackToAWildcard(t *testing.T) {
	read.Answers(t, gateway+route("api", "a.example.com, b.example.com", "{path: {value: /api}}")+route("rest", "'*.example.com'", "")+onGateway(backendPolicy, rules("local", one)),
		"200 a.example.com/api", "429 A.example.com:80//api/../%61pi/x", "200 b.example.com/api", "200 a.example.com/x", "200 a.example.com/x",
		"200 c.example.com/x", "429 d.e.example.com/y", "200 example.com/", "200 example.com/")
}

func TestSelectorsSeeTheQuery(t *testing.T) {
	path := func(kind, value string) string {
		return site + onRoute("site", rules("local", selecting("path: {type: "+kind+", value: '"+value+"'}")))
	}
	read.Answers(t, path("Exact", "/a"), "200 h/a", "429 h/a", "200 h/a?b", "200 h/a/")
	read.Answers(t, path("PathPrefix", "/a/"), "200 h/a", "429 h/a?b", "429 h/a/b", "200 h/ab")
	read.Answers(t, path("RegularExpression", "/a/[0-9]+"), "200 h/a/1", "429 h/a/2", "200 h/a/1?b", "200 h/x/a/1")
	read.Answers(t, path("RegularExpression", `/a(\?.*)?`), "200 h/a", "429 h/a?b", "200 h/ab")
	read.Answers(t, path("RegularExpression", `.*x.*`), "200 h/x", "429 h/a?x", "200 h/a")
}

func TestLocalRulesSpendSlowestFirst(t *testing.T) {
	read.Answers(t, site+onRoute("site", rules("local", selecting("path: {value: /a}"), eachKey+"limit: {requests: 3, unit: Hour}", "limit: {requests: 1, unit: Second}")),
		"200 h/a X-Key=k", "429 h/a X-Key=k", "200 h/b X-Key=k", "429 h/b X-Key=k", "200 h/b", "429 h/b", "200 h/b X-Key=other")
}

func TestTheTwentyFirstCallerPushesOutTheFirst(t *testing.T) {
	requests := []string{"200 h/ X-Key=first", "429 h/ X-Key=first"}
	for i := range 20 {
		requests = append(requests, fmt.Sprint("200 h/ X-Key=", i))
	}
	text := site + onRoute("site", rules("local", eachKey+one))
	read.Answers(t, text, append(requests, "200 h/ X-Key=first")...)
	read.Answers(t, text+settings("v1.8.5", ""), append(requests, "429 h/ X-Key=first")...)
}

func TestCallersBehindProxies(t *testing.T) {
	behind := func(detection string) string {
		return site + onRoute("site", rules("global", eachIP+one)) + onGateway(clientPolicy, "clientIPDetection: {"+detection+"}")
	}
	const xff = " X-Forwarded-For="
	read.Answers(t, behind("xForwardedFor: {trustedCIDRs: [10.0.0.0/8]}"),
		"200 h/ 10.0.0.1"+xff+"192.0.2.1,10.0.0.2", "429 h/ 192.0.2.1", "200 h/ 192.0.2.2"+xff+"192.0.2.1")
	read.Answers(t, behind("xForwardedFor: {numTrustedHops: 2}"),
		"200 h/"+xff+"192.0.2.1,192.0.2.2", "429 h/ 192.0.2.1", "200 h/"+xff+"192.0.2.1", "429 h/")
	read.Answers(t, behind("customHeader: {name: CF-Connecting-IP}"), "200 h/ CF-Connecting-IP=192.0.2.1", "429 h/ 192.0.2.1", "200 h/")
	// Envoy adds the peer to the header before a limit reads it.
	read.Answers(t, site+onRoute("site", rules("global", selecting("headers: [{name: x-forwarded-for, type: Distinct}]"))),
		"200 h/", "429 h/", "200 h/ 192.0.2.1", "200 h/"+xff+"forged")
}

func TestWhatEnvoyAnswersItselfIsNotCounted(t *testing.T) {
	listeners := object("Gateway", "edge", "listeners: [{name: http, protocol: HTTP, port: 80}, {name: https, protocol: HTTPS, port: 443}]")
	redirect := object("HTTPRoute", "to-https", "parentRefs: [{name: edge, sectionName: http}], rules: [{filters: [{requestRedirect: {scheme: https}}]}]")
	secure := strings.Replace(route("site", "", "{path: {value: /a}}"), "{name: edge}", "{name: edge, sectionName: https}", 1)
	text := listeners + redirect + secure + onGateway(backendPolicy, rules("local", one)+", responseOverride: [{match: {statusCodes: [{value: 429}]}, response: {statusCode: 503}}]")
	read.Answers(t, text+onGateway(securityPolicy, "cors: {}"),
		"200 h/a", "503 h/a", "200 h/b", "200 h/b", "200 OPTIONS h/a Origin=o Access-Control-Request-Method=PUT", "503 OPTIONS h/a")
}

func TestReplicasAreThoseOfTheGatewaysOwnProxies(t *testing.T) {
	limited := site + onRoute("site", rules("local", one)) + object("EnvoyProxy", "proxy", "provider: {kubernetes: {envoyDeployment: {replicas: 2}}}")
	running := func(gateway string) string {
		return "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: envoy, labels: {" + OwnGroup + "/owning-gateway-name: " + gateway + "}}\nspec: {replicas: 3}\n"
	}
	second := strings.Replace(gateway, "edge", "inner", 1)
	for text, want := range map[string]int64{limited: 2, limited + running("edge"): 3, limited + running("other"): 2, limited + running("edge") + second: 0} {
		if d, err := read.Pasted(text); err != nil || d.Replicas != want {
			t.Errorf("want %d replicas, got %+v, %v in\n%s", want, d, err, text)
		}
	}
}

func TestManyRoutes(t *testing.T) {
	read.Scales(t, func(sites int) string {
		text := gateway + onGateway(backendPolicy, rules("local", eachIP+two))
		for i := range sites {
			text += route(fmt.Sprint("site", i), fmt.Sprintf("s%d.example.com", i), "")
		}
		return text
	}, func(site int) gatewaytest.Request {
		return gatewaytest.Request{Host: fmt.Sprintf("s%d.example.com", site), Path: "/"}
	})
}

func TestOutsideHasExactlyTheOtherAddresses(t *testing.T) {
	address := rapid.Custom(func(t *rapid.T) netip.Addr {
		bytes := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 10, 255}), 16, 16).Draw(t, "bytes")
		a, _ := netip.AddrFromSlice(bytes[:rapid.SampledFrom([]int{4, 16}).Draw(t, "length")])
		return a
	})
	rapid.Check(t, func(t *rapid.T) {
		var ranges []netip.Prefix
		for _, a := range rapid.SliceOfN(address, 0, 4).Draw(t, "starts") {
			ranges = append(ranges, netip.PrefixFrom(a, rapid.IntRange(0, a.BitLen()).Draw(t, "bits")).Masked())
		}
		a := address.Draw(t, "address")
		has := func(one netip.Prefix) bool { return one.Contains(a) }
		if slices.ContainsFunc(ranges, has) == slices.ContainsFunc(Outside(ranges), has) {
			t.Fatalf("%v is in both or neither of %v and %v", a, ranges, Outside(ranges))
		}
	})
}

func TestAnAddressThatIsNotAllowedIsDeniedAndNotCounted(t *testing.T) {
	limited := site + route("open", "open.test", "") + onRoute("site", rules("local", one))
	office := "rules: [{action: Deny, principal: {clientCIDRs: [10.0.0.9/32]}}, {action: Allow, principal: {clientCIDRs: [10.0.0.0/8]}}]"
	read.Answers(t, limited+onGateway(securityPolicy, "authorization: {"+office+"}"),
		"403 h/", "403 h/ 10.0.0.9", "200 h/ 10.0.0.1", "429 h/ 10.0.0.2", "403 open.test/", "200 open.test/ 10.0.0.1")
	read.Answers(t, limited+onGateway(securityPolicy, "authorization: {defaultAction: Allow, "+office+"}"), "403 h/ 10.0.0.9", "200 h/")
	read.Expect(t, map[string]string{
		limited + onGateway(securityPolicy, "authorization: {"+office+"}"):                                     "!assumes_credentials !proxy_address",
		limited + onGateway(securityPolicy, "authorization: {rules: [{action: Allow, principal: {jwt: {}}}]}"): `assumes_credentials !"denied"`,
		site + onGateway(securityPolicy, "authorization: {"+office+"}"):                                        "error",
	})
}
