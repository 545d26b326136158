package inspect

import "ratescope/internal/budget"

func replayable(*budget.Budget) bool { return false }
