package traffic

import (
	"slices"
	"strings"

	"ratescope/internal/response/redact"
)

const (
	maxURLLength  = 1000
	maxNameLength = 160
)

// Target is what a method and URL ask for. Requests share it.
type Target struct {
	Method, URL, Host string
	// Endpoint is the method and the path with its ids folded: "GET /users/:id".
	Endpoint string
	// HostHash stands for the host, and Route for the host and endpoint.
	HostHash, Route uint64

	// address stands for the URL without the parameters that change on every try.
	address  uint64
	queryKey uint64
	isFile   bool

	targetMaskedFor int
}

// Parameters that defeat caches or sign a request, and so differ between tries of it.
var volatileParameters = []string{
	"_", "_t", "_ts", "cb", "nocache", "cachebust", "cachebuster", "nonce", "timestamp", "signature", "retry", "attempt",
}

var fileExtensions = []string{
	"js", "mjs", "css", "map", "wasm", "html", "png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "ico",
	"woff", "woff2", "ttf", "otf", "mp4", "webm", "mp3",
}

func isNetworkScheme(scheme string) bool {
	return scheme == "https" || scheme == "http" || scheme == "wss" || scheme == "ws"
}

// unnamedHost stands for the server whose own log gives only paths.
const unnamedHost = "server"

// newTarget returns nil if the URL has neither a host nor a path from the root.
func (s *sanitiser) newTarget(method, url string) *Target {
	a := redact.SplitURL(url)
	scheme, host := strings.ToLower(a.Scheme), strings.ToLower(a.Host)
	if scheme == "https" {
		host = strings.TrimSuffix(host, ":443")
	}
	if a.User != "" {
		s.secrets.AddURL(url)
	}
	q := s.readQuery(a.Query)
	t := &Target{Method: s.name(strings.ToUpper(method)), Host: s.name(s.secrets.Mask(host)), HostHash: s.hash(host)}
	origin := scheme + "://" + t.Host
	switch {
	case scheme == "" && strings.HasPrefix(a.Path, "/"):
		origin, t.Host = "", unnamedHost
	case host == "":
		return nil
	}
	t.address, t.queryKey = Mix(Mix(t.HostHash, s.hash(a.Path)), q.identity), q.key
	maskedPath := redact.Path(s.secrets.Mask(a.Path))
	t.URL = plainText(origin+maskedPath+q.masked, maxURLLength)
	t.Endpoint = s.name(t.Method + " " + foldIDs(maskedPath))
	t.Route = Mix(t.HostHash, s.hash(t.Endpoint))
	t.isFile = slices.Contains(fileExtensions, a.Path[strings.LastIndexByte(a.Path, '.')+1:])
	return t
}

// maskedQuery is what is kept of a query. masked has the question mark.
type maskedQuery struct {
	masked        string
	identity, key uint64
}

func (s *sanitiser) readQuery(query string) maskedQuery {
	if query == "" {
		return maskedQuery{}
	}
	hash := Mix(s.hash(query), uint64(s.secrets.Len()))
	q, found := s.queries[hash]
	if found {
		return q
	}
	for parameter := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(parameter, "="); value != "" && s.parameterNamesKey(name) {
			q.key = s.hash(value)
		} else if !slices.Contains(volatileParameters, name) {
			q.identity = Mix(q.identity, s.hash(parameter))
		}
	}
	s.secrets.AddURL("?" + query)
	q.masked = plainText("?"+redact.Query(s.secrets.Mask(query)), maxURLLength)
	if len(s.queries) >= maxCached {
		clear(s.queries)
	}
	s.queries[hash] = q
	return q
}

func foldIDs(path string) string {
	var folded strings.Builder
	folded.Grow(len(path) + 8)
	previous := ""
	for rest := strings.TrimPrefix(path, "/"); rest != ""; {
		var segment string
		segment, rest, _ = strings.Cut(rest, "/")
		segment, _, _ = strings.Cut(segment, ";")
		if segment == redact.Mask || isID(segment) && (previous != "api" || len(segment) > 1) {
			segment = ":id"
		}
		folded.WriteByte('/')
		folded.WriteString(segment)
		previous = segment
	}
	if folded.Len() == 0 {
		return "/"
	}
	return folded.String()
}

// isID takes any segment with a digit, an address or an escape for an id, but for names like v2 and oauth2.
func isID(segment string) bool {
	firstDigit := -1
	for i := len(segment) - 1; i >= 0; i-- {
		switch c := segment[i]; {
		case c == '@' && i > 0, c == '%':
			return true
		case c >= '0' && c <= '9':
			firstDigit = i
		}
	}
	isVersion := firstDigit == 1 && segment[0] == 'v' && len(segment) <= 9
	return firstDigit >= 0 && !isVersion && segment != "oauth2"
}
