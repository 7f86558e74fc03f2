package node

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
)

// unquotePath drops the spaces and quotes that come with a pasted path, unless they are really part of its name.
func unquotePath(path string) string {
	if isShare(path) || !exists(path) {
		path = strings.TrimSpace(path)
		if n := len(path); n >= 2 && path[0] == path[n-1] && strings.ContainsRune(`"'`, rune(path[0])) {
			path = path[1 : n-1]
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return path
}

// resolveFolder returns the real path of a folder in which an agent may work.
func (n *Node) resolveFolder(path string) (string, error) {
	resolved, err := n.findFolder(path)
	if err != nil {
		return "", err
	}
	for _, dir := range n.privateDirs() {
		if within(dir, resolved) || within(resolved, dir) {
			return "", fleet.Errorf(fleet.ErrInvalid,
				"the folder %q overlaps Fleet's own data folder %q, whose keys an agent could read unasked; choose a project's folder", path, dir)
		}
	}
	if n.leavesWorktree(path, resolved) {
		return "", fleet.Errorf(fleet.ErrForbidden, "the folder %q leads, by a link, out of its worktree; put a real folder in the link's place", path)
	}
	return resolved, nil
}

// leavesWorktree reports whether a worktree's folder has become a link, which an agent or a commit can make it. The folders above it are the owner's.
func (n *Node) leavesWorktree(path, resolved string) bool {
	r, ok := n.worktreeAt(path)
	if !ok {
		return false
	}
	above, _ := filepath.EvalSymlinks(filepath.Dir(r.Top))
	rest, err := filepath.Rel(filepath.Join(above, filepath.Base(r.Top), filepath.FromSlash(r.Prefix)), resolved)
	return err != nil || !filepath.IsLocal(rest)
}

// privateDirs returns the real paths of Fleet's own folders.
func (n *Node) privateDirs() (resolved []string) {
	dirs := []string{n.cfg.DataDir}
	if n.cfg.PrivateDirs != nil {
		dirs = append(n.cfg.PrivateDirs(), dirs...)
	}
	for _, dir := range dirs {
		if dir, err := realPath(dir); err == nil {
			resolved = append(resolved, dir)
		}
	}
	return resolved
}

// findFolder returns the real path of an existing folder that the Node's owner allows.
func (n *Node) findFolder(path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", fleet.Errorf(fleet.ErrInvalid, "the path %q is not absolute; give the folder's full path", path)
	}
	if err := n.permitFolder(path); err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	var info os.FileInfo
	if err == nil {
		info, err = os.Stat(resolved)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fleet.Errorf(fleet.ErrInvalid, "the folder %q does not exist", path)
	case err != nil:
		return "", fleet.Errorf(fleet.ErrInvalid, "the folder %q cannot be used: %v", path, err)
	case !info.IsDir():
		return "", fleet.Errorf(fleet.ErrInvalid, "%q is a file, not a folder", path)
	}
	return resolved, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isShare reports whether a path names another machine. Merely to look at one has Windows offer it the user's credentials.
func isShare(path string) bool { return len(filepath.VolumeName(path)) > len("C:") }

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// within reports whether path is the folder outer or lies in it. It compares
// files, not names, since a disk may ignore case.
func within(outer, path string) bool {
	want, err := os.Stat(outer)
	for ; err == nil; path = filepath.Dir(path) {
		if have, err := os.Stat(path); err == nil && os.SameFile(have, want) {
			return true
		}
		if path == filepath.Dir(path) {
			break
		}
	}
	return false
}

// chatsPath makes the folder of Chats, and returns its path if agents may work there.
func (n *Node) chatsPath() string {
	err := os.MkdirAll(n.cfg.ChatsDir, 0o700)
	if err == nil {
		_, err = n.resolveFolder(n.cfg.ChatsDir)
	}
	if err != nil {
		n.warnChats.Do(func() { n.log.Warn("this Node offers no Chats; name another folder with --chats-dir", "why", err) })
		return ""
	}
	return n.cfg.ChatsDir
}

// removeFolder deletes a folder of files, if it is there. On Windows os.RemoveAll
// needs a newer system call than os.Remove does, and Wine lacks it.
func removeFolder(dir string) error {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, file := range files {
		err = errors.Join(err, os.Remove(filepath.Join(dir, file.Name())))
	}
	return errors.Join(err, os.Remove(dir))
}
