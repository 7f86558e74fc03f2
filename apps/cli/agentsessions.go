package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// How many agent sessions are shown without --all.
const recentAgentSessions = 20

// elsewhere is the agent sessions of one Node, and the flags that choose them.
type elsewhere struct {
	nodeRef, agent string

	*catalog
	at fleet.Node
	fleet.AgentSessionList
}

func (e *elsewhere) flags(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&e.nodeRef, "node", "", "the `NODE` that has the agent (default: this machine's)")
	cmd.Flags().StringVar(&e.agent, "agent", "", "ask only the agent of this `NAME`, which is quicker")
	return cmd
}

func (e *elsewhere) load(ctx context.Context, a *app) (err error) {
	if e.catalog, err = a.catalog(ctx); err != nil {
		return err
	}
	if e.at, err = e.chooseNode(e.nodeRef, nil); err != nil {
		return err
	}
	for page := (fleet.PageRequest{Limit: fleet.MaxPageSize}); ; {
		list, err := a.host.AgentSessions(ctx, e.at.ID, e.agent, page)
		e.Items, e.Unlisted, e.LeftOut, page.Cursor = append(e.Items, list.Items...), list.Unlisted, list.LeftOut, list.Next
		if err != nil || list.Next == "" {
			return err
		}
	}
}

func (e *elsewhere) noteUnlisted() {
	for _, u := range e.Unlisted {
		e.app.note(term.Yellow, "Those of %s are missing: %s", u.Agent, u.Problem)
	}
	for _, l := range e.LeftOut {
		e.app.note(term.Dim, "Not shown: %s %s.", count(l.Count, "session"), l.Reason)
	}
}

// hint returns a command line that reaches the same Node.
func (e *elsewhere) hint(words ...string) string {
	if e.nodeRef != "" {
		words = append(words, "--node", e.at.Name)
	}
	return e.app.hint(words...)
}

// shortID returns enough of an id to tell it from the others. Some agents start theirs with the time.
func (e *elsewhere) shortID(id string) string {
	n := min(shortIDLength, len(id))
	for _, other := range e.Items {
		for other.ID != id && n < len(id) && strings.HasPrefix(strings.ToLower(other.ID), strings.ToLower(id[:n])) {
			n++
		}
	}
	return id[:n]
}

func (a *app) agentSessionsCommand() *cobra.Command {
	var e elsewhere
	var all bool
	cmd := a.command("agent-sessions", "List what the agents' own CLIs have on a Node", func(ctx context.Context, _ []string) error {
		if err := e.load(ctx, a); err != nil {
			return err
		}
		if a.json {
			e.Items = append([]fleet.AgentSession{}, e.Items...)
			a.emit(e.AgentSessionList)
			return nil
		}
		shown := e.Items
		if !all {
			shown = shown[:min(len(shown), recentAgentSessions)]
		}
		list(a, shown, "No agent sessions in the folders where Fleet may work.", []string{"ID", "AGENT", "ACTIVE", "WHERE", "FOLDER", "TITLE"},
			func(s fleet.AgentSession) [][]term.Cell {
				cells := row(e.shortID(s.ID), s.Agent, "", whereabouts(s), s.LocalPath, term.Short(s.Title, 48))
				if !s.ActiveAt.IsZero() {
					cells[0][2] = term.Cell{Text: ago(s.ActiveAt), Style: map[bool]term.Style{true: term.Green}[s.Recent]}
				}
				return cells
			})
		if e.noteUnlisted(); len(shown) < len(e.Items) {
			a.note(term.Dim, "Not shown: %s. See `%s`.", count(len(e.Items)-len(shown), "older session"), e.hint("agent-sessions", "--all"))
		}
		return nil
	})
	cmd.Example = "  fleet agent-sessions\n  fleet agent-sessions --node buildbox --agent claude"
	cmd.Flags().BoolVarP(&all, "all", "a", false, "include older ones")
	return e.flags(cmd)
}

func whereabouts(s fleet.AgentSession) string {
	var places []string
	if s.InTerminal != nil && *s.InTerminal {
		places = append(places, "terminal")
	}
	if s.SessionID != "" {
		places = append(places, "Fleet "+short(s.SessionID))
	}
	return strings.Join(places, ", ")
}

// takeOver makes a session of an agent session, and a workspace of its folder if that has none.
func (e *elsewhere) takeOver(ctx context.Context, a *app, ref string, request fleet.SessionRequest) (session fleet.Session, err error) {
	if err := e.load(ctx, a); err != nil {
		return session, err
	}
	found, err := pick("agent session", strings.ToLower(ref), e.hint("agent-sessions"), e.Items, func(s fleet.AgentSession) candidate {
		return candidate{strings.ToLower(s.ID), s.Title, s.Agent + "  " + s.LocalPath}
	})
	if err != nil {
		e.noteUnlisted()
		return session, err
	}
	if found.SessionID != "" && !request.Follow {
		if session, err = a.host.Session(ctx, found.SessionID); err == nil && session.Following {
			return a.host.Resume(ctx, session.ID)
		}
	}
	s := site{node: e.at, placement: fleet.Placement{ID: found.PlacementID, LocalPath: found.LocalPath}}
	if placed := filter(e.placements, func(p fleet.Placement) bool { return p.ID == found.PlacementID }); len(placed) > 0 {
		s = e.siteOf(e.at, placed[0])
	} else { // the Node's separator may not be this machine's
		s.workspace.Name = e.freeName(found.LocalPath[strings.LastIndexAny(found.LocalPath, `/\`)+1:])
	}
	isNew := s.placement.ID == ""
	err = a.establish(ctx, &s, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, 2*tryTimeout)
		defer cancel()
		request.PlacementID, request.Agent, request.AgentSessionID, request.IdempotencyKey = s.placement.ID, found.Agent, found.ID, fleet.NewID()
		session, err = persist(ctx, func(ctx context.Context) (fleet.Session, error) { return a.host.CreateSession(ctx, request) })
		return err
	})
	if err == nil && isNew {
		a.note(term.Dim, "Added %s to the workspace %s.", s.placement.LocalPath, s.workspace.Name)
	}
	return session, err
}

// start is takeOver that waits until the history is in the transcript, so that the next command finds it there.
func (e *elsewhere) start(ctx context.Context, a *app, ref string, request fleet.SessionRequest) (fleet.Session, error) {
	session, err := e.takeOver(ctx, a, ref, request)
	if err != nil {
		return session, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f := feed{app: a, status: a.status}
	err = f.start(ctx, session, 0)
	for err == nil && slices.Contains([]fleet.State{fleet.StateQueued, fleet.StateStarting, fleet.StateOffline}, f.session.State) {
		select {
		case frame := <-f.frames:
			if _, err = f.take(ctx, frame); err == nil && frame.Type == fleet.FrameSubscribed {
				err = f.refresh(ctx)
			}
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err == nil && f.session.State == fleet.StateFailed {
		err = fleet.Errorf(fleet.ErrSessionEnded, "the session %s failed: %s", label(f.session), f.session.Error)
	}
	return f.session, err
}

func (a *app) adoptCommand() *cobra.Command {
	var e elsewhere
	var request fleet.SessionRequest
	cmd := a.command("adopt ID", "Continue an agent session in Fleet, with its history", func(ctx context.Context, args []string) error {
		s, err := e.start(ctx, a, args[0], request)
		if err == nil {
			a.done(s, "Adopted it as %s. Read it with `%s`, and go on with `%s`.", label(s), a.hint("logs", short(s.ID)), a.hint("send", short(s.ID), "PROMPT"))
		}
		return err
	})
	cmd.Long = `Continue a session that was begun in an agent's own CLI. Leave it there first.

ID comes from "fleet agent-sessions". A folder with no workspace is given one.
The agent asks before it acts, whatever it was allowed in the terminal.`
	cmd.Example = "  fleet adopt 3f2a9c1e --name api"
	cmd.Flags().StringVar(&request.Name, "name", "", "a `NAME` by which to refer to the session")
	return e.flags(cmd)
}

func (a *app) followCommand() *cobra.Command {
	var e elsewhere
	request := fleet.SessionRequest{Follow: true}
	cmd := a.command("follow ID", "Show in Fleet, read-only, a Copilot session that runs in a terminal", func(ctx context.Context, args []string) error {
		s, err := e.start(ctx, a, args[0], request)
		if err == nil {
			a.done(s, "Following it as %s. Watch it with `%s`.", label(s), a.hint("logs", "-f", short(s.ID)))
		}
		return err
	})
	cmd.Long = `Show in Fleet, read-only, a Copilot session that runs in a terminal.

ID comes from "fleet agent-sessions". A folder with no workspace is given one.
"fleet stop" only stops following. Once the terminal has closed, "fleet resume" continues it in Fleet.`
	cmd.Example = "  fleet follow 3f2a9c1e --name api\n  fleet logs -f api"
	cmd.Flags().StringVar(&request.Name, "name", "", "a `NAME` by which to refer to the session")
	return e.flags(cmd)
}

func (a *app) resumeInTerminalCommand() *cobra.Command {
	cmd := a.command("resume-command SESSION", "Print the command that continues a session in its agent's own CLI", func(ctx context.Context, args []string) error {
		s, err := a.session(ctx, args[0])
		switch {
		case err != nil:
			return err
		case s.AgentSessionID == "":
			return fleet.Errorf(fleet.ErrConflict, "%s has no conversation to continue yet: send it a prompt first", label(s))
		case s.ResumeCommand == "":
			return fleet.Errorf(fleet.ErrConflict, "Fleet knows no such command for %s: the agent's own id for the session is %q", s.Agent, s.AgentSessionID)
		case a.json:
			a.emit(map[string]string{"agentSessionId": s.AgentSessionID, "resumeCommand": s.ResumeCommand})
		default:
			a.Out.Row(term.RevealLine(s.ResumeCommand)) // Line would merge the spaces in a folder's name
		}
		if !s.State.Ended() && !s.Following {
			a.note(term.Yellow, "Stop it in Fleet first, with `%s`.", a.hint("stop", short(s.ID)))
		}
		return nil
	})
	cmd.Example = "  fleet stop api && fleet resume-command api"
	return cmd
}

// unconfirmed says what --agent-copy would delete.
func unconfirmed(s fleet.Session) error {
	if !s.CanDeleteAgentCopy {
		return fleet.Errorf(fleet.ErrConflict, "%s has no copy of %s that Fleet can delete; leave out --agent-copy", s.Agent, label(s))
	}
	return usagef("that would delete its transcript, and also %s's own session %q, for good, so that no terminal could resume it; add --yes to go ahead",
		s.Agent, cmp.Or(s.Title, s.AgentSessionID))
}

// followingNote says what a followed session's state means.
func followingNote(s fleet.Session) string {
	switch {
	case s.Terminal.State == fleet.TerminalClosed:
		return "its terminal closed"
	case s.State.Ended():
		return "no longer followed"
	case s.Terminal.State == fleet.TerminalWaiting:
		return strings.TrimSuffix("waits in its terminal: "+term.Short(s.Terminal.Title, 32), ": ")
	case s.Terminal.Title != "":
		return "in a terminal: " + term.Short(s.Terminal.Title, 32)
	}
	return "in a terminal"
}
