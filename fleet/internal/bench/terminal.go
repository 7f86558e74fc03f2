//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/charmbracelet/x/xpty"
	"golang.org/x/sync/errgroup"

	"github.com/agentfleet/agentfleet/fleet"
)

const (
	echoRounds = 1000
	keyPause   = 3 * time.Millisecond
	floodBytes = 64 << 20
)

var benchSize = fleet.TerminalSize{Cols: 120, Rows: 40}

// shell is a viewer of a terminal that runs bash.
type shell struct {
	fleet.TerminalConn
	unacked int
}

func (b *bench) shell() *shell {
	t := must(b.Client.OpenTerminal(b.ctx, fleet.TerminalRequest{PlacementID: b.node.PlacementID, Cols: benchSize.Cols, Rows: benchSize.Rows}))
	s := &shell{TerminalConn: must(b.Client.AttachTerminal(b.ctx, t.ID, benchSize))}
	must(s.run("", "ready$ "))
	must(s.run("echo drained$?\r", "drained0\r\n\x1b[?2004hready$ ")) // a prompt may have been drawn twice
	return s
}

// run types keys, and takes in output as a browser does until it holds a text. It returns how much there was.
func (s *shell) run(keys, until string) (total int, err error) {
	err = s.Send(fleet.TerminalFrame{Type: fleet.TerminalData, Data: []byte(keys)})
	for tail := []byte{}; err == nil && !bytes.Contains(tail, []byte(until)); {
		var f fleet.TerminalFrame
		if f, err = s.Receive(); f.Type == fleet.TerminalReset && keys != "" {
			return total, errors.New("the viewer was skipped")
		}
		tail, total = append(tail[max(len(tail)-len(until), 0):], f.Data...), total+len(f.Data)
		if s.unacked += len(f.Data); s.unacked >= fleet.TerminalWindow/4 && err == nil {
			err, s.unacked = s.Send(fleet.TerminalFrame{Type: fleet.TerminalAck, Bytes: s.unacked}), 0
		}
	}
	return total, err
}

// echoes times keys until bash's line editor has shown them.
func (s *shell) echoes() (times durations) {
	for i := range echoRounds {
		time.Sleep(keyPause)
		key := string(rune('a' + i%26))
		times = append(times, timed(func() { must(s.run(key, key)) }))
		if i%50 == 49 {
			must(s.run("\x15\r", "ready$ "))
		}
	}
	return times
}

// terminals measures them through the Host's WebSocket. tmux is the value of --tmux.
func (b *bench) terminals(tmux string) {
	check(os.WriteFile(filepath.Join(b.Mkdir("home"), ".bash_profile"), []byte("PS1='ready$ '; unset HISTFILE PROMPT_COMMAND\n"), 0o600))
	b.Env = append(b.Env, "SHELL=bash", "FLEET_TMUX="+tmux)
	root := b.fileRoot()
	typist, flood := b.shell(), b.shell()
	for _, t := range must(b.Client.Terminals(b.ctx, fleet.TerminalFilter{}, fleet.PageRequest{})).Items {
		defer b.Client.CloseTerminal(context.WithoutCancel(b.ctx), t.ID) //nolint:errcheck // the rig sweeps what is left
		if t.Durable != (tmux != "off") {
			check(errors.New("the terminal is not in tmux; install it"))
		}
	}
	b.report("key echo: %s", typist.echoes())

	for _, c := range []struct{ what, command string }{
		{"yes", fmt.Sprintf("yes | head -c %d", floodBytes/8)},
		{"lines of 100 characters", fmt.Sprintf("yes %0100d | head -c %d", 0, floodBytes)},
	} {
		var through, bare int
		throughTime := timed(func() { through = must(flood.run(c.command+"\r", "ready$ ")) })
		bareTime := timed(func() { bare = barePTY(c.command) })
		if through < bare {
			check(fmt.Errorf("%d of %d bytes arrived", through, bare))
		}
		rate, bareRate := float64(through)/1e6/throughTime.Seconds(), float64(bare)/1e6/bareTime.Seconds()
		b.report("%s: %.1f MB/s, %.0f%% of a bare PTY's %.1f MB/s", c.what, rate, 100*rate/bareRate, bareRate)
	}

	big := filepath.Join(b.node.Dir, "big")
	check(errors.Join(os.WriteFile(big, nil, 0o600), os.Truncate(big, 1<<30)))
	var load errgroup.Group
	var done atomic.Bool
	var flooded int
	var downloaded int64
	load.Go(func() (err error) {
		flooded, err = flood.run("yes\r", "ready$ ")
		return err
	})
	load.Go(func() error {
		for !done.Load() { // again, if it ends before the keys do
			content, err := b.Client.ReadFile(b.ctx, root, fleet.FileRead{Path: "big"})
			if err != nil {
				return err
			}
			n, err := io.Copy(io.Discard, content.Body)
			if downloaded += n; errors.Join(err, content.Body.Close()) != nil {
				return err
			}
		}
		return nil
	})
	loaded := typist.echoes()
	done.Store(true)
	check(flood.Send(fleet.TerminalFrame{Type: fleet.TerminalData, Data: []byte("\x03")}))
	check(load.Wait())
	b.report("key echo during yes (%d MB) and downloads of 1 GiB (%d): %s", flooded/1e6, downloaded>>30, loaded)
	b.interrupt(flood)
	b.report("peak RSS: Host %.1f MiB, Node %.1f MiB%s", memory(b.Host.PID(), "status", "VmHWM"), memory(b.node.PID(), "status", "VmHWM"), b.tmuxMemory())
}

// interrupt runs yes for a viewer that draws 1 MB a second, and measures what comes after Ctrl-C.
func (b *bench) interrupt(s *shell) {
	check(s.Send(fleet.TerminalFrame{Type: fleet.TerminalData, Data: []byte("yes\r")}))
	for begin := time.Now(); time.Since(begin) < 3*time.Second; {
		drawn := len(must(s.Receive()).Data)
		time.Sleep(time.Duration(drawn) * time.Microsecond)
		check(s.Send(fleet.TerminalFrame{Type: fleet.TerminalAck, Bytes: drawn}))
	}
	b.report("Ctrl-C in yes, for a viewer that draws 1 MB/s: %d KiB more before the prompt", must(s.run("\x03", "ready$ "))>>10)
}

func (b *bench) tmuxMemory() (text string) {
	for _, pid := range b.Processes() {
		if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); string(name) == "tmux: server\n" {
			text += fmt.Sprintf(", a tmux server %.1f MiB", memory(pid, "status", "VmHWM"))
		}
	}
	return text
}

// barePTY reads a command's output from a PTY, with nothing between, and returns how much there was.
func barePTY(command string) int {
	pty := must(xpty.NewUnixPty(benchSize.Cols, benchSize.Rows))
	defer pty.Close()
	cmd := exec.Command("sh", "-c", command)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(pty.Start(cmd))
	check(pty.Slave().Close())
	n, _ := io.Copy(io.Discard, pty) // it ends with an error
	check(cmd.Wait())
	return int(n)
}
