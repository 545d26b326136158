package main

import (
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"ratescope/internal/serve"
	"ratescope/internal/traffic"
	"ratescope/internal/traffic/record"
)

// listenerAt has an address and no socket.
type listenerAt struct {
	net.Listener
	ip string
}

func (l listenerAt) Addr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(l.ip), Port: 8430} }

func TestAnUpstreamBeyondLoopbackNeedsATokenByDefault(t *testing.T) {
	app := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer app.Close()
	upstream, _ := serve.NewUpstream(app.URL, serve.Guard{})
	for _, c := range []struct {
		ip, chosen string
		waived     bool
		bare       int
	}{{"0.0.0.0", "", false, 401}, {"192.0.2.7", "a-token-of-my-own", false, 401}, {"0.0.0.0", "", true, 200}, {"127.0.0.1", "", false, 200}} {
		t.Setenv(tokenVariable, c.chosen)
		options, listener := mockOptions{tokens: tokenGuard{waived: c.waived}}, listenerAt{ip: c.ip}
		if err := options.tokens.choose(listener); err != nil {
			t.Fatal(err)
		}
		handler := options.handler(mocked{upstream: upstream}, serve.NewRecord(traffic.Live, func(int, *record.Exchange) {}), 0)
		for base, want := range map[string]int{options.tokens.baseURL(listener): 200, originOf(listener): c.bare} {
			answer := httptest.NewRecorder()
			if handler.ServeHTTP(answer, httptest.NewRequest("GET", base+"/a", nil)); answer.Code != want {
				t.Errorf("%+v: %s answers %d", c, base, answer.Code)
			}
		}
		if shown := options.tokens.shownURL(listener); c.chosen != "" && strings.Contains(shown, c.chosen) {
			t.Errorf("the user's token is printed: %s", shown)
		}
	}
	t.Setenv(tokenVariable, "short")
	if err := new(tokenGuard).choose(listenerAt{ip: "0.0.0.0"}); err == nil {
		t.Error("a token that is easy to guess was taken")
	}
}
