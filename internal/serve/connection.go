package serve

import (
	"context"
	"net"
	"net/http"
	"time"
)

// connection is what is known of one connection, whose requests come one at a time.
type connection struct {
	accepted time.Time
	used     bool
}

type connectionKey struct{}

func noteConnection(ctx context.Context, _ net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, &connection{accepted: time.Now()})
}

// askedAt dates a connection's first request from the connecting. Requests that a client makes at once arrive one by
// one, and the later would look like retries of the earlier. A connection that stood idle was opened in advance.
func askedAt(r *http.Request, arrived time.Time) time.Time {
	const idle = 100 * time.Millisecond
	c, known := r.Context().Value(connectionKey{}).(*connection)
	if !known || c.used {
		return arrived
	}
	c.used = true
	if arrived.Sub(c.accepted) > idle {
		return arrived
	}
	return c.accepted
}
