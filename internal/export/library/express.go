package library

import (
	_ "embed"
	"fmt"
	"strings"
	"time"

	"ratescope/internal/export/plain"
	"ratescope/internal/model/scenario"
)

// Express is what express-rate-limit's memory store can do, whose timer takes a little under 25 days.
var Express = plain.Abilities{
	Title: "express-rate-limit", Algorithm: scenario.FixedWindow, MaxPeriod: 24 * 24 * time.Hour, Spending: plain.EitherWay,
	Has: hasHelper, PlainPatterns: true,
}

// expressHelpers is the part of the module that is the same for every policy, around a line for the rest.
//
//go:embed limits.mjs.txt
var expressHelpers string

var javaScript = language{
	list: "[%s]", constant: "const %s = %s;", function: "function %s(r) {\n%s}", branch: "  if (%s) return %s;\n", last: "  return %s;\n",
	pattern: func(pattern plain.Pattern) string {
		flags := map[bool]string{true: "i"}[pattern.IgnoreCase]
		return "/" + strings.NewReplacer(`\/`, `\/`, "/", `\/`).Replace(pattern.Source) + "/" + flags
	},
}

// WriteExpress gives a module that exports a list of middleware.
func WriteExpress(plan *plain.Plan) string {
	p := newProgram(javaScript)
	p.Line("// With proxies of its own, the policy takes no notice of Express's \"trust proxy\".")
	p.Line("const usesTrustProxy = %t;", plan.Behind == nil)
	var limits plain.Text
	plan.Dialect = "x-ratelimit"
	if plan.Server.Dialect == "ietf" {
		plan.Dialect = "ietf"
	}
	stages := stages(plan)
	for i, limit := range plan.Limits {
		limits.Line("  // Limit: %s\n  limiter({", limit.Comment)
		limits.Line("    budget: '%s',\n    stage: %d,", limit.ID, stages[i])
		limits.Line("    windowMs: %d,\n    limit: %d,", limit.Period.Length().Milliseconds(), limit.Limit.Limit)
		limits.Line("    statusCode: %d,\n    counter: (r) => %s,", limit.Refusal.Status, p.counter(plan, limit))
		if limit.Covers != plain.Always {
			limits.Line("    skip: (r) => !(%s),", p.condition(limit.Covers))
		}
		if plan.Dialect == "ietf" {
			limits.Line("    identifier: '%s',\n    standardHeaders: 'draft-8',\n    legacyHeaders: false,", limit.ID)
		}
		limits.Line("  }),")
	}
	return strings.Replace(expressHelpers, "// LIMITS\n", fmt.Sprintf("%s\nexport const limits = [\n%s];\n", p.String(), limits.String()), 1)
}
