package main

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ratescope/internal/presets"
	"ratescope/internal/serve"
)

func init() { commands = append(commands, newMock) }

const mockHelp = `Serve a scenario's policy as a live API, on every path, and audit the client that calls it.

With a command after --, the mock runs it with RATESCOPE_URL set to the mock's address, and exits
with status 1 if it fails, shows a fault, loses a refused job, or neither meets a refusal nor uses
most of a limit. The header X-Mock-Expect: refusal marks a request that a test means to have refused.

The key comes from Authorization or X-API-Key. The headers X-Mock-Address, X-Mock-Account
and X-Mock-Cost stand in for the rest. These routes spend nothing:

  GET  /capabilities, /usage, /_mock/clock, /_mock/har
  POST /_mock/reset[?at=INSTANT], /_mock/freeze, /_mock/resume
  POST /_mock/advance?by=DURATION or ?to=INSTANT

Presets: `

const mockExamples = `  ratescope mock bucket-api
  ratescope mock limits.json -- npm test
  ratescope mock --limit 5/s -- npm test
  ratescope mock openai --limit 3/2s --har run.har -- python batch.py
  ratescope mock limits.json --upstream http://localhost:3000
  ratescope mock --upstream https://api.example.com --fail-on error -- node sync.js`

// roundTrip is the least that a tested client waits for a refusal. Were it answered faster than any network allows, the
// requests that it makes at once would arrive after each other's refusals, as retries do.
const roundTrip = 20 * time.Millisecond

type mockOptions struct {
	serverFlags
	server, upstream, har string
	failOn, rates         []string
	guard                 serve.Guard
	tokens                tokenGuard
}

func newMock() *cobra.Command {
	var options mockOptions
	cmd := &cobra.Command{
		Use:               "mock [FILE|PRESET] [-- COMMAND...]",
		Short:             "Serve a scenario's policy as a live API, and audit its client",
		Long:              mockHelp + strings.Join(presets.Names, ", "),
		Example:           mockExamples,
		ValidArgsFunction: completePresets,
		RunE:              options.run,
	}
	options.addTo(cmd, "127.0.0.1:8430")
	options.tokens.addTo(cmd)
	addPolicyFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&options.server, "server", "", "name or number of the scenario's server to serve (default the first)")
	flags.StringVar(&options.upstream, "upstream", "", "pass admitted requests on to this `URL`; without a scenario, only record")
	flags.StringArrayVar(&options.rates, "limit", nil, "serve this `rate`, such as 5/s or 2000tokens/10s, in place of the scenario's limits")
	flags.StringVar(&options.har, "har", "", "write the traffic, masked, to this `file` on exit")
	flags.StringSliceVar(&options.failOn, "fail-on", nil,
		"exit with status 1 on these `codes`, or none (default with a command: "+strings.Join(testFaults, ",")+")")
	flags.StringSliceVar(&options.guard.Hosts, "allow-host", nil, "open the record and the upstream to requests for these host `names`")
	flags.StringSliceVar(&options.guard.Origins, "allow-origin", nil, "open the record and the upstream to pages at these `origins`")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(mockFailOnChoices(), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (o *mockOptions) run(cmd *cobra.Command, args []string) error {
	source, command, err := splitMockArguments(args, cmd.ArgsLenAtDash(), cmd.Flags().Changed("upstream") || o.rates != nil)
	if err != nil {
		return err
	}
	if command != nil && !cmd.Flags().Changed("addr") {
		o.address = "127.0.0.1:0"
	}
	if command != nil && !cmd.Flags().Changed("fail-on") {
		o.failOn = testFaults
	}
	if err := errors.Join(o.checkFailOn(), o.checkGuard()); err != nil {
		return err
	}
	served, err := o.read(cmd, source)
	if err != nil {
		return err
	}
	file, err := checkHAR(o.har, source)
	if err != nil {
		return err
	}
	listener, err := o.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	if served.leadsTo(listener) {
		return errors.New("--upstream is the mock's own address")
	}
	if served.upstream != nil {
		if err := o.tokens.choose(listener); err != nil {
			return err
		}
	}
	if o.tokens.token == "" {
		warnIfOpen(cmd, listener)
	}
	if command != nil {
		return o.test(cmd, served, listener, file, command)
	}
	return o.watch(cmd, served, listener, file)
}

// splitMockArguments takes the place of --, or -1.
func splitMockArguments(args []string, dash int, needsNoSource bool) (source string, command []string, err error) {
	if dash == 0 && len(args) == 1 && !needsNoSource {
		// A command would have nothing to call, so -- only ends the flags.
		return args[0], nil, nil
	}
	if dash >= 0 {
		args, command = args[:dash], args[dash:]
	}
	switch {
	case len(args) > 1:
		return "", nil, fmt.Errorf("put -- before the command to run, as in: ratescope mock %s -- %s", args[0], strings.Join(args[1:], " "))
	case dash >= 0 && len(command) == 0:
		return "", nil, errors.New("name the command to run after --")
	case len(args) == 1:
		source = args[0]
	}
	return source, command, nil
}

// checkGuard reduces what was typed to what a request says, so that a flag cannot silently match nothing.
func (o *mockOptions) checkGuard() error {
	for i, given := range o.guard.Origins {
		page, err := url.Parse(strings.TrimSpace(given))
		if err != nil || page.Scheme == "" || page.Host == "" {
			return fmt.Errorf("--allow-origin: %q is not an origin, such as https://app.example.com", given)
		}
		o.guard.Origins[i] = page.Scheme + "://" + page.Host
	}
	for i, given := range o.guard.Hosts {
		if given = strings.TrimSpace(given); given == "" || strings.ContainsAny(given, "/*") {
			return fmt.Errorf("--allow-host: %q is not a name, such as host.docker.internal", given)
		}
		o.guard.Hosts[i] = (&url.URL{Host: given}).Hostname()
	}
	if own, _, err := net.SplitHostPort(o.address); err == nil && own != "" {
		o.guard.Hosts = append(o.guard.Hosts, own)
	}
	return nil
}
