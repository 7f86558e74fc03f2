package agenttest

import (
	"crypto/rand"
	"net/http"

	"github.com/tidwall/gjson"
)

func readAnthropic(body gjson.Result, c *conversation) {
	for _, content := range body.Get(`messages.#(role=="user")#.content`).Array() {
		c.userSaid(content)
	}
	for _, t := range body.Get("tools").Array() {
		c.tools = append(c.tools, tool{name: t.Get("name").Str, schema: t.Get("input_schema")})
	}
}

func writeAnthropic(out responder, c conversation, r reply) {
	usage := object{"input_tokens": InputTokens - r.cached, "cache_read_input_tokens": r.cached, "output_tokens": OutputTokens}
	message := object{"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": c.model, "content": []object{}, "usage": usage}
	block, stop := object{"type": "text", "text": r.text}, "end_turn"
	if r.call != nil {
		block, stop = object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": r.call.name, "input": r.call.arguments}, "tool_use"
	}
	if !c.stream {
		message["content"], message["stop_reason"] = []object{block}, stop
		out.json(http.StatusOK, message)
		return
	}

	index := -1
	start := func(empty object) {
		index++
		out.event(object{"type": "content_block_start", "index": index, "content_block": empty})
	}
	delta := func(kind, key, text string) {
		out.event(object{"type": "content_block_delta", "index": index, "delta": object{"type": kind, key: text}})
	}
	end := func() { out.event(object{"type": "content_block_stop", "index": index}) }

	out.event(object{"type": "message_start", "message": message})
	if r.thought != "" {
		start(object{"type": "thinking", "thinking": "", "signature": ""})
		delta("thinking_delta", "thinking", r.thought)
		end()
	}
	if r.call != nil {
		block["input"] = object{}
		start(block)
		delta("input_json_delta", "partial_json", encode(r.call.arguments))
	} else {
		start(object{"type": "text", "text": ""})
		out.words(r, func(word string) { delta("text_delta", "text", word) })
	}
	end()
	out.event(object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage})
	out.event(object{"type": "message_stop"})
}
