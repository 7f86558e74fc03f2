package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// How many ended sessions ls shows without --all.
const recentSessions = 10

func (a *app) lsCommand() *cobra.Command {
	var all bool
	cmd := a.command("ls", "List live and recent sessions", func(ctx context.Context, _ []string) error { return a.ls(ctx, all) })
	cmd.Aliases = []string{"list", "ps", "sessions"}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "include every ended session")
	return cmd
}

func (a *app) ls(ctx context.Context, all bool) error {
	sessions, err := a.sessions(ctx, fleet.SessionFilter{Live: !all})
	if err != nil {
		return err
	}
	more := false
	if !all {
		// However the live ones fall among the newest, a page of this size has enough that have ended.
		page, err := a.host.Sessions(ctx, fleet.SessionFilter{}, fleet.PageRequest{Limit: min(len(sessions)+recentSessions+1, fleet.MaxPageSize)})
		if err != nil {
			return err
		}
		others := filter(page.Items, func(s fleet.Session) bool {
			return !slices.ContainsFunc(sessions, func(live fleet.Session) bool { return live.ID == s.ID })
		})
		more = len(others) > recentSessions || page.Next != ""
		sessions = append(sessions, others[:min(len(others), recentSessions)]...)
	}
	sessions = append(filter(sessions, func(s fleet.Session) bool { return !s.State.Ended() }),
		filter(sessions, func(s fleet.Session) bool { return s.State.Ended() })...)
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	list(a, sessions, "No sessions. Start one with `fleet run PROMPT`.",
		[]string{"ID", "NAME", "STATE", "WORKSPACE", "NODE", "AGENT", "ACTIVE", "TITLE"},
		func(s fleet.Session) [][]term.Cell {
			cells := row(short(s.ID), s.Name, "", c.workspaceName(s.WorkspaceID), c.nodeName(s.NodeID), s.Agent, ago(s.ActiveAt), term.Short(s.Title, 48))
			cells[0][2] = stateCell(s)
			return cells
		})
	if more && !a.json {
		a.note(term.Dim, "Older sessions are left out: see `%s`.", a.hint("ls", "--all"))
	}
	return nil
}

// stateCell returns a session's state, with whatever about it needs attention.
func stateCell(s fleet.Session) term.Cell {
	var notes []string
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	add(s.LastState != "", "was "+string(s.LastState))
	add(s.Following, followingNote(s))
	add(s.Stopping, "stopping")
	add(s.PendingApprovals > 0, "needs approval")
	add(s.PendingQuestions > 0, "needs an answer")
	add(s.HeldUp != "", "held up")
	add(s.Setup != "", "set-up "+string(s.Setup))
	add(s.Queued > 0, count(s.Queued, "prompt")+map[bool]string{false: " queued", true: " held"}[s.QueueHeld])
	add(s.Undelivered > 0, count(s.Undelivered, "prompt")+" undelivered")
	add(s.TurnID == "" && s.LastOutcome != "" && s.LastOutcome != fleet.Completed && s.State != fleet.StateFailed, "turn "+string(s.LastOutcome))
	add(s.Resumable, "resumable")
	add(s.YOLO && !s.State.Ended(), "yolo")

	cell := term.Cell{Text: string(s.State)}
	if len(notes) > 0 {
		cell.Text += " (" + strings.Join(notes, ", ") + ")"
	}
	switch {
	case s.State == fleet.StateFailed:
		cell.Style = term.Red
	case s.State == fleet.StateOffline, s.PendingApprovals > 0, s.PendingQuestions > 0, s.HeldUp != "":
		cell.Style = term.Yellow
	case s.State == fleet.StateRunning:
		cell.Style = term.Green
	case s.State == fleet.StateStopped:
		cell.Style = term.Dim
	}
	return cell
}

// sessionCommand makes a command that acts on each of several sessions, once it has found them all.
func (a *app) sessionCommand(name, summary string, act func(context.Context, fleet.Session) error) *cobra.Command {
	return a.command(name+" SESSION...", summary, func(ctx context.Context, refs []string) error {
		var sessions []fleet.Session
		for _, ref := range refs {
			s, err := a.session(ctx, ref)
			if err != nil {
				return err
			}
			if !slices.ContainsFunc(sessions, func(have fleet.Session) bool { return have.ID == s.ID }) {
				sessions = append(sessions, s)
			}
		}
		for _, s := range sessions {
			if err := act(ctx, s); err != nil {
				return fmt.Errorf("%s: %w", label(s), err)
			}
		}
		return nil
	})
}

func (a *app) cancelCommand() *cobra.Command {
	return a.sessionCommand("cancel", "Cancel a session's turn, and keep its agent", func(ctx context.Context, s fleet.Session) error {
		if s.TurnID == "" && !s.Following {
			a.done(s, "%s has no turn to cancel.", label(s))
			return nil
		}
		s, err := a.host.Cancel(ctx, s.ID, fleet.CancelRequest{TurnID: s.TurnID})
		if err != nil {
			return err
		}
		if s.State == fleet.StateOffline {
			a.done(s, "The turn of %s will be cancelled when its Node is back.", label(s))
		} else {
			a.done(s, "Cancelling the turn of %s.", label(s))
		}
		if s.QueueHeld && !a.json {
			a.note(term.Yellow, "The queue (%s) is held until you send a prompt, or run `%s`.", count(s.Queued, "prompt"), a.hint("queue", "release", short(s.ID)))
		}
		return nil
	})
}

func (a *app) stopCommand() *cobra.Command {
	return a.sessionCommand("stop", "End a session's agent and all that it started", func(ctx context.Context, before fleet.Session) error {
		switch s, err := a.host.Stop(ctx, before.ID); {
		case err != nil:
			return err
		case s.Stopping:
			a.done(s, "%s will stop as soon as its Node is reached.", label(s))
		case before.State.Ended():
			a.done(s, "%s had already ended.", label(s))
		case s.Following:
			a.done(s, "Stopped following %s. It carries on in its terminal.", label(s))
		default:
			a.done(s, "Stopped %s.", label(s))
		}
		return nil
	})
}

func (a *app) resumeCommand() *cobra.Command {
	return a.sessionCommand("resume", "Start an ended session's agent again", func(ctx context.Context, before fleet.Session) error {
		switch s, err := a.host.Resume(ctx, before.ID); {
		case err != nil:
			return err
		case before.State.Ended():
			a.done(s, "Resuming %s.", label(s))
		default:
			a.done(s, "%s is already live.", label(s))
		}
		return nil
	})
}

func (a *app) dismissCommand() *cobra.Command {
	var agentCopy, yes bool
	cmd := a.sessionCommand("dismiss", "Delete an ended session and its transcript", func(ctx context.Context, s fleet.Session) error {
		dismiss := a.host.DismissSession
		if agentCopy {
			if !yes {
				return unconfirmed(s)
			}
			dismiss = a.host.DismissWithAgentCopy
		}
		err := dismiss(ctx, s.ID)
		if err == nil {
			a.done(deleted{s.ID, true}, "Dismissed %s.", label(s))
		}
		return err
	})
	cmd.SuggestFor = []string{"rm", "delete"}
	cmd.Flags().BoolVar(&agentCopy, "agent-copy", false, "also delete the agent's own record of it, where the agent can")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "confirm --agent-copy")
	return cmd
}

func (a *app) clearCommand() *cobra.Command {
	return a.command("clear", "Delete the ended sessions that cannot be resumed", func(ctx context.Context, _ []string) error {
		cleared, err := a.host.ClearEnded(ctx)
		if err == nil {
			a.done(cleared, "Cleared %s. Resumable ones stay until you dismiss them.", count(cleared.Removed, "session"))
		}
		return err
	})
}

func (a *app) renameCommand() *cobra.Command {
	cmd := a.command("rename SESSION NAME", "Name a session", func(ctx context.Context, args []string) error {
		s, err := a.session(ctx, args[0])
		if err != nil {
			return err
		}
		switch s, err = a.host.UpdateSession(ctx, s.ID, fleet.SessionUpdate{Name: &args[1]}); {
		case err != nil:
			return err
		case s.Name == "":
			a.done(s, "%s now has no name.", short(s.ID))
		default:
			a.done(s, "%s is now named %s.", short(s.ID), s.Name)
		}
		return nil
	})
	cmd.Example = "  fleet rename k3x9 api\n  fleet rename api \"\"      removes the name"
	return cmd
}
