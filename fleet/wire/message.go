package wire

import (
	"encoding/json"
	"io"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// Message is a control message. Exactly one field is set; none, if the sender is of a later version.
type Message struct {
	// On a session's stream, towards the keeper.
	Attach  *Attach  `json:"attach,omitempty"`
	Command *Command `json:"command,omitempty"`
	Ack     int64    `json:"ack,omitempty"` // the Host has committed the events up to here

	// On a session's stream, towards the Host.
	Attached *Attached `json:"attached,omitempty"`
	Ended    *Ended    `json:"ended,omitempty"`

	// From a Node to a keeper: the connection stays open for as long as both live.
	Watch *Watch `json:"watch,omitempty"`

	// Requests from the Host, and their replies.
	CheckPath        *CheckPath              `json:"checkPath,omitempty"`
	Folder           *Folder                 `json:"folder,omitempty"`
	Browse           *CheckPath              `json:"browse,omitempty"` // with no path, where to start
	Folders          *fleet.FolderList       `json:"folders,omitempty"`
	Upload           *Upload                 `json:"upload,omitempty"`
	CheckStart       *CheckStart             `json:"checkStart,omitempty"`
	AgentSessions    *AgentSessions          `json:"agentSessions,omitempty"`
	AgentSessionList *fleet.AgentSessionList `json:"agentSessionList,omitempty"`
	Startable        *Startable              `json:"startable,omitempty"`
	Release          *Held                   `json:"release,omitempty"` // the Host has stored this session's end: stop what is left, and drop the journal
	Rename           string                  `json:"rename,omitempty"`
	Inventory        *Inventory              `json:"inventory,omitempty"` // empty as a request
	Clock            *time.Time              `json:"clock,omitempty"`     // the sender's time

	Worktree      *WorktreeRequest `json:"worktree,omitempty"`
	WorktreeReply *WorktreeReply   `json:"worktreeReply,omitempty"`
	Review        *ReviewRequest   `json:"review,omitempty"`
	ReviewReply   *ReviewReply     `json:"reviewReply,omitempty"`

	CheckAgent *fleet.DoctorRequest `json:"checkAgent,omitempty"`
	Agent      *fleet.Agent         `json:"agent,omitempty"` // with its check

	Terminal  *TerminalCall  `json:"terminal,omitempty"`
	Terminals *TerminalReply `json:"terminals,omitempty"`

	Files     *FileRequest `json:"files,omitempty"`
	FileReply *FileReply   `json:"fileReply,omitempty"`

	Error *fleet.Error `json:"error,omitempty"` // the reply to a request that failed
}

// Attach opens a session's stream. The Node answers with [Attached] and then
// events for as long as the keeper lives, or with the last events and [Ended].
type Attach struct {
	SessionID string   `json:"sessionId"`
	Epoch     int64    `json:"epoch"`
	After     int64    `json:"after"`           // the last event that the Host has
	Start     *Command `json:"start,omitempty"` // until the Host knows that it was applied
	// Confined is set by a Node whose owner limits its folders. Here it comes before any
	// prompt, and reaches a keeper that was started before the limit was.
	Confined bool `json:"confined,omitempty"`
}

// Attached says that the keeper is alive.
type Attached struct {
	Seq int64 `json:"seq"` // its latest event: a Host that has this one is up to date
	// Waiting has the entries of the approvals that are still pending. Any other up to Seq has been settled.
	Waiting []int64 `json:"waiting,omitempty"`
}

// Ended says that the keeper and all its processes are gone, and that every event has been sent.
type Ended struct {
	Epoch     int64  `json:"epoch"`               // the highest that the Node has seen
	Exit      Exit   `json:"exit"`                // the Node's account, for when the keeper left none
	Damaged   bool   `json:"damaged,omitempty"`   // the end of the journal is missing or could not be read
	Restart   bool   `json:"restart,omitempty"`   // it ended while its Node was stopping or away
	Survivors string `json:"survivors,omitempty"` // why some process could not be killed after all
}

// KeeperVersion is the version of the protocol between a Node and its keepers.
// A keeper outlives its Node's update, so a Node must speak every version that was released.
const KeeperVersion = 1

// Watch is sent by a Node to a keeper, and back.
type Watch struct {
	Version int    `json:"version"`
	Start   *Start `json:"start,omitempty"` // from the keeper, for a Node whose limits have changed since
}

// CheckPath asks whether a folder can be a placement.
type CheckPath struct {
	Path string `json:"path"`
}

// Folder describes a folder that can be a placement.
type Folder struct {
	Path       string `json:"path"`
	Repository string `json:"repository,omitempty"`
}

// CheckStart asks whether a session could start now.
type CheckStart struct {
	SessionID string `json:"sessionId"`
	Start
}

// Startable says that it could.
type Startable struct {
	Agent string `json:"agent"`
	Epoch int64  `json:"epoch"` // the highest that the Node has seen of this session

	History *History `json:"history,omitempty"` // where the turns begin that were made since [Start.LeftAt], if they can be read

	SetupDue bool `json:"setupDue,omitempty"` // the start would run its set-up command
}

// Upload is followed, on its stream, by the bytes of a prompt's files, one after another and in no frame.
// The Node passes them to the keeper, which hangs up once it has them or no longer wants them.
type Upload struct {
	SessionID string `json:"sessionId"`
	TurnID    string `json:"turnId"`
	Lost      bool   `json:"lost,omitempty"` // the Host no longer has them, and nothing follows
}

// Held is a session of which a Node has a keeper or a journal.
type Held struct {
	SessionID string `json:"sessionId"`
	Epoch     int64  `json:"epoch"`
}

// Inventory lists what a Node holds.
type Inventory struct {
	Sessions []Held `json:"sessions,omitempty"`
}

// Send writes a message as one frame, in one write.
func Send(w io.Writer, m Message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	frame := append(open(make([]byte, 0, headerSize+1+len(body)), typeMessage), body...)
	seal(frame)
	_, err = w.Write(frame)
	return err
}

// Message decodes a message's frame.
func (f Frame) Message() (Message, error) {
	var m Message
	if f.IsEvent() {
		return m, ErrDamaged
	}
	err := json.Unmarshal(f[headerSize+1:], &m)
	return m, err
}

// Receive reads the next frame, which must be a message.
func (r *Reader) Receive() (Message, error) {
	f, err := r.Next()
	if err != nil {
		return Message{}, err
	}
	return f.Message()
}

// Failure returns the reply that reports err.
func Failure(err error) Message {
	return Message{Error: &fleet.Error{Code: fleet.CodeOf(err), Message: err.Error()}}
}
