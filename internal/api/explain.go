package api

import (
	"ratescope/internal/capture"
	"ratescope/internal/diagnosis"
)

func init() {
	register("explain.response", func(r capture.Response) (diagnosis.Diagnosis, error) { return diagnosis.Explain(r), nil })
}
