package wire

import (
	"io"
	"net/http/httputil"

	"github.com/agentfleet/agentfleet/fleet"
)

// FileRequest asks about the files in a root. One of its pointers is set.
type FileRequest struct {
	Root  string `json:"root"`            // an absolute path
	Extra bool   `json:"extra,omitempty"` // it is one of [Hello.ExtraRoots], and not a folder that agents work in

	Stat *string           `json:"stat,omitempty"`
	List *FileListing      `json:"list,omitempty"`
	Find *fleet.FileSearch `json:"find,omitempty"`
	// Read is answered with the file, and then in no frame with the bytes that [fleet.FileRead.Span] names.
	Read *fleet.FileRead `json:"read,omitempty"`
	// Write is answered with an empty reply. The Host then sends the bytes through a [NewBulkWriter], and gets the file.
	Write *fleet.FileWrite `json:"write,omitempty"`
}

// FileListing asks for a page of a folder.
type FileListing struct {
	fleet.FileFilter
	fleet.PageRequest
}

// FileReply answers a [FileRequest].
type FileReply struct {
	File    fleet.File        `json:"file,omitzero"`
	List    fleet.FileList    `json:"list,omitzero"`
	Matches fleet.FileMatches `json:"matches,omitzero"`
}

// NewBulkWriter sends bytes whose length is not known ahead. Close marks their end, and leaves the stream open.
func NewBulkWriter(stream io.Writer) io.WriteCloser { return httputil.NewChunkedWriter(stream) }

// NewBulkReader reads what a [NewBulkWriter] sent. It gives [io.EOF] only at the mark, so what was cut short is an error.
// No frame can be read after it.
func NewBulkReader(r *Reader) io.Reader { return httputil.NewChunkedReader(r.in) }
