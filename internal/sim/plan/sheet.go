package plan

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"ratescope/internal/delimited"
	"ratescope/internal/model/scenario"
)

const (
	// headerWithin is how many rows of titles may stand above a table's header.
	headerWithin = 20
	// sampleRows is how many rows tell a table's shape.
	sampleRows = 200
	// noDelimiter makes each line one cell, as in a plain list.
	noDelimiter = '\n'
)

// sheet reads the rows of a file of jobs.
type sheet struct {
	dialect delimited.Dialect
	rest    []byte
	// lines is how many have been read.
	lines int
}

// sheetRow is a row that is not blank.
type sheetRow struct {
	cells          []string
	line, lastLine int
}

func (s *sheet) next() (row sheetRow, found bool) {
	for len(s.rest) > 0 {
		end, _ := s.dialect.RowEnd(s.rest)
		text := s.rest[:end]
		if first := bytes.IndexByte(text, '\n'); first >= 0 && s.isSeveralRows(text) {
			text = text[:first]
		}
		row = sheetRow{cells: s.dialect.Cells(text), line: s.lines + 1}
		s.lines += 1 + bytes.Count(text, []byte("\n"))
		s.rest, row.lastLine = s.rest[len(text)+1:], s.lines
		// A table that was copied from a chat may keep its Markdown fence.
		isFence := slices.Contains([]string{"```", "```csv", "```tsv", "```text"}, row.cells[0])
		if filled(row.cells) > 0 && !isFence {
			return row, true
		}
	}
	return row, false
}

// isSeveralRows tells two stray quotes from one long cell: every line between them is a row, with a number in the same place.
func (s *sheet) isSeveralRows(text []byte) bool {
	var numeric []bool
	for line := range bytes.SplitSeq(text, []byte("\n")) {
		cells := s.dialect.Cells(line)
		if filled(cells) == 0 {
			continue
		}
		if numeric == nil {
			numeric = slices.Repeat([]bool{true}, len(cells))
		}
		for i := range numeric {
			numeric[i] = numeric[i] && i < len(cells) && isNumeric(cells[i])
		}
		if !slices.Contains(numeric, true) {
			return false
		}
	}
	return numeric != nil
}

func filled(cells []string) (count int) {
	for _, cell := range cells {
		if cell != "" {
			count++
		}
	}
	return count
}

// isNumeric is true of numbers however they are written, and of dates and times.
func isNumeric(cell string) bool {
	isOther := func(r rune) bool {
		return !unicode.IsSpace(r) && !strings.ContainsRune(`0123456789.,+-−:/'’="eE`, r)
	}
	return strings.ContainsAny(cell, "0123456789") && !strings.ContainsFunc(cell, isOther) && cell[0]|0x20 != 'e'
}

// shape is what the first rows of a file show when they are split in one way.
type shape struct {
	// start has read nothing.
	start sheet
	rows  []sheetRow
	// width is the number of cells that most rows have, and regular is how many rows have it.
	width, regular int
	// numeric lists the columns that mostly hold numbers.
	numeric []int
	// header is an index of rows, or -1. found is how many of the wanted columns it has.
	header, found int
}

// shapeOf tries each delimiter. It takes the one that finds the wanted columns, or else gives the most regular rows.
func shapeOf(text []byte, wanted []string) shape {
	best := measureShape(text, noDelimiter, wanted)
	for _, delimiter := range []byte("\t;|,") {
		s := measureShape(text, delimiter, wanted)
		isTable := s.width > 1 && (s.regular*2 > len(s.rows) || s.header >= 0)
		isBetter := isTable && (best.width == 1 || s.merit() > best.merit())
		// A header with one name heads a list, whose commas are decimal marks or text.
		if s.found > best.found || s.found == best.found && isBetter && (s.header >= 0 || best.header < 0) {
			best = s
		}
	}
	return best
}

func (s shape) merit() int {
	if s.header >= 0 {
		return s.regular + sampleRows
	}
	return s.regular
}

func measureShape(text []byte, delimiter byte, wanted []string) shape {
	s := shape{start: sheet{dialect: delimited.Dialect{Delimiter: delimiter, Newline: '\n'}, rest: text}, header: -1}
	widths, numbers := map[int]int{}, map[int]int{}
	for reader := s.start; len(s.rows) < sampleRows; {
		row, found := reader.next()
		if !found {
			break
		}
		s.rows = append(s.rows, row)
		if widths[len(row.cells)]++; widths[len(row.cells)] >= s.regular {
			s.width, s.regular = len(row.cells), widths[len(row.cells)]
		}
		for i, cell := range row.cells {
			if isNumeric(cell) {
				numbers[i]++
			}
		}
	}
	for i := range s.width {
		if numbers[i] > 0 && numbers[i]*3 >= s.regular {
			s.numeric = append(s.numeric, i)
		}
	}
	s.findHeader(wanted)
	return s
}

func (s *shape) findHeader(wanted []string) {
	top := s.rows[:min(len(s.rows), headerWithin)]
	for i, row := range top {
		found := len(slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return columnOf(row.cells, name) < 0 }))
		if found > s.found {
			s.header, s.found = i, found
		}
	}
	switch {
	case s.found > 0:
	case len(s.numeric) > 0:
		s.header = s.headerAboveNumbers(top)
	default:
		s.header = s.headerAboveText(top)
	}
}

// headerAboveNumbers finds the fullest row that has names where the rows below have numbers.
func (s *shape) headerAboveNumbers(top []sheetRow) int {
	header, jobs := -1, 0
	for i, row := range top {
		if s.hasNumber(row.cells) {
			// One such row may be a title, as "Exported,2026-03-01" is.
			if jobs++; jobs > 1 || header >= 0 && filled(top[header].cells) >= s.width {
				break
			}
			continue
		}
		isTitle := len(row.cells) < s.width || strings.HasPrefix(row.cells[0], "sep=") || strings.HasPrefix(row.cells[0], "# ")
		if isTitle || jobs > 0 && !slices.ContainsFunc(row.cells, isUsualName) {
			continue
		}
		// Of two full rows, the second is a job that has lost its number, unless the first can be a title.
		isFuller := header < 0 || min(filled(row.cells), s.width) > filled(top[header].cells)
		if isFuller || s.width == 1 && !isUsualName(top[header].cells[0]) {
			header, jobs = i, 0
		}
	}
	return header
}

func (s *shape) hasNumber(cells []string) bool {
	return slices.ContainsFunc(s.numeric, func(column int) bool { return column < len(cells) && isNumeric(cells[column]) })
}

// headerAboveText takes the first full row for a header only if it has a name that columns usually have.
func (s *shape) headerAboveText(top []sheetRow) int {
	first := slices.IndexFunc(top, func(row sheetRow) bool { return filled(row.cells) >= s.width })
	if first < 0 || !slices.ContainsFunc(top[first].cells, isUsualName) {
		return -1
	}
	return first
}

var usualNames = strings.Fields("id url uri link path file filename name title text prompt input output question query message content " +
	"body email address domain user sku key job task item token size cost")

// isUsualName is true of a short name that ends in a usual word, such as "URL" or "customer_id".
func isUsualName(cell string) bool {
	words := wordsOf(cell)
	isText := len(words) == 0 || len(words) > 3 || len(words) > 2 && strings.Contains(cell, " ") || strings.ContainsAny(cell, "/@.?!:#,;|\t")
	return !isText && slices.Contains(usualNames, strings.TrimSuffix(words[len(words)-1], "s"))
}

// wordsOf splits a name such as tokens_in or "InputTokens" into words in small letters.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var before rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(before) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		before = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func columnOf(header []string, name string) int {
	return slices.IndexFunc(header, func(cell string) bool { return scenario.SameUnit(cell, name) })
}
