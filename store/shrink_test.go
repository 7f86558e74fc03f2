package store_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/agentfleet/agentfleet/store"
)

func TestShrinkGivesBackTheRoomOfDeletedRows(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	db, err := store.Open(ctx, dir)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Write.ExecContext(ctx, "CREATE TABLE t (b BLOB); INSERT INTO t VALUES (randomblob(10e6)), (x'01'); DELETE FROM t WHERE rowid = 1"); err != nil {
		t.Fatal(err)
	}
	if _, free, err := db.Size(ctx); err != nil || free < 9e6 {
		t.Fatalf("%d bytes are free: %v", free, err)
	}
	if err := db.Shrink(ctx); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{store.FileName, store.FileName + "-wal"} {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Size() > 100e3 {
			t.Errorf("%s is %+v: %v", name, info, err)
		}
	}
}
