package host_test

import (
	"fmt"
	"io"
	"os"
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

func TestAWorktreeIsSearchedAndCannotBeSwappedForALink(t *testing.T) {
	g := newGrove(t)
	g.repo.Commit("dist/kept.js", "", "key", "")
	g.repo.Commit(".gitignore", "dist/\n")
	w := g.plant("one")
	g.repo.At(w.Path).Write("dist/built.js", "", ".git", "gitdir: elsewhere")
	root := fleet.FileRoot{Kind: fleet.RootWorktree, ID: w.ID}
	for _, root := range []fleet.FileRoot{root, {Kind: fleet.RootPlacement, ID: g.placement}} {
		equal(t, "what is committed though ignored", fmt.Sprint(must(g.Client.FindFiles(g.ctx, root, fleet.FileSearch{Query: "js"})).Items), "[{dist/kept.js file}]")
	}

	must(0, os.Rename(w.Path, w.Path+".moved"))
	must(0, os.Symlink(g.repo.Dir, w.Path))
	refused(t, failure(g.Client.File(g.ctx, root, "key")), fleet.ErrForbidden, "out of its worktree")
}
