package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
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
		whole := func(p fleet.Approval, s fleet.Session) {
			render.Approval(a.Out, p, s.LocalPath)
			render.Always(a.Out, "`"+a.hint("approve", short(p.ID), "--always")+"` would save for this workspace:", p.Always)
		}
		return a.waitingApprovals().show(ctx, a, args, whole, []string{"ID", "SESSION", "KIND", "LEFT", "REQUEST"}, func(p fleet.Approval, s fleet.Session) [][]term.Cell {
			return row(short(p.ID), label(s), p.Kind, render.Span(time.Until(p.ExpiresAt)), render.Brief(p, 80))
		})
	})
	cmd.Long = "List the pending approvals. Given an approval or a session, show the whole command or diff."
	return cmd
}

func (a *app) decideCommand(decision fleet.Decision) *cobra.Command {
	name, summary, verb := "approve", "Allow what an agent asks, once", "Allowed"
	if decision == fleet.Deny {
		name, summary, verb = "deny", "Refuse what an agent asks", "Denied"
	}
	var always bool
	var patterns []string
	cmd := a.command(name+" [APPROVAL|SESSION]", summary, func(ctx context.Context, args []string) error {
		approval, err := a.waitingApprovals().one(ctx, a, args)
		if err != nil {
			return err
		}
		session, err := a.host.Session(ctx, approval.SessionID)
		if err != nil {
			return err
		}
		req := fleet.DecisionRequest{Decision: decision}
		if always || len(patterns) > 0 {
			if req.Always, err = rulesFor(approval, patterns); err != nil {
				return err
			}
		}
		if !a.json {
			render.Approval(a.Out, approval, session.LocalPath)
		}
		switch decided, err := a.host.Decide(ctx, approval.ID, req); {
		case err != nil:
			return err
		case decided.Status == fleet.Pending:
			a.done(decided, "%s for %s. The agent will be told as soon as its Node is reached.", verb, label(session))
		default:
			a.done(decided, "%s for %s.", verb, label(session))
		}
		if !a.json {
			render.Always(a.Out, "Saved for this workspace:", req.Always)
		}
		return nil
	})
	cmd.Long = summary + ". With no argument, this answers the only pending approval.\nTo read one first, run \"fleet approvals ID\"."
	cmd.Example = fmt.Sprintf("  fleet %s\n  fleet %[1]s api       the pending approval of the session named api\n  fleet %[1]s 7fq2      the approval whose id starts so", name)
	if decision == fleet.AllowOnce {
		cmd.SuggestFor = []string{"allow"}
		cmd.Flags().BoolVar(&always, "always", false, "also save rules that allow exactly this in its workspace")
		cmd.Flags().StringArrayVar(&patterns, "always-as", nil, "the same, but with a wider `PATTERN` for one of its commands or paths (repeatable)")
		cmd.Example += "\n  fleet approve api --always-as 'go test *'"
	}
	return cmd
}

// rulesFor returns the rules that an approval suggests, with each pattern in the place of those that start as it does.
func rulesFor(p fleet.Approval, patterns []string) (rules []fleet.RuleRequest, _ error) {
	if len(p.Always) == 0 {
		why := ""
		if p.Ruling != nil {
			why = " " + render.Why(*p.Ruling)
		}
		return nil, fleet.Errorf(fleet.ErrConflict, "there is no rule to offer for this, so nothing was answered; allow it once instead.%s", why)
	}
	exact := slices.Clone(p.Always)
	for _, pattern := range patterns {
		if strings.TrimSpace(pattern) == "" { // which would leave a rule for the whole workspace
			return nil, usagef("--always-as needs a pattern, such as 'go test *' or 'src/**'")
		}
		r := p.Always[0]
		if r.Command != "" {
			r.Command = pattern
		} else {
			r.Path = pattern
		}
		start, _, _ := strings.Cut(pattern, "*")
		replaced := func(e fleet.RuleRequest) bool { return strings.HasPrefix(e.Command+e.Path+" ", start) }
		if exact = slices.DeleteFunc(exact, replaced); !slices.ContainsFunc(p.Always, replaced) {
			exact = nil // it may be a slip, which the Host refuses only if nothing else allows the request
		}
		rules = append(rules, r)
	}
	return append(rules, exact...), nil
}

// decisionIn reads the answer to an approval's prompt, and returns it with the word to echo.
func decisionIn(answer string, p fleet.Approval) (fleet.DecisionRequest, string) {
	switch strings.ToLower(strings.TrimSpace(answer)) {
	case "a", "always":
		if len(p.Always) > 0 {
			return fleet.DecisionRequest{Decision: fleet.AllowOnce, Always: p.Always}, "always"
		}
		return fleet.DecisionRequest{Decision: fleet.AllowOnce}, "yes, but only once"
	case "y", "yes":
		return fleet.DecisionRequest{Decision: fleet.AllowOnce}, "yes"
	}
	return fleet.DecisionRequest{Decision: fleet.Deny}, "no"
}
