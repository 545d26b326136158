package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"ratescope/internal/message"
	"ratescope/internal/serve"
	"ratescope/internal/traffic"
	"ratescope/internal/traffic/record"
)

// sdkVariables point a vendor's SDK at the mock of its dialect, so that a forgotten base URL spends no real credit.
var sdkVariables = map[string]struct{ prefix, path string }{
	"openai":    {"OPENAI", "/v1"},
	"anthropic": {"ANTHROPIC", ""},
}

func (m mocked) environment(origin string) []string {
	variables := append(os.Environ(), "RATESCOPE_URL="+origin)
	if m.api == nil {
		return variables
	}
	if sdk, found := sdkVariables[m.api.Policy.Server.Dialect]; found {
		variables = append(variables, sdk.prefix+"_BASE_URL="+origin+sdk.path)
		if key := sdk.prefix + "_API_KEY"; os.Getenv(key) == "" && m.upstream == nil {
			variables = append(variables, key+"=mock")
		}
	}
	return variables
}

// test runs a command against the mock, which serves until the command has ended, and judges what it sent.
func (o *mockOptions) test(cmd *cobra.Command, m mocked, listener net.Listener, file harFile, command []string) error {
	if _, err := exec.LookPath(command[0]); err != nil {
		return fmt.Errorf("cannot run %s: %w", command[0], errors.Unwrap(err))
	}
	// These stay caught to the end, so that none cuts the file short.
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, endingSignals()...)
	defer signal.Stop(signals)

	rec := serve.NewRecord(traffic.Live, func(int, *record.Exchange) {})
	serving, stop := context.WithCancel(cmd.Context())
	defer stop()
	served := make(chan error, 1)
	go func() { served <- serve.Serve(serving, listener, o.handler(m, rec, roundTrip), serve.Patience) }()
	fmt.Fprintln(cmd.ErrOrStderr(), printable(m.describe(o.tokens.shownURL(listener))))

	child := exec.Command(command[0], command[1:]...)
	child.Env = m.environment(o.tokens.baseURL(listener))
	child.Stdin, child.Stdout, child.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	child.WaitDelay = time.Second
	interrupted, err := runPassingSignals(child, signals)
	stop()
	if err = errors.Join(err, <-served, file.write(rec.WriteHAR)); err != nil {
		return err
	}
	return conclude(cmd, judge(rec, !interrupted, o.failOn), child.ProcessState, interrupted)
}

// endingSignals ask a program to stop. Under nohup a hangup does not, and catching it would undo that.
func endingSignals() []os.Signal {
	ending := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT}
	if !hangupIgnored {
		ending = append(ending, syscall.SIGHUP)
	}
	return ending
}

var hangupIgnored = signal.Ignored(syscall.SIGHUP)

// runPassingSignals leaves nothing of an interrupted command running. It fails only if the child could not be started.
func runPassingSignals(child *exec.Cmd, signals <-chan os.Signal) (interrupted bool, err error) {
	processes := newFamily(child)
	if err := child.Start(); err != nil {
		return false, err
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	for {
		select {
		case received := <-signals:
			processes.signal(received, !interrupted)
			interrupted = true
		case <-ended:
			if interrupted = interrupted || len(signals) > 0; interrupted {
				processes.end()
			}
			return interrupted, nil
		}
	}
}

func conclude(cmd *cobra.Command, v verdict, child *os.ProcessState, interrupted bool) error {
	text, failure := "\n"+v.text(), v.failure()
	switch {
	case interrupted:
		failure = findingError{errors.Join(failure, errors.New("the run was interrupted"))}
	case !child.Success():
		failure = findingError{errors.Join(failure, fmt.Errorf("the command failed (%s)", child))}
	case failure == nil:
		text += "\n" + message.New("mock.passed").Text + "\n"
	}
	if err := printText(cmd, text); err != nil {
		return err
	}
	return failure
}
