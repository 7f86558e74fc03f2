package fleettest

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/internal/screen"
	"github.com/agentfleet/agentfleet/openapi/client"
)

// Viewer looks at a terminal. It takes in output only while one of its methods waits.
type Viewer struct {
	fleet.TerminalConn
	// Output is all that has come since the last redraw began, and Redraws how many there have been.
	Output  []byte
	Redraws int
	// Exit is the last frame, once it has come.
	Exit *fleet.TerminalFrame

	t      testing.TB
	screen *screen.Screen
}

// Attach attaches a viewer, which leaves when the test ends, and returns once the terminal is drawn.
func Attach(t testing.TB, c *client.Client, id string, size fleet.TerminalSize) *Viewer {
	t.Helper()
	conn, err := c.AttachTerminal(t.Context(), id, size)
	if err != nil {
		t.Fatalf("attach to a terminal: %v", err)
	}
	t.Cleanup(func() { conn.Close() })
	v := &Viewer{TerminalConn: conn, t: t, screen: screen.New(2, 1)}
	v.Until("the terminal to be drawn", func() bool { return v.Redraws > 0 })
	return v
}

// Until takes in frames until done reports true. what completes the words "waited for".
func (v *Viewer) Until(what string, done func() bool) {
	v.t.Helper()
	defer time.AfterFunc(patience, func() { v.Close() }).Stop()
	for !done() {
		f, err := v.Receive()
		if err != nil {
			text := v.Text()
			v.t.Fatalf("waited for %s: %v; the terminal ends with:\n%s", what, err, text[max(len(text)-2000, 0):])
		}
		switch f.Type {
		case fleet.TerminalReset:
			v.screen, v.Output = screen.New(f.Cols, f.Rows), nil
		case fleet.TerminalLive:
			v.Redraws++
		case fleet.TerminalResized:
			v.screen.Resize(f.Cols, f.Rows)
		case fleet.TerminalData:
			v.Output = append(v.Output, f.Data...)
			v.screen.Write(nil, f.Data)
			_ = v.Send(fleet.TerminalFrame{Type: fleet.TerminalAck, Bytes: len(f.Data)}) // the next frame says why not
		case fleet.TerminalExit:
			v.Exit = &f
		}
	}
}

// Text returns the scrollback and the screen.
func (v *Viewer) Text() string { return v.screen.Text() }

// Size returns the terminal's size.
func (v *Viewer) Size() (size fleet.TerminalSize) {
	size.Cols, size.Rows = v.screen.Size()
	return size
}

// Sees waits until the terminal shows a text.
func (v *Viewer) Sees(text string) {
	v.t.Helper()
	v.Until("the text "+text, func() bool { return strings.Contains(v.Text(), text) })
}

// Type sends keys.
func (v *Viewer) Type(keys string) {
	v.t.Helper()
	if err := v.Send(fleet.TerminalFrame{Type: fleet.TerminalData, Data: []byte(keys)}); err != nil {
		v.t.Fatalf("type in a terminal: %v", err)
	}
}

// Run waits for the prompt of a shell that has the environment of a [Tmux], and enters a command.
func (v *Viewer) Run(command string) {
	v.t.Helper()
	v.Until("a prompt", func() bool { return strings.HasSuffix(v.Text(), "ready$ ") })
	before := len(v.Output)
	v.Type(command + "\r")
	v.Until("the command to be echoed", func() bool {
		return !strings.HasSuffix(v.Text(), "ready$ ") || bytes.ContainsRune(v.Output[min(before, len(v.Output)):], '\n') // or this is the next prompt
	})
}
