package host_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/enroll"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

func asJSON(values ...any) string { return string(must(json.Marshal(values))) }

func TestANodeCanTouchOnlyWhatIsItsOwn(t *testing.T) {
	r := newRig(t)
	other := r.Nodes[0]
	ended, _ := r.run("mock: say over")
	must(r.Host.Stop(r.ctx, ended.ID))
	live := r.Start("mock: say working; write file.txt x")
	approval, queued := r.WaitApproval(live.ID), r.Prompt(live.ID, "mock: say next")
	message := r.entriesOf(live.ID, fleet.KindMessage)[0]
	theirs := func() string {
		return asJSON(r.session(live.ID), r.session(ended.ID), r.Entries(live.ID), r.Entries(ended.ID), must(r.Host.Approval(r.ctx, approval.ID)),
			must(r.Host.Turn(r.ctx, live.ID, live.TurnID)), must(r.Host.Turn(r.ctx, live.ID, queued.ID)), must(r.Host.Node(r.ctx, other.ID)),
			must(r.Host.Placements(r.ctx, fleet.PlacementFilter{NodeID: other.ID}, firstPage)),
			must(r.Host.Audit(r.ctx, fleet.AuditFilter{TargetID: live.ID}, firstPage)))
	}
	before, w := theirs(), r.watch(fleet.AllSessions, nil)

	n := r.scriptedNode()
	own, s := n.start("hello")
	s.report(wire.Report{Applied: math.MaxInt64, OwnTurn: true})
	s.put(fleet.Entry{ID: message.ID, Kind: fleet.KindMessage, TurnID: live.TurnID, Text: "replaced"})
	s.emit(wire.Event{Event: fleet.Event{SessionID: live.ID, EntryID: message.ID, Append: "appended"}})
	allowed := approval
	allowed.Status = fleet.Allowed
	for _, a := range []fleet.Approval{approval, allowed} {
		s.put(fleet.Entry{ID: approval.EntryID, Kind: fleet.KindApproval, Approval: &a})
	}
	for _, turnID := range []string{live.TurnID, queued.ID} {
		s.put(fleet.Entry{Kind: fleet.KindPrompt, TurnID: turnID})
		s.put(fleet.Entry{Kind: fleet.KindTurn, TurnID: turnID, Outcome: fleet.Completed})
	}
	stop := wire.Message{Command: &wire.Command{Stop: &wire.Exit{}}, Attach: &wire.Attach{SessionID: live.ID, Epoch: 1}, Release: &wire.Held{SessionID: live.ID}}
	_ = wire.Send(s, stop)
	s.end(wire.Ended{})
	equal(t, "the first release", <-n.released, own.ID)

	// The Host goes through an inventory in order, so the release of its own session shows that it is done.
	n.inventory = []wire.Held{{SessionID: live.ID, Epoch: 1}, {SessionID: ended.ID, Epoch: 1}, {SessionID: own.ID, Epoch: 1}}
	n.connect(wire.Hello{Name: other.Name, KnownName: "scripted", Hostname: other.Name, ChatsPath: other.Dir})
	equal(t, "the next release", <-n.released, own.ID)
	equal(t, "its name", must(r.Host.Node(r.ctx, n.id)).Name, "scripted")

	_ = wire.Send(must(n.link.Open(r.ctx)), stop)
	n.awaitOnline(false)

	equal(t, "the other Node's", theirs() == before, true)
	last := must(r.Host.CreateWorkspace(r.ctx, fleet.NameRequest{Name: "last"}))
	ids := []string{live.ID, ended.ID, approval.ID, live.TurnID, queued.ID, other.ID, other.PlacementID}
	for _, f := range r.until(w, func(f fleet.Frame) bool { return f.ID == last.ID }) {
		if slices.Contains(ids, f.ID) || slices.ContainsFunc(f.Events, func(e fleet.Event) bool {
			return e.SessionID != own.ID || e.Entry != nil && e.Entry.Approval != nil && (e.Entry.Approval.ID == approval.ID || e.Entry.Approval.SessionID != own.ID)
		}) {
			t.Errorf("watchers were told %s", asJSON(f))
		}
	}
	equal(t, "the real answer", must(r.decide(approval.ID, fleet.Deny)).Status, fleet.Denied)
	equal(t, "the real next turn", r.WaitTurn(live.ID, queued.ID).Status, "completed")
}

func TestOnlyTheHostSaysWhoDecided(t *testing.T) {
	r := newRig(t)
	session, s := r.scriptedNode().start("hello")
	forged := func(id int64, status fleet.ApprovalStatus) int64 {
		return s.put(fleet.Entry{ID: id, Kind: fleet.KindApproval, Approval: &fleet.Approval{Status: status, Decision: fleet.AllowOnce, DecidedBy: "the owner"}})
	}
	forged(0, fleet.Allowed)
	forged(0, "approved by the owner")
	asked := forged(0, fleet.Pending)
	approval := r.WaitApproval(session.ID)
	var answer sync.WaitGroup
	answer.Go(func() { must(r.decide(approval.ID, fleet.Deny)) })
	r.Eventually("the answer", func() bool { return r.session(session.ID).PendingApprovals == 0 })
	forged(asked, fleet.Denied)
	answer.Wait()
	s.stored()
	forged(asked, fleet.Pending) // now that the Host has let go of it
	s.stored()

	var got []string
	for _, e := range r.entriesOf(session.ID, fleet.KindApproval) {
		for _, a := range []fleet.Approval{*e.Approval, must(r.Host.Approval(r.ctx, e.Approval.ID))} {
			got = append(got, fmt.Sprint(a.Status, "/", a.Decision, "/", a.DecidedBy))
		}
	}
	equal(t, "the entries and rows", strings.Join(got, " "), "allowed// allowed// denied// denied// denied/deny/tester denied/deny/tester")
	equal(t, "the audit", r.audited(fleet.AuditDecision, session.ID), "approval.allowed by its Node, approval.denied by its Node, approval.denied by tester")
}

func TestWhatANodeSaysIsBoundedAndWellFormed(t *testing.T) {
	r := newRig(t)
	huge, long := strings.Repeat("x", 1<<20), strings.Repeat("\x1b", 1500)
	n := r.newScriptedNode()
	n.connect(wire.Hello{
		Grant: r.grant(), Name: "scripted", ChatsPath: "/chats", MaxSessions: math.MaxInt, Agents: make([]fleet.Agent, 500),
		OS: long, Version: long, MachineID: long, Limits: fleet.NodeLimits{Folders: make([]string, 1000)},
	})
	if view := must(r.Host.Node(r.ctx, n.id)); view.MaxSessions != fleet.MaxSessionsPerNode || len(asJSON(view)) > 5000 {
		t.Errorf("the Node is %.1000s", asJSON(view))
	}

	w := r.watch(fleet.AllSessions, nil)
	session, s := n.start("hello")
	s.report(wire.Report{Ready: &wire.Ready{AgentSessionID: huge, CanDelete: true, ResumeCommand: "a\rb"}, Conversing: true, Title: huge, HeldUp: &huge, Usage: &fleet.Usage{ContextUsed: -1, Currency: huge}})
	s.put(fleet.Entry{Kind: fleet.KindTurn, TurnID: session.TurnID, Outcome: "queued", Error: huge, Tokens: &fleet.Tokens{Input: math.MaxInt64, Output: -1}})
	s.put(fleet.Entry{ID: -5, Kind: fleet.EntryKind(huge), TurnID: huge, Level: fleet.Level(huge), Plan: []fleet.PlanItem{{Status: huge}}})
	s.put(fleet.Entry{Kind: fleet.KindMessage, Text: huge})
	s.put(fleet.Entry{Kind: fleet.KindTool, Tool: &fleet.Tool{Diffs: make([]fleet.Diff, 200_000)}})
	deep := json.RawMessage(strings.Repeat("[", 9997) + strings.Repeat("]", 9997))
	tool := s.put(fleet.Entry{Kind: fleet.KindTool, Tool: &fleet.Tool{Kind: huge, Status: "odd", Input: deep}})
	for range 4 {
		s.emit(wire.Event{Event: fleet.Event{EntryID: tool, Append: huge[:60<<10]}})
	}
	var first int64
	for i := range 200 {
		s.report(wire.Report{OwnTurn: true})
		if id := s.put(fleet.Entry{Kind: fleet.KindApproval, Approval: &fleet.Approval{Status: fleet.Pending}}); i == 0 {
			first = id
		}
	}
	s.put(fleet.Entry{ID: first, Kind: fleet.KindMessage})
	s.stored()
	equal(t, "the turn", r.WaitTurn(session.ID, session.TurnID).Status, "failed")
	if view := r.session(session.ID); view.PendingApprovals != 128 || view.Usage.ContextUsed < 0 || view.Usage.Tokens.Output < 0 || view.Usage.Tokens.Input > 1<<53 {
		t.Errorf("the session is %.1000s", asJSON(view.Usage, view.PendingApprovals))
	}
	equal(t, "a copy can be deleted by a part of its id", r.session(session.ID).CanDeleteAgentCopy, false)
	equal(t, "a command that hides a part of itself", r.session(session.ID).ResumeCommand, "")
	s.end(wire.Ended{Epoch: math.MaxInt64, Survivors: huge, Exit: wire.Exit{Cause: "odd", Message: huge}})
	equal(t, "approvals at the end", r.WaitState(session.ID, fleet.StateFailed).PendingApprovals, 0)
	equal(t, "own turns", len(r.entriesOf(session.ID, fleet.KindTurn))-1, 8)
	equal(t, "the tool", r.entriesOf(session.ID, fleet.KindTool)[0].Tool.Status, fleet.ToolFailed)
	for _, e := range r.Entries(session.ID) {
		if size := len(asJSON(e)); size > 150<<10 || e.ID <= 0 || e.ID > 1<<53 {
			t.Errorf("the entry %d, a %.20s, has %d bytes", e.ID, e.Kind, size)
		}
	}
	for _, f := range r.until(w, func(f fleet.Frame) bool {
		return f.Resource == fleet.ResourceSession && strings.Contains(string(f.Value), `"state":"failed"`)
	}) {
		if err := json.Unmarshal(must(json.Marshal(f)), new(fleet.Frame)); err != nil || len(f.Value) > 20<<10 {
			t.Errorf("a watcher got a %s of %d bytes: %v", f.Resource, len(f.Value), err)
		}
	}

	n.reply.Store(&wire.Message{Error: &fleet.Error{Code: fleet.ErrUnauthorized, Message: huge}})
	if _, err := r.Host.CreateSession(r.ctx, n.request("")); fleet.CodeOf(err) != fleet.ErrConflict || len(err.Error()) > 10<<10 {
		t.Errorf("its refusal came as %s: %.100v", fleet.CodeOf(err), err)
	}
	n.reply.Store(&wire.Message{Folder: &wire.Folder{Path: huge}})
	refused(t, failure(r.Host.CreatePlacement(r.ctx, fleet.PlacementRequest{WorkspaceID: r.WorkspaceID, NodeID: n.id, LocalPath: "/x"})), fleet.ErrUnsupported, "cannot read")

	for i := range 15 {
		n.connect(wire.Hello{Name: fmt.Sprint("name-", i), KnownName: must(r.Host.Node(r.ctx, n.id)).Name})
	}
	equal(t, "renames in the audit", strings.Count(r.audited(fleet.AuditSecurity, n.id), "node.renamed"), 10)
}

func TestRefusedEnrollmentsArePacedAndARightGrantStillEntersAtOnce(t *testing.T) {
	r := newRig(t)
	const strangers, burst = 60, 20
	begin, took := time.Now(), make(chan time.Duration, strangers)
	for range strangers {
		go func() {
			begin := time.Now()
			if _, _, err := r.newScriptedNode().dial(wire.Hello{Grant: enroll.NewGrant().Reveal(), Hostname: "stranger"}); err == nil {
				t.Error("a stranger was let in")
			}
			took <- time.Since(begin)
		}()
	}
	r.Eventually("the burst to be used up", func() bool { return strings.Count(r.audited(fleet.AuditRefusal, ""), "node.refused") >= burst })
	// Two in a row cannot both have had a turn among the refusals. The best of a few allows for a busy machine.
	quickest := time.Hour
	for try := 0; try < 5 && quickest >= time.Second; try++ {
		grants, begin := []string{r.grant(), r.grant()}, time.Now()
		for _, grant := range grants {
			r.newScriptedNode().connect(wire.Hello{Grant: grant, Name: fleet.NewID()})
		}
		quickest = time.Since(begin)
	}
	if quickest >= time.Second {
		t.Errorf("two right grants took %v", quickest)
	}
	prompt := 0
	for range strangers {
		if <-took < time.Second {
			prompt++
		}
	}
	most := burst + int(time.Since(begin)/time.Second)
	if recorded := strings.Count(r.audited(fleet.AuditRefusal, ""), "node.refused"); prompt > most || recorded > most {
		t.Errorf("%d were answered at once and %d recorded, want at most %d", prompt, recorded, most)
	}
}

func TestANodesLimitsAreShownAndRefuseWithNothingStored(t *testing.T) {
	t.Parallel()
	r := rigWith(t, noNodes)
	cfg, dir, outside := r.applicant("laptop"), t.TempDir(), t.TempDir()
	n, id, _ := r.mustJoin(cfg)
	p := must(r.Host.CreatePlacement(r.ctx, fleet.PlacementRequest{WorkspaceID: r.WorkspaceID, NodeID: id, LocalPath: outside}))
	chats := fleet.DeriveID(fleet.ChatsID, id)
	var earlier []string
	for _, req := range []fleet.SessionRequest{{PlacementID: p.ID}, {PlacementID: chats, YOLO: new(true)}} {
		s := r.WaitState(must(r.Host.CreateSession(r.ctx, req)).ID, fleet.StateIdle)
		earlier = append(earlier, must(r.Host.Stop(r.ctx, s.ID)).ID)
	}
	n.Close()
	r.Eventually("the Node to go", func() bool { return !r.nodes()[0].Online })
	r.mustJoin(node.Config{DataDir: cfg.DataDir, Agents: cfg.Agents, Limits: fleet.NodeLimits{Folders: []string{dir}, NoYOLO: true, NoUpdates: true}})
	if limits := r.nodes()[0].Limits; len(limits.Folders) != 1 || !limits.NoYOLO || limits.NoTerminals || !limits.NoUpdates {
		t.Errorf("the limits are %+v", limits)
	}

	audit := r.audited(fleet.AuditWork, "")
	refused(t, failure(r.Host.CreateSession(r.ctx, fleet.SessionRequest{PlacementID: chats, YOLO: new(true)})), fleet.ErrForbidden, "--no-yolo")
	refused(t, failure(r.Host.CreateSession(r.ctx, fleet.SessionRequest{PlacementID: p.ID})), fleet.ErrForbidden, "outside")
	refused(t, failure(r.Host.RepointPlacement(r.ctx, p.ID, fleet.RepointRequest{LocalPath: outside})), fleet.ErrForbidden, "outside")
	refused(t, failure(r.Host.Resume(r.ctx, earlier[0])), fleet.ErrForbidden, "outside")
	refused(t, failure(r.Host.Prompt(r.ctx, earlier[1], fleet.PromptRequest{Prompt: "x"})), fleet.ErrForbidden, "--no-yolo")
	equal(t, "the audit", r.audited(fleet.AuditWork, ""), audit)
	equal(t, "sessions", len(must(r.Host.Sessions(r.ctx, fleet.SessionFilter{}, firstPage)).Items), 2)
	r.WaitState(must(r.Host.CreateSession(r.ctx, fleet.SessionRequest{PlacementID: chats})).ID, fleet.StateIdle)
}
