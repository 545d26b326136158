package wasmapi

import (
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim"
	"ratescope/internal/sim/showcase"
	"ratescope/internal/wasmapi/call"
	"ratescope/internal/wasmapi/small"
)

type simulateInput struct {
	small.ScenarioSource
	// Attempts lists every request with its response.
	Attempts bool `json:"attempts,omitempty"`
}

func init() {
	call.Register("simulate", simulate)
	call.Register("scenario.hide_keys", small.OnScenario(hideKeys))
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

func hideKeys(s scenario.Scenario, _ small.ScenarioSource) (scenario.Scenario, error) {
	return s.WithKeysHidden(), nil
}
