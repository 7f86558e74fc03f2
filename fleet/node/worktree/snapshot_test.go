package worktree

import (
	"fmt"
	"testing"
)

func TestASnapshotOfManyFilesIsWhatGitWouldAdd(t *testing.T) {
	s := newShop(t)
	tree, work := s.add()
	work.Write(".gitattributes", "*.txt text\n", "converted.txt", "one\r\ntwo\r\n", "kept.bin", "one\r\n", "empty", "")
	for i := range manyFiles {
		work.Write(fmt.Sprint("many/", i), fmt.Sprintln("file", i))
	}
	snapshot, err := tree.Snapshot(t.Context())
	s.ok(err)
	s.same("a stored file", s.repo.Git("show", snapshot.Tree+":many/7"), "file 7")
	work.Git("add", "--all")
	s.same("the tree", snapshot.Tree, work.Git("write-tree"))
}
