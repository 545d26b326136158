package traefik

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/gatewaytest"
)

var firstSeed = flag.Int("seed", 0, "the seed of the first random configuration")

var configurations = flag.Int("configurations", 0, "how many random configurations to run on Traefik, which must be on the PATH")

// Without the flag there is no Traefik to compare with, so this only holds that each import is a policy that opens and decides.
func TestRandomConfigurationsAreDecidedAsTraefikDoes(t *testing.T) {
	deploy := func(input config.Input) (*config.Deployment, error) {
		input.Files = append(input.Files, input.Open("static.txt")...)
		return Deploy(input)
	}
	if *configurations > 0 {
		gatewaytest.Agreement(t, *firstSeed, *configurations, randomCase, deploy)
		return
	}
	for seed := range 40 {
		c, _ := randomCase(gatewaytest.NewDice(seed))
		d, err := deploy(c.Input())
		if err == nil {
			_, err = gatewaytest.NewDecider(d.Server)
		}
		if err != nil {
			t.Errorf("seed %d: %v\n%s", seed, err, c.Files[c.Main])
		}
	}
}

func randomCase(d gatewaytest.Dice) (gatewaytest.Case, []string) {
	text := "http:\n  services:\n    app: {loadBalancer: {servers: [{url: 'http://127.0.0.1:3000'}]}}\n  middlewares:\n"
	for _, name := range []string{"l0", "l1", "l2"} {
		text += fmt.Sprintf("    %s: {rateLimit: {average: 1, period: 1h, burst: %d, sourceCriterion: {%s}}}\n", name, 1+d.IntN(5), d.OneOf(
			"requestHost: true", "requestHeaderName: X-API-Key", "requestHeaderName: x-api-key", "requestHeaderName: X-Real-Ip", "requestHost: false",
			"requestHeaderName: X-Forwarded-For", "ipStrategy: {depth: 1}", "ipStrategy: {depth: 2}", "ipStrategy: {depth: 1, ipv6Subnet: 64}",
			"ipStrategy: {excludedIPs: [10.0.0.0/8], ipv6Subnet: 32}", "ipStrategy: {depth: 1, excludedIPs: [10.0.0.1]}", "ipStrategy: {ipv6Subnet: 48}",
		))
	}
	text += "    office: {ipAllowList: {sourceRange: [127.1.0.0/16, 198.51.100.0/24]" + d.OneOf("", ", ipStrategy: {depth: 1}") + "}}\n" +
		"    strip: {stripPrefix: {prefixes: [/api]}}\n    fixed: {headers: {customRequestHeaders: {X-API-Key: " + d.OneOf("same", "''") + "}}}\n" +
		"    moved: {redirectRegex: {regex: '^http://www[^/]*/login', replacement: 'http://other.test/'}}\n    busy: {inFlightReq: {amount: 50}}\n" +
		"    both: {chain: {middlewares: [" + d.OneOf("office", "l2", "strip") + ", l1]}}\n" +
		"  routers:\n    ready: {service: app, rule: 'Host(`ready`)', priority: 1000}\n"
	for i := range 2 + d.IntN(5) {
		chain := []string{"l0"}
		for i > 0 && (len(chain) == 1 || d.OneIn(2)) {
			chain = append(chain, d.OneOf("l0", "l1", "l2@file", "both", "both", "office", "strip", "fixed", "moved", "busy"))
		}
		text += fmt.Sprintf("    r%d: {service: app, rule: '%s', middlewares: [%s]%s}\n", i, randomRule(d, 2), strings.Join(chain[min(i, 1):], ", "),
			d.OneOf("", "", fmt.Sprint(", priority: ", 1+d.IntN(60))))
	}
	options := []string{"--entrypoints.web.forwardedheaders.trustedips=" + d.OneOf("127.0.0.0/8", "127.1.0.0/16", "192.0.2.1")}
	if d.OneIn(5) {
		options = append(options, "--entrypoints.web.http.middlewares=l2@file")
	}
	files := map[string]string{"dynamic.yml": text, "static.txt": strings.Join(options, "\n")}
	return gatewaytest.Case{Gateway: "traefik", Main: "dynamic.yml", Files: files, Requests: d.Requests(90)}, options
}

func randomRule(d gatewaytest.Dice, depth int) string {
	switch choice := d.IntN(6); {
	case depth > 0 && choice == 0:
		return "!(" + randomRule(d, depth-1) + ")"
	case depth > 0 && choice < 3:
		return randomRule(d, depth-1) + d.OneOf(" && ", " || ") + randomRule(d, depth-1)
	}
	return d.OneOf(
		"Host(`api.test`)", "Host(`WWW.test`)", "Host(`*.apps.test`)", "HostRegexp(`^[a-z]+\\.apps\\.test$`)", "HostRegexp(`apps`)", "HostRegexp(`^api\\.test$`)",
		"Path(`/login`)", "PathPrefix(`/api`)", "PathPrefix(`/api/`)", "PathPrefix(`/`)", "PathRegexp(`(?i)^/api/items$`)", "PathRegexp(`^/api/v`)",
		`Path("/health")`, "PathRegexp(`\\.css$`)", "Method(`POST`)", "Method(`get`)", "ClientIP(`127.1.0.0/16`)", "ClientIP(`127.2.0.9`)",
		"Header(`X-API-Key`, `pro_1`)", "HeaderRegexp(`X-API-Key`, `^pro_`)", "HeaderRegexp(`x-api-key`, `.+`)", "HeaderRegexp(`Cookie`, `sid=2`)",
		"HeaderRegexp(`X-Forwarded-For`, `10\\.0`)", "Query(`key`, `a`)", "Query(`key`)", "QueryRegexp(`key`, `^pro_`)", "QueryRegexp(`key`, `.*`)",
	)
}
