package traefik

import (
	"strings"

	"ratescope/internal/gateway/config"
)

// tree is settings by path. Its children keep the order of the file.
type tree struct {
	config.Place
	column      int
	name, value string
	children    []*tree
	byName      map[string]*tree
}

func grow(settings []setting) *tree {
	root := &tree{}
	for _, s := range settings {
		at := root
		for _, name := range s.path {
			if at.byName[name] == nil {
				at.add(&tree{Place: s.Place, name: name})
			}
			at = at.byName[name]
		}
		at.value, at.column = s.value, s.column
	}
	return root
}

func (t *tree) add(child *tree) {
	if t.byName == nil {
		t.byName = map[string]*tree{}
	}
	t.byName[child.name] = child
	t.children = append(t.children, child)
}

// at follows a path, to an empty tree if there is nothing.
func (t *tree) at(path ...string) *tree {
	for _, name := range path {
		if t = t.byName[name]; t == nil {
			return &tree{}
		}
	}
	return t
}

func (t *tree) exists() bool { return t.name != "" }

func (t *tree) isTrue() bool { return strings.EqualFold(t.value, "true") }

// items reads a list, or texts between commas.
func (t *tree) items() (all []*tree) {
	for _, item := range append([]*tree{t}, t.children...) {
		if item != t && item.children != nil {
			all = append(all, item)
		}
		for text := range strings.SplitSeq(item.value, ",") {
			if text = strings.TrimSpace(text); text != "" {
				all = append(all, &tree{Place: item.Place, column: item.column, name: item.name, value: text})
			}
		}
	}
	return all
}

// texts are the values of its items.
func (t *tree) texts() (all []string) {
	for _, item := range t.items() {
		all = append(all, item.value)
	}
	return all
}
