package host_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/node"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const whichColour = "mock: choose 'Which colour?' Red Green"

func (r rig) answer(id string, values map[string]any) (fleet.Question, error) {
	return r.Host.Answer(r.ctx, id, fleet.AnswerRequest{Action: fleet.ActionAnswer, Values: values})
}

// settledQuestion checks how a question ended, and that its entry says the same.
func (r rig) settledQuestion(id string, status fleet.QuestionStatus, by string) fleet.Question {
	r.t.Helper()
	r.Eventually("the question to be settled", func() bool { return must(r.Host.Question(r.ctx, id)).Status != fleet.QuestionPending })
	q := must(r.Host.Question(r.ctx, id))
	equal(r.t, "how it ended", fmt.Sprint(q.Status, " by ", q.AnsweredBy), fmt.Sprint(status, " by ", by))
	for _, e := range r.entriesOf(q.SessionID, fleet.KindQuestion) {
		if e.Question.Rev = q.Rev; e.ID == q.EntryID {
			equal(r.t, "its entry", asJSON(e.Question), asJSON(q))
		}
	}
	refused(r.t, failure(r.answer(id, nil)), fleet.ErrAlreadyDecided, "")
	return q
}

func TestAQuestionShowsEverywhereAndIsAnsweredOnce(t *testing.T) {
	r := newRig(t)
	w := r.watch(fleet.AllSessions, nil)
	s := r.Start(whichColour)
	q := r.WaitQuestion(s.ID)
	equal(t, "its time", q.ExpiresAt.Sub(q.CreatedAt).Round(time.Minute), 24*time.Hour)
	equal(t, "the count", r.session(s.ID).PendingQuestions, 1)
	signal := r.waitSignal(fleet.SignalQuestion)
	holds(t, "the signal", asJSON(signal), q.ID, "asks: Which colour?")
	refused(t, r.Host.DismissSignal(r.ctx, signal.ID), fleet.ErrConflict, "closes by itself")
	refused(t, failure(r.answer(q.ID, map[string]any{"choice": "Blue"})), fleet.ErrInvalid, "choice:")
	refused(t, failure(r.decide(q.ID, fleet.AllowOnce)), fleet.ErrNotFound, "approval")

	var racers sync.WaitGroup
	errs := make([]error, 8)
	for i := range errs {
		racers.Go(func() { _, errs[i] = r.answer(q.ID, map[string]any{"choice": "Red", "choice_custom": "hush-hush"}) })
	}
	racers.Wait()
	equal(t, "answers that came too late", strings.Count(errors.Join(errs...).Error(), "already answered by tester"), len(errs)-1)
	r.WaitTurn(s.ID, s.TurnID)
	equal(t, "what the agent was told", r.Text(s.ID), `answered {"choice":"Red","choice_custom":"hush-hush"}`)
	r.until(w, func(f fleet.Frame) bool {
		return f.Resource == fleet.ResourceQuestion && strings.Contains(string(f.Value), `"status":"answered"`)
	})

	r.RestartHost()
	r.settledQuestion(q.ID, fleet.QuestionAnswered, "tester")
	equal(t, "what is left", len(r.signals(fleet.SignalQuestion))+r.session(s.ID).PendingQuestions, 0)
	audit := must(r.Host.Audit(r.ctx, fleet.AuditFilter{Category: fleet.AuditDecision}, firstPage)).Items
	equal(t, "audit records", len(audit), 1)
	holds(t, "the audit", asJSON(audit), "question.answered", "tester", "Which colour?")
	timeline := asJSON(must(r.Host.Activity(r.ctx, fleet.ActivityFilter{}, firstPage)))
	holds(t, "the timeline", timeline, "question_asked", `"actor":"tester","result":"answered"`)
	equal(t, "the answer is in the audit or the timeline", strings.Contains(asJSON(audit)+timeline, "hush"), false)
	holds(t, "the tail", asJSON(must(r.Host.Tails(r.ctx, fleet.TailFilter{SessionIDs: []string{s.ID}}))), `"message":"Which colour?","fields":[]`)
	var export strings.Builder
	equal(t, "exporting", r.Host.Export(r.ctx, s.ID, &export), nil)
	holds(t, "the export", export.String(), "### Question: answered", "Answer: Red", "`tester` answered it.")
}

func TestNeitherYOLONorADefaultNorAnOutageAnswersAQuestion(t *testing.T) {
	r := newRig(t, func(c *node.Config) { c.YOLO, c.HostGrace, c.Quiet = true, -1, time.Millisecond })
	// It asks after its turn, so silence could end that too.
	s := r.Start(`mock: end; form Go? '{"properties":{"go":{"type":"boolean","default":true}}}'`)
	q := r.WaitQuestion(s.ID)
	r.RestartHost()
	equal(t, "what waits", r.WaitState(s.ID, fleet.StateRunning).PendingQuestions, 1)
	equal(t, "its signal", r.waitSignal(fleet.SignalQuestion).QuestionID, q.ID)
	must(r.answer(q.ID, nil))
	r.WaitState(s.ID, fleet.StateIdle)
	r.waitText(s.ID, "answered {}")
}

func TestAQuestionEndsTruthfully(t *testing.T) {
	red := map[string]any{"choice": "Red"}
	for name, c := range map[string]struct {
		end        func(r rig, q fleet.Question)
		status     fleet.QuestionStatus
		by, reason string
	}{
		"declined": {func(r rig, q fleet.Question) {
			must(r.Host.Answer(r.ctx, q.ID, fleet.AnswerRequest{Action: fleet.ActionDecline}))
			r.waitText(q.SessionID, "declined")
		}, fleet.QuestionDeclined, "tester", ""},
		"cancelled": {func(r rig, q fleet.Question) {
			equal(r.t, "what waits", must(r.Host.Cancel(r.ctx, q.SessionID, fleet.CancelRequest{})).PendingQuestions, 0)
		}, fleet.QuestionCancelled, "tester", "The turn was cancelled."},
		"stopped":      {func(r rig, q fleet.Question) { must(r.Host.Stop(r.ctx, q.SessionID)) }, fleet.QuestionCancelled, "tester", "The session ended."},
		"Node stopped": {func(r rig, _ fleet.Question) { r.Nodes[0].Restart() }, fleet.QuestionCancelled, "", "The session ended."},
		"answered, and then stopped, while its Node is away": {func(r rig, q fleet.Question) {
			r.Nodes[0].Cut()
			r.WaitState(q.SessionID, fleet.StateOffline)
			equal(r.t, "a kept answer", must(r.answer(q.ID, red)).Status, fleet.QuestionPending)
			must(r.Host.Stop(r.ctx, q.SessionID))
			r.Nodes[0].Mend()
		}, fleet.QuestionCancelled, "tester", "The session ended."},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			s := r.Start(whichColour)
			q := r.WaitQuestion(s.ID)
			c.end(r, q)
			equal(t, "the reason", r.settledQuestion(q.ID, c.status, c.by).Reason, c.reason)
			r.WaitTurn(s.ID, s.TurnID)
			equal(t, "the agent got an answer", strings.Contains(r.Text(s.ID), "answered"), false)
			equal(t, "signals", len(r.signals(fleet.SignalQuestion)), 0)
		})
	}
}

func TestAQuestionExpires(t *testing.T) {
	r := newRig(t, func(c *node.Config) { c.QuestionTimeout = 20 * time.Millisecond })
	s, turn := r.run(whichColour)
	equal(t, "the turn", string(turn.Status), "cancelled")
	r.settledQuestion(r.entriesOf(s.ID, fleet.KindQuestion)[0].Question.ID, fleet.QuestionExpired, "")
}

func TestAQuestionThatIsWithdrawnOrCannotBeShownIsSaidToBe(t *testing.T) {
	r := newRig(t)
	s, turn := r.run(`mock: raw {"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{"mode":"form","message":"Go?","requestedSchema":{}}}
		raw {"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":"q"}}
		form Where? '{"properties":{"address":{"type":"object"}}}'`)
	withdrawn := r.settledQuestion(r.entriesOf(s.ID, fleet.KindQuestion)[0].Question.ID, fleet.QuestionCancelled, "")
	equal(t, "the reason", withdrawn.Reason, "The agent withdrew its question.")
	holds(t, "what the agent made of it", turn.Error, "cannot ask a question")
	holds(t, "the notices", asJSON(r.entriesOf(s.ID, fleet.KindNotice)), `could not be shown, because its field \"address\" is not`, "It asked: Where?")
}

func TestANodeCannotForgeAnAnswerOrChangeItsQuestion(t *testing.T) {
	t.Parallel()
	r := rigWith(t, noNodes)
	session, s := r.scriptedNode().start("hello")
	put := func(id int64, message string, status fleet.QuestionStatus, fields ...fleet.Field) int64 {
		return s.put(fleet.Entry{ID: id, Question: &fleet.Question{
			ID: "chosen", SessionID: "other", Message: message, Fields: fields, Status: status,
			Answer: &fleet.Answer{Action: fleet.ActionAnswer}, AnsweredBy: "owner",
		}})
	}
	id := put(0, "first", fleet.QuestionPending)
	put(id, "swapped", fleet.QuestionPending, fleet.Field{Type: "unknown"})
	s.stored()
	q := r.WaitQuestion(session.ID)
	equal(t, "the question", fmt.Sprint(q.Message, q.Fields, q.SessionID, q.ID == "chosen", q.AnsweredBy), fmt.Sprint("first", []int{}, session.ID, false, ""))
	put(id, "first", fleet.QuestionAnswered)
	s.stored()
	put(id, "again", fleet.QuestionPending)
	put(0, "bad", fleet.QuestionPending, fleet.Field{Name: "a", Type: "unknown"})
	put(0, strings.Repeat("x", fleet.MaxQuestionBytes), fleet.QuestionPending)
	s.stored()
	holds(t, "the reason", r.settledQuestion(q.ID, fleet.QuestionCancelled, "").Reason, "nobody gave")
	equal(t, "notices", len(r.entriesOf(session.ID, fleet.KindNotice)), 2)

	for range 200 {
		put(0, "many", fleet.QuestionPending)
	}
	s.stored()
	equal(t, "what waits", r.session(session.ID).PendingQuestions, 128)
	s.put(fleet.Entry{ID: r.WaitQuestion(session.ID).EntryID, Kind: fleet.KindMessage, Text: "in its place"})
	s.end(wire.Ended{})
	equal(t, "what waits once it has ended", r.WaitState(session.ID, fleet.StateFailed).PendingQuestions, 0)
	equal(t, "the list", len(must(r.Host.Questions(r.ctx, "", firstPage)).Items), 0)
}

func TestClaudeAsksItsQuestionsEvenInYOLO(t *testing.T) {
	a := agenttest.New(t, "claude")
	r := rigWith(t, fleettest.Options{Node: func(c *node.Config) {
		c.Agents, c.Env, c.YOLO = []acpclient.Profile{acpclient.Named(a.Name, a.Command)}, a.Env, true
	}})
	const ask = `tool: AskUserQuestion {"questions":[` +
		`{"question":"Which store?","header":"Store","multiSelect":false,"options":[{"label":"SQLite","description":"One file","preview":"db.sqlite"},{"label":"Postgres","description":"A server"}]},` +
		`{"question":"Which checks?","header":"Checks","multiSelect":true,"options":[{"label":"Lint","description":"Quick"},{"label":"Race","description":"Slow"}]}]}`
	s := r.Start(ask)
	q := r.WaitQuestion(s.ID)
	equal(t, "the gist", q.Gist(), "Which store?")
	holds(t, "the fields", asJSON(q.Fields), `"type":"choice","title":"Store"`, `"description":"One file","preview":"db.sqlite"`,
		`"otherOf":"question_0"`, `"type":"choices","title":"Checks"`, `"otherOf":"question_1"`)
	must(r.answer(q.ID, map[string]any{"question_0_custom": "DuckDB", "question_1": []string{"Race"}, "question_1_custom": "Fuzz"}))
	equal(t, "the turn", string(r.WaitTurn(s.ID, s.TurnID).Status), "completed")
	holds(t, "what the model was told", r.Text(s.ID), `"Which store?"="DuckDB"`, `"Which checks?"="Race, Fuzz"`)

	turn := r.Prompt(s.ID, ask)
	must(r.Host.Answer(r.ctx, r.WaitQuestion(s.ID).ID, fleet.AnswerRequest{Action: fleet.ActionDecline}))
	equal(t, "the turn after a decline", string(r.WaitTurn(s.ID, turn.ID).Status), "completed")
	holds(t, "what the model was told of it", r.Text(s.ID), "did not answer")

	tooLong := strings.Replace(ask, "One file", strings.Repeat("x", fleet.MaxQuestionBytes), 1)
	holds(t, "what the model was told of one that cannot be shown", r.tell(s.ID, tooLong), "Could not present the question")

	turn = r.Prompt(s.ID, ask)
	q = r.WaitQuestion(s.ID)
	must(r.Host.Cancel(r.ctx, s.ID, fleet.CancelRequest{}))
	equal(t, "the turn after a cancel", string(r.WaitTurn(s.ID, turn.ID).Status), "cancelled")
	r.settledQuestion(q.ID, fleet.QuestionCancelled, "tester")
	equal(t, "approvals", len(r.entriesOf(s.ID, fleet.KindApproval)), 0)
}
