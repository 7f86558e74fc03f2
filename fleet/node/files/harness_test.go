//go:build unix

package files

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// disk is a root, with a secret beside it and another in its private folder "data".
type disk struct {
	*Root
	t           *testing.T
	dir, ledger string
}

func newDisk(t *testing.T, entries ...string) disk {
	t.Parallel()
	top := must(filepath.EvalSymlinks(t.TempDir()))
	d := disk{t: t, dir: filepath.Join(top, "root"), ledger: filepath.Join(top, "ledger")}
	d.add("../outside/key=secret", "data/key=secret", "data/deep/key=secret")
	d.add(entries...)
	d.Root = must(Open(d.dir, []string{filepath.Join(d.dir, "data")}))
	t.Cleanup(d.Close)
	return d
}

// add makes "folder/", "file=text" and "link -> target", in which $ is the root.
func (d disk) add(entries ...string) {
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		name, text, _ := strings.Cut(name, "=")
		path := d.dir + "/" + name
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		if isLink {
			check(os.Symlink(strings.ReplaceAll(target, "$", d.dir), path))
		} else if !strings.HasSuffix(name, "/") {
			check(os.WriteFile(filepath.Clean(path), []byte(text), 0o644))
		}
	}
}

// read returns a file's text, or the code of the error.
func (d disk) read(path string) string {
	file, _, err := d.Open(path)
	if err != nil {
		return string(fleet.CodeOf(err))
	}
	defer file.Close()
	return string(must(io.ReadAll(file)))
}

// write returns "written", or the code of the error.
func (d disk) write(req fleet.FileWrite, body io.Reader) string {
	upload, err := d.Create(req, d.ledger)
	if err == nil {
		defer upload.Close()
		_, err = upload.Receive(body)
	}
	if err != nil {
		return string(fleet.CodeOf(err))
	}
	return "written"
}

// everything returns every path and text, in the root and beside it.
func (d disk) everything() (all string) {
	check(filepath.WalkDir(filepath.Dir(d.dir), func(path string, entry fs.DirEntry, err error) error {
		if path != d.ledger {
			all += path + "\n"
		}
		if entry.Type().IsRegular() {
			all += string(must(os.ReadFile(path))) + "\n"
		}
		return err
	}))
	return all
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
