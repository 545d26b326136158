package match

import (
	"net/url"
	"slices"
	"strings"
)

// Request is all that a policy may look at, as it was sent.
type Request struct {
	Method string `json:"method"`
	// Host is the Host header, with any port.
	Host string `json:"host"`
	// Path keeps its escapes, and Query has no question mark.
	Path    string      `json:"path"`
	Query   string      `json:"query,omitempty"`
	Headers [][2]string `json:"headers,omitempty"`
	// Peer is the address that connected, which may be a proxy's.
	Peer string `json:"peer"`
	// Key and Plan, where given, are taken as they are. They serve a log that has a column for one, and a simulated client.
	Key  string `json:"key,omitempty"`
	Plan string `json:"plan,omitempty"`
	// Lacks, if set, tells which parts were not recorded. Whatever depends on one of them is unknown.
	Lacks func(Part) bool `json:"-"`
}

// Part is one piece of a request: one of the constants, or header:NAME in lower case, cookie:NAME or query:NAME.
type Part string

// The parts that have no name of their own.
const (
	MethodPart Part = "method"
	HostPart   Part = "host"
	PathPart   Part = "path"
	QueryPart  Part = "query"
	PeerPart   Part = "peer"
)

// HeaderPart is the part for a header.
func HeaderPart(name string) Part {
	if strings.EqualFold(name, "host") {
		return HostPart
	}
	return Part("header:" + strings.ToLower(name))
}

// Split gives "header" and "x-api-key" for that header, and no name for a part that has none.
func (p Part) Split() (kind, name string) {
	kind, name, _ = strings.Cut(string(p), ":")
	return kind, name
}

// Header is the first header with a name, or "".
func (r *Request) Header(name string) string {
	for _, header := range r.Headers {
		if strings.EqualFold(header[0], name) {
			return strings.TrimSpace(header[1])
		}
	}
	return ""
}

func (r *Request) headerLines(name string) (lines []string) {
	for _, header := range r.Headers {
		if strings.EqualFold(header[0], name) {
			lines = append(lines, strings.TrimSpace(header[1]))
		}
	}
	return lines
}

// Target is the path with its query.
func (r *Request) Target() string {
	if r.Query == "" {
		return r.Path
	}
	return r.Path + "?" + r.Query
}

// With returns a copy in which one part is this text. Empty text leaves a header, cookie or argument out.
func (r Request) With(part Part, text string) Request {
	switch kind, name := part.Split(); {
	case part == MethodPart:
		r.Method = text
	case part == HostPart:
		r.Host = text
	case part == PeerPart:
		r.Peer = text
	case part == QueryPart:
		r.Query = text
	case part == PathPart:
		path, query, hasQuery := strings.Cut(text, "?")
		if r.Path = path; hasQuery {
			r.Query = query
		}
	case kind == "query":
		r.Query = withPair(r.Query, "&", name, url.QueryEscape(text))
	case kind == "cookie":
		return r.With(HeaderPart("Cookie"), withPair(strings.Join(r.headerLines("Cookie"), "; "), "; ", name, text))
	default:
		r.Headers = slices.DeleteFunc(slices.Clone(r.Headers), func(header [2]string) bool { return strings.EqualFold(header[0], name) })
		if text != "" {
			r.Headers = append(r.Headers, [2]string{name, text})
		}
	}
	return r
}

func withPair(list, separator, name, value string) string {
	pairs := slices.DeleteFunc(strings.Split(list, separator), func(pair string) bool { return pair == "" || strings.HasPrefix(pair, name+"=") })
	if value != "" {
		pairs = append(pairs, name+"="+value)
	}
	return strings.Join(pairs, separator)
}

// WithKey returns a copy that carries a key where the server looks for one. Empty text leaves it out.
func (r Request) WithKey(place KeyPlace, key string) Request {
	switch {
	case place.Value != "":
		r.Key = key
		return r
	case place.Cookie != "":
		return r.With(Part("cookie:"+place.Cookie), key)
	case place.Query != "":
		return r.With(Part("query:"+place.Query), key)
	case place.Header != "" && !strings.EqualFold(place.Header, "Authorization"):
		return r.With(HeaderPart(place.Header), key)
	}
	return r.With(HeaderPart("Authorization"), asBearer(key))
}
