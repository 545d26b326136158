package reader

import (
	"slices"
	"strings"

	"ratescope/internal/response/language"
	"ratescope/internal/response/scan"
)

// A wait is a time after a preposition, a few words after a verb of waiting.
const (
	waitVerbs = "try retry retried repeat repeated resend resubmit again wait pause sleep reset resets replenished banned blocked locked " +
		"regain resume resumes refill refills renew renews renewed lifted cleared cooldown break back unblocked restored access " +
		"availability backoff unlock unlocks unlocked recover recovers refresh refreshes suspended restricted throttled disabled paused " +
		"delay " + allowingVerbs + " " + barringVerbs
	// barringVerbs lead to a wait only by "for", "until" and the like: "rejected after 3 s" tells of the past.
	barringVerbs = "reject rejected refuse refused deny denied prohibit prohibited forbidden block ban lockout"
	// allowingVerbs may as well lead to a limit's window, as in "only 10 requests are allowed in a minute".
	allowingVerbs = "only allowed available limited can able possible"
	// endingVerbs count only of the things in endingSubjects, because tokens and trials expire too.
	endingVerbs    = "expire expires end ends removed released freed"
	endingSubjects = "block ban lock lockout window interval limit restriction penalty quota"
	// waitLabels may also stand before a colon and the time.
	waitLabels       = "wait retry reset cooldown backoff availability"
	waitPrepositions = "in within during after for of until till at on wait sleep another next"
	waitFillers      = "about approximately around least roughly less than under up"
	settingWords     = "timeout deadline max maximum min initial base total"
	// clientWords tell what a client does or what became of its attempts. A time after one is no request to wait.
	clientWords = "sleeping retrying waiting backing failed giving gave timed took"
	// cueReach is how many words may lie between the verb and the time.
	cueReach = 5
)

// waitCue follows an English sentence word by word, and knows whether a time at this place would be a wait.
type waitCue struct {
	// verb is the last verb of waiting. It holds for reach more words.
	verb        string
	reach       int
	previous    string
	subject     string
	expectsTime bool
	// inCondition is true between "if" and its comma: "If it still fails after 24 hours, write to us".
	inCondition bool
}

// advance takes in a word, which is empty for a number, and the text after it.
func (c *waitCue) advance(word, after string) {
	// "retry_timeout: 3m" and "max wait: 1m" are a client's settings, and "will retry", "going to sleep" and "retry 3/5" its plans.
	isSetting := strings.HasPrefix(after, ":") && (scan.Among(word, settingWords) || scan.Among(c.previous, settingWords))
	isPlan := c.previous == "to" && word == "sleep" || c.previous == "will" && scan.Among(word, "retry wait try sleep pause") ||
		c.previous == "retry" && (word == "" && !c.expectsTime || scan.Among(word, "limit count attempts"))
	c.inCondition = (c.inCondition || word == "if" && strings.Contains(after, ",")) && !strings.HasPrefix(after, ",")
	if word == "waiting" && scan.Among(c.previous, "try consider recommend suggest") {
		word = "wait"
	}
	switch c.reach--; {
	case c.inCondition || isSetting || isPlan || scan.Among(word, clientWords):
		c.reach = 0
	case scan.Among(word, "remaining left") && scan.Among(c.previous, "time cooldown"), word == "time" && c.previous == "remaining",
		word == "duration" && scan.Among(c.previous, "ban block lockout"), word == "off" && c.previous == "hold":
		c.verb, c.reach = "wait", cueReach+1
	case word == "again" && c.reach <= 0 && (c.previous == "try" || c.previous == "failed"):
	case scan.Among(word, waitVerbs), scan.Among(word, endingVerbs) && scan.Among(c.subject, endingSubjects):
		c.verb, c.reach = word, cueReach+1
	}
	isLabel := c.reach >= cueReach && (strings.HasPrefix(after, ":") || word == "is" && scan.Among(c.previous, "time remaining left")) &&
		scan.Among(c.verb, waitLabels)
	isFiller := c.expectsTime && (scan.Among(word, waitFillers) || word == "to" && c.previous == "up" || word == "the" && strings.HasPrefix(after, " next "))
	isAhead := scan.Among(word, "within in for during") && strings.HasPrefix(after, " the next ") && scan.Among(c.verb, barringVerbs+" blocked banned")
	c.expectsTime = c.reach > 0 && (c.isPreposition(word) || isLabel || isFiller || isAhead || word == "resets") ||
		word == "allow" && c.previous == "please" || word == "it" && c.previous == "give"
	if c.previous = word; word != "will" && word != "be" {
		c.subject = word
	}
}

func (c *waitCue) isPreposition(word string) bool {
	switch {
	case c.previous == "valid":
		return false
	case word == "by":
		return c.verb == "delay"
	case scan.Among(c.verb, barringVerbs+" delay"):
		return scan.Among(word, "for until till during") && !scan.Among(c.previous, "calls queries times make send")
	case word == "during":
		return scan.Among(c.verb, "blocked banned locked")
	case !scan.Among(word, waitPrepositions) || scan.Among(c.previous, "requests calls queries times make send"):
		return false
	case scan.Among(c.verb, "can able possible"):
		return word == "in" || word == "after"
	case word == "for":
		// What is allowed or available for an hour is not waited for.
		return !scan.Among(c.verb, "only allowed available")
	case word == "within":
		// "Resets within a minute" bounds a wait, and "allowed within a minute" is a window.
		return scan.Among(c.verb, "reset resets renew renews renewed lifted restored")
	}
	return true
}

// isWindow is true of a time that the sentence gives as the period of what it allows.
func (c *waitCue) isWindow(t Time, w *wording) bool {
	return scan.Among(c.verb, allowingVerbs) && slices.ContainsFunc(w.amounts, func(a language.Amount) bool { return a.Period == t.In })
}

// isConfirmedBy is true if the words after a time make it a wait: "30 s left", "try 30 s later", "30 s until the limit resets".
func (c *waitCue) isConfirmedBy(after string, w *wording) bool {
	next, rest := cutLetters(strings.TrimPrefix(after, " "))
	switch next {
	case "remaining", "left":
		// In "60 s requested, 56 s left" time is what the budget holds.
		return !hasAny(w.words, "requested required")
	case "later":
		return c.reach > 0
	case "until":
		words := scan.Words(rest)
		return hasAny(words[:min(len(words), 4)], "reset resets next refill renews released lifted")
	}
	return false
}
