package nginx

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/model/match"
)

// builder writes conditions and values in a policy's language. It names a value when something first needs it.
type builder struct {
	*translation
	// key and address are the values that the policy knows as the caller's. key may be nil.
	key, address *value
	values       []match.Value
	references   map[identity]string
	names        map[string]int
	written      map[identity]bool
	// doubts are those that the policy has come to depend on, and usesPlans whether it has on the plans.
	doubts    []*doubt
	usesPlans bool
}

// A condition that is nested deeper than this, or is long and comes again, becomes a named value.
const mostNesting, mostRepeated = 8, 400

// condition is nil for one that always holds.
func (b *builder) condition(c *cond) *match.Condition {
	if c == always {
		return nil
	}
	return new(b.nested(c, 0))
}

func (b *builder) nested(c *cond, depth int) (written match.Condition) {
	if c.parts != nil && (depth > mostNesting || depth > 0 && c.size > mostRepeated && b.written[c.id]) {
		return b.test(casesOf("holds").on(c, literal("yes")).otherwise(empty), equals("yes"))
	}
	b.written[c.id] = true
	switch {
	case c == never:
		return match.Condition{Not: &match.Condition{}}
	case c.kind == isTest:
		return b.test(c.subject, c.against)
	case c.kind == isUntold:
		return match.Condition{Unknown: b.reason(c.doubt)}
	case c.kind == isAny:
		for _, part := range c.parts {
			written.Any = append(written.Any, b.nested(part, depth+1))
		}
		return written
	}
	var excluded []*cond
	for _, part := range c.conjuncts() {
		switch inner := not(part); {
		case part.kind != isNot:
			merge(&written, b.nested(part, depth+1))
		case inner.kind == isTest && inner.against.isEmptiness():
			merge(&written, b.place(inner.subject, &match.Test{Present: new(true)}))
		default:
			excluded = append(excluded, inner)
		}
	}
	if excluded != nil {
		written.Not = new(b.nested(anyOf(excluded...), depth+1))
	}
	return written
}

// merge adds a part to a condition: in the fields that it has itself if those are free, or else to the list of all.
func merge(into *match.Condition, part match.Condition) {
	to, from := reflect.ValueOf(into).Elem(), reflect.ValueOf(part)
	for i := range from.NumField() {
		if !from.Field(i).IsZero() && (!to.Field(i).IsZero() || part.Not != nil) {
			into.All = append(into.All, part)
			return
		}
	}
	for i := range from.NumField() {
		if !from.Field(i).IsZero() {
			to.Field(i).Set(from.Field(i))
		}
	}
}

func (b *builder) reason(d *doubt) string {
	b.doubts = append(b.doubts, d)
	return d.Sentence().Text
}

func (b *builder) test(subject *value, c *comparison) match.Condition {
	c = c.clone()
	t := &match.Test{Is: c.is, Prefix: c.prefix, Suffix: c.suffix, Contains: c.contains, Range: c.ranges}
	if at := slices.Index(t.Is, ""); at >= 0 {
		if t.Is, t.Present = slices.Delete(t.Is, at, at+1), new(false); len(t.Is) == 0 {
			t.Is = nil
		}
	}
	for _, p := range c.patterns {
		t.Pattern = append(t.Pattern, p.source)
	}
	hasLetters := func(text string) bool { return text != strings.ToUpper(text) }
	t.IgnoreCase = c.ignoreCase && (t.Pattern != nil || slices.ContainsFunc(slices.Concat(t.Is, t.Prefix, t.Suffix, t.Contains), hasLetters))
	return b.place(subject, t)
}

// place puts a test in the condition's own field for its value, where that field reads it in the same way.
func (b *builder) place(subject *value, t *match.Test) match.Condition {
	texts := slices.Concat(t.Is, t.Prefix, t.Suffix, t.Contains)
	all := func(fits func(string) bool) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !fits(text) })
	}
	reference := b.reference(subject)
	kind, name, _ := strings.Cut(reference, ":")
	switch {
	case reference == "plan":
		b.usesPlans = true
		return match.Condition{Plan: t}
	case reference == "key":
		return match.Condition{Key: t}
	case reference == "path" && all(func(text string) bool { return !strings.Contains(text, "//") && !strings.HasSuffix(text, "*") }):
		return match.Condition{Path: t}
	case reference == "method" && (t.IgnoreCase || t.Pattern == nil && all(func(text string) bool { return text == strings.ToUpper(text) })):
		for _, list := range [...][]string{t.Is, t.Prefix, t.Suffix, t.Contains} {
			for i := range list {
				list[i] = strings.ToUpper(list[i])
			}
		}
		t.IgnoreCase = false
		return match.Condition{Method: t}
	case reference == "host" && all(func(text string) bool { return text == strings.ToLower(text) && !strings.ContainsAny(text, "*/:") }) &&
		(t.IgnoreCase || !slices.ContainsFunc(t.Pattern, func(p string) bool { return p != strings.ToLower(p) })):
		t.IgnoreCase = false
		return match.Condition{Host: t}
	case reference == "address" && !slices.ContainsFunc(t.Is, func(text string) bool { _, valid := match.ParseAddress(text); return !valid }):
		return match.Condition{Address: t}
	case kind == "header" && !strings.Contains(name, "|"):
		t.Name = name
		return match.Condition{Header: t}
	}
	t.Name = reference
	return match.Condition{Value: t}
}

// reference is what the policy calls a value.
func (b *builder) reference(v *value) string {
	switch {
	case b.key != nil && v.id == b.key.id:
		return "key"
	case v.id == b.address.id:
		return "address"
	}
	return b.ownReference(v)
}

func (b *builder) ownReference(v *value) string {
	switch {
	case v.kind == isSource:
		return v.text
	case v.id == peer.id:
		return "peer"
	case b.references[v.id] == "":
		named := b.define(v)
		named.Name = b.newName(v.name)
		b.references[v.id], b.values = named.Name, append(b.values, named)
	}
	return b.references[v.id]
}

func (b *builder) newName(wanted string) string {
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToLower(cmp.Or(wanted, "text")))
	if match.IsBuiltIn(name) || strings.Trim(name, "0123456789") == "" {
		name = "nginx_" + name
	}
	for base := name; b.names[name] > 0; {
		b.names[base]++
		name = base + "_" + strconv.Itoa(b.names[base])
	}
	b.names[name] = 1
	return name
}

func (b *builder) define(v *value) (named match.Value) {
	switch v.kind {
	case isAddress:
		named.Behind = v.behind
	case isUnknown:
		named.Unknown = b.reason(v.doubt)
	case isCapture:
		named.From, named.Pattern, named.IgnoreCase = b.reference(v.parts[0]), v.pattern.source, v.pattern.ignoreCase
		if v.group != 1 {
			named.Text = "{" + strconv.Itoa(v.group) + "}"
		}
	case isChosen:
		return b.defineChoice(v)
	default:
		named.Text = b.text(v)
	}
	return named
}

func (b *builder) text(v *value) string {
	var text strings.Builder
	for _, piece := range v.pieces() {
		if piece.kind == isLiteral {
			text.WriteString(match.Literal(piece.text))
		} else {
			text.WriteString("{" + b.reference(piece) + "}")
		}
	}
	return text.String()
}

// defineChoice writes a lookup as a table, and anything else as cases.
func (b *builder) defineChoice(v *value) (named match.Value) {
	last, first := len(v.parts)-1, v.choice.conds[0]
	named.Otherwise = b.text(v.parts[last])
	isLookup := last > 1
	for i, c := range v.choice.conds[:last] {
		isLookup = isLookup && c.kind == isTest && c.means == nil && c.subject.id == first.subject.id && c.against.isList() &&
			c.against.ignoreCase == first.against.ignoreCase && v.parts[i].kind == isLiteral
	}
	if isLookup {
		named.From, named.IgnoreCase, named.Table = b.reference(first.subject), first.against.ignoreCase, map[string]string{}
	}
	for i, c := range v.choice.conds[:last] {
		if !isLookup {
			named.First = append(named.First, match.Case{When: b.condition(c), Text: b.text(v.parts[i])})
			continue
		}
		for _, text := range c.against.is {
			if _, listed := named.Table[text]; !listed {
				named.Table[text] = v.parts[i].text
			}
		}
	}
	return named
}
