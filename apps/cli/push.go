package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/render"
	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) pushCommand() *cobra.Command {
	remove := a.command("rm DEVICE", "Stop pushing to a device", a.removeDevice)
	remove.Aliases = []string{"remove"}
	cmd := a.listCommand("push", "List the devices that get push notifications", a.listDevices,
		remove, a.command("test DEVICE", "Push a test, and say what came of it", a.testDevice))
	cmd.Long = `List the devices that get push notifications: yours, or everyone's for an administrator.
A device is added in its own browser, under Settings, Notifications.`
	cmd.Example = "  fleet push\n  fleet push test \"Safari on iOS\""
	return cmd
}

func (a *app) listDevices(ctx context.Context, _ []string) error {
	devices, err := fleet.All(ctx, a.host.PushDevices)
	if err != nil {
		return err
	}
	list(a, devices, "No devices. Open Fleet on one, and turn on push under Settings, Notifications.",
		[]string{"ID", "DEVICE", "OWNER", "EVENTS", "SIGN-IN ENDS", "STATUS"}, func(d fleet.PushDevice) [][]term.Cell {
			cells := row(short(d.ID), d.Name, d.Owner, joinEvents(d.Events), "in "+render.Span(time.Until(d.ExpiresAt)), "")
			cells[0][5] = health(d.Problem, d.LastDeliveredAt)
			return cells
		})
	return nil
}

func (a *app) device(ctx context.Context, ref string) (fleet.PushDevice, error) {
	devices, err := fleet.All(ctx, a.host.PushDevices)
	if err != nil {
		return fleet.PushDevice{}, err
	}
	return pick("device", ref, a.hint("push"), devices, func(d fleet.PushDevice) candidate { return candidate{d.ID, d.Name, d.Owner} })
}

func (a *app) removeDevice(ctx context.Context, args []string) error {
	d, err := a.device(ctx, args[0])
	if err != nil {
		return err
	}
	if err = a.host.DeletePushDevice(ctx, d.ID); err == nil {
		a.done(deleted{d.ID, true}, "%s gets no more pushes. It is still signed in.", d.Name)
	}
	return err
}

func (a *app) testDevice(ctx context.Context, args []string) error {
	d, err := a.device(ctx, args[0])
	if err != nil {
		return err
	}
	delivery, err := a.host.TestPushDevice(ctx, d.ID)
	if err != nil {
		return err
	}
	return a.tested(delivery, d.Name, "The push service of %s took the test.")
}
