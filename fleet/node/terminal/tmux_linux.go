package terminal

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// clientAttributes spare a control client the Node's Ctrl-C, and end it with the Node.
func clientAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// suspendOutput is tcflow.
func suspendOutput(tty *os.File, suspend bool) {
	action := unix.TCOON
	if suspend {
		action = unix.TCOOFF
	}
	_ = unix.IoctlSetInt(int(tty.Fd()), unix.TCXONC, action) // it has been closed
}
