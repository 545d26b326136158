package traffic

import (
	"hash/maphash"
	"strconv"
	"strings"
	"unicode"

	"ratescope/internal/capture"
	"ratescope/internal/diagnosis"
	"ratescope/internal/har"
	"ratescope/internal/reader"
	"ratescope/internal/redact"
)

const (
	maxHeaders     = 48
	maxValueLength = 1000
	// maxCached bounds each of the sanitiser's caches, which start again when full.
	maxCached = 4096
	// minSecretLength keeps a key such as "test" from being masked wherever that word occurs.
	minSecretLength = 8
)

// role is what a header is to the log, on a request or on a response.
type role uint8

const (
	// These are hashed.
	saysWhoCalls role = 1 << iota
	holdsSecret
	isIdempotencyKey
	// These are only noted.
	marksPreflight
	isCookie
	isOrigin
	// These are kept, masked.
	isKept
	statesLimit
)

type headerName struct {
	text string
	role role
}

// sanitiser turns raw entries into requests. Its caches hold only masked text, found by hash.
type sanitiser struct {
	seed       maphash.Seed
	headers    map[string]headerName
	parameters map[string]bool
	names      map[string]string
	masked     map[uint64]string
	targets    map[uint64]*Target
	// givesAddresses is true once an entry has had the server's address.
	givesAddresses bool
	// unwanted collects the names of headers that have no role.
	unwanted []string

	// These describe the entry in hand, and are wiped after it.
	secrets []string
	kept    []capture.Header
}

func newSanitiser() *sanitiser {
	return &sanitiser{
		seed: maphash.MakeSeed(), headers: map[string]headerName{}, parameters: map[string]bool{},
		names: map[string]string{}, masked: map[uint64]string{}, targets: map[uint64]*Target{},
	}
}

func (s *sanitiser) hash(text string) uint64 { return maphash.String(s.seed, text) }

// request returns nil for an entry that is too broken to read.
func (s *sanitiser) request(e *har.Entry) *Request {
	timeline, timed := e.Timeline()
	status, isStatus := e.StatusCode()
	if !timed || !isStatus {
		return nil
	}
	defer s.wipe()
	r := &Request{Timeline: timeline}
	asksPermission := s.readRequestHeaders(r, e.RequestHeaders)
	if r.Target = s.target(e, r.credential); r.Target == nil {
		return nil
	}
	if r.credential == 0 {
		r.credential = r.queryKey
	}
	r.Secrets = Mix(r.Secrets, r.queryKey)
	r.Identity = Mix(Mix(r.address, s.hash(r.Method)), s.hash(e.RequestBody))
	r.Preflight = r.Method == "OPTIONS" && (asksPermission || e.ResourceType == "preflight" || len(e.RequestHeaders) == 0 && e.ResourceType == "")
	r.Asset = isAsset(e.ResourceType, r.isFile)
	r.Initiator = s.initiator(e.Frames)
	r.NetworkError = s.mask(e.Error, maxNameLength)
	s.givesAddresses = s.givesAddresses || e.ServerAddr != ""
	s.readResponse(r, e, status)
	return r
}

func (s *sanitiser) wipe() {
	clear(s.secrets)
	clear(s.kept)
	s.secrets, s.kept = s.secrets[:0], s.kept[:0]
}

func isAsset(resourceType string, isFile bool) bool {
	switch resourceType {
	case "document", "script", "stylesheet", "image", "font", "media", "manifest":
		return true
	case "xhr", "fetch":
		return false
	}
	return isFile
}

func (s *sanitiser) header(name string) headerName {
	known, found := s.headers[name]
	if found {
		return known
	}
	plain := strings.ToLower(strings.TrimSpace(name))
	switch {
	case namesKey(plain):
		known.role = saysWhoCalls | holdsSecret
	case strings.Contains(plain, "idempotency") && !strings.Contains(plain, "replay"):
		known.role = isIdempotencyKey
	case plain == "access-control-request-method":
		known.role = marksPreflight
	case plain == "cookie":
		known.role = holdsSecret | isCookie
	case plain == "origin":
		known.role = isOrigin
	case reader.IsLimitHeader(plain):
		known.role = isKept | statesLimit
	case redact.IsSecretName(plain) && plain != "set-cookie":
		known.role = holdsSecret
	case reader.KeepsHeader(plain):
		known.role = isKept
	}
	known.text = s.name(strings.TrimSpace(name))
	if len(s.headers) < maxCached && len(name) <= maxNameLength {
		name = strings.Clone(name)
		s.headers[name] = known
		if known.role == 0 {
			s.unwanted = append(s.unwanted, name)
		}
	}
	return known
}

func (s *sanitiser) parameterNamesKey(name string) bool {
	isKey, found := s.parameters[name]
	if !found {
		if isKey = namesKey(name); len(s.parameters) < maxCached && len(name) < 16 {
			s.parameters[strings.Clone(name)] = isKey
		}
	}
	return isKey
}

// readRequestHeaders keeps only hashes. They are summed, as the order of headers means nothing.
func (s *sanitiser) readRequestHeaders(r *Request, headers []capture.Header) (asksPermission bool) {
	for _, header := range headers {
		role, value := s.header(header[0]).role, strings.TrimSpace(header[1])
		switch {
		case value == "":
		case role&saysWhoCalls != 0:
			key := callerIn(value)
			r.credential += s.hash(key)
			r.Secrets += s.hash(key)
			s.secrets = append(s.secrets, key)
		case role&holdsSecret != 0:
			r.Secrets += s.hash(value)
			r.HasCookies = r.HasCookies || role&isCookie != 0
		case role&isOrigin != 0:
			r.Origin = s.mask(value, maxNameLength)
		case role&isIdempotencyKey != 0:
			r.Idempotency = s.hash(value)
		case role&marksPreflight != 0:
			asksPermission = true
		}
	}
	return asksPermission
}

// callerIn finds the part of a credential that stays the same: signed schemes differ on every request.
func callerIn(value string) string {
	if strings.Contains(value, ",") {
		for _, field := range []string{"Credential=", `oauth_token="`, `oauth_consumer_key="`, `username="`} {
			if _, rest, found := strings.Cut(value, field); found {
				return rest[:strings.IndexAny(rest+",", `/",`)]
			}
		}
	}
	return value[strings.IndexByte(value, ' ')+1:]
}

func (s *sanitiser) target(e *har.Entry, credential uint64) *Target {
	key := Mix(Mix(s.hash(e.URL), s.hash(e.Method)), credential)
	t := s.targets[key]
	// A key in the query must be seen again, to be masked wherever the response repeats it.
	if t == nil || t.queryKey != 0 {
		if len(s.targets) >= maxCached {
			clear(s.targets)
		}
		t = s.newTarget(strings.TrimSpace(e.Method), strings.TrimSpace(e.URL))
		s.targets[key] = t
	}
	return t
}

func (s *sanitiser) readResponse(r *Request, e *har.Entry, status int) {
	r.Facts = diagnosis.Facts{Status: status, Cause: diagnosis.None, Action: diagnosis.Nothing}
	switch {
	case e.FromBrowserCache(status, s.givesAddresses):
		r.Outcome = Cached
		return
	case status == 0:
		r.Outcome = Failed
		return
	}
	body := e.WantedBody(status)
	telling := status >= 400 || body != ""
	for _, header := range e.ResponseHeaders {
		if name := s.header(header[0]); name.role&isKept != 0 && len(s.kept) < maxHeaders {
			s.kept = append(s.kept, capture.Header{name.text, strings.TrimSpace(header[1])})
			telling = telling || name.role&statesLimit != 0
		}
	}
	r.Outcome = OK
	if !telling {
		return
	}
	// The facts come from the text as it was sent, since masking may take a bucket's id for a secret.
	response := r.Response()
	response.Headers, response.Body = s.kept, body
	r.Facts = diagnosis.Assess(response)
	r.Outcome = outcomeOf(&r.Facts)
	if r.Facts.Cached {
		r.Facts.Limits = nil
	}
	s.keepResponse(r, body)
}

func outcomeOf(facts *diagnosis.Facts) Outcome {
	// nginx and other gateways refuse with a bare 503.
	shed := facts.Cause == diagnosis.Overload && (facts.Status == 503 || facts.Status == 529)
	switch {
	case facts.Cause.IsLimit() || facts.Status == 429 || shed:
		return Refused
	case facts.Status >= 400:
		return Error
	case facts.Cached:
		return Cached
	}
	return OK
}

func (s *sanitiser) keepResponse(r *Request, body string) {
	r.Headers = make([]capture.Header, len(s.kept))
	for i, header := range s.kept {
		r.Headers[i] = capture.Header{header[0], s.mask(header[1], maxValueLength)}
	}
	r.LimitNames = make([]uint64, len(r.Facts.Limits))
	for i := range r.Facts.Limits {
		limit := &r.Facts.Limits[i]
		r.LimitNames[i] = Mix(s.hash(limit.Name), s.hash(limit.Unit))
		limit.Name, limit.Unit = s.mask(limit.Name, maxNameLength), s.mask(limit.Unit, maxNameLength)
	}
	// Other errors' bodies say nothing of limits, and are the likeliest to repeat what was sent.
	if cause := r.Facts.Cause; cause != diagnosis.Other && cause != diagnosis.Auth || r.Outcome == Refused {
		r.Body = s.mask(body, har.MaxBodyLength)
	}
}

// initiator names the innermost frame that is not a library's.
func (s *sanitiser) initiator(frames []har.Frame) string {
	if len(frames) == 0 {
		return ""
	}
	frame := frames[0]
	for _, candidate := range frames {
		if !strings.Contains(candidate.URL, "node_modules") && !strings.Contains(candidate.URL, "vendor") {
			frame = candidate
			break
		}
	}
	key := Mix(Mix(s.hash(frame.URL), s.hash(frame.Function)), s.hash(frame.Line))
	if name, found := s.masked[key]; found {
		return name
	}
	place, _, _ := strings.Cut(frame.URL, "?")
	place, _, _ = strings.Cut(place, "#")
	if line, err := strconv.Atoi(frame.Line); err == nil {
		place += ":" + strconv.Itoa(line+1)
	}
	if frame.Function != "" {
		place = frame.Function + " (" + place + ")"
	}
	name := s.mask(place, maxNameLength)
	s.remember(key, name)
	return name
}

// withoutSecrets masks the request's own keys, whatever they look like and wherever they are repeated.
func (s *sanitiser) withoutSecrets(text string) string {
	for _, secret := range s.secrets {
		if len(secret) >= minSecretLength && len(secret) <= len(text) {
			text = strings.ReplaceAll(text, secret, redact.Mask)
		}
	}
	return text
}

// mask returns text without its secrets, in memory of its own.
func (s *sanitiser) mask(text string, maxLength int) string {
	if text == "" {
		return ""
	}
	text = s.withoutSecrets(text)
	if len(text) <= 13 && isDigits(text) {
		return strings.Clone(text)
	}
	key := Mix(s.hash(text), uint64(maxLength))
	masked, found := s.masked[key]
	if !found {
		masked = plainText(redact.Text(text), maxLength)
		s.remember(key, masked)
	}
	return masked
}

func (s *sanitiser) remember(key uint64, masked string) {
	if len(s.masked) >= maxCached {
		clear(s.masked)
	}
	s.masked[key] = masked
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return true
}

// name returns one shared copy of a short text that is no secret.
func (s *sanitiser) name(text string) string {
	name, found := s.names[text]
	if !found {
		if len(s.names) >= maxCached {
			clear(s.names)
		}
		name = plainText(text, maxNameLength)
		s.names[name] = name
	}
	return name
}

// plainText copies text, so that it does not hold the raw entry in memory. It cuts it to a length, and
// replaces control characters and direction overrides. Only bodies keep their line breaks.
func plainText(text string, maxLength int) string {
	if len(text) > maxLength {
		text = strings.ToValidUTF8(text[:maxLength], "") + "…"
	}
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			text = strings.Map(func(r rune) rune {
				isLayout := maxLength == har.MaxBodyLength && (r == '\n' || r == '\r' || r == '\t')
				if !isLayout && (unicode.IsControl(r) || r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069) {
					return unicode.ReplacementChar
				}
				return r
			}, text)
			break
		}
	}
	return strings.Clone(text)
}
