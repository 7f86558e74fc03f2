package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

const (
	maxLinks = 40 // as Linux
	maxDepth = 256
)

// trail is where a path has led.
type trail struct {
	root    *Root
	folders []*folder   // from the root down
	shared  int         // how many of those are another's to close
	name    string      // in the last folder, or "." for that folder itself
	info    fs.FileInfo // nil if a write is to create it
	made    []string    // the last folders, if a write has created them
}

func (t *trail) folder() *folder { return t.folders[len(t.folders)-1] }

// cut goes back up, until depth folders are left.
func (t *trail) cut(depth int) {
	for _, f := range t.folders[max(depth, t.shared):] {
		f.Close()
	}
	t.folders, t.shared = slices.Clip(t.folders[:depth]), min(t.shared, depth)
}

// close also removes the folders that were made, unless something is in them by now.
func (t *trail) close() {
	for _, name := range slices.Backward(t.made) {
		t.cut(len(t.folders) - 1)
		_ = t.folder().Remove(name)
	}
	t.cut(0)
}

// branch returns a trail that goes on from the same folder. It must be closed first.
func (t *trail) branch() *trail {
	return &trail{root: t.root, folders: slices.Clip(t.folders), shared: len(t.folders)}
}

// reach follows a request's path. For a write it makes missing folders, and keeps out of git's.
func (r *Root) reach(path string, write bool) (*trail, error) {
	t := &trail{root: r, folders: []*folder{r.top}, shared: 1}
	names, err := split(path)
	if err == nil {
		err = t.follow(names, write)
	}
	if err != nil {
		t.close()
		return nil, explain(path, err)
	}
	return t, nil
}

func (t *trail) follow(names []string, write bool) error {
	for links := 0; len(names) > 0; {
		name, here := names[0], t.folder()
		names = names[1:]
		switch {
		case name == "" || name == ".":
			continue
		case name == ".." && len(t.made) > 0:
			return fs.ErrNotExist
		case name == ".." && len(t.folders) > 1: // only a link has it
			t.cut(len(t.folders) - 1)
			continue
		case name == "..":
			return errOutside
		case write && (isGitName(name) || here.isGit()):
			return errGit
		case len(t.folders) > maxDepth:
			return errLoop
		}
		if err := checkName(name); err != nil {
			return err
		}
		info, err := here.Lstat(name)
		missing := write && errors.Is(err, fs.ErrNotExist)
		switch {
		case missing && len(names) == 0:
			t.name, t.info = name, nil
			return nil
		case missing:
			err = t.create(name)
		case err != nil:
		case info.Mode()&fs.ModeSymlink != 0:
			if links++; links > maxLinks {
				return errLoop
			}
			var target []string
			target, err = t.readLink(name)
			t.made, names = nil, append(target, names...)
		case info.IsDir():
			t.made = nil // another upload is using the folders that this one made
			err = t.descend(name)
		case len(names) > 0:
			return errUnderFile
		default:
			t.name, t.info = name, info
			return nil
		}
		if err != nil {
			return err
		}
	}
	t.name, t.info = ".", t.folder().info
	return nil
}

func (t *trail) descend(name string) error {
	f, err := t.root.enter(t.folder(), name)
	if err == nil {
		t.folders = append(t.folders, f)
	}
	return err
}

func (t *trail) create(name string) error {
	if err := t.folder().Mkdir(name, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	err := t.descend(name)
	if err == nil {
		t.made = append(t.made, name)
	}
	return err
}

// readLink returns the names that a link stands for. For an absolute one, the trail goes back to the root.
func (t *trail) readLink(name string) ([]string, error) {
	target, err := t.folder().Readlink(name)
	if err != nil {
		return nil, err
	}
	if filepath.VolumeName(target) != "" || target != "" && os.IsPathSeparator(target[0]) {
		if target, err = t.root.relative(target); err != nil {
			return nil, err
		}
		t.cut(1)
	}
	return strings.Split(filepath.ToSlash(target), "/"), nil
}

// relative returns an absolute path as one from the root, which it may reach by another name, as /tmp does /private/tmp.
func (r *Root) relative(target string) (string, error) {
	// To look at a share would have Windows offer it the user's credentials.
	if !filepath.IsAbs(target) || !strings.EqualFold(filepath.VolumeName(target), filepath.VolumeName(r.top.path)) {
		return "", errOutside
	}
	target += string(filepath.Separator)
	for end := len(filepath.VolumeName(target)); end < len(target); end++ {
		if !os.IsPathSeparator(target[end]) {
			continue
		}
		if info, err := os.Stat(target[:end+1]); err != nil {
			break
		} else if os.SameFile(info, r.top.info) {
			return strings.TrimSuffix(target[end+1:], string(filepath.Separator)), nil
		}
	}
	return "", errOutside
}

// isGitName reports whether any disk takes a name for .git: NTFS has a short name for it, and HFS+ ignores invisible characters.
func isGitName(name string) bool {
	name = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, strings.TrimRight(name, ". "))
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1")
}

// isGit reports whether this is a repository's own folder, under whatever name.
func (f *folder) isGit() bool { return holds(f.Lstat, "HEAD", "objects", "refs") }
