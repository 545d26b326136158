package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ratescope/internal/message"
	"ratescope/internal/traffic"
	"ratescope/internal/traffic/audit"
	"ratescope/internal/traffic/inspect"
	"ratescope/internal/traffic/source"
	"ratescope/internal/traffic/source/har"
)

func init() { commands = append(commands, newInspect) }

type inspectOptions struct {
	json, markdown, all bool
	failOn              []string
	scenario, budget    int
}

func newInspect() *cobra.Command {
	var options inspectOptions
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Track the budgets in a HAR file, traces or a log, audit the client and identify the limiter",
		Long: "Track the budgets in recorded traffic, audit the client and identify the limiter.\n" +
			"FILE is a HAR file, a server's access log, or a client's telemetry: OpenTelemetry spans as JSON,\n" +
			"a JSON application log, or a log of Python's httpx or urllib3.\n" +
			"It may be gzipped, or the zip that Playwright records. - is standard input.\n\n" +
			"--fail-on takes error (every finding of that severity), any, or these codes:\n  " + strings.Join(audit.Codes(), "\n  "),
		Example: "  ratescope inspect session.har\n  ratescope inspect --fail-on retry-too-early,tight-loop test.har\n" +
			"  ratescope inspect --scenario 1 session.har | ratescope simulate -",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return runInspect(cmd, args[0], options) },
	}
	cmd.Flags().BoolVar(&options.json, "json", false, "print the report as JSON")
	cmd.Flags().BoolVar(&options.markdown, "markdown", false, "print a redacted report to paste into a bug")
	cmd.Flags().StringSliceVar(&options.failOn, "fail-on", nil, "exit with status 1 on a finding with one of these `codes`")
	cmd.Flags().IntVar(&options.scenario, "scenario", 0, "print the `budget` of this number as a scenario, with the advised strategy")
	cmd.Flags().IntVar(&options.budget, "budget", 0, "search and print only the budget of this `number`")
	cmd.Flags().BoolVar(&options.all, "all", false, "search and print every budget, however many there are")
	cmd.MarkFlagsMutuallyExclusive("json", "markdown")
	cmd.MarkFlagsMutuallyExclusive("scenario", "markdown", "budget")
	cmd.MarkFlagsMutuallyExclusive("all", "budget")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(failOnChoices(), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func failOnChoices() []string { return append(audit.Codes(), audit.Error, "any") }

func runInspect(cmd *cobra.Command, path string, options inspectOptions) error {
	failOn, err := checkedCodes(options.failOn)
	if err != nil {
		return err
	}
	// By default the heap grows to twice a full log's size before it is collected.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(int64(traffic.File.Bytes) * 13 / 10))
	capture, err := readCapture(cmd, path)
	if err != nil {
		return err
	}
	// A verdict must not rest on budgets that were passed over.
	if options.all || slices.Contains(failOn, "any") || slices.Contains(failOn, audit.SpikyTraffic) {
		capture.SearchAll()
	}
	report := capture.Report()
	if len(failOn) > 0 && report.Kept == 0 {
		return message.New("inspect.nothing_to_check")
	}
	switch {
	case cmd.Flags().Changed("scenario"):
		err = printReplay(cmd, capture, options.scenario)
	case cmd.Flags().Changed("budget"):
		err = printBudget(cmd, capture, options)
	case options.json:
		err = printJSON(cmd, report)
	case options.markdown:
		err = printText(cmd, capture.Markdown())
	default:
		err = printText(cmd, trafficText(report, options.all))
	}
	if err != nil {
		return err
	}
	return failOnFindings(report, failOn)
}

// checkedCodes refuses a misspelt code, which would make a check that can never fail.
func checkedCodes(given []string) (codes []string, err error) {
	for _, code := range given {
		code = strings.ToLower(strings.TrimSpace(code))
		if !slices.Contains(failOnChoices(), code) {
			return nil, fmt.Errorf("--fail-on: %q is not one of %s", code, strings.Join(failOnChoices(), ", "))
		}
		codes = append(codes, code)
	}
	return codes, nil
}

func readCapture(cmd *cobra.Command, path string) (*inspect.Capture, error) {
	if path == "-" {
		return inspect.Read(source.File(cmd.InOrStdin(), time.Now().Year()))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > har.MaxFileBytes {
		return nil, har.TooLarge()
	}
	return inspect.Read(source.File(file, time.Now().Year()))
}

func printBudget(cmd *cobra.Command, capture *inspect.Capture, options inspectOptions) error {
	b, err := capture.Search(options.budget)
	switch {
	case err != nil:
		return err
	case options.json:
		return printJSON(cmd, b)
	}
	var text strings.Builder
	writeBudget(&text, b)
	return printText(cmd, strings.TrimPrefix(text.String(), "\n"))
}

func printReplay(cmd *cobra.Command, capture *inspect.Capture, budgetID int) error {
	replay, err := capture.Replay(budgetID)
	if err != nil {
		return err
	}
	return printJSON(cmd, replay.Scenario)
}

func failOnFindings(report *inspect.Report, failOn []string) error {
	var found []string
	for _, f := range report.Findings {
		if slices.Contains(failOn, f.Code) || slices.Contains(failOn, f.Severity) || slices.Contains(failOn, "any") {
			found = append(found, f.Code)
		}
	}
	if found == nil {
		return nil
	}
	return findingError{fmt.Errorf("found %s", strings.Join(found, ", "))}
}
