package keeper

import (
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// A Host has few cancels on their way at once: one for its prompt, and one for a turn of the agent's own.
const keptCancels = 8

// turn is the running turn.
type turn struct {
	wire.Prompt
	own       bool      // the agent began it, so no reply will end it
	activeAt  time.Time // of an own turn
	sent      bool      // the agent has the prompt
	cancelled bool
	local     bool // it is a slash command, and nothing shows that it has reached a model

	uploadBy time.Time // set while it waits for its files
	hangUp   func()    // ends the upload that is under way, if there is one
}

func (k *keeper) ready(agent *acpclient.Session) {
	k.agent = agent
	k.report(wire.Report{Ready: k.describe(agent.ID(), agent.CanResume())})
	if k.confined {
		agent.Confine()
	}
	k.noteControls()
	if len(k.picks) > 0 {
		k.workers.Go(k.runPicks)
	}
}

// nextTurn begins the next waiting prompt, if no turn is running.
func (k *keeper) nextTurn() {
	if k.turn != nil || len(k.waiting) == 0 {
		return
	}
	k.turn, k.waiting = &turn{Prompt: k.waiting[0], local: wire.IsCommand(k.waiting[0].Text)}, k.waiting[1:]
	k.beginTurn(k.turn.TurnID)
	k.prompt(k.turn.Prompt)
	k.pick(pick{values: k.turn.Options, turn: k.turn, done: k.fetch})
}

// deliver sends the turn's prompt, after a notice of each file that the agent will not get to read.
func (k *keeper) deliver(draft acpclient.Draft, unread []string) {
	if k.stopping.Err() != nil {
		return
	}
	for _, text := range unread {
		k.notice(fleet.LevelInfo, text)
	}
	k.flush() // the journal must show the prompt before the agent can act on it
	k.turn.Text, k.turn.sent = "", true
	if err := k.agent.SendDraft(draft); err != nil {
		k.endTurn(fleet.Entry{Outcome: fleet.Failed, Error: err.Error()})
	}
}

// refusePrompt records a prompt that never goes to the agent.
func (k *keeper) refusePrompt(p wire.Prompt, outcome fleet.Outcome, why string) {
	k.prompt(p)
	k.add(fleet.Entry{Kind: fleet.KindTurn, TurnID: p.TurnID, Outcome: outcome, Error: why})
}

// active notes that the agent is at work. Outside a turn, that begins one of its own.
func (k *keeper) active() {
	if !k.conversing && k.agent != nil && (k.turn == nil || !k.turn.local) { // Copilot cannot load a session that has had only a /usage
		k.conversing = true
		k.report(wire.Report{Conversing: true})
	}
	if k.cfg.Agent.KeepsUnfinished {
		k.noteSeeded()
	}
	if k.turn == nil && k.agent != nil {
		k.turn = &turn{Prompt: wire.Prompt{TurnID: wire.OwnTurnID(k.cfg.Dir.sessionID(), k.seq+1)}, own: true}
		k.beginTurn(k.turn.TurnID)
		k.report(wire.Report{OwnTurn: true})
	}
	if k.turn != nil && k.turn.own {
		k.turn.activeAt = time.Now()
	}
}

// noteSeeded tells the Host that the agent has the background of this turn's prompt for good.
func (k *keeper) noteSeeded() {
	if t := k.turn; t != nil && t.Background != "" && t.sent && !t.cancelled { // an agent may answer a cancel and forget the prompt
		t.Background = ""
		k.report(wire.Report{Seeded: true})
	}
}

func (k *keeper) turnEnded(end acpclient.TurnEnded) {
	if k.turn == nil || k.turn.own || end.Outcome == acpclient.Interrupted {
		return // the session is ending, and the Host will say why
	}
	if end.Outcome == acpclient.Completed {
		k.active()
		k.noteSeeded()
	}
	entry := fleet.Entry{Outcome: fleet.Outcome(end.Outcome), Tokens: (*fleet.Tokens)(end.Tokens)}
	if end.Err != nil && end.Outcome == acpclient.Failed {
		entry.Error = end.Err.Error()
	}
	k.endTurn(entry)
}

func (k *keeper) endTurn(entry fleet.Entry) {
	entry.Kind, entry.TurnID, entry.Error = fleet.KindTurn, k.turn.TurnID, wire.Prefix(entry.Error, maxMessage)
	k.flushTools()
	if entry.Outcome != fleet.Completed {
		k.cancelTools(entry.TurnID)
	}
	if entry.Outcome == fleet.Cancelled {
		k.cancelledAt = time.Now()
	}
	k.stopAwaiting()
	k.turn = nil
	k.beginTurn("")
	if k.awaitsPerson() { // the agent still waits, so the session must not read as idle for a moment
		k.active()
	}
	k.add(entry)
	k.nextTurn()
}

func (k *keeper) cancel(c wire.Cancel) {
	if i := slices.IndexFunc(k.waiting, func(p wire.Prompt) bool { return p.TurnID == c.TurnID }); i >= 0 {
		k.refusePrompt(k.waiting[i], fleet.Cancelled, "")
		k.waiting = slices.Delete(k.waiting, i, i+1)
		return
	}
	if k.turn == nil || k.turn.TurnID != c.TurnID {
		// Either the turn is over, or the cancel has come ahead of its prompt.
		k.cancelled = append(k.cancelled[max(0, len(k.cancelled)-keptCancels):], c.TurnID)
		return
	}
	if k.turn.cancelled {
		return
	}
	k.turn.cancelled = true
	if k.agent != nil {
		_ = k.agent.Cancel() // it fails only if the agent has ended, which ends the turn too
	}
	for len(k.approvals) > 0 {
		k.denyForCancel(k.approvals[0])
	}
	k.cancelQuestions()
	if !k.turn.sent {
		k.endTurn(fleet.Entry{Outcome: fleet.Cancelled})
	}
}
