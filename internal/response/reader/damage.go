package reader

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"ratescope/internal/response/scan"
)

// maxWrapped is wider than any terminal. A longer line with an open quote was cut off, not wrapped.
const maxWrapped = 250

// unwrapped joins the lines of a sentence that a terminal or an editor broke. "1 hour" may go on with "30 minutes".
func unwrapped(body string) string {
	if !strings.Contains(body, "\n") {
		return body
	}
	var joined strings.Builder
	previous, inQuote := "", false
	for line := range strings.Lines(withWholeStrings(body)) {
		line = strings.TrimSpace(line)
		if previous != "" && line != "" && (inQuote && len(previous) < maxWrapped || goesOn(previous, line)) {
			joined.WriteByte(' ')
		} else if inQuote = false; joined.Len() > 0 {
			joined.WriteByte('\n')
		}
		joined.WriteString(line)
		previous, inQuote = line, inQuote != (countQuotes(line)%2 == 1)
	}
	return joined.String()
}

// withWholeStrings joins the pieces into which Python's pprint cuts a long string: each but the last ends in a space and a quote.
func withWholeStrings(body string) string {
	pieces := strings.Split(body, " '\n")
	for i := 1; i < len(pieces); i++ {
		if rest, goesOn := strings.CutPrefix(strings.TrimLeft(pieces[i], " "), "'"); goesOn {
			pieces[i] = " " + rest
		} else {
			pieces[i] = " '\n" + pieces[i]
		}
	}
	return strings.Join(pieces, "")
}

// withBareCounts drops the brackets or quotes that a template left around the number of a duration, as in "wait [30] seconds".
func withBareCounts(body string) string {
	var bare strings.Builder
	copied := 0
	for at := 1; at < len(body)-1; at++ {
		kind := strings.IndexByte("[({<'`", body[at])
		if kind < 0 || body[at-1] != ' ' {
			continue
		}
		after := strings.TrimLeft(body[at+1:], "0123456789.,")
		end := len(body) - len(after)
		if end == at+1 || after == "" || after[0] != "])}>'`"[kind] {
			continue
		}
		if unit, _ := cutLetters(strings.TrimPrefix(after[1:], " ")); unitLength(unit) > 0 {
			bare.WriteString(body[copied:at] + body[at+1:end])
			copied = end + 1
		}
	}
	return bare.String() + body[copied:]
}

// countQuotes leaves out escaped quotes, and the apostrophes inside words and numbers.
func countQuotes(line string) (count int) {
	for i := range len(line) {
		isInside := i > 0 && i+1 < len(line) && scan.IsAlphanumeric(line[i-1]) && scan.IsAlphanumeric(line[i+1])
		if (line[i] == '"' || line[i] == '\'' && !isInside) && (i == 0 || line[i-1] != '\\') {
			count++
		}
	}
	return count
}

// goesOn reports whether a line continues the sentence of the one before it.
func goesOn(previous, line string) bool {
	last, _ := utf8.DecodeLastRuneInString(previous)
	first, _ := utf8.DecodeRuneInString(line)
	word := line[:strings.IndexAny(line+" ", " [")]
	lastWord := previous[strings.LastIndexByte(previous, ' ')+1:]
	switch {
	case scan.Among(lastWord, waitPrepositions+" resets by per every and to the Mon Tue Wed Thu Fri Sat Sun"), last == ':' && scan.IsDigit(line[0]) && len(word) < 8,
		last == ':' && line[0] == '{', unicode.IsLetter(last) && scan.Among(word, "rejected: refused: denied: failed: exceeded: reached:"),
		scan.Among(lastWord, "FOR IN PER"), unicode.IsLetter(last) && first == '(' && strings.Contains(word, "/"),
		unicode.IsLower(last) && scan.Among(word, "IP API") && lastWord != previous && !strings.Contains(line, ":"),
		scan.Among(word, "in: after: at:") && scan.Among(strings.ToLower(lastWord), waitVerbs):
		return true
	case !unicode.IsLetter(last) && !unicode.IsMark(last) && !unicode.IsDigit(last) && last != ',' || strings.ContainsAny(word, "=") || lastWord == previous:
		return false
	case scan.IsDigit(line[0]):
		// A log's line starts with a date, and a time of day may follow a date.
		return !strings.ContainsAny(word, "-/:") || unicode.IsDigit(last) && strings.ContainsAny(lastWord, "-/")
	}
	return unicode.IsLetter(first) && !strings.HasSuffix(word, ":") && (!unicode.IsUpper(first) || unicode.IsDigit(last) && lastWord != "429")
}

// isCutOff is true of a body that ends in the mark of a shortened text, or inside JSON.
func isCutOff(body string) bool {
	end := strings.TrimRight(body, `)]> "'`)
	return strings.HasSuffix(end, "…") || strings.HasSuffix(end, "...") || strings.HasSuffix(end, "truncated") ||
		strings.Contains(body, `{"`) && strings.Count(body, "{") > strings.Count(body, "}")
}

// withoutLastNumber drops the number in which a shortened body ends, since its last digits may be missing.
func withoutLastNumber(body string) string {
	end := strings.TrimRight(strings.TrimSuffix(strings.TrimRight(body, " .…)"), "(truncated"), " .…,:-")
	if end != "" && scan.IsDigit(end[len(end)-1]) {
		return strings.TrimRight(end, "0123456789.,:-T ")
	}
	return body
}
