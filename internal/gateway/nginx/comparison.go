package nginx

import (
	"net/netip"
	"slices"
	"strings"

	"ratescope/internal/model/match"
)

// comparison is what a text is tested against. It passes if any entry fits. With ignoreCase, entries are in lower case.
type comparison struct {
	is, prefix, suffix, contains, ranges []string
	patterns                             []*pattern
	ignoreCase                           bool
	// listed is a long is as a set, made when it is first needed.
	listed map[string]bool
}

func equals(texts ...string) *comparison { return &comparison{is: texts} }

func startsWith(text string) *comparison { return &comparison{prefix: []string{text}} }

func endsWith(text string) *comparison { return &comparison{suffix: []string{text}} }

func (c *comparison) size() int {
	return len(c.is) + len(c.prefix) + len(c.suffix) + len(c.contains) + len(c.ranges) + len(c.patterns)
}

func (c *comparison) isList() bool { return len(c.is) == c.size() }

func (c *comparison) isEmptiness() bool { return c.size() == 1 && len(c.is) == 1 && c.is[0] == "" }

func (c *comparison) id() identity {
	var id identity
	for _, list := range [...][]string{c.is, c.prefix, c.suffix, c.contains, c.ranges} {
		id = id.with(list...).and(1)
	}
	for _, p := range c.patterns {
		id = id.with(p.source)
	}
	if c.ignoreCase && !c.isEmptiness() {
		return id.and(2)
	}
	return id
}

func (c *comparison) fold(text string) string {
	if c.ignoreCase {
		return strings.ToLower(text)
	}
	return text
}

func (c *comparison) lists(text string) bool {
	if len(c.is) < 16 {
		return slices.Contains(c.is, text)
	}
	if c.listed == nil {
		c.listed = make(map[string]bool, len(c.is))
		for _, entry := range c.is {
			c.listed[entry] = true
		}
	}
	return c.listed[text]
}

func (c *comparison) passes(text string) bool {
	folded := c.fold(text)
	some := func(list []string, fits func(text, entry string) bool) bool {
		return slices.ContainsFunc(list, func(entry string) bool { return fits(folded, entry) })
	}
	return c.lists(folded) || some(c.prefix, strings.HasPrefix) || some(c.suffix, strings.HasSuffix) || some(c.contains, strings.Contains) ||
		some(c.ranges, inRange) || slices.ContainsFunc(c.patterns, func(p *pattern) bool { return p.compiled.MatchString(text) })
}

func inRange(text, entry string) bool {
	address, err := netip.ParseAddr(text)
	around, _ := match.ParseRange(entry)
	return err == nil && around.Contains(address)
}

// mostScanned is how many patterns, or pieces to look for, one test of a policy may hold.
const mostScanned = 2000

// absorb adds another's entries, if one comparison can stand for both.
func (c *comparison) absorb(other *comparison) bool {
	if c.isEmptiness() {
		c.ignoreCase = other.ignoreCase
	}
	if c.ignoreCase != other.ignoreCase && !other.isEmptiness() ||
		len(c.patterns)+len(other.patterns) > mostScanned || len(c.contains)+len(other.contains) > mostScanned {
		return false
	}
	c.is, c.prefix, c.suffix = append(c.is, other.is...), append(c.prefix, other.prefix...), append(c.suffix, other.suffix...)
	c.contains, c.ranges, c.patterns = append(c.contains, other.contains...), append(c.ranges, other.ranges...), append(c.patterns, other.patterns...)
	return true
}

func (c *comparison) clone() *comparison {
	return &comparison{
		is: slices.Clone(c.is), prefix: slices.Clone(c.prefix), suffix: slices.Clone(c.suffix), contains: slices.Clone(c.contains),
		ranges: slices.Clone(c.ranges), patterns: slices.Clone(c.patterns), ignoreCase: c.ignoreCase,
	}
}

// tidied drops the entries that are there twice, and in a short list those that a prefix covers.
func (c *comparison) tidied() *comparison {
	c.is, c.prefix, c.suffix = distinct(c.is), distinct(c.prefix), distinct(c.suffix)
	if starts := slices.Clone(c.prefix); len(starts) < 32 {
		covered := func(text string) bool {
			return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) })
		}
		c.is = slices.DeleteFunc(c.is, covered)
		c.prefix = slices.DeleteFunc(c.prefix, func(text string) bool { return text != "" && covered(text[:len(text)-1]) })
	}
	c.contains, c.ranges, c.patterns = distinct(c.contains), distinct(c.ranges), distinct(c.patterns)
	return c
}

func distinct[T comparable](list []T) []T {
	if len(list) < 2 {
		return list
	}
	seen := make(map[T]bool, len(list))
	return slices.DeleteFunc(list, func(entry T) bool {
		again := seen[entry]
		seen[entry] = true
		return again
	})
}

// startsFit reports whether one text can start with both, and endsFit whether one can end with both.
func startsFit(a, b string) bool {
	n := min(len(a), len(b))
	return strings.EqualFold(a[:n], b[:n])
}

func endsFit(a, b string) bool {
	n := min(len(a), len(b))
	return strings.EqualFold(a[len(a)-n:], b[len(b)-n:])
}

// between keeps the entries that a text with this start and this end can fit.
func (c *comparison) between(start, end string) *comparison {
	kept := c.clone()
	kept.is = slices.DeleteFunc(kept.is, func(entry string) bool {
		return !strings.HasPrefix(entry, c.fold(start)) || !strings.HasSuffix(entry, c.fold(end))
	})
	kept.prefix = slices.DeleteFunc(kept.prefix, func(entry string) bool { return !startsFit(entry, start) })
	kept.suffix = slices.DeleteFunc(kept.suffix, func(entry string) bool { return !endsFit(entry, end) })
	kept.patterns = slices.DeleteFunc(kept.patterns, func(p *pattern) bool { return !startsFit(p.start, start) })
	return kept
}

// passesAll reports whether every text with this start and this end is sure to pass.
func (c *comparison) passesAll(start, end string) bool {
	return (&comparison{prefix: c.prefix, contains: c.contains, ignoreCase: c.ignoreCase}).passes(start) ||
		(&comparison{suffix: c.suffix, contains: c.contains, ignoreCase: c.ignoreCase}).passes(end)
}

// excludes reports whether no text can pass both. Where that is hard to tell, it says no.
func (c *comparison) excludes(other *comparison) bool {
	if c.size()*other.size() > 4096 || c.ranges != nil && other.ranges != nil {
		return false
	}
	return !c.reaches(other) && !other.reaches(c)
}

func (c *comparison) reaches(other *comparison) bool {
	anyCase := c.ignoreCase && !other.ignoreCase
	for _, text := range c.is {
		if anyCase && text != strings.ToUpper(text) || other.passes(text) {
			return true
		}
	}
	if other.isList() {
		return false
	}
	for _, start := range c.prefix {
		if other.mayStartWith(start) {
			return true
		}
	}
	for _, end := range c.suffix {
		if slices.ContainsFunc(other.suffix, func(entry string) bool { return endsFit(entry, end) }) {
			return true
		}
	}
	return len(c.contains)+len(c.ranges) > 0 || slices.ContainsFunc(c.patterns, func(p *pattern) bool { return other.mayStartWith(p.start) })
}

// mayStartWith leaves the listed texts aside.
func (c *comparison) mayStartWith(start string) bool {
	return len(c.suffix)+len(c.contains)+len(c.ranges) > 0 ||
		slices.ContainsFunc(c.prefix, func(entry string) bool { return startsFit(entry, start) }) ||
		slices.ContainsFunc(c.patterns, func(p *pattern) bool { return startsFit(p.start, start) })
}

// covers reports whether every text that passes another is sure to pass this one.
func (c *comparison) covers(other *comparison) bool {
	if len(other.contains)+len(other.ranges) > 0 || other.ignoreCase && !c.ignoreCase && !other.isEmptiness() {
		return false
	}
	return !slices.ContainsFunc(other.is, func(text string) bool { return !c.passes(text) }) &&
		!slices.ContainsFunc(other.prefix, func(start string) bool { return !c.passesAll(start, "") }) &&
		!slices.ContainsFunc(other.suffix, func(end string) bool { return !c.passesAll("", end) }) &&
		!slices.ContainsFunc(other.patterns, func(p *pattern) bool { return !slices.Contains(c.patterns, p) })
}
