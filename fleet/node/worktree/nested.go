package worktree

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
)

// No tree of the worktree's can hold the repositories inside it, and no git may run in one that an agent made.
// So they are saved whole, as one tar file in a commit of their own.
const (
	nestedFile     = "nested.tar"
	nestedSuffix   = "-nested" // of its ref, after that of the rest of the work
	maxNestedBytes = 1 << 30

	inFiles   = "files"   // the folder in the tar file for what was in the worktree,
	inModules = "modules" // and that for the git dirs of its submodules
)

// nested is what a worktree holds besides its own repository.
type nested struct {
	work    []string // the places that have work of their own
	roots   []string // what is to be saved, from the top of the worktree
	modules bool     // a submodule has work, so all are saved with their git dirs
	ignored []string // in submodules
}

// findNested looks at the repositories inside the worktree, but for clones in ignored folders, as package managers make.
func (t *Tree) findNested(ctx context.Context, s Snapshot, ignored []string) (n nested, err error) {
	unpushed, err := t.unpushedModules(ctx)
	if err != nil {
		return n, err
	}
	var submodules []string
	if isFolder(t.Top) {
		if submodules, err = t.lookInside(ctx, &n, "", t.git, unpushed); err != nil {
			return n, err
		}
		skip := map[string]bool{}
		for _, name := range slices.Concat(ignored, n.ignored) {
			skip[name] = true
		}
		for _, name := range s.Nested {
			skip[name+"/"] = true
		}
		n.work, n.roots = append(n.work, s.Nested...), slices.Clone(s.Nested)
		for _, dir := range t.worktreesInside() { // agents make theirs in ignored folders
			if slices.ContainsFunc(ignored, func(name string) bool { return strings.HasPrefix(dir+"/", name) }) {
				n.work, n.roots = append(n.work, dir), append(n.roots, dir)
			}
		}
		found, err := t.repositoriesIn(".", skip)
		if err != nil {
			return n, err
		}
		for _, dir := range found {
			if inSubmodule := slices.ContainsFunc(submodules, func(top string) bool { return strings.HasPrefix(dir+"/", top+"/") }); !inSubmodule {
				n.work, n.roots = append(n.work, dir), append(n.roots, dir) // it is in the place of tracked files, where git shows nothing of it
			} else if t.moduleOf(dir) == "" {
				n.work, n.modules = append(n.work, dir), true
			}
		}
	}
	for gitDir := range unpushed { // those that are no longer checked out
		name, _ := filepath.Rel(t.modulesDir(), gitDir) // it is below
		n.work, n.modules = append(n.work, filepath.ToSlash(name)), true
	}
	if n.modules {
		n.roots, n.ignored = append(n.roots, submodules...), nil
	}
	slices.Sort(n.work)
	n.work = slices.Compact(n.work)
	return n, nil
}

// worktreesInside lists the repository's other worktrees that are within this one.
func (t *Tree) worktreesInside() (dirs []string) {
	all, _ := os.ReadDir(filepath.Join(t.CommonDir, "worktrees")) // it has at least this one
	for _, entry := range all {
		gitDir := filepath.Join(t.CommonDir, "worktrees", entry.Name())
		text, _ := os.ReadFile(filepath.Join(gitDir, "gitdir")) // unread, it names nothing inside
		dir, err := filepath.Rel(t.home(), filepath.Dir(pointee(gitDir, string(text))))
		if dir = filepath.ToSlash(dir); err == nil && dir != "." && filepath.IsLocal(dir) && t.hasFolder(map[string]bool{".": true}, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// lookInside notes the work in a checkout's submodules, and theirs. It returns its own, and takes those that it meets out of unpushed.
func (t *Tree) lookInside(ctx context.Context, n *nested, prefix string, checkout git.Git, unpushed map[string]bool) (dirs []string, err error) {
	links, err := gitlinks(ctx, checkout)
	for _, link := range links {
		dir := path.Join(prefix, link)
		if inside, _ := os.ReadDir(t.onDisk(dir)); len(inside) == 0 || !isFolder(t.onDisk(dir)) {
			continue
		}
		dirs = append(dirs, dir)
		module := t.inside(t.onDisk(dir), t.moduleOf(dir))
		if module.GitDir == "" || unpushed[module.GitDir] || isDirty(ctx, module) {
			n.work, n.modules = append(n.work, dir), true
		}
		if delete(unpushed, module.GitDir); module.GitDir == "" {
			continue
		}
		ignored, err := listIgnored(ctx, module)
		if err == nil {
			_, err = t.lookInside(ctx, n, dir, module, unpushed)
		}
		if err != nil {
			return nil, err
		}
		for _, name := range ignored {
			n.ignored = append(n.ignored, dir+"/"+name)
		}
	}
	return dirs, err
}

// isDirty reports whether a checkout has staged, modified or untracked files. One that cannot be read may have.
func isDirty(ctx context.Context, checkout git.Git) bool {
	out, err := checkout.Output(ctx, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty")
	return err != nil || len(out) > 0
}

func listIgnored(ctx context.Context, checkout git.Git) ([]string, error) {
	items, err := checkout.Items(ctx, "status", "-z", "--porcelain", "--no-renames", "--untracked-files=normal", "--ignored=matching", "--ignore-submodules=all")
	var ignored []string
	for _, item := range items {
		if name, ok := strings.CutPrefix(item, "!! "); ok {
			ignored = append(ignored, name)
		}
	}
	return ignored, err
}

// unpushedModules returns the git dirs of the submodules that have a commit or a stash that no remote has.
func (t *Tree) unpushedModules(ctx context.Context) (map[string]bool, error) {
	unpushed := map[string]bool{}
	if !t.registered() || !isFolder(t.modulesDir()) {
		return unpushed, nil
	}
	return unpushed, filepath.WalkDir(t.modulesDir(), func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !exists(filepath.Join(dir, "HEAD")) || !exists(filepath.Join(dir, "config")) {
			return err
		}
		if hasOwnCommits(ctx, git.Git{Dir: dir, GitDir: dir, Env: t.m.cfg.Env}) {
			unpushed[dir] = true
		}
		return nil
	})
}

// hasOwnCommits reports whether a clone has a commit that its remote lacks. One that cannot be read may have.
func hasOwnCommits(ctx context.Context, clone git.Git) bool {
	if own, err := clone.Line(ctx, "rev-list", "-1", "--all", "--not", "--remotes", "--tags", "--"); err != nil || own != "" {
		return true
	}
	// A tag need not be the remote's, and a submodule is on no branch, so only the reflog tells of all that was made there.
	made, err := clone.Line(ctx, "log", "--walk-reflogs", "--format=%H", "--extended-regexp", "--grep-reflog=^(commit|merge|rebase|pull|cherry-pick|revert|am)", "HEAD", "--")
	if err == nil && made != "" {
		made, err = clone.Reading(strings.NewReader(made+"\n")).Line(ctx, "rev-list", "-1", "--stdin", "--not", "--remotes", "--")
	}
	return err != nil || made != ""
}

// eachNested visits all that is to be saved, under its name in the tar file.
func (t *Tree) eachNested(n nested, visit func(name, path string, info fs.FileInfo) error) error {
	walk := func(folder, top, start string) error {
		return filepath.Walk(filepath.Join(top, filepath.FromSlash(start)), func(path string, info fs.FileInfo, err error) error {
			name, _ := filepath.Rel(top, path) // it is below the top
			name = filepath.ToSlash(name)
			if err != nil || folder == inFiles && slices.Contains(t.Copied, name) || info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
				return err
			}
			return visit(folder+"/"+name, path, info)
		})
	}
	for _, root := range n.roots {
		if err := walk(inFiles, t.Top, root); err != nil {
			return err
		}
	}
	if n.modules && isFolder(t.modulesDir()) {
		return walk(inModules, t.modulesDir(), ".")
	}
	return nil
}

// packNested returns a commit of the tar file.
func (t *Tree) packNested(ctx context.Context, n nested) (string, error) {
	dir, remove, err := t.m.scratch()
	if err != nil {
		return "", err
	}
	defer remove()
	file, err := os.Create(filepath.Join(dir, nestedFile))
	if err != nil {
		return "", err
	}
	out := tar.NewWriter(file)
	err = t.eachNested(n, func(name, path string, info fs.FileInfo) error {
		return errors.Join(ctx.Err(), addToTar(out, name, path, info))
	})
	if err := errors.Join(err, out.Close(), file.Close()); err != nil {
		return "", err
	}
	blob, err := t.repo.Line(ctx, "hash-object", "-w", "--no-filters", "--", file.Name())
	if err != nil {
		return "", err
	}
	tree, err := t.repo.Given([]string{"100644 blob " + blob + "\t" + nestedFile}).Line(ctx, "mktree", "-z")
	if err != nil {
		return "", err
	}
	return t.commitTree(ctx, tree, "The repositories inside "+t.Branch+"\n")
}

func addToTar(out *tar.Writer, name, path string, info fs.FileInfo) (err error) {
	header := &tar.Header{Name: name, Typeflag: tar.TypeDir, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
	switch {
	case info.IsDir():
		return out.WriteHeader(header)
	case !info.Mode().IsRegular():
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = os.Readlink(path); err != nil {
			return err
		}
		return out.WriteHeader(header)
	}
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	header.Typeflag, header.Size = tar.TypeReg, info.Size()
	if err = out.WriteHeader(header); err == nil {
		_, err = io.Copy(out, in)
	}
	return err
}

// unpackNested puts back what packNested saved. oldGitDir is where the git dir was then.
func (t *Tree) unpackNested(ctx context.Context, ref, oldGitDir string) error {
	files, err := os.OpenRoot(t.Top)
	if err != nil {
		return err
	}
	defer files.Close()
	gitDir, err := os.OpenRoot(t.GitDir)
	if err != nil {
		return err
	}
	defer gitDir.Close()
	blob, out := io.Pipe()
	defer blob.Close()
	go func() { out.CloseWithError(t.repo.Stream(ctx, out, "cat-file", "blob", ref+":"+nestedFile)) }()
	modulesOf := func(gitDir string) string { return "/worktrees/" + filepath.Base(gitDir) + "/modules/" }
	for in := tar.NewReader(blob); ; {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		root, name, content := gitDir, header.Name, io.Reader(in)
		if rest, ok := strings.CutPrefix(name, inFiles+"/"); ok {
			root, name = files, rest
		}
		if path.Base(name) == ".git" && header.Typeflag == tar.TypeReg && header.Size < 8<<10 {
			text, err := io.ReadAll(in)
			if err != nil {
				return err
			}
			content = strings.NewReader(strings.Replace(string(text), modulesOf(oldGitDir), modulesOf(t.GitDir), 1))
		}
		switch header.Typeflag {
		case tar.TypeDir:
			err = root.MkdirAll(name, fs.FileMode(header.Mode).Perm()|0o700)
		case tar.TypeSymlink:
			err = root.Symlink(header.Linkname, name)
		default:
			err = writeFile(root, name, fs.FileMode(header.Mode).Perm(), content)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}
