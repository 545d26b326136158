package mock

import (
	"cmp"
	"encoding/json"
	"strings"

	estimate "ratescope/internal/model/prompt"
)

const (
	// replyText is what every model says. Its words are streamed one by one.
	replyText   = "This is a mock reply."
	replyTokens = 6
)

// prompt is what a request to a model says that its cost and its reply depend on.
type prompt struct {
	model string
	// input is estimated. most is the request's cap on output, or 0, and output what the reply claims to have used.
	input, most, output int64
	// inputs counts the texts to embed.
	inputs                                  int
	stream, streamsUsage, wantsJSON, base64 bool
	// malformed marks a body that is no JSON object.
	malformed bool
}

// readPrompt takes an empty body for an empty prompt.
func readPrompt(body string) (p prompt) {
	var fields object
	p.malformed = json.Unmarshal([]byte(cmp.Or(body, "{}")), &fields) != nil
	size := estimate.SizeOf(fields)
	p.input, p.most = size.Input, size.MaxOutput
	p.output = min(replyTokens, cmp.Or(p.most, replyTokens))

	model, _ := fields["model"].(string)
	p.model = cmp.Or(model, "mock-model")
	p.inputs = countInputs(fields["input"])
	p.stream = fields["stream"] == true
	p.streamsUsage = dig(fields, "stream_options", "include_usage") == true
	p.base64 = fields["encoding_format"] == "base64"
	for _, path := range [][]string{{"response_format", "type"}, {"text", "format", "type"}, {"output_config", "format", "type"}} {
		format, _ := dig(fields, path...).(string)
		p.wantsJSON = p.wantsJSON || strings.HasPrefix(format, "json")
	}
	return p
}

// countInputs takes a list of numbers for the tokens of one text.
func countInputs(input any) int {
	const most = 2048
	list, _ := input.([]any)
	if len(list) == 0 {
		return 1
	}
	if _, isToken := list[0].(float64); isToken {
		return 1
	}
	return min(len(list), most)
}

func dig(value any, path ...string) any {
	for _, name := range path {
		fields, _ := value.(object)
		value = fields[name]
	}
	return value
}

func (p *prompt) text() string {
	if p.wantsJSON {
		return "{}"
	}
	return replyText
}

func (p *prompt) pieces() []string { return strings.SplitAfter(p.text(), " ") }
