package reader

import (
	"strings"

	"ratescope/internal/response/language"
	"ratescope/internal/response/scan"
)

// readWait finds the first time that an English sentence tells its reader to wait.
func (p *parser) readWait(text string, words []string) (found bool) {
	sinceVerb, verb, previous, cued := 100, "", "", false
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
				p.sentenceHint(t, !hasAny(words, "again retry wait"), hasTwoReadings(written))
				return true
			}
		}
		word, after := cutLetters(rest)
		if word == "" {
			_, after, _ = language.CutNumber(rest)
		}
		if sinceVerb++; scan.Among(word, waitVerbs) {
			sinceVerb, verb = 0, word
		}
		isPreposition := scan.Among(word, waitPrepositions) && !scan.Among(previous, "requests calls queries times")
		// What is allowed or available for an hour is not waited for.
		isPreposition = isPreposition && (word != "for" || !scan.Among(verb, "only allowed available"))
		cued = sinceVerb <= 5 && (isPreposition || word == "resets" || cued && scan.Among(word, waitFillers))
		previous, rest = word, after
	}
	return false
}

// hasTwoReadings is true of "3.600 seconds", which a formatter for another country may have written. "1.234s" is a program's.
func hasTwoReadings(written string) bool {
	n, rest, _ := language.CutNumber(written)
	return n.Mark == '.' && (rest == "" || rest[0] == ' ')
}

func (p *parser) sentenceHint(t Time, incidental, unsure bool) {
	if len(p.Hints) < maxFields {
		p.Hints = append(p.Hints, Hint{Time: t, Rank: Sentence, Source: p.source, Value: p.value, Incidental: incidental, Unsure: unsure})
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
	if number, after, isNumber := cutCount(text); !ok && isNumber {
		isBare := scan.Among(preposition, "after wait in") && endsNumber(after)
		if rest = after; number >= 1e9 || isBare {
			t, ok = timeFromNumber(number, "", 0, p.Clock)
		}
	}
	return t, text[:max(0, len(text)-len(rest))], ok
}

// endsNumber is true of what may follow a number of seconds that has no unit. Anything else may be a unit, or more of the number.
func endsNumber(rest string) bool {
	rest = strings.TrimLeft(rest, " ")
	return rest == "" || strings.HasPrefix(rest, "before") || strings.IndexByte(`.,;!()]}"'`+"\n", rest[0]) >= 0
}

// readStatedCounts reads "Limit 30000, Used 29700, Requested 484".
func (p *parser) readStatedCounts(text string, words []string, period float64) {
	stated := Allowance{Kind: OverTime, Window: Number{period, period > 0}, object: 1 << 20, anchored: true}
	for i := 1; i < len(words); i++ {
		count, isCount := parseNumber(words[i])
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
	case statesZeroLimit(text, words):
		p.signal(Signal{Sign: NoAllowance}, text)
	case stated.Limit.Known && (stated.Used.Known || stated.Cost.Known) && len(p.Budgets) < maxBudgets:
		p.Budgets = append(p.Budgets, stated)
	}
}

// statesZeroLimit is true of "limit: 0", "a quota of 0" and "limited to 0 requests", but not of what is left of a limit.
func statesZeroLimit(text string, words []string) bool {
	if !hasAny(words, "quota rate ratelimit requests calls tokens") ||
		strings.Contains(text, " 0.") && !strings.Contains(text+" ", " 0. ") {
		return false
	}
	for i := 1; i < len(words); i++ {
		if words[i] != "0" && words[i] != "zero" {
			continue
		}
		name := i - 1
		for name > 0 && scan.Among(words[name], "of is to set value currently") {
			name--
		}
		isLeft := name > 0 && scan.Among(words[name-1], "remaining available used left current") ||
			i+1 < len(words) && (scan.Among(words[i+1], "remaining left") || scan.IsDigit(words[i+1][0]) ||
				words[i+1] == "per" && hasSlash(text))
		if scan.Among(words[name], "limit quota limited allows") && !isLeft {
			return true
		}
	}
	return false
}

// hasSlash is true of "0/100", which is a share of a limit.
func hasSlash(text string) bool {
	_, after, _ := strings.Cut(text, "0/")
	return after != "" && scan.IsDigit(after[0])
}
