package scenario

import (
	"bytes"
	"reflect"

	"ratescope/internal/message"
)

// Parse reads and checks a scenario in JSON or YAML. The result holds what was written, tidied, without defaults.
// Warnings name fields that have no effect or are repeated. An error is a message that names the field and what is allowed.
// A message about a field has its path in the parameter field, its name in the forms in label, and its line.
func Parse(text []byte) (s Scenario, warnings []message.Message, err error) {
	if len(text) > MaxBytes {
		return s, nil, message.New("scenario.too_large", "megabytes", MaxBytes/1_000_000)
	}
	written := syntax{text: text}
	var tree any
	if IsYAML(text) {
		tree = written.yamlDocument()
	} else {
		tree = written.document()
	}
	if written.fault != nil {
		return s, nil, written.fault
	}
	if root, isObject := tree.(map[string]any); isObject {
		if version, _ := number(root["version"]); version > Version {
			return s, nil, message.New("scenario.newer", "version", version, "known", Version)
		}
	}
	d := decoder{warnings: written.repeats}
	d.object(reflect.ValueOf(&s).Elem(), tree, "")
	if d.fault == nil {
		d.check(&s)
	}
	if fault, failed := d.fault.(message.Message); failed {
		locate([]message.Message{fault}, &written)
	} else if len(d.warnings) > 0 {
		locate(d.warnings[:min(len(d.warnings), maxLocated)], &written)
	}
	return s, d.warnings, d.fault
}

// IsYAML reports whether a text is YAML with a scenario's servers at its top level, and not JSON.
func IsYAML(text []byte) bool {
	start := syntax{text: text}
	if first := start.next(); first == '{' || first == '[' {
		return false
	}
	indent := start.at - (bytes.LastIndexAny(text[:start.at], "\n\r\uFEFF") + 1)
	for line := range bytes.Lines(text) {
		name, _, isField := bytes.Cut(bytes.TrimPrefix(line, []byte("\uFEFF")), []byte(":"))
		if word := bytes.TrimLeft(name, " "); isField && len(name)-len(word) <= indent && bytes.EqualFold(bytes.Trim(word, `"' `), []byte("servers")) {
			return true
		}
	}
	return false
}

// maxLocated bounds the warnings that get a line, since each takes a pass over the text.
const maxLocated = 50

func locate(messages []message.Message, written *syntax) {
	lineOf := written.lines()
	for _, about := range messages {
		path, _ := about.Params["field"].(string)
		about.Params["label"], about.Params["line"] = Label(path), float64(lineOf(path))
	}
}
