package nginx

import "ratescope/internal/gateway/config"

// Statement is a directive and where it stands, for editing a file. Its offsets count bytes.
type Statement struct {
	Name string
	// Open is that of its block's brace, or 0 if it has none.
	Start, Open, End int
	Block            []Statement
}

// Outline gives the statements of one file, and does not follow its includes.
func Outline(file config.File) ([]Statement, error) {
	all, err := parse(file)
	return outline(all), err
}

func outline(all []*directive) (statements []Statement) {
	for _, d := range all {
		s := Statement{Name: d.keyword(), Start: d.whole.start, End: d.whole.end, Block: outline(d.block)}
		if d.hasBlock {
			s.Open = d.open
		}
		statements = append(statements, s)
	}
	return statements
}
