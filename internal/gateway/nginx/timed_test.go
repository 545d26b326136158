package nginx

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"ratescope/internal/gateway/gatewaytest"
	"ratescope/internal/model/scenario"
)

func TestARequestTakesItsConnectionOnlyOnceItLeavesTheQueue(t *testing.T) {
	d := mustDeploy(t, `limit_conn_zone $binary_remote_addr zone=open:1m; limit_req_zone $binary_remote_addr zone=pace:1m rate=2r/s;
		limit_req_status 429; limit_conn_status 503;
		location / { limit_conn open 2; limit_req zone=pace burst=4; proxy_pass http://app; }
		location /admin/ { limit_conn open 4; proxy_pass http://app; }`)
	for _, c := range []struct {
		path    string
		latency time.Duration
		want    string
	}{
		{"/", 0, "[0s 500ms 1s 1.5s 2s 429]"},
		{"/", 1250 * time.Millisecond, "[0s 500ms 503 1.5s 2s 429]"},
		{"/admin/a", time.Second, "[0s 0s 0s 0s 503 503]"},
	} {
		d.Server.Latency = scenario.Duration(c.latency)
		decider := mustDecider(t, d)
		var got []string
		for range 6 {
			if decision := decider.Begin(request(c.path), 0); decision.Refused {
				got = append(got, fmt.Sprint(decision.Status))
			} else {
				got = append(got, decision.Delay.String())
			}
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%+v: %v", c, got)
		}
	}
}

// nginxZone counts as nginx does: in whole thousandths of a request, by whole milliseconds.
type nginxZone struct {
	rate, burst, delay int64
	excess, last       map[string]int64
}

func (z *nginxZone) next(key string, now int64) int64 {
	if last, seen := z.last[key]; seen {
		return max(z.excess[key]-z.rate*(now-last)/1000+1000, 0)
	}
	return 0
}

func TestTwoZonesWithAQueueKeepStepWithNginxsOwnArithmetic(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 2))
		text, zones := "", []*nginxZone{}
		for i, key := range []string{"$binary_remote_addr", "all"} {
			count, burst := 50+random.Int64N(500), 1+random.Int64N(10)
			if random.IntN(3) == 0 {
				count += 60 - count%60
			}
			z := &nginxZone{count * 1000 / 60, burst, 1 + random.Int64N(burst), map[string]int64{}, map[string]int64{}}
			text += fmt.Sprintf("limit_req_zone %s zone=z%d:1m rate=%dr/m; limit_req zone=z%[2]d burst=%[4]d delay=%d;", key, i, count, burst, z.delay)
			zones = append(zones, z)
		}
		decider, now := mustDecider(t, mustDeploy(t, text)), int64(0)
		for i := range 400 {
			now += random.Int64N(200)
			r := gatewaytest.Request{IP: fmt.Sprint("127.0.0.", random.IntN(3)), Method: "GET", Host: "a.test", Path: "/"}
			keys := []string{r.IP, ""}
			excess := []int64{zones[0].next(keys[0], now), zones[1].next(keys[1], now)}
			refused, held := excess[0] > zones[0].burst*1000 || excess[1] > zones[1].burst*1000, []int64{0}
			for i := 0; i < 2 && !refused; i++ {
				zones[i].excess[keys[i]], zones[i].last[keys[i]] = excess[i], now
				held = append(held, (excess[i]-zones[i].delay*1000)*1000/zones[i].rate)
			}
			got := decider.Decide(r, time.Duration(now)*time.Millisecond)
			if got.Refused != refused || (got.Delay-time.Duration(slices.Max(held))*time.Millisecond).Abs() > time.Millisecond {
				t.Fatalf("%s\nrequest %d: got %+v, want refused=%v after %d ms", text, i, got, refused, slices.Max(held))
			}
		}
	}
}
