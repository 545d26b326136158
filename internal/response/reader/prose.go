package reader

import (
	"net/url"
	"strings"
	"unicode"

	"ratescope/internal/response/language"
	"ratescope/internal/response/scan"
)

// maxText is how much of one code, message or line is read.
const maxText = 2000

// namingKeys hold the name of something else, such as a parameter that is called rate_limit.
const namingKeys = "field name key property"

// givingUp drops what clients write when they stop retrying. That limit is their own.
var givingUp = func() *strings.Replacer {
	var pairs []string
	for words := range strings.SplitSeq("Max retry limit reached|Retry limit reached|Retry limit exceeded|Exceeded retry limit|"+
		"Max retries exceeded|Reached max retries|Max retries|Maximum retries|Max retry attempts|Maximum retry attempts|Maximum number of retries", "|") {
		pairs = append(pairs, words, "", strings.ToLower(words), "")
	}
	// Ruby gives this name to every SMTP reply that asks for a later try.
	pairs = append(pairs, "SMTPServerBusy", "SMTP")
	return strings.NewReplacer(pairs...)
}()

// readText finds a sign, a period, a wait and counts in one code or message.
func (p *parser) readText(text string, isCode bool) {
	text = givingUp.Replace(withPlainSpaces(withoutEscapes(text[:min(len(text), maxText)])))
	isCode = isCode && isIdentifier(text) || isCode && p.sourceBit != 0
	if text == "" || len(p.Signals) == maxSignals {
		return
	}
	w := wordingOf(p.Provider.withoutBoilerplate(text), isCode)
	if own := stockWords.Replace(text); w.refusal == Limited && own != text && wordingOf(own, isCode).refusal == QuotaSpent {
		// In "Too Many Requests: quota exceeded" only the second part is the server's.
		w = wordingOf(p.Provider.withoutBoilerplate(own), isCode)
	}
	onlyDescribes := w.onlyDescribes && p.response.Status/100 == 2
	signal, documented := p.Provider.signalFor(w.joined, isCode)
	switch {
	case documented:
	case p.response.Status == 429 || w.isBare && !scan.Among(p.source, namingKeys):
		signal.Sign = w.sign
	case onlyDescribes:
	default:
		signal.Sign, signal.Loose = w.refusal, w.isLoose
	}
	p.MailRefusal = p.MailRefusal || isMailRefusal(p.response.Status, text, w.words)
	if isMailDeferral(text, w.words) {
		p.signal(Signal{Sign: Transient, IsCode: true, Loose: true}, text)
		if signal.Sign == "" && hasAny(w.words, refusalWords) && !hasAny(w.words, sizeWords) {
			signal.Sign, signal.Loose = Limited, true
		}
	}
	if signal.Period == 0 {
		signal.Period = w.period
	}
	if signal.Sign == "" && signal.Period > 0 {
		signal.Sign = NamesPeriod
	}
	signal.IsCode, signal.fromPhrase = isCode, !documented
	if len(p.passages) < maxSignals && !scan.Among(p.source, namingKeys) && !onlyDescribes && strings.ContainsFunc(text, unicode.IsLetter) {
		p.passages = append(p.passages, passage{w, p.source, p.Provider.withoutBoilerplate(text)})
	}
	if signal.Sign != "" {
		p.signal(signal, text)
	}
	if isCode && !strings.Contains(w.joined, " wait ") {
		return
	}
	// A later line of a log that names no refusal is the client's, and so is the time after which it will try again.
	isClients := p.source == "" && p.response.LooseBody && signal.Sign == "" && isLogLine(text) && !strings.Contains(text, "429")
	if !isClients && !p.readWait(text, w) && w.wait.Seconds > 0 && w.wait.Seconds <= longestDelay {
		p.value = w.wait.Written
		wait := Time{In: w.wait.Seconds, Form: Duration, Resolution: w.wait.Step}
		p.sentenceHint(Hint{Time: wait, Incidental: !w.wait.Asked, Unsure: w.wait.Unsure})
	}
	p.readStatedCounts(text, w.words, signal.Period)
	p.amounts = append(p.amounts, w.amounts...)
}

// withoutEscapes decodes a message that holds a page, a form's encoding or HTML's character references, whose digits are no numbers.
func withoutEscapes(text string) string {
	if strings.Contains(text, "</") {
		text = strings.Join(valuesOf(scan.Markup(text)), ". ")
	}
	if !strings.Contains(text, "%") && !strings.Contains(text, "&") {
		return text
	}
	fields := strings.Split(text, " ")
	for i, field := range fields {
		if decoded, err := url.QueryUnescape(field); err == nil && strings.Contains(field, "%") && !strings.Contains(field, "://") {
			fields[i] = strings.ToValidUTF8(decoded, " ")
		}
	}
	return scan.Entities(strings.Join(fields, " "))
}

func valuesOf(pairs []scan.Pair) (values []string) {
	for _, pair := range pairs {
		values = append(values, pair.Value)
	}
	return values
}

// countedNouns are what a rate counts.
const countedNouns = "requests calls queries times attempts"

// periodIn finds the first period that words name: "per day", "every 15 minutes", "hourly", "100 calls in 10 s".
// In a code a unit alone is enough, as in "minute" or "HighCostGet30Min".
func periodIn(words []string, isCode bool) float64 {
	word := func(i int) string {
		if i < 0 || i >= len(words) {
			return ""
		}
		return words[i]
	}
	for i := range words {
		period, unit := adverbPeriod(words[i]), unitLength(words[i])
		if words[i] == "today" && (word(i-1) == "for" || word(i+1) == "s") {
			return Day
		}
		if period == 0 && unit < 1 || words[i] == "s" && i > 0 && words[i-1] != "per" && !isCount(words[i-1]) {
			// The "s" of "the project's quota" is no second.
			continue
		}
		count, length := countEnding(words[:i])
		if period > 0 && isCode && length > 0 && !scan.IsDigit(words[i-1][0]) {
			// TEN_SECONDLY is a window of ten seconds, but "100 daily requests" are not of 100 days.
			return count * period
		} else if period > 0 {
			return period
		}
		lead := i - 1 - length
		isRecent := (length > 0 || word(lead-1) == "the") && scan.Among(word(lead), "last past rolling")
		for scan.Among(word(lead), "the last past rolling calendar") {
			lead--
		}
		// "Data from the past hour" is what was asked for, and no window.
		isRate := isRecent && word(lead) != "from" || scan.Among(word(lead), "per every each this current") ||
			scan.Among(word(lead), "in within") && scan.Among(word(lead-1), countedNouns) ||
			scan.Among(word(i-1), "a an") && scan.Among(word(i-2), countedNouns) ||
			scan.Among(word(i+1), "window limit period quota") || length > 0 && scan.Among(word(i+2), "limit quota") && !strings.HasSuffix(words[i], "s")
		if isRate || isCode && len(words[i]) > 2 && (length > 0 || periodOf(words[i]) > 0) {
			return count * unit
		}
	}
	return 0
}

// countEnding reads the number that some words end with, and says how many words it takes. With none, the count is 1.
func countEnding(words []string) (count float64, length int) {
	if len(words) == 0 {
		return 1, 0
	}
	last := words[len(words)-1]
	if count, isNumber := parseNumber(last); isNumber && count > 0 {
		return count, 1
	}
	if scan.Among(last, "a an") {
		return 1, 1
	}
	count, isNumber := language.EnglishNumber(last)
	if !isNumber {
		return 1, 0
	}
	if len(words) > 1 && count < 10 {
		if tens, _ := language.EnglishNumber(words[len(words)-2]); tens >= 20 {
			return tens + count, 2
		}
	}
	return count, 1
}

func isCount(word string) bool {
	_, isSpelled := language.EnglishNumber(word)
	return isSpelled || scan.IsDigit(word[0]) || scan.Among(word, "once twice")
}

// cutSpelledCount reads "an", "half an", "five" or "twenty-five" from the start of a text.
func cutSpelledCount(text string) (count float64, rest string, ok bool) {
	word, rest := cutLetters(text)
	next, afterNext := cutLetters(strings.TrimLeft(rest, " -"))
	switch {
	case word == "":
		return 0, text, false
	case scan.Among(word, "a an"):
		return 1, rest, true
	case word == "half" && scan.Among(next, "a an"):
		return 0.5, afterNext, true
	}
	count, ok = language.EnglishNumber(word)
	if ones, _ := language.EnglishNumber(next); count >= 20 && ones > 0 && ones < 10 {
		return count + ones, afterNext, true
	}
	return count, rest, ok
}
