package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/agentfleet/agentfleet/apps/internal/checkup"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/node"
)

type doctor struct {
	options
	request fleet.DoctorRequest
	json    bool
}

func doctorCommand(root *options) *cobra.Command {
	d := new(doctor)
	cmd := &cobra.Command{
		Use:   "doctor [AGENT]",
		Short: "Check this machine's agents, and say how to fix them",
		Long: `Check this machine's agents, and say how to fix them. It needs no Host, and does not disturb a running Node.

` + checkup.Help + `

It takes the Node's flags, settings and variables. A running Node may have another PATH, or other flags:
"fleet nodes doctor" has that Node itself do the check.

The exit status is 1 if no agent is ready, or if one that is named here or in a setting is not.`,
		Example: "  fleet-node doctor\n  fleet-node doctor claude --json\n  fleet-node doctor --agent \"other=other-agent --acp\"",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := root.findDataDir(cmd); err != nil {
				return err
			}
			if d.dataDir = root.dataDir; len(args) > 0 {
				d.request.Agent = args[0]
			}
			return d.check(cmd)
		},
	}
	flags := cmd.Flags()
	// All are taken, so that a service's command line works with "doctor" added.
	d.register(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		f.Hidden = !slices.Contains([]string{"agent", "copilot-command", "mock-agent"}, f.Name)
	})
	flags.BoolVar(&d.json, "json", false, "print JSON")
	flags.IntVar(&d.request.TimeoutSeconds, "timeout", fleet.DefaultCheckSeconds, "the `seconds` that each agent may take")
	return cmd
}

func (d *doctor) check(cmd *cobra.Command) error {
	if err := d.fill(cmd.Flags()); err != nil {
		return err
	}
	cfg, err := d.node.Config(d.dataDir, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	show := func(agent fleet.Agent) {
		name, state := checkup.Heading(agent)
		fmt.Fprintf(out, "%s: %s\n", name, state)
		for _, line := range checkup.Details(*agent.Check) {
			fmt.Fprintln(out, line)
		}
		fmt.Fprintln(out)
	}
	if d.json {
		show = nil
	}
	agents, err := node.Doctor(cmd.Context(), cfg, d.request, show)
	if cmd.Context().Err() != nil {
		return errors.New("the check was interrupted")
	} else if err != nil {
		return err
	}
	summary, verdict := checkup.Verdict(agents, append(d.node.Named(), d.request.Agent)...)
	if d.json {
		err = json.NewEncoder(out).Encode(fleet.Page[fleet.Agent]{Items: agents})
	} else if verdict == nil {
		_, err = fmt.Fprintln(out, summary)
	}
	return errors.Join(err, verdict)
}
