package fleet

// TerminalFrameType says what a [TerminalFrame] is.
type TerminalFrameType string

// The frames of a terminal. All but data and the last two come from the Node.
const (
	TerminalData    TerminalFrameType = "data"  // output, or from a viewer input
	TerminalReset   TerminalFrameType = "reset" // start from a blank screen of this size: the data that follows redraws it
	TerminalLive    TerminalFrameType = "live"  // the redraw is complete
	TerminalResized TerminalFrameType = "size"
	TerminalExit    TerminalFrameType = "exit"   // the last frame
	TerminalResize  TerminalFrameType = "resize" // the size that suits this viewer
	TerminalAck     TerminalFrameType = "ack"    // this viewer has drawn so many more bytes
)

// TerminalSize is a number of columns and rows.
type TerminalSize struct {
	Cols int `json:"cols,omitempty"`
	Rows int `json:"rows,omitempty"`
}

// Bounded returns the nearest size that a terminal can have, or the zero size if either figure is missing.
func (s TerminalSize) Bounded() TerminalSize {
	if s.Cols <= 0 || s.Rows <= 0 {
		return TerminalSize{}
	}
	return TerminalSize{min(max(s.Cols, 2), MaxTerminalCols), min(s.Rows, MaxTerminalRows)}
}

// TerminalFrame is one message between a terminal and a viewer. Its type says which fields it uses.
type TerminalFrame struct {
	Type TerminalFrameType `json:"type"`
	Data []byte            `json:"-"`
	TerminalSize
	Bytes    int  `json:"bytes,omitempty"`
	ExitCode *int `json:"exitCode,omitempty"` // absent if it was closed by hand
}

// TerminalConn is one viewer's connection to a terminal. The viewer acknowledges the data that
// it has drawn, at the latest when that comes to a quarter of [TerminalWindow].
type TerminalConn interface {
	// Receive waits for a frame, whose data is valid until the next call. After an exit frame it returns io.EOF.
	Receive() (TerminalFrame, error)
	// Send sends data of any length, a resize or an ack. Any goroutine may call it.
	Send(TerminalFrame) error
	// Close leaves the terminal, which carries on.
	Close() error
}
