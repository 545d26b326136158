package library

import (
	_ "embed"
	"fmt"
	"math"
	"strings"
	"time"

	"ratescope/internal/export/plain"
	"ratescope/internal/model/scenario"
)

// Go is what x/time/rate can do, whose reservations can hold a request.
var Go = plain.Abilities{
	Title: "x/time/rate", Algorithm: scenario.TokenBucket, MaxPeriod: math.MaxInt64, Spending: plain.EitherWay,
	Has: hasHelper, Queue: true, MaxHold: true, Costs: true,
}

// goHelpers is the part of the file that is the same for every policy, around a line for the rest.
//
//go:embed ratelimit.go.txt
var goHelpers string

var golang = language{
	list: "[]string{%s}", constant: "var %s = %s\n", function: "func %s(r *http.Request) string {\n%s}\n",
	branch: "\tif %s {\n\t\treturn %s\n\t}\n", last: "\treturn %s\n",
	pattern: func(pattern plain.Pattern) string { return "regexp.MustCompile(`" + pattern.Flagged() + "`)" },
}

// WriteGo gives a package with a middleware for net/http.
func WriteGo(plan *plain.Plan) string {
	p := newProgram(golang)
	budgets := map[string]string{}
	for _, counter := range plan.Counters() {
		p.Line("// Limit: %s", counter.Comment)
		budgets[counter.ID] = p.declare(counter.ID, "Budget", "newBudget(%d, %s, %d)", counter.Limit.Limit, goDuration(counter.Period.Length()), counter.Burst)
	}
	var t plain.Text
	t.Line("var rules = []rule{")
	stages := stages(plan)
	for i, limit := range plan.Limits {
		hold := strings.ReplaceAll(goDuration(plain.LongestHold(&limit.Limit)), "*", " * ")
		t.Line("\t{\n\t\tbudget: %s, stage: %d, status: %d, hold: %s, weighs: %t,", budgets[limit.ID], stages[i], limit.Refusal.Status, hold, !limit.Unweighted)
		t.Line("\t\tcovers: func(r *http.Request) bool {\n\t\t\treturn %s\n\t\t},", p.condition(limit.Covers))
		t.Line("\t\tcounter: func(r *http.Request) string {\n\t\t\treturn %s\n\t\t},\n\t},", p.counter(plan, limit))
	}
	t.Line("}\n\nfunc costOf(r *http.Request) int {")
	for _, cost := range plan.Costs {
		fmt.Fprintf(&t, p.branch, p.condition(cost.When), fmt.Sprint(cost.Spend))
	}
	t.Line("\treturn 1\n}")
	return strings.Replace(goHelpers, "// LIMITS\n", p.String()+t.String(), 1)
}

func goDuration(d time.Duration) string {
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{time.Hour, "Hour"}, {time.Minute, "Minute"}, {time.Second, "Second"}, {time.Millisecond, "Millisecond"}} {
		if d > 0 && d%unit.length == 0 {
			return fmt.Sprintf("%d*time.%s", d/unit.length, unit.name)
		}
	}
	return fmt.Sprint(int64(d))
}
