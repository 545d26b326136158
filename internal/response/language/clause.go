package language

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"ratescope/internal/response/scan"
)

// clause is a stretch of text between punctuation, with the words and numbers that were found in it.
type clause struct {
	written, text string
	// origins gives the place in written of each byte of text.
	origins []int
	// matches are in the order of their starts.
	matches []match
}

// match is an entry at a place in a clause's text. A number in digits has an entry of no language.
type match struct {
	*entry
	start, end int
}

// englishWords are common in English errors, and are words of hardly any other language.
const englishWords = "the you your please too try again have been this with exceeded reached requests retry wait not " +
	"times many from within after expires expired failed limited seconds retrying requested left remaining took elapsed window"

// maxForeign bounds the words that are compared with one another. A refusal says what it has to say early.
const maxForeign = 800

// splitClauses returns the clauses that may be in another language than English.
func splitClauses(text string) (clauses []clause) {
	start, left := 0, maxForeign
	for at, r := range text + "\n" {
		// A client's English label often stands before the server's own words.
		if !endsClause(text, at, r) && !(r == ':' && strings.HasPrefix(text[at:], ": ") && isEnglish(text[start:at])) {
			continue
		}
		if written := text[start:min(at, start+left)]; !isEnglish(written) {
			clauses = append(clauses, newClause(written, foreign()))
			left -= len(written)
		}
		start = at + utf8.RuneLen(r)
	}
	return clauses
}

func endsClause(text string, at int, r rune) bool {
	if r != '.' && r != ',' {
		return strings.ContainsRune("\n;!?()。，；！？、（）।။،؛؟۔։።", r)
	}
	// Before a digit the sign is a decimal point, and after an abbreviation a duration goes on: "2 Min. 30 Sek."
	rest := text[at+1:]
	if r == '.' {
		rest = strings.TrimPrefix(rest, " ")
	}
	following, _ := utf8.DecodeRuneInString(rest)
	return !unicode.IsDigit(following) || r == '.' && len(rest) < len(text)-at-1 && !endsInAbbreviation(text[:at])
}

func endsInAbbreviation(text string) bool {
	before := strings.TrimRightFunc(text, isLetter)
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSuffix(before, " "))
	return unicode.IsDigit(last) && len(before) < len(text) && utf8.RuneCountInString(text[len(before):]) <= 3
}

// isEnglish is also true of a clause with no letters.
func isEnglish(text string) bool {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf && isLetter(r) }) {
		return false
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !scan.IsLetter(byte(min(r, 0x7f))) }) {
		if scan.Among(strings.ToLower(word), englishWords) {
			return true
		}
	}
	return !strings.ContainsFunc(text, isLetter)
}

func newClause(written string, dictionaries ...dictionary) clause {
	c := clause{written: written}
	c.text, c.origins = foldWithOrigins(written)
	digitsEnd := 0
	for at, r := range c.text {
		switch {
		case at < digitsEnd:
		case r >= '0' && r <= '9':
			digitsEnd = c.addDigits(at)
		case isLetter(r):
			for _, words := range dictionaries {
				c.addWordsAt(at, words)
			}
		}
	}
	return c
}

// addDigits adds the number at a place, and returns its end. A time of day or a date has the value 0, which counts nothing.
func (c *clause) addDigits(start int) (end int) {
	n, rest, _ := CutNumber(c.text[start:])
	if len(rest) > 1 && (rest[0] == ':' || rest[0] == '/' && !startsWithLength(rest[1:])) && scan.IsDigit(rest[1]) {
		n, rest = Number{}, strings.TrimLeft(rest, "0123456789.,:/")
	}
	end = len(strings.TrimRight(c.text[:len(c.text)-len(rest)], ".,:/"))
	c.matches = append(c.matches, match{&entry{kind: number, value: n.Value, mark: n.Mark}, start, end})
	return end
}

// startsWithLength is true of what follows the slash in "5/1sec" and "15/1.0 h", which are rates and no dates.
func startsWithLength(text string) bool {
	_, rest, _ := CutNumber(text)
	rest = strings.TrimPrefix(rest, " ")
	unit := rest[:len(rest)-len(strings.TrimLeftFunc(rest, isLetter))]
	return unit != "time" && unit != "timeout" && scan.Among(unit, englishUnits+" m d hrs")
}

func (c *clause) addWordsAt(start int, words dictionary) {
	startsWord := c.isEdge(start)
	words.eachPrefix(c.text[start:], func(e *entry) {
		end := start + len(e.text)
		for e.openEnd && !c.isEdge(end) {
			end++
		}
		if (startsWord || e.openStart) && c.isEdge(end) {
			c.matches = append(c.matches, match{e, start, end})
		}
	})
}

// isEdge reports whether a word may start or end at a place.
func (c *clause) isEdge(at int) bool {
	if at == len(c.text) {
		return true
	}
	before, _ := utf8.DecodeLastRuneInString(c.text[:at])
	after, _ := utf8.DecodeRuneInString(c.text[at:])
	return utf8.RuneStart(c.text[at]) && (!isLetter(before) || !isLetter(after) || Unspaced(before) || Unspaced(after))
}

// touches reports whether nothing but a space lies between two places.
func (c *clause) touches(end, start int) bool {
	return end == start || end+1 == start && c.text[end] == ' '
}

// beside finds a word of one of some kinds right before or after a span.
func (c *clause) beside(start, end int, wanted kind, accept func(match) bool) bool {
	for _, m := range c.matches {
		if m.kind&wanted != 0 && (c.touches(m.end, start) || c.touches(end, m.start)) && accept(m) {
			return true
		}
	}
	return false
}

// quote returns a span of the text as it was written.
func (c *clause) quote(start, end int) string {
	return strings.TrimSpace(c.written[c.origins[start]:c.origins[end]])
}
