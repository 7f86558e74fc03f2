package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// renameLimit bounds git's search for renames, which compares each deleted file with each added one. With 1,000 of each, its default, that takes a second.
const renameLimit = "-l400"

// comparison is the list of files that differ between two states of a worktree. It does not change once it is made.
type comparison struct {
	id       string
	from, to string // trees or commits
	totals   fleet.ChangePage
	files    []fleet.ChangedFile
}

// compare compares a revision with an earlier one, or with where it left its base.
func (t *Tree) compare(ctx context.Context, revision, since string, keep []string) (*comparison, error) {
	if c := t.m.comparisons.find(t.ID, revision, since); c != nil {
		return c, nil
	}
	p, err := t.pinned(ctx, revision, keep)
	if err != nil {
		return nil, err
	}
	var earlier pin
	if since != "" {
		if earlier, err = t.pinned(ctx, since, keep); err != nil {
			return nil, err
		}
	}
	if c := t.m.comparisons.find(t.ID, p.revision, earlier.revision); c != nil {
		return c, nil
	}
	c := &comparison{id: t.ID, from: p.fork, to: p.tree, totals: fleet.ChangePage{Revision: p.revision, MergeBase: p.fork, Since: earlier.revision}}
	if since != "" {
		if c.from, err = t.carriedForward(ctx, earlier, p); err != nil {
			return nil, err
		}
	}
	var uncommitted []string
	var wait sync.WaitGroup
	var errUncommitted error
	wait.Go(func() { uncommitted, errUncommitted = t.changed(ctx, p.head, p.tree) })
	// This runs in the placement's checkout, so the agent's .gitattributes cannot pass text off as binary.
	items, err := t.repo.Items(ctx, "-c", fmt.Sprint("core.bigFileThreshold=", fleet.MaxDiffFileBytes),
		"diff-tree", "-r", "-z", "--raw", "--numstat", "-M", renameLimit, "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", c.from, c.to)
	wait.Wait()
	if err = errors.Join(err, errUncommitted); err != nil {
		return nil, err
	}
	stages := map[string]fleet.ChangeStage{}
	for _, name := range uncommitted {
		stages[name] = fleet.StageUncommitted
	}
	for name := range p.untracked() {
		stages[name] = fleet.StageUntracked
	}
	if err := c.read(items, stages); err != nil {
		return nil, err
	}
	t.m.comparisons.add(c)
	return c, nil
}

// carriedForward returns the tree of an earlier revision, with whatever of the base a later one has taken in since,
// so that this does not show as the agent's. Where the two conflict it has git's markers, and the diff shows how they were resolved.
func (t *Tree) carriedForward(ctx context.Context, earlier, later pin) (string, error) {
	if earlier.fork == later.fork {
		return earlier.tree, nil
	}
	items, err := t.repo.Items(ctx, "merge-tree", "--write-tree", "--name-only", "-z", "--allow-unrelated-histories", earlier.commit, later.fork)
	if len(items) == 0 || err != nil && !git.Exited(err, 1) {
		return "", err
	}
	return items[0], nil
}

// rawChange is one record of git's raw diff format.
type rawChange struct {
	oldMode, mode, oldBlob, blob string // empty on the side that lacks the file
	status                       byte
	oldPath, path                string // oldPath is set for a rename
}

// readRaw reads the raw records at the start of items, and returns what follows them.
func readRaw(items []string) (changes []rawChange, rest []string) {
	for len(items) >= 2 && strings.HasPrefix(items[0], ":") {
		fields := strings.Fields(items[0][1:])
		change := rawChange{
			oldMode: nonZero(fields[0]), mode: nonZero(fields[1]), oldBlob: nonZero(fields[2]), blob: nonZero(fields[3]), status: fields[4][0], path: items[1],
		}
		if items = items[2:]; change.status == 'R' {
			change.oldPath, change.path, items = change.path, items[0], items[1:]
		}
		changes = append(changes, change)
	}
	return changes, items
}

// nonZero returns "" for the zeros that git writes for no mode or no object.
func nonZero(field string) string {
	if strings.Trim(field, "0") == "" {
		return ""
	}
	return field
}

// read takes in the raw records of diff-tree, and then its counts, which are in the same order.
func (c *comparison) read(items []string, stages map[string]fleet.ChangeStage) error {
	changes, counts := readRaw(items)
	statuses := map[byte]fleet.ChangeStatus{'A': fleet.FileAdded, 'D': fleet.FileDeleted, 'R': fleet.FileRenamed, 'M': fleet.FileModified, 'T': fleet.FileModified}
	for _, change := range changes {
		if len(counts) == 0 {
			return fleet.Errorf(fleet.ErrInternal, "git diff-tree counted no lines for %q", change.path)
		}
		added, rest, _ := strings.Cut(counts[0], "\t")
		deleted, name, _ := strings.Cut(rest, "\t")
		if counts = counts[1:]; name == "" { // the two names of a rename follow
			counts = counts[min(2, len(counts)):]
		}
		file := fleet.ChangedFile{
			Path: spell(change.path), OldPath: spell(change.oldPath), Status: statuses[change.status], Stage: fleet.StageCommitted, Binary: added == "-",
			Mode: change.mode, OldMode: change.oldMode, Blob: change.blob, OldBlob: change.oldBlob,
		}
		if stage, ok := stages[change.path]; ok {
			file.Stage = stage
		} else if stages[change.oldPath] != "" {
			file.Stage = fleet.StageUncommitted
		}
		file.Additions, _ = strconv.Atoi(added) // none for a binary
		file.Deletions, _ = strconv.Atoi(deleted)
		c.totals.Files++
		c.totals.Additions += file.Additions
		c.totals.Deletions += file.Deletions
		if len(c.files) < fleet.MaxChangedFiles {
			c.files = append(c.files, file)
		}
	}
	c.totals.Omitted = c.totals.Files - len(c.files)
	return nil
}

// spell returns a name as JSON can carry it. No two names are spelled alike.
func spell(name string) string {
	if utf8.ValidString(name) && !strings.HasPrefix(name, `"`) {
		return name
	}
	return strconv.Quote(name)
}

func (c *comparison) page(req wire.ListChanges) *fleet.ChangePage {
	page, size := c.totals, 0
	for _, file := range c.files[min(max(req.Offset, 0), len(c.files)):] {
		if len(page.Items) >= req.Limit || size >= fleet.MaxPageBytes {
			break
		}
		page.Items, size = append(page.Items, file), size+len(file.Path)+len(file.OldPath)+250
	}
	return &page
}

// file finds a changed file by its name, or else by the name that it had.
func (c *comparison) file(path string) (fleet.ChangedFile, error) {
	i := slices.IndexFunc(c.files, func(f fleet.ChangedFile) bool { return f.Path == path })
	if i < 0 && path != "" {
		i = slices.IndexFunc(c.files, func(f fleet.ChangedFile) bool { return f.OldPath == path })
	}
	if i < 0 {
		return fleet.ChangedFile{}, fleet.Errorf(fleet.ErrNotFound, "%.200q is not among the changed files; name one as the diff lists it, from the repository's root", path)
	}
	return c.files[i], nil
}

// A reader asks for one file after another, so the latest comparisons are held for a while.
const (
	heldComparisons = 4
	comparisonLife  = 2 * time.Minute
)

type comparisons struct {
	mu   sync.Mutex
	held []*comparison
}

func (cs *comparisons) find(id, revision, since string) *comparison {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.held {
		if c.id == id && c.totals.Revision == revision && c.totals.Since == since {
			return c
		}
	}
	return nil
}

func (cs *comparisons) add(c *comparison) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.held = slices.Insert(slices.Delete(cs.held, min(len(cs.held), heldComparisons-1), len(cs.held)), 0, c)
	id, revision := c.id, c.totals.Revision // the timer must not hold the files
	time.AfterFunc(comparisonLife, func() { cs.forget(id, revision) })
}

func (cs *comparisons) forget(id, revision string) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.held = slices.DeleteFunc(cs.held, func(c *comparison) bool { return c.id == id && c.totals.Revision == revision })
}
