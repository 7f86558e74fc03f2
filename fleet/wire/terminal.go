package wire

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
	"sync"

	"github.com/agentfleet/agentfleet/fleet"
)

// TerminalCall is a request about terminals. Its ids are the Node's own.
type TerminalCall struct {
	// Watch is answered with the list, and again whenever that changes.
	Watch  bool          `json:"watch,omitempty"`
	Open   *OpenTerminal `json:"open,omitempty"`
	Rename *string       `json:"rename,omitempty"`
	Close  bool          `json:"close,omitempty"`
	// View is answered once, and then the stream is a [TerminalStream].
	View *fleet.TerminalSize `json:"view,omitempty"`
	// Upload names a file. It is answered once; its bytes follow, for a [NewBulkReader]; and it is answered again.
	Upload   *string `json:"upload,omitempty"`
	ListTmux bool    `json:"listTmux,omitempty"`
	EndTmux  bool    `json:"endTmux,omitempty"`

	ID string `json:"id,omitempty"` // of the terminal, or for EndTmux of the tmux session
}

// OpenTerminal opens a terminal, unless it is open already.
type OpenTerminal struct {
	fleet.TerminalRequest
	Path           string `json:"path,omitempty"`
	AgentSessionID string `json:"agentSessionId,omitempty"`
}

// TerminalReply answers a [TerminalCall].
type TerminalReply struct {
	Version   int64                  `json:"version"` // of the list, which a change raises
	Terminals []fleet.Terminal       `json:"terminals,omitempty"`
	ID        string                 `json:"id,omitempty"` // of the one that was opened
	Upload    *fleet.TerminalUpload  `json:"upload,omitempty"`
	Tmux      *fleet.TmuxSessionList `json:"tmux,omitempty"`
}

// controlBit marks, in a length, a frame that is JSON.
const controlBit = 1 << 31

// TerminalStream is a [fleet.TerminalConn] on a stream of a link. Each frame follows its length.
type TerminalStream struct {
	in       io.Reader
	out      io.WriteCloser
	received []byte

	sending sync.Mutex
	packet  []byte
}

// NewTerminalStream returns the frames of a stream, of which in reads what is left.
func NewTerminalStream(in io.Reader, out io.WriteCloser) *TerminalStream {
	return &TerminalStream{in: in, out: out}
}

// Receive returns the next frame, whose data is valid until the next call.
func (s *TerminalStream) Receive() (frame fleet.TerminalFrame, err error) {
	s.received = slices.Grow(s.received[:0], 4)[:4]
	if _, err := io.ReadFull(s.in, s.received); err != nil {
		return frame, err
	}
	header := binary.BigEndian.Uint32(s.received)
	size := int(header &^ controlBit)
	if size > fleet.MaxTerminalData {
		return frame, ErrDamaged
	}
	s.received = slices.Grow(s.received[:0], size)[:size]
	if _, err := io.ReadFull(s.in, s.received); err != nil {
		return frame, err
	}
	if header&controlBit == 0 {
		return fleet.TerminalFrame{Type: fleet.TerminalData, Data: s.received}, nil
	}
	var control fleet.TerminalFrame
	err = json.Unmarshal(s.received, &control)
	return control, err
}

// Send sends a frame, or as many as its data needs.
func (s *TerminalStream) Send(frame fleet.TerminalFrame) error {
	if frame.Type != fleet.TerminalData {
		text, _ := json.Marshal(frame) // plain data
		return s.write(controlBit, text)
	}
	for part := range slices.Chunk(frame.Data, fleet.MaxTerminalData) {
		if err := s.write(0, part); err != nil {
			return err
		}
	}
	return nil
}

func (s *TerminalStream) write(mark uint32, body []byte) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	s.packet = append(binary.BigEndian.AppendUint32(s.packet[:0], mark|uint32(len(body))), body...)
	_, err := s.out.Write(s.packet)
	return err
}

// Close closes the stream.
func (s *TerminalStream) Close() error { return s.out.Close() }
