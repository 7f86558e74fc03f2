package store

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"

	"github.com/ncruces/go-sqlite3"
)

// OpenDerived opens one connection to a database beside the Host's, for data that can be made again
// from that. Its files are as private. prepare runs on the connection before its first use.
func OpenDerived(path string, prepare func(*sqlite3.Conn) error, pragmas ...string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		err = createPrivate(path)
	}
	if err != nil {
		return nil, err
	}
	return pool(path, 1, prepare, pragmas)
}

// RemoveDerived deletes what [OpenDerived] made, if it is there. The log goes first, since it would spoil a new file.
func RemoveDerived(path string) error {
	for _, suffix := range []string{"-wal", "-journal", ""} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}
