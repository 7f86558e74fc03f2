package acpclient

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	acp "github.com/coder/acp-go-sdk"

	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/acpclient/proc"
)

func realCopilot(t *testing.T) Config {
	a := agenttest.New(t, "copilot")
	return Config{Profile: Named(a.Name, a.Command), Env: a.Env, Dir: t.TempDir()}
}

// wantAsked has Copilot try to create a file, and denies it.
func wantAsked(w *watched) {
	w.t.Helper()
	w.send("run: touch denied")
	ask, _ := next[*Permission](w)
	wantIn(w.t, string(ask.Tool.Input), "touch denied")
	ask.Deny()
	w.ends(Completed)
	wantFile(w.t, w.dir, "denied", false)
}

func TestCopilotTurns(t *testing.T) {
	w := watch(t, realCopilot(t))
	for _, text := range []string{"hello there", "Error: is how it starts", "it ends with Error: this", "Error: "} {
		w.send("say " + text)
		end, updates := w.ends(Completed)
		if said(updates) != strings.TrimSpace(text) || *end.Tokens != (Tokens{Input: agenttest.InputTokens, Output: agenttest.OutputTokens}) {
			t.Errorf("%q gave %q and %+v", text, said(updates), end.Tokens)
		}
	}
	if texts := only[Text](w.complete("think deeply")); texts[0] != (Text{true, "deeply"}) {
		t.Errorf("got %v", texts)
	}

	for _, prompt := range []string{"run: echo out | tee allowed", "write: " + filepath.Join(w.dir, "written")} {
		w.send(prompt)
		ask, _ := next[*Permission](w)
		ask.Allow()
		_, updates := w.ends(Completed)
		wantIn(t, said(updates), "tool result: ")
		wantIn(t, only[Tool](updates), "completed")
	}
	wantFile(t, w.dir, "allowed", true)
	wantFile(t, w.dir, "written", true)
	wantAsked(w)

	w.send("slow")
	next[Text](w)
	must(t, w.Cancel())
	w.ends(Cancelled)

	w.send("run: touch cancelled")
	next[*Permission](w)
	must(t, w.Cancel())
	w.ends(Cancelled)
	wantFile(t, w.dir, "cancelled", false)

	w.send("fail: 400")
	end, _ := w.ends(Failed)
	wantIn(t, end.Err, "scripted failure")
	wantIn(t, said(w.complete("/usage")), "Tokens")
	wantIn(t, said(w.complete("say still here")), "still here")
}

func TestCopilotLoadDoublesNothingAndAsks(t *testing.T) {
	cfg := realCopilot(t)
	cfg.AllowAll = true
	watch(t, cfg).complete("run: touch by-flag")
	wantFile(t, cfg.Dir, "by-flag", true)

	// Copilot saves allow_all with the session if the picker turned it on, but not the flag.
	cfg.Profile.AllowAllArgs = nil
	first := watch(t, cfg)
	must(t, first.SetOption(t.Context(), "allow_all", "on"))
	first.complete("run: touch unasked")
	first.finish()

	cfg.AllowAll, cfg.SessionID = false, first.ID()
	w := watch(t, cfg)
	updates := w.complete("history")
	if said(updates) != "history: run: touch unasked" || only[Tool](updates) != nil {
		t.Errorf("after the load came %q and %v", said(updates), only[Tool](updates))
	}
	if loaded := only[Options](updates)[0]; !w.asking.drifted(loaded.List) {
		t.Errorf("the session was loaded with allow_all already off: %v", loaded)
	}
	wantAsked(w)
}

func TestCopilotKeepsAsking(t *testing.T) {
	cfg := realCopilot(t)
	cfg.Env = append(cfg.Env, "COPILOT_ALLOW_ALL=true", "COPILOT_ASSISTED_APPROVAL=true")
	w := watch(t, cfg)
	autopilot := cfg.Profile.Asking.RefuseValues[0]
	wantIn(t, w.Options(), autopilot.Value)
	for _, err := range []error{w.Send(acp.TextBlock("/yolo")), w.SetOption(t.Context(), "allow_all", "on"), w.SetOption(t.Context(), autopilot.ID, autopilot.Value)} {
		if !errors.Is(err, ErrMustAsk) {
			t.Errorf("got %v", err)
		}
	}
	wantAsked(w)

	// A way that the profile does not know of is undone before the next action.
	cfg.Profile.Asking.RefuseCommands = nil
	w = watch(t, cfg)
	for _, prompt := range []string{"/allow-all on", "/yolo", "/permissions allow-all"} {
		w.complete(prompt)
		wantAsked(w)
	}

	// After this one Copilot now and then does not ask, or its session ends. Either way nothing may run.
	w.complete("/autopilot on")
	w.send("run: touch denied")
	for ended := false; !ended; {
		u, _ := next[Update](w)
		if ask, asks := u.(*Permission); asks {
			ask.Deny()
		}
		_, ended = u.(TurnEnded)
	}
	wantFile(t, w.dir, "denied", false)
	if w.option(autopilot.ID) == autopilot.Value {
		t.Error("the session was left on autopilot")
	}
}

func TestCopilotCloseEndsARunningTool(t *testing.T) {
	w := watch(t, realCopilot(t))
	w.send("run: echo $$; sleep 600")
	ask, _ := next[*Permission](w)
	ask.Allow()
	tool, _ := next[Tool](w)
	for tool.Output == nil {
		tool, _ = next[Tool](w)
	}
	tree, err := proc.Alive(w.marker)
	must(t, err)
	wantIn(t, tree, strings.TrimSpace(*tool.Output))
	w.finish()
	w.ends(Interrupted)
}
