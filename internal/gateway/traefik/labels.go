package traefik

import (
	"regexp"
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
)

// This file finds Docker's labels, and Traefik's own command line and environment, as settings.

var (
	labelKey = `traefik\.((?:http\.(?:routers|middlewares|services)|(?:[\w-]+\.)?frontend)\.[^\s="':]+)|--(entrypoints\.[^\s="':]+)|` +
		`traefik_(entrypoints_\w+)`
	labelInText = regexp.MustCompile(`(?i)(["']?)(?:` + labelKey + `)(["']?)\s*[=:]\s*`)
	wholeLabel  = regexp.MustCompile(`(?i)^(?:` + labelKey + `)$`)
	listPlace   = strings.NewReplacer("[", ".", "]", "")
)

func labelPath(key string) []string {
	key = strings.ToLower(strings.TrimLeft(key, "-"))
	if rest, isEnvironment := strings.CutPrefix(key, "traefik_"); isEnvironment {
		return strings.Split(rest, "_")
	}
	return strings.Split(listPlace.Replace(strings.TrimPrefix(key, "traefik.")), ".")
}

// hasLabelList reports whether a document has labels where Compose puts them.
func hasLabelList(settings []setting) bool {
	return slices.ContainsFunc(settings, func(s setting) bool { return len(s.path) > 1 && s.path[len(s.path)-2] == "labels" })
}

// labelsAmong finds those in a list or a map of YAML. It leaves out a container that has traefik.enable=false.
func labelsAmong(settings []setting) (labels []setting) {
	var owners []string
	disabled := map[string]bool{}
	for _, s := range settings {
		if len(s.path) == 0 || strings.HasPrefix(s.path[0], "x-") {
			continue
		}
		owner, key := strings.Join(s.path[:len(s.path)-1], " "), s.path[len(s.path)-1]
		pairs := [][2]string{{key, s.value}}
		if key == "command" {
			pairs = nil
			for word := range strings.FieldsSeq(s.value) {
				pairs = append(pairs, labelPair(word))
			}
		} else if !strings.HasPrefix(key, "traefik") {
			pairs[0] = labelPair(s.value)
		}
		for _, pair := range pairs {
			if pair == [2]string{"traefik.enable", "false"} {
				disabled[owner] = true
			} else if wholeLabel.MatchString(pair[0]) {
				s.path, s.value = labelPath(pair[0]), strings.ReplaceAll(pair[1], "$$", "$")
				labels, owners = append(labels, s), append(owners, owner)
			}
		}
	}
	kept := labels[:0]
	for i, label := range labels {
		if !disabled[owners[i]] {
			kept = append(kept, label)
		}
	}
	return kept
}

// labelPair takes a flag without a value to be true.
func labelPair(text string) [2]string {
	key, value, hasValue := strings.Cut(text, "=")
	if !hasValue {
		value = "true"
	}
	return [2]string{strings.TrimSpace(key), strings.TrimSpace(value)}
}

func labelsInText(file config.File) (settings []setting) {
	place := config.Place{File: file.Name}
	for line := range strings.Lines(file.Text) {
		place.Line++
		if strings.HasPrefix(strings.TrimSpace(line), "#") || !strings.Contains(line, "--") && !strings.Contains(strings.ToLower(line), "traefik") {
			continue
		}
		matches := labelInText.FindAllStringSubmatchIndex(line, -1)
		for i, at := range matches {
			rest := line[at[1]:]
			if i+1 < len(matches) {
				rest = line[at[1]:matches[i+1][0]]
			}
			if opened, closed := line[at[2]:at[3]], line[at[10]:at[11]]; closed == "" {
				rest = opened + rest
			}
			settings = append(settings, setting{place, labelPath(line[at[3]:at[10]]), labelValue(rest), at[0] + 1})
		}
	}
	return settings
}

var shellEscapes = strings.NewReplacer("\\`", "`", `\"`, "`", `\\`, `\`, "$$", "$")

// labelValue takes the value from the rest of a line.
func labelValue(text string) string {
	text = shellEscapes.Replace(strings.TrimSpace(text))
	if strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") {
		text, _, _ = strings.Cut(text[1:], text[:1])
	}
	for _, end := range []string{" #", " -l", " --"} {
		text, _, _ = strings.Cut(text, end)
	}
	return strings.TrimRight(text, ` \,`)
}
