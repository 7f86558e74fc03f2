package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

const filesHelp = `Browse, download and upload the files of any Node.

ROOT is a workspace, a worktree, a session, or a folder that a Node offers with --browse-folder.
With no command, this lists the roots. Paths on a Node start at the top of the root.`

type rootAction func(ctx context.Context, root fleet.FileRoot, args []string) error

func (a *app) filesCommand() *cobra.Command {
	var node, match string
	var force bool
	inRoot := func(use, summary string, run rootAction) *cobra.Command {
		return a.command(use, summary, func(ctx context.Context, args []string) error {
			root, err := a.fileRoot(ctx, args[0], node)
			if err != nil {
				return err
			}
			return run(ctx, root, args[1:])
		})
	}
	ls := inRoot("ls ROOT [FOLDER]", "List a folder", func(ctx context.Context, root fleet.FileRoot, args []string) error {
		return a.listFiles(ctx, root, fleet.FileFilter{Path: remotePath(optional(args, 0)), Match: match})
	})
	ls.Flags().StringVar(&match, "match", "", "only names that contain this `text`")
	get := inRoot("get ROOT FILE [PATH]", "Download a file, by default to the current folder", func(ctx context.Context, root fleet.FileRoot, args []string) error {
		return a.getFile(ctx, root, remotePath(args[0]), optional(args, 1), force)
	})
	put := inRoot("put ROOT PATH [FILE]", "Upload a file, or standard input as -, by default to the top of the root",
		func(ctx context.Context, root fleet.FileRoot, args []string) error {
			return a.putFile(ctx, root, args[0], remotePath(optional(args, 1)), force)
		})
	for _, cmd := range []*cobra.Command{get, put} {
		cmd.Flags().BoolVarP(&force, "force", "f", false, "overwrite a file that is there")
		cmd.ValidArgsFunction = nil // the shell's own files
	}
	cmd := a.command("files", "Browse, download and upload files", func(ctx context.Context, _ []string) error {
		roots, err := a.fileRoots(ctx, node)
		if err == nil {
			list(a, roots, "There is nothing to browse: place a workspace first.", []string{"ID", "ROOT", "NODE", "FOLDER"},
				func(r namedRoot) [][]term.Cell { return row(short(r.ID), r.Name, r.Node, r.Path) })
		}
		return err
	})
	cmd.Long = filesHelp
	cmd.Example = `  fleet files ls api src
  fleet files find api usr ctl
  fleet files cat api go.mod
  fleet files get api --node build out/app.tar.gz
  fleet files put api mock-up.png docs/`
	cmd.PersistentFlags().StringVar(&node, "node", "", "look only on this `NODE`")
	cmd.AddCommand(ls, get, put, inRoot("find ROOT QUERY...", "Find files and folders by a few letters of their paths", a.findFiles),
		inRoot("cat ROOT FILE", "Print a file", func(ctx context.Context, root fleet.FileRoot, args []string) error {
			return a.getFile(ctx, root, remotePath(args[0]), "-", false)
		}))
	return cmd
}

// remotePath lets a person on Windows type a path in the usual way.
func remotePath(typed string) string { return filepath.ToSlash(typed) }

// namedRoot is a root as a person knows it.
type namedRoot struct {
	Kind fleet.RootKind `json:"kind"`
	ID   string         `json:"id"`
	Name string         `json:"name"`
	Node string         `json:"node"`
	Path string         `json:"path"`
}

func (a *app) fileRoots(ctx context.Context, nodeRef string) (roots []namedRoot, _ error) {
	c, err := a.catalog(ctx)
	if err != nil {
		return nil, err
	}
	worktrees, err := fleet.All(ctx, func(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.Worktree], error) {
		return a.host.Worktrees(ctx, fleet.WorktreeFilter{State: fleet.WorktreeActive}, page)
	})
	if err != nil {
		return nil, err
	}
	nodes := c.nodes
	if nodeRef != "" {
		node, err := c.node(nodeRef)
		if err != nil {
			return nil, err
		}
		nodes = []fleet.Node{node}
	}
	for _, n := range nodes {
		for _, p := range on(n, c.placements) {
			roots = append(roots, namedRoot{fleet.RootPlacement, p.ID, c.workspaceName(p.WorkspaceID), n.Name, p.LocalPath})
		}
		for _, w := range filter(worktrees, func(w fleet.Worktree) bool { return w.NodeID == n.ID }) {
			roots = append(roots, namedRoot{fleet.RootWorktree, w.ID, w.Name, n.Name, w.Path})
		}
		for _, r := range n.ExtraRoots {
			roots = append(roots, namedRoot{fleet.RootExtra, r.ID, r.Path, n.Name, r.Path})
		}
	}
	return roots, nil
}

// fileRoot returns the root that a reference means. A session stands for its folder, unless a root has that very name.
func (a *app) fileRoot(ctx context.Context, ref, nodeRef string) (fleet.FileRoot, error) {
	roots, err := a.fileRoots(ctx, nodeRef)
	if err != nil {
		return fleet.FileRoot{}, err
	}
	if !slices.ContainsFunc(roots, func(r namedRoot) bool { return r.ID == ref || strings.EqualFold(r.Name, strings.TrimSpace(ref)) }) {
		switch s, err := a.session(ctx, ref); {
		case err == nil:
			ref = cmp.Or(s.WorktreeID, s.PlacementID)
		case !errors.Is(err, fleet.ErrNotFound):
			return fleet.FileRoot{}, err
		}
	}
	root, err := pick("root", ref, a.hint("files"), roots, func(r namedRoot) candidate { return candidate{r.ID, r.Name, r.Node + "  " + r.Path} })
	return fleet.FileRoot{Kind: root.Kind, ID: root.ID}, err
}

func (a *app) listFiles(ctx context.Context, root fleet.FileRoot, f fleet.FileFilter) error {
	files, err := fleet.All(ctx, func(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.File], error) {
		list, err := a.host.Files(ctx, root, f, page)
		return fleet.Page[fleet.File]{Items: list.Items, Next: list.Next}, err
	})
	if errors.Is(err, fleet.ErrInvalid) { // as ls does, list a file by itself
		if file, notFile := a.host.File(ctx, root, f.Path); notFile == nil && file.Type != fleet.TypeFolder {
			files, err = []fleet.File{file}, nil
		}
	}
	if err != nil {
		return err
	}
	list(a, files, "There is nothing to list.", []string{"SIZE", "CHANGED", "NAME"}, func(f fleet.File) [][]term.Cell {
		size, changed := string(f.Type), ""
		if f.Type == fleet.TypeFile {
			size = strconv.FormatInt(f.Size, 10)
		}
		if !f.ModifiedAt.IsZero() {
			changed = ago(f.ModifiedAt)
		}
		return row(size, changed, shownPath(f.Name, f.Type))
	})
	return nil
}

func shownPath(path string, kind fleet.FileType) string {
	if kind == fleet.TypeFolder {
		path += "/"
	}
	return term.RevealLine(path)
}

func (a *app) findFiles(ctx context.Context, root fleet.FileRoot, words []string) error {
	matches, err := a.host.FindFiles(ctx, root, fleet.FileSearch{Query: strings.Join(words, " ")})
	switch {
	case err != nil:
		return err
	case a.json:
		a.emit(matches)
		return nil
	case matches.Truncated:
		a.note(term.Plain, "The root is too large to search whole, and its deepest folders were left out.")
	case len(matches.Items) == 0:
		a.note(term.Plain, "Nothing matches. What git ignores is left out.")
	}
	for _, m := range matches.Items {
		a.Out.Row(shownPath(m.Path, m.Type))
	}
	return nil
}

func (a *app) localPath(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(a.Dir, path)
}

func (a *app) getFile(ctx context.Context, root fleet.FileRoot, file, to string, force bool) error {
	content, err := a.host.ReadFile(ctx, root, fleet.FileRead{Path: file})
	if err != nil {
		return err
	}
	defer content.Body.Close()
	if to == "-" {
		return a.printFile(content.Body)
	}
	target := a.localPath(cmp.Or(to, "."))
	info, err := os.Stat(target)
	if err == nil && info.IsDir() || to != "" && os.IsPathSeparator(to[len(to)-1]) {
		target = filepath.Join(target, fleet.DecodeFileName(content.Name))
		info, err = os.Stat(target)
	}
	switch {
	case err == nil && !info.Mode().IsRegular():
		return usagef("%s is not a file, and would be replaced: name another, or use `fleet files cat`", target)
	case err == nil && !force:
		return usagef("%s already exists: add --force to overwrite it, or name another file", target)
	}
	// It is written under another name first, so that a broken download leaves nothing.
	if err := atomic.WriteFile(target, content.Body); err != nil {
		return fleet.Errorf(errOutput, "cannot save %s: %v", target, err)
	}
	a.done(content.File, "Saved %s (%s)", target, count(int(content.Size), "byte"))
	return nil
}

// printFile gives a pipe the exact bytes, and a terminal only what cannot drive it.
func (a *app) printFile(body io.Reader) error {
	if !term.IsTerminal(a.Stdout) {
		_, err := io.Copy(a.Stdout, body)
		if term.IsClosedPipe(err) {
			return signalled(syscall.SIGPIPE)
		} else if err != nil && !unreachable(err) {
			return fleet.Errorf(errOutput, "cannot write the output: %v", err)
		}
		return err
	}
	defer a.Out.EndLine()
	var cleaner term.Cleaner
	for in := bufio.NewReaderSize(body, 64<<10); ; {
		line, err := in.ReadSlice('\n')
		if a.Out.Print(cleaner.Clean(string(line))); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

func (a *app) putFile(ctx context.Context, root fleet.FileRoot, from, to string, force bool) error {
	body, grace := a.Stdin, pipeGrace
	if from != "-" {
		file, err := os.Open(a.localPath(from))
		if err != nil {
			return usagef("cannot upload: %v", err)
		}
		defer file.Close()
		switch info, err := file.Stat(); {
		case err == nil && info.IsDir():
			return usagef("%s is a folder: upload its files one by one, or an archive of it", from)
		case err == nil && info.Size() > fleet.MaxUploadBytes:
			return fleet.Errorf(fleet.ErrTooLarge, "%s is larger than the %d GiB that an upload can have", from, fleet.MaxUploadBytes>>30)
		case err == nil && info.Mode().IsRegular():
			grace = 0
		}
		body = file
	}
	if there, _ := a.host.File(ctx, root, to); to == "" || strings.HasSuffix(to, "/") || there.Type == fleet.TypeFolder { // the upload will say what else is wrong
		if from == "-" {
			return usagef("standard input has no name: give the whole path of the file to make")
		}
		to = path.Join(to, fleet.EncodeFileName(filepath.Base(from)))
	}
	file, err := a.host.WriteFile(ctx, root, fleet.FileWrite{Path: to, Overwrite: force}, interruptible(ctx, body, grace))
	if errors.Is(err, fleet.ErrExists) {
		return fmt.Errorf("%w with --force", err)
	} else if err != nil {
		return err
	}
	a.done(file, "Uploaded %s (%s)", to, count(int(file.Size), "byte"))
	return nil
}

// Ctrl-C also ends the program that feeds a pipe, and the pipe's end can be seen before the signal is.
const pipeGrace = 300 * time.Millisecond

// interruptible gives a body that fails once ctx ends, even in a read that waits, and that ends only if ctx outlives it by grace.
func interruptible(ctx context.Context, body io.Reader, grace time.Duration) io.Reader {
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(w, body)
		time.Sleep(grace)
		w.CloseWithError(cmp.Or(err, ctx.Err()))
	}()
	return r
}
