package serve

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"

	"ratescope/internal/mock"
)

// stream sends a reply's events one by one. It calls land once: before the last event, so that the caller's next request
// finds the slot free, or when the caller has left.
func stream(ctx context.Context, w http.ResponseWriter, reply mock.Reply, land func(aborted bool)) {
	addHeaders(w.Header(), reply.Headers)
	w.WriteHeader(reply.Status)
	events := strings.SplitAfter(strings.TrimSuffix(reply.Body, "\n\n"), "\n\n")
	last := len(events) - 1
	for _, event := range events[:last] {
		io.WriteString(w, event)
		http.NewResponseController(w).Flush()
		if !wait(ctx, time.Duration(reply.StreamMs/float64(last)*float64(time.Millisecond))) {
			land(true)
			// Returning would make a stream that was cut short look whole.
			panic(http.ErrAbortHandler)
		}
	}
	land(false)
	io.WriteString(w, events[last]+"\n\n")
}
