//go:build unix

package host_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

func (p piece) comment(req fleet.CommentRequest) fleet.Comment {
	return must(p.Client.CreateComment(p.ctx, p.id, req))
}

func (p piece) comments() string {
	var list []string
	for _, c := range must(p.Client.Comments(p.ctx, p.id, firstPage)).Items {
		line := c.Body + "@" + c.Place().String()
		if c.Outdated {
			line += " outdated"
		}
		if c.VerdictID != "" {
			line += " sent"
		}
		list = append(list, line)
	}
	return strings.Join(list, ", ")
}

func (p piece) verdicts() string {
	var kinds []string
	for _, v := range must(p.Client.Verdicts(p.ctx, p.id, firstPage)).Items {
		kinds = append(kinds, string(v.Kind))
	}
	return strings.Join(kinds, " ")
}

func (d reviewRig) queued() int {
	return len(must(d.Client.ReviewQueue(d.ctx, fleet.PlacementFilter{}, firstPage)).Items)
}

func TestCommentsFollowTheirLinesUntilThoseChange(t *testing.T) {
	d := newReviewRig(t)
	d.repo.Commit("code", numberedLines(30))
	p := d.piece()
	work := strings.Replace(numberedLines(30), "line 5\n", "five\n", 1)
	p.Write("code", work, "fresh", "a\r\nb\r\n", "passing", "x\n")
	watcher := d.Host.Watch()
	defer watcher.Close()
	ranged := p.comment(fleet.CommentRequest{Path: "code", Line: 4, EndLine: 6, Body: "range"})
	equal(t, "the comment", fmt.Sprint(ranged.Quote, " ", ranged.Author, " ", ranged.Revision), "line 4\nfive\nline 6 test "+p.revision())
	for told := false; !told; {
		told = slices.ContainsFunc(must(watcher.Next(d.ctx)), func(f fleet.Frame) bool { return f.Resource == fleet.ResourceComment && f.Rev == ranged.Rev })
	}
	equal(t, "the old side", p.comment(fleet.CommentRequest{Path: "code", Side: fleet.SideOld, Line: 5, Body: "old"}).Quote, "line 5")
	p.comment(fleet.CommentRequest{Path: "code", Line: 20, Body: "changed"})
	p.comment(fleet.CommentRequest{Path: "code", Line: 24, EndLine: 25, Body: "split"})
	p.comment(fleet.CommentRequest{Path: "fresh", Line: 2, Body: "moved"})
	p.comment(fleet.CommentRequest{Path: "passing", Body: "file"})
	note := p.comment(fleet.CommentRequest{Body: "whole\r\n"})
	for want, req := range map[string]fleet.CommentRequest{
		"no line 31": {Path: "code", Line: 31, Body: "x"}, "empty": {Path: "code", Body: " \n"}, "not after": {Path: "code", Line: 3, EndLine: 2, Body: "x"},
		"name a changed file": {Line: 1, Body: "x"}, "UTF-8": {Body: "\x00"},
	} {
		refused(t, failure(d.Client.CreateComment(d.ctx, p.id, req)), fleet.ErrInvalid, want)
	}

	p.Write("code", "top\ntop\n"+strings.NewReplacer("line 20\n", "twenty\n", "line 25\n", "between\nline 25\n").Replace(work))
	d.sure(os.Rename(p.Path("fresh"), p.Path("elsewhere")))
	d.sure(os.Remove(p.Path("passing")))
	p.revision()
	want := "range@code:6-8, old@code:5, changed@code:20 outdated, split@code:24-25 outdated, moved@elsewhere:2, file@passing outdated, whole@"
	equal(t, "the comments", p.comments(), want)

	d.Nodes[0].Stop()
	d.RestartHost()
	equal(t, "after a restart, with the Node away, they", p.comments(), want)
	refused(t, failure(d.Host.EditComment(d.ctx, p.id, note.ID, fleet.CommentUpdate{Body: "mine"})), fleet.ErrForbidden, "author")
	refused(t, d.Host.DeleteComment(d.ctx, p.id, note.ID), fleet.ErrForbidden, "author")
	equal(t, "the edit", must(d.Client.EditComment(d.ctx, p.id, note.ID, fleet.CommentUpdate{Body: "all"})).Body, "all")
	d.sure(d.Client.DeleteComment(d.ctx, p.id, ranged.ID))
	equal(t, "the unsent", must(d.Client.Worktree(d.ctx, p.id)).Review.Unsent, 6)
}

func TestAReviewGoesFromTheQueueThroughASecondTurnToApproval(t *testing.T) {
	d := newReviewRig(t)
	s := must(d.Client.CreateSession(d.ctx, fleet.SessionRequest{
		PlacementID: d.Nodes[0].PlacementID, Worktree: &fleet.WorktreeOptions{Branch: "login"}, YOLO: new(true), Prompt: "mock: write a.md ```; await go",
	}))
	w := must(d.Client.Worktree(d.ctx, s.WorktreeID))
	p := piece{d, d.repo.At(w.Path), w.ID, w.Branch}
	d.Eventually("the file", func() bool { return p.Read("a.md") != "" })
	equal(t, "while it works, the review", p.fresh().Review.State, fleet.ReviewWorking)
	refused(t, failure(d.Client.Integrate(d.ctx, p.id, fleet.IntegrateRequest{})), fleet.ErrInUse, "at work")
	p.Write("go", "")
	d.WaitTurn(s.ID, s.TurnID)
	equal(t, "the queue", d.queued(), 1)
	refused(t, failure(d.Client.RequestChanges(d.ctx, p.id, fleet.ChangesRequest{})), fleet.ErrInvalid, "nothing to send")

	p.comment(fleet.CommentRequest{Path: "go", Body: "Delete this."})
	fence := p.comment(fleet.CommentRequest{Path: "a.md", Line: 1, Body: "Close the fence."})
	p.comment(fleet.CommentRequest{Body: "And add a test."})
	must(d.Client.Stop(d.ctx, s.ID))
	d.WaitState(s.ID, fleet.StateStopped)
	req := fleet.ChangesRequest{Note: "Nearly there."}
	preview := must(d.Client.PreviewChanges(d.ctx, p.id, req))
	v := must(d.Client.RequestChanges(d.ctx, p.id, req))
	equal(t, "the recipient", v.SessionID+preview.SessionID, s.ID+s.ID)
	turn := d.WaitTurn(s.ID, v.TurnID)
	equal(t, "the preview", preview.Prompt, turn.Prompt)
	if want := "branch login and asks for changes.\n\nNearly there.\n\nAnd add a test.\n\n## Comments\n"; !strings.Contains(turn.Prompt, want) ||
		!strings.Contains(turn.Prompt, "### 1. a.md:1\n\n````\n```\n````\n\nClose the fence.\n\n### 2. go\n\nDelete this.\n") {
		t.Errorf("the prompt is\n%s", turn.Prompt)
	}
	equal(t, "the comments", p.comments(), "Delete this.@go sent, Close the fence.@a.md:1 sent, And add a test.@ sent")
	refused(t, failure(d.Client.EditComment(d.ctx, p.id, fence.ID, fleet.CommentUpdate{Body: "x"})), fleet.ErrConflict, "has been sent")
	equal(t, "with the turn over and nothing changed, the queue", d.queued(), 1)

	p.Write("a.md", "```\n```\n")
	refused(t, failure(d.Client.ApproveWorktree(d.ctx, p.id, fleet.ApproveRequest{Revision: v.Revision})), fleet.ErrConflict, "has changed")
	approved := must(d.Client.ApproveWorktree(d.ctx, p.id, fleet.ApproveRequest{Note: "Good."}))
	equal(t, "the review", p.fresh().Review.State, fleet.ReviewApproved)
	p.Write("late", "x\n")
	equal(t, "after more work, the review", p.fresh().Review.State, fleet.ReviewWaiting)
	refused(t, failure(d.Client.Integrate(d.ctx, p.id, fleet.IntegrateRequest{})), fleet.ErrConflict, approved.Revision[:8]+" was approved")
	refused(t, failure(d.Client.Integrate(d.ctx, p.id, fleet.IntegrateRequest{Revision: approved.Revision})), fleet.ErrConflict, "has changed")
	d.sure(os.Remove(p.Path("late")))
	equal(t, "what was integrated", must(d.Client.Integrate(d.ctx, p.id, fleet.IntegrateRequest{})).Revision, approved.Revision)
	equal(t, "the verdicts", p.verdicts(), "integrated approved changes_requested")
}

func TestARequestForChangesReachesTheAgentOnceWhereverItIsCutShort(t *testing.T) {
	d := newReviewRig(t)
	p := d.piece()
	p.Write("a", "x\n")
	p.comment(fleet.CommentRequest{Path: "a", Line: 1, Body: "one"})
	sql := func(statement string) { must(d.Host.DB().Write.ExecContext(d.ctx, statement)) }
	sessions := func() []fleet.Session {
		return must(d.Client.Sessions(d.ctx, fleet.SessionFilter{WorktreeID: p.id}, firstPage)).Items
	}
	// The Host gets no further than the intent, or than the prompt.
	sql("CREATE TRIGGER crash BEFORE DELETE ON intents BEGIN SELECT RAISE(FAIL, 'crash'); END")
	refused(t, failure(d.Host.RequestChanges(d.ctx, p.id, fleet.ChangesRequest{Agent: "nobody"})), fleet.ErrAgentMissing, "nobody")
	sql("DROP TRIGGER crash")
	d.RestartHost()
	equal(t, "with no prompt accepted, the review", p.comments()+p.verdicts(), "one@a:1")

	req := fleet.ChangesRequest{IdempotencyKey: "key"}
	sql("CREATE TRIGGER crash BEFORE DELETE ON intents BEGIN SELECT RAISE(FAIL, 'crash'); END")
	refused(t, failure(d.Host.RequestChanges(d.ctx, p.id, req)), fleet.ErrUnavailable, "crash")
	sql("DROP TRIGGER crash")
	d.RestartHost()
	equal(t, "with the prompt accepted, the review", p.comments()+" "+p.verdicts(), "one@a:1 sent changes_requested")
	v := must(d.Host.RequestChanges(d.ctx, p.id, req))
	d.WaitApproval(v.SessionID)
	if turn := must(d.Client.Turn(d.ctx, v.SessionID, v.TurnID)); !strings.Contains(turn.Prompt, "Look at the work first") {
		t.Errorf("a new agent was told %q", turn.Prompt)
	}
	equal(t, "the sessions", len(sessions()), 1)
	equal(t, "YOLO", sessions()[0].YOLO, false)
	equal(t, "the prompts", len(d.entriesOf(v.SessionID, fleet.KindPrompt)), 1)

	behind := must(d.Client.RequestChanges(d.ctx, p.id, fleet.ChangesRequest{Note: "two"}))
	equal(t, "while the agent works, the queue", d.queued(), 0)
	must(d.Client.Stop(d.ctx, v.SessionID))
	d.WaitState(v.SessionID, fleet.StateStopped)
	equal(t, "the second prompt", must(d.Client.Turn(d.ctx, v.SessionID, behind.TurnID)).Status, fleet.TurnUndelivered)
	d.Eventually("its return to the queue", func() bool { return d.queued() == 1 })
}

func TestWhatANodeSaysOfAReviewIsVetted(t *testing.T) {
	t.Parallel()
	r := rigWith(t, noNodes)
	n := r.scriptedNode()
	n.reply.Store(&wire.Message{
		Folder:        &wire.Folder{Path: "/app"},
		WorktreeReply: &wire.WorktreeReply{Status: &wire.WorktreeStatus{Source: "/app", Path: "/worktree", State: fleet.WorktreeActive}},
		ReviewReply: &wire.ReviewReply{
			Changes:     &fleet.ChangePage{Items: make([]fleet.ChangedFile, 5000), Files: -1, Next: "again"},
			Push:        &fleet.BranchPush{Result: "fine"},
			PullRequest: &fleet.PullRequest{URL: "javascript:alert(1)"},
		},
	})
	placement := must(r.Host.CreatePlacement(r.ctx, fleet.PlacementRequest{WorkspaceID: r.WorkspaceID, NodeID: n.id, LocalPath: "/app"}))
	id := must(r.Host.CreateWorktree(r.ctx, fleet.WorktreeRequest{PlacementID: placement.ID})).ID
	page := must(r.Host.Diff(r.ctx, id, fleet.DiffFilter{}, firstPage))
	equal(t, "the page", fmt.Sprint(len(page.Items), page.Files, page.Next, page.Items[0].Status), "1000 0modified")
	refused(t, failure(r.Host.OpenPullRequest(r.ctx, id, fleet.PullRequestRequest{})), fleet.ErrConflict, "something other than the address")
	equal(t, "the push", must(r.Host.Worktree(r.ctx, id)).Review.Push.Result, fleet.PushFailed)
	refused(t, failure(r.Host.FileDiff(r.ctx, id, fleet.FileDiffFilter{Path: "a"})), fleet.ErrUnsupported, "cannot read")
}
