package traffic

import (
	"cmp"
	"strings"

	"ratescope/internal/response/redact"
	"ratescope/internal/traffic/record"
)

// credential is what is kept of a header that holds secrets: salted hashes of who calls, and of the session.
type credential struct{ caller, session uint64 }

// readRequestHeaders keeps only hashes. They are summed, as the order of headers means nothing.
func (s *sanitiser) readRequestHeaders(r *Request, headers []record.Header) (asksPermission bool) {
	origin := ""
	for _, header := range headers {
		role, value := s.header(header[0]).role, strings.TrimSpace(header[1])
		switch {
		case value == "":
		case role&holdsSecret != 0:
			hash := s.hash(value)
			c := s.credential(header[0], value, Mix(hash, uint64(role)), role)
			r.credential += c.caller
			r.session += c.session
			r.Secrets += cmp.Or(c.caller, hash)
			r.HasCookies = r.HasCookies || role&isCookie != 0
		case role&isOrigin != 0:
			origin = value
		case role&isIdempotencyKey != 0:
			r.Idempotency = s.hash(value)
		case role&expectsRefusal != 0:
			r.Expected = strings.EqualFold(value, "refusal")
		case role&marksPreflight != 0:
			asksPermission = true
		}
	}
	r.Origin = s.mask(origin, maxNameLength)
	return asksPermission
}

func (s *sanitiser) credential(name, value string, hash uint64, role role) credential {
	c, found := s.credentials[hash]
	if found {
		return c
	}
	s.secrets.AddHeader(name, value)
	switch {
	case role&saysWhoCalls != 0:
		c.caller = s.hash(redact.CallerIn(value))
	case role&isCookie != 0:
		for name, value := range sessionCookies(value) {
			c.session += Mix(s.hash(name), s.hash(value))
		}
	}
	if len(s.credentials) >= maxCached {
		clear(s.credentials)
	}
	s.credentials[hash] = c
	return c
}

// sessionCookies picks the cookies that say who is signed in. Others come and go, as trackers and balancers set them.
// Where none is named like a session, a lone cookie is taken for one.
func sessionCookies(list string) map[string]string {
	picked := map[string]string{}
	for name, value := range redact.Cookies(list) {
		if redact.IsSessionCookie(name) && !isTracker(name) || !strings.Contains(list, ";") && !strings.HasPrefix(name, "_") {
			picked[name] = value
		}
	}
	return picked
}

// trackerPrefixes start the names of analytics cookies that are named like sessions.
var trackerPrefixes = []string{"_hj", "_uet", "__stripe", "ajs_", "intercom-", "_ga"}

func isTracker(name string) bool {
	for _, prefix := range trackerPrefixes {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}
