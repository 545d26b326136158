package haproxy

import (
	"fmt"
	"time"
)

// TimeText writes a duration as HAProxy takes it.
func TimeText(d time.Duration) string {
	if d%time.Second == 0 {
		return fmt.Sprintf("%ds", d/time.Second)
	}
	return fmt.Sprintf("%dms", d/time.Millisecond)
}
