package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
	"github.com/agentfleet/agentfleet/store/auditstore"
	"github.com/agentfleet/agentfleet/store/hoststore"
)

// A name has at most 255 bytes or UTF-16 units, and one that is not UTF-8 grows when it is encoded.
const maxFileName = 9 * 255

// locate returns the link to a root's Node, and its folder there.
func (h *Host) locate(root fleet.FileRoot) (l *link, folder string, err error) {
	nodeID, folder, err := h.rootFolder(root)
	if err != nil {
		return nil, "", err
	}
	err = notFound("Node", nodeID)
	if h.catalog.withNode(nodeID, func(n *node) { l, err = n.link, n.errOffline() }); l == nil {
		return nil, "", err
	}
	return l, folder, nil
}

func (h *Host) rootFolder(root fleet.FileRoot) (nodeID, folder string, err error) {
	switch root.Kind {
	case fleet.RootPlacement:
		p, err := h.Placement(h.ctx, root.ID)
		return p.NodeID, p.LocalPath, err
	case fleet.RootWorktree:
		w, _, err := h.reachWorktree(h.ctx, root.ID)
		return w.NodeID, w.Path, err
	case fleet.RootExtra:
		h.catalog.mu.Lock()
		defer h.catalog.mu.Unlock()
		for _, n := range h.catalog.nodes {
			if i := slices.IndexFunc(n.ExtraRoots, func(r fleet.ExtraRoot) bool { return r.ID == root.ID }); i >= 0 {
				return n.ID, n.ExtraRoots[i].Path, nil
			}
		}
		return "", "", notFound("extra root", root.ID)
	}
	return "", "", fleet.Errorf(fleet.ErrInvalid, "files are in a placement, a worktree or an extra root, and not in %.32q", root.Kind)
}

// extraRoots vets the roots that a Node reports, and gives them ids that last.
func extraRoots(nodeID string, paths []string) (roots []fleet.ExtraRoot) {
	for _, path := range paths[:min(len(paths), fleet.MaxAllowedFolders)] {
		if checkPath(path) == nil {
			roots = append(roots, fleet.ExtraRoot{ID: fleet.DeriveID("root", nodeID, path), Path: path})
		}
	}
	return roots
}

// address completes a request for a root's Node. texts are its path and the like, which may have come as the disk's own bytes.
func (h *Host) address(root fleet.FileRoot, req *wire.FileRequest, texts ...*string) (l *link, err error) {
	for _, text := range texts {
		if err := checkPath(*text); err != nil {
			return nil, err
		}
		if !utf8.ValidString(*text) {
			*text = fleet.EncodeFileName(fleet.DecodeFileName(*text))
		}
	}
	req.Extra = root.Kind == fleet.RootExtra
	l, req.Root, err = h.locate(root)
	return l, err
}

func (h *Host) askFiles(ctx context.Context, root fleet.FileRoot, req wire.FileRequest, texts ...*string) (wire.FileReply, error) {
	l, err := h.address(root, &req, texts...)
	if err != nil {
		return wire.FileReply{}, err
	}
	return call(ctx, l, wire.Message{Files: &req}, func(m wire.Message) *wire.FileReply { return m.FileReply })
}

// Files lists a folder in a root.
func (h *Host) Files(ctx context.Context, root fleet.FileRoot, filter fleet.FileFilter, page fleet.PageRequest) (fleet.FileList, error) {
	req := &wire.FileListing{FileFilter: filter, PageRequest: page}
	reply, err := h.askFiles(ctx, root, wire.FileRequest{List: req}, &req.Path, &req.Match, &req.Cursor)
	if err != nil {
		return fleet.FileList{}, err
	}
	list := fleet.FileList{Items: []fleet.File{}, Next: oneLine(reply.List.Next, fleet.MaxPathBytes), Total: int(count(int64(reply.List.Total)))}
	for _, f := range reply.List.Items[:min(len(reply.List.Items), page.Size())] {
		if len(f.Name) <= maxFileName && isRelative(f.Name) && !strings.Contains(f.Name, "/") {
			list.Items = append(list.Items, vetFile(f, f.Name))
		}
	}
	return list, nil
}

// File describes one file or folder in a root.
func (h *Host) File(ctx context.Context, root fleet.FileRoot, path string) (fleet.File, error) {
	reply, err := h.askFiles(ctx, root, wire.FileRequest{Stat: &path}, &path)
	if err != nil {
		return fleet.File{}, err
	}
	return vetFile(reply.File, path), nil
}

// FindFiles looks for files and folders in a root by a few letters of their paths. It passes over what git ignores.
func (h *Host) FindFiles(ctx context.Context, root fleet.FileRoot, search fleet.FileSearch) (fleet.FileMatches, error) {
	if search.Type != oneOf(search.Type, "", fleet.TypeFile, fleet.TypeFolder) || len(search.Query) > maxWord {
		return fleet.FileMatches{}, fleet.Errorf(fleet.ErrInvalid, "a search has at most %d bytes, and is for a file, a folder or both", maxWord)
	}
	reply, err := h.askFiles(ctx, root, wire.FileRequest{Find: &search}, &search.Query)
	if err != nil {
		return fleet.FileMatches{}, err
	}
	matches := fleet.FileMatches{Items: []fleet.FileMatch{}, Truncated: reply.Matches.Truncated}
	for _, m := range reply.Matches.Items[:min(len(reply.Matches.Items), fleet.MaxFileMatches)] {
		if checkPath(m.Path) == nil && isRelative(m.Path) {
			matches.Items = append(matches.Items, fleet.FileMatch{Path: m.Path, Type: oneOf(m.Type, fleet.TypeFile, fleet.TypeFolder)})
		}
	}
	return matches, nil
}

// ReadFile streams a file, or a part of it, until ctx ends. That somebody read a version of a file is audited once an hour.
func (h *Host) ReadFile(ctx context.Context, root fleet.FileRoot, read fleet.FileRead) (fleet.FileContent, error) {
	req := wire.FileRequest{Read: &read}
	t, file, err := h.beginFile(ctx, root, &req, &read.Path)
	if err != nil {
		return fleet.FileContent{}, err
	}
	a := h.act(ctx)
	record := a.record(fleet.AuditAccess, "file.read", root.ID, "Read %s.", describeFile(t.link, req.Root, read.Path, file.Size))
	record.Once = fleet.DeriveID("read", a.by.ID, root.ID, read.Path, file.Version(), a.at.Truncate(time.Hour).String())
	if err := h.auditFile(record); err != nil {
		t.Close()
		return fleet.FileContent{}, err
	}
	offset, length := read.Span(file)
	return fleet.FileContent{File: file, Offset: offset, Length: length, Body: t.receive(length)}, nil
}

// WriteFile uploads a file of at most [fleet.MaxUploadBytes]. It appears whole or not at all, and never among git's own files.
func (h *Host) WriteFile(ctx context.Context, root fleet.FileRoot, write fleet.FileWrite, body io.Reader) (fleet.File, error) {
	req := wire.FileRequest{Write: &write}
	t, _, err := h.beginFile(ctx, root, &req, &write.Path)
	if err != nil {
		return fleet.File{}, err
	}
	defer t.Close()
	size, err := t.send(body, fleet.MaxUploadBytes)
	if err != nil {
		return fleet.File{}, err
	}
	// The record comes first, so that no crash leaves a file that nobody answers for.
	what := describeFile(t.link, req.Root, write.Path, size)
	if write.Overwrite {
		what += ", over any file of that name"
	}
	if err := h.auditFile(h.act(ctx).record(fleet.AuditWork, "file.uploaded", root.ID, "Uploaded %s.", what)); err != nil {
		return fleet.File{}, err
	}
	reply, err := t.finish()
	if err == nil && reply.FileReply == nil {
		err = t.link.errUnreadable()
	}
	if errors.Is(err, fleet.ErrNodeOffline) {
		err = fleet.Errorf(fleet.ErrNodeOffline, "the Node %q did not confirm the upload, which is there whole or not at all; look when it is back online", t.link.nodeName)
	}
	if err != nil {
		_ = h.auditFile(h.act(ctx).record(fleet.AuditWork, "file.upload_failed", root.ID, "The upload of %.300q failed at its end: %v.", write.Path, err))
		return fleet.File{}, err
	}
	return vetFile(reply.FileReply.File, write.Path), nil
}

func (h *Host) beginFile(ctx context.Context, root fleet.FileRoot, req *wire.FileRequest, path *string) (*transfer, fleet.File, error) {
	l, err := h.address(root, req, path)
	if err != nil {
		return nil, fleet.File{}, err
	}
	t, reply, err := l.begin(ctx, wire.Message{Files: req})
	if err != nil {
		return nil, fleet.File{}, err
	}
	if reply.FileReply == nil {
		t.Close()
		return nil, fleet.File{}, l.errUnreadable()
	}
	return t, vetFile(reply.FileReply.File, *path), nil
}

func (h *Host) auditFile(record auditstore.Record) error {
	return h.change(record, func(*hoststore.Tx) {})
}

// describeFile keeps the end of a long path, or padding could push the file's name out of a record.
func describeFile(l *link, folder, file string, size int64) string {
	if file = path.Clean(file); len(file) > maxWord {
		file = "…" + strings.ToValidUTF8(file[len(file)-maxWord:], "")
	}
	return fmt.Sprintf("%q (%d bytes) in %.300q on the Node %q", file, size, folder, l.nodeName)
}

// vetFile names a file after the path that was asked for, since a client may save it under that name.
func vetFile(f fleet.File, asked string) fleet.File {
	f.Name, f.Size = path.Base(path.Clean(asked)), max(f.Size, 0)
	f.Type = oneOf(f.Type, fleet.TypeOther, fleet.TypeFile, fleet.TypeFolder, fleet.TypeLink)
	if f.ModifiedAt = f.ModifiedAt.UTC(); f.ModifiedAt.Year() < 1 || f.ModifiedAt.Year() > 9998 {
		f.ModifiedAt = time.Time{}
	}
	return f
}

func isRelative(file string) bool {
	return !slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool { return name == "" || name == "." || name == ".." })
}
