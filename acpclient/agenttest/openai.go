package agenttest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"time"

	"github.com/tidwall/gjson"
)

func readChat(body gjson.Result, c *conversation) {
	for _, message := range body.Get("messages").Array() {
		switch message.Get("role").Str {
		case "user":
			c.userSaid(message.Get("content"))
		case "tool":
			c.toolGave(message.Get("content"))
		}
	}
	for _, function := range body.Get("tools.#.function").Array() {
		c.tools = append(c.tools, tool{name: function.Get("name").Str, schema: function.Get("parameters")})
	}
}

func writeChat(out responder, c conversation, r reply) {
	id, finish := "chatcmpl-"+rand.Text(), "stop"
	var calls []object
	if r.call != nil {
		finish = "tool_calls"
		calls = []object{{
			"index": 0, "id": "call_" + rand.Text(), "type": "function",
			"function": object{"name": r.call.name, "arguments": encode(r.call.arguments)},
		}}
	}
	completion := func(kind string, choice object) object {
		choice["index"] = 0
		body := object{"id": id, "object": kind, "created": time.Now().Unix(), "model": c.model, "choices": []object{choice}}
		if choice["finish_reason"] != nil {
			body["usage"] = object{
				"prompt_tokens": InputTokens, "completion_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
				"prompt_tokens_details": object{"cached_tokens": r.cached},
			}
		}
		return body
	}
	if !c.stream {
		message := object{"role": "assistant", "content": r.text, "tool_calls": calls}
		out.json(http.StatusOK, completion("chat.completion", object{"message": message, "finish_reason": finish}))
		return
	}

	send := func(delta object, finish any) {
		out.event(completion("chat.completion.chunk", object{"delta": delta, "finish_reason": finish}))
	}
	send(object{"role": "assistant"}, nil)
	if r.thought != "" {
		send(object{"reasoning_content": r.thought}, nil)
	}
	out.words(r, func(word string) { send(object{"content": word}, nil) })
	if calls != nil {
		send(object{"tool_calls": calls}, nil)
	}
	send(object{}, finish)
	fmt.Fprint(out.w, "data: [DONE]\n\n")
}

func readResponses(body gjson.Result, c *conversation) {
	for _, item := range body.Get("input").Array() {
		switch kind := item.Get("type").Str; {
		case item.Get("role").Str == "user":
			c.userSaid(item.Get("content"))
		case kind == "function_call_output", kind == "custom_tool_call_output":
			c.toolGave(item.Get("output"))
		case kind == "tool_search_output":
			c.results = append(c.results, item.Get("tools.#.name").Raw)
			c.offered(item.Get("tools"), "")
		}
	}
	c.offered(body.Get("tools"), "")
}

func (c *conversation) offered(tools gjson.Result, namespace string) {
	for _, t := range tools.Array() {
		switch name := t.Get("name").Str; t.Get("type").Str {
		case "namespace":
			c.offered(t.Get("tools"), name)
		case "tool_search":
			c.tools = append(c.tools, tool{"tool_search", "", t.Get("parameters")})
		default:
			c.tools = append(c.tools, tool{name, namespace, t.Get("parameters")})
		}
	}
}

// writeResponses always streams, as Codex always asks it to.
func writeResponses(out responder, c conversation, r reply) {
	response := object{"id": "resp_" + rand.Text(), "object": "response", "created_at": time.Now().Unix(), "model": c.model, "status": "in_progress"}
	out.event(object{"type": "response.created", "response": response})

	var output []object
	add := func(item object, fill func(delta func(kind, text string))) {
		item["id"] = "item_" + rand.Text()
		out.event(object{"type": "response.output_item.added", "output_index": len(output), "item": item})
		fill(func(kind, text string) {
			out.event(object{"type": "response." + kind + ".delta", "item_id": item["id"], "output_index": len(output), "content_index": 0, "summary_index": 0, "delta": text})
		})
		out.event(object{"type": "response.output_item.done", "output_index": len(output), "item": item})
		output = append(output, item)
	}
	if r.thought != "" {
		item := object{"type": "reasoning", "summary": []object{}}
		add(item, func(delta func(kind, text string)) {
			delta("reasoning_summary_text", r.thought)
			item["summary"] = []object{{"type": "summary_text", "text": r.thought}}
		})
	}
	if r.call != nil {
		add(responsesCall(r.call), func(func(kind, text string)) {})
	} else {
		item := object{"type": "message", "role": "assistant", "content": []object{}}
		add(item, func(delta func(kind, text string)) {
			out.words(r, func(word string) { delta("output_text", word) })
			item["content"] = []object{{"type": "output_text", "text": r.text}}
		})
	}

	response["status"], response["output"] = "completed", output
	response["usage"] = object{
		"input_tokens": InputTokens, "output_tokens": OutputTokens, "total_tokens": InputTokens + OutputTokens,
		"input_tokens_details": object{"cached_tokens": r.cached},
	}
	out.event(object{"type": "response.completed", "response": response})
}

func responsesCall(c *call) object {
	item := object{"call_id": "call_" + rand.Text(), "name": c.name, "status": "completed"}
	switch text, free := c.arguments.(string); {
	case c.name == "tool_search":
		item["type"], item["execution"], item["arguments"] = "tool_search_call", "client", c.arguments
	case free:
		item["type"], item["input"] = "custom_tool_call", text
	default:
		item["type"], item["arguments"] = "function_call", encode(c.arguments)
	}
	if c.namespace != "" {
		item["namespace"] = c.namespace
	}
	return item
}
