//go:build linux

package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agentfleet/agentfleet/fleet"
)

func (b *bench) fileRoot() fleet.FileRoot {
	b.enroll()
	return fleet.FileRoot{Kind: fleet.RootPlacement, ID: b.node.PlacementID}
}

func timed(work func()) time.Duration {
	begin := time.Now()
	work()
	return time.Since(begin)
}

// folder pages through one large folder over REST. Fleet keeps nothing between pages, so only the kernel's cache can be cold.
func (b *bench) folder(count int) {
	root := b.fileRoot()
	for i := range count {
		check(os.WriteFile(filepath.Join(b.node.Dir, fmt.Sprintf("Report-%d-%s.txt", i, rand.Text()[:6])), nil, 0o600))
	}
	unix.Sync()
	var list fleet.FileList
	page := func(match string, req fleet.PageRequest) time.Duration {
		return timed(func() { list = must(b.Client.Files(b.ctx, root, fleet.FileFilter{Match: match}, req)) })
	}
	b.report("first request for 100 of %d files: %s", count, ms(page("", fleet.PageRequest{})))
	var pages durations
	seen := 0
	for req := (fleet.PageRequest{Limit: fleet.MaxPageSize}); seen == 0 || req.Cursor != ""; req.Cursor = list.Next {
		pages = append(pages, page("", req))
		seen += len(list.Items)
	}
	if seen != count {
		check(fmt.Errorf("the pages held %d of %d files", seen, count))
	}
	b.report("each page of 1,000: %s, slowest %s", pages, ms(pages.percentile(100)))
	b.report("filtered: %s", ms(page("777", fleet.PageRequest{})))

	dir := must(os.Open(b.node.Dir))
	defer dir.Close()
	b.report("a bare read of its names: %s", ms(timed(func() { must(dir.Readdirnames(0)) })))
}

// find types a name, letter by letter, in a large repository.
func (b *bench) find(count int) {
	root := b.fileRoot()
	check(exec.Command("git", "init", "-q", b.node.Dir).Run())
	ignored := "node_modules/\n/build\n**/testdata/*.out\n"
	for i := range 100 {
		ignored += fmt.Sprintf("*.ext%d\n", i)
	}
	check(os.WriteFile(filepath.Join(b.node.Dir, ".gitignore"), []byte(ignored), 0o600))
	for i := range count {
		dir := filepath.Join(b.node.Dir, fmt.Sprintf("service%d/internal/module%d/part%d", i/5000, i/200%25, i/20%10))
		check(os.MkdirAll(dir, 0o700))
		check(os.WriteFile(filepath.Join(dir, fmt.Sprintf("request_handler_%d.go", i)), nil, 0o600))
	}
	const typed = "reqhandler4242"
	var keys durations
	for i := range len(typed) + 1 {
		keys = append(keys, timed(func() {
			if found := must(b.Client.FindFiles(b.ctx, root, fleet.FileSearch{Query: typed[:i]})); found.Truncated || len(found.Items) == 0 {
				check(fmt.Errorf("the search for %q gave %+v", typed[:i], found))
			}
		}))
	}
	b.report("first search of %d files: %s; each letter after: %s", count, ms(keys[0]), keys[1:])
}

// transfer moves one large file each way, beside the same bytes through a bare socket.
func (b *bench) transfer(size int64) {
	root, source := b.fileRoot(), filepath.Join(b.node.Dir, "source")
	file := must(os.Create(source))
	defer file.Close()
	must(io.CopyN(file, rand.Reader, size))
	check(file.Sync())
	contents := func() io.Reader { return io.NewSectionReader(file, 0, size) }
	report := func(what string, through, bare time.Duration) {
		rate := func(d time.Duration) float64 { return float64(size) / 1e6 / d.Seconds() }
		b.report("%s of %d MiB: %.0f MB/s, %.0f%% of a bare socket's %.0f MB/s", what, size>>20, rate(through), 100*rate(through)/rate(bare), rate(bare))
	}

	report("download", timed(func() {
		content := must(b.Client.ReadFile(b.ctx, root, fleet.FileRead{Path: "source"}))
		defer content.Body.Close()
		must(io.CopyN(io.Discard, content.Body, size))
	}), timed(func() { throughSocket(io.Discard, contents()) }))

	bare := must(os.Create(filepath.Join(b.node.Dir, "bare")))
	defer bare.Close()
	report("upload", timed(func() {
		if got := must(b.Client.WriteFile(b.ctx, root, fleet.FileWrite{Path: "copy"}, contents())).Size; got != size {
			check(fmt.Errorf("the upload has %d of %d bytes", got, size))
		}
	}), timed(func() {
		throughSocket(bare, contents())
		check(bare.Sync())
	}))
	b.report("peak RSS: Host %.1f MiB, Node %.1f MiB", memory(b.Host.PID(), "status", "VmHWM"), memory(b.node.PID(), "status", "VmHWM"))
}

// throughSocket copies over one loopback connection, with no encryption and nothing between.
func throughSocket(to io.Writer, from io.Reader) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	sender := must(net.Dial("tcp", listener.Addr().String()))
	receiver := must(listener.Accept())
	defer receiver.Close()
	sent := make(chan error, 1)
	go func() {
		_, err := io.Copy(sender, from)
		sender.Close()
		sent <- err
	}()
	must(io.Copy(to, receiver))
	check(<-sent)
}
