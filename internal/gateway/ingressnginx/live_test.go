package ingressnginx

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/gatewaytest"
)

var configurations = flag.Int("configurations", 24, "how many random clusters to run on nginx")

// onNginx gives a case the directives of all its servers, for a real nginx to run. The import still reads the manifests.
func onNginx(t *testing.T, manifests string, requests []gatewaytest.Request) gatewaytest.Case {
	r, err := read(config.Input{Files: []config.File{{Text: manifests}}})
	if err != nil {
		t.Error(err)
		return gatewaytest.Case{}
	}
	local := strings.NewReplacer("listen 80", "listen 8080", "[::]:80", "[::]:8080", "upstream_balancer", "127.0.0.1:3000")
	main := "events {}\nhttp {\n" + local.Replace(r.render(r.servers).Text()) + "}\n"
	return gatewaytest.Case{Gateway: "nginx", Main: "nginx.conf", Files: map[string]string{"nginx.conf": main, "all.yaml": manifests}, Requests: requests}
}

func TestRecordedCasesHoldOnNginx(t *testing.T) {
	// Only loopback addresses can call.
	local := strings.NewReplacer("10.20.0.", "127.20.0.", "203.0.113.", "127.3.0.", "198.51.100.", "127.4.0.", "192.0.2.", "127.5.0.")
	for _, recorded := range gatewaytest.Cases(t, "ingress-nginx") {
		for i := range recorded.Requests {
			r := &recorded.Requests[i]
			r.IP = local.Replace(r.IP)
			for j := range r.Headers {
				r.Headers[j][1] = local.Replace(r.Headers[j][1])
			}
		}
		c := onNginx(t, local.Replace(recorded.Files[recorded.Main]), nil)
		g, err := gatewaytest.Start("nginx", c.Files, c.Main)
		if err != nil {
			t.Fatal(err)
		}
		defer g.Stop()
		for i, r := range recorded.Requests {
			if response, err := g.Send(r); err != nil || response.Status != r.Status {
				t.Errorf("%s, request %d: nginx answered %d, and not %d: %v", recorded.ID, i, response.Status, r.Status, err)
			}
		}
	}
}

func TestRandomClustersAreDecidedAsNginxDoes(t *testing.T) {
	generate := func(d gatewaytest.Dice) (gatewaytest.Case, []string) {
		requests := d.Requests(120)
		for i, r := range requests {
			// nginx answers 400 where this header comes twice.
			requests[i].Headers = slices.DeleteFunc(slices.Clone(r.Headers), func(h [2]string) bool { return h[0] == "Authorization" })
		}
		return onNginx(t, randomCluster(d), requests), nil
	}
	gatewaytest.Agreement(t, 0, *configurations, generate, func(input config.Input) (*config.Deployment, error) {
		return Deploy(config.Input{Files: input.Open("all.yaml")})
	})
}

func randomCluster(d gatewaytest.Dice) string {
	text := configMap(`allow-snippet-annotations: "true"`, "http-snippet: limit_req_zone $http_x_api_key zone=keys:1m rate=1r/m;",
		d.OneOf("", `limit-req-status-code: "429"`), d.OneOf("", `use-forwarded-headers: "true"`, `enable-real-ip: "true"`),
		d.OneOf("", "proxy-real-ip-cidr: 127.1.0.0/16,10.0.0.0/8"))
	for i := range 2 + d.IntN(4) {
		annotations := []string{d.OneOf(`ssl-redirect: "false"`, `use-regex: "false"`, `enable-cors: "true"`, "server-alias: www.test", "app-root: /api",
			`use-regex: "true"`, "rewrite-target: /", "configuration-snippet: limit_req zone=keys burst=2 nodelay;")}
		host := "api.test"
		if i > 0 {
			host = d.OneOf("api.test", "api.test", "www.test", "*.apps.test", "a.apps.test", "")
		}
		if i == 0 || !d.OneIn(3) {
			annotations = append(annotations, `limit-rpm: "1"`, fmt.Sprintf(`limit-burst-multiplier: "%d"`, 1+d.IntN(3)),
				d.OneOf(`limit-connections: "9"`, "limit-allowlist: 127.2.0.0/16", "limit-whitelist: 198.51.100.1,127.1.0.2"))
		}
		annotations = append(annotations, d.OneOf(`enable-access-log: "true"`, `enable-access-log: "true"`, "whitelist-source-range: 127.1.0.0/16", "denylist-source-range: 127.2.0.0/16"))
		var paths []string
		for range 1 + d.IntN(3) {
			paths = append(paths, d.OneOf("Prefix ", "Prefix ", "Exact ", "ImplementationSpecific ")+
				d.OneOf("/", "/api", "/api/", "/api/items", "/login", "/log", "/api/v[0-9]+/", "/static/.*\\.css$"))
		}
		text += made(2020+i, ingressOf(fmt.Sprint("app", i), host, annotations, paths...))
	}
	return text
}

func TestCallersAreTurnedAwayAsOnNginx(t *testing.T) {
	const office, rival, stranger = "127.1.0.1", "127.1.0.2", "127.2.0.1"
	on := func(host string, annotations ...string) string { return ingressOf(host, host, annotations, "Prefix /") }
	cluster := on("allow", rpm, "whitelist-source-range: 127.1.0.0/16") + on("deny", rpm, "denylist-source-range: "+rival) + on("open", rpm) +
		on("both", "allowlist-source-range: 127.1.0.0/16, ::1", "denylist-source-range: "+rival) + on("snippet", "configuration-snippet: deny all;") + on("plain")
	for setting, denied := range map[string]string{
		"":                                     "allow:stranger deny:rival both:rival both:stranger",
		"block-cidrs: " + office:               "allow:stranger deny:rival both:rival both:stranger open:office plain:office",
		"whitelist-source-range: 127.2.0.0/16": "allow:stranger deny:rival deny:office both:rival both:stranger open:office open:rival plain:office plain:rival",
		"block-user-agents: ~*^RIV, other":     "allow:stranger allow:rival deny:rival both:rival both:stranger open:rival plain:rival",
	} {
		var requests []gatewaytest.Request
		var wanted []bool
		for _, host := range []string{"allow", "deny", "open", "both", "snippet", "plain"} {
			for name, ip := range map[string]string{"office": office, "rival": rival, "stranger": stranger} {
				requests = append(requests, gatewaytest.Request{IP: ip, Method: "GET", Host: host, Path: "/", Headers: [][2]string{{"User-Agent", name}}})
				// The controller's allow comes before a snippet's deny.
				bySnippet := host == "snippet" && !(strings.HasPrefix(setting, "whitelist") && ip == stranger)
				wanted = append(wanted, bySnippet || strings.Contains(denied, host+":"+name))
			}
		}
		manifests := cluster + configMap(`allow-snippet-annotations: "true"`, setting)
		c := onNginx(t, manifests, nil)
		g, err := gatewaytest.Start("nginx", c.Files, c.Main)
		if err != nil {
			t.Fatal(err)
		}
		defer g.Stop()
		d, err := deploy.Pasted(manifests)
		if err != nil {
			t.Fatal(err)
		}
		decider, _ := gatewaytest.NewDecider(d.Server)
		for i, r := range requests {
			response, err := g.Send(r)
			if got := decider.Decide(r, 0); err != nil || got.Unknown || (response.Status == 403) != wanted[i] || (got.Class.Denied == 403) != wanted[i] {
				t.Errorf("with %q, %+v: nginx answers %d, and the policy %d: %v", setting, r, response.Status, got.Class.Denied, err)
			}
		}
	}
}
