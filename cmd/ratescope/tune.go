package main

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"ratescope/internal/message"
	"ratescope/internal/traffic/tune"
)

func init() { commands = append(commands, newTune) }

// topInText is how many callers the tables list, unless --top says.
const topInText = 10

type tuneOptions struct {
	asJSON, asScenario bool
	policies           []string
	question           tune.Question
	selection          tune.Selection
}

func newTune() *cobra.Command {
	options := tuneOptions{selection: tune.Selection{Year: time.Now().Year()}}
	question, selection := &options.question, &options.selection
	cmd := &cobra.Command{
		Use:   "tune LOG...",
		Short: "Choose a limit from access logs, or try one on them",
		Long: "Choose the limit that stops abusers and spares everyone else, or try a policy with --try.\n\n" +
			"Logs may be in any common format, in any order, and packed with gzip, zstd, tar or zip. - is standard input.",
		Example: "  ratescope tune /var/log/nginx/access.log*\n  ratescope tune --try 100/min --try nginx.conf access.log\n" +
			"  ratescope tune --scenario access.log | ratescope export --to nginx -",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			err := options.run(cmd, paths)
			if cause, isMessage := errors.AsType[message.Message](err); isMessage {
				return errors.New(withFlagHint(cause))
			}
			return err
		},
	}
	addPolicyFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&options.asJSON, "json", false, "print JSON")
	flags.BoolVar(&options.asScenario, "scenario", false, "print a scenario with a server for each candidate, for export, simulate or mock")
	flags.StringArrayVar(&options.policies, "try", nil,
		"play a `POLICY`: a rate such as 100/min or '100/min burst 20', a scenario or a gateway's file")
	flags.StringSliceVar(&question.Stop, "stop", nil, "the abusers, as `CALLER,...`: addresses, ranges or keys (default: the outliers)")
	flags.StringSliceVar(&question.Keep, "keep", nil, "callers that must never be refused, as `CALLER,...`")
	flags.StringVar(&question.MaxRefused, "max-refused", tune.DefaultMaxRefused, "the `SHARE` of everyone else's requests that may be refused")
	flags.IntVar(&question.Top, "top", 0, "list `N` of the callers that are hit (default 10, or 1000 in JSON)")
	flags.StringVar(&selection.By, "by", "ip", "who a caller is: ip, network, or a `FIELD` or query parameter such as an API key")
	flags.IntVar(&selection.Hop, "hop", 0, "take the address from X-Forwarded-For, `N` from the right")
	flags.StringArrayVar(&selection.Routes, "route", nil, "read only the requests under a `PATH`")
	flags.StringArrayVar(&selection.ExceptRoutes, "except-route", nil, "leave out the requests under a `PATH`")
	flags.BoolVar(&selection.NoAssets, "no-assets", false, "leave out scripts, styles, images, fonts and media")
	flags.StringVar(&selection.LogFormat, "log-format", "", "an nginx log_format, as `TEXT`, for a layout that is not recognised")
	cmd.MarkFlagsMutuallyExclusive("scenario", "json")
	cmd.MarkFlagsMutuallyExclusive("scenario", "try")
	return cmd
}

func (o *tuneOptions) run(cmd *cobra.Command, paths []string) error {
	// All that can be checked is checked before the logs, which may take long to read.
	if err := o.question.Check(); err != nil {
		return err
	}
	if slices.Contains(o.policies, "-") && slices.Contains(paths, "-") {
		return errors.New("standard input can be the policy or a log, but not both")
	}
	var policies []tune.Policy
	for _, source := range o.policies {
		policy, err := readPolicy(cmd, source)
		if err != nil {
			return err
		}
		policies = append(policies, policy)
	}
	log, err := readLogs(cmd, paths, o.selection)
	if err != nil {
		return err
	}
	report, err := o.ask(log, policies)
	switch {
	case err != nil:
		return err
	case o.asScenario:
		for _, sentence := range slices.Concat(report.Answer, report.Warnings) {
			cmd.PrintErrln(printable(sentence.Text))
		}
		return printJSON(cmd, log.Scenario(report.Policy()))
	case o.asJSON:
		return printJSON(cmd, report)
	}
	return printText(cmd, tuneText(report))
}

func (o *tuneOptions) ask(log *tune.Log, policies []tune.Policy) (*tune.Report, error) {
	if !o.asJSON && o.question.Top == 0 {
		o.question.Top = topInText
	}
	if len(policies) > 0 {
		return log.Try(o.question, policies)
	}
	return log.Search(o.question)
}

func readPolicy(cmd *cobra.Command, source string) (tune.Policy, error) {
	_, notFile := os.Stat(source)
	if notFile != nil && tune.LooksLikeRate(source) {
		return tune.ParseRate(source)
	}
	s, warnings, err := readScenario(cmd, source)
	return tune.Policy{Servers: s.Servers, Warnings: warnings}, err
}
