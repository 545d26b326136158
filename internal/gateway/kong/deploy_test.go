package kong

import (
	"fmt"
	"strings"
	"testing"

	"ratescope/internal/gateway/gatewaytest"
)

var deploy = gatewaytest.Reader(Deploy)

func TestRecordedCases(t *testing.T) { deploy.Recorded(t, "kong") }

func limitOf(settings string) string { return "{name: rate-limiting, config: {" + settings + "}}" }

// api is a decK file with one route, whose plugins are on line 2.
func api(plugins ...string) string {
	return "_format_version: '3.0'\nservices: [{name: app, routes: [{name: api, paths: [/api], plugins: [" + strings.Join(plugins, ", ") + "]}]}]\n"
}

func TestDeckFilesAndTheirTraps(t *testing.T) {
	five, keyAuth := limitOf("minute: 5"), "{name: key-auth}"
	ann := "consumers: [{username: ann, keyauth_credentials: [{key: a}], jwt_secrets: [{key: issuer}], plugins: [" + limitOf("minute: 9") + "]}]\n"
	withBob := func(credential string) string {
		return strings.TrimSuffix(ann, "]\n") + ", {username: bob, " + credential + "plugins: [" + limitOf("minute: 9") + "]}]\n"
	}
	deploy.Expect(t, map[string]string{
		api(five, keyAuth) + withBob("keyauth_credentials: [{key: b}], "): `!never_a_consumer`,
		api(five, keyAuth) + withBob(""):                                  `never_a_consumer`,
		api(five) + withBob("keyauth_credentials: [{key: b}], "):          `never_a_consumer`,

		api(five): `proxy_address overshoots each_node release "scope":"ip" "dialect":"kong" !no_consumer !"central"`,
		api(limitOf("day: 5, month: 9, year: 10")):                             `"period":"day" "period":"month" "period":"year" !"spending"`,
		api(limitOf("minute: 5, policy: redis")):                               `fails_open counts_refusals !each_node "central":true "counts":"all"`,
		api(limitOf("minute: 5, policy: redis, sync_rate: 1")):                 `sync_rate !"counts"`,
		api(limitOf("minute: 5, hide_client_headers: true")):                   `no_retry_after "quiet":true`,
		api(limitOf("minute: 5, error_code: 503")):                             `"status":503`,
		api(limitOf("minute: 5, limit_by: consumer")):                          `no_consumer`,
		api(limitOf("minute: 5, limit_by: path, path: /api/a")):                `one_path "scope":"global" "scope":"ip"`,
		api(limitOf("minute: 5, limit_by: header")):                            `bad_value rejected`,
		api(limitOf("minute: 5, hour: 4")):                                     `lower_limit rejected`,
		api(limitOf("limit: 5")):                                               `no_such_field rejected`,
		api(limitOf("policy: local")):                                          `no_period`,
		api(five, limitOf("hour: 9")):                                          `twice rejected !never_reached`,
		api("{name: rate-limiting-advanced}"):                                  `other_limiter`,
		api(five, "{name: pre-function}"):                                      `script`,
		api(five, "{name: my-own}", "{name: file-log}"):                        `other_plugin`,
		api(five, "{name: file-log}"):                                          `!other_plugin`,
		api(keyAuth):                                                           `error "kong.no_limit"`,
		api(five, keyAuth):                                                     `keys_assumed "scope":"key" "status":401 !proxy_address`,
		api(five, keyAuth) + ann:                                               `consumer_overrides !keys_assumed "plans":["ann"]`,
		api(five) + ann:                                                        `never_a_consumer`,
		api(five, "{name: jwt}") + ann:                                         `one_issuer one_consumer "scope":"global"`,
		api(five, "{name: jwt}"):                                               `whose_token "by":["consumer"] !"header:Authorization"]`,
		api(five, "{name: jwt}", keyAuth):                                      `several_ways "by":["consumer"] !"global"`,
		api(limitOf("minute: 5, limit_by: ip"), "{name: jwt}"):                 `!whose_token credentials_assumed`,
		api(five, "{name: key-auth, config: {anonymous: guest}}"):              `one_consumer !"denied"`,
		api(five) + "plugins: [" + limitOf("hour: 50") + "]":                   `replaces`,
		"plugins: [" + five + "]":                                              `no_route !"when"`,
		api(five) + "routes: [{name: other, paths: [/api]}]":                   `either_route`,
		api(five) + "routes: [{name: other, expression: 'x'}]":                 `expression`,
		api(five) + "env: {trusted_ips: 10.0.0.0/8}":                           `!proxy_address "proxies":["10.0.0.0/8"] "forwarded_header":"X-Real-IP" "hops":1`,
		api("{name: rate-limiting, enabled: false}"):                           `disabled`,
		strings.NewReplacer("3.0", "2.1", "/api", "/v.*/a").Replace(api(five)): `"pattern":["^/v.*/a"]`,
		api(five, keyAuth) + ann + "consumer_groups: [{name: g, consumers: [ann], plugins: [{name: rate-limiting}]}]": `consumer_group`,
	})
}

func object(kind, name, annotations, rest string) string {
	return fmt.Sprintf("---\napiVersion: configuration.konghq.com/v1\nkind: %s\nmetadata: {name: %s, annotations: {%s}}\n%s\n", kind, name, annotations, rest)
}

func TestObjectsAndTheirTraps(t *testing.T) {
	uses := func(names string) string { return "konghq.com/plugins: '" + names + "'" }
	path := func(path, service string) string {
		return fmt.Sprintf("{path: %s, pathType: Prefix, backend: {service: {name: %s}}}", path, service)
	}
	ingress := func(annotations string, paths ...string) string {
		return object("Ingress", "api", annotations, "spec: {ingressClassName: kong, rules: [{http: {paths: ["+strings.Join(paths, ", ")+"]}}]}")
	}
	five, key := object("KongPlugin", "five", "", "plugin: rate-limiting\nconfig: {minute: 5}"), object("KongPlugin", "key", "", "plugin: key-auth")
	nine := strings.NewReplacer("five", "nine", "5", "9").Replace(five)
	rule := func(path, service string) string {
		return fmt.Sprintf("{matches: [{path: {value: %s}}], backendRefs: [{name: %s}]}", path, service)
	}
	httpRoute := func(rules ...string) string {
		return object("HTTPRoute", "api", uses("five"), "spec: {rules: ["+strings.Join(rules, ", ")+"]}")
	}
	within := func(namespace, text string) string {
		return strings.Replace(text, "{name: ", "{namespace: "+namespace+", name: ", 1)
	}
	a := path("/a", "a")
	deploy.Expect(t, map[string]string{
		five: `no_route "limit":5`,
		five + ingress(uses("five"), a, path("/b", "a")):                                                                                 `!counts_apart !each_node`,
		five + ingress(uses("five"), a, path("/b", "b")):                                                                                 `counts_apart`,
		five + ingress(uses("five")+", konghq.com/override: old", a):                                                                     `override`,
		five + ingress(uses("five")+", konghq.com/override: old", a) + object("KongIngress", "old", "", "route: {preserve_host: false}"): `!override`,
		five + ingress("", a): `unattached`,
		within("a", five) + within("b", ingress(uses("five"), a)):                                                            `other_namespace not_in_namespace !missing_plugin !unattached`,
		five + ingress("", a) + object("Service", "a", uses("five"), ""):                                                     `!unattached "limit":5`,
		five + ingress(uses("five, auth, my-cors"), a):                                                                       `missing_plugin missing_harmless`,
		five + nine + ingress(uses("five,nine"), a):                                                                          `twice`,
		five + httpRoute(rule("/a", "a"), rule("/b", "a")):                                                                   `!counts_apart "limit":5`,
		five + httpRoute(rule("/a", "a"), rule("/b", "b")):                                                                   `counts_apart`,
		five + strings.Replace(ingress(uses("five"), a), "Name: kong", "Name: nginx", 1):                                     `other_class`,
		object("KongPlugin", "five", "", "plugin: rate-limiting\nconfigFrom: {secretKeyRef: {}}") + ingress(uses("five"), a): `settings_elsewhere`,
		five + key + ingress(uses("five,key"), a) + object("KongConsumer", "ann", uses("five"), "credentials: [s]"):          `only_the_pair which_consumer`,
		five + nine + key + ingress(uses("five,key"), a) + object("KongConsumer", "ann", uses("nine"), "credentials: [s]"):   `which_consumer "limit":9 "limit":5`,
	})
}

func TestManyRoutes(t *testing.T) {
	deploy.Scales(t, func(sites int) string {
		text := "routes:\n"
		for i := range sites {
			text += fmt.Sprintf("- {name: r%d, hosts: [app%d.test], plugins: [%s]}\n", i, i, limitOf("hour: 2"))
		}
		return text
	}, func(site int) gatewaytest.Request {
		return gatewaytest.Request{Host: fmt.Sprint("app", site, ".test"), Path: "/"}
	})
}
