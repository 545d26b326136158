package main

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"ratescope/internal/mock"
	"ratescope/internal/model/scenario"
	"ratescope/internal/presets"
	"ratescope/internal/serve"
)

// mocked is what answers: an API, an upstream, or the one in front of the other.
type mocked struct {
	api      *mock.API
	gauge    *serve.Gauge
	servers  int
	upstream *serve.Upstream
}

func (o *mockOptions) read(cmd *cobra.Command, source string) (m mocked, err error) {
	if cmd.Flags().Changed("upstream") {
		if m.upstream, err = serve.NewUpstream(o.upstream, o.guard); err != nil || source == "" && o.rates == nil {
			return m, err
		}
	}
	s := scenario.Scenario{Version: scenario.Version, Duration: scenario.Duration(time.Minute), Servers: make([]scenario.Server, 1)}
	if source != "" {
		s, _, err = readScenario(cmd, source)
	} else if o.rates == nil {
		err = fmt.Errorf("name a scenario file, a preset, a --limit or an --upstream; the presets are %s", strings.Join(presets.Names, ", "))
	}
	if err == nil && o.rates != nil {
		s, err = mock.WithRates(s, o.rates)
	}
	if err != nil {
		return m, err
	}
	m.servers = len(s.Servers)
	if m.api, err = mock.New(s, o.server, o.bounds); err == nil {
		m.gauge, err = serve.NewGauge(s, o.server, o.bounds)
	}
	return m, err
}

func (m mocked) leadsTo(listener net.Listener) bool {
	if m.upstream == nil {
		return false
	}
	target, own := m.upstream.Target(), listener.Addr().(*net.TCPAddr)
	isLocal := serve.IsLoopback(target.Hostname()) && (own.IP.IsLoopback() || own.IP.IsUnspecified())
	return target.Host == own.String() || isLocal && target.Port() == fmt.Sprint(own.Port)
}

func (o *mockOptions) handler(m mocked, rec *serve.Record, refusalTime time.Duration) http.Handler {
	var answers http.Handler = m.upstream
	if m.api != nil {
		answers = serve.Mock{API: m.api, Bounds: o.bounds, Upstream: m.upstream, RefusalTime: refusalTime, Gauge: m.gauge}.Handler()
	}
	return serve.RequireToken(o.tokens.token, serve.Recording(rec, o.guard, o.bounds.BodyBytes, answers))
}

func (m mocked) describe(origin string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Mock API: %s/\n", origin)
	if m.api != nil {
		text.WriteString(m.api.Policy.Server.Name)
		if m.servers > 1 {
			fmt.Fprintf(&text, " (one of %d servers; choose with --server)", m.servers)
		}
		for _, rule := range m.api.Policy.Rules {
			fmt.Fprintf(&text, "\n  %s", rule.Title().Text)
		}
		text.WriteString("\n")
	}
	if m.upstream != nil {
		target := m.upstream.Target()
		fmt.Fprintf(&text, "Upstream: %s\n", &target)
	}
	return text.String()
}

func (m mocked) hints(origin string) string {
	if m.api == nil {
		return "No limit is applied. Requests are recorded, and audited on exit.\n"
	}
	// The route is the scenario's text, and this line will be pasted into a shell.
	example := (&scenario.Client{Route: m.api.Example().Route}).Request(0).WithKey(m.api.Policy.Server.Caller.Key, "demo")
	route := strings.ReplaceAll(url.PathEscape(strings.Trim(example.Path, "/")), "%2F", "/")
	if query, _ := url.ParseQuery(example.Query); len(query) > 0 {
		route += "?" + query.Encode()
	}
	command := []string{"curl", "-i"}
	if example.Method != "GET" {
		command = append(command, "-X", example.Method)
	}
	for _, header := range example.Headers {
		command = append(command, "-H", http.CanonicalHeaderKey(header[0])+": "+header[1])
	}
	quoted := strings.Replace(origin, "$"+tokenVariable, "'$"+tokenVariable+"'", 1)
	return fmt.Sprintf("Try:   %s '%s/%s'\nReset: curl -X POST %s/_mock/reset\n", shellquote.Join(command...), quoted, route, origin)
}
