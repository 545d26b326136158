package paste

import (
	"strings"

	"ratescope/internal/response"
	"ratescope/internal/response/reader"
	"ratescope/internal/response/redact"
	"ratescope/internal/response/scan"
)

// scanLoose takes headers and a status from anywhere in a text, and keeps the rest as the body.
func scanLoose(text string, r *response.Response) {
	if r.URL == "" {
		r.URL = findURL(text)
	}
	found, body := cutHeaders(text)
	status, statusAt, support := findStatus(body)
	if r.Status == 0 {
		r.Status, r.StatusGuessed = status, support == unmarked429
	}
	r.Headers = append(r.Headers, lastResponseOf(found, statusAt)...)
	r.Body = strings.TrimSpace(withoutStackFrames(body))
	r.LooseBody = len(found) > 0 || !strings.HasPrefix(r.Body, `{"`) || strings.Contains(r.Body, "eaders")
	if r.LooseBody {
		// A log ends with its last failure, and the reader takes only so much.
		r.Body = r.Body[max(0, min(statusAt, len(r.Body))-reader.MaxBody/2):]
	}
}

// located is a header and its place in the text that is left.
type located struct {
	header response.Header
	at     int
}

func cutHeaders(text string) (found []located, left string) {
	var rest strings.Builder
	copied := 0
	for at := 0; at < len(text); {
		length := nameLength(text[at:])
		if length == 0 {
			// A letter after a backslash is an escaped line break, not the start of a name.
			if at++; text[at-1] == '\\' && at < len(text) && (text[at] == 'n' || text[at] == 'r' || text[at] == 't') {
				at++
			}
			continue
		}
		name := text[at : at+length]
		if isHeaderName(name) && (at == 0 || text[at-1] != '/' && text[at-1] != '#') {
			window := text[:min(len(text), at+maxValue)]
			if value, end, ok := valueOf(window, at, at+length); ok && isPlausible(name, value) {
				rest.WriteString(strings.TrimRight(text[copied:at], `\"'`) + " ")
				found = append(found, located{response.Header{name, value}, rest.Len()})
				copied, at = end, end
				continue
			}
		}
		at += length
	}
	return found, rest.String() + text[copied:]
}

// maxValue bounds the search for the end of one value, which keeps the scan linear.
const maxValue = 2000

// lastResponseOf drops the headers of earlier responses, which show as names that come again after the last status.
// Dumps also print one response twice, so an exact repeat counts once.
func lastResponseOf(found []located, statusAt int) (headers []response.Header) {
	found = found[max(0, len(found)-500):]
	start := 0
	for start < len(found) && found[start].at <= statusAt {
		start++
	}
	repeated := false
	for _, early := range found[:start] {
		for _, late := range found[start:] {
			repeated = repeated || strings.EqualFold(early.header[0], late.header[0]) && reader.IsLimitHeader(late.header[0])
		}
	}
	if repeated {
		found = found[start:]
	}
	for i, candidate := range found {
		isRepeat := false
		for _, earlier := range found[:i] {
			isRepeat = isRepeat || earlier.header[1] == candidate.header[1] && strings.EqualFold(earlier.header[0], candidate.header[0])
		}
		// A credential in a dump is most likely the request's.
		if !isRepeat && !redact.IsSecretName(candidate.header[0]) {
			headers = append(headers, candidate.header)
		}
	}
	return headers
}

func nameLength(text string) int {
	if text == "" || !scan.IsAlphanumeric(text[0]) {
		return 0
	}
	length := 1
	for length < len(text) && (scan.IsAlphanumeric(text[length]) || text[length] == '-' || text[length] == '_') {
		length++
	}
	return length
}

// isHeaderName is true of names that can only be headers. Fields such as retry_after stay in the body, which is read too.
func isHeaderName(name string) bool {
	if len(name) > 100 {
		return false
	}
	name = strings.ToLower(name)
	if !strings.Contains(name, "-") {
		return scan.Among(name, "date age via server ratelimit authorization cookie") || strings.HasPrefix(name, "x_")
	}
	prefix, _, _ := strings.Cut(name, "-")
	return scan.Among(prefix, "x access content cf cache set transfer strict") || reader.KeepsHeader(name)
}

// isPlausible keeps a body's "date" or "age", and prose about a "rate-limit", from being taken for headers.
func isPlausible(name, value string) bool {
	switch strings.ToLower(name) {
	case "date":
		return strings.Contains(value, "GMT") || strings.Contains(value, "UTC")
	case "age":
		return strings.Trim(value, "0123456789") == ""
	case "server":
		return len(value) <= 30 && strings.Count(value, " ") <= 1
	case "ratelimit", "rate-limit", "rate-limited", "rate-limits", "rate-limiting":
		return strings.Contains(value, "=") || strings.Trim(value, "0123456789") == ""
	}
	// "API-Error 429: ..." is a client's label for a status.
	return strings.HasPrefix(strings.ToLower(name), "x") || !strings.HasSuffix(strings.ToLower(name), "error") || statusCode(value[:min(len(value), 3)]) == 0
}

func withoutStackFrames(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		isFrame := strings.HasPrefix(line, "at ") && strings.ContainsAny(line, "(/") && !strings.HasSuffix(line, "{\n") ||
			strings.HasPrefix(line, `File "`)
		if !isFrame {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
