package small

import (
	"encoding/json"

	"ratescope/internal/figure/edit"
	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/presets"
	"ratescope/internal/sim"
	"ratescope/internal/sim/showcase"
	"ratescope/internal/wasmapi/call"
)

// ScenarioSource is a preset's name, a scenario, or a file's text. The input of every call on a scenario embeds it.
type ScenarioSource struct {
	Preset   string          `json:"preset,omitempty"`
	Scenario json.RawMessage `json:"scenario,omitempty" ts:"scenario.Scenario"`
	Text     string          `json:"text,omitempty"`
}

// Parse reads and checks the scenario.
func (source ScenarioSource) Parse() (s scenario.Scenario, warnings []message.Message, err error) {
	text := []byte(source.Text)
	if source.Scenario != nil {
		text = source.Scenario
	} else if source.Preset != "" {
		if text, err = presets.Text(source.Preset); err != nil {
			return s, nil, err
		}
	}
	return scenario.Parse(text)
}

type sourced interface {
	Parse() (scenario.Scenario, []message.Message, error)
}

// OnScenario gives a handler the parsed scenario of an input that embeds ScenarioSource.
func OnScenario[In sourced, Out any](handle func(scenario.Scenario, In) (Out, error)) func(In) (Out, error) {
	return func(in In) (out Out, err error) {
		s, _, err := in.Parse()
		if err != nil {
			return out, err
		}
		return handle(s, in)
	}
}

// reading is a scenario that passed its checks.
type reading struct {
	Scenario scenario.Scenario `json:"scenario"`
	Warnings []message.Message `json:"warnings"`
}

type sendInput struct {
	ScenarioSource
	AtMs float64 `json:"at_ms"`
}

type simulateInput struct {
	ScenarioSource
	// Attempts lists every request with its response.
	Attempts bool `json:"attempts,omitempty"`
}

func init() {
	call.Register("scenario.read", read)
	call.Register("scenario.knobs", OnScenario(knobs))
	call.Register("scenario.send", OnScenario(send))
	call.Register("scenario.unsend", OnScenario(unsend))
	call.Register("simulate", simulate)
}

func read(in ScenarioSource) (reading, error) {
	s, warnings, err := in.Parse()
	return reading{s, append([]message.Message{}, warnings...)}, err
}

func knobs(s scenario.Scenario, _ ScenarioSource) ([]edit.Knob, error) {
	resolved := s.Resolved()
	return edit.Knobs(&resolved), nil
}

func send(s scenario.Scenario, in sendInput) (scenario.Scenario, error) {
	edit.Send(&s, in.AtMs)
	return s, nil
}

func unsend(s scenario.Scenario, _ ScenarioSource) (scenario.Scenario, error) {
	edit.Unsend(&s)
	return s, nil
}

func simulate(in simulateInput) (sim.Report, error) {
	s, warnings, err := in.Parse()
	if err != nil {
		return sim.Report{}, err
	}
	showcase.Fill(&s)
	report, err := sim.Simulate(s, in.Attempts)
	report.Warnings = warnings
	return report, err
}
