package host

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/paging"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// Questions lists the questions that wait for an answer, oldest first: those of one session, or of all if sessionID is empty.
func (h *Host) Questions(_ context.Context, sessionID string, page fleet.PageRequest) (fleet.Page[fleet.Question], error) {
	var open []fleet.Question
	h.eachWaiting(sessionID, func(s *session) { open = append(open, s.openQuestions()...) })
	key := func(q fleet.Question) string { return paging.Key(q.CreatedAt.UnixNano(), q.ID) }
	return paging.Of(open, page, key, func(q fleet.Question) int { return (&fleet.Entry{Question: &q}).Size() })
}

// Question returns one question, pending or not.
func (h *Host) Question(ctx context.Context, id string) (fleet.Question, error) {
	s, err := h.openWaiting(ctx, "question", id, func() (string, error) {
		stored, err := h.store.Question(ctx, id)
		return stored.SessionID, err
	})
	if err != nil {
		return fleet.Question{}, err
	}
	defer s.close()
	return s.readQuestion(ctx, id)
}

// Answer answers or declines a question, as the principal of ctx, and returns it once the
// agent has been told. While its Node is offline the answer is kept for it, and the
// question comes back still pending, with its Answer set.
func (h *Host) Answer(ctx context.Context, id string, req fleet.AnswerRequest) (fleet.Question, error) {
	q, err := h.Question(ctx, id)
	if err != nil {
		return fleet.Question{}, err
	}
	answer, misfit := q.Accept(req) // with no lock held, since an agent's pattern can be slow. Its fields never change.
	s, err := h.open(ctx, q.SessionID)
	if err != nil {
		return fleet.Question{}, err
	}
	defer s.close()
	if q, err = s.readQuestion(ctx, id); err == nil && !q.Open() {
		err = errSettled(q)
	}
	if err = cmp.Or(err, misfit); err == nil {
		err = s.commit(func() { s.answerQuestion(s.question(id), answer, h.act(ctx)) })
	}
	if err != nil {
		return fleet.Question{}, err
	}
	s.awaitTold(ctx, func() bool { now := s.question(id); return now == nil || now.Status != fleet.QuestionPending })
	if q, err = s.readQuestion(ctx, id); err == nil && q.Status != fleet.QuestionPending && !q.Heeded() {
		return fleet.Question{}, errSettled(q)
	}
	return q, err
}

func errSettled(q fleet.Question) error {
	if q.Status == fleet.QuestionPending || q.Heeded() {
		return fleet.Errorf(fleet.ErrAlreadyDecided, "the question was already %s by %s", q.Answer.Action.Status(), cmp.Or(q.AnsweredBy, "someone else"))
	}
	return fleet.Errorf(fleet.ErrAlreadyDecided, "the agent no longer waits for an answer; send yours as a prompt. %s", q.Reason)
}

func (s *session) readQuestion(ctx context.Context, id string) (fleet.Question, error) {
	if q := s.question(id); q != nil {
		return *q, nil
	}
	q, err := s.host.store.Question(ctx, id)
	return q, missing("question", id, err)
}

// adoptQuestion is [session.adopt] for a question. A Node says once what is asked, and after that
// only how it ended. What the answer was, and who gave it, is for the Host alone to say.
func (s *session) adoptQuestion(e *fleet.Entry) error {
	q := e.Question
	q.ID, q.SessionID, q.EntryID = fleet.DeriveID("question", s.id, strconv.FormatInt(e.ID, 10)), s.id, e.ID
	q.Answer, q.AnsweredBy = nil, ""
	if s.question(q.ID) == nil {
		if err := recallSettled(s, e, q.ID, s.host.store.Question, &s.Questions); err != nil {
			return err
		}
	}
	if have := s.question(q.ID); have != nil {
		said := *q
		if *q = *have; said.Status != fleet.QuestionPending { // nobody is asked twice
			q.Status, q.Reason, q.SettledAt = said.Status, said.Reason, said.SettledAt
		}
	}
	if q.Rev = 0; (q.Status == fleet.QuestionAnswered || q.Status == fleet.QuestionDeclined) && !q.Heeded() {
		q.Status, q.Reason = fleet.QuestionCancelled, "Its Node reported an answer that nobody gave on this Host."
	}
	return nil
}

// excessQuestion is [session.excess] for a new question.
func (s *session) excessQuestion(q fleet.Question) string {
	if err := q.Check(); err != nil {
		return "a question that cannot be shown (" + err.Error() + ")"
	}
	pending := slices.DeleteFunc(slices.Clone(s.Questions), func(q fleet.Question) bool { return q.Status != fleet.QuestionPending })
	if len(pending) >= maxPendingQuestions {
		return "more questions than can wait at once"
	}
	return ""
}

func (r *record) question(id string) *fleet.Question {
	if i := slices.IndexFunc(r.Questions, func(q fleet.Question) bool { return q.ID == id }); i >= 0 {
		return &r.Questions[i]
	}
	return nil
}

func (r *record) openQuestions() []fleet.Question {
	return slices.DeleteFunc(slices.Clone(r.Questions), func(q fleet.Question) bool { return !q.Open() })
}

func (r *record) answerQuestion(q *fleet.Question, answer fleet.Answer, answered act) {
	q.Answer, q.AnsweredBy, q.Rev = &answer, answered.by.Name, r.touch()
	r.command(wire.Command{Answer: &wire.Answer{EntryID: q.EntryID, Answer: answer}})
	r.auditQuestion(answered, answer.Action.Status(), *q)
}

func (r *record) cancelQuestions(by act) {
	for _, q := range r.openQuestions() {
		r.answerQuestion(r.question(q.ID), fleet.Answer{Action: fleet.ActionCancel}, by)
	}
}

// putQuestion takes a question as its entry now has it.
func (r *record) putQuestion(q fleet.Question, node act) {
	have := r.question(q.ID)
	if have == nil {
		r.happened(fleet.Activity{Kind: fleet.QuestionAsked, At: q.CreatedAt, Text: q.Gist(), EntryID: q.EntryID})
		r.Questions = append(r.Questions, fleet.Question{Status: fleet.QuestionPending})
		have = &r.Questions[len(r.Questions)-1]
	}
	if q.Status != have.Status {
		settled := fleet.Activity{Kind: fleet.QuestionSettled, At: cmp.Or(q.SettledAt, node.at), Result: string(q.Status), Text: q.Gist(), EntryID: q.EntryID}
		if q.Heeded() {
			settled.Actor = q.AnsweredBy
		} else { // its deadline, its agent or the end of its session settled it
			r.auditQuestion(node, q.Status, q)
		}
		r.happened(settled)
	}
	q.Rev = r.touch()
	*have = q
}

// auditQuestion notes what became of a question, and never what the answer said.
func (r *record) auditQuestion(a act, status fleet.QuestionStatus, q fleet.Question) {
	r.hold(a.record(fleet.AuditDecision, "question."+string(status), r.ID, "The question %s (%q) in the session %q %s",
		q.ID, titleOf(q.Gist()), cmp.Or(r.Name, r.ID), strings.TrimSpace("was "+string(status)+". "+q.Reason)))
}

func (m *markdown) question(q *fleet.Question) {
	m.line("### Question: %s", q.Status)
	var text strings.Builder
	text.WriteString(q.Message + "\n")
	for _, f := range q.Fields {
		text.WriteString(strings.TrimRight("\n"+f.Label()+": "+f.Description, " ") + "\n")
		for _, c := range f.Choices {
			text.WriteString("  - " + c.Title + "\n")
		}
		if q.Answer != nil && q.Answer.Values[f.Name] != nil {
			text.WriteString("  Answer: " + f.Describe(q.Answer.Values[f.Name]) + "\n")
		}
	}
	if m.block("text", text.String()); q.AnsweredBy != "" {
		m.line("%s %s it.", span(q.AnsweredBy), q.Answer.Action.Status())
	}
	m.block("text", q.Reason)
}
