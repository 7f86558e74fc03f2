package acpclient

import (
	"context"
	"fmt"
	"io"

	"github.com/agentfleet/agentfleet/acpclient/mockagent"
	"github.com/agentfleet/agentfleet/acpclient/proc"
)

// Profile says how to run one kind of agent and what is peculiar to it. All of
// it but Serve survives a round trip through JSON.
type Profile struct {
	Name    string   `json:"name"`
	Command []string `json:"command,omitempty"`
	// Env holds KEY=VALUE pairs to add to the agent's environment.
	Env []string `json:"env,omitempty"`
	// AllowAllArgs follow Command when [Config.AllowAll] is set.
	AllowAllArgs []string `json:"allowAllArgs,omitempty"`
	// AllowAllJSONEnv is then used as [Asking.JSONEnv] otherwise is.
	AllowAllJSONEnv map[string]string `json:"allowAllJsonEnv,omitempty"`
	// AllowAllModes holds modes, of which the session then starts in the first that is on offer.
	AllowAllModes []string `json:"allowAllModes,omitempty"`
	// Asking applies when it is not set.
	Asking Asking `json:"asking,omitzero"`
	// FolderCommands holds the slash commands that open another folder to the agent. See [Session.Confine].
	FolderCommands []string `json:"folderCommands,omitempty"`

	// MinVersion is the oldest version that may run, such as "1.0.69".
	MinVersion string `json:"minVersion,omitempty"`
	// These commands are never run. Errors name them as the fix.
	InstallCommand string `json:"installCommand,omitempty"`
	UpdateCommand  string `json:"updateCommand,omitempty"`
	LoginCommand   string `json:"loginCommand,omitempty"`

	// ErrorPrefix opens the last chunk of a turn that failed, in an agent that
	// reports a model's error as text and then ends the turn normally.
	ErrorPrefix string `json:"errorPrefix,omitempty"`
	// SignedOutWords holds what the agent says, in an error, of a login that has lapsed.
	SignedOutWords []string `json:"signedOutWords,omitempty"`
	// DenyCancels says that the agent reports a turn that a deny ended as cancelled. It counts as completed.
	DenyCancels bool `json:"denyCancels,omitempty"`
	// ModePrefix opens a chunk that is no part of the reply, but names the mode that the agent has entered.
	ModePrefix string   `json:"modePrefix,omitempty"`
	Counting   Counting `json:"counting,omitzero"`
	// KeepsUnfinished says that the agent remembers a prompt once it has begun to answer, however the turn ends.
	KeepsUnfinished bool `json:"keepsUnfinished,omitempty"`
	// TitleInList says that the agent gives a session's title only in its list of sessions.
	TitleInList bool `json:"titleInList,omitempty"`
	// SavesResources says that the agent gives its model neither the name nor the
	// text of an embedded resource, but the path of a temporary copy.
	SavesResources bool `json:"savesResources,omitempty"`

	Terminal Terminal `json:"terminal,omitzero"`

	// Checking applies to [Check].
	Checking Checking `json:"checking,omitzero"`

	// Serve, if set, is an agent that runs in memory in place of Command. It
	// must return once ctx is done or in is closed.
	Serve func(ctx context.Context, in io.Reader, out io.Writer, dir string, allowAll bool) error `json:"-"`

	// given is the Config's Env, in a session's own copy.
	given []string
}

// Mock is the profile of the mock agent as a process: command must end up in
// [mockagent.Main].
func Mock(command []string) Profile {
	return Profile{
		Name:         "mock",
		Checking:     Checking{SessionNeedsLogin: true},
		Command:      command,
		AllowAllArgs: []string{"--allow-all"},
		Asking:       Asking{Set: []Setting{{"allow_all", "off"}}},

		Counting:        Counting{Span: SinceStart},
		KeepsUnfinished: true,
	}
}

// MockInMemory is the profile of the mock agent with no process.
func MockInMemory(opts mockagent.Options) Profile {
	p := Mock(nil)
	p.Serve = func(ctx context.Context, in io.Reader, out io.Writer, _ string, allowAll bool) error {
		opts := opts
		opts.AllowAll = opts.AllowAll || allowAll
		return mockagent.Serve(ctx, in, out, opts)
	}
	return p
}

// Custom is the profile of any ACP agent. Whether it asks before it acts is up
// to its own settings, unless the caller fills in [Profile.Asking].
func Custom(name string, command []string) Profile {
	return Profile{Name: name, Command: command}
}

// Find reports whether the agent's program is there, without running it. Its
// error wraps [ErrNotFound].
func (p Profile) Find() error {
	if p.Serve != nil {
		return nil
	}
	if len(p.Command) == 0 || p.Command[0] == "" {
		return fmt.Errorf("%w: the profile %q has no command; give it one", ErrNotFound, p.Name)
	}
	if _, err := proc.LookPath(p.Command[0]); err != nil {
		if p.InstallCommand != "" {
			return fmt.Errorf("%w: %w (`%s` installs %s)", ErrNotFound, err, p.InstallCommand, p.Name)
		}
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	return nil
}
