package scenario

// LinesOf gives a way to find the line on which an item of a server's list starts, such as its third limit.
// Without a text, that line is 0.
func LinesOf(text []byte) func(server int, list string, index int) int {
	if text == nil {
		return func(int, string, int) int { return 0 }
	}
	written := syntax{text: text}
	if IsYAML(text) {
		written.yamlDocument()
	} else {
		written.document()
	}
	lineOf := written.lines()
	return func(server int, list string, index int) int {
		return lineOf(item(item("servers", server)+"."+list, index))
	}
}
