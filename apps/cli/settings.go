package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) settingsCommand() *cobra.Command {
	cmd := a.command("settings", "Show or change the Host's settings", a.settings)
	cmd.Example = "  fleet settings\n  fleet settings auto-resume off\n  fleet settings retention 90"
	cmd.AddCommand(a.command("auto-resume [on|off]", "Whether sessions that a Node's restart ended resume by themselves", a.autoResume), a.retentionCommand())
	return cmd
}

func (a *app) settings(ctx context.Context, _ []string) error {
	settings, err := a.host.Settings(ctx)
	if err == nil {
		a.done(settings, "%s", autoResumeLine(settings))
	}
	if err == nil && !a.json {
		a.done(settings, "%s", retentionLine(settings))
	}
	return err
}

func autoResumeLine(settings fleet.Settings) string {
	if settings.AutoResume {
		return "auto-resume on"
	}
	return "auto-resume off"
}

func (a *app) autoResume(ctx context.Context, args []string) error {
	settings, err := a.host.Settings(ctx)
	if err == nil && len(args) > 0 {
		settings, err = a.setAutoResume(ctx, settings, args[0])
	}
	if err == nil {
		a.done(settings, "%s", autoResumeLine(settings))
	}
	return err
}

func (a *app) setAutoResume(ctx context.Context, settings fleet.Settings, word string) (fleet.Settings, error) {
	switch strings.ToLower(word) {
	case "on", "true", "yes":
		settings.AutoResume = true
	case "off", "false", "no":
		settings.AutoResume = false
	default:
		return settings, usagef("auto-resume is on or off, not %q", word)
	}
	return a.host.SetSettings(ctx, settings)
}
