package redact

import (
	"hash/maphash"
	"slices"
	"strings"
)

const (
	// minLength keeps a key such as "test" from being masked wherever that word occurs.
	minLength = 8
	// headLength is how much of a secret's start is indexed. Secrets that mix letters and digits may be this short.
	headLength = 6
	// maxLengths bounds the work at one place in a text. Past it, what starts like many secrets is taken for one.
	maxLengths = 16
	filterBits = 1 << 16
)

// Secrets knows the credentials that requests have shown, as salted hashes only, and masks them wherever they recur:
// in any letter case, and under the escapes of URLs, JSON and HTML.
type Secrets struct {
	seed maphash.Seed
	// filter rules out most places in a text at once. lengths holds those of the secrets with each head.
	filter  [filterBits / 64]uint64
	lengths map[uint64][]int
	whole   map[uint64]bool
	scratch folding
}

func NewSecrets() *Secrets {
	return &Secrets{seed: maphash.MakeSeed(), lengths: map[uint64][]int{}, whole: map[uint64]bool{}}
}

// Len counts the secrets, and so changes whenever Mask may give another result.
func (s *Secrets) Len() int { return len(s.whole) }

// Add notes one credential, and those of its parts that a server may repeat alone, such as a signed cookie's id.
func (s *Secrets) Add(secret string) {
	if len(secret) < headLength || strings.HasPrefix(secret, Mask) {
		return
	}
	if len(secret) < minLength && (!strings.ContainsAny(secret, digits) || strings.Trim(secret, digits) == "") {
		return
	}
	s.note(secret)
	for part := range strings.FieldsFuncSeq(unescapeURL.Replace(secret), separatesParts) {
		if len(part) >= shortKey && len(part) < len(secret) && mayBeKey(part) {
			s.note(part)
		}
	}
}

func separatesParts(r rune) bool { return r == ':' || r == '.' || r == '|' || r == '"' }

func (s *Secrets) note(secret string) {
	s.scratch.fold(secret)
	folded := s.scratch.text
	defer clear(folded)
	// Base64 is repeated with or without its padding.
	for len(folded) > minLength && folded[len(folded)-1] == '=' {
		folded = folded[:len(folded)-1]
	}
	if len(folded) < headLength {
		return
	}
	s.whole[maphash.Bytes(s.seed, folded)] = true
	bit := filterBit(folded)
	s.filter[bit/64] |= 1 << (bit % 64)
	head := maphash.Bytes(s.seed, folded[:headLength])
	if lengths := s.lengths[head]; len(lengths) < maxLengths && !slices.Contains(lengths, len(folded)) {
		s.lengths[head] = append(lengths, len(folded))
	}
}

func filterBit(text []byte) uint32 {
	packed := uint32(text[0]) | uint32(text[2])<<8 | uint32(text[4])<<16 | uint32(text[5])<<24
	return packed * 0x9e3779b1 >> 16
}

// Mask replaces each known secret in a text.
func (s *Secrets) Mask(text string) string {
	if len(text) < headLength || len(s.whole) == 0 {
		return text
	}
	s.scratch.fold(text)
	folded, from := s.scratch.text, s.scratch.from
	defer clear(folded)
	var out strings.Builder
	copied, covered := 0, 0
	for at := 0; at+headLength <= len(folded); at++ {
		if bit := filterBit(folded[at:]); s.filter[bit/64]&(1<<(bit%64)) == 0 {
			continue
		}
		end := at + s.lengthAt(folded[at:])
		if end == at || end <= covered || isInNumber(folded, at, end) {
			continue
		}
		if at >= covered {
			out.WriteString(text[copied:from[at]])
			out.WriteString(Mask)
		}
		copied, covered = int(from[end]), end
		// Secrets may overlap, but looking again at every byte of a long one would take quadratic time.
		at = max(at, end-2*longKey)
	}
	if covered == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// lengthAt measures the longest secret that a folded text starts with.
func (s *Secrets) lengthAt(text []byte) (longest int) {
	lengths := s.lengths[maphash.Bytes(s.seed, text[:headLength])]
	for _, length := range lengths {
		if length > longest && length <= len(text) && s.whole[maphash.Bytes(s.seed, text[:length])] {
			longest = length
		}
	}
	if longest == 0 && len(lengths) == maxLengths {
		for longest < len(text) && isWordByte(text[longest]) {
			longest++
		}
	}
	return longest
}

// isInNumber keeps a key of digits from spoiling a timestamp that happens to hold them.
func isInNumber(text []byte, start, end int) bool {
	for _, c := range text[start:end] {
		if classOf(c) != digit {
			return false
		}
	}
	return start > 0 && classOf(text[start-1]) == digit || end < len(text) && classOf(text[end]) == digit
}
