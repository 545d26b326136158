// Package library writes limits as code for express-rate-limit and for Go's x/time/rate.
package library

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/route"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sorting"
)

// ExpressAbilities are those of express-rate-limit's memory store, whose timer takes a little under 25 days.
var ExpressAbilities = config.Abilities{
	Title: "express-rate-limit", Algorithm: scenario.FixedWindow, MaxPeriod: 24 * 24 * time.Hour, Networks: true,
}

var expressCallers = map[string]string{
	"ip": "address", "network": "network", "key": "key", "account": "account", "global": "() => 'everyone'",
}

// expressOrder puts short windows first, so that a request which they refuse spends nothing of a long quota.
func expressOrder(plan *config.Plan) []*config.Planned {
	counters := plan.Counters()
	sorting.Stable(counters, func(a, b *config.Planned) int { return cmp.Compare(a.Period, b.Period) })
	return counters
}

// WriteExpress gives a module that exports a list of middleware.
func WriteExpress(plan *config.Plan) (string, error) {
	var text config.Text
	text.Line("// Use it ahead of your routes: app.use(limits). Behind a proxy, set Express's \"trust proxy\" too.")
	hasRanges := slices.ContainsFunc(plan.Limits, func(limit *config.Planned) bool { return limit.Ranges != nil })
	if hasRanges {
		text.Line("import { BlockList, isIPv6 } from 'node:net';")
	}
	text.Line("import { ipKeyGenerator, rateLimit } from 'express-rate-limit';\n")
	writeExpressCallers(&text, plan)
	if hasRanges {
		text.WriteString(expressRanges)
	}
	text.Line("\nexport const limits = [")
	for _, counter := range expressOrder(plan) {
		text.Line("  // Limit: %s\n  rateLimit({", counter.Comment)
		text.Line("    windowMs: %d,\n    limit: %d,", counter.Period.Length().Milliseconds(), counter.Limit.Limit)
		text.Line("    keyGenerator: %s,", expressCallers[counter.Scope])
		if applies := expressCondition(plan, counter); applies != "" {
			text.Line("    skip: (request) => !(%s),", applies)
		}
		if plan.Server.Dialect == "ietf" {
			text.Line("    identifier: '%s',\n    standardHeaders: 'draft-8',\n    legacyHeaders: false,", counter.ID)
		}
		text.Line("    message: { error: 'Too Many Requests' },\n  }),")
	}
	text.Line("];")
	if len(plan.Counters()) > 1 {
		plan.Say("export.in_turn")
	}
	return text.String(), nil
}

func writeExpressCallers(text *config.Text, plan *config.Plan) {
	text.Line("const address = (request) => ipKeyGenerator(request.ip);")
	if plan.HasScope("network") {
		text.Line(`const network = (request) => request.ip.match(/(\d+[.]\d+[.]\d+)[.]\d+$/)?.[1] ?? ipKeyGenerator(request.ip, 48);`)
	}
	fallback := "address"
	for _, scope := range []string{"key", "account"} {
		if plan.HasScope(scope) || plan.HasScope("account") {
			text.Line("const %[1]s = (request) => (request.get('%[2]s') ? `%[1]s ${request.get('%[2]s')}` : %[3]s(request));",
				scope, plan.Header(scope), fallback)
			fallback = scope
		}
	}
}

const expressRanges = `
function comesFrom(request, ranges) {
  const family = (ip) => (isIPv6(ip) ? 'ipv6' : 'ipv4');
  const list = new BlockList();
  for (const [start, bits] of ranges) list.addSubnet(start, bits, family(start));
  return list.check(request.ip, family(request.ip));
}
`

// expressCondition says when any limit on a counter applies. It is empty if one always does.
func expressCondition(plan *config.Plan, counter *config.Planned) string {
	var choices []string
	for _, limit := range plan.Limits {
		if limit.First != counter {
			continue
		}
		var terms, ranges []string
		// Express's routes ignore letter case, so a limit that did not could be walked around.
		test := func(routes []route.Route) string {
			return "/" + strings.ReplaceAll(anyOf(routes), "/", `\/`) + "/i.test(request.path)"
		}
		if !slices.Contains(limit.Cover.Routes, route.All) {
			terms = append(terms, test(limit.Cover.Routes))
		}
		if limit.Cover.Except != nil {
			terms = append(terms, "!"+test(limit.Cover.Except))
		}
		for _, r := range limit.Ranges {
			ranges = append(ranges, fmt.Sprintf("['%s', %d]", r.Addr(), r.Bits()))
		}
		if ranges != nil {
			terms = append(terms, "!comesFrom(request, ["+strings.Join(ranges, ", ")+"])")
		}
		if terms == nil {
			return ""
		}
		choices = append(choices, strings.Join(terms, " && "))
	}
	return strings.Join(choices, " || ")
}

func anyOf(routes []route.Route) string {
	var expressions []string
	for _, r := range routes {
		expressions = append(expressions, r.Regexp())
	}
	return strings.Join(expressions, "|")
}

// ExpressServer is what the module does. Each middleware but the last has counted a request by the time another refuses it.
func ExpressServer(plan *config.Plan) scenario.Server {
	server := scenario.Server{}
	if plan.Server.Dialect == "ietf" {
		server.Dialect = "ietf"
	}
	order := expressOrder(plan)
	for _, planned := range plan.Limits {
		limit := planned.Limit
		limit.Unweighted = true
		if planned.First != order[len(order)-1] {
			limit.Counts = "all"
		}
		server.Limits = append(server.Limits, limit)
	}
	return server
}
