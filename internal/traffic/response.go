package traffic

import (
	"strings"
	"unicode/utf8"

	"ratescope/internal/response"
	"ratescope/internal/response/diagnosis"
	"ratescope/internal/traffic/record"
)

func (s *sanitiser) readResponse(r *Request, e *record.Exchange) {
	status := e.Status
	r.Outcome = OK
	switch {
	case e.Cached || e.Weightless && s.givesAddresses:
		r.Outcome = Cached
	case status == 0:
		r.Outcome = Failed
	default:
		body := ""
		if status >= 400 || !r.Asset {
			body = record.WantedBody(status, e.Body)
		}
		if speaksOfLimits := s.pickHeaders(e.ResponseHeaders, r.Asset); speaksOfLimits || status >= 400 || body != "" {
			s.assess(r, status, body)
			r.Outcome = outcomeOf(&r.Facts)
			return
		}
	}
	// A status is all there is to keep, and it serves as its own hash.
	if r.Answer = s.answers[uint64(status)]; r.Answer == nil {
		r.Answer = &Answer{Facts: diagnosis.Facts{Status: status, Cause: diagnosis.None, Action: diagnosis.Nothing}}
		s.answers[uint64(status)] = r.Answer
	}
}

func (s *sanitiser) pickHeaders(headers []response.Header, isAsset bool) (speaksOfLimits bool) {
	for _, header := range headers {
		name := s.header(header[0])
		if s.learnFromHeader(name, header[1]); name.role&isKept != 0 && len(s.kept) < maxHeaders {
			s.kept = append(s.kept, response.Header{name.text, strings.TrimSpace(header[1])})
			speaksOfLimits = speaksOfLimits || name.role&statesLimit != 0 || name.role&mayStateLimit != 0 && !isAsset
		}
	}
	return speaksOfLimits
}

func (s *sanitiser) assess(r *Request, status int, body string) {
	var hash uint64
	if status >= 400 {
		hash = s.hashOfResponse(r, status, body)
		if r.Answer = s.answers[hash]; r.Answer != nil {
			return
		}
	}
	// The facts come from the text as it was sent, since masking may take a bucket's id for a secret.
	r.Answer = &Answer{Facts: diagnosis.Facts{Status: status}, Headers: s.kept, Body: body}
	if r.Facts = diagnosis.Assess(r.Response()); r.Facts.Cached {
		r.Facts.Limits = nil
	}
	if !needsBody(r) {
		r.Body = ""
	}
	s.maskAnswer(r.Answer)
	r.answerMaskedFor = s.known()
	// Without a Date, the facts depend on when the response arrived.
	if status >= 400 && !r.Facts.Date.IsZero() {
		if len(s.answers) >= maxCached {
			clear(s.answers)
		}
		s.answers[hash] = r.Answer
	}
}

func (s *sanitiser) hashOfResponse(r *Request, status int, body string) uint64 {
	hash := Mix(Mix(r.Route, r.Secrets), Mix(s.hash(r.Origin), uint64(status)))
	for _, header := range s.kept {
		hash = Mix(Mix(hash, s.hash(header[0])), s.hash(header[1]))
	}
	return Mix(hash, s.hash(body))
}

func outcomeOf(facts *diagnosis.Facts) Ending {
	// nginx and other gateways refuse with a bare 503.
	shed := facts.Cause == diagnosis.Overload && (facts.Status == 503 || facts.Status == 529)
	switch {
	case facts.Cause.IsLimit() || facts.Status == 429 || shed:
		return Refused
	case facts.Status >= 400 || facts.Cause != diagnosis.None:
		return Error
	case facts.Cached:
		return Cached
	}
	return OK
}

func (s *sanitiser) maskAnswer(a *Answer) {
	a.Headers = make([]response.Header, len(s.kept))
	for i, header := range s.kept {
		a.Headers[i] = response.Header{s.maskName(header[0]), s.mask(header[1], maxValueLength)}
	}
	a.LimitNames = make([]uint64, len(a.Facts.Limits))
	for i := range a.Facts.Limits {
		limit := &a.Facts.Limits[i]
		a.LimitNames[i] = Mix(s.hash(limit.Name), s.hash(limit.Unit))
		limit.Name, limit.Unit = s.mask(limit.Name, maxNameLength), s.mask(limit.Unit, maxNameLength)
	}
	a.Body = s.mask(withoutCutWord(a.Body), record.MaxBodyLength)
}

// withoutCutWord drops the last word of a body that was cut to length, as half a secret would not be recognised.
func withoutCutWord(body string) string {
	if len(body) <= record.MaxBodyLength-utf8.UTFMax {
		return body
	}
	return body[:strings.LastIndexAny(body, " \n\"<>,")+1]
}

// needsBody is false where the diagnosis stands without it. Bodies are people's data, and errors repeat what was sent.
func needsBody(r *Request) bool {
	switch facts := &r.Facts; {
	case r.Body == "" || outcomeOf(facts) == Refused:
		return true
	case facts.Status < 400:
		return facts.Cause != diagnosis.None || len(facts.Limits) > 0
	}
	bare := r.Response()
	bare.Body = ""
	without := diagnosis.Assess(bare)
	sameAdvice := without.Cause == r.Facts.Cause && without.Action == r.Facts.Action && without.After == r.Facts.After
	return !sameAdvice || len(without.Limits) != len(r.Facts.Limits)
}
