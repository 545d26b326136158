package tune

import (
	"bytes"
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/sorting"
	"ratescope/internal/traffic/source/accesslog"
)

// fewAddresses is the most that are taken for proxies.
const fewAddresses = 8

// carrierRange is what cloud networks use inside, beside the private ranges.
var carrierRange = netip.MustParsePrefix("100.64.0.0/10")

// sender is an address or a network, and how many requests it sent.
type sender struct {
	address  string
	requests int
}

func (l *Log) busiestCallers() []sender {
	var senders []sender
	for _, c := range l.callers[:min(len(l.callers), fewAddresses)] {
		senders = append(senders, sender{c.identity, c.sent})
	}
	return senders
}

func isPrivate(text string) bool {
	address, _ := netip.ParseAddr(text)
	return address.IsPrivate() || address.IsLoopback() || address.IsLinkLocalUnicast() || carrierRange.Contains(address)
}

// maxProxies bounds the addresses that a shard notes as proxies.
const maxProxies = 10_000

// noteProxy reports whether a request came through a proxy, and counts it for that proxy.
func (s *Shard) noteProxy(e *accesslog.Entry) bool {
	list, peer := e.Forwarded()
	if len(peer) == 0 || bytes.Contains(list, peer) {
		return false
	}
	if s.proxies == nil {
		s.proxies = map[string]*int{}
	}
	if count := s.proxies[string(peer)]; count != nil {
		*count++
	} else if len(s.proxies) < maxProxies {
		s.proxies[string(peer)] = new(1)
	}
	return true
}

// proxySenders are the busiest addresses that forward for others.
func (l *Log) proxySenders() (senders []sender) {
	for address, requests := range l.proxies {
		senders = append(senders, sender{address, requests})
	}
	sorting.Sort(senders, func(a, b sender) int { return cmp.Or(b.requests-a.requests, strings.Compare(a.address, b.address)) })
	return senders
}

// seesOnlyProxies reports whether the addresses that stand for callers are plainly those of proxies, which name the true ones.
func (l *Log) seesOnlyProxies() bool {
	if l.selection.Hop > 0 || l.sorter != nil && l.sorter.hasProxies() {
		return false
	}
	// Health checks come from the proxies too, and forward for nobody.
	return l.proxied*10 >= l.total*9 || l.proxied*10 >= l.total && l.proxyWarning(l.busiestCallers()) != nil
}

// proxyWarning has a message if the private ones among the senders sent nearly all of the log.
func (l *Log) proxyWarning(senders []sender) []message.Message {
	addresses, requests := 0, 0
	for _, s := range senders {
		text, _, _ := strings.Cut(s.address, "/")
		if isPrivate(text) {
			addresses++
			requests += s.requests
		}
	}
	if requests*10 < l.total*9 {
		return nil
	}
	code := "tune.warn.proxy"
	if l.selection.Hop > 0 || slices.ContainsFunc(l.files, func(f File) bool { return f.Forwarded != "" }) {
		code = "tune.warn.proxy_forwarded"
	}
	return []message.Message{message.New(code, "share", percent(requests, l.total), "addresses", addresses)}
}
