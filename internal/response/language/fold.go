package language

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// plainLetters lists each letter before its variants. People leave accents out, and keyboards differ in the rest.
const plainLetters = "aàáâãäåāăąǎạảấầẩẫậắằẳẵặ cçćč dďđ eèéêëēėęěẹẻẽếềểễệ gğģġ hħ iìíîïĩīįıỉị kķ lĺļľł nñńņňṅ " +
	"oòóôõöøōőơọỏốồổỗộớờởỡợ rř sśşšșṣ tţťț uùúûüũūŭůűųưụủứừửữự yýỳỵỷỹ zźżž " +
	"αά εέ ηή ιίϊ οό υύϋ ωώ σς её یيى کك اأإآ"

var plainLetter = sync.OnceValue(func() map[rune]rune {
	plain := map[rune]rune{}
	for group := range strings.FieldsSeq(plainLetters) {
		first, _ := utf8.DecodeRuneInString(group)
		for _, letter := range group {
			plain[letter] = first
		}
	}
	return plain
})

// Digit returns the ASCII form of a digit of any script.
func Digit(r rune) (ascii rune, isDigit bool) {
	if !unicode.IsDigit(r) {
		return r, false
	}
	// Unicode lays out each script's digits from zero to nine.
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10, true
}

// foldRune returns -1 for what is dropped, and a space for what only separates words.
func foldRune(r rune) rune {
	if digit, isDigit := Digit(r); isDigit {
		return digit
	}
	switch {
	case isOptionalMark(r):
		return -1
	case isLetter(r):
		r = unicode.ToLower(r)
		if plain, varies := plainLetter()[r]; varies {
			return plain
		}
		return r
	case r == '.' || r == ',' || r == ':' || r == '/':
		return r
	case r == '\u066b':
		return '.'
	}
	return ' '
}

// isOptionalMark is true of accents, Hebrew and Arabic vowel points, the nukta, and characters that cannot be seen.
func isOptionalMark(r rune) bool {
	isPoint := r >= 0x300 && r < 0x700 && unicode.IsMark(r)
	return isPoint || r == '\u093c' || r == '\u0640' || r == '\u066c' || unicode.Is(unicode.Cf, r)
}

func isLetter(r rune) bool {
	// The modifier letters from U+02B9 are typed as apostrophes.
	return (unicode.IsLetter(r) || unicode.IsMark(r)) && (r < 0x2b9 || r > 0x2bf)
}

// Unspaced is true of the scripts whose words have no edges to find: Thai, Lao, Burmese, Khmer, Chinese and Japanese.
// Korean has spaces, but joins numbers, nouns and endings.
func Unspaced(r rune) bool {
	return r >= 0xe00 && r < 0x10a0 || r >= 0x1780 && r < 0x1800 || r >= 0x3040 && r < 0xd800
}

// Fold writes a text as the tables spell it: in lower case, with no accents, ASCII digits and single spaces.
func Fold(text string) string {
	folded, _ := foldWithOrigins(text)
	return folded
}

// foldWithOrigins also returns where in the text each byte of the result came from, and then where the last one ends.
func foldWithOrigins(text string) (string, []int) {
	folded := make([]byte, 0, len(text))
	origins := make([]int, 0, len(text)+1)
	for at, r := range text {
		r = foldRune(r)
		if r < 0 || r == ' ' && (len(folded) == 0 || folded[len(folded)-1] == ' ') {
			continue
		}
		folded = utf8.AppendRune(folded, r)
		for len(origins) < len(folded) {
			origins = append(origins, at)
		}
	}
	return strings.TrimSuffix(string(folded), " "), append(origins, len(text))
}
