package plan_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ratescope/internal/message"
	"ratescope/internal/model/random"
	"ratescope/internal/model/scenario"
	"ratescope/internal/sim"
	"ratescope/internal/sim/plan"
)

func TestMain(m *testing.M) {
	flag.Set("rapid.seed", "1")
	flag.Set("rapid.checks", "60")
	m.Run()
}

type failer interface{ Fatalf(string, ...any) }

func planFor(t failer, request plan.Request) plan.Plan {
	made, err := plan.Make(request)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return made
}

// skewedJobs has many small jobs and a few large ones, as prompts are.
func skewedJobs(rows int) string {
	var text strings.Builder
	text.WriteString("id,prompt,reply\n")
	draws := random.New(7)
	for row := range rows {
		fmt.Fprintf(&text, "%d,%d,%d\n", row, min(int(draws.Exponential()*2000), 7500), 1+draws.UpTo(299))
	}
	return text.String()
}

func skewed(limits ...string) plan.Request {
	return plan.Request{CSV: skewedJobs(4000), Limits: limits, Costs: []string{"tokens=prompt+reply"}, Latency: "2s"}
}

func said(sentences ...[]message.Message) (text string) {
	for _, list := range sentences {
		for _, sentence := range list {
			text += sentence.Text + "\n"
		}
	}
	return text
}

// reopened runs a plan's scenario as a saved file.
func reopened(t failer, s scenario.Scenario) sim.Report {
	text, _ := json.MarshalIndent(s, "  ", "  ")
	s, warnings, err := scenario.Parse(text)
	if err != nil || len(warnings) > 0 {
		t.Fatalf("%v %v", err, warnings)
	}
	report, err := sim.Simulate(s, false)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return report
}

func TestAPlanEndsNearTheFloorWhicheverLimitBinds(t *testing.T) {
	for binding, request := range map[string]plan.Request{
		"tokens":   skewed("500/min", "200000tokens/min"),
		"requests": skewed("500/min", "3M tokens/min"),
		"points":   {Jobs: "50,000", Limits: []string{"500/min", "200000points/min"}, Costs: []string{"points=1500"}},
	} {
		made := planFor(t, request)
		if made.Binding != binding || made.Lost > 0 || made.Refused*100 >= made.Jobs || made.FinishS > 1.05*made.FloorS {
			t.Errorf("%s: %s %+v", binding, made.Answer.Text, made.Trials)
		}
		if made.Naive.Lost < made.Naive.Jobs/2 {
			t.Errorf("%s: sending everything loses only %d", binding, made.Naive.Lost)
		}
	}
}

func TestAPlanHoldsUnderEveryAlgorithmAtAnyPhase(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(label string, options ...string) string { return rapid.SampledFrom(options).Draw(t, label) }
		request := plan.Request{
			CSV: skewedJobs(rapid.IntRange(1, 600).Draw(t, "jobs")),
			Limits: []string{
				pick("requests", "3/s", "60/min", "500/min", "1000/h", ""), pick("tokens", "20k tokens/10s", "90k TPM", "1M tokens/h"),
				pick("quota", "", "", "200/day", "500k tokens/day"),
			},
			Costs:   []string{pick("cost", "tokens=prompt+reply", "tokens=1200+300")},
			Latency: pick("latency", "", "0s", "20s"), LatencyPerToken: pick("per token", "", "20ms"),
			MaxTokens: pick("max_tokens", "", "", "2000"), Returned: rapid.Bool().Draw(t, "returned"),
			Workers: pick("workers", "", "", "2"), MaxInFlight: pick("in flight", "", "", "4"),
		}
		made := planFor(t, request)
		for i, run := range reopened(t, made.Scenario).Runs {
			got, trial := run.Summary, made.Trials[i]
			if got.Succeeded != made.Jobs || got.Refused != trial.Refused || got.Refused*100 >= made.Jobs {
				t.Fatalf("%s: %+v, but the plan says %+v", run.Server, got, trial)
			}
		}
		// A provider's windows will not start when the batch does.
		made.Scenario.Start, _ = scenario.ParseInstant(pick("start", "2026-03-01T00:00:07.3Z", "2026-03-01T13:41:52Z"))
		made.Scenario.Duration *= 2
		for _, run := range reopened(t, made.Scenario).Runs {
			if got := run.Summary; got.Succeeded != made.Jobs || got.Refused > 2+made.Jobs/25 {
				t.Fatalf("%s from %v: %+v", run.Server, made.Scenario.Start, got)
			}
		}
	})
}

func TestThePrintedPaceHoldsOnItsOwn(t *testing.T) {
	for _, cost := range []string{"1500", "7", "33000"} {
		made := planFor(t, plan.Request{Jobs: "3000", Limits: []string{"500/min", "200000tokens/min"}, Costs: []string{"tokens=" + cost}})
		gap, _ := scenario.ParseDuration(message.Duration(made.Steps[0].Params["gap"].(float64)))
		made.Scenario.Clients[0].Strategy = scenario.Strategy{Kind: scenario.RetryAfter, Interval: gap}
		made.Scenario.Duration *= 2
		for _, run := range reopened(t, made.Scenario).Runs {
			if run.Summary.Succeeded != 3000 || run.Summary.Refused >= 30 {
				t.Errorf("%s under %s: %+v", made.Steps[0].Text, run.Server, run.Summary)
			}
		}
	}
}

func TestWhatWouldHelpDoesHelp(t *testing.T) {
	request := skewed("200/min", "200000tokens/min")
	request.MaxTokens = "4096"
	help := planFor(t, request).Help
	if len(help) != 2 || help[0].Code != "plan.help_max_tokens" || help[1].Code != "plan.help_raise" {
		t.Fatal(said(help))
	}
	lowered, raised := request, request
	lowered.MaxTokens = fmt.Sprint(help[0].Params["to"])
	raised.Limits = []string{"200/min", help[1].Params["limit"].(message.Message).Text}
	for i, changed := range []plan.Request{lowered, raised} {
		if made := planFor(t, changed); made.FinishS > 1.05*help[i].Params["finish"].(float64) || strings.Contains(said(made.Notes), "cut") {
			t.Errorf("%s\n%s", help[i].Text, made.Answer.Text)
		}
	}
}

func TestAPlanSaysWhatIsSpecialAboutItsBatch(t *testing.T) {
	perMinute := []string{"60/min"}
	for want, request := range map[string]plan.Request{
		"Sending 2,500 jobs takes 2 d":     {Jobs: "2500", Limits: []string{"60/min", "1000/day"}},
		"uses 50% of the quota":            {Jobs: "500", Limits: []string{"60/min", "1000/day"}},
		"No limit slows them":              {Jobs: "500", Limits: []string{"1000/day"}},
		"A higher limit would not end":     {Jobs: "2", Limits: perMinute, Latency: "1m"},
		"each of the 4 workers":            {Jobs: "500", Limits: perMinute, Workers: "4"},
		"Send one request every 4.":        {Jobs: "500", Limits: perMinute, Workers: "4"},
		"2 requests at once sets the pace": {Jobs: "500", Limits: perMinute, Latency: "9s", MaxInFlight: "2"},
		"At 120 requests a minute and 1,":  {Jobs: "500", Limits: []string{"60/min", "610 points/min"}, Costs: []string{"points=10"}},
		"No limit counts token,":           {Jobs: "5", Limits: perMinute, Costs: []string{"token=5"}},
		"The first is job 2: it costs 900": {CSV: "tokens\n5\n900\n7\n901", Limits: []string{"800tokens/s"}},
	} {
		made := planFor(t, request)
		if text := made.Answer.Text + said(made.Steps, made.Checks, made.Help, made.Notes); !strings.Contains(text, want) {
			t.Errorf("no %q in %s", want, text)
		}
		if made.Lost != made.TooLarge || made.Refused*100 >= made.Jobs {
			t.Errorf("%s: %+v", want, made.Trials)
		}
	}
}

func TestALongListOfJobsStillMakesAScenarioThatOpens(t *testing.T) {
	request := skewed("5000/min", "2M tokens/min")
	request.CSV, request.MaxTokens = skewedJobs(130_000), "300"
	made := planFor(t, request)
	made.Scenario.Servers = made.Scenario.Servers[:1]
	if got := reopened(t, made.Scenario).Runs[0].Summary; got.Succeeded != 130_000 || made.FinishS > 1.03*made.FloorS {
		t.Errorf("%+v; %s", got, made.Answer.Text)
	}
}

func TestTablesAsSpreadsheetsSaveThemGiveTheSamePlan(t *testing.T) {
	request := plan.Request{Limits: []string{"9000tokens/min"}, Costs: []string{" Tokens = Input tokens + reply "}}
	request.CSV = "id,input_tokens,reply\n1,4808,10\n2,110,27\n3,7433,14\n"
	want := planFor(t, request).Scenario.Clients[0].Costs[0].Amounts
	if fmt.Sprint(want) != "[4818 137 7447]" {
		t.Fatal(want)
	}
	for _, text := range []string{
		"\ufeffID,Input Tokens,REPLY\r\n1,\"4,808\",10\r\n\r\n2, 110 ,27\r\n3,7433.0,14\r\n,,\r\n",
		"sep=;\nid;input_tokens;reply\n1;4.808;10\n2;110,00;27\n3;7 433;14\n",
		"Jobs for March,,\nExported 2026-03-01,,\n\nid,input_tokens,reply\n1,4808,10\n2,110,27\n3,7433,14\nTotal,12351,51\n",
		"reply\tinput_tokens\n10\t4808\n27\t110\nreply\tinput_tokens\n14\t7.433E+03",
		"id,input_tokens,reply\r1,4808,10\r2,110,27\r3,7433,14\r\n",
	} {
		request.CSV = text
		if got := planFor(t, request).Scenario.Clients[0].Costs[0].Amounts; fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func TestTheCostIsGuessedFromTheColumnsNames(t *testing.T) {
	for header, want := range map[string]string{
		"prompt,prompt_tokens,completion_tokens": "tokens=prompt_tokens+completion_tokens", "id,when,Size": "tokens=Size", "a,b,c": "",
	} {
		if got, err := plan.ColumnsOf(header + "\n1,2,3\n4,5,6"); got.Cost != want || got.Rows != 2 {
			t.Errorf("%s gives %+v, %v", header, got, err)
		}
	}
}

func TestBadInputIsNamedAndTracedToItsField(t *testing.T) {
	tokens, sized := []string{"1000tokens/min"}, []string{"tokens=size"}
	for _, c := range []struct {
		request     plan.Request
		input, want string
	}{
		{plan.Request{Limits: tokens}, "jobs", "Give either"},
		{plan.Request{Jobs: "-4", Limits: tokens}, "jobs", `"-4"`},
		{plan.Request{Jobs: "10M", Limits: []string{"1/day"}}, "jobs", "longer than"},
		{plan.Request{Jobs: "5"}, "limits", "from 1 to 8 limits"},
		{plan.Request{Jobs: "5", Limits: []string{"fast"}}, "limits", `"fast" is not a rate`},
		{plan.Request{Jobs: "5", Limits: tokens, Latency: "2"}, "latency", "with its unit"},
		{plan.Request{Jobs: "5", Limits: tokens}, "costs", "no cost in tokens"},
		{plan.Request{Jobs: "5", Limits: tokens, Costs: []string{"tokens=-5"}}, "costs", `"tokens=-5" is a negative`},
		{plan.Request{Jobs: "5", Limits: tokens, Costs: []string{"tokens=1.500"}}, "costs", "whole number"},
		{plan.Request{Jobs: "5", Limits: tokens, Costs: sized}, "costs", `the column "size"`},
		{plan.Request{Jobs: "5", Limits: tokens, Costs: []string{"tokens=5"}, MaxTokens: "9"}, "costs", "input plus output"},
		{plan.Request{Jobs: "5", Limits: tokens, Costs: []string{"tokens=1001"}}, "limits", "No job can ever be sent"},
		{plan.Request{CSV: "a,b\n1,2", Limits: tokens, Costs: sized}, "costs", `no column "size". Its columns are: a, b`},
		{plan.Request{CSV: "a,b\n1,2", Limits: tokens}, "costs", "They are: a, b"},
		{plan.Request{CSV: "size\n", Limits: tokens, Costs: sized}, "csv", "no jobs"},
		{plan.Request{CSV: "a,size\n1,2\n1,-3", Limits: tokens, Costs: sized}, "csv", "Line 3 has the negative cost -3 under size"},
		{plan.Request{CSV: "a,size\n1,\n", Limits: tokens, Costs: sized}, "csv", `Line 2 has "" under size`},
		{plan.Request{CSV: "a,size\n1,NaN\n", Limits: tokens, Costs: sized}, "csv", `"NaN"`},
		{plan.Request{CSV: "a,size\n1,4.808\n", Limits: tokens, Costs: sized}, "csv", "thousands or a fraction"},
		{plan.Request{CSV: "a,size\n1,4,808\n", Limits: tokens, Costs: sized}, "csv", "more cells"},
	} {
		var got message.Message
		if _, err := plan.Make(c.request); !errors.As(err, &got) || got.Params["input"] != c.input || !strings.Contains(got.Text, c.want) {
			t.Errorf("%+v gives %v (%v), want %q", c.request, err, got.Params["input"], c.want)
		}
	}
}

func FuzzTable(f *testing.F) {
	f.Add("id;size\n1;4.808\n")
	f.Add("title\n\"a\",size\n1,\"1,5\"\nTotal,3")
	f.Fuzz(func(t *testing.T, text string) {
		made, err := plan.Make(plan.Request{CSV: text, Limits: []string{"1000tokens/s"}, Costs: []string{"tokens=size"}})
		if err == nil && made.Lost != made.TooLarge {
			t.Errorf("%+v", made.Trials)
		}
	})
}

func BenchmarkGrowth(b *testing.B) {
	for _, times := range []int{1, 10} {
		request := skewed("5000/min", "2M tokens/min")
		request.CSV = skewedJobs(20_000 * times)
		b.Run(fmt.Sprintf("jobs_csv/x%d", times), func(b *testing.B) {
			for b.Loop() {
				planFor(b, request)
			}
		})
	}
}

func TestTheQuotasPeriodsAreThoseThatThePlanTakes(t *testing.T) {
	for workers, want := range map[string]float64{"1": 3, "3": 4} {
		made := planFor(t, plan.Request{Jobs: "300", Limits: []string{"10/s", "100/day"}, Workers: workers})
		if got := made.Notes[0].Params["periods"]; got != want || math.Ceil(made.FinishS/86400) != want {
			t.Errorf("%s workers: %v periods in %v s, want %v", workers, got, made.FinishS, want)
		}
	}
}
