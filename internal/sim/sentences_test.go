package sim_test

import (
	"strings"
	"testing"
)

func TestRefillIsBlamedOnlyWhereSomeWasSpent(t *testing.T) {
	const server = `'limits': [{'algorithm': 'token_bucket', 'limit': 5, 'period': '1s', 'burst': 21}]`
	for traffic, blamed := range map[string]bool{
		`'pattern': 'batch', 'size': 40`:                 false,
		`'pattern': 'batch', 'size': 12`:                 false,
		`'pattern': 'batch', 'size': 40, 'spread': '1s'`: true,
	} {
		result := run(t, `'duration': '5s'`, server, `{'traffic': {`+traffic+`}}`)
		if said := result.Sentences[len(result.Sentences)-1].Text; strings.Contains(said, "plus its refill") != blamed {
			t.Errorf("%s: %s", traffic, said)
		}
	}
}
