package nginx

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// limitLine applies a limit, and settingLine is any other whole directive about limits.
	limitLine   = regexp.MustCompile(`\blimit_(?:req|conn)\s[^;{}]*;`)
	settingLine = regexp.MustCompile(`\blimit_(?:req|conn)_(zone|status|dry_run)\s[^;]*;`)
	comment     = regexp.MustCompile(`#.*`)
)

// Excerpt makes a configuration of the lines that grep found in some files, and keeps their numbers.
// Unless the blocks around them came too, it keeps only what is about limits, and gives each of several limits a
// location of its own. isMadeUp then says that those locations mean nothing.
func Excerpt(texts []string) (whole []string, isMadeUp bool) {
	all := comment.ReplaceAllString(strings.Join(texts, "\n"), "")
	if strings.Contains(all, "server {") && strings.Count(all, "{") == strings.Count(all, "}") {
		return texts, false
	}
	isMadeUp = len(limitLine.FindAllString(all, 2)) > 1
	locations, isSet := 0, map[string]bool{}
	for _, text := range texts {
		var kept strings.Builder
		for line := range strings.Lines(comment.ReplaceAllString(text, "")) {
			if setting := settingLine.FindStringSubmatch(line); setting != nil {
				name := strings.Fields(setting[0])[0]
				if setting[1] == "zone" || !isSet[name] && (setting[1] == "status" || !isMadeUp) {
					kept.WriteString(setting[0])
				}
				isSet[name] = true
			}
			if limit := limitLine.FindString(line); limit != "" && isMadeUp {
				locations++
				fmt.Fprintf(&kept, "location = /%d { %s }", locations, limit)
			} else {
				kept.WriteString(limit)
			}
			kept.WriteByte('\n')
		}
		whole = append(whole, kept.String())
	}
	return whole, isMadeUp
}
