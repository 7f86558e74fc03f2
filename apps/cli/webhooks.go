package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/render"
	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

// errUndelivered is the code of a test that its receiver did not take.
const errUndelivered fleet.Code = "undelivered"

func (a *app) webhooksCommand() *cobra.Command {
	with := func(use, summary string, run func(context.Context, fleet.Webhook, []string) error) *cobra.Command {
		return a.command(use, summary, func(ctx context.Context, args []string) error {
			w, err := a.webhook(ctx, args[0])
			if err != nil {
				return err
			}
			return run(ctx, w, args[1:])
		})
	}
	remove := with("rm WEBHOOK", "Remove a webhook and its log", a.removeWebhook)
	remove.Aliases = []string{"remove"}
	cmd := a.listCommand("webhooks", "List the URLs that are told what needs a person", a.listWebhooks,
		a.addWebhookCommand(), remove,
		with("test WEBHOOK", "Send a test, and say what came of it", func(ctx context.Context, w fleet.Webhook, _ []string) error {
			d, err := a.host.TestWebhook(ctx, w.ID)
			if err != nil {
				return err
			}
			return a.tested(d, w.Name, "%s took the test.")
		}),
		with("log WEBHOOK", "List what was sent and what waits, newest first", a.webhookLog),
		with("redeliver WEBHOOK DELIVERY", "Send one of its log again, under the same id", a.redeliver),
		with("rotate WEBHOOK", "Print a new secret; the old one also signs for a day", a.rotateWebhook),
		with("pause WEBHOOK", "Send it nothing for now", a.pauseWebhook(true)),
		with("resume WEBHOOK", "Send to it again", a.pauseWebhook(false)))
	cmd.Aliases = []string{"webhook"}
	return cmd
}

func (a *app) listWebhooks(ctx context.Context, _ []string) error {
	webhooks, err := fleet.All(ctx, a.host.Webhooks)
	if err != nil {
		return err
	}
	list(a, webhooks, "No webhooks. Add one with `"+a.hint("webhooks", "add", "URL")+"`.",
		[]string{"ID", "NAME", "DOMAIN", "FORM", "EVENTS", "STATUS"}, func(w fleet.Webhook) [][]term.Cell {
			cells := row(short(w.ID), w.Name, w.Domain, string(w.Form), joinEvents(w.Events), "")
			if cells[0][5] = health(w.Problem, w.LastDeliveredAt); w.Paused {
				cells[0][5] = term.Cell{Text: strings.TrimSpace("paused. " + w.Problem), Style: term.Dim}
			}
			return cells
		})
	return nil
}

func health(problem string, lastDelivered time.Time) term.Cell {
	switch {
	case problem != "":
		return term.Cell{Text: "failing. " + problem, Style: term.Red}
	case lastDelivered.IsZero():
		return term.Cell{Text: "nothing sent yet", Style: term.Dim}
	}
	return term.Cell{Text: "delivered " + ago(lastDelivered), Style: term.Green}
}

func joinEvents(events []fleet.NotifyEvent) string {
	var names []string
	for _, event := range events {
		names = append(names, string(event))
	}
	return strings.Join(names, ",")
}

func (a *app) addWebhookCommand() *cobra.Command {
	var request fleet.WebhookRequest
	var events []string
	cmd := a.command("add URL", "Add a webhook, and print its secret once", func(ctx context.Context, args []string) (err error) {
		if request.URL = args[0]; request.URL == "-" {
			if request.URL, err = a.readStdin(ctx, 2*fleet.MaxTargetURL); err != nil {
				return err
			}
		}
		for _, event := range events {
			request.Events = append(request.Events, fleet.NotifyEvent(strings.TrimSpace(event)))
		}
		w, err := a.host.CreateWebhook(ctx, request)
		if err != nil {
			return err
		}
		if a.done(w, "%s", w.Secret); !a.json {
			a.note(term.Dim, "Added %s, which gets %s as %s. That secret signs its requests, and is not shown again. Try it with `%s`.",
				w.Name, joinEvents(w.Events), w.Form, a.hint("webhooks", "test", short(w.ID)))
		}
		return nil
	})
	cmd.Long = `Add a webhook, and print its secret once. With "-" for the URL it is read from standard
input, which keeps a secret one out of your shell's history.`
	cmd.Example = `  fleet webhooks add --name team - < slack-url.txt
  fleet webhooks add https://ci.example.com/fleet --events turn.ended,signal.opened`
	cmd.Flags().StringVar(&request.Name, "name", "", "its `NAME` (default: its domain)")
	cmd.Flags().StringVar((*string)(&request.Form), "form", "", "`json` or slack (default: slack for Slack and Discord, else json)")
	cmd.Flags().StringSliceVar(&events, "events", nil,
		"a `LIST` of signal.opened, signal.closed, turn.ended, turn.failed and node.offline (default: signal.opened,turn.failed,node.offline)")
	return cmd
}

func (a *app) webhook(ctx context.Context, ref string) (fleet.Webhook, error) {
	if strings.Contains(ref, "://") { // the error of pick would repeat it
		return fleet.Webhook{}, usagef("name a webhook by its name or id, not by its URL: see `%s`", a.hint("webhooks"))
	}
	webhooks, err := fleet.All(ctx, a.host.Webhooks)
	if err != nil {
		return fleet.Webhook{}, err
	}
	return pick("webhook", ref, a.hint("webhooks"), webhooks, func(w fleet.Webhook) candidate { return candidate{w.ID, w.Name, w.Domain} })
}

func (a *app) removeWebhook(ctx context.Context, w fleet.Webhook, _ []string) error {
	err := a.host.DeleteWebhook(ctx, w.ID)
	if err == nil {
		a.done(deleted{w.ID, true}, "Removed the webhook %s.", w.Name)
	}
	return err
}

// tested reports a test, and fails unless it was delivered.
func (a *app) tested(d fleet.Delivery, name, success string) error {
	if d.Status != fleet.DeliveryDelivered {
		return &failure{exitFailed, errUndelivered, "the test did not reach " + name + ". " + d.Reason}
	}
	a.done(d, success, name)
	return nil
}

func (a *app) deliveries(ctx context.Context, w fleet.Webhook) ([]fleet.Delivery, error) {
	return fleet.All(ctx, func(ctx context.Context, page fleet.PageRequest) (fleet.Page[fleet.Delivery], error) {
		return a.host.Deliveries(ctx, w.ID, page)
	})
}

func (a *app) webhookLog(ctx context.Context, w fleet.Webhook, _ []string) error {
	deliveries, err := a.deliveries(ctx, w)
	if err != nil {
		return err
	}
	styles := map[fleet.DeliveryStatus]term.Style{fleet.DeliveryDelivered: term.Green, fleet.DeliveryFailed: term.Red}
	list(a, deliveries, "Nothing has been sent to it. Try `"+a.hint("webhooks", "test", short(w.ID))+"`.",
		[]string{"ID", "WHEN", "EVENT", "STATUS", "ATTEMPTS", "DETAIL"}, func(d fleet.Delivery) [][]term.Cell {
			detail := cmp.Or(d.Reason, term.Short(d.Notification.Data.Text, 80))
			if wait := time.Until(d.NextAttemptAt); d.Reason != "" && wait > 0 {
				detail += " Next attempt in " + render.Span(wait) + "."
			}
			cells := row(short(d.ID), ago(d.CreatedAt), string(d.Notification.Type), string(d.Status), strconv.Itoa(d.Attempts), detail)
			cells[0][3].Style = styles[d.Status]
			return cells
		})
	return nil
}

func (a *app) redeliver(ctx context.Context, w fleet.Webhook, args []string) error {
	deliveries, err := a.deliveries(ctx, w)
	if err != nil {
		return err
	}
	log := a.hint("webhooks", "log", short(w.ID))
	d, err := pick("delivery", args[0], log, deliveries, func(d fleet.Delivery) candidate { return candidate{id: d.ID, detail: d.Notification.Data.Text} })
	if err != nil {
		return err
	}
	if d, err = a.host.Redeliver(ctx, w.ID, d.ID); err == nil {
		a.done(d, "It is on its way again. `%s` says how it went.", log)
	}
	return err
}

func (a *app) rotateWebhook(ctx context.Context, w fleet.Webhook, _ []string) error {
	w, err := a.host.RotateWebhookSecret(ctx, w.ID)
	if err != nil {
		return err
	}
	if a.done(w, "%s", w.Secret); !a.json {
		a.note(term.Dim, "That secret is not shown again. For a day, the old one signs too.")
	}
	return nil
}

func (a *app) pauseWebhook(paused bool) func(context.Context, fleet.Webhook, []string) error {
	return func(ctx context.Context, w fleet.Webhook, _ []string) error {
		w, err := a.host.ChangeWebhook(ctx, w.ID, fleet.WebhookChange{Paused: &paused})
		switch {
		case err != nil:
		case paused:
			a.done(w, "Paused %s. It will never be told of what happens meanwhile.", w.Name)
		default:
			a.done(w, "Resumed %s.", w.Name)
		}
		return err
	}
}
