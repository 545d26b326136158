// Package prompt estimates the tokens of a request to a language model from its JSON body.
// The mock charges by this estimate, and the pacer and the planner start from it.
package prompt

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// CharactersPerToken is about right for English.
	CharactersPerToken = 4
	// An image costs about this much, whatever the length of its data.
	imageTokens = 1000
	maxTokens   = 1_000_000_000
)

// Size is what a request says about its tokens before it is sent.
type Size struct {
	// Input is an estimate. MaxOutput is the request's cap on its reply, or 0 if it has none.
	Input, MaxOutput int64
}

// textFields hold what a model reads.
var textFields = []string{"messages", "system", "tools", "input", "instructions", "prompt", "contents", "systemInstruction"}

// SizeOf takes a body as encoding/json decodes it.
func SizeOf(body map[string]any) (size Size) {
	characters := 0
	for _, name := range textFields {
		characters += weigh(body[name])
	}
	size.Input = int64(characters+CharactersPerToken-1) / CharactersPerToken
	settings, _ := body["generationConfig"].(map[string]any)
	for _, given := range [...]any{body["max_tokens"], body["max_completion_tokens"], body["max_output_tokens"], settings["maxOutputTokens"]} {
		most, _ := Number(given)
		size.MaxOutput = max(size.MaxOutput, int64(max(0, min(most, maxTokens))))
	}
	return size
}

// Number reads a JSON number, or a whole one that was written as text.
func Number(value any) (n float64, isNumber bool) {
	if text, isText := value.(string); isText {
		whole, err := strconv.ParseInt(text, 10, 64)
		return float64(whole), err == nil
	}
	n, isNumber = value.(float64)
	return n, isNumber
}

// weigh gives a JSON value's length in characters of text. A number stands for a token.
func weigh(value any) (characters int) {
	switch v := value.(type) {
	case string:
		if strings.HasPrefix(v, "data:") && strings.Contains(v[:min(len(v), 80)], ";base64,") {
			return imageTokens * CharactersPerToken
		}
		return utf8.RuneCountInString(v)
	case float64:
		return CharactersPerToken
	case []any:
		for _, item := range v {
			characters += weigh(item)
		}
	case map[string]any:
		if v["type"] == "base64" || v["data"] != nil && (v["mimeType"] != nil || v["mime_type"] != nil) {
			return imageTokens * CharactersPerToken
		}
		for _, field := range v {
			characters += weigh(field)
		}
	}
	return characters
}
