package mock

import "testing"

func TestAReplyThatMaxTokensCutSaysSo(t *testing.T) {
	const chat, reached = "/v1/chat/completions", "X-Mock-Cost: output_tokens=100"
	h := servePreset(t, "openai")
	h.has(h.post(200, chat, promptOf(1, `,"max_tokens":6`)), `"finish_reason":"stop"`, `"This is a mock reply."`)
	h.has(h.post(200, chat, promptOf(1, `,"max_tokens":3`)), `"finish_reason":"length"`, `"This is a"`, `"completion_tokens":3`)
	h.has(h.post(200, chat, promptOf(1, `,"max_tokens":101`), reached), `"finish_reason":"stop"`)
	h.has(h.post(200, chat, promptOf(1, `,"max_tokens":100,"response_format":{"type":"json_object"}`), reached), `"length"`, `"content":"{"`)
	h.has(h.post(200, chat, promptOf(1, `,"max_tokens":1,"stream":true`)), `"finish_reason":"length"`)
	h.has(h.post(200, "/v1/responses", `{"max_output_tokens":2,"stream":true}`), "event: response.incomplete", `{"reason":"max_output_tokens"}`)
	h = servePreset(t, "anthropic")
	h.has(h.post(200, "/v1/messages", promptOf(1, `,"max_tokens":2`)), `"stop_reason":"max_tokens"`, `"This is"`)
	h.has(h.post(200, "/v1/messages", promptOf(1, `,"max_tokens":2,"stream":true`)), `"stop_reason":"max_tokens"`)
}
