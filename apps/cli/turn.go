package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"reflect"
	"sync"
	"syscall"

	"github.com/agentfleet/agentfleet/apps/cli/internal/render"
	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// Output waits behind an approval or a question on the terminal, so as not to push it out of sight, up to this many bytes.
const maxHeld = 4 << 20

var errSecondInterrupt = signalled(os.Interrupt)

// turn shows one turn as it happens, asks about its approvals and questions, and sees to the session afterwards.
type turn struct {
	feed
	asker *asker
	id    string
	keep  bool

	abort       context.CancelCauseFunc
	interrupted chan struct{}   // closed by the first Ctrl-C
	insistent   context.Context // ended by a Ctrl-C while the session is being stopped
	later       chan func()     // what background requests have to say, to be run by the loop

	held      []fleet.Event
	heldBytes int
	rechecked bool // the Host has said that the turn is over, and its end is being looked for
	queueHeld bool
	outcome   fleet.Outcome
	reason    string
}

// newTurn takes over the signals, from before there is any work that they could strand.
// The context that it returns ends when the turn is no longer to be watched.
func (a *app) newTurn(ctx context.Context, keep, verbose bool) (_ *turn, _ context.Context, release func()) {
	t := &turn{keep: keep, interrupted: make(chan struct{}), later: make(chan func())}
	t.feed = feed{app: a, printer: &render.Printer{Messages: a.Out, Details: a.Err, Verbose: verbose}}
	t.status = func(style term.Style, format string, args ...any) {
		t.asker.aside(func() { a.status(style, format, args...) })
	}
	t.asker = newAsker(a, t.decide, t.answer)
	insistent, giveUp := context.WithCancel(ctx)
	t.insistent = insistent
	ctx, t.abort = context.WithCancelCause(ctx)
	cancelling := false
	a.onSignal.Store(new(func(signal os.Signal) {
		switch {
		case signal != os.Interrupt: // these often come twice, so they never cut the stop short
			t.abort(signalled(signal))
		case ctx.Err() != nil:
			giveUp()
		case cancelling:
			t.abort(errSecondInterrupt)
		default:
			cancelling = true
			close(t.interrupted)
			return
		}
		a.Hurry()
	}))
	return t, ctx, func() {
		a.onSignal.Store(nil)
		t.abort(nil)
		giveUp()
	}
}

// follow watches a turn to its end, and returns its outcome as an error. An empty id means the session's first turn.
func (t *turn) follow(ctx context.Context, session fleet.Session, id string, after int64) error {
	a := t.app
	t.id, t.session = id, session
	go t.cancelOnInterrupt(ctx, session.ID, id)
	go func() {
		if term.AwaitClosed(ctx, a.Stdout) {
			t.abort(signalled(syscall.SIGPIPE))
		}
	}()
	err := t.watch(ctx, session, after)
	t.blameSetup(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if t.abort(nil); errors.Is(err, errSecondInterrupt) {
		a.Err.Echoed()
	}
	t.asker.close()

	// The stop comes before any more output, which may block.
	stop := !t.keep || errors.Is(err, errSecondInterrupt)
	var stopErr error
	if stop {
		stopErr = t.stop()
	} else if a.json && err == nil {
		_ = t.refresh(t.insistent) // the session's change follows the turn's end
	}
	t.release()
	a.Out.EndLine()
	switch {
	case stopErr != nil:
		a.status(term.Red, "Could not stop the session (%v). Stop it with: %s", stopErr, a.hint("stop", short(session.ID)))
	case stop && t.session.Stopping:
		a.status(term.Yellow, "The Node has not confirmed the stop. The session ends as soon as it is reached.")
	case stop && err != nil:
		a.status(term.Dim, "Stopped the session.")
	case !stop && err != nil:
		a.status(term.Dim, "The turn carries on. Watch it with: %s", a.hint("logs", "-f", short(session.ID)))
	}
	if err != nil {
		return err
	}
	if a.json {
		a.emit(line{Type: "result", Session: &t.session, TurnID: t.id, Outcome: t.outcome, Error: t.reason})
	}
	return cmp.Or(t.result(), a.flush(), stopErr)
}

func (t *turn) result() error {
	if t.outcome == fleet.Completed {
		return nil
	}
	f := &failure{exitFailed, fleet.Code(t.outcome), "the turn failed"}
	switch t.outcome {
	case fleet.Cancelled:
		f.exit, f.message = exitCancelled, "the turn was cancelled"
	case fleet.Interrupted:
		f.exit, f.message = exitInterrupted, "the turn was interrupted"
	}
	if t.reason != "" {
		f.message += ": " + t.reason
	}
	return f
}

func (t *turn) watch(ctx context.Context, session fleet.Session, after int64) error {
	if _, err := persist(ctx, func(context.Context) (any, error) { return nil, t.start(ctx, session, after) }); err != nil {
		return err
	}
	interrupted := t.interrupted
	for t.outcome == "" {
		if err := t.app.flush(); err != nil {
			return err
		}
		select {
		case frame := <-t.frames:
			if err := t.handle(ctx, frame); err != nil {
				return err
			}
		case reply := <-t.asker.replies:
			t.asker.take(ctx, reply)
		case <-t.asker.expired:
			t.asker.expire()
		case <-interrupted:
			interrupted = nil
			t.app.Err.Echoed()
			t.asker.close()
			t.release()
			t.status(term.Yellow, "Cancelling the turn. Ctrl-C again stops the session.")
		case say := <-t.later:
			say()
		case <-ctx.Done():
			return ctx.Err()
		}
		if t.heldBytes > maxHeld {
			t.asker.postpone()
		}
		if !t.asker.onTerminal() {
			t.release()
		}
		if t.live && t.outcome == "" {
			t.asker.askNext(ctx, t.session.LocalPath)
		}
	}
	return nil
}

func (t *turn) handle(ctx context.Context, frame arrival) error {
	events, err := t.take(ctx, frame)
	for _, event := range events {
		t.show(event)
	}
	if err != nil {
		return err
	}
	if approval, ok := changed[fleet.Approval](frame, fleet.ResourceApproval); ok && !approval.Open() {
		t.asker.settle(approval.ID)
	}
	if question, ok := changed[fleet.Question](frame, fleet.ResourceQuestion); ok && !question.Open() {
		t.asker.settle(question.ID)
	}
	if now, ok := changed[fleet.Turn](frame, fleet.ResourceTurn); ok && now.ID == t.id {
		t.neverRan(now)
	}
	if t.session.QueueHeld && !t.queueHeld && t.session.TurnID != t.id && t.outcome == "" {
		t.status(term.Yellow, "A cancel holds the queue. Let it run with: %s", t.app.hint("queue", "release", short(t.session.ID)))
	}
	t.queueHeld = t.session.QueueHeld
	if frame.Type == fleet.FrameSubscribed && t.outcome == "" {
		return unlessOutage(t.recheck(ctx))
	}
	return nil
}

// recheck learns what changed while there was no stream, and left no event.
func (t *turn) recheck(ctx context.Context) error {
	if err := t.refresh(ctx); err != nil || t.id == "" {
		return err
	}
	now, err := t.app.host.Turn(ctx, t.session.ID, t.id)
	if err != nil {
		return err
	}
	t.asker.recheck(ctx)
	switch {
	case t.neverRan(now), now.Status == fleet.TurnQueued, now.Status == fleet.TurnRunning:
	case t.rechecked: // a Host that went back in time may have ended it below the cursor
		t.outcome, t.reason = fleet.Outcome(now.Status), now.Error
	default:
		t.rechecked = true
		return t.catchUp(ctx)
	}
	return nil
}

// neverRan ends a turn that left the queue some other way than to the agent.
func (t *turn) neverRan(now fleet.Turn) bool {
	switch now.Status {
	case fleet.TurnWithdrawn:
		t.outcome, t.reason = fleet.Cancelled, "its prompt was withdrawn from the queue"
	case fleet.TurnUndelivered:
		t.outcome = fleet.Interrupted
		t.reason = "the session ended before its prompt was delivered; send it with `" + t.app.hint("queue", "release", short(now.SessionID), short(now.ID)) + "`"
	default:
		return false
	}
	return true
}

func (t *turn) show(event fleet.Event) {
	e := event.Entry
	if e != nil {
		t.id = cmp.Or(t.id, e.TurnID)
		if e.TurnID != "" && e.TurnID != t.id {
			if e.Approval != nil && e.Approval.Open() && t.outcome == "" {
				t.status(term.Yellow, "The turn ahead waits for an approval: see `%s`.", t.app.hint("approvals"))
			}
			if e.Question != nil && e.Question.Open() && t.outcome == "" {
				t.status(term.Yellow, "The turn ahead waits for an answer: see `%s`.", t.app.hint("questions"))
			}
			return
		}
		if e.Approval != nil {
			t.asker.trackApproval(*e.Approval)
		}
		if e.Question != nil {
			t.asker.trackQuestion(*e.Question)
		}
		if e.Kind == fleet.KindTurn {
			t.outcome, t.reason = e.Outcome, e.Error
		}
	}
	if t.app.json {
		if e != nil {
			t.printer.Skip(*e)
		}
		if t.printer.Knows(entryID(event)) { // or else it adds to another turn's entry
			t.print(event)
		}
		return
	}
	t.held, t.heldBytes = append(t.held, event), t.heldBytes+event.Size()
}

// release prints the events that are waiting.
func (t *turn) release() {
	for _, event := range t.held {
		t.print(event)
	}
	t.held, t.heldBytes = nil, 0
}

// inBackground makes a request without holding up the stream, and says if it fails.
func (t *turn) inBackground(ctx context.Context, what string, request func(context.Context) (any, error)) {
	if _, err := persist(ctx, request); err != nil {
		select {
		case t.later <- func() { t.status(term.Red, "%s: %v", what, err) }:
		case <-ctx.Done():
		}
	}
}

func (t *turn) decide(ctx context.Context, id string, req fleet.DecisionRequest) {
	go t.inBackground(ctx, "Your answer did not count", func(ctx context.Context) (any, error) {
		approval, err := t.app.host.Decide(ctx, id, req)
		if errors.Is(err, fleet.ErrAlreadyDecided) { // perhaps by an earlier try whose reply was lost
			if now, _ := t.app.host.Approval(ctx, id); now.Decision == req.Decision && now.Status != fleet.Expired {
				return now, nil
			}
		}
		return approval, err
	})
}

func (t *turn) answer(ctx context.Context, id string, req fleet.AnswerRequest) {
	go t.inBackground(ctx, "Your answer did not count", func(ctx context.Context) (any, error) {
		question, err := t.app.host.Answer(ctx, id, req)
		if errors.Is(err, fleet.ErrAlreadyDecided) { // perhaps by an earlier try whose reply was lost
			now, _ := t.app.host.Question(ctx, id)
			mine, _ := now.Accept(req)
			if a := now.Answer; a != nil && (now.Heeded() || now.Status == fleet.QuestionPending) && reflect.DeepEqual(*a, mine) {
				return now, nil
			}
		}
		return question, err
	})
}

// cancelOnInterrupt runs apart from the loop, which a stalled reader of the output can block.
func (t *turn) cancelOnInterrupt(ctx context.Context, sessionID, id string) {
	select {
	case <-t.interrupted:
		t.inBackground(ctx, "Could not cancel", func(ctx context.Context) (any, error) {
			return t.app.host.Cancel(ctx, sessionID, fleet.CancelRequest{TurnID: id})
		})
	case <-ctx.Done():
	}
}

func (t *turn) stop() error {
	ctx, cancel := context.WithTimeout(t.insistent, outageWait)
	defer cancel()
	warn := sync.OnceFunc(func() {
		t.app.status(term.Yellow, "Waiting up to %s for the Host, to stop the session. Ctrl-C gives up.", outageWait)
		_ = t.app.Flush()
	})
	session, err := persist(ctx, func(ctx context.Context) (fleet.Session, error) {
		session, err := t.app.host.Stop(ctx, t.session.ID)
		if unreachable(err) {
			warn()
		}
		return session, err
	})
	if err == nil {
		t.session = session
	} else if errors.Is(err, fleet.ErrNotFound) {
		return nil
	}
	return err
}
