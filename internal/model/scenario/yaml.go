//go:build !small

package scenario

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"ratescope/internal/message"
)

// maxNodes bounds what a YAML file's aliases may unfold to.
const maxNodes = 2_000_000

// yamlReader gives YAML the shape of parsed JSON. Every scalar stays text, so that a key such as 007 keeps its zeros,
// and the decoder reads numbers and truth values from text.
type yamlReader struct {
	*syntax
	lineStarts []int
	nodes      int
}

func (p *syntax) yamlDocument() any {
	reader := yamlReader{syntax: p, lineStarts: []int{0, 0}}
	var tidied []byte
	for line := range bytes.Lines(p.text) {
		reader.lineStarts = append(reader.lineStarts, reader.lineStarts[len(reader.lineStarts)-1]+len(line))
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("```")) {
			line = []byte("\n")
		}
		tidied = append(tidied, bytes.ReplaceAll(line, []byte("\u00A0"), []byte(" "))...)
	}
	var document yaml.Node
	if err := yaml.Unmarshal(tidied, &document); err != nil {
		found := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`).FindStringSubmatch(err.Error())
		line, _ := strconv.Atoi(found[1])
		p.fault = message.New("scenario.yaml", "line", max(line, 1), "detail", found[2])
		return nil
	}
	return reader.value(document.Content[0], "", 0)
}

func (r *yamlReader) value(node *yaml.Node, path string, depth int) any {
	if r.nodes++; r.fault == nil && depth > MaxNesting {
		r.fault = message.New("scenario.too_deep", "levels", MaxNesting)
	} else if r.fault == nil && r.nodes > maxNodes {
		r.fault = message.New("scenario.too_large", "megabytes", MaxBytes/1_000_000)
	}
	switch {
	case r.fault != nil, node.ShortTag() == "!!null":
		return nil
	case node.Kind == yaml.AliasNode:
		return r.value(node.Alias, path, depth+1)
	case node.Kind == yaml.MappingNode:
		return r.object(node, path, depth+1)
	case node.Kind == yaml.ScalarNode:
		return strings.TrimSuffix(strings.TrimPrefix(node.Value, "“"), "”")
	}
	items := make([]any, len(node.Content))
	for i, child := range node.Content {
		at := ""
		if child.Kind == yaml.MappingNode {
			at = item(path, i)
			r.note(at, child)
		}
		items[i] = r.value(child, at, depth+1)
	}
	return items
}

func (r *yamlReader) object(node *yaml.Node, path string, depth int) map[string]any {
	fields, merged := map[string]any{}, []any{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		name := node.Content[i]
		at := join(path, shorten(name.Value))
		value := r.value(node.Content[i+1], at, depth)
		if name.ShortTag() != "!!merge" {
			r.set(fields, name.Value, value, at)
			r.note(at, name)
		} else if several, isList := value.([]any); isList {
			merged = append(merged, several...)
		} else {
			merged = append(merged, value)
		}
	}
	for _, other := range merged {
		inherited, _ := other.(map[string]any)
		for name, value := range inherited {
			if _, own := fields[name]; !own {
				fields[name] = value
			}
		}
	}
	return fields
}

func (r *yamlReader) note(path string, node *yaml.Node) {
	r.places = append(r.places, place{path, r.lineStarts[min(node.Line, len(r.lineStarts)-1)]})
}
