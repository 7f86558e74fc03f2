//go:build unix

package files

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestWhatAPathReaches(t *testing.T) {
	d := newDisk(t, "a/b/file=text", "near -> a/b/file", "a/b/up -> ../../near", "a/folder -> b", "absolute -> $/a/b/file", "top -> $",
		"../root-alias -> $", "aliased -> $-alias/a/b/file", "out -> ../outside", "far -> $/../outside/key", "back -> ../root/a/b/file",
		"in -> data", "a/deep -> ../data/deep/key", "through -> data/../a/b/file", "loop -> loop", "broken -> nothing", "to-pipe -> pipe",
		"other/node.key=secret", "other/node.lock", "host/host.key=secret", "host/fleet.db", "tls/host.key=a project's own", "line\nbreak=text")
	check(syscall.Mkfifo(filepath.Join(d.dir, "pipe"), 0o600))
	for want, paths := range map[string][]string{
		"text":            {"a/b/file", "./a//b/file", "near", "a/b/up", "a/folder/file", "absolute", "top/top/near", "aliased", "line\nbreak"},
		"a project's own": {"tls/host.key"},
		"forbidden":       {"out/key", "out/nothing", "far", "back", "data", "data/key", "data/nothing", "in/key", "a/deep", "through", "top/data/key", "other/node.key", "host/host.key"},
		"invalid":         {"../outside/key", "a/../../outside/key", d.dir + "/near", "a", "", "loop", "pipe", "to-pipe", "a\x00b", strings.Repeat("x", 300)},
		"not_found":       {"nothing", "broken", "pipe/x", "a/b/file/x", `..\outside\key`, "%2e%2e/outside/key"},
	} {
		for _, path := range paths {
			equal(t, "reading "+path, d.read(path), want)
		}
	}
	for _, path := range []string{"pipe", "out", "data", "in", "other"} {
		if list, err := d.List(t.Context(), fleet.FileFilter{Path: path}, fleet.PageRequest{}); err == nil {
			t.Errorf("%s lists as %v", path, list)
		}
	}
	for dir, want := range map[string]fleet.Code{
		"data": fleet.ErrForbidden, "data/deep": fleet.ErrForbidden, "host": fleet.ErrForbidden, "out": fleet.ErrConflict, "pipe": fleet.ErrConflict, "gone": fleet.ErrNotFound,
	} {
		_, err := Open(filepath.Join(d.dir, dir), []string{filepath.Join(d.dir, "data")})
		equal(t, "the root "+dir, fleet.CodeOf(err), want)
	}
}

func TestNamesThatWindowsReadsAsMore(t *testing.T) {
	for _, name := range []string{"file:stream", "file::$DATA", "C:", `a\b`, "data.", "data ", "..."} {
		if isName(name, "windows") || !isName(name, "linux") {
			t.Errorf("%q is a name on Windows: %t, and on Linux: %t", name, isName(name, "windows"), isName(name, "linux"))
		}
	}
}

// The system's own resolution says where a path leads.
func TestNoMazeOfLinksLeadsToASecret(t *testing.T) {
	d := newDisk(t, "a/key=text", "a/b/key=text")
	random := rand.New(rand.NewPCG(1, 2))
	path := func(names ...string) string {
		parts := make([]string, 1+random.IntN(3))
		for i := range parts {
			parts[i] = names[random.IntN(len(names))]
		}
		return strings.Join(parts, "/")
	}
	read, refused := 0, 0
	for range 60 {
		for _, link := range []string{"l", "m", "a/l", "a/m", "a/b/l"} {
			_ = os.Remove(filepath.Join(d.dir, link))
			d.add(link + " -> " + []string{"", "$/"}[random.IntN(2)] + path("..", "..", ".", "a", "b", "l", "data", "outside"))
		}
		for range 40 {
			asked := path("a", "l", "m", "b", "data") + "/key"
			really, _ := os.ReadFile(d.dir + "/" + asked)
			switch got := d.read(asked); {
			case got == "secret" || got == "text" && string(really) != got:
				t.Fatalf("%s reads %q, and to the system %q", asked, got, really)
			case got == "text":
				read++
			case string(really) == "secret":
				refused++
			}
		}
	}
	if read < 50 || refused < 50 {
		t.Errorf("the mazes led to only %d files and %d secrets", read, refused)
	}
}

func TestALinkThatIsSwappedInIsNotFollowed(t *testing.T) {
	d := newDisk(t, "folder/key=text", "file=text", "to-data -> data", "to-outside -> ../outside", "to-key -> data/key")
	check(syscall.Mkfifo(filepath.Join(d.dir, "pipe"), 0o600))
	// First the very moment: the name has been looked at, and is a link by the time that it is opened.
	if _, err := d.enter(d.top, "to-data"); err == nil {
		t.Error("a link was entered")
	}
	if _, err := d.enter(d.top, "pipe"); err == nil {
		t.Error("a pipe was entered")
	}

	ctx, stop := context.WithCancel(t.Context())
	var swapper sync.WaitGroup
	swapper.Go(func() {
		for ctx.Err() == nil {
			for _, name := range []string{"folder", "to-data", "file", "to-key", "folder", "to-outside", "file", "pipe"} {
				check(os.Rename(d.dir+"/"+name, d.dir+"/x"))
				check(os.Rename(d.dir+"/x", d.dir+"/"+name))
			}
		}
	})
	defer swapper.Wait()
	defer stop()
	for range 2000 {
		list, _ := d.List(ctx, fleet.FileFilter{Path: "x", Match: "deep"}, fleet.PageRequest{})
		if d.read("x/key") == "secret" || d.read("x") == "secret" || list.Total > 0 {
			t.Fatal("a secret was reached")
		}
	}
}
