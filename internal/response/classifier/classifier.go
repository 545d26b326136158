// Package classifier says what an error message is about, in words that no list holds: pace, money, rights, size and so on.
//
// Each word and letter group has a weight for each label, and the label with the largest sum wins. The command in ./train
// learns the weights from labelled messages. Everything is in integers, so every processor gives the same answer.
package classifier

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ratescope/internal/response/language"
)

//go:generate go run ./train

// Label is what a message is about.
type Label int

const (
	// Other is anything that names no cause: a line of a log, a success.
	Other Label = iota
	// Rate is too much in a short time, Quota too much in a long one, and Limit does not say what was exceeded.
	Rate
	Quota
	Limit
	// Parallel is too much at once by the caller, and Busy by everyone.
	Parallel
	Busy
	Billing
	Auth
	// Large is one request that is too big, and Full an account that holds too much.
	Large
	Full
	// Bot is a check for a human, or a firewall's block.
	Bot
	Locked
	// Outdated is a client or an endpoint that is no longer served.
	Outdated
	// Fault is a failure of the server or the network, which may pass.
	Fault
	// Wrong is a request that is at fault in any other way: a bad parameter, a duplicate, a thing that does not exist.
	Wrong
	Labels
)

// Names spells each label in the training messages. The weights write a label as a letter, from "a" for Other.
var Names = [Labels]string{
	"other", "rate", "quota", "limit", "parallel", "busy", "billing", "auth", "large", "full", "bot", "locked", "outdated", "fault",
	"wrong",
}

// Scores holds a number for each label.
type Scores [Labels]int32

const (
	// Doubling is the score that makes a label twice as likely.
	Doubling = 1 << 10
	// Step is the score of one unit in the written weights.
	Step = Doubling / 4
	// Certain is a chance of 100%.
	Certain = 1 << 12
	// Sure is the chance from which a label is believed.
	Sure = Certain * 75 / 100
)

// Model holds the weights of each feature.
type Model map[string]*Scores

//go:embed weights.txt
var weights string

// Trained is the model in weights.txt. It is built when a text first needs it.
var Trained = sync.OnceValue(func() Model {
	model := Model{}
	for line := range strings.Lines(weights) {
		if written, features, isRow := strings.Cut(strings.TrimSpace(line), "\t"); isRow {
			scores := parseScores(written)
			for feature := range strings.SplitSeq(features, " ") {
				model[feature] = scores
			}
		}
	}
	return model
})

// parseScores reads "a-2 g5": -2 steps for the first label, and 5 for the seventh.
func parseScores(written string) *Scores {
	var scores Scores
	for item := range strings.SplitSeq(written, " ") {
		steps, _ := strconv.Atoi(item[1:])
		scores[item[0]-'a'] = int32(steps) * Step
	}
	return &scores
}

// Classify returns the chance of each label, out of Certain.
func (m Model) Classify(features []string) Scores {
	var sums Scores
	for _, feature := range features {
		if scores := m[feature]; scores != nil {
			sums.Add(scores)
		}
	}
	return sums.Chances()
}

// Add adds other scores, label by label.
func (s *Scores) Add(other *Scores) {
	for label, score := range other {
		s[label] += score
	}
}

// Best returns the label with the highest score.
func (s *Scores) Best() (best Label) {
	for label, score := range s {
		if score > s[best] {
			best = Label(label)
		}
	}
	return best
}

// Likeliest returns the best label of some chances, and its chance. Rate, Quota and Limit count as one, since a period tells them apart.
func (s *Scores) Likeliest() (Label, int32) {
	var overTime Scores
	copy(overTime[Rate:], s[Rate:Limit+1])
	if share := s[Rate] + s[Quota] + s[Limit]; share >= s[s.Best()] {
		return overTime.Best(), share
	}
	return s.Best(), s[s.Best()]
}

// Chances turns sums of weights into shares of Certain. Between whole doublings it follows a straight line.
func (s *Scores) Chances() (chances Scores) {
	top, total := s[s.Best()], int32(0)
	for label, score := range s {
		below := top - score
		chances[label] = (2*Doubling - below%Doubling) << 6 >> min(below/Doubling, 30)
		total += chances[label]
	}
	for label := range chances {
		chances[label] = chances[label] * Certain / total
	}
	return chances
}

// DecidingWords returns the words of a text that speak most for a label, in their order. Neighbours are joined.
func (m Model) DecidingWords(text string, label Label) (words []string) {
	tokens := tokensOf(text)
	shares, top := make([]int32, len(tokens)), int32(1)
	eachFeature(tokens, func(feature string, first, last int) {
		if scores := m[feature]; scores != nil {
			for _, at := range [...]int{first, last} {
				shares[at] += scores[label] - scores[Other]
				top = max(top, shares[at])
			}
		}
	})
	for i, t := range tokens {
		isDeciding := func(at int) bool { return at >= 0 && 2*shares[at] >= top && len(tokens[at].folded) > 1 }
		switch {
		case !isDeciding(i):
		case !isDeciding(i - 1):
			words = append(words, t.written)
		case language.Unspaced([]rune(t.written)[0]):
			words[len(words)-1] += t.written
		default:
			words[len(words)-1] += " " + t.written
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(words, func(word string) bool {
		isRepeat := seen[word]
		seen[word] = true
		return isRepeat
	})
}
