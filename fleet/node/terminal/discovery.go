package terminal

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/acpclient/proc"
	"github.com/agentfleet/agentfleet/fleet"
)

// viewPrefix begins the names of the sessions through which Fleet looks at the user's.
const viewPrefix = "fleet-view-"

// TmuxSessions asks the user's tmux server for its sessions, and starts none.
func (m *Manager) TmuxSessions(ctx context.Context) ([]fleet.TmuxSession, error) {
	tmux, err := m.tmux()
	if err != nil {
		return nil, err
	}
	// A name or a path can hold any separator that could be known beforehand.
	separator := rand.Text()
	fields := []string{
		"session_id", "pid", "session_created", "session_name", "session_path", "pane_current_command",
		"session_windows", "session_attached", "window_width", "window_height",
	}
	text, err := tmux.run(ctx, "list-sessions", "-F", "#{"+strings.Join(fields, "}"+separator+"#{")+"}"+separator)
	if errors.Is(err, errNoServer) {
		return nil, nil
	}
	terminals, _, _ := m.List()
	var sessions []fleet.TmuxSession
	for f := range slices.Chunk(strings.Split(text, separator), len(fields)) {
		if len(f) < len(fields) || len(sessions) == fleet.MaxTmuxSessions || strings.HasPrefix(f[3], viewPrefix) || m.cfg.Permit(f[4]) != nil {
			continue
		}
		number := func(i int) int {
			n, _ := strconv.Atoi(strings.TrimLeft(f[i], "\n$")) // tmux gave it
			return n
		}
		s := fleet.TmuxSession{
			ID: strconv.Itoa(number(0)) + "-" + f[1] + "-" + f[2], Name: f[3], LocalPath: f[4], Command: f[5],
			Windows: number(6), Clients: number(7), Cols: number(8), Rows: number(9), CreatedAt: time.Unix(int64(number(2)), 0),
		}
		target := "=" + s.Name // or it would match by prefix
		if strings.ContainsAny(s.Name, `;\$@%`) {
			target = tmuxTarget(s)
		}
		s.AttachCommand = proc.Line(tmux.line("attach", "-t", target)...)
		if i := slices.IndexFunc(terminals, func(t fleet.Terminal) bool { return t.TmuxSession == s.ID && !t.Ended }); i >= 0 {
			s.TerminalID = terminals[i].ID
		}
		sessions = append(sessions, s)
	}
	return sessions, err
}

// tmuxTarget names a session by tmux's own id, which can match no other.
func tmuxTarget(s fleet.TmuxSession) string {
	number, _, _ := strings.Cut(s.ID, "-")
	return "$" + number
}

func (m *Manager) tmuxSession(ctx context.Context, id string) (tmuxProgram, fleet.TmuxSession, error) {
	sessions, err := m.TmuxSessions(ctx)
	if err != nil {
		return tmuxProgram{}, fleet.TmuxSession{}, fleet.Errorf(fleet.ErrConflict, "%v", err)
	}
	for _, s := range sessions {
		if s.ID == id {
			tmux, err := m.tmux()
			return tmux, s, err
		}
	}
	return tmuxProgram{}, fleet.TmuxSession{}, fleet.Errorf(fleet.ErrNotFound, "there is no tmux session with the id %.64q; list them again", id)
}

// tmuxClient returns the command that shows a session of the user's. It joins the session's group, so that it has
// a current window and options of its own, and its size counts only while no other client is attached.
func (m *Manager) tmuxClient(ctx context.Context, id string) (fleet.TmuxSession, []string, error) {
	tmux, s, err := m.tmuxSession(ctx, id)
	if err != nil {
		return s, nil, err
	}
	window, err := tmux.run(ctx, "display-message", "-p", "-t", tmuxTarget(s)+":", "#{window_id}")
	if err != nil {
		return s, nil, fleet.Errorf(fleet.ErrConflict, "%v", err)
	}
	name := viewPrefix + fleet.NewID()[:6]
	view := "=" + name + ":"
	return s, tmux.line(append([]string{"-u", "-N", "-T", "RGB,sync,clipboard,title"}, sequence(
		[]string{"new-session", "-E", "-f", "ignore-size", "-t", tmuxTarget(s), "-s", name},
		[]string{"set-option", "-t", view, "destroy-unattached", "on"},
		[]string{"set-option", "-t", view, "detach-on-destroy", "on"},
		[]string{"set-option", "-t", view, "mouse", "on"},
		[]string{"select-window", "-t", view + window},
	)...)...), nil
}

// EndTmuxSession ends a session of the user's.
func (m *Manager) EndTmuxSession(ctx context.Context, id string) error {
	tmux, s, err := m.tmuxSession(ctx, id)
	if err != nil {
		return err
	}
	_ = m.End(s.TerminalID) // if there is one, it would keep the windows alive
	if _, err := tmux.run(ctx, "kill-session", "-t", tmuxTarget(s)); err != nil {
		return fleet.Errorf(fleet.ErrConflict, "%v", err)
	}
	return nil
}
