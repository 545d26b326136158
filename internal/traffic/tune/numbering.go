package tune

import (
	"hash/maphash"
	"strings"
)

// numbering gives each distinct text a number, counting from 0. Its zero value is ready.
type numbering struct {
	numbers hashIndex
	// joined has the texts side by side, and ends says where each stops. So the collector has no pointers to follow.
	joined strings.Builder
	ends   []int
}

// seed is random, so no log can be written to make two texts hash alike. By chance, two among MaxCallers do so once in
// ten million logs.
var seed = maphash.MakeSeed()

func (n *numbering) find(text []byte) (number uint32, known bool) {
	return n.numbers.find(maphash.Bytes(seed, text))
}

// add copies a text that is new.
func (n *numbering) add(text string) uint32 {
	hash := maphash.String(seed, text)
	number, known := n.numbers.find(hash)
	if !known {
		n.joined.WriteString(text)
		number, n.ends = n.numbers.add(hash), append(n.ends, n.joined.Len())
	}
	return number
}

func (n *numbering) addBytes(text []byte) uint32 {
	if number, known := n.find(text); known {
		return number
	}
	return n.add(string(text))
}

// addAll gives the numbers of so many texts.
func (n *numbering) addAll(count int, text func(index int) string) []uint32 {
	const together = 4096
	var waiting waitingTexts
	numbers := make([]uint32, 0, count)
	for index := range count {
		if waiting.add([]byte(text(index))); (index+1)%together == 0 || index+1 == count {
			numbers = append(numbers, waiting.number(n, n.addBytes)...)
		}
	}
	return numbers
}

func (n *numbering) count() int { return len(n.ends) }

func (n *numbering) text(number int) string {
	if number == 0 {
		return n.joined.String()[:n.ends[0]]
	}
	return n.joined.String()[n.ends[number-1]:n.ends[number]]
}

func (n *numbering) texts() []string {
	texts := make([]string, n.count())
	for number := range texts {
		texts[number] = n.text(number)
	}
	return texts
}

// waitingTexts are numbered together. Each search of a large table waits for memory, and in a short loop many wait at once.
type waitingTexts struct {
	joined  []byte
	ends    []int
	hashes  []uint64
	numbers []uint32
}

func (w *waitingTexts) add(text []byte) {
	w.joined = append(w.joined, text...)
	w.ends, w.hashes = append(w.ends, len(w.joined)), append(w.hashes, maphash.Bytes(seed, text))
}

// number empties the list, and gives each text's number until the next call. It asks add about those that the numbering lacks.
func (w *waitingTexts) number(n *numbering, add func(text []byte) uint32) []uint32 {
	n.numbers.reserve(0)
	numbers, slots := w.numbers[:0], n.numbers.slots
	// This loop only brings the slots into the processor's cache.
	for _, hash := range w.hashes {
		numbers = append(numbers, slots[hash&uint64(len(slots)-1)].place)
	}
	start := 0
	for i, end := range w.ends {
		number, known := n.numbers.find(w.hashes[i])
		if !known {
			number = add(w.joined[start:end])
		}
		numbers[i], start = number, end
	}
	*w = waitingTexts{w.joined[:0], w.ends[:0], w.hashes[:0], numbers}
	return numbers
}

// hashIndex numbers 64-bit hashes, counting from 0. It serves where a map of strings would: with half a million callers,
// a map waits for memory three times on each line of the log, and this once.
type hashIndex struct {
	// slots has a length that is a power of two.
	slots []hashSlot
	count uint32
}

// hashSlot has the halves of a hash, and its number plus one. It is empty while that is 0.
type hashSlot struct{ low, high, place uint32 }

// slot is the one that has a hash, or else the empty one where it belongs.
func (x *hashIndex) slot(low, high uint32) *hashSlot {
	for at := low; ; at++ {
		if s := &x.slots[at&uint32(len(x.slots)-1)]; s.place == 0 || s.low == low && s.high == high {
			return s
		}
	}
}

func (x *hashIndex) find(hash uint64) (number uint32, known bool) {
	if x.slots == nil {
		return 0, false
	}
	place := x.slot(uint32(hash), uint32(hash>>32)).place
	return max(place, 1) - 1, place > 0
}

// add takes a hash that find does not know.
func (x *hashIndex) add(hash uint64) uint32 {
	x.reserve(int(x.count) + 1)
	x.count++
	*x.slot(uint32(hash), uint32(hash>>32)) = hashSlot{uint32(hash), uint32(hash >> 32), x.count}
	return x.count - 1
}

// reserve makes room for so many hashes, with a quarter of the slots to spare.
func (x *hashIndex) reserve(count int) {
	size := max(len(x.slots), 64)
	for size/4*3 < count {
		size *= 2
	}
	if old := x.slots; size > len(old) {
		x.slots = make([]hashSlot, size)
		// Fresh memory that is read before it is written costs the system twice.
		clear(x.slots)
		for _, s := range old {
			if s.place > 0 {
				*x.slot(s.low, s.high) = s
			}
		}
	}
}
