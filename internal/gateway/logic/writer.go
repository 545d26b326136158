package logic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/model/match"
)

// Writer turns conditions into those of a policy. It keeps only the named values and the doubts that they use, so
// that nothing from an unrelated line reaches the policy.
type Writer struct {
	Values []match.Value
	Doubts config.Notes
	// Aliases replace a reference by a shorter one that means the same.
	Aliases map[string]string

	defined map[string]*definition
	names   map[string]string
	taken   map[string]int
}

// Case is one branch of a named value.
type Case struct {
	When *Cond
	Text string
}

type definition struct {
	match.Value
	cases   []Case
	written bool
}

// Define names a value after a hint. With cases, it is the first of them. What is defined twice gets one name.
func (w *Writer) Define(hint string, value match.Value, cases ...Case) (name string) {
	if w.defined == nil {
		w.defined, w.names, w.taken = map[string]*definition{}, map[string]string{}, map[string]int{}
	}
	alike, _ := json.Marshal(value)
	for _, c := range cases {
		alike = fmt.Append(alike, c.When.id, c.Text, "\x00")
	}
	if name = w.names[string(alike)]; name != "" {
		return name
	}
	for hint = plainName(hint); name == "" || w.defined[name] != nil || match.IsBuiltIn(name); {
		if w.taken[hint]++; w.taken[hint] > 1 {
			name = hint + "_" + strconv.Itoa(w.taken[hint])
		} else {
			name = hint
		}
	}
	value.Name = name
	w.names[string(alike)], w.defined[name] = name, &definition{Value: value, cases: cases}
	return name
}

func plainName(hint string) string {
	isOdd := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	return cmp.Or(strings.TrimLeft(strings.Join(strings.FieldsFunc(strings.ToLower(hint), isOdd), "_"), "0123456789_"), "value")
}

// Use gives a reference as the policy writes it, and keeps the value that it names.
func (w *Writer) Use(ref string) string {
	start, steps, hasSteps := strings.Cut(ref, "|")
	if d := w.defined[start]; d != nil && !d.written {
		d.written = true
		value := d.Value
		value.From = w.Use(value.From)
		w.useIn(value.Text + value.Otherwise)
		for _, c := range d.cases {
			w.useIn(c.Text)
			value.First = append(value.First, match.Case{When: w.Write(c.When), Text: c.Text})
		}
		w.Values = append(w.Values, value)
	}
	if start = cmp.Or(w.Aliases[start], start); hasSteps {
		return start + "|" + steps
	}
	return start
}

func (w *Writer) useIn(text string) {
	for _, rest := range strings.Split(strings.ReplaceAll(text, "{{", ""), "{")[1:] {
		ref, _, _ := strings.Cut(rest, "}")
		w.Use(ref)
	}
}

// Write gives nil for a condition that always holds.
func (w *Writer) Write(c *Cond) *match.Condition {
	if c == True {
		return nil
	}
	return new(w.write(c, 0))
}

// deepest keeps a condition within the nesting that a scenario allows.
const deepest = 16

func (w *Writer) write(c *Cond, depth int) (written match.Condition) {
	if depth > deepest && c.kind <= negation {
		c = compound(sealed, c)
	}
	switch c.kind {
	case test:
		return w.test(c)
	case unknown:
		return match.Condition{Unknown: w.Doubt(c.doubt)}
	case sealed:
		return w.test(Present(w.Define("matched", match.Value{}, Case{c.parts[0], "yes"})))
	case negation:
		return match.Condition{Not: new(w.write(c.parts[0], depth+1))}
	case anyOf:
		return w.either(c.parts, depth)
	}
	var refused []*Cond
	for _, part := range c.parts {
		if part.kind == negation {
			refused = append(refused, part.parts[0])
		} else {
			include(&written, w.write(part, depth+1))
		}
	}
	if refused != nil {
		include(&written, w.write(Not(Or(refused...)), depth+1))
	}
	return written
}

// Doubt records why some requests are unknown, and gives that as a policy's reason.
func (w *Writer) Doubt(doubt config.Note) string {
	w.Doubts.Merge(&config.Notes{List: []config.Note{doubt}})
	return doubt.Sentence().Text
}

// either writes tests of one value as a single test.
func (w *Writer) either(parts []*Cond, depth int) (written match.Condition) {
	if parts == nil {
		return match.Condition{Not: &match.Condition{}}
	}
	var joined []*Cond
	places := map[string]int{}
	for _, part := range parts {
		t := part.Test
		alike := fmt.Sprint(part.Ref, t.IgnoreCase, t.AnyItem, t.Repeated)
		place, known := places[alike]
		if part.kind != test || t.Present != nil {
			joined = append(joined, part)
			continue
		} else if !known {
			place, places[alike] = len(joined), len(joined)
			joined = append(joined, &Cond{kind: test, Ref: part.Ref, Test: match.Test{IgnoreCase: t.IgnoreCase, AnyItem: t.AnyItem, Repeated: t.Repeated}})
		}
		all := &joined[place].Test
		all.Is, all.Prefix, all.Suffix = append(all.Is, t.Is...), append(all.Prefix, t.Prefix...), append(all.Suffix, t.Suffix...)
		all.Contains, all.Pattern, all.Range = append(all.Contains, t.Contains...), append(all.Pattern, t.Pattern...), append(all.Range, t.Range...)
	}
	for _, part := range joined {
		written.Any = append(written.Any, w.write(part, depth+1))
	}
	if len(written.Any) == 1 {
		return written.Any[0]
	}
	return written
}

// include adds a part to a condition: in fields of its own while those are free, and else under all.
func include(whole *match.Condition, part match.Condition) {
	to, from := reflect.ValueOf(whole).Elem(), reflect.ValueOf(part)
	for i := range from.NumField() {
		if !from.Field(i).IsZero() && !to.Field(i).IsZero() {
			whole.All = append(whole.All, part)
			return
		}
	}
	for i := range from.NumField() {
		if !from.Field(i).IsZero() {
			to.Field(i).Set(from.Field(i))
		}
	}
}

// test uses a condition's own field for the value, where it has one.
func (w *Writer) test(c *Cond) (written match.Condition) {
	t, ref := c.Test, w.Use(c.Ref)
	// Hiding keys changes this list in place.
	t.Is = slices.Clone(t.Is)
	word, name, _ := strings.Cut(ref, ":")
	field := map[string]**match.Test{
		"host": &written.Host, "path": &written.Path, "method": &written.Method, "address": &written.Address, "key": &written.Key, "plan": &written.Plan,
		"header": &written.Header, "cookie": &written.Cookie, "query": &written.Query,
	}[word]
	if field == nil || strings.Contains(ref, "|") || word == "address" && t.Is != nil {
		field, name = &written.Value, ref
	}
	t.Name, *field = name, &t
	return written
}
