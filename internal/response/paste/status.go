package paste

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ratescope/internal/response/scan"
)

// reasonWords start the phrases that follow a status: "Too Many Requests", "Service Unavailable", "Client Error".
const reasonWords = "ok created conflict unprocessable too forbidden unauthorized service bad payment not internal gateway client server overloaded resource"

// statusNames holds the last words of the names that may stand before their status, as in "Bad Request (400)".
var statusNames = map[int]string{
	400: "bad request", 401: "unauthorized", 402: "payment required", 403: "forbidden", 404: "not found", 409: "conflict", 413: "too large",
	429: "many requests", 451: "legal reasons", 500: "server error", 502: "bad gateway", 503: "unavailable", 504: "gateway timeout",
}

// How well the words around a number show it to be a status.
const (
	unsupported = iota
	unmarked429
	suggested
	marked
)

// findStatus returns the best supported status in a text, and where it is. Of equals, the last wins.
func findStatus(text string) (status, at, best int) {
	for i := 0; i+3 <= len(text); i++ {
		code := statusCode(text[i : i+3])
		if code == 0 || code >= 600 || !standsAlone(text, i) {
			continue
		}
		support := max(supportFor(code, text[max(0, i-40):i], text[i+3:min(len(text), i+30)]), supportInLog(text[max(0, i-maxValue):i]))
		if support > unsupported && support >= best {
			best, status, at = support, code, i
		}
	}
	return status, at, best
}

// supportInLog knows the place of the status in an access log: after the request, or after HAProxy's five timers.
func supportInLog(before string) int {
	const edges = " \t\"',|"
	rest, last := cutLastField(strings.TrimRight(before, edges))
	_, second := cutLastField(rest)
	_, version, isHTTP := strings.Cut(last, "HTTP/")
	switch {
	case isHTTP && len(version) <= len("1.1"):
	case scan.Among(strings.Trim(second, edges), methods) && strings.Contains(last, "/"):
	case strings.Count(last, "/") == 4 && strings.Trim(last, "0123456789/-+") == "":
	default:
		return unsupported
	}
	return marked
}

func cutLastField(text string) (rest, field string) {
	at := strings.LastIndexAny(text, " \t\n")
	return text[:max(0, at)], text[at+1:]
}

// standsAlone is false for three digits inside a longer number, a time, an address or a name.
func standsAlone(text string, at int) bool {
	if at > 0 && (scan.IsAlphanumeric(text[at-1]) || strings.ContainsAny(text[at-1:at], "./-")) {
		return false
	}
	if at > 1 && scan.IsDigit(text[at-2]) && strings.ContainsAny(text[at-1:at], ",:") {
		return false
	}
	after := strings.TrimPrefix(text[at+3:], ".0")
	return after == "" || !scan.IsAlphanumeric(after[0]) &&
		(len(after) == 1 || !scan.IsDigit(after[1]) || !strings.ContainsAny(after[:1], ".,:/-"))
}

func supportFor(code int, before, after string) int {
	words := append([]string{"", ""}, scan.Words(before)...)
	if end := len(words) - 1; scan.Among(words[end], "was is") && scan.Among(words[end-1], "status code") {
		words = words[:end]
	}
	last, second := words[len(words)-1], words[len(words)-2]
	next := append(scan.Words(after), "")[0]
	switch {
	case code < 400 && (slices.ContainsFunc(words[max(0, len(words)-4):], isExpectation) || next == "was" && slices.Contains(scan.Words(after), "expected")):
	case last == "status" || last == "statuscode" || last == "of" && second == "status":
		return marked
	case code >= 400 && second == "not" && last == "ok":
		return marked
	case last == "code" && (scan.Among(second, "status response http got") || second == "error" && code >= 300):
		return marked
	case scan.Among(next, reasonWords) && !strings.HasPrefix(after, ",") && !strings.HasPrefix(after, "\n"):
		return marked
	case statusNames[code] == second+" "+last || statusNames[code] == last && last != "":
		return marked
	case scan.Among(last, "response http") || code >= 400 && scan.Among(last, "code error exception returned got received"):
		return suggested
	case code >= 400 && (before == "" || strings.HasSuffix(before, "\n")) && startsMessage(after):
		return suggested
	case code >= 400 && strings.HasSuffix(strings.ReplaceAll(before, "\n", " "), ": ") && (strings.HasPrefix(strings.TrimLeft(after, " -:\n"), "{") || next == "error"):
		return suggested
	case code == 429 && strings.HasSuffix(before, " - ") && (after == "" || after[0] == '\n' || strings.HasPrefix(after, " - ")):
		return suggested
	case code != 429 || scan.Among(last, "limit used requested remaining id line port in after bytes size length"):
	case !scan.Among(next, "ms seconds requests tokens items bytes"):
		return unmarked429
	}
	return unsupported
}

// startsMessage is true of what SDKs print after a status: a sentence, a quote or a body. "429 people came" has none.
func startsMessage(after string) bool {
	rest, isSpaced := strings.CutPrefix(after, " ")
	first, _ := utf8.DecodeRuneInString(rest)
	return isSpaced && (first == '{' || first == '"' || unicode.IsLetter(first) && !unicode.IsLower(first))
}

// isExpectation is true of the word before the status that did not come, as in "expected status 200, got 429".
func isExpectation(word string) bool { return scan.Among(word, "expected expecting want wanted") }
