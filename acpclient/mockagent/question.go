package mockagent

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	acp "github.com/coder/acp-go-sdk"
)

// choiceSchema asks as Claude does: for one choice, with a box for another answer.
func (t *turn) choiceSchema(choices []string) json.RawMessage {
	var options []map[string]string
	for _, choice := range choices {
		title, description, _ := strings.Cut(choice, ": ")
		options = append(options, map[string]string{"const": title, "title": title, "description": description})
	}
	return t.agent.wire.encode(map[string]any{"type": "object", "properties": map[string]any{
		"choice":        map[string]any{"type": "string", "oneOf": options},
		"choice_custom": map[string]any{"type": "string", "title": "Other"},
	}})
}

func choose(t *turn, args []string) error { return t.echo(args[0], t.choiceSchema(args[1:])) }

func parseForm(args []string) (action, error) {
	if !json.Valid([]byte(args[1])) {
		return nil, errors.New("the schema is not JSON; put it in single quotes")
	}
	return func(t *turn) error { return t.echo(args[0], json.RawMessage(args[1])) }, nil
}

// echo asks a question, and says exactly what it was told.
func (t *turn) echo(message string, schema json.RawMessage) error {
	answer, err := t.elicit(message, schema)
	switch {
	case err != nil:
		return err
	case answer == nil:
		return t.say("declined")
	}
	return t.say("answered " + string(t.agent.wire.encode(answer.Content)))
}

// consult is a story's question. With no choice made, it settles on the first.
func consult(message string, choices []string) action {
	return func(t *turn) error {
		answer, err := t.elicit(message, t.choiceSchema(choices))
		if err != nil {
			return err
		}
		var given []string
		for _, name := range []string{"choice", "choice_custom"} {
			if answer != nil && answer.Content[name].String != nil {
				given = append(given, string(*answer.Content[name].String))
			}
		}
		first, _, _ := strings.Cut(choices[0], ": ")
		if len(given) == 0 {
			return told(acp.UpdateAgentMessageText, "You left it to me, so I chose: "+first+".\n\n")(t)
		}
		return told(acp.UpdateAgentMessageText, "Noted: "+strings.Join(given, "; ")+".\n\n")(t)
	}
}

// elicit asks a question. It returns nil if that is declined, and a cancel ends the turn.
func (t *turn) elicit(message string, schema json.RawMessage) (*acp.CreateElicitationAccept, error) {
	if err := t.ctx.Err(); err != nil {
		return nil, err
	}
	// The SDK's request would put the schema's properties in another order.
	request := map[string]any{"sessionId": t.id, "mode": "form", "message": message, "requestedSchema": schema}
	response, err := t.agent.wire.request(t.ctx, acp.ClientMethodElicitationCreate, request, false)
	if err != nil {
		return nil, err
	}
	var reply acp.CreateElicitationResponse
	if json.Unmarshal(response.Result, &reply) != nil {
		return nil, errors.New("the client cannot ask a question")
	}
	if reply.Accept == nil && reply.Decline == nil {
		return nil, context.Canceled
	}
	return reply.Accept, nil
}
