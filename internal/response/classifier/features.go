package classifier

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"ratescope/internal/response/language"
	"ratescope/internal/response/scan"
)

// token is a word, or one character of a script that has no spaces.
type token struct {
	written string
	// folded is its spelling in the weights: no case or accents, "#" for any number but 0, and "$" for any currency.
	folded string
	sense  string
}

// maxTokens bounds the work on one text. An error says what it has to say early.
const maxTokens = 120

var currencies = strings.NewReplacer("$", " usd ", "€", " usd ", "£", " usd ", "¥", " usd ", "￥", " usd ", "₽", " usd ", "₹", " usd ",
	"n't", " not", "n’t", " not")

func tokensOf(text string) (tokens []token) {
	for _, word := range scan.Words(currencies.Replace(text)) {
		for word != "" && len(tokens) < maxTokens {
			first, size := utf8.DecodeRuneInString(word)
			if !language.Unspaced(first) && !isSign(first) {
				if size = strings.IndexFunc(word, func(r rune) bool { return language.Unspaced(r) || isSign(r) }); size < 0 {
					size = len(word)
				}
			}
			if folded := fold(word[:size]); folded != "" && (folded != "#" || len(tokens) == 0 || tokens[len(tokens)-1].folded != "#") {
				tokens = append(tokens, token{word[:size], folded, senseOf(folded)})
			}
			word = word[size:]
		}
	}
	return tokens
}

func isSign(r rune) bool { return unicode.IsPunct(r) || unicode.IsSpace(r) }

func fold(word string) string {
	folded := strings.ReplaceAll(language.Fold(word), " ", "")
	switch {
	case folded == "":
	case strings.Trim(folded, "0") == "":
		return "0"
	case scan.IsDigit(folded[0]):
		return "#"
	case scan.Among(folded, "usd eur gbp rmb cny"):
		return "$"
	}
	return folded
}

// start returns the first letters of a word, which most of its inflections share.
func start(word string, letters int) string {
	for at := range word {
		if letters--; letters < 0 {
			return word[:at] + "*"
		}
	}
	return word
}

// eachFeature calls found with each feature of some tokens, and the first and last token that it is made of.
// The features are a word, its first letters, the last letters of a long one, and each pair of neighbours.
func eachFeature(tokens []token, found func(feature string, first, last int)) {
	for i, t := range tokens {
		found(t.folded, i, i)
		letters := []rune(t.folded)
		if len(letters) >= 4 {
			found(string(letters[:4])+"*", i, i)
		}
		if len(letters) >= 6 {
			found(string(letters[:6])+"*", i, i)
		}
		if len(letters) >= 8 {
			found("*"+string(letters[len(letters)-5:]), i, i)
		}
		if i > 0 {
			found(start(tokens[i-1].folded, 5)+"+"+start(t.folded, 5), i-1, i)
		}
		if t.sense != "" {
			found("="+t.sense, i, i)
		}
		for before := i - 1; t.sense != "" && before >= max(0, i-3); before-- {
			if tokens[before].sense != "" {
				found("="+tokens[before].sense+">"+t.sense, before, i)
				break
			}
		}
	}
}

// Features returns what the classifier sees of a text, each once. Clues are senses that the caller found, each once.
// Senses start with "=", and also count in pairs, wherever they stand.
func Features(text string, clues []string) (features []string) {
	tokens, seen := tokensOf(text), map[string]bool{}
	add := func(feature string, _, _ int) {
		if !seen[feature] {
			seen[feature], features = true, append(features, feature)
		}
	}
	eachFeature(tokens, add)
	present := slices.Clone(clues)
	for _, t := range tokens {
		if t.sense != "" && !slices.Contains(present, t.sense) {
			present = append(present, t.sense)
		}
	}
	add("=", 0, 0)
	for i, sense := range present {
		add("="+sense, 0, 0)
		for _, other := range present[:i] {
			add("="+min(sense, other)+"&"+max(sense, other), 0, 0)
		}
	}
	return features
}
