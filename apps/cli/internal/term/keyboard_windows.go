package term

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// Open opens the console, whatever the standard streams are.
func Open() (in, out *os.File, err error) {
	if in, err = os.OpenFile("CONIN$", os.O_RDWR, 0); err != nil {
		return nil, nil, err
	}
	if out, err = os.OpenFile("CONOUT$", os.O_RDWR, 0); err != nil {
		in.Close()
		return nil, nil, err
	}
	return in, out, nil
}

// DiscardTyped drops whatever has been typed and not yet read.
func DiscardTyped(in *os.File) error { return windows.FlushConsoleInputBuffer(windows.Handle(in.Fd())) }

// MoreTyped reports false: a console counts the release of Enter among what is yet to be read.
func MoreTyped(*os.File) bool { return false }

// readTyped reads from the console, and leaves no read behind if ctx ends first.
func readTyped(ctx context.Context, in *os.File, p []byte) (n int, err error) {
	handle, done := windows.Handle(in.Fd()), make(chan struct{})
	defer close(done)
	defer context.AfterFunc(ctx, func() {
		for { // again, in case the read had not begun
			_ = windows.CancelIoEx(handle, nil)
			select {
			case <-done:
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	})()
	return in.Read(p)
}

// AwaitClosed reports false: on Windows only a write finds out that a pipe's reader has gone.
func AwaitClosed(context.Context, io.Writer) bool { return false }

// IsClosedPipe reports whether a write failed because its reader has gone.
func IsClosedPipe(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}

func enableColour(f *os.File) bool {
	var mode uint32
	handle := windows.Handle(f.Fd())
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
