package scenario

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// field is one struct field of the format. The tags that every reading needs are parsed once, since a slider
// has the scenario read for each frame.
type field struct {
	reflect.StructField
	*tags
}

type tags struct {
	jsonName, squashed, fallback string
	traits, when                 []string
}

// listItem stands for the field of a list's item, which has no tags.
var listItem = field{tags: &tags{}}

// knownFields has a []field for each type.
var knownFields sync.Map

func fieldsOf(t reflect.Type) []field {
	if known, found := knownFields.Load(t); found {
		return known.([]field)
	}
	fields := make([]field, t.NumField())
	for i := range fields {
		tag := t.Field(i).Tag
		name, _, _ := strings.Cut(tag.Get("json"), ",")
		parsed := tags{name, squash(name), tag.Get("default"), strings.Fields(tag.Get("is")), strings.Fields(tag.Get("when"))}
		fields[i] = field{t.Field(i), &parsed}
	}
	knownFields.Store(t, fields)
	return fields
}

func (t *tags) name() string { return t.jsonName }

func (t *tags) is(trait string) bool { return slices.Contains(t.traits, trait) }

// choice is one word that a field allows.
type choice struct {
	word string
	// label is the forms' name for it, where the word does not explain itself.
	label  string
	traits map[string]bool
	// starter is what a form fills in when it is chosen, so that the result runs at once.
	starter map[string]any
}

// tabled is a type whose words come from a table.
type tabled interface{ choices() []choice }

var tables = map[reflect.Type][]choice{}

func init() {
	for _, names := range []tabled{Algorithm(""), StrategyKind("")} {
		tables[reflect.TypeOf(names)] = names.choices()
	}
}

func (f field) choices() []choice {
	all := tables[f.Type]
	for word := range strings.FieldsSeq(f.Tag.Get("enum")) {
		all = append(all, choice{word: word})
	}
	return all
}

func (f field) words() (words []string) {
	for _, c := range f.choices() {
		words = append(words, c.word)
	}
	return words
}

func (t *tags) appliesTo(selected choice) bool {
	for _, word := range t.when {
		if word == selected.word || selected.traits[word] {
			return true
		}
	}
	return len(t.when) == 0
}

func (f field) bounds() (least, most string) {
	least, most, _ = strings.Cut(f.Tag.Get("range"), " ")
	return least, most
}

func (f field) numericBounds() (least, most float64) {
	low, high := f.bounds()
	least, _ = strconv.ParseFloat(low, 64)
	most, _ = strconv.ParseFloat(high, 64)
	return least, most
}

// selected is the value of a struct's selector field, if it has one.
func selected(value reflect.Value, fields []field) choice {
	for i, f := range fields {
		if !f.is("selector") {
			continue
		}
		word := cmp.Or(value.Field(i).String(), f.fallback)
		for _, c := range tables[f.Type] {
			if c.word == word {
				return c
			}
		}
		return choice{word: word}
	}
	return choice{}
}

// withDefaults returns a copy of a struct or a list of structs, with the default of every field left out.
func withDefaults(value reflect.Value) reflect.Value {
	switch t := value.Type(); {
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Struct:
		list := reflect.MakeSlice(t, value.Len(), value.Len())
		for i := range value.Len() {
			list.Index(i).Set(withDefaults(value.Index(i)))
		}
		return list
	case t.Kind() == reflect.Struct && t != reflect.TypeFor[Instant]():
		filled, fields := reflect.New(t).Elem(), fieldsOf(t)
		choice := selected(value, fields)
		for i, f := range fields {
			if !f.appliesTo(choice) {
				continue
			}
			if f.is("nested") {
				// These have no defaults, and can be large.
				filled.Field(i).Set(value.Field(i))
				continue
			}
			filled.Field(i).Set(withDefaults(value.Field(i)))
			if f.fallback != "" && filled.Field(i).IsZero() {
				new(decoder).value(filled.Field(i), f.fallback, f, "")
			}
		}
		return filled
	}
	return value
}
