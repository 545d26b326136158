package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ratescope/internal/message"
	"ratescope/internal/sim/plan"
)

func init() { commands = append(commands, newPlan) }

func newPlan() *cobra.Command {
	var (
		request       plan.Request
		asJSON, asSVG bool
		language      string
	)
	cmd := &cobra.Command{
		Use:   "plan --jobs N|FILE --limit N[UNIT]/PERIOD...",
		Short: "Work out how fast a batch can be sent, and write the code that does it",
		Example: "  ratescope plan --jobs 50000 --limit 500/min --limit 200000tokens/min --cost tokens=1500\n" +
			"  ratescope plan --jobs batch.jsonl --limit 200000tokens/min --limit 10000/day --spent 4000 --resets '00:00 UTC'\n" +
			"  ratescope plan --jobs jobs.csv --limit 200000tokens/min --cost tokens=prompt+reply --code python",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := readJobs(cmd, &request); err != nil {
				return err
			}
			request.Now = time.Now().UnixMilli()
			made, err := plan.Make(request)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd, made)
			case asSVG:
				return printPlanFigure(cmd, &made)
			case cmd.Flags().Changed("code"):
				return printPlanCode(cmd, made.Code, language)
			}
			return printText(cmd, describePlan(&made))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Jobs, "jobs", "", "the number of jobs, or a CSV or JSONL file with a line for each")
	flags.StringArrayVar(&request.Limits, "limit", nil, "a limit, such as 500/min, 200000tokens/min or 10000/day; repeat it for each")
	flags.StringArrayVar(&request.Costs, "cost", nil, "a job's cost in a unit: tokens=1500, or a sum of the file's columns")
	flags.StringVar(&request.Latency, "latency", "", "how long a response takes (default 1s)")
	flags.StringVar(&request.LatencyPerToken, "latency-per-token", "", "what each token of output adds to the latency")
	flags.StringVar(&request.MaxTokens, "max-tokens", "", "what each request reserves for its output, the last term of its cost")
	flags.BoolVar(&request.Returned, "returned", false, "the API returns the unused part of --max-tokens with the response")
	flags.StringVar(&request.Workers, "workers", "", "how many separate processes share the key (default 1)")
	flags.StringVar(&request.MaxInFlight, "max-in-flight", "", "the API's limit on requests at once")
	flags.StringArrayVar(&request.Spent, "spent", nil, "what is gone of a quota, such as 4000 or 2000000tokens; repeat it for each unit")
	flags.StringVar(&request.Resets, "resets", "", "when the daily quota starts again, such as '00:00 UTC' or 5h")
	flags.StringVar(&language, "code", "", "print a client that follows the plan: js or python")
	flags.BoolVar(&asJSON, "json", false, "print JSON, with the scenario and the code")
	flags.BoolVar(&asSVG, "svg", false, "print the figure, above that of sending everything at once")
	cmd.MarkFlagsMutuallyExclusive("svg", "json")
	cmd.MarkFlagsMutuallyExclusive("svg", "code")
	cmd.MarkFlagRequired("jobs")
	cmd.MarkFlagRequired("limit")
	return cmd
}

// readJobs takes --jobs for a file unless it starts like a number and no file has that name.
func readJobs(cmd *cobra.Command, request *plan.Request) error {
	text, err := readText(cmd, request.Jobs, plan.MaxCSVBytes)
	if errors.Is(err, fs.ErrNotExist) && strings.Trim(request.Jobs, "0123456789-.,_ kKmM") == "" {
		return nil
	}
	// A line's end keeps an empty file from being taken for none.
	request.Jobs, request.CSV = "", string(text)+"\n"
	return err
}

func printPlanCode(cmd *cobra.Command, code plan.Code, language string) error {
	switch strings.ToLower(language) {
	case "js", "javascript":
		return printText(cmd, code.JS)
	case "python", "py":
		return printText(cmd, code.Python)
	}
	return fmt.Errorf("--code is %q, but must be js or python", language)
}

func describePlan(made *plan.Plan) string {
	text := made.Answer.Text + "\n\n" + made.Command.Intro.Text + "\n  " + made.Command.Line + "\n"
	for _, section := range []struct {
		title     string
		sentences []message.Message
	}{{"steps", made.Steps}, {"checks", made.Checks}, {"help", made.Help}, {"notes", made.Notes}} {
		if len(section.sentences) > 0 {
			text += "\n" + message.New("plan.title."+section.title).Text + "\n"
		}
		for _, sentence := range section.sentences {
			text += "  " + sentence.Text + "\n"
		}
	}
	return text + "\nFor a client that follows those rules, add --code js or --code python.\n"
}
