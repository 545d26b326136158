//go:build !small

package match

import "slices"

// lead is a way from a value back to a part of the request that it is made from.
type lead struct {
	part Part
	// spell turns a text that is wanted of the value into one for the part. It gives "" where it knows of none.
	spell func(string) string
}

// openTest is a test whose answer waits for a part of the request, and could still change a goal's.
type openTest struct {
	*Check
	evaluation *Evaluation
	leads      []lead
}

// opening collects the open tests of one request.
type opening struct {
	tests []openTest
	// needed has the ways to the parts that name a counter.
	needed []lead
	seen   map[*Check]bool
	leads  map[*Expression][]lead
}

func newOpening() *opening { return &opening{seen: map[*Check]bool{}, leads: map[*Expression][]lead{}} }

func (o *opening) addCheck(e *Evaluation, c *Check) {
	if c == nil || o.seen[c] {
		return
	}
	if answer, _ := e.Holds(c); answer != CannotTell {
		return
	}
	o.seen[c] = true
	if c.kind == testing {
		o.tests = append(o.tests, openTest{c, e, o.addValue(e, c.value)})
	}
	for _, part := range c.parts {
		o.addCheck(e, part)
	}
}

// maxLeads bounds the ways that are followed back from one value.
const maxLeads = 16

// addValue collects the open tests within a value, and gives its leads.
func (o *opening) addValue(e *Evaluation, x *Expression) (leads []lead) {
	if known, found := o.leads[x]; found || e.result(x).gap == nil {
		return known
	}
	if x.read != nil {
		leads = []lead{{x.part, func(text string) string { return text }}}
	}
	for _, input := range x.inputs {
		leads = append(leads, o.addValue(e, input)...)
	}
	for _, b := range x.cases {
		answer, _ := e.Holds(b.when)
		if answer == No {
			continue
		}
		o.addCheck(e, b.when)
		if leads = append(leads, o.addValue(e, b.then)...); answer == Yes {
			break
		}
	}
	leads = leads[:min(len(leads), maxLeads)]
	for i := range leads {
		if inner := leads[i].spell; x.spell != nil {
			leads[i].spell = func(text string) string { return inner(x.spell(text)) }
		}
	}
	o.leads[x] = leads
	return leads
}

// nextPart is the one to settle next, or "" if none is open. Those that say where a request goes come first.
func (o *opening) nextPart() (next Part) {
	rank := func(part Part) int { return slices.Index([]Part{MethodPart, PathPart, HostPart}, part) }
	consider := func(leads []lead) {
		for _, l := range leads {
			if next == "" || rank(l.part) > rank(next) {
				next = l.part
			}
		}
	}
	for _, test := range o.tests {
		consider(test.leads)
	}
	consider(o.needed)
	return next
}

// testsOn are the open tests that depend on a part directly.
func (o *opening) testsOn(part Part) (tests []openTest) {
	for _, test := range o.tests {
		if slices.ContainsFunc(test.leads, func(l lead) bool { return l.part == part }) {
			tests = append(tests, test)
		}
	}
	return tests
}
