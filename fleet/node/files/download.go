package files

import (
	"errors"
	"hash/crc32"
	"io"
	"os"

	"github.com/agentfleet/agentfleet/fleet"
)

// Send writes the part of an open file that req names. It holds the last byte back, and fails, if that part
// was written over meanwhile, so that no mix of two versions passes for a file. A log that only grew is sent.
func Send(to io.Writer, content *os.File, opened fleet.File, req fleet.FileRead) error {
	offset, length := req.Span(opened)
	if length == 0 {
		return nil
	}
	sent, last := crc32.NewIEEE(), make([]byte, 1)
	from := io.TeeReader(io.NewSectionReader(content, offset, length), sent)
	if _, err := io.CopyN(to, from, length-1); err != nil {
		return err
	}
	if _, err := io.ReadFull(from, last); err != nil {
		return err
	}
	if now, err := content.Stat(); err != nil || describe("", now).Version() != opened.Version() {
		again := crc32.NewIEEE()
		if _, err := io.Copy(again, io.NewSectionReader(content, offset, length)); err != nil || again.Sum32() != sent.Sum32() {
			return errors.New("the file changed while it was being sent")
		}
	}
	_, err := to.Write(last)
	return err
}
