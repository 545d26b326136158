package diff

import (
	"slices"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/traffic/tune"
)

// maxRows keeps a table short enough for a comment on a pull request.
const maxRows = 30

// Table is cells of text under a row of headings.
type Table struct {
	Title string
	Rows  [][]string
	// More counts the rows that were left off.
	More int
}

func newTable(code string) Table {
	title, headings, _ := strings.Cut(message.New(code).Text, ": ")
	return Table{Title: title, Rows: [][]string{strings.Split(headings, ", ")}}
}

func (t *Table) add(cells ...string) {
	if len(t.Rows) > maxRows {
		t.More++
	} else {
		t.Rows = append(t.Rows, cells)
	}
}

// Answer is the sentences that lead the report.
func (r *Report) Answer() []message.Message {
	if r.Impact == nil {
		return []message.Message{r.Summary}
	}
	return slices.Concat(r.Impact.Summary, []message.Message{r.Summary})
}

// Examples are the one or two requests that show a change.
func (c *Change) Examples() []string {
	if c.Other != nil {
		return []string{c.Example.Text, c.Other.Text}
	}
	return []string{c.Example.Text}
}

func number(n int) string { return message.Number(float64(n)) }

// ImpactTables has the plans and routes, and the callers that are newly hit.
func ImpactTables(impact *tune.Impact) []Table {
	rows := newTable("diff.table.rows")
	for _, row := range impact.Rows {
		rows.add(row.Plan, row.Route, number(row.Requests), row.Of(row.RefusedBefore).Text(), row.Of(row.RefusedAfter).Text(),
			number(row.CallersNewlyHit), number(row.Unknown))
	}
	for i, row := range rows.Rows {
		rows.Rows[i] = row[:len(row)-1+min(impact.Unknown, 1)]
	}
	if len(impact.Hit) == 0 {
		return []Table{rows}
	}
	callers := newTable("diff.table.callers")
	for _, hit := range impact.Hit {
		callers.Rows = append(callers.Rows, []string{
			hit.Caller, hit.Plan, number(hit.Requests), hit.Of(hit.RefusedBefore).Text(), hit.Of(hit.RefusedAfter).Text(),
			tune.Stretch(hit.First, hit.Last), hit.Routes[0].Route,
		})
	}
	callers.More = impact.CallersNewlyHit - len(impact.Hit)
	return []Table{rows, callers}
}

// Markdown is the report as a comment on a pull request.
func (r *Report) Markdown() string {
	var text strings.Builder
	for i, sentence := range r.Answer() {
		mark := map[bool]string{true: "**"}[i == 0]
		text.WriteString(mark + escaped(sentence.Text) + mark + "\n\n")
	}
	changes := newTable("diff.table.changes")
	for _, change := range slices.Concat(r.Changes, r.Notes) {
		changes.add(change.Where.Text, change.Before.Text, change.After.Text, strings.Join(change.Examples(), "; "))
	}
	tables := []Table{changes}
	if r.Impact != nil {
		for _, warning := range r.Impact.Warnings {
			text.WriteString("> " + escaped(warning.Text) + "\n\n")
		}
		tables = append(tables, ImpactTables(r.Impact)...)
	}
	for _, table := range tables {
		if len(table.Rows) > 1 {
			table.writeMarkdown(&text)
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func (t *Table) writeMarkdown(text *strings.Builder) {
	text.WriteString("### " + t.Title + "\n\n")
	for i, row := range t.Rows {
		for _, cell := range row {
			text.WriteString("| " + escaped(cell) + " ")
		}
		if text.WriteString("|\n"); i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	if t.More > 0 {
		text.WriteString("\n" + message.New("diff.table.more", "count", t.More).Text + "\n")
	}
	text.WriteString("\n")
}

// escaped keeps a log's or a policy's words from becoming markup, a link or a mention.
var escaped = strings.NewReplacer(
	`\`, `\\`, "|", `\|`, "*", `\*`, "_", `\_`, "`", "\\`", "[", `\[`, "]", `\]`, "~", `\~`, "$", `\$`, "<", "&lt;", ">", "&gt;", "&", "&amp;",
	"@", "@&#8203;", "#", "#&#8203;", "://", ":&#8203;//", "www.", "www&#8203;.", "\n", " ", "\r", " ",
).Replace
