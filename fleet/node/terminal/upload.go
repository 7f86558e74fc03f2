package terminal

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/agentfleet/agentfleet/acpclient/proc"
	"github.com/agentfleet/agentfleet/enroll/private"
	"github.com/agentfleet/agentfleet/fleet"
)

const (
	uploadLife     = 24 * time.Hour
	maxUploadBytes = 1 << 30 // that have yet to expire
	maxUploads     = 1000
	maxUploadName  = 48       // characters, from its end
	uploadPrefix   = "fleet-" // the folder may be one that its owner had already
)

// uploads is a folder of files that expire.
type uploads struct {
	dir string

	mu     sync.Mutex
	timer  *time.Timer // for the next to expire
	closed bool
}

// sweep removes what has expired, and returns how much is left.
func (u *uploads) sweep() (count int, bytes int64) {
	u.mu.Lock()
	defer u.mu.Unlock()
	files, _ := os.ReadDir(u.dir) // there has been none
	next := uploadLife
	for _, file := range files {
		info, err := file.Info()
		if err != nil || !strings.HasPrefix(file.Name(), uploadPrefix) {
			continue
		}
		if left := uploadLife - time.Since(info.ModTime()); left <= 0 {
			os.Remove(filepath.Join(u.dir, file.Name()))
		} else {
			count, bytes, next = count+1, bytes+info.Size(), min(next, left)
		}
	}
	if u.timer != nil {
		u.timer.Stop()
	}
	if count > 0 && !u.closed {
		u.timer = time.AfterFunc(next, func() { u.sweep() })
	}
	return count, bytes
}

func (u *uploads) close() {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.closed = true; u.timer != nil {
		u.timer.Stop()
	}
}

// Upload keeps a file for a terminal's program to read. Nothing is kept unless content ends with io.EOF.
func (m *Manager) Upload(id, name string, content io.Reader) (upload fleet.TerminalUpload, err error) {
	if _, err := m.find(id); err != nil {
		return upload, err
	}
	if count, bytes := m.uploads.sweep(); count >= maxUploads || bytes >= maxUploadBytes {
		return upload, fleet.Errorf(fleet.ErrConflict, "there is no room for more uploads until some expire; empty %s", m.uploads.dir)
	}
	defer m.uploads.sweep()
	path := filepath.Join(m.uploads.dir, uploadPrefix+fleet.NewID()[:8]+"-"+plainName(name))
	var file *os.File
	if err = private.Dir(m.uploads.dir); err == nil {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err != nil {
		return upload, fleet.Errorf(fleet.ErrConflict, "the file cannot be kept: %v", err)
	}
	size, err := io.Copy(file, io.LimitReader(content, fleet.MaxTerminalUpload+1))
	switch err = errors.Join(err, file.Close()); {
	case err != nil:
		err = fleet.Errorf(fleet.ErrConflict, "the file was not kept: %v", err)
	case size == 0 || size > fleet.MaxTerminalUpload:
		err = fleet.Errorf(fleet.ErrInvalid, "a file for a terminal must not be empty, or over %d MiB", fleet.MaxTerminalUpload>>20)
	default:
		// As an argument, since a command's first word is quoted differently.
		return fleet.TerminalUpload{Path: path, Text: strings.TrimPrefix(proc.Line("x", path), "x "), ExpiresAt: time.Now().Add(uploadLife)}, nil
	}
	os.Remove(path)
	return upload, err
}

// plainName keeps of a name what needs no quotes, which an agent's CLI may not understand.
func plainName(name string) string {
	name = strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' && r != '_'
	}), "-")
	if name = strings.TrimRight(name[max(len(name)-maxUploadName, 0):], "."); name == "" {
		return "file"
	}
	return name
}
