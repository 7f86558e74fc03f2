package cli

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) retentionCommand() *cobra.Command {
	var yes bool
	cmd := a.command("retention [DAYS|off]", "How long ended sessions are kept before they are deleted", func(ctx context.Context, args []string) error {
		settings, err := a.host.Settings(ctx)
		if err == nil && len(args) > 0 {
			settings, err = a.setRetention(ctx, settings, args[0], yes)
		}
		if err == nil {
			a.done(settings, "%s", retentionLine(settings))
		}
		return err
	})
	cmd.Example = "  fleet settings retention 90\n  fleet settings retention off"
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "go ahead even if sessions are deleted at once")
	return cmd
}

func retentionLine(settings fleet.Settings) string {
	if settings.RetentionDays == 0 {
		return "retention off"
	}
	return "retention " + count(settings.RetentionDays, "day")
}

func (a *app) setRetention(ctx context.Context, settings fleet.Settings, age string, yes bool) (_ fleet.Settings, err error) {
	if settings.RetentionDays, err = parseDays(age); err != nil {
		return settings, err
	}
	if settings.RetentionDays > 0 && !yes {
		effect, err := a.host.Retention(ctx, fleet.RetentionFilter{Days: settings.RetentionDays})
		if err != nil {
			return settings, err
		}
		if effect.Sessions > 0 {
			return settings, usagef("that would delete %s at once, for good; add --yes to go ahead", count(effect.Sessions, "ended session"))
		}
	}
	return a.host.SetSettings(ctx, settings)
}

func parseDays(age string) (int, error) {
	word := strings.ToLower(strings.TrimSpace(age))
	if word == "off" || word == "none" || word == "never" {
		return 0, nil
	}
	days, err := strconv.ParseUint(regexp.MustCompile(` ?d(ays?)?$`).ReplaceAllString(word, ""), 10, 31)
	if err != nil {
		return 0, usagef("retention is a number of days, such as 90, or off, not %q", age)
	}
	return int(days), nil
}
