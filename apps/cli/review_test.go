//go:build unix

package cli_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestAReviewFromTheQueueToTheRemote(t *testing.T) {
	u := repositoryUser(t)
	w := decode[fleet.Worktree](u.ok("worktrees", "create", "login", "--json"))
	write := func(dir, name, text string) { check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	contains(t, u.start("review").exits(0).err.String(), "Nothing waits")
	write(w.Path, "README.md", "one\ntwo \x1b]0;title\a\u202e\n")
	write(w.Path, "odd\x1b[2J\nname", "x")

	diff := u.start("review", "diff", "login").exits(0)
	contains(t, diff.out.String(), "README.md  modified, uncommitted", "  1   1  one\n      2 +two <U+001B>]0;title<U+0007><U+202E>\n", "odd<U+001B>[2J<U+000A>name", "[no newline at the end]")
	lacks(t, diff.out.String(), "\x1b")
	changes := decode[fleet.ChangePage](u.ok("review", "diff", "login", "--stat", "--json"))
	contains(t, diff.err.String(), "2 changed files, +2 -0, at revision "+changes.Revision)
	lacks(t, u.ok("review", "diff", "login", "--stat", "./README.md"), "odd")
	contains(t, u.ok("review", "diff", "login", "--patch"), "+two \x1b]0;title")
	u.fails(5, words("review", "diff", "login", "src"), `nothing at "src" has changed`)
	u.ok("worktrees", "show", "login")
	contains(t, u.ok("review"), "login", "trunk")

	for place, want := range map[string]string{"README.md:1-2": "README.md:1-2", "./README.md:2:7:": "README.md:2", "README.md#L1-L2": "README.md:1-2", "README.md": "README.md"} {
		c := decode[fleet.Comment](u.ok("review", "comment", "login", place, "Passing", "--json"))
		equal(t, c.Place().String(), want)
		u.ok("review", "delete-comment", "login", c.ID[:6])
	}
	c := decode[fleet.Comment](u.ok("review", "comment", "login", "README.md:2", "Tidy", "--json"))
	u.pipe(strings.NewReader("No escapes,\nplease\n"), "review", "edit-comment", "login", c.ID[:6]).exits(0)
	u.ok("review", "note", "login", "Add", "a", "test")
	contains(t, u.ok("review", "request-changes", "login", "--dry-run"), "README.md:2", "No escapes,\nplease", "Add a test")
	equal(t, len(u.sessions()), 0)
	var lost atomic.Bool
	flaky := u.through(func(resp *http.Response) error {
		if strings.HasSuffix(resp.Request.URL.Path, "/request-changes") && !lost.Swap(true) {
			return io.EOF
		}
		return nil
	})
	v := decode[fleet.Verdict](flaky.ok("review", "request-changes", "login", "Soon", "--json"))
	equal(t, v.Comments, 2) // so it is the first request's
	u.WaitApproval(v.SessionID)
	u.ok("stop", v.SessionID)
	u.WaitState(v.SessionID, fleet.StateStopped)
	write(w.Path, "README.md", "one\ntwo\n")
	lacks(t, u.ok("review", "diff", "login", "--since", "reviewed"), "odd")
	write(w.Path, "unread", "x")
	for _, verb := range []string{"approve", "integrate"} {
		u.fails(5, words("review", verb, "login"), "has changed")
	}
	check(os.Remove(filepath.Join(w.Path, "unread")))
	contains(t, u.ok("review", "show", "login"), "changes requested", "Soon", "sent  outdated", "  | two <U+001B>")
	u.fails(5, words("review", "approve", "login", "--revision", changes.Revision[:8]), "has changed")
	contains(t, u.ok("review", "approve", "login"), "Approved")

	write(u.dir, "README.md", "the owner's\n")
	contains(t, u.start("review", "integrate", "login").exits(8).out.String(), "\n  README.md\n")
	u.commit("README.md", "the owner's\n")
	equal(t, decode[fleet.Integration](u.start("review", "integrate", "login", "--json").exits(7).out.String()).Files[0], "README.md")
	u.git("reset", "--hard", "HEAD~")

	origin := filepath.Join(t.TempDir(), "origin")
	u.git("remote", "add", "origin", origin)
	u.ok("workspaces", "settings", "test", "--push-base")
	u.start("review", "push", "login").exits(9)
	unpushed := u.start("review", "integrate", "login", "--squash", "-m", "Fix it").exits(9)
	contains(t, unpushed.out.String()+unpushed.err.String(), "Squashed", "trunk was not pushed", "push --base")
	u.git("init", "--bare", origin)
	contains(t, u.ok("review", "push", "--base", "login"), "Pushed trunk")
}
