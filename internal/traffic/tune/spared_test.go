package tune

import (
	"slices"
	"strings"
	"testing"

	"ratescope/internal/message"
)

func TestAnAbuserThatGetsNoRefusalIsNamed(t *testing.T) {
	const flood, quiet = "203.0.113.1", "203.0.113.2"
	l := mustRead(t, Selection{}, lines(500, flood, 0, "/")+lines(2, quiet, 1, "/")+lines(20, "203.0.113.3", 2, "/"))
	names := func(sentences []message.Message, caller string) bool {
		return slices.ContainsFunc(sentences, func(said message.Message) bool { return strings.Contains(said.Text, caller) })
	}
	question := Question{Stop: []string{flood, quiet}}
	report, err := l.Try(question, []Policy{policyOf(t, "50/min")})
	if err != nil {
		t.Fatal(err)
	}
	for _, sentences := range [][]message.Message{searched(t, l, question).Answer, report.Tried[0].Summary} {
		if !names(sentences, quiet) || names(sentences, flood) {
			t.Errorf("only %s gets no refusal, but: %v", quiet, sentences)
		}
	}
}
