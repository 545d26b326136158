package accesslog

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"ratescope/internal/message"
	"ratescope/internal/traffic/record"
)

func mustRead(t *testing.T, text string, options Options) ([]request, Tally) {
	t.Helper()
	requests, tally, _, err := read(text, options)
	if err != nil {
		t.Fatal(err)
	}
	return requests, tally
}

func TestAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"10.1.2.3:80": "10.1.2.3", "[2001:db8::1]:443": "2001:db8::1", "2001:db8::1:443": "2001:db8::1:443", "::1": "::1",
		"::ffff:10.1.2.3": "::ffff:10.1.2.3", "::ffff:10.1.2.3:4711": "::ffff:10.1.2.3", "1:2:3:4:5:6:7:8:4711": "1:2:3:4:5:6:7:8",
		"fe80::1%eth0": "fe80::1", "crawl-7.example.net": "crawl-7.example.net", "10.9.9.9, 10.1.2.3": "10.1.2.3",
		"11:15:00": "", "-": "", "200": "", "/path": "", "": "",
	} {
		if got, _ := hostOf([]byte(text)); string(got) != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestHopsCountFromTheRight(t *testing.T) {
	for hop, want := range []string{"198.51.100.7", "10.0.0.1", "203.0.113.5", "192.0.2.1", "192.0.2.1"} {
		got, _ := mustRead(t, nginxLine+` "192.0.2.1,203.0.113.5:99, 10.0.0.1"`+"\n"+nginxLine+` "-"`, Options{Hop: hop})
		if got[0].address != want || got[1].address != "198.51.100.7" {
			t.Errorf("hop %d gives %+v, want %s", hop, got, want)
		}
	}
}

func TestTheKeyIsAFieldAHeaderOrAParameter(t *testing.T) {
	object := `{"time":1772438405,"ip":"10.0.0.1","status":200,"req":{"headers":{"X-Api-Key":["abc"]}}}`
	late := strings.Repeat(nginxLine+"\n", 20_000) + nginxLine + " tenant=abc"
	for field, text := range map[string]string{"x_api_key": object, "req.headers.X-Api-Key": object, "token": nginxLine, "tenant": late} {
		if got, _ := mustRead(t, text, Options{Field: field}); got[len(got)-1].key != "abc" {
			t.Errorf("%s gives %+v", field, got[len(got)-1])
		}
	}
}

func TestACustomFormatMayBePastedAsItsDirective(t *testing.T) {
	line := `02/Mar/2026:08:00:07 +0000 abc|10.0.0.1|2.000|GET /v2/books HTTP/1.1|429`
	for _, format := range []string{
		`$time_local $http_x_key|$remote_addr|${request_time}|$request|$status`,
		"log_format piped escape=default '$time_local $http_x_key|'\n   '$remote_addr|$request_time|$request|$status';",
	} {
		want := request{at: 1772438405e9, duration: 2e9, status: 429, address: "10.0.0.1", key: "abc", method: "GET", path: "/v2/books"}
		if got, _ := mustRead(t, line, Options{LogFormat: format, Field: "x-key"}); len(got) != 1 || got[0] != want {
			t.Errorf("%s gives %+v", format, got)
		}
	}
}

func TestMalformedRequestsCountAndOtherLinesAreSkipped(t *testing.T) {
	start := `10.0.0.1 - - [02/Mar/2026:08:00:05 +0000] `
	requests := []string{
		start + `"-" 408 0 "-" "-"`, start + `"" 400 0 "-" "-"`, start + `"\x16\x03\x01" 400 0 "-" "-"`,
		start + `"GET /a\"b HTTP/1.1" 000 0 "-" "say \"hi\" \\"`, start + `"GET /a" b HTTP/1.1" 200 1`,
		start + `"GET /to` + "\x00\x00\x00" + nginxLine, nginxLine,
	}
	others := []string{`2026/03/02 08:00:05 [error] 7#7: limiting, client: 10.0.0.1, request: "GET /?key=hush HTTP/1.1"`, start + `"GET /torn`}
	got, tally := mustRead(t, strings.Join(append(others, requests...), "\n"), Options{})
	if len(got) != len(requests) || tally.Skipped != len(others) || got[3].agent != `say "hi" \` || got[5].address != "198.51.100.7" {
		t.Errorf("got %+v and %+v", got, tally)
	}
	if !strings.Contains(tally.FirstSkipped, "[error]") || strings.Contains(tally.FirstSkipped, "hush") {
		t.Errorf("shows %q", tally.FirstSkipped)
	}
}

func TestAnApplicationsMessagesAreNotRequests(t *testing.T) {
	start := `{"time":1772438405270,"req":{"method":"GET","url":"/a","remoteAddress":"10.0.0.1"},`
	text := start + `"msg":"saved"}` + "\n" + start + `"res":{"statusCode":null}}` + "\n" + start + `"res":{"statusCode":200}}`
	if got, tally := mustRead(t, text, Options{}); len(got) != 2 || tally.Skipped != 1 {
		t.Errorf("got %+v and %+v", got, tally)
	}
}

func TestRecordsAndHeadersCarryAcrossChunks(t *testing.T) {
	const count = 40_000
	for name, text := range map[string]string{
		"W3C": "#Fields: date time c-ip cs-uri-stem\n" + strings.Repeat("2026-03-02 08:00:05 10.0.0.1 /a\n", 10) +
			"#Fields: cs-uri-stem c-ip time date\n" + strings.Repeat("/a 10.0.0.1 08:00:05 2026-03-02\n", count-10),
		"CSV":  strings.Repeat("note,time,ip,path\n"+strings.Repeat("\"a\nb\nc\",2026-03-02T08:00:05Z,10.0.0.1,/a\n", count/2), 2),
		"JSON": "[" + strings.Repeat(`{"time":1772438405,"ip":"10.0.0.1","path":"/a","note":"}"},`, count) + "]",
	} {
		got, tally := mustRead(t, text, Options{})
		if want := (request{at: 1772438405e9, address: "10.0.0.1", path: "/a"}); len(got) != count || got[count-1] != want || tally.Skipped > 0 {
			t.Errorf("%s: %d requests, the last %+v, and %+v", name, len(got), got[len(got)-1], tally)
		}
	}
}

func TestNumbersAndEscapesAsLibrariesWriteThem(t *testing.T) {
	got, _ := mustRead(t, `{"ts":1.77243840525e+09,"ip":"10.0.0.1","status":429.0,"request_time":5e-05,"agent":"\ud83d\ude00"}`, Options{})
	if want := (request{at: 1772438405_249950000, duration: 50_000, status: 429, address: "10.0.0.1", agent: "😀"}); got[0] != want {
		t.Errorf("got %+v", got)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for text, code := range map[string]string{
		"\n \n":                       "log.empty",
		"time,ip,path\n":              "log.empty",
		"Dear diary,\nnothing today.": "log.unknown",
		"method=GET path=/a controller=A action=b status=200": "log.no_time_or_caller",
		`{"ip":"10.0.0.1","path":"/a"}`:                       "log.no_time",
		`{"time":1772438405,"path":"/a"}`:                     "log.no_caller",
		"#Fields: date time cs-uri-stem\n":                    "log.no_caller",
		"time,ip\n3/2/2026 8:00,10.0.0.1":                     "log.bad_time",
		strings.Repeat("\x00", 2*ChunkSize):                   "log.empty",
		nginxLine + "\n" + strings.Repeat("a", 2*ChunkSize):   "log.long_line",
		`{"log":{"entries":[{"startedDateTime":"2026-03-02T08:00:05Z","serverIPAddress":"10.0.0.1"}]}}`: "log.unknown",
	} {
		var refusal message.Message
		if _, _, _, err := read(text, Options{}); !errors.As(err, &refusal) || refusal.Code != code {
			t.Errorf("%.60q gives %v, want %s", text, err, code)
		}
	}
}

func TestSourceGivesExchanges(t *testing.T) {
	var got []record.Exchange
	err := new(Cutter).Feed([]byte(nginxLine+"\nnoise"), true, func(chunk Chunk) error {
		new(Cutter).Exchanges(chunk, func(e *record.Exchange) { got = append(got, *e) })
		return nil
	})
	if err != nil || len(got) != 2 || !got[1].Broken {
		t.Fatalf("got %+v, %v", got, err)
	}
	if e := got[0]; e.URL != "/v2/books?token=abc" || e.Address != "198.51.100.7" || e.Timeline != record.Between(1772438405e9, 1772438406e9-1) {
		t.Errorf("got %+v", e)
	}
}

// repeated has a sample's last line many times, after any header.
func repeated(sample string, count int) []byte {
	return []byte(sample + strings.Repeat("\n"+sample[strings.LastIndexByte(sample, '\n')+1:], count))
}

func TestLinesAreParsedWithoutAllocating(t *testing.T) {
	for _, sample := range samples {
		cutter := Cutter{Options: Options{Year: 2026}}
		chunk, _, err := cutter.Cut(repeated(sample.text, 1000), true)
		if err != nil {
			t.Fatal(sample.format, err)
		}
		if count := testing.AllocsPerRun(1, func() { chunk.Each(func(*Entry) {}) }); count > 100 {
			t.Errorf("%s allocates %v times for 1,000 lines", sample.format, count)
		}
	}
}

func BenchmarkGrowth(b *testing.B) {
	for name, sample := range map[string]string{
		"combined": nginxLine,
		"json":     `{"time":1772438405270,"req":{"method":"GET","url":"/a","remoteAddress":"10.0.0.1"},"res":{"statusCode":200}}`,
		"logfmt":   `time=2026-03-02T08:00:05Z method=GET path=/a status=200 ip=10.0.0.1`,
		"csv":      "time,ip,path\n2026-03-02T08:00:05Z,10.0.0.1,\"/a\"",
	} {
		for _, scale := range []int{1, 10} {
			data := repeated(sample, 20_000*scale)
			b.Run(fmt.Sprintf("%s/x%d", name, scale), func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					chunk, _, _ := new(Cutter).Cut(data, true)
					chunk.Each(func(*Entry) {})
				}
			})
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.text, "", "")
	}
	f.Add("10.0.0.1 1772438405.1 k", "$remote_addr $msec $key", "key")
	f.Fuzz(func(t *testing.T, text, format, field string) {
		requests, _, _, err := read(text, Options{LogFormat: format, Field: field, Hop: len(text) % 3})
		if err != nil && !errors.As(err, new(message.Message)) {
			t.Errorf("%v is not a message", err)
		}
		for _, r := range requests {
			if r.at <= 0 || r.duration < 0 || r.address == "" && r.key == "" || strings.Contains(r.path, "?") {
				t.Errorf("got %+v", r)
			}
		}
	})
}
