package acpclient

import (
	"slices"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// Permission is the agent asking whether it may go ahead with a tool call. It
// waits until it is answered. The first answer wins, from any goroutine, and no
// method waits for the agent or for OnUpdate.
type Permission struct {
	// Tool may hold as little as an ID, and may not have been announced.
	Tool Tool

	// The rest is what the agent's structured input says, and never comes from a title.

	// Command is the shell command that a tool of the kind "execute" will run. Empty means unknown.
	Command string
	// Dir is the command's working folder, if one is given. It may be relative to the session's.
	Dir string
	// Escalates says that more is asked than to run Command, such as to set variables or to leave a sandbox.
	Escalates bool
	// Paths holds each file that a tool reads or changes, with both ends of a move. None means unknown.
	Paths []string

	pending     pending
	allow, deny string // option ids; empty if there is none
}

// CanAllow reports whether the agent offered to be allowed just this once.
func (p *Permission) CanAllow() bool { return p.allow != "" }

// Allow allows the call once, and reports whether it did. It is too late after
// another answer, a cancel, a withdrawal or the end of the session. Nothing is
// ever allowed for good: if that is all the agent offers, the call is denied.
func (p *Permission) Allow() bool {
	if !p.CanAllow() {
		p.Deny()
		return false
	}
	return p.answer(p.allow)
}

// Deny refuses the call, this once.
func (p *Permission) Deny() {
	// Noted first: the turn may end as soon as the agent has the answer.
	p.pending.session.duringTurn(func(t *turn) { t.denied = t.denied || slices.Contains(p.pending.session.pending, &p.pending) })
	p.answer(p.deny)
}

func (p *Permission) answer(option string) bool { return p.pending.reply(permissionReply(option)) }

// permissionReply selects an option, or with none answers "cancelled".
func permissionReply(option string) acp.RequestPermissionResponse {
	outcome := acp.NewRequestPermissionOutcomeCancelled()
	if option != "" {
		outcome = acp.NewRequestPermissionOutcomeSelected(acp.PermissionOptionId(option))
	}
	return acp.RequestPermissionResponse{Outcome: outcome}
}

func (s *Session) handlePermission(id, params gjson.Result) {
	p := &Permission{}
	p.pending = s.newPending(id, permissionReply(""), PermissionWithdrawn{p})
	p.Tool, _ = decodeTool(params.Get("toolCall"))
	p.describe(s.in.commands[p.Tool.ID])
	p.allow = field(params, `options.#(kind=="allow_once").optionId`)
	p.deny = field(params, `options.#(kind=="reject_once").optionId`)
	if !p.pending.hold(p) {
		s.rpc.respond(id.Raw, permissionReply(p.deny), nil)
		s.note("Denied a permission request, because %d are already waiting.", maxPending)
	}
}
