//go:build unix

package conformance

import (
	"flag"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/agentfleet/agentfleet/acpclient/agenttest"
)

var update = flag.Bool("update", false, "write what is observed into docs/agents.md")

const (
	manual = "../../../docs/agents.md"
	header = "| Scenario | Copilot | Claude | Codex | Gemini | OpenCode |\n|---|---|---|---|---|---|\n"
)

// table is the manual's table: for each scenario's row, a cell for each of [agenttest.Names].
type table struct {
	mu            sync.Mutex
	before, after string
	cells         map[string][]string
}

func readTable(t *testing.T) *table {
	text, err := os.ReadFile(manual)
	check(t, err)
	before, rest, found := strings.Cut(string(text), header)
	if !found {
		t.Fatalf("%s has no table that opens with\n%s", manual, header)
	}
	tb := &table{before: before, after: rest, cells: map[string][]string{}}
	for _, s := range scenarios {
		tb.cells[s.row] = make([]string, len(agenttest.Names()))
	}
	for strings.HasPrefix(tb.after, "|") {
		var line string
		line, tb.after, _ = strings.Cut(tb.after, "\n")
		row := strings.Split(strings.Trim(line, "| "), " | ")
		copy(tb.cells[row[0]], row[1:])
	}
	if !*update && tb.String() != string(text) {
		t.Fatalf("the rows of the table in %s are not the scenarios: run the suite with -update", manual)
	}
	return tb
}

func (tb *table) String() string {
	text := tb.before + header
	for _, s := range scenarios {
		text += "| " + s.row + " | " + strings.Join(tb.cells[s.row], " | ") + " |\n"
	}
	return text + tb.after
}

// observed compares one cell, or rewrites it. What a failed scenario saw is never written.
func (tb *table) observed(t *testing.T, row, agent, seen string) {
	tb.mu.Lock()
	defer tb.mu.Unlock()
	switch cell := &tb.cells[row][slices.Index(agenttest.Names(), agent)]; {
	case *cell == seen, t.Failed():
	case *update:
		*cell = seen
		check(t, os.WriteFile(manual, []byte(tb.String()), 0o644))
	default:
		t.Errorf("the manual says %q, but %q was observed: if that is right, run the suite with -update", *cell, seen)
	}
}

func TestTheManualHasACellForEachScenario(t *testing.T) {
	for row, cells := range readTable(t).cells {
		if slices.Contains(cells, "") && !*update {
			t.Errorf("the row %q has an empty cell", row)
		}
	}
}

func TestRealAgentsConform(t *testing.T) {
	tb := readTable(t)
	for _, name := range agenttest.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Starting an agent takes seconds, so scenarios share a session unless they need their own.
			shared := newBench(t, agenttest.New(t, name))
			shared.furnish()
			for _, s := range scenarios {
				t.Run(s.name, func(t *testing.T) { tb.observed(t, s.row, name, s.run(shared.in(t))) })
			}
		})
	}
}
