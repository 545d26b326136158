package language

import (
	"strings"
	"sync"
)

// englishTable serves the grammar of amounts. It is apart from the other tables, so that an English text needs no download.
const englishTable = `[en]
calls: request*|req|reqs|call|calls|quer*|times|attempts|hits|messages|tokens|points|credits|transactions
again: again|retry*|wait*|reset*|after|until|blocked|banned|remaining period
limit: limit|limited|max|maximum|cap
quota: quota|allowance
spent: exceeded|exceeds|reached
every: per|every|each|a|an|in a|in an|in any|within a|within any|over a|per rolling|per calendar|window of|interval of|period of|time interval
recent: in the last|in the past|over the last
unit second: s|sec|secs|second|seconds
unit minute: m|min|mins|minute|minutes
unit hour: h|hr|hrs|hour|hours
unit day: d|day|days
unit week: week|weeks
unit month: mo|month|months
per second: rps|qps|tps
per minute: rpm|tpm|qpm
per hour: hourly|rph
per day: daily|rpd|tpd
per week: weekly
per month: monthly
this second: this second|the current second
this minute: this minute|the current minute
this hour: this hour|the current hour
this day: today
this month: this month
`

var english = sync.OnceValue(func() dictionary {
	entries := parseTable(englishTable, asWritten)
	for word, value := range englishNumbers() {
		entries = append(entries, entry{text: word, language: "en", kind: number, value: value})
	}
	for i, word := range [...]string{"once", "twice"} {
		entries = append(entries, entry{text: word, language: "en", kind: number, value: float64(i + 1)})
	}
	return newDictionary(entries)
})

var englishNumbers = sync.OnceValue(func() map[string]float64 {
	numbers := map[string]float64{}
	for i, word := range strings.Fields("one two three four five six seven eight nine ten " +
		"eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen") {
		numbers[word] = float64(i + 1)
	}
	for i, word := range strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety") {
		numbers[word] = float64(20 + 10*i)
	}
	return numbers
})

// EnglishNumber reads one word in lower case, from "one" to "ninety".
func EnglishNumber(word string) (value float64, known bool) {
	value, known = englishNumbers()[word]
	return value, known
}
