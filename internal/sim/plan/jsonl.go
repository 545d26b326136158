package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/model/prompt"
)

type object = map[string]any

// estimated are the columns that a request's body gives. A job's own number of the same name takes the place of one.
var estimated = []string{tokensUnit, inputUnit, outputUnit}

// isRemark is true of a comment and of a Markdown fence. No line of JSON can start like one.
func isRemark(line string) bool {
	line = strings.TrimLeft(line, "\ufeff \t")
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```")
}

// isJSON is true of JSONL, and of a JSON list of objects.
func isJSON(text string) bool {
	for line := range strings.Lines(text) {
		if start := strings.Trim(line, "\ufeff[ \t\r\n"); start != "" && !isRemark(line) {
			return start[0] == '{'
		}
	}
	return false
}

// withoutRemarks keeps the numbers of the lines.
func withoutRemarks(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if isRemark(line) {
			line = "\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}

// jsonReader makes a table of jobs that are JSON objects: bare requests, or those of OpenAI's and Anthropic's batch files.
type jsonReader struct {
	table
	wanted []string
	// These count the jobs whose sizes were estimated, those of them with no cap on the reply, and those with no known prompt.
	guessed, uncapped, unshaped int64
	models                      map[string]bool
}

func readJSON(text string, wanted []string) (table, error) {
	text = withoutRemarks(text)
	r := jsonReader{table: table{columns: map[string][]float64{}}, wanted: wanted, models: map[string]bool{}}
	decoder := json.NewDecoder(strings.NewReader(text))
	for {
		start := int(decoder.InputOffset())
		line := func() int {
			return 1 + strings.Count(text[:len(text)-len(strings.TrimLeft(text[start:], " \t\r\n"))], "\n")
		}
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return r.table, message.New("plan.json.damaged", "line", line())
		}
		for _, job := range jobsIn(value) {
			if err := r.add(job, line); err != nil {
				return r.table, err
			}
		}
	}
	if r.rows == 0 {
		return r.table, message.New("plan.empty_table")
	}
	r.describe()
	return r.table, nil
}

// jobsIn opens a list, and the envelope in which Anthropic takes a batch.
func jobsIn(value any) []any {
	if fields, isObject := value.(object); isObject {
		if list, isList := fields["requests"].([]any); isList {
			return list
		}
	}
	if list, isList := value.([]any); isList {
		return list
	}
	return []any{value}
}

func (r *jsonReader) add(job any, line func() int) error {
	fields, isObject := job.(object)
	if !isObject {
		return message.New("plan.json.damaged", "line", line())
	}
	if r.rows++; r.rows > MaxJobs {
		return message.New("plan.too_many_rows", "most", MaxJobs)
	}
	sizes, body := r.numbersOf(fields), r.bodyOf(fields)
	size, isUnshaped := prompt.SizeOf(body), false
	if size.Input == 0 {
		// The text is under names of the user's own.
		size.Input, isUnshaped = prompt.SizeOf(object{"prompt": textsOf(body)}).Input, true
	}
	if r.rows == 1 {
		r.numeric = slices.Sorted(maps.Keys(sizes))
		r.hasPrompts = !isUnshaped || guessCost(r.numeric) == nil
	}
	if r.hasPrompts {
		r.estimate(sizes, size, isUnshaped)
	}
	if model, _ := body["model"].(string); model != "" && len(r.models) < 100 {
		r.models[model] = true
	}
	for _, name := range r.wanted {
		names := slices.Sorted(maps.Keys(sizes))
		place := columnOf(names, name)
		switch {
		case place < 0 && r.rows == 1:
			return missingColumn{name, shown(strings.Join(names, ", "))}
		case place < 0 || sizes[names[place]] < 0 || sizes[names[place]] > maxCost:
			return message.New("plan.json.no_size", "line", line(), "column", shown(name))
		}
		r.columns[name] = append(r.columns[name], math.Ceil(sizes[names[place]]))
	}
	return nil
}

// numbersOf has a job's own numbers, and those under "usage" if it is the record of an earlier run.
func (r *jsonReader) numbersOf(fields object) map[string]float64 {
	numbers := map[string]float64{}
	usage, _ := fields["usage"].(object)
	for _, source := range [...]object{usage, fields} {
		for name, value := range source {
			if number, isNumber := prompt.Number(value); isNumber {
				numbers[name] = number
			}
		}
	}
	return numbers
}

// bodyOf finds the request in a line of a batch file, and notes whose format that is.
func (r *jsonReader) bodyOf(fields object) object {
	for _, format := range [...]struct{ field, upstream string }{
		{"body", "https://api.openai.com"}, {"params", "https://api.anthropic.com"}, {"request", ""},
	} {
		if body, isObject := fields[format.field].(object); isObject {
			if fields["custom_id"] != nil {
				r.upstream = format.upstream
			}
			return body
		}
	}
	return fields
}

func textsOf(body object) (texts []any) {
	for name, value := range body {
		if _, isNumber := prompt.Number(value); !isNumber && !hasWord(name, "id", "model") {
			texts = append(texts, value)
		}
	}
	return texts
}

func (r *jsonReader) estimate(sizes map[string]float64, size prompt.Size, isUnshaped bool) {
	if _, isGiven := sizes[tokensUnit]; !isGiven && sizes[inputUnit] == 0 {
		r.guessed++
		if size.MaxOutput == 0 && sizes[outputUnit] == 0 {
			r.uncapped++
		}
		if isUnshaped {
			r.unshaped++
		}
	}
	sizes[inputUnit], sizes[outputUnit] = cmp.Or(sizes[inputUnit], float64(size.Input)), cmp.Or(sizes[outputUnit], float64(size.MaxOutput))
	sizes[tokensUnit] = cmp.Or(sizes[tokensUnit], sizes[inputUnit]+sizes[outputUnit])
}

func (r *jsonReader) describe() {
	r.header = r.numeric
	if r.hasPrompts {
		own := slices.DeleteFunc(r.numeric, func(name string) bool { return slices.Contains(estimated, name) })
		r.header = slices.Concat(estimated, own)
		r.numeric = r.header
	}
	asksFor := func(names ...string) bool {
		return slices.ContainsFunc(r.wanted, func(name string) bool { return columnOf(names, name) >= 0 })
	}
	note := func(applies bool, code string, pairs ...any) {
		if applies {
			r.notes = append(r.notes, message.New("plan.json."+code, pairs...))
		}
	}
	note(r.guessed > 0 && asksFor(tokensUnit, inputUnit), "estimated")
	note(r.unshaped > 0 && asksFor(tokensUnit, inputUnit), "unshaped", "jobs", r.unshaped)
	note(r.guessed > r.uncapped && asksFor(tokensUnit, outputUnit), "capped")
	note(r.uncapped > 0 && asksFor(tokensUnit, outputUnit), "uncapped", "jobs", r.uncapped)
	note(len(r.models) > 1, "models", "models", len(r.models))
}
