package nginx

import (
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

// A request's journey runs through nginx's phases: the server's rewrites, the choice of a location, that location's
// rewrites, the limits, the access rules and then the answer, which may send it round again. The functions here follow
// all requests at once. Each forks where requests part ways, and gives the outcomes with the conditions for them.

// state is a request at one point of its journey.
type state struct {
	*translation
	site                       *site
	uri, args, method, address *value
	// forwarded is the condition that a proxy has named the address.
	forwarded *cond
	bound     *binding
	captures  []*value
	// pending says which kinds of limit have not counted it yet. Each kind counts a request once.
	pending [2]bool
	// inIf is the condition that an if of the location has held, which switches try_files off.
	inIf *cond
	// moves counts its internal redirects, and depth the tables that are being read.
	moves, depth                 int
	internal, inErrorPage, inKey bool
	// answering is set once a limit has refused it. status is then the one that an error page keeps, or 0.
	answering bool
	status    int64
	// denying is set once a return or a deny has turned it away.
	denying bool
}

const (
	// mostMoves is nginx's own bound, past which it answers 500.
	mostMoves = 10
	// mostOpenMoves and mostSteps bound the work where rewrites depend on the request.
	mostOpenMoves = 3
	mostSteps     = 20_000
)

// journeys follows every request to a site.
func (t *translation) journeys(to *site) outcomes {
	s := state{
		translation: t, site: to, uri: requestPath, args: requestQuery, method: requestMethod, address: peer,
		forwarded: never, inIf: never, pending: [2]bool{true, true},
	}
	if t.steps = 0; s.isSettled() && !to.denies {
		return nil
	}
	for _, name := range slices.Backward(to.names) {
		if strings.HasPrefix(name.text, "~") {
			s.matched(requestHost, t.hostExpression(name.text), name.Place, name.text)
		}
	}
	s.findAddress(to.block)
	all := outcomes{}.add(always, s.start())
	if to.word("merge_slashes") == "off" && !s.isSettled() {
		doubled := source("raw_path|decode").passes(&comparison{contains: []string{"//"}})
		all.add(doubled, s.doubting(t.doubt(to.setting("merge_slashes")[0].Place, "nginx.slashes_kept")))
	}
	return all
}

// isSettled reports whether nothing further on can matter.
func (s *state) isSettled() bool {
	return !s.mayCount() && !s.site.scripted && !s.answering && !s.denying
}

func (s *state) mayCount() bool {
	return s.pending[requests] && s.site.has[requests] || s.pending[connections] && s.site.has[connections]
}

func (s *state) doubting(doubts ...*doubt) outcomes {
	all := outcomes{}
	for _, d := range doubts {
		if !s.answering {
			all[outcome{doubt: d}] = always
		}
	}
	return all
}

// giveUp ends a journey that has too many ways to follow.
func (s *state) giveUp(b *block) outcomes {
	if s.answering {
		return s.respond(b, s.status, "")
	} else if !s.mayCount() && !s.site.scripted {
		s.explanation.AddOnce(config.Place{}, "gateway.denials_left_out")
		return nil
	}
	s.gaveUp = true
	return s.doubting(s.doubt(b.Place, "nginx.too_many_ways"))
}

func (s state) start() outcomes {
	server := s.site.block
	doubts := s.doubting(append(s.scriptDoubts(server, "server_rewrite_by_lua"), server.gaps...)...)
	return doubts.add(always, s.run(server, server.script, false, func(s state, _ *block, _ bool) outcomes { return s.find() }))
}

// find chooses a location.
func (s state) find() outcomes {
	f := fork{choice: choice{name: "location"}}
	for _, c := range s.candidates(s.site.block, s.uri) {
		if c.when != never && !f.closed() {
			f.labels = append(f.labels, c.label())
		}
		f.on(c.when, func() outcomes {
			if c.redirects {
				return s.respond(c.block, 301, "")
			}
			inner := s
			for _, l := range c.through {
				inner.matched(s.uri, s.expression(l.pattern, l.modifier == "~*"), l.Place, l.pattern)
			}
			return inner.enter(c.block)
		})
	}
	f.labels = append(f.labels, "none")
	return f.otherwise(func() outcomes { return s.enter(s.site.block) })
}

// enter starts on a location, or on the server itself where no location fits.
func (s state) enter(b *block) outcomes {
	if s.steps++; s.steps > mostSteps && s.moves > 0 {
		return s.giveUp(b)
	}
	if b.setting("internal") != nil && !s.internal {
		return s.fail(b, 404)
	}
	var gaps []*doubt
	for outer := b; outer != s.site.block; outer = outer.parent {
		gaps = append(gaps, outer.gaps...)
	}
	s.inIf = never
	var f fork
	if b.except != nil {
		// Other methods than those listed get the inner block, which has none of the location's rewrites.
		f.on(not(s.method.passes(equals(allowedMethods(b.except.args)...))), func() outcomes { return s.arrive(b.except) })
	}
	return s.doubting(gaps...).add(always, f.otherwise(func() outcomes {
		if b == s.site.block {
			return s.arrive(b)
		}
		return s.run(b, b.script, false, func(s state, in *block, moved bool) outcomes {
			if moved {
				return s.move(in, state.find)
			}
			return s.arrive(in)
		})
	}))
}

func allowedMethods(listed []string) (methods []string) {
	for _, method := range listed {
		if methods = append(methods, strings.ToUpper(method)); strings.EqualFold(method, "GET") {
			methods = append(methods, "HEAD")
		}
	}
	return distinct(methods)
}

// move sends a request round again.
func (s state) move(from *block, next func(state) outcomes) outcomes {
	switch s.moves, s.internal = s.moves+1, true; {
	case s.moves > mostMoves:
		return s.respond(from, 500, "")
	case s.moves > mostOpenMoves && s.uri.kind != isLiteral:
		return s.giveUp(from)
	}
	return next(s)
}

// redirect moves a request to a path with any arguments, or to a named location.
func (s state) redirect(from *block, target *value) outcomes {
	if start, _ := target.ends(); !strings.HasPrefix(start, "@") {
		s.uri, s.args = splitArguments(target)
		return s.move(from, state.start)
	}
	if target.kind != isLiteral {
		return s.giveUp(from)
	}
	named := s.locationFor(s.site.block, target.text)
	if named == nil || !named.isNamed() {
		return s.respond(from, 500, "")
	}
	return s.move(from, func(s state) outcomes { return s.enter(named.block) })
}

// splitArguments cuts a target at its question mark.
func splitArguments(target *value) (uri, args *value) {
	pieces := target.pieces()
	for i, piece := range pieces {
		if before, after, found := strings.Cut(piece.text, "?"); found && piece.kind == isLiteral {
			return join(join(pieces[:i]...), literal(before)), join(literal(after), join(pieces[i+1:]...))
		} else if piece.name == "is_args" {
			return join(pieces[:i]...), join(pieces[i+1:]...)
		} else if piece == sentAsIs["request_uri"] && i == len(pieces)-1 {
			return join(join(pieces[:i]...), source("raw_path")), requestQuery
		}
	}
	return target, empty
}

// arrive runs the limits of the block in which a request stays.
func (s state) arrive(b *block) outcomes {
	s.findAddress(b)
	all, before := s.doubting(s.scriptDoubts(b)...), s
	var counts [2]*cond
	var keys [2][]*value
	for _, k := range kinds {
		counts[k] = never
		for i := 0; s.pending[k] && i < len(b.rules[k]); i++ {
			r := b.rules[k][i]
			s.inKey = true
			key := s.expand(r.zone.key, r.zone.Place)
			s.inKey, keys[k], counts[k] = false, append(keys[k], key), anyOf(counts[k], key.present())
			r.reached, r.counted = true, r.counted || key.present() != never
		}
		// A block whose keys are all empty leaves the request to a later one.
		s.pending[k] = s.pending[k] && counts[k] != always
	}
	if before.pending[requests] && !s.pending[requests] {
		s.noteHiddenLimits(b)
	}
	early := false
	// Past the last limit, a request may still be sent on to a line that turns it away.
	if !s.isSettled() || s.site.denies {
		for o, c := range s.admit(b) {
			if o.use != nil {
				c, early = allOf(c, not(counts[o.use.zone.kind])), early || o.use.zone.kind == requests && keys[requests] == nil
			}
			all.add(c, outcomes{o: always})
		}
	}
	for _, k := range kinds {
		if keys[k] != nil {
			all.add(always, s.limitsOf(b, k, keys[k], early))
		}
	}
	return all
}
