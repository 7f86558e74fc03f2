package fleet

import (
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// The limits of browsing files.
const (
	MaxUploadBytes  int64 = 2 << 30 // in one uploaded file
	MaxTransfers          = 16      // downloads and uploads at once, on one Node
	MaxFileMatches        = 100     // in the answer to a [FileSearch]
	MaxIndexedFiles       = 300_000 // files and folders that a [FileSearch] looks through
)

// RootKind is a kind of [FileRoot]. Its value is the word in the root's routes.
type RootKind string

// The kinds of root.
const (
	RootPlacement RootKind = "placements"
	RootWorktree  RootKind = "worktrees"
	RootExtra     RootKind = "roots" // an [ExtraRoot]
)

// FileRoot names a folder whose files can be browsed. Every path is relative to one, with / between its names.
type FileRoot struct {
	Kind RootKind
	ID   string
}

// ExtraRoot is a folder that a Node's owner lets operators browse, though it is no placement.
type ExtraRoot struct {
	ID   string `json:"id"`
	Path string `json:"path" doc:"An absolute path on the Node."`
}

// FileType is what a name in a folder stands for.
type FileType string

// The types. A symbolic link that stays within the root has the type of what it leads to.
const (
	TypeFile   FileType = "file"
	TypeFolder FileType = "folder"
	TypeLink   FileType = "link"  // a symbolic link that is broken, or leads out of the root
	TypeOther  FileType = "other" // a pipe, a socket or a device, which is never opened
)

// File is a file or folder on a Node.
type File struct {
	Name       string    `json:"name" doc:"A byte that is not UTF-8 is written as the character U+EF00 plus its value. Paths take it in that form too."`
	Type       FileType  `json:"type" enum:"file,folder,link,other" doc:"Only a file or a folder can be opened. A symbolic link is a link only if it is broken or leads out of the root."`
	Size       int64     `json:"size" doc:"In bytes. 0 for all but a file."`
	ModifiedAt time.Time `json:"modifiedAt,omitzero"`
	Symlink    bool      `json:"symlink,omitempty"`
}

// Version changes when the file does, as far as its size and time show.
func (f File) Version() string {
	return strconv.FormatInt(f.ModifiedAt.UnixNano(), 36) + "." + strconv.FormatInt(f.Size, 36)
}

// FileFilter names a folder, and narrows its list.
type FileFilter struct {
	Path  string // the root itself if empty
	Match string // only names that contain this, in any case and with or without accents
}

// FileList is a page of a folder: folders first, then in natural order, in which a2 comes before a10.
type FileList struct {
	Items []File `json:"items"`
	Next  string `json:"next,omitempty" doc:"The cursor of the next page. Absent on the last."`
	Total int    `json:"total" doc:"How many there are on all pages."`
}

// FileSearch looks for files and folders by name, anywhere in a root but in what git ignores. A whole path is found there too.
type FileSearch struct {
	Query string   // the letters of each word must come in the path, in order. If empty, what is nearest the top.
	Type  FileType // [TypeFile] or [TypeFolder]; both if empty
	Limit int      // 20 if zero, and at most [MaxFileMatches]
}

// FileMatch is one result of a [FileSearch].
type FileMatch struct {
	Path string   `json:"path"`
	Type FileType `json:"type" enum:"file,folder"`
}

// FileMatches is the answer to a [FileSearch].
type FileMatches struct {
	Items     []FileMatch `json:"items" doc:"The best first."`
	Truncated bool        `json:"truncated,omitempty" doc:"The root is too large to search whole, and its deepest folders were left out."`
}

// FileRead asks for a file's bytes, or some of them.
type FileRead struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset,omitempty"` // from the end if negative
	Length int64  `json:"length,omitempty"` // at most; to the end if zero
	// IfVersion, if set, makes Offset and Length count only while the file has this [File.Version]. Otherwise all of it comes.
	IfVersion string `json:"ifVersion,omitempty"`
}

// Span returns which bytes of a file the request is for.
func (r FileRead) Span(f File) (offset, length int64) {
	if r.IfVersion != "" && r.IfVersion != f.Version() {
		return 0, f.Size
	}
	if offset = min(r.Offset, f.Size); offset < 0 {
		offset = max(f.Size+offset, 0)
	}
	if length = f.Size - offset; r.Length > 0 {
		length = min(length, r.Length)
	}
	return offset, length
}

// FileContent is the answer to a [FileRead].
type FileContent struct {
	File
	Offset, Length int64
	// Body gives exactly Length bytes, or an error. It must be closed.
	Body io.ReadCloser
}

// FileWrite says where an upload goes. Folders that are missing are made.
type FileWrite struct {
	Path      string `json:"path"`
	Overwrite bool   `json:"overwrite,omitempty"` // without it, an existing file is an [ErrExists]
}

// The characters that stand for the bytes from 0x80 up. They are for private use, so no script has them.
const byteBase, firstByteRune, lastByteRune = 0xEF00, 0xEF80, 0xEFFF

// EncodeFileName writes a name or path from a disk as the API does: in UTF-8, whatever its bytes.
func EncodeFileName(raw string) string {
	if utf8.ValidString(raw) && !strings.ContainsFunc(raw, isByteRune) {
		return raw
	}
	var name strings.Builder
	for len(raw) > 0 {
		r, size := utf8.DecodeRuneInString(raw)
		if r == utf8.RuneError && size == 1 || isByteRune(r) {
			r, size = byteBase+rune(raw[0]), 1
		}
		name.WriteRune(r)
		raw = raw[size:]
	}
	return name.String()
}

// DecodeFileName undoes [EncodeFileName].
func DecodeFileName(name string) string {
	raw := make([]byte, 0, len(name))
	for len(name) > 0 {
		r, size := utf8.DecodeRuneInString(name)
		if isByteRune(r) {
			raw = append(raw, byte(r-byteBase))
		} else {
			raw = append(raw, name[:size]...)
		}
		name = name[size:]
	}
	return string(raw)
}

func isByteRune(r rune) bool { return firstByteRune <= r && r <= lastByteRune }
