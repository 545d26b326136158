package reader

import (
	"strings"

	"ratescope/internal/response/language"
	"ratescope/internal/response/scan"
)

// readWait finds the first time that an English sentence tells its reader to wait.
func (p *parser) readWait(text string, w *wording) (found bool) {
	var cue waitCue
	for rest := text; rest != ""; {
		if !scan.IsAlphanumeric(rest[0]) {
			if strings.HasPrefix(rest, ". ") {
				cue = waitCue{previous: cue.previous}
			}
			rest = rest[1:]
			continue
		}
		if epoch, written, ok := p.epochAfterLimit(text, rest, cue.previous); ok {
			p.value = written
			p.sentenceHint(Hint{Time: epoch, Incidental: true, Unsure: true})
			return true
		}
		// A server that subtracts the wrong way round says "in -30 seconds".
		isNegative := strings.HasSuffix(text[:len(text)-len(rest)], " -")
		if (cue.expectsTime || scan.IsDigit(rest[0])) && !isNegative {
			t, written, ok := p.waitAt(rest, cue.previous)
			if ok && (cue.expectsTime && !cue.isWindow(t, w) || cue.isConfirmedBy(rest[len(written):], w)) {
				if exact, quote, found := p.exactMoment(text, t); found {
					t, written = exact, quote
				}
				p.value = written
				p.sentenceHint(Hint{
					Time: t, Incidental: !hasAny(scan.Words(text), "again retry retried wait"), MayBeThousands: hasTwoReadings(written),
					Unsure: t.Form == Zoneless || t.Form == Seconds || startsWithLocalDate(written) || cue.previous == "the",
				})
				return true
			}
		}
		word, after := cutLetters(rest)
		if word == "" {
			_, after, _ = language.CutNumber(rest)
		}
		if strings.HasSuffix(text[:len(text)-len(rest)], "_") && word == "retry" {
			// The end of a function's name, as in "Retrying send_with_retry in 1 s".
			word = "retrying"
		}
		cue.advance(word, after)
		rest = after
	}
	return false
}

// epochAfterLimit reads the reset in "limit reached|1773529200". An id could look the same, so it must lie in the coming week.
func (p *parser) epochAfterLimit(text, rest, previous string) (t Time, written string, ok bool) {
	if !scan.Among(previous, "reached exceeded") || !scan.IsDigit(rest[0]) || !strings.Contains(text, "limit") {
		return t, "", false
	}
	t, written, ok = p.waitAt(rest, previous)
	return t, written, ok && len(written) == len("1773529200") && !t.At.IsZero() && t.In > 0 && t.In <= 7*Day
}

// exactMoment finds a moment in a text for which a duration is the round figure: "in 9 hours (2024-04-23 23:59:59 UTC)".
func (p *parser) exactMoment(text string, rounded Time) (t Time, written string, found bool) {
	for at := 0; at < len(text) && rounded.Resolution >= minute; at++ {
		if scan.IsAlphanumeric(text[at]) && (at == 0 || !scan.IsAlphanumeric(text[at-1])) {
			if t, written, ok := p.waitAt(text[at:], "at"); ok && t.refines(rounded) && !startsWithLocalDate(written) {
				return t, written, true
			}
		}
	}
	return t, "", false
}

// hasTwoReadings is true of "3.600 seconds", which a formatter for another country may have written. "1.234s" is a program's.
func hasTwoReadings(written string) bool {
	n, rest, _ := language.CutNumber(written)
	return n.Mark == '.' && (rest == "" || rest[0] == ' ')
}

func (p *parser) sentenceHint(h Hint) {
	if h.Rank, h.Source, h.Value = Sentence, p.source, p.value; len(p.Hints) < maxFields {
		p.Hints = append(p.Hints, h)
	}
}

// waitAt reads the time at the start of a text, given the word before it.
func (p *parser) waitAt(text, preposition string) (t Time, written string, ok bool) {
	text = text[:min(len(text), 80)]
	if startsWithLocalDate(text) {
		t, rest, ok := scanLocalDate(text, p.Clock)
		return t, text[:len(text)-len(rest)], ok
	}
	t, rest, ok := scanMoment(text, p.Clock)
	if unit, after := cutLetters(strings.TrimPrefix(text, "next ")); preposition == "the" && strings.HasPrefix(text, "next ") && scan.Among(unit, "minute hour") {
		// The next minute starts within a minute.
		return Time{In: unitLength(unit), Form: Duration, Resolution: 1}, text[:len(text)-len(after)], true
	}
	if least, after, isNumber := cutCount(text); !ok && isNumber {
		// Of "5-10 minutes" the longer is never early.
		most, isRange := strings.CutPrefix(strings.TrimLeft(strings.Replace(after, " to ", "-", 1), " "), "-")
		if count, _, _ := cutCount(strings.TrimPrefix(most, " ")); isRange && count > least {
			t, rest, ok = scanDuration(strings.TrimPrefix(most, " "))
		}
	}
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
	stated := Allowance{Kind: OverTime, Window: Number{period, period > 0}, object: sentenceObject, anchored: true}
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

// hasSlash is true of "0/100", which is a share of a limit, but not of "0/1min".
func hasSlash(text string) bool {
	_, after, _ := strings.Cut(text, "0/")
	_, _, isRate := scanDuration(after)
	return after != "" && scan.IsDigit(after[0]) && !isRate
}
