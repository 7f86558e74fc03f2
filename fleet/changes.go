package fleet

import "io"

// The limits of a worktree's diff.
const (
	MaxChangedFiles  = 20_000   // in the list; the totals count them all
	MaxDiffLines     = 5_000    // in one page of a file's hunks
	MaxDiffLineBytes = 2_000    // of a line; the rest is cut off
	MaxDiffFileBytes = 8 << 20  // of a file whose lines are compared
	MaxContentBytes  = 64 << 20 // of a file whose content is given
	MaxDiffContext   = 100_000  // unchanged lines around a hunk
)

// ChangeStatus is what happened to a file.
type ChangeStatus string

// The statuses.
const (
	FileAdded    ChangeStatus = "added"
	FileModified ChangeStatus = "modified"
	FileDeleted  ChangeStatus = "deleted"
	FileRenamed  ChangeStatus = "renamed"
)

// ChangeStage says how far a change has come towards a commit.
type ChangeStage string

// The stages.
const (
	StageCommitted   ChangeStage = "committed"   // all of it is in the branch's commits
	StageUncommitted ChangeStage = "uncommitted" // some or all of it is not
	StageUntracked   ChangeStage = "untracked"   // git has not been told of the file
)

// The modes of a [ChangedFile], as git writes them.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeSymlink    = "120000"
	ModeSubmodule  = "160000"
)

// ChangedFile is one file in a worktree's diff.
type ChangedFile struct {
	Path      string       `json:"path" doc:"From the repository's root. A name that is not UTF-8, or starts with a double quote, is given in double quotes with backslash escapes. Pass it back as it is."`
	Status    ChangeStatus `json:"status" enum:"added,modified,deleted,renamed"`
	OldPath   string       `json:"oldPath,omitempty" doc:"What it was renamed from."`
	Stage     ChangeStage  `json:"stage" enum:"committed,uncommitted,untracked"`
	Additions int          `json:"additions"`
	Deletions int          `json:"deletions"`
	Binary    bool         `json:"binary,omitempty" doc:"Its lines are not compared: it is not text, or is larger than 8 MiB."`
	Mode      string       `json:"mode,omitempty" doc:"100644, 100755 (executable), 120000 (symlink) or 160000 (submodule). Absent if it was deleted."`
	OldMode   string       `json:"oldMode,omitempty" doc:"Absent if it was added."`
	Blob      string       `json:"blob,omitempty" doc:"Git's id for its content, or a submodule's commit. It changes when the content does."`
	OldBlob   string       `json:"oldBlob,omitempty"`
}

// ChangePage is a page of a worktree's changed files, in git's order, with the totals of them all.
type ChangePage struct {
	Items []ChangedFile `json:"items"`
	Next  string        `json:"next,omitempty" doc:"The cursor of the next page, which is of the same revision. Absent on the last."`

	Revision  string `json:"revision" doc:"Names this state of the work. Pass it to the other routes."`
	MergeBase string `json:"mergeBase" doc:"The latest commit of the base that the work has in it."`
	Since     string `json:"since,omitempty" doc:"The earlier revision that it is compared with, if not that commit."`
	Files     int    `json:"files"`
	Additions int    `json:"additions"`
	Deletions int    `json:"deletions"`
	Omitted   int    `json:"omitted,omitempty" doc:"Files that are counted but not listed, being past the first 20,000. The patch has them."`
}

// SinceReviewed stands for the revision of the latest verdict, wherever an earlier revision is asked for.
const SinceReviewed = "reviewed"

// DiffFilter says which two states of a worktree to compare. The zero value is all of its present work.
type DiffFilter struct {
	Revision string // the present one if empty
	Since    string // an earlier revision, or [SinceReviewed]; the base if empty
}

// FileDiffFilter asks for the hunks of one changed file.
type FileDiffFilter struct {
	Revision, Since  string
	Path             string
	Context          int // unchanged lines around each change: 3 if zero
	IgnoreWhitespace bool
	Offset           int // the NextOffset of the page before
}

// FileDiff is how one file changed.
type FileDiff struct {
	File       ChangedFile `json:"file"`
	Revision   string      `json:"revision"`
	Hunks      []Hunk      `json:"hunks" doc:"None if it is binary, or if only its name or mode changed."`
	Size       int64       `json:"size" doc:"Its bytes now."`
	OldSize    int64       `json:"oldSize"`
	TooLarge   bool        `json:"tooLarge,omitempty" doc:"It has no hunks because a side is larger than 8 MiB."`
	NextOffset int         `json:"nextOffset,omitempty" doc:"There is more than this page's 5,000 lines or 512 KiB: ask again with this offset. A hunk may go on there."`
}

// Hunk is a run of changed lines, with some unchanged ones around them.
type Hunk struct {
	OldStart int        `json:"oldStart" doc:"The number of its first line on the old side, or of the line that follows if it has none there."`
	OldLines int        `json:"oldLines"`
	NewStart int        `json:"newStart"`
	NewLines int        `json:"newLines"`
	Heading  string     `json:"heading,omitempty" doc:"The function or section that git takes it to be in."`
	Lines    []DiffLine `json:"lines"`
}

// LineKind says on which sides a [DiffLine] is.
type LineKind string

// The kinds.
const (
	LineContext LineKind = "context"
	LineAdded   LineKind = "added"
	LineDeleted LineKind = "deleted"
)

// DiffLine is one line of a [Hunk].
type DiffLine struct {
	Kind      LineKind `json:"kind" enum:"context,added,deleted"`
	Old       int      `json:"old,omitempty" doc:"Its number on the old side, from 1."`
	New       int      `json:"new,omitempty"`
	Text      string   `json:"text" doc:"Without its ending. Bytes that are not UTF-8 become U+FFFD."`
	CRLF      bool     `json:"crlf,omitempty" doc:"It ends with a carriage return."`
	NoNewline bool     `json:"noNewline,omitempty" doc:"It is the file's last, and has no line feed."`
	Cut       int      `json:"cut,omitempty" doc:"How many bytes were left out after the first 2,000."`
}

// Side is one of the two states that a diff compares.
type Side string

// The sides.
const (
	SideOld Side = "old"
	SideNew Side = "new"
)

// ContentFilter asks for one side of a changed file.
type ContentFilter struct {
	Revision, Since string
	Path            string // as the list gives it, for the old side of a renamed file too
	Side            Side   // the new one if empty
}

// DiffBytes is a patch, or one side of a changed file. Its Body must be closed.
type DiffBytes struct {
	Size int64
	Body io.ReadCloser
}
