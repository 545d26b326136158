package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"ratescope/internal/change/verify"
	"ratescope/internal/message"
	"ratescope/internal/model/match"
)

func init() { commands = append(commands, newMeasure) }

func newMeasure() *cobra.Command {
	var o sendOptions
	cmd := &cobra.Command{
		Use:   "measure URL",
		Short: "Find the limit of a running API, and print it as a scenario",
		Long: "Find the limit of a running API by sending it GET requests, and print it as a scenario.\n" +
			"It takes four or five times the limit's period, and seven times its count. The status is 1 if the limit is not settled.",
		Example: "  ratescope measure http://127.0.0.1:3000/items > limits.json\n" +
			"  ratescope measure --max-time 7m -H 'Authorization: Bearer $API_KEY' https://staging.example.com/v1/items",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return runMeasure(cmd, args[0], o) },
	}
	o.addFlags(cmd, verify.Bounds{Requests: 600, Time: 90 * time.Second})
	return cmd
}

func runMeasure(cmd *cobra.Command, address string, o sendOptions) error {
	wire, err := newWire(cmd.Context(), address, o)
	if err != nil {
		return err
	}
	defer wire.transport.CloseIdleConnections()
	if err := wire.getConsent(cmd, message.New("measure.plan", "host", wire.url.Host, "most", o.Requests, "longest", o.Time).Text, o.yes); err != nil {
		return err
	}
	m := verify.Measure(wire.request(), &reportingWire{httpWire: wire, cmd: cmd}, o.Bounds)
	if m.Stopped != nil {
		return fmt.Errorf("stopped: %w", *m.Stopped)
	}
	for _, said := range m.Messages {
		fmt.Fprintln(cmd.ErrOrStderr(), printable(said.Text))
	}
	if m.Scenario == nil {
		return findingError{errors.New("no scenario was written")}
	}
	return printJSON(cmd, m.Scenario)
}

// reportingWire shows progress every few seconds.
type reportingWire struct {
	*httpWire
	cmd      *cobra.Command
	sent     int
	reported time.Duration
}

func (w *reportingWire) Send(r match.Request, count, atOnce int) []verify.Answer {
	answers := w.httpWire.Send(r, count, atOnce)
	w.sent += len(answers)
	if elapsed := time.Since(w.began); elapsed-w.reported > 5*time.Second {
		w.reported = elapsed
		fmt.Fprintf(w.cmd.ErrOrStderr(), "%d requests in %s\n", w.sent, elapsed.Round(time.Second))
	}
	return answers
}
