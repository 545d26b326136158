package ingressnginx

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/kube"
	"ratescope/internal/gateway/nginx"
)

// renderer writes those of the controller's directives that can change a limit.
type renderer struct {
	*reader
	nginx.Generated
	// inUse are the controllers of the servers. Where there is only one, its settings stand in the http block.
	inUse []*controller
}

func (r *reader) render(servers []*server) *nginx.Generated {
	w := &renderer{reader: r}
	zoned := map[*ingress]bool{}
	for _, s := range servers {
		for _, in := range s.ingresses {
			if !slices.ContainsFunc(w.inUse, in.controller.isLike) {
				w.inUse = append(w.inUse, in.controller)
			}
			if !zoned[in] {
				zoned[in] = true
				w.zones(in, len(zoned))
			}
		}
	}
	if w.inUse == nil {
		w.inUse = r.controllers[:1]
	}
	for i, c := range w.inUse {
		r.checkController(c)
		w.blockMaps(c, strconv.Itoa(i))
		w.snippet(c.settings.At("http-snippet"))
	}
	if len(w.inUse) == 1 {
		w.settings(w.inUse[0])
	}
	for _, s := range servers {
		w.server(s)
	}
	return &w.Generated
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ")

func quoted(text string) string { return `"` + escapes.Replace(text) + `"` }

func (w *renderer) settings(c *controller) {
	for _, kind := range []string{"req", "conn"} {
		if status := c.settings.At("limit-" + kind + "-status-code"); status.Exists() {
			w.Add(status.Place, "limit_"+kind+"_status "+quoted(status.Text())+";")
		}
	}
	if c.believesHeaders() {
		w.Add(c.Place, "real_ip_header "+quoted(c.forwardedHeader())+"; real_ip_recursive on;")
		for _, proxy := range c.proxies() {
			w.Add(c.Place, "set_real_ip_from "+proxy+";")
		}
	}
}

// zoneName is also the name of the limit in the policy.
func (in *ingress) zoneName(c count) string {
	name := in.Name
	if in.HasNamespace {
		name = in.ID()
	}
	if len(in.counts) > 1 {
		name += " " + strings.TrimPrefix(c.name, "limit-")
	}
	return strings.ReplaceAll(cmp.Or(name, "line "+strconv.Itoa(c.Line)), ":", " ")
}

func (w *renderer) zones(in *ingress, number int) {
	key := "$binary_remote_addr"
	if in.counts != nil && in.exempt != nil {
		key = fmt.Sprint("$limit_", number)
		w.Add(in.Place, fmt.Sprintf("geo $remote_addr $allowlist_%d { default 0; %s 1; }", number, strings.Join(in.exempt, " 1; ")))
		w.Add(in.Place, fmt.Sprintf(`map $allowlist_%d %s { 0 $binary_remote_addr; 1 ""; }`, number, key))
	}
	for _, c := range in.counts {
		zone := quoted("zone=" + in.zoneName(c) + ":5m")
		if c.isRate() {
			w.Add(c.Place, fmt.Sprintf("limit_req_zone %s %s rate=%dr/%s;", key, zone, c.number, strings.TrimPrefix(c.name, "limit-rp")))
		} else {
			w.Add(c.Place, fmt.Sprintf("limit_conn_zone %s %s;", key, zone))
		}
	}
}

// serverName lets a wildcard stand for one label only.
func serverName(host string) string {
	if rest, isWild := strings.CutPrefix(host, "*."); isWild {
		return `~^[\w-]+\.` + regexp.QuoteMeta(rest) + "$"
	}
	return host
}

func (w *renderer) server(s *server) {
	w.Add(s.Place, "server {")
	if s.host == anyHost {
		w.Add(s.Place, "listen 80 default_server; server_name _;")
	} else {
		w.Add(s.Place, "listen 80; server_name "+quoted(serverName(s.host))+";")
	}
	w.Add(s.Place, "listen [::]:80;")
	for _, alias := range s.aliases {
		w.Add(s.Place, "server_name "+quoted(alias)+";")
	}
	for _, why := range s.unknown {
		w.AddUnknown(why)
	}
	c := w.inUse[0]
	if len(w.inUse) > 1 && s.ingresses != nil {
		c = s.ingresses[0].controller
		w.settings(c)
	}
	w.blockCallers(c, strconv.Itoa(slices.IndexFunc(w.inUse, c.isLike)))
	if !s.mayLimit() && !s.mayDeny() && !c.limitsAll() && !c.blocks() {
		w.Add(s.Place, "location / { "+passOn+" } }")
		return
	}
	w.snippet(c.settings.At("server-snippet"))
	if at := slices.IndexFunc(s.ingresses, func(in *ingress) bool { return in.text("server-snippet") != "" }); at >= 0 {
		w.ownSnippet(s.ingresses[at], "server-snippet")
	}
	if at := slices.IndexFunc(s.ingresses, func(in *ingress) bool { return in.text("app-root") != "" }); at >= 0 {
		w.Add(s.ingresses[at].annotation("app-root").Place, "if ($uri = /) { return 302 /root; }")
	}
	written, asPatterns := map[string]bool{}, s.firstPattern() != nil
	for _, l := range s.locations {
		for _, selector := range s.selectors(l, asPatterns) {
			if !written[selector] {
				written[selector] = true
				w.location(l, selector, c)
			}
		}
	}
	if s.host == anyHost {
		w.Add(s.Place, "location /healthz { return 200; }")
	}
	w.Add(s.Place, "}")
}

// selectors are what follows the word location. A prefix takes whole segments, so it needs two.
func (s *server) selectors(l *location, asPatterns bool) []string {
	selector := func(path string, isExact bool) string {
		if asPatterns {
			return "~* " + quoted("^"+path)
		} else if isExact {
			return "= " + quoted(path)
		}
		return quoted(path)
	}
	if l.path == "/" || l.isExact || l.isPattern() {
		return []string{selector(l.path, l.isExact)}
	}
	below := selector(strings.TrimSuffix(l.path, "/")+"/", false)
	if slices.ContainsFunc(s.locations, func(other *location) bool { return other.isExact && other.path == l.path }) {
		return []string{below}
	}
	return []string{below, selector(l.path, true)}
}

const passOn = "proxy_pass http://upstream_balancer;"

func (w *renderer) location(l *location, selector string, c *controller) {
	w.Add(l.Place, "location "+selector+" {")
	if l.ingress != nil {
		w.annotated(l)
	}
	w.snippet(c.settings.At("location-snippet"))
	w.Add(l.Place, passOn+" }")
}

func (w *renderer) annotated(l *location) {
	for _, why := range slices.Concat(l.unknown, l.doubts) {
		w.AddUnknown(why)
	}
	if l.doubts != nil {
		return
	}
	w.access(l)
	for _, c := range l.counts {
		if c.isRate() {
			w.Add(c.Place, fmt.Sprintf("limit_req %s burst=%d nodelay;", quoted("zone="+l.zoneName(c)), l.burst(c)))
		} else {
			w.Add(c.Place, fmt.Sprintf("limit_conn %s %d;", quoted(l.zoneName(c)), min(c.number, mostConnections)))
		}
		w.checkCount(l.ingress, c)
	}
	if cors := l.annotation("enable-cors"); isTrue(cors.Text()) {
		w.Add(cors.Place, "if ($request_method = OPTIONS) { return 204; }")
	}
	w.ownSnippet(l.ingress, "configuration-snippet")
	if redirect := cmp.Or(l.annotation("temporal-redirect"), l.annotation("permanent-redirect")); redirect.Text() != "" {
		w.Add(redirect.Place, "return 302 /elsewhere;")
	}
}

// mostConnections is the most that nginx counts.
const mostConnections = 65535

// ownSnippet leaves out one that has been found wanting, whose requests are unknown.
func (w *renderer) ownSnippet(in *ingress, name string) {
	if why := in.badSnippets[name]; why != nil {
		w.AddUnknown(*why)
	} else if !in.controller.refusesSnippets() {
		w.snippet(in.annotation(name))
	}
}

func (w *renderer) snippet(n kube.Node) {
	for i, line := range slices.Collect(strings.Lines(n.Text())) {
		place := config.Place{File: n.File, Line: n.LineWithin(i + 1)}
		w.Add(place, strings.TrimSuffix(line, "\n"))
		w.snippetLines[place] = true
	}
}
