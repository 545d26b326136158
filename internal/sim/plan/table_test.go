package plan_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"ratescope/internal/message"
	"ratescope/internal/sim/plan"
)

func TestEveryRowOfAJobFileIsAJobOrIsNamed(t *testing.T) {
	for _, c := range []struct {
		text string
		jobs int64
		note string
	}{
		{"prompt\ttokens\n\"Less is more\" - who?\t1\nb\t2\n\"Why\t3\nd\t4\n", 4, ""},
		{"prompt,tokens\n\"Why,1\nb,2\n5 inch\",3\nd,4\n", 4, ""},
		{"prompt,tokens\n\"Add up:\napples,3\npears,4\nplease\",90\nd,4\n", 2, "from line 2 to line 5"},
		{"prompt,tokens\na,1\n# Task,1\nb,1\n#2,1\n", 4, ""},
		{"prompt,tokens\na,1\n# checked, by hand\nb,1\n", 2, "1 comment, from line 3"},
		{"prompt,tokens\nsum,100\na,100\nb,100\ntotal,100\nsum,100\n", 5, ""},
		{"prompt,tokens\na,100\nb,100\nSum,200\n", 2, "1 row of totals, from line 4"},
		{"Jobs\nExported,2026-03-01\nprompt,tokens\na,1\nb,2\n", 2, "2 rows above the header"},
		{"prompt,tokens\na,1\nprompt,tokens\nb,2\n", 2, "1 repeat of the header, from line 3"},
		{"https://a.test/1\nhttps://a.test/2?b=1,2\nhttps://a.test/3\n", 3, ""},
		{"URL\nhttps://a.test/1\nhttps://a.test/2\n", 2, "Line 1 was taken for a header"},
		{"Write a poem\n# Task\nsum\nName red, green, and blue things\nWrite a poem\n", 5, ""},
		{"apple\npear\nplum\n", 3, ""},
		{"```csv\nprompt,tokens\na,1\nb,2\n```\n", 2, ""},
		{"a,120\nb,80\n", 2, ""},
		{"t\n1,5\n2,5\n", 2, ""},
		{"id,prompt\na,\"one\ntwo, three\"\nb,four\n", 2, "from line 2 to line 3"},
	} {
		made := planFor(t, plan.Request{CSV: c.text, Limits: []string{"60/min"}})
		if notes := fmt.Sprint(made.Notes); made.Jobs != c.jobs || !strings.Contains(notes, c.note) {
			t.Errorf("%q gives %d jobs and %s", c.text, made.Jobs, notes)
		}
	}
}

func TestOneDamagedCellLosesNoJob(t *testing.T) {
	random := rand.New(rand.NewPCG(24, 1))
	damage := []string{`"%s`, `%s"`, `"%s" x`, `""%s`, `# %s`, `#%.0s`, `sum%.0s`, `Total%.0s`, `%.0s`, `%s,x`, "%s\tx", "%s;x", "%s\x00", `'%s`}
	for range 600 {
		delimiter, quote := []string{",", "\t", ";"}[random.IntN(3)], []string{"", `"`}[random.IntN(2)]
		order, count := random.Perm(3), 5+random.IntN(30)
		row, column := 1+random.IntN(count), random.IntN(3)
		var text string
		for i := range count + 1 {
			values := []string{fmt.Sprint("job-", i), []string{"Say hello", `Cut it to 5"`}[i%7/6], fmt.Sprint(100 + random.IntN(50))}
			if i == 0 {
				values = []string{"id", "prompt", "tokens"}
			}
			cells := make([]string, 3)
			for place, from := range order {
				cells[place] = quote + strings.ReplaceAll(values[from], `"`, `"`+quote) + quote
			}
			if i == row {
				cells[column] = fmt.Sprintf(damage[random.IntN(len(damage))], strings.TrimSuffix(cells[column], quote))
			}
			text += strings.Join(cells, delimiter) + "\n"
		}
		for _, request := range []plan.Request{{Limits: []string{"100/s"}}, {Limits: []string{"90000tokens/s"}}} {
			request.CSV = text
			made, err := plan.Make(request)
			named := fmt.Sprintf("ine %d", row+1)
			if errors.As(err, new(message.Message)) && strings.Contains(err.Error(), named+" ") {
				continue
			}
			if err != nil || made.Jobs != int64(count) && (made.Jobs != int64(count-1) || !strings.Contains(fmt.Sprint(made.Notes), named)) {
				t.Fatalf("line %d of\n%s\ngives %v, %.300s", row+1, text, err, fmt.Sprintf("%+v", made))
			}
		}
	}
}

func TestAGuessedCostHasBothHalvesAndNamesWhatItLeavesOut(t *testing.T) {
	for header, want := range map[string]string{
		"id,tokens_in,tokens_out":                      "tokens=tokens_in+tokens_out []",
		"OutTokens,InTokens,max_tokens":                "tokens=InTokens+OutTokens [max_tokens]",
		"request_id,input_tokens,total_tokens":         "tokens=total_tokens [input_tokens]",
		"response_time,prompt_tokens,cached_tokens":    "tokens=prompt_tokens [response_time cached_tokens]",
		"cached_input_tokens,inputtokens,outputtokens": "tokens=inputtokens+outputtokens [cached_input_tokens]",
	} {
		if got, err := plan.ColumnsOf(header + "\n1,2,3\n4,5,6"); fmt.Sprint(got.Cost, " ", got.Unused) != want {
			t.Errorf("%s gives %+v, %v", header, got, err)
		}
	}
}
