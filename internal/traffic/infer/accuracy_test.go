package infer

import (
	"flag"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
)

var (
	Captures  = flag.Int("captures", len(libraries), "how many captures of each kind the accuracy tests simulate")
	FirstSeed = flag.Int("seed", 0, "the seed of the first capture of each kind")
	misses    = flag.Bool("misses", false, "describe every capture that does not get the right answer")
)

// Tally counts the verdicts on one kind of capture.
type Tally struct{ right, undecidable, wrong int }

// Add takes "right", Undecidable or "wrong".
func (tally *Tally) Add(t *testing.T, verdict, about string) {
	switch verdict {
	case "right":
		tally.right++
	case Undecidable:
		tally.undecidable++
	default:
		tally.wrong++
	}
	if verdict == "wrong" || verdict == Undecidable && *misses {
		t.Log(verdict + ": " + about)
	}
}

// statedShare reads from the manual's tables the share of one kind of capture that gets the right answer.
func statedShare(t *testing.T, kind string) float64 {
	manual, err := os.ReadFile("../../../docs/inference.md")
	if err != nil {
		t.Fatal(err)
	}
	_, row, _ := strings.Cut(string(manual), "\n| "+kind+" |")
	var stated Tally
	if _, err := fmt.Sscanf(row, " %d | %d | %d |", &stated.right, &stated.undecidable, &stated.wrong); err != nil {
		t.Fatalf("docs/inference.md has no row for %q", kind)
	}
	return float64(stated.right) / float64(stated.right+stated.undecidable+stated.wrong)
}

// Check prints a row of the table, and holds it to the manual's figure, less the two standard deviations that other seeds can lose.
// One capture in a hundred may be wrong: some traffic fits another limiter exactly.
func (tally *Tally) Check(t *testing.T, kind string) {
	t.Logf("| %s | %d | %d | %d |", kind, tally.right, tally.undecidable, tally.wrong)
	count, share := float64(*Captures), statedShare(t, kind)
	floor := int(count*share - 2*math.Sqrt(count*share*(1-share)))
	if share > 0 {
		floor = max(floor, 1)
	}
	if tally.right < floor || tally.wrong > *Captures/100 {
		t.Errorf("of %d, %d are right and %d wrong, and at least %d must be right", *Captures, tally.right, tally.wrong, floor)
	}
}

func withHeaders(w *world) {
	if w.headers = true; w.write == nil {
		w.library = map[family]library{bucket: libraries[0], slidingLog: libraries[13]}[w.family]
	}
}

func maybeHeaders(w *world) { w.headers = w.IntN(2) == 0 }

func withLatency(w *world) { w.latency = 60 * millisecond }

func withNeighbour(w *world) {
	w.hidden = w.randomTraffic(w.sends[0], w.sends[len(w.sends)-1], float64(w.between(15, 60))/100)
}

// withFewRefusals is calm traffic with bursts just large enough for a handful of refusals.
func withFewRefusals(w *world) {
	start := w.sends[0]
	w.sends = w.randomTraffic(start, start+12*w.period, 0.2)
	for range w.between(1, 3) {
		at := start + w.Int64N(11*w.period)
		for i := range w.limit {
			w.sends = append(w.sends, at+i*10*millisecond)
		}
	}
}

func withSecondLimit(w *world) {
	w.stacked = newWorld(w.IntN(1e6))
	w.stacked.limit, w.stacked.period = w.limit*w.between(15, 30)/10, up(w.period*w.between(3, 6))
	if w.IntN(2) == 0 {
		w.stacked.limit, w.stacked.period = w.limit/2+1, second
	}
}

func withLargeLimit(w *world) {
	w.limit, w.period = [...]int64{60, 100, 300, 1000}[w.IntN(4)], [...]int64{10, 60, 60, 900}[w.IntN(4)]*second
	w.sends = w.mixedTraffic(w.between(10, 20))
}

// kinds are the situations measured.
var kinds = []struct {
	name    string
	changes []func(*world)
}{
	{"headers", []func(*world){withHeaders}},
	{"headers, latency", []func(*world){withHeaders, withLatency}},
	{"statuses", nil},
	{"statuses, latency", []func(*world){withLatency}},
	{"shared, headers", []func(*world){withHeaders, withNeighbour}},
	{"shared, headers, latency", []func(*world){withHeaders, withNeighbour, withLatency}},
	{"shared, statuses", []func(*world){withNeighbour}},
	{"clock skew", []func(*world){maybeHeaders, func(w *world) { w.skew = w.between(-300*second, 300*second) }}},
	{"begun part-way", []func(*world){maybeHeaders, func(w *world) {
		cut := len(w.sends) / 5
		w.hidden, w.sends = w.sends[:cut], w.sends[cut:]
	}}},
	{"Retry-After only", []func(*world){withHeaders, func(w *world) {
		write := w.write
		w.write = func(o *Observation, d decision) {
			write(o, d)
			*o = Observation{Sent: o.Sent, Received: o.Received, Refused: o.Refused, RetryAfter: o.RetryAfter, Date: o.Date}
		}
	}}},
	{"few refusals", []func(*world){maybeHeaders, withFewRefusals}},
	{"two stacked limits", []func(*world){maybeHeaders, withSecondLimit}},
	{"random 429s", []func(*world){maybeHeaders, func(w *world) { w.faults = float64(w.between(1, 15)) / 100 }}},
	{"only random 429s", []func(*world){func(w *world) { w.limit, w.faults = 1e6, float64(w.between(2, 60))/100 }}},
	{"odd period", []func(*world){maybeHeaders, func(w *world) { w.period += w.between(1, 999) * millisecond }}},
	{"too little traffic", []func(*world){maybeHeaders, func(w *world) { w.sends = w.sends[:w.between(3, 10)] }}},
	{"large limits", []func(*world){maybeHeaders, withLargeLimit}},
	{"always busy", []func(*world){maybeHeaders, func(w *world) {
		w.sends = w.randomTraffic(worldStart, worldStart+100*w.period, 1.5)
	}}},
	{"long captures", []func(*world){maybeHeaders, func(w *world) { w.sends = w.mixedTraffic(300) }}},
}

// matches allows the rate 10%, and a limit that no header states 1 or 2%.
func (w *world) matches(m Model) bool {
	slack := float64(max(1, w.limit/50))
	if w.headers && w.write != nil && w.stacked == nil {
		slack = 0
	}
	return m.Algorithm == w.family.algorithm() && math.Abs(float64(m.Limit-w.limit)) <= slack && math.Abs(m.RatePerS/w.rate()-1) <= 0.1
}

func (w *world) judge(m Model) string {
	shared := len(w.hidden) > 0 && w.hidden[len(w.hidden)-1] > w.sends[0]
	switch {
	case m.Shared && shared, !m.Shared && (w.matches(m) || w.stacked != nil && w.stacked.matches(m)):
		return "right"
	case m.Algorithm == Undecidable && !m.Shared:
		return Undecidable
	}
	return "wrong"
}

// TestAccuracy measures the table of varied traffic in docs/inference.md.
func TestAccuracy(t *testing.T) {
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			var tally Tally
			for seed := *FirstSeed; seed < *FirstSeed+*Captures; seed++ {
				w := newWorld(seed)
				for _, change := range kind.changes {
					change(w)
				}
				m := Identify(w.capture())
				about := fmt.Sprintf("seed %d, %s, %d per %.2f s, headers %t", seed, w.name, w.limit, float64(w.period)/1e9, w.headers)
				tally.Add(t, w.judge(m), about+": "+texts(m))
			}
			tally.Check(t, kind.name)
		})
	}
}

func texts(m Model) (all string) {
	for _, message := range m.Messages {
		all += message.Text + " "
	}
	return all
}
