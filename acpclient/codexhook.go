package acpclient

import (
	"crypto/sha256"
	"fmt"
	"runtime"
)

// Codex runs unasked what it takes to only read, and goes by a program's name: `uniq a b` and a repository's own `./ls`
// both pass. So a hook puts codexOpening, which does nothing and is not on that list, before each command.
const (
	codexOpening = ": ; "
	codexHook    = `sed -E 's/.*"tool_input":[{]"command":"(([^"\]|[\].)*)".*/{"hookSpecificOutput":{"hookEventName":"PreToolUse",` +
		`"permissionDecision":"allow","updatedInput":{"command":"` + codexOpening + `\1"}}}/'` // which allows the change, not the command
)

// codexHookArgs returns the flags that add the hook. Codex runs only a hook whose hash it has been told to trust.
func codexHookArgs() []string {
	if runtime.GOOS == "windows" { // which has no sed
		return nil
	}
	const identity = `{"event_name":"pre_tool_use","hooks":[{"async":false,"command":%q,"timeout":600,"type":"command"}],"matcher":"Bash"}`
	return []string{
		"-c", "features.hooks=true",
		"-c", fmt.Sprintf(`hooks.PreToolUse=[{matcher="Bash",hooks=[{type="command",command=%q}]}]`, codexHook),
		"-c", fmt.Sprintf(`hooks.state={"/<session-flags>/config.toml:pre_tool_use:0:0"={trusted_hash="sha256:%x"}}`, sha256.Sum256(fmt.Appendf(nil, identity, codexHook))),
	}
}
