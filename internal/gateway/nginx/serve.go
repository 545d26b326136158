package nginx

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/draft"
	"ratescope/internal/model/match"
)

// This file follows a request past the limits, since an access rule, try_files or an error page may take it to more of them.

// admit runs the access rules.
func (s state) admit(b *block) outcomes {
	var f fork
	denied := func(status int64) func() outcomes { return func() outcomes { return s.fail(b, status) } }
	needsPassword := always
	if b.word("satisfy") == "any" && b.setting("allow") != nil && b.asksForCredentials() {
		// A good password makes up for the address, and an allowed address for the password.
		needsPassword = not(s.accessIs(b.setting("allow"), "allow"))
		f.on(allOf(needsPassword, untold(s.doubt(b.setting("satisfy")[0].Place, "nginx.access_unknown"), 0)), denied(401))
	} else {
		f.on(s.accessIs(b.setting("allow"), "deny"), func() outcomes { return s.deny(b) })
	}
	side := outcomes{}
	for _, name := range []string{"auth_basic", "auth_request", "mirror"} {
		lines := b.setting(name)
		if lines == nil || b.word(name) == "off" {
			continue
		}
		if name != "mirror" {
			f.on(allOf(needsPassword, untold(s.doubt(lines[0].Place, "nginx.access_unknown"), 0)), denied(401))
		}
		if name != "auth_basic" && s.subrequestIsLimited(lines[0]) {
			side = s.doubting(s.doubt(lines[0].Place, "nginx.subrequest_limited"))
		}
	}
	return side.add(always, f.otherwise(func() outcomes { return s.tryFiles(b) }))
}

func (b *block) asksForCredentials() bool {
	return slices.ContainsFunc([]string{"auth_basic", "auth_request", "auth_digest", "auth_jwt", "access_by_lua", "js_access"}, func(name string) bool {
		return b.setting(name) != nil && b.word(name) != "off"
	})
}

// accessIs holds where the first rule that has the request's address is an allow, or a deny.
func (s *state) accessIs(rules []*directive, keyword string) *cond {
	denied := casesOf("denied")
	for _, d := range rules {
		c := holds(d.arg(0) == "all")
		if _, isRange := match.ParseRange(d.arg(0)); isRange {
			c = s.address.passes(&comparison{ranges: d.args[:1]})
		} else if unset := s.unsetDoubt(d.Place, d.arg(0)); unset != nil {
			c = untold(unset, 0)
		}
		denied.on(c, literal(d.keyword()))
	}
	return denied.otherwise(literal("neither")).passes(equals(keyword))
}

// subrequestIsLimited reports whether auth_request or mirror calls a location whose limits still count for the request.
func (s *state) subrequestIsLimited(d *directive) bool {
	path, _, _ := strings.Cut(d.arg(0), "?")
	l := s.locationFor(s.site.block, path)
	limited := false
	for _, k := range kinds {
		for i := 0; l != nil && s.pending[k] && i < len(l.rules[k]); i++ {
			r := l.rules[k][i]
			r.reached, r.counted, limited = true, true, limited || l.owns[k]
		}
	}
	return limited
}

func (s state) tryFiles(b *block) outcomes {
	d := b.tryFiles
	if d == nil {
		return s.serve(b)
	}
	var f fork
	f.on(s.inIf, func() outcomes { return s.serve(b) })
	for _, file := range d.args[:len(d.args)-1] {
		found := s
		found.uri = s.expand(file, d.Place)
		f.on(s.exists(found.uri, d.Place, false), func() outcomes {
			if !strings.HasSuffix(file, "/") && b.handler == nil {
				return s.respond(b, cmp.Or(s.status, 200), "")
			} else if strings.HasSuffix(file, "/") {
				found.uri = literal("/")
			}
			return found.serve(b)
		})
	}
	return f.otherwise(func() outcomes {
		last := d.arg(len(d.args) - 1)
		if status, isStatus := parseNumber(strings.TrimPrefix(last, "="), 0); isStatus {
			s.denying = s.denying || draft.IsDenial(status)
			return s.fail(b, status)
		}
		return s.redirect(b, s.expand(last, d.Place))
	})
}

// serve takes a backend to answer without an error.
func (s state) serve(b *block) outcomes {
	served := func() outcomes { return s.respond(b, cmp.Or(s.status, 200), "") }
	if b.handler != nil {
		return served()
	}
	var f fork
	f.on(not(s.method.passes(equals("GET", "HEAD", "POST"))), func() outcomes { return s.fail(b, 405) })
	s.serveIndex(&f, b)
	if page := b.errorPage(404); page != nil && !s.inErrorPage || s.answering || s.denying {
		f.on(not(s.exists(s.uri, cmp.Or(page, b.directive).Place, false)), func() outcomes { return s.fail(b, 404) })
	}
	if s.answering || s.denying {
		// A named location keeps the method, and no file takes a POST.
		f.on(s.method.passes(equals("POST")), func() outcomes { return s.fail(b, 405) })
	}
	return f.otherwise(served)
}

// serveIndex sends a request for a folder on to its index file. The root is taken to have one. Other folders are looked
// at only for an index file that has a location of its own, such as index.php.
func (s *state) serveIndex(f *fork, b *block) {
	indexes, place := []string{"index.html"}, b.Place
	if lines := b.setting("index"); lines != nil {
		indexes, place = nil, lines[0].Place
		for _, d := range lines {
			indexes = append(indexes, d.args...)
		}
	}
	for i, index := range indexes {
		path := "/" + strings.TrimPrefix(index, "/")
		l, exists := s.locationFor(s.site.block, path), untold(s.doubt(place, "nginx.file_unknown"), identity(0).with(index))
		follow := func(uri *value) func() outcomes {
			moved := *s
			moved.uri = uri
			return func() outcomes { return moved.move(b, state.start) }
		}
		isScript := l != nil && l.isRegexp() && l.handler != nil
		f.on(allOf(s.uri.passes(equals("/")), anyOf(exists, holds(i == len(indexes)-1 || i == 0 && isScript))), follow(literal(path)))
		if isScript && path != index {
			f.on(allOf(s.uri.passes(endsWith("/")), not(s.uri.passes(equals("/"))), exists), follow(join(s.uri, literal(index))))
		}
	}
}

func (b *block) errorPage(status int64) *directive {
	for _, d := range b.setting("error_page") {
		if len(d.args) > 1 && slices.Contains(d.args[:len(d.args)-1], strconv.FormatInt(status, 10)) {
			return d
		}
	}
	return nil
}

// closeStatus makes nginx close the connection.
const closeStatus = 444

// fail ends a request with a status, for which the block may have an error page.
func (s state) fail(b *block, status int64) outcomes {
	page := b.errorPage(status)
	if page == nil || s.inErrorPage || status == closeStatus {
		return s.respond(b, status, "")
	}
	s.inErrorPage, s.status = b.word("recursive_error_pages") != "on", status
	if override, overrides := strings.CutPrefix(page.arg(len(page.args)-2), "="); overrides {
		s.status, _ = parseNumber(override, 0)
	}
	target := s.expand(page.arg(len(page.args)-1), page.Place)
	switch start, _ := target.ends(); {
	case strings.HasPrefix(start, "/"):
		s.method = casesOf("request_method").on(s.method.passes(equals("HEAD")), literal("HEAD")).otherwise(literal("GET"))
	case strings.HasPrefix(start, "@"):
	case start == "":
		s.status = status
		return s.giveUp(b)
	case isRedirect(s.status) && s.status != status:
		return s.respond(b, s.status, "")
	default:
		return s.respond(b, 302, "")
	}
	return s.redirect(b, target)
}
