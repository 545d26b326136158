package tune

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ratescope/internal/model/scenario"
	"ratescope/internal/traffic/source/accesslog"
	"ratescope/internal/traffic/tune/sample"
)

// read deals a log's chunks out to two shards.
func read(selection Selection, files ...string) (*Log, error) {
	return readFor(Purpose{}, selection, files...)
}

func readFor(purpose Purpose, selection Selection, files ...string) (*Log, error) {
	c, err := NewCollector(selection, purpose)
	if err != nil {
		return nil, err
	}
	shards, chunks := []*Shard{c.NewShard(), c.NewShard()}, 0
	for i, text := range files {
		file, cutter := c.Open(fmt.Sprintf("%d.log", i), "")
		take := func(chunk accesslog.Chunk) error {
			chunks++
			return c.Add(Place{file, chunks}, shards[chunks%2].Read(chunk))
		}
		for piece := range slices.Chunk([]byte(text), accesslog.ChunkSize) {
			if err := cutter.Feed(piece, false, take); err != nil {
				return nil, err
			}
		}
		if err := c.Blame(file, cutter.Feed(nil, true, take)); err != nil {
			return nil, err
		}
	}
	return c.Finish(InTurn)
}

func mustRead(t testing.TB, selection Selection, files ...string) *Log {
	t.Helper()
	l, err := read(selection, files...)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func textOf(requests []sample.Request) string {
	var text []byte
	for _, r := range requests {
		text = r.AppendLine(text)
	}
	return string(text)
}

var sampleDay = sync.OnceValue(func() []sample.Request { return sample.Requests(7, 400, 24) })

// lines writes count requests in the combined format, all in one second of the sample's day.
func lines(count int, address string, second int, path string) string {
	at := sample.Start.Add(time.Duration(second) * time.Second).Format("02/Jan/2006:15:04:05 -0700")
	return strings.Repeat(fmt.Sprintf(`%s - - [%s] "GET %s HTTP/1.1" 200 5 "-" "curl/8"`+"\n", address, at, path), count)
}

// policyOf takes a rate, or the JSON of a server.
func policyOf(t testing.TB, text string) Policy {
	t.Helper()
	policy, err := ParseRate(text)
	if strings.HasPrefix(text, "{") {
		var s scenario.Scenario
		s, _, err = scenario.Parse([]byte(`{"version": 1, "duration": "1s", "servers": [` + text + `]}`))
		policy = Policy{Servers: s.Servers}
	}
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func tried(t testing.TB, l *Log, policy string) Trial {
	t.Helper()
	report, err := l.Try(Question{}, []Policy{policyOf(t, policy)})
	if err != nil {
		t.Fatal(err)
	}
	return report.Tried[0]
}

// taping reads a log for a policy, and plays it.
func taping(t testing.TB, selection Selection, policy string, files ...string) Trial {
	t.Helper()
	l, err := readFor(Purpose{Play: []Policy{policyOf(t, policy)}}, selection, files...)
	if err != nil {
		t.Fatal(err)
	}
	return tried(t, l, policy)
}

func searched(t testing.TB, l *Log, q Question) *Report {
	t.Helper()
	report, err := l.Search(q)
	if err != nil {
		t.Fatal(err)
	}
	return report
}
