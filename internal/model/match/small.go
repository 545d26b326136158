//go:build small

package match

import "ratescope/internal/message"

// The small WebAssembly module, which every embed downloads, has no regular expressions, named values, gateways' sources
// or search for examples. A call that needs one is abandoned, and the page makes it again in the full module.

func needsFull() { panic(message.New("core.needs_full")) }

type pattern struct{}

func compilePattern(string) (*pattern, error) {
	needsFull()
	return nil, nil
}

func (*pattern) MatchString(string) bool { return false }

func (*Program) ownValue(*Value, string) *Expression {
	needsFull()
	return nil
}

// Examples serves only goals that treat all requests alike.
func Examples(goals []Goal, _ bool) (examples []Example, complete bool) {
	for _, goal := range goals {
		if goal.Check != nil {
			needsFull()
		}
	}
	return []Example{{Request: usualRequest}}, true
}
