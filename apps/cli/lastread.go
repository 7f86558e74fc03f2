package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentfleet/agentfleet/enroll/private"
	"github.com/agentfleet/agentfleet/fleet"
)

// The CLI remembers the revision that its diff last showed, so that what a person then does is done to the work that they read.
// That holds until the worktree's next verdict, whoever gives it. With no folder to write to, nothing is remembered.

func lastReadPath(w fleet.Worktree) (string, error) {
	return ownFile(filepath.Join("read", fleet.DeriveID("worktree", w.ID)))
}

func verdictID(w fleet.Worktree) string {
	return cmp.Or(w.Review.Verdict, new(fleet.Verdict)).ID
}

func noteRead(w fleet.Worktree, revision string) {
	if path, err := lastReadPath(w); err == nil && private.Dir(filepath.Dir(path)) == nil {
		_ = private.WriteFile(path, []byte(verdictID(w)+" "+revision))
	}
}

// revisionRead returns the revision that was named, or else the one that was last read, if any.
func revisionRead(w fleet.Worktree, named string) string {
	path, err := lastReadPath(w)
	if named != "" || err != nil {
		return named
	}
	text, _ := os.ReadFile(path) // empty if no diff was read
	if revision, ok := strings.CutPrefix(string(text), verdictID(w)+" "); ok {
		return revision
	}
	return ""
}
