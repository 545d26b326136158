package gateway

import "ratescope/internal/gateway/config"

// Deploy reads a whole configuration and keeps the line of each limit, for editing it. It also names the gateway.
func Deploy(given []config.File, options ImportOptions) (name string, d *config.Deployment, err error) {
	r, err := newReading(given, options)
	if err != nil {
		return "", nil, err
	}
	d, err = r.deployment()
	return r.name, d, err
}
