package haproxy

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/gateway/logic"
	"ratescope/internal/model/match"
)

// These converters keep different values apart, and give a number, bytes or text.
var (
	numberHashes = []string{"crc32", "crc32c", "xxh32", "xxh64", "xxh3", "djb2", "sdbm", "wt6"}
	binaryHashes = []string{"sha1", "sha2", "digest"}
	encodings    = []string{"hex", "base64", "ub64enc"}
)

var plainSteps = map[string]func(string) string{"lower": strings.ToLower, "upper": strings.ToUpper}

// convert applies one converter to a term.
func (p *passage) convert(v term, c call, within *logic.Cond) sample {
	switch name := c.name; {
	case strings.HasPrefix(name, "table_"):
		return p.lookUp(v, p.tableNamed(c.arg(0)), strings.TrimPrefix(name, "table_"))
	case name == "set-var":
		p.set("var "+c.arg(0), p.unknown("haproxy.unknown_converter", "name", name), sample{v})
		return sample{v}
	case name == "debug" || v.kind == opaque:
		return sample{v}
	case slices.Contains([]string{"add", "sub", "mul", "div", "neg"}, name):
		return p.calculate(v, c, within)
	case v.kind > text:
	case slices.Contains(slices.Concat(numberHashes, binaryHashes, encodings), name):
		return sample{hashed(v, name)}
	case v.hash != "":
	case name == "map" || strings.HasPrefix(name, "map_"):
		return p.mapped(v, c)
	default:
		if next, known := p.changeText(v, c, within); known {
			return sample{next}
		}
	}
	return sample{v.becomes(p.opaque("haproxy.unknown_converter", "name", c.name))}
}

func hashed(v term, name string) term {
	if v.kind == constant {
		return v
	}
	if v.hash == "" {
		v.parts = []string{v.text}
	}
	v.hash, v.each, v.isAddress = v.hash+" "+name, "", false
	v.isNumber, v.isBinary = slices.Contains(numberHashes, name), slices.Contains(binaryHashes, name)
	return v
}

func (p *passage) changeText(v term, c call, within *logic.Cond) (next term, known bool) {
	switch c.name {
	case "lower", "upper", "url_dec":
		return p.stepped(v, c), true
	case "ipmask":
		return p.masked(v, c)
	case "concat":
		middle := p.inBraces(p.variable(call{args: []string{c.arg(1)}}, within))
		return v.becomes(p.joined(p.inBraces(sample{v.chosen()}) + match.Literal(c.arg(0)) + middle + match.Literal(c.arg(2)))), true
	case "host_only":
		return p.stepped(p.captured(v, "host_only", `^(.*?)(?::\d*)?$`), call{name: "lower"}), true
	case "field", "word":
		return p.piece(v, c)
	case "bytes":
		length, err := strconv.Atoi(c.arg(1))
		v.text, v.each = p.reference(v)+"|cut:"+strconv.Itoa(length), ""
		v.kind = text
		return v, err == nil && c.arg(0) == "0" && !v.isAddress
	case "regsub":
		return p.substituted(v, c)
	}
	return v, false
}

func (p *passage) stepped(v term, c call) term {
	if v.kind == constant && c.name != "url_dec" {
		v.text = plainSteps[c.name](v.text)
		return v
	}
	step := "|" + strings.Replace(c.name, "url_dec", "decode", 1)
	if v.text, v.kind, v.isAddress = p.reference(v)+step, text, false; v.each != "" {
		v.each += step
	}
	if c.name == "url_dec" {
		// A broken escape makes the converter fail.
		v.when = logic.Without(v.when, logic.Test(strings.TrimSuffix(v.text, step), match.Test{Pattern: []string{brokenEscape}}))
	}
	return v
}

const brokenEscape = `%[[:xdigit:]]?([^[:xdigit:]]|$)`

func maskBits(mask string) (bits int, valid bool) {
	if address, err := netip.ParseAddr(mask); err == nil {
		written := ""
		for _, octet := range address.AsSlice() {
			written += fmt.Sprintf("%08b", octet)
		}
		ones := strings.TrimRight(written, "0")
		return len(ones), !strings.Contains(ones, "0")
	}
	bits, err := strconv.Atoi(mask)
	return bits, err == nil && bits >= 0 && bits <= 128
}

// masked is ipmask. Without a second mask it fails for IPv6.
func (p *passage) masked(v term, c call) (term, bool) {
	four, validFour := maskBits(c.arg(0))
	six, validSix := maskBits(cmp.Or(c.arg(1), "48"))
	address := p.reference(v)
	if !v.isAddress {
		address += "|leading_ip"
		v.when = logic.And(v.when, logic.Present(address))
	}
	if c.arg(1) == "" && p.mayBeIPv6(v) {
		v.when = logic.Without(v.when, logic.Test(address, match.Test{Range: []string{"::/0"}}))
	}
	v.kind, v.text, v.isAddress, v.each = text, fmt.Sprintf("%s|network:%d,%d", address, four, six), true, ""
	return v, validFour && validSix
}

// captured is a pattern's first group. It is missing where the pattern does not match.
func (p *passage) captured(v term, hint, pattern string) term {
	if v.kind == opaque {
		return v
	}
	from := p.reference(v)
	return v.becomes(foundIn(p.Define(hint, match.Value{From: from, Pattern: pattern}), logic.Test(from, match.Test{Pattern: []string{pattern}})))
}

// piece is field, which counts empty pieces, or word, which does not.
func (p *passage) piece(v term, c call) (term, bool) {
	place, err := strconv.Atoi(c.arg(0))
	if err != nil || place == 0 || max(place, -place) > 100 || c.arg(1) == "" || len(c.args) > 2 {
		return v, false
	}
	marks := strings.ReplaceAll(regexp.QuoteMeta(c.arg(1)), "-", `\-`)
	mark, other, edge, skipped := "["+marks+"]", "[^"+marks+"]*", "", max(place, -place)-1
	if c.name == "word" {
		mark, other, edge = mark+"+", "[^"+marks+"]+", mark+"*"
	}
	pattern := fmt.Sprintf("^%s(?:%s%s){%d}(%s)", edge, other, mark, skipped, other)
	if place < 0 {
		pattern = fmt.Sprintf("(%s)(?:%s%s){%d}%s$", other, mark, other, skipped, edge)
	}
	next := p.captured(v, c.name, strings.Replace(pattern, "(?:"+other+mark+"){0}", "", 1))
	if c.name == "word" || skipped == 0 {
		next.found = logic.True
	}
	return next, true
}

var backReference = regexp.MustCompile(`\\(\d)`)

// withCaptures turns \1 into a value's {1}, for a pattern with this many groups in front of its own.
func withCaptures(written string, before, groups int) string {
	return backReference.ReplaceAllStringFunc(written, func(reference string) string {
		if group := int(reference[1] - '0'); group <= groups {
			return fmt.Sprint("{", group+before, "}")
		}
		return ""
	})
}

func (p *passage) substituted(v term, c call) (term, bool) {
	pattern, err := regexp.Compile(c.arg(0))
	if err != nil || strings.Contains(c.arg(2), "g") {
		return v, false
	}
	from := p.reference(v)
	return v.becomes(textOf(p.Define("replaced", match.Value{
		From: from, Pattern: "^(.*?)(" + c.arg(0) + ")(.*)$", IgnoreCase: strings.Contains(c.arg(2), "i"), Otherwise: "{" + from + "}",
		Text: fmt.Sprint("{1}", withCaptures(match.Literal(c.arg(1)), 2, pattern.NumSubexp()), "{", pattern.NumSubexp()+3, "}"),
	}))), true
}

// calculate takes a number or a variable as its operand.
func (p *passage) calculate(v term, c call, within *logic.Cond) (s sample) {
	operands := sample{constantOf(cmp.Or(c.arg(0), "0"))}
	if strings.Contains(c.arg(0), ".") {
		operands = p.variable(c, within)
	}
	for _, operand := range operands {
		if logic.And(v.holds(), operand.holds()) != logic.False {
			s = append(s, v.becomes(p.combine(c.name, v, operand).only(operand.holds())))
		}
	}
	return s
}

// number reads a constant, or the part of a count that is one.
func (v term) number() (int64, bool) {
	n, err := strconv.ParseInt(v.text, 10, 48)
	if v.kind == count {
		return v.offset, true
	}
	return n, err == nil && v.kind == constant
}

func (p *passage) combine(operation string, a, b term) term {
	x, validX := a.number()
	y, validY := b.number()
	var result, sign int64
	switch {
	case b.kind == opaque:
		return b.chosen()
	case !validX || !validY || a.kind == count && b.kind == count:
		return p.opaque("haproxy.unknown_converter", "name", operation)
	case operation == "add":
		result, sign = x+y, a.sign+b.sign
	case operation == "sub":
		result, sign = x-y, a.sign-b.sign
	case operation == "neg":
		result, sign = -x, -a.sign
	case a.kind == count || b.kind == count || y == 0 && operation == "div":
		return p.opaque("haproxy.unknown_converter", "name", operation)
	case operation == "mul":
		result = x * y
	default:
		result = x / y
	}
	if b.kind == count {
		a = b
	} else if a.kind != count {
		return numberOf(result)
	}
	a.when, a.found, a.sign, a.offset = logic.True, logic.True, sign, result
	return a
}
