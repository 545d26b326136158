package haproxy

import (
	"fmt"
	"strings"
	"testing"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/gatewaytest"
)

const (
	rates    = "stick-table type ipv6 size 1m expire 1m store http_req_rate(10s)\n"
	texts    = "stick-table type string len 64 size 1m expire 1m store http_req_rate(10s)\n"
	tracks   = "http-request track-sc0 src\n"
	denies   = "http-request deny deny_status 429 if { sc_http_req_rate(0) gt 20 }\n"
	byHeader = "http-request track-sc0 req.hdr(X-Key)\n"
	quota    = "stick-table type ipv6 size 1m expire 1d store http_req_cnt\nacl over src,table_http_req_cnt gt 9\n"
)

var deploy = gatewaytest.Reader(Deploy)

func TestTrapsAreRaisedOnlyWhereTheyAreTrue(t *testing.T) {
	deploy.Expect(t, map[string]string{
		rates + tracks + denies: `refusals_count@3 no_retry_after@3 proxy_address@2 !status !counts_more "scope":"ip" "counts":"all"`,
		rates + tracks + "http-request deny unless { sc0_http_req_rate le 20 }":                `status@3 "limit":20`,
		rates + tracks + "http-request deny if { sc0_http_req_rate gt 90 }\n" + denies:         `!status "limit":90 "limit":20`,
		rates + "http-request deny if { src_http_req_rate gt 19 }\n" + tracks:                  `!refusals_count "limit":20 !"counts"`,
		rates + tracks + "http-request deny if { path /a } { sc0_http_req_rate gt 20 }":        "counts_more@2",
		rates + tracks + "http-request deny if !{ src 10.0.0.0/8 } { sc0_http_req_rate gt 2 }": `!counts_more !"budget"`,
		texts + byHeader + denies: "empty_key@2 !key_cut",
		texts + "http-request deny unless { hdr(x-key) -m found }\n" + byHeader + denies: "!empty_key",
		texts + byHeader + tracks + denies:                                               `!empty_key !slot_taken "plans":["anonymous"]`,
		texts + "http-request track-sc0 req.hdr(Authorization)\n" + denies:               "key_cut@1",
		texts + tracks + byHeader + denies:                                               "slot_taken@3",
		texts + "http-request track-sc0 var(txn.who)\n" + denies:                         "unset_variable@2",
		rates + "http-request track src\n" + denies:                                      "never_fires@3",
		rates + tracks + "http-request deny if { sc0_conn_cur gt 2 }":                    "never_fires@3",
		rates + "http-request track-sc0 hdr(X-Real-IP)\n" + denies:                       "ipv6_only@2",
		"bind :::80\n" + strings.Replace(rates, "ipv6", "ip", 1) + tracks + denies:       "ipv4_only@2",
		"bind :80\n" + strings.Replace(rates, "ipv6", "ip", 1) + tracks + denies:         "!ipv4_only",
		strings.Replace(rates, "ipv6", "ipv4", 1) + tracks + denies:                      "bad_type@1 does_not_start@1",
		strings.Replace(rates, "10s", "10", 1) + tracks + denies:                         "no_unit@1",
		strings.Replace(rates, "expire 1m", "expire 5s", 1) + tracks + denies:            `expires_early@1 "forget_after":"5s"`,
		strings.Replace(rates, "store", "\\\n store", 1) + tracks + denies:               "continued@1 refusals_count@4",
		quota + tracks + "http-request deny if over":                                     "count_never_ends@4 !refusals_count",
		quota + "http-request track-sc0 src unless over\nhttp-request deny if over":      `!count_never_ends !refusals_count "lockout":"1d" !"unknown"`,
	})
}

func TestWhatCannotBeToldIsUnknownOrAnError(t *testing.T) {
	const usual = rates + tracks + denies
	unset := config.MarkUnset("NAME")
	connections := "stick-table type ip size 1k store conn_rate(10s)\ntcp-request session track-sc0 src\n"
	deploy.Expect(t, map[string]string{
		usual + "http-request lua.limit if { path /a }":                                                                               `script@4 "unknown":[{"when":{"value"`,
		usual + "http-request deny if { sc_http_err_rate(0) gt 5 }":                                                                   "counter@4",
		usual + "http-request deny if { sc0_get_gpc0 gt 0 }":                                                                          "ban@4",
		"http-request allow if { path_reg ^/(?!a) }\n" + usual:                                                                        "unknown_pattern@1",
		usual + "http-request deny if { path_reg ^/(?!a) }":                                                                           `!"unknown"`,
		"http-request allow if { src -f office.lst }\n" + usual:                                                                       "no_file@1",
		rates + ".if defined(A)\n" + tracks + ".endif\n" + denies:                                                                     "conditional_block@2",
		connections + "tcp-request session reject if { sc0_conn_rate gt 2 }":                                                          `connections@3 !"algorithm"`,
		"http-request allow if { src " + unset + " }\n" + usual:                                                                       "unset@1",
		usual + "server one " + unset + "\nhttp-request set-header A " + unset:                                                        `!"unknown" !error`,
		strings.Replace(usual, "20", unset, 1):                                                                                        `error "NAME"`,
		strings.Replace(usual, "10s", unset, 1):                                                                                       `error "NAME"`,
		"listen a\nbind :80\nserver b abns@b\n" + usual + "frontend b\nbind abns@b\n" + usual:                                         "passed_on@1",
		"mode tcp\n" + strings.Replace(connections, "session", "content", 1) + "tcp-request content reject if { sc0_conn_rate gt 2 }": "connections@4",
		"setenv N 7\n" + strings.Replace(usual, "20", `"$N"`, 1):                                                                      `"limit":7`,
		tracks + denies: `error "haproxy.no_table"`,
		rates + tracks:  `error "haproxy.no_limit"`,
		rates + tracks + "http-request deny if fast":                                                                                `error "haproxy.unknown_acl"`,
		rates + tracks + "http-request deny if {sc_http_req_rate(0) gt 20}":                                                         `error "haproxy.bad_braces"`,
		rates + tracks + "http-request deny if { sc_http_req_rate(0) > 20 }":                                                        `error "haproxy.bad_comparison"`,
		"http-request set-header Authorization hunter2\nstats auth a:hunter2\n" + usual + "http-request deny if { hdr(a) hunter2 }": `!hunter2"`,
	})
}

func TestFrontendsAreToldApartByThePortInHost(t *testing.T) {
	deploy.Expect(t, map[string]string{
		"frontend inner\nbind :8443\n" + rates + tracks + denies + "frontend outer\nbind :443 ssl\n" +
			"http-request redirect scheme https unless { ssl_fc }\n" + rates + tracks + denies: `main_frontend@6 other_frontend@1 "suffix":[":8443"]`,
	})
}

// layouts are the ways in which people write many sites, each with a limit of two.
var layouts = map[string]func(site int) (frontend, rest string){
	"a backend for each host": func(i int) (string, string) {
		return fmt.Sprintf("use_backend b%d if { hdr(host) -i s%d.test }\n", i, i),
			fmt.Sprintf("backend b%d\nserver a 127.0.0.1:1\n", i) + rates + tracks + strings.Replace(denies, "20", "2", 1)
	},
	"a table for each path": func(i int) (string, string) {
		return fmt.Sprintf("acl r%[1]d path_beg /r%[1]d/\nhttp-request track-sc0 src table t%[1]d if r%[1]d\n"+
			"http-request deny deny_status 429 if r%[1]d { sc0_http_req_rate gt 2 }\n", i), fmt.Sprintf("backend t%d\n", i) + rates
	},
	"a backend for each pattern": func(i int) (string, string) {
		return fmt.Sprintf("use_backend b%d if { hdr_dom(host) -i s%d.test }\n", i, i),
			fmt.Sprintf("backend b%d\nserver a 127.0.0.1:1\n", i) + rates + tracks + strings.Replace(denies, "20", "2", 1)
	},
}

func manySites(layout string, sites int) string {
	var frontend, rest strings.Builder
	for i := range sites {
		own, more := layouts[layout](i)
		frontend.WriteString(own)
		rest.WriteString(more)
	}
	return "frontend web\n" + frontend.String() + rest.String()
}

func TestHundredsOfSitesFitOnePolicy(t *testing.T) {
	for layout := range layouts {
		t.Run(layout, func(t *testing.T) {
			deploy.Scales(t, func(sites int) string { return manySites(layout, sites) }, func(site int) gatewaytest.Request {
				return gatewaytest.Request{Host: fmt.Sprintf("s%d.test", site), Path: fmt.Sprintf("/r%d/", site)}
			})
		})
	}
}

func BenchmarkManySites(b *testing.B) {
	for layout := range layouts {
		for _, sites := range []int{500, 2000} {
			text := manySites(layout, sites)
			b.Run(fmt.Sprint(layout, "/", sites), func(b *testing.B) {
				for b.Loop() {
					if _, err := deploy.Pasted(text); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
