package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/files"
	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

func (n *Node) uploadLedger() string { return filepath.Join(n.cfg.DataDir, "uploads") }

// prepareFiles checks the extra roots against the limits, and clears up after uploads that a crash cut short.
func (n *Node) prepareFiles() error {
	if len(n.cfg.ExtraRoots) > fleet.MaxAllowedFolders {
		return fmt.Errorf("a Node can have at most %d extra roots; give --browse-folder a folder above several of them", fleet.MaxAllowedFolders)
	}
	var roots []string
	for _, root := range n.cfg.ExtraRoots {
		if strings.TrimSpace(root) == "" { // which would mean wherever the Node was started
			return errors.New("a folder to browse is blank; give --browse-folder a path")
		}
		path, err := filepath.Abs(unquotePath(root))
		if err == nil {
			path, err = n.findFolder(path)
		}
		if err == nil && withinAny(n.privateDirs(), path) {
			err = errors.New("it is in Fleet's own data folder")
		}
		if err != nil {
			return fmt.Errorf("--browse-folder %q cannot be used: %w", root, err)
		}
		if !slices.Contains(roots, path) {
			roots = append(roots, path)
		}
	}
	n.cfg.ExtraRoots = roots
	files.Sweep(n.uploadLedger())
	return nil
}

// findRoot returns the real path of a folder in which agents may work, or of an extra root.
func (n *Node) findRoot(req wire.FileRequest) (string, error) {
	switch {
	case req.Extra && slices.Contains(n.cfg.ExtraRoots, req.Root):
		return req.Root, nil
	case req.Extra:
		return "", fleet.Errorf(fleet.ErrForbidden, "its owner does not let %q be browsed (--browse-folder)", req.Root)
	case req.Root == n.cfg.ChatsDir:
		n.chatsPath() // a scratch folder may have been cleared away
	}
	return n.resolveFolder(req.Root)
}

// trackedIn asks the repository of a placement or worktree. An extra root or Chats may hold anybody's, so git is not run there.
func (n *Node) trackedIn(req wire.FileRequest, dir string) files.Tracked {
	return func(ctx context.Context) []string {
		if req.Extra || req.Root == n.cfg.ChatsDir {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, time.Second) // the rest of the search needs its time
		defer cancel()
		g := git.Git{Dir: dir, Env: n.cfg.Env}
		if r, ok := n.worktreeAt(dir); ok {
			g.Dir, g.GitDir = r.Top, r.GitDir
		}
		// A partial clone would fetch what it lacks, by a command that its configuration names.
		paths, _ := g.With("GIT_ALLOW_PROTOCOL=none").Items(ctx, "-C", dir, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
		return paths // none if it is no repository
	}
}

// serveFiles answers a request about files. It returns no reply and no error if it has sent all that there is to send.
func (n *Node) serveFiles(ctx context.Context, req wire.FileRequest, stream net.Conn, in *wire.Reader) (*wire.FileReply, error) {
	dir, err := n.findRoot(req)
	if err != nil {
		return nil, err
	}
	root, err := files.Open(dir, n.privateDirs())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	reply := new(wire.FileReply)
	switch {
	case req.Stat != nil:
		reply.File, err = root.Stat(*req.Stat)
	case req.List != nil:
		reply.List, err = root.List(ctx, req.List.FileFilter, req.List.PageRequest)
	case req.Find != nil:
		reply.Matches = n.finder.Find(ctx, root, *req.Find, n.trackedIn(req, dir))
	case req.Read != nil:
		return nil, sendFile(root, *req.Read, stream)
	case req.Write != nil:
		reply.File, err = n.receiveFile(root, *req.Write, stream, in)
	default:
		err = fleet.Errorf(fleet.ErrUnsupported, "this version of fleet-node does not know the request; update it")
	}
	return reply, err
}

func sendFile(root *files.Root, req fleet.FileRead, stream net.Conn) error {
	content, file, err := root.Open(req.Path)
	if err != nil {
		return err
	}
	defer content.Close()
	if wire.Send(stream, wire.Message{FileReply: &wire.FileReply{File: file}}) == nil {
		_ = files.Send(stream, content, file, req) // the Host sees that it is short; words would pass for bytes
	}
	return nil
}

func (n *Node) receiveFile(root *files.Root, req fleet.FileWrite, stream net.Conn, in *wire.Reader) (fleet.File, error) {
	if n.cfg.Limits.NoTerminals { // a start-up script or a Makefile is a command, one step removed
		return fleet.File{}, fleet.Errorf(fleet.ErrForbidden, "its owner allows no uploads (--no-terminals), since a file can be a command; attach it to a prompt instead")
	}
	upload, err := root.Create(req, n.uploadLedger())
	if err != nil {
		return fleet.File{}, err
	}
	defer upload.Close()
	defer n.finder.Forget(root)
	if err := wire.Send(stream, wire.Message{FileReply: new(wire.FileReply)}); err != nil {
		return fleet.File{}, err
	}
	return upload.Receive(wire.NewBulkReader(in))
}
