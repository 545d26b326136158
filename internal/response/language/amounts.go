package language

import (
	"slices"
	"strings"
	"unicode/utf8"

	"ratescope/internal/response/scan"
)

// Part is which of a budget's numbers an amount is.
type Part int

const (
	Size Part = iota
	Used
	Left
)

// Amount is a count over a period, as a sentence in any language states it: "1000 calls/minute", "每分钟最多2次".
type Amount struct {
	Part  Part
	Count float64
	// Unit is what is counted, if that is tokens, points or the like. It is empty for requests.
	Unit string
	// Period is in seconds.
	Period float64
}

// Amounts finds the budgets in a message. One grammar serves every language, in two orders:
//
//	count [what is counted] period    100 API calls every 15 minutes, 20 żądań na godzinę
//	period … count                    daily limit of 150, Remaining (req/min): 0, 1分钟内最多请求10次
//
// In the second order a word for a limit or for what is counted must stand by the count. Money is no budget.
// If neither gives a size, "the limit is 20" takes the period that the message names elsewhere, if it names only one.
func Amounts(text string) (amounts []Amount) {
	text = text[:min(len(text), maxForeign)]
	if !strings.ContainsAny(text, "0123456789") && !slices.ContainsFunc(strings.Fields(text), marksRate) {
		return nil
	}
	var limits, named []float64
	for _, written := range sentences(text) {
		written = plainAmounts(written)
		dictionaries := []dictionary{english()}
		if !isEnglish(written) && !hasEnglishRate(written) {
			dictionaries = append(dictionaries, foreign())
		}
		c := newClause(written, dictionaries...)
		r := newInterpreter([]clause{c})
		r.evidence["en"] = max(r.evidence["en"], 1)
		periods := r.periods(&c)
		for _, m := range c.matches {
			if amount, ok := c.amountAt(m, periods); ok {
				amounts = append(amounts, amount)
			} else if c.isCalledLimit(m) {
				limits = append(limits, m.value)
			}
		}
		for _, p := range periods {
			if p.recurs && !slices.Contains(named, p.seconds) {
				named = append(named, p.seconds)
			}
		}
	}
	if len(limits) == 1 && len(named) == 1 && !slices.ContainsFunc(amounts, func(a Amount) bool { return a.Part == Size }) {
		amounts = append(amounts, Amount{Count: limits[0], Period: named[0]})
	}
	return amounts
}

// isCalledLimit is true of the count in "the limit is 20", "(limit=20)" and "max 20 calls". A word after it may be a unit of size or time.
func (c *clause) isCalledLimit(m match) bool {
	if m.kind != number || m.language != "" || m.value == 0 || m.mark == '.' || !c.isCount(m) {
		return false
	}
	words := scan.Words(c.text[:m.start])
	for len(words) > 0 && scan.Among(words[len(words)-1], "is being of up to") {
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return false
	}
	last, after := words[len(words)-1], strings.TrimLeft(c.text[m.end:], " ")
	standsAlone := after == "" || after == "." || after[0] == ',' || strings.HasPrefix(after, "for ") || strings.HasPrefix(after, "only")
	if scan.Among(last, "max maximum") || last == "than" && len(words) > 1 && scan.Among(words[len(words)-2], "more greater") {
		// Any other words after the calls may bound something else: "at once", "in a batch".
		rest := scan.Words(after)
		isOfPeriod := len(rest) == 1 || len(rest) > 1 && strings.HasSuffix(rest[len(rest)-1], "window")
		return c.countsCalls(m) && isOfPeriod || standsAlone && c.hasBetween(calls, 0, m.start)
	}
	return last == "limit" && standsAlone
}

// hasEnglishRate is true of "10 per 1 minute", in which another language would read "10 per" as a duration.
func hasEnglishRate(text string) bool {
	_, period, _ := strings.Cut(text, " per ")
	words := scan.Words(period)
	return len(words) > 1 && scan.IsDigit(words[0][0]) && scan.Among(words[1], englishUnits)
}

// marksRate is true of a word without which a sentence that has no digits states no budget.
func marksRate(word string) bool { return scan.Among(word, "per once twice") }

// plainAmounts rewrites what programs put around a number: the quotes of '50', the clock form of a length in '00:05:00', and
// the used part of "11/10 requests".
func plainAmounts(text string) string {
	fields := strings.Split(strings.ReplaceAll(text, ", per ", " per "), " ")
	for i, field := range fields {
		bare := strings.Trim(strings.TrimSuffix(field, "."), "'\"`")
		if strings.Contains(bare, "/") && strings.HasPrefix(bare, "(") && strings.HasSuffix(bare, ")") {
			bare = bare[1 : len(bare)-1]
			if i == 0 || !scan.Among(fields[i-1], "reached exceeded") {
				continue
			}
		}
		if bare == "" || strings.Trim(bare, "0123456789:/") != "" {
			continue
		}
		_, whole, isShare := strings.Cut(bare, "/")
		switch clock := strings.Split(bare, ":"); {
		case len(clock) == 3 && i > 0 && scan.Among(fields[i-1], "interval window period of per"):
			var parts []string
			for place, unit := range [...]string{"h", "min", "s"} {
				if count := strings.TrimLeft(clock[place], "0"); count != "" {
					parts = append(parts, count+" "+unit)
				}
			}
			bare = strings.Join(parts, " ")
		case isShare && i+1 < len(fields) && scan.Among(strings.TrimRight(fields[i+1], ".,)"), "requests calls queries tokens per today"):
			bare = whole
		case isShare && !strings.Contains(whole, "/") && i > 1 && scan.Among(strings.TrimSuffix(fields[i-1], ":"), "reached exceeded"):
			bare = "limit " + whole
		}
		fields[i] = bare
	}
	return strings.Join(fields, " ")
}

// sentences splits a text at the ends of sentences, and keeps brackets and commas inside them.
func sentences(text string) (found []string) {
	start := 0
	for at, r := range text + "\n" {
		if strings.ContainsRune("\n;!?。；！？", r) || r == '.' && strings.HasPrefix(text[at+1:], " ") {
			found, start = append(found, text[start:at]), at+utf8.RuneLen(r)
		}
	}
	return found
}

// period is a stretch of a clause that names a length of time.
type period struct {
	start, end int
	seconds    float64
	// recurs is true of "per minute" and "every 2 hours". Otherwise only a count of calls before it makes it a window: "in 1 day".
	recurs bool
}

// periods finds the durations of a clause, and the units that stand with no number.
func (r *interpreter) periods(c *clause) (found []period) {
	isOwn := func(m match) bool { return r.evidence[m.language] > 0 }
	add := func(p period, needsLink bool) {
		for _, link := range c.matches {
			if link.kind.has(every|recent) && c.touches(link.end, p.start) && isOwn(link) {
				p.start, p.recurs = link.start, true
			} else if link.kind == every && c.touches(p.end, link.start) && Unspaced(c.runeAt(link.start)) {
				p.end, p.recurs = link.end, true
			}
		}
		if before := strings.TrimSuffix(c.text[:p.start], " "); strings.HasSuffix(before, "/") {
			p.start, p.recurs = len(before)-1, true
		}
		overlaps := slices.ContainsFunc(found, func(other period) bool { return p.start < other.end && other.start < p.end })
		if (p.recurs || !needsLink) && !overlaps && p.seconds >= 1 {
			found = append(found, p)
		}
	}
	for _, m := range c.matches {
		if m.kind == per && r.isPlausible(c, m) {
			add(period{m.start, m.end, m.value, true}, false)
		}
	}
	for _, d := range r.durations(c) {
		add(period{d.start, d.end, d.seconds, false}, false)
	}
	for _, m := range c.matches {
		if m.kind.has(unit|unitFirst|this) && r.isPlausible(c, m) {
			add(period{m.start, m.end, m.value, m.kind == this}, true)
		}
	}
	return found
}

func (c *clause) runeAt(at int) rune {
	r, _ := utf8.DecodeRuneInString(c.text[at:])
	return r
}

const (
	currencyWords = "usd eur euro euros dollar dollars cents gbp rmb cny rub pln brl"
	// unitWords are counted in place of requests.
	unitWords = "tokens points credits characters bytes units"
	// windowWords make a window of the duration after a count of anything: "5 subtitles for 24h".
	windowWords = "in within for over"
	// labelWords stand before a number that counts nothing.
	labelWords = "code error status http id line attempt retry tier version v level port"
)

// amountAt reads the amount whose count is a match.
func (c *clause) amountAt(m match, periods []period) (a Amount, ok bool) {
	inPeriod := slices.ContainsFunc(periods, func(p period) bool { return m.start >= p.start && m.start < p.end })
	// A number word is also an ordinary one, so it counts only before what is counted: "one request per second".
	isSpelled := m.language != "" && !scan.Among(m.text, "once twice")
	if m.kind != number || isSpelled && (m.language != "en" || !c.countsCalls(m) && !strings.HasPrefix(c.text[m.end:], " every ") && !strings.Contains(c.text[:m.start], "can only ")) || inPeriod || !c.isCount(m) {
		return a, false
	}
	a.Count = m.value
	if m.mark == '.' && isEnglish(c.written) && !strings.HasSuffix(c.text[m.start:m.end], "00") {
		a.Count /= 1000
	}
	if next, _, _ := strings.Cut(strings.TrimPrefix(c.text[m.end:], " ")+" ", " "); c.text[m.end:] != "" {
		a.Count *= max(1, map[string]float64{"k": 1e3, "m": 1e6, "million": 1e6}[strings.Split(next, "/")[0]])
	}
	// In "too many orders (5) for this account in the last hour" the brackets mark the limit, however far its period is.
	// After another word for a limit they may hold an error code, so the period must follow at once.
	isTooMany := strings.Contains(" "+c.text[:m.start], " too many ")
	isMarked := func(p *period) bool {
		return p.recurs && strings.Contains(c.written, "("+c.text[m.start:m.end]+")") &&
			(isTooMany || c.hasBetween(limit, 0, m.start) && c.touches(m.end, p.start))
	}
	var chosen *period
	for i := range periods {
		p := &periods[i]
		if p.start >= m.end && (c.leadsTo(m, p) || isMarked(p)) && (chosen == nil || chosen.start < m.start || p.start < chosen.start) {
			chosen = p
		} else if p.end <= m.start && c.followsFrom(p, m) && (chosen == nil || chosen.start < p.start && chosen.start < m.start) {
			chosen = p
		}
	}
	if chosen == nil {
		return a, false
	}
	from, to := min(m.start, chosen.start), max(m.end, chosen.end)
	before, after := strings.Fields(c.text[:from]), strings.Fields(strings.ReplaceAll(c.text[from:], "/", " / "))
	if strings.HasSuffix(c.written[:c.origins[from]], "(") {
		// A bracket after "quota used" holds the whole quota.
		before = nil
	}
	span := len(strings.Fields(strings.ReplaceAll(c.text[from:to], "/", " / ")))
	if !strings.HasPrefix(c.text[to:], ",") {
		span++
	}
	around := slices.Concat(before[max(0, len(before)-3):], after[:min(len(after), span)])
	for _, word := range around {
		switch word = strings.Trim(word, ".,:"); {
		case scan.Among(word, unitWords):
			a.Unit = word
		case scan.Among(word, "tpm tpd"):
			a.Unit = "tokens"
		case scan.Among(word, "remaining left"):
			a.Part = Left
		case scan.Among(word, "used consumed made sent requested performed performing") && !slices.ContainsFunc(around, isWhole):
			a.Part = Used
		}
	}
	if c.exceedsLaterLimit(m) {
		a.Part = Used
	}
	a.Period = chosen.seconds
	return a, a.Count > 0 || a.Part == Left
}

// exceedsLaterLimit is true of the first count in "11 per second, which exceeds the limit 10".
func (c *clause) exceedsLaterLimit(count match) bool {
	return slices.ContainsFunc(c.matches, func(m match) bool {
		return m.kind == number && m.value < count.value && c.hasBetween(spent, count.end, m.start) && !c.hasBetween(again, count.end, m.start) &&
			slices.ContainsFunc(c.matches, func(word match) bool { return word.kind == limit && c.touches(word.end, m.start) })
	})
}

// isWhole is true of the words in "used all 50" and "used your 50" that make the count the whole budget.
func isWhole(word string) bool { return scan.Among(word, "all your up allowed than") }

// isCount is false of money, and of the digits of a name, a date, a share or an error code.
func (c *clause) isCount(m match) bool {
	before := strings.TrimSuffix(c.written[:c.origins[m.start]], " ")
	last, _ := utf8.DecodeLastRuneInString(before)
	after := c.written[c.origins[m.end-1]:]
	_, size := utf8.DecodeRuneInString(after)
	next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(after[size:], " "))
	words := append([]string{""}, strings.Fields(strings.ReplaceAll(c.text[:m.start], ":", " "))...)
	following, _, _ := strings.Cut(strings.ReplaceAll(strings.TrimPrefix(c.text[m.end:], " "), "/", " "), " ")
	isJoined := len(before) == c.origins[m.start] && last < utf8.RuneSelf && (scan.IsLetter(byte(last)) || last == '-' || last == '_' || last == '#')
	isDate := m.value == 0 && c.text[m.start:m.end] != "0"
	return !isJoined && !isDate && m.value < 1e9 && m.value != 429 && !strings.ContainsRune("$€£¥￥₽₹", last) && !strings.ContainsRune("$€£₽%元円원-", next) &&
		!scan.Among(following, currencyWords) && !scan.Among(words[len(words)-1], currencyWords) &&
		(!scan.Among(words[len(words)-1], labelWords) || c.countsCalls(m) || following == "per")
}

func (c *clause) countsCalls(count match) bool {
	return slices.ContainsFunc(c.matches, func(m match) bool { return m.kind == calls && c.touches(count.end, m.start) })
}

// leadsTo reports whether a period belongs to the count before it. Only a few words may lie between, and no punctuation.
func (c *clause) leadsTo(count match, p *period) bool {
	between := c.text[count.end:p.start]
	words := strings.Fields(between)
	written := c.written[c.origins[count.end]:c.origins[p.start]]
	if len(words) > 4 || len(between) > 40 || strings.ContainsAny(between, "0123456789,:") || strings.ContainsAny(written, "()[]") ||
		c.hasBetween(again|spent|limit, count.end, p.start) {
		return false
	}
	isWindow := len(words) > 1 && scan.Among(words[len(words)-1], windowWords) || c.hasBetween(calls, count.end, p.start)
	// "The limit is 10 in 60 seconds" names nothing that is counted.
	before := scan.Words(c.text[:count.start])
	isBound := slices.ContainsFunc(before[max(0, len(before)-2):], func(word string) bool { return scan.Among(word, "limit max maximum than") })
	return p.recurs || isWindow || isBound && len(words) == 1 && scan.Among(words[0], "in within")
}

// followsFrom reports whether a count belongs to the period before it.
func (c *clause) followsFrom(p *period, count match) bool {
	between := c.text[p.end:count.start]
	// "The maximum per day is 200", "daily quota (50)" and "daily limit reached (200)". An error's code is seldom so round.
	isBracketed := strings.Contains(c.written, "("+c.text[count.start:count.end]+")") && (c.touches(p.end, count.start) || int(count.value)%50 == 0 && count.value != 400)
	if p.recurs && (between == " is " || isBracketed && len(between) < 60 && !strings.ContainsAny(between, "0123456789,")) &&
		c.hasBetween(limit|quota, 0, count.start) {
		return true
	}
	if len(strings.Fields(between)) > 4 || len(between) > 40 || strings.ContainsAny(between, "0123456789,") || c.hasBetween(again, p.end, count.start) {
		return false
	}
	isCalls := c.countsCalls(count)
	isLabel := strings.TrimSpace(between) == ":" && (c.text[p.start] == '/' || p.recurs && c.beside(p.start, p.end, limit, func(match) bool { return true }))
	if p.recurs && slices.ContainsFunc(c.matches, func(m match) bool { return m.kind == limit && c.touches(count.end, m.start) }) {
		return true
	}
	if p.recurs && strings.HasSuffix(between, " of ") && len(strings.Fields(between)) == 2 && c.hasBetween(calls, p.end, count.start) {
		return true
	}
	isLimit := c.hasBetween(limit|quota, p.end, count.start) && (isCalls || !c.hasBetween(spent, p.end, count.start))
	return isLabel || isLimit && (p.recurs || isCalls) || isCalls && (p.recurs || Unspaced(c.runeAt(p.end)))
}

func (c *clause) hasBetween(wanted kind, start, end int) bool {
	return slices.ContainsFunc(c.matches, func(m match) bool { return m.kind.has(wanted) && m.start >= start && m.end <= end })
}
