//go:build linux || darwin

package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// Job is the process group that a terminal's keys go to.
type Job struct {
	Pid, Parent int
	Name        string
}

// HangUp ends the processes of the terminal whose first process this is: by SIGHUP, and after the grace by SIGKILL.
// A daemon that has made a session of its own, such as a tmux server, is no longer one of them.
func HangUp(leader int, grace time.Duration) {
	signal := func(signals ...unix.Signal) (none bool) {
		all, _ := listPids() // the terminal's own closing then has to do
		none = true
		for _, pid := range all {
			if session, err := unix.Getsid(pid); err != nil || session != leader {
				continue
			}
			if p, ok := lookup(pid); ok && !p.zombie {
				none = false
				for _, s := range signals {
					_ = unix.Kill(pid, s) // it has ended, or is another user's
				}
			}
		}
		return none
	}
	if leader <= 1 || signal(unix.SIGHUP, unix.SIGCONT) {
		return
	}
	if gone, _ := poll(grace, func() (bool, error) { return signal(), nil }); !gone {
		_, _ = poll(grace, func() (bool, error) { return signal(unix.SIGKILL), nil })
	}
}
