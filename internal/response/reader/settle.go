package reader

import (
	"math"
	"strconv"
	"strings"

	"ratescope/internal/response/scan"
)

// settleBudgets turns what each header said into one budget for each allowance.
func (p *parser) settleBudgets() {
	p.joinPolicies()
	p.joinComplements()
	p.joinLoneWindow()
	for i := range p.Budgets {
		p.deriveCounts(&p.Budgets[i])
	}
	p.dropNonBudgets()
	p.joinRepeats()
	p.addAmounts()
	p.addNamedWindow()
	for i := range p.Budgets {
		p.finish(i)
	}
	if len(p.Budgets) > 1 {
		p.numberPartitions()
	}
}

// joinLoneWindow gives a field such as periodInSeconds to the limit in the same object of the body.
func (p *parser) joinLoneWindow() {
	for _, lone := range p.Budgets {
		for i := range p.Budgets {
			if b := &p.Budgets[i]; lone.object > 0 && lone.Window.Known && !lone.counts() && b.object == lone.object && b.Limit.Known && b.Kind == OverTime {
				b.Window = b.Window.Or(lone.Window)
			}
		}
	}
}

func (p *parser) remove(i int) { p.Budgets = append(p.Budgets[:i], p.Budgets[i+1:]...) }

// absorb fills a budget's gaps from another statement of it.
func (b *Allowance) absorb(other *Allowance) {
	b.Limit, b.Remaining, b.Used = b.Limit.Or(other.Limit), b.Remaining.Or(other.Remaining), b.Used.Or(other.Used)
	b.Cost, b.Window, b.RefillRate = b.Cost.Or(other.Cost), b.Window.Or(other.Window), b.RefillRate.Or(other.RefillRate)
	b.setReset(other.Reset, other.ResetSource)
	b.sources |= other.sources
	b.anchored = b.anchored || other.anchored
	if b.Name == "" && other.Limit.Known && other.object == b.object {
		b.Name, b.ownName = other.Name, other.ownName
	}
	if b.Unit == "" {
		b.Unit = other.Unit
	}
	if b.Kind == OverTime {
		b.Kind = other.Kind
	}
}

func (b *Allowance) sharesPartition(other *Allowance) bool {
	return b.partition == "" || other.partition == "" || b.partition == other.partition
}

// numberPartitions tells apart the budgets that differ only in their partition keys. The order of the keys is the same in every response.
func (p *parser) numberPartitions() {
	places := make([]int, len(p.Budgets))
	for i, b := range p.Budgets {
		for _, other := range p.Budgets {
			if other.Name == b.Name && other.partition < b.partition && other.partition != "" {
				places[i]++
			}
		}
	}
	for i, place := range places {
		if place > 0 {
			p.Budgets[i].Name += "#" + strconv.Itoa(place+1)
		}
	}
}

func (b *Allowance) counts() bool {
	return b.Limit.Known || b.Remaining.Known || b.Used.Known || b.overdrawn
}

// joinPolicies gives each policy to the budget of its name or else of its number. The rest are budgets with no counter.
func (p *parser) joinPolicies() {
	for i := range p.policies {
		policy, match := &p.policies[i], -1
		for j := len(p.Budgets) - 1; j >= 0; j-- {
			b := &p.Budgets[j]
			byName := policy.Name != "" && b.Name == policy.Name && !b.Limit.Known
			fits := b.Window == policy.Window || !b.Window.Known && (b.Reset.In <= policy.Window.Value+1 || len(p.policies) == 1)
			byNumber := b.Limit == policy.Limit && fits && (b.Name == "" || policy.Name == "" || b.Name == policy.Name)
			isOnly := len(p.policies) == 1 && b.Name == "" && b.family == policy.family && !b.Limit.Known
			if (byName || byNumber || isOnly) && b.sharesPartition(policy) {
				match = j
			}
		}
		if match >= 0 {
			p.Budgets[match].absorb(policy)
		} else if len(p.Budgets) < maxBudgets {
			p.Budgets = append(p.Budgets, *policy)
		}
	}
}

// joinComplements mends budgets whose headers do not share a prefix, such as X-Burst-Capacity and X-RateLimit-Remaining.
// A reset with no count of its own goes to the emptiest budget that has none.
func (p *parser) joinComplements() {
	for i := len(p.Budgets) - 1; i >= 0; i-- {
		part, whole, candidates := &p.Budgets[i], -1, 0
		if part.Remaining.Known || part.Kind != OverTime || part.position != 0 || part.money {
			continue
		}
		for j := range p.Budgets {
			if b := &p.Budgets[j]; j != i && b.completedBy(part) {
				if candidates++; whole < 0 || b.Remaining.Value < p.Budgets[whole].Remaining.Value {
					whole = j
				}
			}
		}
		if candidates == 1 || candidates > 1 && !part.counts() {
			p.Budgets[whole].absorb(part)
			p.remove(i)
		}
	}
}

func (b *Allowance) completedBy(part *Allowance) bool {
	overlaps := b.Limit.Known && part.Limit.Known || b.Used.Known && part.Used.Known || b.Reset.Form != "" && part.Reset.Form != "" ||
		b.Window.Known && part.Window.Known
	namesAgree := b.Name == part.Name || b.Name == "" || part.Name == "" || !b.anchored || !part.anchored
	isStray := part.anchored != b.anchored && !part.anchored && part.Reset.Form == "" && !part.Limit.Known &&
		(b.object == 0 || !part.Cost.Known)
	// A body may give the cost beside the budget's object instead of in it.
	sameHolder := b.object == part.object || b.object > 0 && part.object > 0 && part.Cost.Known && !part.counts()
	return b.Remaining.Known && b.Kind == OverTime && sameHolder && !b.money && !overlaps && namesAgree && !isStray &&
		!(part.counts() && part.Window.Known)
}

func (p *parser) deriveCounts(b *Allowance) {
	if b.Kind == Subnet && !b.Limit.Known {
		// The network's count runs against the limit of the quota that it is named after.
		for _, parent := range p.Budgets {
			if parent.Kind == OverTime && strings.HasPrefix(b.family, parent.family+"-") {
				b.Limit, b.Window = parent.Limit, parent.Window
				b.setReset(parent.Reset, parent.ResetSource)
			}
		}
	}
	if b.overdrawn && b.Limit.Value > 0 {
		b.Remaining = Known(0)
	}
	if b.Limit.Known && b.Used.Known {
		b.Remaining = b.Remaining.Or(Known(max(0, b.Limit.Value-b.Used.Value)))
	}
}

// dropNonBudgets removes page sizes, money and placeholders, and keeps a lone reset as a hint.
func (p *parser) dropNonBudgets() {
	var kept, balances uint64
	for i := len(p.Budgets) - 1; i >= 0; i-- {
		b := &p.Budgets[i]
		hasReset := b.Reset.Form != ""
		isWhole := b.Remaining.Known && (b.Limit.Known || b.Used.Known || hasReset) ||
			b.Limit.Known && (hasReset || b.Window.Known && b.object > 0)
		switch {
		case b.Limit.Is(0) && p.Provider.ZeroLimit == Unlimited:
		case isWhole, b.anchored && !b.money && (b.Limit.Known || b.Remaining.Known):
			kept |= b.sources
			continue
		case b.money:
			balances |= b.sources
		case hasReset && !b.overdrawn && (b.anchored || b.object > 0) && b.ResetMeans == "":
			p.source, p.value = b.ResetSource, ""
			p.hint(b.Reset, LoneReset)
		}
		p.remove(i)
	}
	for i := range p.Fields {
		switch f := &p.Fields[i]; {
		case balances&(1<<i) != 0:
			f.Role = Balance
		case kept&(1<<i) == 0 && !f.name.anchored && f.Role != ErrorCode && f.Role != ShouldRetry && f.Role != Percent:
			f.Role = ""
		}
	}
}

// joinRepeats makes one budget of one that is stated twice, under two spellings or in both headers and body.
func (p *parser) joinRepeats() {
	for i := len(p.Budgets) - 1; i > 0; i-- {
		for j := range i {
			if p.Budgets[j].repeatedBy(&p.Budgets[i]) {
				p.Budgets[j].absorb(&p.Budgets[i])
				p.remove(i)
				break
			}
		}
	}
}

func (b *Allowance) repeatedBy(other *Allowance) bool {
	agree := func(a, b Number) bool { return !a.Known || !b.Known || a == b }
	inBody := (b.object > 0) != (other.object > 0)
	// An epoch may be off by the client's skew, so only resets of one kind are compared.
	resetsAgree := b.Reset.Form == "" || other.Reset.Form == "" || b.Reset.At.IsZero() != other.Reset.At.IsZero() ||
		math.Abs(b.Reset.In-other.Reset.In) <= 2
	return b.Kind == other.Kind && b.sharesPartition(other) && (b.Name == "" || other.Name == "" || b.Name == other.Name || inBody) &&
		(b.Limit.Known && b.Limit == other.Limit || b.Remaining.Known && b.Remaining == other.Remaining &&
			(b.Name == other.Name || inBody)) &&
		agree(b.Limit, other.Limit) && agree(b.Window, other.Window) && resetsAgree &&
		(b.Remaining == other.Remaining || inBody && (agree(b.Remaining, other.Remaining) || b.Unit == other.Unit && b.Unit != ""))
}

// finish adds what the provider documents, and gives the budget its lasting name.
func (p *parser) finish(i int) {
	b := &p.Budgets[i]
	siblings := 0
	for j := range p.Budgets {
		if p.Budgets[j].family == b.family && p.Budgets[j].object == b.object && j != i {
			siblings++
		}
	}
	isListed := siblings > 0 && !b.ownName
	key := b.Name
	if isListed {
		key = "#" + strconv.Itoa(b.position+1)
	} else if key == "" {
		key = "default"
	}
	for _, window := range p.Provider.Windows {
		if !b.Window.Known && b.Kind == OverTime && scan.Among(key, window.Budgets) {
			b.Window, b.WindowDocumented = Known(window.Seconds), true
		}
	}
	switch {
	case isListed && b.Window.Known && periodIn(scan.Words(b.Name), true) == 0:
		b.Name = strings.TrimPrefix(b.Name+"-"+windowLabel(b.Window.Value), "-")
	case isListed && b.position > 0 && b.Name == "":
		b.Name = key
	case b.Name == "":
		b.Name = "default"
	}
	if b.Reset.Form != "" && b.ResetMeans == "" {
		b.ResetMeans = p.Provider.ResetMeans
	}
	if b.Remaining.Value > b.Limit.Value && b.Limit.Known {
		p.Flaws = append(p.Flaws, Flaw{Contradictory, "above_limit", b.Name, ""})
	}
}

func windowLabel(seconds float64) string {
	for i, unit := range [...]float64{Day, Hour, minute} {
		if math.Mod(seconds, unit) == 0 {
			return strconv.FormatFloat(seconds/unit, 'f', -1, 64) + "dhm"[i:i+1]
		}
	}
	return strconv.FormatFloat(seconds, 'f', -1, 64) + "s"
}
