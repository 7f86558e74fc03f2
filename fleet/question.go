package fleet

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// The limits of a question and its answer.
const (
	MaxQuestionBytes = 256 << 10 // a question's message and fields
	MaxFields        = 50        // in one question
	MaxChoices       = 500       // in one field
	MaxAnswerBytes   = 64 << 10  // an answer's values
)

// QuestionStatus is what the agent was told.
type QuestionStatus string

// The statuses of a question.
const (
	QuestionPending   QuestionStatus = "pending"
	QuestionAnswered  QuestionStatus = "answered"
	QuestionDeclined  QuestionStatus = "declined"
	QuestionCancelled QuestionStatus = "cancelled" // its turn or session ended, or the agent withdrew it
	QuestionExpired   QuestionStatus = "expired"
)

// AnswerAction is what a person did about a question.
type AnswerAction string

// The actions.
const (
	ActionAnswer  AnswerAction = "answer"
	ActionDecline AnswerAction = "decline" // the agent goes on without an answer
	ActionCancel  AnswerAction = "cancel"  // comes only of cancelling the turn or stopping the session
)

// Status returns the status of a question whose agent has been told of the action.
func (a AnswerAction) Status() QuestionStatus {
	switch a {
	case ActionAnswer:
		return QuestionAnswered
	case ActionDecline:
		return QuestionDeclined
	default:
		return QuestionCancelled
	}
}

// Question is an agent waiting for an answer.
type Question struct {
	ID        string  `json:"id"`
	SessionID string  `json:"sessionId"`
	EntryID   int64   `json:"entryId" doc:"Its place in the transcript."`
	Message   string  `json:"message"`
	Fields    []Field `json:"fields" doc:"In the order in which to show them. With none, it asks only whether to go on."`

	Status     QuestionStatus `json:"status" enum:"pending,answered,declined,cancelled,expired"`
	Answer     *Answer        `json:"answer,omitempty" doc:"What a person did. The status follows once that has reached the agent."`
	AnsweredBy string         `json:"answeredBy,omitempty"`
	Reason     string         `json:"reason,omitempty" doc:"Why it was settled, where no answer settled it."`
	CreatedAt  time.Time      `json:"createdAt"`
	ExpiresAt  time.Time      `json:"expiresAt"`
	SettledAt  time.Time      `json:"settledAt,omitzero" required:"false"`
	Rev        int64          `json:"rev,omitempty"`
}

// Answer is what a person did about a [Question].
type Answer struct {
	Action AnswerAction   `json:"action" enum:"answer,decline,cancel" doc:"cancel comes of cancelling the turn or stopping the session."`
	Values map[string]any `json:"values,omitempty" doc:"By the name of each field that was filled in."`
}

// AnswerRequest answers a [Question].
type AnswerRequest struct {
	Action AnswerAction   `json:"action" enum:"answer,decline"`
	Values map[string]any `json:"values,omitempty" doc:"By each field's name: a string, a number, a boolean, or a list of strings for several choices. One that is left out gets no default."`
}

// Open reports whether the question can still be answered.
func (q Question) Open() bool { return q.Status == QuestionPending && q.Answer == nil }

// Heeded reports whether a person's answer is what settled the question. Otherwise none came, or it came too late.
func (q Question) Heeded() bool { return q.Answer != nil && q.Answer.Action.Status() == q.Status }

// Gist returns what is asked. Where the message only introduces several questions, that is the first of them.
func (q Question) Gist() string {
	if len(q.Fields) > 0 && q.Fields[0].Description != "" && (q.Message == "" || len(q.Fields) > 1 && q.Fields[1].OtherOf != "") {
		return q.Fields[0].Description
	}
	return q.Message
}

// Subject returns the field whose question a value of f answers: f itself, unless it is the box beside another's choices.
func (q Question) Subject(f Field) Field {
	if i := slices.IndexFunc(q.Fields, func(other Field) bool { return other.Name == f.OtherOf }); i >= 0 {
		return q.Fields[i]
	}
	return f
}

// Check fails unless the question is within its limits and can be answered.
func (q Question) Check() error {
	if len(q.Fields) > MaxFields {
		return Errorf(ErrTooLarge, "it has more than %d fields", MaxFields)
	}
	if q.askedSize() > MaxQuestionBytes {
		return Errorf(ErrTooLarge, "it is longer than %d KiB", MaxQuestionBytes>>10)
	}
	for i, f := range q.Fields {
		if problem := f.flaw(q.Fields[:i]); problem != "" {
			return Errorf(ErrInvalid, "its field %.64q %s", f.Name, problem)
		}
	}
	return nil
}

// Accept returns the answer that a request amounts to, with the fields that were left blank
// taken out. If a value does not fit, the error starts with its field's name and a colon.
func (q Question) Accept(req AnswerRequest) (Answer, error) {
	switch {
	case req.Action != ActionAnswer && req.Action != ActionDecline:
		return Answer{}, Errorf(ErrInvalid, "the action must be %q or %q", ActionAnswer, ActionDecline)
	case req.Action == ActionDecline && len(req.Values) > 0:
		return Answer{}, Errorf(ErrInvalid, "values would not reach the agent with %q; leave them out, or use %q", ActionDecline, ActionAnswer)
	case req.Action == ActionDecline:
		return Answer{Action: ActionDecline}, nil
	}
	for _, name := range slices.Sorted(maps.Keys(req.Values)) {
		if !slices.ContainsFunc(q.Fields, func(f Field) bool { return f.Name == name }) {
			return Answer{}, Errorf(ErrInvalid, "%.64s: the question has no such field", name)
		}
	}
	values := map[string]any{}
	for _, f := range q.Fields {
		value, err := f.Accept(req.Values[f.Name])
		if err != nil {
			return Answer{}, err
		}
		if value != nil {
			values[f.Name] = value
		}
	}
	if valueSize(values) > MaxAnswerBytes {
		return Answer{}, Errorf(ErrTooLarge, "an answer can have at most %d KiB; shorten it, and send the rest as a prompt", MaxAnswerBytes>>10)
	}
	if len(values) == 0 {
		values = nil // as it reads once it has been JSON
	}
	return Answer{Action: ActionAnswer, Values: values}, nil
}

func (q Question) size() int {
	if q.Answer == nil {
		return q.askedSize()
	}
	return q.askedSize() + valueSize(q.Answer.Values)
}

func (q Question) askedSize() int {
	size := 256 + len(q.Message)
	for _, f := range q.Fields {
		size += 64 + len(f.Name) + len(f.Title) + len(f.Description) + len(f.Pattern) + len(f.OtherOf) + valueSize(f.Default)
		for _, c := range f.Choices {
			size += 32 + len(c.Value) + len(c.Title) + len(c.Description) + len(c.Preview)
		}
	}
	return size
}

func valueSize(value any) int {
	encoded, _ := json.Marshal(value) // what cannot be encoded fits no field
	return len(encoded)
}
