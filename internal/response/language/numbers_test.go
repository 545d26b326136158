package language

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestGroupedNumbersAreReadWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		value := 1000 + random.IntN(1<<(10+random.IntN(20)))
		for _, mark := range ",." + groupMarks {
			written := strconv.Itoa(value)
			for at := len(written) - 3; at > 0; at -= 3 {
				written = written[:at] + string(mark) + written[at:]
			}
			if n, rest, ok := CutNumber(written + " s"); !ok || n.Value != float64(value) || rest != " s" {
				t.Fatalf("%s: got %v and %q", written, n, rest)
			}
		}
	}
}

func TestDigitsThatMakeNoNumberAreCutOffWhole(t *testing.T) {
	for _, text := range []string{"1.2.3", "10.0.0.1", "1,23,4", "12,34.5", "1 234,567,890"} {
		if n, rest, ok := CutNumber(text); ok || rest != "" {
			t.Errorf("%s: got %v and %q", text, n, rest)
		}
	}
}
