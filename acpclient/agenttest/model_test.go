package agenttest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// post sends messages given as role, content, role, content and so on.
func post(t *testing.T, m *Model, stream bool, conversation ...any) *http.Response {
	t.Helper()
	var messages []object
	for i := 0; i < len(conversation); i += 2 {
		messages = append(messages, object{"role": conversation[i], "content": conversation[i+1]})
	}
	body, _ := json.Marshal(object{"stream": stream, "messages": messages, "tools": []object{{"function": object{"name": "bash", "parameters": object{"properties": object{"command": object{}}}}}}})
	response, err := http.Post(m.URL+"/chat/completions", "application/json", bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func TestDirectives(t *testing.T) {
	m := NewModel(t)
	for want, conversation := range map[string][]any{
		"no directive":          {"system", "say no", "user", "slowly, please"},
		"b c":                   {"user", "say a", "user", []object{{"text": "context"}, {"text": "say b c"}}},
		"history: say a | slow": {"user", "say a", "user", "slow\r\n", "user", "history"},
		"tool result: out":      {"user", "run: ls", "assistant", nil, "tool", "out"},
		"next":                  {"user", "run: ls", "tool", "out", "user", "say next"},
		"the agent offers no tool such as create": {"user", "write: a"},
		"fail: needs a status from 400 to 599":    {"user", "fail: 7"},
	} {
		response := post(t, m, false, conversation...)
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if got := gjson.GetBytes(body, "choices.0.message.content").Str; got != want {
			t.Errorf("got %s, want %q", body, want)
		}
	}
}

func TestStreams(t *testing.T) {
	m := NewModel(t)
	for prompt, want := range map[string]string{
		"think hard": `"reasoning_content":"hard"`,
		"run: ls":    `\"command\":\"ls\"`,
		"slow":       `"content":"tick1 "`,
		"fail: 429":  "scripted failure",
	} {
		response := post(t, m, true, "user", prompt)
		body, _ := io.ReadAll(io.LimitReader(response.Body, 1000))
		response.Body.Close()
		if !strings.Contains(string(body), want) || (response.StatusCode == http.StatusTooManyRequests) != (prompt == "fail: 429") {
			t.Errorf("%q gave %s: %s", prompt, response.Status, body)
		}
	}
}
