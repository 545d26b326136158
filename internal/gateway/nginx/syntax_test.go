package nginx

import (
	"slices"
	"testing"

	"ratescope/internal/gateway/config"
)

func TestEachWordKeepsItsPlaceInTheFile(t *testing.T) {
	text := "\uFEFF# é\r\nlocation ~ \"^/a b\" {\r\n  limit_req zone=a\tburst=2 ;\r\n}\r\ninclude b;"
	all, err := parse(config.File{Text: text})
	if err != nil {
		t.Fatal(err)
	}
	location, limit := all[0], all[0].block[0]
	var got []string
	for _, at := range slices.Concat(location.words, limit.words, []span{limit.whole, {location.open, location.open + 1}, all[1].whole}) {
		got = append(got, text[at.start:at.end])
	}
	want := []string{"location", "~", `"^/a b"`, "limit_req", "zone=a", "burst=2", "limit_req zone=a\tburst=2 ;", "{", "include b;"}
	if !slices.Equal(got, want) || limit.Line != 3 || location.args[1] != "^/a b" {
		t.Errorf("%q, line %d", got, limit.Line)
	}
}
