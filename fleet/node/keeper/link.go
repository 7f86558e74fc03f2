package keeper

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
)

// Past this length a system refuses to look at a path, though it would still follow links to it. It is macOS's limit, the lowest.
const maxFollowed = 1023

// disk follows paths as the system would. Unlike [filepath.EvalSymlinks] it goes on past
// a file that is not there, since an agent asks before it creates one, and notes each link.
type disk struct {
	// Folders are compared as files, not by name, since a disk may ignore case or be mounted twice.
	private, abovePrivate []fs.FileInfo
}

func newDisk(privateDirs []string) *disk {
	d := new(disk)
	for _, dir := range privateDirs {
		for list := &d.private; ; list, dir = &d.abovePrivate, filepath.Dir(dir) {
			if info, err := os.Stat(dir); err == nil {
				*list = append(*list, info)
			}
			if dir == filepath.Dir(dir) {
				break
			}
		}
	}
	return d
}

// step is a folder or a file on the way. Its info is nil if it is not there.
type step struct {
	path string
	info fs.FileInfo
}

func among(list []fs.FileInfo, s step) bool {
	return s.info != nil && slices.ContainsFunc(list, func(other fs.FileInfo) bool { return os.SameFile(s.info, other) })
}

// enter returns the way as far as a path's root, and the names that follow. The way is nil for a path of another
// machine, or of a device: merely to look at a share has Windows offer it the user's credentials.
func enter(way []step, path string) ([]step, []string) {
	volume := filepath.VolumeName(path)
	rest := filepath.ToSlash(path[len(volume):])
	switch rooted := strings.HasPrefix(rest, "/"); {
	case len(volume) > len("C:") && (way == nil || !strings.EqualFold(volume, filepath.VolumeName(way[0].path))), volume != "" && !rooted:
		return nil, nil
	case rooted:
		if volume == "" && way != nil {
			volume = filepath.VolumeName(way[0].path)
		}
		root := volume + string(filepath.Separator)
		info, _ := os.Stat(root)
		way = []step{{root, info}}
	}
	return way, strings.Split(rest, "/")
}

// follow resolves an absolute path. from is the session's folder, whose own share may be looked at.
func (d *disk) follow(from, path string) fleet.Target {
	t := fleet.Target{Path: path}
	way, names := enter([]step{{path: from}}, path)
	for len(names) > 0 {
		name, here := names[0], way[len(way)-1].path
		if names = names[1:]; name == "" || name == "." {
			continue
		} else if name == ".." {
			way = way[:max(len(way)-1, 1)]
			continue
		}
		next := step{path: filepath.Join(here, name)}
		if len(next.path) > maxFollowed {
			return t
		}
		next.info, _ = os.Lstat(next.path) // what the keeper cannot see, its agent cannot go through
		target, isLink := readLink(next)
		if !isLink {
			way = append(way, next)
			continue
		}
		// The links in /proc lead elsewhere for each process.
		if len(t.Via) == fleet.MaxLinks || here == "/proc" || strings.HasPrefix(here, "/proc/") {
			return t
		}
		via := filepath.ToSlash(filepath.Join(next.path, filepath.Join(names...)))
		if len(via) > fleet.MaxPathBytes {
			return t
		}
		var more []string
		way, more = enter(way, target)
		t.Via, names = append(t.Via, via), append(more, names...)
		if way == nil {
			return t
		}
	}
	if way == nil {
		return t
	}
	last := way[len(way)-1]
	t.Real, t.Exists, t.HoldsPrivate = filepath.ToSlash(longName(way)), last.info != nil, among(d.abovePrivate, last)
	t.Private = slices.ContainsFunc(way, func(s step) bool { return among(d.private, s) })
	return t
}

func readLink(s step) (target string, isLink bool) {
	if s.info == nil || s.info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 { // a junction is irregular
		return "", false
	}
	target, err := os.Readlink(s.path)
	return target, err == nil
}

// longName returns the path at the end of a way that has no links, with Windows's short names, such as SECRET~1, written out.
func longName(way []step) string {
	path := way[len(way)-1].path
	if runtime.GOOS != "windows" {
		return path
	}
	for _, s := range slices.Backward(way) {
		if s.info != nil {
			if long, err := filepath.EvalSymlinks(s.path); err == nil {
				return filepath.Join(long, path[len(s.path):])
			}
		}
	}
	return path
}
