package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/render"
	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
	"github.com/agentfleet/agentfleet/fleet/wire"
)

const (
	searchHelp = `Find text in all transcripts, newest first.

Every word must match, and the last may be the start of one. Case and accents do not count.
For a phrase, let its double quotes reach Fleet by putting single ones around them.`

	searchKinds = "prompt, message, thought, tool, plan, approval, question, notice, turn"
	maxContext  = 100
)

func (a *app) searchCommand() *cobra.Command {
	var session, workspace, kind string
	var limit int
	cmd := a.command("search WORDS...", "Find text in all transcripts", func(ctx context.Context, args []string) error {
		// No more counts, and a pasted log would not fit in an address.
		filter := fleet.SearchFilter{Q: wire.Prefix(strings.TrimSpace(strings.Join(args, " ")), fleet.MaxSearchBytes), Kind: fleet.EntryKind(kind)}
		if kind != "" && !slices.Contains(strings.Split(searchKinds, ", "), kind) {
			return usagef("there is no kind %q: the kinds are %s", kind, searchKinds)
		}
		if limit < 1 || limit > fleet.MaxPageSize {
			return usagef("--limit must be from 1 to %d", fleet.MaxPageSize)
		}
		if err := a.narrowSearch(ctx, &filter, session, workspace); err != nil {
			return err
		}
		page, err := a.host.Search(ctx, filter, fleet.PageRequest{Limit: limit})
		for err == nil && page.Next != "" && len(page.Items) < limit { // a slow search ends its page early
			a.note(term.Dim, "Still searching older entries.")
			found, loose := page.Items, page.Loose
			page, err = a.host.Search(ctx, filter, fleet.PageRequest{Cursor: page.Next, Limit: limit - len(found)})
			page.Items, page.Loose = append(found, page.Items...), loose || page.Loose
		}
		if err == nil {
			a.printHits(page)
		}
		return err
	})
	cmd.Long = searchHelp
	cmd.Example = `  fleet search flaky checkout
  fleet search '"connection refused"' --kind tool
  fleet search --session api -- --force`
	cmd.Flags().StringVarP(&session, "session", "s", "", "only in this `SESSION`")
	cmd.Flags().StringVarP(&workspace, "workspace", "w", "", "only in this `WORKSPACE`")
	cmd.Flags().StringVar(&kind, "kind", "", "only entries of this `KIND`: "+searchKinds)
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, "print at most `N`")
	return cmd
}

func (a *app) narrowSearch(ctx context.Context, filter *fleet.SearchFilter, session, workspace string) error {
	if session != "" {
		s, err := a.session(ctx, session)
		if err != nil {
			return err
		}
		filter.SessionID = s.ID
	}
	if workspace == "" {
		return nil
	}
	c, err := a.catalog(ctx)
	if err != nil {
		return err
	}
	w, err := c.workspace(workspace)
	filter.WorkspaceID = w.ID
	return err
}

func (a *app) printHits(page fleet.SearchPage) {
	if a.json {
		a.emit(page)
		return
	}
	if page.Loose {
		a.note(term.Yellow, "Nothing has that punctuation. These have the words.")
	}
	for _, hit := range page.Items {
		a.Out.Row(a.Out.Paint(term.Cyan, term.Line(short(hit.SessionID)+" "+strconv.FormatInt(hit.EntryID, 10))) + "  " +
			a.Out.Paint(term.Dim, term.Line(term.Short(cmp.Or(hit.SessionName, "New session"), 48)+" · "+string(hit.Kind)+" · "+ago(hit.At))))
		line := "  "
		for _, part := range hit.Parts {
			text := strings.ReplaceAll(term.Clean(part.Text), "\n", " ")
			if part.Match {
				text = a.Out.Paint(term.Bold, text)
			}
			line += text
		}
		a.Out.Row(line)
	}
	if page.Next != "" {
		a.note(term.Dim, "There are more: add a word, or raise --limit.")
	}
	if page.Partial {
		a.note(term.Yellow, "The Host could not store what was said last, so that was not searched.")
	}
	if len(page.Items) == 0 {
		a.note(term.Plain, "Nothing matches.")
	} else {
		first := page.Items[0]
		a.note(term.Dim, "See one in its place with `%s`.", a.hint("show", short(first.SessionID), strconv.FormatInt(first.EntryID, 10)))
	}
}

func (a *app) showCommand() *cobra.Command {
	var around int
	cmd := a.command("show SESSION ENTRY", "Print one entry in full, with those around it", func(ctx context.Context, args []string) error {
		id, err := strconv.ParseInt(args[1], 10, 64)
		if err != nil || id <= 0 {
			return usagef("%q is not an entry's number: `fleet search` prints one after each session's id", args[1])
		}
		if around < 0 || around > maxContext {
			return usagef("--context must be from 0 to %d", maxContext)
		}
		session, err := a.session(ctx, args[0])
		if err != nil {
			return err
		}
		cursor := strconv.FormatInt(id, 10)
		page, err := a.host.Entries(ctx, session.ID, fleet.PageRequest{Cursor: cursor, Limit: around + 1})
		if err != nil {
			return err
		}
		if len(page.Items) == 0 || page.Items[0].ID != id {
			return fleet.Errorf(fleet.ErrNotFound, "the session %s has no entry %d", label(session), id)
		}
		var before fleet.TranscriptPage
		if around > 0 {
			before, err = a.host.Transcript(ctx, session.ID, fleet.PageRequest{Cursor: cursor, Limit: around})
		}
		if err == nil {
			a.printAround(append(before.Items, page.Items...), id)
		}
		return err
	})
	cmd.Example = "  fleet show api 4294967301\n  fleet show --context 10 api 4294967301"
	cmd.Flags().IntVarP(&around, "context", "C", 3, "print `N` entries before it, and as many after")
	return cmd
}

func (a *app) printAround(entries []fleet.Entry, id int64) {
	if a.json {
		a.emit(fleet.Page[fleet.Entry]{Items: entries})
		return
	}
	printer := render.Printer{Messages: a.Out, Details: a.Out, Prompts: true}
	for _, e := range entries {
		if printer.Verbose = e.ID == id; printer.Verbose && len(entries) > 1 {
			a.Out.Row(a.Out.Paint(term.Cyan, "▼ entry "+strconv.FormatInt(id, 10)))
		}
		printer.Print(fleet.Event{Entry: &e})
	}
	a.Out.EndLine()
}
