//go:build linux

package e2e

import (
	"errors"
	"syscall"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func (w *world) question(sessionID string) (q fleet.Question) {
	w.t.Helper()
	w.until("a question", func() bool {
		if page, _ := w.Client.Questions(w.ctx, sessionID, fleet.PageRequest{}); len(page.Items) > 0 {
			q = page.Items[0]
		}
		return q.ID != ""
	})
	return q
}

func TestAQuestionAndItsAnswerOutliveHostAndNode(t *testing.T) {
	w, n := newFleet(t)
	s := w.start(n.PlacementID, "mock: choose First? Red Green; choose Second? Red Green")
	first := w.question(s.ID)
	w.Host.End(syscall.SIGKILL)
	n.End(syscall.SIGKILL)
	w.check(w.StartHost())
	w.check(n.Start())
	w.state(s.ID, fleet.StateRunning)
	equal(t, "the question", w.question(s.ID).ID, first.ID)

	n.End(syscall.SIGKILL)
	w.state(s.ID, fleet.StateOffline)
	green := fleet.AnswerRequest{Action: fleet.ActionAnswer, Values: map[string]any{"choice": "Green"}}
	equal(t, "with its Node away", must(w.Client.Answer(w.ctx, first.ID, green)).Status, fleet.QuestionPending)
	w.Host.End(syscall.SIGKILL)
	w.check(w.StartHost())
	_, err := w.Client.Answer(w.ctx, first.ID, green)
	equal(t, "a second answer is refused", errors.Is(err, fleet.ErrAlreadyDecided), true)
	w.check(n.Start())

	// The same answer would fit the second question, and must not reach it however often it is sent again.
	second := w.question(s.ID)
	w.Host.End(syscall.SIGKILL)
	w.check(w.StartHost())
	w.state(s.ID, fleet.StateRunning)
	first = must(w.Client.Question(w.ctx, first.ID))
	equal(t, "the first was answered by someone", first.Heeded() && first.AnsweredBy != "", true)

	keeper, _ := n.Tree(s.ID)
	w.check(syscall.Kill(keeper, syscall.SIGKILL))
	w.outcome(s.ID, fleet.Interrupted)
	second = must(w.Client.Question(w.ctx, second.ID))
	equal(t, "the second", second.Message+" "+string(second.Status)+second.AnsweredBy, "Second? cancelled")
	equal(t, "what the agent was told", w.text(s.ID), `answered {"choice":"Green"}`)
}
