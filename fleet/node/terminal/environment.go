package terminal

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/agentfleet/agentfleet/acpclient/proc"
)

const (
	termVariable = "TERM=xterm-256color"
	onWindows    = runtime.GOOS == "windows"
)

func variable(env []string, name string) string {
	for _, pair := range slices.Backward(env) {
		if key, value, _ := strings.Cut(pair, "="); key == name || onWindows && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// environment replaces what describes the terminal in which the Node itself was started.
func environment(env []string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "STY", "COLUMNS", "LINES", "PWD", "OLDPWD"}, name)
	})
	// A service has no locale, and its shell would take each byte of an accented letter for a key.
	if !onWindows && variable(env, "LANG")+variable(env, "LC_ALL")+variable(env, "LC_CTYPE") == "" {
		if runtime.GOOS == "darwin" {
			env = append(env, "LANG=en_US.UTF-8")
		} else {
			env = append(env, "LANG=C.UTF-8")
		}
	}
	return append(env, termVariable, "COLORTERM=truecolor")
}

func loginShell(env []string) []string {
	if onWindows {
		for _, name := range []string{"pwsh", "powershell"} {
			if path, err := proc.LookPath(name); err == nil {
				return []string{path, "-NoLogo"}
			}
		}
		return []string{cmp.Or(variable(env, "ComSpec"), "cmd.exe")}
	}
	for _, shell := range []string{variable(env, "SHELL"), accountShell()} {
		if path, err := proc.LookPath(shell); err == nil && !strings.HasSuffix(path, "/nologin") && !strings.HasSuffix(path, "/false") {
			return []string{path, "-l"}
		}
	}
	return []string{"/bin/sh", "-l"}
}

func accountShell() string {
	accounts, _ := os.ReadFile("/etc/passwd") // there is a last resort
	for account := range strings.Lines(string(accounts)) {
		if fields := strings.Split(strings.TrimSpace(account), ":"); len(fields) == 7 && fields[2] == strconv.Itoa(os.Getuid()) {
			return fields[6]
		}
	}
	return ""
}
