package open

import (
	"encoding/json"
	"regexp"
	"strings"

	"ratescope/internal/message"
	"ratescope/internal/model/scenario"
)

// A rate starts with a digit and, unlike a file's name, has no extension.
var rateLike, extension = regexp.MustCompile(`^\d[^\n]{0,200}$`), regexp.MustCompile(`\.\pL[^.]*$`)

// IsRate reports whether a text was meant for a rate, though it may be a faulty one.
func IsRate(text string) bool {
	text = strings.TrimSpace(text)
	return rateLike.MatchString(text) && !extension.MatchString(text)
}

// ofRate reads "100/min", a fixed window on the clock, or "100/min burst 20", a token bucket.
func ofRate(text string) (scenario.Scenario, error) {
	rateText, burstText, isBucket := strings.Cut(strings.ToLower(text), "burst")
	rate, err := scenario.ParseRate(strings.TrimRight(rateText, ", "))
	if err != nil {
		return scenario.Scenario{}, err
	}
	limit := rate.Limit(scenario.FixedWindow)
	if isBucket {
		burst, rest, isCount := scenario.CutCount(strings.TrimLeft(burstText, "=: "))
		if !isCount || rest != "" || burst < 1 {
			return scenario.Scenario{}, message.New("open.bad_burst")
		}
		limit.Algorithm, limit.Burst = scenario.TokenBucket, burst
	}
	// Reading it back checks its numbers as any scenario's are.
	file, _ := json.Marshal(scenario.Scenario{Version: scenario.Version, Servers: []scenario.Server{{Limits: []scenario.Limit{limit}}}})
	s, _, err := scenario.Parse(file)
	return s, err
}
