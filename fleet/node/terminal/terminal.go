package terminal

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/acpclient/proc"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/screen"
)

const (
	// Input waits here for a program that is slow to read it, so that a paste does not hold up the acks behind it.
	maxInput   = 4 << 20
	inputWait  = 30 * time.Second
	hangUpWait = time.Second
	// How long after some output the title and the foreground job are looked at.
	lookDelay  = 200 * time.Millisecond
	maxCommand = 256
)

// program is what runs in a terminal: on a PTY of the Node's, or of a tmux server's.
type program interface {
	// run passes on the output until the program has ended or been left, and returns its exit code if it has one.
	run(*terminal) *int
	write([]byte) error
	// resize is given the zero size when the last viewer leaves. It and hold do not wait.
	resize(fleet.TerminalSize)
	// hold is told when output stops being taken, and when it is again.
	hold(bool)
	// job returns the foreground job, if that is not the program itself.
	job() (job proc.Job, other bool)
	end()
	// leave ends it too, unless it can outlive the Node.
	leave()
}

type terminal struct {
	manager *Manager
	program program
	done    chan struct{}  // closed once the program has ended or been left
	listed  fleet.Terminal // under the manager's lock

	mu      sync.Mutex
	wake    sync.Cond
	info    fleet.Terminal
	screen  *screen.Screen
	viewers []*viewer
	sizer   *viewer // whose size it has
	input   []byte
	passed  []byte // for reuse
	timer   *time.Timer

	prompt         string // what the shell's line editor showed before the first key of this line
	entered        bool   // the last input ended with Enter
	unread         bool   // the shell was given a line that could not be read off the screen
	typed          bool   // somebody has, or may have before the Node started
	closing, going bool   // by hand; with the Node
}

func newTerminal(m *Manager, info fleet.Terminal, size fleet.TerminalSize) *terminal {
	t := &terminal{manager: m, info: info, screen: screen.New(size.Cols, size.Rows), done: make(chan struct{})}
	t.wake.L = &t.mu
	return t
}

// await waits, with the lock held, until done reports true. It returns false if ctx ends or the limit passes first.
func (t *terminal) await(ctx context.Context, limit time.Duration, done func() bool) bool {
	if done() {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer context.AfterFunc(ctx, func() { t.change(func() {}) })()
	for ctx.Err() == nil && !done() {
		t.wake.Wait()
	}
	return done()
}

// change runs with the lock held, and wakes those who wait.
func (t *terminal) change(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	t.wake.Broadcast()
}

func (t *terminal) publish() {
	if t.info != t.listed {
		t.manager.update(func() { t.listed = t.info })
	}
}

// output takes in what the program wrote, once its viewers have room for it or have been skipped. The lock is held.
func (t *terminal) output(p []byte) {
	if t.awaitViewers(); t.closing {
		return
	}
	s := t.screen
	t.passed = s.Write(t.passed[:0], p)
	for _, v := range t.viewers {
		v.push(fleet.TerminalFrame{Type: fleet.TerminalData, Data: t.passed})
	}
	if !t.info.Durable && len(t.input) < maxInput { // tmux has answered
		t.input = append(t.input, s.Replies...)
	}
	s.Replies = nil
	t.noteCommand()
	t.lookSoon()
}

// noteCommand reads the last command off the screen, so nothing that was not echoed can be in it.
func (t *terminal) noteCommand() {
	if t.screen.Entered == "" {
		return
	}
	if command, ok := strings.CutPrefix(t.screen.Entered, t.prompt); ok && t.prompt != "" && t.entered {
		command, _, _ = strings.Cut(strings.TrimSpace(command), "    ") // there may be a prompt on the right too
		if t.unread = false; command != "" {
			t.info.Command = strings.ToValidUTF8(command[:min(len(command), maxCommand)], "")
		}
	}
	t.screen.Entered, t.prompt = "", ""
}

// noteInput looks at whether a line begins or ends, and keeps no key.
func (t *terminal) noteInput(p []byte) {
	if t.info.Kind != fleet.ShellTerminal {
		return
	}
	t.entered = bytes.HasSuffix(p, []byte{'\r'}) || bytes.HasSuffix(p, []byte{'\n'})
	if begins := t.prompt == "" && !t.info.Busy && t.screen.Mode(screen.ModePaste); begins || t.entered {
		_, other := t.program.job()
		if begins && !other {
			t.prompt = t.screen.Prompt()
		}
		t.unread = t.unread || t.entered && !other
		t.lookSoon()
	}
}

func (t *terminal) lookSoon() {
	if t.timer == nil && !t.info.Ended {
		t.timer = time.AfterFunc(lookDelay, t.look)
	}
}

func (t *terminal) look() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.info.Ended {
		return
	}
	t.timer, t.info.Title = nil, t.screen.Title
	if t.info.Kind == fleet.ShellTerminal {
		var job proc.Job
		// Only the name: the arguments may hold what variables stood for.
		if job, t.info.Busy = t.program.job(); t.info.Busy && t.unread && job.Name != "" {
			t.info.Command, t.unread = job.Name, false
		}
	}
	t.publish()
}

// feed writes the input to the program.
func (t *terminal) feed() {
	for {
		t.mu.Lock()
		for len(t.input) == 0 && !t.info.Ended {
			t.wake.Wait()
		}
		n, ended := min(len(t.input), fleet.MaxTerminalData), t.info.Ended
		next := t.input[:n:n]
		if t.input = t.input[n:]; len(t.input) == 0 {
			t.input = nil
		} else {
			t.wake.Broadcast()
		}
		t.mu.Unlock()
		if ended {
			return
		}
		_ = t.program.write(next) // it is ending, which run reports
	}
}

// resized follows a change of size. The lock is held.
func (t *terminal) resized(size fleet.TerminalSize) {
	if size == t.size() || size.Cols == 0 {
		return
	}
	t.screen.Resize(size.Cols, size.Rows)
	for _, v := range t.viewers {
		v.push(fleet.TerminalFrame{Type: fleet.TerminalResized, TerminalSize: size})
	}
}

func (t *terminal) size() fleet.TerminalSize {
	cols, rows := t.screen.Size()
	return fleet.TerminalSize{Cols: cols, Rows: rows}
}

// finish delivers the end to the viewers, or keeps it for one to come.
func (t *terminal) finish(code *int) {
	defer close(t.done)
	t.change(func() {
		if t.closing {
			code = nil
		}
		if t.timer != nil {
			t.timer.Stop()
		}
		t.info.Ended, t.info.ExitCode, t.info.Busy, t.info.AttachCommand = true, code, false, ""
		if t.going {
			return // its viewers lose the link, and then learn whether it is still there
		}
		for _, v := range t.viewers {
			t.sendEnd(v)
		}
		if code == nil || len(t.viewers) > 0 && !t.failedToStart() {
			t.unlist()
			return
		}
		keep := keepSucceeded
		if *code != 0 {
			keep = keepFailed
		}
		t.timer = time.AfterFunc(keep, t.end)
		t.publish()
	})
}

// failedToStart reports whether the screen holds a reason that whoever opened the terminal needs, though another may look first.
func (t *terminal) failedToStart() bool {
	return !t.typed && t.info.ExitCode != nil && *t.info.ExitCode != 0
}

// unlist takes an ended terminal off the list. The lock is held.
func (t *terminal) unlist() {
	if t.timer != nil {
		t.timer.Stop()
	}
	t.manager.update(func() {
		if t.manager.terminals[t.info.ID] == t {
			delete(t.manager.terminals, t.info.ID)
		}
	})
}

func (t *terminal) end()   { t.stop(&t.closing, t.program.end) }
func (t *terminal) leave() { t.stop(&t.going, t.program.leave) }

func (t *terminal) stop(why *bool, how func()) {
	var ended bool
	t.change(func() {
		if *why, ended = true, t.info.Ended; ended && !t.going {
			t.unlist()
		} else if ended && t.timer != nil {
			t.timer.Stop()
		}
	})
	if !ended {
		how()
	}
	<-t.done
}
