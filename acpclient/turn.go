package acpclient

import (
	"context"
	"errors"
	"fmt"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// turn is guarded by Session.mu.
type turn struct {
	command    bool // the prompt is a slash command
	cancelled  bool
	modelCalls int // Copilot reports usage before each
	usedTools  bool
	denied     bool // a permission
	ended      chan TurnEnded
}

// Send starts a turn, which ends with one [TurnEnded] update unless Send fails.
// It waits for neither the agent nor OnUpdate. During a turn it fails with [ErrBusy].
func (s *Session) Send(blocks ...acp.ContentBlock) error { return s.SendDraft(s.Draft(blocks...)) }

// SendDraft is [Session.Send] for a draft of this session's.
func (s *Session) SendDraft(d Draft) error {
	_, err := s.send(d)
	return err
}

func (s *Session) send(d Draft) (*turn, error) {
	if d.err != nil {
		return nil, d.err
	}
	// Holding the lock until the prompt is queued keeps a cancel behind it.
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return nil, ErrClosed
	}
	if s.turn != nil {
		return nil, ErrBusy
	}
	t := &turn{command: d.command, ended: make(chan TurnEnded, 1)}
	replaying := s.replay.active.Swap(false)
	c := s.rpc.request(context.Background(), acp.AgentMethodSessionPrompt, d.params, s.promptReplied)
	if c.unsent != nil {
		s.replay.active.Store(replaying)
		return nil, c.unsent
	}
	s.turn = t
	return t, nil
}

// Prompt sends text and waits until the turn has ended and OnUpdate has seen
// that. The error is Send's, the turn's or the context's. When ctx ends, the
// turn is cancelled and Prompt returns at once.
func (s *Session) Prompt(ctx context.Context, text string) (TurnEnded, error) {
	if err := ctx.Err(); err != nil {
		return TurnEnded{}, err
	}
	t, err := s.send(s.Draft(acp.TextBlock(text)))
	if err != nil {
		return TurnEnded{}, err
	}
	select {
	case end := <-t.ended:
		return end, end.Err
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.turn == t {
			_ = s.cancel() // fails only when the session, and so the turn, is ending anyway
		}
		return TurnEnded{Outcome: Cancelled}, ctx.Err()
	}
}

// Cancel asks the agent to stop what it is doing, even outside a turn, and
// waits for neither the agent nor OnUpdate. Permissions and questions that are pending,
// or that come before the turn ends, are answered as cancelled with no
// further update. An agent may ignore all this; [Session.Close] always works.
func (s *Session) Cancel() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cancel()
}

func (s *Session) cancel() error {
	if s.closing {
		return ErrClosed
	}
	if s.turn != nil {
		s.turn.cancelled = true
	}
	s.cancelPending()
	if s.rpc.conn.SendNotification(context.Background(), acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: s.id}) != nil {
		return errNotReading
	}
	return nil
}

func (s *Session) promptReplied(result gjson.Result, err error) {
	end := TurnEnded{Outcome: Failed, StopReason: field(result, "stopReason")}
	s.mu.Lock()
	t := s.turn
	if t.command {
		// A command that the profile does not know may have moved a pinned
		// option, and Copilot would say so only at the next prompt.
		s.repinNow(s.options)
	}
	s.turn = nil
	cause := s.cause
	s.mu.Unlock()

	end.Tokens = s.tokensOf(t, result.Get("usage"))
	switch {
	case cause != nil:
		end.Outcome, end.Err = Interrupted, cause
	case !t.cancelled && t.denied && s.profile.DenyCancels && end.StopReason == string(acp.StopReasonCancelled):
		end.Outcome = Completed
	case t.cancelled, end.StopReason == string(acp.StopReasonCancelled):
		end.Outcome = Cancelled
	case err != nil:
		end.Err = s.profile.explain(err)
	case end.StopReason != string(acp.StopReasonEndTurn):
		end.Err = stoppedEarly(end.StopReason)
	default:
		if end.Err = s.in.suspect.confirm(s.profile, t, end.Tokens); end.Err == nil {
			end.Outcome = Completed
		}
	}
	if end.Outcome == Completed {
		s.lookUpTitle()
	}
	s.endTurn(t, end)
}

func (s *Session) endTurn(t *turn, end TurnEnded) {
	s.in.suspect = nil
	s.in.output.forget()
	s.deliver(end)
	t.ended <- end
}

func stoppedEarly(reason string) error {
	switch acp.StopReason(reason) {
	case acp.StopReasonRefusal:
		return errors.New("the model refused to go on: reword the prompt")
	case acp.StopReasonMaxTokens:
		return errors.New("the reply reached the model's token limit: ask the agent to continue")
	case acp.StopReasonMaxTurnRequests:
		return errors.New("the turn reached the agent's limit of model requests: ask it to continue")
	default:
		return fmt.Errorf("the agent stopped for an unknown reason, %q", shorten(reason, 100))
	}
}

// suspectedError is a chunk that opens with the profile's ErrorPrefix, for as
// long as nothing has followed it.
type suspectedError struct {
	turn *turn
	text string
}

func (s *Session) watchForError(thought bool, chunk []byte) {
	s.in.suspect = nil
	prefix := s.profile.ErrorPrefix
	if thought || prefix == "" || len(chunk) <= len(prefix) || string(chunk[:len(prefix)]) != prefix {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.in.suspect = &suspectedError{s.turn, shorten(string(chunk[len(prefix):]), maxErrorText)}
}

// duringTurn updates the running turn, if there is one.
func (s *Session) duringTurn(update func(*turn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turn != nil {
		update(s.turn)
	}
}

// confirm returns the error that ended t, if one did. Tokens are counted only
// for model calls that succeed, so if the turn's only call has some, the words
// were the model's own.
func (e *suspectedError) confirm(p Profile, t *turn, tokens *Tokens) error {
	modelsOwn := t.modelCalls == 1 && !t.usedTools && tokens != nil && tokens.Output > 0
	if e == nil || e.turn != t || modelsOwn {
		return nil
	}
	if p.readsSignedOut(e.text) {
		return p.signedOut(p.masked(e.text))
	}
	return errors.New("the model request failed: " + p.masked(e.text))
}
