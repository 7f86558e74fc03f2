package host_test

import (
	"io"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

func TestWhatANodeSaysOfFilesIsVetted(t *testing.T) {
	r := newRig(t)
	n := r.scriptedNode()
	root := fleet.FileRoot{Kind: fleet.RootPlacement, ID: n.request("").PlacementID}
	n.reply.Store(&wire.Message{FileReply: &wire.FileReply{
		File: fleet.File{Name: "../.profile", Type: fleet.TypeFile, Size: 10},
		List: fleet.FileList{Total: -1, Items: []fleet.File{
			{Name: ".."}, {Name: "a/b"}, {Name: strings.Repeat("x", 5000)}, {Name: "odd", Type: "new", Size: -1}, {Name: "one too many"},
		}},
		Matches: fleet.FileMatches{Items: []fleet.FileMatch{{Path: "/etc/passwd"}, {Path: "../x"}, {Path: "a/b"}}},
	}})
	equal(t, "the list", asJSON(must(r.Host.Files(r.ctx, root, fleet.FileFilter{}, fleet.PageRequest{Limit: 4}))), `[{"items":[{"name":"odd","type":"other","size":0}],"total":0}]`)
	equal(t, "the matches", asJSON(must(r.Host.FindFiles(r.ctx, root, fleet.FileSearch{}))), `[{"items":[{"path":"a/b","type":"file"}]}]`)

	content := must(r.Host.ReadFile(r.ctx, root, fleet.FileRead{Path: "docs/notes.txt"}))
	defer content.Body.Close()
	equal(t, "the name to save it under", content.Name, "notes.txt")
	refused(t, failure(io.ReadAll(content.Body)), fleet.ErrConflict, "to its end")

	n.reply.Store(&wire.Message{})
	refused(t, failure(r.Host.WriteFile(r.ctx, root, fleet.FileWrite{Path: "x"}, strings.NewReader("text"))), fleet.ErrUnsupported, "cannot read")
}
