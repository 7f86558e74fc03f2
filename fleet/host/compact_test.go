package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node"
)

const finding = "The parser is half done."

// compacted returns a fresh session, and the one that it was made from.
func (r rig) compacted(req fleet.CompactRequest) (fresh, old fleet.Session) {
	r.t.Helper()
	old, _ = r.run("mock: say " + finding)
	return must(r.Client.Compact(r.ctx, old.ID, req)), old
}

// background returns what the mock agent is given ahead of one more prompt.
func (r rig) background(id string) string {
	r.t.Helper()
	return r.reply(id, fleet.PromptRequest{Prompt: "mock: background"})
}

func TestCompactingRunsNothingAndGivesTheSummaryOnce(t *testing.T) {
	r := newRig(t)
	old, _ := r.run("mock: title Parser work; say " + finding)
	tags := []fleet.Tag{{Name: "api", Color: "green"}}
	must(r.Client.UpdateSession(r.ctx, old.ID, fleet.SessionUpdate{Name: new("parser"), Tags: tags}))
	summary := must(r.Client.Summary(r.ctx, old.ID))
	req := fleet.CompactRequest{IdempotencyKey: "once"}
	fresh := must(r.Host.Compact(r.ctx, old.ID, req))
	equal(t, "a repeat", must(r.Host.Compact(r.ctx, old.ID, req)).ID, fresh.ID)

	fresh = r.WaitState(fresh.ID, fleet.StateIdle)
	equal(t, "what carried over", asJSON(fresh.Name, fresh.Title, fresh.Tags, fresh.Agent, fresh.PlacementID, fresh.SummaryPending),
		asJSON("parser", "Parser work", tags, old.Agent, old.PlacementID, true))
	equal(t, "the links", fresh.CompactedFrom+r.session(old.ID).CompactedTo, old.ID+fresh.ID)
	equal(t, "the old session", r.session(old.ID).State, fleet.StateIdle)
	holds(t, "its audit", r.audited(fleet.AuditWork, old.ID), "session.compacted")
	entries := r.Entries(fresh.ID)
	equal(t, "the transcript", asJSON(len(entries), entries[0].Level, entries[0].Text), asJSON(1, "summary", summary.Text))
	equal(t, "the summary of the summary", must(r.Client.Summary(r.ctx, fresh.ID)).Text, summary.Text)

	w := r.watch(fresh.ID, new(int64))
	holds(t, "a command's reply", r.reply(fresh.ID, fleet.PromptRequest{Prompt: "\n /usage"}), "Usage after 0 prompts")
	equal(t, "a watcher's first entry", strings.Contains(asJSON(r.until(w, endsTurn)), `"level":"summary"`), true)
	given := r.background(fresh.ID)
	tag := "earlier-session-" + fresh.ID[:8]
	holds(t, "what the agent got", given, "<"+tag+">\n", "background and not a request", "\n\n"+summary.Text+"\n</"+tag+">")
	equal(t, "the warning about files", strings.Contains(given, "did not move"), false)
	equal(t, "what it got next", r.background(fresh.ID), "")
	must(r.Client.Stop(r.ctx, fresh.ID))
	equal(t, "what it got after a resume", r.background(fresh.ID), "")
	equal(t, "still to give", r.session(fresh.ID).SummaryPending, false)
	equal(t, "the prompt as it is shown", r.entriesOf(fresh.ID, fleet.KindPrompt)[1].Text, "mock: background")

	must(r.Client.Stop(r.ctx, fresh.ID))
	equal(t, "dismissing it", r.Client.DismissSession(r.ctx, fresh.ID), nil)
	equal(t, "the link after that", r.session(old.ID).CompactedTo, "")
}

func TestTheSummaryWaitsForAPromptThatIsTakenIn(t *testing.T) {
	for name, mishap := range map[string]func(r rig, id string){
		"withdrawn": func(r rig, id string) {
			r.Nodes[0].Cut()
			r.WaitState(id, fleet.StateOffline)
			must(r.Client.WithdrawTurn(r.ctx, id, r.Prompt(id, "mock: say no").ID))
			r.Nodes[0].Mend()
		},
		"cancelled": func(r rig, id string) {
			turn := r.Prompt(id, "mock: record begun x; wait")
			r.waitFile("begun")
			must(r.Client.Cancel(r.ctx, id, fleet.CancelRequest{}))
			r.WaitTurn(id, turn.ID)
		},
		"failed":  func(r rig, id string) { r.WaitTurn(id, r.Prompt(id, "mock: fail Sign in first").ID) },
		"crashed": func(r rig, id string) { r.WaitTurn(id, r.Prompt(id, "mock: exit 1").ID) },
		"stopped": func(r rig, id string) {
			must(r.Client.Stop(r.ctx, id))
			r.RestartHost()
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			fresh, _ := r.compacted(fleet.CompactRequest{})
			r.WaitState(fresh.ID, fleet.StateIdle)
			mishap(r, fresh.ID)
			holds(t, "what the agent got", r.background(fresh.ID), finding)
			equal(t, "what it got next", r.background(fresh.ID), "")
		})
	}
}

func TestAnAgentThatMayForgetACancelledTurnGetsTheSummaryAgain(t *testing.T) {
	for _, keeps := range []bool{true, false} {
		t.Run(fmt.Sprint("keeps=", keeps), func(t *testing.T) {
			r := newRig(t, func(c *node.Config) { c.Agents[0].KeepsUnfinished = keeps })
			fresh, _ := r.compacted(fleet.CompactRequest{Prompt: "mock: say begun; wait"})
			r.waitText(fresh.ID, "begun")
			must(r.Client.Cancel(r.ctx, fresh.ID, fleet.CancelRequest{}))
			r.WaitTurn(fresh.ID, fresh.TurnID)
			equal(t, "it is given again", strings.Contains(r.background(fresh.ID), finding), !keeps)
			equal(t, "what it got after a completed turn", r.background(fresh.ID), "")
		})
	}
}

func TestAPromptThatOpensWithAPathIsNoCommand(t *testing.T) {
	r := newRig(t)
	fresh, _ := r.compacted(fleet.CompactRequest{Prompt: "/srv/app/main.go does not build"})
	r.WaitApproval(fresh.ID)
	equal(t, "still to give", r.session(fresh.ID).SummaryPending, false)
}

func TestASessionWhoseNodeIsGoneContinuesOnAnother(t *testing.T) {
	r := newRig(t)
	other := r.AddNode(nil)
	old := r.Start("mock: say " + finding + "; wait")
	r.waitText(old.ID, finding)
	r.Nodes[0].Cut()
	refused(t, failure(r.Client.Compact(r.ctx, old.ID, fleet.CompactRequest{Stop: true})), fleet.ErrNodeOffline, "")
	equal(t, "after a refusal", asJSON(r.session(old.ID).Stopping, r.session(old.ID).CompactedTo), asJSON(false, ""))

	fresh := must(r.Client.Compact(r.ctx, old.ID, fleet.CompactRequest{PlacementID: other.PlacementID, Prompt: "mock: background", Name: new(""), Stop: true}))
	r.WaitTurn(fresh.ID, fresh.TurnID)
	holds(t, "what the agent got", r.Text(fresh.ID), finding, "still under way", "on another machine", "no files were copied", other.Dir)
	holds(t, "what is shown", r.Entries(fresh.ID)[0].Text, "Files did not move")
	r.Nodes[0].Mend()
	r.WaitState(old.ID, fleet.StateStopped)

	equal(t, "deleting its placement", r.Client.DeletePlacement(r.ctx, old.PlacementID), nil)
	refused(t, failure(r.Client.Compact(r.ctx, old.ID, fleet.CompactRequest{})), fleet.ErrConflict, "choose another")
	equal(t, "dismissing it", r.Client.DismissSession(r.ctx, old.ID), nil)
	holds(t, "the summary of the new one", must(r.Client.Summary(r.ctx, fresh.ID)).Text, "The summary that it began with", finding)
}

func TestAHostThatCrashedWhileCompactingFinishes(t *testing.T) {
	r := newRig(t)
	other := r.AddNode(nil)
	old, _ := r.run("mock: say " + finding)
	r.Nodes[0].Cut() // or the stop would go ahead of its commit
	// Of the compacting, only the commit that creates the new session reaches the disk.
	must(r.Host.DB().Write.Exec(fmt.Sprintf(`CREATE TEMP TRIGGER crash BEFORE UPDATE ON sessions WHEN new.id = '%s'
		AND CAST(new.doc AS TEXT) ->> 'compactedTo' IS NOT NULL BEGIN SELECT RAISE(ABORT, 'crash'); END`, old.ID)))
	fresh := must(r.Client.Compact(r.ctx, old.ID, fleet.CompactRequest{PlacementID: other.PlacementID, Stop: true}))
	equal(t, "the Host stored all that it held", r.Host.Close() == nil, false)
	r.Host = nil
	r.RestartHost()
	r.Nodes[0].Mend()
	equal(t, "the link", r.WaitState(old.ID, fleet.StateStopped).CompactedTo, fresh.ID)

	must(r.Client.Resume(r.ctx, old.ID))
	r.WaitState(old.ID, fleet.StateIdle)
	r.RestartHost()
	equal(t, "it is stopped again", r.session(old.ID).Stopping, false)
}

func TestCompactingRefusesWhatCannotBeASummary(t *testing.T) {
	r := newRig(t)
	empty := r.WaitState(r.Start("").ID, fleet.StateIdle)
	compact := func(req fleet.CompactRequest) error { return failure(r.Host.Compact(r.ctx, empty.ID, req)) }
	refused(t, compact(fleet.CompactRequest{Summary: " \n"}), fleet.ErrConflict, "nothing has been said")
	refused(t, failure(r.Client.Summarize(r.ctx, empty.ID, fleet.SummarizeRequest{})), fleet.ErrConflict, "nothing has been said")
	refused(t, compact(fleet.CompactRequest{Summary: strings.Repeat("x", fleet.MaxSummary+1)}), fleet.ErrTooLarge, "shorten")
	refused(t, compact(fleet.CompactRequest{Summary: "\xff"}), fleet.ErrInvalid, "UTF-8")
	refused(t, compact(fleet.CompactRequest{Summary: "x", Agent: "other"}), fleet.ErrAgentMissing, "other")
	refused(t, failure(r.Client.Compact(r.ctx, "other", fleet.CompactRequest{Summary: "x"})), fleet.ErrNotFound, "session")
	equal(t, "sessions", len(must(r.Client.Sessions(r.ctx, fleet.SessionFilter{}, firstPage)).Items), 1)

	largest := strings.Repeat("\x00<", fleet.MaxSummary/2)
	fresh := must(r.Client.Compact(r.ctx, empty.ID, fleet.CompactRequest{Summary: largest}))
	holds(t, "what the agent got", r.background(fresh.ID), largest)
}

func TestTitlesAreNeverFleetsOwnWords(t *testing.T) {
	r := newRig(t)
	fresh, old := r.compacted(fleet.CompactRequest{Prompt: "mock: say carry on"})
	r.WaitTurn(fresh.ID, fresh.TurnID)
	offer := func(title string) string {
		r.reply(fresh.ID, fleet.PromptRequest{Prompt: "mock: title '" + title + "'"})
		return r.session(fresh.ID).Title
	}
	for _, echo := range []string{
		"<earlier-session-" + fresh.ID[:8] + "> This conversation continues",
		"Write a handover summary of this session. The work will continue in a fresh…",
		"mock: say carry on",
		"/usage",
	} {
		equal(t, "the title after "+echo, offer(echo), old.Title)
	}
	equal(t, "one that it thought of", offer("Finish the parser"), "Finish the parser")

	s, _ := r.run("/usage")
	r.reply(s.ID, fleet.PromptRequest{Prompt: "mock: say work"})
	equal(t, "the title after a command and a prompt", r.session(s.ID).Title, "mock: say work")
}
