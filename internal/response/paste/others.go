package paste

// LinesWith429 counts the lines that report that status, outside the body of the text's last response.
// Scan reads only that response, so this tells whether a success stands after refusals.
func LinesWith429(text string) (count int) {
	lines := clean(text)
	if last := lastStatusLine(lines); last >= 0 {
		lines = lines[:last]
	}
	for _, line := range lines {
		if status, _, support := findStatus(line); status == 429 && support >= suggested || statusOfLine(line) == 429 {
			count++
		}
	}
	return count
}
