package reader

import (
	"slices"

	"ratescope/internal/response/language"
)

// addAmounts makes budgets of what the messages state, such as "1000 calls/minute". Headers and fields come first: beside
// their budgets a sentence may only give the window of one that has the same size.
func (p *parser) addAmounts() {
	known := len(p.Budgets)
	for _, amount := range p.amounts {
		count := Known(amount.Count)
		at := slices.IndexFunc(p.Budgets, func(b Allowance) bool {
			return b.Kind == OverTime && (amount.Part == language.Size && b.Limit == count ||
				b.object == sentenceObject && b.Window.Is(amount.Period) && b.Unit == amount.Unit)
		})
		if at < 0 && known == 0 && len(p.Budgets) < maxBudgets {
			at = len(p.Budgets)
			p.Budgets = append(p.Budgets, Allowance{Name: amount.Unit, Kind: OverTime, Unit: amount.Unit, object: sentenceObject})
		}
		if at < 0 {
			continue
		}
		b := &p.Budgets[at]
		b.Window = b.Window.Or(Known(amount.Period))
		switch amount.Part {
		case language.Size:
			b.Limit = b.Limit.Or(count)
		case language.Used:
			b.Used = b.Used.Or(count)
		case language.Left:
			b.Remaining = b.Remaining.Or(count)
		}
	}
	p.Budgets = slices.DeleteFunc(p.Budgets, func(b Allowance) bool {
		return b.object == sentenceObject && !b.Limit.Known && !b.Remaining.Known
	})
}

// addNamedWindow gives the period that a message names to the only budget of the body, unless that has room.
func (p *parser) addNamedWindow() {
	if named := p.Period(); named != nil && len(p.Budgets) == 1 {
		if b := &p.Budgets[0]; !b.InHeaders() && b.Kind == OverTime && (b.Spent() || !b.Remaining.Known && !b.Used.Known) {
			b.Window = b.Window.Or(Known(named.Period))
		}
	}
}

// sentenceObject stands for the sentences of a body, among the objects that may hold a budget.
const sentenceObject = 1 << 20
