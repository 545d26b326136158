package nginx

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/message"
)

// translation is all that is known while one configuration is translated.
type translation struct {
	zones    map[string]*zone
	zoneList []*zone
	rules    []*rule
	tables   map[string]*table
	sites    []*site
	// settable are the variables that are empty until a line gives them a value, and computed those that code works out.
	settable map[string]bool
	computed map[string]*doubt
	// serverName is $server_name and siteTitle a site's own title, both by the request's host. plan may be nil.
	serverName, siteTitle, plan *value

	expressions   map[expressionKey]*expression
	realAddresses map[realAddressKey]forwarded
	uses          map[terms]*use
	doubts        map[noteKey]*doubt
	explanation   config.Notes
	traps         []config.Trap
	raised        map[noteKey]bool
	// steps counts the work on one site. gaveUp is set once some way has not been followed to its end.
	steps  int
	gaveUp bool
}

type noteKey struct {
	config.Place
	text string
}

// Deploy translates a whole configuration, a site's file, a few pasted lines, or the output of nginx -T.
func Deploy(input config.Input) (*config.Deployment, error) {
	top, err := load(input)
	if err != nil {
		return nil, err
	}
	return translate(top)
}

func translate(top []*directive) (*config.Deployment, error) {
	t := &translation{
		zones: map[string]*zone{}, tables: map[string]*table{}, settable: map[string]bool{}, computed: map[string]*doubt{},
		expressions: map[expressionKey]*expression{}, realAddresses: map[realAddressKey]forwarded{}, uses: map[terms]*use{},
		doubts: map[noteKey]*doubt{}, raised: map[noteKey]bool{},
	}
	http, stray, err := t.read(top)
	if err != nil {
		return nil, err
	}
	t.choosePlanTable()
	routes := t.route()
	t.serverName = routes.giving("server_name", func(s *site) string { return shown(s.primaryName()) })
	t.siteTitle = routes.giving("site", func(s *site) string { return s.title })
	of := map[*site]outcomes{}
	for _, s := range t.sites {
		of[s] = outcomes{{site: s}: always}.add(always, t.journeys(s))
	}
	t.noteRules(http)
	if len(t.uses) > mostLimits {
		t.mergeAlike(of)
	}
	all := routes.decide(of).add(always, t.outsideSites(http, stray, routes))
	if len(usesOf(all)) > mostLimits {
		return nil, message.New("nginx.too_many_limits", "most", mostLimits)
	}
	return t.deployment(all), nil
}

func (t *translation) deployment(all outcomes) *config.Deployment {
	b := &builder{translation: t, references: map[identity]string{}, names: map[string]int{}, written: map[identity]bool{}}
	d := &config.Deployment{OwnTraps: config.KeyTraps}
	d.Server, d.Places = b.server(all)
	for _, doubt := range distinct(b.doubts) {
		d.Unknown.Merge(&config.Notes{List: []config.Note{doubt.Note}})
	}
	for _, s := range t.sites {
		if when := all[outcome{site: s}]; when != nil {
			d.Sites = append(d.Sites, config.SiteOf{Name: s.title, Host: s.exampleHost(), When: b.condition(when)})
		}
	}
	d.Server.Values, d.Explanation, d.Traps = b.values, t.explanation, t.traps
	t.noteSurroundings(d)
	return d
}

// read builds the http block and its sites. stray are locations that stand outside every server.
func (t *translation) read(top []*directive) (http *block, stray []*directive, err error) {
	shared, servers, loose := t.sortOut(top)
	if err := t.define(slices.Concat(shared, servers, loose), ""); err != nil {
		return nil, nil, err
	}
	if servers == nil {
		servers = []*directive{{name: "server", block: loose}}
	} else {
		stray = slices.DeleteFunc(loose, func(d *directive) bool { return !holdsRule(d) })
	}
	if http, err = t.newBlock(&directive{name: "http", block: shared}, nil); err != nil {
		return nil, nil, err
	}
	titles := map[string]int{}
	for _, d := range servers {
		s, err := t.newSite(d, http)
		if err != nil {
			return nil, nil, err
		}
		if s.title = s.plainTitle(); titles[s.title] > 0 && s.title[0] != ':' {
			s.title += ":" + shown(s.sockets[0].port)
		}
		if titles[s.title]++; titles[s.title] > 1 {
			s.title += " (" + strconv.Itoa(titles[s.title]) + ")"
		}
		t.sites = append(t.sites, s)
	}
	_, err = t.newBlock(&directive{name: "server", block: stray}, http)
	return http, stray, err
}

// sortOut treats the top level as the http block. loose is what belongs in a server, but stands in none.
func (t *translation) sortOut(top []*directive) (shared, servers, loose []*directive) {
	var flat []*directive
	main := slices.IndexFunc(top, func(d *directive) bool { return d.keyword() == "http" })
	for _, d := range top {
		switch name := d.keyword(); {
		case name == "http":
			flat = append(flat, d.block...)
		case name == "stream" && holdsRule(d):
			t.explanation.Add(d.Place, "nginx.stream")
		case name == "stream" || name == "mail" || name == "events" || main >= 0 && d.File == top[main].File && t.gap(d) != nil:
		case main >= 0 && d.File != top[main].File && isRule(d):
			t.explanation.Add(d.Place, "nginx.not_included")
		default:
			flat = append(flat, d)
		}
	}
	for _, d := range flat {
		switch d.keyword() {
		case "server":
			servers = append(servers, d)
		case "location", "if", "set", "return", "rewrite", "try_files", "server_name", "listen", "proxy_pass":
			loose = append(loose, d)
		case "upstream":
			if slices.ContainsFunc(d.block, func(line *directive) bool { return strings.Contains(strings.Join(line.args, " "), "max_conns=") }) {
				t.explanation.AddOnce(d.Place, "nginx.backend_connections")
			}
		default:
			shared = append(shared, d)
		}
	}
	return shared, servers, loose
}

// define collects zones and variables, which may be used before they are defined. People paste them in any block.
func (t *translation) define(directives []*directive, within string) error {
	for _, d := range directives {
		switch name := d.keyword(); {
		case name == "limit_req_zone" || name == "limit_conn_zone":
			z, err := parseZone(d)
			if err != nil {
				return err
			} else if t.zones[z.name] != nil {
				return d.Fault("nginx.zone_defined_twice", "zone", shown(z.name))
			}
			t.zones[z.name], t.zoneList = z, append(t.zoneList, z)
			t.noteMisplaced(d, within)
		case name == "map" || name == "geo":
			m, err := t.readTable(d)
			if err != nil {
				return err
			}
			t.tables[m.variable] = m
			t.noteMisplaced(d, within)
			continue
		case name == "set" || name == "auth_request_set":
			t.settable[setName(d)] = true
		case strings.HasPrefix(name, "set_by_lua") || name == "js_set" || name == "perl_set":
			t.computed[setName(d)] = t.doubt(d.Place, "nginx.script", "language", languageOf(d))
		case name == "location" || name == "server_name" || name == "rewrite" || name == "if":
			for _, group := range groupName.FindAllStringSubmatch(strings.Join(d.args, " "), -1) {
				t.settable[strings.ToLower(group[1])] = true
			}
		}
		if err := t.define(d.block, d.keyword()); err != nil {
			return err
		}
	}
	return nil
}

// outsideSites gives the doubts of what no server holds: includes of the http block that are missing, and stray locations.
func (t *translation) outsideSites(http *block, stray []*directive, routes *routing) outcomes {
	all := outcomes{}
	for _, d := range stray {
		when := always
		if d.keyword() == "location" {
			when = t.fits(newLocation(&block{directive: d}), requestPath)
		}
		all.add(when, outcomes{{doubt: t.doubt(d.Place, "nginx.stray_location")}: always})
	}
	last := len(routes.ports) - 1
	fallback := routes.ports[last].sites[len(routes.ports[last].sites)-1]
	takesAll := fallback.Line > 0 && (last == 0 || slices.ContainsFunc(fallback.sockets, func(on socket) bool { return on.isDefault }) ||
		slices.Contains([]string{"localhost", "_"}, fallback.primaryName())) || fallback.locations != nil && fallback.Line == 0
	for _, gap := range http.gaps {
		if !takesAll {
			all.add(not(anyOf(routes.hosts.conds[:last]...)), outcomes{{doubt: gap}: always})
		}
		if fallback.Line > 0 || takesAll {
			t.explanation.Add(gap.Place, "nginx.more_sites_assumed")
		}
	}
	return all
}

func (s *site) plainTitle() string {
	for _, name := range s.names {
		if name.text != "_" && name.text != "" {
			return shown(name.text)
		}
	}
	return ":" + shown(s.sockets[0].port)
}

// exampleHost is a Host header for the site.
func (s *site) exampleHost() string {
	host := ""
	for _, name := range slices.Backward(s.names) {
		if text := strings.ToLower(name.text); text != "_" && text != "" && text[0] != '~' && shown(name.text) == name.text && !strings.Contains(text, "$") {
			host = strings.ReplaceAll(strings.TrimPrefix(text, "."), "*", "example")
		}
	}
	host = cmp.Or(host, "other.invalid")
	if port := s.sockets[0].port; strings.HasSuffix(s.title, ":"+port) && port != "80" && port != "443" {
		return host + ":" + port
	}
	return host
}

// doubt gives one doubt for each thing that is said of a line.
func (t *translation) doubt(place config.Place, code string, pairs ...any) *doubt {
	key := noteKey{place, code}
	if len(pairs) > 1 {
		detail, _ := pairs[1].(string)
		key.text += detail
	}
	if t.doubts[key] == nil {
		t.doubts[key] = &doubt{config.Note{Place: place, Says: message.New(code, pairs...)}, len(t.doubts)}
	}
	return t.doubts[key]
}

// unsetDoubt is nil for an argument that holds no placeholder.
func (t *translation) unsetDoubt(place config.Place, argument string) *doubt {
	if name, unset := config.Unset(argument); unset {
		return t.doubt(place, "nginx.unset", "name", name)
	}
	return nil
}
