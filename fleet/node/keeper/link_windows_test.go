package keeper

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/windows"
)

func TestFollowingAWindowsPath(t *testing.T) {
	root, err := os.MkdirTemp("", "follow")
	if err == nil {
		defer os.Remove(root)
		root, err = filepath.EvalSymlinks(root)
	}
	data := filepath.Join(root, "Private data")
	if err != nil || os.Mkdir(data, 0o700) != nil {
		t.Fatal("cannot make the folders", err)
	}
	defer os.Remove(data)
	short := make([]uint16, windows.MAX_PATH)
	if _, err := windows.GetShortPathName(windows.StringToUTF16Ptr(data), &short[0], uint32(len(short))); err != nil {
		t.Fatal(err)
	}
	d := newDisk([]string{data})
	for _, dir := range []string{data, filepath.Join(root, "PRIVATE DATA"), windows.UTF16ToString(short)} {
		if got := d.follow(root, filepath.ToSlash(dir)+"/new"); got.Real != filepath.ToSlash(data)+"/new" || !got.Private || got.Exists {
			t.Errorf("%s gave %+v", dir, got)
		}
	}
	if got := d.follow(root, filepath.ToSlash(root)+"/..."); got.Real == "" || got.Private { // as in go test ./...
		t.Errorf("three dots gave %+v", got)
	}
	for _, path := range []string{"//localhost/share/a", "//./nul", "C:a"} {
		if got := d.follow(root, path); got.Real != "" {
			t.Errorf("%s was followed to %s", path, got.Real)
		}
	}
}
