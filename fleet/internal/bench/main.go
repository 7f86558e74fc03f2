//go:build linux

// Command bench measures the real programs, from agent through Node, Host and
// SQLite to a WebSocket watcher, and audits what they stored. Run it on an idle machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/agentfleet/agentfleet/fleet/internal/rig"
)

// scenario gets a fleet of its own, and prints its figures with report.
type scenario struct {
	name string
	run  func(*bench)
}

var scenarios = []scenario{
	{"burst", func(b *bench) { b.burst(10, 20_000, 64) }},
	{"burst-1B", func(b *bench) { b.burst(10, 20_000, 1) }},
	{"burst-16KiB", func(b *bench) { b.burst(10, 500, 16<<10) }},
	{"burst-tools", func(b *bench) { b.toolBurst(10, 2000) }},
	{"paced-50", func(b *bench) { b.paced(50, 1, false) }},
	{"paced-50-watchers-20", func(b *bench) { b.paced(50, 20, false) }},
	{"paced-50-stalled-watcher", func(b *bench) { b.paced(50, 1, true) }},
	{"paced-200", func(b *bench) { b.paced(200, 1, false) }},
	{"host-2000", func(b *bench) { b.hostAlone(100, 20) }},
	{"latency", (*bench).latency},
	{"history", func(b *bench) { b.history(100_000) }},
	{"history-10x", func(b *bench) { b.history(1_000_000) }},
	{"search", func(b *bench) { b.search(100_000) }},
	{"search-10x", func(b *bench) { b.search(1_000_000) }},
	{"diff", func(b *bench) { b.diff(2000) }},
	{"files-list", func(b *bench) { b.folder(50_000) }},
	{"files-find", func(b *bench) { b.find(100_000) }},
	{"files-transfer", func(b *bench) { b.transfer(1 << 30) }},
	{"terminal-pty", func(b *bench) { b.terminals("off") }},
	{"terminal-tmux", func(b *bench) { b.terminals("tmux") }},
	{"idle", (*bench).idle},
}

func main() {
	only := flag.String("run", "", "run only the scenarios that match this `regexp`")
	dir := flag.String("dir", os.TempDir(), "a `folder` on the disk to be measured")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *only, *dir)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, only, dir string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp(dir, "fleet-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	bin := filepath.Join(root, "bin")
	if err := rig.Build(bin, "CGO_ENABLED=0"); err != nil {
		return err
	}
	fmt.Printf("%d cores, %s\n", runtime.NumCPU(), runtime.Version())
	for _, s := range scenarios {
		if wanted.MatchString(s.name) && ctx.Err() == nil {
			b := &bench{Rig: rig.New(bin, filepath.Join(root, s.name)), ctx: ctx, name: s.name}
			err = errors.Join(err, b.measure(s.run), b.Close(), os.RemoveAll(b.Root))
		}
	}
	return err
}
