package worktree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
)

const (
	// A made-up name ends in this much of the id, so that two Nodes given the same prompt do not push to one branch.
	suffixLength = 4
	maxSlug      = 32
	askTimeout   = 8 * time.Second
)

// branch is a local branch, or what was last fetched of a remote's.
type branch struct {
	fleet.Branch
	remote string // empty if it is local
}

// branches lists the repository's branches, the latest first, and chooses its main remote.
func (t *Tree) branches(ctx context.Context) (known []branch, err error) {
	remotes, err := t.remotes(ctx)
	if err != nil {
		return nil, err
	}
	if t.Remote = "origin"; !slices.Contains(remotes, t.Remote) {
		t.Remote = cmp.Or(remotes...)
	}
	out, err := t.repo.Line(ctx, "for-each-ref", "--sort=-committerdate", "--format=%(committerdate:unix) %(refname)", "refs/heads", "refs/remotes")
	for line := range strings.SplitSeq(out, "\n") {
		date, ref, _ := strings.Cut(line, " ")
		seconds, _ := strconv.ParseInt(date, 10, 64)
		b, found := branch{Branch: fleet.Branch{CommittedAt: time.Unix(min(seconds, 1<<36), 0).UTC()}}, false
		b.Name, found = strings.CutPrefix(ref, heads)
		for i := 0; i < len(remotes) && !found; i++ {
			b.remote = remotes[i]
			b.Name, found = strings.CutPrefix(ref, "refs/remotes/"+b.remote+"/")
		}
		if found && b.Name != "HEAD" {
			known = append(known, b)
		}
	}
	return known, err
}

func (t *Tree) remotes(ctx context.Context) ([]string, error) {
	out, err := t.repo.Line(ctx, "remote")
	return strings.Fields(out), err
}

// Branches lists the bases that a worktree of the folder source could have. base is the workspace's, if it has one.
func (m *Manager) Branches(ctx context.Context, source, base string) *fleet.BranchList {
	list := &fleet.BranchList{Items: []fleet.Branch{}}
	t, err := m.locate(ctx, source)
	var known []branch
	if err == nil {
		known, err = t.branches(ctx)
	}
	if err == nil && len(known) == 0 {
		err = t.errNoCommits()
	}
	if err != nil {
		list.Problem = err.Error()
		return list
	}
	main := t.Remote
	if t.chooseBase(ctx, base, known) == nil {
		list.Default = cmp.Or(base, t.Base)
	}
	seen := map[string]bool{}
	for _, b := range known {
		if b.remote != "" && b.remote != main {
			b.Name = b.remote + "/" + b.Name
		}
		switch {
		case seen[b.Name]:
		case b.Name == list.Default:
			list.Items = slices.Insert(list.Items, 0, b.Branch)
		default:
			list.Items = append(list.Items, b.Branch)
		}
		seen[b.Name] = true
	}
	if list.Truncated = len(list.Items) > fleet.MaxBranches; list.Truncated {
		list.Items = list.Items[:fleet.MaxBranches]
	}
	return list
}

// chooseBase sets the base and its remote. want may be "", "main", "origin/main" or "refs/heads/main".
func (t *Tree) chooseBase(ctx context.Context, want string, known []branch) (err error) {
	if t.Base = strings.TrimPrefix(strings.TrimSpace(want), heads); t.Base == "" {
		if t.Base, err = t.defaultBase(ctx, known); err != nil {
			return err
		}
	}
	remotes, err := t.remotes(ctx)
	if err != nil {
		return err
	}
	remote, rest, _ := strings.Cut(strings.TrimPrefix(t.Base, "refs/remotes/"), "/")
	if rest != "" && slices.Contains(remotes, remote) && !slices.ContainsFunc(known, func(b branch) bool { return b.Name == t.Base }) {
		t.Remote, t.Base = remote, rest
	} else if own, _ := t.repo.Line(ctx, "config", "--get", "branch."+t.Base+".remote"); slices.Contains(remotes, own) {
		t.Remote = own
	}
	return t.checkBranchName(ctx, t.Base)
}

func (t *Tree) defaultBase(ctx context.Context, known []branch) (string, error) {
	has := func(name string) bool {
		return slices.ContainsFunc(known, func(b branch) bool { return b.Name == name })
	}
	if t.Remote != "" {
		noted, _ := t.repo.Line(ctx, "symbolic-ref", "-q", t.tracking("HEAD")) // only a clone has it
		if name := strings.TrimPrefix(noted, t.tracking("")); has(name) {
			return name, nil
		}
		limited, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		said, _ := t.repo.Line(limited, "ls-remote", "--symref", "--", t.Remote, "HEAD") // the fetch reports a remote that is away
		if rest, ok := strings.CutPrefix(said, "ref: "+heads); ok && strings.Contains(rest, "\n") {
			name, _, _ := strings.Cut(rest, "\t")
			return name, nil
		}
	}
	if len(known) == 0 {
		return "", t.errNoCommits()
	}
	out, _ := t.repo.Line(ctx, "symbolic-ref", "-q", "HEAD") // empty if it is detached
	usual, _ := t.repo.Line(ctx, "config", "--get", "init.defaultBranch")
	for _, name := range []string{strings.TrimPrefix(out, heads), usual, "main", "master", "trunk"} {
		if has(name) {
			return name, nil
		}
	}
	var names []string
	for _, b := range known {
		if !slices.Contains(names, b.Name) && !t.m.ownsBranch(t.CommonDir, b.Name) {
			names = append(names, b.Name)
		}
	}
	if len(names) != 1 {
		return "", fleet.Errorf(fleet.ErrConflict, "the checkout at %q is on no branch, and its repository has no evident default; name a base", t.SourceTop)
	}
	return names[0], nil
}

func (m *Manager) ownsBranch(commonDir, name string) bool {
	return slices.ContainsFunc(m.all(), func(r Record) bool { return r.CommonDir == commonDir && r.Branch == name })
}

func (t *Tree) checkBranchName(ctx context.Context, name string) error {
	invalid := fleet.Errorf(fleet.ErrInvalid, "%q cannot be the name of a branch; use letters, digits, - and /, and begin with a letter", name)
	if len(name) > fleet.MaxBranchBytes || strings.HasPrefix(name, "-") || strings.HasPrefix(name, "refs/") ||
		name == "HEAD" || name == "@" || strings.ContainsFunc(name, unicode.IsControl) {
		return invalid
	}
	err := t.repo.Run(ctx, "check-ref-format", heads+name)
	if git.Exited(err, 1) {
		return invalid
	}
	return err
}

// chooseNames sets the branch and the folder, which are both new.
func (t *Tree) chooseNames(ctx context.Context, want string, known []branch) error {
	clash := func(name string) string {
		for _, b := range known {
			// Refs are files, on a disk that may ignore case.
			if x, y := strings.ToLower(b.Name)+"/", strings.ToLower(name)+"/"; strings.HasPrefix(x, y) || strings.HasPrefix(y, x) {
				return b.Name
			}
		}
		return ""
	}
	if want = strings.TrimPrefix(strings.TrimSpace(want), heads); want != "" {
		if err := t.checkBranchName(ctx, want); err != nil {
			return err
		}
		if other := clash(want); other != "" {
			return fleet.Errorf(fleet.ErrConflict, "there is already a branch %q; choose another name, or give that one as the base to start from it", other)
		}
	}
	if err := os.MkdirAll(t.m.cfg.Dir, 0o700); err != nil {
		return errNoFolder(err)
	}
	dir, err := filepath.EvalSymlinks(t.m.cfg.Dir)
	if err != nil {
		return errNoFolder(err)
	}
	dir = filepath.Join(dir, slug(filepath.Base(t.SourceTop), "repository"))
	if reserved := filepath.Base(dir); len(reserved) <= 4 && slices.Contains([]string{"aux", "com", "con", "lpt", "nul", "prn"}, strings.TrimRight(reserved, "0123456789")) {
		dir += "-repository" // the name of a device on Windows
	}
	for n := suffixLength; n <= len(t.ID); n++ {
		word := slug(cmp.Or(want, t.Name), "work") + "-" + t.ID[:n]
		t.Top, t.Branch = filepath.Join(dir, word), cmp.Or(want, "fleet/"+word)
		if want == "" && clash(t.Branch) != "" {
			t.Branch = "fleet-" + word // beside a branch that is named just "fleet"
		}
		if clash(t.Branch) == "" && !exists(t.Top) && !slices.ContainsFunc(t.m.all(), func(r Record) bool { return r.Top == t.Top }) {
			t.Name = cmp.Or(t.Name, t.Branch)
			return nil
		}
	}
	return fleet.Errorf(fleet.ErrConflict, "the folder %q or the branch %q is in the way; choose another name", t.Top, t.Branch)
}

// slug returns the first words of a text in lower-case ASCII, joined by hyphens, or fallback if it has none.
func slug(text, fallback string) string {
	plain := strings.Map(func(r rune) rune {
		switch r = unicode.ToLower(r); {
		case unicode.Is(unicode.Mn, r) || r == '\'' || r == '’':
			return -1
		case 'a' <= r && r <= 'z' || '0' <= r && r <= '9':
			return r
		}
		return ' '
	}, norm.NFD.String(text))
	words := strings.Join(strings.Fields(plain), "-")
	if len(words) > maxSlug {
		if end := strings.LastIndexByte(words[:maxSlug+1], '-'); end > 0 {
			return words[:end]
		}
		return words[:maxSlug]
	}
	return cmp.Or(words, fallback)
}
