package terminal

import (
	"os"
	"syscall"
	"time"
)

// lastFrameWait lets a console draw its last frame, since its output has no end of its own.
const lastFrameWait = 250 * time.Millisecond

func (p *ptyProgram) start() error {
	p.master = p.pty
	return p.pty.Start(p.cmd)
}

func (p *ptyProgram) interruptRead() {
	time.Sleep(lastFrameWait)
	p.pty.Close()
}

func (*ptyProgram) drain([]byte, func([]byte)) {}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// There is no tmux here.
func clientAttributes() *syscall.SysProcAttr { return nil }
func suspendOutput(*os.File, bool)           {}
