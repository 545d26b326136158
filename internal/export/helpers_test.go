package export

import (
	"testing"

	"ratescope/internal/gateway"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim"
)

func mustImport(t testing.TB, text string) *gateway.Imported {
	t.Helper()
	imported, err := gateway.Import(text, gateway.ImportOptions{})
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return imported
}

func mustParse(t testing.TB, text string) scenario.Scenario {
	t.Helper()
	s, _, err := scenario.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return s
}

func attemptsOf(t testing.TB, s scenario.Scenario) []sim.Record {
	t.Helper()
	report, err := sim.Simulate(s, true)
	if err != nil {
		t.Fatal(err)
	}
	return report.Runs[0].Attempts
}
