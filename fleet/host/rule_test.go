package host_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func allows(command string) fleet.RuleRequest {
	return fleet.RuleRequest{Effect: fleet.EffectAllow, Command: command}
}

func denies(command string) fleet.RuleRequest {
	return fleet.RuleRequest{Effect: fleet.EffectDeny, Command: command}
}

func (r rig) rule(req fleet.RuleRequest) fleet.Rule { return must(r.Client.CreateRule(r.ctx, req)) }

// verdicts returns what became of each approval in a transcript, and who is on record for it.
func (r rig) verdicts(id string) string {
	var all []string
	for _, e := range r.entriesOf(id, fleet.KindApproval) {
		all = append(all, strings.TrimSpace(fmt.Sprint(e.Approval.Status, " ", e.Approval.DecidedBy)))
	}
	return strings.Join(all, ", ")
}

func (r rig) decisions() []fleet.AuditRecord {
	return must(r.Host.Audit(r.ctx, fleet.AuditFilter{Category: fleet.AuditDecision}, firstPage)).Items
}

func (r rig) symlink(target, name string) {
	if err := os.Symlink(target, filepath.Join(r.Nodes[0].Dir, name)); err != nil {
		r.t.Skip(err)
	}
}

func TestWhatARuleDecidesNeverNeedsAPersonAndNamesTheRule(t *testing.T) {
	r := newRig(t)
	test := allows("go test *")
	test.WorkspaceID = r.WorkspaceID
	allow, _, deny := r.rule(test), r.rule(allows("tail *")), r.rule(denies("rm *"))
	equal(t, "the same rule again", r.rule(allows(" tail  * ")).ID, r.rule(allows("tail *")).ID)
	r.RestartHost()

	s := r.Start("")
	w := r.watch(s.ID, new(int64))
	r.Prompt(s.ID, "mock: ask 'go test ./... | tail -1'; ask 'go test && sudo rm x'")
	for _, frame := range r.until(w, endsTurn) {
		if text := asJSON(frame); frame.Resource == fleet.ResourceSignal || strings.Contains(text, `"pendingApprovals":1`) || strings.Contains(text, `"status":"pending","createdAt"`) {
			t.Errorf("a watcher saw %s", text)
		}
	}
	equal(t, "what the agent heard", r.Text(s.ID), "alloweddenied")
	equal(t, "deleting", r.Client.DeleteRule(r.ctx, allow.ID), nil)
	equal(t, "the transcript", r.verdicts(s.ID), "allowed a rule, denied a rule")

	var export strings.Builder
	equal(t, "exporting", r.Host.Export(r.ctx, s.ID, &export), nil)
	r.Eventually("the audit", func() bool { return len(r.decisions()) == 2 })
	for what, text := range map[string]string{"the transcript": asJSON(r.Entries(s.ID)), "the export": export.String(), "the audit": asJSON(r.decisions())} {
		holds(t, what, text, allow.ID, "allow go test * (in test)", "allow tail *", deny.ID, "deny rm *")
	}
	equal(t, "the actor", r.decisions()[0].ActorID, deny.ID)
	refused(t, failure(r.decide(r.entriesOf(s.ID, fleet.KindApproval)[1].Approval.ID, fleet.AllowOnce)), fleet.ErrAlreadyDecided, "deny rm *")

	yolo := must(r.Client.CreateSession(r.ctx, fleet.SessionRequest{PlacementID: s.PlacementID, YOLO: new(true), Prompt: "mock: ask-bare"}))
	r.rule(fleet.RuleRequest{Effect: fleet.EffectDeny})
	r.WaitTurn(yolo.ID, r.Prompt(yolo.ID, "mock: ask-bare").ID)
	equal(t, "a YOLO session", r.verdicts(yolo.ID), "allowed, allowed")
}

func TestAChangeToTheRulesSettlesWhatWaits(t *testing.T) {
	r := newRig(t)
	r.rule(allows("git *"))
	asks := r.rule(fleet.RuleRequest{Effect: fleet.EffectAsk, Command: "git push *"})
	s := r.Start("mock: ask git push; ask make; ask npm ci")
	if a := r.WaitApproval(s.ID); !strings.Contains(a.Ruling.Why(), "ask git push *") || a.Always != nil {
		t.Errorf("it asks with %+v", a)
	}
	equal(t, "deleting", r.Client.DeleteRule(r.ctx, asks.ID), nil)
	equal(t, "why", r.WaitApproval(s.ID).Ruling.Why(), "No rule allows it.")
	wrong := r.rule(allows("make all"))
	refused(t, failure(r.Client.ReplaceRule(r.ctx, wrong.ID, allows("git *"))), fleet.ErrConflict, "already says")
	must(r.Client.ReplaceRule(r.ctx, wrong.ID, allows("make *")))
	r.WaitApproval(s.ID)
	r.RestartHost()
	r.rule(denies("npm *"))
	r.WaitTurn(s.ID, s.TurnID)
	equal(t, "the transcript", r.verdicts(s.ID), "allowed a rule, allowed a rule, denied a rule")
	r.Eventually("the audit", func() bool { return len(r.decisions()) >= 3 }) // a deny does not wait for its commit
	equal(t, "records", len(r.decisions()), 3)
}

func TestAlwaysAllow(t *testing.T) {
	r := newRig(t)
	s, other := r.Start("mock: ask go test ./a; ask go test ./b; write a.txt 1; write a.txt 2"), r.Start("mock: ask go test ./c")
	r.WaitApproval(other.ID)
	a := r.WaitApproval(s.ID)
	exact := fleet.RuleRequest{Effect: fleet.EffectAllow, Command: "go test ./a", WorkspaceID: r.WorkspaceID}
	equal(t, "the suggestion", asJSON(a.Always), asJSON([]fleet.RuleRequest{exact}))
	always := func(id string, decision fleet.Decision, rules ...fleet.RuleRequest) error {
		return failure(r.Client.Decide(r.ctx, id, fleet.DecisionRequest{Decision: decision, Always: rules}))
	}
	lost := exact
	lost.NodeID = "nothing"
	refused(t, always(a.ID, fleet.AllowOnce, allows("go vet *")), fleet.ErrInvalid, "still ask")
	refused(t, always(a.ID, fleet.AllowOnce, exact, lost), fleet.ErrNotFound, "Node")
	refused(t, always(a.ID, fleet.Deny, exact), fleet.ErrInvalid, "only with an allow")
	equal(t, "allowing", always(a.ID, fleet.AllowOnce, allows("go test *")), nil)
	refused(t, always(a.ID, fleet.AllowOnce, exact), fleet.ErrAlreadyDecided, "allowed")

	write := r.WaitApproval(s.ID)
	equal(t, "allowing", always(write.ID, fleet.AllowOnce, write.Always...), nil)
	r.WaitTurn(s.ID, s.TurnID)
	r.WaitTurn(other.ID, other.TurnID)
	equal(t, "the transcripts", r.verdicts(s.ID)+"; "+r.verdicts(other.ID), "allowed test, allowed a rule, allowed test, allowed a rule; allowed a rule")
	equal(t, "the rules", fmt.Sprint(must(r.Client.Rules(r.ctx, firstPage)).Items), "[allow go test * allow edit at a.txt]")
}

func TestPathsAreResolvedOnTheNodeAndAgainBeforeAnAllow(t *testing.T) {
	r := newRig(t)
	dir, outside := r.Nodes[0].Dir, t.TempDir()
	equal(t, "making folders", errors.Join(os.Mkdir(dir+"/src", 0o700), os.Mkdir(dir+"/docs", 0o700)), nil)
	r.symlink(outside, "src/out")
	r.symlink("../.env", "src/dangling")
	r.symlink(r.Nodes[0].DataDir, "src/data")
	r.rule(fleet.RuleRequest{Effect: fleet.EffectAllow, Path: "src/**"})
	r.rule(fleet.RuleRequest{Effect: fleet.EffectDeny, Path: ".env"})
	s := r.Start("mock: write src/new.txt 1; write src/dangling 1; ask cat src/dangling; write src/out/a 1; write src/data/a 1; write docs/a 1")
	for _, why := range []string{filepath.Base(outside) + "/a”", "Fleet's own data"} {
		a := r.WaitApproval(s.ID)
		holds(t, "why it asks", a.Ruling.Reason, why)
		must(r.decide(a.ID, fleet.Deny))
	}
	r.WaitApproval(s.ID)
	equal(t, "removing", os.Remove(dir+"/docs"), nil)
	r.symlink(outside, "docs")
	r.rule(fleet.RuleRequest{Effect: fleet.EffectAllow, Path: "docs/**"})
	r.WaitTurn(s.ID, s.TurnID)
	equal(t, "the transcript", r.verdicts(s.ID), "allowed a rule, denied a rule, denied a rule, denied tester, denied tester, denied a rule")
	holds(t, "the last", r.entriesOf(s.ID, fleet.KindApproval)[5].Approval.Reason, "lead somewhere else")
	equal(t, "the files", fmt.Sprint(r.read("src/new.txt"), r.read(".env"), must(os.ReadDir(outside))), "1[]")
}

func TestRulesReadTheCallAndNotItsTitle(t *testing.T) {
	r := newRig(t)
	r.rule(allows("ls *"))
	r.rule(denies("rm *"))
	r.rule(fleet.RuleRequest{Effect: fleet.EffectDeny, Path: ".env"})
	asks := func(id, call string) string {
		return `raw {"jsonrpc":"2.0","id":"` + id + `","method":"session/request_permission","params":{"sessionId":"$SESSION","toolCall":{"toolCallId":"` + id + `"` + call +
			`},"options":[{"optionId":"y","name":"y","kind":"allow_once"}]}}` + "\n"
	}
	s := r.Start(`mock: raw {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"$SESSION","update":` +
		`{"sessionUpdate":"tool_call","toolCallId":"announced","title":"ls","kind":"execute","rawInput":{"command":"rm x"}}}}` + "\n" +
		asks("announced", "") +
		asks("titled", `,"title":"ls","kind":"execute"`) +
		asks("mcp", `,"kind":"other","rawInput":{"command":"ls"}`) +
		asks("env", `,"kind":"execute","rawInput":{"command":"ls","env":{"PATH":"."}}`) +
		asks("away", `,"kind":"execute","rawInput":{"command":"ls","cwd":".."}`) +
		asks("kindless", `,"rawInput":{"command":"cat .env"}`) +
		asks("diff", `,"content":[{"type":"diff","path":".env","newText":"x"}]`) +
		asks("plain", `,"title":"Tidy up","kind":"execute","rawInput":{"command":"ls\nls a"}`) + "wait")
	r.Eventually("the verdicts", func() bool {
		return r.verdicts(s.ID) == "denied a rule, pending, pending, pending, pending, denied a rule, denied a rule, allowed a rule"
	})
	r.Eventually("the audit", func() bool { return len(r.decisions()) == 4 })
	holds(t, "the audit", asJSON(r.decisions()), `(execute: \"rm x\")`, `(execute: \"ls ↵ ls a\")`)
}

func TestANodeCannotPutARuleOnRecord(t *testing.T) {
	t.Parallel()
	r := rigWith(t, noNodes)
	r.rule(allows("ls"))
	s, stream := r.scriptedNode().start("")
	folder := fleet.Target{Path: "/chats", Real: "/chats"}
	entry := func(id int64, command string, status fleet.ApprovalStatus) fleet.Entry {
		return fleet.Entry{ID: id, Approval: &fleet.Approval{
			Kind: "execute", Command: command, Status: status, Resolved: &fleet.Resolution{Folder: folder}, Decision: fleet.AllowOnce, DecidedBy: "a rule",
			Ruling: &fleet.Ruling{Effect: fleet.EffectAllow, Rules: []fleet.RuleRef{{ID: "forged"}}}, Always: []fleet.RuleRequest{allows("forged")},
		}}
	}
	stream.put(entry(0, "rm x", fleet.Allowed))
	stream.put(entry(0, "rm y", fleet.Pending))
	stream.put(entry(stream.put(entry(0, "ls", fleet.Pending)), "forged", fleet.Allowed))
	stream.stored()
	equal(t, "the transcript", r.verdicts(s.ID), "allowed, pending, allowed a rule")
	equal(t, "a forgery", strings.Contains(asJSON(r.Entries(s.ID), r.decisions()), "forged"), false)
}

func TestAnApprovalThatExpiredDuringAnOutageIsNotRuledOn(t *testing.T) {
	r := newRig(t, func(c *node.Config) { c.HostGrace = time.Millisecond })
	r.rule(allows("ls"))
	s := r.Start("mock: say ready; await go; ask ls; record over x")
	r.waitText(s.ID, "ready")
	r.StopHost()
	r.touch("go")
	r.waitFile("over")
	r.RestartHost()
	r.WaitTurn(s.ID, s.TurnID)
	equal(t, "the transcript", r.verdicts(s.ID), "expired")
	r.Eventually("the audit", func() bool { return len(r.decisions()) > 0 })
	equal(t, "the first record", r.decisions()[len(r.decisions())-1].Action, "approval.expired")
}

func TestARuleNeitherWidensNorLapses(t *testing.T) {
	r := newRig(t)
	blog := must(r.Client.CreateWorkspace(r.ctx, fleet.NameRequest{Name: "blog"}))
	allow, deny := allows("make"), denies("rm *")
	allow.WorkspaceID, deny.WorkspaceID = r.WorkspaceID, r.WorkspaceID
	r.rule(allow)
	r.rule(deny)
	refile := func() error {
		return failure(r.Client.MovePlacement(r.ctx, r.Nodes[0].PlacementID, fleet.RefileRequest{WorkspaceID: blog.ID}))
	}
	refused(t, refile(), fleet.ErrConflict, "deny rm * (in test)")
	deny.WorkspaceID = blog.ID
	r.rule(deny)
	equal(t, "refiling", refile(), nil)
	equal(t, "deleting", r.Client.DeleteWorkspace(r.ctx, r.WorkspaceID), nil)
	r.RestartHost()
	s := r.Start("mock: ask rm x; ask make")
	r.WaitApproval(s.ID)
	equal(t, "the transcript", r.verdicts(s.ID), "denied a rule, pending")
	refused(t, failure(r.Client.CreateRule(r.ctx, allow)), fleet.ErrNotFound, "workspace")
}

func TestRulesAreBounded(t *testing.T) {
	t.Parallel()
	r := rigWith(t, noNodes)
	for i := range fleet.MaxRules {
		must(r.Host.CreateRule(r.ctx, allows(fmt.Sprint("task", i))))
	}
	refused(t, failure(r.Host.CreateRule(r.ctx, allows("more"))), fleet.ErrConflict, "at most 1000")
	equal(t, "one that is there", r.rule(allows("task7")).CreatedBy, "tester")
}

func TestTryingRules(t *testing.T) {
	r := newRig(t)
	saved := r.rule(denies("*"))
	s, _ := r.run("mock: ask go test ./a; ask ls; ask 'go test > f'; ask go test ./b")
	r.Eventually("the approvals to be stored", func() bool { return len(r.decisions()) == 4 })
	tried := func(req fleet.TrialRequest) (all []string) {
		for paging := (fleet.PageRequest{Limit: 2}); ; {
			page := must(r.Client.TryRules(r.ctx, paging, req))
			for _, trial := range page.Items {
				equal(t, "what happened", trial.Approval.SessionID+trial.Approval.DecidedBy, s.ID+"a rule")
				all = append(all, trial.Approval.Command+": "+string(trial.Ruling.Effect))
			}
			if paging.Cursor = page.Next; page.Next == "" {
				return all
			}
		}
	}
	draft := new(allows("go test *"))
	equal(t, "with the deny", fmt.Sprint(tried(fleet.TrialRequest{Rule: draft})), "[go test ./b: deny go test > f: deny ls: deny go test ./a: deny]")
	equal(t, "in its place", fmt.Sprint(tried(fleet.TrialRequest{Rule: draft, Replaces: saved.ID, Matching: true})), "[go test ./b: allow go test > f: ask go test ./a: allow]")
	equal(t, "a typed command", must(r.Client.CheckRules(r.ctx, fleet.CheckRequest{Rule: draft, Replaces: saved.ID, Command: "go test -v"})).Why(), "Rule draft: allow go test *")
	inSrc := fleet.CheckRequest{Rule: &fleet.RuleRequest{Effect: fleet.EffectAllow, Path: "src/**"}, Replaces: saved.ID, Path: r.Nodes[0].Dir + "/src/a", WorkspaceID: r.WorkspaceID}
	equal(t, "a typed path", must(r.Client.CheckRules(r.ctx, inSrc)).Effect, fleet.EffectAllow)
	refused(t, failure(r.Client.TryRules(r.ctx, firstPage, fleet.TrialRequest{Rule: new(allows("a | b"))})), fleet.ErrInvalid, "each command")
	equal(t, "saved rules", len(must(r.Client.Rules(r.ctx, firstPage)).Items), 1)
}

func TestADecider(t *testing.T) {
	t.Parallel()
	var r rig
	var asked sync.Map
	r = rigWith(t, fleettest.Options{Host: func(c *host.Config) {
		c.Decider = func(ctx context.Context, a fleet.Approval, s fleet.Session) (fleet.Opinion, error) {
			asked.Store(a.Command, true)
			if now, err := r.Host.Session(ctx, s.ID); err != nil || now.PendingApprovals > 0 {
				t.Errorf("while it decides, the session is %+v: %v", now, err)
			}
			switch word := strings.Fields(a.Command)[1]; word {
			case "fail":
				return fleet.Opinion{Effect: fleet.EffectAllow}, errors.New("a secret")
			case "panic":
				panic("a secret")
			case "none":
				return fleet.Opinion{}, nil
			default:
				return fleet.Opinion{Effect: fleet.Effect(word), Reason: "so it is"}, nil
			}
		}
	}})
	r.rule(allows("known *"))
	r.rule(denies("rm *"))
	s := r.Start("mock: ask new allow; ask known deny; ask known none; ask rm allow; ask known ask; ask known fail; ask known panic; ask known nonsense")
	for i, why := range []string{"so it is", "it failed", "it failed", "it failed"} {
		a := r.WaitApproval(s.ID)
		r.rule(allows(fmt.Sprint("known * ", i))) // which has it judged again
		holds(t, a.Command, must(r.decide(a.ID, fleet.Deny)).Ruling.Reason, why)
	}
	r.WaitTurn(s.ID, s.TurnID)
	holds(t, "the transcript", r.verdicts(s.ID), "allowed the decider, denied the decider, allowed a rule, denied a rule, denied tester")
	if _, consulted := asked.Load("rm allow"); consulted || strings.Contains(asJSON(r.Entries(s.ID)), "secret") {
		t.Error("it was asked about what a rule denies, or its error was shown")
	}
}

func TestADeciderThatHangsMeansAsk(t *testing.T) {
	t.Parallel()
	r := rigWith(t, fleettest.Options{Host: func(c *host.Config) {
		c.DeciderTimeout = time.Millisecond
		c.Decider = func(context.Context, fleet.Approval, fleet.Session) (fleet.Opinion, error) {
			<-t.Context().Done()
			return fleet.Opinion{Effect: fleet.EffectAllow}, nil
		}
	}})
	r.rule(allows("ls"))
	holds(t, "why it asks", r.WaitApproval(r.Start("mock: ask ls").ID).Ruling.Reason, "in time")
}

func TestRulesWithRealAgents(t *testing.T) {
	for _, name := range agenttest.Names() {
		t.Run(name, func(t *testing.T) {
			agent := agenttest.New(t, name)
			r := rigWith(t, fleettest.Options{Node: func(c *node.Config) {
				c.Agents, c.Env = []acpclient.Profile{acpclient.Named(agent.Name, agent.Command)}, agent.Env
			}})
			r.rule(allows("touch *"))
			r.rule(fleet.RuleRequest{Effect: fleet.EffectAllow, Path: "*.txt"})
			r.rule(fleet.RuleRequest{Effect: fleet.EffectDeny, Path: "secret.*"})
			s, dir := r.Start(""), r.Nodes[0].Dir
			for _, c := range []struct{ prompt, file, want string }{
				{"run: touch one && touch two", "two", "allowed a rule"},
				{"run: touch secret.sh", "secret.sh", "denied a rule"},
				{"run: touch $(echo three)", "three", "denied tester"},
				{"write: " + dir + "/notes.txt", "notes.txt", "allowed a rule"},
				{"write: " + dir + "/secret.txt", "secret.txt", "denied a rule"},
			} {
				if name == "gemini" && strings.HasPrefix(c.prompt, "run") { // it gives a command only as a title
					c.want = "denied tester"
				}
				turn := r.Prompt(s.ID, c.prompt)
				if c.want == "denied tester" {
					must(r.decide(r.WaitApproval(s.ID).ID, fleet.Deny))
				}
				r.WaitTurn(s.ID, turn.ID)
				if _, err := os.Stat(filepath.Join(dir, c.file)); !strings.HasSuffix(r.verdicts(s.ID), c.want) || (err == nil) != (c.want == "allowed a rule") {
					t.Fatalf("after %q, the approvals are %s, and the file gives %v", c.prompt, r.verdicts(s.ID), err)
				}
			}
		})
	}
}
