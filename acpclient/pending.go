package acpclient

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// So many permissions and questions can wait at once.
const maxPending = 100

// pending is a request of the agent's that waits for a person: a permission or a question.
type pending struct {
	session   *Session
	id        gjson.Result
	cancelled any    // the reply if nobody is to answer it
	withdrawn Update // delivered if the agent takes it back
}

func (s *Session) newPending(id gjson.Result, cancelled any, withdrawn Update) pending {
	return pending{s, gjson.Parse(strings.Clone(id.Raw)), cancelled, withdrawn}
}

// hold delivers a request, which then waits, or answers it at once if its turn was cancelled.
// It reports false, and does neither, if too many wait or there is nobody to ask.
func (p *pending) hold(request Update) bool {
	s := p.session
	s.mu.Lock()
	cancelled := s.closing || s.turn != nil && s.turn.cancelled
	ask := !cancelled && len(s.pending) < maxPending && s.onUpdate != nil
	if ask {
		s.pending = append(s.pending, p)
	}
	s.mu.Unlock()

	if ask {
		s.deliver(request)
	} else if cancelled {
		s.rpc.respond(p.id.Raw, p.cancelled, nil)
	}
	return ask || cancelled
}

// reply answers the request, and reports whether it was still waiting.
func (p *pending) reply(result any) bool {
	s := p.session
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.pending, p)
	if i < 0 {
		return false
	}
	s.pending = slices.Delete(s.pending, i, i+1)
	return s.rpc.respond(p.id.Raw, result, nil)
}

// cancelPending needs s.mu.
func (s *Session) cancelPending() {
	for _, p := range s.pending {
		s.rpc.respond(p.id.Raw, p.cancelled, nil)
	}
	s.pending = nil
}

func (s *Session) handleWithdrawal(id gjson.Result) {
	var withdrawn *pending
	s.mu.Lock()
	for _, p := range s.pending {
		if p.id.Type == id.Type && p.id.String() == id.String() {
			withdrawn = p
		}
	}
	s.mu.Unlock()
	if withdrawn != nil && withdrawn.reply(withdrawn.cancelled) {
		s.deliver(withdrawn.withdrawn)
	}
}
