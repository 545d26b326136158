package serve

import (
	"context"
	"net"
	"net/http"
	"time"
)

const (
	// Patience is how long a client may take to send its request, or to read the response.
	Patience       = 30 * time.Second
	maxHeaderBytes = 64 << 10
	stopGrace      = 2 * time.Second
)

type quickListener struct{ net.Listener }

func (l quickListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	return quicken(c), err
}

// Serve answers until ctx ends. Responses that are waiting out their latency are then sent at once.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, patience time.Duration) error {
	server := &http.Server{
		Handler:        handler,
		ReadTimeout:    patience,
		WriteTimeout:   patience,
		IdleTimeout:    4 * patience,
		MaxHeaderBytes: maxHeaderBytes,
		BaseContext:    func(net.Listener) context.Context { return ctx },
		ConnContext:    noteConnection,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(quickListener{listener}) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}
