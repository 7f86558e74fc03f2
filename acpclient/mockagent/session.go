package mockagent

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	acp "github.com/coder/acp-go-sdk"
)

// session is one conversation.
type session struct {
	agent   *agent
	id, cwd string
	// These belong to the agent's goroutine.
	prompts []string
	turns   []*turn

	mu    sync.Mutex
	picks picks // replaced, never changed, once the session is open
	usage usage
}

// usage counts made-up tokens: in and out over the whole session, and those in
// the context window now.
type usage struct{ In, Out, Context int64 }

const contextSize = 200_000

func (s *session) prompt(ctx context.Context, id json.RawMessage, blocks []acp.ContentBlock) error {
	background, blocks := cutBackground(blocks)
	text, attached := readPrompt(blocks)
	play, err := interpret(text, s.agent.opts.Stories)
	if err != nil {
		return err
	}
	picks, _ := s.state()
	user := s.agent.wire.encode(acp.UpdateUserMessageText(text))
	if err := s.remember(memo{Prompt: &text, Cwd: s.cwd, Picks: picks, Update: user}); err != nil {
		return err
	}

	s.turns = slices.DeleteFunc(s.turns, (*turn).isFinished)
	var overtaken []*turn
	for _, earlier := range s.turns {
		if !earlier.answered.Load() {
			earlier.cancel()
			overtaken = append(overtaken, earlier)
		}
	}
	t := &turn{
		session:  s,
		request:  id,
		prompt:   text,
		attached: attached,
		preface:  background,
		earlier:  slices.Clip(s.prompts),
		pace:     s.agent.opts.Pace,
		onCancel: acp.StopReasonCancelled,
		finished: make(chan struct{}),
	}
	t.ctx, t.cancel = context.WithCancel(ctx)
	s.turns = append(s.turns, t)
	s.prompts = append(s.prompts, text)
	s.agent.work.Go(func() {
		for _, earlier := range overtaken {
			<-earlier.finished
		}
		t.run(play)
	})
	return nil
}

// interpret decides what a prompt asks for.
func interpret(prompt string, stories map[string]string) (action, error) {
	prompt = strings.TrimSpace(prompt)
	if prompt == "" {
		return sayAttached, nil
	}
	if script, ok := strings.CutPrefix(prompt, "mock:"); ok {
		return parseScript(script)
	}
	if story, ok := stories[prompt]; ok {
		return parseStory(story)
	}
	if asksForHandover(prompt) {
		return sayHandover, nil
	}
	if _, rest, ok := strings.Cut(prompt, "```mock\n"); ok {
		script, _, _ := strings.Cut(rest, "\n```")
		return parseScript(script)
	}
	if command := findCommand(prompt); command != nil {
		return command, nil
	}
	return playStory, nil
}

func (s *session) cancel() {
	for _, t := range s.turns {
		t.cancel()
	}
}

func (s *session) state() (picks, usage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.picks, s.usage
}

// pick sets one picker and returns them all.
func (s *session) pick(id, value string) (picks, error) {
	now, _ := s.state()
	if err := now.check(id, value); err != nil {
		return nil, err
	}
	now = maps.Clone(now)
	now[id] = value
	if len(s.prompts) > 0 {
		if err := s.remember(memo{Picks: now}); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.picks = now
	return now, nil
}

// spend adds to the usage, and returns the totals.
func (s *session) spend(more usage) usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usage.In += more.In
	s.usage.Out += more.Out
	s.usage.Context = min(s.usage.Context+more.Context, contextSize)
	return s.usage
}

// notify sends an update that is not part of the history.
func (s *session) notify(update any) {
	s.agent.wire.write(slices.Concat([]byte(s.updateHead()), s.agent.wire.encode(update), []byte(updateTail)))
}

// updateHead and updateTail enclose an update. A session's id needs no escaping.
func (s *session) updateHead() string {
	return `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"` + s.id + `","update":`
}

const updateTail = "}}\n"

// path resolves a script's path against the session's folder.
func (s *session) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.cwd, name)
}
