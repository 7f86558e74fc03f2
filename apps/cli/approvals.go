package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/render"
	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) waitingApprovals() waiting[fleet.Approval] {
	return waiting[fleet.Approval]{
		noun: "approval", list: a.host.Approvals, describe: describeApproval,
		sessionOf: func(p fleet.Approval) string { return p.SessionID },
		settled: func(ctx context.Context, id string) error {
			if old, _ := a.host.Approval(ctx, id); old.ID == id && old.Status == fleet.Pending {
				return fleet.Errorf(fleet.ErrAlreadyDecided, "the approval was already answered (%s), and the answer is on its way to the agent", old.Decision)
			} else if old.ID == id {
				return fleet.Errorf(fleet.ErrAlreadyDecided, "the approval is no longer pending: it is %s", old.Status)
			}
			return nil
		},
	}
}

func describeApproval(p fleet.Approval) candidate {
	return candidate{id: p.ID, detail: "session " + short(p.SessionID) + "  " + render.Brief(p, 80)}
}

func (a *app) approvalsCommand() *cobra.Command {
	cmd := a.command("approvals [APPROVAL|SESSION]", "List what agents are waiting to be allowed", func(ctx context.Context, args []string) error {
		approvals, err := a.waitingApprovals().match(ctx, a, args)
		if err != nil {
			return err
		}
		session, err := a.liveSessions(ctx)
		if err != nil {
			return err
		}
		if len(args) > 0 && !a.json {
			for _, p := range approvals {
				a.Out.Row(a.Out.Paint(term.Dim, term.Line(p.ID+" of session "+label(session(p.SessionID)))))
				render.Approval(a.Out, p, session(p.SessionID).LocalPath)
			}
			return nil
		}
		list(a, approvals, "No approvals are pending.", []string{"ID", "SESSION", "KIND", "LEFT", "REQUEST"}, func(p fleet.Approval) [][]term.Cell {
			return row(short(p.ID), label(session(p.SessionID)), p.Kind, render.Span(time.Until(p.ExpiresAt)), render.Brief(p, 80))
		})
		return nil
	})
	cmd.Long = "List the pending approvals. Given an approval or a session, show the whole command or diff."
	return cmd
}

func (a *app) decideCommand(decision fleet.Decision) *cobra.Command {
	name, summary, verb := "approve", "Allow what an agent asks, once", "Allowed"
	if decision == fleet.Deny {
		name, summary, verb = "deny", "Refuse what an agent asks", "Denied"
	}
	cmd := a.command(name+" [APPROVAL|SESSION]", summary, func(ctx context.Context, args []string) error {
		approval, err := a.waitingApprovals().one(ctx, a, args)
		if err != nil {
			return err
		}
		session, err := a.host.Session(ctx, approval.SessionID)
		if err != nil {
			return err
		}
		if !a.json {
			render.Approval(a.Out, approval, session.LocalPath)
		}
		switch decided, err := a.host.Decide(ctx, approval.ID, fleet.DecisionRequest{Decision: decision}); {
		case err != nil:
			return err
		case decided.Status == fleet.Pending:
			a.done(decided, "%s for %s. The agent will be told as soon as its Node is reached.", verb, label(session))
		default:
			a.done(decided, "%s for %s.", verb, label(session))
		}
		return nil
	})
	cmd.Long = summary + ". With no argument, this answers the only pending approval.\nTo read one first, run \"fleet approvals ID\"."
	cmd.Example = fmt.Sprintf("  fleet %s\n  fleet %[1]s api       the pending approval of the session named api\n  fleet %[1]s 7fq2      the approval whose id starts so", name)
	if decision == fleet.AllowOnce {
		cmd.SuggestFor = []string{"allow"}
	}
	return cmd
}
