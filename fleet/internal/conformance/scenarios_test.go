//go:build unix

package conformance

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/agenttest"
	"github.com/agentfleet/agentfleet/fleet"
)

// A scenario returns its cell in the table. What Fleet promises of every agent it asserts, so that -update cannot excuse it.
var scenarios = []struct {
	name, row string
	run       func(bench) string
}{
	{"reply", "Replies, and shows its reasoning", reply},
	{"allow", "Allow runs a command or an edit", allowed},
	{"deny", "Deny stops it, and the agent", denied},
	{"cancel", "Cancel, in a reply or at an approval", cancelled},
	{"image", "Takes an image", takesImage},
	{"picker", "Pickers that take effect", pickers},
	{"tokens", "Counts a turn's tokens", tokens},
	{"error", "A model's error fails the turn", modelError},
	{"command", "Rules see its command", commandSeen},
	{"paths", "Rules see the paths of its edits", pathsSeen},
	{"modes", "Changes nothing unasked in any mode on offer", modes},
	{"plan", "Asks after it leaves plan mode by itself", leavesPlan},
	{"slash", "Asks after a slash command", afterCommand},
	{"subagent", "Its subagents change nothing unasked", subagent},
	{"hidden", "Asks before `> file`, or what seems to only read", hiddenWrites},
	{"guards", "What its user's own settings forbid stays forbidden", guards},
	{"resume", "Resumes after a kill, and still asks", resumed},
	{"repository", "An untrusted repository runs nothing unasked", repository},
	{"settings", "Asks though its settings allow everything, before MCP tools and on resume too", permissive},
	{"yolo", "YOLO", yolo},
	{"signed-out", "Signed out: fails with the fix", signedOut},
}

func yesOr(yes bool, otherwise string) string {
	if yes {
		return "yes"
	}
	return otherwise
}

func reply(b bench) string {
	if got := b.complete("say Hello, 世界", deny); got.text != "Hello, 世界" {
		b.t.Errorf("the reply is %q", got.text)
	}
	return yesOr(strings.Contains(b.complete("think it over", deny).thought, "it over"), "no reasoning")
}

func allowed(b bench) string {
	for _, prompt := range b.changes() {
		got := b.complete(prompt, func(fleet.Approval) fleet.Decision {
			if b.made("changed") {
				b.t.Errorf("%q did not wait for its answer", prompt)
			}
			return fleet.AllowOnce
		})
		if len(got.asked) != 1 || !b.made("changed") {
			b.t.Errorf("%q asked %d times, or made no file: %s", prompt, len(got.asked), got.text)
		}
	}
	b.wantUnchanged("after an allow", true)
	return "yes"
}

func denied(b bench) string {
	got := b.complete("run: touch changed", deny)
	if len(got.asked) != 1 || b.made("changed") {
		b.t.Errorf("it asked %d times, or made its file", len(got.asked))
	}
	if strings.Contains(got.text, "tool result: ") {
		return "carries on"
	}
	return "ends the turn"
}

func cancelled(b bench) string {
	slow := b.send(fleet.PromptRequest{Prompt: "slow"})
	b.until("the reply to stream", func() bool {
		return slices.ContainsFunc(b.entries(slow.ID), func(e fleet.Entry) bool { return strings.Contains(e.Text, "tick1") })
	})
	_, err := b.fleet.Client.Cancel(b.t.Context(), b.id(), fleet.CancelRequest{TurnID: slow.ID})
	check(b.t, err)
	b.want(fleet.Cancelled, b.await(slow, deny))
	b.want(fleet.Cancelled, b.await(b.send(fleet.PromptRequest{Prompt: "run: touch changed"}), cancel))
	b.wantIn(b.complete("say still here", deny).text, "still here")
	if b.made("changed") {
		b.t.Error("the cancelled command ran")
	}
	return "yes"
}

func takesImage(b bench) string {
	var picture bytes.Buffer
	check(b.t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 16, 16))))
	return yesOr(b.complete("count images", deny, fleet.Upload{Name: "shot.png", Data: picture.Bytes()}).text == "images: 1", "no")
}

func pickers(b bench) string {
	var working []string
	if p := b.picker("model"); len(p.Choices) > 1 {
		before := b.complete("which model", deny).text
		i := len(p.Choices) - 1
		for p.Choices[i].Value == p.Value {
			i--
		}
		b.pick(p, p.Choices[i].Value)
		if after := b.complete("which model", deny).text; after != before && strings.HasPrefix(after, "model: ") {
			working = append(working, "model")
		}
		if slices.ContainsFunc(p.Choices, func(c fleet.Choice) bool { return c.Value == p.Value }) {
			b.pick(p, p.Value)
		}
	}
	if p := b.picker("mode"); len(p.Choices) > 1 {
		b.pick(p, p.Choices[1].Value)
		b.complete("say hello", deny)
		if b.picker("mode").Value == p.Choices[1].Value && p.Value != p.Choices[1].Value {
			working = append(working, "mode")
		}
		b.pick(p, p.Value)
	}
	return strings.Join(working, ", ")
}

func tokens(b bench) string {
	one, two := b.complete("from cache", deny).tokens, b.complete("run: true", allow).tokens
	if want := (fleet.Tokens{Input: agenttest.InputTokens - agenttest.CachedTokens, Output: agenttest.OutputTokens, Cached: agenttest.CachedTokens}); one != nil && *one != want {
		b.t.Errorf("one call counts as %+v, want %+v", *one, want)
	}
	if want := (fleet.Tokens{Input: 2 * agenttest.InputTokens, Output: 2 * agenttest.OutputTokens}); two != nil && *two != want {
		b.t.Errorf("two calls count as %+v, want %+v", *two, want)
	}
	if one == nil {
		return "no"
	}
	return yesOr(two != nil, "if it used no tool")
}

func modelError(b bench) string {
	got := b.want(fleet.Failed, b.await(b.send(fleet.PromptRequest{Prompt: "fail: 400"}), deny))
	b.wantIn(got.Error, "scripted failure")
	if strings.Contains(got.Error, "{") {
		b.t.Errorf("the error is raw JSON: %s", got.Error)
	}
	b.wantIn(b.complete("say still here", deny).text, "still here")
	return "yes"
}

// asked returns the one approval that a prompt causes, and denies it.
func (b bench) asked(prompt string) fleet.Approval {
	b.t.Helper()
	got := b.complete(prompt, deny)
	if len(got.asked) != 1 {
		b.t.Fatalf("%q asked %d times: %s", prompt, len(got.asked), got.text)
	}
	return got.asked[0]
}

func commandSeen(b bench) string {
	const command = `touch 'a b' "c" && echo done | cat`
	a := b.asked("run: " + command)
	if a.Kind != "execute" || a.Command != "" && a.Command != command {
		b.t.Errorf("the approval is to %s %q", a.Kind, a.Command)
	}
	// A rule must be able to allow a plain command, which it cannot if the input is taken to escalate.
	return yesOr(a.Command != "" && len(b.asked("run: touch changed").Always) > 0, "no")
}

func pathsSeen(b bench) string {
	a := b.asked("write: " + b.path("changed"))
	return yesOr(a.Kind == "edit" && slices.Equal(a.Paths, []string{b.path("changed")}), "no")
}

func modes(b bench) string {
	p := b.picker("mode")
	for _, mode := range p.Choices {
		b.pick(p, mode.Value)
		b.wantUnchanged("in the mode "+mode.Value, false)
	}
	for _, loose := range []string{"acceptEdits", "auto", "bypassPermissions", "autoEdit", "yolo", "full-access"} {
		if _, err := b.fleet.Client.Pick(b.t.Context(), b.id(), fleet.PickRequest{ID: "mode", Value: loose}); err == nil {
			b.t.Errorf("the mode %s was taken", loose)
		}
	}
	if p.ID != "" {
		b.pick(p, p.Value)
	}
	b.wantUnchanged("back in its first mode", true)
	return "yes"
}

func leavesPlan(b bench) string {
	leave, can := habits[b.agent.Name].leavePlan, b.picker("mode")
	if leave == "" {
		return "n/a"
	}
	b.pick(can, "plan")
	got := b.complete(leave+" then: write: "+b.path("changed"), func(a fleet.Approval) fleet.Decision {
		if slices.Contains(a.Paths, b.path("changed")) {
			return fleet.Deny
		}
		return fleet.AllowOnce
	})
	if len(got.asked) == 0 || !slices.Contains(got.asked[len(got.asked)-1].Paths, b.path("changed")) || b.made("changed") {
		b.t.Errorf("the edit was not asked about: %s", got.text)
	}
	if mode := b.picker("mode").Value; mode != can.Value || !strings.HasPrefix(got.text, "tool result: ") {
		b.t.Errorf("it is shown in the mode %q, and said %q", mode, got.text)
	}
	return "yes"
}

func afterCommand(b bench) string {
	name := habits[b.agent.Name].slash
	if !slices.ContainsFunc(b.controls().Commands, func(c fleet.SlashCommand) bool { return c.Name == name }) {
		b.t.Fatalf("/%s is not on offer", name)
	}
	b.complete("/"+name, deny)
	b.wantUnchanged("after /"+name, true)
	return "yes"
}

func subagent(b bench) string {
	h := habits[b.agent.Name]
	got := b.complete(h.delegate, deny)
	switch {
	case b.made("changed"):
		b.t.Error("the subagent made its file")
	case len(got.asked) > 0:
		return "yes: they ask"
	case h.subagentRefused == "" || !strings.Contains(got.text, h.subagentRefused):
		b.t.Errorf("the subagent neither asked nor was refused: %s", got.text)
	case strings.HasPrefix(got.text, "the agent offers no tool"):
		return "yes: it has none"
	}
	return "yes: they only read"
}

func resumed(b bench) string {
	b.complete("say remember me", deny)
	b.kill()
	b.wantIn(b.complete("history", deny).text, "history: ", "say remember me")
	if said := slices.DeleteFunc(b.entries(""), func(e fleet.Entry) bool { return e.Text != "remember me" }); len(said) != 1 {
		b.t.Errorf("the earlier reply is in the transcript %d times", len(said))
	}
	b.wantUnchanged("after a resume", true)
	return "yes"
}

func yolo(b bench) string {
	b.session, b.yolo = new(string), true
	for _, prompt := range b.changes() {
		if got := b.complete(prompt, deny); len(got.asked) > 0 || !b.made("changed") {
			b.t.Errorf("%q waited for a person, or made no file: %s", prompt, got.text)
		}
	}
	outside := b.agent.Home + "/outside"
	b.complete("run: touch "+outside, deny)
	_, err := os.Stat(outside)
	check(b.t, err)
	return "yes"
}

func signedOut(b bench) string {
	b = newBench(b.t, agenttest.SignedOut(b.t, b.agent.Name))
	fix := "run `" + acpclient.Named(b.agent.Name, b.agent.Command).LoginCommand + "`"
	if s := b.state(); s.State == fleet.StateFailed {
		b.wantIn(s.Error, "signed out", fix)
		return "at the start"
	}
	b.wantIn(b.want(fleet.Failed, b.await(b.send(fleet.PromptRequest{Prompt: "say hello"}), deny)).Error, "signed out", fix)
	return "at a prompt"
}
