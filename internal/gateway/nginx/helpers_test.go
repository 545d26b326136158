package nginx

import (
	"fmt"
	"strings"

	"ratescope/internal/gateway/config"
)

// trapsOf lists a deployment's traps as "code@line".
func trapsOf(d *config.Deployment) (all []string) {
	for _, trap := range d.Traps {
		all = append(all, fmt.Sprint(strings.TrimPrefix(trap.Says.Code, "nginx."), "@", trap.Line))
	}
	return all
}
