package haproxy

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
	"ratescope/internal/sorting"
)

// list gives the entries of a file of patterns or of a map, or a term that says why it cannot.
func (p *passage) list(name string) (entries []string, missing *term) {
	if known, opened := p.lists[name]; opened {
		return known, nil
	}
	var files []config.File
	if p.open != nil {
		files = p.open(strings.TrimPrefix(name, "opt@"))
	}
	placeholder, unset := config.Unset(name)
	if len(files) == 0 && unset && p.open != nil {
		files = p.open(path.Base(name))
	}
	switch {
	case len(files) == 0 && unset:
		return nil, new(p.opaque("haproxy.unset", "name", placeholder))
	case len(files) == 0:
		return nil, new(p.opaque("haproxy.no_file", "name", name))
	}
	if placeholder, unset := config.Unset(files[0].Text); unset {
		return nil, new(p.opaque("haproxy.unset", "name", placeholder))
	}
	for entry := range strings.Lines(files[0].Text) {
		if entry = strings.TrimSpace(entry); entry != "" && entry[0] != '#' {
			entries = append(entries, entry)
		}
	}
	p.lists[name] = entries
	return entries, nil
}

// group is patterns of a map that give the same result, and that can be tried together.
type group struct {
	patterns []string
	result   string
	// length is that of a prefix or a range, since the longest wins.
	length int
}

// mostResults is how many results a map may have and still be followed one by one.
const mostResults = 200

// mapped looks a term up in a map file, such as with map_beg(rates.map,5).
func (p *passage) mapped(v term, c call) (s sample) {
	entries, missing := p.list(c.arg(0))
	if name, unset := config.Unset(c.arg(1)); unset {
		missing = new(p.opaque("haproxy.unset", "name", name))
	}
	if missing != nil {
		return sample{v.becomes(*missing)}
	}
	method, output, _ := strings.Cut(cmp.Or(strings.TrimPrefix(c.name[len("map"):], "_"), "str"), "_")
	groups := groupsOf(entries, method)
	if method == "str" && len(groups) > mostResults {
		return sample{p.tabled(v, c, groups)}
	}
	v.each = ""
	var earlier logic.Index
	var results []string
	ways := map[string][]*logic.Cond{}
	for _, g := range groups {
		matches := p.compare(v, comparison{method: method, patterns: g.patterns}).Labelled(planName(g.result))
		if method == "str" {
			earlier.Add(matches)
		} else {
			matches = earlier.First(matches)
		}
		if ways[g.result] == nil {
			results = append(results, g.result)
		}
		ways[g.result] = append(ways[g.result], matches)
	}
	add := func(result string, when *logic.Cond) {
		next := constantOf(result).only(when)
		next.isNumber = output == "int"
		s = append(s, v.becomes(next))
	}
	for _, result := range results {
		add(result, logic.Or(ways[result]...))
	}
	if len(c.args) > 1 {
		add(c.arg(1), earlier.Free(logic.True))
	}
	return s
}

func planName(result string) string {
	if _, err := strconv.Atoi(result); err == nil {
		return "tier " + result
	}
	return result
}

// groupsOf puts a map's entries in the order in which they win.
func groupsOf(entries []string, method string) (groups []*group) {
	inFileOrder := !slices.Contains([]string{"str", "beg", "ip"}, method)
	seen, alike := map[string]bool{}, map[[2]string]*group{}
	for _, entry := range entries {
		end := strings.IndexAny(entry+" ", " \t")
		pattern, result, length := entry[:end], strings.TrimSpace(entry[end:]), 0
		if addresses, valid := addressRange(pattern); method == "ip" && valid {
			length = addresses.Bits()
		} else if method == "beg" {
			length = len(pattern)
		}
		likeness := [2]string{result, strconv.Itoa(length)}
		if g := alike[likeness]; g == nil || inFileOrder && g != groups[len(groups)-1] {
			alike[likeness] = &group{result: result, length: length}
			groups = append(groups, alike[likeness])
		}
		if !seen[pattern] {
			seen[pattern], alike[likeness].patterns = true, append(alike[likeness].patterns, pattern)
		}
	}
	sorting.Stable(groups, func(a, b *group) int { return b.length - a.length })
	return groups
}

// tabled is a lookup in a named value's table.
func (p *passage) tabled(v term, c call, groups []*group) term {
	value := match.Value{From: p.reference(v), Table: map[string]string{}, Otherwise: match.Literal(c.arg(1))}
	for _, g := range groups {
		for _, pattern := range g.patterns {
			value.Table[pattern] = g.result
		}
	}
	name := p.Define(strings.TrimSuffix(path.Base(c.arg(0)), ".map"), value)
	return v.becomes(foundIn(name, logic.Or(logic.Present(name), logic.Of(len(c.args) > 1))))
}
