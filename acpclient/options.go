package acpclient

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// Options returns the agent's pickers as it last reported them.
func (s *Session) Options() []Option {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cloneOptions(s.options)
}

// Commands returns the agent's slash commands as it last reported them.
func (s *Session) Commands() []Command {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.commands)
}

// SetOption sets a picker and waits for the agent to answer. The resulting
// [Options] update is delivered first, so OnUpdate must be free to run.
func (s *Session) SetOption(ctx context.Context, id, value string) error {
	want := Setting{id, value}
	if err := s.asking.checkSetting(want); err != nil {
		return err
	}
	if _, err := s.requestSetting(ctx, s.Options(), want).wait(); err != nil {
		return fmt.Errorf("set %s to %q: %w", id, value, s.profile.explain(err))
	}
	return nil
}

func isOlder(options []Option, id string) bool {
	return slices.ContainsFunc(options, func(o Option) bool { return o.ID == id && o.older })
}

func (s *Session) requestSetting(ctx context.Context, options []Option, want Setting) *call {
	if isOlder(options, want.ID) {
		return s.requestOlder(ctx, want)
	}
	request := acp.SetSessionConfigOptionRequest{ValueId: &acp.SetSessionConfigOptionValueId{
		SessionId: s.id,
		ConfigId:  acp.SessionConfigId(want.ID),
		Value:     acp.SessionConfigValueId(want.Value),
	}}
	return s.rpc.request(ctx, acp.AgentMethodSessionSetConfigOption, request, s.optionsReplied)
}

// optionsReplied takes the options out of a reply that may list them.
func (s *Session) optionsReplied(result gjson.Result, _ error) {
	if list := result.Get("configOptions"); list.IsArray() {
		s.optionsChanged(s.withOlder(decodeOptions(list)))
	}
}

func (s *Session) optionsChanged(list []Option) {
	s.mu.Lock()
	s.options = cloneOptions(list)
	s.mu.Unlock()
	if s.asking.drifted(list) {
		s.repin()
	}
	s.deliver(Options{list})
}

// modeChanged follows ACP's older way to report a mode.
func (s *Session) modeChanged(mode string) {
	s.valueChanged(modeID, mode)
	s.repin() // a mode can imply allow-all, which Copilot reports only at the next prompt
}

// modeInText follows a mode that the agent reports as a chunk of its reply, and reports whether chunk was that.
func (s *Session) modeInText(chunk []byte) bool {
	prefix := s.profile.ModePrefix
	if prefix == "" || !bytes.HasPrefix(chunk, []byte(prefix)) {
		return false
	}
	mode := string(chunk[len(prefix):])
	known := slices.ContainsFunc(s.Options(), func(o Option) bool { return o.ID == modeID && o.offers(mode) })
	if known {
		s.modeChanged(mode)
	}
	return known
}

func cloneOptions(list []Option) []Option {
	list = slices.Clone(list)
	for i := range list {
		list[i].Choices = slices.Clone(list[i].Choices)
	}
	return list
}
