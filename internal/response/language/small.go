//go:build small

package language

// The small WebAssembly module gets these from Supply.
var cldrTable, wordsTable string
