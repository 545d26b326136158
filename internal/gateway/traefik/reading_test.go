package traefik

import (
	"fmt"
	"strings"
	"testing"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/gatewaytest"
)

const (
	limited = "http:\n  middlewares:\n    m: {rateLimit: {average: 5, burst: 2}}\n"
	routers = limited + "  routers:\n"
	label   = "      - traefik.http."
	compose = "services:\n  app:\n    labels:\n" + label + "middlewares.slow.ratelimit.average=5\n"
)

var deploy = gatewaytest.Reader(Deploy)

func counting(criterion string) string {
	return "rateLimit: {average: 5, burst: 5, sourceCriterion: {" + criterion + "}}\n"
}

func TestEveryFormIsRead(t *testing.T) {
	const usual = `"limit":5 "scope":"ip" `
	deploy.Expect(t, map[string]string{
		limited: usual + "no_router !unused",
		`{"http": {"middlewares": {"m": {"rateLimit": {"average": 5}}}}}`:                                                                                usual,
		"[http.middlewares.m.rateLimit]\naverage = 5\n[http.routers.a]\nrule = 'Path(`/a`)'\nmiddlewares = ['m']":                                        usual + `"is":["/a"]`,
		"docker run -l traefik.http.middlewares.m.ratelimit.average=5 \\\n --label 'traefik.http.middlewares.m.rateLimit.burst=7' app":                   usual + `"burst":7`,
		compose + label + "routers.a.middlewares=slow\n      - >-\n        traefik.http.routers.a.rule=Host(`a`,`b`)\n        && Path(`/u/{id:[0-9]+}`)": `"is":["a","b"] "^/u/(?:[0-9]+)$"`,
		compose + "      - traefik.enable=false\n": `error "traefik.no_limit"`,
		"kind: Middleware\nmetadata: {name: m, namespace: shop}\nspec: {rateLimit: {average: 5}}\n---\nkind: Ingress\nmetadata:\n  annotations:\n" +
			"    traefik.ingress.kubernetes.io/router.middlewares: shop-m@kubernetescrd\n" +
			"spec: {rules: [{host: a.test, http: {paths: [{path: /a, pathType: Exact}]}}]}": usual + `"is":["/a"] !"unknown"`,
		routers + "    a: {rule: 'Host(`a`)', entryPoints: [web]}\n    b: {rule: 'Host(`a`)', entryPoints: [websecure], middlewares: [m]}": usual + `!"unknown"`,
	})
}

func TestTrapsAreRaisedOnlyWhereTheyAreTrue(t *testing.T) {
	deploy.Expect(t, map[string]string{
		"rateLimit: {average: 5}":                                                   "no_burst@1 proxy_address@1 !forgets",
		"rateLimit: {average: 5, burst: 50}":                                        "forgets@1 !no_burst",
		"rateLimit: {burst: 10}":                                                    "no_average@1",
		"inFlightReq: {amount: 10}":                                                 `in_flight_by_host@1 "by":["raw_host"]`,
		counting("requestHeaderName: X-Key"):                                        "empty_key@1",
		counting("requestHeaderName: X-Key, requestHost: true"):                     "two_sources@1 disabled",
		counting("ipStrategy: {excludedIPs: [10.0.0.1], ipv6Subnet: 64}"):           "excluded@1 subnet_ignored@1 assumes_trust",
		counting("ipStrategy: {depth: 1}") + "entryPoints: {web: {address: ':80'}}": "untrusted@1 !assumes_trust",
		routers + "    a: {rule: 'Path(`/a`)'}":                                     `unused@3 "limits":[]`,
		routers + "    a: {rule: 'Path(`/a`)', middlewares: [m]}\n    b: {rule: 'Path(`/b`)', middlewares: [m@file]}":      "per_router@3 !same_priority",
		routers + "    a: {rule: 'Path(`/a`)', middlewares: [m]}\n    b: {rule: 'Host(`bb`)'}":                             "same_priority@6 either_router",
		routers + "    a: {rule: 'Path(`/a`)', middlewares: [m]}\n    b: {rule: 'Host(`b.test`)'}":                         "outranked@5 !shadowed",
		routers + "    a: {rule: 'Path(`/a`)', middlewares: [m], priority: 9}\n    b: {rule: 'PathPrefix(`/`)'}":           `shadowed@5 "limits":[]`,
		routers + "    a: {rule: 'Host(`a`)', middlewares: [m]}\n    b: {rule: 'Host(`a`) && Path(`/health`)'}":            "!shadowed !outranked",
		routers + "    a: {rule: 'Path(/a)', middlewares: [m]}":                                                            "bad_rule@5",
		limited + "    p: {basicAuth: {users: [hunter2]}}\n  routers:\n    a: {rule: 'Path(`/a`)', middlewares: [p, m]}":   `after_auth@6 !hunter2"`,
		"http: {middlewares: {quota: {rateLimit: {average: 1}}}}\n---\n" + compose + label + "routers.a.middlewares=quota": "other_provider@7",
		"services:\n  app:\n    labels:\n      - traefik.frontend.rateLimit.rateSet.main.average=2":                        `error "traefik.version_one"`,
		compose + "      - traefik.frontend.rateLimit.rateSet.main.average=2":                                              "version_one@5",
	})
}

func TestWhatCannotBeToldIsUnknownOrAnError(t *testing.T) {
	unset := config.MarkUnset("NAME")
	aliases := "middlewares:\n  a: &a [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n"
	for name := 'b'; name < 'k'; name++ {
		aliases += "  " + string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+", ", 10) + "]\n"
	}
	deploy.Expect(t, map[string]string{
		routers + "    a: {rule: 'Path(`/a`)', middlewares: [other, m]}":                                `elsewhere@5 "unknown":[{"when":{"value"`,
		routers + "    a: {rule: 'Host(`" + unset + "`)', middlewares: [m]}":                            "unset@5",
		routers + "    a: {rule: 'Path(`/a`)', middlewares: [m], service: " + unset + "}":               `!"unknown" !error`,
		limited + "    p: {plugin: {x: {}}}\n  routers:\n    a: {rule: 'Path(`/a`)', middlewares: [p]}": "plugin@4",
		limited + "    c: {chain: {middlewares: [c]}}\n  routers:\n    a: {middlewares: [c]}":           `error "traefik.long_chain"`,
		"rateLimit: {average: " + unset + "}":                                                           `error "NAME"`,
		"rateLimit:\n\taverage: 5":                                                                      `error "traefik.tab"`,
		"rateLimit:\n  avarage: 5":                                                                      `error "traefik.unknown_option"`,
		"rateLimit:\n  average: 0.5":                                                                    `error "traefik.bad_number"`,
		"rateLimit:\n  average: 5\n  period: 1d":                                                        `error "traefik.bad_period"`,
		"[http.middlewares.m.rateLimit]\naverage = = 5":                                                 `error "traefik.syntax"`,
		aliases: `error "traefik.too_many_settings"`,
	})
}

var manyRules = []string{"Host(`s%d.test`)", "PathPrefix(`/r%d/`)", "HostRegexp(`^(www\\.)?s%d\\.test$`)"}

func manySites(rule string, sites int) string {
	text := []string{routers}
	for i := range sites {
		text = append(text, fmt.Sprintf("    r%d: {rule: '"+rule+"', middlewares: [m]}\n", i, i))
	}
	return strings.Join(text, "")
}

func TestHundredsOfSitesFitOnePolicy(t *testing.T) {
	for _, rule := range manyRules {
		deploy.Scales(t, func(sites int) string { return manySites(rule, sites) }, func(site int) gatewaytest.Request {
			return gatewaytest.Request{Host: fmt.Sprintf("s%d.test", site), Path: fmt.Sprintf("/r%d/", site)}
		})
	}
}

func BenchmarkManySites(b *testing.B) {
	for i, rule := range manyRules {
		for _, sites := range []int{500, 2000} {
			text := manySites(rule, sites)
			b.Run(fmt.Sprint(i, "/", sites), func(b *testing.B) {
				for b.Loop() {
					if _, err := deploy.Pasted(text); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestAnAddressOutsideTheAllowListIsDenied(t *testing.T) {
	gatewaytest.Reader(Deploy).Answers(t, `http:
  routers:
    api: {rule: Host("a.test"), service: app, middlewares: [office, limit]}
    admin: {rule: Host("b.test"), service: app, middlewares: [hidden]}
  middlewares:
    office: {ipAllowList: {sourceRange: [10.0.0.0/8]}}
    hidden: {ipAllowList: {sourceRange: [10.0.0.0/8], rejectStatusCode: 451}}
    limit: {rateLimit: {average: 1, burst: 1}}
`, "403 a.test/", "403 a.test/", "200 a.test/ 10.0.0.1", "429 a.test/ 10.0.0.1", "451 b.test/", "200 b.test/ 10.0.0.1")
}
