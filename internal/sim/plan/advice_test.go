package plan_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ratescope/internal/message"
	"ratescope/internal/sim/plan"
)

func TestALimitThatHoldsFewJobsIsPlannedAtItsFullRate(t *testing.T) {
	for _, limit := range []string{"1/s", "2/s", "3/s", "5/s", "1/min", "10/min", "1500tokens/s", "3000tokens/min"} {
		made := planFor(t, plan.Request{Jobs: "600", Limits: []string{limit}, Costs: []string{"tokens=1500"}})
		if made.FinishS > 1.03*made.FloorS || made.Refused+made.Lost > 0 {
			t.Errorf("%s: %s %+v", limit, made.Answer.Text, made.Trials)
		}
		if !strings.Contains(said(made.Notes), "only estimates its sliding window") {
			t.Errorf("%s: nothing is said of an estimated window: %s", limit, said(made.Notes))
		}
	}
}

func TestWorkersEndTogetherHoweverTheSizesAlternate(t *testing.T) {
	for workers, pattern := range map[string]string{"2": "4000\n40\n", "4": "9\n9\n9\n5000\n", "3": "3000\n10\n10\n700\n10\n10\n"} {
		made := planFor(t, plan.Request{
			CSV: "tokens\n" + strings.Repeat(pattern, 1500), Limits: []string{"600/min", "400k tokens/min"}, Workers: workers,
		})
		if made.FinishS > 1.1*made.FloorS || made.Lost > 0 {
			t.Errorf("%s workers: %s", workers, made.Answer.Text)
		}
	}
}

// follow changes a request as a piece of advice says.
func follow(request plan.Request, advice message.Message) plan.Request {
	if advice.Code == "plan.help_max_tokens" {
		request.MaxTokens = fmt.Sprint(advice.Params["to"])
		return request
	}
	request.Limits = slices.Clone(request.Limits)
	for raised := range strings.SplitSeq(advice.Params["limit"].(message.Message).Text, " and ") {
		_, kind, _ := strings.Cut(raised, " ")
		request.Limits[slices.IndexFunc(request.Limits, func(limit string) bool { return strings.HasSuffix(limit, kind) })] = raised
	}
	return request
}

func TestAdviceTakesTheTimeThatItSaysWhenItIsPlanned(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(label string, options ...string) string { return rapid.SampledFrom(options).Draw(t, label) }
		request := plan.Request{
			CSV: skewedJobs(rapid.IntRange(1, 500).Draw(t, "jobs")), Costs: []string{"tokens=prompt+reply"},
			Limits: []string{
				pick("requests", "2 requests a second", "45 requests a minute", "500 requests a minute"),
				pick("tokens", "90000 tokens a minute", "1M tokens an hour"),
				pick("quota", "", "180 requests a day", "500k tokens a day"),
			},
			MaxTokens: pick("max_tokens", "", "4000"), Returned: rapid.Bool().Draw(t, "returned"), Workers: pick("workers", "", "3"),
		}
		made := planFor(t, request)
		for _, advice := range made.Help {
			if said, isChange := advice.Params["finish"].(float64); isChange {
				if got := planFor(t, follow(request, advice)).FinishS; math.Abs(got-said) > 0.02*got || got >= made.FinishS {
					t.Fatalf("%s\nIt takes %v s, and took %v s before.", advice.Text, got, made.FinishS)
				}
			}
		}
	})
}

func TestAQuotaIsRaisedToHoldTheWholeBatch(t *testing.T) {
	help := planFor(t, plan.Request{Jobs: "3000", Limits: []string{"500/min", "1800/day"}}).Help
	if !strings.Contains(said(help), "3,000 requests a day, and the batch would end in 6 min") {
		t.Error(said(help))
	}
}
