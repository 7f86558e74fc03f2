package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/enroll/private"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const (
	limitsFile = "limits.json"
	howToLift  = "start the Node once with --reset-limits and the limits that are to stay"
)

// resolveLimits adds the limits that the Node was given to those that it remembers, and remembers the result.
func (n *Node) resolveLimits() error {
	var kept fleet.NodeLimits
	path := filepath.Join(n.cfg.DataDir, limitsFile)
	if !n.cfg.ResetLimits {
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &kept)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot read this Node's limits from %s (%w); %s", path, err, howToLift)
		}
	}
	limits, err := tighten(kept, n.cfg.Limits)
	if err != nil {
		return err
	}
	if limits.NoYOLO && n.cfg.YOLO {
		return errors.New("--yolo conflicts with --no-yolo, which this Node was given now or earlier; drop --yolo, or " + howToLift)
	}
	if n.cfg.ResetLimits || !reflect.DeepEqual(limits, kept) {
		text, _ := json.MarshalIndent(limits, "", "  ") // plain data
		if err := private.WriteFile(path, append(text, '\n')); err != nil {
			return fmt.Errorf("cannot save this Node's limits, so its next start would lack them: %w", err)
		}
	}
	if n.cfg.Limits = limits; len(limits.Folders) > 0 && os.MkdirAll(n.cfg.ChatsDir, 0o700) == nil {
		n.realChats, _ = realPath(n.cfg.ChatsDir) // without it there is no Chats, and chatsPath says so
	}
	if !reflect.ValueOf(limits).IsZero() {
		n.log.Info("this Node has limits, which hold until --reset-limits",
			"folders", limits.Folders, "noYolo", limits.NoYOLO, "noTerminals", limits.NoTerminals, "noUpdates", limits.NoUpdates)
	}
	return nil
}

// tighten returns the limits that hold once more are given. It fails if those would allow a folder that is not allowed now.
func tighten(kept, given fleet.NodeLimits) (fleet.NodeLimits, error) {
	limits := fleet.NodeLimits{
		NoYOLO: kept.NoYOLO || given.NoYOLO, NoTerminals: kept.NoTerminals || given.NoTerminals, NoUpdates: kept.NoUpdates || given.NoUpdates,
	}
	if len(given.Folders) == 0 {
		limits.Folders = kept.Folders
	}
	if len(given.Folders) > fleet.MaxAllowedFolders {
		return limits, fmt.Errorf("a Node can have at most %d allowed folders; allow a folder above several of them", fleet.MaxAllowedFolders)
	}
	for _, folder := range given.Folders {
		if strings.TrimSpace(folder) == "" {
			return limits, errors.New("an allowed folder is blank; give --allow-folder a path")
		}
		if folder = unquotePath(folder); !slices.Contains(kept.Folders, folder) { // one that is kept may be on a disk that is away
			resolved, err := realPath(folder)
			if err != nil || !isFolder(resolved) {
				return limits, fmt.Errorf("%q cannot be allowed, because it is not an existing folder", folder)
			}
			if len(kept.Folders) > 0 && !withinAny(kept.Folders, resolved) {
				return limits, fmt.Errorf("this Node is limited to %q, which %q is outside; to allow more, %s", kept.Folders, folder, howToLift)
			}
			folder = resolved
		}
		if !slices.Contains(limits.Folders, folder) {
			limits.Folders = append(limits.Folders, folder)
		}
	}
	return limits, nil
}

// isFolder is false for a link to a folder, and for a junction, which [filepath.EvalSymlinks] follows only in a program with winsymlink=0.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// withinAny reports whether a real path lies in one of the roots. A root that has since become a link counts for nothing.
func withinAny(roots []string, resolved string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		now, err := filepath.EvalSymlinks(root)
		return err == nil && now == root && isFolder(root) && within(root, resolved)
	})
}

// permitFolder fails if the Node's owner does not allow an absolute path. What is not a folder is judged
// by the nearest folder above it, so that the answer tells nothing of what exists outside.
func (n *Node) permitFolder(path string) error {
	roots := n.cfg.Limits.Folders
	if len(roots) == 0 {
		return nil
	}
	refusal := fleet.Errorf(fleet.ErrForbidden, "%q is outside the folders that the Node's owner allows: %s", path, strings.Join(roots, ", "))
	sameVolume := func(root string) bool { return strings.EqualFold(filepath.VolumeName(root), filepath.VolumeName(path)) }
	if isShare(path) && !slices.ContainsFunc(roots, sameVolume) {
		return refusal
	}
	for at := path; ; at = filepath.Dir(at) {
		if resolved, err := filepath.EvalSymlinks(at); err == nil {
			if info, err := os.Stat(resolved); err == nil && info.IsDir() {
				if isFolder(resolved) && (withinAny(append(slices.Clip(roots), n.realChats), resolved) || n.inAllowedWorktree(resolved)) {
					return nil
				}
				return refusal
			}
		}
		if at == filepath.Dir(at) {
			return refusal
		}
	}
}

// permit fails if the Node's owner does not allow such a session.
func (n *Node) permit(start wire.Start) error {
	if start.YOLO && n.cfg.Limits.NoYOLO {
		return fleet.Errorf(fleet.ErrForbidden, "its owner allows no YOLO session (--no-yolo); start one that asks first, or choose another Node")
	}
	return n.permitFolder(start.Path)
}
