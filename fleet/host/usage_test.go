package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func (r rig) usage(id string) fleet.UsageReport { return must(r.Client.Usage(r.ctx, id, firstPage)) }

func reports(used int, cost string) string {
	return fmt.Sprintf(`mock: raw {"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"$SESSION",`+
		`"update":{"sessionUpdate":"usage_update","used":%d,"size":1000,"cost":{"amount":%s,"currency":"USD"}}}}`, used, cost)
}

func TestUsageAddsUpAcrossResumesAndRestarts(t *testing.T) {
	r := newRig(t)
	s := r.WaitState(r.Start("").ID, fleet.StateIdle)
	equal(t, "before any turn", asJSON(r.usage(s.ID).Usage, r.usage(s.ID).Turns, r.usage(s.ID).Account), "[{},[],null]")
	say := func(prompt string) { r.reply(s.ID, fleet.PromptRequest{Prompt: prompt}) }
	say(reports(100, "1"))
	say(reports(200, "3"))
	must(r.Client.Stop(r.ctx, s.ID))
	say(reports(300, "null"))
	equal(t, "the cost after a report with none", r.usage(s.ID).Cost, 3)
	say(reports(400, "0.5"))
	say(reports(500, "-1e300"))
	r.RestartHost()
	r.WaitState(s.ID, fleet.StateIdle)
	say(reports(800, "0.75") + "\nsay " + strings.Repeat("long ", 50_000))
	r.WaitTurn(s.ID, r.Prompt(s.ID, "mock: exit 1").ID)

	report := r.usage(s.ID)
	equal(t, "the totals", asJSON(report.ContextUsed, report.Cost, report.Currency, report.NearlyFull(), report.Commands), `[800,3.75,"USD",true,["usage","context"]]`)
	equal(t, "turns with no count", report.Uncounted, 1)
	var costs []float64
	var sum fleet.Tokens
	for page := (fleet.PageRequest{Limit: 3}); ; {
		report := must(r.Client.Usage(r.ctx, s.ID, page))
		for _, turn := range report.Turns {
			if costs = append(costs, turn.Cost); turn.Tokens != nil {
				sum.Input, sum.Output = sum.Input+turn.Tokens.Input, sum.Output+turn.Tokens.Output
			}
		}
		if page.Cursor = report.Next; page.Cursor == "" {
			break
		}
	}
	equal(t, "the cost of each turn", asJSON(costs), "[[0,0.25,0,0.5,0,2,1]]")
	equal(t, "the tokens of all turns", sum, report.Tokens)
	crashed, ends := report.Turns[0], r.entriesOf(s.ID, fleet.KindTurn)
	equal(t, "the turn that said nothing", asJSON(crashed.Tokens, crashed.Outcome, crashed.Prompt, crashed.EntryID), asJSON(nil, "interrupted", "mock: exit 1", ends[6].ID))
}

func TestAnAccountsLimitsAreKeptAndBounded(t *testing.T) {
	r := newRig(t)
	quota := func(pools string) string {
		return `mock: raw {"jsonrpc":"2.0","method":"quota/status_update","params":{"pools":[` + pools + `]}}`
	}
	s, _ := r.run(quota(`{"label":"Plan","meters":[{"label":"Week","usedPercent":0,"status":"ok","resetsAt":"2031-01-02T03:04:05.000Z"},` +
		`{"meterId":"odd","usedPercent":1e999,"used":"much","status":"new","resetsAt":"0001-01-01T00:00:00+01:00"}]},{"label":"Extra","state":"exhausted","meters":[]}`))
	r.RestartHost()
	report := r.usage(s.ID)
	equal(t, "the account", asJSON(report.Account, report.AccountAt.IsZero()),
		`[[{"pool":"Plan","name":"Week","status":"ok","percent":0,"resetsAt":"2031-01-02T03:04:05Z"},{"pool":"Plan","name":"odd"},{"name":"Extra","status":"exceeded"}],false]`)

	r.reply(s.ID, fleet.PromptRequest{Prompt: quota(`{"meters":[` + strings.Repeat(`{"label":"`+strings.Repeat("語", 500)+`"},`, 40) + `{}]}`)})
	many := r.usage(s.ID).Account
	equal(t, "too many", asJSON(len(many), len(many[0].Name)), asJSON(fleet.MaxMeters, 126))
	r.reply(s.ID, fleet.PromptRequest{Prompt: quota("")})
	equal(t, "after signing out", len(r.usage(s.ID).Account), 0)
}
