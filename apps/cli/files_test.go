package cli_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
)

func TestFilesGoThereAndBack(t *testing.T) {
	u := parallelUser(t)
	u.named("fixer", "mock: say done")
	u = u.in(t.TempDir())
	const bytes = "\x00\x1b[2J\xff\r\n"
	check(os.WriteFile(filepath.Join(u.dir, "mock up.bin"), []byte(bytes), 0o600))

	contains(t, u.ok("files"), "test", "Chats", u.Nodes[0].Dir)
	equal(t, u.ok("files", "put", "test", "mock up.bin", "docs/"), "Uploaded docs/mock up.bin (8 bytes)\n")
	u.fails(5, words("files", "put", "test", "mock up.bin", "docs"), "already exists", "--force")
	u.ok("files", "put", "test", "mock up.bin", "docs", "--force")
	u.pipe(strings.NewReader("piped"), "files", "put", "fixer", "-", "notes.txt").exits(0)
	u.fails(2, words("files", "put", "test", "-"), "no name")

	contains(t, u.ok("files", "ls", "test"), "docs/", "notes.txt")
	contains(t, u.ok("files", "ls", "test", "notes.txt"), "notes.txt")
	equal(t, decode[fleet.FileList](u.ok("files", "ls", "--json", "test", "docs/")).Items[0].Size, 8)
	equal(t, u.ok("files", "find", "test", "up", "mock"), "docs/mock up.bin\n")
	equal(t, u.ok("files", "cat", "test", "docs/mock up.bin"), bytes)

	u.ok("files", "get", "test", "notes.txt")
	u.fails(2, words("files", "get", "test", "docs/mock up.bin", "notes.txt"), "--force")
	equal(t, string(must(os.ReadFile(filepath.Join(u.dir, "notes.txt")))), "piped")
	u.fails(5, words("files", "get", "test", "../data/node.key"), "..")
	equal(t, len(must(os.ReadDir(u.dir))), 2)

	u.AddNode(nil)
	u.fails(2, words("files", "ls", "test"), "node-1", "node-2")
	equal(t, u.ok("files", "cat", "test", "--node", "node-1", "notes.txt"), "piped")
}

func TestAnInterruptedPipeReplacesNothing(t *testing.T) {
	u := parallelUser(t)
	u.pipe(strings.NewReader("kept"), "files", "put", "test", "-", "notes").exits(0)
	in, feeder := io.Pipe()
	defer feeder.Close()
	put := u.pipe(in, "files", "put", "test", "-", "notes", "--force")
	must(feeder.Write([]byte("half")))
	u.Eventually("the upload to begin", func() bool { return len(must(os.ReadDir(u.Nodes[0].Dir))) == 2 })
	put.signals <- os.Interrupt
	put.exits(130) // though the pipe is still open
	equal(t, u.ok("files", "cat", "test", "notes"), "kept")
}
