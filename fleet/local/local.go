// Package local runs a Host and its built-in Node in one process. It is the
// shortest way to put a fleet inside a program: nothing listens on a port, and
// nothing has to be enrolled.
package local

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/fleet/node"
)

// Config configures a [Fleet]. Only Host.DataDir is required.
type Config struct {
	Host host.Config
	// Node configures the built-in Node. Its data folder and its way to the Host are set for it.
	Node node.Config
}

// Fleet is a Host, whose methods it has, with a Node on this machine. Other
// Nodes can join once [host.Host.NodeHandler] is served.
type Fleet struct {
	*host.Host
	Node   *node.Node
	NodeID string

	server  *http.Server
	workers sync.WaitGroup
}

// Open starts the Host and the Node, and returns once the Node is online. ctx bounds only the opening.
func Open(ctx context.Context, cfg Config) (_ *Fleet, err error) {
	f := new(Fleet)
	if f.Host, err = host.Open(ctx, cfg.Host); err != nil {
		return nil, err
	}
	pipes := newPipeListener()
	f.server = &http.Server{Handler: f.BuiltInNodeHandler(), ReadHeaderTimeout: time.Minute}
	f.workers.Go(func() { _ = f.server.Serve(pipes) }) // it ends only when closed
	if err := f.startNode(ctx, cfg, pipes); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *Fleet) startNode(ctx context.Context, cfg Config, pipes *pipeListener) error {
	dataDir, err := filepath.Abs(cfg.Host.DataDir)
	if err != nil {
		return err
	}
	c := cfg.Node
	c.DataDir, c.ChatsDir = filepath.Join(dataDir, "node"), cmp.Or(c.ChatsDir, dataDir+"-chats")
	c.WorktreesDir = cmp.Or(c.WorktreesDir, dataDir+"-worktrees")
	c.PrivateDirs = func() []string {
		if cfg.Node.PrivateDirs == nil {
			return []string{dataDir}
		}
		return append(cfg.Node.PrivateDirs(), dataDir)
	}
	c.HostURL, c.HostID, c.HostFingerprint, c.Grant = "http://built-in", "", f.Fingerprint(), ""
	c.Link.NetDial, c.Logger = pipes.dial, cmp.Or(c.Logger, cfg.Host.Logger)

	changes := f.Watch()
	defer changes.Close()
	if f.Node, err = node.Open(ctx, c); err != nil {
		return err
	}
	f.workers.Go(func() { _ = f.Node.Run(context.WithoutCancel(ctx)) }) // Online reports why it gave up
	if f.NodeID, err = f.Node.Online(ctx); err != nil {
		return err
	}
	for { // the Host's side of the link is ready a moment after the Node's
		if n, err := f.Host.Node(ctx, f.NodeID); err != nil || n.Online {
			return err
		}
		if _, err := changes.Next(ctx); err != nil {
			return err
		}
	}
}

// Place returns the built-in Node's placement of a folder, creating it if need
// be in a new workspace of the given name.
func (f *Fleet) Place(ctx context.Context, workspace, dir string) (fleet.Placement, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return fleet.Placement{}, err
	}
	for req := (fleet.PageRequest{}); ; {
		page, err := f.Placements(ctx, fleet.PlacementFilter{NodeID: f.NodeID}, req)
		if err != nil {
			return fleet.Placement{}, err
		}
		for _, p := range page.Items {
			if p.LocalPath == dir {
				return p, nil
			}
		}
		if req.Cursor = page.Next; req.Cursor == "" {
			break
		}
	}
	w, err := f.CreateWorkspace(ctx, fleet.NameRequest{Name: workspace})
	if err != nil {
		return fleet.Placement{}, err
	}
	p, err := f.CreatePlacement(ctx, fleet.PlacementRequest{WorkspaceID: w.ID, NodeID: f.NodeID, LocalPath: dir})
	if err != nil {
		return p, errors.Join(err, f.DeleteWorkspace(ctx, w.ID))
	}
	return p, nil
}

// Close closes the Node and then the Host. Agents stop with it, unless
// [node.Config.KeeperCommand] made their keepers detached.
func (f *Fleet) Close() error {
	var err error
	if f.Node != nil {
		err = f.Node.Close()
	}
	err = errors.Join(err, f.server.Close(), f.Host.Close())
	f.workers.Wait()
	return err
}
