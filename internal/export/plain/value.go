// Package plain turns a server into the plain conditions and values from which each target's file is written.
//
// Routes, plans, exemptions, scopes and the caller's key are short forms. They are spelled out here, once, as near as a
// target can follow them, and whatever it cannot follow is kept as a Difference.
package plain

import (
	"fmt"
	"slices"
	"strings"

	"ratescope/internal/model/match"
)

// Kind is how a Value is worked out.
type Kind uint8

const (
	// Literal is Text.
	Literal Kind = iota
	// Source is the part of a request that Word names, as in a reference. Text is a header's name, or the like.
	Source
	// Step is From, changed as Word and Numbers say.
	Step
	// Group is the capture Numbers[0] of the pattern Text in From, or empty.
	Group
	// Join is Parts, one after another.
	Join
	// First is the part for the first of Conds that holds. The last part has no condition.
	First
	// Behind is the caller's address behind Caller's proxies.
	Behind
	// LastOutside is the last item of From that is in none of Caller's proxies.
	LastOutside
)

// Value is text that is worked out from a request. Values that are built alike are the same pointer.
type Value struct {
	Kind       Kind
	Word, Text string
	Numbers    []int
	IgnoreCase bool
	From       *Value
	Parts      []*Value
	Conds      []*Cond
	Caller     match.Caller
	// Name is what a variable that holds it should be called, or "".
	Name string
	// said is a literal as the policy has it.
	said string
}

// Op is how a Cond is decided.
type Op uint8

// All holds if all of Parts do, Any if one does, Not if its one part does not, and Passes if Of passes Test.
const (
	All Op = iota
	Any
	Not
	Passes
)

// Cond is a condition on a request. Conditions that are built alike are the same pointer.
// Its Test never passes empty text, and has either ranges, or Present, or texts and patterns.
type Cond struct {
	Op    Op
	Parts []*Cond
	Of    *Value
	Test  match.Test
}

// Always and Never are the only conditions that are constant, and Empty is the value of no text.
var (
	Always, Never = &Cond{Op: All}, &Cond{Op: Any}
	Empty         = &Value{}
)

// Builder makes values and conditions, and simplifies them as it does.
type Builder struct {
	values map[string]*Value
	conds  map[string]*Cond
}

func pointers[T any](all []*T) string {
	var text strings.Builder
	for _, one := range all {
		fmt.Fprintf(&text, "%p", one)
	}
	return text.String()
}

func (b *Builder) value(v Value) *Value {
	id := fmt.Sprintf("%d %s %q %v %t %p %s %s %v", v.Kind, v.Word, v.Text, v.Numbers, v.IgnoreCase, v.From, pointers(v.Parts), pointers(v.Conds), v.Caller)
	if b.values[id] == nil {
		b.values[id] = &v
	}
	return b.values[id]
}

func (b *Builder) cond(c Cond) *Cond {
	t := c.Test
	lists := [][]string{t.Is, t.Prefix, t.Suffix, t.Contains, t.Pattern, t.Range}
	id := fmt.Sprintf("%d %s %p %q %v", c.Op, pointers(c.Parts), c.Of, lists, []bool{t.Present != nil, t.IgnoreCase, t.AnyItem, t.Repeated})
	if b.conds[id] == nil {
		b.conds[id] = &c
	}
	return b.conds[id]
}

// Literal is fixed text. Characters that a configuration could not hold are spelled as escapes.
func (b *Builder) Literal(text string) *Value {
	if text == "" {
		return Empty
	}
	var tame strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || strings.IndexByte("$\"'`\\;{}#", c) >= 0 {
			fmt.Fprintf(&tame, "%%%02X", c)
		} else {
			tame.WriteByte(c)
		}
	}
	return b.value(Value{Text: tame.String(), said: text})
}

// Source reads a part of the request.
func (b *Builder) Source(word, name string) *Value {
	return b.value(Value{Kind: Source, Word: word, Text: name})
}

// Group is one capture of a pattern.
func (b *Builder) Group(from *Value, pattern string, ignoreCase bool, group int) *Value {
	return b.value(Value{Kind: Group, From: from, Text: pattern, IgnoreCase: ignoreCase, Numbers: []int{group}})
}

// Matches holds where a Group's pattern matches.
func (b *Builder) Matches(group *Value) *Cond {
	return b.Passes(group.From, match.Test{Pattern: []string{group.Text}, IgnoreCase: group.IgnoreCase})
}

// Join puts values one after another.
func (b *Builder) Join(parts ...*Value) *Value {
	switch parts = slices.DeleteFunc(slices.Clone(parts), func(v *Value) bool { return v == Empty }); len(parts) {
	case 0:
		return Empty
	case 1:
		return parts[0]
	}
	return b.value(Value{Kind: Join, Parts: parts})
}

// First takes one more part than conditions.
func (b *Builder) First(conds []*Cond, parts ...*Value) *Value {
	v, otherwise := Value{Kind: First}, parts[len(conds)]
	for i, c := range conds {
		if c == Always {
			otherwise = parts[i]
			break
		} else if c != Never {
			v.Conds, v.Parts = append(v.Conds, c), append(v.Parts, parts[i])
		}
	}
	for last := len(v.Parts) - 1; last >= 0 && v.Parts[last] == otherwise; last-- {
		v.Conds, v.Parts = v.Conds[:last], v.Parts[:last]
	}
	if len(v.Conds) == 0 {
		return otherwise
	}
	v.Parts = append(v.Parts, otherwise)
	return b.value(v)
}

// If is one of two values.
func (b *Builder) If(c *Cond, then, otherwise *Value) *Value {
	return b.First([]*Cond{c}, then, otherwise)
}

// Passes takes a test that keeps the rules of a Cond's.
func (b *Builder) Passes(of *Value, t match.Test) *Cond {
	return b.cond(Cond{Op: Passes, Of: of, Test: t})
}

// Present holds where a value is not empty.
func (b *Builder) Present(v *Value) *Cond {
	if v == Empty {
		return Never
	} else if v.IsFilled() {
		return Always
	}
	return b.Passes(v, match.Test{Present: new(true)})
}

// Not holds where c does not.
func (b *Builder) Not(c *Cond) *Cond {
	switch {
	case c == Always:
		return Never
	case c == Never:
		return Always
	case c.Op == Not:
		return c.Parts[0]
	}
	return b.cond(Cond{Op: Not, Parts: []*Cond{c}})
}

// All holds where each of the parts does.
func (b *Builder) All(parts ...*Cond) *Cond { return b.combine(Always, Never, parts) }

// Any holds where one of the parts does.
func (b *Builder) Any(parts ...*Cond) *Cond { return b.combine(Never, Always, parts) }

func (b *Builder) combine(neutral, decisive *Cond, parts []*Cond) *Cond {
	var kept []*Cond
	seen := map[*Cond]bool{}
	for _, part := range parts {
		for _, one := range part.PartsOf(neutral.Op) {
			if one == decisive || seen[b.Not(one)] {
				return decisive
			} else if !seen[one] {
				seen[one], kept = true, append(kept, one)
			}
		}
	}
	switch len(kept) {
	case 0:
		return neutral
	case 1:
		return kept[0]
	}
	return b.cond(Cond{Op: neutral.Op, Parts: kept})
}

// PartsOf gives the parts of an All or an Any, and any other condition as its own only part.
func (c *Cond) PartsOf(op Op) []*Cond {
	if c.Op == op {
		return c.Parts
	}
	return []*Cond{c}
}

// Replace builds a condition again, with another in place of each test.
func (b *Builder) Replace(c *Cond, replace func(test *Cond) *Cond) *Cond {
	parts := make([]*Cond, len(c.Parts))
	for i, part := range c.Parts {
		parts[i] = b.Replace(part, replace)
	}
	switch c.Op {
	case All:
		return b.All(parts...)
	case Any:
		return b.Any(parts...)
	case Not:
		return b.Not(parts[0])
	}
	return replace(c)
}

// Tests lists the tests in a condition, and those in the cases of the values that they test.
func (c *Cond) Tests() (tests []*Cond) {
	seen := map[*Cond]bool{}
	var visit func(c *Cond)
	visit = func(c *Cond) {
		if seen[c] {
			return
		}
		seen[c] = true
		inner := c.Parts
		if c.Op == Passes {
			tests, inner = append(tests, c), c.Of.Conds
		}
		for _, part := range inner {
			visit(part)
		}
	}
	visit(c)
	return tests
}

// Is reports whether the value is a source or a step with one of these words.
func (v *Value) Is(words ...string) bool { return slices.Contains(words, v.Word) }

// IsAddress reports whether the value is always an address.
func (v *Value) IsAddress() bool { return v.Kind == Behind || v.Is("peer") }

// IsFilled reports whether the value is never empty.
func (v *Value) IsFilled() bool {
	switch v.Kind {
	case Literal:
		return v != Empty
	case Step:
		return v.Is("network", "lower", "upper", "decode", "tidy") && v.From.IsFilled()
	case Join:
		return slices.ContainsFunc(v.Parts, (*Value).IsFilled)
	case First:
		return v.IsChoiceOfTexts() && !slices.Contains(v.Parts, Empty)
	}
	return v.IsAddress() || v.Is("method", "path", "raw_path", "uri", "host", "raw_host")
}

// IsChoiceOfTexts reports whether the value is one of some fixed texts, as a plan is.
func (v *Value) IsChoiceOfTexts() bool {
	return v.Kind == First && !slices.ContainsFunc(v.Parts, func(part *Value) bool { return part.Kind != Literal })
}
