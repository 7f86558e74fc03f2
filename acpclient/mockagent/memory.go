package mockagent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// memo is one line of a session's file. Lines are appended as things happen, so a
// killed agent forgets nothing, and the file exists from the first prompt on.
type memo struct {
	Prompt *string         `json:"prompt,omitempty"`
	Cwd    string          `json:"cwd,omitempty"`
	Picks  picks           `json:"picks,omitempty"`
	Usage  *usage          `json:"usage,omitempty"`
	Update json.RawMessage `json:"update,omitempty"`
}

func (s *session) file() string { return filepath.Join(s.agent.opts.StateDir, s.id+".jsonl") }

func (s *session) remember(m memo) error {
	// An agent that has exited remembers no more.
	if err := s.agent.wire.ctx.Err(); err != nil || s.agent.opts.StateDir == "" {
		return err
	}
	// The newline comes first, so that a line torn by a kill spoils only itself.
	line := append([]byte{'\n'}, s.agent.wire.encode(m)...)
	if err := writeFile(s.file(), line, os.O_APPEND); err != nil {
		return fmt.Errorf("remember the session: %w", err)
	}
	return nil
}

// recall restores the session from its file, and returns the updates to replay.
func (s *session) recall() ([]json.RawMessage, error) {
	unknown := rpcError(codeNotFound, "session %q was not found: only one that was prompted can be loaded", s.id)
	if strings.Trim(s.id, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return nil, unknown
	}
	data, err := os.ReadFile(s.file())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unknown
	} else if err != nil {
		return nil, err
	}
	var history []json.RawMessage
	for line := range bytes.Lines(data) {
		var m memo
		if json.Unmarshal(line, &m) != nil {
			continue
		}
		if m.Prompt != nil {
			s.prompts = append(s.prompts, *m.Prompt)
		}
		if m.Picks != nil {
			s.picks = m.Picks
		}
		if m.Usage != nil {
			s.usage = *m.Usage
		}
		if m.Update != nil {
			history = append(history, m.Update)
		}
	}
	return history, nil
}

// writeFile writes to a file opened with os.O_APPEND or os.O_TRUNC, and makes its folder.
func writeFile(path string, data []byte, flag int) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}
