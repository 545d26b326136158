package haproxy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
)

// track is the requests that a track-sc rule ties to an entry of a table, under one kind of key.
type track struct {
	key
	rule     *rule
	table    *table
	frontend *proxy
	// tied is where that happens, and counted where the request is added to the entry's http_req counters.
	tied, counted draft.Step
	// keyless holds for the requests that came to the rule without the key.
	keyless *logic.Cond
	// until is set where the rule leaves out callers that are past a threshold.
	until *threshold
}

// slot is one of a request's sticky counters, sc0 and so on. The first rule that fills it keeps it.
type slot struct {
	// before is the frontend's slot, where this is a backend's.
	before *slot
	owner  *passage
	index  logic.Index
	tracks []*track
}

func (p *passage) tableNamed(name string) *table {
	t := p.tables[cmp.Or(name, p.proxy.name)]
	switch {
	case t == nil:
		p.fail(p.at, "haproxy.no_table", "table", cmp.Or(name, p.proxy.title()))
		return &table{}
	case t.unset != "":
		p.fail(t.Place, "haproxy.needs_value", "name", t.unset)
	}
	return t
}

func (p *passage) track(r *rule) {
	number, t := strings.TrimPrefix(r.action, "track-sc"), p.tableNamed(r.after("table"))
	if p.slots[number] == nil || p.slots[number].owner != p {
		p.slots[number] = &slot{before: p.slots[number], owner: p}
	}
	s := p.slots[number]
	written := p.condition(r)
	when, until := withoutThreshold(written)
	reached := p.reaching(when)
	terms := p.evaluate(r.word(1), reached)
	if first := parseCalls(r.word(1))[0]; first.name == "var" && len(terms) == 0 && p.cells["var "+first.arg(0)] == nil {
		p.Trap(config.Error, r.Place, "haproxy.unset_variable", nil, "name", first.arg(0))
	}
	for _, v := range terms {
		k := p.keyOf(v, t)
		// A slot need only tell the requests that are still here apart, which keeps its conditions short.
		wanted := p.allowed.Free(logic.And(when, k.when).Frozen())
		if s.before != nil {
			wanted = s.before.index.Free(wanted)
		}
		own := s.index.Free(wanted)
		tied := p.reaching(own)
		if p.tries[r] = p.tries[r] || logic.Possible(tied) || !logic.Certain(logic.And(reached, k.when)); !logic.Possible(tied) {
			continue
		}
		added := &track{key: k, rule: r, table: t, frontend: p.frontend, tied: p.step(tied), until: until}
		added.when, added.keyless = own, logic.Without(reached, terms.holds().Frozen())
		s.index.Add(logic.And(written, p.allowed.Free(k.when)).Frozen())
		s.tracks, p.tracks, p.waiting = append(s.tracks, added), append(p.tracks, added), append(p.waiting, added)
		p.enter(added)
	}
	if r.phase > content {
		p.countRequests()
	}
}

// withoutThreshold takes apart a condition that holds only for callers who are not past one threshold.
func withoutThreshold(when *logic.Cond) (*logic.Cond, *threshold) {
	clauses, _ := when.Clauses()
	var ways []*logic.Cond
	var past *logic.Cond
	for _, clause := range clauses {
		if clause.Holding != nil || len(clause.Failing) > 1 || past != nil && clause.Failing != nil {
			return when, nil
		} else if clause.Failing != nil {
			past = clause.Failing[0]
		}
		ways = append(ways, clause.When)
	}
	if past == nil {
		return when, nil
	}
	return logic.Or(ways...), new(past.State.(threshold))
}

// enter adds a track to its table. A request that is tracked twice in one entry counts twice, which a limit cannot say.
func (p *passage) enter(added *track) {
	t := added.table
	for _, place := range t.index.Near(added.tied.When) {
		other := t.tracks[place]
		if other.rule.action == added.rule.action || other.hash != added.hash || !p.affords(1, p.at) {
			continue
		}
		if both := logic.And(other.tied.When, added.tied.When); other.kind() == added.kind() {
			p.CannotTell(both, draft.Say(p.at, "haproxy.tracked_twice", "table", t.name))
		} else if logic.Possible(both) {
			t.mixed = true
		}
	}
	t.index.Add(added.tied.When)
	t.tracks = append(t.tracks, added)
}

// kind tells apart keys that are taken never to be equal in a table of text.
func (t *track) kind() string {
	switch {
	case t.table.keyType == "ip" || t.table.keyType == "ipv6":
		return ""
	case t.from.kind == constant:
		return t.by[0]
	}
	return fmt.Sprint(t.from.isAddress)
}

func (p *passage) countRequests() {
	for _, t := range p.waiting {
		t.counted = p.step(p.gone.Free(t.tied.When))
		t.counted.Place = t.tied.Place
	}
	p.waiting = nil
}

// reading is a counter's value at one point on a request's way.
type reading struct {
	table   *table
	counter string
	key     key
	// track is set where the entry is the one in a slot. Otherwise it is looked up by the key.
	track *track
	order int
	phase phase
}

// threshold holds where a reading is above a number.
type threshold struct {
	*reading
	most int64
}

func (v term) over(most int64) *logic.Cond {
	if most < 0 || most > endless/2 {
		return logic.Of(most < 0)
	}
	return logic.Stateful(threshold{v.reading, most}, v.doubt, fmt.Sprint(v.reading.order, " ", most))
}

var counterFetch = regexp.MustCompile(`^(sc\d*|src)_((?:http|conn|sess|bytes|kbytes|gpc|get|inc|clr|glitch)\w*|tracked|trackers)$`)

// fetchCounter reads such as sc_http_req_rate(0), sc1_conn_cur(table) or src_http_req_rate.
func (p *passage) fetchCounter(c call, start, counter string, within *logic.Cond) (s sample) {
	number, args := strings.TrimPrefix(start, "sc"), c.args
	if slices.Contains([]string{"get_gpc", "inc_gpc", "clr_gpc", "get_gpt", "gpc_rate"}, counter) {
		args = args[min(1, len(args)):]
	}
	if number == "" && len(args) > 0 {
		number, args = args[0], args[1:]
	}
	named := call{args: args}.arg(0)
	if p.readings++; start == "src" {
		for _, v := range p.source(within) {
			s = append(s, p.lookUp(v, p.tableNamed(named), counter)...)
		}
		return s
	}
	for filled := p.slots[number]; filled != nil; filled = filled.before {
		for _, place := range filled.index.Near(within) {
			t := filled.tracks[place]
			read := &reading{table: t.table, counter: counter, key: t.key, track: t}
			if named != "" && p.tableNamed(named) != t.table {
				read.table, read.track = p.tableNamed(named), nil
			}
			s = append(s, p.counterTerm(read).only(t.when))
		}
	}
	if !p.affords(len(s), p.at) {
		return nil
	}
	return s
}

// lookUp reads the entry whose key is a term.
func (p *passage) lookUp(v term, t *table, counter string) sample {
	k := p.keyOf(v, t)
	found := p.counterTerm(&reading{table: t, counter: counter, key: k}).only(k.when)
	if found.kind == count {
		found.several = v.several
	}
	return sample{found}
}

func (p *passage) counterTerm(read *reading) term {
	p.readings++
	read.order, read.phase = p.Next(), p.rule.phase
	_, isModelled := algorithms[read.counter]
	_, isStored := read.table.periods[read.counter]
	switch {
	case read.counter == "tracked":
		return numberOf(1)
	case strings.HasPrefix(read.counter, "inc_gpc"):
		// This is how a rule marks a caller as it refuses. What it gives is at least one.
		marked := p.opaque("haproxy.ban")
		marked.kind, marked.several = tally, marked.unknown("again")
		return marked
	case !isModelled:
		code := "haproxy.counter"
		if strings.Contains(read.counter, "gp") {
			code = "haproxy.ban"
		}
		v := p.opaque(code, "counter", read.counter)
		p.doubted, p.lastDoubt = p.readings, v.doubt
		return v
	case !isStored:
		return numberOf(0).only(logic.False)
	}
	v := p.opaque("haproxy.other_action")
	v.kind, v.reading, v.sign, v.isNumber = count, read, 1, true
	return v
}
