package kube

import (
	"slices"
	"strings"
)

// copies are the annotations in which tools keep a whole object as it was applied, with any password in it.
var copies = []string{"kubectl.kubernetes.io/last-applied-configuration", "kapp.k14s.io/original", "objectset.rio.cattle.io/applied"}

// Manifest is a text, cut into its objects.
type Manifest struct {
	text   scanner
	pieces []piece
}

// Entry is what can be told of an object without parsing it. A document that is no object has no kind.
type Entry struct {
	Kind string
	// IsMiscased is set where Kind is what was meant, and Kubernetes would not take what is written.
	IsMiscased bool
	// Text is as it stands in the file.
	Text string
	Line int
	m    *Manifest
	at   int
}

// Scan finds the objects in a text. It gives nil if there are none.
func Scan(text string) *Manifest {
	if !strings.Contains(text, "kind") && !strings.Contains(text, "Kind") && !strings.Contains(text, "KIND") {
		return nil
	}
	m := &Manifest{scanner(text), scanner(text).pieces()}
	if !slices.ContainsFunc(m.pieces, func(p piece) bool { return p.kind != "" }) {
		return nil
	}
	return m
}

// HasMetadata reports whether some object has that field, as all that Kubernetes takes do. An error from its API does not count.
func (m *Manifest) HasMetadata() bool {
	return slices.ContainsFunc(m.pieces, func(p piece) bool {
		return p.kind != "" && p.kind != "Status" && slices.ContainsFunc(p.fields, func(field part) bool { return field.key == "metadata" })
	})
}

// Entries are all but the Secrets, in order.
func (m *Manifest) Entries() (all []Entry) {
	line, counted := 1, 0
	for i, p := range m.pieces {
		if !strings.EqualFold(p.kind, "Secret") {
			line, counted = line+strings.Count(string(m.text[counted:p.value.start]), "\n"), p.value.start
			all = append(all, Entry{p.kind, p.isMiscased, string(m.text[p.value.start:p.value.end]), line, m, i})
		}
	}
	return all
}

// Alone is the object as a document of its own, without what a cluster adds to it.
func (e Entry) Alone() string { return e.m.text.alone(e.m.pieces[e.at]) }

// Word is a single value of the object, by the keys that lead to it.
func (e Entry) Word(keys ...string) string {
	fields, value := e.m.pieces[e.at].fields, span{}
	for i, key := range keys {
		if i > 0 {
			fields = e.m.text.parts(value)
		}
		at := slices.IndexFunc(fields, func(field part) bool { return field.key == key })
		if at < 0 {
			return ""
		}
		value = fields[at].value
	}
	return e.m.text.word(value)
}

// Only gives the text with just some of its entries, each on its own lines and without what a cluster adds to it.
func (m *Manifest) Only(entries []Entry) string {
	var gaps []span
	for i, p := range m.pieces {
		if len(entries) > 0 && entries[0].at == i {
			gaps, entries = append(gaps, m.text.additions(p)...), entries[1:]
		} else {
			gaps = append(gaps, p.span)
		}
	}
	var kept strings.Builder
	m.text.writeWithout(&kept, span{0, len(m.text)}, gaps)
	return kept.String()
}

// additions are an object's status, its record of who changed what, and its copies of itself.
func (s scanner) additions(p piece) (gaps []span) {
	for _, field := range p.fields {
		if p.kind != "" && field.key == "status" {
			gaps = append(gaps, field.span)
		} else if p.kind != "" && field.key == "metadata" {
			gaps = append(gaps, s.addedMetadata(field.value)...)
		}
	}
	return gaps
}

func (s scanner) addedMetadata(metadata span) (gaps []span) {
	for _, field := range s.parts(metadata) {
		switch field.key {
		case "managedFields":
			gaps = append(gaps, field.span)
		case "annotations":
			for _, annotation := range s.parts(field.value) {
				if slices.Contains(copies, annotation.key) {
					gaps = append(gaps, annotation.span)
				}
			}
		}
	}
	return gaps
}

// writeWithout leaves only the line breaks of the gaps.
func (s scanner) writeWithout(to *strings.Builder, whole span, gaps []span) {
	for _, gap := range gaps {
		to.WriteString(string(s[whole.start:gap.start]))
		to.WriteString(strings.Repeat("\n", strings.Count(string(s[gap.start:gap.end]), "\n")))
		whole.start = gap.end
	}
	to.WriteString(string(s[whole.start:whole.end]))
}

// alone is a piece as a document of its own.
func (s scanner) alone(p piece) string {
	var text strings.Builder
	if !s.opensBracket(p.value.start, p.value.end) {
		text.WriteString(strings.Repeat(" ", s.column(p.value.start)))
	}
	s.writeWithout(&text, p.value, s.additions(p))
	return text.String()
}
