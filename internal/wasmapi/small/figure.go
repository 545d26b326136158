package small

import (
	"ratescope/internal/figure"
	"ratescope/internal/model/scenario"
	"ratescope/internal/wasmapi/call"
)

type figureInput struct {
	ScenarioSource
	View figure.View `json:"view,omitzero"`
}

type jobInput struct {
	ScenarioSource
	Job figure.JobQuery `json:"job"`
}

func init() {
	call.RegisterTask("figure", OnScenario(startFigure))
	call.RegisterTask("job", OnScenario(startJob))
}

func startFigure(s scenario.Scenario, in figureInput) (call.Task[figure.Figure], error) {
	drawing, err := figure.Start(s, in.View)
	return call.Task[figure.Figure]{Work: drawing, Result: func() figure.Figure { return drawing.Figure() }}, err
}

func startJob(s scenario.Scenario, in jobInput) (call.Task[figure.Job], error) {
	search, err := figure.FindJob(s, in.Job)
	return call.Task[figure.Job]{Work: search, Result: func() figure.Job { return search.Job }}, err
}
