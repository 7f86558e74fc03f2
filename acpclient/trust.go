package acpclient

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// Untrusted keeps a repository's own files from running code. It applies unless the session's folder, or one above it, is
// trusted in the agent's [Terminal.Files], or is in Except.
type Untrusted struct {
	// Except holds the absolute paths of folders that are trusted.
	Except []string `json:"except,omitempty"`
	// CopyOf is a folder whose trust the session's folder shares, as a worktree does that of its checkout.
	CopyOf string `json:"copyOf,omitempty"`
	// Meta replaces [Asking.Meta], and Env holds KEY=VALUE pairs. They make the agent leave out the files that Ignored names.
	Meta    acp.Meta `json:"meta,omitempty"`
	Env     []string `json:"env,omitempty"`
	Ignored []string `json:"ignored,omitempty"`
	// Refuse holds the files that the agent cannot be kept from running: for each pattern of names, a regular
	// expression that the text must match, if any. The agent does not start in a repository that has one.
	Refuse map[string]string `json:"refuse,omitempty"`
}

// inFolder returns what keeps the agent asking in cfg's folder.
func (a Asking) inFolder(cfg Config) (Asking, error) {
	u, folders := a.Untrusted, foldersAbove(cfg.Dir)
	trusting := folders
	if u.CopyOf != "" {
		trusting = slices.Concat(folders, foldersAbove(u.CopyOf))
	}
	if u.Ignored == nil && u.Refuse == nil || slices.ContainsFunc(append(cfg.trustedFolders(), u.Except...), func(trusted string) bool {
		return filepath.IsAbs(trusted) && slices.Contains(trusting, foldersAbove(trusted)[0])
	}) {
		return a, nil
	}
	fix := "name it in the Node's --trust-folder"
	if own := cfg.Profile.Terminal.Files; own != "" {
		fix = fmt.Sprintf("run `%s` there and trust it for good, or %s", own, fix)
	}
	if u.Meta != nil {
		a.Meta = u.Meta
	}
	a.env = u.Env
	home := foldersAbove(cfg.home("", ""))[0]
	for _, folder := range folders {
		if folder == home { // what is there is the user's own
			break
		}
		for _, pattern := range slices.Sorted(maps.Keys(u.Refuse)) {
			if file := findFile(folder, pattern, u.Refuse[pattern]); file != "" {
				return a, fmt.Errorf("%w, but %s would run code unasked. If you trust that folder, %s", ErrMustAsk, file, fix)
			}
		}
		for _, pattern := range u.Ignored {
			if file := findFile(folder, pattern, ""); file != "" {
				a.notice = fmt.Sprintf("This folder's own settings, such as %s, are left out, since they can run code unasked. If you trust it, %s.", file, fix)
			}
		}
		if findFile(folder, ".git", "") != "" {
			break
		}
	}
	return a, nil
}

// findFile returns the first file of the pattern whose text matches. One that is too odd or too large to read does.
func findFile(folder, pattern, text string) string {
	names, _ := fs.Glob(os.DirFS(folder), pattern)
	for _, name := range names {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); text == "" || err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
			return path
		}
		content, _ := os.ReadFile(path) // the agent could not read it either
		if found, err := regexp.Match(text, content); found || err != nil {
			return path
		}
	}
	return ""
}

// foldersAbove returns dir, with its links resolved, and each folder that holds it.
func foldersAbove(dir string) []string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	folders := []string{dir}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Dir(dir))
	}
	return folders
}

// trustedFolders returns those that the user has trusted in the agent's own CLI.
func (cfg Config) trustedFolders() (folders []string) {
	read := func(folder, name string) gjson.Result {
		text, _ := os.ReadFile(filepath.Join(folder, name)) // without it nothing is trusted
		return gjson.ParseBytes(pretty.SpecInPlace(text))
	}
	switch cfg.Profile.Terminal.Files {
	case CopilotFiles:
		for _, folder := range read(cfg.home("COPILOT_HOME", ".copilot"), "config.json").Get("trustedFolders").Array() {
			folders = append(folders, folder.Str)
		}
	case ClaudeFiles:
		for folder, project := range read(cfg.home("CLAUDE_CONFIG_DIR", ""), ".claude.json").Get("projects").All() {
			if project.Get("hasTrustDialogAccepted").Bool() {
				folders = append(folders, folder.Str)
			}
		}
	}
	return folders
}
