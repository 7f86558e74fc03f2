package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/enroll"
	"github.com/agentfleet/agentfleet/enroll/private"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/gitremote"
	"github.com/agentfleet/agentfleet/transport"
)

// How long a run waits for another on this machine to finish placing a folder.
const placingWait = 10 * time.Second

// site is where a session is to run. A workspace or placement with no id has yet to be created.
type site struct {
	node      fleet.Node
	workspace fleet.Workspace
	placement fleet.Placement
}

// folder returns a path on this machine as an absolute one with no symbolic links.
func (a *app) folder(path string) (string, error) {
	if !filepath.IsAbs(path) {
		base, err := filepath.Abs(a.Dir)
		if err == nil {
			base, err = filepath.EvalSymlinks(base) // first, so that ".." means what it does to the system
		}
		if err != nil {
			return "", usagef("cannot find the current folder: %v", err)
		}
		path = filepath.Join(base, path)
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", usagef("cannot use the folder %s: %v", path, err)
	}
	return resolved, nil
}

// lockPlacing keeps runs that start together in a new folder from making a workspace each. It is only tidiness, so it cannot fail.
func lockPlacing(ctx context.Context) (unlock func()) {
	path, err := ownFile("placing.lock")
	if err != nil || private.Dir(filepath.Dir(path)) != nil {
		return func() {}
	}
	ctx, cancel := context.WithTimeout(ctx, placingWait)
	defer cancel()
	lock := flock.New(path)
	_, _ = lock.TryLockContext(ctx, 10*time.Millisecond)
	return func() { _ = lock.Close() }
}

func (c *catalog) localNodes() []fleet.Node {
	machine := enroll.MachineID()
	return filter(c.nodes, func(n fleet.Node) bool { return n.MachineID == machine })
}

func (c *catalog) isLocal(node fleet.Node) bool {
	return slices.ContainsFunc(c.localNodes(), func(n fleet.Node) bool { return n.ID == node.ID })
}

// chooseNode returns the Node that ref names, or else this machine's, preferring one that has one of the placements.
func (c *catalog) chooseNode(ref string, placements []fleet.Placement) (fleet.Node, error) {
	if ref != "" {
		return c.node(ref)
	}
	nodes := c.localNodes()
	if len(nodes) == 0 {
		return fleet.Node{}, fleet.Errorf(fleet.ErrNotFound,
			"this machine is not a Node of the Host at %s: enroll it by running the command that `%s` prints, or name another machine with --node",
			c.app.hostURL, c.app.enrollHint())
	}
	nodes = prefer(nodes, func(n fleet.Node) bool { return n.Online })
	nodes = prefer(nodes, func(n fleet.Node) bool { return len(on(n, placements)) > 0 })
	nodes = prefer(nodes, func(n fleet.Node) bool { return n.BuiltIn })
	if len(nodes) > 1 {
		return fleet.Node{}, ambiguous("this machine has several Nodes, so choose one with --node", nodes, describeNode)
	}
	return nodes[0], nil
}

func (a *app) enrollHint() string {
	if transport.IsLocalURL(a.hostURL) {
		return a.hint("nodes", "add", "--local")
	}
	return a.hint("nodes", "add")
}

// placedAt returns the placements of a folder on this machine's Nodes.
func (c *catalog) placedAt(folder string) []fleet.Placement {
	var found []fleet.Placement
	want, _ := os.Stat(folder)
	for _, n := range c.localNodes() {
		found = append(found, filter(on(n, c.placements), func(p fleet.Placement) bool {
			have, err := os.Stat(p.LocalPath)
			return err == nil && os.SameFile(have, want)
		})...)
	}
	return found
}

// clonesOf returns the placements that hold the same repository as a folder.
func (c *catalog) clonesOf(ctx context.Context, folder string) []fleet.Placement {
	repository := gitremote.Of(ctx, folder)
	return filter(c.placements, func(p fleet.Placement) bool {
		return repository != "" && p.Repository == repository && p.WorkspaceID != fleet.ChatsID
	})
}

func (c *catalog) siteOf(node fleet.Node, p fleet.Placement) site {
	return site{node, fleet.Workspace{ID: p.WorkspaceID, Name: c.workspaceName(p.WorkspaceID)}, p}
}

// siteOfFolder decides where the current folder's work runs.
func (c *catalog) siteOfFolder(ctx context.Context, nodeRef string) (site, error) {
	folder, err := c.app.folder(".")
	if err != nil {
		return site{}, err
	}
	here := c.placedAt(folder)
	node, err := c.chooseNode(nodeRef, here)
	if err != nil {
		return site{}, err
	}
	if placed := on(node, here); len(placed) > 0 {
		return c.siteOf(node, placed[0]), nil
	}
	local := c.isLocal(node)
	for _, relative := range append(here, c.clonesOf(ctx, folder)...) {
		switch there := on(node, c.placementsOf(relative.WorkspaceID)); {
		case relative.WorkspaceID == fleet.ChatsID:
		case local && len(there) == 0:
			return c.siteOf(node, fleet.Placement{WorkspaceID: relative.WorkspaceID, LocalPath: folder}), nil
		case !local && len(there) > 0:
			return c.siteOf(node, there[0]), nil
		}
	}
	if !local {
		return site{}, fleet.Errorf(fleet.ErrNotFound,
			"%s is another machine and has no placement of this folder's workspace: choose one of its own with --workspace or --chat, or add one with `%s`",
			node.Name, c.app.hint("workspaces", "place", "WORKSPACE", "PATH", "--node", node.Name))
	}
	return site{node, fleet.Workspace{Name: c.freeName(filepath.Base(folder))}, fleet.Placement{LocalPath: folder}}, nil
}

// siteOfWorkspace decides where a named workspace's work runs. The current folder
// joins it only if it is a clone of the same repository, or the workspace has no folder at all.
func (c *catalog) siteOfWorkspace(ctx context.Context, ref, nodeRef string) (site, error) {
	w, err := c.workspace(ref)
	if err != nil {
		return site{}, err
	}
	placements := c.placementsOf(w.ID)
	if nodeRef != "" || len(c.localNodes()) > 0 || len(placements) == 0 {
		node, err := c.chooseNode(nodeRef, placements)
		if err != nil {
			return site{}, err
		}
		if there := on(node, placements); len(there) > 0 {
			return c.siteOf(node, there[0]), nil
		}
		if folder, err := c.app.folder("."); err == nil && c.isLocal(node) && !w.BuiltIn && (len(placements) == 0 ||
			slices.ContainsFunc(c.clonesOf(ctx, folder), func(p fleet.Placement) bool { return p.WorkspaceID == w.ID })) {
			return site{node, w, fleet.Placement{LocalPath: folder}}, nil
		}
		if nodeRef != "" || len(placements) == 0 {
			return site{}, c.errNotPlaced(w, node)
		}
	}
	nodes := filter(c.nodes, func(n fleet.Node) bool { return len(on(n, placements)) > 0 })
	if nodes = prefer(nodes, func(n fleet.Node) bool { return n.Online }); len(nodes) != 1 {
		return site{}, ambiguous(w.Name+" is on several Nodes, so choose one with --node", nodes, describeNode)
	}
	return c.siteOf(nodes[0], on(nodes[0], placements)[0]), nil
}

func (c *catalog) errNotPlaced(w fleet.Workspace, node fleet.Node) error {
	return fleet.Errorf(fleet.ErrNotFound, "the workspace %s has no folder on %s: give it one with `%s`",
		w.Name, node.Name, c.app.hint("workspaces", "place", w.Name, "PATH", "--node", node.Name))
}

// freeName returns a name that no workspace has.
func (c *catalog) freeName(wish string) string {
	base := cmp.Or(term.Short(wish, fleet.MaxNameLength-10), "workspace")
	for name, n := base, 2; ; name, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		if !slices.ContainsFunc(c.workspaces, func(w fleet.Workspace) bool { return strings.EqualFold(w.Name, name) }) {
			return name
		}
	}
}

// establish creates what a site lacks and then calls use. If anything fails, it removes what it created.
func (a *app) establish(ctx context.Context, s *site, use func() error) (err error) {
	// A request that is cut short may still have created something that could then not be removed.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 4*tryTimeout)
	defer cancel()
	undo := func(remove func(context.Context, string) error, id string) {
		if err == nil {
			return
		}
		if failed := remove(ctx, id); failed != nil {
			a.note(term.Yellow, "Could not tidy up (%v): see `%s`.", failed, a.hint("workspaces"))
		}
	}
	if s.workspace.ID == "" {
		if s.workspace, err = a.host.CreateWorkspace(ctx, fleet.NameRequest{Name: s.workspace.Name}); err != nil {
			return err
		}
		defer undo(a.host.DeleteWorkspace, s.workspace.ID)
	}
	if s.placement.ID == "" {
		request := fleet.PlacementRequest{WorkspaceID: s.workspace.ID, NodeID: s.node.ID, LocalPath: s.placement.LocalPath}
		if s.placement, err = a.host.CreatePlacement(ctx, request); err != nil {
			return err
		}
		defer undo(a.host.DeletePlacement, s.placement.ID)
	}
	return use()
}
