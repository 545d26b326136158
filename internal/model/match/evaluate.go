package match

import "slices"

// Answer is whether a condition holds.
type Answer uint8

// A condition that depends on a Gap may be CannotTell.
const (
	No Answer = iota
	Yes
	CannotTell
)

// Gap is why something cannot be told: the request lacks a Part, or the policy gives a Reason.
type Gap struct {
	Part   Part   `json:"part,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Check is a compiled condition. A nil one always holds.
type Check struct {
	kind  checkKind
	parts []*Check
	// A test has a value and a comparison, and an unknown a gap.
	value   *Expression
	compare *comparison
	gap     *Gap
}

type checkKind uint8

const (
	allOf checkKind = iota
	anyOf
	negation
	testing
	untold
)

// Expression is a compiled value. Exactly one of read, combine, cases and gap is set, unless it is a constant.
type Expression struct {
	// index is its place in an Evaluation's results.
	index int
	// Name is the reference that it was written as, if any.
	Name     string
	constant string
	// read takes it from one part of the request. It is unknown where the request lacks that, and also any second part.
	read         func(*Request) string
	part, second Part
	// given is for the two values that a request may state outright.
	given func(*Request) string
	// combine makes it from the texts of its inputs.
	inputs  []*Expression
	combine func(texts []string) string
	// spell guesses an input that gives a wanted text, for making examples. Unless set, it is that text.
	spell func(wanted string) string
	cases []branch
	gap   *Gap
	// present tests that it is not empty.
	present *Check
}

type branch struct {
	when *Check
	then *Expression
}

// result is a value's text, or its gap. With a gap, options lists all that it can be, if that much is known.
type result struct {
	text    string
	gap     *Gap
	options []string
}

// Evaluation works out a program's values for one request at a time, each at most once. It is not safe for concurrent use.
type Evaluation struct {
	request *Request
	results []result
	// A result is current if its stamp is the round.
	stamps []uint32
	round  uint32
}

// NewEvaluation must come after all of the program's conditions and values are compiled.
func (p *Program) NewEvaluation() *Evaluation {
	return &Evaluation{results: make([]result, p.expressions), stamps: make([]uint32, p.expressions)}
}

// Start forgets the last request.
func (e *Evaluation) Start(r *Request) {
	e.request = r
	if e.round++; e.round == 0 {
		clear(e.stamps)
		e.round++
	}
}

// Text is a value for the request. It is empty if there is a gap.
func (e *Evaluation) Text(x *Expression) (string, *Gap) {
	r := e.result(x)
	return r.text, r.gap
}

// Holds gives a gap with CannotTell. What is unknown matters only where it could change the answer.
func (e *Evaluation) Holds(c *Check) (Answer, *Gap) {
	if c == nil {
		return Yes, nil
	}
	switch c.kind {
	case untold:
		return CannotTell, c.gap
	case testing:
		return e.test(c)
	case negation:
		answer, gap := e.Holds(c.parts[0])
		return [...]Answer{No: Yes, Yes: No, CannotTell: CannotTell}[answer], gap
	}
	decisive, otherwise := No, Yes
	if c.kind == anyOf {
		decisive, otherwise = Yes, No
	}
	var first *Gap
	for _, part := range c.parts {
		answer, gap := e.Holds(part)
		if answer == decisive {
			return answer, nil
		}
		if first == nil && gap != nil {
			first, otherwise = gap, CannotTell
		}
	}
	return otherwise, first
}

func (e *Evaluation) test(c *Check) (Answer, *Gap) {
	r := e.result(c.value)
	text := r.text
	if r.gap != nil {
		if r.options == nil {
			return CannotTell, r.gap
		}
		text = r.options[0]
	}
	passes := c.compare.passes(text)
	for _, option := range r.options {
		if c.compare.passes(option) != passes {
			return CannotTell, r.gap
		}
	}
	if passes {
		return Yes, nil
	}
	return No, nil
}

func (e *Evaluation) result(x *Expression) *result {
	if e.stamps[x.index] != e.round {
		e.results[x.index], e.stamps[x.index] = e.compute(x), e.round
	}
	return &e.results[x.index]
}

func (e *Evaluation) compute(x *Expression) result {
	if x.given != nil && x.given(e.request) != "" {
		return result{text: x.given(e.request)}
	}
	switch lacks := e.request.Lacks; {
	case x.read != nil && lacks != nil && lacks(x.part) && (x.second == "" || lacks(x.second)):
		return result{gap: x.gap}
	case x.read != nil:
		return result{text: x.read(e.request)}
	case x.combine != nil:
		return e.combined(x)
	case x.cases != nil:
		return e.chosen(x)
	}
	return result{text: x.constant, gap: x.gap}
}

func (e *Evaluation) combined(x *Expression) result {
	texts, open := make([]string, len(x.inputs)), -1
	for i, input := range x.inputs {
		r := e.result(input)
		if texts[i] = r.text; r.gap == nil {
			continue
		}
		if open >= 0 || r.options == nil {
			return result{gap: r.gap}
		}
		open = i
	}
	if open < 0 {
		return result{text: x.combine(texts)}
	}
	input := e.result(x.inputs[open])
	options := make([]string, len(input.options))
	for i, option := range input.options {
		texts[open] = option
		options[i] = x.combine(texts)
	}
	return oneOf(options, input.gap)
}

// chosen is the first case that holds. Past one that may hold, it can be any of those that may.
func (e *Evaluation) chosen(x *Expression) result {
	var first *Gap
	var options []string
	for _, b := range x.cases {
		answer, gap := e.Holds(b.when)
		if answer == No {
			continue
		}
		r := e.result(b.then)
		if first == nil && answer == Yes {
			return *r
		} else if first == nil {
			first = gap
		}
		switch {
		case r.gap == nil:
			options = append(options, r.text)
		case r.options == nil:
			return result{gap: first}
		}
		if options = append(options, r.options...); answer == Yes {
			break
		}
	}
	return oneOf(options, first)
}

func oneOf(options []string, gap *Gap) result {
	slices.Sort(options)
	if options = slices.Compact(options); len(options) == 1 {
		return result{text: options[0]}
	}
	return result{gap: gap, options: options}
}
