package language

import (
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"

	"ratescope/internal/sorting"
)

//go:generate go run ./generate

// kind is what a word means. Kinds are bits, so that a set of them is one value.
type kind uint32

const (
	// unit names a unit of time after its number, unitFirst before it, and dual means two of it.
	unit kind = 1 << iota
	unitFirst
	dual
	number
	// per names a period ("per minute", "daily"), this the current one ("today") and next the coming one ("tomorrow").
	per
	this
	next
	// future and past stand beside a duration: "in", "ago".
	future
	past

	// many is "too many", and often says it all: "too frequently".
	many
	often
	// calls are what is counted: requests, attempts, times.
	calls
	// again introduces a wait: try again, wait, later, blocked, resets.
	again
	limit
	// spent is exceeded, reached, used up or insufficient.
	spent
	// lasts introduces a duration that is no wait: expires, valid, window.
	lasts
	// recent stands beside the window over which requests were counted: "the last".
	recent
	// size shows that a limit is on one request: its length, its file, its time to answer.
	size
	every
	quota
	money
	unpaid
	parallel
	busy

	// cues are the words of a refusal. They show which language a text is in.
	cues = ^(many - 1)
)

var kinds = map[string]kind{
	"unit": unit, "unit-first": unitFirst, "dual": dual, "number": number, "half": number, "per": per, "this": this, "next": next,
	"future": future, "past": past, "many": many, "often": often, "calls": calls, "again": again, "limit": limit, "spent": spent,
	"lasts": lasts, "size": size, "every": every, "quota": quota, "money": money, "unpaid": unpaid, "parallel": parallel,
	"busy": busy, "recent": recent,
}

const day = 24 * 60 * 60

var unitLengths = map[string]float64{
	"millisecond": 0.001, "second": 1, "minute": 60, "hour": 60 * 60, "day": day, "week": 7 * day, "month": 30 * day,
}

// entry is one spelling of a word in one language.
type entry struct {
	text, language string
	kind           kind
	// value is a number, or a length of time in seconds.
	value float64
	// mark is that of a Number in digits.
	mark byte
	// openStart and openEnd let the word be part of a longer one.
	openStart, openEnd bool
}

// parseTable reads sections such as "[de]", whose lines are like "unit hour: std|stund*".
func parseTable(table string, spell func(string) string) (entries []entry) {
	language := ""
	for line := range strings.Lines(table) {
		label, words, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch line[0] {
		case '#':
		case '[':
			language = strings.Trim(label, "[]")
		default:
			e := entryOf(label)
			for word := range strings.SplitSeq(words, "|") {
				e.language, e.text = language, spell(strings.Trim(word, "*"))
				e.openStart, e.openEnd = strings.HasPrefix(word, "*"), strings.HasSuffix(word, "*")
				entries = append(entries, e)
			}
		}
	}
	return entries
}

func entryOf(label string) entry {
	name, argument, _ := strings.Cut(label, " ")
	e := entry{kind: kinds[name], value: unitLengths[argument]}
	switch name {
	case "number":
		e.value, _ = strconv.ParseFloat(argument, 64)
	case "half":
		e.value = 0.5
	}
	if e.kind == 0 || e.kind <= next && e.value == 0 {
		panic("language: unknown label " + label)
	}
	return e
}

func asWritten(word string) string { return word }

// dictionary is entries in the order of their spellings.
type dictionary []entry

func newDictionary(entries []entry) dictionary {
	sorting.Sort(entries, func(a, b entry) int { return strings.Compare(a.text, b.text) })
	return entries
}

var foreignEntries = sync.OnceValue(func() dictionary {
	entries := append(parseTable(cldrTable, asWritten), parseTable(wordsTable, Fold)...)
	return newDictionary(slices.DeleteFunc(entries, func(e entry) bool { return e.language == "en" }))
})

// foreign holds every language but English. It is built when a text first needs it.
func foreign() dictionary {
	requireTables()
	return foreignEntries()
}

// eachPrefix calls found with every entry that a text starts with, shortest first.
func (candidates dictionary) eachPrefix(text string, found func(*entry)) {
	for i := 0; i < len(text) && len(candidates) > 0; i++ {
		// All candidates share the text's first i bytes, and are longer.
		candidates = candidates[sort.Search(len(candidates), func(j int) bool { return candidates[j].text[i] >= text[i] }):]
		candidates = candidates[:sort.Search(len(candidates), func(j int) bool { return candidates[j].text[i] > text[i] })]
		for len(candidates) > 0 && len(candidates[0].text) == i+1 {
			found(&candidates[0])
			candidates = candidates[1:]
		}
	}
}
