package host

import (
	"slices"
	"time"

	"github.com/agentfleet/agentfleet/fleet/wire"
)

// How long a stop, cancel or deny waits to be stored before it is sent all the same.
const recordWait = 500 * time.Millisecond

// outgoing is how far a session's commands have been sent on one stream.
type outgoing struct {
	sent, rushed int64
	patience     <-chan time.Time // set while a harmless command waits for the disk
	overdue      bool             // it has run out
}

// due returns the commands to send now. Call it with the session's lock.
func (o *outgoing) due(s *session) (messages []wire.Message) {
	// Were the Host to die between sending a command and storing it, nothing would say who gave it.
	// So even a harmless one waits for a disk that works, and those that it is meant to stop wait with it.
	unstored := func(c wire.Command) bool { return c.Harmless() && c.Number > max(o.rushed, s.saved.command) }
	if slices.ContainsFunc(s.Commands, unstored) && !o.overdue && !s.host.commits.failing.Load() {
		if o.patience == nil {
			o.patience = time.After(recordWait)
		}
		return nil
	}
	o.patience, o.overdue = nil, false

	// It goes ahead of them with no number, and comes again in its turn.
	for _, c := range s.Commands {
		if c.Harmless() && c.Number > o.rushed {
			o.rushed, c.Number = c.Number, 0
			messages = append(messages, wire.Message{Command: &c})
		}
	}
	for _, c := range s.Commands {
		if c.Start == nil && c.Number > o.sent && c.Number <= s.saved.command {
			o.sent = c.Number
			messages = append(messages, wire.Message{Command: &c})
		}
	}
	return messages
}
