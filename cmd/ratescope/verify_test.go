package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"ratescope/internal/change/verify"
	"ratescope/internal/model/policy"
	"ratescope/internal/model/scenario"
)

func TestVerifyAgainstRealServers(t *testing.T) {
	t.Parallel()
	var group sync.WaitGroup
	defer group.Wait()
	for _, server := range realServers {
		url := server.start(t, []realLimit{{Path: "/api", Burst: 16, Seconds: 4}, {"/ip", 16, 4, true, false}, {"/early", 2, 5, false, true}})
		for _, c := range []struct{ name, path, policy, fails string }{
			{"true", "/api", server.policy(16, 4, ""), ""},
			{"burst", "/api", server.policy(20, 5, ""), "burst"},
			{"rate", "/api", server.policy(16, 8, ""), "refill"},
			{"missing", "/open", server.policy(16, 4, ""), "burst"},
			{"key", "/ip", server.policy(16, 4, ""), "sharing"},
			{"status", "/api", server.policy(16, 4, ", refusal: { status: 503 }"), "status"},
			{"early", "/early", server.policy(2, 5, ", refusal: { retry_after: exact }"), "retry_after"},
		} {
			group.Go(func() {
				// A busy machine may leave a check untested, and never decides one wrongly.
				for try := 1; ; try++ {
					out, _, err := runApart(c.policy, "verify", "--json", "-", url+c.path)
					var report verify.Report
					if json.Unmarshal([]byte(out), &report) != nil {
						t.Errorf("%s, %s: %v", server.name, c.name, err)
						return
					}
					said, status := verifyText(&report), report.Cells[0].Status
					isRight := c.fails == "" && status == verify.Passed || c.fails != "" && exitStatus(err) == 1
					if isRight {
						return
					} else if status == verify.Failed || status == verify.Passed || try == 6 {
						t.Errorf("%s, %s: wanted a failure of %q: %s", server.name, c.name, c.fails, said)
						return
					}
				}
			})
		}
	}
}

var longRun = flag.Int("policies", 4, "how many true policies, and half as many wrong ones, are verified over a slow network")

// slowConnection delays each request and each response by up to 40 ms.
type slowConnection struct{ net.Conn }

func (c slowConnection) Write(data []byte) (int, error) {
	time.Sleep(rand.N(40 * time.Millisecond))
	return c.Conn.Write(data)
}

func (c slowConnection) Read(data []byte) (int, error) {
	defer time.Sleep(rand.N(40 * time.Millisecond))
	return c.Conn.Read(data)
}

func verifySlowly(t *testing.T, written, url string) *verify.Report {
	s, _, _ := scenario.Parse([]byte(written))
	p, o := policy.New(&s.Resolved().Servers[0]), verifyOptions{sendOptions: sendOptions{Bounds: verify.Bounds{Requests: 3000, Time: 5 * time.Minute}}}
	wire, _ := newWire(t.Context(), url, o.sendOptions)
	wire.transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		connection, err := new(net.Dialer).DialContext(ctx, network, address)
		return slowConnection{connection}, err
	}
	defer wire.transport.CloseIdleConnections()
	options, _ := o.forRun(p, wire)
	return verify.Run(p, wire, options)
}

func TestVerifyRaisesNoFalseAlarmOverASlowNetwork(t *testing.T) {
	t.Parallel()
	draws := rand.New(rand.NewPCG(1, 2))
	var runs []func()
	var mutex sync.Mutex
	counts := map[string]int{}
	for _, server := range realServers {
		var limits []realLimit
		for i := range *longRun / len(realServers) {
			limits = append(limits, realLimit{Path: fmt.Sprint("/r", i), Burst: 4 * (2 + draws.IntN(5)), Seconds: 3 + draws.IntN(4)})
		}
		url := server.start(t, limits)
		for i, l := range limits {
			run := func(kind string, burst int, seconds float64, more string) {
				runs = append(runs, func() {
					report := verifySlowly(t, server.policy(burst, seconds, more), url+l.Path)
					status := report.Cells[0].Status
					if kind == "true" && status == verify.Failed || kind != "true" && status == verify.Passed {
						t.Errorf("%s, %s, %+v: %s", server.name, kind, l, verifyText(report))
					}
					t.Log(server.name, kind, status)
					mutex.Lock()
					defer mutex.Unlock()
					counts[kind+" "+string(status)]++
				})
			}
			seconds := float64(l.Seconds)
			run("true", l.Burst, seconds, "")
			switch i % 10 {
			case 1:
				run("burst", l.Burst*3/4, seconds*3/4, "")
			case 3:
				run("burst", l.Burst*5/4, seconds*5/4, "")
			case 5:
				run("rate", l.Burst, seconds*2, "")
			case 7:
				run("rate", l.Burst, seconds*2/3, "")
			case 9:
				run("status", l.Burst, seconds, ", refusal: { status: 503 }")
			}
		}
	}
	draws.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
	var group sync.WaitGroup
	places := make(chan bool, 24)
	for _, run := range runs {
		places <- true
		group.Go(func() {
			run()
			<-places
		})
	}
	group.Wait()
	t.Log(counts)
}

// The guard is tried by itself, so that nothing can be sent even if it is broken.
func TestOnlyLoopbackNeedsNoConsent(t *testing.T) {
	for address, isLoopback := range map[string]bool{
		"http://127.0.0.1:1": true, "http://[::1]/": true, "http://LOCALHOST:1/x": true,
		"http://localhost.test": false, "http://127.0.0.1.test": false, "https://192.0.2.1": false, "http://0.0.0.0": false,
	} {
		wire, err := newWire(t.Context(), address, sendOptions{Bounds: verify.Bounds{Requests: 1, Time: 1}})
		if err != nil {
			t.Fatal(err)
		}
		cmd := new(cobra.Command)
		cmd.SetIn(strings.NewReader("y\n"))
		cmd.SetErr(io.Discard)
		if unasked := wire.getConsent(cmd, "", false); (unasked == nil) != isLoopback || wire.getConsent(cmd, "", true) != nil {
			t.Errorf("%s: %v", address, unasked)
		}
	}
}

func TestVerifyFollowsNoRedirectAndPrintsNoKey(t *testing.T) {
	var followed, keyed atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		followed.CompareAndSwap(false, r.URL.Path == "/moved")
		keyed.CompareAndSwap(false, r.Header.Get("X-API-Key") == "s3cret==")
		http.Redirect(w, r, "/moved", http.StatusFound)
	}))
	defer server.Close()
	junit := filepath.Join(t.TempDir(), "junit.xml")
	out, notes, err := runApart("", "verify", "--key", "s3cret==", "--junit", junit, "5/min", server.URL)
	written, _ := os.ReadFile(junit)
	if all := out + notes + string(written); err != nil || followed.Load() || !keyed.Load() || strings.Contains(all, "s3cret") || !strings.Contains(all, "<skipped") {
		t.Error(all, err)
	}
	if _, _, err := runApart("", "verify", "--key", "s3cret=x", "three-plans", server.URL); exitStatus(err) != 2 || strings.Contains(err.Error(), "s3cret") {
		t.Error(err)
	}
}

func TestVerifyChecksACapture(t *testing.T) {
	capture := func(statuses ...int) string {
		var entries []string
		for i, status := range statuses {
			entries = append(entries, fmt.Sprintf(`{"startedDateTime": "2026-01-01T00:00:%02dZ", "time": 20, "request": {"method": "GET",
				"url": "https://api.test/items", "headers": [{"name": "X-API-Key", "value": "s3cret"}]}, "response": {"status": %d, "headers": []}}`, i, status))
		}
		return `{"log": {"entries": [` + strings.Join(entries, ",") + `]}}`
	}
	for _, c := range []struct {
		policy, says string
		status       int
	}{
		{"5/min", "explains the 6 responses", 0},
		{"10/min", "refused after 5. Others may share", 0},
		{"2/min", "but 5 were admitted", 1},
		{"1/min burst 2", "were admitted", 1},
		{"1/min burst 5", "explains", 0},
	} {
		out, _, err := runApart(capture(200, 200, 200, 200, 200, 429), "verify", c.policy, "-")
		if exitStatus(err) != c.status || !strings.Contains(out, c.says) || strings.Contains(out, "s3cret") {
			t.Errorf("%s: %s%v", c.policy, out, err)
		}
	}
}
