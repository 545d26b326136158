package gateway

import (
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/message"
)

// What a build can fail on, besides codes and severities.
const (
	FailOnAny     = "any"
	FailOnUnknown = "unknown"
)

// CheckFailOn refuses a word that nothing could match, which would let every build pass.
func CheckFailOn(words []string) error {
	for _, word := range words {
		word = strings.ToLower(strings.TrimSpace(word))
		isTrap := func(code string) bool { return hasCode(code, word) && IsTrap(code) }
		found := word == FailOnAny || word == FailOnUnknown || slices.Contains(config.Severities, config.Severity(word))
		for code := range message.Catalogue() {
			found = found || isTrap(code)
		}
		if !found {
			return message.New("gateway.no_such_trap", "word", word)
		}
	}
	return nil
}

// IsTrap reports whether a sentence's code is that of a trap: one with a fix.
func IsTrap(code string) bool {
	_, hasFix := message.Catalogue()[code+"_fix"]
	return hasFix
}

// hasCode takes a code with or without its family, so that no_retry_after is every gateway's.
func hasCode(code, word string) bool { return code == word || strings.HasSuffix(code, "."+word) }

// IsNamed reports whether one of the words is a trap's code, its severity or a milder one, or "any".
func IsNamed(trap config.Trap, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		word = strings.ToLower(strings.TrimSpace(word))
		isAsBad := slices.Index(config.Severities, config.Severity(word)) >= slices.Index(config.Severities, trap.Severity)
		return word == FailOnAny || isAsBad || hasCode(trap.Code, word)
	})
}

// NamesUnknown reports whether the words ask to fail on requests whose limits are unknown.
func NamesUnknown(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{FailOnAny, FailOnUnknown}, strings.ToLower(strings.TrimSpace(word)))
	})
}

// Fails lists the codes of the traps that the words name, and "unknown" if they name that and something is.
func (im *Imported) Fails(words []string) (codes []string) {
	if len(im.Unknown) > 0 && NamesUnknown(words) {
		codes = append(codes, FailOnUnknown)
	}
	for _, trap := range im.Traps {
		if IsNamed(trap, words) && !slices.Contains(codes, trap.Code) {
			codes = append(codes, trap.Code)
		}
	}
	return codes
}
