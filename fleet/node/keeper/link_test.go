//go:build unix

package keeper

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

// maze makes folders and links, and returns the real path of their root.
func maze(t *testing.T) string {
	root, err := filepath.EvalSymlinks(t.TempDir())
	for _, dir := range []string{"a/b/c", "data/keys", "other"} {
		if err == nil {
			err = os.MkdirAll(filepath.Join(root, dir), 0o700)
		}
	}
	for link, target := range map[string]string{
		"a/deep": "b/c", "a/out": root + "/other", "a/b/up": "..", "a/chain": "out", "a/dangling": "../other/new", "a/loop": "loop", "a/keys": "../data/keys",
	} {
		if err == nil {
			err = os.Symlink(target, filepath.Join(root, link))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestFollowingAPath(t *testing.T) {
	root := maze(t)
	d := newDisk([]string{root + "/data"})
	for path, want := range map[string]string{
		"a/new/file": "a/new/file", "a/chain/new": "other/new", "a/dangling": "other/new", "a/deep/../x": "a/b/x", "a/new/../out/x": "other/x",
		"a/keys/new": "data/keys/new", "a/loop/x": "", "a/" + strings.Repeat("long/", 250): "",
	} {
		got := d.follow(root, root+"/"+path)
		if strings.TrimPrefix(got.Real, root+"/") != want || got.Private != strings.HasPrefix(want, "data") || got.Exists || got.HoldsPrivate {
			t.Errorf("%.40s gave %+.200v, want %s", path, got, want)
		}
	}
	if got := d.follow(root, root+"/a/chain/.."); !got.HoldsPrivate || !got.Exists || len(got.Via) != 2 {
		t.Errorf("the root gave %+v", got)
	}
}

func TestAFileIsCreatedWhereItsPathWasSaidToLead(t *testing.T) {
	root, random, created := maze(t), rand.New(rand.NewPCG(1, 2)), 0
	names := strings.Fields("a a b c deep out up chain dangling keys other .. .")
	for range 3000 {
		path := root + "/a"
		for range random.IntN(5) {
			path += "/" + names[random.IntN(len(names))]
		}
		path += []string{"/new", "/dangling"}[random.IntN(2)]
		said := newDisk(nil).follow(root, path)
		if !strings.HasPrefix(said.Real, root+"/") || os.WriteFile(path, nil, 0o600) != nil {
			continue
		}
		if created++; os.Remove(said.Real) != nil || said.Exists {
			t.Fatalf("%s was said to lead to %+v", path, said)
		}
	}
	if created < 100 {
		t.Errorf("only %d paths led anywhere", created)
	}
}

func TestWhileTheDiskHangsPathsAreTakenAsWritten(t *testing.T) {
	k := &keeper{cfg: Config{Command: wire.Command{Start: &wire.Start{Path: "/shop"}}}}
	k.looks.Store(maxLooks)
	got := k.resolve(fleet.Approval{Paths: []string{".env"}})
	if got.Doubt != slowDisk || len(got.Paths) != 1 || got.Paths[0].Path != "/shop/.env" || drift(got, got) == "" {
		t.Errorf("it gave %+v", got)
	}
}
