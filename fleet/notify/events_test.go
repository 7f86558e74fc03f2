package notify_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/notify"
)

func TestEachTargetHearsWhatItChoseAndNoBacklog(t *testing.T) {
	w := newWorld(t, 1)
	earlier := w.Start("mock: say done")
	w.WaitTurn(earlier.ID, w.Prompt(earlier.ID, "mock: say again").ID)
	w.Prompt(earlier.ID, "mock: ask earlier")
	old := w.WaitApproval(earlier.ID)
	usual, all := w.hook(), w.hook(fleet.NotifySignalOpened, fleet.NotifySignalClosed, fleet.NotifyTurnEnded)
	w.decide(old) // neither heard of it, so neither hears of its end
	equal(t, "outcome", all.expect(fleet.NotifyTurnEnded, "completed").Data.Outcome, fleet.Completed)

	w.Prompt(earlier.ID, "mock: ask 'make deploy'; wait")
	approval := w.WaitApproval(earlier.ID)
	for _, h := range []hook{usual, all} {
		data := h.expect(fleet.NotifySignalOpened, "make deploy").Data
		equal(t, "approval", data.Signal.ApprovalID, approval.ID)
		equal(t, "link", data.URL, fmt.Sprintf("%s/sessions/%s?entry=%d", publicURL, earlier.ID, approval.EntryID))
	}
	w.decide(approval)
	all.expect(fleet.NotifySignalClosed, "make deploy")
	must(w.Client.Cancel(t.Context(), earlier.ID, fleet.CancelRequest{}))
	equal(t, "outcome", all.expect(fleet.NotifyTurnEnded, "was cancelled").Data.Outcome, fleet.Cancelled)

	w.Prompt(earlier.ID, "mock: fail Overloaded")
	for _, h := range []hook{usual, all} {
		equal(t, "outcome", h.expect(fleet.NotifyTurnEnded, "Overloaded").Data.Outcome, fleet.Failed)
	}
	w.Prompt(earlier.ID, "mock: choose 'Which colour?' red blue")
	equal(t, "title", usual.expect(fleet.NotifySignalOpened, "Which colour?").Data.Title, "An agent has a question")
}

func TestTheSameCauseIsToldEachTimeItReturns(t *testing.T) {
	w := newWorld(t, 1)
	h := w.hook(fleet.NotifySignalOpened, fleet.NotifySignalClosed)
	session := w.Start("mock: exit 3")
	first := h.expect(fleet.NotifySignalOpened, "failed")
	w.Prompt(session.ID, "mock: say resumed")
	h.expect(fleet.NotifySignalClosed, "failed")
	w.Prompt(session.ID, "mock: exit 3")
	equal(t, "the signal's id", h.expect(fleet.NotifySignalOpened, "failed").Data.Signal.ID, first.Data.Signal.ID)
}

func TestARestartRepeatsNothingAndLosesNothing(t *testing.T) {
	w := newWorld(t, 1)
	h := w.hook(fleet.NotifySignalOpened, fleet.NotifySignalClosed, fleet.NotifyTurnEnded)
	waiting := w.Start("mock: ask waiting")
	h.expect(fleet.NotifySignalOpened, "waiting")
	w.raise("a layer's")
	h.expect(fleet.NotifySignalOpened, "a layer's")
	w.RestartHost()
	h.expectNothing()
	w.raise("a layer's") // late, and with a new time

	// The newest lines of the timeline go with their session, and their positions must not come back.
	gone := w.Start("mock: say gone")
	h.expect(fleet.NotifyTurnEnded, "completed")
	must(w.Client.Stop(t.Context(), gone.ID))
	must(0, w.Client.DismissSession(t.Context(), gone.ID))

	// The Host goes on without its notifier, as it does for an instant before any crash.
	w.Notify.Close()
	w.decide(w.WaitApproval(waiting.ID))
	w.WaitState(waiting.ID, fleet.StateIdle)
	w.Prompt(waiting.ID, "mock: ask missed")
	w.WaitApproval(waiting.ID)
	w.RestartHost()
	h.expect(fleet.NotifySignalOpened, "missed")
	h.expect(fleet.NotifyTurnEnded, "completed")
	h.expectNothing()

	// A signal that has not come back a while after a restart has closed.
	w.ahead.Store(int64(3 * time.Minute))
	w.raise("a wake-up")
	for closed := ""; closed != string(fleet.SignalApproval); {
		if n := h.Next().Notification(h.Secret); n.Type == fleet.NotifySignalClosed {
			closed = string(n.Data.Signal.Kind)
		}
	}
}

func TestANodeThatStaysOfflineWithLiveSessionsIsToldOfOnce(t *testing.T) {
	w := newWorld(t, 2, func(cfg *notify.Config) { cfg.OfflineAfter = 200 * time.Millisecond })
	h := w.hook()
	w.WaitState(w.Start("").ID, fleet.StateIdle)
	w.Nodes[1].Cut()
	for range 2 {
		cut := time.Now()
		w.Nodes[0].Cut()
		equal(t, "the Node", h.expect(fleet.NotifyNodeOffline, "1 live session").Data.NodeID, w.Nodes[0].ID)
		if time.Since(cut) < 199*time.Millisecond {
			t.Errorf("it was told after only %v", time.Since(cut))
		}
		w.RestartHost()
		w.ahead.Add(int64(time.Second))
		h.expectNothing()
		w.Nodes[0].Mend()
	}
}

func TestADatabaseThatCannotBeWrittenIsStillToldOf(t *testing.T) {
	w := newWorld(t, 1)
	h := w.hook()
	session := w.Start("mock: say ready; wait")
	w.Eventually("the turn to begin", func() bool { return w.Text(session.ID) != "" })
	must(w.Host.DB().Write.Exec("PRAGMA query_only = on"))
	must(w.Client.Cancel(t.Context(), session.ID, fleet.CancelRequest{}))
	equal(t, "kind", h.expect(fleet.NotifySignalOpened, "cannot write").Data.Signal.Kind, fleet.SignalStorage)
	w.raise("meanwhile")
	must(w.Host.DB().Write.Exec("PRAGMA query_only = off"))
	w.Eventually("what happened meanwhile to be told", func() bool { return h.Next().Notification(h.Secret).Data.Text == "meanwhile" })
}

func TestWithNoTargetNothingIsMadeOrKept(t *testing.T) {
	w := newWorld(t, 1)
	h := w.hook()
	w.raise("still open")
	h.Next()
	must(0, w.Client.DeleteWebhook(t.Context(), h.ID))
	w.WaitApproval(w.Start("mock: ask anything").ID)
	w.Notify.Close()
	var kept int
	must(0, w.Host.DB().Read.QueryRow(`SELECT (SELECT count(*) FROM notify_conditions) + (SELECT count(*) FROM notify_deliveries)
		+ cursor + length(push_private_key) FROM notify_state`).Scan(&kept))
	equal(t, "what is kept", kept, 0)
}

func TestASessionThatEndsItsTurnByFailingIsToldOfOnce(t *testing.T) {
	w := newWorld(t, 1)
	usual, turns, all := w.hook(), w.hook(fleet.NotifyTurnFailed), w.hook(fleet.NotifySignalOpened, fleet.NotifyTurnEnded)
	must(w.Client.CreateSession(t.Context(), fleet.SessionRequest{PlacementID: w.Nodes[0].PlacementID, Agent: "signed-out", Prompt: "hello"}))
	usual.expect(fleet.NotifySignalOpened, "signed out")
	turns.expect(fleet.NotifyTurnEnded, "signed out")
	all.expect(fleet.NotifySignalOpened, "signed out")
	all.expect(fleet.NotifyTurnEnded, "signed out")
	usual.expectNothing()
}

func TestADeletedSessionLeavesNoDeliveryOnceAllAreMade(t *testing.T) {
	w := newWorld(t, 1, noRetry)
	well, late := w.hook(), w.hook()
	late.Answer(http.StatusBadGateway)
	session := w.Start("mock: fail Private")
	well.settle(fleet.DeliveryDelivered, 1)
	waiting := late.settle(fleet.DeliveryPending, 1)
	must(w.Client.Stop(t.Context(), session.ID))
	must(0, w.Client.DismissSession(t.Context(), session.ID))
	equal(t, "deliveries in the log", len(well.log()), 0)

	late.Answer(http.StatusOK)
	must(w.Client.Redeliver(t.Context(), late.ID, waiting.ID))
	late.Next()
	late.expect(fleet.NotifyTurnEnded, "Private")
	w.Eventually("the last to go", func() bool { return len(late.log()) == 0 })
}
