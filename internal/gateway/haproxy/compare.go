package haproxy

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
)

// comparison is an ACL's patterns with the way to match them, such as beg.
type comparison struct {
	method     string
	patterns   []string
	ignoreCase bool
	// missing is set where a file of further patterns could not be read.
	missing *term
}

// compare holds where a term matches, given that the request has it.
func (p *passage) compare(v term, c comparison) *logic.Cond {
	question := fmt.Sprint(c.method, c.ignoreCase, c.patterns)
	if v.kind == opaque {
		return v.unknown(question)
	}
	doubt := logic.False
	if c.missing != nil {
		doubt = logic.Unknown(c.missing.doubt, v.text+question)
	}
	c.patterns = slices.DeleteFunc(slices.Clone(c.patterns), func(pattern string) bool {
		name, unset := config.Unset(pattern)
		if unset && v.kind == count {
			p.fail(p.at, "haproxy.needs_value", "name", name)
		} else if unset {
			doubt = logic.Unknown(draft.Say(p.at, "haproxy.unset", "name", name), v.text+question)
		}
		return unset
	})
	switch c.method = cmp.Or(c.method, v.usualMethod(c.patterns != nil)); {
	case c.method == "found":
		return logic.True
	case c.method == "bool":
		return p.compareNumber(v, []string{"gt", "0"})
	case c.method == "int":
		return logic.Or(p.compareNumber(v, c.patterns), doubt)
	case v.kind > text || v.hash != "" || strings.Contains(v.text, "|network"):
		return p.unknown("haproxy.unknown_comparison")
	}
	t, unread := p.testOf(c)
	if t.IgnoreCase = c.ignoreCase && t.Range == nil; v.kind == constant {
		return logic.Or(logic.Of(t.Passes()(v.text)), doubt, unread)
	}
	t.Repeated, t.AnyItem = v.each != "" && !v.isOneLine, v.each != "" && v.hasItems
	switch {
	case t.Range == nil || v.isAddress:
	case t.AnyItem:
		v.each += "|leading_ips"
	case v.each == "":
		v.text += "|leading_ip"
	default:
		v.each += "|leading_ip"
	}
	return logic.Or(logic.Test(cmp.Or(v.each, v.text), t), doubt, unread)
}

func (v term) usualMethod(hasPatterns bool) string {
	switch {
	case v.isAddress:
		return "ip"
	case v.kind <= text && !v.isNumber:
		return "str"
	case hasPatterns:
		return "int"
	}
	return "bool"
}

// separators are what ends a word for the methods dir and dom.
var separators = map[string]string{"dir": "/?", "dom": "/?.:"}

// testOf also gives a condition for the patterns that cannot be read.
func (p *passage) testOf(c comparison) (t match.Test, unread *logic.Cond) {
	unread = logic.False
	switch c.method {
	case "str":
		t.Is = c.patterns
	case "beg":
		t.Prefix = c.patterns
	case "end":
		t.Suffix = c.patterns
	case "sub":
		t.Contains = c.patterns
	case "dir", "dom":
		for _, pattern := range c.patterns {
			marks := separators[c.method]
			t.Pattern = append(t.Pattern, "(^|["+marks+"])"+regexp.QuoteMeta(strings.Trim(pattern, marks))+"($|["+marks+"])")
		}
	case "reg":
		for _, pattern := range c.patterns {
			if _, err := regexp.Compile(pattern); err != nil {
				unread = logic.Unknown(draft.Say(p.at, "haproxy.unknown_pattern"), pattern)
			} else {
				t.Pattern = append(t.Pattern, pattern)
			}
		}
	case "ip":
		for _, pattern := range c.patterns {
			if addresses, valid := addressRange(pattern); !valid {
				unread = logic.Unknown(draft.Say(p.at, "haproxy.named_address"), pattern)
			} else if addresses.IsSingleIP() {
				t.Range = append(t.Range, addresses.Addr().String())
			} else {
				t.Range = append(t.Range, addresses.String())
			}
		}
	case "len":
		intervals, _ := intervalsOf(c.patterns)
		for _, i := range intervals {
			t.Pattern = append(t.Pattern, "^"+atLeast(i.least)+atMost(i.most-max(i.least, 0)))
		}
	default:
		unread = p.unknown("haproxy.unknown_comparison")
	}
	return t, unread
}

// longest is more than any part of a request that HAProxy takes. Go repeats a pattern up to a thousand times.
const longest, mostRepeats = 1 << 16, 1000

func atLeast(n int64) string {
	n = min(max(n, 0), longest)
	return strings.Repeat(".{1000}", int(n/mostRepeats)) + fmt.Sprint(".{", n%mostRepeats, "}")
}

func atMost(n int64) string {
	switch {
	case n < 0:
		return `[^\s\S]`
	case n > longest:
		return ""
	}
	return strings.Repeat(".{0,1000}", int(n/mostRepeats)) + fmt.Sprint(".{0,", n%mostRepeats, "}$")
}

// addressRange also takes a mask that is written as an address.
func addressRange(pattern string) (netip.Prefix, bool) {
	if address, mask, masked := strings.Cut(pattern, "/"); masked {
		bits, valid := maskBits(mask)
		if !valid {
			return netip.Prefix{}, false
		}
		pattern = address + "/" + strconv.Itoa(bits)
	}
	addresses, valid := match.ParseRange(pattern)
	return addresses.Masked(), valid
}

// interval includes both its ends.
type interval struct{ least, most int64 }

const endless = math.MaxInt64 / 4

// intervalsOf reads such as "gt 20", "5" or "1:9". An operator holds for all the numbers after it.
func intervalsOf(patterns []string) (all []interval, valid bool) {
	operator := "eq"
	for _, pattern := range strings.Fields(strings.Join(patterns, " ")) {
		if slices.Contains([]string{"eq", "gt", "ge", "lt", "le"}, pattern) {
			operator = pattern
			continue
		}
		from, to, isRange := strings.Cut(pattern, ":")
		n, err := strconv.ParseInt(cmp.Or(from, "-1000000000000"), 10, 56)
		last, badLast := strconv.ParseInt(cmp.Or(to, "1000000000000"), 10, 56)
		if err != nil || badLast != nil {
			return nil, false
		} else if !isRange {
			last = n
		} else if to == "" {
			last = endless
		}
		all = append(all, map[string]interval{
			"eq": {n, last}, "gt": {n + 1, endless}, "ge": {n, endless}, "lt": {-endless, n - 1}, "le": {-endless, n},
		}[operator])
	}
	return all, all != nil
}

func (p *passage) compareNumber(v term, patterns []string) *logic.Cond {
	intervals, valid := intervalsOf(patterns)
	has := func(n int64) bool {
		return slices.ContainsFunc(intervals, func(i interval) bool { return i.least <= n && n <= i.most })
	}
	switch n, isNumber := v.number(); {
	case v.kind == count && !valid:
		p.fail(p.at, "haproxy.bad_comparison", "fetch", v.reading.counter)
	case v.kind == count:
		var ways []*logic.Cond
		for _, i := range intervals {
			least, most := i.least-v.offset, i.most-v.offset
			if v.sign < 0 {
				least, most = -most, -least
			}
			ways = append(ways, logic.Without(v.over(least-1), v.over(most)))
		}
		return logic.Or(ways...)
	case v.kind == constant:
		return logic.Of(isNumber && has(n))
	case v.kind == tally && has(2) == has(longest):
		return logic.Or(logic.Of(has(1) && has(2)), logic.And(logic.Of(has(1)), logic.Not(v.several)), logic.And(logic.Of(has(2)), v.several))
	case v.kind == tally:
		return logic.Or(logic.And(logic.Of(has(1)), logic.Not(v.several)), logic.And(v.several, v.unknown(fmt.Sprint(patterns))))
	}
	return p.unknown("haproxy.unknown_comparison")
}
