package serve

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"ratescope/internal/message"
)

// Guard keeps web pages away from the record and the upstream. Any page can send a request to a local port, and one
// whose name has been pointed at this machine can also read the answer.
type Guard struct {
	// Hosts are the names that the mock answers to, beyond localhost and IP addresses. Origins are pages beyond loopback.
	Hosts, Origins []string
}

// check returns why a request may not pass, or nil.
func (g Guard) check(r *http.Request) error {
	host := (&url.URL{Host: r.Host}).Hostname()
	// Whoever has the token may know this machine by any name.
	_, gaveToken := tokenPrefix(r)
	if _, notAddress := netip.ParseAddr(host); notAddress != nil && !gaveToken && !IsLoopback(host) && !lists(g.Hosts, host) {
		return message.New("mock.unknown_host", "host", host)
	}
	origin, fromPage := pageOf(r)
	if !fromPage || lists(g.Origins, origin) {
		return nil
	}
	if page, err := url.Parse(origin); err == nil && IsLoopback(page.Hostname()) {
		return nil
	}
	return message.New("mock.foreign_page", "origin", origin)
}

// pageOf gives "null" for a page that hides where it is. An image or a link has no Origin, but browsers still mark it.
func pageOf(r *http.Request) (origin string, fromPage bool) {
	if origin = r.Header.Get("Origin"); origin != "" {
		return origin, true
	}
	if !slices.Contains([]string{"cross-site", "same-site"}, r.Header.Get("Sec-Fetch-Site")) {
		return "", false
	}
	page, err := url.Parse(r.Referer())
	if err != nil || page.Host == "" {
		return "null", true
	}
	return page.Scheme + "://" + page.Host, true
}

// IsLoopback reports whether a name or an address can only mean this machine.
func IsLoopback(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback()
	}
	return strings.HasSuffix("."+strings.ToLower(strings.TrimSuffix(host, ".")), ".localhost")
}

func lists(allowed []string, name string) bool {
	return slices.ContainsFunc(allowed, func(one string) bool { return strings.EqualFold(one, name) })
}
