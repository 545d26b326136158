package language

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"ratescope/internal/response/scan"
)

// Number is a number in digits, read whole.
type Number struct {
	Value float64
	// Mark is the point or comma of a number such as "3.600", which is thousands in half of the world and decimals in the
	// other half. Value then holds the thousands. Mark is 0 for a number that has only one reading.
	Mark byte
}

// WithDecimalMark returns the number's value in a language that writes decimals after the given mark.
func (n Number) WithDecimalMark(mark byte) float64 {
	if n.Mark == mark {
		return n.Value / 1000
	}
	return n.Value
}

// groupMarks only ever set off groups of digits: spaces of several widths, Swiss apostrophes and the Arabic separator.
const groupMarks = " \u00a0\u202f\u2009'’_\u066c"

// CutNumber reads the number at the start of a text, in any language's grouping: "82,640", "82 640", "1.234,5", "1,00,000".
// Digits that make no number, such as a version, fail. They are cut off all the same, so that no part is read alone.
func CutNumber(text string) (n Number, rest string, ok bool) {
	groups, marks, rest := cutGroups(text)
	if len(groups) == 0 {
		return n, text, false
	}
	decimals := ""
	if last := len(marks) - 1; last >= 0 && (marks[last] == '.' || marks[last] == ',') {
		switch {
		case last == 0 && areGrouped(groups):
			n.Mark = byte(marks[0])
		case last == 0 || marks[last] != marks[0]:
			decimals, groups, marks = "."+groups[last+1], groups[:last+1], marks[:last]
		}
	}
	for _, mark := range marks {
		if mark != marks[0] || !areGrouped(groups) {
			return Number{}, rest, false
		}
	}
	value, err := strconv.ParseFloat(strings.Join(groups, "")+decimals, 64)
	n.Value = value
	return n, rest, err == nil && value < 1e20
}

// cutGroups takes the runs of digits at the start of a text, and the marks between them.
func cutGroups(text string) (groups []string, marks []rune, rest string) {
	for rest = text; rest != "" && scan.IsDigit(rest[0]); {
		digits := leadingDigits(rest)
		groups, rest = append(groups, digits), rest[len(digits):]
		mark, size := utf8.DecodeRuneInString(rest)
		next := leadingDigits(rest[size:])
		isPoint := (mark == '.' || mark == ',') && next != ""
		isGroup := strings.ContainsRune(groupMarks, mark) && len(next) == 3 && len(digits) <= 3 && groups[0][0] != '0' &&
			(len(marks) == 0 || marks[0] == mark)
		// In "429 100 requests per minute" the first number is a status.
		isStatus := mark == ' ' && len(marks) == 0 && scan.Among(digits, "400 402 403 420 429 503") && next != "000"
		if !isPoint && (!isGroup || isStatus) {
			break
		}
		marks, rest = append(marks, mark), rest[size:]
	}
	return groups, marks, rest
}

func leadingDigits(text string) string {
	end := 0
	for end < len(text) && scan.IsDigit(text[end]) {
		end++
	}
	return text[:end]
}

// areGrouped is true of groups of three digits, and of India's groups of two before the last three.
func areGrouped(groups []string) bool {
	last := len(groups) - 1
	for _, group := range groups[1:last] {
		if len(group) != len(groups[1]) || len(group) != 2 && len(group) != 3 {
			return false
		}
	}
	return len(groups[0]) <= 3 && groups[0][0] != '0' && len(groups[last]) == 3
}

// WithoutGrouping writes each whole number of a text in bare digits, so that splitting the text into words keeps it whole.
func WithoutGrouping(text string) string {
	var plain strings.Builder
	for {
		at := strings.IndexAny(text, "0123456789")
		if at < 0 {
			return plain.String() + text
		}
		n, rest, ok := CutNumber(text[at:])
		if written := text[at : len(text)-len(rest)]; ok && n.Mark != '.' && n.Value >= 1000 && n.Value < 1e15 && written != leadingDigits(written) {
			plain.WriteString(text[:at] + strconv.FormatFloat(n.Value, 'f', -1, 64))
		} else {
			plain.WriteString(text[:at] + written)
		}
		text = rest
	}
}

// pointLanguages write decimals after a point. The other languages that a refusal is read in use a comma.
const pointLanguages = "zh yue ja ko th he hi bn ta te ml kn gu mr pa ne ur si ms fil sw my km am ar fa mn ga cy mt"

func decimalMark(language string) byte {
	if base, _, _ := strings.Cut(language, "-"); scan.Among(base, pointLanguages) {
		return '.'
	}
	return ','
}
