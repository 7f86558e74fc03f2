//go:build unix

package files

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestARefusedOrBrokenUploadChangesNothing(t *testing.T) {
	d := newDisk(t, "old=kept", ".git/hooks/", "hooks -> .git/hooks", "config -> .git/config", "out -> ../outside", "new-outside -> ../outside/new",
		"bare/HEAD", "bare/objects/", "bare/refs/", "folder/")
	before := d.everything()
	for want, paths := range map[string][]string{
		"forbidden": {
			".git/hooks/pre-commit", ".GIT/config", "new/.git", "new/.git/config", "new/GIT~1/config", "new/.g\u200cit/config", "hooks/pre-commit", "config",
			"bare/config", "bare/hooks/update", "data/key", "data/new/file", "out/key", "new-outside",
		},
		"invalid":   {"../outside/key", "/key", "folder", "new/folder/", ""},
		"not_found": {"old/file"},
	} {
		for _, path := range paths {
			equal(t, "writing "+path, d.write(fleet.FileWrite{Path: path, Overwrite: true}, strings.NewReader("new")), want)
		}
	}
	equal(t, "writing over a file unasked", d.write(fleet.FileWrite{Path: "old"}, strings.NewReader("new")), "exists")
	for _, path := range []string{"old", "new/deep/file"} {
		cut := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))
		equal(t, "half of "+path, d.write(fleet.FileWrite{Path: path, Overwrite: true}, cut), "conflict")
	}
	equal(t, "the disk", d.everything(), before)
}

func TestAnUploadAppearsWhole(t *testing.T) {
	d := newDisk(t, "script=old", "link -> script")
	check(os.Chmod(filepath.Join(d.dir, "script"), 0o750))
	equal(t, "writing through a link", d.write(fleet.FileWrite{Path: "link", Overwrite: true}, strings.NewReader("new")), "written")
	equal(t, "its target", d.read("script"), "new")
	equal(t, "its mode", must(os.Stat(filepath.Join(d.dir, "script"))).Mode(), 0o750)

	slow := must(d.Create(fleet.FileWrite{Path: "a/b/file"}, d.ledger))
	equal(t, "a file that is on its way", d.read("a/b/file"), "not_found")
	equal(t, "a quicker upload", d.write(fleet.FileWrite{Path: "a/b/file"}, strings.NewReader("first")), "written")
	_, err := slow.Receive(strings.NewReader("second"))
	slow.Close()
	equal(t, "the slower", fleet.CodeOf(err), fleet.ErrExists)
	equal(t, "the file", d.read("a/b/file"), "first")
	equal(t, "parts left", strings.Count(d.everything(), partPrefix), 0)
}

func TestAnUploadWhosePartWasStashedIsRefused(t *testing.T) {
	d := newDisk(t, "file=kept")
	upload := must(d.Create(fleet.FileWrite{Path: "file", Overwrite: true}, d.ledger))
	defer upload.Close()
	check(os.Remove(filepath.Join(d.dir, upload.part)))
	d.add(upload.part + "=half")
	_, err := upload.Receive(strings.NewReader("half and half"))
	equal(t, "the upload", fleet.CodeOf(err), fleet.ErrConflict)
	equal(t, "the file", d.read("file"), "kept")
}
