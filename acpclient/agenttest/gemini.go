package agenttest

import (
	"net/http"

	"github.com/tidwall/gjson"
)

func readGemini(body gjson.Result, c *conversation) {
	for _, parts := range body.Get(`contents.#(role=="user")#.parts`).Array() {
		c.userSaid(parts)
	}
	for _, t := range body.Get("tools.#.functionDeclarations|@flatten").Array() {
		c.tools = append(c.tools, tool{name: t.Get("name").Str, schema: t.Get("parametersJsonSchema")})
	}
}

func writeGemini(out responder, c conversation, r reply) {
	response := func(part object, last bool) object {
		candidate := object{"index": 0, "content": object{"role": "model", "parts": []object{part}}}
		body := object{"candidates": []object{candidate}, "modelVersion": c.model}
		if last {
			candidate["finishReason"] = "STOP"
			body["usageMetadata"] = object{
				"promptTokenCount": InputTokens, "cachedContentTokenCount": r.cached,
				"candidatesTokenCount": OutputTokens, "totalTokenCount": InputTokens + OutputTokens,
			}
		}
		return body
	}
	final := object{"text": r.text}
	if r.call != nil {
		final = object{"functionCall": object{"name": r.call.name, "args": r.call.arguments}}
	}
	if !c.stream {
		out.json(http.StatusOK, response(final, true))
		return
	}
	if r.thought != "" {
		out.event(response(object{"text": r.thought, "thought": true}, false))
	}
	if r.call == nil {
		out.words(r, func(word string) { out.event(response(object{"text": word}, false)) })
		final["text"] = ""
	}
	out.event(response(final, true))
}
