package mock

var anthropic = vendor{
	routes: []vendorRoute{
		{"POST", "/messages", anthropicMessage},
		{"POST", "/messages/count_tokens", func(c *call) Reply { return answer(object{"input_tokens": c.input}) }},
		{"GET", "/models", func(c *call) Reply {
			model := object{"id": c.model, "type": "model", "display_name": "Mock model", "created_at": "2026-01-01T00:00:00Z"}
			return answer(object{"data": []object{model}, "has_more": false, "first_id": c.model, "last_id": c.model})
		}},
	},
	malformed: Reply{Status: 400, Body: `{"type":"error","error":{"type":"invalid_request_error",` +
		`"message":"The request body is not valid JSON."}}`},
	noCredit: Reply{Status: 400, Body: `{"type":"error","error":{"type":"invalid_request_error",` +
		`"message":"Your credit balance is too low to access the Anthropic API."}}`},
}

func anthropicMessage(c *call) Reply {
	message := object{
		"id": c.id("msg_"), "type": "message", "role": "assistant", "model": c.model,
		"content": []object{{"type": "text", "text": c.said()}}, "stop_reason": c.ending("end_turn", "max_tokens"), "stop_sequence": nil,
		"usage": object{"input_tokens": c.input, "output_tokens": c.output},
	}
	if !c.stream {
		return answer(message)
	}
	message["content"] = []object{}
	message["stop_reason"] = nil
	message["usage"] = object{"input_tokens": c.input, "output_tokens": 1}
	var stream events
	stream.named("message_start", object{"message": message})
	stream.named("content_block_start", object{"index": 0, "content_block": object{"type": "text", "text": ""}})
	for _, piece := range c.words() {
		stream.named("content_block_delta", object{"index": 0, "delta": object{"type": "text_delta", "text": piece}})
	}
	stream.named("content_block_stop", object{"index": 0})
	ending := object{"stop_reason": c.ending("end_turn", "max_tokens"), "stop_sequence": nil}
	stream.named("message_delta", object{"delta": ending, "usage": object{"output_tokens": c.output}})
	stream.named("message_stop", object{})
	return stream.reply()
}
