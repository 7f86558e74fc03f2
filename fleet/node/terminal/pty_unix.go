//go:build !windows

package terminal

import (
	"os"
	"syscall"
	"time"

	"github.com/charmbracelet/x/xpty"
	"golang.org/x/sys/unix"
)

// maxDrain is more than a PTY holds. Anything after it is from a job that was left in the background.
const maxDrain = 256 << 10

func (p *ptyProgram) start() error {
	pty := p.pty.(*xpty.UnixPty)
	// The library's file blocks, and neither a deadline nor closing it would end a read or a write.
	fd, err := unix.FcntlInt(pty.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return err
	}
	err = unix.SetNonblock(fd, true)
	p.master = os.NewFile(uintptr(fd), pty.Name())
	if p.cmd.SysProcAttr = (&syscall.SysProcAttr{Setsid: true, Setctty: true}); err == nil {
		err = pty.Start(p.cmd)
	}
	if err != nil {
		p.master.Close()
	}
	return err
}

func (p *ptyProgram) interruptRead() { _ = p.master.(*os.File).SetReadDeadline(time.Unix(1, 0)) }

// drain reads, without waiting, what the program wrote last, and closes the PTY.
func (p *ptyProgram) drain(buffer []byte, output func([]byte)) {
	defer p.pty.Close()
	defer p.master.Close()
	raw, _ := p.master.(*os.File).SyscallConn() // it is open
	_ = raw.Control(func(fd uintptr) {
		for total := 0; total < maxDrain; {
			n, err := unix.Read(int(fd), buffer)
			if err == unix.EINTR {
				continue
			} else if n <= 0 {
				return
			}
			output(buffer[:n])
			total += n
		}
	})
}

// exitCode gives a death by a signal as a shell does.
func exitCode(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
