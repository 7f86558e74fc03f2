package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/transport"
)

const attachHelp = `Ctrl-] detaches, and leaves the terminal running. If the Host or the Node goes away, this waits for it;
what is typed meanwhile is dropped. When the terminal's program ends, its exit code is this command's.`

// usualModes undoes what a program may have set, and leaves the cursor where it is.
const usualModes = "\x1b7\x1b[r\x1b[?6l\x1b8\x1b[m\x1b]8;;\x1b\\\x1b(B\x0f\x1b[4;20l\x1b[?7;25h\x1b>\x1b[0 q" +
	"\x1b[?1;9;1000;1002;1003;1004;1006;1016;2004;2026l"

// detachKey is a control character, or negative for none.
type detachKey int

func (k *detachKey) register(cmd *cobra.Command) {
	*k = ']' & 0x1f
	cmd.Flags().Var(k, "detach-key", "the `KEY` that detaches: ctrl- and a letter or one of \\]^_, or none")
}

func (k *detachKey) Type() string { return "key" }

func (k *detachKey) String() string {
	if *k < 0 {
		return "none"
	}
	return "ctrl-" + strings.ToLower(string(rune(*k+'@')))
}

func (k *detachKey) Set(text string) error {
	switch key, ok := strings.CutPrefix(strings.ToUpper(strings.Replace(text, "+", "-", 1)), "CTRL-"); {
	case key == "NONE":
		*k = -1
	case ok && len(key) == 1 && key[0] >= 'A' && key[0] <= '_' && key != "[":
		*k = detachKey(key[0] - '@')
	default:
		return errors.New("give a key such as ctrl-q, or none")
	}
	return nil
}

func (a *app) attachCommand() *cobra.Command {
	var key detachKey
	cmd := a.terminalCommand("attach TERMINAL", "Show a terminal here, and type in it", func(ctx context.Context, t fleet.Terminal, _ []string) error {
		if a.json {
			return usagef("a terminal's output is not JSON: leave --json out")
		}
		return a.attach(ctx, t, key)
	})
	cmd.Long = "Show a terminal here, and type in it.\n\n" + attachHelp
	key.register(cmd)
	return cmd
}

// attachment joins this process's terminal to one on a Node.
type attachment struct {
	*app
	id        string
	conn      atomic.Pointer[fleet.TerminalConn] // nil while it reconnects
	alternate bool                               // that screen is on show
}

var errDetached = errors.New("detached")

func (a *app) attach(ctx context.Context, t fleet.Terminal, key detachKey) error {
	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	at := &attachment{app: a, id: t.ID}
	conn, err := at.dial(ctx)
	if err != nil {
		return err
	}
	if key >= 0 && term.IsTerminal(a.Stdin) {
		a.note(term.Dim, "Attached to the terminal %s. Press %s to detach.", short(t.ID), key.String())
	}
	if err := a.flush(); err != nil {
		return err
	}
	restore, err := term.Raw(a.Stdin, a.Stdout)
	if err != nil {
		return usagef("cannot take over this terminal: %v", err)
	}
	var helpers sync.WaitGroup
	helpers.Go(func() { at.followSize(ctx) })
	if term.IsTerminal(a.Stdin) {
		helpers.Go(func() { at.passKeys(term.Keyboard(ctx, a.Stdin.(*os.File)), key, leave) })
	} else {
		go at.passKeys(a.Stdin, -1, func(error) {}) // nothing can end a read of it, and its end is not the terminal's
	}
	code, err := at.show(ctx, conn)
	detached := errors.Is(context.Cause(ctx), errDetached)
	leave(nil)
	helpers.Wait()
	at.tidy("\r\n")
	restore()
	switch {
	case detached:
		a.note(term.Plain, "Detached. It carries on: return with `%s`.", a.hint("terminals", "attach", short(t.ID)))
	case err != nil:
		return err
	case code == nil:
		return &failure{exitInterrupted, fleet.ErrNotFound, "the terminal was closed"}
	case *code != 0:
		return &failure{exit: *code}
	}
	return nil
}

func (at *attachment) size() (size fleet.TerminalSize) {
	size.Cols, size.Rows = term.Size(at.Stdout)
	return size
}

func (at *attachment) dial(ctx context.Context) (fleet.TerminalConn, error) {
	conn, err := at.host.AttachTerminal(ctx, at.id, at.size())
	if err == nil {
		at.conn.Store(&conn)
	}
	return conn, err
}

// send drops what it cannot send: keys that arrived late could land in another program.
func (at *attachment) send(frame fleet.TerminalFrame) {
	if conn := at.conn.Load(); conn != nil {
		_ = (*conn).Send(frame) // show notices
	}
}

func (at *attachment) followSize(ctx context.Context) {
	var last fleet.TerminalSize
	term.OnResize(ctx, func() {
		if size := at.size(); size != last {
			last = size
			at.send(fleet.TerminalFrame{Type: fleet.TerminalResize, TerminalSize: size})
		}
	})
}

func (at *attachment) passKeys(in io.Reader, key detachKey, leave func(error)) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := in.Read(buffer)
		keys, detach := buffer[:n], false
		if key >= 0 {
			keys, _, detach = bytes.Cut(keys, []byte{byte(key)})
		}
		if at.send(fleet.TerminalFrame{Type: fleet.TerminalData, Data: keys}); detach || err != nil {
			leave(errDetached)
			return
		}
	}
}

// show draws the terminal, through any outage, until it ends.
func (at *attachment) show(ctx context.Context, conn fleet.TerminalConn) (code *int, err error) {
	passing := func() bool { return ctx.Err() == nil && (unreachable(err) || errors.Is(err, fleet.ErrNodeOffline)) }
	for {
		code, err = at.draw(conn)
		at.conn.Store(nil)
		if conn.Close(); !passing() {
			return code, err
		}
		at.tidy("\r\n")
		fmt.Fprint(at.Stderr, "[The connection was lost. Reconnecting…]\r\n")
		for backoff := (transport.Backoff{}); passing(); {
			if err = backoff.Wait(ctx); err == nil {
				conn, err = at.dial(ctx)
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

func (at *attachment) draw(conn fleet.TerminalConn) (code *int, _ error) {
	// Acks are sent on the side, so that output keeps coming while a large paste is stuck.
	var drawn atomic.Int64
	due := make(chan struct{}, 1)
	defer close(due)
	go func() {
		for range due {
			_ = conn.Send(fleet.TerminalFrame{Type: fleet.TerminalAck, Bytes: int(drawn.Swap(0))}) // Receive notices
		}
	}()
	for {
		f, err := conn.Receive()
		switch {
		case err != nil:
			return nil, err
		case f.Type == fleet.TerminalExit:
			return f.ExitCode, nil
		case f.Type == fleet.TerminalReset:
			at.tidy(strings.Repeat("\r\n", at.size().Rows) + "\x1b[H") // what was on show goes into the scrollback
		case f.Type == fleet.TerminalData:
			if _, err := at.Stdout.Write(f.Data); err != nil {
				return nil, fleet.Errorf(errOutput, "cannot write the output: %v", err)
			}
			if on, off := bytes.LastIndex(f.Data, []byte("?1049h")), bytes.LastIndex(f.Data, []byte("?1049l")); on != off {
				at.alternate = on > off
			}
			if drawn.Add(int64(len(f.Data))) >= fleet.TerminalWindow/4 && len(due) == 0 {
				due <- struct{}{}
			}
		}
	}
}

// tidy gives this terminal its usual modes, and then writes more.
func (at *attachment) tidy(more string) {
	if !term.IsTerminal(at.Stdout) {
		return
	}
	if at.alternate {
		fmt.Fprint(at.Stdout, "\x1b[?1049l")
	}
	at.alternate = false
	fmt.Fprint(at.Stdout, usualModes+more)
}
