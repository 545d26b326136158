package mock

import "strings"

// isCut reports whether max_tokens ended the reply: it is below the reply's own length, or X-Mock-Cost states that it was reached.
func (c *call) isCut() bool {
	return c.most > 0 && (c.most < replyTokens || c.output > replyTokens && c.output >= c.most)
}

// words are what the model says, in the pieces that it streams. A reply that was cut lacks its end, so its JSON does not parse.
func (c *call) words() []string {
	words := c.pieces()
	if c.isCut() {
		words = words[:min(int64(len(words)), c.most)]
		last := &words[len(words)-1]
		*last = (*last)[:len(*last)-1]
	}
	return words
}

func (c *call) said() string { return strings.Join(c.words(), "") }

// ending picks a vendor's word for why the reply ended.
func (c *call) ending(whole, cut string) string {
	if c.isCut() {
		return cut
	}
	return whole
}
