package proc

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Interpreter returns the command that runs the script behind an npm shim, or nil if path is none.
func Interpreter(path string) []string {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 4<<10))
	if !strings.EqualFold(filepath.Ext(path), ".cmd") || !bytes.Contains(head, []byte(`\node.exe`)) {
		return nil
	}
	// A shim prefers the Node.js in its own folder.
	if beside, err := LookPath(filepath.Join(filepath.Dir(path), "node.exe")); err == nil {
		return []string{beside}
	}
	return []string{"node"}
}
