package mockagent

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	acp "github.com/coder/acp-go-sdk"
)

// choose asks as Claude does: one choice, and a box for another answer.
func choose(t *turn, args []string) error {
	var choices []map[string]string
	for _, choice := range args[1:] {
		title, description, _ := strings.Cut(choice, ": ")
		choices = append(choices, map[string]string{"const": title, "title": title, "description": description})
	}
	return t.elicit(args[0], t.agent.wire.encode(map[string]any{"type": "object", "properties": map[string]any{
		"choice":        map[string]any{"type": "string", "oneOf": choices},
		"choice_custom": map[string]any{"type": "string", "title": "Other"},
	}}))
}

func parseForm(args []string) (action, error) {
	if !json.Valid([]byte(args[1])) {
		return nil, errors.New("the schema is not JSON; put it in single quotes")
	}
	return func(t *turn) error { return t.elicit(args[0], json.RawMessage(args[1])) }, nil
}

// elicit asks a question, and says what it was told.
func (t *turn) elicit(message string, schema json.RawMessage) error {
	if err := t.ctx.Err(); err != nil {
		return err
	}
	// The SDK's request would put the schema's properties in another order.
	request := map[string]any{"sessionId": t.id, "mode": "form", "message": message, "requestedSchema": schema}
	response, err := t.agent.wire.request(t.ctx, acp.ClientMethodElicitationCreate, request, false)
	if err != nil {
		return err
	}
	var told acp.CreateElicitationResponse
	switch err := json.Unmarshal(response.Result, &told); {
	case err != nil:
		return t.say("The question could not be asked.")
	case told.Accept != nil:
		return t.say("answered " + string(t.agent.wire.encode(told.Accept.Content)))
	case told.Decline != nil:
		return t.say("declined")
	}
	return context.Canceled
}
