package match

import (
	"slices"
	"strings"
)

// Hider replaces the keys that a policy lists by their fingerprints. It changes what it is given.
type Hider struct {
	key    string
	values map[string]Value
	found  map[string]bool
}

// NewHider adds each key that it hides to found.
func NewHider(caller Caller, values []Value, found map[string]bool) *Hider {
	h := &Hider{key: caller.Key.Reference(), values: map[string]Value{}, found: found}
	for _, value := range values {
		h.values[value.Name] = value
	}
	return h
}

// secretWords are in the names of headers and arguments that hold credentials.
var secretWords = []string{"key", "token", "auth", "secret", "pass", "sess", "sig", "cred", "jwt", "cookie", "bypass", "internal", "client"}

// IsSecret reports whether a reference's text may be a credential: the key, a cookie, or something named like one.
func (h *Hider) IsSecret(reference string) bool { return h.isSecret(reference, map[string]bool{}) }

func (h *Hider) isSecret(reference string, seen map[string]bool) bool {
	start, _, _ := strings.Cut(reference, "|")
	if seen[start] {
		return false
	}
	seen[start] = true
	if own, isOwn := h.values[start]; isOwn && start != h.key {
		texts := []string{own.Text, own.Otherwise}
		if own.Table == nil {
			texts = append(texts, "{"+own.From+"}")
		}
		for _, c := range own.First {
			texts = append(texts, c.Text)
		}
		return slices.ContainsFunc(strings.Split(strings.Join(texts, ""), "{")[1:], func(rest string) bool {
			inner, _, _ := strings.Cut(rest, "}")
			return h.isSecret(inner, seen)
		})
	}
	keyStart, _, _ := strings.Cut(h.key, "|")
	start = strings.ToLower(start)
	return start != "" && strings.EqualFold(ShortName(start), ShortName(keyStart)) ||
		slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(start, word) })
}

func (h *Hider) hide(key string, ignoreCase bool) string {
	if ignoreCase {
		key = strings.ToLower(key)
	}
	h.found[key] = key != ""
	return Hidden(key)
}

// Condition may be given nil.
func (h *Hider) Condition(c *Condition) {
	if c == nil {
		return
	}
	for start, t := range map[string]*Test{"key": c.Key, "header:": c.Header, "cookie:": c.Cookie, "query:": c.Query, "": c.Value} {
		if t != nil && h.IsSecret(start+t.Name) {
			for i, key := range t.Is {
				t.Is[i] = h.hide(key, t.IgnoreCase)
			}
		}
	}
	for _, list := range [...][]Condition{c.All, c.Any} {
		for i := range list {
			h.Condition(&list[i])
		}
	}
	h.Condition(c.Not)
}

// Value hides a table's keys, and those in its cases.
func (h *Hider) Value(v *Value) {
	for _, c := range v.First {
		h.Condition(c.When)
	}
	if table := v.Table; table != nil && h.IsSecret(v.From) {
		v.Table = make(map[string]string, len(table))
		for key, entry := range table {
			v.Table[h.hide(key, v.IgnoreCase)] = entry
		}
	}
}

// Callers returns a copy of a list of exempt callers. Addresses and patterns stay.
func (h *Hider) Callers(entries []string) []string {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if _, isRange := ParseRange(entry); !isRange && !strings.Contains(entry, "*") {
			entries[i] = h.hide(entry, false)
		}
	}
	return entries
}
