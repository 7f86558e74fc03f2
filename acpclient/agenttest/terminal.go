package agenttest

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// Terminal writes the files that Copilot keeps while a session is open in a terminal, for tests that need no real one.
type Terminal struct {
	// Now is the time of the last event. Each event is a second later.
	Now time.Time

	t    testing.TB
	path string
	hold *flock.Flock
}

// OpenTerminal opens the session id of the folder dir, under the folder that COPILOT_HOME would name.
func OpenTerminal(t testing.TB, home, id, dir string) *Terminal {
	t.Helper()
	folder := filepath.Join(home, "session-state", id)
	inUse := filepath.Join(folder, fmt.Sprint("inuse.", os.Getpid()))
	term := &Terminal{Now: time.Now(), t: t, path: filepath.Join(folder, "events.jsonl"), hold: flock.New(inUse + ".hold")}
	term.check(os.MkdirAll(folder, 0o700))
	term.check(term.hold.Lock())
	t.Cleanup(term.Kill)
	term.check(os.WriteFile(inUse+".lock", nil, 0o600))
	term.Event("session.start", fmt.Sprintf(`{"context":{"cwd":%q}}`, dir))
	return term
}

func (term *Terminal) check(err error) {
	term.t.Helper()
	if err != nil {
		term.t.Fatal(err)
	}
}

// Line returns the next event's line, with data as its JSON, and writes nothing.
func (term *Terminal) Line(kind, data string) string {
	term.Now = term.Now.Add(time.Second)
	return fmt.Sprintf(`{"type":%q,"data":%s,"id":%q,"timestamp":%q}`+"\n", kind, data, rand.Text(), term.Now.UTC().Format(time.RFC3339Nano))
}

// Event appends an event.
func (term *Terminal) Event(kind, data string) { term.Append(term.Line(kind, data)) }

// Append appends any text to the session's events.
func (term *Terminal) Append(text string) {
	file, err := os.OpenFile(term.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	term.check(err)
	defer file.Close()
	_, err = file.WriteString(text)
	term.check(err)
}

// Text returns the session's events.
func (term *Terminal) Text() string {
	text, err := os.ReadFile(term.path)
	term.check(err)
	return string(text)
}

// Replace puts another file in the place of the session's events.
func (term *Terminal) Replace(text string) {
	term.check(os.WriteFile(term.path+".new", []byte(text), 0o600))
	term.check(os.Rename(term.path+".new", term.path))
}

// Kill lets go of the session, and leaves its lock files behind.
func (term *Terminal) Kill() { term.check(term.hold.Close()) }
