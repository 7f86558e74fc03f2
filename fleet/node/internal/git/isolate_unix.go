//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// isolate takes away the terminal on which ssh would prompt, and whose Ctrl-C would stop git half way.
// A command that is cancelled gets SIGTERM, with its children, since git then removes its lock files.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}

// noFolder returns a path in which there can be no hook.
func noFolder() string { return "/dev/null" }
