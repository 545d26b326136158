package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ratescope/internal/gateway/gatewaytest"
	"ratescope/internal/traffic/tune/sample"
)

const threePlanNginx = `events {}
http {
  log_format full escape=json '{"msec":"$msec","request_time":"$request_time","remote_addr":"$remote_addr",'
    '"request":"$request","status":"$status","http_x_api_key":"$http_x_api_key"}';
  access_log access.log full;
  map $http_x_api_key $plan { "" anonymous; ~^pro_ pro; default free; }
  map $plan $anonymous { anonymous $binary_remote_addr; default ""; }
  map $plan $free { free $http_x_api_key; default ""; }
  map $plan $pro { pro $http_x_api_key; default ""; }
  limit_req_zone $anonymous zone=anonymous:1m rate=%dr/m;
  limit_req_zone $free zone=free:1m rate=%dr/m;
  limit_req_zone $pro zone=pro:1m rate=%dr/m;
  limit_req_status 429;
  server {
    listen 8080;
    location / {
      limit_req zone=anonymous burst=%d nodelay;
      limit_req zone=free burst=%d nodelay;
      limit_req zone=pro burst=%d nodelay;
      proxy_pass http://127.0.0.1:3000;
    }
  }
}`

// Each request goes to both gateways in turn, so that a slow machine slows both alike.
func TestDiffPredictsWhatRealNginxRefuses(t *testing.T) {
	configs := []string{fmt.Sprintf(threePlanNginx, 300, 600, 1200, 30, 100, 200), fmt.Sprintf(threePlanNginx, 30, 60, 120, 5, 10, 40)}
	var gateways []*gatewaytest.Gateway
	for _, config := range configs {
		gateway, err := gatewaytest.Start("nginx", map[string]string{"nginx.conf": config}, "nginx.conf")
		if err != nil {
			t.Fatal(err)
		}
		defer gateway.Stop()
		gateways = append(gateways, gateway)
	}
	const day = 4 * time.Second
	refused, start := map[string]int{}, time.Now()
	for i, logged := range sample.Requests(1, 24, 24) {
		if logged.Caller.Abuser && i%300 > 0 || i%4 > 0 {
			continue
		}
		time.Sleep(time.Until(start.Add(time.Duration(logged.AtMs) * day / (24 * 3600 * 1000))))
		request := gatewaytest.Request{IP: strings.Replace(logged.Caller.Address, "198.", "127.", 1), Method: "GET", Host: "api.test", Path: "/v1"}
		if key := logged.Caller.Key(); key != "" {
			request.Headers = [][2]string{{"X-API-Key", key}}
		}
		for side, gateway := range gateways {
			if response, err := gateway.Send(request); err != nil {
				t.Fatal(err)
			} else if side == 1 && response.Status == 429 {
				refused[logged.Caller.Plan()]++
			}
		}
	}
	folder := folderWith(t, map[string]string{"old.conf": configs[0], "new.conf": configs[1]})
	output, err := diffOutput("", "--json", folder+"/old.conf", folder+"/new.conf", filepath.Join(gateways[0].Folder, "access.log"))
	impact := reportOf(t, output, err).Impact
	for _, row := range impact.Plans {
		want := float64(refused[row.Plan])
		t.Logf("%s: %d requests, predicted %d, nginx refused %v", row.Plan, row.Requests, row.RefusedAfter, want)
		if want == 0 || math.Abs(float64(row.RefusedAfter)-want) > max(0.02*want, 1) {
			t.Errorf("%s: predicted %d, and nginx refused %v", row.Plan, row.RefusedAfter, want)
		}
	}
	if len(impact.Plans) != 3 || impact.Unknown > 0 {
		t.Error(impact.Summary, impact.Plans)
	}
}

func TestTheReplayRefusesWhatRealGatewaysDid(t *testing.T) {
	right, cases := 0, gatewaytest.Cases(t, "")
	for _, c := range cases {
		var log strings.Builder
		want := 0
		for n, r := range c.Requests {
			line := map[string]any{
				"time": fmt.Sprintf("2026-01-01T00:00:00.%03dZ", n), "remote_addr": r.IP, "request_method": r.Method,
				"http_host": r.Host, "request_uri": r.Path, "status": 200,
			}
			for _, other := range c.Requests {
				for _, header := range other.Headers {
					line["http_"+strings.ReplaceAll(strings.ToLower(header[0]), "-", "_")] = r.AsMatched().Header(header[0])
				}
			}
			_ = json.NewEncoder(&log).Encode(line)
			if r.Refused {
				want++
			}
		}
		output, err := tuneOutput(strings.NewReader(log.String()), "--json", "--try", filepath.Join(folderWith(t, c.Files), c.Main), "-")
		var report struct {
			Tried []struct{ Refused, Unknown int }
		}
		if err != nil || json.Unmarshal([]byte(output), &report) != nil {
			t.Fatal(c.ID, err)
		}
		if got := report.Tried[0]; want < got.Refused || want > got.Refused+got.Unknown {
			t.Errorf("%s: %+v, want %d refused", c.ID, got, want)
		} else if got.Unknown == 0 {
			right++
		}
	}
	if right*10 < len(cases)*9 {
		t.Errorf("only %d of %d can be told", right, len(cases))
	}
}

func folderWith(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return folder
}
