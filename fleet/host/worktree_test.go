package host_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
	"github.com/agentfleet/agentfleet/fleet/node"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// grove is a rig whose first Node's folder is a git repository.
type grove struct {
	rig
	repo      gittest.Repo
	placement string
}

func newGrove(t *testing.T, configure ...func(*node.Config)) grove {
	env := gittest.Env(t)
	r := newRig(t, append(configure, func(c *node.Config) { c.Env = env })...)
	return grove{r, gittest.New(t, r.Nodes[0].Dir), r.Nodes[0].PlacementID}
}

func (g grove) plant(name string) fleet.Worktree {
	return must(g.Client.CreateWorktree(g.ctx, fleet.WorktreeRequest{PlacementID: g.placement, Name: name}))
}

func (g grove) worktree(id string) fleet.Worktree { return must(g.Client.Worktree(g.ctx, id)) }

func (g grove) names(filter fleet.WorktreeFilter) string {
	var names []string
	for page := (fleet.PageRequest{Limit: 2}); ; {
		got := must(g.Client.Worktrees(g.ctx, filter, page))
		for _, w := range got.Items {
			names = append(names, w.Name)
		}
		if page.Cursor = got.Next; got.Next == "" {
			return strings.Join(names, " ")
		}
	}
}

// slowDown has git, on checking a file out, add a line to "begun" and wait for "go".
func (g grove) slowDown(name string) {
	g.repo.Write(".git/info/attributes", name+" filter=slow\n")
	g.repo.Git("config", "filter.slow.smudge", fmt.Sprintf("echo x >> '%s'; until [ -e '%s' ]; do sleep 0.01; done; cat", g.repo.Path("begun"), g.repo.Path("go")))
}

func (g grove) end(sessionID string) {
	must(g.Client.Stop(g.ctx, sessionID))
	g.WaitState(sessionID, fleet.StateStopped)
}

func TestASessionLivesInItsWorktreeThroughRestartsAndAnArchive(t *testing.T) {
	g := newGrove(t)
	g.repo.Write(".env", "secret")
	must(g.Client.SetWorktreeSettings(g.ctx, g.WorkspaceID, fleet.WorktreeSettings{Copy: []string{".env*"}}))
	request := fleet.SessionRequest{PlacementID: g.placement, Name: "Fix log-in", Prompt: "mock: write a.txt one", Worktree: &fleet.WorktreeOptions{}, IdempotencyKey: "k"}
	s := must(g.Client.CreateSession(g.ctx, request))
	equal(t, "a repeat", must(g.Client.CreateSession(g.ctx, request)).WorktreeID, s.WorktreeID)
	id, approval := s.WorktreeID, g.WaitApproval(s.ID)
	w := g.worktree(id)
	work := g.repo.At(w.Path)
	equal(t, "the worktree", fmt.Sprint(w.Path, w.Branch, w.Base, w.Running, w.LiveSessions, w.SessionID, work.Read(".env")),
		fmt.Sprint(s.LocalPath, "fleet/fix-log-in-"+id[:4], "trunk", true, 1, s.ID, "secret"))
	refused(t, failure(g.Client.SyncWorktree(g.ctx, id)), fleet.ErrInUse, `"Fix log-in" is at work`)

	watcher := g.watch(s.ID, nil)
	must(g.decide(approval.ID, fleet.AllowOnce))
	g.until(watcher, func(f fleet.Frame) bool {
		w = fleet.Worktree{}
		return f.Resource == fleet.ResourceWorktree && json.Unmarshal(f.Value, &w) == nil && !w.Running
	})
	equal(t, "changed files, as soon as it reads as at rest", w.ChangedFiles, 1)
	equal(t, "the placement's own folder", g.repo.Status(), "?? .env")

	g.repo.Commit("a.txt", "theirs")
	conflict := must(g.Client.SyncWorktree(g.ctx, id))
	equal(t, "the sync", fmt.Sprint(conflict.Result, conflict.Files), fmt.Sprint(fleet.SyncConflicted, []string{"a.txt"}))
	equal(t, "its prompt names the commit", strings.Contains(conflict.Prompt, "git merge "+g.repo.Git("rev-parse", "HEAD")), true)
	refused(t, failure(g.Client.ArchiveWorktree(g.ctx, id, fleet.ArchiveRequest{Force: true})), fleet.ErrInUse, "Fix log-in")
	equal(t, "blockers", len(must(g.Client.PreviewArchive(g.ctx, id)).Blockers), 1)
	g.end(s.ID)
	refused(t, g.Client.DeleteWorktree(g.ctx, id), fleet.ErrConflict, `"a.txt"`)
	refused(t, g.Client.DeletePlacement(g.ctx, g.placement), fleet.ErrInUse, `the worktree "Fix log-in"`)
	refused(t, g.Client.DeleteWorkspace(g.ctx, g.WorkspaceID), fleet.ErrInUse, "worktree")
	refused(t, failure(g.Client.RepointPlacement(g.ctx, g.placement, fleet.RepointRequest{LocalPath: t.TempDir()})), fleet.ErrInUse, "worktree")

	g.Nodes[0].Stop()
	g.RestartHost()
	w = g.worktree(id)
	equal(t, "with its Node away", fmt.Sprint(w.State, w.ChangedFiles, w.Behind, w.LastSync.Result), fmt.Sprint(fleet.WorktreeActive, 1, 1, fleet.SyncConflicted))
	refused(t, g.Client.DeleteWorktree(g.ctx, id), fleet.ErrNodeOffline, "offline")
	g.Nodes[0].Restart()

	gone := must(g.Client.ArchiveWorktree(g.ctx, id, fleet.ArchiveRequest{Force: true}))
	equal(t, "what went, and what was saved", fmt.Sprint(gone.Ignored.Paths, work.Read("a.txt"), g.repo.Git("show", gone.SavedRef+":a.txt")), "[.env]one")
	equal(t, "a repeat", g.Client.DeleteWorktree(g.ctx, id), nil)
	equal(t, "resumable", g.session(s.ID).Resumable, false)
	refused(t, failure(g.Client.Resume(g.ctx, s.ID)), fleet.ErrSessionEnded, "worktree is archived")
	refused(t, failure(g.Client.Compact(g.ctx, s.ID, fleet.CompactRequest{})), fleet.ErrConflict, "restore it first")
	equal(t, "the lists", g.names(fleet.WorktreeFilter{})+"|"+g.names(fleet.WorktreeFilter{State: fleet.WorktreeArchived}), "|Fix log-in")

	equal(t, "restored", must(g.Client.RestoreWorktree(g.ctx, id)).State, fleet.WorktreeActive)
	g.WaitTurn(s.ID, g.Prompt(s.ID, "mock: record b.txt two").ID)
	equal(t, "the files", work.Read("a.txt")+work.Read("b.txt")+work.Read(".env"), "onetwo\nsecret")
	fresh := must(g.Client.Compact(g.ctx, s.ID, fleet.CompactRequest{}))
	equal(t, "where a compacted session works", fresh.LocalPath, w.Path)
	equal(t, "its sessions", len(must(g.Client.Sessions(g.ctx, fleet.SessionFilter{WorktreeID: id}, firstPage)).Items), 2)
	for _, id := range []string{s.ID, fresh.ID} {
		g.end(id)
		equal(t, "deleting a session", g.Client.DismissSession(g.ctx, id), nil)
	}
	w = g.worktree(id)
	equal(t, "with no session", fmt.Sprint(w.SessionID, w.LiveSessions, w.ChangedFiles), "0 2")
}

func TestARefusedSessionLeavesNoWorktree(t *testing.T) {
	g := newGrove(t, func(c *node.Config) { c.MaxSessions, c.Limits.NoTerminals = 1, true })
	fails := func(req fleet.SessionRequest, code fleet.Code, naming string) {
		t.Helper()
		req.PlacementID, req.Worktree = cmp.Or(req.PlacementID, g.placement), cmp.Or(req.Worktree, &fleet.WorktreeOptions{})
		refused(t, failure(g.Client.CreateSession(g.ctx, req)), code, naming)
		folders, _ := filepath.Glob(g.Nodes[0].DataDir + "-worktrees/*")
		equal(t, "what is left", fmt.Sprint(len(must(g.Client.Worktrees(g.ctx, fleet.WorktreeFilter{State: fleet.WorktreeAny}, firstPage)).Items),
			folders, g.repo.Git("branch", "--list", "fleet*"), must(g.Client.Node(g.ctx, g.Nodes[0].ID)).LiveSessions > 1), "0 []false")
	}
	fails(fleet.SessionRequest{Agent: "absent"}, fleet.ErrAgentMissing, "absent")
	fails(fleet.SessionRequest{Worktree: &fleet.WorktreeOptions{Base: "--force"}}, fleet.ErrInvalid, "--force")
	fails(fleet.SessionRequest{WorktreeID: "x"}, fleet.ErrInvalid, "not both")
	fails(fleet.SessionRequest{PlacementID: fleet.DeriveID(fleet.ChatsID, g.Nodes[0].ID)}, fleet.ErrConflict, "Chats")
	must(g.Client.SetWorktreeSettings(g.ctx, g.WorkspaceID, fleet.WorktreeSettings{Setup: "true"}))
	fails(fleet.SessionRequest{}, fleet.ErrForbidden, "--no-terminals") // which only a worktree that exists can show
	g.Start("")
	fails(fleet.SessionRequest{}, fleet.ErrNodeFull, "full")
}

func TestWorktreesAreFilteredSortedAndPaged(t *testing.T) {
	g := newGrove(t)
	b, a, c := g.plant("b"), g.plant("Ab"), g.plant("a")
	g.repo.At(a.Path).Write("1", "", "2", "")
	g.repo.At(c.Path).Commit("1", "")
	must(g.Client.SyncWorktree(g.ctx, a.ID))
	g.Eventually("edits by hand to show", func() bool { return g.worktree(c.ID).Ahead == 1 })
	for want, filters := range map[string][]fleet.WorktreeFilter{
		"a Ab b": {{}, {Sort: "name"}, {Sort: "ahead"}, {WorkspaceID: g.WorkspaceID, PlacementID: g.placement, NodeID: g.Nodes[0].ID, State: fleet.WorktreeActive}},
		"b Ab a": {{Order: "asc"}, {Sort: "name", Order: "desc"}, {Sort: "branch", Order: "desc"}},
		"Ab a b": {{Sort: "changedFiles"}, {Sort: "lastSync"}},
		"a Ab":   {{HasChanges: new(true)}, {Review: fleet.ReviewWaiting}, {Match: "FLEET/A"}},
		"a b":    {{LastSync: fleet.NeverSynced}},
		"Ab":     {{LastSync: fleet.Synced}},
		"b":      {{HasChanges: new(false)}, {Branch: b.Branch}, {Match: b.ID[:10]}},
		"":       {{NodeID: "other"}, {PlacementID: "other"}, {WorkspaceID: "other"}, {State: fleet.WorktreeMissing}},
	} {
		for _, filter := range filters {
			equal(t, fmt.Sprintf("the list of %+v", filter), g.names(filter), want)
		}
	}
	refused(t, failure(g.Host.Worktrees(g.ctx, fleet.WorktreeFilter{Sort: "size"}, firstPage)), fleet.ErrInvalid, "sort by")

	other := must(g.Client.CreateWorkspace(g.ctx, fleet.NameRequest{Name: "other"}))
	must(g.Client.MovePlacement(g.ctx, g.placement, fleet.RefileRequest{WorkspaceID: other.ID}))
	equal(t, "those that moved with their placement", g.names(fleet.WorktreeFilter{WorkspaceID: other.ID}), "a Ab b")

	equal(t, "deleting by hand", os.RemoveAll(b.Path), nil)
	equal(t, "its state", must(g.Client.RefreshWorktree(g.ctx, b.ID)).State, fleet.WorktreeMissing)
	refused(t, failure(g.Client.CreateSession(g.ctx, fleet.SessionRequest{WorktreeID: b.ID})), fleet.ErrConflict, "is gone")
	equal(t, "archiving it", g.Client.DeleteWorktree(g.ctx, b.ID), nil)
}

func TestAHostThatForgotAdoptsWorktrees(t *testing.T) {
	g := newGrove(t)
	kept, saved := g.plant("kept"), g.plant("saved")
	g.repo.At(kept.Path).Write("work", "")
	g.repo.At(saved.Path).Write("work", "")
	must(g.Client.ArchiveWorktree(g.ctx, saved.ID, fleet.ArchiveRequest{Force: true}))
	g.Nodes[0].Cut()
	must(g.Host.DB().Write.Exec("DELETE FROM worktrees; DELETE FROM placements"))
	g.RestartHost()
	g.Nodes[0].Mend()
	g.Eventually("both to be adopted", func() bool { return g.names(fleet.WorktreeFilter{State: fleet.WorktreeAny}) == "saved kept" })
	equal(t, "the saved work", g.worktree(saved.ID).SavedRef, "refs/fleet/archive/saved-"+saved.ID[:4])
	refused(t, failure(g.Client.CreateSession(g.ctx, fleet.SessionRequest{WorktreeID: kept.ID})), fleet.ErrConflict, "has no placement")
	p := must(g.Client.CreatePlacement(g.ctx, fleet.PlacementRequest{WorkspaceID: g.WorkspaceID, NodeID: g.Nodes[0].ID, LocalPath: g.repo.Dir}))
	equal(t, "its session's placement", must(g.Client.CreateSession(g.ctx, fleet.SessionRequest{WorktreeID: kept.ID})).PlacementID, p.ID)

	equal(t, "forgetting the Node", g.Client.ForgetNode(g.ctx, g.Nodes[0].ID), nil)
	w := g.worktree(kept.ID)
	equal(t, "the worktree", fmt.Sprint(w.State, w.ChangedFiles, strings.Contains(w.Problem, "forgotten")), fmt.Sprint(fleet.WorktreeMissing, 1, true))
	equal(t, "archiving it", g.Client.DeleteWorktree(g.ctx, kept.ID), nil)
	equal(t, "its files", g.repo.At(kept.Path).Status(), "?? work")
}

func TestAWorktreeIsAllowedOnlyWhileItsPlacementIs(t *testing.T) {
	g := newGrove(t, func(c *node.Config) {
		c.Limits.Folders = []string{filepath.Join(filepath.Dir(c.DataDir), "work")}
	})
	w := g.plant("inside")
	s := must(g.Client.CreateSession(g.ctx, fleet.SessionRequest{WorktreeID: w.ID, Prompt: "mock: say ready"}))
	equal(t, "its turn", g.WaitTurn(s.ID, s.TurnID).Status, fleet.TurnStatus(fleet.Completed))
	equal(t, "a link out of it", os.Symlink(t.TempDir(), filepath.Join(w.Path, "out")), nil)
	for _, path := range []string{filepath.Dir(w.Path), filepath.Join(w.Path, "out")} {
		refused(t, failure(g.Client.Folders(g.ctx, g.Nodes[0].ID, path)), fleet.ErrForbidden, "outside")
	}
	g.end(s.ID)
	g.Nodes[0].Stop()
	limits := must(json.Marshal(fleet.NodeLimits{Folders: []string{g.repo.Path("part")}}))
	g.repo.Write("part/file", "")
	equal(t, "tightening", os.WriteFile(filepath.Join(g.Nodes[0].DataDir, "limits.json"), limits, 0o600), nil)
	n := must(node.Open(g.ctx, node.Config{DataDir: g.Nodes[0].DataDir, HostURL: g.URL, Env: g.repo.Env}))
	ended := make(chan error)
	go func() { ended <- n.Run(g.ctx) }()
	defer func() { _, _ = n.Close(), <-ended }()
	g.Eventually("the Node", func() bool { return must(g.Client.Node(g.ctx, g.Nodes[0].ID)).Online })
	refused(t, failure(g.Client.Resume(g.ctx, s.ID)), fleet.ErrForbidden, "outside")
	refused(t, failure(g.Client.SyncWorktree(g.ctx, w.ID)), fleet.ErrForbidden, "outside")
}

func TestAPromptWaitsForASyncThatIsUnderWay(t *testing.T) {
	g := newGrove(t)
	s := must(g.Client.CreateSession(g.ctx, fleet.SessionRequest{PlacementID: g.placement, Worktree: &fleet.WorktreeOptions{}}))
	g.WaitState(s.ID, fleet.StateIdle)
	g.repo.Commit("news", "news\n")
	g.slowDown("news")
	synced := make(chan error)
	go func() { synced <- failure(g.Client.SyncWorktree(g.ctx, s.WorktreeID)) }()
	g.waitFile("begun")
	turn := g.Prompt(s.ID, "mock: record news after")
	equal(t, "the turn", turn.Status, fleet.TurnQueued)
	equal(t, "the session", must(g.Client.Session(g.ctx, s.ID)).State, fleet.StateRunning)
	g.touch("go")
	equal(t, "the sync", <-synced, nil)
	g.WaitTurn(s.ID, turn.ID)
	equal(t, "the file", g.repo.At(s.LocalPath).Read("news"), "news\nafter\n")
}

func TestASlowCheckoutOutlastsItsCaller(t *testing.T) {
	g := newGrove(t)
	g.slowDown("README.md")
	request := fleet.SessionRequest{PlacementID: g.placement, Worktree: &fleet.WorktreeOptions{}, IdempotencyKey: "k"}
	ctx, hangUp := context.WithCancel(g.ctx)
	started := make(chan error)
	go func() { started <- failure(g.Host.CreateSession(ctx, request)) }()
	g.waitFile("begun")
	hangUp()
	g.touch("go")
	equal(t, "the start", <-started, nil)
	s := must(g.Host.CreateSession(g.ctx, request))
	equal(t, "checkouts", g.read("begun"), "x\n")

	// What else is live there refuses an archive too.
	g.end(s.ID)
	inner := must(g.Client.CreateWorkspace(g.ctx, fleet.NameRequest{Name: "inner"}))
	p := must(g.Client.CreatePlacement(g.ctx, fleet.PlacementRequest{WorkspaceID: inner.ID, NodeID: s.NodeID, LocalPath: s.LocalPath}))
	lodger := must(g.Client.CreateSession(g.ctx, fleet.SessionRequest{PlacementID: p.ID, Name: "lodger"}))
	refused(t, g.Client.DeleteWorktree(g.ctx, s.WorktreeID), fleet.ErrInUse, "lodger")
	g.end(lodger.ID)
	equal(t, "archiving", g.Client.DeleteWorktree(g.ctx, s.WorktreeID), nil)
}

func TestANodeCannotClaimAnotherOnesWorktreeOrOverstateItsOwn(t *testing.T) {
	g := newGrove(t)
	w, long := g.plant("real"), strings.Repeat("x", 1<<20)
	n := g.newScriptedNode()
	n.reply.Store(&wire.Message{WorktreeReply: &wire.WorktreeReply{
		Held: []wire.HeldWorktree{{ID: w.ID}, {ID: "../x"}, {ID: "own"}},
		Status: &wire.WorktreeStatus{
			Name: long, PlacementID: g.placement, Source: g.repo.Dir, Path: "/x", State: "fine", Notice: long, CreatedAt: time.Unix(1<<37, 0),
			Figures: fleet.WorktreeFigures{Revision: "a", ChangedFiles: -1},
		},
	}})
	n.connect(wire.Hello{Grant: g.grant(), Name: "scripted"})
	var list []fleet.Worktree
	g.Eventually("the adoption", func() bool {
		list = must(g.Client.Worktrees(g.ctx, fleet.WorktreeFilter{}, firstPage)).Items
		return slices.ContainsFunc(list, func(w fleet.Worktree) bool { return w.ID == "own" })
	})
	own := g.worktree("own")
	equal(t, "the worktrees", fmt.Sprint(len(list), g.worktree(w.ID).NodeID), fmt.Sprint(2, w.NodeID))
	equal(t, "its own", fmt.Sprint(own.State, own.PlacementID, own.WorkspaceID, own.ChangedFiles, len(own.Name+own.Notice) < 10<<10, own.CreatedAt.After(time.Now())), "missing0 true false")
}

func TestARepeatedRequestMakesOneWorktree(t *testing.T) {
	g := newGrove(t)
	request := fleet.WorktreeRequest{PlacementID: g.placement, Name: "once", IdempotencyKey: "k"}
	first := must(g.Client.CreateWorktree(g.ctx, request))
	g.RestartHost()
	equal(t, "the repeat's worktree", must(g.Client.CreateWorktree(g.ctx, request)).ID, first.ID)
	equal(t, "the worktrees", g.names(fleet.WorktreeFilter{}), "once")
}
