package plain

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/model/match"
)

// lowering spells out one server's references and conditions.
type lowering struct {
	*Plan
	own   map[string]*match.Value
	known map[string]lowered
	// lacks are what the target could not follow, since they were last taken.
	lacks []lack
}

type lowered struct {
	*Value
	lacks []lack
}

// lack is the code of a difference, and the reference that it is about.
type lack struct{ code, reference string }

func (l *lowering) lacking(code, reference string) {
	if one := (lack{code, reference}); !slices.Contains(l.lacks, one) {
		l.lacks = append(l.lacks, one)
	}
}

// reference takes one that has compiled, such as header:X-API-Key|lower.
func (l *lowering) reference(reference string) *Value {
	reference = strings.TrimSpace(reference)
	found, isKnown := l.known[reference]
	if !isKnown {
		outer := l.lacks
		l.lacks = nil
		found.Value = l.newReference(reference)
		found.lacks, l.lacks = l.lacks, outer
		l.known[reference] = found
	}
	for _, one := range found.lacks {
		l.lacking(one.code, one.reference)
	}
	return found.Value
}

func (l *lowering) newReference(reference string) *Value {
	if bar := strings.LastIndexByte(reference, '|'); bar >= 0 {
		return l.step(l.reference(reference[:bar]), strings.TrimSpace(reference[bar+1:]), reference)
	}
	switch own := l.own[reference]; {
	case reference == "key":
		l.Key = named(l.key(), "key")
		return l.Key
	case reference == "address":
		return named(l.behind(l.Server.Caller), "address")
	case reference == "plan":
		return named(l.plan(), "plan")
	case own != nil:
		return named(l.ownValue(own), own.Name)
	}
	word, name, _ := strings.Cut(reference, ":")
	return l.source(word, strings.TrimSpace(name))
}

func named(v *Value, name string) *Value {
	if v != Empty && v.Name == "" {
		v.Name = name
	}
	return v
}

// source reads a part of the request as the target does, or takes it out of a larger part by a pattern.
func (l *lowering) source(word, name string) *Value {
	if strings.HasSuffix(word, "header") && strings.EqualFold(name, "Host") {
		word, name = "raw_host", ""
	}
	// Exports follow well-formed headers, in which HAProxy's readings are the usual ones.
	word = strings.Replace(word, "header_items", "all_headers", 1)
	v, quoted := l.Source(word, name), regexp.QuoteMeta(name)
	if l.can.Has(l.Plan, v) {
		return v
	}
	switch word {
	case "host":
		return l.Group(l.reference("raw_host|lower"), `^(.*?)\.?(?::\d*)?$`, false, 1)
	case "path":
		return l.reference("raw_path|decode|tidy")
	case "routing_path":
		l.lacking("export.escaped_slash", "")
		return l.reference("path")
	case "normal_path":
		l.lacking("export.normal_path", "")
		return l.reference("path")
	case "raw_path":
		return l.Group(l.reference("uri"), `^([^?]*)`, false, 1)
	case "cookie", "any_case_cookie":
		return l.Group(l.reference("header:Cookie"), `(?:^|;)\s*`+quoted+`=([^;]*)`, word != "cookie", 1)
	case "last_cookie":
		return l.Group(l.reference("header:Cookie"), `^(?:.*[;,])?\s*`+quoted+`=([^;,]+)`, false, 1)
	case "query":
		return l.reference("raw_query:" + name + "|decode")
	case "raw_query", "any_case_query":
		return l.Group(l.reference("query_string"), `(?:^|&)`+quoted+`=([^&]*)`, word != "raw_query", 1)
	case "loose_query":
		return l.Group(l.reference("query_string"), `(?:^|[&;])`+quoted+`=([^&;]*)`, false, 1)
	case "last_header", "all_headers":
		l.lacking("export.first_header", name)
		return l.reference("header:" + name)
	}
	l.lacking("export.cannot_read", cmp.Or(name, word))
	return Empty
}

func (l *lowering) step(from *Value, written, reference string) *Value {
	word, list, _ := strings.Cut(written, ":")
	var numbers []int
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		number, _ := strconv.Atoi(text)
		numbers = append(numbers, number)
	}
	if strings.HasSuffix(word, "_ip") {
		word = "ip"
	}
	// A target reads the items of a list in its own way, as it does those of header_items.
	if from == Empty || word == "quoted_list" || word == "leading_ips" || word == "ip" && from.IsAddress() || word == "lower" && from.Is("host") {
		return from
	}
	v := l.value(Value{Kind: Step, From: from, Word: word, Numbers: numbers})
	switch {
	case l.can.Has(l.Plan, v):
		return v
	case word == "token":
		return l.token(from)
	case word == "cut" && numbers[0] > 0 && numbers[0] <= 1000:
		return l.Group(from, fmt.Sprintf(`^(.{0,%d})`, numbers[0]), false, 1)
	case word == "item" && numbers[0] > 0 && numbers[0] <= 100:
		return l.Group(from, fmt.Sprintf(`^(?:[^,]*,){%d}\s*([^,]*?)\s*(?:,|$)`, numbers[0]-1), false, 1)
	case word == "item" && numbers[0] < 0 && numbers[0] >= -100:
		return l.Group(from, fmt.Sprintf(`(?:^|,)\s*([^,]*?)\s*(?:,[^,]*){%d}$`, -numbers[0]-1), false, 1)
	case word == "network" && from.IsAddress() && numbers[0]%8 == 0 && numbers[1]%16 == 0 && min(numbers[0], numbers[1]) > 0 && numbers[1] <= 64:
		return named(l.network(from, numbers[0]/8, numbers[1]/16), "network")
	case word == "decode":
		l.lacking("export.no_decoding", match.ShortName(reference))
	default:
		l.lacking("export.no_step", reference)
	}
	return from
}

// network keeps the first numbers of an IPv4 address or the first groups of an IPv6 one, whose zeros may be written as "::".
func (l *lowering) network(address *Value, numbers, groups int) *Value {
	var conds []*Cond
	var parts []*Value
	keep := func(pattern, zeros string) {
		start := l.Group(address, pattern, false, 1)
		conds, parts = append(conds, l.Matches(start)), append(parts, l.Join(start, l.Literal(zeros)))
	}
	if numbers < 4 {
		keep(`^(?:::ffff:)?(\d+`+strings.Repeat(`\.\d+`, numbers-1)+`)\.`, "")
	}
	keep(`^(\w+`+strings.Repeat(`:\w+`, groups-1)+`):`, "")
	for written := groups - 1; written > 1; written-- {
		keep(`^(\w+`+strings.Repeat(`:\w+`, written-1)+`)::`, strings.Repeat(":0", groups-written))
	}
	return l.First(conds, append(parts, address)...)
}

const bearer = `^bearer \s*(.+)$`

// token is what follows the scheme of an Authorization header, or the signer's name where each request is signed anew.
func (l *lowering) token(header *Value) *Value {
	const field, signer = `^\S+ (?:.*?,)??\s*`, `="?([^",]+?)(?:/2|[",]|$)`
	var conds []*Cond
	var parts []*Value
	for _, pattern := range []string{
		`^bearer(?: \s*(.*))?$`, field + `(?:credential|oauth_token)` + signer, field + `(?:oauth_consumer_key|username|keyid|id)` + signer, `^\S+ \s*(.+)$`,
	} {
		group := l.Group(header, pattern, true, 1)
		conds, parts = append(conds, l.Matches(group)), append(parts, group)
	}
	return named(l.First(conds, append(parts, header)...), "token")
}

func (l *lowering) key() *Value {
	if reference := l.Server.Caller.Key.Reference(); reference != "" {
		return l.reference(reference)
	}
	token, apiKey := l.reference("header:Authorization|token"), l.reference("header:X-API-Key")
	isBearer := l.Matches(l.Group(l.reference("header:Authorization"), bearer, true, 1))
	return l.First([]*Cond{isBearer, l.present(apiKey)}, token, apiKey, token)
}

func (l *lowering) plan() *Value {
	var conds []*Cond
	var names []*Value
	for _, plan := range l.Server.Plans {
		conds, names = append(conds, l.condition(plan.When)), append(names, l.Literal(plan.Name))
	}
	return l.First(conds, append(names, Empty)...)
}

func (l *lowering) behind(caller match.Caller) *Value {
	if len(caller.Proxies) == 0 {
		return l.reference("peer")
	}
	caller = match.Caller{Proxies: ranges(caller.Proxies), ForwardedHeader: cmp.Or(caller.ForwardedHeader, "X-Forwarded-For"), Hops: caller.Hops}
	if v := l.value(Value{Kind: Behind, Caller: caller}); IsToken(caller.ForwardedHeader) && l.can.Has(l.Plan, v) {
		l.Behind = cmp.Or(l.Behind, v)
		return v
	}
	l.lacking("export.no_proxies", caller.ForwardedHeader)
	return l.reference("peer")
}

// IsToken reports whether a header's, cookie's or argument's name can stand in any file as it is.
func IsToken(name string) bool {
	return name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

func ranges(written []string) (tidied []string) {
	for _, text := range written {
		if prefix, valid := match.ParseRange(text); valid && prefix.IsSingleIP() {
			tidied = append(tidied, prefix.Addr().String())
		} else if valid {
			tidied = append(tidied, prefix.Masked().String())
		}
	}
	slices.Sort(tidied)
	return slices.Compact(tidied)
}

func (l *lowering) ownValue(v *match.Value) *Value {
	var conds []*Cond
	var parts []*Value
	on := func(c *Cond, part *Value) { conds, parts = append(conds, c), append(parts, part) }
	switch {
	case v.Unknown != "":
		// The plan lists what is unknown.
		return Empty
	case v.Behind != nil:
		return l.behind(*v.Behind)
	case v.Text != "" && v.Pattern == "":
		return l.text(v.Text, nil)
	case v.Table != nil:
		keys := map[string][]string{}
		for _, key := range slices.Sorted(maps.Keys(v.Table)) {
			keys[v.Table[key]] = append(keys[v.Table[key]], key)
		}
		for _, result := range slices.Sorted(maps.Keys(keys)) {
			on(l.test(l.reference(v.From), match.Test{Is: keys[result], IgnoreCase: v.IgnoreCase}), l.Literal(result))
		}
	case v.Pattern != "":
		from, pattern := l.reference(v.From), v.Pattern
		shift := 0
		if regexp.MustCompile(pattern).NumSubexp() == 0 || strings.Contains(v.Text, "{0}") {
			pattern, shift = "("+pattern+")", 1
		}
		group := func(number int) *Value { return l.Group(from, pattern, v.IgnoreCase, number+shift) }
		on(l.test(from, match.Test{Pattern: []string{pattern}, IgnoreCase: v.IgnoreCase}), l.text(cmp.Or(v.Text, fmt.Sprint("{", 1-shift, "}")), group))
	case v.LastOutside != nil:
		found := l.value(Value{Kind: LastOutside, From: l.reference(v.From), Caller: match.Caller{Proxies: ranges(v.LastOutside)}})
		if !l.can.Has(l.Plan, found) {
			l.lacking("export.cannot_read", v.Name)
			return Empty
		} else if v.Otherwise == "" {
			return found
		}
		on(l.Present(found), found)
	case v.From != "":
		return l.reference(v.From)
	}
	for _, c := range v.First {
		on(l.condition(c.When), l.text(c.Text, nil))
	}
	return l.First(conds, append(parts, l.text(v.Otherwise, nil))...)
}

var inBraces = regexp.MustCompile(`\{\{|\{[^}]*\}`)

// text has references in braces. group gives a pattern's captures, where there is one.
func (l *lowering) text(written string, group func(number int) *Value) *Value {
	var parts []*Value
	done := 0
	for _, at := range inBraces.FindAllStringIndex(written, -1) {
		parts = append(parts, l.Literal(written[done:at[0]]))
		inner := written[at[0]+1 : at[1]-1]
		switch number, err := strconv.Atoi(inner); {
		case inner == "":
			parts = append(parts, l.Literal("{"))
		case err == nil && group != nil:
			parts = append(parts, group(number))
		default:
			parts = append(parts, l.reference(inner))
		}
		done = at[1]
	}
	return l.Join(append(parts, l.Literal(written[done:]))...)
}
