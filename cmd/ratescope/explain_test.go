package main

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func explainText(text string, flags ...string) (string, error) {
	var out bytes.Buffer
	root := newRoot()
	root.SetArgs(append([]string{"explain", "-"}, flags...))
	root.SetIn(strings.NewReader(text))
	root.SetOut(&out)
	err := root.Execute()
	return out.String(), err
}

func TestExplainPrints(t *testing.T) {
	const refusal = "HTTP/1.1 429\r\nX-RateLimit-Remaining: 0\r\nX-RateLimit-Reset: 1789984830\r\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(refusal)
	for _, c := range []struct{ text, flags, want string }{
		{refusal, "--now 2026-09-21T10:00:00Z", "Rate limit. Wait 30 s (stated)."},
		{refusal, "--now 2026-09-21T10:00:00Z", "read as epoch seconds"},
		{refusal, "", "assumed to have arrived just now"},
		{utf16, "--now 2026-09-21T12:00:00+02:00 --json", `"after_s": 30,`},
		{"HTTP/1.1 418", "--url api.binance.com", "timed ban"},
		{"HTTP/1.1 429\nX-RateLimit-Scope: a\x1b]0;b\a", "", "a\ufffd]0;b\ufffd"},
	} {
		if got, err := explainText(c.text, strings.Fields(c.flags)...); err != nil || !strings.Contains(got, c.want) {
			t.Errorf("%q %s: got %v\n%s\nwant %q", c.text, c.flags, err, got, c.want)
		}
	}
}

func TestExplainDoesNotCallALogOfRefusalsFine(t *testing.T) {
	line := func(status string) string {
		return `203.0.113.9 - - [02/Mar/2026:00:00:01 +0000] "GET /api HTTP/1.1" ` + status + ` 429 "-" "curl/8"` + "\n"
	}
	accessLog := strings.Repeat(line("429")+line("200"), 70)
	for text, wants := range map[string][]string{
		accessLog:                       {"70 of the 140 requests", "ratescope inspect", "Rate limit."},
		strings.Repeat(accessLog, 100):  {"7,000 of the 14,000 requests"},
		strings.Repeat(line("200"), 70): {"None of the 70 requests", "Not refused"},
		strings.Repeat("WARN sync failed with status 429\n", 70) + "INFO sync done, status 200":  {"429 on 70 lines"},
		"HTTP/1.1 429 Too Many Requests\nServer: a\n\nHTTP/1.1 200 OK\nServer: a\n":              {"Not refused", "429 on 1 line"},
		"HTTP/1.1 200 OK\nContent-Type: text/plain\n\nWe answer with status 429 when you hurry.": {"Carry on."},
	} {
		got, err := explainText(text)
		for _, want := range wants {
			if err != nil || !strings.Contains(got, want) {
				t.Errorf("%.90q: got %v\n%s\nwant %q", text, err, got, want)
			}
		}
	}
}

func TestExplainRefusesBadInput(t *testing.T) {
	for _, c := range []struct{ text, flags, want string }{
		{"hello", "", "Paste something like"},
		{"HTTP/1.1 429\n\n" + strings.Repeat("a", 2<<20), "", "1 MB"},
		{"HTTP/1.1 429", "--now 01/02/2026", "not a date"},
	} {
		if _, err := explainText(c.text, strings.Fields(c.flags)...); exitStatus(err) != 2 || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.20q %s: got %v, want %q", c.text, c.flags, err, c.want)
		}
	}
}
