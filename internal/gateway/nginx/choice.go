package nginx

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/sorting"
)

// choice is a list of conditions of which the first that holds is taken, as with servers, locations and a map's entries.
// The last always holds.
type choice struct {
	name   string
	conds  []*cond
	labels []string
	// apart is how many of the first arms are known to have no request in common.
	apart int
	// earlier and later list, for each arm, the others that one request can meet along with it.
	earlier, later [][]int
	// taken is the label of the arm that is taken, for where plain conditions would be long.
	taken *value
}

// ignored stands for an arm whose requests may fall either way.
var ignored = &cond{id: 5}

// lead is a test that a condition needs, or nil.
func (c *cond) lead() *cond {
	if first := c.conjuncts(); len(first) > 0 && first[0].kind == isTest {
		return first[0]
	}
	return nil
}

// findOverlaps looks lists of texts up in an index, so that thousands of hosts or exact paths cost little.
func (ch *choice) findOverlaps() {
	if ch.earlier != nil {
		return
	}
	ch.earlier, ch.later = make([][]int, len(ch.conds)), make([][]int, len(ch.conds))
	leads, listing := make([]*cond, len(ch.conds)), map[string][]int{}
	var all, unlisted []int
	var subject identity
	for i, c := range ch.conds {
		lead, rivals := c.lead(), all
		if leads[i] = lead; lead != nil && subject == 0 {
			subject = lead.subject.id
		}
		if lead != nil && lead.subject.id == subject && lead.against.isList() {
			rivals = slices.Clone(unlisted)
			for _, text := range lead.against.is {
				text = strings.ToLower(text)
				rivals, listing[text] = append(rivals, listing[text]...), append(listing[text], i)
			}
			slices.Sort(rivals)
			rivals = slices.Compact(rivals)
		} else {
			unlisted = append(unlisted, i)
		}
		if i < ch.apart {
			rivals = nil
		}
		for _, j := range rivals {
			apart := lead != nil && leads[j] != nil && lead.subject.id == leads[j].subject.id && lead.against.excludes(leads[j].against)
			if !apart && j != i {
				ch.earlier[i], ch.later[j] = append(ch.earlier[i], j), append(ch.later[j], i)
			}
		}
		all = append(all, i)
	}
}

// mostExceptions is how many exceptions a limit's condition may spell out before the choice becomes a named value.
const mostExceptions = 24

// when is the condition that the arm which is taken has its own condition hold. Arms that are left out have never.
// shared says that many such conditions will be written, so that each had better be short.
func (ch *choice) when(then map[int]*cond, shared bool) *cond {
	ch.findOverlaps()
	type group struct{ arms, exceptions, then []*cond }
	var groups []*group
	alike, spelled := map[identity]*group{}, 0
	for _, i := range sorting.Sorted(maps.Keys(then), cmp.Compare) {
		if then[i] == ignored || then[i] == never || ch.fallsThrough(i, then) {
			continue
		}
		var exceptions []*cond
		id := then[i].id
		for _, j := range ch.earlier[i] {
			if other := then[j]; other == nil || other != always && other != ignored && other.id != then[i].id {
				exceptions, id = append(exceptions, ch.conds[j]), id.and(identity(j))
			}
		}
		if alike[id] == nil {
			alike[id] = &group{exceptions: exceptions, then: []*cond{then[i]}}
			groups, spelled = append(groups, alike[id]), spelled+len(exceptions)
		}
		alike[id].arms = append(alike[id].arms, ch.conds[i])
		if spelled > mostExceptions && (shared || len(groups) > 2) {
			return ch.byLabel(then)
		}
	}
	alternatives := make([]*cond, len(groups))
	for i, g := range groups {
		alternatives[i] = allOf(anyOf(g.arms...), not(anyOf(g.exceptions...)), g.then[0])
	}
	return anyOf(alternatives...)
}

// fallsThrough reports whether an arm can be left out, because the later ones do the same with all of its requests.
func (ch *choice) fallsThrough(i int, then map[int]*cond) bool {
	for _, j := range ch.later[i] {
		if then[j] == nil || then[j].id != then[i].id {
			return false
		}
		c, lead := ch.conds[j], ch.conds[i].lead()
		if c == always || c.kind == isTest && lead != nil && c.subject.id == lead.subject.id && c.against.covers(lead.against) {
			return true
		}
	}
	return false
}

func (ch *choice) byLabel(then map[int]*cond) *cond {
	if ch.taken == nil {
		labels, seen := make([]*value, len(ch.conds)), map[string]bool{}
		for i := range labels {
			label := strconv.Itoa(i + 1)
			if ch.labels != nil {
				label = ch.labels[i]
			}
			if seen[label] {
				label += " #" + strconv.Itoa(i+1)
			}
			labels[i], seen[label] = literal(label), true
		}
		ch.taken = ch.giving(labels)
	}
	var order []*cond
	labels := map[identity][]string{}
	for _, i := range sorting.Sorted(maps.Keys(then), cmp.Compare) {
		if c := then[i]; c != ignored && c != never {
			if labels[c.id] == nil {
				order = append(order, c)
			}
			labels[c.id] = append(labels[c.id], ch.taken.parts[i].text)
		}
	}
	for i, c := range order {
		order[i] = allOf(tested(ch.taken, equals(labels[c.id]...)), c)
	}
	return anyOf(order...)
}

// outcome is one thing that can come of a request. Exactly one field is set.
type outcome struct {
	use    *use
	doubt  *doubt
	site   *site
	answer answer
	// denied is the status with which a request is turned away at any rate.
	denied int64
}

// outcomes says for which requests each of them holds.
type outcomes map[outcome]*cond

// add joins more outcomes to these, for the requests for which a condition holds.
func (all outcomes) add(when *cond, more outcomes) outcomes {
	for o, c := range more {
		if c = allOf(when, c); all[o] != nil {
			c = anyOf(all[o], c)
		}
		if c != never {
			all[o] = c
		}
	}
	return all
}

// decide gives the outcomes of a choice from those of each arm.
func (ch *choice) decide(each []outcomes) outcomes {
	if len(each) == 1 {
		return each[0]
	}
	arms := map[outcome]map[int]*cond{}
	for i, some := range each {
		for o, c := range some {
			if arms[o] == nil {
				arms[o] = map[int]*cond{}
			}
			arms[o][i] = c
		}
	}
	all := make(outcomes, len(arms))
	for o, then := range arms {
		if c := ch.when(then, len(arms) > 8); c != never {
			all[o] = c
		}
	}
	return all
}

// fork is a choice that is made as a request's way through a configuration is followed.
type fork struct {
	choice
	each []outcomes
}

// on adds an arm, and reports whether it takes all the requests that are left. follow is called only if some can reach it.
func (f *fork) on(c *cond, follow func() outcomes) (last bool) {
	if c != never && !f.closed() {
		f.conds, f.each = append(f.conds, c), append(f.each, follow())
	}
	return f.closed()
}

func (ch *choice) closed() bool { return len(ch.conds) > 0 && ch.conds[len(ch.conds)-1] == always }

// otherwise adds the last arm, and gives the outcomes.
func (f *fork) otherwise(follow func() outcomes) outcomes {
	f.on(always, follow)
	return f.decide(f.each)
}
