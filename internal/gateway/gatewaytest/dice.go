package gatewaytest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Dice makes the random choices of a generated case.
type Dice struct{ *rand.Rand }

// NewDice makes the same choices for the same seed.
func NewDice(seed int) Dice { return Dice{rand.New(rand.NewPCG(uint64(seed), 1))} }

// OneOf picks a text.
func (d Dice) OneOf(choices ...string) string { return choices[d.IntN(len(choices))] }

// OneIn is true once in so many times.
func (d Dice) OneIn(times int) bool { return d.IntN(times) == 0 }

// Requests come from a few callers that repeat themselves with small changes, so that they reach limits and share counters.
func (d Dice) Requests(count int) (requests []Request) {
	for len(requests) < count {
		r := d.request()
		if len(requests) > 0 && !d.OneIn(3) {
			changed := r
			r = requests[d.IntN(len(requests))]
			switch d.IntN(5) {
			case 0:
				r.IP = changed.IP
			case 1:
				r.Path = changed.Path
			case 2:
				r.Headers = changed.Headers
			case 3:
				r.Host, r.Method = changed.Host, changed.Method
			}
		}
		requests = append(requests, slices.Repeat([]Request{r}, 1+d.IntN(4))...)
	}
	return requests
}

func (d Dice) request() Request {
	r := Request{
		IP:     d.OneOf("127.1.0.1", "127.1.0.2", "127.1.1.1", "127.2.0.1", "127.2.0.9"),
		Method: d.OneOf("GET", "GET", "GET", "POST", "POST", "HEAD", "DELETE"),
		Host:   d.OneOf("api.test", "api.test", "www.test", "a.apps.test", "API.test", "api.test:8080", "a.apps.test."),
		Path: d.OneOf("/", "/login", "/login", "/api/items", "/api/items", "/api/v2/search", "/api/export/1", "/static/a.css", "/health", "/API/Items",
			"//login", "/l%6Fgin", "/api/../login", "/api%2Fitems", "/login/", "/api") +
			d.OneOf("", "", "", "?key=a", "?key=pro_1&x=1", "?x=1;key=b", "?key=", "?key=a&key=pro_2", "?key=%61"),
	}
	choices := map[string][]string{
		"X-API-Key":       {"pro_1", "pro_2", "free_1", "free_longer_1", "free_longer_2", "PRO_1", "", "free_1, pro_1", "org:7"},
		"X-Forwarded-For": {"198.51.100.1", "198.51.100.2, 10.0.0.1", "10.0.0.1", "2001:db8::1", "2001:db8::2, 10.0.0.1", "2001:db8:0:1::1", "unknown", "198.51.100.1:99"},
		"Cookie":          {"sid=1", "a=b; sid=2", "sid=1; sid=2", "SID=1", "other=1"},
		"User-Agent":      {"curl/8", "Monitor (up, down)", "bot"},
		"Authorization":   {"Bearer one", "bearer two", "Basic b25l"},
	}
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		for sends := d.IntN(3) > 0; sends; sends = d.OneIn(10) {
			r.Headers = append(r.Headers, [2]string{name, d.OneOf(choices[name]...)})
		}
	}
	return r
}

// Agreement runs a generated case for each of some seeds on a real gateway, and fails where its import decides a request otherwise.
// options gives a case's further arguments for the gateway.
func Agreement(t *testing.T, start, seeds int, generate func(Dice) (c Case, options []string), deploy Reader) {
	var requests, refused, unknown, exact int
	var counting sync.Mutex
	var running sync.WaitGroup
	for first := range atOnce {
		running.Go(func() {
			for seed := start + first; seed < start+seeds; seed += atOnce {
				c, options := generate(NewDice(seed))
				answered, untold, err := agree(c, options, deploy)
				if err != nil {
					t.Errorf("seed %d: %v\n%s\n%s", seed, err, strings.Join(options, " "), c.Files[c.Main])
					continue
				}
				counting.Lock()
				requests, unknown, exact = requests+len(answered), unknown+untold, exact+1-min(untold, 1)
				refused += len(slices.DeleteFunc(answered, func(r Request) bool { return !r.Refused }))
				counting.Unlock()
			}
		})
	}
	running.Wait()
	t.Logf("%d configurations, %d with nothing unknown; %d requests, %d refused, %d unknown", seeds, exact, requests, refused, unknown)
	if refused < requests/20 || unknown > requests/5 {
		t.Error("too few requests were refused, or too many unknown, for the agreement to mean much")
	}
}

// atOnce is how many gateways run together, since each mostly waits.
const atOnce = 4

func agree(c Case, options []string, deploy Reader) (answered []Request, unknown int, err error) {
	// Another test may take a port between its being found free and the gateway's start.
	if answered, err = answersTo(c, options); err != nil {
		answered, err = answersTo(c, options)
	}
	if err != nil {
		return nil, 0, err
	}
	d, err := deploy(c.Input())
	if err != nil {
		return nil, 0, err
	}
	unknown, err = Compare(d.Server, answered)
	return answered, unknown, err
}

func answersTo(c Case, options []string) ([]Request, error) {
	g, err := Start(c.Gateway, c.Files, c.Main, options...)
	if err != nil {
		return nil, fmt.Errorf("starting: %w", err)
	}
	defer g.Stop()
	// Traefik's API knows the routers before the entry point does, so a generated case has one for asking.
	for deadline := time.Now().Add(patience); c.Gateway == "traefik" && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if response, _ := g.Send(Request{IP: loopback, Method: "GET", Host: "ready", Path: "/"}); response.Status == 200 {
			break
		}
	}
	answered, err := g.Answer(c.Requests)
	for i := range answered {
		// A generated case closes a connection only to refuse it, which a policy shows as 429.
		r := &answered[i]
		r.Status = cmp.Or(r.Status, 429)
		r.Refused = r.Status == 429 || r.Status == 503
	}
	return answered, err
}
