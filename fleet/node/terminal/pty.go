package terminal

import (
	"context"
	"io"
	"os/exec"
	"syscall"
	"time"

	"github.com/charmbracelet/x/xpty"

	"github.com/agentfleet/agentfleet/acpclient/proc"
	"github.com/agentfleet/agentfleet/fleet"
)

// ptyProgram runs on a PTY of the Node's own.
type ptyProgram struct {
	pty    xpty.Pty
	master io.ReadWriteCloser
	cmd    *exec.Cmd
	exited chan struct{}
}

func startPTY(command []string, folder string, env []string, size fleet.TerminalSize) (program, error) {
	pty, err := xpty.NewPty(size.Cols, size.Rows)
	if err != nil {
		return nil, err
	}
	p := &ptyProgram{pty: pty, exited: make(chan struct{}), cmd: exec.Command(command[0], command[1:]...)} //nolint:noctx // it lasts until it is ended
	p.cmd.Dir, p.cmd.Env = folder, env
	if err := p.start(); err != nil {
		pty.Close()
		return nil, err
	}
	return p, nil
}

func (p *ptyProgram) run(t *terminal) *int {
	go func() {
		_ = xpty.WaitProcess(context.Background(), p.cmd) // the state says the same
		p.interruptRead()
		close(p.exited)
	}()
	output := func(b []byte) { t.change(func() { t.output(b) }) }
	buffer := make([]byte, 16<<10)
	for {
		n, err := p.master.Read(buffer)
		if output(buffer[:n]); err != nil {
			break
		}
	}
	<-p.exited
	p.drain(buffer, output)
	if p.cmd.ProcessState == nil {
		return nil
	}
	return new(exitCode(p.cmd.ProcessState))
}

func (p *ptyProgram) write(b []byte) error {
	_, err := p.master.Write(b)
	return err
}

func (p *ptyProgram) resize(size fleet.TerminalSize) {
	if size.Cols > 0 {
		_ = p.pty.Resize(size.Cols, size.Rows) // it has ended
	}
}

// hold has nothing to do: a PTY that is not read makes its program wait.
func (*ptyProgram) hold(bool) {}

func (p *ptyProgram) job() (proc.Job, bool) {
	job, ok := proc.Foreground(p.cmd.Process.Pid)
	return job, ok && job.Pid != p.cmd.Process.Pid
}

func (p *ptyProgram) end() { proc.HangUp(p.cmd.Process.Pid, hangUpWait) }

// leave does what a dropped login does, so a job under nohup goes on: nobody asked for its end.
func (p *ptyProgram) leave() {
	if p.cmd.Process.Signal(syscall.SIGHUP) == nil {
		select {
		case <-p.exited:
		case <-time.After(hangUpWait):
		}
	}
	_ = p.cmd.Process.Kill() // it has ended
}
