package acpclient

import (
	"errors"
	"fmt"
	"strings"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/agentfleet/agentfleet/fleet"
)

// Question is the agent asking a person to choose, or to fill in a form: what ACP calls an elicitation.
// Like a [Permission] it waits until it is answered, the first answer wins, and no method blocks.
type Question struct {
	Message string
	Fields  []fleet.Field

	pending pending
}

// QuestionWithdrawn says that the agent no longer waits for an answer.
type QuestionWithdrawn struct{ Question *Question }

// QuestionRefused says that a question could not be put to anyone, and that the agent was sent an error.
type QuestionRefused struct {
	Message string // its start, if it could be read
	Why     error
}

func (*Question) update()         {}
func (QuestionWithdrawn) update() {}
func (QuestionRefused) update()   {}

// Answer tells the agent an answer as it stands ([fleet.Question.Accept] checks one), and reports whether
// it did. It is too late after another answer, a cancel, a withdrawal or the end of the session.
func (q *Question) Answer(answer fleet.Answer) bool { return q.pending.reply(questionReply(answer)) }

// elicited is the reply to an elicitation. The SDK's drops empty content, which an MCP server expects with an accept.
type elicited struct {
	Action  string         `json:"action"`
	Content map[string]any `json:"content,omitzero"`
}

func questionReply(answer fleet.Answer) elicited {
	switch {
	case answer.Action == fleet.ActionDecline:
		return elicited{Action: "decline"}
	case answer.Action != fleet.ActionAnswer:
		return elicited{Action: "cancel"}
	case answer.Values == nil:
		return elicited{"accept", map[string]any{}}
	}
	return elicited{"accept", answer.Values}
}

// formsOnly leaves out URL mode: its page would open on a person's device, and mostly call back to the agent's machine.
func formsOnly() *acp.ElicitationCapabilities {
	return &acp.ElicitationCapabilities{Form: &acp.ElicitationFormCapabilities{}}
}

func (s *Session) handleQuestion(id, params gjson.Result) {
	asked, err := decodeQuestion(params)
	if err == nil {
		q := &Question{Message: asked.Message, Fields: asked.Fields}
		q.pending = s.newPending(id, questionReply(fleet.Answer{Action: fleet.ActionCancel}), QuestionWithdrawn{q})
		if q.pending.hold(q) {
			return
		}
		err = fmt.Errorf("%d requests are already waiting", maxPending)
	}
	s.refuseQuestion(id, params.Get("message").Str, err)
}

// refuseQuestion sends an error and not a decline, which an agent would report to its model as the person's own choice.
func (s *Session) refuseQuestion(id gjson.Result, message string, why error) {
	s.rpc.respond(id.Raw, nil, acp.NewInvalidParams("nobody was shown this question, because "+why.Error()))
	s.deliver(QuestionRefused{shorten(message, 500), why})
}

// asksLeave reports whether an elicitation is a permission in all but name. As a question it
// could be granted with no rule applied, by someone who may not approve. Claude Code gives this
// prefix to confirmations of its own, as before a download, and Codex so marks leave to call an MCP tool.
func asksLeave(params gjson.Result) bool {
	return strings.HasPrefix(params.Get("toolCallId").Str, "confirm_") || params.Get("_meta.codex_approval_kind").Exists()
}

func decodeQuestion(params gjson.Result) (fleet.Question, error) {
	switch mode := params.Get("mode").Str; {
	case mode == "url":
		return fleet.Question{}, errors.New("it asks for a web page to be opened, which has to be done from the agent's own program")
	case mode != "form" && mode != "":
		return fleet.Question{}, fmt.Errorf("it is of the unknown kind %q", shorten(mode, 100))
	case asksLeave(params):
		return fleet.Question{}, errors.New("it asks for a permission, which only an approval can give")
	}
	return decodeForm(field(params, "message"), params.Get("requestedSchema"))
}
