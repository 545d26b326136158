package language

import "ratescope/internal/message"

// Supply gives the small WebAssembly module the texts of cldr.txt and words.txt, which other builds hold.
func Supply(cldr, words string) { cldrTable, wordsTable = cldr, words }

// requireTables abandons the call with a panic in a build that still lacks them, since any answer would differ from other builds'.
// The page then supplies them and calls again. So do not read a foreign text under a sync.Once.
func requireTables() {
	if cldrTable == "" {
		panic(message.New("core.needs_languages"))
	}
}
