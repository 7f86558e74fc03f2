package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
)

func (r rig) summary(id string) fleet.Summary { return must(r.Client.Summary(r.ctx, id)) }

func TestASummaryIsDrawnFromTheTranscript(t *testing.T) {
	r := newRig(t)
	s := r.Start("mock: plan Stale; diff old.go a b; choose 'Which database?' SQLite Postgres")
	must(r.answer(r.WaitQuestion(s.ID).ID, map[string]any{"choice": "Postgres"}))
	r.WaitTurn(s.ID, s.TurnID)
	r.WaitTurn(s.ID, r.Prompt(s.ID, "mock: plan Lex Parse\nsay Starting; diff src/lex.go a b; diff old.go b c\nsay '## First request'; fail overloaded").ID)
	r.reply(s.ID, fleet.PromptRequest{Prompt: "/context"})
	must(r.Client.Stop(r.ctx, s.ID))

	summary := r.summary(s.ID)
	equal(t, "the kind", summary.Kind, fleet.SummaryDrawn)
	holds(t, "the summary", summary.Text,
		"## First request\n\n> mock: plan Stale;", "oldest first\n\n> mock: plan Lex Parse\n> say Starting", "Which database?", "→ Postgres",
		"## Latest plan\n\n- [ ] (in progress) Lex\n- [ ] Parse\n", "latest first\n\n- `old.go`\n- `src/lex.go`\n\n",
		"last reply\n\n> ## First request\n\n", "ended as failed", "overloaded", "## Left out")
	for _, absent := range []string{"/context", "Context:", "too long to read", "requests between"} {
		equal(t, "it has "+absent, strings.Contains(summary.Text, absent), false)
	}
}

func TestASummaryKeepsTheWorkOfASlashCommand(t *testing.T) {
	r := newRig(t)
	s := r.Start("/review")
	must(r.decide(r.WaitApproval(s.ID).ID, fleet.Deny))
	r.WaitTurn(s.ID, s.TurnID)
	holds(t, "the summary", r.summary(s.ID).Text, "## First request\n\n> /review", "The agent's last reply", "was completed")
}

func TestASummaryOfALongSessionKeepsItsEndsAndSaysWhatIsMissing(t *testing.T) {
	r := newRig(t)
	s, _ := r.run("mock: diff first.go a b; say THE-GOAL")
	var last fleet.Turn
	for i := range 44 {
		last = r.Prompt(s.ID, fmt.Sprintf("mock: say step-%d.", i))
	}
	r.WaitTurn(s.ID, last.ID)
	r.reply(s.ID, fleet.PromptRequest{Prompt: "mock: tools 6100; say THE-START; stream 3000; say THE-END"})
	text := r.summary(s.ID).Text
	holds(t, "the summary", text, "THE-GOAL", "step-43.", "step-5.", "> THE-START", "bytes left out", "THE-END\n", "requests between", "too long to read whole")
	equal(t, "it has an early request", strings.Contains(text, "step-4."), false)
	equal(t, "it looked at the early edits", strings.Contains(text, "`first.go`"), false)
}

func TestTheAgentsSummaryCountsWhileItIsTheLatestTurn(t *testing.T) {
	r := newRig(t)
	s := r.Start("mock: await go; say done")
	ask := func() (fleet.Turn, error) {
		return r.Client.Summarize(r.ctx, s.ID, fleet.SummarizeRequest{Focus: "the lexer"})
	}
	turn := must(ask())
	equal(t, "asking twice", must(ask()).ID, turn.ID)
	equal(t, "meanwhile", asJSON(turn.Status, r.summary(s.ID).Kind, r.summary(s.ID).Writing), asJSON("queued", "transcript", turn.ID))
	r.touch("go")
	r.WaitTurn(s.ID, turn.ID)
	holds(t, "the prompt", r.entriesOf(s.ID, fleet.KindPrompt)[1].Text, "Write a handover summary", "Take most care over this: the lexer")
	written := r.summary(s.ID)
	equal(t, "the summary", written, fleet.Summary{SessionID: s.ID, Kind: fleet.SummaryWritten, TurnID: turn.ID, Text: strings.TrimPrefix(r.Text(s.ID), "done")})
	fresh := must(r.Client.Compact(r.ctx, s.ID, fleet.CompactRequest{}))
	equal(t, "the default", r.Entries(fresh.ID)[0].Text, written.Text)

	r.Prompt(s.ID, "mock: say more; wait")
	r.waitText(s.ID, "more")
	drawn := r.summary(s.ID)
	equal(t, "once it has moved on", asJSON(drawn.Kind, strings.Contains(drawn.Text, "Write a handover")), asJSON("transcript", false))
	holds(t, "the drawn one", drawn.Text, "> ## Goal")

	held := r.Prompt(s.ID, "mock: say unasked")
	must(r.Client.Cancel(r.ctx, s.ID, fleet.CancelRequest{}))
	refused(t, failure(ask()), fleet.ErrConflict, "would run too")
	must(r.Client.WithdrawTurn(r.ctx, s.ID, held.ID))
	must(r.Client.Stop(r.ctx, s.ID))
	r.WaitTurn(s.ID, must(ask()).ID)
	equal(t, "after a resume", r.summary(s.ID).Kind, fleet.SummaryWritten)
}

func BenchmarkSummary(b *testing.B) {
	for _, entries := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(entries, " entries"), func(b *testing.B) {
			f := fleettest.New(b, fleettest.Options{})
			s := f.Start("")
			for range entries / 10_000 {
				f.WaitTurn(s.ID, f.Prompt(s.ID, "mock: tools 10000; stream 100").ID)
			}
			b.ReportAllocs()
			for b.Loop() {
				must(f.Host.Summary(b.Context(), s.ID))
			}
		})
	}
}
