//go:build !small

package match

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// ownValue compiles one of a server's named values.
func (p *Program) ownValue(v *Value, field string) *Expression {
	usesFrom := countGiven(v.Table != nil, v.Pattern != "", v.LastOutside != nil)
	forms := countGiven(v.From != "", v.First != nil, v.Text != "" && v.Pattern == "", v.Behind != nil, v.Unknown != "")
	if forms > 1 || usesFrom > 1 || usesFrom == 1 && v.From == "" {
		p.fail("match.one_form", field)
		return p.add(Expression{})
	}
	var cases []branch
	switch {
	case v.Unknown != "":
		p.HasUnknown = true
		return p.add(Expression{gap: &Gap{Reason: v.Unknown}})
	case v.Behind != nil:
		return p.behind(*v.Behind, field+".behind")
	case v.Text != "" && v.Pattern == "":
		cases = []branch{{then: p.text(v.Text, nil, field+".text")}}
	case v.Table != nil:
		cases = []branch{p.lookup(v, field)}
	case v.Pattern != "":
		cases = []branch{p.capture(v, field)}
	case v.LastOutside != nil:
		cases = []branch{p.lastOutside(v, field)}
	case v.From != "":
		cases = []branch{{then: p.Value(v.From, field+".from")}}
	}
	for i, c := range v.First {
		at := item(field+".first", i)
		cases = append(cases, branch{p.Condition(c.When, at+".when"), p.text(c.Text, nil, at+".text")})
	}
	return p.firstOf(append(cases, branch{then: p.text(v.Otherwise, nil, field+".otherwise")})...)
}

func (p *Program) lookup(v *Value, field string) branch {
	from, keys := p.Value(v.From, field+".from"), slices.Sorted(maps.Keys(v.Table))
	listed := p.test(from, Test{Is: keys, IgnoreCase: v.IgnoreCase}, field+".table")
	table := make(map[string]string, len(keys))
	for _, key := range keys {
		table[listed.compare.fold(key)] = v.Table[key]
	}
	found := p.derived(from, func(text string) string {
		text = listed.compare.fold(text)
		if entry, has := table[text]; has {
			return entry
		}
		return table[Hidden(text)]
	})
	// The table's own keys are the examples.
	found.spell = func(string) string { return "" }
	return branch{listed, found}
}

func (p *Program) capture(v *Value, field string) branch {
	from := p.Value(v.From, field+".from")
	matches := p.test(from, Test{Pattern: []string{v.Pattern}, IgnoreCase: v.IgnoreCase}, field)
	if matches.compare.patterns == nil {
		return branch{then: from}
	}
	pattern := matches.compare.patterns[0]
	whole := "{" + strconv.Itoa(min(pattern.NumSubexp(), 1)) + "}"
	return branch{matches, p.text(cmp.Or(v.Text, whole), func(group int) *Expression {
		if group > pattern.NumSubexp() {
			p.fail("match.no_capture", field+".text", "group", group)
		}
		captured := p.derived(from, func(text string) string { return itemAt(pattern.FindStringSubmatch(text), group+1) })
		captured.spell = func(wanted string) string { return itemAt(matchingTexts(pattern, group, wanted), 1) }
		return captured
	}, field+".text")}
}

func (p *Program) lastOutside(v *Value, field string) branch {
	from := p.Value(v.From, field+".from")
	skipped := p.test(from, Test{Range: v.LastOutside}, field+".last_outside").compare
	found := p.derived(from, func(list string) string {
		return itemAt(slices.DeleteFunc(items(list), func(text string) bool { return text == "" || skipped.passes(text) }), -1)
	})
	return branch{Present(found), found}
}

// Literal writes text so that a value's Text gives exactly it.
func Literal(text string) string { return strings.ReplaceAll(text, "{", "{{") }

// text compiles text with references in braces. captured gives a pattern's groups, where there is one.
func (p *Program) text(written string, captured func(group int) *Expression, field string) *Expression {
	var inputs []*Expression
	// between has the plain text before each input, and after the last.
	between := []string{""}
	for {
		before, rest, found := strings.Cut(written, "{")
		if between[len(inputs)] += before; !found {
			break
		}
		if after, doubled := strings.CutPrefix(rest, "{"); doubled {
			between[len(inputs)] += "{"
			written = after
			continue
		}
		reference, after, closed := strings.Cut(rest, "}")
		if !closed {
			p.fail("match.open_brace", field)
		}
		if group, err := strconv.Atoi(reference); err == nil && group >= 0 && captured != nil {
			inputs = append(inputs, captured(group))
		} else {
			inputs = append(inputs, p.Value(reference, field))
		}
		between, written = append(between, ""), after
	}
	if inputs == nil {
		return p.add(Expression{constant: between[0]})
	}
	if len(inputs) == 1 && between[0]+between[1] == "" {
		return inputs[0]
	}
	return p.add(Expression{
		inputs: inputs,
		combine: func(texts []string) string {
			var joined strings.Builder
			for i, text := range texts {
				joined.WriteString(between[i] + text)
			}
			return cutToLongest(joined.String() + between[len(texts)])
		},
		spell: func(wanted string) string {
			return strings.TrimSuffix(strings.TrimPrefix(wanted, between[0]), between[len(inputs)])
		},
	})
}

// maxJoined bounds joined text, which a chain of values could otherwise double at each link.
const maxJoined = 1 << 16

func cutToLongest(text string) string { return text[:min(len(text), maxJoined)] }
