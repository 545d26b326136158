package accesslog

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"ratescope/internal/message"
)

func TestEverySpellingOfATimeGivesTheSameMoment(t *testing.T) {
	want := time.Date(2026, 3, 14, 22, 0, 5, 0, time.UTC).UnixNano()
	for _, spelling := range []string{
		"2026-03-14 10:00:05 PM", "2026-03-14 10:00:05pm", "2026-03-14 23:00:05 GMT+1", "2026-03-15 03:30:05 UTC+05:30",
		"2026-03-14 23:00:05 CET", "2026-03-14 3:00:05 PM PDT", "2026-03-15 12:00:05 AM +0200", "2026-03-14 23:00:05 +0100 CET",
		"3/14/2026 22:00:05", "3/14/26 10:00:05 PM", "14/03/2026 22:00:05", "14-03-2026 22:00:05", "14.03.2026 22:00:05",
		"2026/3/14 22:00:05", "3/14/2026, 10:00:05.000\u202fPM", "Mar 14, 2026, 10:00:05 PM", "Mar 14, 2026 @ 22:00:05.000",
		"Sat, 14 Mar 2026 17:00:05 EST", "Sat Mar 14 2026 23:00:05 GMT+0100 (Central European Standard Time)", "1.773525605E+09",
	} {
		layouts := []string{"time,ip\n\"%s\",10.0.0.1", "ip\ttime\n10.0.0.1\t%s", "time;ip\n%s;10.0.0.1", `{"time":"%s","ip":"10.0.0.1"}`}
		if strings.HasPrefix(spelling, "2026-") {
			layouts = append(layouts, "%s INFO path=/a ip=10.0.0.1")
		}
		for _, layout := range layouts {
			text := fmt.Sprintf(layout, spelling)
			if got, _, _, err := read(text, Options{}); err != nil || len(got) != 1 || got[0].at != want {
				t.Errorf("%q gives %+v, %v", text, got, err)
			}
		}
	}
}

func TestOneDateTellsTheOrderOfAll(t *testing.T) {
	for _, text := range []string{
		"time,ip\n3/4/2026 8:00:00,10.0.0.1\n3/14/2026 8:00:00,10.0.0.1", "date,time,ip\n4/3/2026,8:00:00 AM,10.0.0.1\n14/3/2026,8:00:00 AM,10.0.0.1",
	} {
		if got, _ := mustRead(t, text, Options{}); len(got) != 2 || got[0].at != time.Date(2026, 3, 4, 8, 0, 0, 0, time.UTC).UnixNano() {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestTimesThatWouldMoveAreRefused(t *testing.T) {
	for spelling, code := range map[string]string{
		"1.77353E+12": "log.rounded_time", "1.77353e+09": "log.rounded_time", "1773530000000": "log.rounded_time",
		"3/4/2026 8:00:00": "log.ambiguous_date", "2026-03-14 22:00:05 IST": "log.bad_time", "2026-03-14 22:00:05 Europe/Paris": "log.bad_time",
		"2026-02-30 22:00:05": "log.bad_time", "2026-03-14 22:00:05 PM": "log.bad_time",
	} {
		var refusal message.Message
		_, _, _, err := read("time,ip\n"+strings.Repeat(spelling+",10.0.0.1\n", 9), Options{})
		if !errors.As(err, &refusal) || refusal.Code != code {
			t.Errorf("%s gives %v, want %s", spelling, err, code)
		}
	}
}

func TestCaddysErrorLinesAreNotCountedAsMoreRequests(t *testing.T) {
	fields := `{"request": {"remote_addr": "[::1]:80", "proto": "HTTP/1.1", "uri": "/a"}, "duration": 0.1, "status": 502`
	text := "2026/03/02 08:00:05.270\tERROR\thttp.log.error\tno upstream\t" + fields + "}\n" +
		"2026/03/02 08:00:05.270\tERROR\thttp.log.access\thandled request\t" + fields + `, "size": 0}`
	if got, tally := mustRead(t, text, Options{}); len(got) != 1 || tally.Skipped != 1 {
		t.Errorf("got %+v and %+v", got, tally)
	}
}

func TestTheCallerIsFoundAmongOtherAddressesAndPrefixes(t *testing.T) {
	const rest = ` - - [02/Mar/2026:08:00:05 +0000] "GET /a HTTP/1.1" 200 1`
	for _, c := range []struct {
		head, line string
		hop        int
	}{
		{line: "10.0.0.5:443 CALLER" + rest}, {line: "10.0.0.5 CALLER" + rest}, {line: "CALLER 10.0.0.5" + rest},
		{line: "CALLER shop.example" + rest}, {line: "Mar  2 08:00:05 10.0.0.5 nginx: CALLER" + rest},
		{line: "access.log.1:CALLER" + rest}, {line: "/var/log/a.log:LINE:CALLER" + rest}, {line: "LINE:CALLER" + rest},
		{line: `C:\logs\a.log:LINE:CALLER` + rest}, {line: "CALLER, 10.0.0.5" + rest, hop: 2},
		{line: `{"ClientHost":"CALLER, 10.0.0.5","StartUTC":"2026-03-02T08:00:05Z"}`, hop: 2},
		{line: `{"ClientHost":"<forged>, CALLER","StartUTC":"2026-03-02T08:00:05Z"}`},
		{line: `{"records":[{"time":"2026-03-02T08:00:05Z","properties":{"clientIP":"CALLER"}}]}`},
		{head: "TimeGenerated [UTC],clientIP_s,requestUri_s,httpStatus_d\n", line: `"3/14/2026, 8:00:05.120 AM",CALLER,/a,200`},
		{line: "1772438405.27\tinfo\thttp.log.access\thandled request\t" +
			`{"request": {"remote_ip": "CALLER", "proto": "HTTP/1.1", "uri": "/a"}, "size": 1, "status": 200}`},
	} {
		for _, prefix := range []string{"203.0.113.", "2001:db8::"} {
			text := c.head
			for i := range 5 {
				text += strings.NewReplacer("CALLER", fmt.Sprint(prefix, i), "LINE", fmt.Sprint(i+7)).Replace(c.line) + "\n"
			}
			got, _, reading, err := read(text, Options{Hop: c.hop})
			if err != nil || len(got) != 5 || got[4].address != prefix+"4" || c.hop > 0 && reading.Forwarded == "" {
				t.Errorf("%s gives %+v, %v", text, got, err)
			}
		}
	}
}
