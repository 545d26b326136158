package accesslog

import "bytes"

// hostKind is how surely a value names a caller.
type hostKind uint8

const (
	noHost hostKind = iota
	hostName
	ipAddress
)

// hopOf picks from a list of addresses, counting from 1 at the right. A shorter list gives its first.
func hopOf(list []byte, hop int) []byte {
	for {
		comma := bytes.LastIndexByte(list, ',')
		if hop <= 1 || comma < 0 {
			// IIS writes the space after a comma as a plus, and CloudFront as %20.
			return bytes.TrimPrefix(bytes.Trim(list[comma+1:], " +"), []byte("%20"))
		}
		list = list[:comma]
		hop--
	}
}

// hostOf drops a port and brackets. It judges by shape, and leaves exact parsing to whoever meets the address first.
func hostOf(text []byte) ([]byte, hostKind) {
	var dots, colons, letters, others, lastColon int
	for i, c := range text {
		switch {
		case isDigit(c):
		case c == '.':
			dots++
		case c == ':':
			colons++
			lastColon = i
		case (c|0x20)-'a' < 6:
			letters++
		case isLetter(c) || c == '-' || c == '_':
			others++
		case c == ',':
			return hostOf(hopOf(text, 1))
		case c == '[' && i == 0:
			inside, _, _ := bytes.Cut(text[1:], []byte("]"))
			return hostOf(bytes.TrimLeft(inside, "["))
		case c == '%' && colons > 1:
			return hostOf(text[:i])
		default:
			// The left of a list is the caller's to write.
			if bytes.IndexByte(text, ',') > i {
				return hostOf(hopOf(text, 1))
			}
			return nil, noHost
		}
	}
	switch {
	case colons == 0 && dots == 3 && letters+others == 0:
		return text, ipAddress
	case colons == 0 && letters+others > 0 && len(text) > 1 && len(text) <= 253:
		return text, hostName
	case colons == 1 && number(text[lastColon+1:]) >= 0:
		return hostOf(text[:lastColon])
	case others > 0 || len(text) > 51:
		return nil, noHost
	case colons == 8 && !bytes.Contains(text, []byte("::")), dots == 3 && colons > 1 && bytes.IndexByte(text[lastColon:], '.') < 0:
		// No address has a ninth group, or one after its dotted end, so this is a port.
		return hostOf(text[:lastColon])
	case colons >= 6 || colons > 1 && bytes.Contains(text, []byte("::")):
		return text, ipAddress
	}
	return nil, noHost
}
