package accesslog

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// damagedLayouts each take a time, an address, a path and an agent.
var damagedLayouts = map[string]struct{ head, row, between, tail string }{
	"CSV":        {head: "time,ip,path,agent\n", row: "%s,%s,%s,%s", between: "\n"},
	"quoted CSV": {head: "time,ip,path,agent\r\n", row: `"%s","%s","%s","%s"`, between: "\r\n"},
	"TSV":        {head: "agent\tpath\tip\ttime\n", row: "%[4]s\t%[3]s\t%[2]s\t%[1]s", between: "\n"},
	"W3C":        {head: "#Fields: time c-ip cs-uri-stem cs(User-Agent) date\n", row: "08:00:05 %[2]s %s %s 2026-03-02", between: "\n"},
	"combined":   {row: `%[2]s - - [%[1]s] "GET %[3]s HTTP/1.1" 200 1 "-" "%[4]s"`, between: "\n"},
	"logfmt":     {row: `time=%s ip=%s path=%s agent="%s"`, between: "\n"},
	"JSON lines": {row: `{"time":"%s","ip":"%s","path":"%s","agent":"%s"}`, between: "\n"},
	"JSON array": {head: "[", row: `{"time":"%s","ip":"%s","path":"%s","agent":"%s"}`, between: ",", tail: "]"},
	"envelope": {
		head: "{\n\"count\": 1, \"events\": [\n", row: `  {"time": "%s", "ip": "%s", "path": "%s", "agent": "%s"}`, between: ",\n",
		tail: "\n], \"streams\": [{\"name\": \"a\"}], \"nextToken\": \"b\"\n}\n",
	},
}

func TestOneDamagedCellLosesNoOtherRequest(t *testing.T) {
	random := rand.New(rand.NewPCG(24, 2))
	damage := []string{`"%s`, `%s"`, `"%s" x`, `""%s`, `# %s`, `#%s`, `%.0s`, `%s,x`, "%s\tx", "%s\x00", `%s\`, `{%s`, `%s}`, `[%s`, "%s\xff"}
	for _, name := range []string{"CSV", "quoted CSV", "TSV", "W3C", "combined", "logfmt", "JSON lines", "JSON array", "envelope"} {
		layout := damagedLayouts[name]
		for range 60 {
			rows := make([]string, 5+random.IntN(10))
			damaged := random.IntN(len(rows))
			for i := range rows {
				cells := []any{"2026-03-02T08:00:05Z", fmt.Sprint("10.0.0.", i), "/a", "curl"}
				if !strings.Contains(layout.row, `"`) && i%4 == 3 {
					cells[3] = `15"`
				}
				if column := random.IntN(4); i == damaged {
					cells[column] = fmt.Sprintf(damage[random.IntN(len(damage))], cells[column])
				}
				rows[i] = fmt.Sprintf(layout.row, cells...)
			}
			text := layout.head + strings.Join(rows, layout.between) + layout.tail
			got, tally, _, err := read(text, Options{})
			line := 1 + strings.Count(layout.head, "\n") + damaged*strings.Count(layout.between, "\n")
			if err != nil || len(got)+tally.Skipped != len(rows) || tally.Skipped > 1 || tally.Skipped == 1 && tally.FirstSkippedLine != line {
				t.Errorf("%s, damaged on line %d:\n%s\ngives %d requests, %+v, %v", name, line, text, len(got), tally, err)
				break
			}
		}
	}
}

func TestStrayQuotesAndHolesLoseNothingAcrossChunks(t *testing.T) {
	const count = 40_000
	row := func(agent string) string { return "2026-03-02T08:00:05Z,10.0.0.1,/a," + agent + "\n" }
	hole, lines := strings.Repeat("\x00", 3*ChunkSize/2), strings.Repeat(nginxLine+"\n", count/2)
	object := `{"time":1772438405,"ip":"10.0.0.1"}`
	page := `{"events":[` + strings.Repeat(object+",", count/2-1) + object + `],"nextToken":"a"}` + "\n"
	for name, text := range map[string]string{
		"one quote":     "time,ip,path,agent\n" + row(`"a`) + strings.Repeat(row("b"), count-1),
		"paired quotes": "time,ip,path,agent\n" + strings.Repeat(row(`"a`)+strings.Repeat(row("b"), 998)+row(`c"`), count/1000),
		"holes":         hole + lines + hole + lines,
		"short hole":    hole[:ChunkSize/2] + lines + lines,
		"pages":         page + page,
	} {
		if got, tally, _, err := read(text, Options{}); len(got) != count || tally.Skipped > 0 || !Looks([]byte(text[:1<<16])) && name != "pages" {
			t.Errorf("%s: %d requests, %+v, %v", name, len(got), tally, err)
		}
	}
}

func TestASkippedLineIsNamedByItsPlaceInTheFile(t *testing.T) {
	for text, line := range map[string]int{
		"time,ip,note\n1772438405,10.0.0.1,\"a\nb\nc\"\nnoise\n": 5, nginxLine + "\n#" + nginxLine: 2,
	} {
		if _, tally := mustRead(t, text, Options{}); tally.Skipped != 1 || tally.FirstSkippedLine != line {
			t.Errorf("%q gives %+v", text, tally)
		}
	}
}
