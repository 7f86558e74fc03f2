//go:build unix

package term

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	xterm "golang.org/x/term"
)

// How often a wait on a file descriptor looks at its context.
const tick = 50 * time.Millisecond

// Open opens the controlling terminal, whatever the standard streams are.
func Open() (in, out *os.File, err error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	return tty, tty, err
}

// DiscardTyped drops whatever has been typed and not yet read, an unfinished line included.
// It fails in a background job, which the system would suspend for touching the keyboard.
func DiscardTyped(in *os.File) error {
	fd := int(in.Fd())
	if group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err == nil && group != syscall.Getpgrp() {
		return errors.New("this job is in the background")
	}
	return flushInput(fd)
}

// MoreTyped reports whether anything has been typed and not yet read, as after the first line of a paste.
func MoreTyped(in *os.File) bool {
	fd := int(in.Fd())
	state, err := xterm.MakeRaw(fd) // or a last line that is unfinished would not show
	if err != nil {
		return false
	}
	defer xterm.Restore(fd, state) //nolint:errcheck // the terminal is gone if this fails
	more, _ := readable(fd, 0)
	return more
}

func readable(fd int, wait time.Duration) (bool, error) {
	// Not poll, which macOS does not offer on terminals.
	var set unix.FdSet
	set.Set(fd)
	n, err := unix.Select(fd+1, &set, nil, nil, new(unix.NsecToTimeval(int64(wait))))
	return n > 0, err
}

// readTyped reads from a terminal, and leaves no read behind if ctx ends first.
func readTyped(ctx context.Context, in *os.File, p []byte) (int, error) {
	fd := int(in.Fd())
	for ctx.Err() == nil {
		ready, err := readable(fd, tick)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return 0, err
		}
		if ready && ctx.Err() == nil {
			return in.Read(p)
		}
	}
	return 0, ctx.Err()
}

// AwaitClosed reports whether the reader of a pipe went away before ctx ended.
// A write would tell too, but a quiet agent causes none.
func AwaitClosed(ctx context.Context, w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	if info, err := f.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return false
	}
	fds := []unix.PollFd{{Fd: int32(f.Fd())}}
	for ctx.Err() == nil {
		if n, _ := unix.Poll(fds, int(10*tick/time.Millisecond)); n > 0 {
			return fds[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
		}
	}
	return false
}

// IsClosedPipe reports whether a write failed because its reader has gone.
func IsClosedPipe(err error) bool { return errors.Is(err, unix.EPIPE) }

func enableColour(*os.File) bool { return true }
