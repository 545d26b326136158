package probing

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/route"
)

// test is one line of an ACL. It is about the path, about the address, or has the same truth for every probe.
type test struct {
	config.Place
	routes []route.Route
	ranges []config.Range
	truth  truth
	// unread is the code of a note on what it tests besides.
	unread string
}

// threshold is a counter being over a number.
type threshold struct {
	counter string
	most    int64
	// slot is the tracked entry that it reads. Without one it looks in table.
	slot, table string
}

var (
	counterFetch = regexp.MustCompile(`^(?:sc(\d*)|src|table)_(\w+)$`)
	// loadFetch is HAProxy's own figures for a whole frontend or backend.
	loadFetch   = regexp.MustCompile(`^(fe|be|srv)_(req_rate|sess_rate|conn)$`)
	pathFetches = map[string]string{
		"path": "str", "path_beg": "beg", "path_reg": "reg", "url": "str", "url_beg": "beg", "url_reg": "reg",
	}
	localhost, _ = config.ParseRange("127.0.0.0/8", config.Place{})
	predefined   = map[string][]*test{
		"TRUE": {{truth: truth{kind: always}}}, "HTTP": {{truth: truth{kind: always}}}, "FALSE": {{}},
		"LOCALHOST": {{ranges: []config.Range{localhost}}},
	}
)

// options are what stands between an ACL's fetch and its values.
type options struct {
	method            string
	anyCase, fromFile bool
	values            []string
}

func parseOptions(words []string) (o options) {
	for i := 0; i < len(words); i++ {
		switch words[i] {
		case "-m":
			i++
			o.method = line{words: words}.keyword(i)
		case "-f":
			i++
			o.fromFile = true
		case "-i":
			o.anyCase = true
		case "-n", "-M", "--":
		default:
			o.values = append(o.values, words[i])
		}
	}
	return o
}

func (p *proxy) parseTest(l line) (*test, error) {
	calls, _ := p.file.expression(l.word(0))
	fetch, last := calls[0], calls[len(calls)-1]
	o := parseOptions(l.words[min(1, len(l.words)):])
	t := &test{Place: l.Place, truth: truth{kind: unknown}}
	switch {
	case counterFetch.MatchString(last.name) && last.name != "src_port" && !strings.HasPrefix(last.name, "src_is"):
		return t, t.readCounter(last, o, p.name)
	case loadFetch.MatchString(fetch.name):
		t.truth.counter = fetch.name
	case len(calls) > 1:
		t.truth.counter = p.file.counterIn(calls)
	case pathFetches[fetch.name] != "":
		t.readPaths(cmp.Or(o.method, pathFetches[fetch.name]), o)
	case fetch.name == "src" || strings.HasSuffix(fetch.name, "hdr_ip") && o.method != "found":
		t.readRanges(o)
	case o.method == "found" && slices.Contains(headerFetches, fetch.name) && isIdentity(fetch.arg(0)):
		t.truth.kind, p.file.checksForKey = always, true
	}
	return t, nil
}

// isIdentity reports whether a header is of the kind that a scenario's callers all send.
func isIdentity(header string) bool {
	header = strings.ToLower(header)
	return slices.ContainsFunc([]string{"key", "token", "authorization", "account"}, func(word string) bool {
		return strings.Contains(header, word)
	})
}

func (t *test) readPaths(method string, o options) {
	if o.fromFile || method != "str" && method != "beg" && method != "reg" {
		return
	}
	var routes []route.Route
	for _, value := range o.values {
		more, ok := pathRoutes(method, value)
		if !ok {
			return
		}
		routes = append(routes, more...)
	}
	t.routes, t.truth.kind = routes, never
	if o.anyCase {
		t.unread = "gateway.any_case"
	}
}

func pathRoutes(method, value string) ([]route.Route, bool) {
	if method == "reg" {
		return route.FromRegexp(value)
	}
	r, ok := route.Literal(value, map[string]route.Tail{"str": route.Exact, "beg": route.Prefix}[method])
	return []route.Route{r}, ok
}

func (t *test) readRanges(o options) {
	t.truth.kind = never
	complete := !o.fromFile
	for _, value := range o.values {
		r, ok := config.ParseRange(value, t.Place)
		if complete = complete && ok; ok {
			t.ranges = append(t.ranges, r)
		}
	}
	if !complete {
		t.unread = "haproxy.addresses_unread"
	}
}

// comparisons say how each operator relates to "over the number plus shift".
var comparisons = map[string]struct {
	kind  kind
	shift int64
}{"gt": {over, 0}, "ge": {over, -1}, "le": {under, 0}, "lt": {under, -1}}

func (t *test) readCounter(fetch call, o options, ownTable string) error {
	parts := counterFetch.FindStringSubmatch(fetch.name)
	limit := threshold{counter: parts[2], slot: parts[1], table: fetch.arg(0)}
	if strings.HasPrefix(fetch.name, "sc_") {
		limit.slot, limit.table = fetch.arg(0), fetch.arg(1)
	}
	if limit.slot == "" {
		limit.table = cmp.Or(limit.table, ownTable)
	}
	if strings.HasPrefix(limit.counter, "inc_gpc") {
		t.truth = truth{kind: always, flags: true}
		return nil
	}
	values := line{words: o.values}
	comparison, compares := comparisons[values.keyword(0)]
	number, err := strconv.ParseInt(values.word(1), 10, 32)
	switch {
	case counters[limit.counter] == "":
	case values.word(0) == "" || compares && err != nil || strings.ContainsAny(values.word(0), "<>"):
		return t.Fault("haproxy.bad_comparison", "fetch", fetch.name)
	case compares:
		limit.most = number + comparison.shift
		t.truth = truth{kind: comparison.kind, thresholds: []threshold{limit}}
		return nil
	}
	t.truth.counter = limit.counter
	return nil
}

func (t *test) on(probe config.Probe) truth {
	if route.AnyMatches(t.routes, probe.Path) || config.AnyContains(t.ranges, probe.Address) {
		return truth{kind: always}
	}
	return t.truth
}
