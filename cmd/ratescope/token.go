package main

import (
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"ratescope/internal/serve"
)

const (
	tokenVariable  = "RATESCOPE_TOKEN"
	minTokenLength = 16
)

// tokenGuard keeps strangers from an upstream that is served beyond this machine. A command calls addTo with its flags and
// choose once it listens. It then wraps its handler in serve.RequireToken, and gives clients baseURL.
type tokenGuard struct {
	waived bool
	// token is empty where none is needed. isUsers says that it came from the environment.
	token   string
	isUsers bool
}

func (g *tokenGuard) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&g.waived, "no-token", false, "let anyone who can reach an --addr that is not on loopback use the upstream")
}

// choose takes the user's token or makes one, unless only this machine can reach the listener.
func (g *tokenGuard) choose(listener net.Listener) error {
	if g.waived || isOnLoopback(listener) {
		return nil
	}
	g.token = os.Getenv(tokenVariable)
	if g.isUsers = g.token != ""; !g.isUsers {
		g.token = rand.Text()
	}
	if len(g.token) < minTokenLength || url.QueryEscape(g.token) != g.token {
		return fmt.Errorf("%s must be at least %d letters, digits, dashes or underscores", tokenVariable, minTokenLength)
	}
	return nil
}

// baseURL is the address for clients, with no final slash.
func (g *tokenGuard) baseURL(listener net.Listener) string {
	if g.token == "" {
		return originOf(listener)
	}
	return originOf(listener) + serve.TokenPath + g.token
}

// shownURL is baseURL for printing. A token that the user chose outlives the run, so it is named and not shown.
func (g *tokenGuard) shownURL(listener net.Listener) string {
	if g.isUsers {
		return originOf(listener) + serve.TokenPath + "$" + tokenVariable
	}
	return g.baseURL(listener)
}

// warnIfOpen is for a server that needs no token.
func warnIfOpen(cmd *cobra.Command, listener net.Listener) {
	if !isOnLoopback(listener) {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning: anyone who can reach this address can use every route, the control routes included")
	}
}

func isOnLoopback(listener net.Listener) bool { return listener.Addr().(*net.TCPAddr).IP.IsLoopback() }
