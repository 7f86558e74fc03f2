package files_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node/files"
)

func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	dir, _ = filepath.EvalSymlinks(dir)
	for _, name := range []string{"page10.md", "page2.md"} {
		_ = os.WriteFile(filepath.Join(dir, name), []byte("text"), 0o600)
	}

	root, err := files.Open(dir, nil)
	if err != nil {
		panic(err)
	}
	defer root.Close()
	list, _ := root.List(context.Background(), fleet.FileFilter{}, fleet.PageRequest{})
	for _, file := range list.Items {
		fmt.Println(file.Name, file.Size)
	}
	_, err = root.Stat("../elsewhere")
	fmt.Println(fleet.CodeOf(err))
	// Output:
	// page2.md 4
	// page10.md 4
	// invalid
}
