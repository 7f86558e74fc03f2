package cli

import (
	"context"
	"math"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/agentfleet/agentfleet/apps/cli/internal/render"
	"github.com/agentfleet/agentfleet/apps/cli/internal/term"
	"github.com/agentfleet/agentfleet/fleet"
)

func (a *app) logsCommand() *cobra.Command {
	var follow, verbose bool
	var tail int
	cmd := a.command("logs SESSION", "Print a session's transcript", func(ctx context.Context, args []string) error {
		session, err := a.session(ctx, args[0])
		if err != nil {
			return err
		}
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		go func() {
			if term.AwaitClosed(ctx, a.Stdout) {
				stop(signalled(syscall.SIGPIPE))
			}
		}()
		l := logs{follow: follow, feed: feed{app: a, status: func(term.Style, string, ...any) {}}}
		l.printer = &render.Printer{Messages: a.Out, Details: a.Out, Prompts: true, Verbose: verbose}
		if follow {
			l.status = a.status
		}
		err = l.run(ctx, session, tail)
		if a.Out.EndLine(); ctx.Err() != nil && err != nil {
			return context.Cause(ctx)
		}
		return err
	})
	cmd.Example = "  fleet logs api\n  fleet logs -f --tail 20 api"
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing until the session ends")
	cmd.Flags().IntVarP(&tail, "tail", "n", -1, "start with the last `N` entries, not the first")
	cmd.Flags().Lookup("tail").DefValue = "0" // which help does not show
	verboseFlag(cmd, &verbose)
	return cmd
}

// logs prints a transcript. It reads history from the stream, which goes forwards, so that it need not hold it all.
type logs struct {
	feed
	follow bool
	first  int64 // the id of the first entry to print
	known  int64 // what happened to earlier entries up to this seq is not printed
}

func (l *logs) run(ctx context.Context, session fleet.Session, tail int) (err error) {
	var after int64
	if tail >= 0 {
		if after, err = l.findTail(ctx, session.ID, tail); err != nil {
			return err
		}
	}
	if err := l.start(ctx, session, after); err != nil {
		return err
	}
	for !l.live || l.follow && !l.session.State.Ended() {
		if err := l.app.flush(); err != nil {
			return err
		}
		var giveUp <-chan time.Time
		if l.lost && !l.follow {
			giveUp = time.After(outageWait)
		}
		select {
		case <-giveUp:
			return fleet.Errorf(fleet.ErrUnavailable, "lost the Host before the end of the transcript: try again")
		case frame := <-l.frames:
			if err := l.handle(ctx, frame); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if l.session.Error != "" {
		l.status(term.Red, "The session failed: %s", l.session.Error)
	} else {
		l.status(term.Dim, "The session has stopped.")
	}
	return nil
}

// findTail finds the last n entries, and returns the cursor after which they all come.
func (l *logs) findTail(ctx context.Context, sessionID string, n int) (after int64, _ error) {
	l.first = math.MaxInt64
	for request, newest := (fleet.PageRequest{}), true; newest || n > 0 && request.Cursor != ""; newest = false {
		request.Limit = min(max(n, 1), fleet.MaxPageSize)
		page, err := l.app.host.Transcript(ctx, sessionID, request)
		if err != nil {
			return 0, err
		}
		if newest {
			after, l.known = page.Seq, page.Seq
		}
		for _, e := range page.Items {
			if n == 0 {
				l.printer.Skip(e)
			} else {
				l.first, after = min(l.first, e.ID), min(after, e.Seq-1)
			}
		}
		n, request.Cursor = n-len(page.Items), page.Next
	}
	return after, nil
}

func (l *logs) handle(ctx context.Context, frame arrival) error {
	events, err := l.take(ctx, frame)
	for _, event := range events {
		if entryID(event) < l.first && event.Seq <= l.known {
			continue
		}
		l.print(event)
		if e := event.Entry; e != nil && e.Approval != nil && e.Approval.Open() && !l.app.json {
			render.Approval(l.app.Out, *e.Approval, l.session.LocalPath)
			l.app.Out.Row("  Answer with `" + term.Line(l.app.hint("approve", e.Approval.ID)+"` or `"+l.app.hint("deny", e.Approval.ID)) + "`.")
		} else if e != nil && e.Question != nil && e.Question.Open() && !l.app.json {
			render.Question(l.app.Out, *e.Question)
			l.app.Out.Row("  Answer with " + term.Line(l.app.answerHint(*e.Question)) + ".")
		}
	}
	if err != nil || frame.Type != fleet.FrameSubscribed || !l.follow || l.session.State.Ended() {
		return err
	}
	if err := l.refresh(ctx); err != nil || !l.session.State.Ended() {
		return err
	}
	return l.catchUp(ctx) // its last events may still be on their way
}
