package ingressnginx

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"ratescope/internal/gateway/gatewaytest"
)

var deploy = gatewaytest.Reader(Deploy)

func TestRecordedCases(t *testing.T) { deploy.Recorded(t, "ingress-nginx") }

// ingressOf writes an Ingress whose annotations start on line 7. A path is "TYPE PATH".
func ingressOf(name, host string, annotations []string, paths ...string) string {
	text := "---\napiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: " + name + "\n  annotations:\n"
	for _, annotation := range annotations {
		text += "    " + prefix + annotation + "\n"
	}
	text += "spec:\n  ingressClassName: nginx\n  rules:\n  - host: '" + host + "'\n    http:\n      paths:\n"
	for _, path := range paths {
		kind, path, _ := strings.Cut(path, " ")
		text += fmt.Sprintf("      - {path: '%s', pathType: %s, backend: {service: {name: app}}}\n", path, kind)
	}
	return text
}

func annotated(annotations ...string) string {
	return ingressOf("api", "api.test", annotations, "Prefix /")
}

func configMap(settings ...string) string {
	return "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: ingress-nginx-controller}\ndata:\n  " + strings.Join(settings, "\n  ") + "\n"
}

func made(year int, text string) string {
	return strings.Replace(text, "metadata:\n", fmt.Sprintf("metadata:\n  creationTimestamp: '%d-01-01T00:00:00Z'\n", year), 1)
}

func class(name, controller, instance string) string {
	return fmt.Sprintf("---\napiVersion: networking.k8s.io/v1\nkind: IngressClass\nmetadata: {name: %s, labels: {%s: %s}}\nspec: {controller: %s}\n", name, instanceLabel, instance, controller)
}

const rpm = `limit-rpm: "60"`

func TestAnnotationsAndTheirTraps(t *testing.T) {
	deploy.Expect(t, map[string]string{
		annotated(rpm): `large_burst@7 default_limit_req_status no_retry_after proxy_address no_settings release "burst":301 "scope":"ip" !burst_plus_one !fallback`,
		annotated(rpm, `limit-burst-multiplier: "1"`):                                            `!large_burst "burst":61`,
		annotated(rpm, `limit-burst-multiplier: "0"`):                                            `no_burst@8 rejected !"burst"`,
		annotated(rpm, `limit-burst-multiplier: "1.5"`):                                          `multiplier_ignored "burst":301`,
		annotated(rpm, `limit-rps: "2"`, `limit-connections: "3"`):                               `"burst":301 "burst":11 "concurrency" default_limit_conn_status`,
		annotated(rpm, `limit-allowlist: 10.0.0.0/8, 192.0.2.1`, `limit-whitelist: 1.1.1.1`):     `"exempt":["10.0.0.0/8","192.0.2.1`,
		annotated(rpm, `limit-whitelist: office`):                                                `bad_allowlist rejected`,
		annotated(rpm, `whitelist-source-range: office`):                                         `bad_allowlist bad_source_range`,
		annotated(rpm, `whitelist-source-range: 10.0.0.0/8`, `satisfy: any`):                     `"denied"`,
		annotated(rpm, `whitelist-source-range: 10.0.0.0/8`, `satisfy: any`, `auth-type: basic`): `!"denied" !"unknown"`,
		annotated(`whitelist-source-range: 10.0.0.0/8`):                                          `error`,
		annotated(`limit-rps: "0.5"`):                                                            `not_whole@7 rejected`,
		annotated(`limit-rps: 5`):                                                                `unquoted@7 "burst":26`,
		ingressOf("api", "", []string{rpm}, "Prefix /"):                                          `"/healthz" !return_first`,
		annotated(`limit-rps: "0"`):                                                              `error`,
		annotated(`rate-limit: "100"`, `rate-limit-window: 1m`):                                  `no_such_annotation@7 no_such_annotation@8 "limits":[]`,
		annotated(`global-rate-limit: "100"`, `global-rate-limit-window: 1m`):                    `global_removed@7 !no_such_annotation`,
		annotated(rpm, `limit-req-status-code: "429"`):                                           `not_an_annotation "refusal_status":503`,
		annotated(rpm, `canary: "true"`):                                                         `canary "limits":[]`,
		annotated(rpm, `ssl-passthrough: "true"`):                                                `passthrough passthrough_unknown`,
		annotated(rpm, `enable-cors: "true"`):                                                    `"OPTIONS" !return_first`,
		strings.Replace(annotated(rpm), "Name: nginx", "Name: traefik", 1):                       `other_class "limits":[]`,
		annotated(rpm) + class("nginx", "nginx.org/ingress-controller", "f5"):                    `other_class`,
		strings.Replace(annotated(rpm), prefix, oldPrefix, 1):                                    `other_prefix`,
		"ingress:\n  annotations:\n    " + prefix + rpm:                                          `no_ingress "burst":301`,
		"annotations:\n  " + prefix + rpm + "\n" + annotated():                                   `error "ingress-nginx.not_rendered"`,
	})
}

func TestTheControllersSettings(t *testing.T) {
	const forwarded, zone = `use-forwarded-headers: "true"`, "http-snippet: limit_req_zone $http_x_api_key zone=keys:1m rate=2r/s;"
	limited, snippet := annotated(rpm), annotated("configuration-snippet: |\n      # Keys\n      limit_req zone=keys;")
	of := func(instance, text string) string {
		return strings.Replace(text, "{name: ", "{labels: {"+instanceLabel+": "+instance+"}, name: "+instance+"-", 1)
	}
	two := of("inner", configMap(forwarded)) + of("outer", configMap(`limit-req-status-code: "429"`))
	deploy.Expect(t, map[string]string{
		limited + configMap(`limit-req-status-code: "429"`):                             `"refusal_status":429 !default_limit_req_status !no_settings`,
		limited + configMap(forwarded):                                                  `trusts_everyone "proxies":["0.0.0.0/0"]`,
		limited + configMap(`enable-real-ip: "true"`, "proxy-real-ip-cidr: 10.0.0.0/8"): `!trusts_everyone !proxy_address "proxies":["10.0.0.0/8"]`,
		limited + configMap("proxy-real-ip-cidr: 10.0.0.0/8"):                           `!"proxies" proxy_address`,
		limited + configMap(forwarded, "forwarded-for-header: CF-Connecting-IP"):        `"forwarded_header"`,
		limited + configMap(forwarded, `use-proxy-protocol: "true"`):                    `proxy_protocol !"proxies" !proxy_address`,
		limited + "---\ncontroller:\n  config:\n    limit-req-status-code: 429\n":       `"refusal_status":429`,
		limited + two: `which_controller`,
		limited + two + class("nginx", "k8s.io/ingress-nginx", "outer"): `!which_controller "refusal_status":429 !"proxies"`,
		snippet:                   `zone_missing`,
		snippet + configMap(zone): `snippets_off rejected`,
		annotated(rpm, "server-snippet: server_tokens off;") + configMap(forwarded):              `snippets_off rejected`,
		annotated(rpm, "server-snippet: server_tokens off;"):                                     `assumes_snippets`,
		snippet + configMap(zone, `allow-snippet-annotations: "true"`):                           `no_burst@9 empty_key "X-API-Key"`,
		annotated() + configMap(zone, "location-snippet: limit_req zone=keys burst=4 nodelay;"):  `"burst":5`,
		annotated("server-snippet: limit_req_zone $host zone=a:1m rate=1r/s; limit_req zone=a;"): `zone_in_snippet rejected`,
	})
}

func TestIngressesThatShareAHost(t *testing.T) {
	login := ingressOf("login", "api.test", []string{rpm}, "Exact /login")
	other := func(annotation string, paths ...string) string {
		return ingressOf("other", "api.test", []string{annotation}, paths...)
	}
	plain := other(`ssl-redirect: "true"`, "Exact /login")
	deploy.Expect(t, map[string]string{
		login: `fallback`,
		annotated(rpm) + ingressOf("a", "b.test", []string{"whitelist-source-range: ::1"}, "Exact /a") + ingressOf("b", "b.test", nil, "Exact /b"): `denials_left_out "denied" !"unknown"`,
		login + plain:                                                         `path_taken either_ingress either_fallback`,
		made(2021, login) + made(2020, plain):                                 `path_taken !either_ingress !either_fallback "limits":[]`,
		made(2020, login) + made(2021, plain):                                 `path_taken !either_ingress "burst":301`,
		login + other("rewrite-target: /$1", "Prefix /(.*)"):                  `all_patterns`,
		ingressOf("api", "api.test", []string{rpm}, "Prefix /v1/*"):           `not_a_pattern`,
		login + strings.Replace(plain, "Name: nginx", "Name: nginx-inner", 1): `two_classes !path_taken`,
	})
}

func TestManyIngresses(t *testing.T) {
	deploy.Scales(t, func(sites int) string {
		var text strings.Builder
		for i := range sites {
			text.WriteString(ingressOf(fmt.Sprint("app", i), fmt.Sprint("app", i, ".test"), []string{`limit-rpm: "1"`, `limit-burst-multiplier: "1"`}, "Prefix /"))
		}
		return text.String() + configMap(`limit-req-status-code: "429"`)
	}, func(site int) gatewaytest.Request {
		return gatewaytest.Request{Host: fmt.Sprint("app", site, ".test"), Path: "/"}
	})
}

func TestOnlyTheSmallerBurstIsSaidToBeAdmitted(t *testing.T) {
	d, err := gatewaytest.Reader(Deploy).Pasted(annotated(`limit-rps: "1"`, `limit-rpm: "40"`))
	if said, _ := json.Marshal(d.Traps); err != nil || !strings.Contains(string(said), `"admitted":6`) || strings.Contains(string(said), `"admitted":201`) {
		t.Errorf("%s, %v", said, err)
	}
}
