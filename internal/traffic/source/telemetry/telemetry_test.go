package telemetry_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"ratescope/internal/message"
	"ratescope/internal/traffic/inspect"
	"ratescope/internal/traffic/record"
	"ratescope/internal/traffic/source"
)

const folder = "../../../../tests/data/telemetry/"

func unpacked(t *testing.T, name string) string {
	packed, _ := os.ReadFile(folder + name)
	file, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(file)
	return string(text)
}

func read(text string) (*inspect.Capture, error) {
	return inspect.Read(source.File(strings.NewReader(text), 2026))
}

func report(t *testing.T, text string) *inspect.Report {
	t.Helper()
	c, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	return c.Report()
}

func codes(r *inspect.Report) (found []string) {
	for _, f := range r.Findings {
		found = append(found, f.Code)
	}
	return found
}

func TestWhatRealLibrariesWroteGivesTheServersCounts(t *testing.T) {
	var truth map[string]struct {
		Requests, Refused int
		Findings          []string
		NotFindings       []string `json:"not_findings"`
		Hides             string
	}
	text, _ := os.ReadFile(folder + "truth.json")
	if err := json.Unmarshal(text, &truth); err != nil {
		t.Fatal(err)
	}
	for name, want := range truth {
		got := report(t, unpacked(t, name))
		if len(got.Budgets) != 1 || got.Budgets[0].Requests != want.Requests || got.Refused != want.Refused || got.Skipped != 0 {
			t.Errorf("%s: %+v in %d budgets", name, got.Counts, len(got.Budgets))
		}
		for _, code := range slices.Concat(want.Findings, want.NotFindings) {
			if slices.Contains(codes(got), code) != slices.Contains(want.Findings, code) {
				t.Errorf("%s: wrong about %s: %v", name, code, codes(got))
			}
		}
		if shown, _ := json.Marshal(got); want.Hides != "" && bytes.Contains(shown, []byte(want.Hides)) {
			t.Errorf("%s shows its key", name)
		}
	}
}

func TestTheServiceThatSpentASharedKeyIsNamed(t *testing.T) {
	said := fmt.Sprint(report(t, unpacked(t, "otlp-a.jsonl.gz")).Budgets[0].Messages)
	if !strings.Contains(said, "2 services share this key. sync-worker sent the most: 78 of the 118") {
		t.Errorf("got %s", said)
	}
}

func eachLine(text string, change func(line string) string) (changed string) {
	for line := range strings.Lines(text) {
		changed += change(strings.TrimSpace(line)) + "\n"
	}
	return changed
}

func indented(line string) string {
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(line), "", "\t")
	return out.String()
}

func TestAFileGivesTheSameHoweverItWasSaved(t *testing.T) {
	asList := func(text string) string { return "[" + strings.ReplaceAll(strings.TrimSpace(text), "\n", ",\n") + "]" }
	wrapped := func(line string) string {
		text, _ := json.Marshal(map[string]string{"log": line + "\n", "stream": "stdout", "time": "2027-01-01T00:00:00Z"})
		return string(text)
	}
	anyText := map[string]func(string) string{
		"with CRLF and a mark": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"with CR alone":        func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"by Docker":            func(text string) string { return eachLine(text, wrapped) },
		"by compose": func(text string) string {
			return eachLine(text, func(line string) string { return "web-1  | " + line })
		},
		"after a long start": func(text string) string { return strings.Repeat("2026-12-29 22:00:00,000 INFO loading\n", 3000) + text },
	}
	onlyJSON := map[string]func(string) string{
		"indented":            func(text string) string { return eachLine(text, indented) },
		"as a list":           asList,
		"as a list on a line": func(text string) string { return strings.ReplaceAll(asList(text), "\n", "") },
		"as an indented list": func(text string) string { return indented(asList(text)) },
	}
	for _, name := range []string{"otlp-a.jsonl.gz", "go-a.json.gz", "nodelog-a.log.gz", "python-a.log.gz"} {
		text := unpacked(t, name)
		want := report(t, text)
		for _, ways := range []map[string]func(string) string{anyText, onlyJSON} {
			for way, save := range ways {
				if onlyJSON[way] != nil && text[0] != '{' {
					continue
				}
				c, err := read(save(text))
				if err != nil || c.Kept != want.Kept || c.Refused != want.Refused || c.Skipped != 0 || c.WithLimits != want.WithLimits {
					t.Errorf("%s %s: %v %+v", name, way, err, c.Counts)
				}
			}
		}
	}
}

func TestADamagedLineCostsOnlyItselfAndIsCounted(t *testing.T) {
	for _, name := range []string{"go-a.json.gz", "nodelog-a.log.gz", "python-a.log.gz"} {
		text := unpacked(t, name)
		whole, _ := read(text)
		for seed := range uint64(25) {
			random, lines := rand.New(rand.NewPCG(seed, 31)), strings.Split(strings.TrimSpace(text), "\n")
			at := random.IntN(len(lines))
			lines[at] = lines[at][:2+random.IntN(len(lines[at])-2)]
			c, err := read(strings.Join(lines, "\n"))
			if err != nil || c.Kept < whole.Kept-1 || c.Kept+c.Skipped+c.Unrelated != len(lines) {
				t.Errorf("%s, seed %d: %v %+v", name, seed, err, c.Counts)
			}
		}
	}
}

func otlp(spans ...string) string {
	return `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]},"scopeSpans":[{"spans":[` +
		strings.Join(spans, ",") + "]}]}]}\n"
}

// span takes its attributes as "key=value".
func span(kind any, trace, id, parent string, startMs int, attributes ...string) string {
	for i, attribute := range attributes {
		key, value, _ := strings.Cut(attribute, "=")
		attributes[i] = fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, key, value)
	}
	start := 1_772_445_600_000 + startMs
	return fmt.Sprintf(`{"kind":%v,"traceId":%q,"spanId":%q,"parentSpanId":%q,"startTimeUnixNano":"%d000000","endTimeUnixNano":%d000000,"attributes":[%s]}`,
		kind, trace, id, parent, start, start+250, strings.Join(attributes, ","))
}

func TestEachFormGivesTheSameRequest(t *testing.T) {
	const url, at = "https://api.example.test:8443/v1/a?page=2", `"2026-03-02T10:00:00.250Z"`
	old := func(kind any, id, parent string) string {
		return span(kind, "t", id, parent, 0, "http.method=GET", "http.url="+url, "http.status_code=429", "http.response.header.retry_after=3")
	}
	const stamp, httpx = "2026-03-02 10:00:00,250 ", `HTTP Request: GET ` + url + ` "HTTP/1.1 429 Too Many Requests"`
	const full, noHeader, bare = "250ms 3 shop", "250ms  shop", "0ms  "
	for name, c := range map[string]struct{ text, want string }{
		"older conventions":          {otlp(old(`"SPAN_KIND_CLIENT"`, "a", "")), full},
		"beside the server's span":   {otlp(old(2, "b", "a"), old(3, "a", ""), span(3, "t", "c", "", 0, "db.system=redis")), full},
		"one library inside another": {otlp(old(3, "a", ""), old(3, "b", "a")), full},
		"a batch sent twice":         {otlp(old(3, "a", "")) + otlp(old(3, "a", "")), full},
		"a URL in parts": {otlp(span(3, "t", "a", "", 0, "http.request.method=GET", "server.address=api.example.test", "server.port=8443",
			"url.path=/v1/a", "url.query=page=2", "http.response.status_code=429")), noHeader},
		"Go's typed attributes": {`{"SpanContext":{"TraceID":"1","SpanID":"2"},"SpanKind":3,"StartTime":"2026-03-02T11:00:00+01:00","EndTime":` + at +
			`,"Attributes":[{"Key":"http.method","Value":{"Type":"STRING","Value":"GET"}},{"Key":"http.url","Value":{"Type":"STRING","Value":"` + url +
			`"}},{"Key":"http.status_code","Value":{"Type":"INT64","Value":429}}],"Resource":[{"Key":"service.name","Value":{"Type":"STRING","Value":"shop"}}]}`, noHeader},
		"Python's console": {indented(`{"context":{"trace_id":"0x1","span_id":"0x2"},"kind":"SpanKind.CLIENT","start_time":"2026-03-02T10:00:00.000000Z","end_time":` + at +
			`,"attributes":{"http.method":"GET","http.url":"` + url + `","http.status_code":429},"resource":{"attributes":{"service.name":"shop"}}}`), noHeader},
		"slog": {`{"time":` + at + `,"level":"WARN","msg":"call","service":"shop","method":"GET","url":"` + url +
			`","status":429,"duration":250000000,"retry_after":"3"}`, full},
		"zap": {`{"level":"warn","ts":1772445600.25,"msg":"call","app":"shop","http.method":"GET","http.url":"` + url + `","http.status_code":429,"elapsed":0.25}`, noHeader},
		"axios in winston": {`{"timestamp":` + at + `,"level":"error","message":"failed","service":"shop","durationMs":250,"err":{"code":"ERR_BAD_REQUEST","config":` +
			`{"method":"get","baseURL":"https://api.example.test:8443","url":"/v1/a?page=2"},"response":{"status":429,"headers":{"retry-after":"3"},"data":{"status":200}}}}`, full},
		"announced, done and retried": {eachLine(`"msg":"sending"`+"\n"+`"status":429,"responseTime":250`+"\n"+`"status":429,"msg":"retrying"`, func(rest string) string {
			return `{"level":30,"time":1772445600250,"name":"shop","method":"GET","url":"` + url + `",` + rest + `}`
		}), noHeader},
		"an OTLP log":   {`{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"timeUnixNano":"1772445600250000000","body":{"stringValue":` + fmt.Sprintf("%q", httpx) + `}}]}]}]}`, bare},
		"httpx in JSON": {fmt.Sprintf(`{"asctime":"2026-03-02 10:00:00,250","name":"httpx","levelname":"INFO","message":%q}`, httpx), bare},
		"httpx with httpcore": {stamp + `DEBUG receive_response_headers.complete return_value=(b'HTTP/1.1', 429, b'Too Many Requests', [(b'Retry-After', b'3')])` +
			"\n" + stamp + "INFO " + httpx, "0ms 3 "},
		"urllib3": {"[" + stamp + `DEBUG] https://api.example.test:8443 "GET /v1/a?page=2 HTTP/11" 429 None`, bare},
	} {
		var got []string
		err := source.File(strings.NewReader(c.text), 2026)(func(x *record.Exchange) {
			if wait := ""; !x.Unrelated {
				for _, header := range x.ResponseHeaders {
					if strings.EqualFold(header[0], "retry-after") {
						wait = header[1]
					}
				}
				got = append(got, fmt.Sprintf("%s %s %d %d %dms %s %s", strings.ToUpper(x.Method), x.URL, x.Status, x.End/1e6, (x.End-x.Start)/1e6, wait, x.Service))
			}
		})
		if want := "GET " + url + " 429 1772445600250 " + c.want; err != nil || len(got) != 1 || got[0] != want {
			t.Errorf("%s: %v %q, want %q", name, err, got, want)
		}
	}
}

func TestPostsWithoutBodiesAreNotAccusedOnAGuess(t *testing.T) {
	var log string
	for i, status := range []int{200, 200, 200, 429, 429, 429, 429, 429, 429, 200} {
		log += fmt.Sprintf("2026-03-02 10:00:%02d,%03d INFO HTTP Request: POST https://api.example.test/chat \"HTTP/1.1 %d \"\n", i/9*5, 3*i, status)
	}
	if got := report(t, log); codes(got) != nil || !strings.Contains(fmt.Sprint(got.Messages), "for 6 failed requests it cannot tell") {
		t.Errorf("found %v, and said %v", codes(got), got.Messages)
	}

	post := func(trace string, atMs, status int) string {
		return span(3, trace, fmt.Sprint("s", atMs), "job", atMs, "http.method=POST", "http.url=https://api.example.test/chat",
			fmt.Sprint("http.status_code=", status), "http.response.header.retry-after=3")
	}
	for retryAt, want := range map[int]string{3500: "[]", 1000: "[retry-too-early]"} {
		got := report(t, otlp(post("a", 0, 502), post("b", 1, 429), post("c", 300, 200), post("b", retryAt, 200), post("a", 4000, 200)))
		if fmt.Sprint(codes(got)) != want {
			t.Errorf("a retry in its trace at %d ms gives %v", retryAt, codes(got))
		}
	}
}

func TestAServersOwnLogStaysAnAccessLog(t *testing.T) {
	line := `{"time":"2026-03-02T10:00:00Z","level":"info","remote_addr":"203.0.113.9","method":"GET","url":"https://api.example.test/a","status":429}` + "\n"
	if c, err := read(strings.Repeat(line, 3)); err != nil || c.Kept != 3 || !c.Find(1).FromAddress() {
		t.Errorf("got %v %+v", err, c.Counts)
	}
}

func TestAFileWithNothingToReadIsRefusedWithTheCause(t *testing.T) {
	for text, code := range map[string]string{
		`INFO:httpx:HTTP Request: GET https://api.example.test/a "HTTP/1.1 200 OK"`: "telemetry.no_time",
		otlp(span(2, "t", "a", "", 0, "http.method=GET")):                           "telemetry.no_requests",
		otlp(span(3, "t", "a", "", 0, "http.method=GET"))[:150]:                     "telemetry.damaged",
		`{"resourceSpans":[` + strings.Repeat(" ", 33<<20):                          "telemetry.record_too_large",
	} {
		if _, err := read(text); !errors.As(err, new(message.Message)) || err.(message.Message).Code != code {
			t.Errorf("%.60s gives %v, want %s", text, err, code)
		}
	}
}
