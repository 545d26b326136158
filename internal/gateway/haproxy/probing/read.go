// Package probing reads the limits that HAProxy keeps in stick tables.
package probing

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

// Recognise looks for lines that only HAProxy has.
func Recognise(text string) bool {
	return config.Mentions(text, func(line string) bool {
		end := strings.IndexAny(line+" ", " \t")
		return slices.Contains([]string{"stick-table", "http-request", "tcp-request", "default_backend", "use_backend"}, line[:end]) ||
			slices.Contains([]string{"frontend", "backend"}, line[:end]) && len(strings.Fields(line)) == 2
	})
}

type file struct {
	config.Reading
	tables map[string]*table
	// variables holds what set-var last put in each.
	variables map[string][]call
	frontends []*proxy
	backends  []*proxy
	byName    map[string]*proxy
	// reached holds the backends that some site's requests get to.
	reached map[*proxy]bool
	// checksForKey is set where some rule tests whether a request has a key.
	checksForKey bool
}

// Read takes a whole configuration or a few pasted lines.
func Read(text string, _ config.Open) (*config.Reading, error) {
	f := &file{tables: map[string]*table{}, variables: map[string][]call{}, byName: map[string]*proxy{}, reached: map[*proxy]bool{}}
	sections, err := parseSections(text, &f.Remarks)
	if err != nil {
		return nil, err
	}
	for _, s := range sections {
		if err := f.define(s); err != nil {
			return nil, err
		}
	}
	if err := f.readProxies(sections); err != nil {
		return nil, err
	}
	for _, frontend := range f.frontends {
		if err := f.survey(frontend, nil); err != nil {
			return nil, err
		}
	}
	return &f.Reading, f.surveyUnreached()
}

// define collects tables and variables, which may be used before they are defined.
func (f *file) define(s *section) (err error) {
	for _, l := range s.lines {
		switch keyword := l.keyword(0); {
		case keyword == "stick-table":
			f.tables[s.name], err = parseTable(l, s.name)
		case keyword == "table" && s.kind == "peers":
			f.tables[s.name+"/"+l.word(1)], err = parseTable(l, l.word(1))
		case keyword == ".if":
			f.Unmodelled.Add(l.Place, "haproxy.conditional_block")
		}
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(l.words, func(word string) bool { return strings.HasPrefix(word, "set-var(") }); i >= 0 {
			f.variables[parseCalls(l.words[i])[0].arg(0)] = parseCalls(l.word(i + 1))
		}
	}
	return nil
}

// expression reads a sample expression, with a variable replaced by what it was set to.
func (f *file) expression(text string) (calls []call, viaVariable bool) {
	calls = parseCalls(text)
	if value := f.variables[calls[0].arg(0)]; calls[0].name == "var" && value != nil {
		return slices.Concat(value, calls[1:]), true
	}
	return calls, false
}

// counterIn finds a counter among the calls of an expression, or of the variables that they name.
func (f *file) counterIn(calls []call) string {
	for _, c := range calls {
		for _, step := range append([]call{c}, f.variables[c.arg(0)]...) {
			if parts := counterFetch.FindStringSubmatch(step.name); parts != nil {
				return parts[2]
			}
		}
	}
	return ""
}

func (f *file) readProxies(sections []*section) error {
	latest := &section{}
	named := map[string]*section{}
	for _, s := range sections {
		if s.kind == "defaults" {
			if len(s.lines) > maxDefaults {
				return s.Fault("haproxy.long_defaults", "most", maxDefaults)
			}
			latest, named[s.name] = s, s
		}
		if s.kind != "frontend" && s.kind != "backend" && s.kind != "listen" {
			continue
		}
		defaults := latest
		if s.from != "" {
			defaults = cmp.Or(named[s.from], &section{})
		}
		p, err := f.newProxy(s, defaults)
		if err != nil {
			return err
		}
		if s.kind != "backend" {
			f.frontends = append(f.frontends, p)
		}
		if s.kind != "frontend" {
			f.backends, f.byName[p.name] = append(f.backends, p), p
		}
	}
	return nil
}

// maxDefaults bounds the lines that every proxy reads again.
const maxDefaults = 200

// surveyUnreached makes a site of each backend that has limits and is chosen by something else than a path, such as a host.
func (f *file) surveyUnreached() error {
	senders := map[string]*proxy{}
	for _, frontend := range slices.Backward(f.frontends) {
		for _, r := range frontend.rules {
			if r.phase >= switching {
				senders[r.word(1)] = frontend
			}
		}
	}
	for _, backend := range f.backends {
		limits := slices.ContainsFunc(backend.rules, func(r *rule) bool { return r.condition.thresholds() != nil })
		if f.reached[backend] || backend.kind == "listen" || !limits {
			continue
		}
		if err := f.survey(cmp.Or(senders[backend.name], &proxy{}), backend); err != nil {
			return err
		}
	}
	return nil
}
