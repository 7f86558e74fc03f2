package acpclient

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	acp "github.com/coder/acp-go-sdk"
)

// Asking lists what keeps an agent asking before it acts. What it refuses fails
// with [ErrMustAsk].
type Asking struct {
	// Set holds options that are pinned. They are set after every start and
	// again whenever they may have moved. An agent that will not take them is ended.
	Set []Setting `json:"set,omitempty"`
	// Modes, if set, holds the only modes that the agent may be in. From any other it is put back in the first.
	Modes []string `json:"modes,omitempty"`
	// Args follow the profile's command.
	Args []string `json:"args,omitempty"`
	// DefaultArgs follow it too, each list unless the command mentions its key.
	DefaultArgs map[string][]string `json:"defaultArgs,omitempty"`
	// JSONEnv holds JSON objects by the name of a variable. Each is merged into what the variable holds.
	JSONEnv map[string]string `json:"jsonEnv,omitempty"`
	File    TempFile          `json:"file,omitzero"`
	// Meta is the _meta of the request that opens a session.
	Meta acp.Meta `json:"meta,omitempty"`
	// RefuseValues holds values that [Session.SetOption] refuses. An option that takes one by itself is set to its first other choice.
	RefuseValues []Setting `json:"refuseValues,omitempty"`
	// RefuseCommands holds slash commands, without the slash, that [Session.Send] refuses.
	RefuseCommands []string `json:"refuseCommands,omitempty"`
	// RefuseArgs holds flags that [Start] refuses in the profile's command.
	RefuseArgs []string `json:"refuseArgs,omitempty"`
	// DropEnv names variables that the agent does not get.
	DropEnv   []string  `json:"dropEnv,omitempty"`
	Untrusted Untrusted `json:"untrusted,omitzero"`

	// What Untrusted adds in one folder: variables, and what a person is told of it.
	env    []string
	notice string
}

// Setting is a value of an [Option].
type Setting struct {
	ID    string `json:"id"`
	Value string `json:"value"`
}

func refusal(what string) error {
	return fmt.Errorf("%w, so %s is refused: start a session that allows everything instead", ErrMustAsk, what)
}

func (a Asking) checkArgs(command []string) error {
	for _, arg := range command {
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains(a.RefuseArgs, flag) {
			return fmt.Errorf("%w: take %s out of the agent's arguments, or start a session that allows everything", ErrMustAsk, flag)
		}
	}
	return nil
}

func (a Asking) checkSetting(want Setting) error {
	moves := func(pin Setting) bool { return pin.ID == want.ID && pin != want }
	if slices.ContainsFunc(a.Set, moves) || a.refuses(want) {
		return refusal(fmt.Sprintf("%s %q", want.ID, want.Value))
	}
	return nil
}

func (a Asking) refuses(s Setting) bool {
	return slices.Contains(a.RefuseValues, s) || s.ID == modeID && len(a.Modes) > 0 && !slices.Contains(a.Modes, s.Value)
}

func (a Asking) filterEnv(env []string) []string {
	return slices.DeleteFunc(env, func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return containsFold(a.DropEnv, key) // Windows ignores the case of names
	})
}

// retreats returns the settings that take options off the refused values that they have.
func (a Asking) retreats(options []Option) (settings []Setting) {
	for _, o := range options {
		refused := func(value string) bool { return a.refuses(Setting{o.ID, value}) }
		switch i := slices.IndexFunc(o.Choices, func(c Choice) bool { return !refused(c.Value) }); {
		case !refused(o.Value):
		case o.ID == modeID && len(a.Modes) > 0:
			settings = append(settings, Setting{o.ID, a.Modes[0]})
		case i >= 0:
			settings = append(settings, Setting{o.ID, o.Choices[i].Value})
		}
	}
	return settings
}

// drifted reports whether options show a pinned one at another value, or any at a refused one.
func (a Asking) drifted(options []Option) bool {
	return len(a.retreats(options)) > 0 || slices.ContainsFunc(options, func(o Option) bool {
		return slices.ContainsFunc(a.Set, func(pin Setting) bool { return pin.ID == o.ID && pin.Value != o.Value })
	})
}

func containsFold(list []string, s string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, s) })
}

// Confine makes [Session.Send] refuse the profile's FolderCommands from now on. It is not a sandbox.
func (s *Session) Confine() { s.confined.Store(true) }

func (s *Session) checkCommand(name string) error {
	switch {
	case containsFold(s.asking.RefuseCommands, name):
		return refusal("/" + name)
	case s.confined.Load() && containsFold(s.profile.FolderCommands, name):
		return fmt.Errorf("this session must stay in its folder, so /%s is refused: start a session in the other folder instead", name)
	}
	return nil
}

// slashCommand returns the command that a prompt opens with, if any.
func slashCommand(blocks []acp.ContentBlock) (name string, ok bool) {
	// JavaScript, which most agents are written in, takes a byte order mark for a space.
	space := func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' }
	for _, block := range blocks {
		if block.Text == nil || isBackground(block.Text) {
			continue
		}
		for word := range strings.FieldsFuncSeq(block.Text.Text, space) {
			return strings.CutPrefix(word, "/")
		}
	}
	return "", false
}

// pin queues the requests that set the pinned options, and returns a function
// that waits for the agent to confirm them.
func (s *Session) pin(ctx context.Context, options []Option) (confirm func() error) {
	// A refused mode goes first: while it lasts, Copilot turns allow-all on again at each prompt.
	pins := append(s.asking.retreats(options), s.asking.Set...)
	calls := make([]*call, len(pins))
	for i, pin := range pins {
		calls[i] = s.requestSetting(ctx, options, pin)
	}
	return func() error {
		for i, pin := range pins {
			reply, err := calls[i].wait()
			if err != nil {
				return fmt.Errorf("%w, but %s could not be set to %q: %w", ErrMustAsk, pin.ID, pin.Value, s.profile.explain(err))
			}
			taken := func(o Option) bool { return o.ID == pin.ID && o.Value == pin.Value }
			if !isOlder(options, pin.ID) && !slices.ContainsFunc(decodeOptions(reply.Get("configOptions")), taken) {
				return fmt.Errorf("%w, but %s would not set %s to %q: check its settings", ErrMustAsk, s.profile.Name, pin.ID, pin.Value)
			}
		}
		return nil
	}
}

// loosen puts a session that allows everything in the first of the profile's AllowAllModes that is on offer.
func (s *Session) loosen(ctx context.Context) {
	for _, mode := range s.profile.AllowAllModes {
		offered := func(o Option) bool { return o.ID == modeID && o.offers(mode) }
		if slices.ContainsFunc(s.Options(), offered) && s.SetOption(ctx, modeID, mode) == nil {
			return
		}
	}
}

// repin sets the pinned options again, ahead of any later prompt, and ends the
// session if the agent does not comply.
func (s *Session) repin() {
	if s.started.Load() && s.repinning.CompareAndSwap(false, true) {
		s.repinNow(s.Options())
	}
}

// repinNow is repin even if one is under way, which cannot undo what came after it.
func (s *Session) repinNow(options []Option) {
	confirm := s.pin(context.Background(), options)
	go func() {
		err := confirm()
		s.repinning.Store(false)
		switch {
		case errors.Is(err, ErrClosed): // the agent's own exit says more
		case err != nil:
			s.stop(err)
		case s.asking.drifted(s.Options()): // it moved again meanwhile
			s.repin()
		}
	}()
}
