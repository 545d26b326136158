package wasmapi

import (
	"ratescope/internal/open"
	"ratescope/internal/wasmapi/call"
)

func init() {
	call.RegisterBytes("file.kind", func(head []byte) (open.Kind, error) { return open.KindOf(head), nil })
}
