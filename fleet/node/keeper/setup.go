package keeper

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/acpclient/proc"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const (
	maxLastWords = 300
	setupCall    = "set-up"
	setupGrace   = 2 * time.Second // from asking its processes to end until they are killed
)

// Setup is what a keeper needs to start in a worktree that is [Fresh]. The command comes with the start.
type Setup struct {
	Fresh         Fresh
	PlacementPath string
	Timeout       time.Duration
}

// setUp comes before the agent. Every keeper of a fresh worktree passes through here, one at
// a time and with or without a command, so no agent starts while a set-up is under way.
func (k *keeper) setUp() error {
	command, fresh := k.cfg.Command.Start.Setup, k.cfg.Setup.Fresh
	if fresh.Holds() {
		k.change(func() { k.settingUp = true })
		defer k.change(func() { k.settingUp = false })
		if err := k.setUpOnce(fresh, command); err != nil {
			return err
		}
		_ = os.RemoveAll(string(fresh)) // what is left of it says nothing
	}
	if command != "" {
		k.change(func() { k.report(wire.Report{SetUp: true}) })
	}
	return nil
}

func (k *keeper) setUpOnce(fresh Fresh, command string) error {
	tell := func(text string) { k.change(func() { k.notice(fleet.LevelInfo, text) }) }
	lock, err := fresh.take(k.stopping, sync.OnceFunc(func() { tell("Waiting for another session to set up this worktree.") }))
	if lock == nil {
		return err
	}
	defer lock.Close()
	tried := fresh.has("tried")
	switch {
	case command != "":
		if tried {
			tell("An earlier set-up of this worktree did not finish, so it runs again.")
		}
		if err = os.WriteFile(fresh.file("tried"), nil, 0o600); err == nil {
			err = k.runSetup(command)
		}
	case tried:
		tell("The set-up of this worktree did not finish. The agent starts without it.")
	}
	if err = errors.Join(err, k.stopping.Err()); err != nil {
		return err
	}
	return fresh.Spend()
}

// runSetup runs the command as a tool call, and returns once all that it started has ended.
func (k *keeper) runSetup(command string) error {
	input, _ := json.Marshal(map[string]string{"command": command}) // plain data
	k.change(func() {
		k.tool(acpclient.Tool{ID: setupCall, Title: "Set up the worktree", Kind: "execute", Status: string(fleet.ToolInProgress), Input: input})
	})
	out := &setupOutput{keeper: k}
	err := k.runShell(command, out)
	status := fleet.ToolCompleted
	if k.stopping.Err() != nil {
		status = fleet.ToolCancelled
	} else if err != nil {
		status, err = fleet.ToolFailed, fmt.Errorf("%w%s", err, out.lastWords())
	}
	k.change(func() {
		k.tool(acpclient.Tool{ID: setupCall, Status: string(status)})
		k.forgetCall(setupCall)
	})
	return err
}

func (k *keeper) runShell(command string, out io.Writer) error {
	args, err := k.shell(command)
	var tree *proc.Tree
	if err == nil {
		tree, err = proc.Start(proc.Command{
			Args: args, Dir: k.cfg.Command.Start.Path, Marker: k.cfg.Dir.Marker(), Adopt: k.adopt, Stderr: out,
			Env: append(slices.Clone(k.cfg.Env), "FLEET_PLACEMENT_PATH="+k.cfg.Setup.PlacementPath),
		})
	}
	if err != nil {
		return fmt.Errorf("the worktree's set-up command could not be started: %w", err)
	}
	defer tree.Stdout.Close()
	tree.Stdin.Close() // nobody is there to answer it
	select {
	case <-tree.Exited():
		if err = tree.ExitError(); err != nil {
			err = fmt.Errorf("the worktree's set-up command failed (%w)", err)
		}
	case <-time.After(k.cfg.Setup.Timeout):
		err = fmt.Errorf("the worktree's set-up command did not finish in %s, and was ended", k.cfg.Setup.Timeout)
	case <-k.stopping.Done():
	}
	return errors.Join(err, tree.Stop(setupGrace))
}

// shell returns what runs a command until its first line that fails, with all of its output on standard error, and so in order.
func (k *keeper) shell(command string) ([]string, error) {
	if runtime.GOOS != "windows" {
		return []string{"/bin/sh", "-e", "-c", "exec >&2; " + command}, nil
	}
	// A batch file never comes back to its next line from another, such as npm.cmd. So each line gets a file of its own.
	script := "@echo off\r\nchcp 65001 >nul\r\n"
	for i, line := range strings.Split(command, "\n") {
		name := fmt.Sprintf("setup-%d.cmd", i+1)
		if err := os.WriteFile(k.cfg.Dir.file(name), []byte(line+"\r\n"), 0o600); err != nil {
			return nil, err
		}
		script += `call "%~dp0` + name + "\" 1>&2\r\nif %errorlevel% neq 0 exit %errorlevel%\r\n"
	}
	path := k.cfg.Dir.file("setup.cmd")
	return []string{path}, os.WriteFile(path, []byte(script), 0o600)
}

// setupOutput records the head and tail of the command's output. Unlike an agent's, that may have no end.
type setupOutput struct {
	keeper  *keeper
	mu      sync.Mutex // a process that cannot be ended can go on writing
	kept    []byte
	omitted int // bytes cut from the middle of kept
}

func (o *setupOutput) Write(p []byte) (int, error) {
	// The margin is for the words that stand for the gap, so that the recorder has nothing more to cut.
	const half = fleet.MaxToolOutput/2 - 64
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept = append(o.kept, p...)
	if over := len(o.kept) - 2*half; over > 0 {
		o.kept, o.omitted = slices.Delete(o.kept, half, half+over), o.omitted+over
	}
	text := string(o.kept)
	if o.omitted > 0 {
		text = text[:half] + leftOut(o.omitted) + text[half:]
	}
	text = strings.ToValidUTF8(text, "") // a character that a read split in two comes with the next
	k := o.keeper
	k.journal.WaitForRoom(k.stopping)
	k.change(func() {
		if call := k.tools[setupCall]; call != nil {
			k.tool(acpclient.Tool{ID: setupCall, Output: &text})
			call.entry.Tool.Omitted = o.omitted
		}
	})
	return len(p), nil
}

// lastWords returns the last line of output, to end an error that is seen apart from the transcript.
func (o *setupOutput) lastWords() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	text := bytes.TrimSpace(o.kept)
	line := strings.TrimSpace(strings.ToValidUTF8(string(text[bytes.LastIndexAny(text, "\r\n")+1:]), ""))
	if line == "" || len(line) > maxLastWords || strings.Contains(line, "\x1b") {
		return ""
	}
	return ": " + line
}
