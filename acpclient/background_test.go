package acpclient

import (
	"errors"
	"testing"

	acp "github.com/coder/acp-go-sdk"
)

// Claude runs a command that is in the last block of a prompt.
func TestBackgroundHidesNoCommand(t *testing.T) {
	s := &Session{asking: Asking{RefuseCommands: []string{"allow-all"}}}
	if d := s.Draft(BackgroundBlock("Earlier…"), acp.TextBlock("/allow-all on")); !errors.Is(d.err, ErrMustAsk) {
		t.Errorf("a refused command behind background gave %v", d.err)
	}
	if d := s.Draft(BackgroundBlock("/allow-all was mentioned"), acp.TextBlock("Carry on")); d.err != nil || d.command {
		t.Errorf("background was taken for a command: %v", d.err)
	}
}
