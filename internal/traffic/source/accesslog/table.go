package accesslog

import (
	"bytes"
	"strings"

	"ratescope/internal/delimited"
)

// table splits CSV, and W3C's lines, by position.
type table struct {
	// delimiter is 0 for W3C, which has tabs if the line has any and else spaces.
	delimiter byte
	width     int
}

func (t table) split(line []byte, r *row) bool {
	dialect := delimited.Dialect{Delimiter: t.delimiter}
	if t.delimiter == 0 {
		dialect.Delimiter = ' '
		if bytes.IndexByte(line, '\t') >= 0 {
			dialect.Delimiter = '\t'
		}
	}
	for column := range t.width {
		var more bool
		r.values[column], line, more = dialect.CutCell(line, &r.scratch)
		if !more {
			// A spreadsheet may drop empty cells from the end of a row. A short W3C line is torn.
			return column+1 == t.width || t.delimiter != 0 && column > 0
		}
	}
	return true
}

func headerNames(header []byte, delimiter byte) []string {
	names := delimited.Dialect{Delimiter: delimiter}.Cells(header)
	return names[:min(len(names), maxColumns)]
}

// isDirective is true of W3C's lines such as "#Version: 1.0".
func isDirective(line []byte) bool {
	colon := bytes.IndexByte(line, ':')
	return colon > 1 && line[0] == '#' && isLetter(line[1]) && isName(line[1:colon])
}

const fieldsDirective = "#Fields:"

// w3cLayout reads the lines after a #Fields directive.
func w3cLayout(directive []byte, options Options, newline byte) *layout {
	names := strings.Fields(string(directive[len(fieldsDirective):]))
	names = names[:min(len(names), maxColumns)]
	l := &layout{family: "W3C", splitter: table{width: len(names)}, columns: newColumns(names...), options: options}
	l.newline = newline
	l.bind(nil)
	return l
}
