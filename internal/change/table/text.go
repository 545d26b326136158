package table

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"ratescope/internal/message"
)

// Lines is all that a cell says, one phrase to a line.
func (cell *Cell) Lines() (lines []string) {
	for _, says := range cell.Says {
		lines = append(lines, says.Text)
	}
	for _, exception := range cell.Exceptions {
		lines = append(lines, exception.Sentence.Text)
	}
	return lines
}

// Text draws the table for a terminal of some width. Cells are wrapped, and control characters left out.
func (t *Table) Text(width int) string {
	grid := [][][]string{{{""}}}
	for _, column := range t.Columns {
		grid[0] = append(grid[0], []string{column.Title.Text})
	}
	for _, row := range t.Rows {
		cells := [][]string{row.titles()}
		for _, cell := range row.Cells {
			cells = append(cells, cell.Lines())
		}
		grid = append(grid, cells)
	}
	widths := columnWidths(grid, width)
	var text strings.Builder
	for _, cells := range grid {
		height := 0
		for i := range cells {
			cells[i] = wrapped(cells[i], widths[i])
			height = max(height, len(cells[i]))
		}
		for line := range height {
			var pieces string
			for i, cell := range cells {
				piece := append(cell, make([]string, height)...)[line]
				pieces += piece + strings.Repeat(" ", max(widths[i]-utf8.RuneCountInString(piece), 0)+gap)
			}
			text.WriteString(strings.TrimRight(pieces, " ") + "\n")
		}
		for i, own := range widths {
			text.WriteString(strings.Repeat(" ", min(i, 1)*gap) + strings.Repeat("─", own))
		}
		text.WriteString("\n")
	}
	return text.String()
}

// gap is the space between columns, and narrowest the least width of one that must be wrapped.
const gap, narrowest = 2, 18

// maxTitles is how many of a row's routes the terminal lists.
const maxTitles = 12

func (row *Row) titles() (titles []string) {
	for i, route := range row.Routes {
		if i < maxTitles-1 || i == len(row.Routes)-1 {
			titles = append(titles, route.Title.Text)
		} else if i == maxTitles-1 {
			titles = append(titles, message.New("table.more_routes", "count", len(row.Routes)-maxTitles).Text)
		}
	}
	return titles
}

// columnWidths narrows the widest column until all fit.
func columnWidths(grid [][][]string, width int) []int {
	widths, total := make([]int, len(grid[0])), -gap
	for i := range widths {
		for _, cells := range grid {
			for _, line := range cells[i] {
				widths[i] = min(max(widths[i], utf8.RuneCountInString(line)), width)
			}
		}
		total += widths[i] + gap
	}
	for ; total > width; total-- {
		widest := 0
		for i := range widths {
			if widths[i] > widths[widest] {
				widest = i
			}
		}
		widths[widest] = max(widths[widest]-1, min(widths[widest], narrowest))
	}
	return widths
}

// wrapped breaks lines between words, and indents what runs over.
func wrapped(lines []string, width int) (short []string) {
	for _, line := range lines {
		current := ""
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ' ' || !unicode.IsGraphic(r) }) {
			switch {
			case current == "":
				current = word
			case utf8.RuneCountInString(current+" "+word) > width:
				short, current = append(short, current), "  "+word
			default:
				current += " " + word
			}
		}
		short = append(short, current)
	}
	return short
}
