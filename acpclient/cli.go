package acpclient

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/agentfleet/agentfleet/acpclient/proc"
)

// CLI returns the command that opens the agent's own command line: on a new
// session, or on the one with the given id. Its error wraps [ErrNotFound].
func (p Profile) CLI(id string) ([]string, error) {
	if strings.TrimSpace(p.Terminal.Resume) == "" || id != "" && !plainID(id) {
		return nil, fmt.Errorf("%w: no command is known that opens %s in a terminal", ErrNotFound, p.Name)
	}
	command := strings.Fields(p.Terminal.Resume + id)
	if id == "" {
		command = command[:1]
	}
	// Where one program is both, the owner may have said where it is.
	if len(p.Command) > 0 && strings.TrimSuffix(filepath.Base(p.Command[0]), filepath.Ext(p.Command[0])) == command[0] {
		command[0] = p.Command[0]
	}
	var err error
	if command[0], err = proc.LookPath(command[0]); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	return command, nil
}
