// Package terminal runs a Node's terminals.
//
// A terminal's program writes to a screen that is kept here, so it runs with or without
// viewers, and each new viewer is sent a drawing of that screen. With tmux, each terminal
// lives in a tmux server of its own, of which the Node is a client in control mode: viewers
// get the program's own output, not tmux's picture of it, and the terminal outlives the Node.
package terminal

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// How long a terminal whose program has ended waits for somebody to look.
const (
	keepSucceeded = 10 * time.Second
	keepFailed    = 24 * time.Hour
)

// Config configures a [Manager]. Dir and UploadDir are required.
type Config struct {
	// Dir is a private folder for what outlives the Manager.
	Dir string
	// UploadDir is a folder for uploads, which is made private.
	UploadDir string
	// Env is the terminals' environment. Its SHELL names the shell.
	Env []string
	// Tmux is the tmux program. If it is empty, missing or older than 3.2, terminals end with the Manager and no session is found.
	Tmux string
	// TmuxSocket is that of the server whose sessions are found: by default, the user's own.
	TmuxSocket string
	// Permit, if set, says why there may be no terminal in a folder. It also applies to those from before.
	Permit func(folder string) error
	Logger *slog.Logger
}

// Manager holds the terminals of one Node. It is safe for concurrent use.
type Manager struct {
	cfg     Config
	tmux    func() (tmuxProgram, error)
	workers sync.WaitGroup
	uploads uploads

	opening sync.Mutex // also keeps Close from missing a terminal
	closed  bool

	mu        sync.Mutex // taken after a terminal's
	terminals map[string]*terminal
	version   int64
	changed   chan struct{}
}

// New takes up the terminals that an earlier Manager left in tmux. ctx bounds only that.
func New(ctx context.Context, cfg Config) *Manager {
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	if cfg.Permit == nil {
		cfg.Permit = func(string) error { return nil }
	}
	cfg.Env = environment(cfg.Env)
	m := &Manager{cfg: cfg, terminals: map[string]*terminal{}, changed: make(chan struct{}), uploads: uploads{dir: cfg.UploadDir}}
	m.tmux = findTmux(cfg)
	m.uploads.sweep()
	m.adoptAll(ctx)
	return m
}

// Close ends the terminals that tmux does not hold, and leaves the others running.
func (m *Manager) Close() {
	m.opening.Lock()
	defer m.opening.Unlock()
	m.closed = true
	for _, t := range m.all() {
		m.workers.Go(t.leave)
	}
	m.workers.Wait()
	m.uploads.close()
}

func (m *Manager) all() []*terminal {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.terminals))
}

func (m *Manager) find(id string) (*terminal, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if t := m.terminals[id]; t != nil {
		return t, nil
	}
	return nil, fleet.Errorf(fleet.ErrNotFound, "the terminal has been closed")
}

// update makes a change to the list, and wakes those who watch it.
func (m *Manager) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	m.version++
	close(m.changed)
	m.changed = make(chan struct{})
}

// List returns the terminals, oldest first, the list's version, and a channel that is closed when there is a later one.
func (m *Manager) List() (list []fleet.Terminal, version int64, changed <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range m.terminals {
		list = append(list, t.listed)
	}
	slices.SortFunc(list, func(a, b fleet.Terminal) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return list, m.version, m.changed
}

// Spec describes a terminal to open.
type Spec struct {
	fleet.TerminalRequest
	ID     string
	Folder string
	// Command is an agent's CLI, which runs in place of the shell.
	Command []string
}

// Open opens a terminal and returns its id. That is another's if the same session or tmux session is open already.
func (m *Manager) Open(ctx context.Context, spec Spec) (id string, err error) {
	m.opening.Lock()
	defer m.opening.Unlock()
	list, _, _ := m.List()
	live := 0
	for _, t := range list {
		if t.ID == spec.ID || !t.Ended && t.SessionID+t.TmuxSession != "" && t.SessionID == spec.SessionID && t.TmuxSession == spec.TmuxSession {
			return t.ID, nil
		} else if !t.Ended {
			live++
		}
	}
	switch {
	case m.closed:
		return "", fleet.Errorf(fleet.ErrNodeOffline, "it is shutting down; try again when it is back")
	case !validID(spec.ID) || !validColour(spec.Foreground) || !validColour(spec.Background):
		return "", fleet.Errorf(fleet.ErrInvalid, "a terminal's id must be lower-case letters and digits, and its colours #rrggbb")
	case live >= fleet.MaxTerminals:
		return "", fleet.Errorf(fleet.ErrNodeFull, "%d terminals are open, which is the most there can be; close one", live)
	case len(list)-live >= fleet.MaxTerminals:
		_ = m.End(list[slices.IndexFunc(list, func(t fleet.Terminal) bool { return t.Ended })].ID) // or it has just gone
	}
	t, err := m.start(ctx, spec)
	if err != nil {
		return "", err
	}
	m.run(t)
	return spec.ID, nil
}

func validID(id string) bool {
	return id != "" && len(id) <= 32 && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

func validColour(c string) bool {
	return c == "" || len(c) == len("#rrggbb") && c[0] == '#' && strings.Trim(c[1:], "0123456789abcdefABCDEF") == ""
}

func (m *Manager) start(ctx context.Context, spec Spec) (_ *terminal, err error) {
	info := fleet.Terminal{
		ID: spec.ID, PlacementID: spec.PlacementID, WorktreeID: spec.WorktreeID, SessionID: spec.SessionID, LocalPath: spec.Folder,
		Kind: fleet.AgentTerminal, Agent: spec.Agent, Name: spec.Name, CreatedAt: time.Now(),
	}
	command := spec.Command
	switch {
	case spec.TmuxSession != "":
		var session fleet.TmuxSession
		if session, command, err = m.tmuxClient(ctx, spec.TmuxSession); err != nil {
			return nil, err
		}
		info.Kind, info.Program, info.LocalPath = fleet.TmuxTerminal, session.Name, session.LocalPath
		info.TmuxSession, info.AttachCommand, spec.Folder = session.ID, session.AttachCommand, "/"
	case len(command) == 0:
		info.Kind, command = fleet.ShellTerminal, loginShell(m.cfg.Env)
	}
	if info.Kind != fleet.TmuxTerminal {
		if err := m.cfg.Permit(spec.Folder); err != nil {
			return nil, err
		}
		info.Program = filepath.Base(command[0])
	}
	size := fleet.TerminalSize{Cols: cmp.Or(spec.Cols, 80), Rows: cmp.Or(spec.Rows, 24)}.Bounded()
	t := newTerminal(m, info, size)
	t.screen.Foreground, t.screen.Background = spec.Foreground, spec.Background
	if tmux, err := m.tmux(); err == nil && info.Kind != fleet.TmuxTerminal {
		if err = t.startInTmux(ctx, tmux, command, size); err == nil {
			return t, nil
		}
		m.cfg.Logger.Warn("tmux did not start, so this terminal will end with the Node", "err", err)
	}
	if t.program, err = startPTY(command, spec.Folder, m.cfg.Env, size); err != nil {
		return nil, fleet.Errorf(fleet.ErrConflict, "%s did not start in a terminal: %v", info.Program, err)
	}
	return t, nil
}

// run lists a terminal whose program has started.
func (m *Manager) run(t *terminal) {
	m.update(func() { t.listed, m.terminals[t.info.ID] = t.info, t })
	m.workers.Go(t.feed)
	m.workers.Go(func() { t.finish(t.program.run(t)) })
}

// Rename names a terminal.
func (m *Manager) Rename(id, name string) error {
	t, err := m.find(id)
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	renamed := t.info
	if renamed.Name = name; renamed.Durable && !renamed.Ended {
		if err := m.save(renamed); err != nil {
			return fleet.Errorf(fleet.ErrConflict, "the name cannot be saved: %v", err)
		}
	}
	t.info = renamed
	t.publish()
	return nil
}

// End ends a terminal and its processes, or detaches it from a tmux session of the user's.
func (m *Manager) End(id string) error {
	t, err := m.find(id)
	if err == nil {
		t.end()
	}
	return err
}

func (m *Manager) path(id, extension string) string { return filepath.Join(m.cfg.Dir, id+extension) }

// forget removes the files of a terminal that tmux held.
func (m *Manager) forget(id string) {
	for _, extension := range []string{socketFile, exitFile, recordFile} {
		if err := os.Remove(m.path(id, extension)); err != nil && !errors.Is(err, os.ErrNotExist) {
			m.cfg.Logger.Warn("cannot remove a terminal's file", "err", err)
		}
	}
}
