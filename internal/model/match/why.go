//go:build !small

package match

import "slices"

// Finding is one test's answer for a request, with what the test asks for.
type Finding struct {
	// Fact's Kind is "present" for a test of that alone. Its Part is empty.
	Fact
	Passes bool
}

// Why lists the tests that gave a condition its answer. A value that only names a case is explained by that case.
func (e *Evaluation) Why(c *Check) (findings []Finding) {
	answer, _ := e.Holds(c)
	if c == nil || answer == CannotTell {
		return nil
	}
	if c.kind == testing {
		return e.whyTest(c, answer == Yes)
	}
	isDecided := c.kind == allOf && answer == No || c.kind == anyOf && answer == Yes
	for _, part := range c.parts {
		if own, _ := e.Holds(part); isDecided && own == answer {
			return e.Why(part)
		} else if !isDecided {
			findings = append(findings, e.Why(part)...)
		}
	}
	return findings
}

// WhyValue lists the tests that chose a value's case. It is empty where the value has its last resort.
func (e *Evaluation) WhyValue(x *Expression) []Finding {
	for _, b := range x.cases {
		if answer, _ := e.Holds(b.when); answer != No && b.when == nil {
			return e.WhyValue(b.then)
		} else if answer != No {
			return append(e.Why(b.when), e.WhyValue(b.then)...)
		}
	}
	return nil
}

func (e *Evaluation) whyTest(c *Check, passes bool) []Finding {
	name := ShortName(c.value.Name)
	if inner := e.WhyValue(c.value); len(inner) > 0 && !slices.Contains(callerValues, name) {
		return inner
	}
	text, _ := e.Text(c.value)
	finding := Finding{Fact{Value: c.value.Name, Kind: "present"}, text != ""}
	for _, s := range c.compare.samples(false) {
		if finding.Texts == nil {
			finding.Kind, finding.Passes = s.kind, passes
		}
		if s.kind == finding.Kind && !slices.Contains(finding.Texts, s.entry) && len(finding.Texts) < maxWhyTexts {
			finding.Texts = append(finding.Texts, s.entry)
		} else if s.kind != finding.Kind {
			// Texts of several kinds make no short sentence.
			return []Finding{{Fact{Value: c.value.Name, Kind: Incidental}, passes}}
		}
	}
	return []Finding{finding}
}

// maxWhyTexts is how many of a test's entries a finding lists.
const maxWhyTexts = 8
