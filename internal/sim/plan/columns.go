package plan

import (
	"slices"
	"strings"
)

// Columns describes a table of jobs to someone who has yet to say what its columns mean.
type Columns struct {
	Rows  int64    `json:"rows"`
	Names []string `json:"names"`
	// Cost is a guess from the names, to be shown as one and corrected, or empty.
	Cost string `json:"cost"`
	// Estimated says that the cost is an estimate from the jobs' text, and no guess among columns.
	Estimated bool `json:"estimated,omitempty"`
	// Unused names the other columns of numbers, which the guess leaves out.
	Unused []string `json:"unused"`
}

var (
	inputWords  = strings.Fields("in input prompt context request req sent")
	outputWords = strings.Fields("out output completion generated reply response resp answer candidate received")
	// These mark a column that is a part of another, or measures something else.
	otherWords = strings.Fields("id max limit cached cache reasoning time ms second latency duration at status code usd price per")
)

// ColumnsOf reads a table's header and counts its jobs.
func ColumnsOf(text string) (Columns, error) {
	t, err := readTable(text, nil)
	if err != nil {
		return Columns{}, about("csv", err)
	}
	guess := guessCost(t.numeric)
	columns := Columns{Rows: t.rows, Names: append([]string{}, t.header...), Unused: []string{}}
	if columns.Estimated = t.hasPrompts; t.hasPrompts {
		columns.Cost = tokensUnit + "=" + inputUnit + "+" + outputUnit
		return columns, nil
	}
	if len(guess) > 0 {
		columns.Cost = tokensUnit + "=" + strings.Join(guess, "+")
	}
	for _, name := range t.numeric {
		if name != "" && !slices.Contains(guess, name) && !hasWord(name, "id") {
			columns.Unused = append(columns.Unused, name)
		}
	}
	return columns, nil
}

// guessCost prefers an input and an output, then a total, then any one column of sizes.
func guessCost(names []string) []string {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return hasWord(name, otherWords...) })
	input, output := named(names, inputWords...), named(names, outputWords...)
	// Tokens are not added to bytes or characters.
	if input != "" && output != "" && input != output && saysTokens(input) == saysTokens(output) {
		return []string{input, output}
	}
	if total := named(names, "total"); saysTokens(total) {
		return []string{total}
	}
	if whole := named(names, "token", "size", "cost"); whole != "" {
		return []string{whole}
	}
	return nil
}

// named is the first column whose name has one of the words, preferring one that also says "token".
func named(names []string, words ...string) (found string) {
	for _, name := range names {
		if hasWord(name, words...) && (found == "" || saysTokens(name) && !saysTokens(found)) {
			found = name
		}
	}
	return found
}

func saysTokens(name string) bool { return hasWord(name, "token") }

// hasWord also finds the words in a name such as "prompttokens".
func hasWord(name string, words ...string) bool {
	parts := wordsOf(strings.ReplaceAll(strings.Join(wordsOf(name), " "), "tokens", " token "))
	return slices.ContainsFunc(parts, func(part string) bool {
		return slices.Contains(words, part) || slices.Contains(words, strings.TrimSuffix(part, "s"))
	})
}
