package har

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/traffic/record"
)

func TestFilesThatAreRefused(t *testing.T) {
	entry := `{"log":{"entries":[{"request":{"headers":[{"name":"Cookie","value":"hush"}]}}]}}`
	for text, code := range map[string]string{
		"": "har.empty", " \r\n": "har.empty", entry[:len(entry)-4]: "har.damaged", entry + "x": "har.damaged",
		"[]": "har.no_entries", `{"log":{}}`: "har.no_entries", `{"log":{"entries":{}}}`: "har.no_entries", "null": "har.no_entries",
		"<html>hush": "har.not_json", "PK\x03\x04hush": "har.compressed", "\x1f\x8b\x08": "har.compressed",
		"\xff\xfe{\x00\"\x00":                   "har.not_utf8",
		`{"log":` + strings.Repeat("[", 20_000): "har.too_deep",
	} {
		var m message.Message
		err := Bytes([]byte(text))(func(*record.Exchange) {})
		if !errors.As(err, &m) || m.Code != code || strings.Contains(m.Text, "hush") {
			t.Errorf("%.30q gives %v, want %s", text, err, code)
		}
	}
}

func TestTheSizeLimitIsNamed(t *testing.T) {
	if err := Bytes(make([]byte, MaxFileBytes+1))(nil); err == nil || !strings.Contains(err.Error(), "250 MB") {
		t.Errorf("the error is %v", err)
	}
}

func TestAByteOrderMarkAndNoEntries(t *testing.T) {
	if err := Bytes([]byte("\ufeff{\"log\":{\"entries\":[]}}\r\n"))(nil); err != nil {
		t.Error(err)
	}
}

func TestSpellingsOfTheStart(t *testing.T) {
	want := time.Date(2026, 3, 2, 10, 0, 0, 250e6, time.UTC).UnixNano()
	for _, text := range []string{
		"2026-03-02T10:00:00.250Z", "2026-03-02T19:00:00.2500000+09:00", "2026-03-02T03:00:00.25-0700",
		"2026-03-02 10:00:00.250", "2026-03-02t10:00:00.250z", " 2026-03-02T10:00:00.250Z ",
	} {
		if got, ok := (&Entry{Started: text}).Timeline(); !ok || got.Start != want {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func TestTimeline(t *testing.T) {
	for name, test := range map[string]struct {
		entry               Entry
		sent, answered, end int64
	}{
		"every phase":            {Entry{Time: "100", Blocked: "10", DNS: "-1", Connect: "20", Send: "1", Wait: "49", Receive: "20"}, 30, 80, 100},
		"no total":               {Entry{Blocked: "10", Wait: "50", Receive: "5"}, 10, 60, 65},
		"only a total":           {Entry{Time: "70"}, 0, 70, 70},
		"overlapping":            {Entry{Time: "60", Blocked: "30", Connect: "30", Wait: "25", Receive: "5"}, 30, 55, 60},
		"Playwright":             {Entry{Time: "190", DNS: "0", Connect: "90", SSL: "80", Send: "0", Wait: "15", Receive: "5"}, 90, 105, 110},
		"Playwright without TLS": {Entry{Time: "151", DNS: "0", Connect: "65", SSL: "66", Send: "0", Wait: "15", Receive: "5"}, 65, 80, 85},
		"mitmproxy":              {Entry{Time: "300", Connect: "30", SSL: "70", Send: "1", Wait: "194", Receive: "5"}, 0, 195, 200},
		"Firefox":                {Entry{Time: "120", Blocked: "0", DNS: "5", Connect: "50", SSL: "40", Wait: "20", Receive: "5"}, 95, 115, 120},
		"Chromium":               {Entry{Time: "80", Blocked: "0", DNS: "5", Connect: "50", SSL: "40", Wait: "20", Receive: "5"}, 55, 75, 80},
		"nonsense":               {Entry{Time: "NaN", Wait: "1e300", Receive: "soon"}, 0, 0, 0},
	} {
		test.entry.Started = "1970-01-01T00:00:00Z"
		want := record.Timeline{Sent: test.sent * 1e6, Answered: test.answered * 1e6, End: test.end * 1e6}
		if got, _ := test.entry.Timeline(); got != want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestLongTextsAreCutWhereTheyStayValid(t *testing.T) {
	for shift := range 7 {
		body := strings.Repeat("a", shift) + strings.Repeat(`\u00e9\\\"`, maxTextLength/2)
		file := `{"log":{"entries":[{"response":{"content":{"text":"` + body + `"},"status":429}},{"response":{"status":200}}]}}`
		var statuses, lengths []int
		err := Bytes([]byte(file))(func(e *record.Exchange) {
			statuses = append(statuses, e.Status)
			lengths = append(lengths, len(e.Body))
		})
		if err != nil || !slices.Equal(statuses, []int{429, 200}) || lengths[0] < record.MaxBodyLength || lengths[0] > maxTextLength*3/2 {
			t.Errorf("statuses %v, lengths %v, error %v", statuses, lengths, err)
		}
	}
}

func TestWantedBody(t *testing.T) {
	throttled := `{"errors":[{"message":"Throttled"}]}` + strings.Repeat(" ", 7000)
	for _, test := range []struct {
		text, encoding string
		status         int
		want           string
	}{
		{"c2xvdyBkb3du", "base64", 429, "slow down"},
		{base64.StdEncoding.EncodeToString([]byte(throttled)), "base64", 200, throttled},
		{strings.Repeat("a", 9000), "", 429, strings.Repeat("a", record.MaxBodyLength)},
		{strings.Repeat(`{"name":"Ann"}`, 50), "", 200, ""},
		{`{"errors":[{"type":"RATE_LIMITED"}]}`, "", 200, `{"errors":[{"type":"RATE_LIMITED"}]}`},
	} {
		const layout = `{"log":{"entries":[{"response":{"content":{"text":%q,"encoding":%q},"status":%d}}]}}`
		got := "not visited"
		_ = Bytes(fmt.Appendf(nil, layout, test.text, test.encoding, test.status))(func(e *record.Exchange) {
			got = record.WantedBody(e.Status, e.Body)
		})
		if got != test.want {
			t.Errorf("%.40q gives %.40q", test.text, got)
		}
	}
}

func TestEntriesAreTheSameWhereverThePiecesEnd(t *testing.T) {
	entry := `{"_initiator": {"stack": {"parent": {"callFrames": [{"url": "outer"}]}, "callFrames": [{"url": "inner"}]}},
		"Request": {"URL": "/\u00e9\\", "cookies": [{"name": "a", "value": 1}]}, "response": {"status": 429.0}, "entries": [{}]}`
	entries := strings.Repeat(entry+", 7, ", 30) + entry
	file := "\ufeff" + `{"pages": [{"entries": [{}]}], "log": {"n": 1, "entries": [` + entries + `], "end": null}} `
	for size := 1; size < len(file); size += 1 + size/40 {
		reader, count := Reader{}, 0
		visit := func(e *record.Exchange) {
			got := fmt.Sprint(e.URL, e.Status, e.RequestHeaders, e.Frames)
			if count++; count%2 == 1 && got != `/é\429 [[cookie a=1]] [{inner  } {outer  }]` {
				t.Fatalf("pieces of %d give %s", size, got)
			}
		}
		for at := 0; at < len(file); at += size {
			if err := reader.Feed(file[at:min(at+size, len(file))], at+size >= len(file), visit); err != nil {
				t.Fatalf("pieces of %d: %v", size, err)
			}
		}
		if count != 61 {
			t.Fatalf("pieces of %d give %d entries", size, count)
		}
	}
}

func TestLargePiecesLoseNoEntry(t *testing.T) {
	// Some entries are longer than the part of a piece that is joined to the one before.
	lengths := []int{10, 3000, 70_000, 500, 200_000, 65_000, 0, 400_000}
	var entries []string
	for i := range 40 {
		entries = append(entries, fmt.Sprintf(`{"request": {"url": "/%d%s"}}`, i, strings.Repeat(`\\`, lengths[i%len(lengths)]/2)))
	}
	file := "\ufeff" + `{"log": {"entries": [` + strings.Join(entries, ",") + `]}}`
	for size := 2*joinedLength - 1; size < 2*len(file); size += 1 + size/7 {
		reader, count := Reader{}, 0
		visit := func(e *record.Exchange) {
			if e.URL != fmt.Sprintf("/%d%s", count, strings.Repeat(`\`, lengths[count%len(lengths)]/2)) {
				t.Fatalf("pieces of %d give %.20s as entry %d", size, e.URL, count)
			}
			count++
		}
		for at := 0; at < len(file); at += size {
			if err := reader.Feed(file[at:min(at+size, len(file))], at+size >= len(file), visit); err != nil {
				t.Fatalf("pieces of %d: %v", size, err)
			}
		}
		if count != len(entries) {
			t.Fatalf("pieces of %d give %d entries", size, count)
		}
	}
}
