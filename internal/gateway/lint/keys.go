package lint

import (
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/message"
	"ratescope/internal/model/match"
)

// Addresses that are kept for documentation, each in a network of its own, so that no policy should trust them.
const (
	stranger, otherStranger = "203.0.113.9", "192.0.2.9"
	madeUp, otherMadeUp     = "198.51.100.1", "198.19.0.2"
)

// addressHeaders are those in which proxies pass on a caller's address, and freeHeaders those that nobody checks.
var (
	addressHeaders = []string{"x-forwarded-for", "x-real-ip", "cf-connecting-ip", "true-client-ip", "x-client-ip", "fastly-client-ip"}
	freeHeaders    = []string{"user-agent", "referer", "origin"}
)

func holdsAddress(name string) bool {
	return strings.HasSuffix(name, "forwarded-for") || strings.HasSuffix(name, "-ip") || strings.HasSuffix(name, "-addr")
}

// forgeable lists the headers to try on an example: the usual ones, and any like them that the policy reads.
func (l *linter) forgeable(example match.Example) []string {
	names := slices.Concat(addressHeaders, freeHeaders)
	if own := strings.ToLower(l.Server.Caller.ForwardedHeader); own != "" {
		names = append(names, own)
	}
	for _, fact := range example.Facts {
		if kind, name := fact.Part.Split(); kind == "header" && holdsAddress(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// forgedKey looks for a header with which a caller picks its own counter.
func (l *linter) forgedKey(rule int) bool {
	var direct string
	for _, example := range onePerPeer(l.meeting[rule]) {
		for _, name := range l.forgeable(example) {
			picks := func(r match.Request, first, second string) bool {
				return l.tellsApart(rule, r.With(match.HeaderPart(name), first), r.With(match.HeaderPart(name), second))
			}
			fromOutside := example.Request.With(match.PeerPart, stranger)
			switch {
			case slices.Contains(freeHeaders, name):
				if picks(example.Request, "one", "another") {
					l.raiseForged(rule, config.Warning, "free", name)
					return true
				}
			// Proxies add to this list, and keep what the caller put before. However many they are, that decides here.
			case strings.HasSuffix(name, "forwarded-for") && picks(example.Request, madeUp+", "+repeated(otherStranger), otherMadeUp+", "+repeated(otherStranger)):
				l.raiseForged(rule, config.Error, "first", name)
				return true
			case picks(fromOutside, madeUp, otherMadeUp), picks(fromOutside, repeated(madeUp), repeated(otherMadeUp)):
				direct = name
			}
		}
	}
	if direct != "" {
		l.raiseForged(rule, config.Warning, "direct", direct)
	}
	return direct != ""
}

// repeated is a list in which an address stands at every depth that a gateway is likely to look at.
func repeated(address string) string { return strings.Repeat(address+", ", 7) + address }

// onePerPeer keeps the plainest example from each address, with a key and without.
func onePerPeer(examples []match.Example) (kept []match.Example) {
	for _, example := range examples {
		isAlike := func(other match.Example) bool {
			return other.Request.Peer == example.Request.Peer && len(other.Request.Headers) == len(example.Request.Headers)
		}
		if !slices.ContainsFunc(kept, isAlike) {
			kept = append(kept, example)
		}
	}
	return kept
}

func (l *linter) raiseForged(rule int, severity config.Severity, how, name string) {
	header := headerName(name)
	l.raise(rule, severity, "lint.forged_key", "header", header,
		"why", message.New("lint.forged."+how, "header", header), "cure", message.New("lint.cure."+how, "header", header))
}

// claim is a request from a stranger that meets fewer limits for what one of its headers says.
type claim struct {
	match.Request
	fact match.Fact
	// lifted are the rules that it would meet without the header.
	lifted []int
}

func (l *linter) noteClaims(example match.Example, met []int) {
	for _, fact := range example.Facts {
		kind, name := fact.Part.Split()
		if kind != "header" || fact.Texts == nil || example.Request.Peer != stranger || !holdsAddress(name) && !slices.Contains(freeHeaders, name) {
			continue
		}
		// A limit that is only for some user agents is not escaped by all the others.
		usual := "Mozilla/5.0"
		if holdsAddress(name) {
			usual = repeated(madeUp)
		}
		honest, _ := l.met(example.Request.With(fact.Part, usual))
		if len(honest) > len(met) {
			l.claims = append(l.claims, claim{example.Request, fact, honest})
		}
	}
}

// forgedExemption looks for a header with which anyone can pass for a caller who is not limited.
func (l *linter) forgedExemption(rule int) {
	for _, c := range l.claims {
		if slices.Contains(c.lifted, rule) && l.escapes(rule, c.Request) && l.isServed(c.Request) {
			l.raise(rule, config.Warning, "lint.forged_exemption", "header", nameOf(c.fact))
			return
		}
	}
}

// emptyKey leaves out each part of a request that names a rule's counter.
func (l *linter) emptyKey(rule int) {
	example := l.meeting[rule][0]
	for _, fact := range example.Facts {
		kind, _ := fact.Part.Split()
		isOptional := kind == "header" || kind == "cookie" || kind == "query"
		if !isOptional || fact.Kind != match.Other || !l.tellsApart(rule, example.Request.With(fact.Part, madeUp), example.Request.With(fact.Part, otherMadeUp)) {
			continue
		}
		bare := example.Request.With(fact.Part, "")
		met, known := l.met(bare)
		subject := message.New("lint.part."+kind, "name", nameOf(fact))
		own := l.counter(rule, bare)
		switch {
		case !known, l.Server.RequireKey && l.classifier.Caller().Key == "":
		case met == nil:
			l.raise(rule, config.Warning, "lint.empty_key", "subject", subject)
		case own != "" && own == l.counter(rule, bare.With(match.PeerPart, otherStranger)):
			l.raise(rule, config.Warning, "lint.shared_key", "subject", subject)
		}
	}
}

// eachIPv6Address compares two addresses of one home or one machine.
func (l *linter) eachIPv6Address(rule int) {
	plain := l.meeting[rule][0].Request
	one, other := plain.With(match.PeerPart, "2001:db8:5:6::1"), plain.With(match.PeerPart, "2001:db8:5:6:a:b:c:d")
	if l.deployment.OnlyIPv4 && l.Server.Caller.Proxies == nil || !l.tellsApart(rule, one, other) {
		return
	}
	// A limit on the whole network catches such a caller.
	met, _ := l.met(one)
	far := plain.With(match.PeerPart, "3fff:1::1")
	if !slices.ContainsFunc(met, func(wider int) bool { return !l.tellsApart(wider, one, other) && l.tellsApart(wider, one, far) }) {
		l.raise(rule, config.Hint, "lint.each_ipv6_address")
	}
}
