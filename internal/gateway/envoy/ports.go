package envoy

import (
	"fmt"
	"slices"
	"strconv"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
	"ratescope/internal/sorting"
)

// followListeners shares all requests out among the listeners. A policy knows no port, so the one with the most limits
// is the main one, and the others get the hosts that it lacks and the requests that name them.
func (r *reader) followListeners() {
	words := map[*listener][]string{}
	for _, l := range r.listeners {
		words[l] = l.limitWords()
	}
	worth := func(l *listener) []int {
		port, _ := strconv.Atoi(l.port)
		return []int{min(len(words[l]), 1), count(!l.isSidecar), count(l.serverNames == nil), len(words[l]), count(l.isTLS), -port}
	}
	sorting.Stable(r.listeners, func(a, b *listener) int { return slices.Compare(worth(b), worth(a)) })
	if len(r.listeners) == 0 || words[r.listeners[0]] == nil {
		return
	}
	main, taken, claims, titles := r.listeners[0], logic.Index{}, map[*listener][]*logic.Cond{}, map[string]bool{}
	if main.reach != nil {
		r.Proxy = main.title()
		r.Explanation.Merge(&config.Notes{List: []config.Note{*main.reach}})
	}
	claim := func(l *listener, when *logic.Cond) { claims[l] = append(claims[l], taken.First(when)) }
	for _, l := range r.listeners {
		switch isAlike := slices.Equal(words[l], words[main]); {
		case l.serverNames != nil:
			claim(l, hostIs("host", l.serverNames...))
		case l == main:
		case l.proxy == main.proxy && (isAlike || words[l] == nil):
			if pairs := []any{"main", main.title(), "other", l.title()}; isAlike {
				r.explain(l.Place, "same_limits", pairs...)
			} else if l.table.mention("cluster") != nil {
				r.explain(l.Place, "not_limited", pairs...)
			}
		case words[l] == nil:
		case l.proxy == main.proxy && l.port != "" && !titles[l.title()]:
			claim(l, logic.Test("raw_host", match.Test{Suffix: []string{":" + l.port}}))
			r.explain(l.Place, "by_port", "main", main.title(), "port", l.port)
		default:
			host := l.proxy
			for n := 2; titles[host] || host == main.proxy; n++ {
				host = fmt.Sprint(l.proxy, "-", n)
			}
			titles[host] = true
			claim(l, hostIs("host", host))
			r.Site(host, host, hostIs("host", host))
			r.explain(l.Place, "by_name", "main", main.title(), "host", host)
		}
		titles[l.title()] = true
	}
	for _, l := range r.listeners {
		if len(r.listeners) > 1 && l.serverNames == nil && (words[l] != nil && !l.isSidecar || l.proxy == main.proxy) {
			for _, pair := range l.domains() {
				claim(l, l.domainIs(pair.domain))
			}
		}
	}
	root, others := &branch{wins: logic.True}, []*logic.Cond{}
	for _, l := range r.listeners[1:] {
		others = append(others, logic.Or(claims[l]...))
	}
	rest := logic.Not(logic.Or(others...))
	if main.serverNames != nil {
		rest = logic.Or(claims[main]...)
		root.add(taken.Free(logic.True))
	}
	for i, wins := range append([]*logic.Cond{rest}, others...) {
		r.followListener(r.listeners[i], root.add(wins))
	}
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
