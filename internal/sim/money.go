package sim

import (
	"math"
	"time"
)

// Money is what the keys paid, and what paying the other way would cost.
type Money struct {
	Currency     string  `json:"currency"`
	Spent        float64 `json:"spent"`
	PaidRequests int64   `json:"paid_requests"`
	// NeededPerMonth is 30 days of credit for the key that needs most, with the jobs that were stopped because its credit had run out.
	NeededPerMonth float64 `json:"needed_per_month"`
	// BreakEven is the paid requests a month past which the flat plan is cheaper, or 0 without one.
	BreakEven     int64 `json:"break_even_requests_per_month"`
	FlatIsCheaper bool  `json:"flat_is_cheaper"`
}

func (r *Run) money() *Money {
	server := r.Policy.Server
	if server.PricePerRequest == 0 {
		return nil
	}
	money, months := &Money{Currency: server.Currency}, float64(r.End-r.Start)/float64(30*24*time.Hour)
	neededByKey, flatKeys := map[string]int64{}, map[string]bool{}
	var onCredit, neediest int64
	for _, m := range r.members {
		neededByKey[m.key] += m.paid + m.unfunded
		if m.outOfCredit {
			neededByKey[m.key] += m.Jobs - m.Succeeded - m.Lost
		}
		neediest = max(neediest, neededByKey[m.key])
		money.PaidRequests += m.paid
		if m.binding.OnFlatPlan() {
			flatKeys[m.key] = true
		} else {
			onCredit += m.paid
		}
	}
	rounded := func(amount float64) float64 { return math.Round(amount*1e6) / 1e6 }
	money.Spent = rounded(float64(float64(onCredit)*server.PricePerRequest) + float64(float64(len(flatKeys))*months*server.FlatPricePerMonth))
	money.NeededPerMonth = rounded(float64(neediest) * server.PricePerRequest / months)
	money.BreakEven = int64(math.Round(server.FlatPricePerMonth / server.PricePerRequest))
	money.FlatIsCheaper = money.BreakEven > 0 && money.NeededPerMonth > server.FlatPricePerMonth
	return money
}
