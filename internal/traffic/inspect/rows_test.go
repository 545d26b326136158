package inspect

import (
	"slices"
	"testing"

	"ratescope/internal/traffic/record"
	"ratescope/internal/traffic/source/har"
	. "ratescope/internal/traffic/source/har/hartest"
)

func TestTheFilterFindsTheWordsThatARowShows(t *testing.T) {
	c := NewLive()
	_ = har.Bytes(File(Play(Jobs(4, 0, 100, "/items/#"), Window(2, 9000, Trio), nil)))(func(e *record.Exchange) {
		e.Simulated = e.Status == 429
		c.Add(e)
	})
	for text, want := range map[string][]int{"Rate limit": {3, 4}, "simulated": {3, 4}, "-limit": {1, 2}, "error": {}} {
		if got := c.List(Filter{Text: text}); !slices.Equal(got, want) {
			t.Errorf("%q lists %v, want %v", text, got, want)
		}
	}
}
