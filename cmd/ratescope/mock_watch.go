package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"ratescope/internal/serve"
	"ratescope/internal/traffic"
	"ratescope/internal/traffic/record"
)

// watch serves until interrupted, with a line for each request, and then gives the audit.
func (o *mockOptions) watch(cmd *cobra.Command, m mocked, listener net.Listener, file harFile) error {
	// These stay caught to the end, so that a second one cannot cut the file short.
	serving, stop := signal.NotifyContext(cmd.Context(), endingSignals()...)
	defer stop()
	// A reader that has left must not end the mock.
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, syscall.SIGPIPE)
	defer signal.Stop(ignored)

	out := newPrinter(cmd)
	defer out.finish()
	rec := serve.NewRecord(traffic.Live, func(number int, x *record.Exchange) { out.offer(requestLine(number, x)) })
	origin := o.tokens.shownURL(listener)
	if err := printText(cmd, m.describe(origin)+m.hints(origin)); err != nil {
		return err
	}
	// The record is saved even if serving failed.
	failed := errors.Join(serve.Serve(serving, listener, o.handler(m, rec, 0), serve.Patience), file.write(rec.WriteHAR))
	v := judge(rec, false, o.failOn)
	out.last = "\n" + v.text()
	if failed != nil {
		return failed
	}
	return v.failure()
}

func requestLine(number int, x *record.Exchange) string {
	_, path, _ := strings.Cut(strings.TrimPrefix(x.URL, "http://"), "/")
	status := "---"
	if x.Status != 0 {
		status = fmt.Sprint(x.Status)
	}
	line := fmt.Sprintf("%4d  %s  %s  %s /%s", number, time.Unix(0, x.Start).Format("15:04:05.000"), status, x.Method, path)
	for _, header := range x.ResponseHeaders {
		if strings.EqualFold(header[0], "Retry-After") {
			line += "  Retry-After: " + header[1]
		}
	}
	if x.Error != "" {
		line += "  " + x.Error
	}
	return line + "\n"
}

// printer never holds up the mock. A program that starts it often reads the address and nothing more.
type printer struct {
	lines      chan string
	stop, done chan struct{}
	// last is printed after all lines.
	last string
}

func newPrinter(cmd *cobra.Command) *printer {
	p := &printer{lines: make(chan string, 4096), stop: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(p.done)
		// Nothing can be done about a reader that has left.
		for {
			select {
			case line := <-p.lines:
				_ = printText(cmd, line)
			case <-p.stop:
				for len(p.lines) > 0 {
					_ = printText(cmd, <-p.lines)
				}
				_ = printText(cmd, p.last)
				return
			}
		}
	}()
	return p
}

// offer drops the line if the reader is far behind.
func (p *printer) offer(line string) {
	select {
	case p.lines <- line:
	default:
	}
}

func (p *printer) finish() {
	const patience = 3 * time.Second
	close(p.stop)
	select {
	case <-p.done:
	case <-time.After(patience):
	}
}
