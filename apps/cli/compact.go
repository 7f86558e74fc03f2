package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

const compactHelp = `Continue a session's work in a fresh one, on any Node or agent.

The new agent is given a summary with its first prompt, so with no prompt nothing runs.
The summary is drawn from the transcript, with no model call, unless you have the old
agent write it with --write, or give your own with --summary.

The name and tags carry over, and no files move. It is YOLO only with --yolo.`

type compactOptions struct {
	request                        fleet.CompactRequest
	node, workspace, file, focus   string
	write, printing, wait, verbose bool
}

func (a *app) compactCommand() *cobra.Command {
	var o compactOptions
	var name string
	var cmd *cobra.Command
	cmd = a.command("compact SESSION [PROMPT...]", "Continue a session in a fresh one, from a summary", func(ctx context.Context, args []string) error {
		if cmd.Flags().Changed("name") {
			o.request.Name = &name
		}
		switch o.write = o.write || o.focus != ""; {
		case o.file != "" && (o.write || o.printing):
			return usagef("--summary gives the summary, so it does not go with --write, --focus or --print")
		case o.printing && len(args) > 1:
			return usagef("--print starts no session, so it takes no prompt")
		case o.wait && len(args) == 1:
			return usagef("--wait needs a prompt: with none, nothing runs")
		}
		return a.compact(ctx, args[0], args[1:], o)
	})
	cmd.Long = compactHelp
	cmd.Example = `  fleet compact api --stop
  fleet compact api --write --agent claude --wait "Carry on"
  fleet compact api --print > summary.md
  fleet compact api --summary summary.md --node buildbox`
	flags := cmd.Flags()
	flags.BoolVar(&o.write, "write", false, "first have the old agent write the summary, in a turn")
	flags.StringVar(&o.focus, "focus", "", "the same, taking most care over this `SUBJECT`")
	flags.StringVar(&o.file, "summary", "", "take the summary from a `FILE`, or - for standard input")
	flags.BoolVar(&o.printing, "print", false, "only print the summary")
	flags.StringVar(&o.node, "node", "", "continue on this `NODE` (default: the session's)")
	flags.StringVar(&o.workspace, "workspace", "", "continue in this `WORKSPACE` (default: the session's)")
	flags.StringVar(&o.request.Agent, "agent", "", "the agent's `NAME` (default: the session's)")
	flags.StringVar(&name, "name", "", "the new session's `NAME` (default: the old one's)")
	flags.BoolVar(&o.request.YOLO, "yolo", false, "let the new agent act without asking")
	flags.BoolVar(&o.request.Stop, "stop", false, "stop the old session, once the new one exists")
	flags.BoolVarP(&o.wait, "wait", "w", false, "show the prompt's turn, and exit with its outcome")
	verboseFlag(cmd, &o.verbose)
	return cmd
}

func (a *app) compact(ctx context.Context, ref string, words []string, o compactOptions) error {
	old, err := a.session(ctx, ref)
	if err != nil {
		return err
	}
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	// All that can be wrong with the command line is found before a model is paid for a summary.
	if o.request.PlacementID, err = c.placementAfter(old, o.workspace, o.node); err != nil {
		return err
	}
	if o.request.Summary, err = a.readSummary(ctx, o.file); err != nil {
		return err
	}
	if len(words) > 0 {
		if o.request.Prompt, err = a.readPrompt(ctx, words); err != nil {
			return err
		}
	}
	if o.write {
		if o.request.Summary, err = a.writeSummary(ctx, old, o); err != nil || o.printing {
			return err
		}
	} else if o.printing {
		return a.printSummary(ctx, old)
	}

	t, ctx, release := a.newTurn(ctx, true, o.verbose)
	defer release()
	patience, cancel := context.WithTimeout(ctx, outageWait)
	defer cancel()
	o.request.IdempotencyKey = fleet.NewID()
	fresh, err := persist(patience, func(ctx context.Context) (fleet.Session, error) { return a.host.Compact(ctx, old.ID, o.request) })
	if err != nil {
		return err
	}
	switch where := fresh.Agent + " on " + c.nodeName(fresh.NodeID); {
	case o.wait && a.json:
		a.emit(line{Type: "session", Session: &fresh})
	case o.wait:
		a.note(term.Dim, "Session %s continues %s: %s", label(fresh), short(old.ID), where)
	default:
		a.done(fresh, "%s continues %s: %s.", label(fresh), short(old.ID), where)
	}
	a.explainCompact(old, fresh, o.request.Stop)
	if !o.wait {
		return nil
	}
	return t.follow(ctx, fresh, fresh.TurnID, 0)
}

func (a *app) explainCompact(old, fresh fleet.Session, stopped bool) {
	if a.json {
		return
	}
	if fresh.NodeID != old.NodeID || fresh.LocalPath != old.LocalPath {
		a.note(term.Yellow, "No files were moved: it works in %s as that is.", fresh.LocalPath)
	}
	if fresh.YOLO {
		a.note(term.Yellow, "YOLO: the agent acts without asking.")
	} else if old.YOLO {
		a.note(term.Dim, "Unlike the old session, it asks before it acts.")
	}
	if fresh.TurnID == "" {
		a.note(term.Dim, "The summary goes to the agent with the first prompt: %s", a.hint("send", short(fresh.ID), "PROMPT"))
	}
	if !stopped && !old.State.Ended() {
		a.note(term.Dim, "The old session is still live. End it with: %s", a.hint("stop", short(old.ID)))
	}
}

// placementAfter returns the placement that differs from a session's in the workspace or Node that is named, or "" if neither is.
func (c *catalog) placementAfter(s fleet.Session, workspaceRef, nodeRef string) (string, error) {
	if workspaceRef == "" && nodeRef == "" {
		return "", nil
	}
	w, err := c.workspace(cmp.Or(workspaceRef, s.WorkspaceID))
	if err != nil {
		return "", err
	}
	node, err := c.node(cmp.Or(nodeRef, s.NodeID))
	if err != nil {
		return "", err
	}
	if there := on(node, c.placementsOf(w.ID)); len(there) > 0 {
		return there[0].ID, nil
	}
	return "", c.errNotPlaced(w, node)
}

func (a *app) readSummary(ctx context.Context, file string) (text string, err error) {
	switch file {
	case "":
		return "", nil
	case "-":
		text, err = a.readStdin(ctx, fleet.MaxSummary)
	default:
		if !filepath.IsAbs(file) {
			file = filepath.Join(a.Dir, file)
		}
		var f *os.File
		if f, err = os.Open(file); err != nil {
			return "", usagef("cannot read the summary: %v", err)
		}
		defer f.Close()
		text, err = readAll(ctx, f, file, fleet.MaxSummary)
	}
	switch {
	case err != nil:
		return "", err
	case strings.TrimSpace(text) == "": // the Host would take that for none, and use its own
		return "", usagef("the summary is empty: write one, or leave out --summary")
	case !utf8.ValidString(text):
		return "", usagef("the summary is not UTF-8 text: convert it")
	}
	return text, nil
}

// writeSummary has a session's agent write its summary, shows that as it comes, and returns it.
func (a *app) writeSummary(ctx context.Context, s fleet.Session, o compactOptions) (string, error) {
	ask := fleet.SummarizeRequest{Focus: o.focus, IdempotencyKey: fleet.NewID()}
	err := a.sendAndWait(ctx, s, o.verbose, func(ctx context.Context) (fleet.Turn, error) {
		ctx, cancel := context.WithTimeout(ctx, outageWait)
		defer cancel()
		return persist(ctx, func(ctx context.Context) (fleet.Turn, error) { return a.host.Summarize(ctx, s.ID, ask) })
	})
	if err != nil {
		return "", err
	}
	summary, err := a.host.Summary(ctx, s.ID)
	if err == nil && summary.Kind != fleet.SummaryWritten {
		err = fleet.Errorf(fleet.ErrConflict, "the agent wrote no summary, or another turn has followed it; try again, or leave out --write")
	}
	return summary.Text, err
}

func (a *app) printSummary(ctx context.Context, s fleet.Session) error {
	switch summary, err := a.host.Summary(ctx, s.ID); {
	case err != nil:
		return err
	case a.json:
		a.emit(summary)
	case summary.Text == "":
		a.note(term.Plain, "Nothing has been said in %s.", label(s))
	default:
		a.Out.Row(term.Clean(summary.Text))
	}
	return nil
}
