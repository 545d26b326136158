package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"ratescope/playground/hosting"
)

func init() { commands = append(commands, newServe) }

func newServe() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the playground",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if hosting.Site == nil {
				return errors.New("this binary has no site inside; run ./build.sh and use dist/ratescope")
			}
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Playground: http://%s/\n", listener.Addr())
			server := &http.Server{Handler: hosting.SiteHandler(hosting.Site), ReadHeaderTimeout: 10 * time.Second}
			interrupted, stop := untilInterrupted(cmd)
			defer stop()
			go server.Serve(listener)
			<-interrupted.Done()
			return server.Close()
		},
	}
	cmd.Flags().StringVar(&address, "addr", "127.0.0.1:8429", "address to listen on")
	return cmd
}
