package logic

import (
	"maps"
	"regexp/syntax"
	"slices"
	"strings"
)

// pins say how some values must start for a condition to hold: with one of the listed texts, in lower case.
// A text that is the whole value ends in a zero. Under a name with a final $, the value is read backwards.
type pins map[string][]string

const mostPinned = 64

func (c *Cond) pinned() pins {
	if c.pins != nil {
		return c.pins
	}
	c.pins = pins{}
	switch {
	case c.kind == test && c.isSingle() && c.Test.Present == nil && length(&c.Test) <= mostPinned:
		c.pinTest()
	case c.kind == allOf:
		for _, part := range c.parts {
			for name, starts := range part.pinned() {
				if known := c.pins[name]; known == nil || len(starts[0]) > len(known[0]) {
					c.pins[name] = starts
				}
			}
		}
	case c.kind == anyOf && len(c.parts) <= mostPinned:
		maps.Copy(c.pins, c.parts[0].pinned())
		for _, part := range c.parts[1:] {
			for name, starts := range c.pins {
				if c.pins[name] = slices.Concat(starts, part.pinned()[name]); part.pinned()[name] == nil {
					delete(c.pins, name)
				}
			}
		}
	}
	return c.pins
}

func (c *Cond) pinTest() {
	t := &c.Test
	var starts, ends []string
	for _, text := range t.Is {
		starts, ends = append(starts, strings.ToLower(text)+"\x00"), append(ends, backwards(text)+"\x00")
	}
	for _, text := range t.Prefix {
		starts = append(starts, strings.ToLower(text))
	}
	for _, text := range t.Suffix {
		ends = append(ends, backwards(text))
	}
	for _, pattern := range t.Pattern {
		start, end := fixedEnds(pattern)
		starts, ends = append(starts, strings.ToLower(start)), append(ends, backwards(end))
	}
	for name, texts := range map[string][]string{c.Ref: starts, c.Ref + "$": ends} {
		if len(texts) == length(t) && !slices.Contains(texts, "") {
			c.pins[name] = texts
		}
	}
}

func backwards(text string) string {
	letters := []byte(strings.ToLower(text))
	slices.Reverse(letters)
	return string(letters)
}

// fixedEnds gives the texts with which everything that a pattern matches starts and ends.
func fixedEnds(pattern string) (start, end string) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || parsed.Op != syntax.OpConcat {
		return "", ""
	}
	parts, last := parsed.Sub, len(parsed.Sub)-1
	if parts[0].Op == syntax.OpBeginText && parts[1].Op == syntax.OpLiteral {
		start = string(parts[1].Rune)
	}
	if parts[last].Op == syntax.OpEndText && parts[last-1].Op == syntax.OpLiteral {
		end = string(parts[last-1].Rune)
	}
	return start, end
}

// apart reports whether some value cannot start in both ways.
func (p pins) apart(other pins) bool {
	for name, starts := range p {
		if other[name] != nil && every(starts, func(a string) bool {
			return every(other[name], func(b string) bool { return !strings.HasPrefix(a, b) && !strings.HasPrefix(b, a) })
		}) {
			return true
		}
	}
	return false
}

// Index is a list of conditions that finds those which may overlap another, without trying them all.
type Index struct {
	Conds   []*Cond
	shelves map[string]*shelf
	// upTo holds, at each place, for the requests that meet any condition so far. listed counts the overlaps that Free has spelled out.
	upTo   []*Cond
	listed int
}

// shelf files places by their pins of one value. below has them under every shorter start, and loose has those without any.
type shelf struct {
	at, below map[string][]int
	loose     []int
}

const mostShelves = 12

// Add puts a condition last.
func (x *Index) Add(c *Cond) {
	if x.shelves == nil {
		x.shelves = map[string]*shelf{}
	}
	place := len(x.Conds)
	for _, name := range slices.Sorted(maps.Keys(c.pinned())) {
		if x.shelves[name] == nil && len(x.shelves) < mostShelves {
			x.shelves[name] = &shelf{map[string][]int{}, map[string][]int{}, firstPlaces(place)}
		}
	}
	for name, s := range x.shelves {
		if c.pinned()[name] == nil {
			s.loose = append(s.loose, place)
		}
		for _, start := range c.pinned()[name] {
			s.at[start] = append(s.at[start], place)
			for n := 1; n < len(start); n++ {
				s.below[start[:n]] = append(s.below[start[:n]], place)
			}
		}
	}
	x.Conds = append(x.Conds, c)
}

func firstPlaces(count int) []int {
	places := make([]int, count)
	for i := range places {
		places[i] = i
	}
	return places
}

// Near lists in order the places of the conditions that may overlap c. Some of them may not.
func (x *Index) Near(c *Cond) []int {
	if len(c.pinned()) == 0 {
		return firstPlaces(len(x.Conds))
	}
	var best [][]int
	fewest := len(x.Conds)
	for name, starts := range c.pinned() {
		s := x.shelves[name]
		if s == nil {
			continue
		}
		lists, count := [][]int{s.loose}, 0
		for _, start := range starts {
			lists = append(lists, s.below[start])
			for n := range len(start) {
				lists = append(lists, s.at[start[:n+1]])
			}
		}
		for _, list := range lists {
			count += len(list)
		}
		if count < fewest {
			best, fewest = lists, count
		}
	}
	if best == nil {
		best = [][]int{firstPlaces(len(x.Conds))}
	}
	places := slices.Concat(best...)
	slices.Sort(places)
	return slices.DeleteFunc(slices.Compact(places), func(i int) bool { return c.pinned().apart(x.Conds[i].pinned()) })
}

// Free holds when c does, and no condition of the list.
func (x *Index) Free(c *Cond) *Cond {
	if c == False {
		return c
	}
	near := x.Near(c)
	// Where many rules each overlap many others, naming them all each time would grow with the square of their number.
	if x.listed += len(near); len(near) > 8 && x.listed > 200+8*len(x.Conds) {
		return Without(c, x.anySoFar())
	}
	others := make([]*Cond, len(near))
	for i, place := range near {
		others[i] = x.Conds[place]
	}
	return Without(c, others...)
}

func (x *Index) anySoFar() *Cond {
	for len(x.upTo) < len(x.Conds) {
		next := x.Conds[len(x.upTo)]
		if len(x.upTo) > 0 {
			next = Or(x.upTo[len(x.upTo)-1], next)
		}
		if next.size > 0 {
			next = compound(sealed, next)
		}
		x.upTo = append(x.upTo, next)
	}
	return x.upTo[len(x.upTo)-1]
}

// First is for lists of which the first that holds wins. It adds c, and gives the requests that c wins.
func (x *Index) First(c *Cond) *Cond {
	wins := x.Free(c)
	if wins != False {
		x.Add(c)
	}
	return wins
}
