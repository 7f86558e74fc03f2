package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// folder is an open folder that was found to be in the root, and not private.
type folder struct {
	*os.Root
	path string // its real one
	info fs.FileInfo
}

// asFolder returns a path that only a folder has. Opening a pipe by its plain name would wait for a writer.
func asFolder(path string) string { return path + string(filepath.Separator) + "." }

// enter opens a folder in another, and never through a link.
func (r *Root) enter(parent *folder, name string) (*folder, error) {
	handle, err := parent.OpenRoot(asFolder(name))
	if err != nil {
		return nil, err
	}
	f := &folder{Root: handle, path: filepath.Join(parent.path, name)}
	if f.info, err = f.Stat("."); err == nil {
		err = parent.confirm(name, f.info)
	}
	if err == nil && r.isPrivate(f.info, f.Lstat) {
		err = errPrivate
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// confirm fails unless what was opened is the name itself. An os.Root follows links that stay within it, and a private folder may be there.
func (f *folder) confirm(name string, opened fs.FileInfo) error {
	if now, err := f.Lstat(name); err != nil || !os.SameFile(now, opened) {
		return errChanged
	}
	return nil
}

// openFile opens a regular file in the folder, and never through a link.
func (f *folder) openFile(name string) (*os.File, fs.FileInfo, error) {
	if err := checkRegular(f.Lstat(name)); err != nil { // merely to open a device can set it going
		return nil, nil, err
	}
	file, err := f.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err = checkRegular(info, err); err == nil {
		err = f.confirm(name, info)
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

func checkRegular(info fs.FileInfo, err error) error {
	switch {
	case err != nil || info.Mode().IsRegular():
		return err
	case info.IsDir():
		return errFolder
	case info.Mode()&fs.ModeSymlink != 0:
		return errChanged
	}
	return errSpecial
}

// each calls visit with every entry, in the disk's order. Only an entry's name and type may be used.
func (f *folder) each(ctx context.Context, visit func(fs.DirEntry)) error {
	// Through an os.Root, reading a folder also looks at each file in it, which takes several times as long.
	dir, err := os.Open(asFolder(f.path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if info, err := dir.Stat(); err != nil || !os.SameFile(info, f.info) {
		return errChanged
	}
	for ctx.Err() == nil {
		batch, err := dir.ReadDir(1024)
		for _, entry := range batch {
			visit(entry)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}
