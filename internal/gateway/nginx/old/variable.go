package old

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/route"
)

// A value is text in which what depends on the request stands as its variable's name between two marks.
const mark = "\x00"

const (
	addressValue = mark + "remote_addr" + mark
	// networkValue is what a map makes of an address by cutting off its last number.
	networkValue = mark + "network" + mark
	maxValue     = 2000
)

var (
	variableName = regexp.MustCompile(`\$(\w+|\{\w+\})`)
	pathValues   = []string{mark + "uri" + mark, mark + "document_uri" + mark, mark + "request_uri" + mark}
)

// table is a map or a geo block.
type table struct {
	config.Place
	isGeo            bool
	source, fallback string
	entries          []*entry
	byText           map[string]*entry
}

// entry is a line of a table. What its test means depends on the table's source, so each reading is kept.
type entry struct {
	config.Place
	test, value string
	expression  *regexp.Regexp
	isRegexp    bool
	routes      []route.Route
	addresses   config.Range
}

func parseTable(d *directive) (name string, t *table) {
	t = &table{Place: d.Place, isGeo: d.keyword() == "geo", source: "$remote_addr", byText: map[string]*entry{}}
	if len(d.args) > 1 {
		t.source = d.arg(0)
	}
	for _, line := range d.block {
		switch {
		case line.name == "default":
			t.fallback = line.arg(0)
		case len(line.args) == 1 && !(t.isGeo && line.name == "proxy"):
			t.entries = append(t.entries, parseEntry(line))
			t.byText[line.keyword()] = t.entries[len(t.entries)-1]
		}
	}
	return strings.ToLower(strings.TrimPrefix(d.arg(len(d.args)-1), "$")), t
}

func parseEntry(line *directive) *entry {
	e := &entry{Place: line.Place, value: line.arg(0)}
	e.test, e.isRegexp = strings.CutPrefix(line.name, "~")
	if !e.isRegexp {
		e.addresses, _ = config.ParseRange(e.test, e.Place)
		if r, ok := route.Literal(e.test, route.Exact); ok {
			e.routes = []route.Route{r}
		}
		return e
	}
	e.test = strings.TrimPrefix(e.test, "*")
	e.routes, _ = route.FromRegexp(e.test)
	e.expression, _ = regexp.Compile(e.test)
	return e
}

// resolver works out the zones' keys for one probe.
type resolver struct {
	tables map[string]*table
	probe  config.Probe
	// special follows a table's first entry, and not its default, where it tests what a scenario does not have.
	special bool
	values  map[string]string
	// met collects the routes and ranges that the tables test, if it is not nil.
	met     *config.Distinctions
	remarks *config.Remarks
}

func (r *resolver) expand(text string) string {
	expanded := variableName.ReplaceAllStringFunc(text, func(name string) string {
		return r.variable(strings.ToLower(strings.Trim(name, "${}")))
	})
	return expanded[:min(len(expanded), maxValue)]
}

func (r *resolver) variable(name string) string {
	if value, known := r.values[name]; known {
		return value
	}
	if name == "binary_remote_addr" {
		return addressValue
	}
	// Set first, so that a table that names itself comes to an end.
	r.values[name] = mark + name + mark
	if t := r.tables[name]; t != nil && len(r.values) < maxTables {
		r.values[name] = r.lookUp(t)
	}
	return r.values[name]
}

// maxTables is how many variables one request's keys may pass through.
const maxTables = 200

func (r *resolver) lookUp(t *table) string {
	source := r.expand(t.source)
	var found *entry
	switch {
	case !strings.Contains(source, mark):
		found = t.byValue(source)
	case slices.Contains(pathValues, source):
		found = r.byPath(t)
	case source == addressValue && t.cutsAddress():
		return networkValue
	case source == addressValue || t.isGeo:
		found = r.byAddress(t)
	default:
		found = r.byGuess(t, source)
	}
	if r.met != nil {
		// Another probe may take another entry, whose value has tables of its own.
		for _, e := range t.entries {
			r.expand(e.value)
		}
		r.expand(t.fallback)
	}
	if found == nil {
		return r.expand(t.fallback)
	}
	return r.expand(found.value)
}

func (t *table) byValue(value string) *entry {
	if e := t.byText[strings.ToLower(value)]; e != nil {
		return e
	}
	for _, e := range t.entries {
		if e.expression != nil && e.expression.MatchString(value) {
			return e
		}
	}
	return nil
}

func (r *resolver) byPath(t *table) (found *entry) {
	for _, e := range t.entries {
		if r.met != nil {
			r.met.Routes = append(r.met.Routes, e.routes...)
		}
		if e.routes == nil {
			r.remarks.Unmodelled.Add(e.Place, "nginx.entry_unread")
		} else if route.AnyMatches(e.routes, r.probe.Path) && (found == nil || !e.isRegexp) {
			found = e
		}
	}
	return found
}

func (r *resolver) byAddress(t *table) (found *entry) {
	for _, e := range t.entries {
		if !e.addresses.IsValid() {
			r.remarks.Unmodelled.Add(e.Place, "nginx.entry_unread")
			continue
		}
		if !t.isGeo && !e.addresses.IsSingleIP() {
			r.remarks.Traps.Add(e.Place, "nginx.range_in_map")
			continue
		}
		if r.met != nil {
			r.met.Ranges = append(r.met.Ranges, e.addresses)
		}
		holds := e.addresses.Contains(r.probe.Address) || e.addresses.Prefix == everyone && !r.probe.Address.IsValid()
		if holds && (found == nil || e.addresses.Bits() >= found.addresses.Bits()) {
			found = e
		}
	}
	return found
}

var everyone = netip.MustParsePrefix("0.0.0.0/0")

// cutsAddress tries the table on an address, to see whether it keeps the first three numbers.
func (t *table) cutsAddress() bool {
	const address, network = "198.51.100.7", "198.51.100"
	e := t.byValue(address)
	if e == nil || e.expression == nil {
		return false
	}
	value := e.expression.ExpandString(nil, e.value, address, e.expression.FindStringSubmatchIndex(address))
	return strings.Contains(string(value), network) && !strings.Contains(string(value), address)
}

// byGuess is for a table on a method, a header or the like. Its tests may be secrets, and are never repeated.
func (r *resolver) byGuess(t *table, source string) *entry {
	isPresence := func(e *entry) bool {
		return e.test == "" || e.isRegexp && slices.Contains([]string{"^$", ".", ".+", "^.+$"}, e.test)
	}
	particular := slices.IndexFunc(t.entries, func(e *entry) bool { return !isPresence(e) && e.value != t.fallback })
	names := "$" + strings.Join(variablesIn(source), ", $")
	switch {
	case particular >= 0 && r.special:
		r.remarks.Unmodelled.Add(t.Place, "nginx.map_first", "variable", names)
		return t.entries[particular]
	case particular >= 0:
		r.remarks.Unmodelled.Add(t.Place, "nginx.map_default", "variable", names)
	}
	// A scenario's callers send their keys.
	if sent := slices.IndexFunc(t.entries, func(e *entry) bool { return isPresence(e) && e.test != "" && e.test != "^$" }); sent >= 0 {
		return t.entries[sent]
	}
	return nil
}

func variablesIn(value string) (names []string) {
	for i, part := range strings.Split(value, mark) {
		if i%2 == 1 && !slices.Contains(names, part) {
			names = append(names, part)
		}
	}
	return names
}
