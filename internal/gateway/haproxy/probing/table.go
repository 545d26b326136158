package probing

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ratescope/internal/gateway/config"
	"ratescope/internal/model/scenario"
)

// table is a stick table.
type table struct {
	config.Place
	name   string
	expire time.Duration
	// periods has an entry for each counter that it stores.
	periods map[string]time.Duration
}

func parseTable(l line, name string) (*table, error) {
	t := &table{Place: l.Place, name: cmp.Or(name, "table"), periods: map[string]time.Duration{}}
	if l.after("type") == "" {
		return nil, l.Fault("haproxy.no_type")
	}
	for i := range l.words {
		ok := true
		switch l.keyword(i) {
		case "expire":
			t.expire, ok = parseTime(l.word(i + 1))
		case "store":
			ok = t.store(l.words[i+1:])
		}
		if !ok {
			return nil, l.Fault("haproxy.bad_time")
		}
	}
	return t, nil
}

func (t *table) store(words []string) bool {
	list := ""
	for _, word := range words {
		if list += word; !strings.HasSuffix(word, ",") {
			break
		}
	}
	for _, counter := range parseCalls(list) {
		period, ok := parseTime(counter.arg(len(counter.args) / 2))
		if strings.HasSuffix(counter.name, "_rate") && (!ok || period == 0) {
			return false
		}
		t.periods[counter.name] = period
	}
	return true
}

// counters are the stored values that a scenario has an algorithm for.
var counters = map[string]scenario.Algorithm{
	"http_req_rate": scenario.SlidingWindow, "conn_rate": scenario.SlidingWindow, "sess_rate": scenario.SlidingWindow,
	"http_req_cnt": scenario.FixedWindow, "conn_cur": scenario.Concurrency,
}

var (
	headerFetches = []string{
		"hdr", "req.hdr", "req.fhdr", "hdr_ip", "req.hdr_ip", "hdr_val", "req.hdr_val", "url_param", "urlp", "cook", "req.cook",
	}
	fetchScopes = map[string]string{
		"src": "ip", "http_auth_bearer": "key", "http_auth_user": "key", "ssl_c_sha1": "key", "ssl_c_s_dn": "key",
		"str": "global", "int": "global", "bool": "global", "always_true": "global", "dst": "global", "dst_port": "global",
		"fe_id": "global", "fe_name": "global", "be_id": "global", "be_name": "global",
	}
	pathFetchScopes = map[string]string{
		"base32+src": "ip", "url32+src": "ip", "base": "global", "base32": "global", "path": "global", "url": "global", "url32": "global",
	}
	// These converters keep different values apart.
	faithful = []string{"lower", "upper", "sha1", "sha2", "hex", "crc32", "xxh32", "xxh64", "xxh3", "djb2", "sdbm", "wt6", "base64"}
)

// scopeOf says who shares the entry that a rule tracks.
func (s *site) scopeOf(track *rule) string {
	scope := s.fetchScope(track, track.key[0])
	for _, converter := range track.key[1:] {
		switch mask := converter.arg(0); {
		case slices.Contains(faithful, converter.name), converter.name == "ipmask" && (mask == "32" || mask == "255.255.255.255"):
		case converter.name == "ipmask" && (mask == "24" || mask == "255.255.255.0"):
			scope = "network"
		default:
			s.Unmodelled.Add(track.Place, "haproxy.converter", "converter", converter.name)
		}
	}
	return scope
}

func (s *site) fetchScope(track *rule, fetch call) string {
	if fetch.name == "src" && !s.knowsRealAddress {
		s.Traps.AddOnce(track.Place, "haproxy.proxy_address")
	}
	if scope, known := fetchScopes[fetch.name]; known {
		return scope
	}
	if scope, known := pathFetchScopes[fetch.name]; known {
		s.Unmodelled.Add(track.Place, "gateway.path_key")
		return scope
	}
	scope, known := config.HeaderScope(fetch.arg(0))
	switch {
	case !known || !slices.Contains(headerFetches, fetch.name):
		s.Unmodelled.Add(track.Place, "gateway.unknown_key", "key", fetch.name)
		return "key"
	case scope == "ip":
		s.Traps.Add(track.Place, "gateway.forged_address", "header", fetch.arg(0))
	case scope != "global" && !track.viaVariable && !s.file.checksForKey:
		s.Traps.Add(track.Place, "haproxy.empty_key", "header", fetch.arg(0))
	}
	return scope
}
