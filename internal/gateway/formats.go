// Package gateway turns the configuration of nginx, HAProxy or Traefik into a scenario.
package gateway

import (
	"slices"
	"strings"

	"ratescope/internal/gateway/config"
	"ratescope/internal/gateway/haproxy"
	"ratescope/internal/gateway/nginx"
	"ratescope/internal/gateway/traefik"
)

// format is one gateway's way of writing limits.
type format struct {
	name, title string
	recognise   func(text string) bool
	read        func(text string, open config.Open) (*config.Reading, error)
}

var nginxFormat = format{"nginx", "nginx", nginx.Recognise, nginx.Read}

var formats = []format{
	nginxFormat,
	{"haproxy", "HAProxy", haproxy.Recognise, haproxy.Read},
	{"traefik", "Traefik", traefik.Recognise, traefik.Read},
}

// Recognise names the gateway whose configuration the text is, or gives "". It only looks for telling lines.
func Recognise(text []byte) string {
	if f := formatOf(config.Tidy(string(text[:min(len(text), config.MaxBytes)]))); f != nil {
		return f.name
	}
	return ""
}

func formatOf(text string) *format {
	isJSON := strings.HasPrefix(strings.TrimSpace(text), "{")
	// A scenario's notes may quote a configuration.
	if isJSON && strings.Contains(text, `"limits"`) {
		return nil
	}
	for i := range formats {
		if formats[i].recognise(text) {
			return &formats[i]
		}
	}
	return nil
}

// IsTitle reports whether a name is a gateway's, as an imported server's is.
func IsTitle(name string) bool {
	return slices.ContainsFunc(formats, func(f format) bool { return f.title == name })
}
