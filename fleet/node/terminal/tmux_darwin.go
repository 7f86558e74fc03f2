package terminal

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// clientAttributes spare a control client the Node's Ctrl-C.
func clientAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// suspendOutput is tcflow.
func suspendOutput(tty *os.File, suspend bool) {
	action := uint(unix.TIOCSTART)
	if suspend {
		action = unix.TIOCSTOP
	}
	_ = unix.IoctlSetInt(int(tty.Fd()), action, 0) // it has been closed
}
