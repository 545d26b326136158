package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"

	"github.com/spf13/cobra"

	"ratescope/internal/mock"
	"ratescope/internal/serve"
)

// builtSite is the playground. It is nil unless build.sh made this binary.
var builtSite fs.FS

func init() { commands = append(commands, newServe) }

func newServe() *cobra.Command {
	var flags serverFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the playground, with each preset as a mock API",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if builtSite == nil {
				return errors.New("this binary has no site inside; run ./build.sh and use dist/ratescope")
			}
			listener, err := flags.listen()
			if err != nil {
				return err
			}
			defer listener.Close()
			warnIfOpen(cmd, listener)
			handler := serve.PlaygroundHandler(serve.SiteHandler(builtSite), flags.bounds)
			return serveUntilInterrupted(cmd, listener, handler, fmt.Sprintf("Playground: %s/\nMock APIs:  %[1]s%s\n", originOf(listener), serve.MockPath))
		},
	}
	flags.addTo(cmd, "127.0.0.1:8429")
	return cmd
}

// serverFlags are what serve and mock share.
type serverFlags struct {
	address string
	bounds  mock.Bounds
}

func (f *serverFlags) addTo(cmd *cobra.Command, address string) {
	cmd.Flags().StringVar(&f.address, "addr", address, "HOST:PORT to listen on; port 0 picks a free one")
	cmd.Flags().IntVar(&f.bounds.Counters, "max-counters", mock.Local.Counters, "most budgets that a mock API remembers")
	cmd.Flags().IntVar(&f.bounds.BodyBytes, "max-body", mock.Local.BodyBytes, "largest request body, in bytes")
}

func (f *serverFlags) listen() (net.Listener, error) {
	if f.bounds.Counters < 1 || f.bounds.BodyBytes < 1 {
		return nil, errors.New("--max-counters and --max-body must be at least 1")
	}
	listener, err := net.Listen("tcp", f.address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --addr HOST:PORT", err)
	}
	return listener, nil
}

func originOf(listener net.Listener) string { return "http://" + listener.Addr().String() }

// serveUntilInterrupted prints the banner, and returns when interrupted.
func serveUntilInterrupted(cmd *cobra.Command, listener net.Listener, handler http.Handler, banner string) error {
	interrupted, stop := untilInterrupted(cmd)
	defer stop()
	if err := printText(cmd, banner); err != nil {
		return err
	}
	return serve.Serve(interrupted, listener, handler, serve.Patience)
}
