package match

import (
	"net/netip"
	"strconv"
	"strings"
)

// This file reads lists and addresses in headers as HAProxy does.

// quotedComma stands in a list for a comma that separates nothing. No header can hold this character.
const quotedComma = "\x00"

// withQuotedCommas marks the commas of a header's line that are between quotes. A quote that is left open lasts to the end.
func withQuotedCommas(line string) string {
	if !strings.Contains(line, `"`) {
		return line
	}
	marked, isQuoted, isEscaped := []byte(line), false, false
	for i, c := range marked {
		if c == ',' && isQuoted {
			marked[i] = quotedComma[0]
		}
		isQuoted = isQuoted != (c == '"' && !isEscaped)
		isEscaped = isQuoted && !isEscaped && c == '\\'
	}
	return string(marked)
}

// headerItems is all the lines of a header as one list, in which a comma between quotes separates nothing.
func (r *Request) headerItems(name string) string {
	lines := r.headerLines(name)
	for i := range lines {
		lines[i] = withQuotedCommas(lines[i])
	}
	return strings.Join(lines, ", ")
}

func leadingAddress(text string) string { return addressIn("leading", text) }

// leadingAddresses cuts each item of a list down to the address that it starts with.
func leadingAddresses(list string) string {
	all := items(withQuotedCommas(list))
	for i, item := range all {
		all[i] = leadingAddress(item)
	}
	return strings.Join(all, ",")
}

// eachLine changes each occurrence apart, since a repeated test has one on each line.
func eachLine(text string, change func(string) string) string {
	line, rest, hasMore := strings.Cut(text, "\n")
	if !hasMore {
		return change(line)
	}
	return change(line) + "\n" + eachLine(rest, change)
}

// addressForms are the ways to read an address, by Caller.AddressForm.
var addressForms = map[string]func(string) (netip.Addr, bool){
	"":        ParseAddress,
	"any":     ParseAddress,
	"bare":    func(text string) (netip.Addr, bool) { return unbracketed(text, false) },
	"leading": func(text string) (netip.Addr, bool) { return unbracketed(text, true) },
}

// unbracketed takes IPv6 only without brackets or a zone. IPv4 may have zeros in front, and after it a port or, if so asked, anything.
func unbracketed(text string, takesAnyEnd bool) (netip.Addr, bool) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Unmap(), address.Zone() == ""
	}
	end := strings.TrimLeft(text, "0123456789.")
	numbers := strings.Split(text[:len(text)-len(end)], ".")
	if len(numbers) != 4 || !takesAnyEnd && end != "" && strings.TrimRight(end, "0123456789") != ":" {
		return netip.Addr{}, false
	}
	var octets [4]byte
	for i, number := range numbers {
		octet, err := strconv.ParseUint(number, 10, 8)
		if octets[i] = byte(octet); err != nil {
			return netip.Addr{}, false
		}
	}
	return netip.AddrFrom4(octets), true
}

// addressIn gives an address as it is usually written, or "".
func addressIn(form, text string) string {
	if address, valid := addressForms[form](text); valid {
		return address.String()
	}
	return ""
}
