package plan_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"ratescope/internal/message"
	"ratescope/internal/sim/plan"
)

// evening is 19:00 in UTC, and 11:00 in California.
var evening = time.Date(2026, 3, 2, 19, 0, 0, 0, time.UTC).UnixMilli()

func TestAPlanWaitsOnlyForWhatTheQuotaLacks(t *testing.T) {
	for _, c := range []struct {
		spent, resets, workers string
		hours                  float64
	}{
		{"400", "", "", 0}, {"0", "5h", "", 0}, {"700", "", "", 24}, {"700", "in 5h", "", 5}, {"700", "00:00 UTC", "3", 5},
		{"5,000 requests", "Midnight Pacific", "", 13}, {"700", "8:30 pm europe/paris", "", 0.5}, {"700", "7pm UTC", "", 24},
	} {
		made := planFor(t, plan.Request{
			Jobs: "600", Limits: []string{"100/s", "1000/day"}, Spent: []string{c.spent}, Resets: c.resets, Workers: c.workers, Now: evening,
		})
		if math.Abs(made.FinishS-c.hours*3600) > 180 || made.Refused+made.Lost > 0 {
			t.Errorf("%+v: %s %+v", c, made.Answer.Text, made.Trials)
		}
		for i, run := range reopened(t, made.Scenario).Runs {
			if run.Summary.Succeeded != 600 || math.Ceil(*run.Summary.FinishedMs)/1000 != made.Trials[i].FinishS {
				t.Errorf("%+v reopens as %+v", c, run.Summary)
			}
		}
		// The server must have the spent part too, or the simulation would check nothing.
		if c.hours > 0 && made.Naive.Refused < 600 {
			t.Errorf("%+v: sending everything is refused only %d times", c, made.Naive.Refused)
		}
	}
}

func TestASpentQuotaOrAResetThatCannotBeRightIsNamed(t *testing.T) {
	for want, request := range map[string]plan.Request{
		"is not an amount":       {Spent: []string{"most"}},
		"no quota counts":        {Spent: []string{"40 tokens"}},
		"is not a time of reset": {Resets: "08:00"},
		"no limit is daily":      {Resets: "5h", Limits: []string{"5/s"}},
	} {
		if request.Jobs, request.Now = "5", evening; request.Limits == nil {
			request.Limits = []string{"1000/day"}
		}
		var got message.Message
		if _, err := plan.Make(request); !errors.As(err, &got) || !strings.Contains(got.Text, want) {
			t.Errorf("%+v gives %v", request, err)
		}
	}
}

func TestTheCommandSaysBothWhatThePacerLacksAndWhatASpentQuotaDoes(t *testing.T) {
	made := planFor(t, plan.Request{Jobs: "600", Limits: []string{"100/s", "1000/day", "90000 points/min"}, Costs: []string{"points=2"}, Spent: []string{"700"}, Now: evening})
	if intro := made.Command.Intro.Text; !strings.Contains(intro, "cannot be told") || !strings.Contains(intro, "quota is spent") {
		t.Error(intro, made.Command.Line)
	}
}
