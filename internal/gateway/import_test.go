package gateway

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"ratescope/internal/gateway/gatewaytest"
	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim"
)

// recording has what nginx 1.22.1, HAProxy 2.6.12 or Traefik 3.7.1 logged: [ms, address, path, status, ms held].
type recording struct {
	ID, Config string
	StartMs    int64 `json:"start_ms"`
	Requests   [][5]any
}

// The logs are exact to a millisecond, so a request on a boundary may go either way, which shifts the queue behind it.
func TestImportsDecideAsTheRealGatewaysDid(t *testing.T) {
	unpacked, err := gzip.NewReader(strings.NewReader(sample(t, "recorded.jsonl.gz")))
	if err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(unpacked); decoder.More(); {
		var r recording
		if err := decoder.Decode(&r); err != nil {
			t.Fatal(err)
		}
		s := mustImport(t, r.Config).Scenario
		s.Clients, s.Duration = nil, scenario.Duration(time.Hour)
		for i, request := range r.Requests {
			traffic := scenario.Traffic{Pattern: "trace", AtMs: []float64{float64(r.StartMs%1000) + request[0].(float64)}}
			client := scenario.Client{Name: strconv.Itoa(i), IP: request[1].(string), Route: request[2].(string), Traffic: traffic}
			s.Clients = append(s.Clients, client)
		}
		var decided, timed int
		for _, attempt := range attemptsOf(t, s) {
			i, _ := strconv.Atoi(attempt.Client)
			held, logged := r.Requests[i][4].(float64)
			if float64(attempt.Status) != r.Requests[i][3] {
				continue
			}
			decided++
			if !logged || attempt.Status != 200 || math.Abs(attempt.DelayMs-held) <= 50 {
				timed++
			}
		}
		if 100*decided < 98*len(r.Requests) || 100*timed < 95*decided {
			t.Errorf("%s: of %d requests, %d have the same status, and %d the same delay too", r.ID, len(r.Requests), decided, timed)
		}
	}
}

func TestAnImportsTrafficMeetsEveryLimit(t *testing.T) {
	for _, name := range samples {
		report, err := sim.Simulate(mustImport(t, sample(t, name)).Scenario, false)
		if err != nil {
			t.Fatal(err)
		}
		for _, limit := range report.Runs[0].Limits {
			if limit.Refused == 0 {
				t.Errorf("%s: %s refuses nothing", name, limit.Title.Text)
			}
		}
	}
}

func TestPasswordsReachNothingThatAnImportGives(t *testing.T) {
	texts := []string{
		"map $http_x_api_key $k { default $binary_remote_addr; hunter2 ''; }\n" +
			"limit_req_zone $k zone=a:1m rate=2r/s;\nlocation /a { " + useZone + "}\nlocation /b { limit_req zone=a; }",
		"limit_req_zone hunter2 zone=a:1m rate=2r/s;\nlocation /a { " + useZone + "}\nlocation /b { limit_req zone=a; }",
		zone + useZone + "if ($arg_token = hunter2) { return 204; }\nset_by_lua $a 'hunter2';\nproxy_pass https://a:hunter2@b.test;",
		stickTable + "http-request allow if { hdr(x-token) hunter2 }\nhttp-request track-sc0 str(hunter2)\n" + deny + "stats auth a:hunter2",
		"rateLimit: {average: 5, redis: {password: hunter2}}\nrouters:\n  a: {rule: 'Header(`X-Token`, `hunter2`)'}",
		"rateLimit:\n  average: 5\n  redis: {password: \"hunter2}",
		zone + "limit_req zone=a\n  proxy_set_header Authorization hunter2;",
	}
	for _, name := range samples {
		texts = append(texts, sample(t, name))
	}
	for _, text := range texts {
		imported, err := Import(text, ImportOptions{})
		if err == nil {
			// A key that decides a limit is part of the policy, and a link or a page gets its fingerprint.
			imported.Scenario = imported.Scenario.WithKeysHidden()
		}
		shown, _ := json.Marshal([]any{imported, err})
		if strings.Contains(string(shown), "hunter2") || strings.Contains(string(shown), "aHVudGVyMg") {
			t.Errorf("%s gives %s", text, shown)
		}
	}
}

// fuzz holds that any text gives a message, or a scenario that reads back.
func fuzz(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		imported, err := Import(text, ImportOptions{})
		if _, isMessage := err.(message.Message); isMessage {
			return
		}
		written, _ := json.Marshal(imported.Scenario)
		gatewaytest.MustParse(t, string(written))
	})
}

func FuzzNginx(f *testing.F) { fuzz(f, zone+useZone, sample(f, samples[0])) }

func FuzzHAProxy(f *testing.F) { fuzz(f, stickTable+track+deny, sample(f, samples[1])) }

func FuzzTraefik(f *testing.F) {
	fuzz(f, sample(f, samples[2]), sample(f, samples[3]), sample(f, samples[4]), sample(f, samples[5]))
}

// Each form repeats a site, as a large host's configuration does.
func BenchmarkGrowth(b *testing.B) {
	for name, form := range map[string]struct{ start, site string }{
		"nginx":   {zone, "server { server_name s%[1]d; location /a { " + useZone + "} location /b { proxy_pass http://s%[1]d; } }\n"},
		"haproxy": {"frontend web\n" + stickTable + track + deny, "acl on%[1]d hdr(host) -i s%[1]d\nuse_backend b%[1]d if on%[1]d\n"},
		"traefik-yaml": {
			"http:\n  middlewares:\n    m: {rateLimit: {average: 5}}\n  routers:\n",
			"    r%[1]d:\n      rule: Host(`s%[1]d`)\n      middlewares: [m]\n",
		},
		"traefik-toml": {
			"[http.middlewares.m.rateLimit]\naverage = 5\n", "[http.routers.r%[1]d]\nrule = 'Host(`s%[1]d`)'\nmiddlewares = ['m']\n",
		},
		"traefik-labels": {
			"- traefik.http.middlewares.m.ratelimit.average=5\n",
			"- traefik.http.routers.r%[1]d.rule=Host(`s%[1]d`)\n- traefik.http.routers.r%[1]d.middlewares=m\n",
		},
	} {
		for _, scale := range []int{1, 10} {
			var text strings.Builder
			text.WriteString(form.start)
			for i := range 50 * scale {
				fmt.Fprintf(&text, form.site, i)
			}
			b.Run(fmt.Sprintf("%s/x%d", name, scale), func(b *testing.B) {
				b.SetBytes(int64(text.Len()))
				for b.Loop() {
					mustImport(b, text.String())
				}
			})
		}
	}
}
