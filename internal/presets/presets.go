// Package presets holds the ready-made scenarios. Each is an ordinary scenario file.
package presets

import (
	"embed"
	"strings"

	"ratescope/internal/message"
)

//go:embed *.json
var files embed.FS

// Names lists the presets in the order in which they are offered.
var Names = []string{
	"bucket-vs-window", "bucket-api", "minute-and-day-api", "daily-quota-api", "tiered-api",
	"bulk-job", "hidden-limit", "three-plans", "bursty-clients", "five-limiters", "nginx-burst", "replicas", "openai", "anthropic", "github",
}

// Text returns a preset's file. An error is a message that lists the presets.
func Text(name string) ([]byte, error) {
	text, err := files.ReadFile(strings.ToLower(strings.TrimSpace(name)) + ".json")
	if err != nil {
		return nil, message.New("scenario.unknown_preset", "name", name, "allowed", strings.Join(Names, ", "))
	}
	return text, nil
}
