package sim

import (
	"ratescope/internal/limiter"
	"ratescope/internal/policy"
)

// EvenGap is the spacing that keeps a caller within its slowest rate limit, when it shares none.
func EvenGap(binding *policy.Binding) int64 {
	alone := map[*limiter.State]int64{}
	for _, budget := range binding.Budgets {
		alone[budget.State] = 1
	}
	return evenGap(binding, alone)
}
