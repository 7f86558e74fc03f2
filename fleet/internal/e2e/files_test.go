//go:build linux

package e2e

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestANodeThatIsKilledInAnUploadClearsItAway(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	w, n := newFleet(t, "--browse-folder", dir)
	root := fleet.FileRoot{Kind: fleet.RootExtra, ID: must(w.Client.Node(t.Context(), n.ID)).ExtraRoots[0].ID}
	w.write(filepath.Join(dir, "file"), "kept")

	body, sender := io.Pipe()
	failed := make(chan error)
	go func() {
		_, err := w.Client.WriteFile(t.Context(), root, fleet.FileWrite{Path: "file", Overwrite: true}, body)
		failed <- err
	}()
	must(sender.Write(make([]byte, 1<<20)))
	w.until("the upload to reach the disk", func() bool { return len(must(os.ReadDir(dir))) == 2 })
	n.End(syscall.SIGKILL)
	sender.Close()
	if <-failed == nil {
		t.Error("the upload succeeded")
	}

	w.check(n.AwaitOnline(t.Context(), false))
	w.check(n.Start())
	w.check(n.AwaitOnline(t.Context(), true))
	equal(t, "the files left", len(must(os.ReadDir(dir))), 1)
	content := must(w.Client.ReadFile(t.Context(), root, fleet.FileRead{Path: "file"}))
	defer content.Body.Close()
	equal(t, "the file", string(must(io.ReadAll(content.Body))), "kept")
}

func (w *wine) servesFiles() {
	root := fleet.FileRoot{Kind: fleet.RootPlacement, ID: w.node.PlacementID}
	must(w.Client.WriteFile(w.ctx, root, fleet.FileWrite{Path: "notes/é.txt"}, strings.NewReader("text")))
	equal(w.t, "the files in its folder", must(w.Client.Files(w.ctx, root, fleet.FileFilter{Path: "notes"}, fleet.PageRequest{})).Total, 1)
	content := must(w.Client.ReadFile(w.ctx, root, fleet.FileRead{Path: "NOTES/É.TXT"}))
	defer content.Body.Close()
	equal(w.t, "the file", string(must(io.ReadAll(content.Body))), "text")
	for _, path := range []string{"NUL", "notes/con", "notes/é.txt:stream", "notes/é.txt.", `notes\..\..`, "C:/windows"} {
		if _, err := w.Client.File(w.ctx, root, path); !errors.Is(err, fleet.ErrInvalid) {
			w.t.Errorf("%s gave %v", path, err)
		}
	}
}
