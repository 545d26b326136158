// Package old reads nginx for the table of gateways, until that takes nginx.Deploy.
package old

import (
	"cmp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

// Recognise looks for nginx's limits, or failing those for its blocks.
func Recognise(text string) bool {
	return config.Mentions(text, func(line string) bool {
		for _, statement := range strings.FieldsFunc(line, func(c rune) bool { return c == '{' || c == ';' }) {
			if statement = strings.TrimSpace(statement); strings.HasPrefix(statement, "limit_req") || strings.HasPrefix(statement, "limit_conn") {
				return true
			}
		}
		head, _, opens := strings.Cut(line, "{")
		name, _, _ := strings.Cut(head, " ")
		isBlock := opens && !strings.Contains(line, "{ ") || strings.Contains(line, ";")
		return opens && isBlock && slices.Contains([]string{"http", "events", "server", "location", "upstream"}, name)
	})
}

// file is what all of a configuration's servers share.
type file struct {
	config.Reading
	zones  map[string]*zone
	tables map[string]*table
}

// Read takes a whole configuration, a site's file, a few pasted lines, or the output of nginx -T.
func Read(text string, open config.Open) (*config.Reading, error) {
	f := &file{zones: map[string]*zone{}, tables: map[string]*table{}}
	top, err := load(text, open, &f.Remarks)
	if err != nil {
		return nil, err
	}
	if err := f.define(top); err != nil {
		return nil, err
	}
	shared, servers := sortOut(top)
	http, err := newBlock(config.Place{}, shared, nil, f.zones)
	if err != nil {
		return nil, err
	}
	noteForeign(shared, &f.Remarks)
	for _, server := range servers {
		if err := f.readServer(server, http); err != nil {
			return nil, err
		}
	}
	for _, z := range f.zones {
		if !z.used {
			f.Traps.Add(z.Place, "nginx.unused_zone", "zone", z.name)
		}
	}
	return &f.Reading, nil
}

// define collects zones and variables. People paste them in any block, and they may be used before they are defined.
func (f *file) define(directives []*directive) error {
	for _, d := range directives {
		switch d.keyword() {
		case "limit_req_zone", "limit_conn_zone":
			z, err := parseZone(d)
			if err != nil {
				return err
			}
			if f.zones[z.name] != nil {
				return d.Fault("nginx.zone_defined_twice", "zone", z.name)
			}
			f.zones[z.name] = z
		case "map", "geo":
			name, t := parseTable(d)
			f.tables[name] = t
		case "http", "server", "location":
			if err := f.define(d.block); err != nil {
				return err
			}
		}
	}
	return nil
}

// sortOut treats the top level as the http block, and locations outside any server as a server of their own.
func sortOut(top []*directive) (shared, servers []*directive) {
	var flat []*directive
	for _, d := range top {
		if d.keyword() == "http" {
			flat = append(flat, d.block...)
		} else {
			flat = append(flat, d)
		}
	}
	loose := &directive{}
	for _, d := range flat {
		switch d.keyword() {
		case "server":
			servers = append(servers, d)
		case "location":
			loose.block = append(loose.block, d)
		default:
			shared = append(shared, d)
		}
	}
	if loose.block != nil || servers == nil {
		servers = append(servers, loose)
	}
	return shared, servers
}

// noteForeign names the lines that may limit requests by means that are not read.
func noteForeign(directives []*directive, remarks *config.Remarks) {
	for _, d := range directives {
		switch name := d.keyword(); {
		case strings.Contains(name, "_by_lua"):
			remarks.Unmodelled.Add(d.Place, "gateway.script", "language", "Lua")
		case slices.Contains([]string{"js_access", "js_content", "js_set"}, name):
			remarks.Unmodelled.Add(d.Place, "gateway.script", "language", "JavaScript")
		case name == "perl" || name == "perl_set":
			remarks.Unmodelled.Add(d.Place, "gateway.script", "language", "Perl")
		case name == "limit_rate":
			remarks.Unmodelled.Add(d.Place, "gateway.bandwidth")
		case name == "server" && slices.ContainsFunc(d.args, func(arg string) bool { return strings.HasPrefix(arg, "max_conns=") }):
			remarks.Unmodelled.AddOnce(d.Place, "gateway.backend_connections")
		case name == "stream":
			remarks.Unmodelled.Add(d.Place, "nginx.stream")
		case !slices.Contains([]string{"server", "location", "if"}, name) && slices.ContainsFunc(d.block, holdsRule):
			remarks.Unmodelled.Add(d.Place, "nginx.unknown_block")
		case name != "map" && name != "geo":
			noteForeign(d.block, remarks)
		}
	}
}

func (f *file) readServer(d *directive, http *block) error {
	server, err := newBlock(d.Place, d.block, http, f.zones)
	if err != nil {
		return err
	}
	s, err := f.survey(server, false)
	if err == nil && s.Uses == nil && len(s.passed) > 0 {
		s, err = f.survey(server, true)
	}
	if err == nil && s.Uses == nil && server.assumeLocation() {
		s, err = f.survey(server, false)
	}
	if err != nil {
		return err
	}
	s.Name = serverName(d)
	noteForeign(d.block, &s.Remarks)
	f.Sites = append(f.Sites, &s.Site)
	return nil
}

func serverName(server *directive) string {
	var name, port string
	for _, d := range server.block {
		if d.keyword() == "server_name" && d.arg(0) != "_" {
			name = cmp.Or(name, d.arg(0))
		}
		if d.keyword() == "listen" {
			port = cmp.Or(port, d.arg(0)[strings.LastIndex(d.arg(0), ":")+1:])
		}
	}
	if name == "" && port != "" {
		return ":" + port
	}
	return name
}
