package guides_test

import (
	"testing"

	"ratescope/internal/sim"
	"ratescope/playground/guides"
)

// A guide's words are fixed and its figures are computed, so each claim is held to its figures here.
func TestEachSectionsFiguresShowWhatItClaims(t *testing.T) {
	type runs = []sim.Result
	onlyRefusedBy := func(run sim.Result, limit int) bool {
		return run.Summary.Refused > 0 && run.Limits[limit].Refused == run.Summary.Refused
	}
	claims := map[string][]func(r runs) bool{
		"bucket-vs-window": {
			func(r runs) bool { return r[0].Burst.Admitted == 10 && r[1].Burst.Admitted == 20 },
			func(r runs) bool { return r[0].Peak.Admitted >= 19 && r[1].Peak.Admitted == 20 },
			func(r runs) bool {
				return r[0].Summary.Refused > 5*r[1].Summary.Refused && r[0].Summary.LongestStallMs <= 1000 && r[1].Summary.LongestStallMs > 5000
			},
		},
		"bucket-api": {
			func(r runs) bool { return r[0].Summary.Refused > 0 },
			func(r runs) bool { return r[1].Summary.LongestStallMs > 5*r[0].Summary.LongestStallMs },
			func(r runs) bool { return r[0].Summary.Refused == 0 && r[0].Summary.Succeeded == r[0].Summary.Jobs },
			func(r runs) bool { return r[0].Summary.Refused == 0 && r[0].Summary.Errors > 10 },
		},
		"minute-and-day-api": {
			func(r runs) bool {
				return r[0].Summary.Lost > 0 && r[1].Summary.Refused == 0 && r[1].Summary.Pending == 0
			},
			func(r runs) bool { return onlyRefusedBy(r[0], 1) },
			func(r runs) bool { return r[0].Summary.Refused == 0 && r[0].Summary.Jobs > 600 },
			func(r runs) bool { return r[0].QuotaIncrease.Passes },
		},
		"daily-quota-api": {
			func(r runs) bool { return r[0].Summary.Lost > 0 && r[1].Summary.Succeeded == r[1].Summary.Jobs },
			func(r runs) bool { return onlyRefusedBy(r[0], 1) },
			func(r runs) bool {
				return r[0].Clients[3].Refused == r[0].Summary.Refused && r[0].Clients[3].Succeeded > 0
			},
			func(r runs) bool { return r[0].Money.PaidRequests > 0 && !r[0].Money.FlatIsCheaper },
		},
		"tiered-api": {
			func(r runs) bool { return onlyRefusedBy(r[0], 2) },
			func(r runs) bool {
				return onlyRefusedBy(r[0], 1) && r[1].Summary.Refused == 0 && r[1].Summary.Succeeded == 9
			},
			func(r runs) bool { return onlyRefusedBy(r[0], 0) && r[0].Summary.Succeeded == r[0].Summary.Jobs },
			func(r runs) bool {
				return r[0].Summary.Succeeded == 14 && r[0].Summary.Refused == 0 && r[0].Summary.Errors > 0
			},
		},
	}
	all, err := guides.All()
	if err != nil || len(all) != len(claims) {
		t.Fatalf("%d guides, %v", len(all), err)
	}
	for _, guide := range all {
		for i, section := range guide.Sections {
			var results runs
			for _, figure := range section.Figures {
				report, _ := sim.Simulate(figure.Scenario, false)
				results = append(results, report.Runs...)
			}
			if !claims[guide.Preset][i](results) {
				t.Errorf("%s: %q is not what its figures show: %v", guide.Preset, section.Heading, results[0].Sentences)
			}
		}
	}
}
