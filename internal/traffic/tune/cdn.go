package tune

import (
	"net/netip"
	"slices"
	"strings"

	"ratescope/internal/message"
)

// This file spots a log whose addresses are those of a CDN's servers, each of which stands for many users.

// cloudflareRanges are those that it publishes at cloudflare.com/ips. Other CDNs' lists are long, and change too often to keep.
const cloudflareRanges = `103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 104.16.0.0/13 104.24.0.0/14 108.162.192.0/18 131.0.72.0/22
	141.101.64.0/18 162.158.0.0/15 172.64.0.0/13 173.245.48.0/20 188.114.96.0/20 190.93.240.0/20 197.234.240.0/22 198.41.128.0/17
	2400:cb00::/32 2405:8100::/32 2405:b500::/32 2606:4700::/32 2803:f800::/32 2a06:98c0::/29 2c0f:f248::/32`

const (
	// leastRelays tells a CDN from one caller who is hosted on it.
	leastRelays = 4
	// mostLookedUp is how many of the busiest callers are looked for in the ranges.
	mostLookedUp = 10_000
)

// cdnWarning has a message if a quarter of the requests come from a known CDN, or if the site's own requests show any.
func (l *Log) cdnWarning() []message.Message {
	var ranges []netip.Prefix
	for text := range strings.FieldsSeq(cloudflareRanges) {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	relays, requests := 0, 0
	for i := range min(len(l.callers), mostLookedUp) {
		text, _, _ := strings.Cut(l.callers[i].identity, "/")
		if address, err := netip.ParseAddr(text); err == nil && slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(address) }) {
			relays, requests = relays+1, requests+l.callers[i].sent
		}
	}
	if relays >= leastRelays && requests*4 >= l.total {
		return []message.Message{message.New("tune.warn.cloudflare", "share", percent(requests, l.total))}
	}
	return l.relayWarning()
}

// relayWarning spots any CDN: one server's own requests then come back from many of them.
func (l *Log) relayWarning() []message.Message {
	relays, most := make([]int, len(l.agents)), 0
	for i := range l.findMonitors() {
		c := &l.callers[i]
		if _, err := netip.ParseAddr(c.identity); err == nil && l.keepsHouse(c) && strings.Contains(l.agents[c.choreAgent], "://") {
			relays[c.choreAgent]++
			most = max(most, relays[c.choreAgent])
		}
	}
	if most < leastRelays {
		return nil
	}
	return []message.Message{message.New("tune.warn.relays", "addresses", most)}
}
