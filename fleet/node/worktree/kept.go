package worktree

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// A copied file may be secret, so no commit can save an edit to it. An archive moves it to a folder beside the worktree's.
func (t *Tree) keptDir() string { return t.home() + ".kept" }

// sumOf names the content of a file. It is empty if that cannot be read.
func sumOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// editedCopies lists the copied files that are no longer as they were copied.
func (t *Tree) editedCopies() []string {
	folders := map[string]bool{".": true}
	return slices.DeleteFunc(slices.Clone(t.Copied), func(name string) bool {
		info, err := os.Lstat(t.onDisk(name))
		return err != nil || !info.Mode().IsRegular() || !t.hasFolder(folders, filepath.ToSlash(filepath.Dir(name))) || sumOf(t.onDisk(name)) == t.Sums[name]
	})
}

// keptCopies lists the files that an archive has kept.
func (t *Tree) keptCopies() []string {
	names, _ := doublestar.Glob(os.DirFS(t.keptDir()), "**", doublestar.WithFilesOnly(), doublestar.WithNoFollow()) // it fails only for a bad pattern
	return names
}

// moveFiles moves some files from one folder to the same places in another.
func moveFiles(from, to string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	if err := os.Mkdir(to, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	root, err := os.OpenRoot(to) // a checkout may have a link in the place of a folder
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return err
		}
	}
	return nil
}
