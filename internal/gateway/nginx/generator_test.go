package nginx

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"ratescope/internal/gateway/gatewaytest"
)

// generator writes a random configuration and requests for it. Rates are so slow that no token returns during a run.
type generator struct {
	*rand.Rand
	files map[string]string
	// variables are those that maps and geo blocks have defined so far, with the results that they can have.
	variables []variable
	zones     []string
}

type variable struct {
	name    string
	results []string
}

func (g *generator) pick(options ...string) string { return options[g.IntN(len(options))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) sometimes(percent int, text string) string {
	if g.chance(percent) {
		return text
	}
	return ""
}

func (g *generator) some(most int, options ...string) []string {
	g.Shuffle(len(options), func(i, j int) { options[i], options[j] = options[j], options[i] })
	return options[:g.IntN(min(most, len(options))+1)]
}

// perhapsIncluded moves lines to a file of their own.
func (g *generator) perhapsIncluded(lines string) string {
	if !g.chance(15) {
		return lines
	}
	name := fmt.Sprintf("parts/%d.conf", len(g.files))
	g.files[name] = lines
	return "include " + name + ";\n"
}

func generate(seed uint64) gatewaytest.Case {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1)), files: map[string]string{"none/index.php": "", "none/index.html": "", "none/api-error.html": ""}}
	text := "events {}\nhttp {\nupstream app { server 127.0.0.1:3000; }\nroot none;\nuninitialized_variable_warn off;\n"
	for range g.IntN(5) {
		text += g.table()
	}
	for i := range 1 + g.IntN(4) {
		g.zones = append(g.zones, fmt.Sprint("z", i))
		text += fmt.Sprintf("limit_req_zone %s zone=z%d:1m rate=%dr/m;\n", g.key(), i, 1+g.IntN(2))
	}
	text += "limit_conn_zone $binary_remote_addr zone=open:1m;\n" + g.settings(20)
	withDefault := g.IntN(6)
	for i := range 1 + g.IntN(4) {
		text += g.perhapsIncluded(g.server(i == withDefault))
	}
	// Variables that only some blocks give a value must still be known.
	text += "server { listen 8080; server_name unused.invalid; set $mine ''; location ~ (?<part>x) { } }\n"
	g.files["nginx.conf"] = text + "}\n"
	return gatewaytest.Case{Main: "nginx.conf", Files: g.files, Requests: g.requests()}
}

var mapEntries = map[string][]string{
	"$http_x_api_key":       {`""`, "pro_1", "FREE_1", "~^pro_", "~*^ENT_", `~^(?<tier>[a-z]+)_\d$`, `~_(\d)$`, "~.*", `"~^(?!pro)\w+2"`, `~(.)\1`},
	"$request_method":       {"POST", "get", "~^(PUT|DELETE)$", "HEAD"},
	"$uri":                  {"/login", "~^/api/", `~*\.PHP$`, `~^/(\w+)/`, "/A"},
	"$request_uri":          {"/login", "~^/api/", `~\?.*key=`, "~^/a/b"},
	"$cookie_sid":           {`""`, "one", "~^t"},
	"$arg_key":              {`""`, "k1", "~2$"},
	"$remote_addr":          {"127.1.0.1", `~^127\.2\.`, `~^(\d+\.\d+)\.`, "10.0.0.1"},
	"$host":                 {"a.test", "*.a.test", ".b.test", "www.*", `~^(\w+)\.c\.test$`},
	"$request_method:$uri":  {"POST:/login", "~^GET:/api", "~:/a"},
	"$http_x_forwarded_for": {`""`, `~^([^,]+)`, "10.0.0.1"},
}

func (g *generator) table() string {
	v := variable{name: fmt.Sprint("$v", len(g.variables))}
	results := [][]string{{"0", "1"}, {"free", "pro", "staff"}, {`""`, "$binary_remote_addr"}, {`""`, "$http_x_api_key", "$binary_remote_addr", "all"}}[g.IntN(4)]
	head, keys, lines := "map ", []string{}, ""
	switch {
	case g.chance(25):
		head, results = "geo "+g.sometimes(20, "$http_x_real_ip "), []string{"0", "1", "pro"}
		if keys = []string{"127.1.0.0/16", "127.1.0.1", "127.0.0.0/8", "127.2.0.0/24", "10.0.0.0/8", "10.0.0.2/32"}; g.chance(20) {
			lines, keys = "ranges;\n", []string{"127.1.0.2-127.2.0.0", "10.0.0.0-10.0.0.1", "127.2.0.1-127.2.0.9"}
		} else if head == "geo " && g.chance(20) {
			lines = "proxy 127.9.0.0/16;\n" + g.sometimes(50, "proxy_recursive;\n")
		}
	case g.variables != nil && g.chance(60):
		from := g.variables[g.IntN(len(g.variables))]
		head, keys = head+from.name+" ", append(keys, from.results...)
	default:
		from := g.pick("$http_x_api_key", "$http_x_api_key", "$request_method", "$uri", "$request_uri", "$cookie_sid", "$arg_key",
			"$remote_addr", "$host", "$request_method:$uri", "$http_x_forwarded_for")
		head, keys = head+from+" ", append(keys, mapEntries[from]...)
		if from == "$host" {
			lines = "hostnames;\n"
		}
	}
	entries := ""
	for _, key := range g.some(4, keys...) {
		result := g.pick(results...)
		if strings.Contains(key, "<tier>") {
			result = "$tier"
		} else if strings.Contains(key, "(") && !strings.Contains(key, "(?!") && g.chance(60) {
			result = "x$1"
		}
		entries += key + " " + result + ";\n"
	}
	if lines == "" {
		entries = g.perhapsIncluded(entries)
	}
	for _, result := range results {
		if result[0] != '$' {
			v.results = append(v.results, result)
		}
	}
	g.variables = append(g.variables, v)
	return head + v.name + " {\n" + lines + g.sometimes(80, "default "+g.pick(results...)+";\n") + entries + "}\n"
}

func (g *generator) key() string {
	if g.variables != nil && g.chance(60) {
		return g.variables[len(g.variables)-1-g.IntN(min(2, len(g.variables)))].name + g.sometimes(15, g.pick("$host", ":$remote_addr"))
	}
	return g.pick("$binary_remote_addr", "$binary_remote_addr", "$remote_addr", "$http_x_api_key", "$cookie_sid", "$arg_key", "$server_name",
		"$host$binary_remote_addr", "$binary_remote_addr$uri", `"$http_x_api_key:$arg_key"`, "$http_x_api_key$arg_key", "$mine", "$part",
		"$request_uri", "everyone", "$http_x_forwarded_for", "$request_method$remote_addr")
}

// settings are the lines that any block may have.
func (g *generator) settings(limited int) (text string) {
	if g.chance(limited) {
		for _, zone := range g.some(3, g.zones...) {
			text += "limit_req zone=" + zone + g.pick("", " burst=1 nodelay", " burst=2 nodelay", " burst=3 delay=3") + ";\n"
		}
	}
	text += g.sometimes(20, "limit_req_status "+g.pick("429", "403", "503")+";\n")
	text += g.sometimes(6, "limit_req_dry_run "+g.pick("on", "off")+";\n") + g.sometimes(5, "limit_conn open 1;\n")
	text += g.sometimes(12, "error_page "+g.pick("429 503", "403 404", "404", "418 401", "503")+g.pick("", " =", " =429", " =200")+" "+
		g.pick("@app", "@busy", "/login", "/api-error.html", "https://a.test/")+";\n")
	if g.chance(10) {
		text += "set_real_ip_from 127.9.0.0/16;\n" + g.sometimes(50, "set_real_ip_from 10.0.0.2;\n") +
			g.sometimes(70, "real_ip_header "+g.pick("X-Forwarded-For", "CF-Connecting-IP")+";\n") + g.sometimes(40, "real_ip_recursive on;\n")
	}
	return g.perhapsIncluded(text)
}

func (g *generator) server(isDefault bool) string {
	names := g.some(3, "a.test", "B.test", "*.a.test", "*.x.a.test", ".b.test", "www.*", "www.a.*", `~^(\w+)\.c\.test$`, `~^api\d?\.`, "_", "api.a.test")
	text := "server {\nlisten 8080" + map[bool]string{true: " default_server"}[isDefault] + ";\n"
	if len(names) > 0 {
		text += "server_name " + strings.Join(names, " ") + ";\n"
	}
	text += g.settings(35) + g.script(15) + g.locations("", 0)
	text += "location @app {\n" + g.settings(50) + "proxy_pass http://app;\n}\n"
	return text + "location @busy {\n" + g.pick("return 429 slow;", "return 429;", "return 200 ok;", "return 302 /;") + "\n}\n}\n"
}

func (g *generator) locations(within string, depth int) (text string) {
	heads := []string{"/", "/api/", "/api", "/api/v1/", "= /login", "/login", "= /", "/a", "/a/b/", "/static/", "= /api/v1/", "/old/"}
	expressions := []string{`~ \.php$`, `~* \.(CSS|png)$`, `~ ^/api/v\d+/`, `~ ^/(?<part>[a-z]+)/b`, "~ /b", `~ ^/(?!api|a/)\w+/`, `~ (?<!v1)/items$`, "~ ^/login/?$"}
	for _, head := range g.some(7-3*depth, append(heads, expressions...)...) {
		path, isPlain := strings.TrimPrefix(head, "= "), head[0] != '~'
		if isPlain && (!strings.HasPrefix(path, within) || within == "~") {
			continue
		}
		body := g.settings(55) + g.script(25) + g.sometimes(4, "internal;\n") + g.sometimes(5, "allow 127.1.0.0/16;\ndeny all;\n")
		body += g.sometimes(4, "limit_except GET { "+g.pick("deny all;", "allow all;")+" }\n")
		if g.chance(25) {
			body += "try_files $uri " + g.sometimes(30, "/nowhere ") + g.pick("@app", "/index.php?$args", "/index.php$is_args$args", "=404", "/login") + ";\n"
		}
		body += g.sometimes(80, "proxy_pass http://app;\n")
		if depth < 2 && head[0] != '=' && g.chance(40) {
			body += g.locations(map[bool]string{true: path, false: "~"}[isPlain], depth+1)
		}
		text += "location " + g.sometimes(map[bool]int{true: 25}[head[0] == '/'], "^~ ") + head + " {\n" + body + "}\n"
	}
	return text
}

func (g *generator) script(percent int) (text string) {
	for g.chance(percent) {
		if !g.chance(55) {
			text += g.action()
			continue
		}
		tests := []string{`$http_x_api_key = ""`, "$request_method != POST", "$arg_key", "$uri ~ ^/api/(v.)", `$http_x_api_key !~* ^PRO`, "$mine = 1",
			"$host = a.test", "$cookie_sid ~ o", "$remote_addr = 127.1.0.1", "!-f $request_filename"}
		for _, v := range g.variables {
			tests = append(tests, v.name, v.name+" = "+g.pick(v.results...))
		}
		text += "if (" + g.pick(tests...) + ") {\n" + g.action() + "}\n"
	}
	return text
}

func (g *generator) action() string {
	flag := g.pick(" last", " last", " break", "", " permanent")
	return g.pick(
		"return "+g.pick("403", "404", "418", "200 ok", "401 no", "301 /", "444"),
		"set $mine "+g.pick("1", "$http_x_api_key", "$remote_addr", `""`, "${mine}1"), "set $mine 1", "break",
		"rewrite ^/old/(.*)$ /api/$1"+flag, "rewrite ^/a$ /login"+flag, `rewrite ^/a/(\w+) /index.php?key=$1`+g.pick("", "?")+flag,
		"rewrite ^/api/v1(/.*) $1"+flag, "rewrite ^ /static/x"+flag,
	) + ";\n"
}

// requests repeats a few kinds of request, each with small changes, so that counters run out and are told apart.
func (g *generator) requests() (requests []gatewaytest.Request) {
	changes := []func(*gatewaytest.Request){
		func(r *gatewaytest.Request) {
			r.IP = g.pick("127.1.0.1", "127.1.0.2", "127.2.0.1", "127.9.0.1", "127.9.0.1")
		},
		func(r *gatewaytest.Request) { r.Method = g.pick("GET", "GET", "POST", "PUT", "HEAD") },
		func(r *gatewaytest.Request) {
			r.Host = g.pick("a.test", "A.Test:8080", "b.test", "m.b.test.", "api.a.test", "y.x.a.test", "www.a.org", "www.z", "q.c.test", "api2.c.test", "other")
		},
		func(r *gatewaytest.Request) {
			r.Path = g.pick("/", "/api", "/api/", "/api/items", "/api/v1", "/api/v1/", "/api/v1/items", "/api/v2/x.php", "/api/v1/login", "/login", "/login/",
				"/Login", "//login", "/%6cogin", "/x/../login", "/a", "/ab", "/a/b", "/a/b/c", "/a/b/c.php", "/static/x.css", "/static/b", "/x.PNG",
				"/old/v1/items", "/old/x", "/old", "/index.php", "/shop/items") + g.sometimes(35, g.pick("?key=k1", "?KEY=k2", "?a=1&key=k2", "?key=", "?key=pro_1"))
		},
		func(r *gatewaytest.Request) {
			r.Headers = nil
			for _, header := range [][2]string{
				{"X-API-Key", g.pick("pro_1", "PRO_1", "pro_2", "free_1", "ent_2", "aa", "0")}, {"Cookie", g.pick("sid=one", "a=b; SID=two", "xsid=one")},
				{"X-Forwarded-For", g.pick("10.0.0.1", "10.0.0.1, 10.0.0.2", "127.1.0.1, 127.9.0.5", "junk", "junk, 10.0.0.2", "2001:db8::1", "10.0.0.1:80")},
				{g.pick("X-Real-IP", "CF-Connecting-IP"), g.pick("10.0.0.1", "10.0.0.2", "127.1.0.1", "junk")},
			} {
				if g.chance(55) {
					r.Headers = append(r.Headers, header)
				}
			}
		},
	}
	for range 20 {
		var r gatewaytest.Request
		for _, change := range changes {
			change(&r)
		}
		for range 6 {
			if requests = append(requests, r); g.chance(40) {
				changes[g.IntN(len(changes))](&r)
			}
		}
	}
	return requests
}
