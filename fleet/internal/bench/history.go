//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/store"
	"github.com/agentfleet/agentfleet/store/searchstore"
)

// history stores one long transcript, and times reading it.
func (b *bench) history(chunks int) {
	id := b.sessions(1)[0]
	b.prompt(id, fmt.Sprint("mock: stream ", chunks))
	must(b.AwaitState(b.ctx, id, fleet.StateIdle))
	b.audit([]string{id}, chunks, chunkSize)

	var reads durations
	for range latencyRounds {
		begin := time.Now()
		must(b.Client.Transcript(b.ctx, id, fleet.PageRequest{}))
		reads = append(reads, time.Since(begin))
	}
	b.report("newest page of %d chunks, fetched and decoded: %s", chunks, reads)
	begin := time.Now()
	logs := b.Command("fleet", "--data-dir", b.HostDir, "logs", id)
	check(logs.Run())
	b.report("`fleet logs` of it all: %s", ms(time.Since(begin)))

	must(b.Client.Search(b.ctx, fleet.SearchFilter{Q: "stream"}, fleet.PageRequest{})) // which hurries the indexer
	awaitRest(b.Host.PID())
	b.Host.End(syscall.SIGTERM) // which folds the write-ahead log into the file
	for _, file := range []string{store.FileName, searchstore.FileName} {
		size := must(os.Stat(filepath.Join(b.HostDir, file))).Size()
		b.report("bytes of %s for each %d-byte chunk: %.1f", file, chunkSize, float64(size)/float64(chunks))
	}
}

// idle measures a Host and a Node that are linked and have no session.
func (b *bench) idle() {
	b.enroll()
	time.Sleep(5 * time.Second)
	b.report("Host %.1f MiB, Node %.1f MiB (RSS)", memory(b.Host.PID(), "status", "VmRSS"), memory(b.node.PID(), "status", "VmRSS"))
}
