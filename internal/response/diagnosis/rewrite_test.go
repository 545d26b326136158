package diagnosis

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"
)

var countWithUnit = regexp.MustCompile(`(^| )[1-9]\d{3,8} (ms|milli|sec|Sek|seg|request|call|token)`)

// rewrites change a body as people, terminals and SDKs do. None changes what it means, though one loses its end.
var rewrites = map[string]func(body string, random *rand.Rand) string{
	"inside another error": func(body string, random *rand.Rand) string {
		quoted, _ := json.Marshal(body)
		return fmt.Sprintf([]string{`{"error":{"message":%s}}`, `{"detail":%s,"upstream":"api-2"}`, `{"errors":[{"message":%s}]}`}[random.IntN(3)], quoted)
	},
	"escaped": func(body string, _ *rand.Rand) string {
		if !json.Valid([]byte(body)) {
			return body
		}
		var escaped strings.Builder
		for _, unit := range utf16.Encode([]rune(body)) {
			if unit < 0x80 && unit != '\'' {
				escaped.WriteByte(byte(unit))
			} else {
				fmt.Fprintf(&escaped, `\u%04x`, unit)
			}
		}
		return escaped.String()
	},
	"wrapped": func(body string, random *rand.Rand) string {
		wrapped, width, column := []byte(body), 30+random.IntN(50), 0
		for i, c := range wrapped {
			if column++; c == '\n' || c == ' ' && column > width {
				wrapped[i], column = '\n', 0
			}
		}
		return string(wrapped)
	},
	"grouped": func(body string, random *rand.Rand) string {
		mark := []string{",", ".", " ", "\u202f", "'"}[random.IntN(5)]
		return countWithUnit.ReplaceAllStringFunc(body, func(found string) string {
			for at := strings.LastIndexByte(found, ' ') - 3; at > 0 && found[at-1] != ' ' && found[at] != ' ' && found[at+1] != ' '; at -= 3 {
				found = found[:at] + mark + found[at:]
			}
			return found
		})
	},
	"cut off": func(body string, random *rand.Rand) string {
		return strings.ToValidUTF8(body[:len(body)/2+random.IntN(len(body)-len(body)/2)], "") + []string{"…", "...", " (truncated...)"}[random.IntN(3)]
	},
	"among ids and counters": func(body string, random *rand.Rand) string {
		return fmt.Sprintf("[worker %d] attempt %d/5 failed after %d ms: %s\n(request id: %x, retry %d of 10, will retry in %d s)",
			random.IntN(40), 1+random.IntN(5), 1+random.IntN(99), body, random.Uint64(), 1+random.IntN(9), 1+random.IntN(60))
	},
}

// clients print a status and a body, and lose the headers.
var clients = []string{
	"openai.APIStatusError: Error code: %d - %s",
	"2026/03/14 22:00:00 sync failed: unexpected status %d: %s",
	"AxiosError: Request failed with status code %d\n    at settle (/app/node_modules/axios/lib/core/settle.js:19:12)\n%s",
	"ERROR (MainThread) [custom_components.acme] Update failed: HTTP %d, body: %s",
}

func rank(c Certainty) int { return strings.Index("guess inferred stated", string(c)) }

// The reading of a rewritten case stays, or its certainty drops. It never becomes another stated wait.
func TestRewrittenCases(t *testing.T) {
	random, tried := rand.New(rand.NewPCG(33, 1)), 0
	for _, c := range loadCases(t) {
		want, _ := ExplainPaste(c.paste())
		compare := func(way string, paste Paste) {
			got, err := ExplainPaste(paste)
			tried++
			isSame := (got.Cause == want.Cause || want.Certainty == Guess) && got.Action == want.Action && math.Abs(got.After-want.After) <= 1
			// What was cut off cannot be read. The rest may be read for what it says, but not as stated, unless a header says it.
			isCut := way == "cut off" && (got.Certainty != Stated || len(c.Headers) > 0 || c.Text != "" && got.Action != Wait)
			if err == nil && !isSame && !isCut && rank(got.Certainty) >= max(1, rank(want.Certainty)) {
				t.Errorf("%s, %s: %s %s %v (%s), was %s %s %v, in %q", c.ID, way, got.Cause, got.Action, got.After, got.Certainty,
					want.Cause, want.Action, want.After, paste.Text)
			}
		}
		isSentence := c.Text != "" && !strings.Contains(c.Text, "\n") && len(want.Headers) == 0 && want.Cause != None
		if !isSentence && (c.Status < 400 || c.Body == "") {
			continue
		}
		for _, way := range []string{"inside another error", "escaped", "wrapped", "grouped", "cut off", "among ids and counters"} {
			for range 2 {
				changed := c
				if isSentence {
					changed.Text = rewrites[way](c.Text, random)
				} else {
					changed.Body = rewrites[way](c.Body, random)
				}
				compare(way, changed.paste())
			}
		}
		for _, client := range clients {
			if paste := c.paste(); len(c.Headers) == 0 && !isSentence {
				paste.Text = fmt.Sprintf(client, c.Status, c.Body)
				compare("as a client prints it", paste)
			}
		}
	}
	t.Logf("%d rewrites", tried)
}
