//go:build small

package scenario

import "ratescope/internal/message"

// yamlDocument has the page call the full module instead, since a YAML reader is too large for every embed to carry.
func (p *syntax) yamlDocument() any {
	p.fault = message.New("core.needs_full")
	return nil
}
