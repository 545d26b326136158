package tune

import (
	"bytes"
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"

	"ratescope/internal/traffic/source/accesslog"
	"ratescope/internal/traffic/tune/sample"
)

// jsonLines writes count requests a millisecond apart, each with the fields given.
func jsonLines(count int, fields string) (text string) {
	for i := range count {
		text += fmt.Sprintf(`{"time": "2026-03-02T00:00:00.%03dZ", "ip": "192.0.2.1", %s}`+"\n", i, fields)
	}
	return text
}

func TestWhatTheLogLacksIsUnknownUntilAFieldIsNamed(t *testing.T) {
	const window = `"algorithm": "fixed_window", "limit": 2, "period": "1m"`
	const byPlan = `"plans": [{"name": "pro", "when": {"header": {"name": "X-Tier", "is": "gold"}}}, {"name": "free"}],
		"limits": [{` + window + `, "scope": "ip", "plans": ["free"]}]`
	for _, c := range []struct {
		server, fields, mapping string
		refused, unknown        int
		says                    string
	}{
		{byPlan, `"path": "/"`, "", 0, 5, "Log $http_x_tier"},
		{byPlan, `"http_x_tier": ""`, "", 3, 0, ""},
		{byPlan, `"t": "gold"`, "X-Tier=t", 0, 0, ""},
		{byPlan, `"level": "Free"`, "plan=level", 3, 0, ""},
		{byPlan, `"level": "team"`, "plan=level", 0, 5, "the plan team, which the policy does not have"},
		{byPlan, `"plan": "pro"`, "", 0, 0, ""},
		{byPlan, `"logger": "http.log.access", "ts": 1772409600.5, "request": {"uri": "/", "headers": {}}`, "", 3, 0, ""},
		{byPlan, `"http_x_tier": "REDACTED"`, "", 0, 5, "does not record"},
		{`"limits": [{` + window + `, "unit": "tokens"}]`, `"path": "/"`, "", 0, 5, "tokens=FIELD"},
		{`"limits": [{` + window + `, "unit": "tokens"}]`, `"usage": {"total": 2}`, "tokens=usage.total", 4, 0, ""},
		{`"limits": [{` + window + `, "when": {"host": "a.test"}}]`, `"path": "/"`, "", 0, 5, "Log $host"},
		{`"limits": [{` + window + `, "routes": ["POST /a"]}]`, `"path": "/b"`, "", 0, 0, ""},
		{`"limits": [{` + window + `, "by": ["cookie:sid"], "when_missing": "skip"}]`, `"http_cookie": "a=1; sid=2"`, "", 3, 0, ""},
		{`"limits": [{` + window + `, "by": ["query:k"]}]`, `"path": "/a"`, "", 0, 5, "Log $arg_k"},
		{`"limits": [{` + window + `, "by": ["query:k"]}]`, `"request_uri": "/a"`, "", 3, 0, ""},
		{`"limits": [{"algorithm": "concurrency", "limit": 2}]`, `"path": "/"`, "", 0, 5, "Log $request_time"},
		{`"limits": [{"algorithm": "concurrency", "limit": 2}]`, `"request_time": 1`, "", 3, 0, ""},
		{`"limits": [{` + window + `, "dry_run": true}]`, `"path": "/"`, "", 0, 0, "would also refuse 3 of 5"},
		{`"limits": [{` + window + `}]`, `"status": 429`, "", 3, 0, "holds 5 refusals by the gateway. The replay reproduces 3"},
	} {
		trial := taping(t, Selection{Fields: strings.Fields(c.mapping)}, "{"+c.server+"}", jsonLines(5, c.fields))
		if trial.Refused != c.refused || trial.Unknown != c.unknown || !strings.Contains(fmt.Sprint(trial.Summary), c.says) {
			t.Errorf("%+v: refused %d, unknown %d, %v", c, trial.Refused, trial.Unknown, trial.Summary)
		}
	}
}

func TestAnUnknownRequestMayHaveSpentTheCounter(t *testing.T) {
	const server = `{"limits": [{"algorithm": "fixed_window", "limit": 3, "period": "1m", "scope": "ip", "when": {"host": "a.test"}}]}`
	trial := taping(t, Selection{}, server, jsonLines(1, `"host": "a.test"`), jsonLines(3, `"path": "/"`), jsonLines(6, `"host": "a.test"`))
	if trial.Refused > 4 || trial.Refused+trial.Unknown != 8 || len(trial.Unknowns) != 2 {
		t.Errorf("%+v", trial)
	}
}

type memorySpill struct{ bytes.Buffer }

func (m *memorySpill) ReadAt(into []byte, offset int64) (int, error) {
	return copy(into, m.Bytes()[offset:]), nil
}

func TestATapeInAnyOrderAndInASpillPlaysAsTheHeldLogDoes(t *testing.T) {
	const rate = "2/s burst 3"
	requests := sample.Requests(3, 60, 2)
	figures := func(trial Trial) string {
		return fmt.Sprint(trial.Refused, *trial.RefusedSpread, trial.Abusers, trial.Others, *trial.Peak, trial.CallersHit, trial.Hit[0].First)
	}
	want := figures(tried(t, mustRead(t, Selection{}, textOf(requests)), rate))
	rand.New(rand.NewSource(1)).Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
	spill := new(memorySpill)
	f, _ := NewFeeder(Selection{}, Purpose{Play: []Policy{policyOf(t, rate)}, Spill: func() (Spill, error) { return spill, nil }})
	f.collector.tape.held = spillAfter
	f.Open("shuffled.log", "")
	for piece := range slices.Chunk([]byte(textOf(requests)), accesslog.ChunkSize) {
		if err := f.Add(piece, 1<<30, len(piece) < accesslog.ChunkSize); err != nil {
			t.Fatal(err)
		}
	}
	l, err := f.Finish()
	if err != nil {
		t.Fatal(err)
	}
	if got := figures(tried(t, l, rate)); got != want || spill.Len() == 0 {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if got := tried(t, l, "1000/s").Refused; got != 0 {
		t.Errorf("another rate on the same tape refuses %d", got)
	}
	if _, err := l.Try(Question{}, []Policy{policyOf(t, `{"limits": []}`)}); err == nil {
		t.Error("a policy that sorts otherwise was played on the tape")
	}
}
