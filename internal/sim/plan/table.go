package plan

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"ratescope/internal/message"
)

// table has the columns that were asked for, by the names that they were asked by.
type table struct {
	rows   int64
	header []string
	// numeric has the names of the columns that hold numbers.
	numeric []string
	columns map[string][]float64
	// hasPrompts says that sizes in tokens were estimated from the jobs' text. upstream is the API whose batch format they have.
	hasPrompts bool
	upstream   string
	// notes account for the lines that are not one job each.
	notes []message.Message
}

type missingColumn struct{ name, header string }

func (m missingColumn) Error() string { return "no column " + m.name }

// tableReader sorts the rows below a header into jobs and the rest.
type tableReader struct {
	shape
	sheet
	names []string
	// sums add up the numeric columns of the summed jobs since the last header or total.
	sums   []float64
	summed int
	// remarks are by the code of their note.
	remarks map[string]*remark
}

// remark counts the rows of one kind, and keeps the first.
type remark struct {
	count int
	first sheetRow
}

func openTable(text string, wanted []string) (*tableReader, error) {
	if len(text) > MaxCSVBytes {
		return nil, message.New("plan.table_too_large", "megabytes", MaxCSVBytes/1_000_000)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text)
	r := &tableReader{shape: shapeOf([]byte(text+"\n"), wanted), remarks: map[string]*remark{}}
	if len(r.rows) == 0 {
		return nil, message.New("plan.empty_table")
	}
	r.sheet, r.sums = r.start, make([]float64, len(r.numeric))
	for i := range r.header + 1 {
		if row, _ := r.next(); i == r.header {
			r.names = row.cells
		} else if !strings.HasPrefix(row.cells[0], "sep=") {
			r.remark("plan.rows.titles", row)
		}
	}
	return r, nil
}

func (r *tableReader) remark(code string, row sheetRow) {
	if r.remarks[code] == nil {
		r.remarks[code] = &remark{first: row}
	}
	r.remarks[code].count++
}

func (r *tableReader) notes() (notes []message.Message) {
	if r.header >= 0 && len(r.numeric) == 0 {
		// With no numbers below it, a header is known only by its words.
		r.remark("plan.rows.header", r.rows[r.header])
	}
	for _, kind := range []string{"titles", "header", "comments", "headers", "totals", "long"} {
		if remark := r.remarks["plan.rows."+kind]; remark != nil {
			notes = append(notes, message.New("plan.rows."+kind, "rows", remark.count, "line", remark.first.line, "last", remark.first.lastLine))
		}
	}
	return notes
}

func readTable(text string, wanted []string) (table, error) {
	t := table{columns: map[string][]float64{}}
	wanted = slices.Compact(slices.Sorted(slices.Values(wanted)))
	if isJSON(text) && len(text) <= MaxCSVBytes {
		return readJSON(text, wanted)
	}
	r, err := openTable(text, wanted)
	if err != nil {
		return t, err
	}
	places, err := r.placesOf(wanted)
	if err != nil {
		return t, err
	}
	sizes := make([][]float64, len(wanted))
	for row, found := r.next(); found; row, found = r.next() {
		if !r.isJob(row) {
			continue
		}
		for i, place := range places {
			size, err := r.size(row, place)
			if err != nil {
				return t, err
			}
			sizes[i] = append(sizes[i], size)
		}
		if t.rows++; t.rows > MaxJobs {
			return t, message.New("plan.too_many_rows", "most", MaxJobs)
		}
	}
	if t.rows == 0 {
		return t, message.New("plan.empty_table")
	}
	for i, name := range wanted {
		t.columns[name] = sizes[i]
	}
	for _, column := range r.numeric {
		if column < len(r.names) {
			t.numeric = append(t.numeric, r.names[column])
		}
	}
	t.header, t.notes = r.names, r.notes()
	return t, nil
}

func (r *tableReader) placesOf(wanted []string) ([]int, error) {
	places := make([]int, len(wanted))
	for i, name := range wanted {
		switch places[i] = columnOf(r.names, name); {
		case r.names == nil:
			return nil, message.New("plan.no_header", "column", shown(name))
		case places[i] < 0:
			return nil, missingColumn{name, shown(strings.Join(r.names, ", "))}
		case columnOf(r.names[places[i]+1:], name) >= 0:
			return nil, message.New("plan.column_twice", "column", shown(name))
		}
	}
	return places, nil
}

// isJob leaves out comments, a repeated header and rows of totals. A row's words alone never make it a comment or a total.
func (r *tableReader) isJob(row sheetRow) bool {
	lacksCells := len(r.numeric) > 0 && !r.hasNumber(row.cells) || len(r.numeric) == 0 && len(r.names) > 1 && filled(row.cells) == 1
	switch {
	case strings.HasPrefix(row.cells[0], "#") && lacksCells:
		r.remark("plan.rows.comments", row)
		return false
	case slices.Equal(row.cells, r.names):
		r.remark("plan.rows.headers", row)
	case r.isTotal(row.cells):
		r.remark("plan.rows.totals", row)
	default:
		if row.lastLine > row.line {
			r.remark("plan.rows.long", row)
		}
		for i, column := range r.numeric {
			r.sums[i] += r.numberAt(row.cells, column)
		}
		r.summed++
		return true
	}
	clear(r.sums)
	r.summed = 0
	return false
}

func (r *tableReader) numberAt(cells []string, column int) float64 {
	if column >= len(cells) || !isNumeric(cells[column]) {
		return 0
	}
	size, _ := readSize(cells[column], r.dialect.Delimiter == ';')
	return size
}

// isTotal is true of a row that is labelled so, and has no numbers or about the sum of the jobs above it.
func (r *tableReader) isTotal(cells []string) bool {
	label := cells[slices.IndexFunc(cells, func(cell string) bool { return cell != "" })]
	isLabel := func(word string) bool { return strings.EqualFold(strings.TrimSuffix(label, ":"), word) }
	if len(r.numeric) == 0 || !slices.ContainsFunc([]string{"total", "totals", "subtotal", "sum", "grand total"}, isLabel) {
		return false
	}
	isLast := strings.Trim(string(r.rest[:min(len(r.rest), 1000)]), ",;|\t \n") == ""
	hasJobsAbove := r.summed > 1 || isLast && (r.summed > 0 || r.remarks["plan.rows.totals"] != nil)
	for i, column := range r.numeric {
		// Sizes were rounded up, and a last total may be out of date or cover several sections.
		if size := r.numberAt(cells, column); hasJobsAbove && size > 0 && size >= r.sums[i]*0.9 && (isLast || size <= r.sums[i]) {
			return true
		}
	}
	return isLast && !r.hasNumber(cells)
}

func (r *tableReader) size(row sheetRow, place int) (float64, error) {
	var cell string
	if place < len(row.cells) {
		cell = row.cells[place]
	}
	size, code := readSize(cell, r.dialect.Delimiter == ';')
	// A comma inside an unquoted cell would move the later columns along.
	if filled(row.cells[min(len(r.names), len(row.cells)):]) > 0 {
		code = "plan.long_row"
	}
	if code == "" {
		return size, nil
	}
	return 0, message.New(code, "line", row.line, "column", shown(r.names[place]), "value", shown(cell))
}

// readSize gives the code of an error if it cannot. Spreadsheets write semicolons where the decimal mark is a comma.
func readSize(cell string, decimalComma bool) (size float64, code string) {
	if n, err := strconv.ParseUint(cell, 10, 39); err == nil {
		return float64(n), ""
	}
	groupMark, decimalMark := ",", "."
	if decimalComma {
		groupMark, decimalMark = ".", ","
	}
	text := strings.Join(strings.Fields(strings.NewReplacer("'", "", "’", "", "=", "", `"`, "", "−", "-").Replace(cell)), "")
	if mark := strings.LastIndexAny(text, ".,"); mark >= 0 && !strings.ContainsAny(text, "eE") {
		afterMark, isOnlyMark := len(text)-mark-1, !strings.ContainsAny(text[:mark], ".,")
		switch {
		case afterMark != 3:
			// Groups have three digits, so this mark is a decimal one, whichever was expected.
			text = strings.NewReplacer(".", "", ",", "").Replace(text[:mark]) + "." + text[mark+1:]
		case isOnlyMark && text[mark:mark+1] == decimalMark && mark <= 3 && text[0] != '0':
			return 0, "plan.ambiguous_size"
		default:
			text = strings.NewReplacer(groupMark, "", decimalMark, ".").Replace(text)
		}
	}
	size, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	switch {
	case size < 0:
		return 0, "plan.negative_size"
	case err != nil || !(size <= maxCost):
		return 0, "plan.bad_size"
	}
	return math.Ceil(size), ""
}
