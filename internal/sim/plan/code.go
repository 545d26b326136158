package plan

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"ratescope/internal/model/scenario"
	"ratescope/internal/sim/client"
)

// Each of these is a whole program, whose settings between two marked lines are replaced.
var (
	//go:embed code/batch.js
	javaScript string
	//go:embed code/batch.py
	python string
)

// billingPhrases mark a refusal that no wait lifts. "Billing" alone would not do: ordinary refusals link to a billing page.
var billingPhrases = []string{
	"insufficient_quota", "insufficient balance", "insufficient credit", "insufficient funds", "credit balance is too low",
	"billing_hard_limit_reached", "billing_not_active", "billing_error", "billing limit", "spending limit", "payment required",
	"credit_balance_exhausted", "spend_limit", "spend limit", "organization_usage_limit_exceeded", "api usage limits",
}

// Code is a client that follows the plan, with no dependencies.
type Code struct {
	JS     string `json:"js"`
	Python string `json:"python"`
}

// Budget is one worker's part of one limit: never more than Amount in any WindowMs.
type Budget struct {
	Unit     string  `json:"unit"`
	Amount   int64   `json:"amount"`
	WindowMs float64 `json:"window_ms"`
	// PerS is the even pace at which it is spent, or 0 for a quota.
	PerS float64 `json:"per_s"`
	// Spent is gone already. ResetsAt is a daily quota's next reset in seconds since the Unix epoch, if that is known.
	Spent    int64 `json:"spent,omitempty"`
	ResetsAt int64 `json:"resets_at,omitempty"`

	limit    *scenario.Limit
	meanCost float64
}

func (p *Planner) budgets() (budgets []Budget) {
	for _, n := range p.demand.needs {
		if n.Period > 0 {
			allowance := client.AllowanceOf(n.Limit, p.batch.workers, p.strategy.Use)
			budget := Budget{
				Unit: cmp.Or(n.Unit, "requests"), Amount: allowance.Amount, WindowMs: float64(allowance.Window) / 1e6,
				limit: n.Limit, meanCost: n.total / float64(p.demand.jobs),
			}
			if budget.Spent = min((n.spent+p.batch.workers-1)/p.batch.workers, budget.Amount); p.batch.resets(n.Limit) {
				budget.ResetsAt = p.batch.now.Add(p.batch.untilReset).Unix()
			}
			if allowance.PerUnit > 0 {
				budget.PerS = math.Floor(1e15/allowance.PerUnit+1e-3) / 1e6
			}
			budgets = append(budgets, budget)
		}
	}
	return budgets
}

// syntax is what differs between the two languages' settings.
type syntax struct {
	source, comment, declaration, yes, no string
	// key writes the name of an object's field.
	key func(name string) string
}

func (p *Planner) code(plan *Plan) Code {
	bare := func(name string) string { return name }
	return Code{
		JS:     p.write(plan, syntax{javaScript, "//", "const %s = %s;\n", "true", "false", bare}),
		Python: p.write(plan, syntax{python, "#", "%s = %s\n", "True", "False", quoted}),
	}
}

func number(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// quoted is a string in both languages, whatever the text holds.
func quoted(text string) string {
	literal, _ := json.Marshal(text)
	return string(literal)
}

func (p *Planner) write(plan *Plan, s syntax) string {
	var limits, phrases []string
	for _, budget := range plan.Budgets {
		var units []string
		for _, unit := range budget.limit.Units() {
			units = append(units, quoted(p.costName(unit)))
		}
		var quota string
		if budget.Spent+budget.ResetsAt > 0 {
			quota = fmt.Sprintf(", %s: %d, %s: %d", s.key("spent"), budget.Spent, s.key("resets"), budget.ResetsAt)
		}
		limits = append(limits, fmt.Sprintf("  {%s: [%s], %s: %d, %s: %s, %s: %s, %s: %d%s},\n",
			s.key("units"), strings.Join(units, ", "), s.key("amount"), budget.Amount, s.key("seconds"), number(budget.WindowMs/1000),
			s.key("pace"), number(budget.PerS), s.key("largest"), budget.limit.Limit, quota))
	}
	for chunk := range slices.Chunk(billingPhrases, 4) {
		phrases = append(phrases, `  "`+strings.Join(chunk, `", "`)+"\",\n")
	}
	returned := s.no
	if p.returnsEstimates() {
		returned = s.yes
	}
	var settings strings.Builder
	for _, setting := range []struct{ name, value, why string }{
		{"LIMITS", "[\n" + strings.Join(limits, "") + "]", fmt.Sprintf(
			"One process's share of each limit, with %d on the key. No units means requests, and the pace is for a second.", plan.Workers)},
		{"USUAL_COST", "{" + p.usualCost() + "}", "What a job is taken to cost unless you say. Sizes that differ must be given for each job."},
		{"UNUSED_COMES_BACK", returned, "Whether the API returns what a request reserved and did not use."},
		{"WORKERS", fmt.Sprint(plan.Workers), ""},
		{"IN_FLIGHT", fmt.Sprint(p.strategy.MaxInFlight), ""},
		{"CATCH_UP_SECONDS", number(time.Duration(p.strategy.CatchUp).Seconds()), ""},
		{"TRIES", fmt.Sprint(tries), ""},
		{"BILLING", "[\n" + strings.Join(phrases, "") + "]", ""},
	} {
		if setting.why != "" {
			settings.WriteString(s.comment + " " + setting.why + "\n")
		}
		fmt.Fprintf(&settings, s.declaration, setting.name, setting.value)
	}
	before, rest, _ := strings.Cut(s.source, s.comment+" settings\n")
	_, after, _ := strings.Cut(rest, s.comment+" end of settings\n")
	return strings.ReplaceAll(before, "EXAMPLE_COST", p.exampleCost()) + settings.String() + after
}

// costName is the spelling that the unit has in the costs, which the code compares exactly.
func (p *Planner) costName(unit string) string {
	return p.costs[slices.IndexFunc(p.costs, func(cost scenario.Cost) bool { return scenario.SameUnit(cost.Unit, unit) })].Unit
}

func (p *Planner) usualCost() string {
	var fields []string
	for _, cost := range p.costs {
		if amount := max(cost.Amount, cost.Estimate); amount > 0 {
			fields = append(fields, fmt.Sprintf("%s: %d", quoted(cost.Unit), amount))
		}
	}
	return strings.Join(fields, ", ")
}

// exampleCost goes in a comment, and so keeps only a unit's plain letters.
func (p *Planner) exampleCost() string {
	var fields []string
	for _, cost := range p.costs {
		name := strings.Map(func(r rune) rune {
			if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
				return r
			}
			return '_'
		}, cost.Unit)
		amount := max(cost.Amount, cost.Estimate)
		if amount == 0 {
			amount = int64(math.Ceil(cost.Amounts[0]))
		}
		fields = append(fields, fmt.Sprintf("%q: %d", name, amount))
	}
	return "{" + strings.Join(fields, ", ") + "}"
}
