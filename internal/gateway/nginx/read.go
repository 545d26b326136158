// Package nginx reads and writes nginx's limit_req and limit_conn.
package nginx

import (
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

// Recognise looks for nginx's limits, or failing those for its blocks.
func Recognise(text string) bool {
	return config.Mentions(text, func(line string) bool {
		for _, statement := range strings.FieldsFunc(line, func(c rune) bool { return c == '{' || c == ';' }) {
			if statement = strings.TrimSpace(statement); strings.HasPrefix(statement, "limit_req") || strings.HasPrefix(statement, "limit_conn") {
				return true
			}
		}
		head, _, opens := strings.Cut(line, "{")
		name, _, _ := strings.Cut(head, " ")
		isBlock := opens && !strings.Contains(line, "{ ") || strings.Contains(line, ";")
		return opens && isBlock && slices.Contains([]string{"http", "events", "server", "location", "upstream"}, name)
	})
}
