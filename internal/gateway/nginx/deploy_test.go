package nginx

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ratescope/internal/gateway/config"
)

// met names the limits that a request meets, or gives "?" where they are unknown.
func met(t *testing.T, d *config.Deployment, written string) string {
	class := mustDecider(t, d).Decide(request(written), 0).Class
	if class.Unknown != nil {
		return "?"
	}
	var names []string
	for _, limit := range class.Limits {
		names = append(names, d.Server.Limits[limit.Rule].Name)
	}
	return strings.Join(names, " ")
}

func TestOnlyTheRequestsThatSomethingUnreadCanChangeAreUnknown(t *testing.T) {
	const app = "proxy_pass http://app;"
	for text, want := range map[string]map[string]string{
		useZone + "location /a { access_by_lua_file a.lua; }":                                                {"/a": "?", "/b": "a"},
		useZone + "location /a { log_by_lua_block { say('}') } }":                                            {"/a": "a"},
		useZone + "location /a { include guard.conf; } location /b { include proxy.conf; }":                  {"/a": "?", "/b": "a"},
		`location ~ (?<!v1)/items$ {` + useZone + "}":                                                        {"/v2/items": "?", "/v2/other": ""},
		`location ~ ^/(?!api/) {` + useZone + app + "}":                                                      {"/api/a": "", "/b": "a"},
		"location / { try_files $uri @app; } location @app {" + useZone + app + "}":                          {"/logo.txt": "?", "/search": "a"},
		"location /a/" + config.MarkUnset("ID") + " {" + useZone + "}":                                       {"/a/b": "?", "/b": ""},
		"server_name " + config.MarkUnset("HOST") + "; " + useZone + "root " + config.MarkUnset("DIR") + ";": {"/a": "a"},
		"server { listen 80; return 301 https://a.test; } server { listen 443 ssl;" + useZone + "}":          {"/a": "a"},
		"server { listen 80; } server { listen 8080;" + useZone + "}":                                        {"/a": "", "a.test:8080/a": "a"},
		`map "$request_method:$uri" $k { POST:/login $remote_addr; ~^PUT:/a/ $remote_addr; }
			limit_req_zone $k zone=b:1m rate=1r/s; limit_req zone=b;` + app: {"POST /login": "b", "/login": "", "PUT /a/b": "b", "PUT /b": ""},
	} {
		d := mustDeploy(t, aZone+text)
		for written, limits := range want {
			if got := met(t, d, written); got != limits {
				t.Errorf("%s\n%s meets %q, want %q", text, written, got, limits)
			}
		}
	}
}

func TestAPlaceholderInALimitIsNamed(t *testing.T) {
	unset := config.MarkUnset("WANTED")
	for _, text := range []string{"limit_req zone=a burst=" + unset + ";", unset + " limit_req zone=a;", useZone + "limit_req_status " + unset + ";"} {
		if _, err := deployText(aZone + text); err == nil || !strings.Contains(err.Error(), "placeholder WANTED") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

// Each text follows a zone on line 1. A trap with ! must not be raised, and one with + must be gone once its edits are made.
func TestTrapsAreRaisedOnlyWhereTheyAreTrue(t *testing.T) {
	keyed := func(key string) string {
		return "limit_req_zone " + key + " zone=b:1m rate=2r/s;\nlimit_req zone=b burst=1 nodelay;\n"
	}
	for text, wanted := range map[string]string{
		useZone:                               "+default_limit_req_status@2 no_retry_after@2 proxy_address@1 !no_burst !holds",
		"limit_req zone=a;":                   "no_burst@2",
		"limit_req zone=a burst=4;":           "+holds@2",
		"limit_req zone=a burst=0;":           "+zero_parameter@2",
		useZone + "add_header Retry-After 1;": "+not_always@3",
		useZone + "add_header Retry-After 1 always;\nlocation /a { add_header A b; }":       "header_hidden@4",
		useZone + "limit_req_dry_run on;":                                                   "+dry_run@3 !default_limit_req_status",
		"location / {\n" + useZone + "return 200; }":                                        "return_first@4",
		useZone + "location = /health { return 200; }":                                      "!return_first",
		"location api/ {" + useZone + "}":                                                   "never_matches@2",
		"location /a { rewrite ^ /b last;\n" + useZone + "}":                                "never_reached@3",
		keyed("$host") + "location /a {" + useZone + "}":                                    "+replaces@4",
		keyed("$host") + "location / { try_files $uri @b; }\nlocation @b {" + useZone + "}": "counted_before@4",
		keyed("$http_x_api_key"):                                                            "empty_key@2 unused_zone@1",
		keyed("$http_x_api_key") + useZone:                                                  "!empty_key",
		keyed("$http_x_api_key") + `if ($http_x_api_key = "") { return 401; }`:              "!empty_key",
		keyed("$arg_a:$arg_b"):                                                              "shared_key@2",
		keyed("$request_body"):                                                              "never_counted@3",
		"map $remote_addr $k { default $remote_addr; 10.0.0.0/8 ''; }\n" + keyed("$k"):      "range_in_map@2",
		"geo $k { default $binary_remote_addr; 10.0.0.0/8 ''; }\n" + keyed("$k"):            "variable_in_geo@2",
		"limit_req_zone $remote_addr zone=b:64k rate=1r/s; limit_req zone=b;":               "+small_zone@2",
		"server { server_name a; }\nserver { server_name a;" + useZone + "}":                "name_taken@3",
	} {
		text = aZone + text
		d := mustDeploy(t, text)
		for want := range strings.FieldsSeq(wanted) {
			code := strings.TrimLeft(want, "!+")
			isIt := func(trap string) bool { return trap == code || strings.HasPrefix(trap, code+"@") }
			at := slices.IndexFunc(trapsOf(d), isIt)
			if at < 0 != (want[0] == '!') {
				t.Errorf("%s\nwant %s, got %v", text, want, trapsOf(d))
			} else if want[0] == '+' {
				lines := strings.Split(text, "\n")
				for _, edit := range d.Traps[at].Edits {
					lines[edit.Line-1] = strings.Replace(lines[edit.Line-1], edit.Old, edit.New, 1)
				}
				if slices.ContainsFunc(trapsOf(mustDeploy(t, strings.Join(lines, "\n"))), isIt) {
					t.Errorf("%s is still there in %q", code, lines)
				}
			}
		}
	}
}

// manySites gives each site two zones of its own, which is more than a policy could hold apart.
func manySites(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, `limit_req_zone $binary_remote_addr zone=api%d:1m rate=10r/s; limit_req_zone $binary_remote_addr zone=login%[1]d:1m rate=1r/m;
			server { listen 80; server_name s%[1]d.test www.s%[1]d.test; return 301 https://$host$request_uri; }
			server { listen 443 ssl; server_name s%[1]d.test www.s%[1]d.test; location ~ \.css$ { } location / { proxy_pass http://app; }
				location /api/ { limit_req zone=api%[1]d burst=20 nodelay; proxy_pass http://app; }
				location = /login { limit_req zone=login%[1]d; proxy_pass http://app; } }`+"\n", i)
	}
	return text.String()
}

func TestZonesThatAreAlikeAreMergedAndStillCountEachSiteApart(t *testing.T) {
	decider := mustDecider(t, mustDeploy(t, manySites(500)))
	for i, host := range []string{"s7.test", "s499.test", "s0.test", "www.s7.test", "other.test"} {
		if got := decider.Decide(request(host+"/login"), 0); got.Unknown || got.Refused != (i >= 3) {
			t.Errorf("%s: %+v", host, got)
		}
	}
}

func BenchmarkDeploy(b *testing.B) {
	for _, sites := range []int{500, 1000, 2000} {
		text := manySites(sites)
		b.Run(fmt.Sprint(sites), func(b *testing.B) {
			for b.Loop() {
				mustDeploy(b, text)
			}
		})
	}
}

func TestARefusedPostThatReachesAFileByANamedLocationGets405(t *testing.T) {
	decider := mustDecider(t, mustDeploy(t, `limit_req_zone $binary_remote_addr zone=a:1m rate=1r/m;
server {
	limit_req zone=a;
	error_page 503 = @refused;
	location @refused { rewrite ^ /refused.html; }
}`))
	decider.Decide(request("GET /a"), 0)
	for written, want := range map[string]int{"GET /a": 200, "POST /a": 405} {
		if got := decider.Decide(request(written), 0); !got.Refused || got.Status != want {
			t.Errorf("%s: got %+v", written, got)
		}
	}
}
