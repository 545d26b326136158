package nginx

import (
	"regexp"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/model/match"
)

// binding is a variable that a request has been given on its way, in front of the earlier ones.
type binding struct {
	name    string
	value   *value
	earlier *binding
}

func (s *state) bind(name string, v *value) { s.bound = &binding{name, v, s.bound} }

func (s *state) lookUp(name string) *value {
	for b := s.bound; b != nil; b = b.earlier {
		if b.name == name {
			return b.value
		}
	}
	return nil
}

// matched notes that an expression has matched a value, which sets $1 and its named groups.
func (s *state) matched(from *value, e *expression, place config.Place, source string) {
	s.captures = s.capturesOf(from, e, func() *doubt { return s.patternDoubt(place, source) })
	for i, name := range e.names {
		if name != "" {
			s.bind(strings.ToLower(name), s.captures[i])
		}
	}
}

// loseCaptures is for where it depends on the request which expression matched last.
func (s *state) loseCaptures(place config.Place) {
	lost := unknownValue("capture", s.doubt(place, "nginx.captures_unknown"))
	s.captures = []*value{empty, lost, lost, lost, lost, lost, lost, lost, lost, lost}
}

var variableUse = regexp.MustCompile(`\$(?:([1-9])|(\w+)|\{(\w+)\})`)

// expand is what an argument with variables holds at this point of a request's way.
func (s *state) expand(argument string, place config.Place) *value {
	if d := s.unsetDoubt(place, argument); d != nil {
		name, _ := config.Unset(argument)
		return unknownValue(name, d)
	}
	var pieces []*value
	done := 0
	for _, at := range variableUse.FindAllStringIndex(argument, -1) {
		name := strings.ToLower(strings.Trim(argument[at[0]:at[1]], "${}"))
		pieces, done = append(pieces, literal(argument[done:at[0]]), s.variable(name, place)), at[1]
	}
	return join(append(pieces, literal(argument[done:]))...)
}

func (s *state) variable(name string, place config.Place) *value {
	if len(name) == 1 && name[0] >= '1' && name[0] <= '9' {
		if s.captures == nil {
			return empty
		}
		return s.captures[name[0]-'0']
	}
	if v := s.lookUp(name); v != nil {
		return v
	}
	if table := s.tables[name]; table != nil {
		return s.consult(table)
	}
	if d := s.computed[name]; d != nil {
		return unknownValue(name, d)
	}
	if v := s.builtIn(name, place); v != nil {
		return v
	}
	if s.settable[name] {
		return empty
	}
	return unknownValue(name, s.doubt(place, "nginx.variable_unknown", "variable", "$"+name))
}

// sentAsIs are the variables that are a part of the request, whatever is rewritten.
var sentAsIs = map[string]*value{
	"host": requestHost, "http_host": filledSource("raw_host"), "request_uri": filledSource("uri"),
	"realip_remote_addr": peer, "proxy_protocol_addr": peer,
	"content_type": source("header:Content-Type"), "content_length": source("header:Content-Length"),
	"http_x_forwarded_for": source("all_headers:X-Forwarded-For"),
	// The body has not been read when the limits run.
	"request_body": empty,
}

func (s *state) builtIn(name string, place config.Place) *value {
	unknown := func() *value {
		return unknownValue(name, s.doubt(place, "nginx.variable_unknown", "variable", "$"+name))
	}
	switch name {
	case "uri", "document_uri":
		return s.uri
	case "args", "query_string":
		return s.args
	case "is_args":
		return casesOf(name).on(s.args.present(), literal("?")).otherwise(empty)
	case "request_method":
		return s.method
	case "remote_addr", "binary_remote_addr":
		// nginx keeps the first value that it reads, even if a location then finds another address behind a proxy.
		s.bind(name, s.address)
		return s.address
	case "proxy_add_x_forwarded_for":
		sent := sentAsIs["http_x_forwarded_for"]
		return casesOf(name).on(sent.present(), join(sent, literal(", "), s.address)).otherwise(s.address)
	case "server_name":
		if s.inKey {
			return s.serverName
		}
		return s.expand(strings.ReplaceAll(s.site.primaryName(), "$", ""), place)
	case "scheme", "https", "server_port":
		return literal(s.listening(name))
	case "limit_req_status", "limit_conn_status":
		if s.answering {
			return literal("REJECTED")
		}
	case "request_filename":
		return join(unknown(), s.uri)
	case "remote_user":
		return casesOf(name).on(source("header:Authorization").present(), unknown()).otherwise(empty)
	case "hostname", "server_addr", "nginx_version", "document_root":
		v := unknown()
		v.filled, v.fixed = true, true
		return v
	}
	if v := sentAsIs[name]; v != nil {
		return v
	}
	switch kind, field, _ := strings.Cut(name, "_"); {
	case field == "":
	case kind == "http":
		return s.header(field)
	case kind == "cookie":
		return source("any_case_cookie:" + field)
	case kind == "arg" && s.args.id == requestQuery.id:
		return source("any_case_query:" + field)
	case kind == "arg":
		return captured(name, s.args, s.expression(`(?:^|&)`+field+`=([^&]*)`, true).captures, 1)
	case kind == "upstream":
		return empty
	}
	return nil
}

// header takes the end of a variable's name, such as x_api_key.
func (s *state) header(field string) *value {
	words := strings.Split(field, "_")
	for i, word := range words {
		if word == "api" || word == "ip" || word == "cf" {
			words[i] = strings.ToUpper(word)
		} else if word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	usual := source("header:" + strings.Join(words, "-"))
	if len(words) == 1 || words[0] == "X" || field == "user_agent" || s.site.word("underscores_in_headers") != "on" {
		return usual
	}
	return casesOf("http_"+field).on(usual.present(), usual).otherwise(source("header:" + field))
}

// realAddress is the caller's address as the real-IP module finds it in a block, and the condition that it finds one.
func (t *translation) realAddress(b *block) (address *value, found *cond) {
	lines := b.setting("set_real_ip_from")
	proxies := match.Caller{ForwardedHeader: "X-Real-IP", Hops: 1}
	if named := b.setting("real_ip_header"); named != nil {
		proxies.ForwardedHeader = named[0].arg(0)
	}
	// With the PROXY protocol, the connection itself names the caller.
	if lines == nil || proxies.ForwardedHeader == "proxy_protocol" {
		return peer, never
	}
	if b.word("real_ip_recursive") == "on" {
		proxies.Hops = 0
	}
	key := realAddressKey{lines[0], proxies.ForwardedHeader, proxies.Hops}
	if _, known := t.realAddresses[key]; !known {
		t.realAddresses[key] = t.behind(proxies, lines)
	}
	return t.realAddresses[key].address, t.realAddresses[key].found
}

type realAddressKey struct {
	first  *directive
	header string
	hops   int64
}

type forwarded struct {
	address *value
	found   *cond
}

func (t *translation) behind(proxies match.Caller, lines []*directive) forwarded {
	sent := source("all_headers:" + proxies.ForwardedHeader + "|item:-1|ip").present()
	if d := t.unsetDoubt(lines[0].Place, proxies.ForwardedHeader); d != nil {
		return forwarded{unknownAddress(d), untold(d, 0)}
	}
	for _, line := range lines {
		if _, valid := match.ParseRange(line.arg(0)); valid {
			proxies.Proxies = append(proxies.Proxies, line.arg(0))
		} else if line.arg(0) != "unix:" {
			d := t.unsetDoubt(line.Place, line.arg(0))
			if d == nil {
				d = t.doubt(line.Place, "nginx.proxy_by_name")
			}
			return forwarded{casesOf("remote_addr").on(sent, unknownAddress(d)).otherwise(peer), allOf(sent, untold(d, 0))}
		}
	}
	if proxies.Proxies == nil {
		return forwarded{peer, never}
	}
	if strings.EqualFold(proxies.ForwardedHeader, "X-Forwarded-For") {
		proxies.ForwardedHeader = ""
	}
	return forwarded{addressBehind(proxies), allOf(peer.passes(&comparison{ranges: proxies.Proxies}), sent)}
}

func unknownAddress(d *doubt) *value {
	v := unknownValue("forwarded_address", d)
	v.filled = true
	return v
}

// findAddress runs the real-IP module, which does nothing once it has found an address.
func (s *state) findAddress(b *block) {
	address, found := s.realAddress(b)
	switch {
	case found == never || address.id == s.address.id:
		return
	case s.forwarded == never:
		s.address = address
	default:
		s.address = casesOf("remote_addr").on(s.forwarded, s.address).otherwise(address)
	}
	s.forwarded = anyOf(s.forwarded, found)
}
