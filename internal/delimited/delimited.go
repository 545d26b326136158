// Package delimited cuts CSV and TSV text into rows and cells, for logs and tables of jobs alike.
//
// It differs from encoding/csv in one way: a quote that does not enclose a whole cell is ordinary text, so a stray one never
// takes later rows with it.
package delimited

import "bytes"

// Dialect is how one file is written.
type Dialect struct {
	Delimiter, Newline byte
}

// RowEnd finds the line break that ends the first row, or gives -1. unclosed says that a quote was taken as text only because
// data ended, so more of the file could change the answer.
func (d Dialect) RowEnd(data []byte) (end int, unclosed bool) {
	end = bytes.IndexByte(data, d.Newline)
	if end < 0 || bytes.IndexByte(data[:end], '"') < 0 {
		return end, false
	}
	for at := 0; ; at++ {
		for data[at] == ' ' {
			at++
		}
		if data[at] == '"' {
			length, ranOut := d.quotedLength(data[at:])
			unclosed = unclosed || ranOut
			if at += length; at > end {
				next := bytes.IndexByte(data[at:], d.Newline)
				if next < 0 {
					return -1, unclosed
				}
				end = at + next
			}
		}
		next := bytes.IndexByte(data[at:end], d.Delimiter)
		if next < 0 {
			return end, unclosed
		}
		at += next
	}
}

// quotedLength measures the quoted cell that text begins with. It is 0 if the quote does not enclose a whole cell.
func (d Dialect) quotedLength(text []byte) (length int, ranOut bool) {
	for at := 1; ; at++ {
		next := bytes.IndexByte(text[at:], '"')
		if next < 0 {
			return 0, true
		}
		at += next + 1
		if at < len(text) && text[at] == '"' {
			continue
		}
		after := d.skipSpaces(text[at:])
		if len(after) == 0 || after[0] == d.Delimiter || after[0] == '\n' || after[0] == '\r' {
			return at, false
		}
		return 0, false
	}
}

func (d Dialect) skipSpaces(text []byte) []byte {
	for len(text) > 0 && text[0] == ' ' && d.Delimiter != ' ' {
		text = text[1:]
	}
	return text
}

// CutCell takes a row's first cell, without its quotes and outer spaces. A cell with doubled quotes is written to scratch.
func (d Dialect) CutCell(row []byte, scratch *[]byte) (cell, rest []byte, more bool) {
	row = d.skipSpaces(row)
	length := 0
	if len(row) > 0 && row[0] == '"' {
		length, _ = d.quotedLength(row)
	}
	cell = row
	if end := bytes.IndexByte(row[length:], d.Delimiter); end >= 0 {
		cell, rest, more = row[:length+end], row[length+end+1:], true
	}
	if length > 0 {
		cell = undoubled(row[1:length-1], scratch)
	}
	return bytes.TrimSpace(cell), rest, more
}

func undoubled(text []byte, scratch *[]byte) []byte {
	start := len(*scratch)
	for {
		quote := bytes.IndexByte(text, '"')
		if quote < 0 && len(*scratch) == start {
			return text
		}
		if quote < 0 {
			*scratch = append(*scratch, text...)
			return (*scratch)[start:]
		}
		*scratch = append(*scratch, text[:quote+1]...)
		text = text[quote+2:]
	}
}

// Cells splits a row. Use CutCell where allocating for each row is too slow.
func (d Dialect) Cells(row []byte) []string {
	var cells []string
	var scratch []byte
	for more := true; more; {
		var cell []byte
		cell, row, more = d.CutCell(row, &scratch)
		cells = append(cells, string(cell))
	}
	return cells
}
