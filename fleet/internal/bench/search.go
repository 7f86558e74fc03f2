//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/host"
	"github.com/agentfleet/agentfleet/store/searchstore"
)

const searchRounds = 9

type searcher func(context.Context, fleet.SearchFilter, fleet.PageRequest) (fleet.SearchPage, error)

// searchCase is a search, and whether the corpus is sure to have a match.
type searchCase struct {
	name   string
	filter fleet.SearchFilter
	finds  bool
}

func searchCases(c *corpus) []searchCase {
	q := func(query string) fleet.SearchFilter { return fleet.SearchFilter{Q: query} }
	return []searchCase{
		{"a word in one entry", q(rareWord), true},
		{"a rare word", q(c.words[20_000]), true},
		{"a common word", q("function"), true},
		{"the commonest word", q("the"), true},
		{"one letter", q("t"), true},
		{"two letters", q("co"), true},
		{"a common prefix", q("con"), true},
		{"the word in one entry, and a common prefix", q(rareWord + " the"), true},
		{"an uncommon word, and a common prefix", q(c.words[3000] + " con"), true},
		{"a common phrase", q(`"of the"`), true},
		{"a rare phrase of common words", q(`"error the file is"`), false},
		{"a phrase being typed", q(`"the function z`), false},
		{"a path", q("src/file/error.go"), false},
		{"a path of two very common words", q("src/go"), false},
		{"a phrase of the commonest word alone", q(`"the the the the the the the the"`), false},
		{"code", q("error()"), true},
		{"code whose words are common, but with other signs", q("int(error)"), true},
		{"signs alone", q("=>"), true},
		{"signs that are nowhere", q("function[]"), true},
		{"one Chinese character", q("的"), true},
		{"two", q("文件"), true},
		{"four common ones that are seldom together", q("不是这个"), false},
		{"no match", q("xylophone"), false},
		{"two common words that never meet", q(evenWord + " " + oddWord), false},
		{"the same, after the commonest word", q("the " + evenWord + " " + oddWord), false},
		{"a common word in one small session", fleet.SearchFilter{Q: "the", SessionID: smallSession}, true},
		{"the same in one small workspace", fleet.SearchFilter{Q: "the", WorkspaceID: smallWorkspace}, true},
		{"a rare word among prompts", fleet.SearchFilter{Q: c.words[5000], Kind: fleet.KindPrompt}, true},
	}
}

// search stores many transcripts, and times indexing and searching them: in this process, and then through the real Host.
func (b *bench) search(entries int) {
	b.Host.End(syscall.SIGTERM)
	c := newCorpus()
	c.seed(b.ctx, b.HostDir, entries)
	cases, path := searchCases(c), filepath.Join(b.HostDir, searchstore.FileName)

	h := must(host.Open(b.ctx, host.Config{DataDir: b.HostDir}))
	defer h.Close()
	begin, before := time.Now(), cpuTime(os.Getpid())
	must(h.Search(b.ctx, cases[2].filter, fleet.PageRequest{}))
	b.report("%s, with no index yet: %s", cases[2].name, ms(time.Since(begin)))
	awaitRest(os.Getpid())
	b.report("%d entries, with %d bytes of text each: indexed and tidied with %.1f s of CPU",
		entries, c.bytes/entries, (cpuTime(os.Getpid()) - before).Seconds())
	size := must(os.Stat(path)).Size()
	b.report("index bytes for each entry: %d", size/int64(entries))
	var direct []string
	for _, one := range cases {
		times, _, _ := b.timeSearch(h.Search, one, os.Getpid())
		direct = append(direct, ms(times.percentile(50)))
	}
	check(h.Close())

	check(b.StartHost())
	begin = time.Now()
	must(b.Client.Search(b.ctx, cases[0].filter, fleet.PageRequest{}))
	b.report("the first search after a start: %s", ms(time.Since(begin)))
	for i, one := range cases {
		times, cpu, hits := b.timeSearch(b.Client.Search, one, b.Host.PID())
		b.report("%-44s %3d hits; Go p50 %9s; REST p50 %9s, worst %9s, Host's CPU %9s",
			one.name, hits, direct[i], ms(times.percentile(50)), ms(times.percentile(100)), ms(cpu))
	}
	check(b.Client.DismissSession(b.ctx, smallSession))
	b.report("taking a deleted session's words out: %.1f s of CPU", awaitRest(b.Host.PID()).Seconds())
	b.report("the Host peaked at %.0f MiB", memory(b.Host.PID(), "status", "VmHWM"))
}

// timeSearch asks for a whole first page, of up to 100 hits.
func (b *bench) timeSearch(search searcher, one searchCase, pid int) (times durations, cpu time.Duration, hits int) {
	before := cpuTime(pid)
	for range searchRounds {
		begin := time.Now()
		page := must(search(b.ctx, one.filter, fleet.PageRequest{}))
		times, hits = append(times, time.Since(begin)), len(page.Items)
		if page.Partial || one.finds && hits == 0 || page.Next != "" && hits < fleet.DefaultPageSize {
			check(fmt.Errorf("%s: %d hits, next %q, partial %t", one.name, hits, page.Next, page.Partial))
		}
	}
	return times, (cpuTime(pid) - before) / searchRounds, hits
}

func cpuTime(pid int) time.Duration { return cpuTimes(map[string][]int{"": {pid}})[""] }

// awaitRest waits until a process has been all but idle for longer than the indexer pauses, and returns the CPU time that it used.
func awaitRest(pid int) time.Duration {
	first := cpuTime(pid)
	for last := first; ; {
		time.Sleep(3 * time.Second)
		now := cpuTime(pid)
		if now-last < 30*time.Millisecond {
			return now - first
		}
		last = now
	}
}
