package terminal

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/agentfleet/agentfleet/fleet"
)

// patience is how long a viewer may hold up a program before it is skipped.
const patience = 2 * time.Second

// viewer is one connection to a terminal. Its fields are under the terminal's lock.
type viewer struct {
	size     fleet.TerminalSize
	queue    []fleet.TerminalFrame
	queued   int  // bytes
	inFlight int  // sent and not acknowledged
	drawing  int  // of those two, what belongs to a redraw, which holds up nobody
	skipped  bool // it has missed output, and needs a redraw
	gone     bool
}

func (v *viewer) full() bool {
	return !v.skipped && v.queued+v.inFlight-v.drawing >= fleet.TerminalWindow
}

func (v *viewer) push(f fleet.TerminalFrame) {
	if v.skipped || f.Type == fleet.TerminalData && len(f.Data) == 0 {
		return
	}
	v.queued += len(f.Data)
	var earlier []byte
	if last := len(v.queue) - 1; last >= 0 && v.queue[last].Type == f.Type {
		earlier, v.queue = v.queue[last].Data, v.queue[:last]
	}
	f.Data = append(earlier, f.Data...)
	v.queue = append(v.queue, f)
}

// awaitViewers paces the program by its slowest viewer, and skips those that take too long. The lock is held.
func (t *terminal) awaitViewers() {
	room := func() bool { return t.closing || t.going || !slices.ContainsFunc(t.viewers, (*viewer).full) }
	if !room() {
		t.program.hold(true)
		t.await(context.Background(), patience, room)
		t.program.hold(false)
	}
	for _, v := range t.viewers {
		v.skipped = v.skipped || v.full()
	}
}

func (t *terminal) redraw(v *viewer) {
	v.skipped, v.queue, v.queued = false, nil, 0
	v.push(fleet.TerminalFrame{Type: fleet.TerminalReset, TerminalSize: t.size()})
	v.push(fleet.TerminalFrame{Type: fleet.TerminalData, Data: t.screen.Draw()})
	v.push(fleet.TerminalFrame{Type: fleet.TerminalLive})
	v.drawing = v.queued + v.inFlight
}

func (t *terminal) sendEnd(v *viewer) {
	if v.skipped {
		t.redraw(v)
	}
	v.push(fleet.TerminalFrame{Type: fleet.TerminalExit, ExitCode: t.info.ExitCode})
}

// fit gives the terminal the size of a viewer that has attached, resized or typed. The lock is held.
func (t *terminal) fit(v *viewer) {
	if v.size.Cols > 0 && !t.info.Ended {
		t.sizer = v
		t.resized(v.size)
		t.program.resize(v.size)
	}
}

// Viewer is a place among a terminal's viewers.
type Viewer struct {
	terminal *terminal
	viewer   *viewer
}

// Attach adds a viewer, which must then be served.
func (m *Manager) Attach(id string, size fleet.TerminalSize) (Viewer, error) {
	t, err := m.find(id)
	if err != nil {
		return Viewer{}, err
	}
	v := &viewer{size: size.Bounded()}
	t.change(func() {
		if len(t.viewers) >= fleet.MaxTerminalViewers {
			err = fleet.Errorf(fleet.ErrConflict, "the terminal has %d viewers, which is the most there can be; close it somewhere else", len(t.viewers))
			return
		}
		t.fit(v)
		t.viewers = append(t.viewers, v)
		if t.redraw(v); t.info.Ended && !t.going {
			if t.sendEnd(v); !t.failedToStart() {
				t.unlist()
			}
		}
	})
	return Viewer{t, v}, err
}

// Serve joins a viewer to its connection, which it closes, until that fails or ctx ends.
func (a Viewer) Serve(ctx context.Context, conn fleet.TerminalConn) {
	t, v := a.terminal, a.viewer
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { conn.Close() })
	var sender sync.WaitGroup
	sender.Go(func() {
		defer cancel()
		t.send(v, conn)
	})
	for {
		f, err := conn.Receive()
		if err != nil || t.obey(ctx, v, f) != nil {
			break
		}
	}
	cancel()
	t.change(func() { t.detach(v) })
	sender.Wait()
}

func (t *terminal) detach(v *viewer) {
	v.gone, t.viewers = true, slices.DeleteFunc(t.viewers, func(other *viewer) bool { return other == v })
	if t.sizer != v || t.info.Ended {
		return
	}
	for _, other := range slices.Backward(t.viewers) {
		if t.fit(other); t.sizer == other {
			return
		}
	}
	t.sizer = nil
	t.program.resize(fleet.TerminalSize{})
}

func (t *terminal) send(v *viewer, conn fleet.TerminalConn) {
	for {
		t.mu.Lock()
		for len(v.queue) == 0 && !v.gone {
			t.wake.Wait()
		}
		frames := v.queue
		v.queue, v.queued, v.inFlight = nil, 0, v.inFlight+v.queued
		t.mu.Unlock()
		if len(frames) == 0 {
			return
		}
		for _, f := range frames {
			if conn.Send(f) != nil {
				return
			}
		}
	}
}

var errNotReading = errors.New("the program is not reading its input")

func (t *terminal) obey(ctx context.Context, v *viewer, f fleet.TerminalFrame) (err error) {
	t.change(func() {
		switch f.Type {
		case fleet.TerminalAck:
			n := min(max(f.Bytes, 0), v.inFlight)
			v.inFlight, v.drawing = v.inFlight-n, max(v.drawing-n, 0)
			if v.skipped && v.inFlight <= fleet.TerminalWindow/2 {
				t.redraw(v)
			}
		case fleet.TerminalResize:
			v.size = f.Bounded()
			t.fit(v)
		case fleet.TerminalData:
			if !t.await(ctx, inputWait, func() bool { return len(t.input) < maxInput || t.info.Ended }) {
				err = errNotReading
			} else if !t.info.Ended {
				if t.sizer != v {
					t.fit(v)
				}
				t.noteInput(f.Data)
				t.input, t.typed = append(t.input, f.Data...), true
			}
		}
	})
	return err
}
