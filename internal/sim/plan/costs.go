package plan

import (
	"slices"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
)

// A limit on tokens counts both of these.
const tokensUnit, inputUnit, outputUnit = "tokens", "input_tokens", "output_tokens"

const maxCost = 1e12

// sum is a cost as it was written: numbers and columns to add up.
type sum struct {
	unit  string
	terms []term
	// guessed says that no cost was given for the unit, so that only a column of that name can supply it.
	guessed bool
}

// term is a column, or without one a number.
type term struct {
	column string
	amount int64
}

func findSum(sums []sum, unit string) int {
	return slices.IndexFunc(sums, func(s sum) bool { return scenario.SameUnit(s.unit, unit) })
}

func readCosts(texts []string) (sums []sum, err error) {
	for _, text := range slices.DeleteFunc(slices.Clone(texts), isBlank) {
		unit, terms, _ := strings.Cut(text, "=")
		s := sum{unit: strings.Join(strings.Fields(strings.ToLower(unit)), "_")}
		switch {
		case s.unit == "" || len(s.unit) > 60 || slices.ContainsFunc(strings.Split(terms, "+"), isBlank):
			return nil, message.New("plan.bad_cost", "cost", shown(text))
		case s.unit == "requests":
			return nil, message.New("plan.cost_of_requests")
		case findSum(sums, s.unit) >= 0:
			return nil, message.New("plan.cost_twice", "unit", s.unit)
		}
		for written := range strings.SplitSeq(terms, "+") {
			written = strings.TrimSpace(written)
			amount, rest, isCount := scenario.CutCount(written)
			switch {
			case isCount && rest == "" && amount <= maxCost:
				s.terms = append(s.terms, term{amount: amount})
			case strings.HasPrefix(written, "-"):
				return nil, message.New("plan.negative_cost", "cost", shown(text))
			case strings.Trim(written, "0123456789., ") == "":
				return nil, message.New("plan.cost_not_whole", "cost", shown(text))
			default:
				s.terms = append(s.terms, term{column: written})
			}
		}
		sums = append(sums, s)
	}
	return sums, nil
}

// splitOffOutput takes the last term of the cost in tokens for the output, unless that has a cost of its own.
func splitOffOutput(sums []sum) ([]sum, error) {
	whole := findSum(sums, tokensUnit)
	if whole < 0 && findSum(sums, outputUnit) >= 0 {
		return sums, nil
	}
	if whole < 0 || len(sums[whole].terms) < 2 || findSum(sums, inputUnit) >= 0 || findSum(sums, outputUnit) >= 0 {
		return nil, message.New("plan.no_output")
	}
	terms := sums[whole].terms
	sums[whole] = sum{unit: inputUnit, terms: terms[:len(terms)-1]}
	return append(sums, sum{unit: outputUnit, terms: terms[len(terms)-1:]}), nil
}

// matchUnits finds a cost for each limit's unit, and drops the costs that nothing counts.
func (b *batch) matchUnits(sums []sum, hasTable bool) ([]sum, error) {
	counted := []string{b.server.LatencyUnit}
	for i := range b.server.Limits {
		limit := &b.server.Limits[i]
		switch {
		case limit.Unit == "" || findSum(sums, limit.Unit) >= 0:
		case limit.Unit == tokensUnit && findSum(sums, inputUnit) >= 0 && findSum(sums, outputUnit) >= 0:
			limit.Adds = []string{inputUnit, outputUnit}
		case hasTable:
			sums = append(sums, sum{unit: limit.Unit, terms: []term{{column: limit.Unit}}, guessed: true})
		default:
			return nil, message.New("plan.no_cost", "unit", limit.Unit)
		}
		counted = append(counted, limit.Units()...)
	}
	return slices.DeleteFunc(sums, func(s sum) bool {
		unused := !slices.ContainsFunc(counted, func(unit string) bool { return scenario.SameUnit(unit, s.unit) })
		if unused {
			b.notes = append(b.notes, message.New("plan.unused_cost", "unit", s.unit))
		}
		return unused
	}), nil
}

// measure works out each job's costs, and with a table the number of jobs.
func (b *batch) measure(sums []sum, csv string) error {
	var columns []string
	for _, s := range sums {
		for _, term := range s.terms {
			if term.column != "" && csv == "" {
				return fault("costs", "plan.column_without_table", "column", shown(term.column))
			}
			if term.column != "" {
				columns = append(columns, term.column)
			}
		}
	}
	var t table
	if csv != "" {
		var err error
		if t, err = readTable(csv, columns); err != nil {
			return explainMissing(err, sums)
		}
		b.jobs, b.upstream, b.notes = t.rows, t.upstream, append(b.notes, t.notes...)
	}
	for _, s := range sums {
		cost := s.cost(&t)
		if cost.Amount == 0 && cost.Amounts == nil {
			return fault("costs", "plan.zero_cost", "unit", s.unit)
		}
		b.costs = append(b.costs, cost)
	}
	return nil
}

func explainMissing(err error, sums []sum) error {
	missing, isMissing := err.(missingColumn)
	if !isMissing {
		return about("csv", err)
	}
	if i := findSum(sums, missing.name); i >= 0 && sums[i].guessed {
		return fault("costs", "plan.no_cost_in_table", "unit", missing.name, "columns", missing.header)
	}
	return fault("costs", "plan.no_column", "column", shown(missing.name), "columns", missing.header)
}

func (s *sum) cost(t *table) scenario.Cost {
	cost := scenario.Cost{Unit: s.unit}
	for _, term := range s.terms {
		cost.Amount = min(cost.Amount+term.amount, maxCost)
		if term.column != "" && cost.Amounts == nil {
			cost.Sizes, cost.Amounts = "listed", make([]float64, t.rows)
		}
		for row, size := range t.columns[term.column] {
			cost.Amounts[row] += size
		}
	}
	for row := range cost.Amounts {
		cost.Amounts[row] = min(cost.Amounts[row]+float64(cost.Amount), maxCost)
	}
	if cost.Amounts != nil {
		cost.Amount = 0
	}
	return cost
}

func (b *batch) output() *scenario.Cost {
	for i := range b.costs {
		if scenario.SameUnit(b.costs[i].Unit, outputUnit) {
			return &b.costs[i]
		}
	}
	return nil
}

// reserve makes each request declare maxTokens of output, and cuts longer replies short as the API would.
func (b *batch) reserve(maxTokens int64, returned bool) {
	output := b.output()
	if maxTokens == 0 || output == nil {
		return
	}
	var cut int64
	if output.Amount > maxTokens {
		output.Amount, cut = maxTokens, b.jobs
	}
	for row, size := range output.Amounts {
		if size > float64(maxTokens) {
			output.Amounts[row] = float64(maxTokens)
			cut++
		}
	}
	if cut > 0 {
		b.notes = append(b.notes, message.New("plan.replies_cut", "jobs", cut, "max_tokens", maxTokens))
	}
	output.Estimate = maxTokens
	for i := range b.server.Limits {
		if limit := &b.server.Limits[i]; countsOutput(limit) && returned {
			limit.Estimates = "returned"
		} else if countsOutput(limit) {
			limit.Estimates = "kept"
		}
	}
}

func countsOutput(limit *scenario.Limit) bool {
	return slices.ContainsFunc(limit.Units(), func(unit string) bool { return scenario.SameUnit(unit, outputUnit) })
}
