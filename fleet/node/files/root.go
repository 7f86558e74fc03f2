// Package files reads and writes the files under one folder of a Node, and nothing else.
//
// A path is followed one name at a time, through an [os.Root] for each folder, and every folder is judged by
// the handle that was opened and not by its name. So neither a link, nor one that is swapped in meanwhile,
// nor another spelling leads out of the root or into one of Fleet's data folders.
//
// Paths are relative, with / between names, and in the form that [fleet.EncodeFileName] gives.
package files

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/agentfleet/agentfleet/fleet"
)

// Root is an open folder. It is safe for concurrent use.
type Root struct {
	top     *folder
	private []fs.FileInfo
}

// Open opens a folder by its real path. The folders in private stay closed, as does
// any other that is recognisably the data folder of a Host or a Node.
func Open(dir string, private []string) (*Root, error) {
	r := new(Root)
	for _, path := range private {
		if info, err := os.Stat(path); err == nil {
			r.private = append(r.private, info)
		}
	}
	handle, err := os.OpenRoot(asFolder(dir))
	if err != nil {
		return nil, explain(dir, err)
	}
	r.top = &folder{Root: handle, path: dir}
	if err := r.checkTop(); err != nil {
		r.Close()
		return nil, explain(dir, err)
	}
	return r, nil
}

func (r *Root) checkTop() (err error) {
	if r.top.info, err = r.top.Stat("."); err != nil {
		return err
	}
	for dir := r.top.path; ; dir = filepath.Dir(dir) {
		info, err := os.Lstat(dir)
		switch {
		case err != nil:
			return err
		case info.Mode()&fs.ModeSymlink != 0 || dir == r.top.path && !os.SameFile(info, r.top.info):
			return errChanged
		case r.isPrivate(info, func(name string) (fs.FileInfo, error) { return os.Lstat(filepath.Join(dir, name)) }):
			return errPrivate
		case dir == filepath.Dir(dir):
			return nil
		}
	}
}

// Close closes the root. Files that were opened in it stay open.
func (r *Root) Close() { r.top.Close() }

// isPrivate reports whether a folder is one of Fleet's. lstat looks in it.
func (r *Root) isPrivate(info fs.FileInfo, lstat func(string) (fs.FileInfo, error)) bool {
	return slices.ContainsFunc(r.private, func(p fs.FileInfo) bool { return os.SameFile(p, info) }) ||
		holds(lstat, "host.key", "fleet.db") || holds(lstat, "node.key", "node.lock")
}

func holds(lstat func(string) (fs.FileInfo, error), names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		_, err := lstat(name)
		return err != nil
	})
}

// Stat describes a file or folder.
func (r *Root) Stat(path string) (fleet.File, error) {
	at, err := r.reach(path, false)
	if err != nil {
		return fleet.File{}, err
	}
	defer at.close()
	return describe(path, at.info), nil
}

// Open opens a regular file for reading.
func (r *Root) Open(path string) (*os.File, fleet.File, error) {
	at, err := r.reach(path, false)
	if err != nil {
		return nil, fleet.File{}, err
	}
	defer at.close()
	file, info, err := at.folder().openFile(at.name)
	if err != nil {
		return nil, fleet.File{}, explain(path, err)
	}
	return file, describe(path, info), nil
}

func describe(file string, info fs.FileInfo) fleet.File {
	f := fleet.File{Name: path.Base(path.Clean(file)), Type: fleet.TypeOther}
	if at := info.ModTime().UTC(); at.Year() > 0 && at.Year() < 9999 { // JSON holds no other
		f.ModifiedAt = at
	}
	switch {
	case info.IsDir():
		f.Type = fleet.TypeFolder
	case info.Mode().IsRegular():
		f.Type, f.Size = fleet.TypeFile, info.Size()
	}
	return f
}

// split returns the names in a request's path.
func split(path string) ([]string, error) {
	if strings.HasPrefix(path, "/") {
		return nil, refusal{fleet.ErrInvalid, "is absolute; give a path from the top of the folder that is browsed, with no / before it"}
	}
	names := strings.Split(fleet.DecodeFileName(path), "/")
	if slices.Contains(names, "..") {
		return nil, refusal{fleet.ErrInvalid, "has .. in it; give a path from the top of the folder that is browsed"}
	}
	return names, nil
}

// isName is false for what the system would take as more than a name: on Windows a device, a stream, a drive or a path.
func isName(name string, system string) bool {
	if system == "windows" && (strings.ContainsAny(name, `\:`) || strings.TrimRight(name, ". ") != name) {
		return false
	}
	return !strings.ContainsRune(name, 0) && filepath.IsLocal(name)
}

func checkName(name string) error {
	if !isName(name, runtime.GOOS) {
		return refusal{fleet.ErrInvalid, "has a name in it that no file can have on this machine"}
	}
	return nil
}

// refusal is the rest of a sentence that begins with a path.
type refusal struct {
	code fleet.Code
	text string
}

func (r refusal) Error() string { return r.text }

var (
	errOutside   = refusal{fleet.ErrForbidden, "leads, by a link, out of the folder that is browsed"}
	errPrivate   = refusal{fleet.ErrForbidden, "is in one of Fleet's own data folders, which stay closed"}
	errGit       = refusal{fleet.ErrForbidden, "is among git's own files, where an upload could make git run it"}
	errChanged   = refusal{fleet.ErrConflict, "changed while it was being opened; try again"}
	errExists    = refusal{fleet.ErrExists, "already exists; choose another name, or ask to overwrite it"}
	errLoop      = refusal{fleet.ErrInvalid, "leads through too many links, or round in a circle"}
	errNotFolder = refusal{fleet.ErrInvalid, "is not a folder"}
	errFolder    = refusal{fleet.ErrInvalid, "is a folder, not a file"}
	errUnderFile = refusal{fleet.ErrNotFound, "has a file in it where a folder should be"}
	errSpecial   = refusal{fleet.ErrInvalid, "is a pipe, a socket or a device, which Fleet does not open"}
)

// explain words an error about a path. It names no other, since a link's target may be a secret.
func explain(path string, err error) error {
	r, known := errors.AsType[refusal](err)
	switch {
	case known:
	case errors.Is(err, fs.ErrNotExist):
		r = refusal{fleet.ErrNotFound, "does not exist"}
	case errors.Is(err, fs.ErrPermission):
		r = refusal{fleet.ErrForbidden, "is closed to the user that the Node runs as"}
	case errors.Is(err, syscall.ENAMETOOLONG):
		r = refusal{fleet.ErrInvalid, "has a name in it that is too long"}
	default:
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		r = refusal{fleet.ErrConflict, "cannot be used: " + err.Error()}
	}
	return fleet.Errorf(r.code, "%.300q %s", path, r.text)
}
