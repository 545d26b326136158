package mock

import (
	"encoding/base64"
	"encoding/binary"
	"math"
)

var openAI = vendor{
	routes: []vendorRoute{
		{"POST", "/chat/completions", chatCompletion},
		{"POST", "/completions", textCompletion},
		{"POST", "/responses", modelResponse},
		{"POST", "/embeddings", embeddings},
		{"GET", "/models", func(c *call) Reply {
			return answer(object{"object": "list", "data": []object{{"id": c.model, "object": "model", "created": 0, "owned_by": "mock"}}})
		}},
	},
	malformed: Reply{Status: 400, Body: `{"error":{"message":"We could not parse the JSON body of your request.",` +
		`"type":"invalid_request_error","param":null,"code":null}}`},
	noCredit: Reply{Status: 429, Body: `{"error":{"message":"You exceeded your current quota, please check your plan and billing details.",` +
		`"type":"insufficient_quota","param":null,"code":"insufficient_quota"}}`},
}

func (c *call) completion(kind string, choices ...object) object {
	return object{"id": c.id("chatcmpl-"), "object": kind, "created": c.created, "model": c.model, "choices": append([]object{}, choices...)}
}

func (c *call) withUsage(completion object) object {
	completion["usage"] = object{"prompt_tokens": c.input, "completion_tokens": c.output, "total_tokens": c.input + c.output}
	return completion
}

func choice(field string, value, finish any) object {
	return object{"index": 0, field: value, "logprobs": nil, "finish_reason": finish}
}

// streamed sends each choice as a chunk.
func (c *call) streamed(kind string, choices []object) Reply {
	var stream events
	for _, one := range choices {
		stream.data(compact(c.completion(kind, one)))
	}
	if c.streamsUsage {
		stream.data(compact(c.withUsage(c.completion(kind))))
	}
	stream.data("[DONE]")
	return stream.reply()
}

func chatCompletion(c *call) Reply {
	if !c.stream {
		said := object{"role": "assistant", "content": c.said(), "refusal": nil}
		return answer(c.withUsage(c.completion("chat.completion", choice("message", said, c.ending("stop", "length")))))
	}
	choices := []object{choice("delta", object{"role": "assistant", "content": ""}, nil)}
	for _, piece := range c.words() {
		choices = append(choices, choice("delta", object{"content": piece}, nil))
	}
	return c.streamed("chat.completion.chunk", append(choices, choice("delta", object{}, c.ending("stop", "length"))))
}

func textCompletion(c *call) Reply {
	whole := choice("text", c.said(), c.ending("stop", "length"))
	if c.stream {
		return c.streamed("text_completion", []object{whole})
	}
	return answer(c.withUsage(c.completion("text_completion", whole)))
}

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}, "logprobs": []object{}}
}

func (c *call) outputItem(status string, content ...object) object {
	return object{"id": c.id("msg_"), "type": "message", "role": "assistant", "status": status, "content": append([]object{}, content...)}
}

func (c *call) response(status string, output ...object) object {
	return object{
		"id": c.id("resp_"), "object": "response", "created_at": c.created, "model": c.model, "status": status,
		"output": append([]object{}, output...), "error": nil, "incomplete_details": nil, "usage": nil,
		"tools": []object{}, "tool_choice": "auto", "parallel_tool_calls": true,
	}
}

func modelResponse(c *call) Reply {
	status := c.ending("completed", "incomplete")
	item := c.outputItem(status, outputText(c.said()))
	whole := c.response(status, item)
	if c.isCut() {
		whole["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	whole["usage"] = object{
		"input_tokens": c.input, "output_tokens": c.output, "total_tokens": c.input + c.output,
		"input_tokens_details": object{"cached_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0},
	}
	if !c.stream {
		return answer(whole)
	}
	var stream events
	sequence := 0
	send := func(name string, fields object) {
		fields["sequence_number"] = sequence
		sequence++
		stream.named("response."+name, fields)
	}
	inPart := func(field string, value any) object {
		return object{"item_id": item["id"], "output_index": 0, "content_index": 0, "logprobs": []object{}, field: value}
	}
	send("created", object{"response": c.response("in_progress")})
	send("output_item.added", object{"output_index": 0, "item": c.outputItem("in_progress")})
	send("content_part.added", inPart("part", outputText("")))
	for _, piece := range c.words() {
		send("output_text.delta", inPart("delta", piece))
	}
	send("output_text.done", inPart("text", c.said()))
	send("content_part.done", inPart("part", outputText(c.said())))
	send("output_item.done", object{"output_index": 0, "item": item})
	send(status, object{"response": whole})
	return stream.reply()
}

// embeddings gives every input the same short unit vector. The SDKs ask for it in base64 unless told otherwise.
func embeddings(c *call) Reply {
	floats := []float32{0.5, 0.5, 0.5, 0.5}
	var vector any = floats
	if c.base64 {
		var packed []byte
		for _, value := range floats {
			packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(value))
		}
		vector = base64.StdEncoding.EncodeToString(packed)
	}
	data := make([]object, c.inputs)
	for i := range data {
		data[i] = object{"object": "embedding", "index": i, "embedding": vector}
	}
	return answer(object{"object": "list", "model": c.model, "data": data, "usage": object{"prompt_tokens": c.input, "total_tokens": c.input}})
}
