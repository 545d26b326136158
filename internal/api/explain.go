package api

import (
	"ratescope/internal/capture"
	"ratescope/internal/diagnosis"
)

func init() {
	register("explain", diagnosis.ExplainPaste)
	register("explain.response", func(r capture.Response) (diagnosis.Diagnosis, error) { return diagnosis.Explain(r), nil })
}
