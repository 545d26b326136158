package tune

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestNumberingAgreesWithAMap(t *testing.T) {
	random, want := rand.New(rand.NewPCG(1, 2)), map[string]uint32{}
	var n numbering
	for range 50_000 {
		text := strings.Repeat("x", random.IntN(3)*40) + strconv.Itoa(random.IntN(8000))
		number, known := n.find([]byte(text))
		if wanted, seen := want[text]; known != seen || number != wanted {
			t.Fatalf("%s has the number %d (%t), want %d (%t)", text, number, known, wanted, seen)
		} else if !known {
			want[text] = n.add(text)
		}
	}
	for text, number := range want {
		if n.text(int(number)) != text || n.add(text) != number {
			t.Fatalf("number %d is %s, want %s", number, n.text(int(number)), text)
		}
	}
}

func TestNumberingManyAtOnceIsLikeOneByOne(t *testing.T) {
	text := func(index int) string { return strings.Repeat("x", index%3) + strconv.Itoa(index*index%3001) }
	var together, inTurn numbering
	numbers := together.addAll(10_000, text)
	for index := range 10_000 {
		if want := inTurn.add(text(index)); numbers[index] != want {
			t.Fatalf("%s has the number %d, want %d", text(index), numbers[index], want)
		}
	}
}
