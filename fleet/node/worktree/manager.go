// Package worktree makes, reads, syncs and archives the git worktrees of a Node.
//
// A request names a worktree by its id. All else comes from a record in the Node's data
// folder, never from the checkout, in which an agent may have rewritten anything.
package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentfleet/agentfleet/enroll/private"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// Config configures a [Manager].
type Config struct {
	Dir      string   // holds the checkouts
	StateDir string   // holds the records; no agent may work there
	Env      []string // git's environment; this process's if nil
	// Permit, if set, fails for a placement's folder that may not be used, and so neither may its worktrees.
	Permit func(source string) error
	Logger *slog.Logger
}

// Manager has the worktrees of one Node. It is safe for concurrent use.
type Manager struct {
	cfg      Config
	statuses atomic.Int64 // how many have been begun
	gitFits  atomic.Bool

	comparisons comparisons

	mu      sync.Mutex
	records map[string]Record
	locks   map[string]chan struct{} // by common git dir; each holds a token while an operation runs
}

// Record is what a Node remembers of a worktree. Its paths are real ones.
type Record struct {
	ID          string    `json:"id"`
	Name        string    `json:"name"`
	PlacementID string    `json:"placementId"`
	CreatedAt   time.Time `json:"createdAt"`

	Placed    string `json:"placed"`       // Source, as the Host spells it
	Source    string `json:"source"`       // the placement's folder
	SourceTop string `json:"sourceTop"`    // the top of the checkout that it is in
	SourceGit string `json:"sourceGitDir"` // that checkout's git dir
	CommonDir string `json:"commonDir"`    // the repository
	Top       string `json:"top"`          // the top of the worktree
	GitDir    string `json:"gitDir"`
	Prefix    string `json:"prefix,omitempty"` // Source from SourceTop, with slashes

	Branch string   `json:"branch"`
	Base   string   `json:"base"`
	Remote string   `json:"remote,omitempty"` // the one that the base is fetched from
	Start  string   `json:"start"`            // the commit that it was made at
	Copied []string `json:"copied,omitempty"` // from Top, with slashes

	Sums map[string]string `json:"sums,omitempty"` // of the copied files, as they were copied

	Fetched string `json:"fetched,omitempty"` // the notice of the last fetch
	Notice  string `json:"notice,omitempty"`  // and any other

	Phase    phase    `json:"phase,omitempty"`
	Move     *move    `json:"move,omitempty"`
	Last     *remains `json:"last,omitempty"`
	SavedRef string   `json:"savedRef,omitempty"`
}

// phase is stored before the step that it names, so that one which a crash cut short can be finished or undone.
type phase string

const (
	creating  phase = "creating"
	ready     phase = ""
	removing  phase = "removing" // its folder is being moved aside, and looked at once more
	deleting  phase = "deleting"
	archived  phase = "archived"
	restoring phase = "restoring"
)

// Path returns the folder in which agents work.
func (r Record) Path() string { return filepath.Join(r.Top, filepath.FromSlash(r.Prefix)) }

// Open reads the records that there are. It runs no git and makes no folder.
func Open(cfg Config) (*Manager, error) {
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	m := &Manager{cfg: cfg, records: map[string]Record{}, locks: map[string]chan struct{}{}}
	files, err := os.ReadDir(cfg.StateDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the records of worktrees: %w", err)
	}
	for _, file := range files {
		path := filepath.Join(cfg.StateDir, file.Name())
		if strings.HasPrefix(file.Name(), scratchPrefix) {
			_ = os.RemoveAll(path) // the next start tries again
		}
		id, ok := strings.CutSuffix(file.Name(), ".json")
		if !ok {
			continue
		}
		var r Record
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &r)
		}
		if err != nil || r.ID != id {
			cfg.Logger.Warn("the record of a worktree cannot be read; its folder is left alone", "file", path, "err", err)
			continue
		}
		m.records[id] = r
	}
	return m, nil
}

// Records returns the records of the worktrees that can be worked in, by id.
func (m *Manager) Records() []Record {
	return slices.DeleteFunc(m.all(), func(r Record) bool { return r.Phase != ready })
}

// List returns a page of the worktrees in any state whose ids come after one.
func (m *Manager) List(after string) (held []wire.HeldWorktree) {
	for _, r := range m.all() {
		if r.ID > after && len(held) < fleet.MaxPageSize {
			held = append(held, wire.HeldWorktree{ID: r.ID, Archived: r.Phase == archived})
		}
	}
	return held
}

func (m *Manager) all() []Record {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.records), func(a, b Record) int { return strings.Compare(a.ID, b.ID) })
}

func (m *Manager) record(id string) (Record, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r, ok := m.records[id]
	return r, ok
}

func (m *Manager) save(r Record) error {
	text, _ := json.MarshalIndent(r, "", "  ") // plain data
	err := private.Dir(m.cfg.StateDir)
	if err == nil {
		err = private.WriteFile(filepath.Join(m.cfg.StateDir, r.ID+".json"), text)
	}
	if err != nil {
		return fleet.Errorf(fleet.ErrUnavailable, "the worktree's record cannot be saved (%v); if the disk is full, free some space", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.records[r.ID] = r
	return nil
}

func (m *Manager) forget(id string) error {
	if err := os.Remove(filepath.Join(m.cfg.StateDir, id+".json")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.records, id)
	return nil
}

// lock waits until no other operation runs in a repository.
func (m *Manager) lock(ctx context.Context, commonDir string) (unlock func(), err error) {
	m.mu.Lock()
	token := m.locks[commonDir]
	if token == nil {
		token = make(chan struct{}, 1)
		m.locks[commonDir] = token
	}
	m.mu.Unlock()
	select {
	case token <- struct{}{}:
		return func() { <-token }, nil
	case <-ctx.Done():
		return nil, fleet.Errorf(fleet.ErrConflict, "another operation is still running in this repository; try again when it is done")
	}
}

const scratchPrefix = "scratch-"

// scratch makes a folder for temporary files, which a crash leaves only until the next start.
func (m *Manager) scratch() (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp(m.cfg.StateDir, scratchPrefix)
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// checkGit fails unless git has merge-tree --write-tree.
func (m *Manager) checkGit(ctx context.Context) error {
	if m.gitFits.Load() {
		return nil
	}
	version, err := git.Git{Env: m.cfg.Env}.Line(ctx, "version")
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < 38 {
		return fleet.Errorf(fleet.ErrUnsupported, "worktrees need git 2.38 or later, and this is %q; update git", version)
	}
	m.gitFits.Store(true)
	return nil
}
