// Package haproxy reads and writes the limits that HAProxy keeps in stick tables.
//
// The reader goes through the rules once, in HAProxy's order, with conditions in place of a request. A passage is that
// walk, a sample is what an expression may come to, and counters.go pairs the rules that count with those that compare.
package haproxy

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/draft"
	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
)

// Recognise looks for lines that only HAProxy has.
func Recognise(text string) bool {
	return config.Mentions(text, func(line string) bool {
		end := strings.IndexAny(line+" ", " \t")
		return slices.Contains([]string{"stick-table", "http-request", "tcp-request", "default_backend", "use_backend"}, line[:end]) ||
			slices.Contains([]string{"frontend", "backend"}, line[:end]) && len(strings.Fields(line)) == 2
	})
}

// reader holds what is known of the whole configuration.
type reader struct {
	draft.Draft
	open      config.Open
	tables    map[string]*table
	frontends []*proxy
	backends  []*proxy
	byName    map[string]*proxy
	// limiting has the frontends with limits, by the addresses that they listen on.
	limiting map[string]*proxy
	// globals are the lines that set variables for the whole process. With scripts, any variable may have been set.
	globals []line
	scripts bool
	// spellings has each header's name as it was first written, and lists the lines of each file that has been opened.
	spellings map[string]string
	lists     map[string][]string

	tracks  []*track
	limits  []*refusal
	denials []denial
	// ended holds for the requests that some rule answers whatever the counts.
	ended logic.Index
	// checked holds for those that some limit covers.
	checked      logic.Index
	counters     []*counter
	counterNamed map[counterName]*counter
	// unfed are thresholds on tables that nothing counts in. The other two are refusals that tell a client too little.
	unfed       []*refusal
	wrongStatus []*rule
	withoutWait *rule
	// tries has the rules that were meant to count or to refuse, and whether any request makes them do so.
	tries map[*rule]bool
	// readings counts the counters that have been read. doubted is that count at the last whose kind a limit cannot say, for lastDoubt.
	readings, doubted int
	lastDoubt         config.Note

	effort int
	fault  error
}

// Deploy translates a whole configuration, or a few pasted lines.
func Deploy(input config.Input) (*config.Deployment, error) {
	p := parser{environment: map[string]string{}}
	for _, file := range input.Files {
		if err := p.parse(file); err != nil {
			return nil, err
		}
	}
	r := &reader{
		open: input.Open, tables: map[string]*table{}, byName: map[string]*proxy{},
		spellings: map[string]string{}, lists: map[string][]string{}, tries: map[*rule]bool{}, counterNamed: map[counterName]*counter{},
	}
	for _, place := range p.continued {
		r.Trap(config.Error, place, "haproxy.continued", nil)
	}
	if r.readSections(p.sections); r.fault == nil {
		r.walkSites()
	}
	if r.fault != nil {
		return nil, r.fault
	}
	r.countAndCheck()
	r.writeDenials()
	r.findTraps()
	r.OwnTraps = config.KeyTraps
	d, err := r.Finish()
	if err == nil && len(d.Server.Limits)+len(d.Server.Unknown)+len(d.Traps) == 0 {
		return nil, config.Place{}.Fault("haproxy.no_limit")
	}
	r.noteSurroundings()
	return d, err
}

// fail keeps the first fault. Reading goes on, and its result is thrown away.
func (r *reader) fail(place config.Place, code string, pairs ...any) {
	if r.fault == nil {
		r.fault = place.Fault(code, pairs...)
	}
}

// mostEffort bounds the cases that a configuration's rules may come to.
const mostEffort = 300_000

// affords reports whether the reading can go on with this many more cases.
func (r *reader) affords(cases int, place config.Place) bool {
	if r.effort += cases; r.effort > mostEffort {
		r.fail(place, "haproxy.too_intricate")
	}
	return r.fault == nil
}

// walkSites tells frontends apart by the port in Host, since a policy knows no listening port. The main one takes the rest.
func (r *reader) walkSites() {
	sites := slices.DeleteFunc(slices.Clone(r.frontends), func(p *proxy) bool { return !r.mayLimit(p) })
	if len(sites) == 0 {
		sites = slices.DeleteFunc(slices.Clone(r.backends), func(p *proxy) bool { return !p.mayLimit })
	}
	if len(sites) == 0 {
		return
	}
	main := slices.MinFunc(sites, func(a, b *proxy) int { return a.rank() - b.rank() })
	if slices.ContainsFunc(r.frontends, func(p *proxy) bool { return p != main && p.ports != nil }) {
		r.Explanation.Add(main.Place, "haproxy.main_frontend", "name", main.title())
	}
	var others logic.Index
	r.limiting = map[string]*proxy{}
	for _, site := range sites {
		for _, address := range site.binds {
			r.limiting[address] = site
		}
	}
	taken := map[string]bool{}
	for _, port := range main.ports {
		taken[port] = true
	}
	for _, site := range sites {
		if site == main {
			continue
		}
		host, when := strings.ToLower(site.title()), logic.Test("raw_host", match.Test{Is: []string{site.title()}, IgnoreCase: true})
		if free := slices.IndexFunc(site.ports, func(port string) bool { return !taken[port] }); free >= 0 {
			port := site.ports[free]
			host, when, taken[port] = "localhost:"+port, logic.Test("raw_host", match.Test{Suffix: []string{":" + port}}), true
		}
		r.Explanation.Add(site.Place, "haproxy.other_frontend", "name", site.title(), "host", host)
		r.walkSite(site, host, others.First(when))
	}
	r.walkSite(main, "", others.Free(logic.True))
	last := len(r.Sites) - 1
	r.Sites = append(r.Sites[last:], r.Sites[:last]...)
}

func (r *reader) walkSite(frontend *proxy, host string, when *logic.Cond) {
	r.Site(frontend.title(), host, when)
	p := &passage{reader: r, frontend: frontend, proxy: frontend, entry: when, rule: &rule{}, cells: map[string]*cell{}, slots: map[string]*slot{}}
	for _, l := range r.globals {
		p.at = l.Place
		p.set("var "+l.word(1), logic.True, p.evaluate(l.word(2), logic.True))
	}
	p.walk()
}

// mayLimit looks at a frontend and at the backends that it names.
func (r *reader) mayLimit(frontend *proxy) bool {
	limits := func(p *proxy) bool { return p != nil && p.mayLimit }
	return frontend.mayLimit || slices.ContainsFunc(frontend.rules, func(rule *rule) bool {
		name := rule.word(1)
		return rule.phase >= switching && (limits(r.byName[name]) || isWorkedOut(name) && slices.ContainsFunc(r.backends, limits))
	})
}

// isWorkedOut reports whether a backend's name is not there to be read.
func isWorkedOut(name string) bool {
	_, unset := config.Unset(name)
	return unset || strings.Contains(name, "%")
}

// rank is lowest for the frontend that an API's callers most likely reach.
func (p *proxy) rank() int {
	return slices.Index([]bool{slices.Contains(p.ports, "443"), p.hasTLS, slices.Contains(p.ports, "80"), true}, true)
}

func (p *proxy) title() string { return cmp.Or(p.name, "default") }
