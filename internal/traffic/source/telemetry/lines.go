package telemetry

import (
	"strconv"
	"strings"

	"ratescope/internal/traffic/record"
)

var (
	httpxLine   = pattern(`HTTP Request: ([A-Z]+) (https?://\S+) "HTTP/[\d.]+ (\d{3})`)
	urllib3Line = pattern(`(https?://[^\s/"]+:(?:\d+|None)) "([A-Z]+) (\S+) HTTP/[\d.]+" (\d{3})\b`)
	lineTime    = pattern(`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d([.,]\d+)?(Z| ?[+-]\d\d:?\d\d\b)?|\d\d/[A-Z][a-z]{2}/\d{4}[ :]\d\d:\d\d:\d\d|^\[?\d{10}\.\d+`)
	// container is how docker compose and kubectl start each line of several services.
	container = pattern(`^([a-zA-Z][\w.-]*?)[-_]\d+ +\| |^\[pod/[^/\]]+/([^\]]+)\] `)
	// httpcore writes a response's headers before httpx writes its line.
	httpcoreHeaders = pattern(`receive_response_headers\.complete return_value=\((?:b'HTTP/[\d.]+', )?(\d{3}),`)
	bytesPair       = pattern(`\(b'([^']+)', b(?:'((?:[^'\\]|\\.)*)'|"([^"]*)")\)`)
	colour          = pattern("\x1b\\[[0-9;]*m")
)

func (r *Reader) line(text string) { r.readLine(text, "") }

// readLine takes the time that a collector gave the line, if any. The line's own is nearer the truth.
func (r *Reader) readLine(text, collected string) {
	if strings.Contains(text, "\x1b") {
		text = colour().ReplaceAllString(text, "")
	}
	text = strings.ReplaceAll(text, "\u00a0", " ")
	c := clientLine(text)
	if c == nil {
		r.headers.hear(text)
		if strings.Contains(text, "HTTP Request: ") && strings.Count(text, `"`) < 2 && !strings.Contains(text, "Sending") {
			r.damaged()
		} else {
			r.note(nil)
		}
		return
	}
	before, _, _ := strings.Cut(text, "://")
	if r.stamp(c, "", before); c.End == 0 {
		r.stamp(c, collected, "")
	}
	c.Service, c.ResponseHeaders = containerIn(text), r.headers.take(c.Status)
	r.note(c)
}

// clientLine reads the line that httpx or urllib3 writes for a response.
func clientLine(text string) *call {
	if !strings.Contains(text, "HTTP/") || !strings.Contains(text, "://") {
		return nil
	}
	var method, url, status string
	if found := httpxLine().FindStringSubmatch(text); found != nil {
		method, url, status = found[1], found[2], found[3]
	} else if found := urllib3Line().FindStringSubmatch(text); found == nil {
		return nil
	} else if method, url, status = found[2], found[3], found[4]; !isAbsolute(url) {
		// Through a proxy the URL is whole already.
		url = strings.TrimSuffix(found[1], ":None") + url
	}
	return new(fields).call(method, url, status)
}

func containerIn(text string) string {
	if found := container().FindStringSubmatch(text); found != nil {
		return found[1] + found[2]
	}
	return ""
}

// announced holds the headers of debug lines until their response's own line comes. Nothing in them names the request,
// so where threads interleave they are given to none.
type announced struct {
	headers []record.Header
	status  int
	// waiting counts the responses whose lines are still to come.
	waiting int
}

func (a *announced) hear(text string) {
	switch {
	case strings.HasPrefix(text, "reply: 'HTTP/"):
		// Python's http.client, under urllib3, prints a line for the status and one for each header.
		_, rest, _ := strings.Cut(text, " 'HTTP/")
		_, rest, _ = strings.Cut(rest, " ")
		a.begin(rest[:min(len(rest), 3)])
	case strings.HasPrefix(text, "header: ") && a.waiting > 0:
		name, value, _ := strings.Cut(text[len("header: "):], ": ")
		a.headers = append(a.headers, record.Header{name, value})
	case strings.Contains(text, "receive_response_headers.complete"):
		found := httpcoreHeaders().FindStringSubmatch(text)
		// A proxy's answer to CONNECT has no line of its own.
		if found == nil || strings.Contains(strings.ToLower(text), "connection established") {
			return
		}
		a.begin(found[1])
		for _, pair := range bytesPair().FindAllStringSubmatch(text, -1) {
			a.headers = append(a.headers, record.Header{pair[1], pair[2] + pair[3]})
		}
	}
}

func (a *announced) begin(status string) {
	a.headers, a.status = nil, 0
	if a.waiting++; a.waiting == 1 {
		a.status, _ = strconv.Atoi(status)
	}
}

func (a *announced) take(status int) (headers []record.Header) {
	if a.status == status {
		headers = a.headers
	}
	*a = announced{waiting: max(0, a.waiting-1)}
	return headers
}
