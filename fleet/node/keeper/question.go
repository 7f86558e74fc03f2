package keeper

import (
	"fmt"
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// While a question waits, the keeper looks at the wall clock this often, in case the machine has slept.
const questionPoll = time.Minute

// question is a pending question. Unlike an approval it holds nothing back that is dangerous, so it
// outlasts any absence of the Host. Nothing here answers one: not YOLO, and not its default.
type question struct {
	entry    fleet.Entry
	request  *acpclient.Question
	deadline time.Time
}

// overdue goes by both clocks: the monotonic one stands still while a laptop sleeps, and the wall clock can be set back.
func overdue(deadline, now time.Time) bool {
	return !now.Before(deadline) || !now.Round(0).Before(deadline)
}

// awaitsPerson reports whether the agent waits for an approval or an answer.
func (k *keeper) awaitsPerson() bool { return len(k.approvals)+len(k.questions) > 0 }

func (k *keeper) pose(request *acpclient.Question) {
	k.active()
	q := &question{request: request, deadline: time.Now().Add(k.cfg.QuestionTimeout)}
	q.entry = k.add(fleet.Entry{Kind: fleet.KindQuestion, Question: &fleet.Question{
		Message: request.Message, Fields: request.Fields,
		Status: fleet.QuestionPending, CreatedAt: stamp(time.Now()), ExpiresAt: stamp(q.deadline),
	}})
	k.questions = append(k.questions, q)
	if k.turn != nil && k.turn.cancelled {
		k.cancelQuestions()
	}
}

func (k *keeper) answer(a wire.Answer) {
	k.expireQuestions(time.Now())
	i := slices.IndexFunc(k.questions, func(q *question) bool { return q.entry.ID == a.EntryID })
	if i < 0 || k.stopping.Err() != nil { // the Host closes what an ending session leaves pending
		return
	}
	q := k.questions[i]
	// Whatever dies next, an answer that the agent has must not read as undelivered. So the journal comes first.
	k.settleQuestion(q, a.Action.Status(), "")
	k.flush()
	if !q.request.Answer(a.Answer) && a.Action != fleet.ActionCancel {
		k.settleQuestion(q, fleet.QuestionCancelled, "The agent was no longer waiting for the answer.")
	}
}

func (k *keeper) cancelQuestions() {
	for len(k.questions) > 0 {
		k.dropQuestion(k.questions[0], fleet.QuestionCancelled, "The turn was cancelled.")
	}
}

func (k *keeper) expireQuestions(now time.Time) {
	for len(k.questions) > 0 && overdue(k.questions[0].deadline, now) {
		k.dropQuestion(k.questions[0], fleet.QuestionExpired, "No answer came in time.")
	}
}

func (k *keeper) withdrawQuestion(request *acpclient.Question) {
	if i := slices.IndexFunc(k.questions, func(q *question) bool { return q.request == request }); i >= 0 {
		k.settleQuestion(k.questions[i], fleet.QuestionCancelled, "The agent withdrew its question.")
	}
}

// dropQuestion tells the agent that nobody chose anything, and records why.
func (k *keeper) dropQuestion(q *question, status fleet.QuestionStatus, reason string) {
	q.request.Answer(fleet.Answer{Action: fleet.ActionCancel})
	k.settleQuestion(q, status, reason)
}

// settleQuestion records how a question ended. The answer is left out, since the Host has it.
func (k *keeper) settleQuestion(q *question, status fleet.QuestionStatus, reason string) {
	k.questions = slices.DeleteFunc(k.questions, func(other *question) bool { return other == q })
	q.entry.Question.Status, q.entry.Question.Reason, q.entry.Question.SettledAt = status, reason, stamp(time.Now())
	k.put(q.entry)
	if k.turn != nil {
		k.active()
	}
}

func (k *keeper) noteRefused(d acpclient.QuestionRefused) {
	text := fmt.Sprintf("The agent was told that its question could not be shown, because %v.", d.Why)
	if d.Message != "" {
		text += " It asked: " + d.Message
	}
	k.notice(fleet.LevelError, text)
}
