package files

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agentfleet/agentfleet/fleet"
)

// An upload has a name like this, beside its file, until it is whole.
const partPrefix = ".fleet-upload-"

// Upload is a file that is being written. Nothing has its name until [Upload.Receive] has succeeded.
type Upload struct {
	req  fleet.FileWrite
	at   *trail
	part string
	file *os.File
	note string
}

// Create begins an upload, which must be closed. It is noted in the folder ledger, so that [Sweep] can clear up after a crash.
func (r *Root) Create(req fleet.FileWrite, ledger string) (*Upload, error) {
	if slices.ContainsFunc(strings.Split(filepath.ToSlash(r.top.path), "/"), isGitName) {
		return nil, explain(req.Path, errGit)
	}
	at, err := r.reach(req.Path, true)
	if err != nil {
		return nil, err
	}
	u := &Upload{req: req, at: at, part: partPrefix + rand.Text()}
	if err := u.open(ledger); err != nil {
		u.Close()
		return nil, explain(req.Path, err)
	}
	return u, nil
}

func (u *Upload) open(ledger string) (err error) {
	old, dir := u.at.info, u.at.folder()
	if old != nil {
		if err := checkRegular(old, nil); err != nil {
			return err
		}
		if !u.req.Overwrite {
			return errExists
		}
	}
	if err := os.MkdirAll(ledger, 0o700); err != nil {
		return err
	}
	u.note = filepath.Join(ledger, u.part)
	if err := os.WriteFile(u.note, []byte(dir.path), 0o600); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm() // a secret stays one, and a script can still be run
	}
	if u.file, err = dir.OpenFile(u.part, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err == nil && old != nil {
		_ = u.file.Chmod(mode) // past the umask, on a disk that has modes
	}
	return err
}

// Receive writes all of body to the disk, and only then gives it the file's name.
func (u *Upload) Receive(body io.Reader) (fleet.File, error) {
	info, err := u.fill(body)
	if err == nil {
		err = u.publish()
	}
	if err != nil {
		return fleet.File{}, explain(u.req.Path, err)
	}
	u.at.made = nil
	if dir, err := u.at.folder().Open("."); err == nil {
		_ = dir.Sync() // not every system can
		dir.Close()
	}
	return describe(u.req.Path, info), nil
}

func (u *Upload) fill(body io.Reader) (fs.FileInfo, error) {
	size, err := io.Copy(u.file, io.LimitReader(body, fleet.MaxUploadBytes+1))
	if err != nil {
		return nil, err
	}
	if size > fleet.MaxUploadBytes {
		return nil, refusal{fleet.ErrTooLarge, "is larger than an upload can be"}
	}
	if err := errors.Join(u.file.Sync(), u.file.Close()); err != nil {
		return nil, err
	}
	// A git stash takes the part away, and puts back as much of it as there was.
	info, err := u.at.folder().Lstat(u.part)
	if err != nil || info.Size() != size {
		return nil, refusal{fleet.ErrConflict, "was not written, because something else removed or changed it on its way; send it again"}
	}
	return info, nil
}

func (u *Upload) publish() error {
	dir, name := u.at.folder(), u.at.name
	if u.req.Overwrite {
		return dir.Rename(u.part, name)
	}
	// Unlike a rename, a link fails if the name was taken meanwhile.
	err := dir.Link(u.part, name)
	if err != nil && !errors.Is(err, fs.ErrExist) { // FAT and many shares have no links: take the name, then fill it
		var empty *os.File
		if empty, err = dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil {
			empty.Close()
			if err = dir.Rename(u.part, name); err != nil {
				_ = dir.Remove(name)
			}
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return errExists
	}
	return err
}

// Close removes all that the upload made, but for a file that it completed.
func (u *Upload) Close() {
	if u.file != nil {
		u.file.Close()
		if dir := u.at.folder(); dir.Remove(u.part) != nil {
			_ = os.Remove(filepath.Join(dir.path, u.part)) // on Windows an os.Root needs a newer system call, which Wine lacks
		}
	}
	if u.note != "" {
		_ = os.Remove(u.note)
	}
	u.at.close()
}

// Sweep removes what is left of the uploads that a crash cut short. None may be under way.
func Sweep(ledger string) {
	notes, _ := os.ReadDir(ledger) // there is none until the first upload
	for _, note := range notes {
		path := filepath.Join(ledger, note.Name())
		if dir, err := os.ReadFile(path); err == nil && strings.HasPrefix(note.Name(), partPrefix) {
			_ = os.Remove(filepath.Join(string(dir), note.Name()))
		}
		_ = os.Remove(path)
	}
}
