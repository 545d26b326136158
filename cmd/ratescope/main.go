// Command ratescope explains, simulates, inspects and mocks API rate limits.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// commands holds a constructor for each subcommand. Each file adds its own in init.
var commands []func() *cobra.Command

// findingError ends the command with status 1: the input was fine, and a --fail-on finding was in it.
type findingError struct{ error }

// statusError ends the command, without a word, with the status of a command that it ran.
type statusError int

func (e statusError) Error() string { return fmt.Sprint("exit status ", int(e)) }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "ratescope",
		Short:         "Understand API rate limits",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

func exitStatus(err error) int {
	var status statusError
	switch {
	case errors.As(err, &status):
		return int(status)
	case err == nil:
		return 0
	case errors.As(err, new(findingError)):
		return 1
	}
	return 2
}

// untilInterrupted is for the commands that serve, so that they can shut down cleanly.
func untilInterrupted(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
}

func main() {
	err := newRoot().Execute()
	if err != nil && !errors.As(err, new(statusError)) {
		fmt.Fprintln(os.Stderr, "ratescope:", printable(err.Error()))
	}
	os.Exit(exitStatus(err))
}
