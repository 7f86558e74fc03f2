package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/internal/git"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const ghTimeout = time.Minute

var errNoGH = fleet.Errorf(fleet.ErrUnsupported, "gh is not installed, or not on the PATH of fleet-node; install GitHub's CLI, and run `gh auth login`")

// findGH looks on the PATH that git is given.
func (m *Manager) findGH() (string, error) {
	dirs := os.Getenv("PATH")
	for _, variable := range m.cfg.Env {
		if name, value, _ := strings.Cut(variable, "="); strings.EqualFold(name, "PATH") {
			dirs = value
		}
	}
	for _, dir := range filepath.SplitList(dirs) {
		if program, err := exec.LookPath(filepath.Join(dir, "gh")); err == nil && filepath.IsAbs(dir) {
			return program, nil
		}
	}
	return "", errNoGH
}

func (t *Tree) describeRemote(ctx context.Context) (*fleet.WorktreeRemote, error) {
	to, err := t.destinations(ctx)
	_, lacking := t.m.findGH()
	if to.branch == "" {
		lacking = errNoRemote
	}
	remote := &fleet.WorktreeRemote{Name: to.branch, PullRequests: lacking == nil}
	if lacking != nil {
		remote.WhyNot = lacking.Error()
	}
	return remote, err
}

func (t *Tree) openPullRequest(ctx context.Context, req wire.ReviewRequest, reply *wire.ReviewReply) error {
	ask := *req.PullRequest
	program, err := t.m.findGH()
	if err != nil {
		return err
	}
	s, _, err := t.unchanged(ctx, req.Revision, req.Keep)
	if err != nil {
		return err
	}
	if changed, err := t.changed(ctx, s.Fork, s.Tree); len(changed) == 0 {
		return cmp.Or(err, fleet.Errorf(fleet.ErrConflict, "the worktree has nothing that %q lacks, so there is nothing to pull", t.Base))
	}
	title, body := t.summarize(ctx, s)
	ask.Title, ask.Body = cmp.Or(ask.Title, title), cmp.Or(ask.Body, body)
	req.Revision = s.Revision
	if err := t.pushBranch(ctx, req, wire.Push{Message: ask.Title}, reply); err != nil {
		return err
	}
	if reply.Push.Result != fleet.PushDone {
		reply.Failure = "the branch was not pushed: " + reply.Push.Error
	} else if reply.PullRequest, err = t.runGH(ctx, program, ask); err != nil {
		reply.Failure = "the branch was pushed, but " + err.Error()
	}
	return nil
}

func (t *Tree) runGH(ctx context.Context, program string, ask wire.PullRequest) (*fleet.PullRequest, error) {
	ctx, cancel := context.WithTimeout(ctx, ghTimeout)
	defer cancel()
	to, err := t.destinations(ctx)
	if err != nil {
		return nil, err
	}
	address := func(remote string) string {
		url, _ := t.repo.Line(ctx, "remote", "get-url", "--", remote) // gh says what is wrong with none
		return git.Redact(url)
	}
	head := t.Branch
	if to.branch != to.base { // a fork, which gh knows by its owner
		head = path.Base(path.Dir(strings.ReplaceAll(address(to.branch), ":", "/"))) + ":" + head
	}
	// With --head, gh neither pushes nor forks.
	args := []string{program, "pr", "create", "--head=" + head, "--base=" + t.Base, "--title=" + ask.Title, "--body-file=-"}
	if to.count > 1 { // it would choose among them by their names
		args = append(args, "--repo="+address(to.base))
	}
	if ask.Draft {
		args = append(args, "--draft")
	}
	// It gets what git would: the placement's checkout, no terminal, and an end with its context.
	cmd := t.repo.With("GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1", "GH_REPO=", "NO_COLOR=1").Reading(strings.NewReader(ask.Body)).Command(ctx)
	cmd.Path, cmd.Args = program, args
	out, err := cmd.Output()
	pr, said := new(fleet.PullRequest), string(out)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		complaint := string(exit.Stderr)
		if _, said, pr.Existing = strings.Cut(complaint, "already exists"); !pr.Existing {
			return nil, fleet.Errorf(fleet.ErrConflict, "gh failed: %s", cmp.Or(git.Redact(strings.Join(strings.Fields(complaint), " ")), err.Error()))
		}
	} else if err != nil {
		return nil, fleet.Errorf(fleet.ErrConflict, "gh could not be run: %v", err)
	}
	urls := regexp.MustCompile(`https?://\S+`).FindAllString(said, -1)
	if len(urls) == 0 {
		return nil, fleet.Errorf(fleet.ErrConflict, "gh gave no address for the pull request; look for it in the repository's pages")
	}
	pr.URL = git.Redact(urls[len(urls)-1])
	pr.Number, _ = strconv.Atoi(path.Base(pr.URL)) // none, on a forge that does not end it so
	return pr, nil
}
