package accesslog

import (
	"bytes"

	"ratescope/internal/delimited"
)

// records says where the records of a file end. A record is one request's text, which may span lines.
type records struct {
	kind    recordKind
	newline byte
	// delimiter and timeColumn are for csvRows. timeColumn is -1 if none is named.
	delimiter  byte
	timeColumn int
	// envelope is for jsonValues: the field of an outer object whose list holds the records, as "events" does for aws logs.
	envelope string
}

type recordKind uint8

const (
	plainLines recordKind = iota
	// csvRows may have line breaks inside quotes.
	csvRows
	// jsonValues are the objects of an array, or objects printed over several lines.
	jsonValues
)

// cut takes the first record. ended is false if more of the file could make the record longer.
func (r *records) cut(data []byte) (record, rest []byte, ended bool) {
	switch r.kind {
	case csvRows:
		return r.cutRow(data)
	case jsonValues:
		return r.cutObject(data)
	}
	return cutAt(data, bytes.IndexByte(data, r.newline))
}

func cutAt(data []byte, separator int) (record, rest []byte, ended bool) {
	if separator < 0 {
		return data, nil, false
	}
	return data[:separator], data[separator+1:], true
}

// unfinished is the end of data that must wait for more of the file.
func (r *records) unfinished(data []byte) []byte {
	rest := data[bytes.LastIndexByte(data, r.newline)+1:]
	for ended := r.kind != plainLines; ended; {
		rest = data
		_, data, ended = r.cut(data)
	}
	// A run of NULs may be longer than any line.
	return rest[bytes.LastIndexByte(rest, 0)+1:]
}

func (r *records) cutRow(data []byte) (record, rest []byte, ended bool) {
	dialect := delimited.Dialect{Delimiter: r.delimiter, Newline: r.newline}
	end, unclosed := dialect.RowEnd(data)
	record, rest, ended = cutAt(data, end)
	if lineEnd := bytes.IndexByte(record, r.newline); lineEnd >= 0 && r.holdsSeveralRequests(record, dialect) {
		record, rest, ended = cutAt(data, lineEnd)
	}
	return record, rest, ended && (!unclosed || len(data) > MaxLine/2)
}

// holdsSeveralRequests tells two stray quotes, which look like one long cell, by the times on the lines between them.
func (r *records) holdsSeveralRequests(record []byte, dialect delimited.Dialect) bool {
	timed := 0
	var scratch, cell []byte
	for more := true; more && timed < 2; {
		var line []byte
		line, record, more = cutAt(record, bytes.IndexByte(record, r.newline))
		for range r.timeColumn + 1 {
			cell, line, _ = dialect.CutCell(line, &scratch)
		}
		if cell = bytes.Trim(cell, `"`); isTime(cell) || isClock(cell) {
			timed++
		}
	}
	return timed > 1
}

func (r *records) cutObject(data []byte) (record, rest []byte, ended bool) {
	data = r.skipPunctuation(data)
	if !hasPrefix(data, "{") {
		line, rest, ended := cutAt(data, bytes.IndexByte(data, r.newline))
		if next := nextObject(line); next >= 0 {
			return data[:next], data[next:], true
		}
		return line, rest, ended
	}
	end, damaged := objectEnd(data)
	if damaged {
		end = nextObject(data)
	}
	if end < 0 {
		return data, nil, false
	}
	return data[:end], data[end:], true
}

// skipPunctuation passes over what stands between records: commas, brackets, and the other fields of an envelope.
func (r *records) skipPunctuation(data []byte) []byte {
	for {
		data = bytes.TrimLeft(data, "[], \t\r\n\x00")
		if r.envelope == "" {
			return data
		}
		name, rest := firstList(data)
		if string(name) != r.envelope {
			rest = afterEnvelope(data)
		}
		if rest == nil {
			return data
		}
		data = rest
	}
}

// firstList finds the first list among the fields of the object that text begins with. rest starts at its bracket.
func firstList(text []byte) (name, rest []byte) {
	if !hasPrefix(text, "{") {
		return nil, nil
	}
	name, rest = skipFields(text[1:], true)
	if !hasPrefix(rest, "[") {
		return nil, nil
	}
	return name, rest
}

// afterEnvelope passes over the last fields of an object and its brace. It is nil if text is anything else.
func afterEnvelope(text []byte) []byte {
	if _, rest := skipFields(text, false); hasPrefix(rest, "}") {
		return rest[1:]
	}
	return nil
}

// skipFields stops at what is no whole field or, if asked, at a value that is a list.
func skipFields(text []byte, untilList bool) (name, rest []byte) {
	var scratch row
	for {
		if text = bytes.TrimLeft(text, ", \t\r\n"); !hasPrefix(text, `"`) {
			return nil, text
		}
		name, text = scalar(text, &scratch)
		text = bytes.TrimLeft(text, ": \t\r\n")
		switch {
		case len(text) == 0 || text[0] == '[' && untilList:
			return name, text
		case text[0] == '[' || text[0] == '{':
			end := closingBracket(text)
			if end < 0 {
				return nil, nil
			}
			text = text[end+1:]
		default:
			_, text = scalar(text, &scratch)
		}
	}
}

// objectEnd finds the end of the object that text begins with, or -1. It is damaged if a string ends where none can.
func objectEnd(text []byte) (end int, damaged bool) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			length := closingQuote(text[i+1:])
			if length < 0 {
				return -1, false
			}
			i += length + 1
			if after := skipSpace(text[i+1:]); len(after) > 0 && after[0] != ',' && after[0] != ':' && after[0] != '}' && after[0] != ']' {
				return -1, true
			}
		case '{':
			// Inside an object, another starts only as a value. This one follows a record that lost its brace.
			if before := bytes.TrimRight(text[:i], " \t\r\n"); depth == 1 && before[len(before)-1] != ':' {
				return i, false
			}
			depth++
		case '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1, false
			}
		}
	}
	return -1, false
}

// nextObject finds where to go on after damage: at a brace that follows a closing one. It is -1 if there is none.
func nextObject(text []byte) int {
	for at := 0; ; {
		next := bytes.IndexByte(text[at:], '}')
		if next < 0 {
			return -1
		}
		at += next + 1
		if hasPrefix(bytes.TrimLeft(text[at:], ", \t\r\n"), "{") {
			return at
		}
	}
}
