package main

import (
	"encoding/hex"
	"strings"
	"testing"
)

func TestBranchesAreSimplifiedOnlyWhereTheMeaningStays(t *testing.T) {
	// No locals; the unwind block, the loop, two blocks, and the table, which chooses the inner block or the outer.
	const opening = "00 0240 0340 0240 0240 2000 0e01 0001 0b"
	const ending = "0b 0b 00 0b 4101 0b"
	for _, c := range []struct{ name, body, want string }{
		{"a forward jump", "4101 2100 0c01", "0c00"},
		{"an if with only a forward jump", "0440 4101 2100 0c02 0b", "0d00"},
		{"a forward jump that ends an if", "0440 1a 4101 2100 0c02 0b", "0440 1a 0c01 0b"},
		{"a nop", "01 1a", "1a"},
		{"an addition by way of i64", "ad 42f87e 7c a7", "41f87e 6a"},
		{"one whose constant may not fit", "ad 428080808010 7c a7", "ad 428080808010 7c a7"},
		{"one that stays wide", "ad 4208 7c 1a", "ad 4208 7c 1a"},
		{"an if with only a backward jump", "0440 4100 2100 0c02 0b", "0440 4100 2100 0c02 0b"},
		{"a backward jump", "4100 2100 0c01", "4100 2100 0c01"},
		{"a branch to another block", "4101 2100 0c00", "4101 2100 0c00"},
		{"an unwinding call", "1005 0d02", "1005 0440 4101 0f 0b"},
		{"another conditional branch", "2001 0d00", "2001 0d00"},
		{"constants that look like code", "44 410121000c010d02 428d02", "44 410121000c010d02 428d02"},
	} {
		function, _ := hex.DecodeString(strings.ReplaceAll(opening+c.body+ending, " ", ""))
		want := strings.ReplaceAll(opening+c.want+ending, " ", "")
		if got, err := simplifyFunction(function); err != nil || hex.EncodeToString(got) != want {
			t.Errorf("%s: got %x and %v, want %s", c.name, got, err, want)
		}
	}
}
