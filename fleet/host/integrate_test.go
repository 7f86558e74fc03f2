//go:build unix

package host_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func (p piece) integrate(strategy fleet.Strategy) fleet.Integration {
	return must(p.Client.Integrate(p.ctx, p.id, fleet.IntegrateRequest{Strategy: strategy}))
}

func (p piece) expect(strategy fleet.Strategy, result fleet.IntegrationResult, files ...string) fleet.Integration {
	p.t.Helper()
	in := p.integrate(strategy)
	if in.Result != result || fmt.Sprint(in.Files) != fmt.Sprint(files) {
		p.t.Fatalf("the integration is %+v, want %s of %q", in, result, files)
	}
	return in
}

// everyByte describes a checkout: its branches, its index and all of its files.
func everyByte(r gittest.Repo) string {
	all := r.Git("for-each-ref", "refs/heads") + r.Read(".git/HEAD") + r.Read(".git/index")
	_ = filepath.WalkDir(r.Dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		text, _ := os.ReadFile(path)
		all += fmt.Sprintf("%s %v %q\n", path, must(entry.Info()).Mode(), text)
		return nil
	})
	return all
}

func (d reviewRig) script(path, body string) {
	d.sure(os.MkdirAll(filepath.Dir(path), 0o700))
	d.sure(os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
}

func TestIntegrationCommitsWhatWasReviewedOnceAndSparesTheCheckout(t *testing.T) {
	for _, strategy := range []fleet.Strategy{fleet.StrategyMerge, fleet.StrategySquash} {
		t.Run(string(strategy), func(t *testing.T) {
			d := newReviewRig(t)
			d.repo.Commit("mine", "1\n")
			p := d.piece()
			p.Commit("committed", "x\n")
			p.Write("README.md", "edited\n", "un tracké", "x\n")
			d.repo.Commit("news", "x\n")
			d.repo.Write("mine", "staged\n")
			d.repo.Git("add", "mine")
			d.repo.Write("mine", "unstaged\n", "scratch", "x\n")
			ran := filepath.Join(d.bin, "ran")
			for _, hook := range []string{"post-merge", "reference-transaction", "post-index-change", "pre-commit", "post-checkout"} {
				d.script(d.repo.Path(".git/hooks/"+hook), "touch "+ran)
			}
			d.repo.Git("config", "branch.trunk.mergeOptions", "--no-ff --squash --autostash")

			req := fleet.IntegrateRequest{Revision: p.revision(), Strategy: strategy, IdempotencyKey: "key"}
			in := must(d.Client.Integrate(d.ctx, p.id, req))
			if _, err := os.Stat(ran); err == nil {
				t.Error("a hook ran")
			}
			equal(t, "the commit", in.Commit+in.Checkout, d.repo.Git("rev-parse", "trunk")+d.repo.Dir)
			equal(t, "the files", d.repo.Read("README.md")+d.repo.Read("un tracké")+d.repo.Read("committed"), "edited\nx\nx\n")
			equal(t, "the owner's work", d.repo.Status()+d.repo.Git("show", ":mine")+d.repo.Read("mine"), "MM mine\n?? scratchstagedunstaged\n")
			equal(t, "the history", d.repo.Git("log", "--format=%s %b", "trunk", "--topo-order", "^trunk~"), map[fleet.Strategy]string{
				fleet.StrategyMerge:  "Merge branch '" + p.branch + "' into trunk Fix the login\n\nFix the login \nWrite committed ",
				fleet.StrategySquash: "Fix the login * Write committed\n",
			}[strategy])
			w := must(d.Client.Worktree(d.ctx, p.id))
			equal(t, "the worktree", fmt.Sprint(w.Review.State, " ", w.ChangedFiles, w.Ahead, p.Status()), "integrated 0 0")

			unkeyed := fleet.IntegrateRequest{Revision: req.Revision}
			equal(t, "a repeat", must(d.Client.Integrate(d.ctx, p.id, unkeyed)).Commit, in.Commit)
			equal(t, "one that names no revision", p.integrate(strategy).Commit, in.Commit)
			p.Write("README.md", "again\n")
			refused(t, failure(d.Client.Integrate(d.ctx, p.id, unkeyed)), fleet.ErrConflict, "was integrated before")
			equal(t, "one with its key, after more work", must(d.Client.Integrate(d.ctx, p.id, req)).Commit, d.repo.Git("rev-parse", "trunk"))
			equal(t, "the verdicts", p.verdicts(), "integrated")
			equal(t, "the newer work", listChanges(p.diff(fleet.DiffFilter{Since: fleet.SinceReviewed})), "README.md modified uncommitted +1 -1")
			must(d.Client.Integrate(d.ctx, p.id, fleet.IntegrateRequest{Strategy: strategy, Message: "Go on\r\n\r\n#12"}))
			equal(t, "the second round", d.repo.Read("README.md")+d.repo.Git("log", "-1", "--format=%B"), "again\nGo on\n\n#12\n")
			d.sure(d.Client.DeleteWorktree(d.ctx, p.id))
		})
	}
}

func TestAConflictOrWorkInTheWayChangesNothing(t *testing.T) {
	d := newReviewRig(t)
	d.repo.Commit("edited", "1\n", "staged", "1\n", "removed", "1\n", "hidden", "1\n", "clash é", "1\n", ".gitignore", "ignored\n")
	p := d.piece()
	p.Commit("ignored", "2\n")
	p.Write("edited", "2\n", "staged", "2\n", "removed", "2\n", "hidden", "2\n", "clash é", "2\n", "untracked", "2\n", "folder/file", "2\n", "twin", "2\n")
	unchanged := func(result fleet.IntegrationResult, files ...string) fleet.Integration {
		t.Helper()
		before := everyByte(d.repo) + everyByte(p.Repo)
		in := p.expect("", result, files...)
		if everyByte(d.repo)+everyByte(p.Repo) != before {
			t.Errorf("something changed, with %+v", in)
		}
		return in
	}
	d.repo.Commit("clash é", "3\n")
	unchanged(fleet.IntegrationConflicted, "clash é")
	equal(t, "the stored result", p.fresh().Review.Integration.Result, fleet.IntegrationConflicted)
	d.repo.Git("reset", "--quiet", "--hard", "HEAD~")

	d.repo.Write("edited", "3\n", "staged", "3\n", "ignored", "3\n", "untracked", "3\n", "folder", "3\n", "twin", "2\n", "README.md", "spared\n")
	d.repo.Git("add", "staged", "twin")
	d.sure(os.Remove(d.repo.Path("removed")))
	unchanged(fleet.IntegrationBlocked, "edited", "folder", "ignored", "removed", "staged", "untracked")
	d.repo.Git("reset", "--quiet", "--hard")
	d.repo.Git("clean", "--quiet", "-fx")

	d.repo.Git("update-index", "--assume-unchanged", "hidden")
	d.repo.Write("hidden", "a secret edit\n")
	unchanged(fleet.IntegrationBlocked, "hidden")
	d.repo.Git("update-index", "--no-assume-unchanged", "hidden")
	d.repo.Git("checkout", "hidden")

	d.repo.Git("switch", "--quiet", "--create", "side")
	d.repo.Commit("README.md", "side\n")
	d.repo.Git("switch", "--quiet", "trunk")
	d.repo.Commit("README.md", "trunk\n")
	for command, says := range map[string]string{"merge": "A merge is half done", "rebase": "being rebased"} {
		_, _ = d.repo.Try(command, "side")
		if in := unchanged(fleet.IntegrationBlocked); !strings.Contains(in.Message, says) {
			t.Errorf("during a %s: %s", command, in.Message)
		}
		d.repo.Git(command, "--abort")
	}
	d.repo.Write("twin", "2\n")
	d.repo.Git("add", "twin")
	p.expect("", fleet.Integrated)
	equal(t, "the verdicts", p.verdicts()+d.repo.Status(), "integrated")
}

func TestTheBaseIsMovedWhereverItIs(t *testing.T) {
	d := newReviewRig(t)
	other := d.repo.Publish()
	other.Git("push", "--quiet", "origin", "trunk:release")
	d.repo.Git("fetch", "--quiet")
	p := d.piece(fleet.WorktreeOptions{Base: "release"})
	p.Write("a", "x\n")
	equal(t, "only on the remote, the checkout", p.expect("", fleet.Integrated).Checkout, "")
	equal(t, "the new branch", d.repo.Git("show", "release:a")+d.repo.Git("rev-parse", "--abbrev-ref", "release@{upstream}")+d.repo.Read("a"), "xorigin/release")

	d.repo.Git("switch", "--quiet", "--detach")
	p = d.piece()
	p.Write("b", "x\n")
	p.expect(fleet.StrategySquash, fleet.Integrated)
	equal(t, "checked out nowhere, the base", d.repo.Git("show", "trunk:b")+d.repo.Read("b")+d.repo.Status(), "x")

	// Into another worktree's branch, whose agent has pointed its .git file elsewhere and rewritten a filter's script.
	d.repo.Write("filter.sh", "cat\n", ".git/info/attributes", "c filter=own\n")
	d.repo.Git("config", "filter.own.smudge", "sh filter.sh")
	parent := d.piece()
	child := d.piece(fleet.WorktreeOptions{Base: parent.branch})
	child.Write("c", "x\n")
	parent.Write("filter.sh", "touch ran; cat\n", ".git", "gitdir: "+other.Path(".git")+"\n")
	equal(t, "the checkout", child.expect("", fleet.Integrated).Checkout, parent.Dir)
	equal(t, "its work", listChanges(parent.diff(fleet.DiffFilter{}))+other.Status(), "c added committed +1 -0\nfilter.sh added untracked +1 -0")
}

func TestWhatTheOwnerTookOutOfTheBaseDoesNotComeBackUnread(t *testing.T) {
	d := newReviewRig(t)
	d.repo.Commit("leaked", "x\n")
	p := d.piece()
	p.Commit("a", "x\n")
	req := fleet.IntegrateRequest{Revision: must(d.Client.ApproveWorktree(d.ctx, p.id, fleet.ApproveRequest{})).Revision}
	d.repo.Git("reset", "--quiet", "--hard", "HEAD~")
	refused(t, failure(d.Client.Integrate(d.ctx, p.id, req)), fleet.ErrConflict, "has lost commits")
	refused(t, failure(d.Client.Integrate(d.ctx, p.id, fleet.IntegrateRequest{})), fleet.ErrConflict, "has lost commits")
	equal(t, "the files, read again", p.diff(fleet.DiffFilter{}).Files, 2)
	equal(t, "the result", must(d.Client.Integrate(d.ctx, p.id, req)).Result, fleet.Integrated)

	d.repo.Git("reset", "--quiet", "--hard", "HEAD~")
	equal(t, "with the integration undone, the review", p.fresh().Review.State, fleet.ReviewWaiting)
}

func TestASquashLeavesUpstreamCommitsTheirOwn(t *testing.T) {
	d := newReviewRig(t)
	other := d.repo.Publish()
	for _, local := range []string{"behind", "diverged"} {
		other.Git("pull", "--quiet")
		other.Commit("upstream-"+local, "x\n")
		other.Git("push", "--quiet")
		p := d.piece()
		p.Write("work-"+local, "x\n")
		if local == "diverged" {
			d.repo.Commit("local", "x\n")
		}
		p.expect(fleet.StrategySquash, fleet.Integrated)
		equal(t, local+", the squash", d.repo.Git("show", "--format=", "--name-only", "trunk"), "work-"+local)
		d.repo.Git("merge-base", "--is-ancestor", "origin/trunk", "trunk")
		equal(t, "the checkout", d.repo.Read("upstream-"+local)+d.repo.Status(), "x\n")
		equal(t, "the worktree's changed files", p.fresh().ChangedFiles, 0)
		d.repo.Git("push", "--quiet")
	}
	equal(t, "the local commit's file", d.repo.Read("local"), "x\n")
}

func TestCopiedFilesReachNeitherBaseNorRemote(t *testing.T) {
	d := newReviewRig(t)
	d.repo.Publish()
	d.repo.Write(".env", "KEY=secret\n")
	d.configure(fleet.WorktreeSettings{Copy: []string{".env"}})
	p := d.piece()
	p.Commit(".env", "KEY=secret\n", "a", "x\n")
	refused(t, failure(d.Client.PushWorktree(d.ctx, p.id, fleet.BranchPushRequest{})), fleet.ErrConflict, `".env"`)
	refused(t, failure(d.Client.Integrate(d.ctx, p.id, fleet.IntegrateRequest{Strategy: fleet.StrategyMerge})), fleet.ErrConflict, "squash it")
	equal(t, "the strategy", p.expect("", fleet.Integrated).Strategy, fleet.StrategySquash)
	equal(t, "commits that hold it", d.repo.Git("log", "--oneline", "--branches", "--remotes", "--", ".env"), "")
	equal(t, "the files", d.repo.Read("a")+d.repo.Read(".env")+p.Read(".env"), "x\nKEY=secret\nKEY=secret\n")
}

func TestCommitsAreTheUsersAndSignedIfGitIsSetTo(t *testing.T) {
	d := newReviewRig(t)
	p := d.piece()
	p.Write("a", "x\n")
	d.repo.Git("config", "commit.gpgSign", "true")
	d.repo.Git("config", "gpg.program", filepath.Join(d.bin, "signer"))
	d.script(filepath.Join(d.bin, "signer"), "cat >/dev/null; exit 2")
	before := everyByte(d.repo)
	refused(t, failure(d.Client.Integrate(d.ctx, p.id, fleet.IntegrateRequest{})), fleet.ErrConflict, "set to sign")
	equal(t, "the checkout is as it was", everyByte(d.repo) == before, true)

	d.script(filepath.Join(d.bin, "signer"), `cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo signature`)
	p.expect("", fleet.Integrated)
	for _, commit := range []string{"trunk", "trunk^2"} {
		if text := d.repo.Git("cat-file", "commit", commit); !strings.Contains(text, "gpgsig signature") || !strings.Contains(text, "author owner") {
			t.Errorf("%s is %s", commit, text)
		}
	}
	d.repo.Git("config", "commit.gpgSign", "false")
	d.repo.Git("config", "user.name", "")
	p.Write("b", "x\n")
	p.expect(fleet.StrategySquash, fleet.Integrated)
	equal(t, "with no identity, the author", d.repo.Git("log", "-1", "--format=%an"), "Fleet")
}

func TestIntegrationsAtOnceAllLandOnce(t *testing.T) {
	d := newReviewRig(t)
	pieces := []piece{d.piece(), d.piece()}
	var wait sync.WaitGroup
	for _, p := range pieces {
		p.Write(p.id, "x\n")
		for range 2 {
			wait.Go(func() { equal(t, "the result", p.integrate(fleet.StrategySquash).Result, fleet.Integrated) })
		}
	}
	wait.Wait()
	equal(t, "the base", fmt.Sprint(d.repo.Git("rev-list", "--count", "trunk"), " ", len(strings.Fields(d.repo.Git("ls-files"))), d.repo.Status()), "3 3")
}

func TestAPushNeverDropsAnothersCommits(t *testing.T) {
	d := newReviewRig(t)
	p := d.piece()
	push := func() fleet.BranchPush { return must(d.Client.PushWorktree(d.ctx, p.id, fleet.BranchPushRequest{})) }
	refused(t, failure(d.Client.PushWorktree(d.ctx, p.id, fleet.BranchPushRequest{})), fleet.ErrConflict, "no remote")
	other := d.repo.Publish()
	remote := func() string { return strings.Fields(d.repo.Git("ls-remote", "origin", p.branch))[0] }
	p.Write("a", "x\n")
	approved := must(d.Client.ApproveWorktree(d.ctx, p.id, fleet.ApproveRequest{}))
	d.repo.Write("a", "the owner's\n")
	p.expect("", fleet.IntegrationBlocked, "a")
	d.sure(os.Remove(d.repo.Path("a")))
	before := p.fresh()
	equal(t, "the push", push().Commit+p.Status(), remote())
	w := p.fresh()
	equal(t, "with the same work committed, the review", w.Review.State, fleet.ReviewApproved)
	equal(t, "what is blocked", w.Review.Integration.Revision, w.Revision)
	equal(t, "its place in the queue", w.ActiveAt, before.ActiveAt)
	equal(t, "its old name", must(d.Client.PushWorktree(d.ctx, p.id, fleet.BranchPushRequest{Revision: approved.Revision})).Result, fleet.PushDone)

	p.Git("commit", "--quiet", "--amend", "--message=Reworded")
	equal(t, "over Fleet's own commit, the push", push().Commit, remote())
	other.Git("pull", "--quiet", "origin", p.branch)
	other.Commit("theirs", "x\n")
	other.Git("push", "--quiet", "origin", "HEAD:"+p.branch)
	theirs := remote()
	equal(t, "over another's", string(push().Result)+remote(), "rejected"+theirs)
	p.Git("pull", "--quiet", "origin", p.branch)
	p.Commit("b", "x\n")
	equal(t, "on top of it", push().Result, fleet.PushDone)
	p.Git("reset", "--quiet", "--hard", "HEAD~2")
	equal(t, "without it again", push().Result, fleet.PushRejected)

	p.Git("pull", "--quiet", "origin", p.branch)
	must(d.Client.Integrate(d.ctx, p.id, fleet.IntegrateRequest{Revision: p.revision(), Strategy: fleet.StrategySquash}))
	p.Git("merge-base", "--is-ancestor", remote(), "HEAD")
	equal(t, "after a squash, the changed files", p.fresh().ChangedFiles, 0)
	d.sure(d.Client.DeleteWorktree(d.ctx, p.id))
}

func TestAFailedPushOfTheBaseLeavesTheWorkIntegrated(t *testing.T) {
	d := newReviewRig(t)
	other := d.repo.Publish()
	d.configure(fleet.WorktreeSettings{PushBase: true})
	p := d.piece()
	p.Write("a", "x\n")
	other.Commit("news", "x\n")
	other.Git("push", "--quiet")
	in := p.expect("", fleet.Integrated)
	other.Git("pull", "--quiet")
	equal(t, "the remote", other.Read("a")+other.Read("news")+string(in.BasePush.Result), "x\nx\npushed")

	hook := filepath.Join(d.repo.Git("remote", "get-url", "origin"), "hooks", "pre-receive")
	d.script(hook, "echo protected, see https://user:hunter2@example.com/rules >&2; exit 1")
	p.Write("b", "x\n")
	in = p.expect("", fleet.Integrated)
	if push := p.fresh().Review.BasePush; *push != *in.BasePush || push.Result != fleet.PushFailed || !strings.Contains(push.Error, "protected") || strings.Contains(push.Error, "hunter2") {
		t.Errorf("the push is %+v", push)
	}
	d.sure(os.Remove(hook))
	must(d.Client.PushWorktree(d.ctx, p.id, fleet.BranchPushRequest{Base: true}))
	equal(t, "after a retry, the push", string(p.fresh().Review.BasePush.Result)+d.repo.Git("ls-remote", "origin", "trunk"), "pushed"+in.Commit+"\trefs/heads/trunk")
}

func TestLargeFilesArePushedThoughNoHookRuns(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("git-lfs is not installed")
	}
	d := newReviewRig(t)
	d.repo.Git("lfs", "install", "--local", "--skip-repo")
	d.repo.Commit(".gitattributes", "*.bin filter=lfs -text\n")
	d.repo.Publish()
	origin := d.repo.Git("remote", "get-url", "origin")
	d.repo.Git("remote", "set-url", "origin", "file://"+origin)
	p := d.piece()
	p.Write("model.bin", "large")
	equal(t, "the push", must(d.Client.PushWorktree(d.ctx, p.id, fleet.BranchPushRequest{})).Error, "")
	equal(t, "the remote's objects", len(must(filepath.Glob(origin+"/lfs/objects/*/*/*"))), 1)
	p.expect("", fleet.Integrated)
	equal(t, "the checkout's file", d.repo.Read("model.bin"), "large")
}

func TestAPullRequestIsOpenedOnceWithGH(t *testing.T) {
	d := newReviewRig(t)
	p := d.piece()
	offer := func() fleet.WorktreeRemote { return must(d.Client.WorktreeRemote(d.ctx, p.id)) }
	open := func(req fleet.PullRequestRequest) (fleet.PullRequest, error) {
		return d.Client.OpenPullRequest(d.ctx, p.id, req)
	}
	tools := d.repo.At(d.bin)
	d.script(tools.Path("gh"), "echo 'To get started with GitHub CLI, please run:  gh auth login' >&2; exit 4")
	if got := offer(); got.PullRequests || !strings.Contains(got.WhyNot, "no remote") {
		t.Errorf("with no remote, the offer is %+v", got)
	}
	d.repo.Publish()
	equal(t, "the offer", offer(), fleet.WorktreeRemote{Name: "origin", PullRequests: true})
	refused(t, failure(open(fleet.PullRequestRequest{})), fleet.ErrConflict, "nothing to pull")
	p.Commit("a", "x\n")
	refused(t, failure(open(fleet.PullRequestRequest{})), fleet.ErrConflict, "was pushed, but gh failed: To get started")

	d.script(tools.Path("gh"), `cd "$(dirname "$0")"; url=https://example.com/team/app/pull/7
if [ -e asked ]; then printf 'a pull request for branch "b" into branch "trunk" already exists:\n%s\n' $url >&2; exit 1; fi
printf '%s\n' "$@" >asked; cat >>asked; echo $url`)
	pr := must(open(fleet.PullRequestRequest{Title: "--web", Body: "Why $(not)", Draft: true}))
	equal(t, "the call", tools.Read("asked"), "pr\ncreate\n--head="+p.branch+"\n--base=trunk\n--title=--web\n--body-file=-\n--draft\nWhy $(not)")
	equal(t, "the pull request", fmt.Sprint(pr.Number, pr.Existing, p.fresh().Review.PullRequest.URL), "7 falsehttps://example.com/team/app/pull/7")
	p.Write("b", "x\n")
	again := must(open(fleet.PullRequestRequest{}))
	equal(t, "the second", fmt.Sprint(again.Number, again.Existing, d.repo.Git("show", "origin/"+p.branch+":b")), "7 truex")

	if _, err := exec.LookPath("gh"); err != nil {
		d.sure(os.Remove(tools.Path("gh")))
		equal(t, "with no gh, the offer", offer().PullRequests, false)
		refused(t, failure(open(fleet.PullRequestRequest{})), fleet.ErrUnsupported, "gh is not installed")
	}
}

func TestAnIntegrationCutShortBetweenCheckoutAndBranchIsFinished(t *testing.T) {
	d := newReviewRig(t)
	p := d.piece()
	p.Write("a", "x\n")
	gittest.Init(t, p.Path("nested"))
	must(d.Host.DB().Write.ExecContext(d.ctx, "CREATE TRIGGER crash BEFORE INSERT ON verdicts BEGIN SELECT RAISE(FAIL, 'crash'); END"))
	refused(t, failure(d.Host.Integrate(d.ctx, p.id, fleet.IntegrateRequest{})), fleet.ErrUnavailable, "the result was integrated")
	must(d.Host.DB().Write.ExecContext(d.ctx, "DROP TRIGGER crash"))
	commit := d.repo.Git("rev-parse", "trunk")
	d.repo.Git("reset", "--soft", "trunk~")
	d.Nodes[0].Restart()
	d.Eventually("the verdict", func() bool { return p.verdicts() == "integrated" })
	equal(t, "the base", d.repo.Git("rev-parse", "trunk")+d.repo.Status(), commit)

	p.Write("b", "x\n")
	if in := p.expect("", fleet.Integrated); !strings.Contains(in.Message, `leaves out "nested"`) {
		t.Errorf("the message is %q", in.Message)
	}
}

func TestACheckoutOutsideTheAllowedFoldersIsNotTouched(t *testing.T) {
	r := newRig(t, func(c *node.Config) {
		c.Env, c.Limits.Folders = gittest.Env(t), []string{filepath.Join(filepath.Dir(c.DataDir), "work")}
	})
	d := reviewRig{rig: r, repo: gittest.New(t, r.Nodes[0].Dir)}
	outside := d.repo.At(t.TempDir())
	d.repo.Git("worktree", "add", "--quiet", "-b", "release", outside.Dir)
	p := d.piece(fleet.WorktreeOptions{Base: "release"})
	p.Write("a", "x\n")
	if in := p.expect("", fleet.IntegrationBlocked); !strings.Contains(in.Message, "may not use") || outside.Read("a") != "" {
		t.Errorf("the integration is %+v", in)
	}
}
