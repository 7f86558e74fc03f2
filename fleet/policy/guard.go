package policy

import "strings"

// guardsOf returns the steps of a path that mark it as settings or hooks of git, an editor or an agent. Whoever
// writes there can run anything later, unasked, so a wildcard does not reach them: a rule must name each.
// What leads to the session's folder does not count, and case never does, since any disk may ignore it.
func (s site) guardsOf(n name) (guards []string) {
	steps := slashedAround(n.path)
	if inHome := n.anchor == atHome || n.anchor == atFolder && s.Folder.Real == s.Home.Real; inHome && n.path != "." && steps[1] == '.' {
		first, _, _ := strings.Cut(steps[1:], "/") // such as .bashrc, .ssh or .config
		guards = append(guards, first)
	}
	for _, guard := range []string{
		".git", ".githooks", ".husky", ".vscode", ".mcp.json",
		".claude", ".codex", ".copilot", ".gemini", ".opencode", "opencode.json", "opencode.jsonc",
		".github/agents", ".github/copilot", ".github/extensions", ".github/hooks", ".github/lsp.json", ".github/mcp.json",
	} {
		if strings.Contains(steps, slashedAround(guard)) {
			guards = append(guards, guard)
		}
	}
	if strings.HasSuffix(steps, "/.github/") { // a folder that is moved there may hold those
		guards = append(guards, ".github")
	}
	return guards
}

// spells reports whether a glob has each of some guards written out.
func (g glob) spells(guards []string) bool {
	for _, guard := range guards {
		if !strings.Contains(slashedAround(g.text), slashedAround(guard)) {
			return false
		}
	}
	return true
}

func slashedAround(path string) string { return "/" + strings.ToLower(path) + "/" }
