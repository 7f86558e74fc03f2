package acpclient

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"github.com/agentfleet/agentfleet/acpclient/proc"
)

// Terminal describes an agent's own command line, as people use it in a terminal.
type Terminal struct {
	// Resume is the command that continues a session there. The session's id is added to its end, with no space.
	Resume string `json:"resume,omitempty"`
	// Files says whose layout its files have, if that shows which sessions are open.
	Files Layout `json:"files,omitempty"`
	// ListsByProject says that it lists only the sessions of the repository that it is asked about.
	ListsByProject bool `json:"listsByProject,omitempty"`
}

// Layout is a way of keeping sessions on disk.
type Layout string

// The layouts.
const (
	CopilotFiles Layout = "copilot" // which can also be followed: see [Follow]
	ClaudeFiles  Layout = "claude"
)

// plainID reports whether an id is safe as a file's name, and as a word of a command that cannot pass for a flag.
func plainID(id string) bool {
	const first = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	return id != "" && len(id) <= 200 && strings.Contains(first, id[:1]) && strings.Trim(id, first+"-_") == ""
}

// ResumeCommand returns what a person types to continue a session in the agent's own command line: for a POSIX shell,
// or for PowerShell on Windows. It is empty if there is none, or if the id or the folder could not be pasted safely.
func (p Profile) ResumeCommand(dir, id string) string {
	if p.Terminal.Resume == "" || !plainID(id) || strings.ContainsFunc(dir, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return ""
	}
	if runtime.GOOS == "windows" {
		if strings.Contains(dir, "&") { // pasted into cmd.exe, where these quotes mean nothing, it would begin a command
			return ""
		}
		return proc.Line("Set-Location", "-LiteralPath", dir, "-ErrorAction", "Stop") + "; " + p.Terminal.Resume + id
	}
	return proc.Line("cd", dir) + " && " + p.Terminal.Resume + id
}

// variable returns a value from the agent's environment.
func (cfg Config) variable(key string) string {
	for _, pair := range slices.Backward(cfg.command(nil, Asking{}).Env) {
		if k, value, _ := strings.Cut(pair, "="); k == key || runtime.GOOS == "windows" && strings.EqualFold(k, key) {
			return value
		}
	}
	return ""
}

// home returns the folder of the agent's own files: the one that a variable names, or else name in the user's home.
func (cfg Config) home(variable, name string) string {
	switch {
	case variable != "" && cfg.variable(variable) != "":
		return cfg.variable(variable)
	case runtime.GOOS == "windows":
		return filepath.Join(cfg.variable("USERPROFILE"), name)
	}
	return filepath.Join(cfg.variable("HOME"), name)
}

func (cfg Config) copilotFolder(id string) string {
	return filepath.Join(cfg.home("COPILOT_HOME", ".copilot"), "session-state", id)
}

// InTerminal returns a test of whether a running program has one of the agent's sessions open, or nil if its files
// do not show that. What a killed program left behind does not count. Of cfg it uses Profile and Env.
func InTerminal(cfg Config) func(id string) bool {
	switch cfg.Profile.Terminal.Files {
	case CopilotFiles:
		sessions := cfg.copilotFolder("")
		return func(id string) bool { return plainID(id) && copilotHolds(filepath.Join(sessions, id)) }
	case ClaudeFiles:
		open := claudeSessions(filepath.Join(cfg.home("CLAUDE_CONFIG_DIR", ".claude"), "sessions"))
		return func(id string) bool { return open[id] }
	}
	return nil
}

// copilotHolds looks for inuse.PID.lock, beside which Copilot keeps inuse.PID.hold locked for as long as it lives.
func copilotHolds(folder string) bool {
	files, _ := os.ReadDir(folder) // with no folder, nobody has it open
	return slices.ContainsFunc(files, func(file os.DirEntry) bool {
		pid, ok := numberIn(file.Name(), "inuse.", ".lock")
		if !ok {
			return false
		}
		hold := flock.New(filepath.Join(folder, "inuse."+strconv.Itoa(pid)+".hold"), flock.SetFlag(os.O_RDONLY))
		defer hold.Close()
		if free, err := hold.TryRLock(); err == nil {
			return !free
		}
		return wrote(pid, file)
	})
}

// claudeSessions reads the PID.json in which each running Claude Code names its session.
func claudeSessions(folder string) map[string]bool {
	open := map[string]bool{}
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if pid, ok := numberIn(file.Name(), "", ".json"); ok && wrote(pid, file) {
			record, _ := os.ReadFile(filepath.Join(folder, file.Name())) // it is removed when its program ends
			open[gjson.GetBytes(record, "sessionId").Str] = true
		}
	}
	return open
}

func numberIn(name, prefix, suffix string) (int, bool) {
	rest, starts := strings.CutPrefix(name, prefix)
	digits, ends := strings.CutSuffix(rest, suffix)
	n, err := strconv.Atoi(digits)
	return n, starts && ends && err == nil && n > 0
}

// wrote reports whether a process is running that could have written a file. One that began later only has the same pid.
func wrote(pid int, file os.DirEntry) bool {
	info, err := file.Info()
	return err == nil && proc.RunningSince(pid, info.ModTime())
}
