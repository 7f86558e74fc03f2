package acpclient

import "github.com/tidwall/gjson"

// Counting says what the usage in an agent's reply to a prompt counts.
type Counting struct {
	// Span is the zero value if it counts the turn. An agent that sends no usage needs none.
	Span Span `json:"span,omitempty"`
	// InputHasCache says that its input includes what was read from a cache and written to one.
	InputHasCache bool `json:"inputHasCache,omitempty"`
}

// Span is what a count of tokens covers, if not one turn.
type Span string

// The spans of a count.
const (
	SinceStart Span = "sinceStart" // all since the agent started
	LastCall   Span = "lastCall"   // only the turn's last model call, so a turn that used tools has no count
)

// tokensOf returns nil if what the turn used is unknown.
func (s *Session) tokensOf(t *turn, usage gjson.Result) *Tokens {
	counting := s.profile.Counting
	if !usage.IsObject() || counting.Span == LastCall && t.usedTools {
		return nil
	}
	now := Tokens{usage.Get("inputTokens").Int(), usage.Get("outputTokens").Int(), usage.Get("cachedReadTokens").Int()}
	if counting.InputHasCache {
		now.Input = max(now.Input-now.Cached, 0)
	} else {
		now.Input += usage.Get("cachedWriteTokens").Int()
	}
	before := s.in.tokens
	s.in.tokens = now
	// A count that fell has started again from zero.
	if counting.Span != SinceStart || now.Input < before.Input || now.Output < before.Output {
		return &now
	}
	return &Tokens{now.Input - before.Input, now.Output - before.Output, max(now.Cached-before.Cached, 0)}
}
