package open_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ratescope/internal/open"
	"ratescope/internal/presets"
)

const logLine = `203.0.113.9 - - [02/Mar/2026:00:00:01 +0000] "GET /api HTTP/1.1" 429 12 "-" "curl/8"` + "\n"

var samples = map[open.Kind][]string{
	open.Scenario: {
		"```json\n{\"servers\": [{\"limits\": []}]}\n```",
		"// mine\n{“servers”: [{“limits”: [",
		`{"notes": ["limit_req zone=api;"], "Servers": [{"Limits": []}]}`,
		`{"clients": [{"traffic": {"at_ms": [1, 2`,
	},
	open.Gateway: {
		"limit_req_zone $binary_remote_addr zone=api:10m rate=10r/s;\nlimit_req zone=api burst=20;\nlimit_req_status 429;",
		"frontend api\n  stick-table type ip size 1m store http_req_rate(10s)\n",
		"http:\n  middlewares:\n    api:\n      rateLimit:\n        average: 100\n",
	},
	open.HAR: {`{"log": {"version": "1.2", "entries": [{"request": {"url": "https://a.test/servers"}, "limits": [`},
	open.Log: {
		strings.Repeat(logLine, 3),
		"time,ip\n" + strings.Repeat("1772409601,203.0.113.9\n", 3),
		"time,client,bytes\n" + strings.Repeat("2026-03-02 00:00:01,2001:db8::9,512\n", 3),
		"time,ip,method,path,status\n" + strings.Repeat("2026-03-02T00:00:01Z,203.0.113.9,GET,/api,200\n", 3),
		strings.Repeat(`{"time":"2026-03-02T00:00:01Z","remote_addr":"203.0.113.9","request":"GET /a HTTP/1.1","status":200}`+"\n", 3),
	},
	open.Telemetry: {
		`{"resourceSpans":[{"resource":{"attributes":[`,
		strings.Repeat(`2026-03-02 00:00:01,250 INFO HTTP Request: GET https://a.test/ "HTTP/1.1 429 Too Many Requests"`+"\n", 3),
	},
	open.Jobs: {
		`{"custom_id": "1", "method": "POST", "url": "/v1/chat/completions", "body": {"messages": [{"content": "Hello"}]}}`,
		"TIMESTAMP,ContextTokens,GeneratedTokens\n" + strings.Repeat("2023-11-16 18:17:03.9799600,4808,10\n", 3),
		"tokens\n429\n1500\n800\n",
		"id,prompt,tokens\n" + strings.Repeat("7,\"Explain this error:\nTypeError\nin a line\",900\n", 3),
		"created_at,user,model,prompt_tokens\n" + strings.Repeat("2026-03-02T00:00:01Z,ann,small,900\n", 3),
		"custom_id\ttokens\n" + strings.Repeat("job-a\t1200\n", 3),
		"at,tokens\n" + strings.Repeat("18:17:03,900\n", 3),
		"id;size\na;120\nb;80\n",
	},
	open.Response: {
		"HTTP/1.1 429 Too Many Requests\nRetry-After: 3\n",
		"x-ratelimit-limit: 60\nx-ratelimit-remaining: 0\n",
		`{"error": {"type": "insufficient_quota"}}`,
	},
	open.Unknown: {"", "Dear all,\nlunch is at noon.\n", `{"version": 7}`, "PNG\x00\x00\x00"},
}

func TestEachKindIsKnownHoweverItIsSaved(t *testing.T) {
	for want, texts := range samples {
		for _, text := range texts {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			var packed bytes.Buffer
			writer := gzip.NewWriter(&packed)
			writer.Write([]byte(text))
			writer.Flush() // As in a file's head, the end is missing.
			for _, saved := range []string{text, "\uFEFF\r\n" + strings.ReplaceAll(text, "\n", "\r\n"), wide, packed.String()} {
				if got := open.KindOf([]byte(saved)); got != want {
					t.Errorf("%.60q is %s, want %s", saved, got, want)
				}
			}
		}
	}
}

func TestEveryPresetIsAScenario(t *testing.T) {
	for _, name := range presets.Names {
		if text, _ := presets.Text(name); open.KindOf(text) != open.Scenario {
			t.Errorf("%s is %s", name, open.KindOf(text))
		}
	}
}
