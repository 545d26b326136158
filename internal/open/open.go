// Package open turns whatever people have into a scenario, and tells which part of the product reads a file.
package open

import (
	"bytes"

	"ratescope/internal/gateway"
	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
)

// Opened is a scenario, from either kind of text.
type Opened struct {
	Scenario scenario.Scenario `json:"scenario"`
	// Warnings name a scenario's fields that have no effect, or a configuration's lines that are not modelled.
	Warnings []message.Message `json:"warnings,omitempty"`
	// Imported is nil unless the text was a gateway's.
	Imported *gateway.Imported `json:"imported,omitempty"`
}

// Text reads a scenario in JSON or YAML, or a gateway's configuration.
func Text(text []byte, options gateway.ImportOptions) (Opened, error) {
	if isYAML := scenario.IsYAML(text); isYAML || gateway.Recognise(text) == "" {
		s, warnings, err := scenario.Parse(text)
		if start := bytes.TrimLeft(text, "\uFEFF \t\r\n"); err != nil && !isYAML && len(start) > 0 && !bytes.ContainsAny(start[:1], "{[\"/`") {
			err = message.New("gateway.neither")
		}
		return Opened{Scenario: s, Warnings: warnings}, err
	}
	imported, err := gateway.Import(string(text), options)
	if err != nil {
		return Opened{}, err
	}
	opened := Opened{Scenario: imported.Scenario, Imported: imported}
	for _, note := range imported.Unmodelled {
		opened.Warnings = append(opened.Warnings, message.New("gateway.note_unmodelled", "says", note.Sentence()))
	}
	return opened, nil
}
