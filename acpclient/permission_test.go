package acpclient

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/agentfleet/agentfleet/acpclient/mockagent"
)

func TestAllowAndDeny(t *testing.T) {
	bothWays(t, func(t *testing.T, p Profile) {
		w := watch(t, Config{Profile: p})
		w.send("mock: write no x; write yes x; ask-bare")
		denied, _ := next[*Permission](w)
		denied.Deny()
		if denied.Allow() {
			t.Error("a second answer won")
		}
		for range 2 {
			if ask, _ := next[*Permission](w); !ask.CanAllow() || !ask.Allow() {
				t.Errorf("could not allow %+v", ask.Tool)
			}
		}
		_, updates := w.ends(Completed)
		wantIn(t, said(updates), "allowed")
		wantFile(t, w.dir, "no", false)
		wantFile(t, w.dir, "yes", true)
	})
}

func wantFile(t *testing.T, dir, name string, want bool) {
	t.Helper()
	if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
		t.Errorf("the file %s: %v; want it there: %v", name, err, want)
	}
}

func TestNothingIsAnsweredForGood(t *testing.T) {
	p := startPuppet(t, Config{})
	ask := func(id string, kinds ...string) *Permission {
		p.write(askLine(id, kinds...))
		permission, _ := next[*Permission](p.watched)
		return permission
	}
	ask("0").Allow()
	p.hearOutcome("0", "as-allow_once")
	ask(`"0"`).Deny()
	p.hearOutcome(`"0"`, "as-reject_once")
	ask("9007199254740993", "allow_once", "reject_always").Deny()
	p.hearOutcome("9007199254740993", "cancelled")
	if always := ask("1", "allow_always", "reject_once"); always.CanAllow() || always.Allow() {
		t.Error("allowed with no option to do so once")
	}
	p.hearOutcome("1", "as-reject_once")

	late := ask("2")
	p.finish()
	if late.Allow() {
		t.Error("allowed after the end")
	}
}

func TestCancelAnswersPermissions(t *testing.T) {
	p := startPuppet(t, Config{})
	prompt := p.prompt()
	p.write(askLine("1"))
	pending, _ := next[*Permission](p.watched)
	must(t, p.Cancel())
	p.hearOutcome("1", "cancelled")
	p.hear("session/cancel")
	p.write(askLine("2"))
	p.hearOutcome("2", "cancelled")
	p.write(replyLine(prompt, endTurn), askLine("3"))
	if _, updates := p.ends(Cancelled); pending.Allow() || len(updates) > 0 {
		t.Errorf("a cancelled turn could still ask: %v", updates)
	}
	after, _ := next[*Permission](p.watched)
	after.Allow()
	p.hearOutcome("3", "as-allow_once")
}

func TestWithdrawal(t *testing.T) {
	p := startPuppet(t, Config{})
	withdraw := `{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":7}}`
	p.write(askLine("7"), askLine(`"7"`), withdraw, withdraw)
	number, _ := next[*Permission](p.watched)
	text, _ := next[*Permission](p.watched)
	if withdrawn, _ := next[PermissionWithdrawn](p.watched); withdrawn.Permission != number || number.Allow() || !text.Allow() {
		t.Error("the wrong request was withdrawn")
	}
	p.hearOutcome("7", "cancelled")
	p.hearOutcome(`"7"`, "as-allow_once")
}

func TestPendingPermissionsAreBounded(t *testing.T) {
	p := startPuppet(t, Config{})
	for i := range maxPending + 1 {
		p.write(askLine(strconv.Itoa(i)))
	}
	p.hearOutcome("100", "as-reject_once")
	if _, asked := next[Diagnostic](p.watched); len(only[*Permission](asked)) != 100 {
		t.Errorf("%d were delivered", len(asked))
	}
}

func TestNoReceiverMeansDeny(t *testing.T) {
	dir := t.TempDir()
	s, err := Start(t.Context(), Config{Profile: MockInMemory(mockagent.Options{}), Dir: dir})
	must(t, err)
	defer s.Close()
	_, err = s.Prompt(t.Context(), "mock: write file x; record reached x")
	must(t, err)
	wantFile(t, dir, "file", false)
	wantFile(t, dir, "reached", true)
}
