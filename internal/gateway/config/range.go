package config

import "net/netip"

// Uncapped is the limit of requests that spend from a shared budget but are never refused by it.
const Uncapped = 1_000_000_000

// Range is some addresses that a line singles out.
type Range struct {
	Place
	netip.Prefix
}

// ParseRange reads a range, or an address as a range of one.
func ParseRange(text string, place Place) (Range, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		return Range{place, netip.PrefixFrom(address, address.BitLen())}, true
	}
	prefix, err := netip.ParsePrefix(text)
	return Range{place, prefix.Masked()}, err == nil
}

// RangeText writes a range of one as its address.
func RangeText(prefix netip.Prefix) string {
	if prefix.IsSingleIP() {
		return prefix.Addr().String()
	}
	return prefix.String()
}
