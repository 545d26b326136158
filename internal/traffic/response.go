package traffic

import (
	"strings"

	"ratescope/internal/capture"
	"ratescope/internal/diagnosis"
	"ratescope/internal/har"
)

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
			telling = telling || name.role&statesLimit != 0 || name.role&mayStateLimit != 0 && !r.Asset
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
	case facts.Status >= 400 || facts.Cause != diagnosis.None:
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
	if needsBody(r) {
		r.Body = s.mask(body, har.MaxBodyLength)
	}
}

// needsBody is false where the diagnosis stands without it. Bodies are people's data, and errors repeat what was sent.
func needsBody(r *Request) bool {
	facts := &r.Facts
	if facts.Status < 400 {
		return facts.Cause != diagnosis.None || len(facts.Limits) > 0
	}
	return r.Outcome == Refused || facts.Cause != diagnosis.Other && facts.Cause != diagnosis.Auth
}
