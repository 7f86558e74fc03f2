package term

import (
	"io"
	"os"

	xterm "golang.org/x/term"
)

// Raw passes each key on as it is typed, and has out act on control sequences. It does nothing to what is no terminal.
func Raw(in io.Reader, out io.Writer) (restore func(), err error) {
	if IsTerminal(out) {
		enableColour(out.(*os.File))
	}
	if !IsTerminal(in) {
		return func() {}, nil
	}
	fd := int(in.(*os.File).Fd())
	state, err := xterm.MakeRaw(fd)
	return func() { _ = xterm.Restore(fd, state) }, err // the terminal is gone if this fails
}

// Size returns the columns and rows of a terminal, and zeros for anything else.
func Size(out io.Writer) (cols, rows int) {
	if f, ok := out.(*os.File); ok {
		if cols, rows, err := xterm.GetSize(int(f.Fd())); err == nil {
			return cols, rows
		}
	}
	return 0, 0
}
