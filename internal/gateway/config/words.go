package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/message"
)

// Pick finds a name, or a number from 1. Without either it takes the first.
func Pick(names []string, wanted string) (index int, found bool) {
	wanted = strings.TrimSpace(wanted)
	if named := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) }); named >= 0 {
		return named, true
	}
	number, err := strconv.Atoi(cmp.Or(wanted, "1"))
	return number - 1, err == nil && number >= 1 && number <= len(names)
}

// MaxListed is how many names a sentence lists.
const MaxListed = 8

// Listed joins names for a sentence.
func Listed(names []string) string {
	if len(names) > MaxListed {
		return strings.Join(names[:MaxListed], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}

// Then adds a second sentence.
func Then(first message.Message, code string, pairs ...any) message.Message {
	return message.New("gateway.two_sentences", "first", first, "second", message.New(code, pairs...))
}
