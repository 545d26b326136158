package guides_test

import (
	"math"
	"slices"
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
	outcome := func(run sim.Result) [3]int64 {
		return [3]int64{run.Summary.Succeeded, run.Summary.Held, run.Summary.Refused}
	}
	claims := map[string][]func(r runs) bool{
		"nginx-burst": {
			func(r runs) bool { return outcome(r[0]) == [3]int64{2, 0, 22} },
			func(r runs) bool { return outcome(r[0]) == [3]int64{18, 16, 6} && r[0].Summary.DelayMs.Max > 3500 },
			func(r runs) bool { return outcome(r[0]) == [3]int64{18, 0, 6} },
			func(r runs) bool { return outcome(r[0]) == [3]int64{18, 8, 6} },
			func(r runs) bool { return r[0].Summary.Refused == (80-16)/2 && r[0].Summary.DelayMs.P50 > 3700 },
		},
		"three-plans": {
			func(r runs) bool {
				done := func(client int) float64 {
					return float64(r[0].Clients[client].Succeeded) / float64(r[0].Clients[client].Jobs)
				}
				return done(0) == 1 && math.Abs(done(1)-0.5) < 0.1 && math.Abs(done(2)-0.25) < 0.06
			},
			func(r runs) bool { return r[0].Summary.Succeeded == 5 && onlyRefusedBy(r[0], 3) },
			func(r runs) bool { return r[0].Summary.Refused == 0 && r[1].Summary.Refused > r[1].Summary.Succeeded },
		},
		"replicas": {
			func(r runs) bool { return outcome(r[0]) == [3]int64{240, 0, 60} },
			func(r runs) bool {
				firstRefusal := slices.IndexFunc(r[0].Attempts, func(a sim.Record) bool { return a.Status == 429 })
				return slices.ContainsFunc(r[0].Attempts[firstRefusal:], func(a sim.Record) bool { return a.Status == 200 })
			},
			func(r runs) bool { return r[0].Summary.Succeeded == 80 && r[1].Summary.Succeeded > 2*80 },
			func(r runs) bool { return outcome(r[0]) == [3]int64{27, 0, 33} },
			func(r runs) bool { return r[0].Summary.Succeeded == 80 },
		},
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
				report, _ := sim.Simulate(figure.Scenario, guide.Preset == "replicas")
				results = append(results, report.Runs...)
			}
			if !claims[guide.Preset][i](results) {
				t.Errorf("%s: %q is not what its figures show: %v", guide.Preset, section.Heading, results[0].Sentences)
			}
		}
	}
}
