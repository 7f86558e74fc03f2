//go:build unix

package host_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

// reviewRig is a fleet whose Node's folder is a repository.
type reviewRig struct {
	rig
	repo gittest.Repo
	bin  string // first on the Node's PATH
}

func newReviewRig(t *testing.T) reviewRig {
	bin := t.TempDir()
	r := newRig(t, func(c *node.Config) { c.Env = append(gittest.Env(t), "PATH="+bin+":"+os.Getenv("PATH")) })
	return reviewRig{r, gittest.New(t, r.Nodes[0].Dir), bin}
}

// piece is a worktree under review.
type piece struct {
	reviewRig
	gittest.Repo
	id, branch string
}

func (d reviewRig) piece(options ...fleet.WorktreeOptions) piece {
	req := fleet.WorktreeRequest{PlacementID: d.Nodes[0].PlacementID, Name: "Fix the login", WorktreeOptions: append(options, fleet.WorktreeOptions{})[0]}
	w := must(d.Client.CreateWorktree(d.ctx, req))
	return piece{d, d.repo.At(w.Path), w.ID, w.Branch}
}

func (d reviewRig) configure(settings fleet.WorktreeSettings) {
	must(d.Client.SetWorktreeSettings(d.ctx, d.WorkspaceID, settings))
}

func (d reviewRig) sure(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (p piece) diff(filter fleet.DiffFilter) fleet.ChangePage {
	return must(p.Client.Diff(p.ctx, p.id, filter, firstPage))
}

func (p piece) revision() string { return p.diff(fleet.DiffFilter{}).Revision }

func (p piece) fresh() fleet.Worktree { return must(p.Client.RefreshWorktree(p.ctx, p.id)) }

func listChanges(page fleet.ChangePage) string {
	var lines []string
	for _, f := range page.Items {
		line := fmt.Sprintf("%s %s %s +%d -%d", f.Path, f.Status, f.Stage, f.Additions, f.Deletions)
		if f.OldPath != "" {
			line += " from " + f.OldPath
		}
		if f.Binary {
			line += " binary"
		}
		if f.Mode != "" && f.Mode != fleet.ModeFile {
			line += " " + f.Mode
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func listHunks(diff fleet.FileDiff) string {
	var out []string
	for _, h := range diff.Hunks {
		out = append(out, fmt.Sprintf("@%d,%d %d,%d", h.OldStart, h.OldLines, h.NewStart, h.NewLines))
		for _, l := range h.Lines {
			line := fmt.Sprintf("%d/%d %s", l.Old, l.New, l.Text)
			if l.CRLF {
				line += "<crlf>"
			}
			if l.NoNewline {
				line += "<end>"
			}
			out = append(out, line)
		}
	}
	return strings.Join(out, " | ")
}

func numberedLines(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "line %d\n", i+1)
	}
	return text.String()
}

func allBytes(content fleet.DiffBytes, err error) string {
	defer must(content, err).Body.Close()
	return string(must(io.ReadAll(content.Body)))
}

func TestADiffHasEveryKindOfChangeAndItsPatchApplies(t *testing.T) {
	d := newReviewRig(t)
	d.repo.Commit("old name.txt", numberedLines(20), "gone", "going\n", "run.sh", "x\n", "dos", "a\r\nb\r\n", "link", "x\n", "tail", "a\nb\n", ".gitignore", "*.log\n")
	library := gittest.New(t, t.TempDir())
	d.repo.Git("submodule", "--quiet", "add", library.Dir, "lib")
	d.repo.Git("commit", "--quiet", "--message=Add lib")
	d.repo.Write(".env", "KEY=secret\n")
	d.configure(fleet.WorktreeSettings{Copy: []string{".env"}})
	// None of the user's tastes may reshape a diff, and no program of theirs may run for one.
	for _, setting := range []string{"diff.noprefix=true", "diff.external=false", "color.diff=always", "diff.suppressBlankEmpty=true", "diff.context=9", "diff.renames=false"} {
		d.repo.Git(append([]string{"config"}, strings.Split(setting, "=")...)...)
	}
	p := d.piece()
	p.Git("mv", "old name.txt", "née.txt")
	p.Git("commit", "--quiet", "--message=Rename")
	p.Repo.At(p.Path("lib")).Commit("more", "x\n")
	p.Write("staged", "s\n", "dos", "a\r\nc\r\n", "tail", "a\nb", "logo.png", "\x89PNG\r\n\x1a\n\x00\x01", "new\nline", "x\n", "caf\xe9", "caf\xe9\n", `"q"`, "x\n",
		":(top)*", "x\n", "--help", "@@ -1 +1 @@\n\n\\ x\n", "noise.log", "x\n", ".gitattributes", "staged -diff\n")
	p.Git("add", "staged")
	d.sure(os.Remove(p.Path("gone")))
	d.sure(os.Chmod(p.Path("run.sh"), 0o755))
	d.sure(os.Remove(p.Path("link")))
	d.sure(os.Symlink("/etc/passwd", p.Path("link")))
	before := p.Status()

	page := p.diff(fleet.DiffFilter{})
	if got, want := listChanges(page), `"\"q\"" added untracked +1 -0
--help added untracked +3 -0
.gitattributes added untracked +1 -0
:(top)* added untracked +1 -0
"caf\xe9" added untracked +1 -0
dos modified uncommitted +1 -1
gone deleted uncommitted +0 -1
lib modified uncommitted +1 -1 160000
link modified uncommitted +1 -1 120000
logo.png added untracked +0 -0 binary
new
line added untracked +1 -0
née.txt renamed committed +0 -0 from old name.txt
run.sh modified uncommitted +0 -0 100755
staged added uncommitted +1 -0
tail modified uncommitted +1 -1`; got != want {
		t.Errorf("the diff is\n%s", got)
	}
	equal(t, "the worktree's status", p.Status(), before)
	for path, want := range map[string]string{
		"dos":       "@1,2 1,2 | 1/1 a<crlf> | 2/0 b<crlf> | 0/2 c<crlf>",
		"tail":      "@1,2 1,2 | 1/1 a | 2/0 b | 0/2 b<end>",
		"link":      "@1,1 1,1 | 1/0 x | 0/1 /etc/passwd<end>",
		"--help":    `@1,0 1,3 | 0/1 @@ -1 +1 @@ | 0/2  | 0/3 \ x`,
		`"caf\xe9"`: "@1,0 1,1 | 0/1 caf\uFFFD",
		"new\nline": "@1,0 1,1 | 0/1 x",
		"logo.png":  "",
		"née.txt":   "",
		"lib":       fmt.Sprintf("@1,1 1,1 | 1/0 Subproject commit %s | 0/1 Subproject commit %s", library.Git("rev-parse", "HEAD"), p.Repo.At(p.Path("lib")).Git("rev-parse", "HEAD")),
	} {
		equal(t, "the hunks of "+path, listHunks(must(d.Client.FileDiff(d.ctx, p.id, fleet.FileDiffFilter{Revision: page.Revision, Path: path}))), want)
	}
	equal(t, "the image", allBytes(d.Client.DiffContent(d.ctx, p.id, fleet.ContentFilter{Path: "logo.png"})), p.Read("logo.png"))
	equal(t, "the old side", allBytes(d.Client.DiffContent(d.ctx, p.id, fleet.ContentFilter{Path: "née.txt", Side: fleet.SideOld})), numberedLines(20))
	for _, path := range []string{".env", "README.md", "noise.log", "../x"} {
		refused(t, failure(d.Client.DiffContent(d.ctx, p.id, fleet.ContentFilter{Path: path})), fleet.ErrNotFound, "not among the changed files")
	}
	refused(t, failure(d.Client.DiffContent(d.ctx, p.id, fleet.ContentFilter{Path: "staged", Side: fleet.SideOld})), fleet.ErrNotFound, "no old side")

	patch := filepath.Join(t.TempDir(), "patch")
	d.sure(os.WriteFile(patch, []byte(allBytes(d.Client.DiffPatch(d.ctx, p.id, fleet.DiffFilter{}))), 0o600))
	d.repo.Git("apply", "--cached", patch)
	equal(t, "the patched tree", d.repo.Git("write-tree"), d.repo.Git("rev-parse", page.Revision+"^{tree}"))
}

func TestARevisionStaysReadableWhileTheWorkAndItsBaseGoOn(t *testing.T) {
	d := newReviewRig(t)
	d.repo.Commit("code", numberedLines(30))
	stranger := d.repo.Git("rev-parse", "HEAD~")
	p := d.piece()
	p.Write("a", "1\n", "b", "1\n", "code", strings.Replace(numberedLines(30), "line 2\n", "two\n", 1))
	first := must(d.Client.Diff(d.ctx, p.id, fleet.DiffFilter{}, fleet.PageRequest{Limit: 2}))
	equal(t, "the totals", fmt.Sprint(first.Files, first.Additions, first.Deletions, len(first.Items)), "3 3 1 2")
	must(d.Client.ApproveWorktree(d.ctx, p.id, fleet.ApproveRequest{}))

	p.Write("a", "2\n", "0", "new\n")
	d.repo.Commit("news", "x\n", "code", strings.Replace(numberedLines(30), "line 29\n", "the base's\n", 1))
	must(d.Client.SyncWorktree(d.ctx, p.id))
	d.repo.Git("reflog", "expire", "--expire=now", "--all")
	d.repo.Git("gc", "--quiet", "--prune=now")
	d.Nodes[0].Restart()

	rest := must(d.Client.Diff(d.ctx, p.id, fleet.DiffFilter{}, fleet.PageRequest{Limit: 2, Cursor: first.Next}))
	equal(t, "the second page", listChanges(rest)+rest.Next, "code modified uncommitted +1 -1")
	equal(t, "the file as it was", listHunks(must(d.Client.FileDiff(d.ctx, p.id, fleet.FileDiffFilter{Revision: first.Revision[:8], Path: "a"}))), "@1,0 1,1 | 0/1 1")
	since := p.diff(fleet.DiffFilter{Since: fleet.SinceReviewed})
	equal(t, "the second round", listChanges(since)+since.Since, "0 added untracked +1 -0\na modified untracked +1 -1"+first.Revision)
	equal(t, "all of the work", p.diff(fleet.DiffFilter{}).Files, 4)
	for _, revision := range []string{stranger, "HEAD", "--all", "*"} {
		refused(t, failure(d.Client.Diff(d.ctx, p.id, fleet.DiffFilter{Since: revision}, firstPage)), fleet.ErrNotFound, "no revision")
	}
	refused(t, failure(d.Client.Diff(d.ctx, p.id, fleet.DiffFilter{}, fleet.PageRequest{Cursor: "x"})), fleet.ErrInvalid, "cursor")

	must(d.Client.ArchiveWorktree(d.ctx, p.id, fleet.ArchiveRequest{Force: true}))
	equal(t, "the refs that are left", d.repo.Git("for-each-ref", "refs/fleet/reviews"), "")
}

func TestVeryLargeChangesAreBoundedAndSaySo(t *testing.T) {
	d := newReviewRig(t)
	d.repo.Commit("long", numberedLines(3000), "code", numberedLines(40))
	p := d.piece()
	p.Write("long", strings.ToUpper(numberedLines(3000)), "wide", strings.Repeat("é", 5000)+"\n", "huge", strings.Repeat("x\n", fleet.MaxDiffFileBytes/2+1),
		"code", strings.NewReplacer("line 20\n", "twenty\n", "line 30\n", "  line 30\n").Replace(numberedLines(40)))
	filter := fleet.FileDiffFilter{Revision: p.revision()}
	read := func(path string, change func(*fleet.FileDiffFilter)) fleet.FileDiff {
		f := filter
		f.Path = path
		change(&f)
		return must(d.Client.FileDiff(d.ctx, p.id, f))
	}
	plain := func(*fleet.FileDiffFilter) {}
	first := read("long", plain)
	second := read("long", func(f *fleet.FileDiffFilter) { f.Offset = first.NextOffset })
	equal(t, "the first page", len(first.Hunks[0].Lines), fleet.MaxDiffLines)
	equal(t, "the second", fmt.Sprint(second.NextOffset, len(second.Hunks[0].Lines), second.Hunks[0].NewStart, second.Hunks[0].Lines[0].Text), "0 1000 2001LINE 2001")
	equal(t, "the wide line", read("wide", plain).Hunks[0].Lines[0], fleet.DiffLine{Kind: fleet.LineAdded, New: 1, Text: strings.Repeat("é", 1000), Cut: 8000})
	huge := read("huge", plain)
	equal(t, "the huge file", fmt.Sprint(huge.TooLarge, huge.Size, len(huge.Hunks)), fmt.Sprint(true, fleet.MaxDiffFileBytes+2, 0))
	equal(t, "the whole file", len(read("code", func(f *fleet.FileDiffFilter) { f.Context = fleet.MaxDiffContext }).Hunks[0].Lines), 42)
	equal(t, "without white space", listHunks(read("code", func(f *fleet.FileDiffFilter) { f.Context, f.IgnoreWhitespace = 1, true })),
		"@19,3 19,3 | 19/19 line 19 | 20/0 line 20 | 0/20 twenty | 21/21 line 21")
}

func TestOnlyTheNewestRevisionsAndThoseWithCommentsAreKept(t *testing.T) {
	d := newReviewRig(t)
	p := d.piece()
	p.Write("a", "1\n")
	passing := p.revision()
	p.Write("a", "2\n")
	commented := p.comment(fleet.CommentRequest{Path: "a", Body: "x"}).Revision
	later := d.repo
	later.Env = append(slices.Clip(later.Env), "GIT_COMMITTER_DATE=@4000000000 +0000")
	commit, refs := later.Git("commit-tree", "-m", "Later", "HEAD^{tree}"), "refs/fleet/reviews/"+p.id+"/read/"
	for i := range 32 {
		d.repo.Write(fmt.Sprint(".git/", refs, i), commit+"\n")
	}
	p.Write("a", "3\n")
	kept := p.revision() + " " + commented
	d.Nodes[0].Restart()
	for revision := range strings.FieldsSeq(kept) {
		equal(t, "the files", p.diff(fleet.DiffFilter{Revision: revision}).Files, 1)
	}
	refused(t, failure(d.Client.Diff(d.ctx, p.id, fleet.DiffFilter{Revision: passing}, firstPage)), fleet.ErrNotFound, "no longer keeps")
}
