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
