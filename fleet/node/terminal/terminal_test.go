//go:build !windows

package terminal_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/agentfleet/agentfleet/acpclient"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/fleettest"
	"github.com/agentfleet/agentfleet/fleet/internal/gittest"
	"github.com/agentfleet/agentfleet/fleet/node"
)

func TestAShellFromOpeningToExit(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		ctx := t.Context()
		odd := w.path(`it's #{pid} #(touch x) $HOME é!\;`)
		check(t, os.Mkdir(odd, 0o700))
		must(w.Client.RepointPlacement(ctx, w.node.PlacementID, fleet.RepointRequest{LocalPath: odd}))
		term, v := w.open()
		equal(t, "the terminal", fmt.Sprint(term.Kind, " ", term.Program, " ", term.WorkspaceID, " ", term.LocalPath), "shell bash "+w.WorkspaceID+" "+odd)
		v.Run(`echo "[$PWD|$TERM|$COLORTERM|$(env | grep -c '^FLEET_\|^TMUX=')|$(stty size)]"`)
		v.Sees("[" + odd + "|xterm-256color|truecolor|0|30 100]")

		// Queries are answered once, on the Node, however many watch.
		other := w.attach(term.ID)
		v.Run(`clear; printf 'ab\e[6n'; read -rsd R at; printf '\e]11;?\a'; read -rsd $'\a' bg; echo "<${at:2}|${bg:5}>"; printf '\e]2;tïtle\a'`)
		v.Sees("<1;3|rgb:1010/2020/3030>")
		other.Sees("<1;3|")
		for _, viewer := range []*fleettest.Viewer{v, other, w.attach(term.ID)} {
			if bytes.Contains(viewer.Output, []byte("\x1b[6n")) || bytes.Contains(viewer.Output, []byte("\x1b]11;?")) {
				t.Errorf("a viewer was sent a query: %q", viewer.Output)
			}
		}
		w.await(term.ID, "titled", func(term fleet.Terminal) bool { return term.Title == "tïtle" })

		// Whoever last resized or typed has their size.
		check(t, other.Send(fleet.TerminalFrame{Type: fleet.TerminalResize, TerminalSize: fleet.TerminalSize{Cols: 60, Rows: 9999}}))
		v.Until("the other's size", func() bool { return v.Size() == fleet.TerminalSize{Cols: 60, Rows: fleet.MaxTerminalRows} })
		other.Until("its own size", func() bool { return other.Size() != usual })
		v.Type(" ")
		other.Until("the typist's size", func() bool { return other.Size() == usual })

		v.Type("seq 3000; exit 7\r")
		v.Until("the exit", func() bool { return v.Exit != nil })
		if !strings.Contains(v.Text(), "2999\n3000\n") || v.Exit.ExitCode == nil || *v.Exit.ExitCode != 7 {
			t.Errorf("it ended with %+v and %q", v.Exit, v.Text()[len(v.Text())-40:])
		}
		equal(t, "what follows the exit", failure(v.Receive()), io.EOF)
		w.awaitGone(term.ID)
		left, _ := os.ReadDir(filepath.Join(w.node.DataDir, "terminals"))
		equal(t, "files left", len(left), 0)
	}, func(cfg *node.Config) { cfg.Env = append(cfg.Env, "FLEET_TOKEN=secret", "TMUX=/nowhere,1,0") })
}

func TestTheLastCommandIsKnownAndAPasswordIsNot(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		term, v := w.open()
		long := "echo " + strings.Repeat("wrapped ", 15) + "end"
		v.Run(long)
		w.await(term.ID, "showing the command", func(term fleet.Terminal) bool { return term.Command == long })

		const asking = `read -rsp "Pass""word:" p; echo; sh -c 'echo as""ked; read again' "$p"`
		v.Run(asking)
		v.Sees("Password:")
		v.Type("hunter2\r")
		v.Sees("asked")
		got := w.await(term.ID, "busy", func(term fleet.Terminal) bool { return term.Busy })
		if got.Command != asking && got.Command != "sh" {
			t.Errorf("the command is %q", got.Command)
		}
		v.Type("hunter3\r") // this one is echoed
		w.await(term.ID, "at its prompt", func(term fleet.Terminal) bool { return !term.Busy })
		v.Type("hunter4")
		v.Sees("hunter4")
		v.Type("\x03")
		v.Run(`printf '\e]2;done\a'; read last`)
		v.Close()
		named := must(w.Client.RenameTerminal(t.Context(), term.ID, fleet.NameRequest{Name: "saved"}))
		if strings.Contains(fmt.Sprint(named), "hunter") {
			t.Errorf("the terminal shows %+v", named)
		}
		w.await(term.ID, "titled with no viewer", func(term fleet.Terminal) bool { return term.Title == "done" })
		w.neverStored("hunter")
	})
}

const fullScreen = `printf '\e[?1049h\e[?1000;1006;2004h\e[?25l\e[2;3H\e[1;38;2;1;2;3m漢字 top\e[m\e[9;1H\e(0lqk\e(B'; read key; printf '\e[?1049l'`

func TestATerminalComesBackAsItWas(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		term, v := w.open()
		must(w.Client.RenameTerminal(t.Context(), term.ID, fleet.NameRequest{Name: "a;b #{c}"}))
		v.Run(`(trap '' HUP; exec sleep 600) & echo nohup=$!.; seq 500; echo shell=$$.`)
		shell, nohup := pid(v, "shell"), pid(v, "nohup")
		defer syscall.Kill(nohup, syscall.SIGKILL) //nolint:errcheck // the test says if it has gone
		v.Run(fullScreen)
		v.Sees("┌─┐")
		want := v.Text()
		faults := []func(){func() {}, w.RestartHost, func() {
			w.node.Cut()
			w.await(term.ID, "offline", func(term fleet.Terminal) bool { return term.ID != "" && !term.Online })
			refused(t, failure(w.Client.AttachTerminal(t.Context(), term.ID, usual)), fleet.ErrNodeOffline, "offline")
			w.node.Mend()
		}}
		if term.Durable {
			faults = append(faults, w.node.Restart)
		}
		for i, fault := range faults {
			fault()
			v = w.attach(term.ID)
			equal(t, fmt.Sprint("the screen after fault ", i), v.Text(), want)
			for _, sequence := range []string{"[?1049h", "[?1000h", "[?1006h", "[?2004h", "[?25l", "[0;1;38;2;1;2;3m漢"} {
				if !bytes.Contains(v.Output, []byte(sequence)) {
					t.Errorf("after fault %d the drawing lacks %s", i, sequence)
				}
			}
		}
		v.Type("\r")
		v.Run(`echo "again=$$."`)
		equal(t, "the shell", pid(v, "again"), shell)
		v.Sees("\n1\n2\n3\n")
		v.Sees("499\n500\nshell=")
		equal(t, "the name", must(w.Client.Terminal(t.Context(), term.ID)).Name, "a;b #{c}")

		if !term.Durable {
			w.node.Restart()
			w.awaitGone(term.ID)
			equal(t, "of the shell and a job under nohup, which outlived their Node", fmt.Sprint(alive(shell), alive(nohup)), "false true")
		}
	})
}

func TestClosingEndsItsProcessesAndOnlyThose(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		term, v := w.open()
		_, bystander := w.open()
		v.Run(`nohup sleep 600 >/dev/null 2>&1 & echo stubborn=$!.; perl -MPOSIX -e 'fork and exit; setsid; print "daemon=$$.\n"; close STDOUT; sleep 600'`)
		stubborn, daemon := pid(v, "stubborn"), pid(v, "daemon")
		defer syscall.Kill(daemon, syscall.SIGKILL) //nolint:errcheck // the test says if it has gone
		check(t, w.Client.CloseTerminal(t.Context(), term.ID))
		equal(t, "who is alive", fmt.Sprint(alive(stubborn), alive(daemon)), "false true")
		v.Until("the exit", func() bool { return v.Exit != nil })
		equal(t, "the exit code", v.Exit.ExitCode, nil)
		refused(t, w.Client.CloseTerminal(t.Context(), term.ID), fleet.ErrNotFound, "no terminal")
		bystander.Run("echo $((6*7))")
		bystander.Sees("42")

		var actions []string
		for _, r := range must(w.Client.Audit(t.Context(), fleet.AuditFilter{TargetID: term.ID}, fleet.PageRequest{})).Items {
			actions = append(actions, r.Action)
		}
		equal(t, "the audit", fmt.Sprint(actions), "[terminal.closed terminal.attached terminal.opened]")
	})
}

func TestALargePasteArrivesWhole(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		_, v := w.open()
		paste := make([]byte, 200_000)
		must(rand.NewChaCha8([32]byte{1}).Read(paste))
		v.Run(fmt.Sprintf(`stty raw -echo; echo go$?; head -c %d >got; stty sane; echo done$?`, len(paste)))
		v.Sees("go0")
		v.Type(string(paste))
		v.Sees("done0")
		equal(t, "it is the same", bytes.Equal(must(os.ReadFile(w.path("got"))), paste), true)
	})
}

func TestViewersPaceAProgramButCannotStopIt(t *testing.T) {
	bothWays(t, func(t *testing.T, w *world) {
		term, v := w.open()
		stalled := w.attach(term.ID)
		v.Run(`seq 200000; echo end$?`)
		v.Until("the end", func() bool { return bytes.Contains(v.Output[max(len(v.Output)-200, 0):], []byte("end0")) })

		// It has not acknowledged a byte, so it was sent little, and then gets a drawing of the present.
		stalled.Until("a redraw", func() bool {
			if len(stalled.Output) > 2*fleet.TerminalWindow {
				t.Fatalf("a stalled viewer was sent %d bytes", len(stalled.Output))
			}
			return stalled.Redraws == 2
		})
		stalled.Sees("200000\nend0")
		stalled.Close()

		v.Run(`yes; echo stopped$?`)
		v.Until("a flood", func() bool {
			return bytes.HasSuffix(v.Output, []byte("y\r\ny\r\n")) || bytes.HasSuffix(v.Output, []byte("y\r\ny"))
		})
		v.Type("\x03")
		v.Until("a prompt", func() bool { return strings.HasSuffix(v.Text(), "ready$ ") })
	})
}

func TestAnAgentsOwnCLI(t *testing.T) {
	cli := filepath.Join(t.TempDir(), "cli")
	check(t, os.WriteFile(cli, []byte("#!/bin/sh\nprintf '\\033]2;private\\007'; echo \"began with [$*]\"; [ -e fail ] && exit 3; read line\n"), 0o700))
	bothWays(t, func(t *testing.T, w *world) {
		ctx := t.Context()
		equal(t, "it has a CLI", must(w.Client.Node(ctx, w.node.ID)).Agents[0].CLI, true)
		s := w.Start("mock: say hello")
		w.WaitState(s.ID, fleet.StateIdle)
		resume := fleet.TerminalRequest{SessionID: s.ID}
		refused(t, failure(w.Client.OpenTerminal(ctx, resume)), fleet.ErrConflict, "stop it first")
		must(w.Client.Stop(ctx, s.ID))
		s = w.WaitState(s.ID, fleet.StateStopped)
		term := must(w.Client.OpenTerminal(ctx, resume))
		w.await(term.ID, "titled", func(term fleet.Terminal) bool { return term.Title == "private" })
		equal(t, "a second resume", must(w.Client.OpenTerminal(ctx, resume)).ID, term.ID)
		w.neverStored(`"private"`)
		w.attach(term.ID).Sees("began with [--resume " + s.AgentSessionID + "]")
		refused(t, failure(w.Client.Resume(ctx, s.ID)), fleet.ErrConflict, "open in a terminal")
		check(t, w.Client.CloseTerminal(ctx, term.ID))
		must(w.Client.Resume(ctx, s.ID))

		// One that fails by itself stays, whoever looks first.
		w.write("fail", "")
		term = must(w.Client.OpenTerminal(ctx, fleet.TerminalRequest{PlacementID: w.node.PlacementID, Agent: "MOCK"}))
		for range 2 {
			v := w.attach(term.ID)
			v.Until("the exit", func() bool { return v.Exit != nil })
			term = w.await(term.ID, "ended", func(term fleet.Terminal) bool { return term.Ended })
			equal(t, "its end", fmt.Sprintf("%s %s %d %d", term.Kind, v.Text(), *term.ExitCode, *v.Exit.ExitCode), "agent began with [] 3 3")
		}
		check(t, w.Client.CloseTerminal(ctx, term.ID))
		w.awaitGone(term.ID)
		refused(t, failure(w.Client.OpenTerminal(ctx, fleet.TerminalRequest{PlacementID: w.node.PlacementID, Agent: "other"})), fleet.ErrAgentMissing, "mock")
	}, func(cfg *node.Config) { cfg.Agents[0].Terminal = acpclient.Terminal{Resume: cli + " --resume "} })
}

func TestUploads(t *testing.T) {
	w := newWorld(t, false)
	ctx := t.Context()
	term, v := w.open()
	upload := must(w.Client.UploadToTerminal(ctx, term.ID, `../..\Screen shot; $(é).png`, strings.NewReader("pic"+"ture")))
	folder := filepath.Dir(upload.Path)
	equal(t, "where it is", folder+" "+filepath.Base(upload.Path)[len("fleet-")+8:], w.node.DataDir+"-uploads -Screen-shot-.png")
	equal(t, "the modes", fmt.Sprint(must(os.Stat(folder)).Mode(), must(os.Stat(upload.Path)).Mode()), "drwx------ -rw-------")
	v.Run("cat " + upload.Text)
	v.Sees("picture")

	refused(t, failure(w.Client.UploadToTerminal(ctx, term.ID, "a", strings.NewReader(""))), fleet.ErrInvalid, "empty")
	refused(t, failure(w.Host.UploadToTerminal(ctx, term.ID, "a", bytes.NewReader(make([]byte, fleet.MaxTerminalUpload+1)))), fleet.ErrTooLarge, "25 MiB")
	broken := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errors.New("cut")))
	refused(t, failure(w.Host.UploadToTerminal(ctx, term.ID, "a", broken)), fleet.ErrInvalid, "did not arrive whole")
	w.Eventually("only the whole file to be left", func() bool { return len(must(os.ReadDir(folder))) == 1 })

	old := upload.ExpiresAt.AddDate(0, 0, -3)
	own := filepath.Join(folder, "the owner's")
	check(t, errors.Join(os.WriteFile(own, nil, 0o600), os.Chtimes(own, old, old), os.Chtimes(upload.Path, old, old)))
	w.node.Restart()
	equal(t, "files after their day", fmt.Sprint(must(filepath.Glob(folder+"/*"))), "["+own+"]")
}

func TestRequestsAndLimits(t *testing.T) {
	w := newWorld(t, false, func(cfg *node.Config) { cfg.Env = append(cfg.Env, "SHELL=/bin/sh") })
	ctx, here := t.Context(), w.node.PlacementID
	for words, req := range map[string]fleet.TerminalRequest{
		"exactly one": {},
		"go together": {TmuxSession: "1"},
		"#rrggbb":     {PlacementID: here, Background: "#{pid}1"},
		"one line":    {PlacementID: here, Name: "a\x1b[2J"},
		"negative":    {PlacementID: here, Cols: -1},
	} {
		refused(t, failure(w.Client.OpenTerminal(ctx, req)), fleet.ErrInvalid, words)
	}
	refused(t, failure(w.Client.AttachTerminal(ctx, "none", usual)), fleet.ErrNotFound, "no terminal")
	equal(t, "with tmux off", must(w.Client.TmuxSessions(ctx, w.node.ID)).Problem, "tmux is turned off on this Node")

	keyed := fleet.TerminalRequest{PlacementID: here, IdempotencyKey: "k"}
	first := must(w.Host.OpenTerminal(ctx, keyed))
	equal(t, "a repeat", must(w.Host.OpenTerminal(ctx, keyed)).ID, first.ID)
	for range fleet.MaxTerminalViewers {
		w.attach(first.ID)
	}
	refused(t, failure(w.Client.AttachTerminal(ctx, first.ID, usual)), fleet.ErrConflict, "16 viewers")
	for range fleet.MaxTerminals - 1 {
		must(w.Client.OpenTerminal(ctx, fleet.TerminalRequest{PlacementID: here}))
	}
	refused(t, failure(w.Client.OpenTerminal(ctx, fleet.TerminalRequest{PlacementID: here})), fleet.ErrNodeFull, "close one")

	w.node.Cut()
	check(t, w.Client.ForgetNode(ctx, w.node.ID))
	equal(t, "a forgotten Node's terminals", len(must(w.Client.Terminals(ctx, fleet.TerminalFilter{}, fleet.PageRequest{})).Items), 0)
}

func TestATerminalInAWorktreeKeepsIt(t *testing.T) {
	w := newWorld(t, false, func(cfg *node.Config) {
		cfg.Limits.Folders = []string{filepath.Join(filepath.Dir(cfg.DataDir), "work")}
	})
	ctx := t.Context()
	gittest.New(t, w.node.Dir)
	tree := must(w.Client.CreateWorktree(ctx, fleet.WorktreeRequest{PlacementID: w.node.PlacementID}))
	term := must(w.Client.OpenTerminal(ctx, fleet.TerminalRequest{WorktreeID: tree.ID}))
	v := w.attach(term.ID)
	v.Run("pwd")
	v.Sees(tree.Path + "\n")
	equal(t, "those in it", len(must(w.Client.Terminals(ctx, fleet.TerminalFilter{WorktreeID: tree.ID, WorkspaceID: w.WorkspaceID}, fleet.PageRequest{})).Items), 1)
	refused(t, w.Client.DeleteWorktree(ctx, tree.ID), fleet.ErrInUse, "terminal")
	check(t, w.Client.CloseTerminal(ctx, term.ID))
	check(t, w.Client.DeleteWorktree(ctx, tree.ID))
	refused(t, failure(w.Client.OpenTerminal(ctx, fleet.TerminalRequest{WorktreeID: tree.ID})), fleet.ErrConflict, "archived")
}
