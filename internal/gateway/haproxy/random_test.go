package haproxy

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ratescope/internal/gateway/gatewaytest"
)

var firstSeed = flag.Int("seed", 0, "the seed of the first random configuration")

var configurations = flag.Int("configurations", 48, "how many random configurations to run on HAProxy")

func TestRandomConfigurationsAreDecidedAsHAProxyDoes(t *testing.T) {
	gatewaytest.Agreement(t, *firstSeed, *configurations, randomCase, Deploy)
}

// generator writes a configuration whose limits answer 429 or 503, or close the connection, and whose other rules never do.
type generator struct {
	gatewaytest.Dice
	tables []string
	acls   []string
}

func randomCase(d gatewaytest.Dice) (gatewaytest.Case, []string) {
	g := &generator{Dice: d}
	text := "defaults\n mode http\n timeout connect 1m\n timeout client 1m\n timeout server 1m\nfrontend web\n bind :8080\n" + g.rules(true)
	backends := ""
	for i := range d.IntN(3) {
		text += fmt.Sprintf(" use_backend b%d if %s\n", i, g.condition())
	}
	if d.OneIn(6) {
		text += " use_backend %[req.hdr(host),lower,map(backends.map)]\n"
	}
	for _, name := range []string{"b0", "b1", "app"} {
		if backends += "backend " + name + "\n server one 127.0.0.1:3000\n"; d.OneIn(2) {
			backends += g.rules(false)
		}
	}
	text += " default_backend app\n" + backends + "backend full\n http-request deny deny_status 429\n" + strings.Join(g.tables, "")
	return gatewaytest.Case{Gateway: "haproxy", Main: "haproxy.cfg", Requests: d.Requests(70), Files: map[string]string{
		"haproxy.cfg": text, "office.lst": "# Ours\n127.1.1.0/24\n198.51.100.2\n", "paths.lst": "/login\n/api/export\n",
		"rates.map": "/api/ 3\n/api/export 1\n/login 2\n", "keys.map": "pro_1 pro\npro_2 pro\nfree_1 free\npro_1 free\n",
		"plans.map": "pro 5\nfree 2\n", "nets.map": "127.0.0.0/8 4\n127.1.0.0/16 2\n127.1.0.2 1\n", "backends.map": "api.test b0\nwww.test b1\na.apps.test none\n",
	}}, nil
}

func (g *generator) test() string {
	return g.OneOf(
		"path /login", "path_beg /api/", "path_beg -i /api", "path_end .css", "path_sub export", "path_dir api", "path_reg ^/api/v[0-9]+/",
		"path_beg -f paths.lst", "path,url_dec -m beg /login", "path,lower -m str /api/items", "url_beg /login?", "base_beg api.test/api",
		"path_len gt 10", "path,field(2,/) -m str api", "path,word(2,/) -m str items", "path,regsub(^/api,) -m beg /items", "query -m sub x=",
		"hdr(host) -i api.test", "hdr_end(host) .apps.test", "hdr_dom(host) -i api.test", "hdr_beg(host) www.", "req.hdr(host),field(1,:) -i api.test",
		"method POST DELETE", "src 127.1.0.0/16", "src -f office.lst", "src 198.51.100.0/255.255.255.0 2001:db8::/64",
		"req.hdr(X-API-Key) -m found", "hdr_beg(x-api-key) pro_", "req.fhdr(X-API-Key) -m beg -i pro_", "req.hdr(X-API-Key,1) -m str free_1",
		"req.hdr_cnt(X-API-Key) gt 0", "req.hdr_cnt(X-API-Key) gt 1", "req.hdr(X-API-Key),lower -m beg pro_", "req.hdr(X-API-Key) -m len 0",
		"req.hdr(X-API-Key,-1),map(keys.map) -m str pro", "req.hdr(X-API-Key,-1),field(2,:) -m found", "req.hdr(X-API-Key,-1),word(2,:) -m found",
		"hdr_sub(user-agent) -i monitor", "hdr_ip(X-Forwarded-For) 10.0.0.0/8", "req.hdr(X-Tier) -m str pro",
		"req.cook(sid) -m found", "cook(sid) 1", "url_param(key) -m found", "urlp_beg(key) pro_", "var(txn.plan) -m str pro", "var(txn.plan) -m found",
	)
}

func (g *generator) operand() string {
	operand := "{ " + g.test() + " }"
	if g.OneIn(3) {
		operand = g.OneOf(append(g.acls, "METH_GET", "METH_POST")...)
	}
	return g.OneOf("", "", "!") + operand
}

func (g *generator) condition() string {
	if g.OneIn(3) {
		return g.operand() + g.OneOf(" ", " || ", " or ") + g.operand()
	}
	return g.operand()
}

func (g *generator) maybeIf() string {
	if g.OneIn(2) {
		return ""
	}
	return g.OneOf(" if ", " if ", " unless ") + g.condition()
}

// rules shuffles some limits with other rules. Only now and then does a threshold come before its track.
func (g *generator) rules(isFrontend bool) string {
	var text string
	g.acls = nil
	for range g.IntN(4) {
		name := g.OneOf("one", "two", "three")
		text, g.acls = text+" acl "+name+" "+g.test()+"\n", append(g.acls, name)
	}
	var lines []string
	for range g.IntN(4) {
		lines = append(lines, "http-request "+g.other())
	}
	for range 1 + g.IntN(3) {
		at := 0
		for _, line := range g.limit(isFrontend) {
			at += g.IntN(len(lines) - at + 1)
			lines = slices.Insert(lines, at, line)
			at++
		}
	}
	return text + " " + strings.Join(lines, "\n ") + "\n"
}

func (g *generator) other() string {
	if g.OneIn(3) {
		return g.OneOf("deny", "allow", "return status 204", "redirect location /elsewhere") + " if " + g.operand() + " " + g.operand()
	}
	return g.OneOf(
		"set-src hdr_ip(X-Forwarded-For,-1) if { src 127.1.0.0/16 }", "set-src hdr(X-Forwarded-For)"+g.maybeIf(), "set-src hdr_ip(X-Forwarded-For,1)",
		"set-var(txn.plan) req.hdr(X-API-Key),map(keys.map)", "set-var(txn.plan) str(pro)"+g.maybeIf(), "unset-var(txn.plan)"+g.maybeIf(),
		"set-var(txn.who) src", "set-var(txn.who) req.fhdr(X-API-Key)"+g.maybeIf(), "set-var-fmt(txn.who) %[method]:%[url_param(key)]",
		"set-header X-Tier pro"+g.maybeIf(), "set-header X-API-Key %[url_param(key)] if { url_param(key) -m found }", "del-header X-API-Key"+g.maybeIf(),
		"set-path /api%[path]"+g.maybeIf(), `replace-path ^/api(/.*) \1`,
	)
}

var keysByType = map[string][]string{
	"ip":   {"src", "src", "src,ipmask(24)", "req.hdr_ip(X-Forwarded-For,-1)", "req.hdr(X-Forwarded-For)"},
	"ipv6": {"src", "src", "src,ipmask(16,64)", "hdr_ip(X-Forwarded-For,1)", "req.hdr(X-Forwarded-For)"},
	"string len 8": {
		"req.hdr(X-API-Key)", "req.fhdr(X-API-Key)", "url_param(key)", "req.cook(sid)", "path", "str(all)", "req.hdr(X-API-Key),lower", "http_auth_bearer",
	},
	"string len 64": {"src", "req.hdr(X-API-Key)", "var(txn.who)", "src,concat(_,txn.who)", "base", "hdr(host)", "req.hdr(X-API-Key),field(1,_)"},
	"binary len 20": {"base32+src", "url32+src", "req.fhdr(Authorization),sha1"},
	"integer":       {"int(1)", "base32", "req.hdr(X-API-Key),crc32"},
}

func (g *generator) limit(isFrontend bool) (lines []string) {
	kind := g.OneOf("ip", "ipv6", "ipv6", "string len 8", "string len 64", "binary len 20", "integer")
	table, key, slot := fmt.Sprint("t", len(g.tables)), g.OneOf(keysByType[kind]...), g.IntN(3)
	counter := g.OneOf("http_req_rate", "http_req_rate", "http_req_rate", "http_req_cnt", "conn_rate")
	g.tables = append(g.tables, "backend "+table+"\n stick-table type "+kind+" size 1k expire 3h store http_req_rate(1h),http_req_cnt,conn_rate(1h)\n")
	track, scope := fmt.Sprintf("http-request track-sc%d %s table %s", slot, key, table), ""
	if g.OneIn(2) {
		scope = " " + g.operand()
	}
	read, where := g.OneOf(fmt.Sprintf("sc_%s(%d)", counter, slot), fmt.Sprintf("sc%d_%s", slot, counter)), g.maybeIf()
	switch {
	case g.OneIn(4):
		read, where = fmt.Sprintf("%s,table_%s(%s)", key, counter, table), strings.TrimSuffix(" if"+scope, " if")
		if strings.Contains(key, "hdr") || strings.Contains(key, "(key)") || strings.Contains(key, "cook") {
			lines, read = []string{"http-request set-var(txn." + table + ") " + read}, "var(txn."+table+") -m int"
		}
		if g.OneIn(2) {
			return append(append(lines, g.deny(read, scope)...), track+where)
		}
	case g.OneIn(8) && key == "src" && isFrontend:
		track, where = strings.Replace(track, "http-request", "tcp-request "+g.OneOf("connection", "session", "content"), 1), ""
	case g.OneIn(12) && key == "src":
		return []string{strings.Replace(track, "http-request", "tcp-request content", 1), "tcp-request content reject if { " + read + " gt 2 }"}
	case g.OneIn(6):
		lines = []string{fmt.Sprintf("http-request track-sc%d %s table %s%s", slot, g.OneOf(keysByType[kind]...), table, g.maybeIf())}
	case g.OneIn(20):
		past := fmt.Sprintf("{ %s,table_http_req_cnt(%s) gt 2 }", key, table)
		return []string{track + " unless " + past, "http-request deny deny_status 429 if " + past}
	}
	lines = append([]string{track + where}, lines...)
	if isFrontend && g.OneIn(12) && !strings.Contains(read, " ") {
		return append(lines, "use_backend full if { "+read+" gt 2 }"+scope)
	}
	for range 1 + g.IntN(2) {
		if lines = append(lines, g.deny(read, scope)...); !strings.Contains(read, "table_") && !strings.Contains(read, "var(") {
			scope = " " + g.operand()
		}
	}
	return lines
}

func (g *generator) deny(read, scope string) []string {
	refuse := "http-request " + g.OneOf("deny deny_status 429", "deny deny_status 429", "deny status 503", "return status 429", "reject")
	most := 1 + g.IntN(4)
	switch expression, _, _ := strings.Cut(read, " "); g.IntN(6) {
	case 0:
		return []string{
			"http-request set-var(req.most) " + g.OneOf("path,map_beg(rates.map,4)", "path,map_beg_int(rates.map)", "src,map_ip(nets.map,3)", "int(2)",
				"req.hdr(X-API-Key),map(keys.map,free),map_str_int(plans.map,1)"),
			"http-request set-var(req.seen) " + expression,
			refuse + " if" + scope + g.OneOf(" { var(req.most),sub(req.seen) lt 0 }", " { var(req.seen),sub(req.most) gt 0 }"),
		}
	case 1:
		return []string{fmt.Sprintf("%s if%s { %s ge %d }", refuse, scope, read, most+1)}
	}
	return []string{fmt.Sprintf("%s if { %s gt %d }%s", refuse, read, most, scope)}
}
