package envoy

import (
	"fmt"
	"strings"
	"testing"
)

func object(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: networking.istio.io/v1\nkind: %s\nmetadata: {name: %s, namespace: istio-system}\nspec: {%s}\n", kind, name, spec)
}

func envoyFilter(labels string, patches ...string) string {
	name, _, _ := strings.Cut(labels[strings.Index(labels, " ")+1:], ",")
	return object("EnvoyFilter", name, "workloadSelector: {labels: {"+labels+"}}, configPatches: [\n  "+strings.Join(patches, ",\n  ")+"]")
}

func insert(context, filter string) string {
	return "{applyTo: HTTP_FILTER, match: {context: " + context + ", listener: {filterChain: {filter: {name: " + managerName + ", subFilter: {name: " + routerName + "}}}}}, " +
		"patch: {operation: INSERT_BEFORE, value: " + filter + "}}"
}

func merge(target, host, route, value string) string {
	return fmt.Sprintf("{applyTo: %s, match: {routeConfiguration: {vhost: {name: '%s', route: {name: '%s', action: ANY}}}}, patch: {operation: MERGE, value: {%s}}}", target, host, route, value)
}

var wrapped = "typed_per_filter_config: {" + localName + ": {'@type': type.googleapis.com/udpa.type.v1.TypedStruct, " +
	"type_url: type.googleapis.com/envoy.extensions.filters.http.local_ratelimit.v3.LocalRateLimit, value: {" + bucket(1) + on + "}}}"

func onRoute(host, route string) string { return merge("HTTP_ROUTE", host, route, wrapped) }

const backend = "route: [{destination: {host: app}}]"

var shop = object("Gateway", "edge", "selector: {istio: ingressgateway}, servers: [{port: {number: 443, protocol: HTTPS}, hosts: ['*.test']}, "+
	"{port: {number: 80, protocol: HTTP}, hosts: ['*'], tls: {httpsRedirect: true}}]") +
	object("VirtualService", "shop", "hosts: [shop.test], gateways: [edge], http: [{name: login, match: [{uri: {exact: /login}, method: {exact: POST}}, {uri: {prefix: /signin}}], "+
		backend+"}, {name: api, match: [{name: v1, uri: {prefix: /v1}, withoutHeaders: {X-Own: {}}}], "+backend+"}, {"+backend+"}]") +
	object("VirtualService", "blog", "hosts: [blog.test, www.blog.test], gateways: [istio-system/edge], http: [{route: [{destination: {host: blog}}]}]")

func atEdge(patches ...string) string {
	return envoyFilter("istio: ingressgateway", append([]string{insert(atGateway, local("stat_prefix: a"))}, patches...)...)
}

func TestPatchesOfAGateway(t *testing.T) {
	read.Answers(t, shop+atEdge(onRoute("shop.test:443", "login")),
		"200 POST shop.test/login", "429 POST shop.test:443/%6cogin", "200 POST shop.test//login", "200 shop.test/login", "200 shop.test/signin", "429 shop.test/signin", "200 blog.test/signin")
	read.Answers(t, shop+atEdge(onRoute("", "api.v1")), "200 shop.test/v1", "429 shop.test/v1", "200 shop.test/v1 X-Own=1")
	read.Answers(t, shop+atEdge(merge("VIRTUAL_HOST", "", "", wrapped)), "200 shop.test/v1", "429 shop.test/", "200 blog.test/", "429 www.blog.test/")
	read.Answers(t, shop+atEdge(onRoute("blog.test:443", "")), "? blog.test/", "200 shop.test/")
	read.Answers(t, atEdge(onRoute("a.test:443", "")), "200 a.test/", "429 a.test/x", "200 b.test/")
	read.Answers(t, atEdge(onRoute("a.test:443", "login")), "? a.test/", "200 b.test/")
}

func TestTheServiceInAMesh(t *testing.T) {
	settings := "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: limits}\ndata:\n  config.yaml: |\n    domain: edge\n    descriptors: [{key: remote_address, " + window(1) + "}]\n"
	text := shop + settings + envoyFilter("app: istio-ingressgateway", insert(atGateway, global(""))) +
		envoyFilter("istio: ingressgateway", merge("VIRTUAL_HOST", "", "", "rate_limits: ["+eachCaller+"]"))
	read.Answers(t, text, "200 shop.test/", "429 blog.test/ X-Forwarded-For=192.0.2.1", "200 shop.test/ 192.0.2.2")
	mesh := "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: istio}\ndata:\n  mesh: 'defaultConfig: {gatewayTopology: {numTrustedProxies: 1}}'\n"
	read.Answers(t, text+mesh, "200 shop.test/", "200 blog.test/ X-Forwarded-For=192.0.2.1", "429 shop.test/ 192.0.2.1")
}

// The answers are those that Istio's task on rate limits gives for its advanced case, which this follows.
func TestARoutesActionsHideThoseOfItsHost(t *testing.T) {
	path := "rate_limits: [{actions: [{request_headers: {header_name: ':path', descriptor_key: PATH}}]}]"
	products := "route: {rate_limits: [{actions: [{header_value_match: {descriptor_key: PATH, descriptor_value: api, headers: [{name: ':path', safe_regex_match: {regex: '/api/[1-9]{1,2}'}}]}}]}]}"
	read.Answers(t, object("VirtualService", "books", "hosts: ['*'], gateways: [edge], http: [{match: [{uri: {exact: /page}}], "+backend+"}, {name: api, match: [{uri: {prefix: /api}}], "+backend+"}]")+
		envoyFilter("istio: ingressgateway", insert(atGateway, global("")), merge("VIRTUAL_HOST", "", "", path), merge("HTTP_ROUTE", "*:8080", "api", products))+
		serviceFile("key: PATH, value: /page, "+window(1), "key: PATH, value: api, "+window(2), "key: PATH, "+window(100)),
		"200 h/page", "429 h/page", "200 h/page?a", "200 h/api/1", "200 h/api/2", "429 h/api/3")
}

func TestSidecars(t *testing.T) {
	app := envoyFilter("app: app", insert(inbound, local("stat_prefix: a")), onRoute("inbound|http|9080", "default"))
	other := envoyFilter("app: other", insert(inbound, local(bucket(2)+on)))
	read.Answers(t, app+other, "200 h/", "429 h/", "200 other/", "200 other/", "429 other/")
	read.Answers(t, app+shop+atEdge(onRoute("", "")), "? shop.test/", "200 blog.test/", "429 blog.test/", "200 app/", "429 app/")
}

func TestTrapsOfIstio(t *testing.T) {
	read.Expect(t, map[string]string{
		shop + atEdge(onRoute("", "")):                                "each_copy assumes_mesh !no_virtual_service",
		shop + atEdge(onRoute("shop.test", "")):                       `not_applied !"token_bucket"`,
		shop + atEdge(onRoute("shop.test:80", "")):                    "not_applied",
		shop + atEdge(onRoute("shop.test:443", "typo")):               "not_applied",
		shop + atEdge(onRoute("blog.test:443", "")):                   "joined_hosts joined_host",
		atEdge(onRoute("", "login")):                                  "route_elsewhere no_virtual_service",
		envoyFilter("app: a", onRoute("", "")):                        "no_filter filter_elsewhere",
		envoyFilter("app: a", merge("HTTP_ROUTE", "", "", "name: b")): "error",
		envoyFilter("app: a", strings.Replace(insert(inbound, local(bucket(1)+on)), "INSERT_BEFORE", "ADD", 1)):                             "after_router",
		envoyFilter("app: a", strings.Replace(insert(inbound, local(bucket(1)+on)), routerName, "envoy.router", 1)):                         `old_name "token_bucket"`,
		envoyFilter("app: a", strings.Replace(insert(inbound, local(bucket(1)+on)), "listener:", "proxy: {proxyVersion: x}, listener:", 1)): "unread_patch",
		envoyFilter("app: a", strings.Replace(insert(inbound, local(bucket(1)+on)), "HTTP_FILTER", "NETWORK_FILTER", 1)):                    "limits_connections",
	})
}

func TestReplicasAreThoseOfTheGatewaysDeployment(t *testing.T) {
	deployment := "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: edge}\nspec: {replicas: 3, template: {metadata: {labels: {istio: ingressgateway}}}}\n"
	for text, wanted := range map[string]int64{atEdge(onRoute("", "")): 3, envoyFilter("app: a", insert(inbound, local(bucket(1)+on))): unknownReplicas} {
		if d, err := read.Pasted(text + deployment); err != nil || d.Replicas != wanted {
			t.Errorf("%+v, %v", d, err)
		}
	}
}

func TestEachPortOfASidecarHasItsOwnFilter(t *testing.T) {
	on := func(port string, tokens int) string {
		return strings.Replace(insert(inbound, local(bucket(tokens)+on)), "listener: {", "listener: {portNumber: "+port+", ", 1)
	}
	read.Answers(t, envoyFilter("app: app", on("7000", 2), on("9000", 1)), "200 app/", "200 app/", "429 app/", "200 app:9000/", "429 app:9000/")
}
