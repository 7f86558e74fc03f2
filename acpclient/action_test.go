package acpclient

import (
	"encoding/json"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/tidwall/gjson"
)

// The calls have the shapes that the real agents send.
func TestWhatAPermissionIsFor(t *testing.T) {
	p := startPuppet(t, Config{})
	for name, c := range map[string]struct {
		announced, call string
		command, dir    string
		escalates       bool
		paths           []string
	}{
		"a command": {call: `"kind":"execute","title":"List","rawInput":{"command":"rm x","commands":["rm x"],"dangerouslyDisableSandbox":false},"locations":[{"path":"/x"}]`, command: "rm x"},
		"a title":   {call: `"kind":"execute","title":"ls"`},
		"a tool":    {call: `"kind":"other","rawInput":{"command":["ls"],"parsed_cmd":[],"path":"/x"}`},
		"no kind":   {call: `"rawInput":{"command":"ls"}`},
		"a script":  {call: `"kind":"search","rawInput":{"command":["/bin/bash","-lc","ls 'a b'"],"cwd":"/w","parsed_cmd":[]}`, command: "ls 'a b'", dir: "/w"},
		"an argv":   {call: `"kind":"execute","rawInput":{"command":["bash","-c","ls; id","extra"]}`, command: "bash -c 'ls; id' extra"},
		"no argv":   {call: `"kind":"execute","rawInput":{"command":["ls",7]}`},
		"PowerShell": {
			call:    `"kind":"execute","rawInput":{"command":["C:\\Program Files\\PowerShell\\7\\pwsh.exe","-NoProfile","-Command","dir"]}`,
			command: "dir",
		},
		"a strange shell": {call: `"kind":"execute","rawInput":{"command":["./bash","-c","ls"]}`, command: "ls", escalates: true},
		"two folders":     {call: `"kind":"execute","rawInput":{"command":"ls","workdir":"a","cwd":"/"}`, command: "ls", dir: "a", escalates: true},
		"no sandbox":      {call: `"kind":"execute","rawInput":{"command":"ls","dangerouslyDisableSandbox":true}`, command: "ls", escalates: true},
		"an earlier folder and variables": {
			announced: `"rawInput":{"command":"ls","workdir":"sub","env":{"PATH":"."}}`, call: `"kind":"execute","rawInput":{"command":"ls"}`,
			command: "ls", dir: "sub", escalates: true,
		},
		"Codex's patch": {
			call:  `"kind":"edit","locations":[{"path":"/new"},{"path":"/gone"}],"rawInput":{"changes":{"/old.go":{"move_path":"/new"},"/gone":{}}}`,
			paths: []string{"/gone", "/new", "/old.go"},
		},
		"OpenCode's patch": {
			call:  `"kind":"edit","locations":[{"path":"/old"},{"path":"/new"},{"path":"/b"}],"rawInput":{"filepath":"old, b"}`,
			paths: []string{"/b", "/new", "/old"},
		},
		"Copilot's move": {
			call:  `"kind":"edit","rawInput":{"fileName":"/new","diff":"\ndiff --git a/o ld b/new\n--- a/o ld\n+++ b/new\n@@ -1 +1 @@\n--- a/text\n"}`,
			paths: []string{"/new", "/o ld"},
		},
		"Copilot's new file": {call: `"kind":"edit","rawInput":{"fileName":"/new","diff":"\n--- a/dev/null\n+++ b/new\n"}`, paths: []string{"/new"}},
		"a notebook":         {call: `"kind":"edit","rawInput":{"notebook_path":"/n.ipynb"}`, paths: []string{"/n.ipynb"}},
	} {
		if c.announced != "" {
			p.write(updateLine(`{"sessionUpdate":"tool_call_update","toolCallId":"` + name + `",` + c.announced + `}`))
		}
		p.write(`{"jsonrpc":"2.0","id":"` + name + `","method":"session/request_permission","params":{"toolCall":{"toolCallId":"` + name + `",` + c.call + `}}}`)
		got, _ := next[*Permission](p.watched)
		if got.Command != c.command || got.Dir != c.dir || got.Escalates != c.escalates || !slices.Equal(got.Paths, c.paths) {
			t.Errorf("%s: got %q in %q, escalating %v, with %q", name, got.Command, got.Dir, got.Escalates, got.Paths)
		}
		if c.command != "" && got.Tool.Kind != "execute" {
			t.Errorf("%s has the kind %q", name, got.Tool.Kind)
		}
	}
}

func TestAnArgvKeepsItsWords(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the words are split as a POSIX shell would")
	}
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", "'", `"`, `\`, "$(b)", ";", "\n", "#", "é", "*", "="}
	for range 500 {
		argv := make([]string, 1+random.IntN(4))
		for i := range argv {
			var word strings.Builder
			for range 1 + random.IntN(4) {
				word.WriteString(pieces[random.IntN(len(pieces))])
			}
			argv[i] = word.String()
		}
		encoded, _ := json.Marshal(argv)
		command, _ := commandOf(gjson.ParseBytes(encoded).Array())
		if words, err := shlex.Split(command); err != nil || !slices.Equal(words, argv) {
			t.Fatalf("%q became %s", argv, command)
		}
	}
}
