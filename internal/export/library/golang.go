package library

import (
	_ "embed"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/route"
	"ratescope/internal/model/scenario"
)

// GoAbilities are those of x/time/rate, whose reservations can hold a request.
var GoAbilities = config.Abilities{
	Title: "x/time/rate", Algorithm: scenario.TokenBucket, MaxPeriod: math.MaxInt64, Queue: true, MaxHold: true, Costs: true, Networks: true,
}

// middleware is the part of the file that is the same for every scenario, around a line for the rest.
//
//go:embed middleware.go.txt
var middleware string

var goCallers = map[string]string{
	"ip": "byAddress", "network": "byNetwork", "key": "byKey", "account": "byAccount", "global": "everyone",
}

// WriteGo gives a package with a middleware for net/http.
func WriteGo(plan *config.Plan) (string, error) {
	var text config.Text
	text.Line("const keyHeader, accountHeader = %q, %q\n", plan.Header("key"), plan.Header("account"))
	for _, counter := range plan.Counters() {
		text.Line("// Limit: %s", counter.Comment)
		text.Line("var %s = newBudget(%d, %s, %d, %s)\n",
			goName(counter), counter.Limit.Limit, goDuration(counter.Period.Length()), counter.Burst, goCallers[counter.Scope])
	}
	text.Line("var rules = []rule{")
	for _, limit := range plan.Limits {
		text.Line("\t{%s},", strings.Join(goFields(plan, limit), ", "))
	}
	text.Line("}\n")
	if len(plan.Server.Costs) == 0 {
		text.Line("var costs []cost")
	} else {
		text.Line("var costs = []cost{")
		for _, weight := range plan.Server.Costs {
			text.Line("\t{%s, %d},", goRegexp([]route.Route{route.Parse(weight.Route)}), weight.Cost)
		}
		text.Line("}")
	}
	return strings.Replace(middleware, "// LIMITS\n", text.String(), 1), nil
}

func goName(limit *config.Planned) string {
	name := "budget"
	for word := range strings.FieldsFuncSeq(limit.ID, func(c rune) bool { return c == '_' }) {
		// A number keeps its underscore, so that a_2 and a2 stay two names.
		if word[0] <= '9' {
			name += "_"
		}
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name
}

func goRegexp(routes []route.Route) string { return "regexp.MustCompile(`" + anyOf(routes) + "`)" }

func goDuration(d time.Duration) string {
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{time.Hour, "Hour"}, {time.Minute, "Minute"}, {time.Second, "Second"}, {time.Millisecond, "Millisecond"}} {
		if d%unit.length == 0 {
			return fmt.Sprintf("%d*time.%s", d/unit.length, unit.name)
		}
	}
	return fmt.Sprint(int64(d))
}

func goFields(plan *config.Plan, limit *config.Planned) []string {
	fields := []string{"budget: " + goName(limit)}
	if hold := config.LongestHold(&limit.Limit); hold > 0 {
		fields = append(fields, "hold: "+strings.ReplaceAll(goDuration(hold), "*", " * "))
	}
	if !slices.Contains(limit.Cover.Routes, route.All) {
		fields = append(fields, "only: "+goRegexp(limit.Cover.Routes))
	}
	if limit.Cover.Except != nil {
		fields = append(fields, "except: "+goRegexp(limit.Cover.Except))
	}
	var ranges []string
	for _, r := range limit.Ranges {
		ranges = append(ranges, fmt.Sprintf("netip.MustParsePrefix(%q)", r))
	}
	if ranges != nil {
		fields = append(fields, "exempt: []netip.Prefix{"+strings.Join(ranges, ", ")+"}")
	}
	if limit.Unweighted && len(plan.Server.Costs) > 0 {
		fields = append(fields, "unweighted: true")
	}
	return fields
}

// GoServer is what the middleware does.
func GoServer(plan *config.Plan) scenario.Server {
	server := scenario.Server{Dialect: "custom", Custom: scenario.CustomDialect{RetryAfter: true}}
	for _, planned := range plan.Limits {
		server.Limits = append(server.Limits, planned.Limit)
	}
	return server
}
