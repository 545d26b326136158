package tune

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ratescope/internal/message"
)

func TestAServersOwnRequestsAreNoAbuse(t *testing.T) {
	const wordpress = "WordPress/6.7; https://blog.test"
	var text strings.Builder
	as := func(agent, lines string) { text.WriteString(strings.ReplaceAll(lines, "curl/8", agent)) }
	for i := range 400 {
		at := i * 60
		as("Firefox", lines(1, fmt.Sprintf("198.51.%d.%d", i/200, i%200), at, "/"))
		as("Apache (internal dummy connection)", lines(1, "192.0.2.1", at, "/"))
		as("curl/8", lines(2, "::1", at, "/jobs"))
		for relay := range 4 {
			as(wordpress, lines(1, fmt.Sprint("192.0.2.1", relay), at, "/wp-cron.php"))
		}
		// One borrows the agent, and the other the path too.
		as(wordpress, lines(2, "203.0.113.1", at, "/"))
		as(wordpress, lines(100*oneIf(i < 60), "203.0.113.2", at, "/wp-admin/admin-ajax.php"))
	}
	rate := []Policy{policyOf(t, "10/min")}
	taped, err := readFor(Purpose{Play: rate}, Selection{}, text.String())
	if err != nil {
		t.Fatal(err)
	}
	played, err := taped.Try(Question{}, rate)
	if err != nil {
		t.Fatal(err)
	}
	for _, report := range []*Report{searched(t, mustRead(t, Selection{}, text.String()), Question{}), played} {
		if len(report.Abusers) != 2 || report.Abusers[0].Caller != "203.0.113.2" || report.Abusers[1].Caller != "203.0.113.1" {
			t.Error(report.Abusers)
		}
		if !slices.ContainsFunc(report.Warnings, func(m message.Message) bool { return m.Code == "tune.warn.relays" }) {
			t.Error(report.Warnings)
		}
	}
	if local := searched(t, mustRead(t, Selection{}, lines(50, "127.0.0.1", 0, "/")), Question{}); local.Monitors != nil {
		t.Error(local.Monitors)
	}
}

func TestACDNIsKnownByItsPublishedAddresses(t *testing.T) {
	for start, addresses := range map[string]int{"162.158.7.": 9, "2606:4700:": 9, "172.70.1.": 1, "203.0.113.": 9} {
		text := lines(40, "198.51.100.1", 0, "/")
		for i := range addresses {
			text += lines(30, fmt.Sprint(start, i+1, strings.Repeat("::1", strings.Count(start, ":")/2)), i, "/")
		}
		warnings := searched(t, mustRead(t, Selection{}, text), Question{}).Warnings
		if slices.ContainsFunc(warnings, func(m message.Message) bool { return m.Code == "tune.warn.cloudflare" }) != (addresses > 1 && start != "203.0.113.") {
			t.Error(start, warnings)
		}
	}
}
