package probing

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"

	"ratescope/internal/gateway/config"
	"ratescope/internal/sorting"
)

// setting is one value, whatever the format. Its path is in lower case, and has a number for each place in a list.
type setting struct {
	config.Place
	path  []string
	value string
}

const (
	maxDepth    = 32
	maxSettings = 200_000
)

var (
	// label matches Docker's labels wherever they are written, and Traefik's own command line.
	label = regexp.MustCompile(
		`(?i)(["']?)(?:traefik\.(http\.(?:routers|middlewares)\.[^\s="':]+)|--(entrypoints\.[^\s="':]+))(["']?)\s*[=:]\s*`)
	tomlTable = regexp.MustCompile(`(?im)^\s*\[+\s*(http|entrypoints)\b[^\n]*\]`)
	fallback  = regexp.MustCompile(`\$\{\w+:?-([^}]*)\}`)
)

// parse returns the settings of each document in the text.
func parse(text string) ([][]setting, error) {
	if tomlTable.MatchString(text) {
		settings, err := parseTOML(text)
		return [][]setting{settings}, err
	}
	labels := parseLabels(text)
	documents, err := parseYAML(text)
	if labels != nil {
		// Labels are pasted from Compose files, Dockerfiles and shells alike, so they need not be YAML.
		return append(documents, labels), nil
	}
	return documents, err
}

func parseLabels(text string) (settings []setting) {
	var place config.Place
	for line := range strings.Lines(text) {
		place.Line++
		if strings.HasPrefix(strings.TrimSpace(line), "#") || !strings.Contains(line, ".") {
			continue
		}
		matches := label.FindAllStringSubmatchIndex(line, -1)
		for i, at := range matches {
			rest := line[at[1]:]
			if i+1 < len(matches) {
				rest = line[at[1]:matches[i+1][0]]
			}
			key := strings.TrimPrefix(strings.ToLower(strings.Trim(line[at[3]:at[8]], "-")), "traefik.")
			if opened, closed := line[at[2]:at[3]], line[at[8]:at[9]]; closed == "" {
				rest = opened + rest
			}
			settings = append(settings, setting{place, strings.Split(key, "."), labelValue(rest)})
		}
	}
	return settings
}

// labelValue takes the value from the rest of a line.
func labelValue(text string) string {
	text = strings.NewReplacer("\\`", "`", `\"`, "`", `\\`, `\`).Replace(strings.TrimSpace(text))
	if strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") {
		text, _, _ = strings.Cut(text[1:], text[:1])
	}
	for _, end := range []string{" #", " -l", " --label"} {
		text, _, _ = strings.Cut(text, end)
	}
	return fallback.ReplaceAllString(strings.TrimRight(text, ` \,`), "$1")
}

func parseTOML(text string) ([]setting, error) {
	var tree map[string]any
	if strings.Contains(text, strings.Repeat("[", maxDepth)) {
		return nil, config.Place{}.Fault("gateway.too_deep", "levels", maxDepth)
	}
	if _, err := toml.Decode(text, &tree); err != nil {
		syntax, _ := errors.AsType[toml.ParseError](err)
		return nil, config.Place{Line: syntax.Position.Line}.Fault("traefik.syntax", "format", "TOML")
	}
	lines := tomlLines(text)
	var settings []setting
	var walk func(value any, path []string, line int)
	walk = func(value any, path []string, line int) {
		if own := lines[strings.Join(path, ".")]; own > 0 {
			line = own
		}
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				walk(value[key], extend(path, key), line)
			}
		case []any:
			for i, item := range value {
				walk(item, extend(path, strconv.Itoa(i)), line)
			}
		default:
			settings = append(settings, setting{config.Place{Line: line}, path, fmt.Sprint(value)})
		}
	}
	walk(tree, nil, 0)
	sorting.Stable(settings, func(a, b setting) int { return a.Line - b.Line })
	return settings, nil
}

// tomlLines finds where each table and key is written, which the library does not tell.
func tomlLines(text string) map[string]int {
	lines := map[string]int{}
	bare := strings.NewReplacer(`"`, "", "'", "", " ", "", "\t", "", "\n", "")
	table, number := "", 0
	for line := range strings.Lines(text) {
		number++
		line = strings.ToLower(bare.Replace(line))
		if header, opens := strings.CutPrefix(line, "["); opens {
			table, _, _ = strings.Cut(header, "]")
			lines[table] = number
		} else if key, _, assigns := strings.Cut(line, "="); assigns {
			lines[table+"."+key] = number
		}
	}
	return lines
}

// extend cuts a path off at a depth that no setting of Traefik has, so that deep nesting costs nothing.
func extend(path []string, key string) []string {
	return append(slices.Clone(path[:min(len(path), maxDepth)]), strings.ToLower(key))
}

var (
	yamlLine  = regexp.MustCompile(`line (\d+)`)
	tabIndent = regexp.MustCompile(`(?m)^ *\t`)
)

func parseYAML(text string) (documents [][]setting, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var w yamlWalker
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, yamlFault(err, text)
		}
		w.settings = nil
		if !w.walk(&document, nil, 0) {
			return nil, config.Place{}.Fault("traefik.too_many_settings", "most", maxSettings, "levels", maxDepth)
		}
		documents = append(documents, w.settings)
	}
}

// yamlFault keeps only the line of the library's error, since its words may quote the file.
func yamlFault(err error, text string) error {
	if before, _, found := strings.Cut(text, "{{"); found {
		return config.Place{Line: 1 + strings.Count(before, "\n")}.Fault("traefik.syntax", "format", "YAML")
	}
	if at := tabIndent.FindStringIndex(text); at != nil {
		return config.Place{Line: 1 + strings.Count(text[:at[0]], "\n")}.Fault("traefik.tab")
	}
	var place config.Place
	if found := yamlLine.FindStringSubmatch(err.Error()); found != nil {
		place.Line, _ = strconv.Atoi(found[1])
	}
	return place.Fault("traefik.syntax", "format", "YAML")
}

type yamlWalker struct {
	settings []setting
	visited  int
}

// walk reports false past the limits, which aliases can reach in a short file.
func (w *yamlWalker) walk(node *yaml.Node, path []string, depth int) bool {
	if w.visited++; w.visited > maxSettings || depth > maxDepth {
		return false
	}
	if node.Alias != nil {
		return w.walk(node.Alias, path, depth+1)
	}
	if node.Kind == yaml.ScalarNode || node.Kind == yaml.MappingNode && len(node.Content) == 0 {
		w.settings = append(w.settings, setting{config.Place{Line: node.Line}, path, node.Value})
	}
	for i, child := range node.Content {
		inner := path
		switch {
		case node.Kind == yaml.MappingNode && i%2 == 0:
			continue
		case node.Kind == yaml.MappingNode && node.Content[i-1].Value != "<<":
			inner = extend(path, node.Content[i-1].Value)
		case node.Kind == yaml.SequenceNode:
			inner = extend(path, strconv.Itoa(i))
		}
		if !w.walk(child, inner, depth+1) {
			return false
		}
	}
	return true
}
