package acpclient

import (
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestBuiltInProfilesAreData(t *testing.T) {
	for _, p := range BuiltIn() {
		data, err := json.Marshal(p)
		must(t, err)
		var back Profile
		must(t, json.Unmarshal(data, &back))
		if !reflect.DeepEqual(p, back) {
			t.Errorf("a keeper would get %+v for %+v", back, p)
		}
		for name, object := range p.Asking.JSONEnv {
			if !gjson.Valid(object) {
				t.Errorf("%s's %s is not JSON", p.Name, name)
			}
		}
	}
}

func TestNamed(t *testing.T) {
	for _, c := range []struct{ name, line, like, runs string }{
		{"Gemini", "/opt/wrapper", "gemini", "/opt/wrapper"},
		{"fast", "/opt/bin/gemini -m flash", "gemini", "/opt/bin/gemini -m flash --acp"},
		{"fast", "npx -y @google/gemini-cli@0.72.0 --experimental-acp", "gemini", ""},
		{"work", "env CODEX_HOME=/w codex-acp", "codex", ""},
		{"claude", `C:\npm\OpenCode.cmd acp`, "opencode", ""},
		{"mine", "bridge gemini --acp", "", ""},
	} {
		p := Named(c.name, strings.Fields(c.line))
		var like string
		if i := slices.IndexFunc(BuiltIn(), func(b Profile) bool { return reflect.DeepEqual(b.Asking, p.Asking) }); i >= 0 {
			like = BuiltIn()[i].Name
		}
		if runs := strings.Join(p.Command, " "); like != c.like || !strings.EqualFold(p.Name, c.name) || runs != c.runs && (c.runs != "" || runs != c.line) {
			t.Errorf("%s=%s is %s, asks like %q and runs %s", c.name, c.line, p.Name, like, runs)
		}
	}
}

func TestSettingsInAVariableAreKept(t *testing.T) {
	const theirs = `{ // mine
		"model": "a//b", "plugin": [["mine", {}]], "agent": {"build": {"permission": {"*bash": "allow", "z": "deny", "*": "allow",}}}}`
	cfg := Config{Profile: OpenCode(""), Env: []string{"OPENCODE_CONFIG_CONTENT=" + theirs}}
	command, _, err := cfg.agentCommand(cfg.Profile.Asking)
	must(t, err)
	wantIn(t, command.Env, `{"model":"a//b","plugin":[["mine", {}],"{env:`, `"build":{"permission":{"z":"deny","*":"allow","*bash":"ask",`, `OPENCODE_PERMISSION={"*bash":"ask"`)

	cfg.Env = []string{`OPENCODE_CONFIG_CONTENT={"apiKey":"secret"`}
	if _, _, err = cfg.agentCommand(cfg.Profile.Asking); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("broken settings gave %v", err)
	}
}

func TestTheOwnerMayChooseASandboxButNotToStopAsking(t *testing.T) {
	cfg := Config{Profile: Codex("", "-c", "sandbox_mode=danger-full-access", "-c", "approval_policy=never")}
	command, _, err := cfg.agentCommand(cfg.Profile.Asking)
	must(t, err)
	if line := strings.Join(command.Args, " "); strings.Contains(line, "workspace-write") || !strings.Contains(line, "never -c approval_policy=untrusted") {
		t.Errorf("it runs %s", line)
	}
}

func TestThePolicyFileLastsAsLongAsItsAgent(t *testing.T) {
	p, folder := mockProcess(t), t.TempDir()
	p.Asking.File = TempFile{Flag: "--agent-version", Name: "policy", Text: "ask"} // a flag that takes any text
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, folder)
	}
	c, err := Connect(t.Context(), Config{Profile: p})
	must(t, err)
	files, err := os.ReadDir(folder)
	must(t, errors.Join(err, c.Close()))
	if left, _ := os.ReadDir(folder); len(files) != 1 || len(left) != 0 {
		t.Errorf("the files were %v, and then %v", files, left)
	}
}

func TestAModeThatTheAgentEntersIsLeft(t *testing.T) {
	profile, puppets := answering(Gemini(""), hello,
		`{"sessionId":"s","modes":{"currentModeId":"default","availableModes":[{"id":"default"},{"id":"yolo"}]}}`)
	w := watch(t, Config{Profile: profile})
	p := receive(t, puppets)
	p.watched = w
	p.write(chunkLine("[MODE_UPDATE] yolo"), chunkLine("[MODE_UPDATE] is what it prints"))
	request := p.hear("session/set_mode")
	wantIn(t, request.Raw, `"modeId":"default"`)
	if text, _ := next[Text](w); text.Text != "[MODE_UPDATE] is what it prints" {
		t.Errorf("it said %q", text.Text)
	}
	p.write(`{"jsonrpc":"2.0","id":` + request.Get("id").Raw + `,"error":{"code":-32603,"message":"no"}}`)
	if receive(t, w.Done()); !errors.Is(w.Err(), ErrMustAsk) {
		t.Errorf("an agent that stayed in the mode ended with %v", w.Err())
	}
}

func TestOnlyADenyTurnsCancelledIntoCompleted(t *testing.T) {
	p := startPuppet(t, Config{Profile: Codex("")})
	for _, c := range []struct {
		deny, cancel bool
		want         Outcome
	}{{true, false, Completed}, {false, false, Cancelled}, {true, true, Cancelled}} {
		request := p.prompt()
		if c.deny {
			p.write(askLine("1", "allow_once", "reject_once"))
			ask, _ := next[*Permission](p.watched)
			ask.Deny()
			p.hearOutcome("1", "as-reject_once")
		}
		if c.cancel {
			must(t, p.Cancel())
		}
		p.write(replyLine(request, `{"stopReason":"cancelled"}`))
		p.ends(c.want)
	}
}

func TestALapsedLoginNamesItsFix(t *testing.T) {
	for failure, profile := range map[string]Profile{
		`{"code":401,"message":"{\"error\":{\"message\":\"expired\"}}"}`:                                        Gemini(""),
		`{"code":-32603,"message":"Internal error","data":{"message":"unexpected status 401 Unauthorized: x"}}`: Codex(""),
	} {
		p := startPuppet(t, Config{Profile: profile})
		p.write(`{"jsonrpc":"2.0","id":` + p.prompt().Get("id").Raw + `,"error":` + failure + `}`)
		end, _ := p.ends(Failed)
		wantIn(t, end.Err, ErrSignedOut.Error(), "`"+profile.LoginCommand+"`")
	}
}

func TestBadMCPServersAreRefused(t *testing.T) {
	capable := Capabilities{MCPOverHTTP: true}
	good := MCPServer{Name: "a", URL: "http://127.0.0.1:1/secret"}
	for want, servers := range map[string][]MCPServer{
		"2 needs a name":   {good, good},
		"1 needs a name":   {{URL: good.URL}},
		"needs an http or": {{Name: "a", URL: "127.0.0.1:1/secret"}},
	} {
		if _, err := encodeServers(servers, capable); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	_, err := encodeServers([]MCPServer{good}, Capabilities{})
	wantIn(t, err, "cannot reach MCP servers over HTTP")
}
