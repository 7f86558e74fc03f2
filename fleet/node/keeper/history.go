package keeper

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// An entry's place is its item's, and in these low bits which of the item's entries it is.
const pieceBits = 8

// An agent that is being resumed has this long to say when its session was last used.
const listWait = 10 * time.Second

// Missed returns the history that a resumed session has yet to take in from a terminal, or nil if its agent's files show none.
func Missed(cfg acpclient.Config, start wire.Start) *wire.History {
	if start.History != nil || start.LeftAt.IsZero() {
		return nil
	}
	cfg.SessionID = start.AgentSessionID
	if place := acpclient.PromptedSince(cfg, start.LeftAt); place > 0 {
		return &wire.History{After: place<<pieceBits - 1, Files: true}
	}
	return nil
}

// usedElsewhere is [Missed] for an agent whose files cannot be read. Its replay has no times, so it can only tell that there is some.
func (k *keeper) usedElsewhere(conn *acpclient.Connection) bool {
	start := k.cfg.Command.Start
	if start.History != nil || start.LeftAt.IsZero() || k.cfg.Agent.CanFollow() {
		return false
	}
	ctx, cancel := context.WithTimeout(k.stopping, listWait)
	defer cancel()
	found, err := conn.Find(ctx, start.AgentSessionID)
	return err == nil && found.UpdatedAt.After(start.LeftAt)
}

// startAgent starts the session's agent, and records any history that the transcript lacks.
// It returns neither agent nor error for a followed session, once that has ended.
func (k *keeper) startAgent(cfg acpclient.Config) (*acpclient.Session, error) {
	start := k.cfg.Command.Start
	if start.History != nil {
		cfg.History, cfg.HistoryFrom = !start.History.Files, start.History.After>>pieceBits
	}
	if start.Follow {
		return nil, k.follow(cfg)
	}
	if start.History != nil && start.History.Files {
		if err := acpclient.Follow(k.stopping, cfg, true, func(h acpclient.History, _ acpclient.Doing) { k.recall(h) }); err != nil {
			return nil, err
		}
	}
	conn, err := acpclient.Connect(k.stopping, cfg)
	if err != nil {
		return nil, err
	}
	used := k.usedElsewhere(conn) // before opening it counts as a use
	agent, err := conn.Open(k.stopping)
	if err != nil {
		return nil, err
	}
	k.change(func() {
		if k.canDelete = conn.CanDelete(); used {
			k.notice(fleet.LevelInfo, "This session has been opened outside Fleet since Fleet last had it. The agent remembers any turns made there, but they are missing here.")
		}
	})
	if start.History != nil {
		k.recall(agent.History())
		k.putPast(wire.EndOfHistory, fleet.Entry{Kind: fleet.KindNotice, Level: fleet.LevelInfo, Text: "Fleet took over here. The turns just above were made outside Fleet."})
	}
	return agent, nil
}

// describe says what the Host must know of the agent's side of the session.
func (k *keeper) describe(id string, canResume bool) *wire.Ready {
	return &wire.Ready{AgentSessionID: id, CanResume: canResume, CanDelete: k.canDelete, ResumeCommand: k.cfg.Agent.ResumeCommand(k.cfg.Command.Start.Path, id)}
}

// follow records what a session does in its terminal, until that closes.
func (k *keeper) follow(cfg acpclient.Config) error {
	var shown fleet.Followed
	show := func(now fleet.Followed) {
		k.change(func() {
			if shown.State == "" {
				k.report(wire.Report{Ready: k.describe(cfg.SessionID, true)})
			}
			if now != shown {
				shown = now
				k.report(wire.Report{Terminal: &now})
			}
		})
	}
	err := acpclient.Follow(k.stopping, cfg, false, func(h acpclient.History, doing acpclient.Doing) {
		k.recall(h)
		now := fleet.Followed{State: fleet.TerminalIdle, Title: doing.Title}
		if doing.Waiting {
			now.State = fleet.TerminalWaiting
		} else if doing.Working {
			now.State = fleet.TerminalWorking
		}
		show(now)
	})
	if err != nil {
		return err
	}
	show(fleet.Followed{State: fleet.TerminalClosed})
	k.end(wire.CauseStopped, "its terminal has closed")
	return nil
}

// recall records a stretch of history.
func (k *keeper) recall(h acpclient.History) {
	for i, past := range h.Items {
		place := past.Place << pieceBits
		if i == 0 && h.Omitted > 0 {
			k.putPast(place, fleet.Entry{Kind: fleet.KindNotice, Level: fleet.LevelInfo, At: past.At,
				Text: fmt.Sprintf("The history is long, so %d earlier items are left out here. The agent's own record has them.", h.Omitted)})
		}
		for piece, e := range entriesOf(past) {
			e.At = past.At
			k.putPast(place+1+int64(piece), e)
		}
	}
}

// putPast records an entry of history, unless the Host has it.
func (k *keeper) putPast(place int64, e fleet.Entry) {
	k.journal.WaitForRoom(k.stopping)
	k.change(func() {
		// Nothing may follow an entry that was not recorded, or the next keeper would skip that one.
		if h := k.cfg.Command.Start.History; k.stopping.Err() == nil && (h == nil || place > h.After) {
			e.ID, e.At = wire.EntryID(k.seq+1), stamp(cmp.Or(e.At, time.Now()))
			k.emit(wire.Event{Event: fleet.Event{Entry: &e}, History: place})
		}
	})
}

func entriesOf(past acpclient.Past) []fleet.Entry {
	switch past.Kind {
	case acpclient.PastTool:
		e := fleet.Entry{Kind: fleet.KindTool, Tool: &fleet.Tool{Kind: "other"}}
		mergeCall(e.Tool, past.Tool, maxToolDetail)
		e.Text, e.Tool.Omitted = elide(*cmp.Or(past.Tool.Output, new("")), fleet.MaxToolOutput)
		return []fleet.Entry{e}
	case acpclient.PastPlan:
		return []fleet.Entry{{Kind: fleet.KindPlan, Plan: planItems(past.Plan)}}
	case acpclient.PastNote:
		return []fleet.Entry{{Kind: fleet.KindNotice, Level: fleet.LevelInfo, Text: clip(past.Text, maxMessage)}}
	case acpclient.PastError:
		return []fleet.Entry{{Kind: fleet.KindNotice, Level: fleet.LevelError, Text: clip(past.Text, maxMessage)}}
	}
	entries := wire.Prompt{Text: past.Text}.Entries() // any prose is cut as a prompt is
	for i := range entries {
		entries[i].Kind = fleet.EntryKind(past.Kind)
	}
	return entries
}
