package nodeapp

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestAgentsOnOffer(t *testing.T) {
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := Register(set)
	if err := set.Parse([]string{"--agent", "mine=my-agent", "--agent", "Codex=/opt/wrapper", "--agent", "flash=gemini -m flash"}); err != nil {
		t.Fatal(err)
	}
	cfg, err := flags.Config(t.TempDir(), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, agent := range cfg.Agents {
		line := agent.Name + "=" + strings.Join(agent.Command, " ")
		if len(agent.Asking.Set)+len(agent.Asking.Modes) == 0 {
			line += " (not made to ask)"
		}
		got = append(got, line)
	}
	const want = "copilot=copilot --acp, mine=my-agent (not made to ask), codex=/opt/wrapper, flash=gemini -m flash --acp, " +
		"claude=claude-agent-acp, gemini=gemini --acp, opencode=opencode acp"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}
