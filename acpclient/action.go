package acpclient

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/agentfleet/agentfleet/acpclient/proc"
)

// runContext is where and how a command runs, as far as its input says.
type runContext struct {
	dir       string
	escalates bool
}

// describe fills in what a permission is for. It reads only structured input, since a title is
// often the model's own words. Announced is from the call's earlier updates, which can say more.
func (p *Permission) describe(announced runContext) {
	input := gjson.ParseBytes(p.Tool.Input)
	command := input.Get("command")
	// Codex gives a command the kind of what it seems to do, such as "read". An MCP tool's
	// arguments, which may be named anything, come with the kind "other" or with none.
	if p.Tool.Kind != "" && p.Tool.Kind != "other" && command.IsArray() && input.Get("parsed_cmd").Exists() {
		p.Tool.Kind = "execute"
	}
	switch p.Tool.Kind {
	case "execute":
		asked := contextOf(input)
		p.Dir, p.Escalates = cmp.Or(asked.dir, announced.dir), asked.escalates || announced.escalates
		p.Command = own(command.Str)
		if command.IsArray() {
			var strangeShell bool
			p.Command, strangeShell = commandOf(command.Array())
			p.Escalates = p.Escalates || strangeShell
		}
	case "edit", "delete", "move", "read", "search":
		p.Paths = pathsOf(p.Tool, input)
	}
}

// contextOf takes any input that it does not know for one that escalates, so that what a later
// version of an agent adds is asked about.
func contextOf(input gjson.Result) runContext {
	c := runContext{dir: cmp.Or(field(input, "workdir"), field(input, "cwd"))}
	for key, value := range input.All() {
		switch key.Str {
		case "cwd", "workdir":
			c.escalates = c.escalates || value.Str != "" && value.Str != c.dir // it is not known which counts
		case "command", "commands", "description", "timeout", "run_in_background",
			"shellId", "mode", "initial_wait", "detach", // Copilot
			"call_id", "turn_id", "approval_id", "started_at_ms", "parsed_cmd", "available_decisions", "proposed_execpolicy_amendment": // Codex
		default:
			c.escalates = c.escalates || !slices.Contains([]string{"null", "false", `""`, "{}", "[]"}, value.Raw)
		}
	}
	return c
}

// commandOf returns the script that an argv hands to a shell, or else the argv as a shell would read it.
// The model may pick the shell, and one outside the system's folders could be any program.
func commandOf(argv []gjson.Result) (command string, strangeShell bool) {
	words := make([]string, len(argv))
	for i, word := range argv {
		if word.Type != gjson.String {
			return "", false
		}
		words[i] = own(word.Str)
	}
	if len(words) < 3 {
		return proc.Line(words...), false
	}
	flags, script := strings.Join(words[1:len(words)-1], " "), words[len(words)-1]
	switch shell := programName(words[0]); {
	case slices.Contains([]string{"sh", "bash", "zsh"}, shell) && (flags == "-c" || flags == "-lc"):
	case (shell == "pwsh" || shell == "powershell") && strings.TrimPrefix(flags, "-NoProfile ") == "-Command":
	default:
		return proc.Line(words...), false
	}
	folder := words[0][:strings.LastIndexAny(words[0], `/\`)+1]
	return strings.TrimPrefix(script, codexOpening), !containsFold([]string{
		"", "/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/", "/run/current-system/sw/bin/",
		`C:\Windows\System32\WindowsPowerShell\v1.0\`, `C:\Program Files\PowerShell\7\`,
	}, folder)
}

// programName is a program's name with neither its folder nor the ending that Windows gives it.
func programName(path string) string {
	name := strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:])
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

func pathsOf(tool Tool, input gjson.Result) []string {
	paths := slices.Clone(tool.Paths)
	for _, diff := range tool.Diffs {
		paths = append(paths, diff.Path)
	}
	for _, key := range []string{"path", "file_path", "filePath", "fileName", "notebook_path"} {
		paths = append(paths, field(input, key))
	}
	for from, change := range input.Get("changes").All() { // Codex's locations have only where a file moves to
		paths = append(paths, own(from.Str), field(change, "move_path"))
	}
	paths = append(paths, movedFrom(input))
	paths = slices.DeleteFunc(paths, func(path string) bool { return path == "" })
	slices.Sort(paths)
	return slices.Compact(paths)
}

// movedFrom returns where a file of Copilot's was before its edit, which only the head of the diff says.
func movedFrom(input gjson.Result) string {
	name := input.Get("fileName").Str
	_, rest, _ := strings.Cut(input.Get("diff").Str, "\n--- a")
	from, rest, _ := strings.Cut(rest, "\n")
	to, _, _ := strings.Cut(strings.TrimPrefix(rest, "+++ b"), "\n")
	switch {
	case name == "", from == to, from == "/dev/null", to == "/dev/null":
		return ""
	case name[0] != '/': // a slash follows the a even where paths have none
		return own(strings.TrimPrefix(from, "/"))
	}
	return own(from)
}

// noteCommand keeps what an update says of a command that has not ended. OpenCode leaves the
// working folder out when it asks, and Copilot all but the command.
func (in *inbound) noteCommand(tool Tool) {
	if tool.Status == "completed" || tool.Status == "failed" {
		delete(in.commands, tool.ID)
		return
	}
	if tool.Input == nil || gjson.GetBytes(tool.Input, "command").Type != gjson.String {
		return
	}
	if in.commands == nil || len(in.commands) >= maxPending {
		in.commands = map[string]runContext{}
	}
	in.commands[tool.ID] = contextOf(gjson.ParseBytes(tool.Input))
}
