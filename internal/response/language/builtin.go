//go:build !small

package language

import _ "embed"

var (
	//go:embed cldr.txt
	cldrTable string
	//go:embed words.txt
	wordsTable string
)
