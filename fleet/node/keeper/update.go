package keeper

import (
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// A very long text is journaled in pieces of this size, so that it cannot run far past the journal's limit.
const textPiece = 256 << 10

// onUpdate records what the agent did. While it waits for room the agent is not
// read, so the agent waits too and nothing is shed.
func (k *keeper) onUpdate(update acpclient.Update) {
	if text, ok := update.(acpclient.Text); ok {
		k.onText(text)
		return
	}
	k.journal.WaitForRoom(k.stopping)
	if request, ok := update.(*acpclient.Permission); ok {
		k.onPermission(request)
		return
	}
	k.change(func() {
		k.noteModelCall(update)
		switch u := update.(type) {
		case acpclient.Tool:
			if k.isNewCall(u) || k.turn != nil { // a late word on an old call is not new work
				k.active()
			}
			k.tool(u)
		case acpclient.Plan:
			k.active()
			k.plan(u)
		case acpclient.PermissionWithdrawn:
			k.withdraw(u.Permission)
		case *acpclient.Question:
			k.pose(u)
		case acpclient.QuestionWithdrawn:
			k.withdrawQuestion(u.Question)
		case acpclient.QuestionRefused:
			k.noteRefused(u)
		case acpclient.TurnEnded:
			k.turnEnded(u)
		case acpclient.Diagnostic:
			k.diagnostic(u.Text)
		case acpclient.Title:
			k.report(wire.Report{Title: wire.Prefix(u.Text, maxTitle)})
		case acpclient.Options, acpclient.Commands:
			k.noteControls()
		case acpclient.Quota:
			k.noteQuota(u)
		case acpclient.Usage:
			k.noteUsage(u)
		}
	})
}

func (k *keeper) onText(text acpclient.Text) {
	kind := fleet.KindMessage
	if text.Thought {
		kind = fleet.KindThought
	}
	for rest := text.Text; rest != ""; {
		piece := wire.Prefix(rest, textPiece)
		rest = rest[len(piece):]
		k.journal.WaitForRoom(k.stopping)
		k.change(func() {
			// A last word after a cancel must not make a turn that then reads as completed.
			if k.turn != nil || time.Since(k.cancelledAt) > k.cfg.Quiet {
				k.active()
			}
			k.write(&k.prose, fleet.Entry{Kind: kind}, piece)
		})
	}
}

// noteModelCall tells a slash command that is a prompt, such as /review, from one that the agent answers by itself.
func (k *keeper) noteModelCall(update acpclient.Update) {
	if k.turn == nil || !k.turn.local {
		return
	}
	switch u := update.(type) {
	case acpclient.Usage, acpclient.Tool, acpclient.Plan, *acpclient.Permission:
		k.turn.local = false
	case acpclient.TurnEnded:
		k.turn.local = u.Tokens == nil || u.Tokens.Output == 0
	}
}

func (k *keeper) noteUsage(u acpclient.Usage) {
	usage := k.usage
	usage.ContextUsed, usage.ContextSize = u.ContextUsed, u.ContextSize
	if u.Cost != nil {
		usage.Cost, usage.Currency = *u.Cost, strings.Clone(wire.Prefix(u.Currency, maxTitle))
	}
	if usage != k.usage {
		k.usage = usage
		k.report(wire.Report{Usage: &usage})
	}
}
