package host

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/agentfleet/agentfleet/fleet"
)

// Whatever was said, a drawn summary is valid text within its size, and all of its headings are its own.
func TestADrawnSummaryKeepsToItsSize(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		unit := rapid.SampledFrom([]string{"word ", "\n", "x\r", "語", "😀", "\xff", "\n## FORGED\n", "\r## FORGED", "`"}).Draw(t, "unit")
		return "x" + strings.Repeat(unit, rapid.SampledFrom([]int{1, 300, 4000}).Draw(t, "times"))
	})
	rapid.Check(t, func(t *rapid.T) {
		draw := func() string { return text.Draw(t, "text") }
		d := digest{session: fleet.Session{Agent: oneLine(draw(), maxWord), LocalPath: draw(), Queued: 1}, seed: strings.Repeat(draw(), 3)}
		for turn := range rapid.SampledFrom([]int{1, 4, 12}).Draw(t, "turns") {
			id, said := fmt.Sprint(turn), draw()
			d.prompts = append(d.prompts, fleet.Entry{TurnID: id, Text: draw()})
			d.read(fleet.Entry{ID: 2, TurnID: id, Kind: fleet.KindTurn, Outcome: fleet.Failed, Error: said})
			d.read(fleet.Entry{TurnID: id, Kind: fleet.KindMessage, Text: draw()})
			d.read(fleet.Entry{Kind: fleet.KindPlan, Plan: slices.Repeat([]fleet.PlanItem{{Text: said}}, 30)})
			d.read(fleet.Entry{Tool: &fleet.Tool{Status: fleet.ToolCompleted, Diffs: []fleet.Diff{{Path: id + said}}}})
			d.read(fleet.Entry{Question: &fleet.Question{Message: said, Status: fleet.QuestionAnswered, Answer: &fleet.Answer{Action: fleet.ActionAnswer}}})
		}
		summary := d.draw()
		if forged := strings.Contains(summary, "\n## FORGED") || strings.Contains(summary, "\r"); forged || len(summary) > fleet.MaxDrawnSummary || !utf8.ValidString(summary) {
			t.Fatalf("%d bytes, forged: %t, valid: %t", len(summary), forged, utf8.ValidString(summary))
		}
	})
}

func TestASummaryTellsApartTheRepliesOfAHistoryThatHasNoTurns(t *testing.T) {
	var d digest
	for _, said := range []string{"last", "working on it", "", "earlier", ""} { // backwards, with "" for a prompt
		if said == "" {
			d.read(fleet.Entry{Kind: fleet.KindPrompt})
		} else {
			d.read(fleet.Entry{Kind: fleet.KindMessage, Text: said})
		}
	}
	if summary := d.draw(); !strings.Contains(summary, "reply\n\n> earlier\n\n## The agent's last reply\n\n> last\n") {
		t.Error(summary)
	}
}

func TestASummarySaysWhatAnAnswerOfOnesOwnWasTo(t *testing.T) {
	q := fleet.Question{
		Message: "Please answer the following questions.",
		Fields:  []fleet.Field{{Name: "store", Description: "Which store?"}, {Name: "own", Description: "Type your own answer.", OtherOf: "store"}},
		Answer:  &fleet.Answer{Values: map[string]any{"own": "DuckDB"}},
	}
	if text := exchangeOf(&q); !strings.HasSuffix(text, "\n- Which store? → DuckDB") {
		t.Error(text)
	}
}

// The cost is what was spent, whether a new process counts on from the last total, or from an earlier one that it shows by falling.
func TestTheCostIsWhatWasSpent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var r record
		var spent, total float64
		for r.Epoch = 1; r.Epoch <= 4; r.Epoch++ {
			loaded := total
			for range rapid.IntRange(2, 5).Draw(t, "turns") {
				spent, total = spent+0.25, total+0.25
				r.spend(total, "USD")
				r.spend(total, "USD")
			}
			if rapid.Bool().Draw(t, "killed before it saved") {
				total = loaded
			}
		}
		if math.Abs(r.Usage.Cost-spent) > 1e-9 {
			t.Fatalf("the cost is %v, want %v", r.Usage.Cost, spent)
		}
	})
}
