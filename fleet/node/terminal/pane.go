package terminal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/agentfleet/agentfleet/acpclient/proc"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/screen"
)

// The files of a terminal that tmux holds.
const (
	recordFile = ".json"
	socketFile = ".tmux"
	exitFile   = ".exit"
)

// wrapper runs a program in its pane, and says how it ended behind its last output, which tmux drops
// when a pane dies. It then keeps the pane for a Node that is away.
const wrapper = `unset FLEET_SCRIPT TMUX TMUX_PANE TERM_PROGRAM TERM_PROGRAM_VERSION; export %s; trap : INT QUIT
cd %s && %s
code=$?; echo $code >%s; printf '\033]%s;%s %%s\007' $code; exec sleep 86400`

// release undoes a hold that a killed Node has left. No shell command does that; without perl, the next Node does.
const release = `run-shell -b -t %0 "perl -MPOSIX -e 'tcflow 1, TCOON' >#{pane_tty} 2>/dev/null || :"`

const askSize = "display-message -p -t %0 'size #{pane_width}x#{pane_height}'"

// pane is a program in the one pane of a tmux server of its own.
type pane struct {
	manager *Manager
	tmux    tmuxProgram
	id      string
	exit    string // the path of its exit file
	control atomic.Pointer[control]
	stopped atomic.Bool
	leader  int // the wrapper
	tty     *os.File
	missed  *int   // the exit code of a program that ended with no client attached
	modes   string // those that tmux does not report, as they were last stored there
}

func (m *Manager) newPane(tmux tmuxProgram, id string) *pane {
	tmux.dir, tmux.socket = m.cfg.Dir, id+socketFile
	return &pane{manager: m, tmux: tmux, id: id, exit: m.path(id, exitFile)}
}

func (p *pane) attachCommand() string {
	const maxSocketPath = 103
	whole := p.tmux
	if whole.socket = whole.dir + "/" + whole.socket; len(whole.socket) <= maxSocketPath {
		return proc.Line(whole.line("attach")...)
	}
	return proc.Line("cd", p.tmux.dir) + " && " + proc.Line(p.tmux.line("attach")...)
}

func (t *terminal) startInTmux(ctx context.Context, tmux tmuxProgram, command []string, size fleet.TerminalSize) error {
	m, info := t.manager, t.info
	p := m.newPane(tmux, info.ID)
	info.Durable, info.AttachCommand = true, p.attachCommand()
	if err := m.save(info); err != nil {
		return err
	}
	commands := [][]string{
		{"set-option", "-g", "status", "off"},
		{"set-option", "-g", "escape-time", "10"},
		{"set-option", "-g", "history-limit", strconv.Itoa(screen.Scrollback * 10 / 9)}, // it drops a tenth at a time
		{"set-option", "-g", "window-size", "smallest"},
		{"set-hook", "-g", "client-detached", release},
	}
	if s := t.screen; s.Foreground != "" && s.Background != "" { // what it tells a program that asks
		commands = append(commands, []string{"set-option", "-g", "window-style", "fg=" + s.Foreground + ",bg=" + s.Background})
	}
	commands = append(commands, []string{
		"new-session", "-s", "fleet", "-x", strconv.Itoa(size.Cols), "-y", strconv.Itoa(size.Rows), "-P", "-F", "#{pane_pid} #{pane_tty}",
		"/bin/sh", "-c", `eval "$FLEET_SCRIPT"`,
	})
	script := fmt.Sprintf(wrapper, termVariable, proc.Line(info.LocalPath), proc.Line(command...), proc.Line(p.exit), screen.NoticeCode, p.id)
	starter := p.tmux
	starter.env = append(slices.Clip(starter.env), "FLEET_SCRIPT="+script)
	c, replies, err := startControl(ctx, starter, commands...)
	if err == nil {
		err = p.take(c, strings.Join(replies[len(replies)-1], ""))
	}
	if err != nil {
		p.killServer()
		return err
	}
	t.info, t.program = info, p
	return nil
}

// take makes a client the pane's, or closes it.
func (p *pane) take(c *control, pidAndTTY string) (err error) {
	if p.tty == nil {
		var tty string
		if _, err = fmt.Sscan(pidAndTTY, &p.leader, &tty); err == nil {
			p.tty, err = os.OpenFile(tty, os.O_WRONLY|syscall.O_NOCTTY, 0)
		}
	}
	if err != nil {
		c.close()
		return fmt.Errorf("cannot reach tmux's pane: %w", err)
	}
	p.hold(false) // a Node may have been killed while it held it
	if p.control.Store(c); p.stopped.Load() {
		c.close()
	}
	return nil
}

func (p *pane) run(t *terminal) *int {
	defer p.tty.Close()
	for {
		code := p.missed
		if code == nil {
			code = p.follow(t)
		}
		p.control.Load().close()
		if code != nil {
			p.killServer()
			return code
		}
		if p.stopped.Load() {
			return nil
		}
		// Somebody at the machine can detach this client, and tmux drops one that falls far behind.
		if err := p.attach(context.Background(), t); err != nil {
			if _, gone := p.tmux.run(context.Background(), "has-session"); errors.Is(gone, errNoServer) {
				p.manager.forget(p.id)
			} else {
				p.manager.cfg.Logger.Warn("lost a terminal's tmux server, until the Node next starts", "why", err, "attach", p.attachCommand())
			}
			return nil
		}
	}
}

// follow takes in the client's notifications, until it or the program ends.
func (p *pane) follow(t *terminal) (code *int) {
	c := p.control.Load()
	for code == nil && c.out.Scan() {
		switch kind, rest, _ := bytes.Cut(c.out.Bytes(), []byte{' '}); string(kind) {
		case "%output":
			if text, ours := bytes.CutPrefix(rest, []byte("%0 ")); ours {
				t.change(func() {
					t.output(unescape(text))
					code = p.notice(t.screen)
				})
			}
		case "%layout-change": // @0 checksum,80x24,...
			if layout, ours := bytes.CutPrefix(rest, []byte("@0 ")); ours {
				_, layout, _ = bytes.Cut(layout, []byte{','})
				t.change(func() { t.resized(parseSize(string(layout))) })
			}
		case "size":
			t.change(func() { t.resized(parseSize(string(rest))) })
		case "%exit":
			return nil
		}
	}
	return code
}

func parseSize(text string) (size fleet.TerminalSize) {
	_, _ = fmt.Sscanf(text, "%dx%d", &size.Cols, &size.Rows) // it is then zero
	return size.Bounded()
}

// notice stores the modes that a later Node could not otherwise learn, and returns the exit code once the wrapper has given it.
func (p *pane) notice(s *screen.Screen) *int {
	modes := ""
	for _, mode := range []int{screen.ModePaste, screen.ModeFocus} {
		if s.Mode(mode) {
			modes += strconv.Itoa(mode) + ","
		}
	}
	if modes != p.modes {
		p.modes = modes
		_ = p.control.Load().send("set-option -g @modes '" + modes + "'\n") // follow notices
	}
	if text, ours := strings.CutPrefix(s.Notice, p.id+" "); ours {
		if code, err := strconv.Atoi(text); err == nil {
			return &code
		}
	}
	return nil
}

func (p *pane) write(b []byte) error { return p.control.Load().sendKeys(b) }

// resize leaves the size, while there is no viewer, to whoever attaches at the machine. With both it is the smaller.
func (p *pane) resize(size fleet.TerminalSize) {
	commands := "refresh-client -f ignore-size\n"
	if size.Cols > 0 {
		commands = fmt.Sprintf("refresh-client -f '!ignore-size' ; refresh-client -C %dx%d ; %s\n", size.Cols, size.Rows, askSize)
	}
	_ = p.control.Load().send(commands) // follow notices
}

// hold stops the program at its PTY. tmux would go on reading it, and keep all that its client had not taken.
func (p *pane) hold(held bool) { suspendOutput(p.tty, held) }

func (p *pane) job() (proc.Job, bool) {
	job, ok := proc.Foreground(p.leader)
	return job, ok && job.Pid != p.leader && job.Parent != p.leader
}

func (p *pane) killServer() {
	_, _ = p.tmux.run(context.Background(), "kill-server") // it ends with its pane too
	p.manager.forget(p.id)
}

func (p *pane) end() {
	p.stopped.Store(true)
	proc.HangUp(p.leader, hangUpWait)
	p.leave()
	p.killServer()
}

func (p *pane) leave() {
	p.stopped.Store(true)
	p.control.Load().close()
}
