package haproxy

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
)

// fetch is the start of an expression.
func (p *passage) fetch(c call, within *logic.Cond) sample {
	if parts := counterFetch.FindStringSubmatch(c.name); parts != nil {
		return p.fetchCounter(c, parts[1], parts[2], within)
	}
	switch name := strings.TrimPrefix(c.name, "req."); name {
	case "src":
		return p.source(within)
	case "method":
		return p.read("method", within, sample{textOf("method")})
	case "path":
		return p.read("path", within, sample{textOf("raw_path")})
	case "query":
		return p.fromQuery(within, foundIn("query_string", logic.Present("query_string")))
	case "url", "pathq":
		return p.target(within)
	case "url_param", "urlp":
		return p.argument(c, within)
	case "hdr", "fhdr", "hdr_ip", "hdr_cnt", "fhdr_cnt":
		return p.header(name, c, within)
	case "cook":
		return p.cookie(c.arg(0), within)
	case "http_auth_bearer":
		return p.bearer(cmp.Or(c.arg(0), "Authorization"), within)
	case "base", "base32", "base32+src", "baseq", "url32", "url32+src":
		return p.page(name, within)
	case "var":
		return p.variable(c, within)
	case "str", "ipv4", "ipv6":
		return sample{constantOf(c.arg(0))}
	case "int", "bool":
		n, _ := strconv.ParseInt(cmp.Or(map[string]string{"true": "1"}[c.arg(0)], c.arg(0)), 10, 64)
		return sample{numberOf(n)}
	case "always_true", "wait_end", "proto_http", "req_proto_http":
		return sample{numberOf(1)}
	case "always_false":
		return sample{numberOf(0)}
	case "fe_name", "fe_id":
		return sample{constantOf(p.frontend.name)}
	case "be_name", "be_id":
		return sample{constantOf(p.proxy.name)}
	}
	return p.assumed(c)
}

// assumed is for what a request does not say, where one answer is the usual one.
func (p *passage) assumed(c call) sample {
	switch backend := cmp.Or(p.byName[c.arg(0)], p.proxy); {
	case c.name == "ssl_fc" && p.frontend.ports != nil && !p.frontend.hasTLS:
		return sample{numberOf(0)}
	case c.name == "ssl_fc":
		p.Explanation.AddOnce(p.at, "haproxy.assumes_tls")
		return sample{numberOf(1)}
	case c.name == "ssl_fc_sni" || c.name == "req.ssl_sni" || c.name == "req_ssl_sni":
		p.Explanation.AddOnce(p.at, "haproxy.assumes_name")
		return sample{textOf("host")}
	case c.name == "nbsrv" || c.name == "srv_is_up":
		p.Explanation.AddOnce(p.at, "haproxy.assumes_up")
		return sample{numberOf(int64(max(len(backend.servers), 1)))}
	case c.name == "http_auth":
		p.Explanation.AddOnce(p.at, "haproxy.assumes_credentials")
		return sample{numberOf(1)}
	case c.name == "dst_port" && len(p.frontend.ports) > 0 && len(slices.Compact(slices.Clone(p.frontend.ports))) == 1:
		port, _ := strconv.ParseInt(p.frontend.ports[0], 10, 64)
		return sample{numberOf(port)}
	case strings.HasPrefix(c.name, "lua."):
		return sample{p.opaque("haproxy.script")}
	}
	return sample{p.opaque("haproxy.unknown_fetch", "name", c.name)}
}

func foundIn(ref string, found *logic.Cond) term {
	v := textOf(ref)
	v.found = found
	return v
}

func (p *passage) source(within *logic.Cond) sample {
	peer := textOf("peer")
	peer.isAddress = true
	return p.read("src", within, sample{peer})
}

func (p *passage) variable(c call, within *logic.Cond) sample {
	var original sample
	if p.scripts && p.cells["var "+c.arg(0)] == nil {
		original = sample{p.opaque("haproxy.script_variable", "name", c.arg(0))}
	}
	s := p.read("var "+c.arg(0), within, original)
	if len(c.args) > 1 {
		s = append(s, constantOf(c.arg(1)).only(logic.Not(s.holds())))
	}
	return s
}

// fromQuery is a term that holds unless a rule has changed the query.
func (p *passage) fromQuery(within *logic.Cond, v term) sample {
	return p.read("query", within, sample{v})
}

func (p *passage) target(within *logic.Cond) (s sample) {
	for _, path := range p.read("path", within, sample{textOf("raw_path")}) {
		if path.kind == text && path.text == "raw_path" {
			path.text = "uri"
		} else if path.kind != opaque {
			query := p.Define("query_part", match.Value{From: "uri", Pattern: `\?.*`})
			path = path.becomes(p.joined(p.inBraces(sample{path.chosen()}) + "{" + query + "}"))
		}
		for _, v := range p.fromQuery(within, path) {
			s = append(s, v.only(path.when))
		}
	}
	return s
}

// chosen is the term for a request that is known to have come to it.
func (v term) chosen() term {
	v.when = logic.True
	return v
}

var isPlainName = regexp.MustCompile(`^[\w.\[\]-]+$`).MatchString

func (p *passage) argument(c call, within *logic.Cond) sample {
	name := c.arg(0)
	if !isPlainName(name) || len(c.args) > 1 {
		return sample{p.opaque("haproxy.unknown_fetch", "name", c.name)}
	}
	v := foundIn("loose_query:"+name, logic.Sent("loose_query:"+name))
	v.each, v.several = v.text, twice("query_string", name)
	return p.fromQuery(within, v)
}

func twice(ref, name string) *logic.Cond {
	return logic.Test(ref, match.Test{Pattern: []string{regexp.QuoteMeta(name) + "=.*" + regexp.QuoteMeta(name) + "="}})
}

func (p *passage) cookie(name string, within *logic.Cond) sample {
	if !isPlainName(name) {
		return sample{p.opaque("haproxy.unknown_fetch", "name", "req.cook")}
	}
	v := foundIn("last_cookie:"+name, logic.Present("last_cookie:"+name))
	v.each, v.several = "cookie:"+name, twice("all_headers:Cookie", name)
	s := p.read("header cookie", within, sample{v})
	for i := range s {
		if s[i].each == "" {
			s[i] = s[i].becomes(p.opaque("haproxy.changed", "name", "Cookie"))
		}
	}
	return s
}

// header reads req.hdr and its kin. Outside an ACL, and unless a place is given, the last occurrence counts.
func (p *passage) header(fetch string, c call, within *logic.Cond) (s sample) {
	folded := strings.ToLower(c.arg(0))
	place, _ := strconv.Atoi(c.arg(1))
	isWhole := strings.HasPrefix(fetch, "fhdr")
	if !isPlainName(folded) || isWhole && (place > 1 || place < -1) {
		return sample{p.opaque("haproxy.unknown_fetch", "name", c.name)}
	}
	p.spellings[folded] = cmp.Or(p.spellings[folded], c.arg(0))
	original := headerTerm(p.spellings[folded], isWhole, place)
	for _, v := range p.read("header "+folded, within, sample{original}) {
		if isSet := v.text != original.text; isSet && !isWhole {
			v = p.itemOfWritten(v, place)
		}
		switch {
		case v.kind == opaque:
		case fetch == "hdr_ip" && v.kind == text:
			v.text += "|bare_ip"
			v.isAddress, v.found = true, logic.Present(v.text)
		case strings.HasSuffix(fetch, "_cnt") && v.several == nil:
			v = v.becomes(numberOf(1))
		case strings.HasSuffix(fetch, "_cnt"):
			v.kind, v.doubt = tally, p.opaque("haproxy.unknown_fetch", "name", c.name).doubt
		}
		s = append(s, v)
	}
	if strings.HasSuffix(fetch, "_cnt") {
		s = append(s, numberOf(0).only(logic.Not(s.holds())))
	}
	return s
}

func headerTerm(name string, isWhole bool, place int) term {
	if strings.EqualFold(name, "host") {
		return textOf("raw_host")
	}
	v := foundIn("last_header:"+name, logic.Sent("header:"+name))
	switch {
	case isWhole && place == 1:
		v.text = "header:" + name
	case !isWhole:
		v.text = "header_items:" + name + "|item:" + strconv.Itoa(cmp.Or(place, -1))
	}
	if max(place, -place) > 1 {
		v.found = hasItem("header_items:"+name, place)
	} else if place == 0 {
		v.each, v.hasItems, v.several = "header:"+name, !isWhole, hasItem("header_items:"+name, 2)
	}
	return v
}

// hasItem holds where a list is long enough for a place, which is counted from either end and is not the first.
func hasItem(list string, place int) *logic.Cond {
	commas := min(max(place, -place), 100) - 1
	if commas == 1 {
		return logic.Test(list, match.Test{Contains: []string{","}})
	}
	return logic.Test(list, match.Test{Pattern: []string{"(,.*){" + strconv.Itoa(commas) + "}"}})
}

// isOneItem matches the references whose text has no comma that separates.
var isOneItem = regexp.MustCompile(`^(peer|address|method)\b|^header_items:[^|]*\|item:-?\d+$|(_ip|network:[\d,]+)$`).MatchString

// itemOfWritten reads a header that a rule has written as a list, just as one that was sent.
func (p *passage) itemOfWritten(v term, place int) term {
	isFurther := max(place, -place) > 1
	if v.kind == opaque {
		return v
	} else if v.kind > text || v.kind == text && isOneItem(v.text) || v.kind == constant && !strings.Contains(v.text, ",") {
		v.found = logic.Without(v.found, logic.Of(isFurther))
		return v
	}
	whole := p.reference(v)
	list := whole + "|quoted_list"
	if v.kind, v.text = text, list+"|item:"+strconv.Itoa(cmp.Or(place, -1)); isFurther {
		v.found = logic.And(v.found, hasItem(list, place))
	} else if place == 0 {
		v.each, v.hasItems, v.isOneLine, v.several = whole, true, true, hasItem(list, 2)
	}
	return v
}

func (p *passage) bearer(header string, within *logic.Cond) (s sample) {
	for _, v := range p.header("fhdr", call{args: []string{header, "1"}}, within) {
		s = append(s, p.captured(v, "bearer", `^(?i:bearer) +(.*)`))
	}
	return s
}

// page is the host with the path or the whole target, as it is or as a fingerprint, perhaps with the caller's address.
func (p *passage) page(fetch string, within *logic.Cond) (s sample) {
	rest := p.target(within)
	if strings.HasPrefix(fetch, "base") && fetch != "baseq" {
		rest = p.fetch(call{name: "path"}, within)
	}
	host := p.inBraces(p.header("hdr", call{args: []string{"host", "1"}}, within))
	whole := textOf(p.Define("page", match.Value{Text: host + p.inBraces(rest)}))
	if !strings.Contains(fetch, "32") {
		return sample{whole}
	}
	whole.hash, whole.parts, whole.isNumber = "page", []string{whole.text}, true
	if host+p.inBraces(rest) == "{raw_host}{raw_path}" {
		whole.parts = []string{"raw_host", "raw_path"}
	}
	if !strings.HasSuffix(fetch, "+src") {
		return sample{whole}
	}
	for _, address := range p.source(within) {
		both := whole
		both.parts, both.isNumber, both.isBinary = append(slices.Clone(whole.parts), p.reference(address)), false, true
		s = append(s, address.becomes(both))
	}
	return s
}
