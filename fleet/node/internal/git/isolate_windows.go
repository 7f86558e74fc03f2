package git

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// isolate keeps git from opening a console, and from prompting on its parent's.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

// noFolder returns a path in which there can be no hook. Here anybody could make \dev\null, but no name can hold a "<".
func noFolder() string { return "C:/<none>" }
