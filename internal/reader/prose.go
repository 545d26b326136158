package reader

import (
	"strings"
	"sync"

	"ratescope/internal/scan"
)

// maxText is how much of one code, message or line is read.
const maxText = 2000

// readText finds a sign, a period, a wait and counts in one code or message.
func (p *parser) readText(text string, isCode bool) {
	if text = text[:min(len(text), maxText)]; text == "" || len(p.Signals) == maxSignals {
		return
	}
	words := scan.Words(withoutLinks(text, isCode))
	for i := 3; i < len(words); i++ {
		if scan.Among(words[i], salesWords) {
			words = words[:i]
		}
	}
	if len(words) == 0 {
		return
	}
	joined := " " + strings.Join(words, " ") + " "
	signal, documented := p.Provider.signalFor(joined, isCode)
	if !documented {
		signal = p.signalFor(joined, words, isCode)
	}
	if signal.Period == 0 {
		signal.Period = periodIn(words, isCode)
	}
	if signal.Sign == "" && signal.Period > 0 {
		// "Daily limit exceeded" refuses, and "policyName: DAILY" only says which limit did.
		if signal.Sign = NamesPeriod; hasAny(words, refusalWords) && hasAny(words, "limit limits requests calls credits cap") {
			signal.Sign = Limited
		}
	}
	if signal.IsCode = isCode; signal.Sign != "" {
		p.signal(signal, text)
	}
	if !isCode || strings.Contains(joined, " wait ") {
		p.readWait(text)
		p.readStatedCounts(text, words, signal.Period)
	}
}

// withoutLinks drops URLs, file paths and package names (java.util.concurrent) from a sentence.
// Of a code that is a URL, it keeps the end.
func withoutLinks(text string, isCode bool) string {
	if !strings.ContainsAny(text, "/.") {
		return text
	}
	if code, _, found := strings.Cut(text, ":http"); found && isCode {
		return code
	}
	if isCode && strings.Contains(text, "://") {
		return text[strings.LastIndexByte(text, '/')+1:]
	}
	fields := strings.Fields(text)
	for i, field := range fields {
		if !isCode && (strings.Count(field, "/") > 1 || field[0] == '/' && len(field) > 1) {
			fields[i] = ""
		} else if name := strings.TrimRight(field, ".:"); !isCode && strings.Count(name, ".") > 1 && scan.IsLetter(name[0]) {
			fields[i] = name[strings.LastIndexByte(name, '.')+1:]
		}
	}
	return strings.Join(fields, " ")
}

// phraseNeedles holds each row of phrases as strings to look for in words joined and padded by spaces.
var phraseNeedles = sync.OnceValue(func() (rows [][]string) {
	for _, row := range phrases {
		needles := strings.Split(row.any, "|")
		for i, phrase := range needles {
			if stem, isStem := strings.CutSuffix(phrase, "*"); isStem {
				needles[i] = " " + stem
			} else if phrase[0] < 0xe0 {
				// Chinese, which starts above that byte, has no spaces.
				needles[i] = " " + phrase + " "
			}
		}
		rows = append(rows, needles)
	}
	return rows
})

// initialBit hashes a word's first two bytes, so that most phrases are ruled out without a search.
func initialBit(word string) uint64 {
	if len(word) < 2 {
		return 0
	}
	return 1 << ((word[0]*7 + word[1]) % 64)
}

func (p *parser) signalFor(joined string, words []string, isCode bool) Signal {
	var initials uint64
	for _, word := range words {
		initials |= initialBit(word)
	}
	for i, needles := range phraseNeedles() {
		for _, needle := range needles {
			if (needle[0] != ' ' || initials&initialBit(needle[1:]) != 0) && strings.Contains(joined, needle) {
				isBareCode := isCode && len(strings.TrimSuffix(joined, "error ")) <= len(needle)+2 && !scan.Among(strings.ToLower(p.source), "field name key property")
				refuses := !phrases[i].topic || p.response.Status == 429 || isBareCode || hasAny(words, refusalWords) && !hasAny(words, "must invalid") || strings.Contains(joined, "limit error ")
				if refuses {
					return Signal{Sign: phrases[i].sign}
				}
			}
		}
	}
	return Signal{}
}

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
		unit := unitLength(words[i])
		if period := adverbPeriod(words[i]); period > 0 {
			count, _ := countWord(word(i - 1))
			if words[i] != "secondly" {
				count = 1
			}
			return period * count
		}
		if unit < 1 {
			continue
		}
		count, counted := countWord(word(i - 1))
		lead := i - 1
		if counted {
			lead--
		}
		for scan.Among(word(lead), "the last past rolling calendar") {
			lead--
		}
		isRate := scan.Among(word(lead), "per every each this") || scan.Among(word(lead), "in within") && scan.Among(word(lead-1), "requests calls queries times attempts") ||
			scan.Among(word(i-1), "a an") && scan.Among(word(i-2), "requests calls queries times") || scan.Among(word(i+1), "window limit period quota")
		if isRate || isCode && len(words[i]) > 2 && (counted || periodOf(words[i]) > 0) {
			return count * unit
		}
	}
	return 0
}

// countWord reads the number before a unit. It is 1 when there is none.
func countWord(word string) (count float64, counted bool) {
	if word == "ten" {
		return 10, true
	}
	if count, counted = parseNumber(word); counted && count > 0 {
		return count, true
	}
	return 1, scan.Among(word, "a an one")
}

// readWait finds the first time that a sentence tells its reader to wait.
func (p *parser) readWait(text string) {
	sinceVerb, previous, cued := 100, "", false
	for rest := text; rest != ""; {
		if !scan.IsAlphanumeric(rest[0]) {
			if strings.HasPrefix(rest, ". ") {
				sinceVerb, cued = 100, false
			}
			rest = rest[1:]
			continue
		}
		if cued || scan.IsDigit(rest[0]) {
			t, written, ok := p.waitAt(rest, previous)
			if next, _ := cutLetters(strings.TrimPrefix(rest[len(written):], " ")); ok && (cued || scan.Among(next, "remaining left")) {
				p.value = written
				p.hint(t, Sentence)
				return
			}
		}
		word, after := cutLetters(rest)
		if word == "" {
			after = strings.TrimLeft(rest, "0123456789")
		}
		if sinceVerb++; scan.Among(word, waitVerbs) {
			sinceVerb = 0
		}
		isPreposition := scan.Among(word, waitPrepositions) && !scan.Among(previous, "requests calls queries times")
		cued = sinceVerb <= 5 && (isPreposition || word == "resets" || cued && scan.Among(word, waitFillers))
		previous, rest = word, after
	}
}

// waitAt reads the time at the start of a text, given the word before it.
func (p *parser) waitAt(text, preposition string) (t Time, written string, ok bool) {
	text = text[:min(len(text), 80)]
	t, rest, ok := scanMoment(text, p.Clock)
	// "At 10:00:00" is a time of day, not a length.
	if !ok && !scan.Among(preposition, "at on until till resets") {
		t, rest, ok = scanDuration(text)
	}
	if !ok {
		t, rest, ok = scanTimeOfDay(text, p.Clock)
	}
	if number, after, isNumber := cutNumber(text); !ok && isNumber {
		next, _ := cutLetters(strings.TrimLeft(after, " "))
		isBare := scan.Among(preposition, "after wait in") && (next == "" || next == "before") && !strings.HasPrefix(after, ":") && !strings.HasPrefix(after, "-")
		if rest = after; number >= 1e9 || isBare {
			t, ok = timeFromNumber(number, "", 0, p.Clock)
		}
	}
	return t, text[:max(0, len(text)-len(rest))], ok
}

// readStatedCounts reads "Limit 30000, Used 29700, Requested 484" and "limit: 0".
func (p *parser) readStatedCounts(text string, words []string, period float64) {
	stated := Budget{Kind: OverTime, Window: Number{period, period > 0}, object: 1 << 20, anchored: true}
	for i := 1; i < len(words); i++ {
		count, isCount := parseNumber(words[i])
		for j := i + 1; isCount && j < len(words) && len(words[j]) == 3 && strings.Contains(text, words[j-1]+","+words[j]); j++ {
			thousands, _ := parseNumber(words[j])
			count = float64(count*1000) + thousands
		}
		switch {
		case isCount && words[i-1] == "limit" && !stated.Limit.Known:
			stated.Limit = Known(count)
		case isCount && words[i-1] == "used":
			stated.Used = Known(count)
		case isCount && words[i-1] == "requested":
			stated.Cost = Known(count)
		}
	}
	if hasAny(words, "tokens") {
		stated.Name, stated.Unit = "tokens", "tokens"
	}
	switch {
	case stated.Limit.Is(0) && hasAny(words, "quota"):
		p.signal(Signal{Sign: NoAllowance}, "limit: 0")
	case stated.Limit.Known && (stated.Used.Known || stated.Cost.Known) && len(p.Budgets) < maxBudgets:
		p.Budgets = append(p.Budgets, stated)
	}
}
