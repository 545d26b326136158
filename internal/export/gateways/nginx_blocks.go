package gateways

import (
	"slices"

	"ratescope/internal/export/plain"
	"ratescope/internal/model/match"
)

// block is a server or a location. One is enough, unless limits clash: a block has one burst for each zone, one
// status, and is a dry run as a whole.
type block struct {
	// pattern is the host's or the path's. It is nil for the default server.
	pattern *plain.Pattern
	limits  []*plain.Limit
	inner   []*block
}

func directiveOf(limit *plain.Limit) string {
	if limit.Period == 0 {
		return "limit_conn"
	}
	return "limit_req"
}

func (b *block) firstOf(directive string) *plain.Limit {
	if at := slices.IndexFunc(b.limits, func(limit *plain.Limit) bool { return directiveOf(limit) == directive }); at >= 0 {
		return b.limits[at]
	}
	return nil
}

func clash(a, b *plain.Limit) bool {
	return directiveOf(a) == directiveOf(b) &&
		(a.DryRun != b.DryRun || a.Refusal.Status != b.Refusal.Status || a.ID == b.ID && limitLine(a, "") != limitLine(b, ""))
}

// firstClash finds two limits that these cases meet, and that no block can have together.
func firstClash(limits []*plain.Limit) (a, b *plain.Limit) {
	firsts := map[string]*plain.Limit{}
	for _, limit := range limits {
		for _, name := range []string{directiveOf(limit), "zone " + limit.ID} {
			if firsts[name] == nil {
				firsts[name] = limit
			} else if clash(firsts[name], limit) {
				return firsts[name], limit
			}
		}
	}
	return nil, nil
}

// fork is a pattern on which a block can be split off.
type fork struct {
	pattern plain.Pattern
	passes  func(string) bool
}

func (w *nginxWriter) forks(source string) (forks []fork) {
	seen := map[plain.Pattern]bool{}
	for _, limit := range w.Limits {
		for _, test := range limit.Covers.Tests() {
			for _, pattern := range plain.Patterns(test.Test) {
				if test.Of.Is(source) && !seen[pattern] {
					seen[pattern] = true
					forks = append(forks, fork{pattern, match.Test{Pattern: []string{pattern.Flagged()}}.Passes()})
				}
			}
		}
	}
	return forks
}

// layout sorts the cases into blocks. It keeps the first clash that no pattern resolves.
type layout struct {
	all      []*plain.Limit
	clashing [2]*plain.Limit
}

func (l *layout) met(cases []plain.Case) []*plain.Limit {
	met := map[*plain.Limit]bool{}
	for _, c := range cases {
		for _, limit := range c.Limits {
			met[limit] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(l.all), func(limit *plain.Limit) bool { return !met[limit] })
}

// split takes cases away by one fork after another, until the rest do not clash.
func (l *layout) split(cases []plain.Case, forks []fork, text func(plain.Case) string, each func(at int, taken []plain.Case)) []plain.Case {
	for i, f := range forks {
		if a, _ := firstClash(l.met(cases)); a == nil {
			break
		}
		var taken, left []plain.Case
		for _, c := range cases {
			if f.passes(text(c)) {
				taken = append(taken, c)
			} else {
				left = append(left, c)
			}
		}
		if taken != nil && left != nil {
			each(i, taken)
			cases = left
		}
	}
	return cases
}

func (l *layout) locations(cases []plain.Case, forks []fork, pattern *plain.Pattern) *block {
	b := &block{pattern: pattern}
	cases = l.split(cases, forks, func(c plain.Case) string { return c.Path }, func(at int, taken []plain.Case) {
		b.inner = append(b.inner, l.locations(taken, forks[at+1:], &forks[at].pattern))
	})
	met := l.met(cases)
	if first, second := firstClash(met); first != nil && l.clashing[0] == nil {
		l.clashing = [2]*plain.Limit{first, second}
	}
	// A limit whose key is empty does nothing, so a block takes all that fit. A request that no case stands for then meets them too.
	zones := map[string]bool{}
	for _, limit := range slices.Concat(met, l.all) {
		if first := b.firstOf(directiveOf(limit)); !zones[limit.ID] && (first == nil || !clash(first, limit)) {
			zones[limit.ID], b.limits = true, append(b.limits, limit)
		}
	}
	return b
}

// servers has the default one last. It gives way on each clash that neither paths nor hosts resolve.
func (w *nginxWriter) servers() []*block {
	for {
		paths, hosts := w.forks("path"), w.forks("host")
		l := &layout{all: w.Limits}
		if one := l.locations(w.Cases, paths, nil); l.clashing[0] == nil {
			return []*block{one}
		}
		l = &layout{all: w.Limits}
		var servers []*block
		rest := l.split(w.Cases, hosts, func(c plain.Case) string { return c.Host }, func(at int, taken []plain.Case) {
			servers = append(servers, l.locations(taken, paths, &hosts[at].pattern))
		})
		if servers = append(servers, l.locations(rest, paths, nil)); l.clashing[0] == nil {
			return servers
		}
		w.giveWay(l.clashing[0], l.clashing[1])
	}
}

func (w *nginxWriter) giveWay(first, second *plain.Limit) {
	switch {
	case first.DryRun != second.DryRun:
		if first.DryRun {
			second = first
		}
		w.DropDryRun(second)
		w.Survey()
	case first.Refusal.Status != second.Refusal.Status:
		w.SayOf(second, "export.other_status", "status", first.Refusal.Status, "own", second.Refusal.Status)
		second.Refusal.Status = first.Refusal.Status
	default:
		w.Lose(second, "export.nginx_one_burst", "burst", plain.AtOnce(&first.Limit))
		second.Limit.Limit, second.Burst, second.Queue = first.Limit.Limit, first.Burst, first.Queue
	}
}
