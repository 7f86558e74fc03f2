package nodeapp

import (
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/agentfleet/agentfleet/apps/internal/settings"
	"github.com/agentfleet/agentfleet/fleet/node"
)

type tmuxFlags struct{ program, socket string }

func (f *tmuxFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.program, "tmux", "tmux", "the `program` that keeps terminals over a restart and lists your own sessions, or off")
	settings.Bind(flags, "tmux", "FLEET_TMUX", "tmux")
	flags.StringVar(&f.socket, "tmux-socket", "", "the `path` of the tmux server whose sessions are listed (default: your own)")
	settings.Bind(flags, "tmux-socket", "FLEET_TMUX_SOCKET", "tmuxSocket")
}

func (f *tmuxFlags) apply(cfg *node.Config) (err error) {
	if f.program != "off" {
		cfg.Tmux = f.program
	}
	if f.socket != "" {
		cfg.TmuxSocket, err = filepath.Abs(f.socket)
	}
	return err
}
