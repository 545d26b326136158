package accesslog

import "bytes"

// grepPrefix is what grep puts before each line: the file's name, the line's number, or both.
type grepPrefix struct{ named, numbered bool }

// grepPrefixOf finds the prefix that most of the lines have.
func grepPrefixOf(lines [][]byte) grepPrefix {
	var named, numbered int
	var before []byte
	for _, line := range lines {
		if rest, found := cutFileName(line); found {
			line = rest
			named++
		}
		// An IPv6 address or a time of day also starts with a number and a colon, but mostly with the same one.
		if digits, _, found := cutLineNumber(line); found && !bytes.Equal(digits, before) {
			before = digits
			numbered++
		}
	}
	return grepPrefix{named: named*2 > len(lines), numbered: numbered*10 >= len(lines)*9}
}

func (g grepPrefix) strip(line []byte) []byte {
	if g.named {
		line, _ = cutFileName(line)
	}
	if g.numbered {
		_, line, _ = cutLineNumber(line)
	}
	return line
}

func cutFileName(line []byte) (rest []byte, found bool) {
	start := 0
	if len(line) > 2 && line[1] == ':' && line[2] == '\\' {
		start = len(`C:\`)
	}
	end := start + bytes.IndexAny(line[start:], ": \t\"{[=,")
	if end <= start || line[end] != ':' || !bytes.ContainsFunc(line[:end], isBeyondHex) {
		return line, false
	}
	return line[end+1:], true
}

// isBeyondHex is true of the letters that are in no address or ISO time.
func isBeyondHex(letter rune) bool {
	return letter > 'f' || letter > 'F' && letter <= 'Z' && letter != 'T'
}

func cutLineNumber(line []byte) (digits, rest []byte, found bool) {
	if colon := bytes.IndexByte(line, ':'); colon > 0 && number(line[:colon]) > 0 {
		return line[:colon], line[colon+1:], true
	}
	return nil, line, false
}
