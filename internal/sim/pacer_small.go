//go:build small

package sim

import (
	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
	"ratescope/internal/response"
)

// The small module has no room for the pacer, and hands a run that needs it to the full one.
type pacing struct{}

func newPacing(int64, *scenario.Strategy) *pacing { panic(message.New("core.needs_full")) }

func (*member) nextPacing() int64               { return 0 }
func (*Run) pace(*member)                       {}
func (*pacing) expect(int32, response.Response) {}
func (*pacing) retries(int64, int32) bool       { return false }
