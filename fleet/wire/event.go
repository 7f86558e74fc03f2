package wire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// Events and commands are numbered epoch<<32 | n, with n from 1. Each start,
// resume or forced ending of a session takes a new epoch, so that no number is
// used twice, whatever was lost in a crash.
const epochShift = 32

// MaxEpoch keeps every number below 2^53, where JavaScript can still count.
const MaxEpoch = 1<<(53-epochShift) - 1

// EpochBase returns the number just below the first of an epoch.
func EpochBase(epoch int64) int64 { return epoch << epochShift }

// EpochOf returns the epoch of a number.
func EpochOf(number int64) int64 { return number >> epochShift }

// EntryID returns the id of the entry that a keeper first puts in the event seq.
// It is even. The odd id below it is the Host's, for a notice that the event was lost.
func EntryID(seq int64) int64 { return 2*seq - EpochBase(EpochOf(seq)) }

// OwnTurnID returns the id of the turn that a session's event seq reports. Both sides
// work it out, so that a Node cannot give its turn the id of another.
func OwnTurnID(sessionID string, seq int64) string {
	return fleet.DeriveID("own turn", sessionID, strconv.FormatInt(seq, 10))
}

// Event is what a keeper records: a change to the transcript, or a report.
type Event struct {
	fleet.Event
	Report *Report
	// History is the place of an entry that was said outside Fleet. See [History].
	History int64
}

// Report is news of a session that is not part of its transcript. Zero fields say nothing.
type Report struct {
	Applied    int64           `json:"applied,omitempty"`    // the commands up to this number need not be sent again
	Ready      *Ready          `json:"ready,omitempty"`      // the agent has opened its session
	SetUp      bool            `json:"setUp,omitempty"`      // the start's set-up command is done
	Conversing bool            `json:"conversing,omitempty"` // the agent has begun a conversation, which it can load later
	OwnTurn    bool            `json:"ownTurn,omitempty"`    // the agent began a turn by itself: see [OwnTurnID]
	Controls   *fleet.Controls `json:"controls,omitempty"`
	Picked     int64           `json:"picked,omitempty"` // the agent has answered the pick that was this command
	Awaits     *string         `json:"awaits,omitempty"` // the turn whose [Upload] the keeper waits for; empty once it has it
	Title      string          `json:"title,omitempty"`
	Usage      *fleet.Usage    `json:"usage,omitempty"` // context and cost; tokens come with each turn
	Account    *[]fleet.Meter  `json:"account,omitempty"`
	Seeded     bool            `json:"seeded,omitempty"` // the agent has acted on a prompt that had a Background
	HeldUp     *string         `json:"heldUp,omitempty"` // why the agent must wait; empty once it need not
	Terminal   *fleet.Followed `json:"terminal,omitempty"`
	Exit       *Exit           `json:"exit,omitempty"` // the keeper's last word
}

// Ready describes the agent's side of a session.
type Ready struct {
	AgentSessionID string `json:"agentSessionId"`
	CanResume      bool   `json:"canResume"`
	CanDelete      bool   `json:"canDelete,omitempty"`
	ResumeCommand  string `json:"resumeCommand,omitempty"`
}

// Cause is why a session's agent is gone.
type Cause string

// The causes.
const (
	CauseStopped     Cause = "stopped"      // the Host asked
	CauseNodeStopped Cause = "node_stopped" // its Node was stopped, or stayed away
	CauseNodeLost    Cause = "node_lost"    // its Node came back without it, as after a reboot
	CauseStartFailed Cause = "start_failed" // the agent never opened its session
	CauseFault       Cause = "fault"        // the agent or its keeper died
)

// Exit says why a session's agent is gone.
type Exit struct {
	Cause   Cause  `json:"cause"`
	Message string `json:"message,omitempty"`

	LeftAt time.Time `json:"leftAt,omitzero"` // when its keeper saw the agent gone, if that had opened the conversation
}

// AppendEvent appends the frame of an event to b. Text is carried as it is, outside any JSON.
func AppendEvent(b []byte, e Event) ([]byte, error) {
	start := len(b)
	begin := func(frameType byte) []byte { return binary.BigEndian.AppendUint64(open(b, frameType), uint64(e.Seq)) }
	switch {
	case e.Report != nil:
		report, err := json.Marshal(e.Report)
		if err != nil {
			return b, err
		}
		b = append(begin(typeReport), report...)
	case e.Entry != nil:
		entry := *e.Entry
		entry.Text = ""
		meta, err := json.Marshal(recalled{&entry, e.History})
		if err != nil {
			return b, err
		}
		b = binary.AppendUvarint(begin(typePut), uint64(len(meta)))
		b = append(append(b, meta...), e.Entry.Text...)
	default:
		b = append(binary.AppendUvarint(begin(typeAppend), uint64(e.EntryID)), e.Append...)
	}
	if size := len(b) - start; size > MaxFrame {
		return b[:start], fmt.Errorf("an event of %d bytes is past the limit of %d", size, MaxFrame)
	}
	seal(b[start:])
	return b, nil
}

// Event decodes an event's frame. One of a type that this version does not know is an empty report.
func (f Frame) Event() (Event, error) {
	if !f.IsEvent() {
		return Event{}, ErrDamaged
	}
	e := Event{Event: fleet.Event{Seq: f.Seq()}}
	body := f[headerSize+1+seqSize:]
	switch f[headerSize] {
	case typeAppend:
		id, n := binary.Uvarint(body)
		if n <= 0 {
			return e, ErrDamaged
		}
		e.EntryID, e.Append = int64(id), string(body[n:])
	case typePut:
		size, n := binary.Uvarint(body)
		if n <= 0 || size > uint64(len(body)-n) {
			return e, ErrDamaged
		}
		body, e.Entry = body[n:], new(fleet.Entry)
		meta := recalled{Entry: e.Entry}
		if err := json.Unmarshal(body[:size], &meta); err != nil {
			return e, err
		}
		e.History = meta.History
		e.Entry.Seq, e.Entry.Text = e.Seq, string(body[size:])
	case typeReport:
		e.Report = new(Report)
		return e, json.Unmarshal(body, e.Report)
	default:
		e.Report = new(Report)
	}
	return e, nil
}
